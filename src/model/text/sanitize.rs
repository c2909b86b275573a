//! Replaces the characters that a terminal would interpret with visible symbols.

use std::borrow::Cow;

/// The first code point of Unicode's Control Pictures block, which follows the order of C0.
const CONTROL_PICTURES_START: u32 = 0x2400;

/// Returns the symbol for a control or bidirectional formatting character, or else `character`.
fn sanitize_character(character: char) -> char {
    match character {
        '\n' => '↵',
        '\0'..='\u{1f}' => char::from_u32(CONTROL_PICTURES_START + u32::from(character))
            .unwrap_or(char::REPLACEMENT_CHARACTER),
        '\u{7f}' => '␡',
        '\u{80}'..='\u{9f}' | '\u{2028}' | '\u{2029}' => char::REPLACEMENT_CHARACTER,
        '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => {
            '⇄'
        }
        _ => character,
    }
}

/// Returns whether [`sanitize_line`] replaces any character of `text`.
pub(super) fn has_control_character(text: &str) -> bool {
    text.chars()
        .any(|character| sanitize_character(character) != character)
}

/// Returns `text` as a single line, with a visible symbol for each control character.
pub fn sanitize_line(text: &str) -> Cow<'_, str> {
    if text.bytes().all(|byte| matches!(byte, b' '..=b'~')) {
        return Cow::Borrowed(text);
    }
    Cow::Owned(text.chars().map(sanitize_character).collect())
}

/// Like [`sanitize_line`], but keeps line feeds and tabs. CRLF becomes a line feed.
pub fn sanitize_text(text: &str) -> String {
    let is_plain_ascii = text
        .bytes()
        .all(|byte| matches!(byte, b' '..=b'~' | b'\n' | b'\t'));
    if is_plain_ascii {
        return text.to_owned();
    }
    text.replace("\r\n", "\n")
        .chars()
        .map(|character| match character {
            '\n' | '\t' => character,
            _ => sanitize_character(character),
        })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn control_characters_become_visible_symbols() {
        assert_eq!(
            sanitize_line("a\tb\r\u{1b}[2J\u{1b}]0;x\u{7}\u{202e}\u{9b}"),
            "a␉b␍␛[2J␛]0;x␇⇄\u{fffd}"
        );
        assert_eq!(sanitize_text("a\r\n\tb\rc"), "a\n\tb␍c");
    }
}
