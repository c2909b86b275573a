//! Writes a whole result in each output format, for the command line and the workbench alike.

use std::io::{self, Write};

use super::{call_result::CallResult, options::ContentKind};
use crate::{
    model::{JsonRef, json::quote_string, text},
    table::{OutputFormat, Table, TableBuilder, TableSelection, TableSource, write_rows},
};

/// Writes `table` if it is given, else the result's primary table, else its data or its text.
pub fn write_result(
    result: &CallResult,
    table: Option<&Table>,
    format: OutputFormat,
    writer: &mut impl Write,
) -> io::Result<()> {
    if format == OutputFormat::Raw {
        return write_raw_pages(result, writer);
    }
    if let Some(table) = table.or(result.get_primary_table()) {
        return write_rows(table, &TableSelection::default(), format, writer);
    }
    let is_data = result.get_content_kind() == ContentKind::Data;
    let has_data = iter_data(result).next().is_some();
    match format {
        OutputFormat::Json | OutputFormat::JsonLines if has_data => {
            write_data(result, format, writer)
        }
        OutputFormat::Json | OutputFormat::JsonLines => {
            writeln!(writer, "{}", quote_string(&result.to_text()))
        }
        OutputFormat::Text if is_data => write_data(result, format, writer),
        OutputFormat::Csv | OutputFormat::Markdown if is_data => {
            let mut builder = TableBuilder::new("", TableSource::Internal);
            for data in iter_data(result) {
                builder.push_value(&data.into());
            }
            write_built_rows(builder, format, writer)
        }
        OutputFormat::Csv => {
            let mut builder = TableBuilder::new("", TableSource::Internal).with_columns(["text"]);
            builder.push_text_row([result.to_text()]);
            write_built_rows(builder, format, writer)
        }
        OutputFormat::Text | OutputFormat::Markdown | OutputFormat::Raw => {
            let text = text::sanitize_text(&result.to_text());
            writer.write_all(text.as_bytes())?;
            if !text.is_empty() && !text.ends_with('\n') {
                writeln!(writer)?;
            }
            Ok(())
        }
    }
}

fn iter_data(result: &CallResult) -> impl Iterator<Item = JsonRef<'_>> {
    result
        .pages
        .iter()
        .filter_map(|page| Some(page.data.as_ref()?.as_json_ref()))
}

fn write_raw_pages(result: &CallResult, writer: &mut impl Write) -> io::Result<()> {
    for page in &result.pages {
        let value = page.result.as_json_ref();
        // JSON has line breaks only between its tokens, so removing them changes no value.
        if memchr::memchr2(b'\n', b'\r', value.get_source().as_bytes()).is_some() {
            writeln!(writer, "{}", value.to_compact_string())?;
        } else {
            writeln!(writer, "{}", value.get_source())?;
        }
    }
    Ok(())
}

fn write_data(
    result: &CallResult,
    format: OutputFormat,
    writer: &mut impl Write,
) -> io::Result<()> {
    for data in iter_data(result) {
        match format {
            OutputFormat::JsonLines => writeln!(writer, "{}", data.to_compact_string())?,
            OutputFormat::Json => writeln!(writer, "{}", data.to_pretty_string())?,
            _ => writeln!(writer, "{}", text::sanitize_text(&data.to_pretty_string()))?,
        }
    }
    Ok(())
}

fn write_built_rows(
    builder: TableBuilder,
    format: OutputFormat,
    writer: &mut impl Write,
) -> io::Result<()> {
    let table = Table::from_row_set(builder.build().map_err(io::Error::other)?);
    write_rows(&table, &TableSelection::default(), format, writer)
}
