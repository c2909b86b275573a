//! What a format detector receives, and what it returns.

use std::ops::Range;

use super::hints::Hints;
use crate::{
    model::SharedJson,
    result::options::{ParseNotice, TextFormat},
    table::{RowSet, TableBuilder, TableSource},
};

/// A table must start within this many bytes, so that a large text is rejected quickly.
const MAX_HEAD_BYTES: usize = 64 << 10;

#[derive(Clone, Copy)]
pub(super) struct Input<'a> {
    pub(super) text: &'a str,
    pub(super) hints: &'a Hints<'a>,
    /// The format of the detector that is running.
    pub(super) format: TextFormat,
}

impl<'a> Input<'a> {
    /// Returns whether the user or a profile selected this format.
    pub(super) fn is_forced(self) -> bool {
        self.hints.format == Some(self.format)
    }

    /// Returns the columns of the call's first page, if that had this format.
    pub(super) fn get_previous_columns(self) -> Option<&'a [String]> {
        let layout = self.hints.layout?;
        (layout.format == Some(self.format)).then_some(&layout.columns)
    }

    /// Returns whether the format is known, so that the text needs no evidence for it.
    pub(super) fn is_expected(self) -> bool {
        self.is_forced() || self.get_previous_columns().is_some()
    }

    pub(super) fn get_head(self) -> &'a str {
        get_head(self.text)
    }

    /// Iterates over the lines that start in the head of the text.
    pub(super) fn iter_head_lines(self) -> impl Iterator<Item = Line<'a>> + Clone {
        Lines::new(self.text, 0).take_while(|line| line.start < MAX_HEAD_BYTES)
    }
}

pub(super) fn get_head(text: &str) -> &str {
    &text[..text.floor_char_boundary(MAX_HEAD_BYTES)]
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Line<'a> {
    /// The line without its terminator.
    pub(super) text: &'a str,
    pub(super) start: usize,
    /// The offset of the next line.
    pub(super) end: usize,
}

impl Line<'_> {
    pub(super) fn is_blank(self) -> bool {
        self.text.trim_ascii_start().is_empty()
    }

    pub(super) fn get_indent(self) -> usize {
        self.text.len() - self.text.trim_ascii_start().len()
    }

    pub(super) fn get_range(self) -> Range<usize> {
        self.start..self.end
    }
}

/// An iterator over lines with their byte offsets.
#[derive(Clone)]
pub(super) struct Lines<'a> {
    text: &'a str,
    offset: usize,
}

impl<'a> Lines<'a> {
    pub(super) fn new(text: &'a str, offset: usize) -> Self {
        Self { text, offset }
    }

    pub(super) fn from_range(text: &'a str, range: Range<usize>) -> Self {
        Self::new(&text[..range.end], range.start)
    }

    pub(super) fn peek_line(&self) -> Option<Line<'a>> {
        self.clone().next()
    }
}

impl<'a> Iterator for Lines<'a> {
    type Item = Line<'a>;

    fn next(&mut self) -> Option<Line<'a>> {
        let start = self.offset;
        let rest = self.text.get(start..).filter(|rest| !rest.is_empty())?;
        let length = memchr::memchr(b'\n', rest.as_bytes()).unwrap_or(rest.len());
        self.offset = (start + length + 1).min(self.text.len());
        let text = &rest[..length];
        Some(Line {
            text: text.strip_suffix('\r').unwrap_or(text),
            start,
            end: self.offset,
        })
    }
}

/// The byte ranges of a text that a detector turned into rows. The rest is surrounding text.
#[derive(Debug, Default)]
pub(super) struct Coverage {
    ranges: Vec<Range<usize>>,
}

impl Coverage {
    pub(super) fn from_range(range: Range<usize>) -> Self {
        Self {
            ranges: vec![range],
        }
    }

    /// Adds `range`, which follows all earlier ones. A gap of only whitespace is covered too.
    pub(super) fn add_range(&mut self, text: &str, range: Range<usize>) {
        match self.ranges.last_mut() {
            Some(last) if text[last.end..range.start].trim_ascii_start().is_empty() => {
                last.end = range.end;
            }
            _ => self.ranges.push(range),
        }
    }

    pub(super) fn get_byte_count(&self) -> usize {
        self.ranges.iter().map(ExactSizeIterator::len).sum()
    }

    pub(super) fn get_end(&self) -> usize {
        self.ranges.last().map_or(0, |range| range.end)
    }

    pub(super) fn is_contiguous(&self) -> bool {
        self.ranges.len() == 1
    }

    /// Iterates over the parts of `text` before, between and after the ranges.
    pub(super) fn iter_gaps<'a>(&self, text: &'a str) -> impl Iterator<Item = &'a str> {
        let starts = [0]
            .into_iter()
            .chain(self.ranges.iter().map(|range| range.end));
        let ends = self
            .ranges
            .iter()
            .map(|range| range.start)
            .chain([text.len()]);
        starts.zip(ends).map(|(start, end)| &text[start..end])
    }
}

pub(super) enum Body {
    /// Rows, followed by any other tables of the same text.
    Tables(Vec<RowSet>),
    /// A value that the text encodes, which may contain tables.
    Value(SharedJson),
}

pub(super) struct Detection {
    pub(super) body: Body,
    pub(super) coverage: Coverage,
    pub(super) notices: Vec<ParseNotice>,
}

impl Detection {
    pub(super) fn from_value(value: SharedJson, coverage: Coverage) -> Self {
        Self {
            body: Body::Value(value),
            coverage,
            notices: Vec::new(),
        }
    }

    pub(super) fn from_rows(builder: TableBuilder, coverage: Coverage) -> Option<Self> {
        let body = Body::Tables(vec![builder.build().ok()?]);
        Some(Self {
            body,
            coverage,
            notices: Vec::new(),
        })
    }

    pub(super) fn with_ragged_rows(mut self, ragged_rows: RaggedRows) -> Self {
        if let Some(first_row_index) = ragged_rows.first_row_index {
            self.notices.push(ParseNotice::RaggedRows {
                row_count: ragged_rows.row_count,
                first_row_index,
            });
        }
        self
    }
}

/// Counts the rows whose cell count differs from the header's.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct RaggedRows {
    pub(super) row_count: usize,
    first_row_index: Option<usize>,
}

impl RaggedRows {
    pub(super) fn add_row(&mut self, row_index: usize) {
        self.row_count += 1;
        self.first_row_index.get_or_insert(row_index);
    }
}

pub(super) fn create_builder() -> TableBuilder {
    TableBuilder::new("", TableSource::Content)
}
