//! Scores how well a column fits an argument, by name and by value format.

use crate::{
    model::{Json, Request, identifier::split_singular_words},
    schema::{FieldSpec, FieldType, score_name_match},
};

/// Words of a tool's name that describe the operation, and not its subject.
const GENERIC_VERBS: [&str; 8] = [
    "get", "list", "search", "find", "query", "read", "fetch", "api",
];
/// The score of a `name` column for an argument that is named after the rows' topic.
const TOPIC_NAME_SCORE: i32 = 80;
const FORMAT_MATCH_BONUS: i32 = 15;
const FORMAT_MISMATCH_PENALTY: i32 = 60;
/// A shorter word is not treated as an abbreviation.
const MIN_ABBREVIATION_LENGTH: usize = 4;

/// Returns the words that describe what the rows of a table are.
pub(super) fn get_topic_words(request: &Request, table_name: &str) -> Vec<String> {
    let mut words = split_singular_words(&request.name);
    words.extend(split_singular_words(table_name));
    words.retain(|word| !GENERIC_VERBS.contains(&word.as_str()));
    words
}

/// Compares the name of one column with the argument names of one tool.
#[expect(
    clippy::struct_field_names,
    reason = "each field is the words of another name"
)]
pub(super) struct NameMatcher<'a> {
    pub(super) column_words: &'a [String],
    pub(super) topic_words: &'a [String],
    pub(super) tool_words: &'a [String],
}

impl NameMatcher<'_> {
    /// Returns a score from 0 to 100.
    pub(super) fn score_argument(&self, argument: &str) -> i32 {
        let argument_words = split_singular_words(argument);
        let score = score_name_match(
            self.column_words,
            self.topic_words,
            &argument_words,
            self.tool_words,
        );
        let score = i32::try_from(score).unwrap_or(i32::MAX);
        // The `name` of a repository fits `repo` better than it fits the `name` of something else.
        match (self.column_words, &argument_words[..]) {
            ([column], [argument]) if column == "name" && self.is_topic(argument) => {
                score.max(TOPIC_NAME_SCORE)
            }
            _ => score,
        }
    }

    fn is_topic(&self, word: &str) -> bool {
        let can_be_abbreviation = word.len() >= MIN_ABBREVIATION_LENGTH;
        self.topic_words
            .iter()
            .any(|topic| topic == word || can_be_abbreviation && topic.starts_with(word))
    }
}

/// Returns a penalty for a string that violates the field's format or length, and a bonus for one
/// that matches the format.
pub(super) fn score_format_match(spec: &FieldSpec, value: &Json) -> i32 {
    let Some(text) = value.as_str() else {
        return 0;
    };
    if spec
        .get_max_length()
        .is_some_and(|max_length| text.chars().count() > max_length)
    {
        return -FORMAT_MISMATCH_PENALTY;
    }
    let is_match = match spec.format.as_deref() {
        Some("uuid") => uuid::Uuid::try_parse(text).is_ok(),
        Some("email") => text.contains('@'),
        Some("uri" | "url") => text.contains("://"),
        Some("date" | "date-time") => {
            text.parse::<jiff::civil::Date>().is_ok() || text.parse::<jiff::Timestamp>().is_ok()
        }
        _ if matches!(spec.field_type, FieldType::Choice(_)) => true,
        _ => return 0,
    };
    if is_match {
        FORMAT_MATCH_BONUS
    } else {
        -FORMAT_MISMATCH_PENALTY
    }
}
