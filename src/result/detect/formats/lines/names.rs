//! Lists of bare names that have no bullets.

use crate::result::detect::{
    hints::ToolKind,
    input::{Coverage, Detection, Input, Lines, create_builder},
};

/// Detects `Names: a, b, c`, if that is all that a list tool returned.
pub(super) fn detect_inline_list(input: Input<'_>) -> Option<Detection> {
    let text = input.text.trim_ascii_end();
    if input.hints.tool_kind != ToolKind::List || input.iter_head_lines().nth(2).is_some() {
        return None;
    }
    let start = text
        .rfind('\n')
        .or(text.find(": "))
        .map_or(0, |offset| offset + 1);
    let names: Vec<&str> = text[start..].trim_ascii().split(", ").collect();
    let is_name = |name: &&str| {
        name.starts_with(char::is_alphanumeric)
            && !name.contains(' ')
            && !name.ends_with(['.', '!'])
    };
    if names.len() < 2 || !names.iter().all(is_name) {
        return None;
    }
    let mut builder = create_builder().with_columns(["name"]);
    for name in names {
        builder.push_text_row([name]);
    }
    Detection::from_rows(builder, Coverage::from_range(start..text.len()))
}

/// Detects indented names among which `*` marks the current one.
pub(super) fn detect_marked_list(input: Input<'_>) -> Option<Detection> {
    let mut builder = create_builder().with_columns(["marker", "name"]);
    let mut marked_count = 0;
    for line in Lines::new(input.text, 0).filter(|line| !line.is_blank()) {
        let (marker, name) = line.text.split_at_checked(2)?;
        let is_name = name.starts_with(char::is_alphanumeric)
            && (!name.contains(' ') || name.contains(" -> "));
        if !is_name || !matches!(marker, "  " | "* ") {
            return None;
        }
        marked_count += usize::from(marker == "* ");
        builder.push_text_row([marker.trim_ascii(), name]);
    }
    if marked_count != 1 || builder.get_row_count() < 2 {
        return None;
    }
    Detection::from_rows(builder, Coverage::from_range(0..input.text.len()))
}
