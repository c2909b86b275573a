//! A prompt for one text value.

use crossterm::event::{KeyCode, KeyEvent};
use ratatui::layout::Rect;

use super::{dialog::get_vertical_movement, stack::OverlayContent};
use crate::tui::{
    action::{Action, KeyContext},
    component::{Component, Hint, SharedState},
    effect::Effect,
    message::Message,
    theme::StyleRole,
    widgets::{FocusState, RenderContext, TextEditor, TextView, split_off_bottom},
};

const MAX_INPUT_HEIGHT: usize = 4;
const INPUT_PREFIX: &str = "› ";
const INPUT_PREFIX_WIDTH: u16 = 2;

// A prompt reuses keys of the form, since those are never typed characters.
const CLEAR_ACTION: Action = Action::Undo;
const COPY_URL_ACTION: Action = Action::Redo;

pub(crate) struct TextPrompt {
    instructions: TextView,
    editor: TextEditor,
    url: Option<String>,
    /// Wraps the entered text in a message. `None` once the prompt is submitted.
    to_message: Option<Box<dyn FnOnce(String) -> Message>>,
}

impl TextPrompt {
    pub(crate) fn new<M: Into<Message>>(
        instructions: &str,
        editor: TextEditor,
        to_message: impl FnOnce(String) -> M + 'static,
    ) -> Self {
        Self {
            instructions: TextView::from_plain_text(instructions.to_owned()),
            editor: editor.with_wrapping(),
            url: None,
            to_message: Some(Box::new(|text| to_message(text).into())),
        }
    }

    /// Lets a key copy `url`, which cannot be selected on screen once it wraps inside the border.
    pub(crate) fn with_copyable_url(self, url: String) -> Self {
        Self {
            url: Some(url),
            ..self
        }
    }

    fn get_input_height(&self, width: u16) -> usize {
        self.editor
            .get_height(width.saturating_sub(INPUT_PREFIX_WIDTH), MAX_INPUT_HEIGHT)
    }
}

impl Component for TextPrompt {
    fn get_key_contexts(&self) -> Vec<KeyContext> {
        vec![KeyContext::Global]
    }

    fn get_hints(&self, _: SharedState<'_>) -> Vec<Hint> {
        let mut hints = Vec::new();
        if self.url.is_some() {
            hints.push(Hint::from_action(COPY_URL_ACTION, "copy the address"));
        }
        hints.extend([
            Hint::from_fixed_key("Enter", "accept"),
            Hint::from_action(CLEAR_ACTION, "clear"),
            Hint::CLOSE,
        ]);
        hints
    }

    fn render(
        &self,
        context: &mut RenderContext<'_>,
        mut area: Rect,
        _: FocusState,
        _: SharedState<'_>,
    ) {
        let input_height = self.get_input_height(area.width);
        let input_area = split_off_bottom(&mut area, input_height);
        self.instructions.render(context, area);
        let editor_area = context.draw_text(input_area, StyleRole::Key, INPUT_PREFIX);
        self.editor.render(context, editor_area);
    }

    fn handle_key(&mut self, key: KeyEvent, shared: SharedState<'_>) -> Effect {
        if key.code == KeyCode::Enter
            && let Some(to_message) = self.to_message.take()
        {
            return Effect::Submit(to_message(self.editor.get_text()));
        }
        if let Some(movement) = get_vertical_movement(key) {
            return self.handle_scroll(movement);
        }
        match shared.keymap.find_action(&[KeyContext::Form], key.into()) {
            Some(COPY_URL_ACTION) if let Some(url) = &self.url => {
                return Effect::Emit(Message::CopyText(url.clone()));
            }
            Some(Action::Paste) => return Effect::Emit(Message::RunAction(Action::Paste)),
            Some(Action::NewLine) => self.editor.insert_text("\n"),
            Some(CLEAR_ACTION) => self.editor.clear(),
            _ => {
                self.editor.handle_key(key);
            }
        }
        Effect::Handled
    }

    fn handle_paste(&mut self, text: &str) -> Effect {
        self.editor.insert_text(text.trim_end_matches('\n'));
        Effect::Handled
    }

    fn handle_scroll(&mut self, movement: Action) -> Effect {
        self.instructions.move_cursor(movement);
        Effect::Handled
    }

    fn is_capturing_keys(&self) -> bool {
        true
    }
}

impl OverlayContent for TextPrompt {
    fn get_preferred_height(&self, available_area: Rect) -> usize {
        let Rect { width, height, .. } = available_area;
        self.instructions.get_height(width, height.into()) + self.get_input_height(width)
    }
}
