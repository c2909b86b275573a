//! Displays a turn of a conversation below the turns that preceded it.

use crate::{
    engine::CallState, model::CallId, profile::ServerMetadata, result::CallResult,
    tui::app::state::App,
};

struct Turn<'a> {
    state: &'a CallState,
    /// `None` if the result is evicted.
    result: Option<&'a CallResult>,
}

/// Rebuilds the transcript in the call's pane, if it has a pane and is a finished turn.
pub(crate) fn update_transcript(app: &mut App, call_id: CallId) {
    if let Some(transcript) = build_transcript(app, call_id)
        && let Some(pane) = app.call_panes.get_pane_mut(call_id)
        && pane.source.get_text_format().is_none()
        && let Some(result) = app.calls.get_result(call_id)
    {
        pane.view.set_document(transcript, result);
    }
}

fn build_transcript(app: &App, call_id: CallId) -> Option<String> {
    let pane = app.call_panes.get_pane(call_id)?;
    let state = app.calls.get_state(call_id)?;
    if state.detail.conversation_id.is_none() || state.is_active() {
        return None;
    }
    let turns = collect_turns(app, state);
    Some(
        turns
            .iter()
            .filter_map(|turn| format_turn(turn, &pane.metadata))
            .collect(),
    )
}

/// Returns the turns of the conversation up to `last`, oldest first.
fn collect_turns<'a>(app: &'a App, last: &CallState) -> Vec<Turn<'a>> {
    let server = app.servers.find_by_call(last);
    let earlier_calls = server
        .into_iter()
        .flat_map(|server| server.recent_calls.iter().flatten());
    let mut turns: Vec<Turn<'a>> = app
        .calls
        .iter_calls()
        .chain(earlier_calls.map(|call| (&call.state, Some(&call.result))))
        .filter(|(state, _)| {
            state.detail.conversation_id == last.detail.conversation_id
                && state.server_name == last.server_name
                && state.started_at <= last.started_at
        })
        .map(|(state, result)| Turn { state, result })
        .collect();
    // A recorded call may be present twice. The copy that has its result is kept.
    turns.sort_by_key(|turn| {
        (
            turn.state.started_at.as_millisecond(),
            turn.result.is_none(),
        )
    });
    turns.dedup_by_key(|turn| turn.state.record_id.ok_or(turn.state.id));
    turns
}

fn format_turn(turn: &Turn<'_>, metadata: &ServerMetadata) -> Option<String> {
    let state = turn.state;
    let rules = metadata.get_rules(state.request.kind, &state.request.name);
    let prompt = state
        .request
        .arguments
        .get(&rules.conversation.as_ref()?.prompt_argument)?;
    let reply = match turn.result {
        Some(result) => result
            .pages
            .last()
            .and_then(|page| page.text_override.clone())
            .or_else(|| state.describe_reasons())
            .unwrap_or_else(|| state.describe_status()),
        None => "*This reply is not in memory. Select its call to load it.*".to_owned(),
    };
    Some(format!(
        "## You\n\n{}\n\n## Reply {}\n\n{reply}\n\n",
        prompt.to_text(),
        state.format_id()
    ))
}
