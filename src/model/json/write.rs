//! Quotes strings, and reformats JSON text without changing its numbers or escape sequences.

use std::borrow::Cow;

use super::scan::find_string_end;

const INDENT: &str = "  ";

/// Returns `text` as a JSON string.
pub fn quote_string(text: &str) -> String {
    serde_json::to_string(text).expect("a string can be serialized")
}

/// Appends `text` to `output` as a JSON string.
pub fn write_quoted_string(output: &mut Vec<u8>, text: &str) {
    serde_json::to_writer(output, text).expect("a string can be serialized");
}

/// Removes the whitespace from `source`, which is valid JSON or a prefix of it.
pub(super) fn format_compact(source: &str) -> Cow<'_, str> {
    let bytes = source.as_bytes();
    let mut output = String::new();
    let mut copied_offset = 0;
    let mut offset = 0;
    while let Some(&byte) = bytes.get(offset) {
        if byte == b'"' {
            offset = find_string_end(bytes, offset);
            continue;
        }
        if byte <= b' ' {
            output.push_str(&source[copied_offset..offset]);
            copied_offset = offset + 1;
        }
        offset += 1;
    }
    if copied_offset == 0 {
        Cow::Borrowed(source)
    } else {
        Cow::Owned(output + &source[copied_offset..])
    }
}

#[derive(Clone, Copy)]
enum Whitespace {
    Space,
    LineBreak { depth: usize },
}

/// Indents `source`, which is valid JSON.
pub(super) fn format_pretty(source: &str) -> String {
    let source = format_compact(source);
    let bytes = source.as_bytes();
    let mut output = String::with_capacity(source.len() * 3 / 2);
    let mut copied_offset = 0;
    let mut insert_whitespace = |offset: usize, whitespace: Whitespace| {
        output.push_str(&source[copied_offset..offset]);
        copied_offset = offset;
        match whitespace {
            Whitespace::Space => output.push(' '),
            Whitespace::LineBreak { depth } => {
                output.push('\n');
                for _ in 0..depth {
                    output.push_str(INDENT);
                }
            }
        }
    };
    let mut depth = 0;
    let mut offset = 0;
    while let Some(&byte) = bytes.get(offset) {
        match byte {
            b'"' => offset = find_string_end(bytes, offset) - 1,
            // An empty container stays on one line.
            b'[' | b'{' if matches!(bytes[offset + 1], b']' | b'}') => offset += 1,
            b'[' | b'{' => {
                depth += 1;
                insert_whitespace(offset + 1, Whitespace::LineBreak { depth });
            }
            b']' | b'}' => {
                depth -= 1;
                insert_whitespace(offset, Whitespace::LineBreak { depth });
            }
            b',' => insert_whitespace(offset + 1, Whitespace::LineBreak { depth }),
            b':' => insert_whitespace(offset + 1, Whitespace::Space),
            _ => {}
        }
        offset += 1;
    }
    output + &source[copied_offset..]
}
