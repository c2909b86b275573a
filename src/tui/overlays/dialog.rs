//! A confirmation that the user answers with one letter.
//!
//! Enter selects no choice, so that keys typed ahead cannot confirm anything.

use crossterm::event::{KeyCode, KeyEvent};
use ratatui::layout::Rect;

use super::stack::OverlayContent;
use crate::tui::{
    action::{Action, KeyContext},
    component::{Component, Hint, SharedState},
    effect::Effect,
    keymap::KeyChord,
    message::Message,
    theme::StyleRole,
    widgets::{FocusState, RenderContext, TextView, split_off_bottom},
};

/// The row of choices, and a blank row above it.
const CHOICES_HEIGHT: usize = 2;

struct DialogChoice {
    letter: char,
    label: &'static str,
    message: Message,
}

pub(crate) struct Dialog {
    body: TextView,
    /// `y` is first and `n` is last.
    choices: Vec<DialogChoice>,
}

impl Dialog {
    /// Creates a dialog in which `y` submits `message` and `n` only closes it.
    pub(crate) fn new(
        body: TextView,
        yes_label: &'static str,
        message: impl Into<Message>,
    ) -> Self {
        Self {
            body,
            choices: Vec::new(),
        }
        .with_choice('y', yes_label, message)
        .with_choice('n', "no", Message::None)
    }

    pub(crate) fn from_text(
        text: String,
        yes_label: &'static str,
        message: impl Into<Message>,
    ) -> Self {
        Self::new(TextView::from_plain_text(text), yes_label, message)
    }

    /// Adds a choice, or replaces the choice that has this letter.
    pub(crate) fn with_choice(
        mut self,
        letter: char,
        label: &'static str,
        message: impl Into<Message>,
    ) -> Self {
        self.choices.retain(|choice| choice.letter != letter);
        self.choices.push(DialogChoice {
            letter,
            label,
            message: message.into(),
        });
        self.choices
            .sort_by_key(|choice| (choice.letter != 'y', choice.letter == 'n'));
        self
    }
}

/// Maps a key to a vertical movement, in an overlay that captures keys and so has no bindings.
pub(super) fn get_vertical_movement(key: KeyEvent) -> Option<Action> {
    match key.code {
        KeyCode::Up => Some(Action::Up),
        KeyCode::Down => Some(Action::Down),
        KeyCode::PageUp => Some(Action::PageUp),
        KeyCode::PageDown => Some(Action::PageDown),
        _ => None,
    }
}

impl Component for Dialog {
    fn get_key_contexts(&self) -> Vec<KeyContext> {
        vec![KeyContext::Global]
    }

    fn get_hints(&self, _: SharedState<'_>) -> Vec<Hint> {
        vec![
            Hint::from_fixed_key("y", "yes"),
            Hint::from_fixed_key("n", "no"),
            Hint::from_fixed_key("↑↓", "scroll"),
            Hint::CLOSE,
        ]
    }

    fn render(
        &self,
        context: &mut RenderContext<'_>,
        mut area: Rect,
        _: FocusState,
        _: SharedState<'_>,
    ) {
        let mut row = split_off_bottom(&mut area, 1);
        split_off_bottom(&mut area, CHOICES_HEIGHT - 1);
        self.body.render(context, area);
        for choice in &self.choices {
            row = context.draw_text(row, StyleRole::Key, &choice.letter.to_string());
            row = context.draw_text(row, StyleRole::Text, &format!(" {}   ", choice.label));
        }
    }

    fn handle_key(&mut self, key: KeyEvent, _: SharedState<'_>) -> Effect {
        if let Some(movement) = get_vertical_movement(key) {
            return self.handle_scroll(movement);
        }
        let letter = KeyChord::from(key).as_typed_character();
        match self
            .choices
            .iter()
            .position(|choice| Some(choice.letter) == letter)
        {
            Some(index) => Effect::Submit(self.choices.remove(index).message),
            None => Effect::Ignored,
        }
    }

    fn handle_scroll(&mut self, movement: Action) -> Effect {
        self.body.move_cursor(movement);
        Effect::Handled
    }

    fn is_capturing_keys(&self) -> bool {
        true
    }
}

impl OverlayContent for Dialog {
    fn get_preferred_height(&self, available_area: Rect) -> usize {
        self.body
            .get_height(available_area.width, available_area.height.into())
            + CHOICES_HEIGHT
    }

    fn format_position(&self) -> String {
        let position = self.body.format_position();
        if position.is_empty() {
            return position;
        }
        format!("↑↓ {position}")
    }
}
