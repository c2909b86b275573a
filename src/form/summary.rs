//! Summarizes arguments so that each one is visible on the first screen of a confirmation.

use crate::model::{
    Json,
    text::{self, TextAlignment},
};

/// The size of a dialog's text area in an 80x24 terminal, excluding its warning.
const MAX_LINE_COUNT: usize = 16;
const MAX_WIDTH: usize = 72;
const MAX_COLUMN_COUNT: usize = 4;
const ITEM_INDENT: &str = "  ";
/// The width of the gap between a line's text and its annotation.
const ANNOTATION_SPACING: usize = 2;

#[derive(Debug, Clone, PartialEq)]
pub struct SummaryLine {
    pub text: String,
    /// The origin of the value, such as `pinned` or the title of the row that an ID belongs to.
    pub annotation: Option<String>,
}

impl SummaryLine {
    /// Truncates both parts so that they share one line.
    fn new(text: &str, annotation: Option<String>) -> Self {
        let annotation_width = annotation.as_deref().map_or(0, |annotation| {
            text::get_display_width(annotation).min(MAX_WIDTH / 3) + ANNOTATION_SPACING
        });
        let text = text::truncate_to_width(text, MAX_WIDTH - annotation_width).into_owned();
        let available_width =
            MAX_WIDTH.saturating_sub(text::get_display_width(&text) + ANNOTATION_SPACING);
        Self {
            annotation: annotation.map(|annotation| {
                text::truncate_to_width(&annotation, available_width).into_owned()
            }),
            text,
        }
    }
}

fn format_argument(name: &str, value: &Json) -> String {
    match value {
        Json::Array(items) if !items.is_empty() => {
            format!(
                "{name} ({}): {value}",
                text::format_count(items.len(), "item")
            )
        }
        Json::String(content) if content.len() > MAX_WIDTH => {
            format!(
                "{name} ({}): {value}",
                text::format_count(content.chars().count(), "character")
            )
        }
        _ => format!("{name}: {value}"),
    }
}

/// Returns a line for each argument, followed by as many children of a list or object as fit.
/// Returns `None` if the indented JSON fits without a summary.
///
/// `annotate` receives the name of a top-level argument, or `None` for a child, and the value.
pub fn summarize_arguments(
    arguments: &Json,
    annotate: impl Fn(Option<&str>, &Json) -> Option<String>,
) -> Option<Vec<SummaryLine>> {
    // A third of the width is reserved for annotations.
    let json = arguments.to_pretty_string();
    let json_line_count = text::wrap_text(&json, MAX_WIDTH * 2 / 3, MAX_LINE_COUNT + 1).len();
    if json_line_count <= MAX_LINE_COUNT - 2 {
        return None;
    }
    let members = arguments.get_members();
    if members.len() > MAX_LINE_COUNT {
        return Some(format_columns(members, &annotate));
    }
    let container_count = members
        .iter()
        .filter(|(_, value)| count_children(value) > 0)
        .count();
    let max_child_lines = (MAX_LINE_COUNT - members.len()) / container_count.max(1);

    let mut lines = Vec::new();
    for (name, value) in members {
        let annotation = annotate(Some(name), value);
        let child_count = count_children(value);
        if child_count == 0 || max_child_lines < 2 {
            lines.push(SummaryLine::new(&format_argument(name, value), annotation));
            continue;
        }
        let noun = if value.get_items().is_empty() {
            "key"
        } else {
            "item"
        };
        let heading = format!("{name}: {}", text::format_count(child_count, noun));
        lines.push(SummaryLine::new(&heading, annotation));
        lines.extend(format_children(value, max_child_lines, &annotate));
    }
    Some(lines)
}

fn count_children(value: &Json) -> usize {
    value.get_items().len() + value.get_members().len()
}

/// Formats one child on each line. If they exceed `max_lines`, the last line counts the rest.
fn format_children(
    container: &Json,
    max_lines: usize,
    annotate: &impl Fn(Option<&str>, &Json) -> Option<String>,
) -> Vec<SummaryLine> {
    let child_count = count_children(container);
    let visible_count = if child_count <= max_lines {
        child_count
    } else {
        max_lines - 1
    };
    let items = container
        .get_items()
        .iter()
        .map(|item| (item.to_string(), item));
    let members = container
        .get_members()
        .iter()
        .map(|(key, member)| (format_argument(key, member), member));
    let mut lines = Vec::new();
    for (text, child) in items.chain(members).take(visible_count) {
        lines.push(SummaryLine::new(
            &format!("{ITEM_INDENT}{text}"),
            annotate(None, child),
        ));
    }
    if visible_count < child_count {
        let omitted_count = text::format_number(child_count - visible_count);
        lines.push(SummaryLine::new(
            &format!("{ITEM_INDENT}… and {omitted_count} more"),
            None,
        ));
    }
    lines
}

/// Formats several arguments on each line.
fn format_columns(
    members: &[(String, Json)],
    annotate: &impl Fn(Option<&str>, &Json) -> Option<String>,
) -> Vec<SummaryLine> {
    let column_count = members.len().div_ceil(MAX_LINE_COUNT).min(MAX_COLUMN_COUNT);
    let format_cell = |(name, value): &(String, Json)| {
        let annotation =
            annotate(Some(name), value).map_or_default(|annotation| format!("({annotation}) "));
        let cell = annotation + &format_argument(name, value);
        text::pad_to_width(&cell, MAX_WIDTH / column_count - 1, TextAlignment::Left) + " "
    };
    members
        .chunks(column_count)
        .map(|row| {
            SummaryLine::new(
                row.iter().map(format_cell).collect::<String>().trim_end(),
                None,
            )
        })
        .collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn summarize(arguments: serde_json::Value) -> Option<Vec<String>> {
        let lines = summarize_arguments(&arguments.into(), |_, _| None)?;
        assert!(lines.len() <= MAX_LINE_COUNT);
        assert!(
            lines
                .iter()
                .all(|line| text::get_display_width(&line.text) <= MAX_WIDTH)
        );
        Some(lines.into_iter().map(|line| line.text).collect())
    }

    #[test]
    fn short_arguments_need_no_summary() {
        assert_eq!(summarize(json!({"ids": [1, 2], "priority": "high"})), None);
    }

    #[test]
    fn long_values_leave_a_line_for_every_argument() {
        let ids: Vec<u32> = (1..=50).collect();
        let lines =
            summarize(json!({"ids": ids, "body": "x".repeat(5000), "priority": "high"})).unwrap();
        assert_eq!(lines[..2], ["ids: 50 items", "  1"]);
        assert_eq!(lines[13], "  … and 38 more");
        assert!(lines[14].starts_with("body (5,000 characters): \"xxx"));
        assert_eq!(lines[15], "priority: \"high\"");
    }

    #[test]
    fn many_arguments_share_lines() {
        let arguments = (0..40).map(|index| (format!("field{index}"), index));
        let text = summarize(arguments.collect()).unwrap().concat();
        assert!(
            (0..40).all(|index| text.contains(&format!("field{index}: {index}"))),
            "{text}"
        );
    }
}
