//! Draws sanitized, truncated text and pane borders in the theme's styles.

use std::borrow::Cow;

use ratatui::{
    buffer::Buffer,
    layout::Rect,
    style::Style,
    widgets::{Block, BorderType, Clear, Widget},
};

use super::geometry::{clamp_to_u16, split_off_bottom, split_off_top};
use crate::{
    model::text,
    tui::{
        keymap::Keymap,
        theme::{StyleRole, Theme},
    },
};

pub(crate) type StyledText<'a> = (StyleRole, Cow<'a, str>);

/// Whether a pane receives key input.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum FocusState {
    Focused,
    Unfocused,
}

impl FocusState {
    pub(crate) fn is_focused(self) -> bool {
        self == Self::Focused
    }
}

impl From<bool> for FocusState {
    fn from(is_focused: bool) -> Self {
        if is_focused {
            Self::Focused
        } else {
            Self::Unfocused
        }
    }
}

/// The frame buffer, with the theme and the keymap that rendering needs.
pub(crate) struct RenderContext<'a> {
    pub buffer: &'a mut Buffer,
    pub theme: &'a Theme,
    pub keymap: &'a Keymap,
}

impl RenderContext<'_> {
    /// Draws `text` on the first row of `area`, and returns the area to its right.
    pub(crate) fn draw_styled_text(&mut self, area: Rect, style: Style, text: &str) -> Rect {
        let area = area.intersection(self.buffer.area);
        if area.is_empty() {
            return area;
        }
        let max_width = usize::from(area.width);
        let text = text::truncate_to_width(text, max_width);
        let (end_x, _) = self
            .buffer
            .set_stringn(area.x, area.y, text, max_width, style);
        Rect {
            x: end_x,
            width: area.right() - end_x,
            ..area
        }
    }

    /// Like [`Self::draw_styled_text`], in the theme's style for `role`.
    pub(crate) fn draw_text(&mut self, area: Rect, role: StyleRole, text: &str) -> Rect {
        self.draw_styled_text(area, self.theme[role], text)
    }

    /// Draws `spans` from left to right, and returns the area to their right.
    pub(crate) fn draw_line(&mut self, mut area: Rect, spans: &[StyledText<'_>]) -> Rect {
        for (role, text) in spans {
            area = self.draw_text(area, *role, text);
        }
        area
    }

    /// Draws right-aligned `text`, and returns the area to its left, less one column of spacing.
    pub(crate) fn draw_text_right(&mut self, area: Rect, role: StyleRole, text: &str) -> Rect {
        let width = clamp_to_u16(measure_width(text, area.width.into()));
        self.draw_text(
            Rect {
                x: area.right() - width,
                width,
                ..area
            },
            role,
            text,
        );
        let spacing = u16::from(width > 0);
        Rect {
            width: (area.width - width).saturating_sub(spacing),
            ..area
        }
    }

    /// Draws up to `max_rows` wrapped rows, and removes them from the top of `area`. If `text` is
    /// truncated, the last row ends in `…`.
    pub(crate) fn draw_paragraph(
        &mut self,
        area: &mut Rect,
        role: StyleRole,
        text: &str,
        max_rows: usize,
    ) {
        let max_rows = max_rows.min(area.height.into());
        let mut rows = text::wrap_text(text, area.width.into(), max_rows + 1);
        let is_truncated = rows.len() > max_rows;
        rows.truncate(max_rows);
        if is_truncated && let Some(last_row) = rows.last_mut() {
            *last_row = format!("{}…", last_row.trim_end());
        }
        for row in &rows {
            self.draw_text(split_off_top(area, 1), role, row);
        }
    }

    /// Highlights the cursor: in the selection style if its pane is focused, else underlined.
    pub(crate) fn highlight_row(&mut self, area: Rect, focus: FocusState) {
        let style = match focus {
            FocusState::Focused => Style::reset()
                .patch(self.theme[StyleRole::Text])
                .patch(self.theme[StyleRole::Selected]),
            FocusState::Unfocused => Style::new().bold().underlined(),
        };
        self.buffer.set_style(area, style);
    }

    /// Draws a pane's border with `title`, and returns the inner area.
    pub(crate) fn draw_border(
        &mut self,
        area: Rect,
        title: &[StyledText<'_>],
        focus: FocusState,
    ) -> Rect {
        let (border_type, role) = match focus {
            FocusState::Focused => (BorderType::Thick, StyleRole::Accent),
            FocusState::Unfocused => (BorderType::Rounded, StyleRole::Border),
        };
        let block = Block::bordered()
            .border_type(border_type)
            .border_style(self.theme[role]);
        let inner_area = block.inner(area);
        block.render(area, self.buffer);
        let label_area = Rect {
            x: area.x + 1,
            y: area.y,
            width: measure_border_label(title, area),
            height: area.height.min(1),
        };
        self.draw_border_label(label_area, title);
        inner_area
    }

    /// Draws right-aligned `text` on the bottom border of the pane in `area`.
    pub(crate) fn draw_border_footer(&mut self, mut area: Rect, text: &str) {
        if text.is_empty() || area.height <= 1 {
            return;
        }
        let spans = [(StyleRole::Muted, text.into())];
        let border = split_off_bottom(&mut area, 1);
        let width = measure_border_label(&spans, border);
        let x = border.right().saturating_sub(width + 1);
        self.draw_border_label(Rect { x, width, ..border }, &spans);
    }

    /// Draws `spans` with one blank column on each side.
    fn draw_border_label(&mut self, area: Rect, spans: &[StyledText<'_>]) {
        self.clear_area(area);
        let width = area.width.saturating_sub(2);
        self.draw_line(
            Rect {
                x: area.x + 1,
                width,
                ..area
            },
            spans,
        );
    }

    pub(crate) fn clear_area(&mut self, area: Rect) {
        Clear.render(area.intersection(self.buffer.area), self.buffer);
        self.buffer.set_style(area, self.theme[StyleRole::Text]);
    }

    /// Replaces every control character in the buffer. Library widgets do not sanitize their text.
    pub(crate) fn sanitize_buffer(&mut self) {
        for cell in &mut self.buffer.content {
            let is_printable_ascii = matches!(cell.symbol().as_bytes(), [b' '..=b'~']);
            if !is_printable_ascii
                && let Cow::Owned(sanitized) = text::sanitize_line(cell.symbol())
                && sanitized != cell.symbol()
            {
                cell.set_char(sanitized.chars().next().unwrap_or(' '));
            }
        }
    }
}

/// Returns the displayed width of `text`, up to `max_width`, in time proportional to `max_width`.
pub(crate) fn measure_width(text: &str, max_width: usize) -> usize {
    text::get_display_width(&text::truncate_to_width(text, max_width))
}

/// Returns the width of `spans` with their padding, limited to the space between two corners.
fn measure_border_label(spans: &[StyledText<'_>], border: Rect) -> u16 {
    let widths = spans
        .iter()
        .map(|(_, text)| measure_width(text, border.width.into()));
    clamp_to_u16(widths.sum::<usize>() + 2).min(border.width.saturating_sub(2))
}
