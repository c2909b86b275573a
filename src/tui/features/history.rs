//! Lists, opens, stars, deletes and exports recorded calls.

use super::{compare, edit_call, export};
use crate::{
    engine::{Call, CallRecord, CallState, Engine, HistoryError, HistoryQuery},
    model::{CallId, RecordId, text},
    table::OutputFormat,
    tui::{
        action::Action,
        app::state::App,
        layout::Focus,
        message::{Export, ExportMessage, ExportSource, HistoryListing, HistoryMessage, Message},
        overlays::{Dialog, Overlay, Picker, PickerItem, TextPrompt},
        server_view::ServerView,
        widgets::TextEditor,
    },
};

/// Handles an action on the record at the cursor, or on the marked records.
pub(crate) fn handle_action(app: &mut App, action: Action) {
    if action == Action::SubmitForm
        && app.navigation.focus == Focus::Result
        && let Some(call_id) = app.history.open_call_id
    {
        return run_call_action(app, call_id, action);
    }
    let Some(record) = app.history.get_selected_record().cloned() else {
        return;
    };
    match action {
        Action::Open | Action::EditHistoryCall | Action::SubmitForm => {
            load_call(app, record.id, action);
        }
        Action::RenameSession => prompt_for_session_name(app, Some(record.session_id)),
        Action::Star => prompt_for_star(app, &record),
        Action::Delete => confirm_deletion(app),
        Action::Compare => compare::compare_selected_calls(app, record.id),
        Action::SaveFlow => save_flow(app, record),
        Action::ExportSession => show_session_formats(app, record.session_id),
        _ => {}
    }
}

pub(crate) fn handle_message(app: &mut App, message: HistoryMessage) {
    match message {
        HistoryMessage::Reload => reload_history(app),
        HistoryMessage::LoadNextPage => load_next_page(app),
        HistoryMessage::Queried(query, output) => {
            if !app.history.finish_query(&query, output) {
                reload_history(app);
            }
        }
        HistoryMessage::CallLoaded(call, action) => {
            let call_id = insert_loaded_call(app, call);
            run_call_action(app, call_id, action);
        }
        HistoryMessage::SetStar(record_id, name) => {
            let engine = app.engine.clone();
            spawn_update(app, async move { engine.set_star(record_id, name).await });
        }
        HistoryMessage::SetSessionName(session_id, name) => set_session_name(app, session_id, name),
        HistoryMessage::Delete(record_ids) => delete_calls(app, record_ids),
        HistoryMessage::Deleted => {
            reload_history(app);
            let engine = app.engine.clone();
            spawn_update(app, async move { engine.erase_deleted_data().await });
        }
        HistoryMessage::Compared {
            before_id,
            after_id,
            differences,
        } => {
            compare::show_differences(app, before_id, after_id, differences);
        }
    }
}

pub(crate) fn reload_history(app: &mut App) {
    let server_name = app.servers.get_active().map(ServerView::get_name);
    if let Some(query) = app.history.begin_reload(server_name) {
        spawn_query(app, query);
    }
}

fn load_next_page(app: &mut App) {
    let server_name = app.servers.get_active().map(ServerView::get_name);
    if let Some(query) = app.history.begin_next_page(server_name) {
        spawn_query(app, query);
    }
}

fn spawn_query(app: &mut App, query: HistoryQuery) {
    let engine = app.engine.clone();
    app.tasks.spawn(async move {
        let output = query_listing(&engine, query.clone()).await;
        HistoryMessage::Queried(query, output).into()
    });
}

async fn query_listing(
    engine: &Engine,
    query: HistoryQuery,
) -> Result<HistoryListing, HistoryError> {
    Ok(HistoryListing {
        records: engine.query_history(query).await?,
        byte_count: engine.get_history_size().await?,
    })
}

/// Runs a change to history as a task, and then reloads the list.
fn spawn_update(
    app: &mut App,
    update: impl Future<Output = Result<(), HistoryError>> + Send + 'static,
) {
    app.tasks
        .spawn(async { Message::from_result(update.await, |()| HistoryMessage::Reload) });
}

/// Runs `action` on a recorded call, after loading it if the `CallStore` does not have it.
fn load_call(app: &mut App, record_id: RecordId, action: Action) {
    if let Some(call_id) = app.calls.find_by_record(record_id) {
        return run_call_action(app, call_id, action);
    }
    let engine = app.engine.clone();
    app.tasks.spawn_modal(async move {
        Message::from_result(engine.load_resumable_call(record_id).await, |call| {
            HistoryMessage::CallLoaded(call, action)
        })
    });
}

/// Opens a call that was loaded from history. It replaces the calls that were loaded before, except
/// for active ones, so that browsing history does not accumulate calls.
fn insert_loaded_call(app: &mut App, call: Call) -> CallId {
    for call_id in app.history.loaded_call_ids.clone() {
        if !app
            .calls
            .get_state(call_id)
            .is_some_and(CallState::is_active)
        {
            app.remove_call(call_id);
        }
    }
    let call_id = app.calls.insert_call(call);
    app.history.loaded_call_ids.push(call_id);
    app.history.open_call_id = Some(call_id);
    call_id
}

fn run_call_action(app: &mut App, call_id: CallId, action: Action) {
    let Some(state) = app.calls.get_state(call_id).cloned() else {
        return;
    };
    match action {
        Action::EditHistoryCall => edit_call::edit_call(app, &state),
        Action::SubmitForm => edit_call::repeat_call(app, &state),
        _ => {
            app.history.open_call_id = Some(call_id);
            if app.navigation.tab.is_history() {
                app.navigation.focus = Focus::Result;
            }
        }
    }
}

/// Prompts for the name of a session, or with `None` of the current one.
pub(crate) fn prompt_for_session_name(app: &mut App, session_id: Option<i64>) {
    let prompt = TextPrompt::new("", TextEditor::default(), move |name| {
        HistoryMessage::SetSessionName(session_id, name.trim().to_owned())
    });
    app.open_overlay(Overlay::new("Name the session", prompt));
}

pub(crate) fn set_session_name(app: &mut App, session_id: Option<i64>, name: String) {
    let engine = app.engine.clone();
    spawn_update(app, async move {
        engine.set_session_name(session_id, name).await
    });
}

fn prompt_for_star(app: &mut App, record: &CallRecord) {
    let record_id = record.id;
    let editor = TextEditor::new(record.star.as_deref().unwrap_or_default());
    let prompt = TextPrompt::new(
        "Enter a name for the call. An empty name removes the star.",
        editor,
        move |name| HistoryMessage::SetStar(record_id, name.trim().to_owned()),
    );
    app.open_overlay(Overlay::new(format!("Star #{record_id}"), prompt));
}

fn confirm_deletion(app: &mut App) {
    let record_ids = app.history.get_selected_ids();
    let format_call = |&record_id: &RecordId| match app.history.find_record(record_id) {
        Some(record) => format!("#{record_id} {}", record.request.name),
        None => format!("#{record_id} (not in this list)"),
    };
    let calls: Vec<String> = record_ids.iter().map(format_call).collect();
    let title = format!("Delete {}?", text::format_count(record_ids.len(), "call"));
    let body = format!(
        "This permanently deletes {}, with their results.",
        calls.join(", ")
    );
    let dialog = Dialog::from_text(body, "delete", HistoryMessage::Delete(record_ids));
    app.open_overlay(Overlay::new(title, dialog));
}

fn delete_calls(app: &mut App, record_ids: Vec<RecordId>) {
    app.history.clear_marks();
    app.history.open_call_id = None;
    let engine = app.engine.clone();
    app.tasks.spawn_modal(async move {
        Message::from_result(engine.delete_calls(record_ids).await, |()| {
            HistoryMessage::Deleted
        })
    });
}

/// Saves the marked calls as a flow, or without marks the session of `record`.
fn save_flow(app: &mut App, record: CallRecord) {
    let record_ids = app.history.take_marked_ids();
    let (subject, source) = if record_ids.is_empty() {
        let source = ExportSource::SessionAsFlow {
            session_id: record.session_id,
            server_name: record.server,
        };
        ("the session".to_owned(), source)
    } else {
        (
            text::format_count(record_ids.len(), "call"),
            ExportSource::CallsAsFlow(record_ids),
        )
    };
    export::prompt_for_path(
        app,
        Export::new(format!("a flow of {subject}"), "flow.toml", source),
    );
}

fn show_session_formats(app: &mut App, session_id: i64) {
    let build_item = |label: &str, format: OutputFormat| {
        let file_name = format!("session-{session_id}.{}", format.get_extension());
        let export = Export::new(
            "the session",
            file_name,
            ExportSource::Session { session_id, format },
        );
        PickerItem::new(label, "", ExportMessage::PromptForPath(export))
    };
    let items = vec![
        build_item("markdown", OutputFormat::Markdown),
        build_item("JSON lines", OutputFormat::JsonLines),
    ];
    app.open_overlay(Overlay::new("Export the session", Picker::new(items)));
}
