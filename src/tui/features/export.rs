//! Exports rows, results, attachments, logs and flows to a file or to the clipboard.

use std::{
    io::{self, Write},
    sync::Arc,
};

use tokio::runtime::Handle;

use crate::{
    engine::{Engine, HistoryError, HistoryQuery},
    model::{CallStatus, text},
    platform::{self, FileAccess, IfExists},
    result::{CallResult, write_result},
    table::{OutputFormat, Table, TableSelection, write_rows},
    tui::{
        app::state::App,
        effect::Effect,
        message::{Export, ExportMessage, ExportSource, Message},
        overlays::{Dialog, Overlay, Picker, PickerItem, TextPrompt},
        panes::result::TableView,
        widgets::TextEditor,
    },
};

const ROW_FORMATS: [OutputFormat; 4] = [
    OutputFormat::Csv,
    OutputFormat::Json,
    OutputFormat::JsonLines,
    OutputFormat::Markdown,
];
const RESULT_FORMATS: [OutputFormat; 3] =
    [OutputFormat::Text, OutputFormat::Json, OutputFormat::Raw];

/// Lists every combination of content, format and destination for the active result.
pub(crate) fn show_export_picker(app: &mut App) {
    let Some((view, result)) = app
        .get_active_result()
        .filter(|(_, result)| !result.pages.is_empty())
    else {
        return;
    };
    let mut items = ExportItems::new(app);
    items.add_attachments(result);
    if let Some((table_view, table)) = view.get_table_view(result) {
        items.add_table(table_view, table);
        items.add_result(result, &[OutputFormat::Raw]);
    } else {
        items.add_result(result, &RESULT_FORMATS);
    }
    app.open_overlay(Overlay::new("Export", Picker::new(items.items)));
}

/// Builds the items of the export picker.
struct ExportItems {
    items: Vec<PickerItem>,
    file_stem: String,
    /// The status of a call that is not done, so that partial data is never exported as complete.
    status_suffix: String,
}

impl ExportItems {
    fn new(app: &App) -> Self {
        let call = app.get_focused_call();
        let is_unsafe = |character: char| !character.is_alphanumeric() && character != '-';
        Self {
            items: Vec::new(),
            file_stem: call.map_or_else(
                || "export".into(),
                |state| state.request.name.replace(is_unsafe, "_"),
            ),
            status_suffix: match call {
                Some(state) if state.status != CallStatus::Done => {
                    format!(" ({})", state.describe_status())
                }
                _ => String::new(),
            },
        }
    }

    fn add_attachments(&mut self, result: &CallResult) {
        for media in result.iter_attachments() {
            let description = media.format_description();
            let file_name = format!("{}.{}", self.file_stem, media.get_extension());
            let export = Export::new(
                &description,
                file_name,
                ExportSource::Attachment(media.clone()),
            );
            self.items.push(PickerItem::new(
                "attachment to a file",
                description,
                ExportMessage::PromptForPath(export),
            ));
        }
    }

    /// Adds the marked rows, the visible rows and all rows, as far as they differ.
    fn add_table(&mut self, view: &TableView, table: &Table) {
        if view.get_marked_count() > 0 {
            let description = text::format_count(view.get_marked_count(), "marked row");
            self.add_rows(&description, table, view.get_marked_selection());
        }
        let visible = view.get_visible_selection();
        if visible.rows.is_some() || visible.columns.is_some() {
            let description = text::format_count(view.get_visible_row_count(table), "shown row");
            self.add_rows(&description, table, visible);
        }
        let description = format!("all {}", text::format_count(table.len(), "row"));
        self.add_rows(&description, table, TableSelection::default());
    }

    fn add_rows(&mut self, description: &str, table: &Table, selection: TableSelection) {
        let selection = Arc::new(selection);
        for format in ROW_FORMATS {
            let source = ExportSource::Rows {
                table: table.clone(),
                selection: selection.clone(),
                format,
            };
            self.add_destinations(description, format, source);
        }
    }

    fn add_result(&mut self, result: &CallResult, formats: &[OutputFormat]) {
        for &format in formats {
            self.add_destinations(
                "the result",
                format,
                ExportSource::Result {
                    result: result.clone(),
                    format,
                },
            );
        }
    }

    fn add_destinations(&mut self, description: &str, format: OutputFormat, source: ExportSource) {
        let description = format!("{description}{}", self.status_suffix);
        let file_name = format!("{}.{}", self.file_stem, format.get_extension());
        let export = Export::new(&description, file_name, source);
        let format_name = format.as_str();
        self.items.extend([
            PickerItem::new(
                format!("{format_name} to a file"),
                &description,
                ExportMessage::PromptForPath(export.clone()),
            ),
            PickerItem::new(
                format!("{format_name} to the clipboard"),
                &description,
                ExportMessage::CopyToClipboard(export),
            ),
        ]);
    }
}

pub(crate) fn handle_message(app: &mut App, message: ExportMessage) {
    match message {
        ExportMessage::CopyToClipboard(export) => copy_to_clipboard(app, export),
        ExportMessage::PromptForPath(export) => prompt_for_path(app, export),
        ExportMessage::CreateFile(export) => write_file(app, export, IfExists::Fail),
        ExportMessage::ReplaceFile(export) => write_file(app, export, IfExists::Replace),
        ExportMessage::FileWritten(export, result) => handle_write_result(app, export, result),
    }
}

fn copy_to_clipboard(app: &mut App, export: Export) {
    let engine = app.engine.clone();
    app.tasks.spawn_modal_blocking(move || {
        let mut bytes = Vec::new();
        match write_source(&engine, export.get_source(), &mut bytes) {
            Ok(()) => Effect::copy_text(
                String::from_utf8_lossy(&bytes).into_owned(),
                &export.description,
            ),
            Err(error) => Effect::ShowWarning(error.to_string()),
        }
    });
}

pub(crate) fn prompt_for_path(app: &mut App, mut export: Export) {
    let instructions = format!("Save {} as:", export.description);
    let editor = TextEditor::new(&export.file_name);
    let prompt = TextPrompt::new(&instructions, editor, move |path| {
        path.trim().clone_into(&mut export.file_name);
        ExportMessage::CreateFile(export)
    });
    app.open_overlay(Overlay::new("Save", prompt));
}

fn write_file(app: &mut App, export: Export, if_exists: IfExists) {
    let engine = app.engine.clone();
    let path = engine.get_environment().resolve_path(&export.file_name);
    app.tasks.spawn_blocking(move || {
        let result = platform::write_atomically(&path, FileAccess::Umask, if_exists, |output| {
            write_source(&engine, export.get_source(), output)
        });
        Message::from(ExportMessage::FileWritten(export, result))
    });
}

fn handle_write_result(app: &mut App, export: Export, result: io::Result<()>) {
    let file_name = &export.file_name;
    match result {
        Ok(()) => app
            .status
            .show_info(format!("Saved {} to {file_name}", export.description)),
        // An empty name resolves to the working directory, which cannot be replaced.
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists && !file_name.is_empty() => {
            let body = format!("{file_name} exists already.");
            let dialog = Dialog::from_text(
                body,
                "replace it",
                ExportMessage::ReplaceFile(export.clone()),
            )
            .with_choice(
                'n',
                "choose another name",
                ExportMessage::PromptForPath(export),
            );
            app.open_overlay(Overlay::new("Replace the file?", dialog));
        }
        Err(error) => {
            app.status.show_warning(format!("{file_name}: {error}"));
            prompt_for_path(app, export);
        }
    }
}

/// Writes `source` to `output`. This blocks, and so must run on a worker thread.
fn write_source(
    engine: &Engine,
    source: &ExportSource,
    mut output: &mut dyn Write,
) -> io::Result<()> {
    let runtime = Handle::current();
    match source {
        ExportSource::Rows {
            table,
            selection,
            format,
        } => write_rows(table, selection, *format, &mut output),
        ExportSource::Result { result, format } => write_result(result, None, *format, &mut output),
        ExportSource::Attachment(media) => {
            output.write_all(&media.decode_bytes().map_err(io::Error::other)?)
        }
        ExportSource::Text(text) => output.write_all(text.as_bytes()),
        ExportSource::Session { session_id, format } => {
            let result = runtime.block_on(engine.export_session(*session_id, *format, &mut output));
            result.map(drop).map_err(io::Error::other)
        }
        ExportSource::CallsAsFlow(record_ids) => {
            let flow = runtime.block_on(engine.record_flow(record_ids.clone()));
            output.write_all(flow.map_err(io::Error::other)?.as_bytes())
        }
        ExportSource::SessionAsFlow {
            session_id,
            server_name,
        } => {
            let flow = runtime.block_on(record_session_flow(engine, *session_id, server_name));
            output.write_all(flow.map_err(io::Error::other)?.as_bytes())
        }
    }
}

async fn record_session_flow(
    engine: &Engine,
    session_id: i64,
    server_name: &str,
) -> Result<String, HistoryError> {
    let query = HistoryQuery {
        session_id: Some(session_id),
        server: Some(server_name.to_owned()),
        limit: usize::MAX,
        ..HistoryQuery::default()
    };
    let records = engine.query_history(query).await?;
    engine
        .record_flow(records.iter().map(|record| record.id).collect())
        .await
}
