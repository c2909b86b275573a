//! Stops calls, cancels runs and quits.

use super::confirmation;
use crate::{
    engine::{CallError, CallState, find_cancel_confirmation_reason},
    model::{CallId, CallStatus, text},
    tui::{
        app::state::{App, TerminalRequest},
        message::{CallMessage, Message},
        overlays::{Dialog, Overlay, OverlayKind},
    },
};

pub(crate) fn cancel_selected_call(app: &mut App) {
    match app.get_selected_call().cloned() {
        Some(state) if state.status == CallStatus::Running => confirm_run_cancellation(app, &state),
        Some(state) if state.is_active() => stop_call(app, state.id),
        Some(_) => app.status.show_info("There is nothing to cancel."),
        None => {}
    }
}

/// Stops waiting for the selected call if it is active, and otherwise quits. This never calls a
/// tool, so a run continues on the server.
pub(crate) fn interrupt_call_or_quit(app: &mut App) {
    match app.get_selected_call() {
        Some(state) if state.is_active() => stop_call(app, state.id),
        _ => request_quit(app),
    }
}

fn stop_call(app: &mut App, call_id: CallId) {
    if let Some(pane) = app.call_panes.get_pane_mut(call_id) {
        pane.queued_page_count = 0;
    }
    app.engine.stop_call(call_id);
}

fn confirm_run_cancellation(app: &mut App, state: &CallState) {
    let metadata = app.engine.get_call_metadata(state);
    let reason = find_cancel_confirmation_reason(&metadata, state);
    let (Some(reason), Some(request)) = (reason, state.get_cancel_request()) else {
        return cancel_run(app, state.id);
    };
    let Some(server) = app.servers.find_by_call(state) else {
        let error = CallError::ServerNotOpen {
            server_name: state.server_name.clone(),
        };
        return app.status.show_warning(error.to_string());
    };
    let body = confirmation::describe_request(app, server, request, &reason.to_string());
    let dialog = Dialog::new(body, "send", CallMessage::CancelRun(state.id));
    app.open_overlay(Overlay::new(format!("Send {}?", request.name), dialog));
}

pub(crate) fn cancel_run(app: &mut App, call_id: CallId) {
    let Some(state) = app.calls.get_state(call_id) else {
        return;
    };
    let metadata = app.engine.get_call_metadata(state);
    if let Some(rule) = &metadata
        .get_rules(state.request.kind, &state.request.name)
        .run
        && let Some(note) = &rule.cancel_note
    {
        app.status.show_info(note);
    }
    let engine = app.engine.clone();
    app.tasks.spawn(async move {
        Message::from_result(engine.cancel_run(call_id).await, |()| Message::None)
    });
}

/// Quits, with a confirmation if a request awaits its response. A run needs none, since it
/// continues on the server and the next session resumes it.
pub(crate) fn request_quit(app: &mut App) {
    let active_calls = app.calls.iter_active_calls();
    let pending_count = active_calls
        .filter(|state| state.status == CallStatus::Pending)
        .count();
    if pending_count == 0 || app.overlays.is_top_kind(OverlayKind::QuitConfirmation) {
        return app.terminal_requests.push(TerminalRequest::Quit);
    }
    let call_count = text::format_count(pending_count, "call");
    let body = format!("{call_count} still waiting for a response. Quitting cancels.");
    let dialog = Dialog::from_text(body, "quit", Message::Quit);
    app.open_overlay(Overlay::new("Quit?", dialog).with_kind(OverlayKind::QuitConfirmation));
}
