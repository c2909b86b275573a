//! Turns a form into a call: validation, confirmation and sending.

use std::collections::HashSet;

use super::{confirmation, connection, forms, recent_results};
use crate::{
    engine::{
        CallOptions, ConfirmationPolicy, ConfirmationReason, DefaultsMode, PrepareError,
        PrepareOptions, PreparedCall, ServerState, ValidationMode, prepare_call,
    },
    model::{CatalogEntry, Request, RequestKind, ServerId, ValueOrigin, text},
    schema::ValidationIssue,
    tui::{
        action::Action,
        app::state::App,
        layout::{Focus, Tab},
        message::SendMessage,
        overlays::{Dialog, Overlay},
        server_view::{DraftSaveMode, ServerView},
        theme::StyleRole,
        widgets::TextView,
    },
};

const SERVER_CLOSED_WARNING: &str = "Not sent: the server was closed.";

/// Focuses the selected entry's form. A resource without arguments is read immediately.
pub(crate) fn open_selected_entry(app: &mut App) {
    let kind = app.get_catalog_kind();
    match app.get_selected_form_mut() {
        Some(form) if kind == Some(RequestKind::Resource) && !form.has_fields() => submit_form(app),
        Some(form) => {
            form.focus_first_required_field();
            app.navigation.focus = Focus::Form;
        }
        None => retry_failed_connection(app),
    }
}

fn retry_failed_connection(app: &mut App) {
    let has_failed = |server: &ServerView| matches!(server.state, ServerState::Failed(_));
    if app.get_catalog_kind().is_some() && app.servers.get_active().is_some_and(has_failed) {
        connection::restart_connection(app);
    }
}

/// Validates the selected form, and sends it or asks for confirmation.
pub(crate) fn submit_form(app: &mut App) {
    if is_form_unrelated_to_focused_call(app) {
        forms::load_selected_call_into_form(app);
        if is_form_unrelated_to_focused_call(app) {
            app.status.show_warning(
                "Not sent: the server does not list the selected call, so it has no form.",
            );
            return;
        }
    }
    let (Some(kind), Some(server)) = (app.get_catalog_kind(), app.servers.get_active()) else {
        return;
    };
    let (Some(entry), Some(form)) = (server.get_selected_entry(kind), app.get_selected_form())
    else {
        return retry_failed_connection(app);
    };
    let (arguments, parse_issues) = form.to_arguments();
    if !parse_issues.is_empty() {
        return show_issues(app, parse_issues, "");
    }
    let server_id = server.get_id();
    let request = Request {
        kind,
        name: entry.name.clone(),
        arguments,
    };
    match prepare_request(app, server, entry, request) {
        Ok(call) => request_confirmation(app, server_id, call),
        // Submitting the same invalid arguments twice is deliberate.
        Err(PrepareError::InvalidArguments { issues, call }) if form.is_showing_issues(&issues) => {
            confirm_invalid_call(app, server_id, *call, &issues);
        }
        Err(PrepareError::InvalidArguments { issues, .. }) => {
            let submit_key = app.keymap.get_key_label(Action::SubmitForm);
            show_issues(
                app,
                issues,
                &format!(" {submit_key} again offers to send it anyway."),
            );
        }
        Err(error) => app.status.show_warning(format!("Not sent: {error}")),
    }
}

/// Returns whether a call has the focus while the selected form, which the user has not edited,
/// belongs to another entry. The submit key then repeats the call.
fn is_form_unrelated_to_focused_call(app: &App) -> bool {
    let (Some(kind), Some(server), Some(state)) = (
        app.get_catalog_kind(),
        app.servers.get_active(),
        app.get_selected_call(),
    ) else {
        return false;
    };
    let is_same_entry = server
        .get_selected_entry(kind)
        .is_some_and(|entry| entry.kind == state.request.kind && entry.name == state.request.name);
    matches!(app.navigation.focus, Focus::Result | Focus::Calls)
        && !is_same_entry
        && app.get_selected_form().is_none_or(|form| !form.is_edited)
}

fn prepare_request(
    app: &App,
    server: &ServerView,
    entry: &CatalogEntry,
    request: Request,
) -> Result<PreparedCall, PrepareError> {
    let previous_tables = recent_results::collect_recent_tables(app, server);
    let mut options = PrepareOptions {
        defaults: DefaultsMode::Skip,
        validation: ValidationMode::Check {
            previous_tables: &previous_tables,
        },
        confirmation: server.preferences.get_confirmation_policy(&request.name),
    };
    if server.metadata.find_entry(&request).is_some() {
        return prepare_call(&server.metadata, request, &options);
    }
    // The server has stopped listing `entry`. Its form stays usable, and is validated against it.
    let issues = server
        .metadata
        .validate_arguments(entry, &request.arguments, &previous_tables);
    options.validation = ValidationMode::Skip;
    let call = prepare_call(&server.metadata, request, &options)?;
    if issues.is_empty() {
        return Ok(call);
    }
    Err(PrepareError::InvalidArguments {
        issues,
        call: Box::new(call),
    })
}

fn show_issues(app: &mut App, issues: Vec<ValidationIssue>, message_suffix: &str) {
    let issue_count = text::format_count(issues.len(), "validation error");
    app.status
        .show_warning(format!("Not sent: {issue_count}.{message_suffix}"));
    if let Some(form) = app.get_selected_form_mut() {
        form.show_issues(issues);
    }
    app.navigation.focus = Focus::Form;
}

fn confirm_invalid_call(
    app: &mut App,
    server_id: ServerId,
    call: PreparedCall,
    issues: &[ValidationIssue],
) {
    let mut body = TextView::default();
    for issue in issues {
        body.push_line(StyleRole::Error, &format!("✗ {issue}"));
    }
    let dialog = Dialog::new(
        body,
        "send anyway",
        SendMessage::RequestConfirmation(server_id, call),
    );
    app.open_overlay(Overlay::new("Send invalid arguments?", dialog));
}

/// Opens the confirmation that `call` requires, or sends it if it requires none.
fn request_confirmation(app: &mut App, server_id: ServerId, call: PreparedCall) {
    let Some(reason) = call.get_confirmation_reason() else {
        return send_submitted_form(app, server_id, call);
    };
    let Some(server) = app.servers.get(server_id) else {
        return app.status.show_warning(SERVER_CLOSED_WARNING);
    };
    let title = format!("Send {}?", call.get_request().name);
    let body = confirmation::describe_request(app, server, call.get_request(), &reason.to_string());
    let mut dialog = Dialog::new(body, "send", SendMessage::Send(server_id, call.clone()));
    if *reason == ConfirmationReason::UnknownSideEffect {
        let message = SendMessage::SendAndDisableConfirmation(server_id, call);
        dialog = dialog.with_choice('w', "send, and stop asking for this tool", message);
    }
    app.open_overlay(Overlay::new(title, dialog));
}

pub(crate) fn handle_message(app: &mut App, message: SendMessage) {
    match message {
        SendMessage::RequestConfirmation(server_id, call) => {
            request_confirmation(app, server_id, call);
        }
        SendMessage::Send(server_id, call) => send_submitted_form(app, server_id, call),
        SendMessage::SendAndDisableConfirmation(server_id, call) => {
            let tool = &call.get_request().name;
            set_confirmation_policy(app, server_id, tool, ConfirmationPolicy::DestructiveOnly);
            send_submitted_form(app, server_id, call);
        }
        SendMessage::EnableConfirmation(server_id, tool) => {
            set_confirmation_policy(
                app,
                server_id,
                &tool,
                ConfirmationPolicy::DestructiveOrUnknown,
            );
        }
    }
}

fn set_confirmation_policy(
    app: &mut App,
    server_id: ServerId,
    tool: &str,
    policy: ConfirmationPolicy,
) {
    if let Some(server) = app.servers.get_mut(server_id) {
        let server_name = &server.connection.entry.name;
        app.engine
            .set_confirmation_policy(server_name, &mut server.preferences, tool, policy);
    }
}

/// Sends a call from a form, with the origins of the values that it still contains.
fn send_submitted_form(app: &mut App, server_id: ServerId, call: PreparedCall) {
    app.save_drafts(DraftSaveMode::Changed);
    let request = call.get_request();
    let Some(pane) = app
        .servers
        .get_mut(server_id)
        .and_then(|server| server.find_form_mut(request))
    else {
        return app.status.show_warning(SERVER_CLOSED_WARNING);
    };
    let mut sent_values = HashSet::new();
    request.arguments.visit_scalars(&mut |_, value| {
        sent_values.insert(value.to_text().into_owned());
    });
    pane.form.mark_sent();
    pane.form
        .origins
        .retain(|origin| sent_values.contains(&origin.value));
    let origins = pane.form.origins.clone();
    start_and_select_call(app, server_id, call, origins);
}

/// Starts a call, and focuses its result.
pub(crate) fn start_and_select_call(
    app: &mut App,
    server_id: ServerId,
    call: PreparedCall,
    origins: Vec<ValueOrigin>,
) {
    let kind = app.get_catalog_kind().unwrap_or(call.get_request().kind);
    start_call(app, server_id, call, origins);
    let Some(server) = app.servers.get_mut(server_id) else {
        return;
    };
    server.call_list.select_newest_call();
    app.servers.set_active_id(server_id);
    app.overlays.close_all();
    app.navigation.tab = Tab::from_catalog_kind(kind);
    app.navigation.focus = Focus::Result;
}

/// Starts a call and adds it to the server's call list, without selecting it.
pub(crate) fn start_call(
    app: &mut App,
    server_id: ServerId,
    call: PreparedCall,
    origins: Vec<ValueOrigin>,
) {
    let Some(server) = app.servers.get_mut(server_id) else {
        return;
    };
    let options = CallOptions {
        origins,
        ..CallOptions::default()
    };
    let call = app.engine.start_call(&server.connection, call, options);
    server.call_list.add_call(app.calls.insert_call(call));
}
