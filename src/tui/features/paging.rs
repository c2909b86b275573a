//! Loads further pages of a call, or resumes watching its run.

use super::confirmation;
use crate::{
    engine::{CallError, CallState, PagingConsent},
    model::{CallId, CallStatus, Request, SideEffect},
    tui::{
        app::state::App,
        message::{CallMessage, Message},
        overlays::{Dialog, Overlay},
        theme::StyleRole,
    },
};

/// Requests up to `page_count` further pages of the selected call.
pub(crate) fn request_pages(app: &mut App, page_count: usize) {
    if let Some(state) = app.get_selected_call().cloned() {
        request_call_pages(app, &state, page_count);
    }
}

fn request_call_pages(app: &mut App, state: &CallState, page_count: usize) {
    if state.status == CallStatus::Running {
        return watch_run(app, state.id);
    }
    if state.is_active() {
        // Requests are queued, so that pressing the key twice loads two pages.
        if let Some(pane) = app.call_panes.get_pane_mut(state.id) {
            pane.queued_page_count = pane.queued_page_count.saturating_add(page_count);
        }
        return;
    }
    match &state.detail.next_page {
        None => app.status.show_info("There are no more pages."),
        Some(request) if state.detail.next_page_needs_confirmation => {
            confirm_pages(app, state, request, page_count);
        }
        Some(_) => load_pages(app, state.id, page_count, PagingConsent::NotGiven),
    }
}

/// Loads the pages that were requested while the call was active, unless it has failed.
pub(crate) fn load_queued_pages(app: &mut App, state: &CallState) {
    let Some(pane) = app.call_panes.get_pane_mut(state.id) else {
        return;
    };
    let page_count = std::mem::take(&mut pane.queued_page_count);
    if page_count > 0 && state.detail.next_page.is_some() && state.detail.reason.is_none() {
        request_call_pages(app, state, page_count);
    }
}

/// Loads the next page when the cursor reaches the last row. This never sends a request that may
/// write, that probes for a page which may not exist, or that has just failed.
pub(crate) fn prefetch_next_page(app: &mut App) {
    let Some(state) = app.get_focused_call() else {
        return;
    };
    let detail = &state.detail;
    let (Some(request), Some(pane)) = (&detail.next_page, app.call_panes.get_pane(state.id)) else {
        return;
    };
    let can_prefetch = pane.metadata.get_request_side_effect(request) == SideEffect::ReadOnly
        && !detail.next_page_needs_confirmation
        && !detail.is_next_page_speculative
        && detail.reason.is_none()
        && !state.is_active();
    if can_prefetch {
        load_pages(app, state.id, 1, PagingConsent::NotGiven);
    }
}

fn confirm_pages(app: &mut App, state: &CallState, request: &Request, page_count: usize) {
    let Some(server) = app.servers.find_by_call(state) else {
        let error = CallError::ServerNotOpen {
            server_name: state.server_name.clone(),
        };
        return app.status.show_warning(error.to_string());
    };
    let warning = match server.metadata.get_request_side_effect(request) {
        SideEffect::Destructive => "is destructive, and each page is another call to it",
        _ => "is not marked read-only, so each page is a call that may write",
    };
    let warning = format!("{} {warning}.", request.name);
    let mut body = confirmation::describe_page_request(app, server, request, &warning);
    body.push_line(
        StyleRole::Muted,
        "Later pages of this call are not confirmed again.",
    );
    let (title, yes_label) = match page_count {
        1 => ("Load the next page?", "load one"),
        _ => ("Load the next pages?", "load them"),
    };
    let dialog = Dialog::new(
        body,
        yes_label,
        CallMessage::LoadConfirmedPages(state.id, page_count),
    );
    app.open_overlay(Overlay::new(title, dialog));
}

pub(crate) fn load_confirmed_pages(app: &mut App, call_id: CallId, page_count: usize) {
    load_pages(app, call_id, page_count, PagingConsent::Given);
}

fn load_pages(app: &mut App, call_id: CallId, page_count: usize, consent: PagingConsent) {
    match app.engine.load_pages(call_id, page_count, consent) {
        // The call becomes active before the next key is handled.
        Ok(event) => {
            app.calls.apply_event(event);
        }
        Err(error) => app.status.show_warning(error.to_string()),
    }
}

fn watch_run(app: &mut App, call_id: CallId) {
    let engine = app.engine.clone();
    app.tasks.spawn(async move {
        Message::from_result(engine.watch_run(call_id).await, |()| Message::None)
    });
}
