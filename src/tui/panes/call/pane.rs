//! The view state of one call. The call's state and result are borrowed from the `CallStore`.

use std::sync::Arc;

use ratatui::layout::{Margin, Position, Rect};

use super::{notices::CallNotices, source::ResultSource, title::build_title};
use crate::{
    engine::{CallState, CallStore, HistoryError},
    model::{CallId, Progress, redaction::Redactor},
    profile::ServerMetadata,
    result::{CallResult, TextFormat},
    tui::{
        action::{Action, KeyContext},
        component::{Component, Hint, SharedState, build_navigation_contexts, build_pane_hints},
        effect::Effect,
        panes::result::{ResultView, ViewMode},
        theme::StyleRole,
        widgets::{FocusState, RenderContext, split_off_top},
    },
};

/// The hints for the call's next step follow this many hints of the result view.
const LEADING_VIEW_HINT_COUNT: usize = 3;

/// Whether the call's result is in the `CallStore`.
pub(crate) enum ResultAvailability {
    Loaded,
    Evicted,
    /// A task is reading the evicted result from history.
    Reloading,
    ReloadFailed(HistoryError),
}

pub(crate) struct CallPane {
    pub source: ResultSource,
    pub view: ResultView,
    pub metadata: Arc<ServerMetadata>,
    pub availability: ResultAvailability,
    /// The number of pages that the user requested while the call was active.
    pub queued_page_count: usize,
    call_id: CallId,
    redactor: Redactor,
    /// Whether the view has handled input, and so may have a cursor, marks, a sort or a filter.
    has_handled_input: bool,
}

impl CallPane {
    /// Creates a pane without a result. [`Self::sync_result`] attaches it.
    pub(crate) fn new(call_id: CallId, metadata: Arc<ServerMetadata>, redactor: Redactor) -> Self {
        Self {
            source: ResultSource::new(call_id),
            view: ResultView::new(metadata.clone()),
            metadata,
            availability: ResultAvailability::Evicted,
            queued_page_count: 0,
            call_id,
            redactor,
            has_handled_input: false,
        }
    }

    /// Returns whether dropping the pane would lose something that the user did.
    pub(crate) fn has_user_state(&self) -> bool {
        self.has_handled_input
            || self.queued_page_count > 0
            || self.source.get_text_format().is_some()
    }

    /// Returns the view and its result, for a change on the user's behalf.
    pub(crate) fn edit_view<'a>(
        &'a mut self,
        calls: &'a CallStore,
    ) -> Option<(&'a mut ResultView, &'a CallResult)> {
        self.has_handled_input = true;
        Some((&mut self.view, self.source.get_result(calls)?))
    }

    /// Overrides the detected format. This resets the view, whose state refers to other rows.
    pub(crate) fn set_text_format(&mut self, text_format: Option<TextFormat>, calls: &CallStore) {
        self.source.set_text_format(text_format);
        self.view = ResultView::new(self.metadata.clone());
        self.sync_result(calls);
    }

    /// Drops all references to the result and all data derived from it, but no user state.
    pub(crate) fn release_result(&mut self) {
        self.view.release_result();
        self.source.release_result();
    }

    /// Returns whether the result is being reloaded from history, or parsed as another format.
    pub(crate) fn is_waiting_for_result(&self) -> bool {
        match self.availability {
            ResultAvailability::Loaded => self.source.is_waiting_for_reparse(),
            ResultAvailability::Evicted | ResultAvailability::Reloading => true,
            ResultAvailability::ReloadFailed(_) => false,
        }
    }

    /// Updates the view after the call's result has changed, been evicted or been restored.
    pub(crate) fn sync_result(&mut self, calls: &CallStore) {
        if calls.get_result(self.call_id).is_none() {
            if matches!(self.availability, ResultAvailability::Loaded) {
                self.availability = ResultAvailability::Evicted;
            }
            return self.release_result();
        }
        self.availability = ResultAvailability::Loaded;
        let Some(result) = self.source.get_result(calls) else {
            return;
        };
        self.view.sync_result(result);
        if calls
            .get_state(self.call_id)
            .is_some_and(|state| !state.is_active())
        {
            self.view.finish_loading();
        }
    }

    /// Allows another attempt to reload the result.
    pub(crate) fn clear_reload_error(&mut self) {
        if matches!(self.availability, ResultAvailability::ReloadFailed(_)) {
            self.availability = ResultAvailability::Evicted;
        }
    }

    /// Passes input to the view, if the result is in memory.
    fn update_view(
        &mut self,
        shared: SharedState<'_>,
        update: impl FnOnce(&mut ResultView, &CallResult) -> Effect,
    ) -> Effect {
        let Some(result) = self.source.get_result(shared.calls) else {
            return Effect::Ignored;
        };
        let effect = update(&mut self.view, result);
        self.has_handled_input |= !matches!(effect, Effect::Ignored);
        effect
    }

    /// Formats the text format, if there is one, and the cursor position.
    fn format_position(&self, result: &CallResult) -> String {
        let position = self.view.format_position(result);
        match (self.source.get_text_format(), result.get_format()) {
            (Some(chosen), _) => format!("parsed as {} · {position}", chosen.get_label()),
            (None, Some(detected)) => format!("{} · {position}", detected.get_label()),
            (None, None) => position,
        }
    }

    /// Explains why there is no result to display.
    fn format_placeholder(
        &self,
        state: &CallState,
        shared: SharedState<'_>,
    ) -> (StyleRole, String) {
        let text = match &self.availability {
            ResultAvailability::ReloadFailed(error) => {
                return (
                    StyleRole::Error,
                    format!("Cannot reload the result from history: {error}"),
                );
            }
            ResultAvailability::Evicted | ResultAvailability::Reloading => {
                "Loading the result from history…".to_owned()
            }
            ResultAvailability::Loaded if self.source.is_waiting_for_reparse() => {
                "Parsing the result…".to_owned()
            }
            ResultAvailability::Loaded if state.is_active() => {
                let cancel_key = shared.keymap.get_key_label(Action::Cancel);
                format!("Waiting for the response. {cancel_key} cancels.")
            }
            ResultAvailability::Loaded => {
                let edit_key = shared.keymap.get_key_label(Action::EditArguments);
                format!("{edit_key} puts its arguments in the form.")
            }
        };
        (StyleRole::Muted, text)
    }
}

/// Returns the actions that continue a call in this state.
fn get_next_step_actions(state: &CallState) -> &'static [Action] {
    if state.is_active() {
        &[Action::Cancel]
    } else if state.detail.next_page.is_some() {
        &[Action::NextPage, Action::AllPages]
    } else if state.detail.follow_up.is_some() {
        &[Action::FollowUp]
    } else if state.status.is_success() {
        &[]
    } else {
        &[Action::EditArguments]
    }
}

#[expect(
    clippy::cast_possible_truncation,
    clippy::cast_sign_loss,
    reason = "fraction is in 0..=1, and the bar rounds down"
)]
fn render_progress_bar(context: &mut RenderContext<'_>, row: Rect, fraction: f64) {
    let filled_width = (f64::from(row.width) * fraction) as usize;
    let empty_width = usize::from(row.width) - filled_width;
    let row = context.draw_text(row, StyleRole::Accent, &"█".repeat(filled_width));
    context.draw_text(row, StyleRole::Muted, &"░".repeat(empty_width));
}

impl Component for CallPane {
    fn get_key_contexts(&self) -> Vec<KeyContext> {
        build_navigation_contexts(&[self.view.get_key_contexts(), &[KeyContext::Call]].concat())
    }

    fn get_hints(&self, shared: SharedState<'_>) -> Vec<Hint> {
        let mut actions = match self.source.get_result(shared.calls) {
            Some(result) if !result.pages.is_empty() => self.view.get_hints(result),
            _ => Vec::new(),
        };
        if let Some(state) = shared.calls.get_state(self.call_id) {
            let index = actions.len().min(LEADING_VIEW_HINT_COUNT);
            actions.splice(index..index, get_next_step_actions(state).iter().copied());
        }
        actions.extend([Action::Details, Action::CopyCommand, Action::Zoom]);
        build_pane_hints(&actions)
    }

    fn render(
        &self,
        context: &mut RenderContext<'_>,
        area: Rect,
        focus: FocusState,
        shared: SharedState<'_>,
    ) {
        let Some(state) = shared.calls.get_state(self.call_id) else {
            return;
        };
        let result = self.source.get_result(shared.calls);
        let table_view = result.and_then(|result| self.view.get_table_view(result));
        let row_count = match table_view {
            Some((_, table)) => Some(table.len()),
            // The state counts the rows of the detected format.
            None if self.source.get_text_format().is_some() => None,
            None => state.row_count,
        };
        let title = build_title(state, table_view, row_count, area.width.into());
        let inner_area = context.draw_border(area, &title, focus);
        let mut content_area = inner_area.inner(Margin::new(1, 0));
        let content_height = usize::from(content_area.height);
        let notices = CallNotices::new(state, result, &self.view, &self.redactor, shared.keymap);

        let Some(result) = result.filter(|result| !result.pages.is_empty()) else {
            notices.render(context, &mut content_area, content_height);
            if let Some(fraction) = state.progress.as_ref().and_then(Progress::get_fraction) {
                render_progress_bar(context, split_off_top(&mut content_area, 1), fraction);
            }
            let (style_role, placeholder) = self.format_placeholder(state, shared);
            context.draw_paragraph(&mut content_area, style_role, &placeholder, 2);
            return;
        };
        notices.render(context, &mut content_area, content_height * 2 / 5);
        if self.view.get_mode() == ViewMode::Table {
            // A table draws its row marks in the left padding.
            content_area.x = inner_area.x;
            content_area.width = inner_area.width.saturating_sub(1);
        }
        self.view.render(context, content_area, focus, result);
        context.draw_border_footer(area, &self.format_position(result));
    }

    fn handle_action(&mut self, action: Action, shared: SharedState<'_>) -> Effect {
        self.update_view(shared, |view, result| view.handle_action(action, result))
    }

    fn handle_click(&mut self, position: Position, shared: SharedState<'_>) -> Effect {
        self.update_view(shared, |view, result| view.handle_click(position, result))
    }

    fn set_filter(&mut self, text: &str, shared: SharedState<'_>) -> Effect {
        self.update_view(shared, |view, result| view.set_filter(text, result))
    }

    fn should_defer_action(&self, action: Action) -> bool {
        if !self.is_waiting_for_result() {
            return matches!(self.availability, ResultAvailability::Loaded)
                && self.view.should_defer_action(action);
        }
        let context = action.get_binding().context;
        matches!(
            context,
            KeyContext::Result | KeyContext::Table | KeyContext::Tree
        ) || matches!(action, Action::Open | Action::Filter)
            || action.is_cursor_movement()
    }

    fn should_defer_unbound_key(&self) -> bool {
        self.is_waiting_for_result()
    }
}
