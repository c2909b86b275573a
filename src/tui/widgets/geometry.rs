//! Arithmetic on screen areas and scroll positions.

use std::mem;

use ratatui::layout::Rect;

/// Converts a width or height to the integer type of [`Rect`], saturating.
pub(crate) fn clamp_to_u16(size: usize) -> u16 {
    u16::try_from(size).unwrap_or(u16::MAX)
}

/// Removes up to `row_count` rows from the top of `area`, and returns them.
pub(crate) fn split_off_top(area: &mut Rect, row_count: usize) -> Rect {
    let top = Rect {
        height: clamp_to_u16(row_count).min(area.height),
        ..*area
    };
    area.y = top.bottom();
    area.height -= top.height;
    top
}

/// Removes up to `row_count` rows from the bottom of `area`, and returns them.
pub(crate) fn split_off_bottom(area: &mut Rect, row_count: usize) -> Rect {
    let top = split_off_top(area, usize::from(area.height).saturating_sub(row_count));
    mem::replace(area, top)
}

/// Returns `area` without its first `column_count` columns.
pub(crate) fn shrink_left(area: Rect, column_count: u16) -> Rect {
    Rect {
        x: area.x.saturating_add(column_count),
        width: area.width.saturating_sub(column_count),
        ..area
    }
}

/// Returns the lowest index from which the items up to `last_index` fit in `max_size`, or
/// `last_index` if that item alone is too large.
pub(crate) fn find_first_visible(
    last_index: usize,
    max_size: usize,
    get_size: impl Fn(usize) -> usize,
) -> usize {
    let mut total_size = 0;
    for index in (0..=last_index).rev() {
        total_size += get_size(index);
        if total_size > max_size {
            return (index + 1).min(last_index);
        }
    }
    0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn first_visible_index_keeps_the_last_item_visible() {
        let sizes = [2, 3, 4, 20];
        let get_size = |index: usize| sizes[index];
        assert_eq!(find_first_visible(2, 9, get_size), 0);
        assert_eq!(find_first_visible(2, 8, get_size), 1);
        assert_eq!(find_first_visible(3, 8, get_size), 3);
    }
}
