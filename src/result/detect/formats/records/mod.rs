//! Repeated `Label: value` records: plain, bulleted or bold, and separated by blank lines, rules,
//! numbers or headings.
//!
//! `layout` infers from a sample which labels repeat and how a record starts, `sections` splits the
//! text accordingly, and `record` turns one section into cells.

mod layout;
mod line;
mod reader;
mod record;
mod sections;

use self::{
    layout::RecordLayout,
    reader::FieldSyntax,
    record::{Record, RecordParser},
    sections::SectionReader,
};
use super::row_writer::RowWriter;
use crate::{
    model::identifier,
    result::detect::{
        input::{Coverage, Detection, Input},
        markup::{has_digit, is_url},
    },
};

/// Words in the line above a legend, which explains the labels with one record's layout.
const LEGEND_WORDS: [&str; 5] = ["each", "format", "legend", "field", "explained"];

pub(super) fn detect_records(input: Input<'_>) -> Option<Detection> {
    let layout = choose_layout(input)?;
    let mut sections = SectionReader::new(input.text, &layout);
    let mut parser = RecordParser::new(&layout);
    let mut records = std::iter::from_fn(|| {
        loop {
            let section = sections.read_section()?;
            if let Some(record) = parser.parse_record(section) {
                return Some(record);
            }
        }
    })
    .peekable();
    let first_record = records.next()?;
    let is_legend = is_legend(
        &input.text[..first_record.range.start],
        &first_record,
        records.peek(),
    );
    let first_record = (!is_legend).then_some(first_record);

    let mut writer = RowWriter::new();
    let mut coverage = Coverage::default();
    for record in first_record.into_iter().chain(records) {
        coverage.add_range(input.text, record.range);
        writer.write_row(record.cells)?;
    }
    let min_row_count = if layout.is_single || is_legend || input.is_expected() {
        1
    } else {
        2
    };
    if writer.get_row_count() < min_row_count {
        return None;
    }
    writer.into_detection(coverage)
}

/// Prefers any syntax that finds several records to one that finds a single record.
fn choose_layout(input: Input<'_>) -> Option<RecordLayout<'_>> {
    let mut single_layout = None;
    for syntax in [
        FieldSyntax::Labels,
        FieldSyntax::FencedLabels,
        FieldSyntax::Links,
    ] {
        match RecordLayout::infer(input, syntax) {
            Some(layout) if !layout.is_single => return Some(layout),
            layout => single_layout = single_layout.or(layout),
        }
    }
    single_layout
}

/// Returns whether `first` has descriptions where the next record has values.
fn is_legend(introduction: &str, first: &Record<'_>, second: Option<&Record<'_>>) -> bool {
    let is_description = |value: &str| {
        value.starts_with(char::is_alphabetic) && value.contains(' ') && !value.contains('\n')
            || value.starts_with(['<', '['])
    };
    let description_count = first
        .cells
        .iter()
        .filter(|(_, value)| is_description(value))
        .count();
    if description_count * 4 < first.cells.len() * 3 {
        return false;
    }
    let mut last_lines = introduction
        .lines()
        .rev()
        .filter(|line| !line.trim_ascii().is_empty())
        .take(3);
    let is_announced = last_lines.any(|line| {
        line.trim_ascii_end().ends_with(':')
            && identifier::split_singular_words(line)
                .iter()
                .any(|word| LEGEND_WORDS.contains(&word.as_str()))
    });
    let Some(second) = second else {
        return is_announced;
    };
    let described_values = second.cells.iter().filter(|(name, _)| {
        first
            .cells
            .iter()
            .take(64)
            .any(|(first_name, value)| first_name == name && is_description(value))
    });
    let mut atomic_values = described_values
        .map(|(_, value)| value)
        .filter(|value| !is_description(value));
    if is_announced {
        return atomic_values.next().is_some();
    }
    let is_typed =
        |value: &str| has_digit(value) || is_url(value) || matches!(value, "true" | "false");
    description_count == first.cells.len()
        && atomic_values.filter(|value| is_typed(value)).count() >= 2
}
