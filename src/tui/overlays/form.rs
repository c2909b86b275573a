//! The form of a server's elicitation request.

use crossterm::event::KeyEvent;
use ratatui::layout::{Position, Rect};

use super::stack::OverlayContent;
use crate::{
    engine::InteractionReply,
    schema::validate_value,
    tui::{
        action::{Action, KeyContext},
        component::{Component, Hint, SharedState},
        effect::Effect,
        message::InteractionMessage,
        panes::{catalog_form::scroll_form, form::FormPane},
        widgets::{FocusState, RenderContext},
    },
};

pub(crate) struct FormOverlay {
    pub form: FormPane,
}

impl FormOverlay {
    /// Replies with the form's values. Invalid values are sent on the second attempt, unless they
    /// do not parse.
    fn submit_values(&mut self, shared: SharedState<'_>) -> Effect {
        let (values, mut issues) = self.form.to_arguments();
        let is_parsed = issues.is_empty();
        if is_parsed && let Some(schema) = self.form.get_schema() {
            issues = validate_value(schema, &values).into_issues();
        }
        if issues.is_empty() || (is_parsed && self.form.is_showing_issues(&issues)) {
            return submit_reply(InteractionReply::Values(values));
        }
        self.form.show_issues(issues);
        let submit_key = shared.keymap.get_key_label(Action::SubmitForm);
        Effect::ShowWarning(format!("Not sent. {submit_key} again sends it as it is."))
    }
}

fn submit_reply(reply: InteractionReply) -> Effect {
    Effect::Submit(InteractionMessage::Reply(reply).into())
}

impl Component for FormOverlay {
    fn get_key_contexts(&self) -> Vec<KeyContext> {
        vec![
            KeyContext::Interaction,
            KeyContext::Form,
            KeyContext::Global,
        ]
    }

    fn get_hints(&self, _: SharedState<'_>) -> Vec<Hint> {
        vec![
            Hint::from_action(Action::SubmitForm, "answer"),
            Action::Decline.into(),
            Action::Unset.into(),
            Hint::CLOSE,
        ]
    }

    fn render(
        &self,
        context: &mut RenderContext<'_>,
        area: Rect,
        focus: FocusState,
        _: SharedState<'_>,
    ) {
        self.form.render(context, area, focus);
    }

    fn handle_action(&mut self, action: Action, shared: SharedState<'_>) -> Effect {
        match action {
            Action::SubmitForm => self.submit_values(shared),
            Action::Decline => submit_reply(InteractionReply::No),
            _ => self.form.handle_action(action),
        }
    }

    fn handle_key(&mut self, key: KeyEvent, _: SharedState<'_>) -> Effect {
        self.form.handle_key(key)
    }

    fn handle_paste(&mut self, text: &str) -> Effect {
        self.form.handle_paste(text)
    }

    fn handle_click(&mut self, position: Position, _: SharedState<'_>) -> Effect {
        self.form.handle_click(position);
        Effect::Handled
    }

    fn handle_scroll(&mut self, movement: Action) -> Effect {
        scroll_form(&mut self.form, movement)
    }
}

impl OverlayContent for FormOverlay {
    fn get_preferred_height(&self, available_area: Rect) -> usize {
        self.form
            .get_preferred_height(available_area, FocusState::Focused)
    }
}
