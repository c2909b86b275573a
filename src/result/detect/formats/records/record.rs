//! Converts the lines of one record to cells.

use std::{borrow::Cow, ops::Range};

use super::{
    layout::RecordLayout,
    line::{LineKind, RecordLine, TitleStyle},
    reader::FieldSyntax,
    sections::Section,
};
use crate::{
    model::identifier,
    result::detect::{
        formats::row_writer::NamedCell,
        markup::{
            Link, count_words, is_code_fence, is_footer, is_lone_tag, is_url, parse_string_literal,
            split_inline_fields, split_label, strip_markup,
        },
    },
};

/// The last word of a label whose value may continue over several paragraphs.
const FREE_TEXT_WORDS: [&str; 16] = [
    "message",
    "content",
    "description",
    "text",
    "body",
    "summary",
    "snippet",
    "abstract",
    "comment",
    "note",
    "detail",
    "highlight",
    "excerpt",
    "answer",
    "preview",
    "code",
];
/// A value with this many words may be wrapped onto the next line.
const MIN_WRAPPED_WORDS: usize = 6;

pub(super) struct Record<'a> {
    pub(super) cells: Vec<NamedCell<'a>>,
    pub(super) range: Range<usize>,
}

pub(super) struct RecordParser<'a, 'b> {
    layout: &'b RecordLayout<'a>,
    /// Whether an earlier record had paragraphs after its fields, so that the last one may too.
    has_paragraphs: bool,
    cells: Vec<NamedCell<'a>>,
    inline_fields: Vec<(&'a str, &'a str)>,
    /// The index in `cells` of the value that the next text line is appended to.
    open_index: Option<usize>,
    /// Whether text has been appended to that value already.
    is_value_multiline: bool,
    /// The repeated labels that the record has so far, by index.
    label_mask: u64,
}

impl<'a, 'b> RecordParser<'a, 'b> {
    pub(super) fn new(layout: &'b RecordLayout<'a>) -> Self {
        Self {
            layout,
            has_paragraphs: false,
            cells: Vec::new(),
            inline_fields: Vec::new(),
            open_index: None,
            is_value_multiline: false,
            label_mask: 0,
        }
    }

    /// Returns `None` if the section has too few of the repeated labels to be a record.
    pub(super) fn parse_record(&mut self, section: Section<'a, '_>) -> Option<Record<'a>> {
        let first_line = section.lines.first()?;
        let has_title = first_line
            .get_title_style()
            .is_some_and(|style| Some(style) == self.layout.title_style);
        let is_leading = first_line.label_index == Some(self.layout.leading_index);
        if !has_title
            && !is_leading
            && section
                .lines
                .iter()
                .filter(|line| line.label_index.is_some())
                .count()
                < 2
        {
            return None;
        }
        let lines = &section.lines[..self.count_record_lines(&section)];
        self.open_index = None;
        self.label_mask = 0;
        if let Some(number) = first_line.prefix.number {
            self.add_own_cell("number", number);
        }
        if let Some(icon) = first_line.prefix.icon.filter(|_| has_title) {
            self.add_own_cell("icon", icon);
        }
        if has_title {
            self.add_title(first_line.prefix.content);
        }
        let mut previous_line = first_line;
        let mut blank_count = 0;
        for line in &lines[usize::from(has_title)..] {
            match line.kind {
                LineKind::Blank => {
                    blank_count += 1;
                    continue;
                }
                LineKind::Field { label, value }
                    if self.is_field(line, previous_line, blank_count) =>
                {
                    self.add_fields(label, value);
                }
                LineKind::Rule if self.open_index.is_none() => {}
                _ => self.add_text(line, previous_line, blank_count),
            }
            self.label_mask |= line.get_label_bit();
            previous_line = line;
            blank_count = 0;
        }
        let capacity = self.cells.len();
        Some(Record {
            cells: std::mem::replace(&mut self.cells, Vec::with_capacity(capacity)),
            range: first_line.line.start..lines.last()?.line.end,
        })
    }

    /// Returns how many lines belong to the record. The rest introduce the next one, or are a
    /// footer.
    fn count_record_lines(&mut self, section: &Section<'_, '_>) -> usize {
        // A summary after the last record may use one of its labels.
        let is_summary = |[previous, line]: &[RecordLine<'_>; 2]| {
            previous.is_separator()
                && line.label_index.is_none()
                && line.get_label().is_some()
                && is_footer(line.prefix.content)
        };
        let mut lines = section.lines;
        if section.is_last
            && let Some(index) = lines.array_windows().position(is_summary)
        {
            lines = &lines[..=index];
        }
        let tail_start = lines
            .iter()
            .rposition(|line| line.label_index.is_some())
            .unwrap_or(0)
            + 1;
        let tail = &lines[tail_start..];
        let ends_title_scope = |line: &RecordLine<'_>| match self.layout.title_style {
            Some(TitleStyle::Heading { level }) => {
                line.is_heading() && line.prefix.heading_level <= level
            }
            _ => false,
        };
        let mut length = tail.iter().position(ends_title_scope).unwrap_or(tail.len());
        if section.is_last {
            length = self.find_footer(&lines[tail_start - 1], &tail[..length]);
        } else if let Some(rule_index) = tail[..length]
            .iter()
            .rposition(|line| line.kind == LineKind::Rule)
        {
            length = rule_index;
        }
        let is_introduction = |index: usize| {
            let line = &tail[index];
            let follows_blank = index > 0 && tail[index - 1].is_separator();
            line.is_separator()
                || line.is_heading()
                || follows_blank && matches!(line.kind, LineKind::Field { value: "", .. })
        };
        while length > 0 && is_introduction(length - 1) {
            length -= 1;
        }
        self.has_paragraphs |= tail[..length]
            .iter()
            .any(|line| line.kind == LineKind::Blank);
        tail_start + length
    }

    /// Returns the index in `tail` of the first line that is not part of the last record.
    fn find_footer(&self, last_field: &RecordLine<'_>, tail: &[RecordLine<'_>]) -> usize {
        let is_value_pending = matches!(last_field.kind, LineKind::Field { value: "", .. });
        for (index, line) in tail.iter().enumerate() {
            let text = line.line.text;
            if matches!(line.kind, LineKind::Blank | LineKind::Code)
                || line.prefix.indent > last_field.prefix.indent
            {
                continue;
            }
            let starts_paragraph = index > 0 && tail[index - 1].kind == LineKind::Blank;
            let is_outdented = line.prefix.indent < last_field.prefix.indent && !is_value_pending;
            let is_new_paragraph =
                starts_paragraph && !self.has_paragraphs && !(is_value_pending && index == 1);
            let is_delimiter =
                line.kind == LineKind::Rule || is_code_fence(text) || is_lone_tag(text);
            let is_paging_note = is_footer(line.prefix.content)
                && !(line.prefix.has_bullet && last_field.prefix.has_bullet && !starts_paragraph);
            if is_delimiter || is_new_paragraph || is_outdented || is_paging_note {
                return index;
            }
        }
        tail.len()
    }

    /// Returns whether a labelled line is a field, as opposed to part of a text that has a colon.
    fn is_field(
        &self,
        line: &RecordLine<'_>,
        previous_line: &RecordLine<'_>,
        blank_count: usize,
    ) -> bool {
        if line.label_index.is_some() {
            // A free text may quote a label that the record has already.

            let is_repeated = self.label_mask & line.get_label_bit() != 0;
            return !(is_repeated
                && self
                    .open_index
                    .is_some_and(|index| is_free_text_label(&self.cells[index].0)));
        }
        if std::ptr::eq(line, previous_line) {
            return true;
        }
        let is_inside_value = self.open_index.is_some_and(|index| {
            let (label, value) = &self.cells[index];
            let is_indented = line.prefix.indent > previous_line.prefix.indent
                && !previous_line.has_start_marker()
                && !previous_line.prefix.has_bullet;
            value.is_empty()
                || is_indented
                || is_free_text_label(label)
                    && (self.is_value_multiline && label != "text" || blank_count > 0)
        });
        !is_inside_value
            || line.prefix.content.starts_with("**")
                && previous_line.prefix.content.starts_with("**")
    }

    fn add_fields(&mut self, label: &'a str, value: &'a str) {
        let layout = self.layout;
        let mut fields = std::mem::take(&mut self.inline_fields);
        split_inline_fields(
            label,
            value,
            |label| layout.find_label(Some(label)).is_some(),
            &mut fields,
        );
        let last_index = fields.len() - 1;
        for (index, (label, mut value)) in fields.drain(..).enumerate() {
            // In `ID: 5 | Ann | Date: …`, the second part has no label.
            if index < last_index
                && let Some((first_part, rest)) = value.split_once(" | ")
            {
                value = first_part;
                self.add_own_cell("text", rest);
            }
            if layout.quoted_mask != 0
                && layout
                    .find_label(Some(label))
                    .is_some_and(|index| layout.quoted_mask & (1 << index) != 0)
                && let Some(text) = parse_string_literal(value)
            {
                self.cells.push((label.into(), text));
                continue;
            }
            let value = strip_markup(value);
            match Link::parse(value) {
                Some(link) if link.title == link.url => {
                    self.cells.push((label.into(), link.url.into()));
                }
                Some(link) if ["url", "link"].contains(&label.to_lowercase().as_str()) => {
                    self.cells
                        .push((format!("{label} text").into(), link.title.into()));
                    self.cells.push((label.into(), link.url.into()));
                }
                Some(link) if layout.syntax == FieldSyntax::Links => {
                    self.cells.push((label.into(), link.title.into()));
                    self.cells.push(("url".into(), link.url.into()));
                }
                Some(link) => {
                    self.cells
                        .push((format!("{label} URL").into(), link.url.into()));
                    self.cells.push((label.into(), link.title.into()));
                }
                None => self.cells.push((label.into(), value.into())),
            }
        }
        self.inline_fields = fields;
        self.is_value_multiline = false;
        self.open_index = Some(self.cells.len() - 1);
    }

    /// Adds a cell whose column the text does not name.
    fn add_own_cell(&mut self, name: &'static str, value: &'a str) {
        let name = match self.layout.find_label(Some(name)) {
            Some(_) => format!("_{name}").into(),
            None => Cow::from(name),
        };
        self.cells.push((name, value.into()));
    }

    /// Splits a title such as `ABC-1: Name` or `[Name](url) (ID: 7)` into cells.
    fn add_title(&mut self, title: &'a str) {
        let mut title =
            strip_markup(title.trim_ascii().trim_end_matches(':')).trim_end_matches(':');
        let mut suffix_fields = Vec::new();
        if let Some((before, inner)) = title
            .strip_suffix(')')
            .and_then(|rest| rest.rsplit_once(" ("))
            && let Some((label, value)) = split_label(inner)
        {
            split_inline_fields(label, value, |_| true, &mut suffix_fields);
            title = strip_markup(before);
        }
        if let Some((label, value)) = split_label(title)
            && !value.is_empty()
            && !label.contains('.')
            && label.ends_with(|character: char| character.is_ascii_digit())
            && (label.contains('-') || self.cells.is_empty())
        {
            self.add_own_cell("id", label);
            title = strip_markup(value);
        }
        let bold = title
            .strip_prefix("**")
            .and_then(|rest| rest.split_once("**"));
        let (name, mut rest) = bold.unwrap_or((title, ""));
        if let Some(link) =
            Link::parse_prefix(name).filter(|link| rest.is_empty() || link.length == name.len())
        {
            self.add_own_cell("title", link.title);
            self.add_own_cell("url", link.url);
            rest = if rest.is_empty() {
                &name[link.length..]
            } else {
                rest
            };
        } else if !name.is_empty() {
            self.add_own_cell("title", strip_markup(name));
        }
        let rest = rest.trim_start_matches([' ', ':', '-', '–', '—']);
        if !rest.is_empty() {
            self.add_own_cell("subtitle", strip_markup(rest));
        }
        for (label, value) in suffix_fields {
            self.cells.push((label.into(), strip_markup(value).into()));
        }
    }

    /// Appends an unlabelled line to the value above it if that is free text, else to `text`.
    fn add_text(
        &mut self,
        line: &RecordLine<'a>,
        previous_line: &RecordLine<'_>,
        blank_count: usize,
    ) {
        let is_continued = self.open_index.is_some_and(|index| {
            let (label, value) = &self.cells[index];
            if self.is_value_multiline || value.is_empty() || is_free_text_label(label) {
                return true;
            }
            let is_indented =
                line.prefix.indent > previous_line.prefix.indent && value.contains(' ');
            blank_count == 0 && (is_indented || count_words(value) >= MIN_WRAPPED_WORDS)
        });
        self.is_value_multiline = true;
        let content = line.line.text.trim_ascii();
        let Some(index) = self.open_index.filter(|_| is_continued) else {
            let content = strip_markup(if line.prefix.has_bullet {
                line.prefix.content
            } else {
                content
            });
            if is_url(content) && !self.cells.iter().any(|(name, _)| name == "url") {
                self.add_own_cell("url", content);
                self.open_index = None;
            } else {
                self.add_own_cell("text", content);
                self.open_index = Some(self.cells.len() - 1);
            }
            return;
        };
        let value = &mut self.cells[index].1;
        if value.is_empty() {
            *value = strip_markup(content).into();
            return;
        }
        let value = value.to_mut();
        value.extend(std::iter::repeat_n('\n', blank_count + 1));
        value.push_str(line.line.text.trim_ascii_end());
    }
}

fn is_free_text_label(label: &str) -> bool {
    identifier::split_singular_words(label)
        .last()
        .is_some_and(|word| FREE_TEXT_WORDS.contains(&word.as_str()))
}
