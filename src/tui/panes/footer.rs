//! The bottom of the screen: key hints or the filter editor, and the status message.

use ratatui::layout::Rect;

use crate::{
    model::text,
    tui::{
        component::Hint,
        theme::StyleRole,
        widgets::{RenderContext, TextEditor, clamp_to_u16, split_off_bottom},
    },
};

/// The columns of a hint besides its key and its label.
const HINT_PADDING_WIDTH: usize = 3;
const MAX_STATUS_HEIGHT: usize = 3;
/// The blank columns around the status message.
const STATUS_PADDING_WIDTH: usize = 3;

/// Never has the focus, so it borrows what it displays for one frame.
pub(crate) struct FooterPane<'a> {
    pub hints: Vec<Hint>,
    pub filter_editor: Option<&'a TextEditor>,
    pub status_message: Option<(StyleRole, &'a str)>,
    pub has_modal_task: bool,
}

impl FooterPane<'_> {
    /// Renders into a row that it removes from the bottom of `area`.
    pub(crate) fn render(&self, context: &mut RenderContext<'_>, area: &mut Rect) {
        let row = split_off_bottom(area, 1);
        match self.filter_editor {
            Some(editor) => self.render_filter_editor(context, row, editor),
            None => self.render_hints(context, row),
        }
    }

    fn render_filter_editor(
        &self,
        context: &mut RenderContext<'_>,
        row: Rect,
        editor: &TextEditor,
    ) {
        let (style_role, message) = self
            .status_message
            .unwrap_or((StyleRole::Muted, "Enter keeps it · Esc clears it "));
        let row = context.draw_text_right(row, style_role, message);
        let row = context.draw_text(row, StyleRole::Key, " /");
        editor.render(context, row);
    }

    /// Renders the hints that fit. Space is reserved for the last one, which opens the help or
    /// closes the overlay.
    fn render_hints(&self, context: &mut RenderContext<'_>, mut row: Rect) {
        let Some((last_hint, leading_hints)) = self.hints.split_last() else {
            return;
        };
        let last_key = last_hint.get_key_label(context.keymap);
        // The trailing space of the last hint may be cut off.
        let mut available_width =
            usize::from(row.width).saturating_sub(measure_hint(&last_key, last_hint.label)) + 1;
        for hint in leading_hints {
            let key = hint.get_key_label(context.keymap);
            let width = measure_hint(&key, hint.label);
            if width > available_width {
                break;
            }
            available_width -= width;
            row = render_hint(context, row, &key, hint.label);
        }
        render_hint(context, row, &last_key, last_hint.label);
    }

    /// Renders the status message over the bottom of the panes in `area`, so that the layout does
    /// not shift and the hints stay visible.
    pub(crate) fn render_status_message(&self, context: &mut RenderContext<'_>, mut area: Rect) {
        let (style_role, message) = match self.status_message {
            _ if self.filter_editor.is_some() => return,
            Some(status_message) => status_message,
            None if self.has_modal_task => (StyleRole::Muted, "working…"),
            None => return,
        };
        let text_width = area.width.saturating_sub(2);
        let lines = text::wrap_text(message, text_width.into(), MAX_STATUS_HEIGHT);
        let max_line_width = lines.iter().map(|line| text::get_display_width(line)).max();
        let box_width = clamp_to_u16(max_line_width.unwrap_or(0) + STATUS_PADDING_WIDTH);

        let rows = split_off_bottom(&mut area, lines.len());
        context.clear_area(Rect {
            width: box_width.min(rows.width),
            ..rows
        });
        let mut text_area = Rect {
            x: rows.x + 1,
            width: text_width,
            ..rows
        };
        context.draw_paragraph(&mut text_area, style_role, message, lines.len());
    }
}

fn measure_hint(key: &str, label: &str) -> usize {
    text::get_display_width(key) + text::get_display_width(label) + HINT_PADDING_WIDTH
}

/// Returns the remainder of `row`.
fn render_hint(context: &mut RenderContext<'_>, row: Rect, key: &str, label: &str) -> Rect {
    let spans = [
        (StyleRole::Key, format!(" {key}").into()),
        (StyleRole::Muted, format!(" {label}").into()),
        (StyleRole::Text, " ".into()),
    ];
    context.draw_line(row, &spans)
}
