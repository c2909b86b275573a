//! Measures, truncates, pads and wraps text. A width is a number of terminal cells.

use std::borrow::Cow;

use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

use super::sanitize::{has_control_character, sanitize_line};

/// The text that a tab is displayed as in wrapped text.
pub const TAB_EXPANSION: &str = "    ";

// These limit the bytes that are read for each cell of output, so that the cost of a function
// depends on `max_width` and not on `text.len()`, even for a run of zero-width characters.
const MAX_TRUNCATED_BYTES_PER_CELL: usize = 32;
const MAX_ROW_BYTES_PER_CELL: usize = 64;
const MAX_WRAPPED_BYTES_PER_CELL: usize = 8;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TextAlignment {
    Left,
    Right,
}

/// The byte offsets at which a wrapped row ends and the next one starts. A line break lies between
/// them, if the row has one.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct RowBreak {
    pub row_end: usize,
    pub next_row_start: usize,
}

impl RowBreak {
    fn from_offset(offset: usize) -> Self {
        Self {
            row_end: offset,
            next_row_start: offset,
        }
    }
}

pub fn get_display_width(text: &str) -> usize {
    if text.is_ascii() {
        text.len()
    } else {
        text.graphemes(true).map(UnicodeWidthStr::width).sum()
    }
}

/// Returns the width of `grapheme` after tab expansion and sanitizing.
fn get_sanitized_width(grapheme: &str) -> usize {
    match grapheme.as_bytes() {
        b"\t" => TAB_EXPANSION.len(),
        [_] => 1,
        _ if has_control_character(grapheme) => get_display_width(&sanitize_line(grapheme)),
        _ => grapheme.width(),
    }
}

/// Returns the start of `text`, limited to `bytes_per_cell` for each of `cell_count + 1` cells.
fn limit_length(text: &str, cell_count: usize, bytes_per_cell: usize) -> &str {
    let max_length = cell_count.saturating_add(1).saturating_mul(bytes_per_cell);
    &text[..text.floor_char_boundary(max_length)]
}

/// Returns the byte length of the longest prefix of whole graphemes that fits in `max_width`.
fn get_prefix_length(text: &str, max_width: usize) -> usize {
    let mut width = 0;
    for (offset, grapheme) in text.grapheme_indices(true) {
        width += grapheme.width();
        if width > max_width {
            return offset;
        }
    }
    text.len()
}

/// Sanitizes `text` and truncates it to `max_width`. Truncated text ends in `…`.
pub fn truncate_to_width(text: &str, max_width: usize) -> Cow<'_, str> {
    let prefix = limit_length(text, max_width, MAX_TRUNCATED_BYTES_PER_CELL);
    let sanitized = sanitize_line(prefix);
    if prefix.len() == text.len() && get_display_width(&sanitized) <= max_width {
        return sanitized;
    }
    let ellipsis = if max_width == 0 { "" } else { "…" };
    let length = get_prefix_length(&sanitized, max_width.saturating_sub(1));
    Cow::Owned(format!("{}{ellipsis}", &sanitized[..length]))
}

/// Applies [`truncate_to_width`], then pads with spaces to exactly `width`.
pub fn pad_to_width(text: &str, width: usize, alignment: TextAlignment) -> String {
    let text = truncate_to_width(text, width);
    let padding = " ".repeat(width.saturating_sub(get_display_width(&text)));
    match alignment {
        TextAlignment::Left => text.into_owned() + &padding,
        TextAlignment::Right => padding + &text,
    }
}

/// Finds the end of the first row of `text` when it is word-wrapped at `max_width`.
///
/// `text` need not be sanitized: tabs and control characters count with their displayed width. A
/// full row ends after its last space, unless that space is in the first third of the row. A row
/// has at least one grapheme, so repeated calls always advance.
pub fn find_row_break(text: &str, max_width: usize) -> RowBreak {
    let text = limit_length(text, max_width, MAX_ROW_BYTES_PER_CELL);
    let mut width = 0;
    let mut last_space_offset = None;
    for (offset, grapheme) in text.grapheme_indices(true) {
        if grapheme.ends_with('\n') {
            return RowBreak {
                row_end: offset,
                next_row_start: offset + grapheme.len(),
            };
        }
        width += get_sanitized_width(grapheme);
        if width > max_width && offset > 0 {
            return RowBreak::from_offset(match last_space_offset {
                Some(space_offset) if space_offset > offset / 3 => space_offset + 1,
                _ => offset,
            });
        }
        if grapheme == " " {
            last_space_offset = Some(offset);
        }
    }
    RowBreak::from_offset(text.len())
}

/// Returns the first `max_rows` rows of `text`, sanitized and word-wrapped at `max_width`.
pub fn wrap_text(text: &str, max_width: usize, max_rows: usize) -> Vec<String> {
    let cell_count = max_rows.saturating_mul(max_width + 1);
    let mut rows = Vec::new();
    for line in limit_length(text, cell_count, MAX_WRAPPED_BYTES_PER_CELL).lines() {
        let line = line.replace('\t', TAB_EXPANSION);
        let line = sanitize_line(&line);
        let mut remainder = &*line;
        loop {
            if rows.len() == max_rows {
                return rows;
            }
            let row_break = find_row_break(remainder, max_width);
            rows.push(remainder[..row_break.row_end].to_owned());
            remainder = &remainder[row_break.next_row_start..];
            if remainder.is_empty() {
                break;
            }
        }
    }
    rows
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wide_text_is_truncated_at_a_grapheme_boundary() {
        assert_eq!(pad_to_width("東京都", 5, TextAlignment::Left), "東京…");
        assert_eq!(pad_to_width("東京都", 4, TextAlignment::Left), "東… ");
        assert_eq!(pad_to_width("東京都", 4, TextAlignment::Right), " 東…");
        let family = "👨‍👩‍👧‍👦";
        assert_eq!(
            pad_to_width(&family.repeat(3), 5, TextAlignment::Left),
            family.repeat(2) + "…"
        );
    }

    #[test]
    fn wrapping_prefers_spaces_and_always_advances() {
        assert_eq!(
            wrap_text("one two three\n\nabcdefghij", 8, 9),
            ["one two ", "three", "", "abcdefgh", "ij"]
        );
        assert_eq!(wrap_text("東京", 1, 9), ["東", "京"]);
        assert_eq!(wrap_text("a\nb\nc", 8, 2), ["a", "b"]);
    }

    #[test]
    fn row_break_skips_the_line_break() {
        let expected = RowBreak {
            row_end: 2,
            next_row_start: 4,
        };
        assert_eq!(find_row_break("ab\r\ncd", 2), expected);
    }

    #[test]
    fn row_break_measures_tabs_and_control_characters_as_displayed() {
        assert_eq!(find_row_break("\tabc", 6).row_end, "\tab".len());
        assert_eq!(find_row_break("\u{202e}abc", 2).row_end, "\u{202e}a".len());
    }

    #[test]
    fn row_of_zero_width_characters_has_a_bounded_length() {
        let text = "\u{200b}".repeat(10_000);
        assert!(find_row_break(&text, 4).row_end <= 5 * MAX_ROW_BYTES_PER_CELL);
    }
}
