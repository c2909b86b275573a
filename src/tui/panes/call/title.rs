//! The title of the result pane: the call's id, name, duration and status.

use std::fmt::Write;

use crate::{
    engine::CallState,
    model::text,
    table::Table,
    tui::{panes::result::TableView, theme::StyleRole, widgets::StyledText},
};

const SPINNER_FRAMES: [&str; 4] = ["◐", "◓", "◑", "◒"];
const SPINNER_FRAME_MILLISECONDS: usize = 250;
/// The columns of the title besides its texts: corners, spaces and the status symbol.
const DECORATION_WIDTH: usize = 7;
/// The duration is omitted if less than this remains for the name.
const MIN_NAME_WIDTH: usize = 12;

/// Returns the symbol of the call's status, or a spinner while the call is active.
pub(crate) fn get_status_symbol(state: &CallState) -> StyledText<'static> {
    if !state.is_active() {
        return (
            StyleRole::from_status(state.status),
            state.status.get_symbol().into(),
        );
    }
    let milliseconds = usize::try_from(jiff::Timestamp::now().subsec_millisecond()).unwrap_or(0);
    let frame_index = milliseconds / SPINNER_FRAME_MILLISECONDS % SPINNER_FRAMES.len();
    (StyleRole::Accent, SPINNER_FRAMES[frame_index].into())
}

/// Builds a title of at most `width` columns. The status is never truncated: the duration is
/// omitted first, and then the name is truncated.
pub(super) fn build_title<'a>(
    state: &'a CallState,
    table_view: Option<(&TableView, &Table)>,
    row_count: Option<usize>,
    width: usize,
) -> Vec<StyledText<'a>> {
    let id = state.format_id();
    let status = format_status(state, table_view, row_count);
    let available_width =
        width.saturating_sub(text::get_display_width(&status) + id.len() + DECORATION_WIDTH);
    let mut duration = format!(" {} ·", text::format_duration(state.get_elapsed()));
    if available_width < state.request.name.len().min(MIN_NAME_WIDTH) + duration.len() {
        duration.clear();
    }
    let name_width = available_width.saturating_sub(text::get_display_width(&duration));
    let name = text::truncate_to_width(&state.request.name, name_width);
    let status_role = if state.status.is_success() {
        StyleRole::Text
    } else {
        StyleRole::from_status(state.status)
    };
    vec![
        (StyleRole::Muted, id.into()),
        (StyleRole::Heading, format!(" {name} ").into()),
        get_status_symbol(state),
        (StyleRole::Muted, duration.into()),
        (status_role, status.into()),
    ]
}

fn format_status(
    state: &CallState,
    table_view: Option<(&TableView, &Table)>,
    row_count: Option<usize>,
) -> String {
    let description = state.describe_status();
    let mut status = match row_count {
        Some(row_count) if state.is_completeness_unknown() => {
            format!(" {}", text::format_count(row_count, "row"))
        }
        Some(row_count) => format!(" {}, {description}", text::format_count(row_count, "row")),
        None => format!(" {description}"),
    };
    if let Some((view, table)) = table_view {
        if view.is_filtered() {
            let visible_row_count = text::format_number(view.get_visible_row_count(table));
            let _ = write!(status, " · {visible_row_count} shown");
        }
        if view.get_marked_count() > 0 {
            let _ = write!(
                status,
                " · {} marked",
                text::format_number(view.get_marked_count())
            );
        }
    }
    status
}
