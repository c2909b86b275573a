//! Manages the active server's connection: restart, sign-in, sign-out and the log level.

use std::sync::Arc;

use crate::{
    engine::{ConnectError, Connection, ServerState, SignOutOutcome},
    model::ServerId,
    tui::{
        app::state::App,
        message::{Message, ServerMessage},
        overlays::{Overlay, Picker, PickerItem},
    },
};

const LOG_LEVELS: [&str; 8] = [
    "debug",
    "info",
    "notice",
    "warning",
    "error",
    "critical",
    "alert",
    "emergency",
];

fn get_active_connection(app: &App) -> Option<Arc<Connection>> {
    Some(app.servers.get_active()?.connection.clone())
}

/// Reloads the selected tab's catalog entries, or restarts the connection if it is not ready.
pub(crate) fn refresh_catalog(app: &mut App) {
    if let Some(kind) = app.get_catalog_kind()
        && let Some(server) = app.servers.get_active()
        && matches!(server.state, ServerState::Ready(_))
    {
        server.connection.reload_catalog(kind);
    } else {
        restart_connection(app);
    }
}

pub(crate) fn restart_connection(app: &mut App) {
    if let Some(connection) = get_active_connection(app) {
        app.tasks.spawn(async move {
            // A failure arrives as `ServerState::Failed`.
            let _ = connection.restart().await;
            Message::None
        });
    }
}

pub(crate) fn sign_in(app: &mut App) {
    if let Some(connection) = get_active_connection(app) {
        app.tasks.spawn(async move {
            match Box::pin(connection.force_sign_in()).await {
                // A server that lists its tools anonymously stays ready after a failed sign-in.
                Err(error @ ConnectError::SignIn(_)) => Message::ShowWarning(error.to_string()),
                // Any other failure arrives as `ServerState::Failed`.
                _ => Message::None,
            }
        });
    }
}

pub(crate) fn sign_out(app: &mut App) {
    if let Some(connection) = get_active_connection(app) {
        app.tasks.spawn(async move {
            Message::from_result(connection.sign_out().await, |outcome| {
                ServerMessage::SignedOut(connection.id, outcome)
            })
        });
    }
}

pub(crate) fn finish_sign_out(app: &mut App, server_id: ServerId, outcome: &SignOutOutcome) {
    if let Some(server) = app.servers.get_mut(server_id) {
        server.state = ServerState::Closed("you have signed out".into());
    }
    if matches!(outcome, SignOutOutcome::NotRevoked(_)) {
        app.status.show_warning(outcome.format_message());
    }
}

pub(crate) fn show_log_level_picker(app: &mut App) {
    let Some(server_id) = app.servers.get_active_id() else {
        return;
    };
    let items = LOG_LEVELS
        .map(|level| PickerItem::new(level, "", ServerMessage::SetLogLevel(server_id, level)));
    app.open_overlay(Overlay::new("Log level", Picker::new(items.into())));
}

pub(crate) fn set_log_level(app: &mut App, server_id: ServerId, level: &'static str) {
    let Some(connection) = app.engine.get_connection(server_id) else {
        return;
    };
    app.tasks.spawn(async move {
        Message::from_result(connection.set_log_level(level).await, |()| {
            Message::ShowInfo(format!("Log messages from {level} up go to the Wire tab."))
        })
    });
}
