//! A server's latest results, which supply suggestions, labels and profile checks.

use std::cmp::Reverse;

use crate::{
    engine::CallState,
    model::{CallId, ServerId},
    result::CallResult,
    table::Table,
    tui::{app::state::App, message::ServerMessage, server_view::ServerView},
};

/// Only this many calls of this session are searched, so that the cost does not grow with it.
const MAX_RECENT_CALLS: usize = 500;
const MAX_RECENT_TABLES: usize = 30;

pub(crate) struct RecentResult<'a> {
    pub state: &'a CallState,
    pub result: &'a CallResult,
}

/// Returns the server's results that are in memory: those of this session, newest first, and then
/// those of earlier sessions.
pub(crate) fn collect_recent_results<'a>(
    app: &'a App,
    server: &'a ServerView,
) -> Vec<RecentResult<'a>> {
    let mut call_ids: Vec<CallId> = server
        .call_list
        .iter_newest_first()
        .take(MAX_RECENT_CALLS)
        .collect();
    call_ids.extend(&app.history.loaded_call_ids);
    call_ids.sort_by_key(|&call_id| Reverse(call_id));

    let mut results = Vec::new();
    for call_id in call_ids {
        if let Some(state) = app.calls.get_state(call_id)
            && let Some(result) = app.calls.get_result(call_id)
            && state.server_name == server.get_name()
        {
            results.push(RecentResult { state, result });
        }
    }
    for call in server.recent_calls.iter().flatten() {
        results.push(RecentResult {
            state: &call.state,
            result: &call.result,
        });
    }
    results
}

pub(crate) fn collect_recent_tables<'a>(app: &'a App, server: &'a ServerView) -> Vec<&'a Table> {
    let results = collect_recent_results(app, server).into_iter();
    results
        .flat_map(|recent| &recent.result.tables)
        .take(MAX_RECENT_TABLES)
        .collect()
}

/// Loads the server's latest results of earlier sessions, unless that was done before.
pub(crate) fn load_recent_calls(app: &mut App, server_id: ServerId) {
    let Some(server) = app.servers.get_mut(server_id) else {
        return;
    };
    if server.recent_calls.is_some() {
        return;
    }
    server.recent_calls = Some(Vec::new());
    let engine = app.engine.clone();
    let server_name = server.get_name().to_owned();
    app.tasks.spawn(async move {
        ServerMessage::RecentCallsLoaded(server_id, engine.load_recent_calls(&server_name).await)
            .into()
    });
}
