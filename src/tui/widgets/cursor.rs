//! The selected index of a list, and the scroll offset that keeps it visible.

use std::cell::Cell;

use ratatui::layout::{Position, Rect};

use crate::tui::action::Action;

/// The direction of a move by one row or field.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Direction {
    Backward,
    Forward,
}

#[derive(Debug, Default)]
pub(crate) struct ListCursor {
    pub index: usize,
    /// Updated during rendering, because it depends on the height of the list's area.
    scroll_offset: Cell<usize>,
    /// The area of the list in the last frame.
    area: Cell<Rect>,
}

impl ListCursor {
    /// Returns `false` if `action` is not a vertical movement.
    pub(crate) fn move_cursor(&mut self, action: Action, item_count: usize) -> bool {
        let page_height = usize::from(self.area.get().height).max(1);
        let index = match action {
            Action::Up => self.index.saturating_sub(1),
            Action::Down => self.index + 1,
            Action::PageUp => self.index.saturating_sub(page_height),
            Action::PageDown => self.index + page_height,
            Action::Top => 0,
            Action::Bottom => usize::MAX,
            _ => return false,
        };
        self.move_to(index, item_count);
        true
    }

    /// Moves to `index`, or to the last item if `index` is out of range.
    pub(crate) fn move_to(&mut self, index: usize, item_count: usize) {
        self.index = index.min(item_count.saturating_sub(1));
    }

    /// Scrolls to the cursor, and returns the index and the area of each visible item.
    pub(crate) fn iter_visible_rows(
        &self,
        area: Rect,
        item_count: usize,
    ) -> impl Iterator<Item = (usize, Rect)> + use<> {
        let height = usize::from(area.height);
        let max_offset = item_count.saturating_sub(height).min(self.index);
        let min_offset = (self.index + 1).saturating_sub(height);
        let scroll_offset = self.scroll_offset.get().min(max_offset).max(min_offset);
        self.scroll_offset.set(scroll_offset);
        self.area.set(area);
        (scroll_offset..item_count).zip(area.rows())
    }

    /// Moves to the item at `pointer`. Returns `false` if there is none.
    pub(crate) fn handle_click(&mut self, pointer: Position, item_count: usize) -> bool {
        let area = self.area.get();
        if !area.contains(pointer) {
            return false;
        }
        let index = self.scroll_offset.get() + usize::from(pointer.y - area.y);
        if index >= item_count {
            return false;
        }
        self.index = index;
        true
    }
}
