//! Shows the details of a server, a catalog entry or a call in an overlay.

use std::fmt::Write;

use crate::{
    engine::CallState,
    model::{Json, text},
    result::{CallResult, Page},
    tui::{
        app::state::App,
        overlays::{Overlay, ResultOverlay},
    },
};

fn show_result(app: &mut App, title: String, result: CallResult) {
    app.open_overlay(Overlay::new(title, ResultOverlay::new(result)));
}

pub(crate) fn describe_active_server(app: &mut App) {
    let Some(server) = app.servers.get_active() else {
        return;
    };
    let info = server.connection.get_server_info();
    let entry = &server.connection.entry;
    let source = entry.describe_source(app.engine.get_environment());
    let capabilities: Vec<&str> = info
        .capabilities
        .get_members()
        .iter()
        .map(|(name, _)| name.as_str())
        .collect();
    let profile_name = match &server.metadata.profile {
        Some(profile) => &profile.name,
        None => "none; pages and runs are inferred",
    };

    let mut markdown = String::new();
    push_property(
        &mut markdown,
        "Server",
        &format!("{} {}", info.name, info.version),
    );
    push_property(
        &mut markdown,
        "Target",
        &format!("`{}` ({source})", entry.describe_target()),
    );
    push_property(&mut markdown, "Protocol", &info.protocol_version);
    push_property(&mut markdown, "Capabilities", &capabilities.join(", "));
    push_property(&mut markdown, "Scopes granted", &info.scopes.join(", "));
    push_property(&mut markdown, "Profile", profile_name);
    for warning in app.status.get_warnings() {
        push_property(&mut markdown, "Warning", warning);
    }
    if let Some(instructions) = &info.instructions {
        let _ = write!(markdown, "\n## Instructions\n\n{instructions}");
    }
    let result = CallResult::from_markdown(markdown, Some(info.capabilities.clone()));
    show_result(app, entry.name.trim().to_owned(), result);
}

/// Appends a list item, unless `value` is blank.
fn push_property(markdown: &mut String, name: &str, value: &str) {
    if !value.trim().is_empty() {
        let _ = writeln!(markdown, "- **{name}:** {value}");
    }
}

pub(crate) fn describe_selected_entry(app: &mut App) {
    let (Some(kind), Some(server)) = (app.get_catalog_kind(), app.servers.get_active()) else {
        return;
    };
    let Some(entry) = server.get_selected_entry(kind) else {
        return;
    };
    let arguments = server.metadata.describe_arguments(entry);
    let markdown = format!(
        "{}\n\n## Arguments\n\n````\n{arguments}````",
        entry.get_description()
    );
    let result = CallResult::from_markdown(markdown, Some(entry.definition.as_json_ref().into()));
    show_result(app, entry.name.clone(), result);
}

pub(crate) fn describe_selected_call(app: &mut App) {
    let Some(state) = app.get_selected_call() else {
        return;
    };
    let last_page = app
        .calls
        .get_result(state.id)
        .and_then(|result| result.pages.last());
    let details = build_call_details(state, last_page.map(AsRef::as_ref));
    let title = format!("{} {}", state.format_id(), state.request.name);
    show_result(app, title, CallResult::from_value(details));
}

/// Builds an object with everything about a call except its rows.
fn build_call_details(state: &CallState, last_page: Option<&Page>) -> Json {
    let detail = &state.detail;
    let notices: Json = detail.notices.iter().cloned().map(Json::from).collect();
    let fields = last_page
        .map(Page::get_field_values)
        .filter(|fields| !fields.get_members().is_empty());
    let surrounding_text = last_page
        .map(|page| page.surrounding_text.as_str())
        .filter(|text| !text.is_empty());
    let members = [
        ("status", Some(state.describe_status().into())),
        ("reason", state.describe_reasons().map(Json::from)),
        ("notices", (!detail.notices.is_empty()).then_some(notices)),
        ("arguments", Some(state.request.arguments.clone())),
        ("fields", fields),
        ("text", surrounding_text.map(Json::from)),
        (
            "first_response",
            state.initial_response.as_deref().map(get_data_or_text),
        ),
        ("timeline", state.format_timeline().map(Json::from)),
        ("inferred", detail.inference_note.clone().map(Json::from)),
        ("server", Some(state.server_name.trim().into())),
        (
            "started",
            Some(text::format_local_time(state.started_at).into()),
        ),
    ];
    Json::from_members(
        members
            .into_iter()
            .filter_map(|(key, value)| Some((key, value?))),
    )
}

fn get_data_or_text(page: &Page) -> Json {
    match &page.data {
        Some(data) => data.as_json_ref().into(),
        None => page.to_text().into_owned().into(),
    }
}
