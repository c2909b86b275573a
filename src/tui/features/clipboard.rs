//! Copies and pastes text. A value that is pasted into a form keeps the result path that it was
//! copied from, so that a saved flow can refer to it.

use super::filter;
use crate::{
    model::{ValueOrigin, text},
    tui::{
        action::{Action, KeyContext},
        app::state::{App, CopiedText, TerminalRequest},
        effect::Effect,
        message::Message,
    },
};

/// Copies `text`. `paths` has each copied value, and its path in the focused call's result.
pub(crate) fn copy_text(
    app: &mut App,
    text: String,
    description: &str,
    paths: Vec<(String, String)>,
) {
    let origins = match app.get_origin_record_id() {
        Some(record_id) => paths
            .into_iter()
            .map(|(value, path)| ValueOrigin {
                value,
                record_id,
                path,
            })
            .collect(),
        None => Vec::new(),
    };
    // `description` may be a truncated value, in which the redactor would not find a credential.
    if app.engine.get_redactor().contains_credential(&text) {
        app.status
            .show_info("Copied the original, with its credential");
    } else {
        app.status.show_info(format!("Copied {description}"));
    }
    app.terminal_requests
        .push(TerminalRequest::Copy(text.clone()));
    app.clipboard = CopiedText { text, origins };
}

pub(crate) fn copy_call_command(app: &mut App) {
    if let Some(state) = app.get_selected_call() {
        let command = app.engine.format_call_command(state);
        copy_text(app, command, "the command", Vec::new());
    }
}

/// Warns that the terminal may have dropped a copy of `byte_count` bytes.
pub(crate) fn warn_about_truncation(app: &mut App, byte_count: usize) {
    let size = text::format_bytes(byte_count);
    let paste_key = app.keymap.get_key_label(Action::Paste);
    let export_key = app.keymap.get_key_label(Action::Export);
    app.status.show_warning(format!(
        "Copied {size}, which the terminal may drop. {paste_key} pastes it in a form, and \
         {export_key} saves a file."
    ));
}

/// Handles a bracketed paste. A terminal sends each line break as CR, so text that was copied in
/// mcpdesk is replaced by the exact original.
pub(crate) fn paste_from_terminal(app: &mut App, text: &str) -> Effect {
    let text = normalize_line_endings(text);
    if text == normalize_line_endings(&app.clipboard.text) {
        return paste_copied_text(app);
    }
    paste_text(app, &text)
}

/// Pastes the last text that was copied in mcpdesk.
pub(crate) fn paste_copied_text(app: &mut App) -> Effect {
    if app.get_key_contexts().contains(&KeyContext::Form) {
        let origins = app.clipboard.origins.clone();
        if let Some(form) = app.get_active_form_mut() {
            form.origins.extend(origins);
        }
    }
    let text = app.clipboard.text.clone();
    paste_text(app, &text)
}

fn paste_text(app: &mut App, text: &str) -> Effect {
    if app.navigation.filter_editor.is_some() {
        return filter::handle_paste(app, text);
    }
    match app.update_focused_component(|component, _| component.handle_paste(text)) {
        Effect::Ignored => Effect::Emit(Message::ShowInfo(
            "This pane does not accept pasted text. Open a form first.".into(),
        )),
        effect => effect,
    }
}

fn normalize_line_endings(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}
