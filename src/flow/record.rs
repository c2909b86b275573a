//! Converts calls from history into a flow, in which reused values become references.

use std::collections::{BTreeMap, BTreeSet};

use toml_edit::{Array, ArrayOfTables, DocumentMut, InlineTable, Item, Table, Value};

use super::{
    definition::FORMAT_VERSION,
    reference::{ENV_KEY, FROM_KEY, JSON_KEY, Reference},
};
use crate::{
    model::{
        CallStatus, Json, RecordId, Request, ValueOrigin, identifier, redaction::REDACTED,
        result_path::ResultPath,
    },
    result::{CallResult, ContentKind, Page},
};

/// The number of rows of an earlier result that are searched for an ID that was typed.
const MAX_SEARCHED_ROWS: usize = 10_000;
/// A longer array is written with one item per line.
const MAX_INLINE_ARRAY_BYTES: usize = 80;

pub struct RecordedCall<'a> {
    pub record_id: RecordId,
    /// The request, without a generated idempotency key.
    pub request: Request,
    pub is_read_only: bool,
    pub initial_response: Option<&'a Page>,
    pub origins: &'a [ValueOrigin],
    pub status: CallStatus,
    pub result: &'a CallResult,
    pub run_ids: &'a BTreeMap<String, String>,
    pub has_output_schema: bool,
}

/// Returns the text of a flow that repeats `calls`, which are in chronological order.
pub fn record_flow(server: &str, calls: &[RecordedCall<'_>]) -> String {
    let step_names = generate_step_names(calls);
    let mut steps = ArrayOfTables::new();
    let mut positional_steps = BTreeSet::new();
    for (index, call) in calls.iter().enumerate() {
        let mut writer = StepWriter {
            call,
            previous_calls: &calls[..index],
            step_names: &step_names,
            positional_steps: &positional_steps,
            is_positional: false,
            literal_sources: BTreeSet::new(),
        };
        steps.push(writer.build_step(&step_names[index]));
        if writer.is_positional {
            positional_steps.insert(index);
        }
    }
    let mut flow = DocumentMut::new();
    flow["version"] = i64::from(FORMAT_VERSION).into();
    flow["server"] = server.into();
    flow["steps"] = Item::ArrayOfTables(steps);
    flow.to_string()
}

fn generate_step_names(calls: &[RecordedCall<'_>]) -> Vec<String> {
    let mut names = Vec::new();
    for call in calls {
        let is_reserved = |character: char| !character.is_alphanumeric() && character != '-';
        let base_name = call.request.name.replace(is_reserved, "_");
        let name =
            identifier::generate_numbered_names(&base_name, '_').find(|name| !names.contains(name));
        names.push(name.unwrap_or_default());
    }
    names
}

fn convert_count(count: usize) -> Value {
    i64::try_from(count).unwrap_or(i64::MAX).into()
}

fn build_expectations(call: &RecordedCall<'_>) -> InlineTable {
    // Only a failure that the server reported is expected again. A lost or cancelled call was
    // meant to succeed.
    let is_server_failure = matches!(
        call.status,
        CallStatus::Partial | CallStatus::Failed | CallStatus::Rejected
    );
    let status = if is_server_failure {
        call.status
    } else {
        CallStatus::Done
    };
    let mut expectations = InlineTable::from_iter([("status", status.as_str())]);
    if let Some(table) = call.result.get_primary_table()
        && (is_server_failure || call.status.is_success())
    {
        expectations.insert("rows", convert_count(table.len()));
    }
    if call.has_output_schema && call.status.is_success() {
        expectations.insert("schema", true.into());
    }
    expectations
}

fn build_reference(key: &str, text: String) -> Value {
    InlineTable::from_iter([(key, text)]).into()
}

/// Returns the TOML number that is written with exactly `digits`, if there is one.
fn convert_number(digits: &str) -> Option<Value> {
    if digits.contains('.') {
        let number: f64 = digits.parse().ok()?;
        (number.to_string() == digits).then(|| number.into())
    } else {
        let number: i64 = digits.parse().ok()?;
        (number.to_string() == digits).then(|| number.into())
    }
}

/// Converts one call into a step.
struct StepWriter<'a> {
    call: &'a RecordedCall<'a>,
    previous_calls: &'a [RecordedCall<'a>],
    step_names: &'a [String],
    /// The indexes of the earlier steps whose arguments, and so results, depend on row order.
    positional_steps: &'a BTreeSet<usize>,
    /// Whether this step's arguments depend on row order.
    is_positional: bool,
    /// The steps whose values stay literal, because a reference would depend on row order.
    literal_sources: BTreeSet<&'a str>,
}

impl StepWriter<'_> {
    fn build_step(&mut self, name: &str) -> Table {
        let call = self.call;
        let mut step = Table::new();
        step["name"] = name.into();
        step[call.request.kind.as_str()] = (&call.request.name).into();
        step["arguments"] = self.convert_arguments(&call.request.arguments);
        if !self.literal_sources.is_empty() {
            let sources = Vec::from_iter(self.literal_sources.iter().copied()).join(", ");
            step.decor_mut().set_prefix(format!(
                "\n# This step may write, so the values from {sources} stay literal: row order may differ in another run.\n"
            ));
        }
        let page_count = call.result.pages.len();
        if page_count > 1 {
            step["pages"] = match call.status {
                CallStatus::HasMorePages => convert_count(page_count).into(),
                _ => "all".into(),
            };
        }
        step["expect"] = Value::from(build_expectations(call)).into();
        step
    }

    fn convert_arguments(&mut self, arguments: &Json) -> Item {
        if Reference::parse(arguments).is_some() {
            return self.convert_value("", arguments).into();
        }
        let mut table = Table::new();
        table.set_dotted(true);
        for (key, member) in arguments.get_members() {
            table[key] = self.convert_value(key, member).into();
        }
        Item::Table(table)
    }

    fn convert_value(&mut self, key: &str, value: &Json) -> Value {
        match value {
            Json::String(text) if text.contains(REDACTED) => {
                build_reference(ENV_KEY, identifier::to_variable_name(key))
            }
            Json::String(_) | Json::Number(_)
                if let Some(reference) = self.find_reference(key, value) =>
            {
                build_reference(FROM_KEY, reference)
            }
            Json::String(text) => text.into(),
            Json::Bool(flag) => (*flag).into(),
            Json::Number(digits) if let Some(number) = convert_number(digits) => number,
            Json::Array(items) => self.convert_array(key, items).into(),
            Json::Object(members) if Reference::parse(value).is_none() => {
                let members = members
                    .iter()
                    .map(|(key, member)| (key, self.convert_value(key, member)));
                members.collect::<InlineTable>().into()
            }
            _ => build_reference(JSON_KEY, value.to_string()),
        }
    }

    fn convert_array(&mut self, key: &str, items: &[Json]) -> Array {
        let mut array: Array = items
            .iter()
            .map(|item| self.convert_value(key, item))
            .collect();
        if array.to_string().len() > MAX_INLINE_ARRAY_BYTES {
            for item in array.iter_mut() {
                item.decor_mut().set_prefix("\n  ");
            }
            array.set_trailing("\n");
            array.set_trailing_comma(true);
        }
        array
    }

    /// Returns the `$from` reference for a value, unless it makes a write depend on row order.
    fn find_reference(&mut self, key: &str, value: &Json) -> Option<String> {
        let (step_index, path) = self.find_source(key, &value.to_text())?;
        let step_name = &self.step_names[step_index];
        let has_index = ResultPath::parse(&path).is_some_and(ResultPath::has_index);
        if has_index || self.positional_steps.contains(&step_index) {
            if !self.call.is_read_only {
                self.literal_sources.insert(step_name);
                return None;
            }
            self.is_positional = true;
        }
        Some(format!("{step_name}.{path}"))
    }

    /// Returns the step index and the path of a value that was selected from a result, or of an ID
    /// that was typed. The step that created the value is preferred to one that only listed it.
    fn find_source(&self, key: &str, text: &str) -> Option<(usize, String)> {
        let mut origins = self
            .call
            .origins
            .iter()
            .rev()
            .filter(|origin| origin.value == text);
        let selected_source = origins.find_map(|origin| {
            let index = self
                .previous_calls
                .iter()
                .position(|call| call.record_id == origin.record_id)?;
            Some((index, origin.path.clone()))
        });
        if selected_source.is_none() && !identifier::is_identifier(key) {
            return None;
        }
        let calls = self.previous_calls.iter().enumerate();
        calls
            .clone()
            .find_map(|(index, call)| Some((index, find_created_id(call, text)?)))
            .or(selected_source)
            .or_else(|| {
                calls
                    .rev()
                    .find_map(|(index, call)| Some((index, find_id(call, text)?)))
            })
    }
}

/// Returns the path of `id` in the result of a write that did not receive it as an argument.
fn find_created_id(call: &RecordedCall<'_>, id: &str) -> Option<String> {
    let mut is_argument = false;
    call.request
        .arguments
        .visit_scalars(&mut |_, value| is_argument |= value.to_text() == id);
    if call.is_read_only || is_argument {
        return None;
    }
    find_id_field(call, id)
}

fn find_id(call: &RecordedCall<'_>, id: &str) -> Option<String> {
    find_id_cell(call, id).or_else(|| find_id_field(call, id))
}

/// Returns the path of `id` in an ID column of the primary table.
fn find_id_cell(call: &RecordedCall<'_>, id: &str) -> Option<String> {
    let table = call.result.get_primary_table()?;
    for column_index in 0..table.columns.len() {
        let key = table.get_column_key(column_index);
        if !identifier::is_identifier(key) {
            continue;
        }
        for row_index in 0..table.len().min(MAX_SEARCHED_ROWS) {
            if table
                .get_cell(row_index, column_index)
                .is_some_and(|cell| cell.to_text() == id)
            {
                return Some(ResultPath::from_cell(row_index, key).to_string());
            }
        }
    }
    None
}

/// Returns the path of `id` among the run's IDs, or in a field outside the rows.
fn find_id_field(call: &RecordedCall<'_>, id: &str) -> Option<String> {
    if let Some((name, _)) = call.run_ids.iter().find(|(_, run_id)| *run_id == id) {
        return Some(ResultPath::Run { name }.to_string());
    }
    let last_page = call.result.pages.last().map(|page| &**page);
    let (path, _) = last_page
        .into_iter()
        .chain(call.initial_response)
        .filter(|page| page.content_kind != ContentKind::Text)
        .flat_map(|page| &page.fields)
        .find(|(name, value)| {
            identifier::is_identifier(name) && value.as_json_ref().to_text() == id
        })?;
    Some(ResultPath::Data { path }.to_string())
}
