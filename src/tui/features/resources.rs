//! Reads linked resources, and follows subscribed ones.

use super::{open_server, send};
use crate::{
    engine::PreparedCall,
    model::{Json, Request, RequestKind, ServerId, uri_template},
    tui::{app::state::App, message::Message},
};

/// A read has no side effect and no arguments, so it needs no validation or confirmation.
fn prepare_read(uri: String) -> PreparedCall {
    PreparedCall::new_unchecked(Request {
        kind: RequestKind::Resource,
        name: uri,
        arguments: Json::default(),
    })
}

/// Reads a resource that the selected call's result links to, from that call's server.
pub(crate) fn read_linked_resource(app: &mut App, uri: String) {
    if let Some(state) = app.get_selected_call().cloned()
        && let Some(server_id) = open_server::activate_call_server(app, &state)
    {
        send::start_and_select_call(app, server_id, prepare_read(uri), Vec::new());
    }
}

/// Subscribes to the selected resource, or unsubscribes from it.
pub(crate) fn toggle_subscription(app: &mut App) {
    let (Some(RequestKind::Resource), Some(server)) =
        (app.get_catalog_kind(), app.servers.get_active())
    else {
        return;
    };
    let (Some(entry), Some(form)) = (
        server.get_selected_entry(RequestKind::Resource),
        app.get_selected_form(),
    ) else {
        return;
    };
    let (arguments, _) = form.to_arguments();
    let uri = uri_template::expand_template(&entry.name, &arguments);
    let connection = server.connection.clone();
    app.tasks.spawn(async move {
        Message::from_result(
            connection.toggle_subscription(&uri).await,
            |is_subscribed| {
                let verb = if is_subscribed {
                    "Subscribed to"
                } else {
                    "Unsubscribed from"
                };
                Message::ShowInfo(format!("{verb} {uri}"))
            },
        )
    });
}

/// Reports that a subscribed resource has changed, and reads it again if it is on screen.
pub(crate) fn handle_resource_update(app: &mut App, server_id: ServerId, uri: String) {
    app.status.show_info(format!("{uri} has changed."));
    let is_on_screen = app
        .get_catalog_kind()
        .and(app.get_selected_call())
        .is_some_and(|state| {
            state.server_id == Some(server_id) && state.request.name == uri && !state.is_active()
        });
    if !is_on_screen {
        return;
    }
    send::start_call(app, server_id, prepare_read(uri), Vec::new());
    if let Some(server) = app.servers.get_mut(server_id) {
        server.call_list.select_newest_call();
    }
}
