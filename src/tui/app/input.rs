//! Routes keys, pastes and mouse events to the focused component.

use std::time::Duration;

use crossterm::event::{
    Event, KeyCode, KeyEvent, KeyModifiers, MouseButton, MouseEvent, MouseEventKind,
};
use ratatui::layout::Position;
use tokio::time::Instant;

use super::{
    dispatch::{apply_effect, handle_action},
    state::{App, ClickTarget},
    visible_panes::prepare_visible_panes,
};
use crate::tui::{
    action::{Action, KeyContext},
    component::Component,
    effect::Effect,
    features::{clipboard, filter, interaction, navigation},
    keymap::KeyChord,
    layout::Focus,
    panes::call::CallPane,
    server_view::DraftSaveMode,
};

/// A draft is saved this long after the first key that changed it.
const DRAFT_SAVE_DELAY: Duration = Duration::from_millis(300);
const ROWS_PER_WHEEL_STEP: usize = 3;

impl App {
    /// Handles `event`, or queues it until the data that it acts on is ready.
    pub fn enqueue_input(&mut self, event: Event) {
        // The interrupt key bypasses the queue, so that it works whatever the app waits for.
        if find_action(self, &event) == Some(Action::Interrupt) {
            return handle_event(self, event);
        }
        self.input_queue.push_event(event);
        process_input_queue(self);
    }

    /// Applies the text that the external editor saved.
    pub fn handle_editor_result(&mut self, text: String) {
        if let Some(form) = self.get_active_form_mut() {
            form.handle_editor_result(text);
        }
        self.save_drafts(DraftSaveMode::Changed);
    }
}

/// Handles queued events, up to the first one that has to wait.
pub(super) fn process_input_queue(app: &mut App) {
    while app
        .input_queue
        .peek_event()
        .is_some_and(|event| !should_defer_event(app, event))
        && let Some(event) = app.input_queue.pop_event()
    {
        handle_event(app, event);
    }
}

fn find_action(app: &App, event: &Event) -> Option<Action> {
    let key = event.as_key_event().filter(|key| !key.is_release())?;
    app.keymap.find_action(&app.get_key_contexts(), key.into())
}

fn should_defer_event(app: &App, event: &Event) -> bool {
    if app.tasks.has_modal_task() {
        return true;
    }
    match find_action(app, event) {
        _ if app.navigation.filter_editor.is_some() => false,
        // These read the selected call's result, whichever pane has the focus.
        Some(Action::Details | Action::FollowUp | Action::ParseAs) => app
            .get_selected_call_id()
            .and_then(|call_id| app.call_panes.get_pane(call_id))
            .is_some_and(CallPane::is_waiting_for_result),
        Some(action) => app
            .get_focused_component()
            .is_some_and(|component| component.should_defer_action(action)),
        None => {
            event.is_key()
                && app
                    .get_focused_component()
                    .is_some_and(Component::should_defer_unbound_key)
        }
    }
}

fn handle_event(app: &mut App, event: Event) {
    match event {
        Event::Key(key) if !key.is_release() => {
            update_typing_timer(app, &event);
            app.status.clear_message();
            for server in app.servers.iter_mut() {
                server.pending_prefill = None;
            }
            handle_key(app, key);
        }
        Event::Paste(text) => {
            let effect = clipboard::paste_from_terminal(app, &text);
            apply_effect(app, effect);
        }
        Event::Mouse(mouse) => handle_mouse(app, mouse),
        _ => return,
    }
    if app.draft_save_deadline.is_none()
        && app.get_selected_form().is_some_and(|form| form.is_edited)
    {
        app.draft_save_deadline = Some(Instant::now() + DRAFT_SAVE_DELAY);
    }
    interaction::show_next_interaction(app);
    prepare_visible_panes(app);
}

fn update_typing_timer(app: &mut App, event: &Event) {
    let is_text_input = app.navigation.filter_editor.is_some()
        || app.get_key_contexts().contains(&KeyContext::Form);
    if is_text_input && find_action(app, event) != Some(Action::SubmitForm) {
        app.input_queue.start_typing_timer();
    } else {
        app.input_queue.clear_typing_timer();
    }
}

fn handle_key(app: &mut App, key: KeyEvent) {
    let contexts = app.get_key_contexts();
    let action = app.keymap.find_action(&contexts, key.into());
    if action.is_none() && is_escape_prefixed(key, &contexts) {
        handle_key(app, KeyCode::Esc.into());
        handle_key(
            app,
            KeyEvent::new(key.code, key.modifiers - KeyModifiers::ALT),
        );
        return;
    }
    let is_captured = app
        .get_focused_component()
        .is_some_and(Component::is_capturing_keys);
    match action {
        Some(action @ (Action::Interrupt | Action::Suspend)) => handle_action(app, action),
        _ if app.navigation.filter_editor.is_some() => {
            let effect = filter::handle_key(app, key, action);
            apply_effect(app, effect);
        }
        Some(action) if action == Action::Back || !is_captured => handle_action(app, action),
        _ => {
            let effect =
                app.update_focused_component(|component, shared| component.handle_key(key, shared));
            apply_effect(app, effect);
        }
    }
}

/// Returns whether `key` is Esc followed quickly by a character, which a terminal reports as that
/// character with Alt. In a form, Alt+B and Alt+F move by a word instead.
fn is_escape_prefixed(key: KeyEvent, contexts: &[KeyContext]) -> bool {
    let Some(character) = KeyChord::from(KeyEvent::from(key.code)).as_typed_character() else {
        return false;
    };
    let is_word_movement = contexts.contains(&KeyContext::Form) && matches!(character, 'b' | 'f');
    key.modifiers.contains(KeyModifiers::ALT)
        && !key.modifiers.contains(KeyModifiers::CONTROL)
        && !is_word_movement
}

fn handle_mouse(app: &mut App, mouse: MouseEvent) {
    let position = Position::new(mouse.column, mouse.row);
    match mouse.kind {
        MouseEventKind::Down(MouseButton::Left) => handle_click(app, position),
        MouseEventKind::ScrollUp => handle_scroll(app, position, Action::Up, ROWS_PER_WHEEL_STEP),
        MouseEventKind::ScrollDown => {
            handle_scroll(app, position, Action::Down, ROWS_PER_WHEEL_STEP);
        }
        MouseEventKind::ScrollLeft => handle_scroll(app, position, Action::Left, 1),
        MouseEventKind::ScrollRight => handle_scroll(app, position, Action::Right, 1),
        _ => {}
    }
}

fn handle_click(app: &mut App, position: Position) {
    if app.overlays.is_empty() {
        match find_click_target(app, position) {
            Some(ClickTarget::Pane(pane)) => focus_pane(app, pane),
            Some(ClickTarget::Tab(tab)) => return navigation::show_tab(app, tab),
            None => return,
        }
    }
    let effect =
        app.update_focused_component(|component, shared| component.handle_click(position, shared));
    apply_effect(app, effect);
}

fn handle_scroll(app: &mut App, position: Position, movement: Action, repeat_count: usize) {
    if app.overlays.is_empty() {
        let Some(ClickTarget::Pane(pane)) = find_click_target(app, position) else {
            return;
        };
        focus_pane(app, pane);
    }
    match app.update_focused_component(|component, _| component.handle_scroll(movement)) {
        Effect::Ignored => {
            for _ in 0..repeat_count {
                handle_action(app, movement);
            }
        }
        effect => apply_effect(app, effect),
    }
}

fn find_click_target(app: &App, position: Position) -> Option<ClickTarget> {
    let targets = app.click_targets.borrow();
    let (target, _) = targets.iter().find(|(_, area)| area.contains(position))?;
    Some(*target)
}

/// Focuses `pane`, unless a placeholder is displayed instead of it.
fn focus_pane(app: &mut App, pane: Focus) {
    if app.get_pane(pane).is_some() {
        app.navigation.focus = pane;
    }
    app.navigation.filter_editor = None;
}
