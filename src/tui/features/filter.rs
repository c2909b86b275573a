//! Edits the filter of the focused component in the footer.

use crossterm::event::{KeyCode, KeyEvent};

use crate::tui::{
    action::Action, app::state::App, effect::Effect, layout::Focus, message::Message,
    widgets::TextEditor,
};

pub(crate) fn open_filter_editor(app: &mut App) -> Effect {
    // The call list has no filter, so the key filters the catalog above it.
    if app.navigation.focus == Focus::Calls && app.overlays.is_empty() {
        app.navigation.focus = Focus::List;
    }
    app.navigation.filter_editor = Some(TextEditor::default());
    set_filter(app, "")
}

pub(crate) fn set_filter(app: &mut App, text: &str) -> Effect {
    app.update_focused_component(|component, shared| component.set_filter(text, shared))
}

/// Handles a key while the filter editor is open. `action` is the key's global binding.
pub(crate) fn handle_key(app: &mut App, key: KeyEvent, action: Option<Action>) -> Effect {
    let run_action = |action| Effect::Emit(Message::RunAction(action));
    match (key.code, action) {
        (_, Some(Action::Back)) => {
            app.navigation.filter_editor = None;
            set_filter(app, "")
        }
        (KeyCode::Enter, None) => {
            app.navigation.filter_editor = None;
            if is_catalog_focused(app) {
                run_action(Action::Open)
            } else {
                Effect::Handled
            }
        }
        (KeyCode::Up, _) => run_action(Action::Up),
        (KeyCode::Down, _) => run_action(Action::Down),
        (_, Some(action)) => {
            app.navigation.filter_editor = None;
            run_action(action)
        }
        (_, None) => edit_filter(app, |editor| editor.handle_key(key)),
    }
}

/// Inserts the first line of `text` into the filter editor.
pub(crate) fn handle_paste(app: &mut App, text: &str) -> Effect {
    edit_filter(app, |editor| {
        editor.insert_text(text.lines().next().unwrap_or_default());
        true
    })
}

/// Calls `edit`, and applies the filter if that returns `true` for a changed text.
fn edit_filter(app: &mut App, edit: impl FnOnce(&mut TextEditor) -> bool) -> Effect {
    let Some(editor) = &mut app.navigation.filter_editor else {
        return Effect::Ignored;
    };
    if !edit(editor) {
        return Effect::Handled;
    }
    let text = editor.get_text();
    set_filter(app, &text)
}

fn is_catalog_focused(app: &App) -> bool {
    app.overlays.is_empty()
        && app.navigation.focus == Focus::List
        && app.get_catalog_kind().is_some()
}
