//! Computes the area of each pane. The focused pane gets the most space.

use ratatui::layout::{Margin, Rect};

use super::tabs::Focus;
use crate::tui::{
    panes::form::FormPane,
    widgets::{FocusState, clamp_to_u16, split_off_bottom, split_off_top},
};

/// The rows that the top and bottom borders of a pane take.
const BORDER_HEIGHT: usize = 2;
const MIN_LIST_WIDTH: u16 = 24;
const MAX_LIST_WIDTH: u16 = 48;
const MIN_HISTORY_LIST_HEIGHT: usize = 5;
/// The height of the result pane, with borders, below a focused form that fits.
const UNFOCUSED_RESULT_HEIGHT: usize = 6;
/// The height of the result pane, with borders, below a focused form that does not fit.
const MIN_RESULT_HEIGHT: usize = 3;

/// The inputs of a catalog tab's layout: the catalog above the call list on the left, and the form
/// above the result on the right.
pub(crate) struct CatalogLayout<'a> {
    pub focus: Focus,
    pub preferred_list_width: usize,
    pub call_count: usize,
    pub form: Option<&'a FormPane>,
}

impl CatalogLayout<'_> {
    pub(crate) fn split_area(&self, area: Rect) -> Vec<(Focus, Rect)> {
        let mut left = Rect {
            width: self.get_list_width(area.width),
            ..area
        };
        let mut right = Rect {
            x: left.right(),
            width: area.width - left.width,
            ..area
        };
        let call_list = split_off_bottom(&mut left, self.get_call_list_height(area.height.into()));
        let form_height = self.get_form_height(right);
        let form = split_off_top(&mut right, form_height);
        vec![
            (Focus::List, left),
            (Focus::Calls, call_list),
            (Focus::Form, form),
            (Focus::Result, right),
        ]
    }

    fn get_list_width(&self, total_width: u16) -> u16 {
        let max_width = match self.focus {
            Focus::List | Focus::Calls => total_width.saturating_mul(2) / 5,
            Focus::Form | Focus::Result => total_width.saturating_mul(3) / 10,
        };
        clamp_to_u16(self.preferred_list_width)
            .clamp(MIN_LIST_WIDTH, MAX_LIST_WIDTH)
            .min(max_width)
    }

    fn get_call_list_height(&self, total_height: usize) -> usize {
        if self.call_count == 0 {
            return 0;
        }
        let max_height = if self.focus == Focus::Calls {
            total_height * 2 / 3
        } else {
            total_height / 3
        };
        (self.call_count + BORDER_HEIGHT).min(max_height)
    }

    fn get_form_height(&self, column: Rect) -> usize {
        let total_height = usize::from(column.height);
        if self.call_count == 0 {
            return total_height;
        }
        let form_focus = FocusState::from(self.focus == Focus::Form);
        let content_height = self.form.map_or(1, |form| {
            form.get_preferred_height(column.inner(Margin::new(2, 1)), form_focus)
        });
        let preferred_height = content_height + BORDER_HEIGHT;
        let max_height = match self.focus {
            Focus::Form if preferred_height + UNFOCUSED_RESULT_HEIGHT > total_height => {
                total_height.saturating_sub(MIN_RESULT_HEIGHT)
            }
            Focus::Form => total_height,
            Focus::List => total_height / 2,
            Focus::Result | Focus::Calls => total_height / 4,
        };
        preferred_height.min(max_height)
    }
}

/// Splits the History tab between its list and the call that is open below it.
pub(crate) fn split_history_tab(mut area: Rect, focus: Focus) -> Vec<(Focus, Rect)> {
    let total_height = usize::from(area.height);
    let list_height = if focus == Focus::List {
        total_height * 3 / 5
    } else {
        (total_height / 4).max(MIN_HISTORY_LIST_HEIGHT)
    };
    let list = split_off_top(&mut area, list_height);
    vec![(Focus::List, list), (Focus::Result, area)]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn catalog_panes_cover_the_area_without_overlap() {
        let focuses = [Focus::List, Focus::Form, Focus::Result, Focus::Calls];
        for area in [Rect::new(0, 1, 80, 22), Rect::new(0, 0, 3, 1), Rect::ZERO] {
            for (focus, call_count) in focuses.into_iter().zip([0, 1, 5, 100_000]) {
                let layout = CatalogLayout {
                    focus,
                    preferred_list_width: 30,
                    call_count,
                    form: None,
                };
                let panes = layout.split_area(area);
                let covered_cell_count: u32 = panes.iter().map(|(_, pane)| pane.area()).sum();
                assert_eq!(covered_cell_count, area.area());
                for position in area.positions() {
                    assert!(panes.iter().any(|(_, pane)| pane.contains(position)));
                }
            }
        }
    }
}
