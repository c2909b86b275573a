//! Decodes the escape sequences of a JSON string.

use std::borrow::Cow;

use super::scan::skip_unescaped_bytes;

/// The length of `\uXXXX`.
pub(super) const UNICODE_ESCAPE_BYTES: usize = 6;

/// Decodes the text between the quotes of a string. Unlike `serde_json`, it accepts a lone
/// surrogate, and text that is truncated in an escape sequence.
#[inline]
pub(super) fn unescape_string(escaped: &str) -> Cow<'_, str> {
    if !escaped.as_bytes().contains(&b'\\') {
        return Cow::Borrowed(escaped);
    }
    let mut text = String::with_capacity(escaped.len());
    let mut remainder = escaped;
    while let backslash_offset = skip_unescaped_bytes(remainder.as_bytes(), 0)
        && backslash_offset < remainder.len()
    {
        text.push_str(&remainder[..backslash_offset]);
        remainder = &remainder[backslash_offset..];
        let (character, length) = match remainder.as_bytes().get(1) {
            Some(b'"') => ('"', 2),
            Some(b'n') => ('\n', 2),
            Some(b't') => ('\t', 2),
            Some(b'r') => ('\r', 2),
            Some(b'b') => ('\u{8}', 2),
            Some(b'f') => ('\u{c}', 2),
            Some(b'u') if let Some(code_unit) = parse_code_unit(remainder) => {
                let next_code_unit = parse_code_unit(&remainder[UNICODE_ESCAPE_BYTES..]);
                match char::decode_utf16([code_unit].into_iter().chain(next_code_unit)).next() {
                    Some(Ok(character)) => {
                        (character, UNICODE_ESCAPE_BYTES * character.len_utf16())
                    }
                    _ => (char::REPLACEMENT_CHARACTER, UNICODE_ESCAPE_BYTES),
                }
            }
            Some(b'u') | None => return Cow::Owned(text),
            Some(&literal) => (char::from(literal), 2),
        };
        text.push(character);
        remainder = &remainder[length..];
    }
    Cow::Owned(text + remainder)
}

/// Parses the `\uXXXX` at the start of `text`.
fn parse_code_unit(text: &str) -> Option<u16> {
    u16::from_str_radix(text.strip_prefix("\\u")?.get(..4)?, 16).ok()
}
