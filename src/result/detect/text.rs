//! Runs the format detectors on a text, and decides whether the text is mainly a table.

use super::{
    document,
    findings::{Ancestor, Findings, TableCandidate, join_path},
    formats::DETECTORS,
    hints::{Hints, ToolKind},
    input::{Body, Coverage, Detection, Input},
    markup::{is_code_fence, is_lone_tag, is_rule},
    ranking::has_result_evidence,
    value::find_tables,
};
use crate::result::options::{ContentKind, TextFormat};

/// A contiguous table that leaves no more text than this is accepted without trying other formats.
const MAX_CONCLUSIVE_REMAINDER: usize = 160;

/// Where a text is located: at the top of the result, or in a string inside JSON.
#[derive(Clone, Copy, Default)]
pub(super) struct Location<'a> {
    pub(super) path: &'a str,
    pub(super) ancestors: &'a [Ancestor],
}

/// The outcome of one detector.
struct Candidate {
    format: TextFormat,
    findings: Findings,
    coverage: Coverage,
}

impl Candidate {
    fn get_row_count(&self) -> usize {
        self.findings
            .get_primary_table()
            .map_or(0, |table| table.rows.len())
    }
}

/// Detects the format of `text`. Tables that are only part of a document are not primary.
pub(super) fn detect_format(text: &str, hints: &Hints<'_>, location: Location<'_>) -> Findings {
    let text = text.trim_start_matches('\u{feff}');
    let Some(mut candidate) = find_best_candidate(text, hints, location) else {
        return Findings::default();
    };
    let surrounding_text = collect_surrounding_text(text, &candidate.coverage);
    let input = Input {
        text,
        hints,
        format: candidate.format,
    };
    if is_main_content(input, &candidate, &surrounding_text) {
        return Findings {
            format: Some(candidate.format),
            surrounding_text,
            ..candidate.findings
        };
    }
    // A document keeps a drawn or delimited table as an offer, but not every list in it.
    if is_loose_format(candidate.format) && is_program_text(text) {
        return Findings::default();
    }
    for table in &mut candidate.findings.tables {
        table.is_primary = false;
    }
    Findings {
        tables: candidate.findings.tables,
        ..Findings::default()
    }
}

/// Tries the detectors from the most to the least distinctive syntax.
///
/// A later one wins only if it explains most of what the earlier one left, as records do when one
/// of their values quotes a table.
fn find_best_candidate(text: &str, hints: &Hints<'_>, location: Location<'_>) -> Option<Candidate> {
    let previous_format = hints.layout.and_then(|layout| layout.format);
    let mut detectors = DETECTORS;
    detectors.sort_by_key(|(format, _)| Some(*format) != previous_format);
    let mut best: Option<Candidate> = None;
    for (format, detect) in detectors {
        let input = Input {
            text,
            hints,
            format,
        };
        if !hints.allows_format(format) {
            continue;
        }
        let Some(candidate) =
            detect(input).and_then(|detection| build_candidate(input, detection, location))
        else {
            continue;
        };
        let byte_count = candidate.coverage.get_byte_count();
        let is_conclusive = candidate.findings.get_primary_table().is_some()
            && (input.is_expected()
                || candidate.coverage.is_contiguous()
                    && text.len() - byte_count <= MAX_CONCLUSIVE_REMAINDER.min(byte_count / 2));
        let is_better = best.as_ref().is_none_or(|best| {
            let best_count = best.coverage.get_byte_count();
            let has_first_table = best.findings.tables.is_empty() && byte_count > best_count;
            // One labelled block above a list describes the list.
            let is_summary = best.format == TextFormat::Records
                && best.get_row_count() == 1
                && candidate.get_row_count() > 1
                && best.coverage.get_end() < candidate.coverage.get_end();
            // The fields of bulleted records are list items too.
            let is_field_list = best.format == TextFormat::Records
                && best.get_row_count() > 1
                && best_count * 3 > byte_count;
            has_first_table
                || is_summary
                || !is_field_list && byte_count > usize::midpoint(best_count, text.len())
        });
        if is_better {
            best = Some(candidate);
            if is_conclusive {
                break;
            }
        }
    }
    best
}

fn build_candidate(
    input: Input<'_>,
    detection: Detection,
    location: Location<'_>,
) -> Option<Candidate> {
    let mut findings = match detection.body {
        Body::Value(value) => find_tables(value, input.hints, location.path, location.ancestors),
        Body::Tables(tables) => {
            let mut findings = Findings::default();
            for mut rows in tables {
                rows.name = join_path(location.path, &rows.name);
                findings
                    .tables
                    .push(TableCandidate::new(rows, location.ancestors));
            }
            findings
        }
    };
    // Most YAML is configuration, which reads better as text than as a tree.
    if input.format == TextFormat::Yaml && !input.is_expected() {
        let table = findings.get_primary_table()?;
        let is_root_list = table.ancestors.len() == location.ancestors.len();
        if !is_root_list && !has_result_evidence(table, input.hints) {
            return None;
        }
    }
    findings.notices = detection.notices;
    Some(Candidate {
        format: input.format,
        findings,
        coverage: detection.coverage,
    })
}

/// Returns the text outside the rows, without the fences, tags and rules that delimit them.
fn collect_surrounding_text(text: &str, coverage: &Coverage) -> String {
    let is_delimiter = |line: &str| {
        is_code_fence(line) || is_lone_tag(line) || is_rule(line) || line.trim_ascii() == ","
    };
    let is_padding = |line: &&str| line.trim_ascii().is_empty() || is_delimiter(line);
    let mut surrounding_text = String::new();
    for (index, gap) in coverage.iter_gaps(text).enumerate() {
        let mut lines: Vec<&str> = gap
            .lines()
            .skip_while(|line| index > 0 && is_padding(line))
            .collect();
        // The end of the text borders on no rows, so a fence there closes some other block.
        let is_last_gap = gap.as_bytes().as_ptr_range().end == text.as_bytes().as_ptr_range().end;
        while lines
            .last()
            .is_some_and(|line| is_padding(line) && !(is_last_gap && is_code_fence(line)))
        {
            lines.pop();
        }
        for line in lines {
            surrounding_text.push_str(line);
            surrounding_text.push('\n');
        }
    }
    surrounding_text.trim().to_owned()
}

/// Returns whether ordinary text can have this format by accident.
fn is_loose_format(format: TextFormat) -> bool {
    matches!(
        format,
        TextFormat::Records | TextFormat::Lines | TextFormat::Columns
    )
}

fn is_program_text(text: &str) -> bool {
    document::is_source_code(text) || document::is_diff(text) || document::is_stack_trace(text)
}

fn is_main_content(input: Input<'_>, candidate: &Candidate, surrounding_text: &str) -> bool {
    let Input {
        text,
        hints,
        format,
    } = input;
    if input.is_expected()
        || hints.content_kind == Some(ContentKind::Table) && !is_loose_format(format)
    {
        return true;
    }
    if is_program_text(surrounding_text) || document::is_email(surrounding_text) {
        return false;
    }
    let is_data_format = matches!(
        format,
        TextFormat::Json | TextFormat::JsonLines | TextFormat::Csv | TextFormat::Tsv
    );
    if hints.tool_kind == ToolKind::Document
        && !is_data_format
        && !matches!(format, TextFormat::Markdown | TextFormat::Box)
    {
        return false;
    }
    // A list tool may return rows that quote code or configuration.
    if is_loose_format(format)
        && !hints.is_list_tool()
        && (is_program_text(text) || document::is_configuration(text))
    {
        return false;
    }
    let table_bytes = candidate.coverage.get_byte_count();
    if is_enclosed_in_tags(text, &candidate.coverage) && document::is_wrapper(surrounding_text) {
        return true;
    }
    let is_detail = format != TextFormat::Records
        && !hints.is_list_tool()
        && table_bytes < surrounding_text.len() * 2
        && document::is_record_description(surrounding_text);
    let is_minor_list = format == TextFormat::Lines
        && !hints.is_list_tool()
        && table_bytes < surrounding_text.len() / 2;
    !is_detail
        && !is_minor_list
        && !document::is_configuration(surrounding_text)
        && !document::is_article(surrounding_text, table_bytes)
}

/// Returns whether the rows are the whole content of an element, as in `<data>…</data>`.
fn is_enclosed_in_tags(text: &str, coverage: &Coverage) -> bool {
    let mut gaps = coverage.iter_gaps(text);
    let before = gaps.next().unwrap_or_default();
    let after = gaps.last().unwrap_or_default();
    before.trim_ascii_end().ends_with('>') && after.trim_ascii_start().starts_with("</")
}
