//! References: the TOML tables `$from`, `$env` and `$json`, which stand for a value.
//!
//! Strings are never interpolated.

use std::{collections::BTreeMap, sync::Arc};

use super::error::ReferenceError;
use crate::{
    config::Environment,
    model::{
        Json,
        result_path::{ResultPath, RowSelector},
    },
    result::{CallResult, Page},
    table::Table,
};

pub(super) const FROM_KEY: &str = "$from";
pub(super) const ENV_KEY: &str = "$env";
pub(super) const JSON_KEY: &str = "$json";
/// The key under which the `toml` crate deserializes a bare date or time.
const DATETIME_KEY: &str = "$__toml_private_datetime";

#[derive(Debug, Clone, Copy)]
pub(super) enum Reference<'a> {
    /// `STEP.PATH`: a value in the result of an earlier step.
    Step(&'a str),
    Variable(&'a str),
    /// JSON text, for what TOML cannot express: null, and numbers of any length.
    Json(&'a str),
    DateTime(&'a str),
}

impl<'a> Reference<'a> {
    pub(super) fn parse(value: &'a Json) -> Option<Self> {
        let [(key, Json::String(text))] = value.get_members() else {
            return None;
        };
        match key.as_str() {
            FROM_KEY => Some(Self::Step(text)),
            ENV_KEY => Some(Self::Variable(text)),
            JSON_KEY => Some(Self::Json(text)),
            DATETIME_KEY => Some(Self::DateTime(text)),
            _ => None,
        }
    }
}

/// The outputs of a finished step, which later steps can refer to.
#[derive(Debug, Default)]
pub struct StepResult {
    pub name: String,
    /// The result before redaction.
    pub result: CallResult,
    /// The response that started the step's run.
    pub initial_response: Option<Arc<Page>>,
    /// The IDs that the run was polled with.
    pub run_ids: BTreeMap<String, String>,
}

impl StepResult {
    pub(super) fn resolve_path(&self, path: ResultPath<'_>) -> Option<Json> {
        match path {
            ResultPath::Text => Some(self.result.to_text().into()),
            ResultPath::Run { name } => self.run_ids.get(name).cloned().map(Json::String),
            ResultPath::Data { path } => {
                let mut pages = self.result.pages.iter().rev().chain(&self.initial_response);
                pages.find_map(|page| find_data_value(page, path))
            }
            ResultPath::Rows { row, column } => {
                let table = self.result.tables.first()?;
                match row {
                    RowSelector::All => (0..table.len())
                        .map(|index| find_cell_value(table, index, column))
                        .collect(),
                    RowSelector::Index(index) if index < table.len() => {
                        find_cell_value(table, index, column)
                    }
                    RowSelector::Index(_) => None,
                }
            }
        }
    }
}

fn find_data_value(page: &Page, path: &str) -> Option<Json> {
    if let Some(value) = page.get_path(path) {
        return Some(value.into());
    }
    // A field beside nested rows is displayed, and so selected, without the path to those rows.
    let (_, value) = page.fields.iter().find(|(name, _)| name == path)?;
    Some(value.as_json_ref().into())
}

/// `path` is a column key, or else a dotted path into the row.
fn find_cell_value(table: &Table, row_index: usize, path: &str) -> Option<Json> {
    match table.find_column(path) {
        Some(column_index) => table.get_cell(row_index, column_index).map(Json::from),
        None => table
            .get_row_value(row_index)
            .get_dotted_path(path)
            .cloned(),
    }
}

/// Returns the names of the environment variables that `value` refers to, at any depth.
pub(super) fn find_variables(value: &Json) -> Vec<&str> {
    if let Some(Reference::Variable(name)) = Reference::parse(value) {
        return vec![name];
    }
    let members = value.get_members().iter().map(|(_, member)| member);
    value
        .get_items()
        .iter()
        .chain(members)
        .flat_map(find_variables)
        .collect()
}

/// Checks that each `$from` in `value` names one of `previous_names`, and each `$json` is JSON.
pub(super) fn validate_references(
    value: &Json,
    previous_names: &[String],
) -> Result<(), ReferenceError> {
    let check_step = |reference: &str| {
        if previous_names
            .iter()
            .any(|name| strip_step_name(reference, name).is_some())
        {
            Ok(Json::Null)
        } else {
            Err(ReferenceError::UnknownStep {
                reference: reference.to_owned(),
            })
        }
    };
    replace_references(value, &check_step, &|_| Ok(Json::Null))?;
    Ok(())
}

/// Returns `value` with each reference replaced by the value that it refers to.
pub fn resolve_references(
    value: &Json,
    previous_steps: &[StepResult],
    environment: &Environment,
) -> Result<Json, ReferenceError> {
    let resolve_step = |reference: &str| {
        let (step, path) = previous_steps
            .iter()
            .rev()
            .find_map(|step| Some((step, strip_step_name(reference, &step.name)?)))
            .ok_or_else(|| ReferenceError::UnknownStep {
                reference: reference.to_owned(),
            })?;
        step.resolve_path(path)
            .ok_or_else(|| ReferenceError::MissingValue {
                step_name: step.name.clone(),
                path: path.to_string(),
            })
    };
    let resolve_variable = |name: &str| match environment.get_variable(name) {
        Some(value) => Ok(value.into()),
        None => Err(ReferenceError::UnsetVariable {
            name: name.to_owned(),
        }),
    };
    replace_references(value, &resolve_step, &resolve_variable)
}

type Resolver<'a> = &'a dyn Fn(&str) -> Result<Json, ReferenceError>;

fn replace_references(
    value: &Json,
    resolve_step: Resolver<'_>,
    resolve_variable: Resolver<'_>,
) -> Result<Json, ReferenceError> {
    let replace_child = |child| replace_references(child, resolve_step, resolve_variable);
    match (Reference::parse(value), value) {
        (Some(Reference::Step(reference)), _) => resolve_step(reference),
        (Some(Reference::Variable(name)), _) => resolve_variable(name),
        (Some(Reference::DateTime(text)), _) => Ok(text.into()),
        (Some(Reference::Json(text)), _) => {
            text.parse().map_err(|source| ReferenceError::InvalidJson {
                text: text.to_owned(),
                source,
            })
        }
        (None, Json::Array(items)) => items.iter().map(replace_child).collect(),
        (None, Json::Object(members)) => {
            let mut replaced = Vec::with_capacity(members.len());
            for (key, member) in members {
                replaced.push((key.clone(), replace_child(member)?));
            }
            Ok(Json::Object(replaced))
        }
        (None, scalar) => Ok(scalar.clone()),
    }
}

/// Returns the path in `reference`, if it refers to the step `step_name`, which may contain dots.
fn strip_step_name<'a>(reference: &'a str, step_name: &str) -> Option<ResultPath<'a>> {
    ResultPath::parse(reference.strip_prefix(step_name)?.strip_prefix('.')?)
}
