//! Puts an earlier call's arguments, or its follow-up request, into a form on the call's server.

use super::{forms, open_server, send};
use crate::{
    engine::CallState,
    model::{CallId, Request, ValueOrigin, result_path::ResultPath},
    tui::{app::state::App, message::FormPrefill},
};

pub(crate) fn edit_selected_call(app: &mut App) {
    if let Some(state) = app.get_selected_call().cloned() {
        edit_call(app, &state);
    }
}

pub(crate) fn edit_call(app: &mut App, state: &CallState) {
    let request = app
        .engine
        .remove_idempotency_key(state, state.get_original_request());
    prefill_form(
        app,
        state,
        FormPrefill::Edit(request, state.detail.origins.clone()),
    );
}

/// Like [`edit_call`], and then submits the form.
pub(crate) fn repeat_call(app: &mut App, state: &CallState) {
    let request = app
        .engine
        .remove_idempotency_key(state, state.get_original_request());
    prefill_form(
        app,
        state,
        FormPrefill::Repeat(request, state.detail.origins.clone()),
    );
}

pub(crate) fn open_follow_up(app: &mut App) {
    let Some(state) = app.get_selected_call().cloned() else {
        return;
    };
    match &state.detail.follow_up {
        None => app.status.show_info("This call has no follow-up."),
        Some(_) if state.status.is_active() => {
            app.status
                .show_warning("The follow-up is available once the run has ended.");
        }
        Some(follow_up) => prefill_form(
            app,
            &state,
            FormPrefill::FollowUp(follow_up.request.clone(), state.id),
        ),
    }
}

/// Activates the call's server, and applies `prefill` once that has listed its catalog.
fn prefill_form(app: &mut App, state: &CallState, prefill: FormPrefill) {
    let Some(server_id) = open_server::activate_call_server(app, state) else {
        return;
    };
    match app.servers.get_mut(server_id) {
        Some(server) if server.is_connecting() => server.pending_prefill = Some(prefill),
        _ => apply_prefill(app, prefill),
    }
}

pub(crate) fn apply_prefill(app: &mut App, prefill: FormPrefill) {
    if !forms::open_form(app, prefill.get_request()) {
        return;
    }
    match prefill {
        FormPrefill::Edit(request, origins) => {
            load_recorded_arguments(app, &request, origins);
        }
        FormPrefill::Repeat(request, origins) => {
            if load_recorded_arguments(app, &request, origins) {
                send::submit_form(app);
            }
        }
        FormPrefill::FollowUp(request, call_id) => {
            let record_id = app
                .calls
                .get_state(call_id)
                .and_then(|state| state.record_id);
            let origins = collect_field_origins(app, call_id).unwrap_or_default();
            forms::reset_selected_form(app);
            forms::fill_form(app, &request.arguments, "", record_id, &origins);
        }
    }
}

/// Returns `false`, with a warning, if a redacted value has to be entered again.
fn load_recorded_arguments(app: &mut App, request: &Request, origins: Vec<ValueOrigin>) -> bool {
    let Some(form) = app.get_selected_form_mut() else {
        return false;
    };
    let is_complete = form.load_recorded_arguments(&request.arguments);
    form.origins = origins;
    form.focus_first_required_field();
    if !is_complete {
        app.status.show_warning(
            "The call had a password or a credential, which is not stored. Enter it again.",
        );
    }
    is_complete
}

/// Returns an origin for each field of a recorded call's last page.
fn collect_field_origins(app: &App, call_id: CallId) -> Option<Vec<ValueOrigin>> {
    let record_id = app.calls.get_state(call_id)?.record_id?;
    let fields = app
        .calls
        .get_result(call_id)?
        .pages
        .last()?
        .get_field_values();
    let origins = fields
        .get_members()
        .iter()
        .map(|(name, value)| ValueOrigin {
            value: value.to_text().into(),
            record_id,
            path: ResultPath::Data { path: name }.to_string(),
        });
    Some(origins.collect())
}
