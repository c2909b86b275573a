//! An editable text, based on `ratatui-textarea`.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use ratatui::{layout::Rect, style::Style, widgets::Widget};
use ratatui_textarea::{CursorMove, TextArea, WrapMode};

use super::{cursor::Direction, render_context::RenderContext};
use crate::model::text;

/// How an editor displays its characters.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum EchoMode {
    Plain,
    Masked,
}

pub(crate) struct TextEditor {
    text_area: TextArea<'static>,
}

impl Default for TextEditor {
    fn default() -> Self {
        Self::new("")
    }
}

impl TextEditor {
    /// Creates an editor with the cursor at the end of `text`.
    pub(crate) fn new(text: &str) -> Self {
        let mut text_area = TextArea::new(text.split('\n').map(Into::into).collect());
        text_area.set_cursor_line_style(Style::new());
        text_area.set_hard_tab_indent(true);
        text_area.move_cursor(CursorMove::Bottom);
        text_area.move_cursor(CursorMove::End);
        Self { text_area }
    }

    #[must_use]
    pub(crate) fn with_wrapping(mut self) -> Self {
        self.text_area.set_wrap_mode(WrapMode::WordOrGlyph);
        self
    }

    #[must_use]
    pub(crate) fn with_echo_mode(mut self, echo_mode: EchoMode) -> Self {
        self.set_echo_mode(echo_mode);
        self
    }

    pub(crate) fn set_echo_mode(&mut self, echo_mode: EchoMode) {
        match echo_mode {
            EchoMode::Plain => self.text_area.clear_mask_char(),
            EchoMode::Masked => self.text_area.set_mask_char('•'),
        }
    }

    pub(crate) fn get_text(&self) -> String {
        self.text_area.lines().join("\n")
    }

    /// Returns whether `key` changed the text. Only [`Self::insert_text`] adds line breaks.
    pub(crate) fn handle_key(&mut self, key: KeyEvent) -> bool {
        // Terminals report AltGr as Ctrl+Alt.
        let is_alt_gr = key
            .modifiers
            .contains(KeyModifiers::CONTROL | KeyModifiers::ALT);
        match key.code {
            KeyCode::Char(character) if is_alt_gr => {
                self.text_area.insert_str(character.to_string())
            }
            KeyCode::Enter => false,
            KeyCode::Char('m') if key.modifiers == KeyModifiers::CONTROL => false,
            _ => self.text_area.input(key),
        }
    }

    /// Inserts `text` verbatim.
    pub(crate) fn insert_text(&mut self, text: &str) {
        for (index, part) in text.split('\r').enumerate() {
            if index > 0 {
                // The text area strips one trailing carriage return from each insertion.
                self.text_area.insert_str("\r\r");
            }
            self.text_area.insert_str(part);
        }
    }

    pub(crate) fn clear(&mut self) {
        self.text_area.clear();
    }

    /// Returns `false` if there is nothing to undo.
    pub(crate) fn undo(&mut self) -> bool {
        self.text_area.undo()
    }

    /// Returns `false` if there is nothing to redo.
    pub(crate) fn redo(&mut self) -> bool {
        self.text_area.redo()
    }

    /// Moves the cursor by one screen row. Returns `false` if it is already on the first or last.
    pub(crate) fn move_row(&mut self, direction: Direction) -> bool {
        let previous_row = self.text_area.screen_cursor().row;
        self.text_area.move_cursor(match direction {
            Direction::Backward => CursorMove::Up,
            Direction::Forward => CursorMove::Down,
        });
        self.text_area.screen_cursor().row != previous_row
    }

    /// Returns the number of rows that the text occupies at `width`, up to `max_rows`.
    pub(crate) fn get_height(&self, width: u16, max_rows: usize) -> usize {
        // The last column is reserved for the cursor.
        let text_width = usize::from(width).saturating_sub(1);
        let lines = self.text_area.lines().iter().take(max_rows);
        let heights = lines.map(|line| text::wrap_text(line, text_width, max_rows).len().max(1));
        heights.sum::<usize>().min(max_rows)
    }

    pub(crate) fn render(&self, context: &mut RenderContext<'_>, area: Rect) {
        let area = area.intersection(context.buffer.area);
        if !area.is_empty() {
            self.text_area.render(area, context.buffer);
        }
    }
}
