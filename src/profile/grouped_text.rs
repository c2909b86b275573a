//! Parses text that groups items under heading lines, such as matches by repository and file.

use regex::Captures;

use super::{
    pattern::Pattern,
    rules::{GroupedTextRule, HeadingRule},
    text_fields::{
        ValueEnd, find_labelled_value, is_code_fence, strip_label_separator, strip_leading_word,
    },
};
use crate::{
    model::json::{is_number, quote_string},
    table::{RowSet, TableBuilder, TableSource},
};

const TABLE_NAME: &str = "matches";
/// The last column, which holds the lines that are indented below a row.
const NOTE_COLUMN: &str = "note";

type RowCells = Vec<Option<String>>;

pub(super) struct GroupedRows {
    pub rows: RowSet,
    /// The lines that are neither rows nor headings.
    pub surrounding_text: String,
}

fn matches_pattern(pattern: Option<&Pattern>, line: &str) -> bool {
    pattern.is_some_and(|pattern| pattern.0.is_match(line))
}

impl GroupedTextRule {
    /// Whether `line` is a row or its context, and therefore not a message about the result.
    pub(super) fn is_content(&self, line: &str) -> bool {
        matches_pattern(self.row_pattern.as_ref(), line) || self.is_skipped(line)
    }

    fn is_skipped(&self, line: &str) -> bool {
        matches_pattern(self.skip_pattern.as_ref(), line)
    }

    fn is_message(&self, line: &str) -> bool {
        matches_pattern(self.message_pattern.as_ref(), line)
    }

    /// Returns `None` if `text` has no rows.
    pub(super) fn parse_rows(&self, text: &str) -> Option<GroupedRows> {
        let mut parser = GroupedTextParser::new(self);
        for line in text.lines().filter(|line| !line.trim().is_empty()) {
            parser.parse_line(line);
        }
        parser.into_rows()
    }

    /// Returns the headings' labels, then the row pattern's groups and the note column.
    fn build_columns(&self) -> Vec<String> {
        let mut columns: Vec<String> = self
            .headings
            .iter()
            .flat_map(|heading| heading.labels.clone())
            .collect();
        if let Some(pattern) = &self.row_pattern {
            for name in pattern.0.capture_names().flatten().chain([NOTE_COLUMN]) {
                if !columns.iter().any(|column| column == name) {
                    columns.push(name.to_owned());
                }
            }
        }
        columns
    }
}

#[derive(Clone, Copy, PartialEq)]
enum LineKind {
    Text,
    Heading { level: usize },
    Row { indent: usize },
}

struct GroupedTextParser<'a> {
    rule: &'a GroupedTextRule,
    columns: Vec<String>,
    /// The values of the current heading at each level.
    heading_values: Vec<RowCells>,
    /// The indent of the latest heading at each level.
    heading_indents: Vec<Option<usize>>,
    rows: Vec<RowCells>,
    surrounding_lines: Vec<&'a str>,
    previous_line_kind: LineKind,
    /// The last row represents an innermost heading that has no rows below it yet.
    is_heading_only_row: bool,
    is_in_code_fence: bool,
}

impl<'a> GroupedTextParser<'a> {
    fn new(rule: &'a GroupedTextRule) -> Self {
        Self {
            rule,
            columns: rule.build_columns(),
            heading_values: rule
                .headings
                .iter()
                .map(|heading| vec![None; heading.labels.len()])
                .collect(),
            heading_indents: vec![None; rule.headings.len()],
            rows: Vec::new(),
            surrounding_lines: Vec::new(),
            previous_line_kind: LineKind::Text,
            is_heading_only_row: false,
            is_in_code_fence: false,
        }
    }

    fn into_rows(self) -> Option<GroupedRows> {
        if self.rows.is_empty() {
            return None;
        }
        // A commit hash may be all digits, so only the row pattern's first group can be a number.
        let number_column_index: usize = self.heading_values.iter().map(Vec::len).sum();
        let encode_cell = |(column_index, value): (usize, Option<String>)| match value {
            Some(value) if column_index == number_column_index && is_number(&value) => value,
            Some(value) => quote_string(&value),
            None => "null".into(),
        };
        let mut builder =
            TableBuilder::new(TABLE_NAME, TableSource::Content).with_columns(self.columns);
        for row in self.rows {
            builder.push_json_row(row.into_iter().enumerate().map(encode_cell));
        }
        Some(GroupedRows {
            rows: builder.build().ok()?,
            surrounding_text: self.surrounding_lines.join("\n"),
        })
    }

    fn parse_line(&mut self, line: &'a str) {
        let indent = line.len() - line.trim_start().len();
        let has_heading = self.heading_indents.iter().any(Option::is_some);
        if is_code_fence(line) {
            // A fence above the first heading encloses the whole listing.
            self.is_in_code_fence = has_heading && !self.is_in_code_fence;
            return;
        }
        if has_heading
            && let Some(pattern) = &self.rule.row_pattern
            && let Some(captures) = pattern.0.captures(line)
        {
            self.add_row(&captures);
            self.previous_line_kind = LineKind::Row { indent };
            return;
        }
        // The context lines of a match remain available in the text view.
        if self.is_in_code_fence || self.rule.is_skipped(line) {
            return;
        }
        if let Some(level) = self.find_continued_heading(line) {
            self.extend_heading(level, line);
        } else if let Some((level, values)) = self.find_heading(line, indent) {
            if self.rule.is_message(&strip_values(line, &values)) {
                self.surrounding_lines.push(line);
            }
            self.start_heading(level, values, indent);
        } else if self.is_below_row(indent) && !self.rule.is_message(line) {
            self.append_note(line.trim());
        } else {
            self.surrounding_lines.push(line);
            self.previous_line_kind = LineKind::Text;
        }
    }

    fn is_below_row(&self, indent: usize) -> bool {
        matches!(self.previous_line_kind, LineKind::Row { indent: row_indent } if indent > row_indent)
    }

    /// A line that is indented below a row is a note, unless it is aligned with earlier headings.
    fn find_heading(&self, line: &str, indent: usize) -> Option<(usize, RowCells)> {
        let is_below_row = self.is_below_row(indent);
        self.rule
            .headings
            .iter()
            .enumerate()
            .filter(|&(level, _)| !is_below_row || self.heading_indents[level] == Some(indent))
            .find_map(|(level, heading)| Some((level, heading.parse_heading(line)?)))
    }

    fn start_heading(&mut self, level: usize, values: RowCells, indent: usize) {
        self.heading_values[level] = values;
        for inner_values in &mut self.heading_values[level + 1..] {
            inner_values.fill(None);
        }
        self.heading_indents[level] = Some(indent);
        self.previous_line_kind = LineKind::Heading { level };
        self.is_heading_only_row = level + 1 == self.heading_values.len();
        if self.is_heading_only_row {
            self.rows.push(self.build_inherited_row());
        }
    }

    /// Returns the level of the heading just above, if `line` starts with a label that it lacks.
    fn find_continued_heading(&self, line: &str) -> Option<usize> {
        let LineKind::Heading { level } = self.previous_line_kind else {
            return None;
        };
        self.rule.headings[level]
            .labels
            .iter()
            .zip(&self.heading_values[level])
            .any(|(label, value)| value.is_none() && strip_leading_label(line, label).is_some())
            .then_some(level)
    }

    fn extend_heading(&mut self, level: usize, line: &str) {
        let new_values = self.rule.headings[level].find_labelled_values(line);
        for (value, new_value) in self.heading_values[level].iter_mut().zip(new_values) {
            if value.is_none() {
                *value = new_value;
            }
        }
        if self.is_heading_only_row {
            self.rows.pop();
            self.rows.push(self.build_inherited_row());
        }
    }

    /// Returns a row that has only the values of the current headings.
    fn build_inherited_row(&self) -> RowCells {
        let mut row = self.heading_values.concat();
        row.resize(self.columns.len(), None);
        row
    }

    fn add_row(&mut self, captures: &Captures<'_>) {
        if self.is_heading_only_row {
            self.rows.pop();
            self.is_heading_only_row = false;
        }
        let mut row = self.build_inherited_row();
        for (cell, column) in row.iter_mut().zip(&self.columns) {
            if let Some(group) = captures.name(column) {
                *cell = Some(group.as_str().to_owned());
            }
        }
        self.rows.push(row);
    }

    fn append_note(&mut self, text: &str) {
        let last_row = self.rows.last_mut();
        match last_row.and_then(|row| row.last_mut()) {
            Some(Some(note)) => note.extend([" ", text]),
            Some(note) => *note = Some(text.to_owned()),
            None => {}
        }
    }
}

/// Removes a heading's values from its line, so that a file name cannot match the message pattern.
fn strip_values(line: &str, values: &[Option<String>]) -> String {
    let mut line = line.to_owned();
    for value in values.iter().flatten() {
        line = line.replacen(value, "", 1);
    }
    line
}

/// Returns the text after `label` and its separator, if `line` starts with them.
fn strip_leading_label<'a>(line: &'a str, label: &str) -> Option<&'a str> {
    strip_label_separator(strip_leading_word(line, label)?)
}

/// Removes a bracketed suffix, such as a match count.
fn strip_bracketed_suffix(value: &str) -> &str {
    if !value.ends_with([')', ']']) {
        return value;
    }
    let suffix_offset = value.rfind(" (").or_else(|| value.rfind(" ["));
    &value[..suffix_offset.unwrap_or(value.len())]
}

impl HeadingRule {
    fn find_labelled_values(&self, line: &str) -> RowCells {
        let find_value = |label: &String| {
            let value_end = if self.multiword_labels.contains(label) {
                ValueEnd::NextLabel(&self.labels)
            } else {
                ValueEnd::Whitespace
            };
            let mut value = find_labelled_value(line, label, value_end)?;
            if self.labels.len() == 1 {
                value = strip_bracketed_suffix(value);
            }
            Some(value.trim_end().to_owned())
        };
        self.labels.iter().map(find_value).collect()
    }

    /// Returns a value for each label, or `None` if `line` is not such a heading.
    fn parse_heading(&self, line: &str) -> Option<RowCells> {
        let remainder = match &self.prefix {
            Some(prefix) => strip_leading_word(line, prefix),
            None => self
                .labels
                .iter()
                .find_map(|label| strip_leading_label(line, label)),
        };
        let captures = self
            .unlabelled_pattern
            .as_ref()
            .and_then(|pattern| pattern.0.captures(line));
        if remainder.is_none() && captures.is_none() {
            return None;
        }
        let mut values = self.find_labelled_values(line);
        if let Some(captures) = captures {
            for (value, label) in values.iter_mut().zip(&self.labels) {
                if value.is_none() {
                    *value = captures.name(label).map(|group| group.as_str().to_owned());
                }
            }
        }
        // The values of a bare prefix follow on the next lines.
        let is_bare_prefix = remainder.is_some_and(|text| !text.contains(char::is_alphanumeric));
        (is_bare_prefix || values.iter().any(Option::is_some)).then_some(values)
    }
}
