//! Compares the results of two recorded calls.

use crate::{
    engine::{Engine, HistoryError},
    model::{RecordId, text},
    result::CallResult,
    table::{ChangeKind, Difference, Table, TableBuilder, TableSource},
    tui::{
        action::Action,
        app::state::App,
        message::{HistoryMessage, Message},
        overlays::{Overlay, ResultOverlay},
    },
};

/// Compares the two marked calls, or the marked call with the call at the cursor.
pub(super) fn compare_selected_calls(app: &mut App, cursor_id: RecordId) {
    let (before_id, after_id) = match app.history.get_selected_ids()[..] {
        [before_id, after_id] => (before_id, after_id),
        [marked_id] if marked_id != cursor_id => {
            (marked_id.min(cursor_id), marked_id.max(cursor_id))
        }
        _ => {
            let mark_key = app.keymap.get_key_label(Action::MarkCall);
            return app
                .status
                .show_warning(format!("Mark two calls with {mark_key} first."));
        }
    };
    app.history.clear_marks();
    let engine = app.engine.clone();
    app.tasks.spawn_modal(async move {
        Message::from_result(
            compare_calls(&engine, before_id, after_id).await,
            |differences| HistoryMessage::Compared {
                before_id,
                after_id,
                differences,
            },
        )
    });
}

async fn compare_calls(
    engine: &Engine,
    before_id: RecordId,
    after_id: RecordId,
) -> Result<CallResult, HistoryError> {
    let differences = engine.compare_calls(before_id, after_id).await?;
    Ok(tokio::task::spawn_blocking(move || build_difference_table(&differences)).await?)
}

/// Builds a table of only three columns, so that both values fit a narrow screen.
fn build_difference_table(differences: &[Difference]) -> CallResult {
    let mut builder =
        TableBuilder::new("", TableSource::Internal).with_columns(["where", "before", "after"]);
    for difference in differences {
        let symbol = match difference.get_change_kind() {
            ChangeKind::Added => '+',
            ChangeKind::Removed => '-',
            ChangeKind::Changed => '~',
        };
        let column = difference.column.as_deref().unwrap_or_default();
        let location = format!("{symbol} {} {column}", difference.location);
        let [before, after] = difference.to_display_cells();
        builder.push_row([location.trim_end().into(), before, after]);
    }
    CallResult::from_builder(builder)
}

pub(super) fn show_differences(
    app: &mut App,
    before_id: RecordId,
    after_id: RecordId,
    differences: CallResult,
) {
    let difference_count = differences.get_primary_table().map_or(0, Table::len);
    if difference_count == 0 {
        return app
            .status
            .show_info(format!("#{before_id} and #{after_id} do not differ."));
    }
    let summary = text::format_count(difference_count, "difference");
    let title = format!("#{before_id} → #{after_id} · {summary} (+ added, - removed, ~ changed)");
    app.open_overlay(Overlay::new(title, ResultOverlay::new(differences)));
}
