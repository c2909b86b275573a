//! Separates a server's messages about a result from the content that the result lists or quotes.

use super::{rules::GroupedTextRule, text_fields::is_code_fence};
use crate::{
    model::JsonKind,
    result::{ContentKind, Page},
};

/// A trailing message, such as one with a cursor, may be followed by two lines of instructions.
const MAX_TRAILING_LINES: usize = 3;

/// Returns the last non-empty lines below all listed or quoted content, in reverse order.
pub(super) fn get_trailing_lines<'a>(
    text: &'a str,
    grouped_text: Option<&'a GroupedTextRule>,
) -> impl Iterator<Item = &'a str> {
    let is_content = move |line: &str| {
        is_code_fence(line) || grouped_text.is_some_and(|rule| rule.is_content(line))
    };
    text.lines()
        .rev()
        .map(str::trim_end)
        .filter(|line| !line.is_empty())
        .take_while(move |line| !is_content(line))
        .take(MAX_TRAILING_LINES)
}

/// Returns the lines around the rows, then each string field next to them as `name: value`.
pub(super) fn get_message_lines(
    page: &Page,
    grouped_text: Option<&GroupedTextRule>,
) -> Vec<String> {
    let text = page.to_text();
    let has_rows_in_text = page.content_kind == ContentKind::Table
        && (page.data.is_none() || !page.surrounding_text.is_empty());
    let is_json = page.data.is_some() && text.trim_start().starts_with(['{', '[']);
    let text_lines = if has_rows_in_text || is_json {
        page.surrounding_text.lines().collect()
    } else {
        get_unquoted_lines(&text, grouped_text)
    };
    let mut lines: Vec<String> = text_lines.iter().map(|line| line.trim().into()).collect();
    for (name, field) in &page.fields {
        let field = field.as_json_ref();
        for value in field.iter_items().chain([field]) {
            if value.get_kind() == JsonKind::String {
                lines.push(format!("{name}: {}", value.to_text()));
            }
        }
    }
    lines
}

/// Returns the lines of `text` that are neither in a code fence nor content by `grouped_text`.
fn get_unquoted_lines<'a>(text: &'a str, grouped_text: Option<&GroupedTextRule>) -> Vec<&'a str> {
    let mut lines = Vec::new();
    let mut is_in_code_fence = false;
    for line in text.lines() {
        if is_code_fence(line) {
            is_in_code_fence = !is_in_code_fence;
            continue;
        }
        let is_content =
            |rule: &GroupedTextRule| rule.is_content(line) || line.starts_with([' ', '\t']);
        if !is_in_code_fence && !grouped_text.is_some_and(is_content) {
            lines.push(line);
        }
    }
    lines
}
