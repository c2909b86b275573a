//! One item per line: paths, URLs, links, `key=value` words, tagged, bulleted and numbered lines.
//!
//! `item` recognizes the lines of a list and `runs` groups them. `tokens` finds the structure in a
//! line, and `template` splits the lines into columns at the structure that they all share.

mod item;
mod names;
mod runs;
mod template;
mod tokens;

use std::ops::Range;

use self::{
    item::{Item, ItemClass, ItemKind},
    names::{detect_inline_list, detect_marked_list},
    runs::{Run, find_runs, is_advice},
    template::Template,
};
use super::row_writer::RowWriter;
use crate::result::detect::{
    hints::ToolKind,
    input::{Coverage, Detection, Input, Lines, create_builder},
    markup::{count_words, is_code_fence, is_log_level},
};

/// The average word count up to which plain items are names, and not sentences.
const MAX_NAME_WORDS: usize = 4;

pub(super) fn detect_item_lines(input: Input<'_>) -> Option<Detection> {
    let detection = detect_marked_list(input)
        .or_else(|| detect_list(input))
        .or_else(|| detect_inline_list(input));
    if detection.is_some() || !input.is_forced() {
        return detection;
    }
    let mut builder = create_builder().with_columns(["text"]);
    for line in Lines::new(input.text, 0).filter(|line| !line.is_blank()) {
        builder.push_text_row([line.text]);
    }
    Detection::from_rows(builder, Coverage::from_range(0..input.text.len()))
}

fn detect_list<'a>(input: Input<'a>) -> Option<Detection> {
    let runs = find_runs(input);
    let candidates = runs
        .iter()
        .filter(|run| !(run.class.kind.has_marker() && is_advice(input, run.section_title)));
    let main_run = candidates
        .clone()
        .rev()
        .max_by_key(|run| (run.items.len() > 1, run.get_range().len()))?;
    let template = Template::infer(&main_run.items);
    let is_labelled = |run: &Run<'a>| run.items.iter().all(Item::is_labelled);
    let is_part = |run: &&Run<'a>| {
        let is_comparable = template.has_structure() || is_labelled(run) == is_labelled(main_run);
        run.class == main_run.class
            && is_comparable
            && run.items.iter().all(|item| template.matches_item(item))
    };
    let parts: Vec<&Run> = candidates.filter(is_part).collect();
    let start = parts.first()?.get_range().start;
    let item_count = parts.iter().map(|run| run.items.len()).sum();
    // Prose has several plain lists too, so they are one table only from a list tool.
    let is_distinctive =
        template.has_structure() || !main_run.class.kind.has_marker() || input.hints.is_list_tool();
    let is_coherent = parts.len() == 1 || is_distinctive;
    if !(input.is_forced()
        || is_coherent && is_evident(input, main_run, &template, item_count, start))
    {
        return None;
    }
    let is_excluded = |run: &&Run<'a>| {
        parts
            .binary_search_by_key(&run.get_range().start, |part| part.get_range().start)
            .is_err()
    };
    let list = List {
        class: main_run.class,
        start,
        excluded_ranges: runs
            .iter()
            .filter(is_excluded)
            .map(Run::get_range)
            .collect(),
        has_sections: parts.len() > 1 && parts.iter().all(|run| run.section_title.is_some()),
        first_section_title: parts[0].section_title,
    };
    convert_list(input, &list, &template)
}

/// The extent of a list, as far as the sample shows it.
struct List<'a> {
    class: ItemClass,
    start: usize,
    /// The other lists of the text, in order.
    excluded_ranges: Vec<Range<usize>>,
    /// Whether the items are in groups under titles, which become a column.
    has_sections: bool,
    first_section_title: Option<&'a str>,
}

fn convert_list<'a>(
    input: Input<'a>,
    list: &List<'a>,
    template: &Template<'a>,
) -> Option<Detection> {
    let mut writer = RowWriter::new();
    let mut coverage = Coverage::default();
    let mut cells = Vec::new();
    let mut section_title = list.first_section_title;
    let mut is_in_advice = false;
    let mut lines = Lines::new(input.text, list.start);
    while let Some(item) = Item::read_next(&mut lines, input.text, Some(list.class)) {
        if let Some(title) = item.get_section_title() {
            section_title = Some(title);
            is_in_advice = list.class.kind.has_marker() && is_advice(input, section_title);
        }
        let range_index = list
            .excluded_ranges
            .partition_point(|range| range.end <= item.range.start);
        let is_excluded = list
            .excluded_ranges
            .get(range_index)
            .is_some_and(|range| range.contains(&item.range.start));
        if item.class != Some(list.class) || is_excluded || is_in_advice {
            continue;
        }
        template.split_item(&item, &mut cells);
        if list.has_sections
            && let Some(title) = section_title
        {
            cells.push(("section".into(), title.into()));
        }
        writer.write_row(cells.drain(..))?;
        coverage.add_range(input.text, item.range);
    }
    // On a later page, a line of another shape is a message such as "No more results".
    if let Some(columns) = input.get_previous_columns()
        && !writer
            .get_columns()
            .iter()
            .any(|name| columns.iter().any(|previous| previous == name))
    {
        return None;
    }
    writer.into_detection(coverage)
}

/// Tells a list of results from the lists that prose has, such as steps, hints and properties.
fn is_evident(
    input: Input<'_>,
    run: &Run<'_>,
    template: &Template<'_>,
    item_count: usize,
    start: usize,
) -> bool {
    let items = &run.items;
    let kind = run.class.kind;
    let introduction = &input.text[..start];
    let is_counted = introduction.contains(&format!("{item_count} "))
        || introduction.contains(&format!("({item_count})"));
    let is_announced =
        input.hints.is_list_tool() || input.is_expected() || is_counted && item_count > 1;
    let is_log = items.iter().any(|item| {
        item.content
            .split(|character: char| !character.is_ascii_alphabetic())
            .filter(|word| !word.is_empty())
            .take(3)
            .any(|word| is_log_level(word) && !word.contains(char::is_lowercase))
    });
    let is_outline = items.iter().filter(|item| item.has_nested_list()).count() * 2 >= items.len();
    if !is_announced && (is_log || is_outline || item_count < 2) {
        return false;
    }
    let is_whole_text = || {
        let is_other = |line: &&str| !line.trim_ascii().is_empty() && !is_code_fence(line);
        introduction.lines().filter(is_other).count() <= 2
    };
    let word_count: usize = items.iter().map(|item| count_words(item.content)).sum();
    let has_sentences = items
        .iter()
        .any(|item| item.content.ends_with(['.', '?', '!']));
    let single_word_count = items
        .iter()
        .filter(|item| !item.content.contains(' '))
        .count();
    let has_single_words = !items[0].content.contains(' ') && single_word_count * 2 > items.len();
    let has_names = word_count <= items.len() * MAX_NAME_WORDS && !has_sentences;
    match kind {
        ItemKind::Path => item_count > 1 || items[0].content.contains('/') || input.is_expected(),
        ItemKind::Url | ItemKind::Tagged | ItemKind::Link | ItemKind::Location => true,
        ItemKind::KeyValue => template.has_structure() && (item_count > 1 || input.is_expected()),
        ItemKind::Identified => is_announced || is_whole_text() && !has_sentences,
        ItemKind::Plain => {
            is_announced
                && input.hints.tool_kind != ToolKind::Query
                && (item_count > 1 || input.is_expected() && word_count == 1)
                && is_whole_text()
                && (template.has_structure() || has_single_words)
        }
        ItemKind::Bullet | ItemKind::Numbered => {
            let is_suggestion = item_count < 2 && has_sentences;
            let has_details = items.iter().all(Item::has_url_detail);
            let has_labels = items.iter().all(Item::is_labelled);
            is_announced && !is_suggestion
                || !has_labels && (template.has_structure() || has_details || has_names)
        }
    }
}
