//! Applies the engine's events, and starts the features that follow from them.

use super::{
    state::{App, TerminalRequest},
    visible_panes::sync_call_pane,
};
use crate::{
    engine::{CallEvent, CallState, EngineEvent, PreviousState, ServerState},
    model::{CallId, CallStatus, ServerId},
    tui::{
        features::{
            conversation, edit_call, history, open_server, paging, pins, recent_results, resources,
            suggestions,
        },
        layout::Focus,
        theme::StyleRole,
    },
};

pub(super) fn handle_engine_event(app: &mut App, event: EngineEvent) {
    match event {
        EngineEvent::Server(server_id, state) => handle_server_state(app, server_id, state),
        EngineEvent::ServerRemoved(server_id) => open_server::remove_server(app, server_id),
        EngineEvent::Call(event) => handle_call_event(app, event),
        EngineEvent::Interaction(interaction) => app.interactions.pending.push_back(interaction),
        // The event only wakes the app, which drops cancelled interactions after every update.
        EngineEvent::InteractionCancelled => {}
        EngineEvent::ResourceUpdated { server_id, uri } => {
            resources::handle_resource_update(app, server_id, uri);
        }
        EngineEvent::PinUpdate(server_id, update) => {
            pins::apply_pin_update(app, server_id, &update);
        }
        EngineEvent::Warning(warning) => app.status.record_warning(warning),
    }
}

fn handle_server_state(app: &mut App, server_id: ServerId, state: ServerState) {
    let is_active = app.servers.get_active_id() == Some(server_id);
    let kind_in_use = app
        .get_catalog_kind()
        .filter(|_| is_active && app.navigation.focus != Focus::List);
    let Some(server) = app.servers.get_mut(server_id) else {
        return;
    };
    let unlisted_name = match &state {
        ServerState::Ready(metadata) => server.set_metadata(metadata, kind_in_use),
        _ => None,
    };
    server.state = state;
    if is_active
        && let Some(prefill) = server
            .pending_prefill
            .take_if(|prefill| server.metadata.find_entry(prefill.get_request()).is_some())
    {
        edit_call::apply_prefill(app, prefill);
    }
    if let Some(name) = unlisted_name {
        app.status
            .show_warning(format!("The server has stopped listing {name}."));
    }
}

fn handle_call_event(app: &mut App, event: CallEvent) {
    let Some(change) = app.calls.apply_event(event) else {
        return;
    };
    let call_id = change.call_id;
    sync_call_pane(app, call_id);
    let Some(previous) = change.previous else {
        return handle_restored_run(app, call_id);
    };
    let Some(state) = app.calls.get_state(call_id) else {
        return;
    };
    let is_record_changed =
        previous.status != state.status || previous.record_id != state.record_id;
    if change.has_finished {
        let state = state.clone();
        handle_finished_call(app, &state, previous);
    }
    if is_record_changed && app.navigation.tab.is_history() {
        history::reload_history(app);
    }
}

/// Lists a run that an earlier session left unfinished.
fn handle_restored_run(app: &mut App, call_id: CallId) {
    let Some(state) = app.calls.get_state(call_id) else {
        return;
    };
    if let Some(server) = state
        .server_id
        .and_then(|server_id| app.servers.get_mut(server_id))
    {
        server.call_list.add_call(call_id);
    }
    app.status.show_info(format!(
        "Resumed polling {} {}.",
        state.format_id(),
        state.request.name
    ));
}

fn handle_finished_call(app: &mut App, state: &CallState, previous: PreviousState) {
    if let Some(server_id) = state.server_id {
        if state.detail.was_accepted
            && let Some(server) = app.servers.get_mut(server_id)
        {
            server.delete_draft(&app.engine, &state.request);
        }
        if state.detail.conversation_id.is_some() {
            recent_results::load_recent_calls(app, server_id);
        }
    }
    conversation::update_transcript(app, state.id);
    suggestions::refresh_suggestions(app);
    paging::load_queued_pages(app, state);
    announce_finished_call(app, state, previous);
}

/// Shows the outcome of a run, and of a call that is not on screen. A run also rings the bell.
fn announce_finished_call(app: &mut App, state: &CallState, previous: PreviousState) {
    let was_run = previous.status == CallStatus::Running
        || (previous.status.is_active() && !state.detail.timeline.is_empty());
    if was_run {
        app.terminal_requests.push(TerminalRequest::Bell);
    } else if app.get_selected_call_id() == Some(state.id) || !app.overlays.is_empty() {
        return;
    }
    let mut message = format!(
        "{} {} {} {}",
        state.format_id(),
        state.request.name,
        state.status.get_symbol(),
        state.describe_status()
    );
    if let Some(reasons) = state.describe_reasons() {
        message = format!("{message}: {reasons}");
    }
    app.status
        .show_message(StyleRole::from_status(state.status), message);
}
