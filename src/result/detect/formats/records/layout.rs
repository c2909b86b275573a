//! Infers from the head of a text which labels its records have, and how a record starts.

use std::collections::{BTreeMap, HashMap};

use super::{
    line::{LineKind, RecordLine, TitleStyle},
    reader::{FieldSyntax, RecordLines},
};
use crate::result::detect::{
    input::Input,
    markup::{
        is_footer, is_identity_label, is_log_level, parse_string_literal, split_inline_fields,
    },
};

const SAMPLE_LINE_COUNT: usize = 2000;
/// The number of repeated labels that are tracked, one per bit of a `u64`.
const MAX_LABELS: usize = 64;
/// The maximum number of lines between a title and the first field of its record.
const MAX_TITLE_DISTANCE: usize = 8;
/// Without titles, a record of fewer labels than this needs other evidence.
const MIN_EVIDENT_LABEL_COUNT: usize = 3;

pub(super) struct RecordLayout<'a> {
    /// The labels that repeat, in order of first occurrence.
    pub(super) labels: Vec<&'a str>,
    pub(super) syntax: FieldSyntax,
    /// The index in `labels` of the first field of a record.
    pub(super) leading_index: usize,
    pub(super) title_style: Option<TitleStyle>,
    /// Whether blank lines or rules are between the records.
    pub(super) is_separated: bool,
    /// Whether the text has one record, which only the context shows to be a row.
    pub(super) is_single: bool,
    /// The labels whose values are all string literals, by index.
    pub(super) quoted_mask: u64,
}

impl<'a> RecordLayout<'a> {
    pub(super) fn infer(input: Input<'a>, syntax: FieldSyntax) -> Option<Self> {
        let lines = RecordLines::new(input.text, &[], syntax);
        let mut sample: Vec<RecordLine> = lines
            .take(SAMPLE_LINE_COUNT)
            .take_while(|line| line.line.start < input.get_head().len())
            .collect();
        let counts = count_labels(&sample);
        let mut labels = select_repeated_labels(&sample, &counts);
        let is_single = labels.is_empty();
        if is_single {
            labels = select_single_record_labels(input, &sample, &counts)?;
        }
        labels.truncate(MAX_LABELS);
        let mut layout = Self {
            labels,
            syntax,
            leading_index: 0,
            title_style: None,
            is_separated: false,
            is_single,
            quoted_mask: 0,
        };
        for line in &mut sample {
            line.label_index = layout.find_label(line.get_label());
        }
        layout.quoted_mask = find_quoted_labels(&sample);
        layout.leading_index = layout.find_leading_label(&sample, &counts)?;
        let starts: Vec<usize> = (0..sample.len())
            .filter(|index| sample[*index].label_index == Some(layout.leading_index))
            .collect();
        layout.title_style = layout.find_title_style(input, &sample, &starts);
        let separated_count = starts
            .iter()
            .skip(1)
            .filter(|start| sample[**start - 1].is_separator())
            .count();
        layout.is_separated = separated_count > 0 && separated_count * 2 + 1 >= starts.len();
        (input.is_expected() || layout.is_evident(input, &sample, &starts)).then_some(layout)
    }

    pub(super) fn find_label(&self, label: Option<&str>) -> Option<usize> {
        let label = label?;
        self.labels.iter().position(|known| *known == label)
    }

    /// Finds the earliest label that most records have, and that usually follows a separator.
    fn find_leading_label(
        &self,
        sample: &[RecordLine<'_>],
        counts: &[LabelCount<'_>],
    ) -> Option<usize> {
        // A legend adds one to the count of the labels that it explains.
        let typical_count = get_typical_count(counts);
        let min_count = (typical_count * 7).div_ceil(10).min(typical_count - 1);
        let mut scores = vec![0; self.labels.len()];
        let mut is_after_field = false;
        let mut is_after_separator = true;
        let mut order = Vec::new();
        for line in sample {
            let Some(index) = line.label_index else {
                is_after_separator |=
                    line.is_separator() || line.has_start_marker() || !is_after_field;
                continue;
            };
            if !order.contains(&index) {
                order.push(index);
            }
            scores[index] += usize::from(is_after_separator || line.has_start_marker());
            is_after_separator = false;
            is_after_field = true;
        }
        let is_common = |index: &usize| {
            self.is_single
                || counts
                    .iter()
                    .any(|entry| entry.label == self.labels[*index] && entry.count >= min_count)
        };
        order.retain(is_common);
        let max_score = order.iter().map(|index| scores[*index]).max()?;
        // A legend gives its first label one point, and an introduction can cost the real one a
        // point.
        let min_score = if max_score > 2 {
            max_score - 1
        } else {
            max_score
        };
        order.into_iter().find(|index| scores[*index] >= min_score)
    }

    /// Finds the style of title that is above the first record and nearly all others.
    fn find_title_style(
        &self,
        input: Input<'_>,
        sample: &[RecordLine<'_>],
        starts: &[usize],
    ) -> Option<TitleStyle> {
        let mut counts: BTreeMap<TitleStyle, usize> = BTreeMap::new();
        for (record_index, &start) in starts.iter().enumerate() {
            for style in collect_title_styles(sample, start) {
                if record_index == 0 || counts.contains_key(&style) {
                    *counts.entry(style).or_default() += 1;
                }
            }
        }
        counts.retain(|_, count| *count * 10 >= starts.len() * 8);
        if !self.is_single {
            return counts.into_keys().next();
        }
        // Above one record, a heading may be the title of the whole result.
        let has_title_column = input
            .get_previous_columns()
            .is_some_and(|columns| columns.iter().any(|name| name == "title"));
        let title_lines = sample[..*starts.first()?]
            .iter()
            .rev()
            .take(MAX_TITLE_DISTANCE);
        let mut titles = title_lines.filter(|line| {
            line.get_title_style()
                .is_some_and(|style| counts.contains_key(&style))
        });
        let is_item =
            |line: &&RecordLine<'_>| line.prefix.number.is_some() || line.prefix.has_bullet;
        titles
            .clone()
            .find(is_item)
            .or(titles.next().filter(|_| has_title_column))?
            .get_title_style()
    }

    /// Tells records from dialogs, logs and articles, which repeat labels too.
    fn is_evident(&self, input: Input<'_>, sample: &[RecordLine<'_>], starts: &[usize]) -> bool {
        let leading_label = self.labels[self.leading_index];
        let has_identity = self.labels.iter().any(|label| is_identity_label(label));
        if self.is_single {
            let is_numbered = sample[..=starts[0]]
                .iter()
                .rev()
                .take(MAX_TITLE_DISTANCE)
                .any(|line| line.prefix.number == Some("1"));
            return self.labels.len() >= 2 && (has_identity || is_numbered);
        }
        if is_log_level(leading_label) || starts.len() < 2 {
            return false;
        }
        if self.syntax == FieldSyntax::Links {
            let has_titles = self.title_style.is_some() || leading_label == "title";
            return has_titles
                && (input.hints.is_list_tool()
                    || matches!(self.title_style, Some(TitleStyle::Numbered { .. })));
        }
        let field_count = sample
            .iter()
            .filter(|line| line.label_index.is_some())
            .count();
        let text_count = sample
            .iter()
            .filter(|line| line.kind == LineKind::Text)
            .count();
        let has_mostly_fields = text_count <= field_count * 3;
        match self.title_style {
            Some(TitleStyle::Numbered { .. } | TitleStyle::Bullet { .. }) => {
                has_mostly_fields || has_identity
            }
            Some(_) if input.hints.is_list_tool() || has_identity => true,
            // Lowercase keys under plain titles are a configuration file.
            Some(TitleStyle::Plain { .. }) => {
                self.labels.len() >= 2 && leading_label.starts_with(char::is_uppercase)
            }
            Some(_) => self.labels.len() >= 2 && has_mostly_fields,
            None if self.labels.len() < 2 => false,
            None => {
                let has_adjacent_fields = sample.array_windows().any(|[first, second]| {
                    first.label_index.is_some() && second.label_index.is_some()
                });
                let is_inline = field_count == starts.len();
                has_identity
                    || is_inline
                    || has_adjacent_fields
                        && (self.is_separated
                            || self.labels.len() >= MIN_EVIDENT_LABEL_COUNT
                                && has_fixed_order(sample, starts))
            }
        }
    }
}

fn find_quoted_labels(sample: &[RecordLine<'_>]) -> u64 {
    let mut quoted_mask = 0;
    let mut unquoted_mask = 0;
    for line in sample {
        if let (Some(index), LineKind::Field { value, .. }) = (line.label_index, line.kind) {
            if parse_string_literal(value).is_some() {
                quoted_mask |= 1 << index;
            } else if !matches!(value, "null" | "None") {
                unquoted_mask |= 1 << index;
            }
        }
    }
    quoted_mask & !unquoted_mask
}

/// Returns whether the same label follows the leading one in every record.
fn has_fixed_order(sample: &[RecordLine<'_>], starts: &[usize]) -> bool {
    let mut second_labels = starts
        .iter()
        .filter_map(|start| sample.get(start + 1))
        .map(|line| line.label_index);
    let first = second_labels.next();
    second_labels.all(|label| Some(label) == first)
}

/// Returns the styles of the lines above `sample[start]` that could be its record's title.
fn collect_title_styles(sample: &[RecordLine<'_>], start: usize) -> Vec<TitleStyle> {
    let field = &sample[start];
    let mut styles = Vec::new();
    // Optional fields may be between the title and the leading one.
    let mut has_field_between = false;
    for index in (start.saturating_sub(MAX_TITLE_DISTANCE)..start).rev() {
        let line = &sample[index];
        let is_underline =
            index > 0 && index + 1 == start && sample[index - 1].kind == LineKind::Text;
        if line.label_index == field.label_index
            || line.kind == LineKind::Rule && !is_underline
            || field.has_start_marker()
        {
            break;
        }
        has_field_between |= line.label_index.is_some();
        let Some(style) = line.get_title_style() else {
            continue;
        };
        let is_title = match style {
            TitleStyle::Heading { .. } | TitleStyle::Numbered { .. } => true,
            TitleStyle::Bullet { indent } => {
                indent < field.prefix.indent || !field.prefix.has_bullet && !has_field_between
            }
            TitleStyle::Bold => !has_field_between,
            TitleStyle::Plain { indent } => {
                let follows_separator = index == 0 || sample[index - 1].is_separator();
                let is_adjacent = sample[index + 1..start]
                    .iter()
                    .all(|line| line.kind != LineKind::Blank);
                is_adjacent
                    && (indent < field.prefix.indent || follows_separator && !has_field_between)
            }
        };
        if is_title && !styles.contains(&style) {
            styles.push(style);
        }
    }
    styles
}

struct LabelCount<'a> {
    label: &'a str,
    count: usize,
}

/// Counts the labels in order of first occurrence, including those later in a line.
fn count_labels<'a>(sample: &[RecordLine<'a>]) -> Vec<LabelCount<'a>> {
    let mut counts: Vec<LabelCount> = Vec::new();
    let mut indexes_by_label = HashMap::new();
    let mut fields = Vec::new();
    for line in sample {
        if let LineKind::Field { label, value } = line.kind {
            split_inline_fields(label, value, |_| true, &mut fields);
        }
        for (label, _) in fields.drain(..) {
            let index = *indexes_by_label.entry(label).or_insert(counts.len());
            if index == counts.len() {
                counts.push(LabelCount { label, count: 0 });
            }
            counts[index].count += 1;
        }
    }
    counts
}

/// Estimates the number of records as the most common count of a repeated label.
fn get_typical_count(counts: &[LabelCount<'_>]) -> usize {
    let mut frequencies: BTreeMap<usize, usize> = BTreeMap::new();
    for entry in counts.iter().filter(|entry| entry.count > 1) {
        *frequencies.entry(entry.count).or_default() += entry.count;
    }
    frequencies
        .into_iter()
        .max_by_key(|(_, weight)| *weight)
        .map_or(1, |(count, _)| count)
}

fn select_repeated_labels<'a>(
    sample: &[RecordLine<'a>],
    counts: &[LabelCount<'a>],
) -> Vec<&'a str> {
    let typical_count = get_typical_count(counts);
    let title_labels: Vec<&str> = sample
        .iter()
        .filter(|line| line.has_start_marker())
        .filter_map(RecordLine::get_label)
        .collect();
    // In `1. Bug: it crashes`, the colon is part of a title unless every title has that label.
    let is_repeated = |entry: &&LabelCount<'_>| {
        entry.count > 1
            && entry.count * 5 >= typical_count
            && (entry.count >= typical_count || !title_labels.contains(&entry.label))
    };
    counts
        .iter()
        .filter(is_repeated)
        .map(|entry| entry.label)
        .collect()
}

fn select_single_record_labels<'a>(
    input: Input<'a>,
    sample: &[RecordLine<'a>],
    counts: &[LabelCount<'a>],
) -> Option<Vec<&'a str>> {
    let labels = counts.iter().map(|entry| entry.label);
    if let Some(columns) = input.get_previous_columns() {
        return Some(
            labels
                .filter(|label| columns.iter().any(|name| name == label))
                .collect(),
        );
    }
    if !input.is_forced() && !input.hints.is_list_tool() {
        return None;
    }
    // An introduction such as `Results:` or `Found 1 item:` has no value.
    let has_value = |label: &str| {
        let line = sample.iter().find(|line| line.get_label() == Some(label));
        line.is_none_or(|line| {
            let is_title = line.has_start_marker() && !is_identity_label(label);
            !matches!(line.kind, LineKind::Field { value: "", .. })
                && !is_footer(&format!("{label}:"))
                && !is_title
        })
    };
    Some(
        labels
            .take(MAX_LABELS)
            .filter(|label| has_value(label))
            .collect(),
    )
}
