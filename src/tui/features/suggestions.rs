//! Suggests values for the focused field, from the server's completions and from recent results.

use super::{
    recent_results::{self, RecentResult},
    send,
};
use crate::{
    engine::PreparedCall,
    model::{Json, Request, RequestKind, ServerId, SideEffect, ValueOrigin},
    result::CallResult,
    schema::FieldSpec,
    tui::{
        app::state::App,
        message::FormMessage,
        overlays::{Overlay, OverlayKind, Picker, PickerItem},
        server_view::{Completions, ServerView},
    },
};

/// Values are taken from this many of the latest results.
const MAX_SOURCE_RESULTS: usize = 60;

/// Opens the picker immediately. Completions, earlier sessions and the profile's listing tool add
/// their values when they arrive.
pub(crate) fn show_suggestions(app: &mut App) {
    let focused_field = app
        .get_selected_form()
        .and_then(|form| form.get_focused_field());
    let (Some(server_id), Some((row, field))) = (app.servers.get_active_id(), focused_field) else {
        return;
    };
    let title = format!("Values for {}", row.value_path.join("."));
    let argument = row.value_path.first().cloned().unwrap_or_default();
    let input = field.text.clone();

    if let Some(request) = find_listing_request(app, &argument) {
        send::start_call(
            app,
            server_id,
            PreparedCall::new_unchecked(request),
            Vec::new(),
        );
    }
    request_completions(app, argument, input);
    recent_results::load_recent_calls(app, server_id);

    let picker = Picker::new(Vec::new())
        .with_empty_text("No earlier result has a value that fits.")
        .with_preserved_order();
    app.open_overlay(Overlay::new(title, picker).with_kind(OverlayKind::Suggestions));
    refresh_suggestions(app);
}

/// Returns a request to the tool that lists the values of `argument`, if the profile names one that
/// is read-only and has no recent result.
fn find_listing_request(app: &App, argument: &str) -> Option<Request> {
    let server = app.servers.get_active()?;
    let tool = &server
        .metadata
        .profile
        .as_ref()?
        .value_sources
        .get(argument)?
        .tool;
    let results = recent_results::collect_recent_results(app, server);
    if results
        .iter()
        .any(|recent| recent.state.request.name == *tool)
    {
        return None;
    }
    let request = Request::for_tool(tool, Json::default());
    (server.metadata.get_request_side_effect(&request) == SideEffect::ReadOnly).then_some(request)
}

/// Asks the server to complete `input`. The protocol has completions only for prompts and resource
/// templates.
fn request_completions(app: &mut App, argument: String, input: String) {
    let (Some(kind), Some(server)) = (app.get_catalog_kind(), app.servers.get_active_mut()) else {
        return;
    };
    server.completions = None;
    let connection = server.connection.clone();
    if kind == RequestKind::Tool || !connection.get_server_info().has_capability("completions") {
        return;
    }
    let (Some(entry), Some(pane)) = (
        server.get_selected_entry(kind).cloned(),
        server.get_selected_form(kind),
    ) else {
        return;
    };
    let (other_arguments, _) = pane.form.to_arguments();
    app.tasks.spawn(async move {
        let values = connection
            .complete_argument(&entry, &argument, &input, other_arguments)
            .await;
        FormMessage::CompletionsLoaded {
            server_id: connection.id,
            argument,
            values,
        }
        .into()
    });
}

pub(crate) fn set_completions(
    app: &mut App,
    server_id: ServerId,
    argument: String,
    values: Vec<String>,
) {
    if let Some(server) = app.servers.get_mut(server_id) {
        server.completions = Some(Completions { argument, values });
    }
    refresh_suggestions(app);
}

/// Rebuilds the items of the suggestion picker, if it is the top overlay.
pub(crate) fn refresh_suggestions(app: &mut App) {
    if !app.overlays.is_top_kind(OverlayKind::Suggestions) {
        return;
    }
    let items = build_items(app).unwrap_or_default();
    if let Some(picker) = app.overlays.get_top_content_mut::<Picker>() {
        picker.set_items(items);
    }
}

pub(crate) fn set_field_value(app: &mut App, value: &Json, origin: Option<ValueOrigin>) {
    if let Some(form) = app.get_selected_form_mut() {
        form.set_field_value(value);
        form.origins.extend(origin);
    }
}

fn build_items(app: &App) -> Option<Vec<PickerItem>> {
    let server = app.servers.get_active()?;
    let entry = server.get_selected_entry(app.get_catalog_kind()?)?;
    let (row, field) = app.get_selected_form()?.get_focused_field()?;
    let mut items = Vec::new();
    if let Some(completions) = &server.completions
        && row.value_path.first() == Some(&completions.argument)
    {
        for value in &completions.values {
            items.push(build_item(
                app,
                value.as_str().into(),
                "suggested by the server",
                None,
            ));
        }
    }
    // An item of a list is suggested by the list's name and the item's type.
    let field_name = row
        .value_path
        .iter()
        .rfind(|segment| segment.parse::<usize>().is_err())?;
    let spec = field
        .spec
        .get_item_spec()
        .unwrap_or_else(|| (*field.spec).clone());
    items.extend(build_result_items(
        app,
        server,
        &entry.name,
        field_name,
        &spec,
    ));
    Some(items)
}

fn build_result_items(
    app: &App,
    server: &ServerView,
    tool: &str,
    field_name: &str,
    spec: &FieldSpec,
) -> Vec<PickerItem> {
    let mut results = recent_results::collect_recent_results(app, server);
    results.truncate(MAX_SOURCE_RESULTS);
    // A suggested value is sent, so it comes from the result before redaction.
    let originals: Vec<Option<CallResult>> = results
        .iter()
        .map(|recent| recent.result.to_original())
        .collect();
    let sources: Vec<(&Request, &CallResult)> = results
        .iter()
        .zip(&originals)
        .map(|(recent, original)| {
            (
                &recent.state.request,
                original.as_ref().unwrap_or(recent.result),
            )
        })
        .collect();

    let mut items = Vec::new();
    for suggestion in server
        .metadata
        .suggest_values(tool, field_name, spec, &sources)
    {
        let RecentResult { state, .. } = results[suggestion.result_index];
        let detail = format!(
            "{}  {} of {}",
            suggestion.label,
            suggestion.source_name,
            state.format_id()
        );
        let origin = state
            .record_id
            .zip(suggestion.path)
            .map(|(record_id, path)| ValueOrigin {
                value: suggestion.value.to_text().into(),
                record_id,
                path,
            });
        items.push(build_item(
            app,
            suggestion.value,
            detail.trim_start(),
            origin,
        ));
    }
    items
}

fn build_item(app: &App, value: Json, detail: &str, origin: Option<ValueOrigin>) -> PickerItem {
    let redactor = app.engine.get_redactor();
    let label = redactor.redact(value.to_text()).into_owned();
    PickerItem::new(
        label,
        redactor.redact(detail),
        FormMessage::SetFieldValue(value, origin),
    )
}
