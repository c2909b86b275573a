//! Opens servers and switches between them. An inactive server stays connected, and its calls
//! continue.

use crate::{
    config::{ConfigError, ServerEntry, ServerOverrides, ServerSource},
    engine::CallState,
    model::{CallId, RequestKind, ServerId},
    tui::{
        app::state::App,
        layout::{Navigation, Tab},
        message::{AddServerMessage, Message, ServerMessage},
        overlays::{Overlay, Picker, PickerItem},
        server_view::{DraftSaveMode, ServerView},
    },
};

/// Activates the server of `entry`, and connects to it unless it is open.
pub(crate) fn open_server(app: &mut App, entry: ServerEntry, overrides: ServerOverrides) {
    let Some(connection) = app.engine.find_connection(&entry.name) else {
        return connect_to_server(app, entry, overrides);
    };
    // The name of an unsaved server has its credentials redacted, so two servers may share it.
    let mut settings = entry.settings;
    if let Ok(settings) = &mut settings {
        settings.apply_overrides(&overrides);
    }
    if entry.source == ServerSource::CommandLine && settings != connection.entry.settings {
        app.status.show_warning(
            "That server is open already with other credentials. Save this one under a name.",
        );
        return;
    }
    activate_server(app, connection.id);
}

fn connect_to_server(app: &mut App, entry: ServerEntry, overrides: ServerOverrides) {
    // The engine has closed a server that this one replaces, but its event may still be queued.
    if let Some(server_id) = app
        .servers
        .find_by_name(&entry.name)
        .map(ServerView::get_id)
    {
        remove_server(app, server_id);
    }
    let server_name = entry.name.clone();
    let connection = app.engine.open_connection(entry, overrides);
    let server_id = connection.id;
    app.servers
        .insert_server(ServerView::new(connection.clone()));
    activate_server(app, server_id);

    app.tasks.spawn(async move {
        // A failure arrives as `ServerState::Failed`.
        let _ = connection.connect().await;
        Message::None
    });
    let engine = app.engine.clone();
    app.tasks.spawn(async move {
        ServerMessage::PreferencesLoaded(server_id, engine.load_preferences(&server_name).await)
            .into()
    });
}

fn activate_server(app: &mut App, server_id: ServerId) {
    app.servers.set_active_id(server_id);
    reset_navigation(app);
}

fn reset_navigation(app: &mut App) {
    app.navigation = Navigation::new(Tab::from_catalog_kind(RequestKind::Tool));
}

/// Activates a call's server, and opens it if necessary. Returns `None`, with a warning, if there
/// is no such server.
pub(crate) fn activate_call_server(app: &mut App, state: &CallState) -> Option<ServerId> {
    if let Some(server_id) = app.servers.find_by_call(state).map(ServerView::get_id) {
        if app.servers.get_active_id() != Some(server_id) {
            activate_server(app, server_id);
        }
        return Some(server_id);
    }
    // A call of this session may hold passwords, which must not reach a server of the same name.
    if state.server_id.is_some() {
        app.status
            .show_warning(format!("The server of {} was closed.", state.format_id()));
        return None;
    }
    match app.engine.find_server_entry(&state.server_name) {
        Ok(entry) => open_server(app, entry, ServerOverrides::default()),
        Err(error) => app.status.show_warning(error.to_string()),
    }
    let server = app.servers.get_active()?;
    (server.get_name() == state.server_name).then(|| server.get_id())
}

/// Removes the view and the calls of a server whose connection the engine has closed. The calls
/// stay in history.
pub(crate) fn remove_server(app: &mut App, server_id: ServerId) {
    if app.servers.get_active_id() == Some(server_id) {
        reset_navigation(app);
    }
    if let Some(mut server) = app.servers.remove_server(server_id) {
        server.save_drafts(&app.engine, DraftSaveMode::Changed);
    }
    let call_ids: Vec<CallId> = app
        .calls
        .iter_calls()
        .filter(|(state, _)| state.server_id == Some(server_id))
        .map(|(state, _)| state.id)
        .collect();
    for call_id in call_ids {
        app.remove_call(call_id);
    }
}

pub(crate) fn show_server_picker(app: &mut App, overrides: &ServerOverrides) {
    let (entries, errors) = app.engine.list_server_entries();
    record_config_errors(app, &errors);
    let mut items = build_server_items(app, entries, overrides);
    items.push(PickerItem::new(
        "Add a server…",
        "by its URL or its command",
        AddServerMessage::PromptForTarget,
    ));
    app.open_overlay(Overlay::new("Servers", Picker::new(items)));
}

pub(crate) fn record_config_errors(app: &mut App, errors: &[ConfigError]) {
    for error in errors {
        app.status.record_warning(error.to_string());
    }
}

/// Builds an item for each of `entries`, and for each open server that is not among them.
pub(crate) fn build_server_items(
    app: &App,
    mut entries: Vec<ServerEntry>,
    overrides: &ServerOverrides,
) -> Vec<PickerItem> {
    for server in app.servers.iter() {
        if entries.iter().all(|entry| entry.name != server.get_name()) {
            entries.push(server.connection.entry.clone());
        }
    }
    let build_item = |entry: ServerEntry| {
        let prefix = if app.servers.find_by_name(&entry.name).is_some() {
            "open · "
        } else {
            ""
        };
        let source = entry.describe_source(app.engine.get_environment());
        let detail = format!("{prefix}{source} · {}", entry.describe_target());
        PickerItem::new(
            entry.name.clone(),
            detail,
            ServerMessage::Open(entry, overrides.clone()),
        )
    };
    entries.into_iter().map(build_item).collect()
}
