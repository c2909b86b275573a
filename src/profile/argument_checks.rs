//! A profile's checks on arguments, which are applied before a request is sent.

use std::borrow::Cow;

use serde::Deserialize;

use super::pattern::Pattern;
use crate::{
    model::{CatalogEntry, Json},
    schema::ValidationIssue,
    table::Table,
};

/// The number of rows of each previous result that `RequiresFlag` searches.
const MAX_ROWS: usize = 1000;

/// A rule on arguments that a schema does not express.
#[derive(Debug, Deserialize)]
#[serde(tag = "check", deny_unknown_fields)]
pub enum ArgumentCheck {
    #[serde(rename = "at_least_one")]
    AtLeastOne(PresenceCheck),
    #[serde(rename = "exactly_one")]
    ExactlyOne {
        #[serde(rename = "of")]
        arguments: Vec<String>,
    },
    #[serde(rename = "alone")]
    Exclusive {
        #[serde(rename = "argument")]
        argument: String,
    },
    #[serde(rename = "apart")]
    ConflictsWith {
        #[serde(rename = "argument")]
        argument: String,
        #[serde(rename = "from")]
        other_argument: String,
    },
    #[serde(rename = "not_among")]
    NotIn {
        #[serde(rename = "argument")]
        argument: String,
        #[serde(rename = "list")]
        list_argument: String,
    },
    #[serde(rename = "matches")]
    Matches(PatternCheck),
    #[serde(rename = "never_matches")]
    NeverMatches(PatternCheck),
    /// The row of a previous result that has the argument's value must not have the flag false.
    #[serde(rename = "flagged")]
    RequiresFlag {
        #[serde(rename = "argument")]
        argument: String,
        #[serde(rename = "flag")]
        flag_column: String,
        #[serde(rename = "say")]
        message: String,
    },
}

/// Requires at least one of a set of arguments.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PresenceCheck {
    /// If empty, all optional arguments.
    #[serde(rename = "of", default)]
    pub arguments: Vec<String>,
    #[serde(rename = "except", default)]
    pub excluded_arguments: Vec<String>,
    /// Applies the check to the members of each item of this list instead.
    #[serde(rename = "each")]
    pub list_argument: Option<String>,
}

/// Matches an argument's text against a pattern.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PatternCheck {
    #[serde(rename = "argument")]
    pub argument: String,
    #[serde(rename = "pattern")]
    pub pattern: Pattern,
    /// Text that is removed before matching, such as string literals.
    #[serde(rename = "ignore")]
    pub ignore_pattern: Option<Pattern>,
    /// The check applies only if this argument is present and not `false`.
    #[serde(rename = "when")]
    pub enabling_argument: Option<String>,
    /// The check applies only if the text matches this pattern.
    #[serde(rename = "if_matches")]
    pub enabling_pattern: Option<Pattern>,
    #[serde(rename = "say")]
    pub message: String,
}

impl ArgumentCheck {
    /// Returns `None` if the check passes. `previous_tables` are newest first.
    pub(super) fn find_issue(
        &self,
        entry: &CatalogEntry,
        arguments: &Json,
        previous_tables: &[&Table],
    ) -> Option<ValidationIssue> {
        let is_present = |name: &str| arguments.get(name).is_some();
        let get_text = |name: &str| arguments.get(name).map(Json::to_text);
        match self {
            Self::AtLeastOne(check) => check.find_issue(entry, arguments),
            Self::ExactlyOne { arguments: names } => {
                let present_count = names.iter().filter(|name| is_present(name)).count();
                let message = format!("give exactly one of {}", names.join(", "));
                (present_count != 1).then(|| ValidationIssue::new(&[], &message))
            }
            Self::Exclusive { argument } => {
                let has_others = is_present(argument) && arguments.get_members().len() > 1;
                has_others.then(|| build_issue(argument, "has to be sent alone"))
            }
            Self::ConflictsWith {
                argument,
                other_argument,
            } => {
                let has_conflict =
                    is_enabled(arguments, argument) && is_enabled(arguments, other_argument);
                let message = format!("cannot be sent with {other_argument}");
                has_conflict.then(|| build_issue(argument, &message))
            }
            Self::NotIn {
                argument,
                list_argument,
            } => {
                let value = get_text(argument)?;
                let items = arguments.get(list_argument)?.get_items();
                let is_listed = items
                    .iter()
                    .any(|item| item.to_text().eq_ignore_ascii_case(&value));
                let message = format!("must not be among {list_argument}");
                is_listed.then(|| build_issue(argument, &message))
            }
            Self::Matches(check) => {
                let is_match = check.is_match(arguments)?;
                (!is_match).then(|| build_issue(&check.argument, &check.message))
            }
            Self::NeverMatches(check) => {
                let is_match = check.is_match(arguments)?;
                is_match.then(|| build_issue(&check.argument, &check.message))
            }
            Self::RequiresFlag {
                argument,
                flag_column,
                message,
            } => {
                let value = get_text(argument)?;
                let is_flag_set = previous_tables
                    .iter()
                    .find_map(|table| find_flag(table, &value, flag_column))?;
                (!is_flag_set).then(|| build_issue(argument, message))
            }
        }
    }
}

impl PresenceCheck {
    fn find_issue(&self, entry: &CatalogEntry, arguments: &Json) -> Option<ValidationIssue> {
        if let Some(list_argument) = &self.list_argument {
            return self.find_item_issue(list_argument, arguments);
        }
        let mut names = self.arguments.clone();
        if names.is_empty() {
            let required_names = entry.get_required_arguments();
            names = entry.get_argument_names();
            names.retain(|name| !required_names.contains(name));
        }
        names.retain(|name| !self.excluded_arguments.contains(name));
        if names.iter().any(|name| arguments.get(name).is_some()) {
            return None;
        }
        let message = format!("give at least one of {}", names.join(", "));
        Some(ValidationIssue::new(&[], &message))
    }

    /// Reports the first item of `list_argument` that has none of the expected members.
    fn find_item_issue(&self, list_argument: &str, arguments: &Json) -> Option<ValidationIssue> {
        let is_expected = |name: &String| {
            (self.arguments.is_empty() || self.arguments.contains(name))
                && !self.excluded_arguments.contains(name)
        };
        let items = arguments.get(list_argument)?.get_items();
        let index = items
            .iter()
            .position(|item| !item.get_members().iter().any(|(name, _)| is_expected(name)))?;
        let message = if self.arguments.is_empty() {
            let excluded_names = self.excluded_arguments.join(", ");
            format!("needs at least one field other than {excluded_names}")
        } else {
            format!("needs at least one of {}", self.arguments.join(", "))
        };
        let path = [list_argument.to_owned(), index.to_string()];
        Some(ValidationIssue::new(&path, &message))
    }
}

impl PatternCheck {
    /// Returns `None` if the check does not apply to `arguments`.
    fn is_match(&self, arguments: &Json) -> Option<bool> {
        if let Some(name) = &self.enabling_argument
            && !is_enabled(arguments, name)
        {
            return None;
        }
        let value = arguments.get(&self.argument)?.to_text();
        let text = match &self.ignore_pattern {
            Some(pattern) => pattern.0.replace_all(&value, " "),
            None => Cow::Borrowed(&*value),
        };
        if let Some(pattern) = &self.enabling_pattern
            && !pattern.0.is_match(&text)
        {
            return None;
        }
        Some(self.pattern.0.is_match(&text))
    }
}

fn build_issue(argument: &str, message: &str) -> ValidationIssue {
    ValidationIssue::new(&[argument.to_owned()], message)
}

/// Whether the argument `name` is present and not `false`.
fn is_enabled(arguments: &Json, name: &str) -> bool {
    arguments
        .get(name)
        .is_some_and(|value| *value != Json::Bool(false))
}

/// Returns the flag of the row whose ID or name is `key`, or `None` if `table` has no such row.
fn find_flag(table: &Table, key: &str, flag_column: &str) -> Option<bool> {
    let flag_index = table.find_column(flag_column)?;
    let key_indexes = [table.find_id_column(), table.find_column("name")];
    let has_text = |row_index, column_index, expected: &str| {
        table
            .get_cell(row_index, column_index)
            .is_some_and(|cell| cell.to_text() == expected)
    };
    (0..table.len().min(MAX_ROWS))
        .filter(|&row_index| {
            let mut column_indexes = key_indexes.iter().flatten();
            column_indexes.any(|&column_index| has_text(row_index, column_index, key))
        })
        .map(|row_index| !has_text(row_index, flag_index, "false"))
        // Two rows may share a name, and the server may resolve it to either.
        .max()
}
