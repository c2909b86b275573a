//! Comma-, semicolon- and tab-separated values under a header, with a preamble and a footer.

use std::ops::Range;

use csv::{ReaderBuilder, StringRecord, Trim};

use crate::{
    model::identifier,
    result::{
        detect::{
            hints::ToolKind,
            input::{Coverage, Detection, Input, Line, RaggedRows, create_builder},
            markup::{count_words, has_digit, is_code_fence},
        },
        options::ContentKind,
    },
    table::TableBuilder,
};

/// The number of lines that are tried as the header.
const MAX_PREAMBLE_LINES: usize = 24;
/// Enough for the maximum number of columns, each with the longest name.
const MAX_HEADER_BYTES: usize = 256 << 10;
const MAX_NAME_BYTES: usize = 64;
/// More irregular lines in a row than this end the table.
const MAX_IRREGULAR_RUN: usize = 3;
/// At most one in this many rows may be ragged, and always one.
const RAGGED_ROW_RATIO: usize = 5;

pub(super) fn detect_csv(input: Input<'_>) -> Option<Detection> {
    let is_declared = input.is_expected() || input.hints.content_kind == Some(ContentKind::Table);
    let comma = Dialect {
        delimiter: b',',
        min_column_count: 2,
        is_declared: is_declared || input.hints.tool_kind == ToolKind::Query,
    };
    let semicolon = Dialect {
        delimiter: b';',
        is_declared: input.is_expected(),
        ..comma
    };
    // One column has no delimiter to recognize, so only a declared table can have it.
    let has_one_column = input
        .get_previous_columns()
        .map_or(is_declared || has_single_header(input), |columns| {
            columns.len() == 1
        });
    let single_column = Dialect {
        min_column_count: 1,
        ..comma
    };
    find_table(input, comma)
        .or_else(|| find_table(input, semicolon))
        .or_else(|| has_one_column.then(|| find_table(input, single_column))?)
}

/// Returns whether the text is a column name above at least two values.
fn has_single_header(input: Input<'_>) -> bool {
    let lines: Vec<&str> = input
        .iter_head_lines()
        .take(3)
        .map(|line| line.text)
        .collect();
    let is_value = |line: &str| {
        line.starts_with(char::is_alphanumeric) && !line.contains(": ") && !line.ends_with('.')
    };
    let [header, first, second] = lines[..] else {
        return false;
    };
    if header.contains(' ') || !is_value(first) || !is_value(second) {
        return false;
    }
    // A list of names has no header, unless its first line says what the others are.
    let words = identifier::split_singular_words(header);
    let is_title = header.starts_with(char::is_uppercase)
        && first.starts_with(char::is_lowercase)
        && words.iter().any(|word| input.hints.is_tool_word(word));
    match input.hints.tool_kind {
        ToolKind::Query => true,
        ToolKind::List => is_title || words.last().is_some_and(|word| word == "name"),
        ToolKind::Document | ToolKind::Unknown => false,
    }
}

pub(super) fn detect_tsv(input: Input<'_>) -> Option<Detection> {
    find_table(
        input,
        Dialect {
            delimiter: b'\t',
            min_column_count: 2,
            is_declared: input.is_expected(),
        },
    )
}

#[derive(Clone, Copy)]
struct Dialect {
    delimiter: u8,
    min_column_count: usize,
    /// Whether the text is known to be delimited, so that a header without rows is a table.
    is_declared: bool,
}

fn find_table(input: Input<'_>, dialect: Dialect) -> Option<Detection> {
    let count_delimiters =
        |line: Line<'_>| memchr::memchr_iter(dialect.delimiter, line.text.as_bytes()).count();
    let mut previous_line: Option<Line<'_>> = None;
    for line in input.iter_head_lines().take(MAX_PREAMBLE_LINES) {
        // Below a line of the same shape, this is a row of a table that has no header.
        let is_row = previous_line.is_some_and(|previous| {
            dialect.min_column_count > 1
                && count_delimiters(previous) == count_delimiters(line)
                && !previous.text.contains(", ")
        });
        previous_line = Some(line);
        if !is_row
            && !line.is_blank()
            && line.text.len() <= MAX_HEADER_BYTES
            && count_delimiters(line) + 1 >= dialect.min_column_count
            && let Some(detection) = parse_table(input, dialect, line.start)
        {
            return Some(detection);
        }
    }
    None
}

fn parse_table(input: Input<'_>, dialect: Dialect, start: usize) -> Option<Detection> {
    let body = &input.text[start..];

    let mut reader = ReaderBuilder::new()
        .delimiter(dialect.delimiter)
        .trim(if is_padded(body) {
            Trim::All
        } else {
            Trim::None
        })
        .has_headers(false)
        .flexible(true)
        .from_reader(body.as_bytes());
    let get_offset = |reader: &csv::Reader<&[u8]>| {
        usize::try_from(reader.position().byte()).unwrap_or(body.len())
    };
    let mut record = StringRecord::new();
    reader.read_record(&mut record).ok()?;
    let mut table = TableReader::from_first_record(input, dialect, &record)?;
    table.end = get_offset(&reader);
    let mut record_start = table.end;
    while reader.read_record(&mut record).ok()? {
        let range = record_start..get_offset(&reader);
        record_start = range.end;
        if !table.add_record(&record, body.get(range.clone())?, range) {
            break;
        }
    }
    table.add_trailing_rows();
    if !input.is_forced() && !table.is_plausible(&body[table.end..]) {
        return None;
    }
    let coverage = Coverage::from_range(start..start + table.end);
    let detection = Detection::from_rows(table.builder.with_columns(table.header), coverage)?;
    Some(detection.with_ragged_rows(table.ragged_rows))
}

/// Returns whether cells are padded: with spaces before each tab, or with one after each comma.
fn is_padded(body: &str) -> bool {
    let mut lines = body.lines();
    let header = lines.next().unwrap_or_default();
    let comma_count = header.matches(", ").count();
    // Prose has such commas too, but not single words above rows with numbers.
    let is_row = |line: &&str| line.matches(", ").count() == comma_count && has_digit(line);
    let has_spaced_commas = comma_count > 0
        && count_words(header) == comma_count + 1
        && lines.take(2).filter(is_row).count() == 2;
    header.contains(" \t") || has_spaced_commas
}

/// A record that is a row only if regular rows follow it, or if it evidently is one.
struct IrregularRecord {
    record: StringRecord,
    end: usize,
    is_evident_row: bool,
}

struct TableReader {
    dialect: Dialect,
    header: Vec<String>,
    builder: TableBuilder,
    pending_records: Vec<IrregularRecord>,
    ragged_rows: RaggedRows,
    /// Whether the first row repeats a cell of the header, as a list of similar lines does.
    is_header_like_row: bool,
    /// The end of the last row.
    end: usize,
}

impl TableReader {
    fn from_first_record(
        input: Input<'_>,
        dialect: Dialect,
        record: &StringRecord,
    ) -> Option<Self> {
        let mut builder = create_builder();
        let mut header: Vec<String> = record.iter().map(Into::into).collect();
        let previous_columns = input.get_previous_columns();
        let is_previous_header =
            previous_columns.is_some_and(|columns| header.starts_with(columns));
        if !is_previous_header && !is_header(record, dialect) {
            match previous_columns {
                // A later page may omit the header.
                Some(columns)
                    if columns.len() == record.len()
                        && columns.len() > 1
                        && !has_prose_spacing(record) =>
                {
                    builder.push_text_row(record);
                    header = columns.to_vec();
                }
                None if input.is_forced() && !has_prose_spacing(record) => {}
                _ => return None,
            }
        } else if !is_previous_header && previous_columns.is_some() && record.len() == 1 {
            return None;
        }
        (header.len() >= dialect.min_column_count).then_some(Self {
            dialect,
            header,
            builder,
            pending_records: Vec::new(),
            ragged_rows: RaggedRows::default(),
            is_header_like_row: false,
            end: 0,
        })
    }

    /// Returns `false` if the table has ended before `record`, whose text is `source`.
    fn add_record(&mut self, record: &StringRecord, source: &str, range: Range<usize>) -> bool {
        let content = source.trim_ascii_start();
        if is_code_fence(content) || content.starts_with("</") {
            return false;
        }
        // The line feed of a CRLF may belong to this record, so one is not yet a blank line.
        let padding = &source[..source.len() - content.len()];
        let follows_blank_line = padding.contains("\n\r")
            || padding.contains("\n\n")
            || padding == "\n" && !source.ends_with('\r');
        let is_prose = has_prose_spacing(record)
            && (follows_blank_line || count_words(content) > record.len() + 1);
        if record.len() != self.header.len() || is_prose && record.len() <= 3 {
            let is_evident_row =
                record.len() > 1 && !has_prose_spacing(record) && !follows_blank_line;
            self.pending_records.push(IrregularRecord {
                record: record.clone(),
                end: range.end,
                is_evident_row,
            });
            return self.pending_records.len() <= MAX_IRREGULAR_RUN;
        }
        self.add_pending_rows(self.pending_records.len());
        if self.builder.get_row_count() == 0 {
            self.is_header_like_row = record
                .iter()
                .zip(&self.header)
                .any(|(cell, name)| cell == name && !name.is_empty());
        }
        let is_repeated_header = follows_blank_line && record.iter().eq(&self.header);
        if !is_repeated_header {
            self.builder.push_text_row(record);
        }
        self.end = range.end;
        true
    }

    fn add_pending_rows(&mut self, count: usize) {
        for pending in self.pending_records.drain(..count) {
            if pending.record.len() != self.header.len() {
                self.ragged_rows.add_row(self.builder.get_row_count());
            }
            self.builder.push_text_row(&pending.record);
            self.end = pending.end;
        }
    }

    /// Adds the ragged rows at the end. What follows them is a footer.
    fn add_trailing_rows(&mut self) {
        let count = self
            .pending_records
            .iter()
            .take_while(|pending| pending.is_evident_row)
            .count();
        self.add_pending_rows(count);
    }

    fn is_plausible(&self, footer: &str) -> bool {
        let row_count = self.builder.get_row_count();
        let regular_count = row_count - self.ragged_rows.row_count;
        if self.ragged_rows.row_count > (row_count / RAGGED_ROW_RATIO).max(1)
            || regular_count == 0 && row_count > 0
        {
            return false;
        }
        let footer = footer.trim_ascii();
        let has_footer = !footer.is_empty() && !is_code_fence(footer) && !footer.starts_with("</");
        if self.dialect.is_declared {
            return row_count > 0 && self.header.len() > 1 || footer.lines().nth(2).is_none();
        }
        let needs_second_row =
            self.header.len() == 2 || has_footer || self.ragged_rows.row_count > 0;
        !self.is_header_like_row && regular_count > usize::from(needs_second_row)
    }
}

/// Prose has a space after its commas, and delimited text does not.
fn has_prose_spacing(record: &StringRecord) -> bool {
    record.len() > 1 && record.iter().skip(1).all(|cell| cell.starts_with(' '))
}

fn is_header(record: &StringRecord, dialect: Dialect) -> bool {
    let is_valid = |(index, name): (usize, &str)| {
        // A data frame's index has no name, and a pivot table has periods as names.
        index == 0 && name.is_empty() && dialect.delimiter != b'\t'
            || index > 0 && is_period(name)
            || is_column_name(name, dialect)
    };
    record.iter().enumerate().all(is_valid) && record.iter().any(|name| !name.is_empty())
}

/// Returns whether `name` starts with a year, as `2025` and `2025-Q1` do.
fn is_period(name: &str) -> bool {
    let year: Option<u16> = name.get(..4).and_then(|digits| digits.parse().ok());
    year.is_some_and(|year| (1900..2100).contains(&year))
        && (name.len() == 4 || name[4..].starts_with(['-', '/']) && name.len() <= 10)
}

fn is_column_name(name: &str, dialect: Dialect) -> bool {
    // One column has nothing but its name to tell it from a sentence.
    let max_word_count = if dialect.min_column_count == 1 { 2 } else { 5 };
    let is_expression = dialect.is_declared && name.ends_with(')');
    let is_file_path = name.starts_with(['/', '~'])
        || name.starts_with("./")
        || name.contains(['/', '\\']) && name.contains('.');
    let is_plain = name.len() <= MAX_NAME_BYTES
        && name.split(' ').count() <= max_word_count
        && name.matches('(').count() == name.matches(')').count()
        && !name.contains([':', ';', '=', '{', '[', '`', '\n'])
        && !(has_digit(name) && name.contains('@'));
    name == "#"
        || !name.starts_with([' ', '#'])
            && !name.starts_with("- ")
            && !name.ends_with(['.', '!'])
            && name.contains(char::is_alphabetic)
            && (is_plain && !is_file_path || is_expression)
}
