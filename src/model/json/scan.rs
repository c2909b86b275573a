//! Validates JSON text and indexes its long values, in a single pass.
//!
//! It accepts exactly the texts that `serde_json` accepts, which a property test checks. Each
//! `scan_*` function takes the offset at which an element starts, and returns the offset after it,
//! or `None` if the element is invalid.

use std::sync::Arc;

use super::span::{Span, narrow_offset};

/// The maximum nesting depth, which keeps every recursive reader within its stack.
pub(super) const MAX_DEPTH: usize = 512;
/// Values of at least this many bytes are indexed; shorter ones are cheaper to scan again.
pub(super) const MIN_INDEXED_BYTES: usize = 2048;

#[derive(Debug, PartialEq)]
pub(super) enum ScanError {
    Syntax,
    TooDeep,
}

/// Both vectors are sorted by start offset.
#[derive(Debug, Default)]
pub(super) struct SpanIndex {
    pub long_values: Vec<Span>,
    /// The long arrays that may be tables, because all their items are objects or arrays.
    pub long_arrays: Vec<IndexedArray>,
}

#[derive(Debug)]
pub(super) struct IndexedArray {
    pub start: u32,
    pub item_spans: Arc<[Span]>,
}

/// Validates and indexes the JSON text from the offset `start` to the end of `bytes`.
pub(super) fn build_index(bytes: &[u8], start: usize) -> Result<SpanIndex, ScanError> {
    let mut scanner = JsonScanner {
        bytes,
        index: SpanIndex::default(),
        item_spans: Vec::new(),
        is_too_deep: false,
    };
    match scanner.scan_value(skip_whitespace(bytes, start), 0) {
        Some(end) if skip_whitespace(bytes, end) == bytes.len() => {
            let mut index = scanner.index;
            index.long_values.sort_unstable_by_key(|span| span.start);
            index.long_arrays.sort_unstable_by_key(|array| array.start);
            Ok(index)
        }
        _ if scanner.is_too_deep => Err(ScanError::TooDeep),
        _ => Err(ScanError::Syntax),
    }
}

struct JsonScanner<'a> {
    bytes: &'a [u8],
    index: SpanIndex,
    /// A stack with the scanned items of the open arrays, outermost first.
    item_spans: Vec<Span>,
    is_too_deep: bool,
}

impl JsonScanner<'_> {
    #[inline(always)]
    fn scan_value(&mut self, start: usize, depth: usize) -> Option<usize> {
        let bytes = self.bytes;
        let scan_keyword = |keyword: &[u8]| {
            bytes[start..]
                .starts_with(keyword)
                .then_some(start + keyword.len())
        };
        let end = match bytes.get(start)? {
            b'"' => scan_string(bytes, start)?,
            b'[' => self.scan_container(start, b']', depth)?,
            b'{' => self.scan_container(start, b'}', depth)?,
            b't' => scan_keyword(b"true")?,
            b'f' => scan_keyword(b"false")?,
            b'n' => scan_keyword(b"null")?,
            _ => scan_number(bytes, start)?,
        };
        if end - start >= MIN_INDEXED_BYTES {
            self.index.long_values.push(Span::new(start, end));
        }
        Some(end)
    }

    fn scan_container(&mut self, start: usize, closing_byte: u8, depth: usize) -> Option<usize> {
        if depth == MAX_DEPTH {
            self.is_too_deep = true;
            return None;
        }
        let bytes = self.bytes;
        let mut offset = skip_whitespace(bytes, start + 1);
        if bytes.get(offset) == Some(&closing_byte) {
            return Some(offset + 1);
        }
        let first_item_index = self.item_spans.len();
        let mut may_be_table = closing_byte == b']';
        let end = loop {
            if closing_byte == b'}' {
                expect_byte(bytes, offset, b'"')?;
                let colon_offset = skip_whitespace(bytes, scan_string(bytes, offset)?);
                offset = skip_whitespace(bytes, expect_byte(bytes, colon_offset, b':')?);
            }
            let end = self.scan_value(offset, depth + 1)?;
            may_be_table = may_be_table && matches!(bytes[offset], b'{' | b'[');
            if may_be_table {
                self.item_spans.push(Span::new(offset, end));
            }
            offset = skip_whitespace(bytes, end);
            match expect_byte(bytes, offset, b',') {
                Some(next_offset) => offset = skip_whitespace(bytes, next_offset),
                None => break expect_byte(bytes, offset, closing_byte)?,
            }
        };
        if may_be_table && end - start >= MIN_INDEXED_BYTES {
            self.index.long_arrays.push(IndexedArray {
                start: narrow_offset(start),
                item_spans: self.item_spans[first_item_index..].into(),
            });
        }
        self.item_spans.truncate(first_item_index);
        Some(end)
    }
}

/// Returns the next offset if the byte at `offset` is `expected`.
#[inline(always)]
fn expect_byte(bytes: &[u8], offset: usize, expected: u8) -> Option<usize> {
    (*bytes.get(offset)? == expected).then_some(offset + 1)
}

#[inline(always)]
fn skip_whitespace(bytes: &[u8], mut offset: usize) -> usize {
    while matches!(bytes.get(offset), Some(b' ' | b'\n' | b'\t' | b'\r')) {
        offset += 1;
    }
    offset
}

fn scan_number(bytes: &[u8], start: usize) -> Option<usize> {
    let scan_digits = |offset: usize| {
        let digit_count = bytes[offset..]
            .iter()
            .take_while(|byte| byte.is_ascii_digit())
            .count();
        (digit_count > 0).then_some(offset + digit_count)
    };
    let integer_start = expect_byte(bytes, start, b'-').unwrap_or(start);
    let mut offset =
        expect_byte(bytes, integer_start, b'0').or_else(|| scan_digits(integer_start))?;
    if let Some(fraction_start) = expect_byte(bytes, offset, b'.') {
        offset = scan_digits(fraction_start)?;
    }
    if matches!(bytes.get(offset), Some(b'e' | b'E')) {
        let has_sign = matches!(bytes.get(offset + 1), Some(b'+' | b'-'));
        offset = scan_digits(offset + 1 + usize::from(has_sign))?;
    }
    Some(offset)
}

/// Returns whether `text` is a number in JSON's grammar. `007` and `+1` are not.
pub fn is_number(text: &str) -> bool {
    scan_number(text.as_bytes(), 0) == Some(text.len())
}

/// Returns the end offset of the string at the offset `start` in validated text, or the length of
/// `bytes` if the text is truncated in the string.
#[inline(always)]
pub(super) fn find_string_end(bytes: &[u8], start: usize) -> usize {
    scan_string(bytes, start).unwrap_or(bytes.len())
}

#[inline(always)]
fn scan_string(bytes: &[u8], start: usize) -> Option<usize> {
    let mut offset = start + 1;
    loop {
        offset = skip_unescaped_bytes(bytes, offset);
        offset += match (bytes.get(offset)?, bytes.get(offset + 1)) {
            (b'"', _) => return Some(offset + 1),
            (b'\\', Some(b'"' | b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't')) => 2,
            (b'\\', Some(b'u'))
                if bytes
                    .get(offset + 2..offset + 6)?
                    .iter()
                    .all(u8::is_ascii_hexdigit) =>
            {
                6
            }
            _ => return None,
        };
    }
}

/// Returns the offset of the next quote, backslash or control character, or the length of `bytes`.
///
/// It tests eight bytes at a time. Most strings are too short for the setup cost of a SIMD search.
#[inline(always)]
pub(super) fn skip_unescaped_bytes(bytes: &[u8], mut offset: usize) -> usize {
    const LOW_BITS: u64 = u64::from_le_bytes([1; 8]);
    const QUOTES: u64 = u64::from_le_bytes([b'"'; 8]);
    const BACKSLASHES: u64 = u64::from_le_bytes([b'\\'; 8]);
    // Sets the high bit of the first byte that is less than `limit`, and of none before it.
    let find_byte_below =
        |chunk: u64, limit: u64| chunk.wrapping_sub(LOW_BITS * limit) & !chunk & (LOW_BITS << 7);
    while let Some(chunk) = bytes.get(offset..).and_then(<[u8]>::first_chunk) {
        let chunk = u64::from_le_bytes(*chunk);
        let match_bits = find_byte_below(chunk ^ QUOTES, 1)
            | find_byte_below(chunk ^ BACKSLASHES, 1)
            | find_byte_below(chunk, 0x20);
        if match_bits != 0 {
            return offset + match_bits.trailing_zeros() as usize / 8;
        }
        offset += 8;
    }
    while bytes
        .get(offset)
        .is_some_and(|byte| !matches!(byte, b'"' | b'\\' | ..b' '))
    {
        offset += 1;
    }
    offset
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};
    use serde::de::IgnoredAny;

    use super::*;

    /// Generates valid JSON and applies up to two random edits, which usually invalidate it.
    fn generate_near_valid_json() -> impl Strategy<Value = String> {
        let text = r#""([a-z é]{0,12}(\\["\\/bfnrt]|\\u[0-9a-fD]{4})?){0,4}""#;
        let scalar = prop_oneof![
            text,
            "true|false|null",
            r"-?(0|[1-9][0-9]{0,2})(\.[0-9]{1,2})?([eE][-+]?[0-9])?"
        ];
        let value = scalar.prop_recursive(4, 24, 4, move |inner| {
            let member = (text, inner.clone()).prop_map(|(key, value)| format!("{key} :\t{value}"));
            prop_oneof![
                prop::collection::vec(inner, 0..4)
                    .prop_map(|items| format!("[{}]", items.join(","))),
                prop::collection::vec(member, 0..4)
                    .prop_map(|members| format!("{{\r\n{} }}", members.join(", "))),
            ]
        });
        let edit = (
            any::<prop::sample::Index>(),
            0..2_usize,
            r#"[\[\]{}",:\\u0-9eE.+\- \n\x0c\x00\x1f\x7f]?"#,
        );
        (value, prop::collection::vec(edit, 0..3)).prop_map(|(mut text, edits)| {
            for (position, removed_length, inserted_text) in edits {
                let offset = text.floor_char_boundary(position.index(text.len() + 1));
                text.replace_range(
                    offset..text.ceil_char_boundary(offset + removed_length),
                    &inserted_text,
                );
            }
            text
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 3000,
            rng_seed: RngSeed::Fixed(7),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn scanner_agrees_with_serde_json(text in generate_near_valid_json()) {
            let is_json = serde_json::from_str::<IgnoredAny>(&text).is_ok();
            prop_assert_eq!(build_index(text.as_bytes(), 0).is_ok(), is_json);
        }
    }

    #[test]
    fn is_number_follows_the_json_grammar() {
        for text in ["0", "-0", "12", "1.50", "1e400", "-2.5E-3"] {
            assert!(is_number(text), "{text}");
        }
        for text in [
            "", "-", "007", "+1", ".5", "1.", "1e", "1e+", " 1", "1 ", "1,2", "0x1",
        ] {
            assert!(!is_number(text), "{text}");
        }
    }

    #[test]
    fn nesting_is_accepted_up_to_its_limit() {
        let scan_nested = |depth| {
            let text = "[".repeat(depth) + &"]".repeat(depth);
            build_index(text.as_bytes(), 0).err()
        };
        assert_eq!(scan_nested(MAX_DEPTH), None);
        assert_eq!(scan_nested(MAX_DEPTH + 1), Some(ScanError::TooDeep));
    }
}
