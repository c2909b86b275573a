//! Token-Oriented Object Notation: indented objects, and arrays under a header such as
//! `users[2]{id,name}:`.

use std::borrow::Cow;

use crate::{
    model::{
        SharedJson,
        json::{is_number, write_quoted_string},
    },
    result::{
        detect::input::{Coverage, Detection, Input, Line, Lines, RaggedRows},
        options::ParseNotice,
    },
};

const MAX_DEPTH: usize = 32;

pub(super) fn detect_toon(input: Input<'_>) -> Option<Detection> {
    let start = find_document_start(input)?;
    let mut converter = ToonConverter {
        lines: Lines::new(input.text, start),
        end: start,
        json: Vec::new(),
        ragged_rows: RaggedRows::default(),
        notices: Vec::new(),
    };
    let first_line = converter.lines.peek_line()?;
    let first_entry = Entry::parse(first_line.text)?;
    if first_entry.key.is_empty() {
        converter.take_line();
        converter.convert_value(&first_entry, 0, 0)?;
    } else {
        converter.convert_object(None, 0, 0)?;
    }
    let value = SharedJson::parse(String::from_utf8(converter.json).ok()?).ok()?;
    let mut detection = Detection::from_value(value, Coverage::from_range(start..converter.end));
    detection.notices = converter.notices;
    Some(detection.with_ragged_rows(converter.ragged_rows))
}

/// Finds the first of the consecutive entries that lead to an array of rows.
fn find_document_start(input: Input<'_>) -> Option<usize> {
    memchr::memchr(b'[', input.get_head().as_bytes())?;
    let mut start = None;
    for line in input.iter_head_lines() {
        let Some(entry) = Entry::parse(line.text.trim_ascii_start()) else {
            start = None;
            continue;
        };
        if line.get_indent() == 0 && (start.is_none() || entry.key.is_empty()) {
            start = Some(line.start);
        }
        if let Some(header) = &entry.header
            && entry.value.is_empty()
        {
            let next_line = Lines::new(input.text, line.end).next();
            let has_items =
                next_line.is_some_and(|next| next.text.trim_ascii_start().starts_with("- "));
            if header.fields.is_some() || has_items || header.length == 0 {
                return start;
            }
        }
    }
    None
}

/// `key: value`, `key:` or `key[N]{fields}: value`.
struct Entry<'a> {
    key: Cow<'a, str>,
    header: Option<ArrayHeader<'a>>,
    value: &'a str,
}

struct ArrayHeader<'a> {
    length: usize,
    delimiter: char,
    fields: Option<&'a str>,
}

impl<'a> Entry<'a> {
    fn parse(text: &'a str) -> Option<Self> {
        let key_length = if text.starts_with('"') {
            find_string_end(text)?
        } else {
            text.bytes()
                .take_while(|byte| byte.is_ascii_alphanumeric() || b"_.".contains(byte))
                .count()
        };
        let (key, mut rest) = text.split_at(key_length);
        let mut header = None;
        if let Some(bracketed) = rest.strip_prefix('[') {
            let (length, after_length) = bracketed.split_once(']')?;
            let delimiter = length
                .chars()
                .next_back()
                .filter(|last| "|\t".contains(*last))
                .unwrap_or(',');
            let length = length
                .trim_start_matches('#')
                .trim_end_matches(delimiter)
                .parse()
                .ok()?;
            rest = after_length;
            let mut fields = None;
            if let Some(braced) = rest.strip_prefix('{') {
                let (names, after_fields) = braced.split_once('}')?;
                fields = Some(names);
                rest = after_fields;
            }
            header = Some(ArrayHeader {
                length,
                delimiter,
                fields,
            });
        }
        let value = rest
            .strip_prefix(':')
            .filter(|value| value.is_empty() || value.starts_with(' '))?;
        (!key.is_empty() || header.is_some()).then(|| Self {
            key: unquote_text(key),
            header,
            value: value.trim_ascii(),
        })
    }
}

/// Returns the length of the quoted string that `text` starts with.
fn find_string_end(text: &str) -> Option<usize> {
    let mut offset = 1;
    loop {
        offset += memchr::memchr2(b'"', b'\\', text.as_bytes().get(offset..)?)?;
        if text.as_bytes()[offset] == b'"' {
            return Some(offset + 1);
        }
        offset += 2;
    }
}

/// The escapes of a quoted string are a subset of JSON's.
fn unquote_text(text: &str) -> Cow<'_, str> {
    if text.starts_with('"')
        && let Ok(unquoted) = serde_json::from_str::<String>(text)
    {
        return unquoted.into();
    }
    text.into()
}

/// Splits `text` at each `delimiter` that is outside quotes.
fn split_cells(text: &str, delimiter: char) -> impl Iterator<Item = &str> {
    let mut rest = Some(text);
    std::iter::from_fn(move || {
        let text = rest?.trim_start_matches(' ');
        let quoted_length = if text.starts_with('"') {
            find_string_end(text).unwrap_or(text.len())
        } else {
            0
        };
        let length = text[quoted_length..]
            .find(delimiter)
            .map(|offset| quoted_length + offset);
        rest = length.map(|length| &text[length + 1..]);
        Some(text[..length.unwrap_or(text.len())].trim_ascii_end())
    })
}

struct ToonConverter<'a> {
    lines: Lines<'a>,
    /// The end of the last line that was converted.
    end: usize,
    json: Vec<u8>,
    ragged_rows: RaggedRows,
    notices: Vec<ParseNotice>,
}

impl<'a> ToonConverter<'a> {
    fn peek_line(&self, min_indent: usize) -> Option<Line<'a>> {
        self.lines
            .peek_line()
            .filter(|line| !line.is_blank() && line.get_indent() >= min_indent)
    }

    fn take_line(&mut self) {
        if let Some(line) = self.lines.next() {
            self.end = line.end;
        }
    }

    fn write_separator(&mut self) {
        if !matches!(self.json.last(), Some(b'[' | b'{')) {
            self.json.push(b',');
        }
    }

    fn write_key(&mut self, key: &str) {
        self.write_separator();
        write_quoted_string(&mut self.json, key);
        self.json.push(b':');
    }

    fn write_scalar(&mut self, text: &str) {
        if is_number(text) || matches!(text, "true" | "false" | "null") {
            self.json.extend_from_slice(text.as_bytes());
        } else {
            write_quoted_string(&mut self.json, &unquote_text(text));
        }
    }

    /// Converts the entries at `indent`. `first_entry` is the one on the line of a list's hyphen.
    fn convert_object(
        &mut self,
        first_entry: Option<Entry<'a>>,
        indent: usize,
        depth: usize,
    ) -> Option<()> {
        self.json.push(b'{');
        if let Some(entry) = first_entry {
            self.write_key(&entry.key);
            self.convert_value(&entry, indent, depth + 1)?;
        }
        while let Some(line) = self.peek_line(indent) {
            let entry = Entry::parse(&line.text[indent..]).filter(|entry| !entry.key.is_empty());
            let Some(entry) = entry else {
                // Prose may follow the document, but not interrupt a nested object.
                if indent > 0 {
                    return None;
                }
                break;
            };
            self.take_line();
            self.write_key(&entry.key);
            self.convert_value(&entry, indent, depth + 1)?;
        }
        self.json.push(b'}');
        Some(())
    }

    fn convert_value(&mut self, entry: &Entry<'a>, indent: usize, depth: usize) -> Option<()> {
        if depth > MAX_DEPTH {
            return None;
        }
        let Some(header) = &entry.header else {
            if entry.value.is_empty() {
                let child_indent = self
                    .peek_line(indent + 1)
                    .map_or(indent + 1, Line::get_indent);
                return self.convert_object(None, child_indent, depth);
            }
            self.write_scalar(entry.value);
            return Some(());
        };
        self.json.push(b'[');
        let row_count = if let Some(fields) = header.fields {
            self.convert_rows(header, fields, indent)
        } else if entry.value.is_empty() {
            self.convert_items(indent, depth)?
        } else {
            for cell in split_cells(entry.value, header.delimiter) {
                self.write_separator();
                self.write_scalar(cell);
            }
            header.length
        };
        self.json.push(b']');
        if row_count != header.length && self.notices.is_empty() {
            self.notices.push(ParseNotice::RowCountMismatch {
                declared_count: header.length,
                row_count,
            });
        }
        Some(())
    }

    /// Converts the rows of a tabular array, and returns their count.
    fn convert_rows(&mut self, header: &ArrayHeader<'_>, fields: &str, indent: usize) -> usize {
        let names: Vec<Cow<str>> = split_cells(fields, header.delimiter)
            .map(unquote_text)
            .collect();
        let mut row_count = 0;
        // Some encoders do not indent the rows, and then the declared length ends them.
        while let Some(line) = self.peek_line(indent + usize::from(row_count >= header.length)) {
            if line.get_indent() == indent && Entry::parse(line.text.trim_ascii()).is_some() {
                break;
            }
            self.take_line();
            self.write_separator();
            self.json.push(b'{');
            let mut cell_count = 0;
            for cell in split_cells(line.text.trim_start_matches(' '), header.delimiter) {
                cell_count += 1;
                match names.get(cell_count - 1) {
                    Some(name) => self.write_key(name),
                    None => self.write_key(&cell_count.to_string()),
                }
                self.write_scalar(cell);
            }
            self.json.push(b'}');
            if cell_count != names.len() {
                self.ragged_rows.add_row(row_count);
            }
            row_count += 1;
        }
        row_count
    }

    /// Converts the `- ` items of a list, and returns their count.
    fn convert_items(&mut self, indent: usize, depth: usize) -> Option<usize> {
        let mut item_count = 0;
        while let Some(line) = self.peek_line(indent + 1) {
            let item = line.text.trim_ascii().strip_prefix('-')?.trim_ascii_start();
            self.take_line();
            self.write_separator();
            match Entry::parse(item) {
                Some(entry) if entry.key.is_empty() => {
                    self.convert_value(&entry, line.get_indent(), depth + 1)?;
                }
                Some(entry) => {
                    self.convert_object(Some(entry), line.get_indent() + 2, depth + 1)?;
                }
                None => self.write_scalar(item),
            }
            item_count += 1;
        }
        Some(item_count)
    }
}
