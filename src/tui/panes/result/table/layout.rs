//! Computes which columns are on screen, and their widths.

use ratatui::layout::Rect;

use super::{columns::CellFormatter, view::TableView};
use crate::tui::widgets::{clamp_to_u16, find_first_visible};

pub(super) const COLUMN_SPACING: usize = 2;
/// The width of the arrow, with its leading space, in the header of the sorted column.
const SORT_INDICATOR_WIDTH: usize = 2;
/// Columns are truncated down to this width if that makes all of them fit.
const MIN_FITTED_WIDTH: usize = 24;
/// The range of the maximum column width in a table that scrolls horizontally.
const MIN_SCROLLED_WIDTH: usize = 16;
const MAX_SCROLLED_WIDTH: usize = 40;
/// The last column on screen is omitted if less than this is available for it.
const MIN_PARTIAL_WIDTH: usize = 4;

impl TableView {
    /// Scrolls to the current column, and returns the index and area of each column in `area`. The
    /// first column is frozen.
    pub(super) fn compute_column_areas(
        &self,
        area: Rect,
        formatter: CellFormatter<'_>,
    ) -> Vec<(usize, Rect)> {
        let visible_columns = self.get_visible_columns();
        let Some((&frozen_column, scrolling_columns)) = visible_columns.split_first() else {
            return Vec::new();
        };
        let total_width = usize::from(area.width);
        let max_width = self.compute_max_width(&visible_columns, total_width);
        let max_frozen_width = if self.column_index == frozen_column {
            total_width
        } else {
            total_width / 2
        };
        let frozen_width = self
            .get_column_width(frozen_column, max_width)
            .min(max_frozen_width);
        let get_area = |offset: usize, width: usize| {
            let x = area.x.saturating_add(clamp_to_u16(offset));
            Rect {
                x,
                width: clamp_to_u16(width),
                ..area
            }
            .intersection(area)
        };

        let mut column_areas = vec![(frozen_column, get_area(0, frozen_width))];
        let mut offset = frozen_width + COLUMN_SPACING;
        self.update_column_scroll_offset(
            scrolling_columns,
            max_width,
            total_width.saturating_sub(offset),
        );
        for &column_index in &scrolling_columns[self.column_scroll_offset.get()..] {
            let available_width = total_width.saturating_sub(offset);
            let width = self.get_column_width(column_index, max_width);
            if available_width < width.min(MIN_PARTIAL_WIDTH) {
                break;
            }
            // A truncated number would be misread as another number.
            if available_width < width
                && column_areas.len() > 1
                && self.columns[column_index].is_numeric(column_index, formatter)
            {
                break;
            }
            column_areas.push((column_index, get_area(offset, width.min(available_width))));
            offset += width + COLUMN_SPACING;
        }
        column_areas
    }

    /// `max_width` does not limit a width that the user has set.
    fn get_column_width(&self, column_index: usize, max_width: usize) -> usize {
        let column = &self.columns[column_index];
        let mut content_width = column.get_content_width();
        if self.query.get_column_sort(column_index).is_some() {
            content_width += SORT_INDICATOR_WIDTH;
        }
        column
            .user_width
            .unwrap_or(content_width.min(max_width))
            .max(1)
    }

    /// Returns the largest column width at which all columns fit, or else the one for scrolling.
    fn compute_max_width(&self, visible_columns: &[usize], total_width: usize) -> usize {
        let do_all_columns_fit = |&max_width: &usize| {
            // Each column takes at least one cell, so any further columns cannot change the
            // outcome.
            let columns = visible_columns.iter().take(total_width);
            let widths =
                columns.map(|index| self.get_column_width(*index, max_width) + COLUMN_SPACING);
            widths.sum::<usize>() <= total_width + COLUMN_SPACING
        };
        (MIN_FITTED_WIDTH..=total_width)
            .rfind(do_all_columns_fit)
            .unwrap_or((total_width * 2 / 5).clamp(MIN_SCROLLED_WIDTH, MAX_SCROLLED_WIDTH))
    }

    /// Scrolls as little as possible to show the current column completely.
    fn update_column_scroll_offset(
        &self,
        scrolling_columns: &[usize],
        max_width: usize,
        available_width: usize,
    ) {
        let Some(last_position) = scrolling_columns.len().checked_sub(1) else {
            self.column_scroll_offset.set(0);
            return;
        };
        let cursor_position = scrolling_columns
            .iter()
            .position(|index| *index == self.column_index)
            .unwrap_or(0);
        let get_width = |position: usize| {
            self.get_column_width(scrolling_columns[position], max_width) + COLUMN_SPACING
        };
        // The last column needs no spacing after it.
        let max_size = available_width + COLUMN_SPACING;
        let min_offset = find_first_visible(cursor_position, max_size, get_width);
        let max_offset = find_first_visible(last_position, max_size, get_width);
        self.column_scroll_offset
            .update(|offset| offset.min(max_offset).min(cursor_position).max(min_offset));
    }
}
