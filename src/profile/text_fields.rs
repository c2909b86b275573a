//! Extracts labelled values from a result's text.

use crate::{
    model::{Json, JsonRef},
    result::Page,
};

/// Markup that may precede a label.
const DECORATION_CHARACTERS: [char; 12] =
    ['#', '-', '•', '*', '_', '`', '"', '\'', ' ', '\t', '{', '('];
const QUOTE_CHARACTERS: [char; 3] = ['"', '\'', '`'];
/// The number of leading lines that [`find_value`] searches in a text result.
const MAX_LABEL_LINES: usize = 20;

/// Where an unquoted value ends.
#[derive(Clone, Copy)]
pub(super) enum ValueEnd<'a> {
    Whitespace,
    /// At the next of these labels, or at the end of the line.
    NextLabel(&'a [String]),
}

/// An occurrence of a label in a line.
struct LabelMatch<'a> {
    label_offset: usize,
    /// The text after the label's separator.
    remainder: &'a str,
}

pub(super) fn is_code_fence(line: &str) -> bool {
    line.trim_start().starts_with("```")
}

/// Returns the text after `word`, if `line` starts with it after any list marker or markup.
pub(super) fn strip_leading_word<'a>(line: &'a str, word: &str) -> Option<&'a str> {
    let content = line
        .trim_start()
        .trim_start_matches(|character: char| character.is_ascii_digit())
        .strip_prefix(". ")
        .unwrap_or(line)
        .trim_start_matches(DECORATION_CHARACTERS);
    let (prefix, remainder) = content.split_at_checked(word.len())?;
    let is_whole_word = !remainder.starts_with(char::is_alphanumeric);
    (prefix.eq_ignore_ascii_case(word) && is_whole_word).then_some(remainder)
}

/// Returns the text after the `:` or `=` at the start of `text`, which follows a label.
pub(super) fn strip_label_separator(text: &str) -> Option<&str> {
    let value = text
        .trim_start_matches(['*', '`', '"', '\'', ' '])
        .strip_prefix([':', '='])?;
    Some(value.strip_prefix("**").unwrap_or(value).trim())
}

/// Returns each occurrence of `label` that starts a word and is followed by a separator.
fn find_label_matches<'a>(line: &'a str, label: &str) -> Vec<LabelMatch<'a>> {
    let is_word_character = |character: char| character.is_alphanumeric() || character == '/';
    line.to_ascii_lowercase()
        .match_indices(&label.to_ascii_lowercase())
        .filter(|&(offset, _)| !line[..offset].ends_with(is_word_character))
        .filter_map(|(label_offset, _)| {
            Some(LabelMatch {
                label_offset,
                remainder: strip_label_separator(&line[label_offset + label.len()..])?,
            })
        })
        .collect()
}

/// Returns the value after `label:` or `label=`, which may be quoted or in backticks.
pub(super) fn find_labelled_value<'a>(
    line: &'a str,
    label: &str,
    value_end: ValueEnd<'_>,
) -> Option<&'a str> {
    let text = find_label_matches(line, label).first()?.remainder;
    let first_character = text.chars().next()?;
    if QUOTE_CHARACTERS.contains(&first_character) {
        return text[1..].split(first_character).next();
    }
    match value_end {
        ValueEnd::Whitespace => {
            let word = text.split([' ', '\t']).next()?;
            Some(word.trim_end_matches([',', ';', '}', ')', ']']))
        }
        ValueEnd::NextLabel(labels) => {
            let end_offset = find_next_label_offset(text, labels).unwrap_or(text.len());
            Some(text[..end_offset].trim_end_matches([',', ';', '|', '(', ' ']))
        }
    }
}

/// A label may also be a word of a sentence, so it counts only after punctuation or before `=`.
fn find_next_label_offset(text: &str, labels: &[String]) -> Option<usize> {
    let starts_field = |label_match: &LabelMatch<'_>| {
        let before_label = text[..label_match.label_offset].trim_end();
        let before_value = &text[..text.len() - label_match.remainder.len()];
        before_label.ends_with([',', ';', '|', '(']) || before_value.ends_with('=')
    };
    labels
        .iter()
        .flat_map(|label| find_label_matches(text, label))
        .filter(starts_field)
        .map(|label_match| label_match.label_offset)
        .min()
}

/// Returns the value at `path` in the data, or in a text result the value labelled `path`.
pub(super) fn find_value(page: &Page, path: &str) -> Option<Json> {
    if page.data.is_some() {
        return page.get_path(path).map(Json::from);
    }
    let text = page.to_text();
    let value = text
        .lines()
        .take(MAX_LABEL_LINES)
        .find_map(|line| find_labelled_value(line, path, ValueEnd::Whitespace))?;
    match value.trim_end_matches('.').parse() {
        Ok(flag) => Some(Json::Bool(flag)),
        Err(_) => Some(value.into()),
    }
}

/// Returns `value` unless it is null, false or empty.
pub(super) fn get_non_empty(value: Option<JsonRef<'_>>) -> Option<Json> {
    value
        .filter(|value| !matches!(value.get_source(), "null" | "\"\"" | "[]" | "{}" | "false"))
        .map(Json::from)
}

/// Parses a non-negative integer that may have thousands separators.
pub(super) fn parse_count(text: &str) -> Option<u64> {
    text.replace(',', "").parse().ok()
}

/// Removes the argument values that `line` echoes, so that a search for "incomplete" does not match
/// a condition.
pub(super) fn strip_arguments(line: &str, arguments: &Json) -> String {
    const VALUE_PREFIXES: [&str; 4] = [": ", "=", " for ", " page "];
    let mut line = line.to_owned();
    for (_, value) in arguments.get_members() {
        let Some(value) = value.as_str().filter(|value| !value.is_empty()) else {
            continue;
        };
        for quote in QUOTE_CHARACTERS {
            line = line.replace(&format!("{quote}{value}{quote}"), "");
        }
        let before_value = line
            .strip_suffix(value)
            .or_else(|| line.trim_end_matches(['.', ':']).strip_suffix(value));
        if let Some(text) = before_value
            && VALUE_PREFIXES.iter().any(|prefix| text.ends_with(prefix))
        {
            line.truncate(text.len());
        }
    }
    line
}

/// Whether `word`, in the position of a cursor or ID, means that there is none.
pub(super) fn is_null_marker(word: &str) -> bool {
    const NULL_MARKERS: [&str; 8] = ["", "-", "null", "none", "nil", "n/a", "undefined", "false"];
    let word = word.trim_matches(['(', ')', '<', '>', '.']);
    NULL_MARKERS
        .iter()
        .any(|marker| word.eq_ignore_ascii_case(marker))
}
