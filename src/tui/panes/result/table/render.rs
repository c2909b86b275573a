//! Renders the rows and columns of a table that are on screen.

use ratatui::layout::Rect;

use super::{columns::CellFormatter, view::TableView};
use crate::{
    model::{
        JsonKind, JsonRef,
        text::{self, TextAlignment},
    },
    profile::ServerMetadata,
    table::Table,
    tui::{
        action::Action,
        theme::StyleRole,
        widgets::{FocusState, RenderContext, shrink_left, split_off_top},
    },
};

/// The width of the mark and the cursor to the left of each row.
const GUTTER_WIDTH: u16 = 2;
/// Scrolling widens a column up to this width, which fits a number, a date or an ID.
const MAX_AUTO_WIDTH: usize = 40;

/// A row on screen.
struct ScreenRow<'a> {
    row_index: usize,
    is_current: bool,
    area: Rect,
    /// Indexed by column.
    cells: Vec<Option<JsonRef<'a>>>,
}

/// The inputs that are the same for every row of one frame.
struct TableFrame<'a> {
    formatter: CellFormatter<'a>,
    column_areas: Vec<(usize, Rect)>,
    focus: FocusState,
}

impl TableView {
    pub(crate) fn render(
        &self,
        context: &mut RenderContext<'_>,
        area: Rect,
        focus: FocusState,
        table: &Table,
        metadata: &ServerMetadata,
    ) {
        let formatter = CellFormatter { table, metadata };
        let mut body_area = area;
        let header_area = split_off_top(&mut body_area, 1);
        let rows = self.collect_screen_rows(body_area, table);
        self.widen_columns(&rows, formatter);
        let column_areas = self.compute_column_areas(shrink_left(area, GUTTER_WIDTH), formatter);
        let frame = TableFrame {
            formatter,
            column_areas,
            focus,
        };

        self.render_header(context, header_area, &frame);
        if self.get_visible_row_count(table) == 0 {
            let message = self.format_empty_message(context, table);
            context.draw_paragraph(&mut body_area, StyleRole::Muted, &message, 2);
        }
        for row in &rows {
            self.render_row(context, row, &frame);
        }
        self.column_areas.replace(frame.column_areas);
    }

    fn collect_screen_rows<'a>(&self, area: Rect, table: &'a Table) -> Vec<ScreenRow<'a>> {
        let mut rows = Vec::with_capacity(area.height.into());
        for (display_index, area) in self
            .cursor
            .iter_visible_rows(area, self.get_visible_row_count(table))
        {
            let Some(row_index) = self.query.get_row_index(display_index) else {
                break;
            };
            let mut cells = Vec::new();
            table.collect_row_cells(row_index, &mut cells);
            rows.push(ScreenRow {
                row_index,
                is_current: display_index == self.cursor.index,
                area,
                cells,
            });
        }
        rows
    }

    /// Widens the columns for `rows`. Columns never shrink, so that they are stable while
    /// scrolling.
    fn widen_columns(&self, rows: &[ScreenRow<'_>], formatter: CellFormatter<'_>) {
        for (column_index, column) in self.columns.iter().enumerate() {
            if column.get_content_width() >= MAX_AUTO_WIDTH {
                continue;
            }
            for cell in rows.iter().filter_map(|row| row.cells[column_index]) {
                // A cell whose source fits needs no formatting.
                if cell.get_source().len() > column.get_content_width() {
                    let display_text = formatter.format_cell(cell, column_index, MAX_AUTO_WIDTH);
                    column.widen_to_fit(&display_text, MAX_AUTO_WIDTH);
                }
            }
        }
    }

    fn get_alignment(&self, column_index: usize, formatter: CellFormatter<'_>) -> TextAlignment {
        if self.columns[column_index].is_numeric(column_index, formatter) {
            TextAlignment::Right
        } else {
            TextAlignment::Left
        }
    }

    fn render_header(&self, context: &mut RenderContext<'_>, area: Rect, frame: &TableFrame<'_>) {
        for &(column_index, column_area) in &frame.column_areas {
            let width = usize::from(column_area.width);
            let sort_indicator = match self.query.get_column_sort(column_index) {
                Some(sort) if sort.is_descending => " ▼",
                Some(_) => " ▲",
                None => "",
            };
            let name_width = width.saturating_sub(text::get_display_width(sort_indicator));
            let name =
                text::truncate_to_width(&frame.formatter.table.columns[column_index], name_width);
            let alignment = self.get_alignment(column_index, frame.formatter);
            let label = text::pad_to_width(&format!("{name}{sort_indicator}"), width, alignment);
            let is_current = column_index == self.column_index && frame.focus.is_focused();
            let role = if is_current {
                StyleRole::Key
            } else {
                StyleRole::Heading
            };
            context.draw_text(column_area.intersection(area), role, &label);
        }
        if self.column_scroll_offset.get() > 0 {
            context.draw_text(area, StyleRole::Accent, "«");
        }
        let last_rendered_column = frame.column_areas.last().map(|(index, _)| *index);
        if last_rendered_column != self.columns.iter().rposition(|column| !column.is_hidden) {
            // The caller reserves one cell to the right of the table for this indicator.
            context.draw_text(
                Rect {
                    x: area.right(),
                    width: 1,
                    ..area
                },
                StyleRole::Accent,
                "»",
            );
        }
    }

    fn render_row(
        &self,
        context: &mut RenderContext<'_>,
        row: &ScreenRow<'_>,
        frame: &TableFrame<'_>,
    ) {
        let is_marked = self.marks.contains(row.row_index);
        if is_marked {
            context.draw_text(row.area, StyleRole::Marked, "●");
        }
        if row.is_current {
            context.draw_text(shrink_left(row.area, 1), StyleRole::Key, "›");
        }
        for &(column_index, column_area) in &frame.column_areas {
            let area = Rect {
                y: row.area.y,
                height: 1,
                ..column_area
            };
            let width = usize::from(area.width);
            let cell = row.cells[column_index];
            let display_text =
                cell.map_or_default(|cell| frame.formatter.format_cell(cell, column_index, width));
            let role = match cell.map(JsonRef::get_kind) {
                _ if is_marked => StyleRole::Marked,
                Some(JsonKind::Null | JsonKind::Array | JsonKind::Object) => StyleRole::Muted,
                _ => StyleRole::Text,
            };
            let alignment = self.get_alignment(column_index, frame.formatter);
            context.draw_text(
                area,
                role,
                &text::pad_to_width(&display_text, width, alignment),
            );
            if row.is_current && column_index == self.column_index {
                context.highlight_row(area, frame.focus);
            }
        }
    }

    fn format_empty_message(&self, context: &RenderContext<'_>, table: &Table) -> String {
        if table.is_empty() {
            return "  No rows.".into();
        }
        let cause = self
            .find_unknown_filter_column(table)
            .map_or_default(|name| format!(", and no column is named {name}"));
        let clear_key = context.keymap.get_key_label(Action::ClearFilters);
        format!("  No row matches{cause}. {clear_key} clears the filters.")
    }

    /// Returns the left side of a text filter such as `stauts=open`, if it names no column.
    fn find_unknown_filter_column(&self, table: &Table) -> Option<&str> {
        let (name, _) = self.query.iter_filters().find_map(|filter| {
            filter
                .label
                .strip_prefix('/')?
                .split_once(['=', '<', '>', '~'])
        })?;
        let name = name.trim_end_matches('!').trim();
        table.find_column(name).is_none().then_some(name)
    }

    /// Returns the filters and the cursor position, for the pane's border.
    pub(crate) fn format_position(&self, table: &Table) -> String {
        let mut parts: Vec<String> = self
            .query
            .iter_filters()
            .map(|filter| filter.label.clone())
            .collect();
        if self.query.has_pending_job() {
            parts.push("working…".into());
        }
        let row_count = self.get_visible_row_count(table);
        let row_number = (self.cursor.index + 1).min(row_count);
        parts.push(format!(
            "row {}/{}",
            text::format_number(row_number),
            text::format_number(row_count)
        ));

        let visible_columns = self.get_visible_columns();
        let column_number = visible_columns.partition_point(|index| *index <= self.column_index);
        parts.push(format!("column {column_number}/{}", visible_columns.len()));
        let hidden_count = self.columns.len() - visible_columns.len();
        if hidden_count > 0 {
            parts.push(format!("{hidden_count} hidden"));
        }
        parts.join(" · ")
    }
}
