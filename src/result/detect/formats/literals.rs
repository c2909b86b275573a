//! Locates bracketed literals in text, for the JSON and Python detectors.

use std::{collections::HashSet, ops::Range};

use crate::{
    model::{SharedJson, identifier},
    result::detect::input::{Coverage, Detection, Input},
};

/// The maximum length of a label such as `Row 12: ` before an item of a sequence.
const MAX_ITEM_PREFIX_BYTES: usize = 40;

/// A balanced `[…]`, `{…}` or `(…)`, which may or may not be valid.
#[derive(Debug, Clone)]
pub(super) struct Literal {
    pub(super) range: Range<usize>,
    /// Whether it has a line to itself, apart from a short label.
    pub(super) is_standalone: bool,
}

impl Literal {
    pub(super) fn get_source<'a>(&self, text: &'a str) -> &'a str {
        &text[self.range.clone()]
    }

    pub(super) fn is_array(&self, text: &str) -> bool {
        text.as_bytes()[self.range.start] == b'['
    }

    /// Returns whether this is an array whose first item is an object or an array.
    fn is_row_array(&self, text: &str) -> bool {
        self.is_array(text)
            && self.get_source(text)[1..]
                .trim_ascii_start()
                .starts_with(['{', '[', '('])
    }
}

/// Iterates over the outermost literals. It ends at an unbalanced one, whose parts prove nothing.
pub(super) fn iter_literals(input: Input<'_>) -> impl Iterator<Item = Literal> {
    let text = input.text;
    // The first literal must start in the head, and each later one anywhere.
    let mut search_range = 0..input.get_head().len();
    std::iter::from_fn(move || {
        loop {
            let start = search_range.start
                + memchr::memchr2(b'[', b'{', text.as_bytes().get(search_range.clone())?)?;
            if !is_literal_start(&text[start..]) {
                search_range.start = start + 1;
                continue;
            }
            let end = start + find_balanced_end(&text.as_bytes()[start..])?;
            search_range.start = end;
            let before = get_line_prefix(text, start);
            // An assignment, an argument or an index is source code, and a quoted literal is a
            // cell.
            if before.trim_ascii_end().ends_with(['=', '(', '"'])
                || before.ends_with(char::is_alphanumeric)
            {
                continue;
            }
            let is_standalone = is_item_prefix(before) && is_line_end(&text[end..]);
            if is_standalone {
                search_range.end = text.len();
            }
            return Some(Literal {
                range: start..end,
                is_standalone,
            });
        }
    })
}

/// Returns the end of the text on the line before `offset`, up to a bounded length.
fn get_line_prefix(text: &str, offset: usize) -> &str {
    let window =
        &text[text.ceil_char_boundary(offset.saturating_sub(MAX_ITEM_PREFIX_BYTES * 4))..offset];
    window
        .rsplit_once('\n')
        .map_or(window, |(_, prefix)| prefix)
}

fn is_item_prefix(prefix: &str) -> bool {
    let prefix = prefix.trim_ascii();
    prefix.is_empty()
        || prefix.ends_with([':', '>', '}', '`'])
        || prefix.ends_with("},")
        || prefix.len() <= MAX_ITEM_PREFIX_BYTES
            && !prefix.contains(char::is_alphabetic)
            && !prefix.ends_with([',', '|'])
}

fn is_line_end(rest: &str) -> bool {
    let rest = rest
        .strip_prefix([',', '.'])
        .unwrap_or(rest)
        .trim_start_matches([' ', '\t', '\r']);
    rest.is_empty() || rest.starts_with(['\n', '{', '`']) || rest.starts_with("</")
}

/// Rejects brackets in prose, such as `[DIR]` and `{name}`, by what follows the opening one.
fn is_literal_start(text: &str) -> bool {
    let rest = text[1..].trim_ascii_start();
    let name_length = rest
        .bytes()
        .take(64)
        .take_while(|byte| byte.is_ascii_alphanumeric() || b"_.".contains(byte))
        .count();
    let after_name = &rest[name_length..];
    if text.starts_with('{') {
        rest.starts_with(['"', '\'', '}']) || name_length > 0 && after_name.starts_with(':')
    } else {
        let is_number = rest.starts_with(|character: char| character.is_ascii_digit());
        rest.starts_with(['{', '[', '(', '"', '\'', ']', '-'])
            || is_number && after_name.trim_ascii_start().starts_with([',', ']'])
            || name_length > 0 && after_name.starts_with('(')
            || ["null", "None", "true", "True", "false", "False"].contains(&&rest[..name_length])
    }
}

/// Returns the length of the bracketed text at the start of `bytes`, skipping quoted strings.
pub(super) fn find_balanced_end(bytes: &[u8]) -> Option<usize> {
    let mut depth = 0_usize;
    let mut offset = 0;
    loop {
        match *bytes.get(offset)? {
            b'[' | b'{' | b'(' => depth += 1,
            b']' | b'}' | b')' => {
                depth = depth.checked_sub(1)?;
                if depth == 0 {
                    return Some(offset + 1);
                }
            }
            quote @ (b'"' | b'\'') => loop {
                offset += 1 + memchr::memchr2(quote, b'\\', bytes.get(offset + 1..)?)?;
                if bytes[offset] == quote {
                    break;
                }
                offset += 1;
            },
            _ => {}
        }
        offset += 1;
    }
}

/// Converts the source of a literal to JSON, and appends it to the buffer.
pub(super) type Converter = fn(&str, &mut String) -> Option<()>;

fn parse_literal(source: &str, convert: Converter) -> Option<SharedJson> {
    let mut json = String::with_capacity(source.len());
    convert(source, &mut json)?;
    SharedJson::parse(json).ok()
}

/// Parses the largest literal. Arrays of the same kind of row are joined to it.
pub(super) fn parse_main_literal(
    input: Input<'_>,
    literals: &[Literal],
    convert: Converter,
) -> Option<Detection> {
    let text = input.text;
    let candidates = literals.iter().filter(|literal| {
        literal.is_standalone || literal.is_row_array(text) || literal.range.len() * 2 > text.len()
    });
    let largest = candidates
        .rev()
        .max_by_key(|literal| (!is_echo(text, literal), literal.range.len()))?;
    if let Some(detection) = join_row_arrays(text, literals, largest, convert) {
        return Some(detection);
    }
    let value = parse_literal(largest.get_source(text), convert)?;
    // `tags: [1, 2]` is one line of a text, and not its content.
    let has_rows = largest.is_row_array(text) || largest.get_source(text)[1..].contains(['[', '{']);
    let is_last = text[largest.range.end..]
        .trim_ascii()
        .trim_matches('`')
        .is_empty();
    let is_introduced = is_last
        && text[..largest.range.start]
            .trim_ascii()
            .lines()
            .nth(2)
            .is_none();
    let has_own_line = get_line_prefix(text, largest.range.start)
        .trim_ascii()
        .is_empty();
    let is_content =
        has_rows || is_introduced || has_own_line || largest.range.len() * 2 > text.len();
    (is_content || input.is_expected())
        .then(|| Detection::from_value(value, Coverage::from_range(largest.range.clone())))
}

/// Returns whether the label of `literal` says that it repeats the request or describes the rows.
fn is_echo(text: &str, literal: &Literal) -> bool {
    const ECHO_WORDS: [&str; 9] = [
        "filter",
        "query",
        "argument",
        "param",
        "parameter",
        "input",
        "request",
        "schema",
        "column",
    ];
    let words = identifier::split_singular_words(get_line_prefix(text, literal.range.start));
    words.len() <= 2
        && words
            .last()
            .is_some_and(|word| ECHO_WORDS.contains(&word.as_str()))
}

/// Returns the start of an array of objects up to the first colon, which includes the first key.
fn get_first_key(source: &str) -> Option<&str> {
    let first_row = source
        .strip_prefix('[')?
        .trim_ascii_start()
        .strip_prefix('{')?;
    Some(first_row.split_once(':')?.0.trim_ascii())
}

fn join_row_arrays(
    text: &str,
    literals: &[Literal],
    largest: &Literal,
    convert: Converter,
) -> Option<Detection> {
    let first_key = get_first_key(largest.get_source(text))?;
    let parts: Vec<&Literal> = literals
        .iter()
        .filter(|literal| {
            literal.is_standalone && get_first_key(literal.get_source(text)) == Some(first_key)
        })
        .collect();
    if parts.len() < 2 {
        return None;
    }
    let mut json = String::new();
    let mut coverage = Coverage::default();
    for part in parts {
        let start = json.len();
        convert(part.get_source(text), &mut json)?;
        if start > 0 {
            json.replace_range(start - 1..=start, ", ");
        }
        coverage.add_range(text, part.range.clone());
    }
    Some(Detection::from_value(
        SharedJson::parse(json).ok()?,
        coverage,
    ))
}

/// Parses the standalone objects as the rows of one array.
///
/// An object that shares no key with the rows, before or after them, is metadata and is left out.
pub(super) fn parse_object_sequence(
    input: Input<'_>,
    literals: &[Literal],
    convert: Converter,
) -> Option<Detection> {
    let text = input.text;
    let objects: Vec<&Literal> = literals
        .iter()
        .filter(|literal| literal.is_standalone && !literal.is_array(text))
        .collect();
    let parse_keys = |literal: &Literal| -> Option<Vec<String>> {
        let object = parse_literal(literal.get_source(text), convert)?;
        Some(
            object
                .as_json_ref()
                .iter_members()
                .map(|(key, _)| key.into_owned())
                .collect(),
        )
    };
    let min_row_count = if input.is_expected() { 1 } else { 2 };
    if objects.len() < min_row_count {
        return None;
    }
    let row_keys = match input.get_previous_columns() {
        Some(columns) => columns
            .iter()
            .map(|name| name.split('.').next().unwrap_or(name).to_owned())
            .collect(),
        None => parse_keys(objects[objects.len() / 2])?,
    };
    let row_keys: HashSet<String> = row_keys.into_iter().collect();
    let is_metadata = |literal: &&Literal| {
        !input.is_forced()
            && parse_keys(literal).is_none_or(|keys| !keys.iter().any(|key| row_keys.contains(key)))
    };
    let mut rows = &objects[..];
    if rows.first().is_some_and(is_metadata) {
        rows = &rows[1..];
    }
    if rows.last().is_some_and(is_metadata) {
        rows = &rows[..rows.len() - 1];
    }
    if rows.len() < min_row_count {
        return None;
    }
    let mut json = String::with_capacity(text.len() + 2);
    let mut coverage = Coverage::default();
    for row in rows {
        json.push(if json.is_empty() { '[' } else { ',' });
        convert(row.get_source(text), &mut json)?;
        coverage.add_range(text, row.range.clone());
    }
    json.push(']');
    Some(Detection::from_value(
        SharedJson::parse(json).ok()?,
        coverage,
    ))
}

/// The [`Converter`] for text that is JSON already. The caller validates it.
#[expect(
    clippy::unnecessary_wraps,
    reason = "it has the signature of a Converter"
)]
pub(super) fn copy_json(source: &str, json: &mut String) -> Option<()> {
    json.push_str(source);
    Some(())
}

/// Collects the literals, unless the start of the first large one shows that they are not JSON.
pub(super) fn collect_json_literals(input: Input<'_>) -> Vec<Literal> {
    let is_python = input.get_head().find(['{', '(']).is_some_and(|offset| {
        input.text[offset + 1..].starts_with('\'') && input.text[..offset].trim_ascii().len() <= 1
    });
    if is_python {
        Vec::new()
    } else {
        iter_literals(input).collect()
    }
}
