//! Reads the classified lines of a text, with code blocks kept opaque.

use super::line::{LineKind, RecordLine};
use crate::result::detect::{
    input::{Line, Lines},
    markup::{LinePrefix, Link, is_code_fence, is_url, strip_markup},
};

/// The number of lines that are searched for the end of a code block.
const MAX_CODE_BLOCK_LINES: usize = 500;

/// Which lines are fields.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum FieldSyntax {
    /// Labelled lines, except in a code block or a nested list that is the value of a field.
    Labels,
    /// Labelled lines even there, because the records themselves are in such a value.
    FencedLabels,
    /// A line that is a URL, or a heading that is a link, in records that have no labels.
    Links,
}

pub(super) struct RecordLines<'a, 'b> {
    lines: Lines<'a>,
    syntax: FieldSyntax,
    /// The labels that repeat.
    labels: &'b [&'a str],
    /// For each label, an earlier line and its text before the value.
    examples: Vec<Option<(&'a str, RecordLine<'a>)>>,
    predicted_index: usize,
    has_field: bool,
    /// The indentation of the previous line, if that was a field.
    field_indent: Option<usize>,
    /// The end of the code block or nested list that is open.
    code_end: usize,
}

impl<'a, 'b> RecordLines<'a, 'b> {
    pub(super) fn new(text: &'a str, labels: &'b [&'a str], syntax: FieldSyntax) -> Self {
        Self {
            lines: Lines::new(text, 0),
            syntax,
            labels,
            examples: vec![None; labels.len()],
            predicted_index: 0,
            has_field: false,
            field_indent: None,
            code_end: 0,
        }
    }

    /// Iterates over the lines that have not been read, without regard to code blocks.
    pub(super) fn peek_lines(&self) -> impl Iterator<Item = RecordLine<'a>> {
        self.lines.clone().map(|line| self.parse_line(line))
    }

    fn parse_line(&self, line: Line<'a>) -> RecordLine<'a> {
        let mut line = RecordLine::parse(line);
        if self.syntax == FieldSyntax::Links && !line.is_separator() {
            line.kind = classify_link(&line);
        }
        line.label_index = line
            .get_label()
            .and_then(|label| self.labels.iter().position(|known| *known == label));
        line
    }

    /// Classifies a line that starts exactly like the same field of the previous record, as most
    /// do.
    fn match_example(&self, line: Line<'a>) -> Option<RecordLine<'a>> {
        let (start, example) = self.examples.get(self.predicted_index)?.as_ref()?;
        let value = line.text.strip_prefix(start)?.trim_ascii();
        let mut parsed = *example;
        parsed.prefix.content =
            &line.text[example.line.text.len() - example.prefix.content.len()..];
        parsed.kind = LineKind::Field {
            label: self.labels[self.predicted_index],
            value,
        };
        parsed.line = line;
        Some(parsed)
    }

    fn add_example(&mut self, line: RecordLine<'a>) {
        if let (Some(index), LineKind::Field { value, .. }) = (line.label_index, line.kind)
            && !line.has_start_marker()
            && self.syntax != FieldSyntax::Links
            && let Some(start) = line
                .line
                .text
                .strip_suffix(value)
                .filter(|start| start.ends_with(' '))
        {
            self.examples[index] = Some((start, line));
        }
    }

    /// Returns the end of the list that follows the last line, and is indented more than `indent`.
    fn find_nested_list_end(&self, indent: usize) -> Option<usize> {
        let first_item = LinePrefix::parse(self.lines.peek_line()?.text);
        if !first_item.has_bullet && first_item.number.is_none() {
            return None;
        }
        let items = self
            .lines
            .clone()
            .take_while(|line| !line.is_blank() && line.get_indent() > indent);
        items.last().map(|line| line.end)
    }

    /// Returns the end of the code block that the last line opened. A truncated one has none.
    fn find_code_end(&self) -> Option<usize> {
        let fence = self
            .lines
            .clone()
            .take(MAX_CODE_BLOCK_LINES)
            .find(|line| is_code_fence(line.text))?;
        fence.text.trim_ascii().ends_with('`').then_some(fence.end)
    }
}

impl<'a> Iterator for RecordLines<'a, '_> {
    type Item = RecordLine<'a>;

    fn next(&mut self) -> Option<RecordLine<'a>> {
        let line = self.lines.next()?;
        if line.start < self.code_end {
            return Some(RecordLine::from_code(line));
        }
        let parsed = if let Some(parsed) = self.match_example(line) {
            parsed
        } else {
            if self.has_field
                && self.syntax != FieldSyntax::FencedLabels
                && is_code_fence(line.text)
                && let Some(end) = self.find_code_end()
            {
                self.code_end = end;
                return Some(RecordLine::from_code(line));
            }
            let parsed = self.parse_line(line);
            self.add_example(parsed);
            parsed
        };
        self.has_field |= parsed.get_label().is_some();
        let is_empty = matches!(parsed.kind, LineKind::Field { value: "", .. });
        if is_empty
            && self.syntax == FieldSyntax::Labels
            && self.field_indent == Some(parsed.prefix.indent)
        {
            self.code_end = self.find_nested_list_end(parsed.prefix.indent).unwrap_or(0);
        }
        self.field_indent = parsed.get_label().map(|_| parsed.prefix.indent);
        if let Some(index) = parsed.label_index {
            self.predicted_index = (index + 1) % self.labels.len();
        }
        Some(parsed)
    }
}

fn classify_link<'a>(line: &RecordLine<'a>) -> LineKind<'a> {
    let value = strip_markup(line.prefix.content);
    if line.is_heading() && Link::parse(value).is_some() {
        LineKind::Field {
            label: "title",
            value,
        }
    } else if is_url(value) && !line.has_start_marker() {
        LineKind::Field {
            label: "url",
            value,
        }
    } else {
        LineKind::Text
    }
}
