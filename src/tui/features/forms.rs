//! Opens and fills forms, and runs the pickers and prompts that a form requests.

use crate::{
    model::{Json, RecordId, Request, ValueOrigin},
    tui::{
        action::Action,
        app::state::App,
        layout::{Focus, Navigation, Tab},
        message::FormMessage,
        overlays::{Overlay, Picker, PickerItem, TextPrompt},
        panes::form::FormPane,
        widgets::TextEditor,
    },
};

/// Focuses the form of the entry that `request` names. Returns `false`, with a warning, if the
/// active server does not list it.
pub(crate) fn open_form(app: &mut App, request: &Request) -> bool {
    if !app
        .servers
        .get_active_mut()
        .is_some_and(|server| server.select_entry(request))
    {
        app.status
            .show_warning(format!("This server does not list {}.", request.name));
        return false;
    }
    app.overlays.close_all();
    app.navigation = Navigation::new(Tab::from_catalog_kind(request.kind));
    app.navigation.focus = Focus::Form;
    true
}

pub(crate) fn reset_selected_form(app: &mut App) {
    if let Some(kind) = app.get_catalog_kind()
        && let Some(server) = app.servers.get_active_mut()
    {
        server.reset_selected_form(kind);
    }
}

/// Merges `arguments` from the result of `record_id` into the selected form. Focuses the first
/// missing field, or else the field of `argument`.
pub(crate) fn fill_form(
    app: &mut App,
    arguments: &Json,
    argument: &str,
    record_id: Option<RecordId>,
    origins: &[ValueOrigin],
) {
    let Some(form) = app.get_selected_form_mut() else {
        return;
    };
    let origin_label =
        record_id.map_or_else(|| "a result".into(), |record_id| format!("#{record_id}"));
    if !form.merge_arguments(arguments, &origin_label) {
        app.status.show_warning(
            "Nothing was filled in: the JSON here does not parse. Fix or reset it first.",
        );
        return;
    }
    form.origins.extend_from_slice(origins);
    form.is_edited = true;
    form.focus_missing_field(argument);
}

/// Displays the selected call's arguments in its form, so that the submit key repeats that call. An
/// unsent draft is kept instead.
pub(crate) fn load_selected_call_into_form(app: &mut App) {
    let Some(state) = app.get_catalog_kind().and(app.get_selected_call()).cloned() else {
        return;
    };
    let request = app
        .engine
        .remove_idempotency_key(&state, state.get_original_request());
    if !app
        .servers
        .get_active_mut()
        .is_some_and(|server| server.select_entry(&state.request))
    {
        return;
    }
    app.navigation.tab = Tab::from_catalog_kind(request.kind);
    let Some(form) = app.get_selected_form_mut() else {
        return;
    };
    if form.is_edited {
        let edit_key = app.keymap.get_key_label(Action::EditArguments);
        app.status.show_info(format!(
            "The form keeps its unsent draft. {edit_key} replaces it with the arguments of {}.",
            state.format_id()
        ));
        return;
    }
    // A value that history has redacted stays in the form, where validation rejects it.
    let (current_arguments, _) = form.to_arguments();
    if current_arguments != request.arguments {
        form.load_arguments(&request.arguments);
    }
    form.origins = state.detail.origins;
    form.is_edited = false;
}

pub(crate) fn show_choice_picker(app: &mut App, labels: Vec<String>) {
    let focused_field = app
        .get_active_form_mut()
        .and_then(|form| form.get_focused_field());
    let title = focused_field.map_or_default(|(row, _)| row.label.clone());
    let items = labels
        .into_iter()
        .enumerate()
        .map(|(index, label)| PickerItem::new(label, "", FormMessage::SelectChoice(index)))
        .collect();
    app.open_overlay(Overlay::new(title, Picker::new(items)));
}

pub(crate) fn select_choice(app: &mut App, index: usize) {
    if let Some(form) = app.get_active_form_mut() {
        form.select_choice(index);
    }
}

pub(crate) fn prompt_for_map_key(
    app: &mut App,
    initial_text: &str,
    to_message: fn(String) -> FormMessage,
) {
    let prompt = TextPrompt::new("", TextEditor::new(initial_text), to_message);
    app.open_overlay(Overlay::new("Key", prompt));
}

/// Adds or renames a map's key with `edit`, which returns `false` if `key` exists.
pub(crate) fn set_map_key(app: &mut App, key: &str, edit: fn(&mut FormPane, &str) -> bool) {
    if let Some(form) = app.get_active_form_mut()
        && !edit(form, key)
    {
        app.status
            .show_warning(format!("The map already has the key {key}."));
    }
}
