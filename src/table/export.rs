//! Writes a table's rows in each output format, for the command line and the workbench alike.

use std::{
    borrow::Cow,
    io::{self, Write},
    iter::repeat_n,
};

use super::{output_format::OutputFormat, paged_table::Table};
use crate::model::{
    JsonRef,
    json::{is_number, write_quoted_string},
    text,
};

/// The number of rows that decide the column widths of the text format.
const WIDTH_SAMPLE_ROW_COUNT: usize = 1000;
/// The maximum column width of the text format. A longer cell overflows, and is never truncated.
const MAX_TEXT_WIDTH: usize = 60;
const COLUMN_GAP: usize = 2;

/// The indexes of the rows and columns to write. `None` means all, in table order.
#[derive(Debug, Clone, Default)]
pub struct TableSelection {
    pub rows: Option<Vec<usize>>,
    pub columns: Option<Vec<usize>>,
}

pub fn write_rows(
    table: &Table,
    selection: &TableSelection,
    format: OutputFormat,
    writer: &mut impl Write,
) -> io::Result<()> {
    let mut projection = Projection::new(table, selection);
    match format {
        OutputFormat::Json => write_json_array(&mut projection, writer),
        OutputFormat::JsonLines | OutputFormat::Raw => write_json_lines(&mut projection, writer),
        _ if projection.column_indexes.is_empty() => Ok(()),
        OutputFormat::Csv => write_csv(&mut projection, writer).map_err(convert_csv_error),
        OutputFormat::Markdown => write_markdown(&mut projection, writer),
        OutputFormat::Text => write_aligned(&mut projection, writer),
    }
}

/// The selected rows and columns of a table.
struct Projection<'a> {
    table: &'a Table,
    selection: &'a TableSelection,
    column_indexes: Vec<usize>,
    /// A buffer for the current row, reused to avoid an allocation per row.
    cells: Vec<Option<JsonRef<'a>>>,
}

impl<'a> Projection<'a> {
    fn new(table: &'a Table, selection: &'a TableSelection) -> Self {
        let column_indexes = match &selection.columns {
            Some(indexes) => indexes.clone(),
            None => (0..table.columns.len()).collect(),
        };
        Self {
            table,
            selection,
            column_indexes,
            cells: Vec::new(),
        }
    }

    fn iter_row_indexes(&self) -> impl ExactSizeIterator<Item = usize> + use<'a> {
        let selected = self.selection.rows.as_deref();
        let row_count = selected.map_or(self.table.len(), <[usize]>::len);
        (0..row_count).map(move |index| selected.map_or(index, |rows| rows[index]))
    }

    fn iter_header(&self) -> impl Iterator<Item = Cow<'a, str>> {
        let table = self.table;
        self.column_indexes
            .iter()
            .map(move |index| table.columns[*index].as_str().into())
    }

    fn iter_cells(&mut self, row_index: usize) -> impl Iterator<Item = Option<JsonRef<'a>>> {
        self.table.collect_row_cells(row_index, &mut self.cells);
        self.column_indexes.iter().map(|index| self.cells[*index])
    }

    fn iter_numeric_flags(&self) -> impl Iterator<Item = bool> {
        self.column_indexes
            .iter()
            .map(|index| self.table.is_numeric_column(*index))
    }

    fn write_json_row(&mut self, row_index: usize, writer: &mut impl Write) -> io::Result<()> {
        if self.selection.columns.is_none() {
            return writer.write_all(self.table.get_row_json(row_index).as_bytes());
        }
        self.table.collect_row_cells(row_index, &mut self.cells);
        let mut object = vec![b'{'];
        for &column_index in &self.column_indexes {
            let Some(cell) = self.cells[column_index] else {
                continue;
            };
            if object.len() > 1 {
                object.push(b',');
            }
            write_quoted_string(&mut object, self.table.get_column_key(column_index));
            object.push(b':');
            object.extend(cell.to_compact_string().as_bytes());
        }
        object.push(b'}');
        writer.write_all(&object)
    }
}

fn write_json_array(projection: &mut Projection<'_>, writer: &mut impl Write) -> io::Result<()> {
    let row_indexes = projection.iter_row_indexes();
    if row_indexes.len() == 0 {
        return writeln!(writer, "[]");
    }
    let mut separator = b"[\n";
    for row_index in row_indexes {
        writer.write_all(separator)?;
        projection.write_json_row(row_index, writer)?;
        separator = b",\n";
    }
    writer.write_all(b"\n]\n")
}

fn write_json_lines(projection: &mut Projection<'_>, writer: &mut impl Write) -> io::Result<()> {
    for row_index in projection.iter_row_indexes() {
        projection.write_json_row(row_index, writer)?;
        writer.write_all(b"\n")?;
    }
    Ok(())
}

fn write_csv(projection: &mut Projection<'_>, writer: &mut impl Write) -> csv::Result<()> {
    let mut writer = csv::Writer::from_writer(writer);
    writer.write_record(
        projection
            .iter_header()
            .map(|name| escape_formula(name).into_owned()),
    )?;
    for row_index in projection.iter_row_indexes() {
        for cell in projection.iter_cells(row_index) {
            writer.write_field(escape_formula(get_plain_text(cell)).as_bytes())?;
        }
        writer.write_record(None::<&[u8]>)?;
    }
    Ok(writer.flush()?)
}

/// Unwraps an I/O error, so that callers can recognize a broken pipe by its kind.
fn convert_csv_error(error: csv::Error) -> io::Error {
    match error.into_kind() {
        csv::ErrorKind::Io(error) => error,
        kind => io::Error::other(format!("{kind:?}")),
    }
}

/// Prefixes text that a spreadsheet would evaluate as a formula. A number is left as it is.
fn escape_formula(cell: Cow<'_, str>) -> Cow<'_, str> {
    let has_formula_prefix = cell
        .trim_start_matches(' ')
        .starts_with(['=', '+', '-', '@', '\t', '\r']);
    if has_formula_prefix && !is_number(&cell) {
        format!("'{cell}").into()
    } else {
        cell
    }
}

/// Returns the text of a cell, which is empty for null and for a missing cell.
fn get_plain_text(cell: Option<JsonRef<'_>>) -> Cow<'_, str> {
    cell.filter(|cell| !cell.is_null())
        .map_or_default(JsonRef::to_text)
}

fn write_markdown(projection: &mut Projection<'_>, writer: &mut impl Write) -> io::Result<()> {
    write_markdown_line(projection.iter_header(), writer)?;
    let rules = projection
        .iter_numeric_flags()
        .map(|is_numeric| if is_numeric { "--:" } else { "---" });
    write_markdown_line(rules.map(Cow::from), writer)?;
    for row_index in projection.iter_row_indexes() {
        write_markdown_line(projection.iter_cells(row_index).map(get_plain_text), writer)?;
    }
    Ok(())
}

fn write_markdown_line<'a>(
    cells: impl Iterator<Item = Cow<'a, str>>,
    writer: &mut impl Write,
) -> io::Result<()> {
    for cell in cells {
        writer.write_all(b"| ")?;
        writer.write_all(text::sanitize_line(&escape_markdown_cell(cell)).as_bytes())?;
        writer.write_all(b" ")?;
    }
    writeln!(writer, "|")
}

/// Escapes the characters that would end the cell or start HTML.
fn escape_markdown_cell(cell: Cow<'_, str>) -> Cow<'_, str> {
    if !cell
        .bytes()
        .any(|byte| matches!(byte, b'\\' | b'|' | b'<' | b'\n'))
    {
        return cell;
    }
    let escaped = cell
        .replace('\\', "\\\\")
        .replace('|', "\\|")
        .replace('<', "\\<");
    escaped.replace("\r\n", "\n").replace('\n', "<br>").into()
}

/// Pads cells to their column's width. Numeric columns are right-aligned.
struct AlignedLayout {
    widths: Vec<usize>,
    numeric_flags: Vec<bool>,
    line: String,
}

impl AlignedLayout {
    fn measure_columns(projection: &mut Projection<'_>) -> Self {
        let mut widths: Vec<usize> = projection
            .iter_header()
            .map(|name| text::get_display_width(&name))
            .collect();
        for row_index in projection.iter_row_indexes().take(WIDTH_SAMPLE_ROW_COUNT) {
            for (width, cell) in widths.iter_mut().zip(projection.iter_cells(row_index)) {
                let preview = cell.map_or_default(|cell| cell.get_preview(MAX_TEXT_WIDTH));
                let cell_width =
                    text::get_display_width(&text::truncate_to_width(&preview, MAX_TEXT_WIDTH));
                *width = cell_width.max(*width);
            }
        }
        Self {
            widths,
            numeric_flags: projection.iter_numeric_flags().collect(),
            line: String::new(),
        }
    }

    fn write_line<'a>(
        &mut self,
        cells: impl Iterator<Item = Cow<'a, str>>,
        writer: &mut impl Write,
    ) -> io::Result<()> {
        self.line.clear();
        for (index, cell) in cells.enumerate() {
            let cell = text::sanitize_line(&cell);
            let padding = self.widths[index].saturating_sub(text::get_display_width(&cell));
            let left_padding = if self.numeric_flags[index] {
                padding
            } else {
                0
            };
            self.line.extend(repeat_n(' ', left_padding));
            self.line.push_str(&cell);
            self.line
                .extend(repeat_n(' ', padding - left_padding + COLUMN_GAP));
        }
        writeln!(writer, "{}", self.line.trim_end_matches(' '))
    }
}

fn write_aligned(projection: &mut Projection<'_>, writer: &mut impl Write) -> io::Result<()> {
    let mut layout = AlignedLayout::measure_columns(projection);
    layout.write_line(projection.iter_header(), writer)?;
    for row_index in projection.iter_row_indexes() {
        let cells = projection
            .iter_cells(row_index)
            .map(|cell| cell.map_or_default(JsonRef::to_text));
        layout.write_line(cells, writer)?;
    }
    Ok(())
}
