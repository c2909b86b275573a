//! Splits a text into sections, each from the start of one record to the start of the next.

use super::{
    layout::RecordLayout,
    line::{LineKind, RecordLine, TitleStyle},
    reader::RecordLines,
};

/// The number of lines that are searched for a field, below a list item that has none.
const MAX_LOOKAHEAD_LINES: usize = 50;

#[derive(Clone, Copy)]
pub(super) struct Section<'a, 'b> {
    pub(super) lines: &'b [RecordLine<'a>],
    pub(super) is_last: bool,
}

pub(super) struct SectionReader<'a, 'b> {
    layout: &'b RecordLayout<'a>,
    lines: RecordLines<'a, 'b>,
    /// The lines of the section that was last returned, followed by those that were read ahead.
    buffer: Vec<RecordLine<'a>>,
    returned_count: usize,
    is_in_record: bool,
    /// The repeated labels that the current record has, by index.
    label_mask: u64,
    /// The index in `buffer` of a title that no field has followed yet.
    title_index: Option<usize>,
    /// The index in `buffer` of the first line after the last separator, if no field has followed
    /// it.
    block_index: Option<usize>,
    is_after_rule: bool,
}

impl<'a, 'b> SectionReader<'a, 'b> {
    pub(super) fn new(text: &'a str, layout: &'b RecordLayout<'a>) -> Self {
        Self {
            layout,
            lines: RecordLines::new(text, &layout.labels, layout.syntax),
            buffer: Vec::new(),
            returned_count: 0,
            is_in_record: false,
            label_mask: 0,
            title_index: None,
            block_index: Some(0),
            is_after_rule: false,
        }
    }

    pub(super) fn read_section(&mut self) -> Option<Section<'a, '_>> {
        self.discard_lines(self.returned_count);
        self.returned_count = 0;
        while let Some(line) = self.lines.next() {
            self.buffer.push(line);
            let Some(start_index) = self.find_record_start() else {
                continue;
            };
            if self.is_in_record {
                self.returned_count = start_index;
                return Some(Section {
                    lines: &self.buffer[..start_index],
                    is_last: false,
                });
            }
            self.is_in_record = true;
            self.discard_lines(start_index);
        }
        self.returned_count = self.buffer.len();
        (self.is_in_record && !self.buffer.is_empty()).then_some(Section {
            lines: &self.buffer,
            is_last: true,
        })
    }

    fn discard_lines(&mut self, count: usize) {
        self.buffer.drain(..count);
        self.title_index = self.title_index.and_then(|index| index.checked_sub(count));
        self.block_index = self.block_index.and_then(|index| index.checked_sub(count));
    }

    /// Returns the index in `buffer` where a record starts, if the newest line shows that one does.
    fn find_record_start(&mut self) -> Option<usize> {
        let index = self.buffer.len() - 1;
        let line = self.buffer[index];
        if line.is_separator() {
            self.block_index = Some(index + 1);
            self.is_after_rule |= line.kind == LineKind::Rule;
            return None;
        }
        let Some(label_index) = line.label_index else {
            return self.handle_title(&line, index);
        };
        let block_index = self.block_index.take();
        let is_after_rule = std::mem::take(&mut self.is_after_rule);
        let start_index = match self.title_index.take() {
            Some(title_index) => Some(title_index),
            None if self.starts_record(label_index, block_index.is_some(), is_after_rule) => {
                Some(self.extend_start(index, block_index))
            }
            None => None,
        };
        if start_index.is_some() {
            self.label_mask = 0;
        }
        self.label_mask |= 1 << label_index;
        start_index
    }

    fn handle_title(&mut self, line: &RecordLine<'_>, index: usize) -> Option<usize> {
        let style = self
            .layout
            .title_style
            .filter(|style| line.get_title_style() == Some(*style))?;
        let starts_block = self.block_index == Some(index);
        match style {
            // A plain line is a title only where a text value could not be.
            TitleStyle::Plain { indent } => {
                let has_indented_fields = self
                    .lines
                    .peek_lines()
                    .next()
                    .is_some_and(|next| next.prefix.indent > indent);
                if starts_block || has_indented_fields {
                    self.title_index = Some(index);
                }
                None
            }
            // Inside a list of records, an item without fields is still an item.
            TitleStyle::Numbered { .. } | TitleStyle::Bullet { .. } if self.is_list_item(line) => {
                self.label_mask = 0;
                self.title_index = None;
                self.block_index = None;
                Some(index)
            }
            _ => {
                self.title_index = Some(index);
                None
            }
        }
    }

    /// Returns whether `title` belongs to the same list as the records around it.
    fn is_list_item(&self, title: &RecordLine<'_>) -> bool {
        let is_in_list = |line: &RecordLine<'_>| {
            line.get_title_style() == title.get_title_style()
                || line.prefix.indent > title.prefix.indent
        };
        // An icon may just as well start an introduction or a status line.
        if title.prefix.icon.is_some() {
            return false;
        }
        if !self.is_in_record {
            let next_lines = self.lines.peek_lines().take(MAX_LOOKAHEAD_LINES);
            let mut list_lines = next_lines
                .filter(|line| line.kind != LineKind::Blank)
                .take_while(is_in_list);
            return list_lines.any(|line| line.label_index.is_some());
        }
        let parse_number = |line: &RecordLine<'_>| line.prefix.number?.parse::<usize>().ok();
        if let Some(number) = parse_number(title) {
            return parse_number(&self.buffer[0]).is_some_and(|previous| number == previous + 1);
        }
        let mut previous_lines = self.buffer.iter().rev().skip(1);
        previous_lines
            .find(|line| line.kind != LineKind::Blank)
            .is_some_and(is_in_list)
    }

    /// Returns whether the newest line, a field with no title above it, is the first of a record.
    fn starts_record(&self, label_index: usize, starts_block: bool, is_after_rule: bool) -> bool {
        let is_repeated = self.label_mask & (1 << label_index) != 0;
        let is_leading = label_index == self.layout.leading_index;
        let has_titles = self.layout.title_style.is_some();
        if !self.is_in_record {
            return !has_titles;
        }
        if !is_repeated {
            return is_leading && starts_block && !has_titles;
        }
        // A value of several lines may quote a label, but rarely two in a row.
        let has_next_field = || {
            let next_line = self.lines.peek_lines().next();
            next_line
                .and_then(|line| line.label_index)
                .is_some_and(|next_index| next_index != label_index)
        };
        let is_marked = self.buffer.last().is_some_and(RecordLine::has_start_marker);
        if is_leading {
            !has_titles && (starts_block || is_marked || !self.layout.is_separated)
                || has_next_field()
        } else {
            starts_block && !has_titles && (is_after_rule || has_next_field())
        }
    }

    /// Moves a record's start up over the optional fields that precede its first repeated one.
    fn extend_start(&self, index: usize, block_index: Option<usize>) -> usize {
        let has_value = |line: &RecordLine<'_>| match line.kind {
            LineKind::Field { value, .. } => !value.is_empty(),
            _ => false,
        };
        match block_index {
            Some(block_index)
                if self.is_in_record && self.buffer[block_index..index].iter().all(has_value) =>
            {
                block_index
            }
            _ => index,
        }
    }
}
