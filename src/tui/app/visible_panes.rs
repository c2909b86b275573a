//! Creates the panes that are on screen, and starts the work that they wait for. A call that is not
//! on screen costs nothing until it is.

use super::state::App;
use crate::{
    engine::HistoryError,
    model::CallId,
    result::CallResult,
    tui::{
        features::{conversation, text_format},
        message::CallMessage,
        overlays::ResultOverlay,
        panes::{
            call::{CallPane, ResultAvailability},
            result::{JobOutput, ResultView},
        },
        tasks::{TaskOutput, Tasks},
    },
};

/// Runs after every input event and every update.
pub(super) fn prepare_visible_panes(app: &mut App) {
    if let Some(kind) = app.get_catalog_kind()
        && let Some(server) = app.servers.get_active_mut()
    {
        server.create_selected_form(kind);
    }
    if let Some(call_id) = app.get_selected_call_id() {
        prepare_call_pane(app, call_id);
    }
    evict_results(app);
    for overlay in app.overlays.iter_contents_mut::<ResultOverlay>() {
        run_view_job(&mut app.tasks, None, &mut overlay.view, &overlay.result);
    }
}

/// Applies the memory budget. The active server's selected call is exempt even on another tab, so
/// that switching tabs does not reload it.
fn evict_results(app: &mut App) {
    let server_call_id = app
        .servers
        .get_active()
        .and_then(|server| server.call_list.get_selected_id());
    let exempt_ids: Vec<CallId> = [app.get_selected_call_id(), server_call_id]
        .into_iter()
        .flatten()
        .collect();
    for call_id in app.calls.evict_results(&exempt_ids) {
        sync_call_pane(app, call_id);
    }
}

/// Updates the pane of a call, if it has one, after a change in the `CallStore`.
pub(super) fn sync_call_pane(app: &mut App, call_id: CallId) {
    if let Some(pane) = app.call_panes.get_pane_mut(call_id) {
        pane.sync_result(&app.calls);
    }
}

fn prepare_call_pane(app: &mut App, call_id: CallId) {
    if !app.call_panes.is_last_displayed(call_id) {
        create_call_pane(app, call_id);
        app.call_panes.mark_displayed(call_id, &app.calls);
        conversation::update_transcript(app, call_id);
    }
    reload_result(app, call_id);
    text_format::run_reparse_job(app, call_id);
    if let Some(pane) = app.call_panes.get_pane_mut(call_id)
        && let Some(result) = pane.source.get_result(&app.calls)
    {
        run_view_job(&mut app.tasks, Some(call_id), &mut pane.view, result);
    }
}

/// Creates the pane of a call, unless it exists.
fn create_call_pane(app: &mut App, call_id: CallId) {
    if app.call_panes.get_pane(call_id).is_none()
        && let Some(state) = app.calls.get_state(call_id)
    {
        let metadata = app.engine.get_call_metadata(state);
        let pane = CallPane::new(call_id, metadata, app.engine.get_redactor().clone());
        app.call_panes.insert_pane(call_id, pane);
    }
}

/// Reads the result from history if it is evicted, unless that is in progress or has failed.
fn reload_result(app: &mut App, call_id: CallId) {
    let Some(pane) = app.call_panes.get_pane_mut(call_id) else {
        return;
    };
    if matches!(pane.availability, ResultAvailability::Evicted)
        && let Some(state) = app.calls.get_state(call_id).cloned()
    {
        pane.availability = ResultAvailability::Reloading;
        let engine = app.engine.clone();
        app.tasks.spawn(async move {
            CallMessage::ResultReloaded(call_id, engine.reload_result(&state).await).into()
        });
    }
}

pub(super) fn finish_reload(
    app: &mut App,
    call_id: CallId,
    output: Result<CallResult, HistoryError>,
) {
    match output.and_then(|result| app.calls.restore_result(call_id, result)) {
        Ok(()) => {
            sync_call_pane(app, call_id);
            conversation::update_transcript(app, call_id);
        }
        Err(error) if let Some(pane) = app.call_panes.get_pane_mut(call_id) => {
            pane.availability = ResultAvailability::ReloadFailed(error);
        }
        Err(_) => {}
    }
}

/// Runs the job that `view` waits for, if any: immediately if it is small, and otherwise as a task.
fn run_view_job(
    tasks: &mut Tasks,
    call_id: Option<CallId>,
    view: &mut ResultView,
    result: &CallResult,
) {
    let Some(job) = view.take_job(result) else {
        return;
    };
    if job.can_run_inline() {
        view.apply_job_output(job.run(), result);
    } else {
        tasks.spawn_blocking(move || TaskOutput::ViewJob(call_id, job.run()));
    }
}

/// Passes the output of a job to its view, if that still exists and waits for it.
pub(super) fn apply_job_output(app: &mut App, call_id: Option<CallId>, output: JobOutput) {
    if let Some(call_id) = call_id {
        if let Some(pane) = app.call_panes.get_pane_mut(call_id)
            && let Some(result) = pane.source.get_result(&app.calls)
            && pane.view.is_waiting_for(&output)
        {
            pane.view.apply_job_output(output, result);
        }
        return;
    }
    let mut overlays = app.overlays.iter_contents_mut::<ResultOverlay>();
    if let Some(overlay) = overlays.find(|overlay| overlay.view.is_waiting_for(&output)) {
        overlay.view.apply_job_output(output, &overlay.result);
    }
}
