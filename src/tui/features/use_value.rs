//! Uses the selected values of a result as the argument of another call.

use std::sync::Arc;

use super::forms;
use crate::{
    engine::{CallState, ServerPreferences},
    model::{
        RecordId, SideEffect, ValueOrigin,
        redaction::{REDACTED, has_placeholder},
        result_path, text,
    },
    suggest::{ArgumentTarget, SelectedValues},
    tui::{
        action::Action,
        app::state::App,
        message::{ValueMessage, ValueUse},
        overlays::{Overlay, Picker, PickerItem},
        panes::result::{MAX_SELECTED_VALUES, ResultSelection},
        server_view::ServerView,
    },
};

/// Each target holds a copy of the values, so their size is limited.
const MAX_SELECTED_MEBIBYTES: usize = 1;
const MAX_TITLE_VALUE_WIDTH: usize = 40;
const MAX_TITLE_SERVER_WIDTH: usize = 30;

#[derive(Debug, thiserror::Error)]
pub(crate) enum SelectionError {
    #[error(
        "At most {} values and {MAX_SELECTED_MEBIBYTES} MiB can be used at once. \
         {copy_key} copies more.",
        text::format_number(MAX_SELECTED_VALUES)
    )]
    TooLarge { copy_key: String },
    #[error(
        "This value cannot be used: history has {REDACTED} instead of its credential. \
         Repeat the call."
    )]
    Redacted,
    #[error("Open a server first.")]
    NoServer,
    #[error("There is no result yet.")]
    NoResult,
    #[error("There is no value here to use.")]
    NoValue,
}

/// The selected values, and the arguments on the active server that accept them.
pub(crate) struct RankedSelection<'a> {
    pub selection: ResultSelection,
    /// The call that returned the values.
    pub call: &'a CallState,
    pub server: &'a ServerView,
    /// Best first.
    pub targets: Vec<ArgumentTarget>,
}

impl<'a> RankedSelection<'a> {
    pub(crate) fn new(app: &'a App) -> Result<Self, SelectionError> {
        let server = app.servers.get_active().ok_or(SelectionError::NoServer)?;
        let call = app.get_selected_call().ok_or(SelectionError::NoValue)?;
        let selection = get_selection(app, call)?;
        let last_page = app
            .calls
            .get_result(call.id)
            .and_then(|result| result.pages.last());
        let values = SelectedValues {
            request: &call.request,
            page: last_page.map(|page| &**page.get_original()),
            table_name: &selection.table_name,
            column_name: &selection.column_name,
            values: selection.values.clone(),
            rows: selection.rows.clone(),
        };
        let get_use_count = |tool: &str, argument: &str| {
            let key = ServerPreferences::build_use_key(&selection.column_name, tool, argument);
            server
                .preferences
                .use_counts
                .get(&key)
                .copied()
                .unwrap_or(0)
        };
        let targets = server.metadata.rank_targets(&values, get_use_count);
        Ok(Self {
            selection,
            call,
            server,
            targets,
        })
    }

    /// Describes the values for a picker's title, with the target server if they come from another.
    pub(crate) fn format_subject(&self, app: &App) -> String {
        let subject = match &self.selection.values[..] {
            [value] => {
                let value = app.engine.get_redactor().redact(value.to_text());
                text::truncate_to_width(&value, MAX_TITLE_VALUE_WIDTH).into_owned()
            }
            values => format!(
                "{} of {}",
                text::format_count(values.len(), "value"),
                self.selection.column_name
            ),
        };
        let server_name = self.server.get_name();
        if self.call.server_name == server_name {
            return subject;
        }
        format!(
            "{subject} on {}",
            text::truncate_to_width(server_name.trim(), MAX_TITLE_SERVER_WIDTH)
        )
    }
}

fn get_selection(app: &App, call: &CallState) -> Result<ResultSelection, SelectionError> {
    let (view, result) = app.get_active_result().ok_or(SelectionError::NoResult)?;
    let (value_count, byte_count) = view.get_selection_size(result);
    if value_count > MAX_SELECTED_VALUES || byte_count > MAX_SELECTED_MEBIBYTES << 20 {
        return Err(SelectionError::TooLarge {
            copy_key: app.keymap.get_key_label(Action::Copy),
        });
    }
    match view.get_selection(result) {
        Some(selection)
            if app.history.loaded_call_ids.contains(&call.id)
                && selection.values.iter().any(has_placeholder) =>
        {
            Err(SelectionError::Redacted)
        }
        Some(selection) => Ok(selection),
        None if call.is_active() => Err(SelectionError::NoResult),
        None => Err(SelectionError::NoValue),
    }
}

pub(crate) fn show_use_targets(app: &mut App) {
    let ranked = match RankedSelection::new(app) {
        Ok(ranked) => ranked,
        Err(error) => return app.status.show_warning(error.to_string()),
    };
    let title = format!("Use {} in…", ranked.format_subject(app));
    let RankedSelection {
        selection,
        call,
        server,
        targets,
    } = ranked;
    let origins: Arc<[ValueOrigin]> = match app.get_origin_record_id() {
        Some(record_id) => collect_origins(&selection, record_id).into(),
        None => Arc::default(),
    };
    let build_item = |target: ArgumentTarget| {
        let label = target.label.clone();
        let detail = describe_target(server, &target);
        let value_use = ValueUse {
            server_id: server.get_id(),
            target,
            column_name: selection.column_name.clone(),
            record_id: call.record_id,
            origins: origins.clone(),
        };
        PickerItem::new(label, detail, ValueMessage::Use(value_use))
    };
    let picker = Picker::new(targets.into_iter().map(build_item).collect())
        .with_empty_text("No argument on this server accepts this value.")
        .with_preserved_order();
    app.open_overlay(Overlay::new(title, picker));
}

fn describe_target(server: &ServerView, target: &ArgumentTarget) -> String {
    let mut parts = Vec::new();
    if let Some(warning) = &target.warning {
        parts.push(format!("! {warning}"));
    }
    if server.metadata.get_request_side_effect(&target.request) == SideEffect::Destructive {
        parts.push("! destructive".to_owned());
    }
    if !target.other_arguments.is_empty() {
        parts.push(format!("with {}", target.other_arguments.join(", ")));
    }
    parts.join(" · ")
}

/// Returns an origin for every value in the selected rows. Those of the selected column come last,
/// which gives them precedence.
fn collect_origins(selection: &ResultSelection, record_id: RecordId) -> Vec<ValueOrigin> {
    let mut origins = Vec::new();
    for (row, row_path) in selection.rows.iter().zip(&selection.row_paths) {
        row.visit_scalars(&mut |segments, value| {
            origins.push(ValueOrigin {
                value: value.to_text().into(),
                record_id,
                path: result_path::join_segments([row_path].into_iter().chain(segments)),
            });
        });
    }
    let column_suffix = format!(".{}", selection.column_name);
    origins.sort_by_key(|origin| origin.path.ends_with(&column_suffix));
    origins
}

/// Opens the form of the chosen target with the values filled in, and counts the choice for later
/// rankings.
pub(crate) fn fill_target_form(app: &mut App, value_use: &ValueUse) {
    let ValueUse {
        server_id,
        target,
        column_name,
        record_id,
        origins,
    } = value_use;
    let Some(server) = app.servers.get_mut(*server_id) else {
        return;
    };
    let key = ServerPreferences::build_use_key(column_name, &target.request.name, &target.argument);
    let use_count = server
        .preferences
        .use_counts
        .entry(key.clone())
        .or_default();
    *use_count = use_count.saturating_add(1);
    app.engine
        .set_use_count(&server.connection.entry.name, &key, *use_count);

    app.servers.set_active_id(*server_id);
    if !forms::open_form(app, &target.request) {
        return;
    }
    forms::fill_form(
        app,
        &target.request.arguments,
        &target.argument,
        *record_id,
        origins,
    );
    if let Some(warning) = &target.warning {
        app.status.show_warning(format!(
            "{} {warning}. None were left out.",
            target.argument
        ));
    }
}
