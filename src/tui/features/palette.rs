//! The command palette: one searchable list of actions, catalog entries and servers.

use super::open_server;
use crate::{
    config::{ConfigError, ServerEntry, ServerOverrides},
    model::{Json, Request, RequestKind},
    tui::{
        action::{Action, BINDINGS, KeyContext},
        app::state::App,
        message::{FormMessage, Message, SendMessage, ServerMessage, ValueMessage},
        overlays::{Overlay, OverlayKind, Picker, PickerItem},
        server_view::ServerView,
    },
};

pub(crate) fn show_palette(app: &mut App) {
    let mut items = build_action_items(app);
    if let Some(server) = app.servers.get_active() {
        add_preference_items(&mut items, server);
        add_catalog_items(&mut items, server);
    }
    app.open_overlay(Overlay::new("Palette", Picker::new(items)).with_kind(OverlayKind::Palette));

    // Discovery reads other clients' config files, some of which are megabytes long.
    let engine = app.engine.clone();
    app.tasks.spawn_blocking(move || {
        let (entries, errors) = engine.list_server_entries();
        Message::from(ServerMessage::EntriesListed(entries, errors))
    });
}

/// Adds the discovered servers to the palette, if it is still open.
pub(crate) fn add_servers(app: &mut App, entries: Vec<ServerEntry>, errors: &[ConfigError]) {
    open_server::record_config_errors(app, errors);
    let items = open_server::build_server_items(app, entries, &ServerOverrides::default());
    if let Some(overlay) = app.overlays.get_top_mut()
        && overlay.kind == OverlayKind::Palette
        && let Some(picker) = overlay.get_content_mut::<Picker>()
    {
        picker.add_items(items);
        // The task of a palette that was closed must not add them a second time.
        overlay.kind = OverlayKind::General;
    }
}

/// Builds an item for each action that is available, in the order of the key contexts.
fn build_action_items(app: &App) -> Vec<PickerItem> {
    let mut contexts = app.get_key_contexts();
    if !contexts.contains(&KeyContext::Navigation) {
        contexts.push(KeyContext::Navigation);
    }
    let mut items = Vec::new();
    for &context in &contexts {
        for binding in BINDINGS {
            if binding.context == context && is_listed(binding.action, contexts[0]) {
                let keys = app.keymap.get_key_labels(binding.action).join(" ");
                items.push(PickerItem::new(
                    binding.description,
                    keys,
                    Message::RunAction(binding.action),
                ));
            }
        }
    }
    items
}

/// Returns whether `action` is useful in a palette that was opened in `context`.
fn is_listed(action: Action, context: KeyContext) -> bool {
    match action {
        Action::Palette
        | Action::Command
        | Action::ShowKeys
        | Action::NextField
        | Action::FocusNext
        | Action::FocusPrevious
        | Action::Back
        | Action::Open => false,
        Action::Filter | Action::Top | Action::Bottom => context != KeyContext::Form,
        _ => !action.is_cursor_movement(),
    }
}

/// Adds the items that remove a pin or restore a confirmation.
fn add_preference_items(items: &mut Vec<PickerItem>, server: &ServerView) {
    let server_id = server.get_id();
    for argument in server.preferences.pins.keys() {
        let message = ValueMessage::SetPin {
            server_id,
            argument: argument.clone(),
            pin: None,
        };
        items.push(PickerItem::new(format!("Unpin {argument}"), "", message));
    }
    for tool in server.preferences.skip_confirmation.keys() {
        let message = SendMessage::EnableConfirmation(server_id, tool.clone());
        items.push(PickerItem::new(
            format!("Re-enable confirmation for {tool}"),
            "",
            message,
        ));
    }
}

fn add_catalog_items(items: &mut Vec<PickerItem>, server: &ServerView) {
    for kind in RequestKind::ALL {
        for entry in server.metadata.catalog.get_entries(kind).iter() {
            let request = Request {
                kind,
                name: entry.name.clone(),
                arguments: Json::default(),
            };
            let item = PickerItem::new(&entry.name, kind.as_str(), FormMessage::OpenEntry(request));
            items.push(item.with_side_effect(server.metadata.get_side_effect(entry)));
        }
    }
}
