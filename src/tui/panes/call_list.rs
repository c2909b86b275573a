//! The list of the calls that this session made to one server.

use ratatui::layout::{Position, Rect};

use crate::{
    engine::CallState,
    model::{CallId, Progress},
    tui::{
        action::{Action, KeyContext},
        component::{Component, Hint, SharedState, build_navigation_contexts, build_pane_hints},
        effect::Effect,
        message::CallMessage,
        panes::call::get_status_symbol,
        theme::StyleRole,
        widgets::{FocusState, ListCursor, RenderContext},
    },
};

/// Displays the newest call at the top. The call at the cursor is the one in the result pane.
#[derive(Default)]
pub(crate) struct CallListPane {
    /// Oldest first.
    call_ids: Vec<CallId>,
    cursor: ListCursor,
}

impl CallListPane {
    pub(crate) fn get_call_count(&self) -> usize {
        self.call_ids.len()
    }

    pub(crate) fn get_selected_id(&self) -> Option<CallId> {
        self.iter_newest_first().nth(self.cursor.index)
    }

    pub(crate) fn iter_newest_first(&self) -> impl Iterator<Item = CallId> {
        self.call_ids.iter().rev().copied()
    }

    /// Adds a call at the top, and keeps the cursor on its call.
    pub(crate) fn add_call(&mut self, call_id: CallId) {
        if !self.call_ids.is_empty() {
            self.cursor.index += 1;
        }
        self.call_ids.push(call_id);
    }

    pub(crate) fn select_newest_call(&mut self) {
        self.cursor.index = 0;
    }

    /// Returns `false` if `action` is not a vertical movement.
    pub(crate) fn move_cursor(&mut self, action: Action) -> bool {
        self.cursor.move_cursor(action, self.call_ids.len())
    }
}

fn render_call(context: &mut RenderContext<'_>, row: Rect, state: &CallState) {
    let progress = match state.progress.as_ref().and_then(Progress::get_fraction) {
        Some(fraction) => format!("{:.0}% ", fraction * 100.0),
        None if state.is_active() && state.duration.is_none() => {
            format!("{}s ", state.get_elapsed().as_secs())
        }
        None => String::new(),
    };
    let row = context.draw_text_right(row, StyleRole::Muted, &progress);
    let spans = [
        (StyleRole::Muted, format!(" {} ", state.format_id()).into()),
        get_status_symbol(state),
        (StyleRole::Text, format!(" {}", state.request.name).into()),
    ];
    context.draw_line(row, &spans);
}

impl Component for CallListPane {
    fn get_key_contexts(&self) -> Vec<KeyContext> {
        build_navigation_contexts(&[KeyContext::Call])
    }

    fn get_hints(&self, _: SharedState<'_>) -> Vec<Hint> {
        build_pane_hints(&[
            Action::Open,
            Action::Cancel,
            Action::EditArguments,
            Action::CopyCommand,
            Action::Details,
        ])
    }

    fn render(
        &self,
        context: &mut RenderContext<'_>,
        area: Rect,
        focus: FocusState,
        shared: SharedState<'_>,
    ) {
        let list_area = context.draw_border(area, &[(StyleRole::Heading, "Calls".into())], focus);
        let call_count = self.call_ids.len();
        for (index, row) in self.cursor.iter_visible_rows(list_area, call_count) {
            if let Some(state) = shared
                .calls
                .get_state(self.call_ids[call_count - 1 - index])
            {
                render_call(context, row, state);
            }
            if index == self.cursor.index {
                context.highlight_row(row, focus);
            }
        }
    }

    fn handle_action(&mut self, action: Action, _: SharedState<'_>) -> Effect {
        if !self.move_cursor(action) {
            return Effect::Ignored;
        }
        Effect::emit_message(CallMessage::SelectionChanged)
    }

    fn handle_click(&mut self, position: Position, _: SharedState<'_>) -> Effect {
        self.cursor.handle_click(position, self.call_ids.len());
        Effect::emit_message(CallMessage::SelectionChanged)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn adding_a_call_keeps_the_selection() {
        let mut pane = CallListPane::default();
        assert_eq!(pane.get_selected_id(), None);
        for id in 1..=3 {
            pane.add_call(CallId(id));
            assert_eq!(pane.get_selected_id(), Some(CallId(1)));
        }
        pane.select_newest_call();
        assert_eq!(pane.get_selected_id(), Some(CallId(3)));
        pane.move_cursor(Action::Down);
        assert_eq!(pane.get_selected_id(), Some(CallId(2)));
    }
}
