//! The columns of the history list.

use crate::{
    engine::CallRecord,
    model::text::{self, TextAlignment},
};

/// From this width, the list has a date and a duration. A narrower list gives their space to the
/// arguments, which distinguish calls better.
const MIN_WIDE_LAYOUT_WIDTH: u16 = 108;
const MIN_COLUMN_WIDTH: usize = 4;
/// Column widths are measured on this many records.
const MAX_MEASURED_RECORDS: usize = 200;
pub(super) const MAX_ARGUMENTS_WIDTH: usize = 300;

#[derive(Clone, Copy, PartialEq, Eq)]
enum HistoryColumn {
    Call,
    Session,
    DateAndTime,
    Time,
    Server,
    Tool,
    Status,
    Duration,
    Rows,
}

impl HistoryColumn {
    fn get_title(self) -> &'static str {
        match self {
            Self::Call => "call",
            Self::Session => "session",
            Self::DateAndTime | Self::Time => "time",
            Self::Server => "server",
            Self::Tool => "tool",
            Self::Status => "status",
            Self::Duration => "took",
            Self::Rows => "rows",
        }
    }

    fn get_alignment(self) -> TextAlignment {
        match self {
            Self::Duration | Self::Rows => TextAlignment::Right,
            _ => TextAlignment::Left,
        }
    }

    fn format_cell(self, record: &CallRecord) -> String {
        match self {
            Self::Call if record.star.is_some() => format!("#{}★", record.id),
            Self::Call => format!("#{}", record.id),
            Self::Session => record
                .session_name
                .clone()
                .unwrap_or_else(|| record.session_id.to_string()),
            // The local time has the form `YYYY-MM-DD hh:mm`.
            Self::DateAndTime => text::format_local_time(record.started_at)[5..16].to_owned(),
            Self::Time => text::format_local_time(record.started_at)[11..16].to_owned(),
            Self::Server => record.server.trim().to_owned(),
            Self::Tool => record.request.name.clone(),
            Self::Status => format!(
                "{} {}",
                record.status.get_symbol(),
                record.status.get_label()
            ),
            Self::Duration => record.duration.map_or_default(text::format_duration),
            Self::Rows => record.row_count.map_or_default(text::format_number),
        }
    }

    /// Returns the width that this column needs for `record`.
    fn measure_cell(self, record: &CallRecord) -> usize {
        match self {
            Self::Call => record.id.to_string().len() + 2,
            Self::Session => record.session_name.as_ref().map_or(0, String::len),
            Self::DateAndTime => "MM-DD hh:mm".len(),
            Self::Time => "hh:mm".len(),
            Self::Server => record.server.len(),
            Self::Tool => record.request.name.len(),
            Self::Status => record.status.get_label().len() + 2,
            Self::Duration => "999 min".len(),
            Self::Rows => self.format_cell(record).len(),
        }
    }
}

/// The visible columns and their widths. The arguments take the rest of each row.
pub(super) struct HistoryColumns {
    columns: Vec<(HistoryColumn, usize)>,
}

impl HistoryColumns {
    pub(super) fn new(records: &[CallRecord], list_width: u16) -> Self {
        use HistoryColumn::{
            Call, DateAndTime, Duration, Rows, Server, Session, Status, Time, Tool,
        };
        let max_widths: &[(HistoryColumn, usize)] = if list_width >= MIN_WIDE_LAYOUT_WIDTH {
            &[
                (Call, 9),
                (Session, 12),
                (DateAndTime, 11),
                (Server, 24),
                (Tool, 30),
                (Status, 17),
                (Duration, 7),
                (Rows, 9),
            ]
        } else {
            &[
                (Call, 9),
                (Session, 12),
                (Time, 5),
                (Server, 8),
                (Tool, 16),
                (Status, 17),
                (Rows, 9),
            ]
        };
        let measure_column = |&(column, max_width): &(HistoryColumn, usize)| {
            let measured_records = records.iter().take(MAX_MEASURED_RECORDS);
            let content_width = measured_records
                .map(|record| column.measure_cell(record))
                .max();
            let min_width = column.get_title().len().max(MIN_COLUMN_WIDTH);
            (
                column,
                content_width.unwrap_or(0).clamp(min_width, max_width),
            )
        };
        Self {
            columns: max_widths.iter().map(measure_column).collect(),
        }
    }

    pub(super) fn hide_server_column(&mut self) {
        self.columns
            .retain(|(column, _)| *column != HistoryColumn::Server);
    }

    pub(super) fn format_header(&self) -> String {
        self.format_cells(|column| column.get_title().to_owned(), "arguments")
    }

    /// Formats a record. Its session is omitted if it is that of `record_above`.
    pub(super) fn format_row(
        &self,
        record: &CallRecord,
        record_above: Option<&CallRecord>,
    ) -> String {
        let is_same_session =
            record_above.is_some_and(|above| above.session_id == record.session_id);
        let format_cell = |column| match column {
            HistoryColumn::Session if is_same_session => String::new(),
            _ => column.format_cell(record),
        };
        match &record.star {
            Some(star) => self.format_cells(format_cell, &format!("★ {star}")),
            None => self.format_cells(format_cell, &record.request.arguments.to_text()),
        }
    }

    fn format_cells(
        &self,
        format_cell: impl Fn(HistoryColumn) -> String,
        last_cell: &str,
    ) -> String {
        let mut row = String::new();
        for &(column, width) in &self.columns {
            row += &text::pad_to_width(&format_cell(column), width, column.get_alignment());
            row.push(' ');
        }
        row.push(' ');
        row += &text::truncate_to_width(last_cell, MAX_ARGUMENTS_WIDTH);
        row
    }
}
