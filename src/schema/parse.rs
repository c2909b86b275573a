//! Parses text input into a value of a field's type.

use super::{
    mismatch::score_mismatch,
    spec::{EnumChoice, FieldSpec, FieldType, UnionBranch},
};
use crate::model::{
    Json,
    json::{JsonError, is_number},
};

/// The maximum number of nested unions and lists that are followed for one input.
const MAX_DEPTH: usize = 4;
const MAX_LISTED_CHOICES: usize = 20;
const ITEM_SEPARATORS: [char; 3] = ['\n', '\r', '\t'];

/// The reason that an input is not a value of its field. The message follows the field's name, and
/// does not quote the input, which may be a password.
#[derive(Debug, thiserror::Error)]
pub enum InputError {
    #[error("is not JSON: {0}")]
    InvalidJson(#[source] JsonError),
    #[error("is not a number")]
    InvalidNumber,
    #[error("is not a number: a comma could mean thousands or decimals, so write 1234 or 1.234")]
    AmbiguousComma,
    #[error("must be one of: {}", labels.join(", "))]
    UnknownChoice { labels: Vec<String> },
    #[error("is none of: {expected_type}")]
    NoMatchingBranch { expected_type: String },
}

impl FieldSpec {
    /// Parses `input` as a value of this field's type. Constraints are left to the validator.
    pub fn parse_input(&self, input: &str) -> Result<Json, InputError> {
        self.parse_to_depth(input, MAX_DEPTH)
    }

    fn parse_to_depth(&self, input: &str, max_depth: usize) -> Result<Json, InputError> {
        let trimmed = input.trim();
        match &self.field_type {
            FieldType::Text => Ok(input.into()),
            FieldType::Number { .. } => parse_number(trimmed),
            FieldType::Choice(choices) => parse_choice(choices, input),
            FieldType::Const(value) => {
                parse_choice(&[EnumChoice::from_value(value.clone())], input)
            }
            FieldType::List { .. } if max_depth > 0 && !trimmed.starts_with('[') => {
                self.parse_list_items(input, max_depth - 1)
            }
            FieldType::Union(branches) if max_depth > 0 => {
                parse_best_branch(branches, input, max_depth - 1).ok_or_else(|| {
                    InputError::NoMatchingBranch {
                        expected_type: self.describe_type(),
                    }
                })
            }
            FieldType::Any { is_object: false }
                if self.schema_error.is_none() && !trimmed.starts_with(['{', '[', '"']) =>
            {
                Ok(input.parse().unwrap_or_else(|_| input.into()))
            }
            _ => parse_json(input),
        }
    }

    /// Parses a list that is written without brackets.
    fn parse_list_items(&self, input: &str, max_depth: usize) -> Result<Json, InputError> {
        if input.trim_start().starts_with('{') {
            return parse_json(&format!("[{input}]"));
        }
        let mut items = Vec::new();
        for (index, item) in split_list(input).iter().enumerate() {
            let item_spec = self.get_child_spec(&index.to_string());
            items.push(item_spec.parse_to_depth(item, max_depth)?);
        }
        Ok(Json::Array(items))
    }
}

/// Input in brackets or braces prefers a list or an object, and other input prefers a scalar. Ties
/// are broken by mismatch score, and then by schema order.
fn parse_best_branch(branches: &[UnionBranch], input: &str, max_depth: usize) -> Option<Json> {
    let is_container_syntax = input.trim_start().starts_with(['[', '{']);
    let candidates = branches.iter().filter_map(|branch| {
        let spec = FieldSpec::from_schema(&branch.schema);
        let value = spec.parse_to_depth(input, max_depth).ok()?;
        let contradicts_syntax = value.is_scalar() == is_container_syntax;
        let rank = (contradicts_syntax, score_mismatch(&spec, &value)?);
        Some((rank, value))
    });
    let (_, value) = candidates.min_by_key(|(rank, _)| *rank)?;
    Some(value)
}

pub(crate) fn parse_json(input: &str) -> Result<Json, InputError> {
    input.parse().map_err(InputError::InvalidJson)
}

/// Normalizes the spellings that JSON rejects (`+5`, `.5`, `007`), and preserves all other digits.
fn parse_number(input: &str) -> Result<Json, InputError> {
    let (sign, digits) = match input.strip_prefix('-') {
        Some(digits) => ("-", digits),
        None => ("", input.strip_prefix('+').unwrap_or(input)),
    };
    let starts_with_digit = |text: &str| text.starts_with(|first: char| first.is_ascii_digit());
    let significant_digits = digits.trim_start_matches('0');
    let leading_zero = if starts_with_digit(significant_digits) {
        ""
    } else {
        "0"
    };
    let number = format!("{sign}{leading_zero}{significant_digits}");
    if (starts_with_digit(digits) || digits.starts_with('.')) && is_number(&number) {
        Ok(Json::Number(number))
    } else if input.contains(',') {
        Err(InputError::AmbiguousComma)
    } else {
        Err(InputError::InvalidNumber)
    }
}

/// Accepts an exact value, or a value or title that is unique when case is ignored.
fn parse_choice(choices: &[EnumChoice], input: &str) -> Result<Json, InputError> {
    if let Some(choice) = choices
        .iter()
        .find(|choice| choice.value.to_text() == input)
    {
        return Ok(choice.value.clone());
    }
    let matches_input = |name: &str| name.eq_ignore_ascii_case(input.trim());
    let mut matches = choices.iter().filter(|choice| {
        matches_input(&choice.value.to_text()) || choice.title.as_deref().is_some_and(matches_input)
    });
    if let Some(choice) = matches.next()
        && matches.next().is_none()
    {
        return Ok(choice.value.clone());
    }
    let listed_choices = choices.iter().take(MAX_LISTED_CHOICES);
    Err(InputError::UnknownChoice {
        labels: listed_choices.map(EnumChoice::get_label).collect(),
    })
}

/// Splits `input` at line breaks and tabs, or as one CSV record if it has none. Items are trimmed,
/// and empty ones are dropped.
pub fn split_list(input: &str) -> Vec<String> {
    let input = input.trim_start_matches('\u{feff}').trim();
    if input.contains(ITEM_SEPARATORS) {
        return collect_items(input.split(ITEM_SEPARATORS));
    }
    // The CSV reader recognizes a quote only directly after the delimiter.
    let line = input.replace(", \"", ",\"");
    let mut reader = csv::ReaderBuilder::new()
        .has_headers(false)
        .from_reader(line.as_bytes());
    let record = reader.records().flatten().next().unwrap_or_default();
    collect_items(record.iter())
}

fn collect_items<'a>(items: impl Iterator<Item = &'a str>) -> Vec<String> {
    items
        .map(str::trim)
        .filter(|item| !item.is_empty())
        .map(str::to_owned)
        .collect()
}
