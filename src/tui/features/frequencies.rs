//! Counts the values of a column, and filters the table by the one that the user selects.

use std::fmt::Write;

use crate::{
    model::text,
    table::{ValueFrequency, count_frequencies},
    tui::{
        app::state::App,
        message::{FrequencyMessage, Message},
        overlays::{Overlay, Picker, PickerItem},
    },
};

const MAX_LISTED_VALUES: usize = 10_000;
/// A table with this many rows is counted on a worker thread.
const MIN_BACKGROUND_ROWS: usize = 10_000;
const MAX_VALUE_WIDTH: usize = 200;
const MAX_BAR_WIDTH: usize = 20;

/// Counts the values of the cursor's column, in the rows that pass the filters.
pub(crate) fn count_column_values(app: &mut App) {
    let table_view = app
        .get_active_result()
        .and_then(|(view, result)| view.get_table_view(result));
    let Some((view, table)) = table_view.filter(|(_, table)| !table.columns.is_empty()) else {
        return;
    };
    let column_index = view.get_current_column();
    let row_count = view.get_visible_row_count(table);
    let row_indexes = view.get_visible_selection().rows;
    let table = table.clone();
    let count_values = move || FrequencyMessage::Counted {
        column_key: table.get_column_key(column_index).to_owned(),
        row_count,
        frequencies: match row_indexes {
            Some(row_indexes) => count_frequencies(&table, row_indexes.into_iter(), column_index),
            None => count_frequencies(&table, 0..table.len(), column_index),
        },
    };
    if row_count < MIN_BACKGROUND_ROWS {
        handle_message(app, count_values());
    } else {
        app.tasks
            .spawn_modal_blocking(|| Message::from(count_values()));
    }
}

pub(crate) fn handle_message(app: &mut App, message: FrequencyMessage) {
    match message {
        FrequencyMessage::Counted {
            column_key,
            row_count,
            frequencies,
        } => {
            let title = format_title(app, &column_key, frequencies.len(), row_count);
            let items = build_items(app, &column_key, row_count, frequencies);
            app.open_overlay(Overlay::new(
                title,
                Picker::new(items).with_empty_text("There are no rows."),
            ));
        }
        // The column is identified by key, since a run's next status may have replaced the table.
        FrequencyMessage::FilterByValue { column_key, value } => {
            if let Some((view, result)) = app.get_active_result_mut() {
                view.add_value_filter(&column_key, value, result);
            }
        }
    }
}

fn format_title(app: &App, column_key: &str, value_count: usize, row_count: usize) -> String {
    let mut title = format!("{column_key}: {}", text::format_count(value_count, "value"));
    if value_count > MAX_LISTED_VALUES {
        let _ = write!(
            title,
            " (the first {})",
            text::format_number(MAX_LISTED_VALUES)
        );
    }
    let _ = write!(title, " in {}", text::format_count(row_count, "row"));
    // The status says whether the counts cover only some of the pages.
    if let Some(state) = app.get_focused_call() {
        let _ = write!(title, ", {}", state.describe_status());
    }
    title
}

fn build_items(
    app: &App,
    column_key: &str,
    row_count: usize,
    frequencies: Vec<ValueFrequency>,
) -> Vec<PickerItem> {
    let call_pane = app
        .get_focused_call()
        .and_then(|state| app.call_panes.get_pane(state.id));
    let max_count = frequencies.first().map_or(1, |frequency| frequency.count);
    let count_width = text::format_number(max_count).len();
    let build_item = |ValueFrequency { value, count }| {
        let label = match value.as_deref() {
            Some(value) => call_pane
                .and_then(|pane| pane.metadata.get_value_name(column_key, value))
                .unwrap_or(value),
            None => "(none)",
        };
        let label = text::truncate_to_width(label, MAX_VALUE_WIDTH).into_owned();
        #[expect(clippy::cast_precision_loss, reason = "row counts are far below 2^52")]
        let percentage = count as f64 * 100.0 / row_count as f64;
        let bar = "▆".repeat((count * MAX_BAR_WIDTH).div_ceil(max_count));
        let detail = format!(
            "{:>count_width$} {percentage:>5.1}% {bar}",
            text::format_number(count)
        );
        let column_key = column_key.to_owned();
        PickerItem::new(
            label,
            detail,
            FrequencyMessage::FilterByValue { column_key, value },
        )
    };
    frequencies
        .into_iter()
        .take(MAX_LISTED_VALUES)
        .map(build_item)
        .collect()
}
