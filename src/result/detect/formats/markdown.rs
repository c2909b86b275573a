//! Markdown tables, and pipe-separated lines that lack the rule under their header.
//!
//! Tables with the same header are one table, and the heading above each becomes a column.

use std::{borrow::Cow, cmp::Reverse, collections::HashMap, ops::Range};

use crate::{
    result::detect::{
        input::{Body, Coverage, Detection, Input, Line, Lines, RaggedRows, create_builder},
        markup::{LinePrefix, Link, count_words, has_digit, is_rule, strip_markup},
    },
    table::RowSet,
};

const MAX_TABLES: usize = 8;
/// The number of rows that are searched for cells that are links.
const LINK_SAMPLE_ROW_COUNT: usize = 100;
const MAX_HEADER_WORDS: usize = 4;
const MAX_CELL_LINES: usize = 100;

pub(super) fn detect_markdown_table(input: Input<'_>) -> Option<Detection> {
    let text = input.text;
    memchr::memchr(b'|', input.get_head().as_bytes())?;
    let mut groups = group_by_header(find_blocks(text));
    if groups.is_empty() {
        groups.push(vec![find_block_without_rule(input)?]);
    }
    groups.sort_by_cached_key(|blocks| {
        Reverse(blocks.iter().map(|block| block.rows.len()).sum::<usize>())
    });
    let mut coverage = Coverage::default();
    for block in &groups[0] {
        coverage.add_range(text, block.header.start..block.rows.end);
    }
    let (rows, ragged_rows) = build_rows(text, &groups[0])?;
    let mut tables = vec![rows];
    for blocks in groups.iter().take(MAX_TABLES).skip(1) {
        tables.push(build_rows(text, blocks)?.0);
    }
    let detection = Detection {
        body: Body::Tables(tables),
        coverage,
        notices: Vec::new(),
    };
    Some(detection.with_ragged_rows(ragged_rows))
}

/// One table in the text.
struct Block<'a> {
    /// The heading above the table.
    section: Option<&'a str>,
    header: Line<'a>,
    rows: Range<usize>,
}

fn is_header_rule(line: &str) -> bool {
    line.bytes().all(|byte| b"|-: ".contains(&byte)) && line.contains('|') && line.contains('-')
}

fn find_blocks(text: &str) -> Vec<Block<'_>> {
    let mut blocks = Vec::new();
    let mut lines = Lines::new(text, 0);
    let mut section = None;
    let mut previous_line: Option<Line<'_>> = None;
    while let Some(line) = lines.next() {
        if let Some(header) = previous_line.take()
            && is_header_rule(line.text)
            && split_cells(header.text).count() == split_cells(line.text).count()
        {
            let rows = line.end..find_rows_end(text, header, line.end);
            lines = Lines::new(text, rows.end);
            blocks.push(Block {
                section: section.take(),
                header,
                rows,
            });
            continue;
        }
        if line.text.starts_with(['#', '*']) && !line.text.contains('|') {
            section = Some(strip_markup(LinePrefix::parse(line.text).content));
        }
        previous_line = Some(line);
    }
    blocks
}

/// Iterates over lines, but joins those of a row in which a cell has an unescaped line break.
fn iter_row_lines(text: &str, range: Range<usize>) -> impl Iterator<Item = Line<'_>> {
    let mut lines = Lines::from_range(text, range);
    let is_closed = |line: &Line<'_>| line.text.trim_ascii_end().ends_with('|');
    std::iter::from_fn(move || {
        let first = lines.next()?;
        if is_closed(&first) || !first.text.starts_with('|') {
            return Some(first);
        }
        let mut continuation = lines
            .clone()
            .take(MAX_CELL_LINES)
            .take_while(|line| !line.text.starts_with('|') || line.text == "|");
        let Some(last) = continuation.find(is_closed) else {
            return Some(first);
        };
        lines.find(|line| line.start == last.start);
        Some(Line {
            text: &text[first.start..last.start + last.text.len()],
            start: first.start,
            end: last.end,
        })
    })
}

fn find_rows_end(text: &str, header: Line<'_>, start: usize) -> usize {
    let has_border = header.text.trim_ascii_start().starts_with('|');
    let mut end = start;
    let mut lines = iter_row_lines(text, start..text.len()).peekable();
    while let Some(line) = lines.next() {
        let is_row = if has_border {
            line.text.trim_ascii_start().starts_with('|')
        } else {
            line.text.contains('|')
        };
        let is_next_header =
            lines.peek().is_some_and(|next| is_header_rule(next.text)) && line.text == header.text;
        if !is_row || is_next_header {
            break;
        }
        end = line.end;
    }
    end
}

/// Finds `id | name` above lines with as many cells.
fn find_block_without_rule(input: Input<'_>) -> Option<Block<'_>> {
    let header = input
        .iter_head_lines()
        .find(|line| line.text.contains('|'))?;
    let names: Vec<Cow<str>> = split_cells(header.text).collect();
    let is_name = |name: &Cow<str>| {
        name.starts_with(char::is_alphabetic)
            && !has_digit(name)
            && !name.contains([':', '=', '/'])
            && count_words(name) <= MAX_HEADER_WORDS
    };
    if names.len() < 2 || !names.iter().all(is_name) {
        return None;
    }
    let rule = Lines::new(input.text, header.end)
        .next()
        .filter(|line| is_rule(line.text));
    let start = rule.map_or(header.end, |rule| rule.end);
    let rows = start..find_rows_end(input.text, header, start);
    let sample: Vec<Line> = Lines::from_range(input.text, rows.clone())
        .take(LINK_SAMPLE_ROW_COUNT)
        .collect();
    // Without a rule, only rows that differ in kind from the first line show that it is a header.
    let is_evident =
        rule.is_some() || sample.len() >= 2 && sample.iter().all(|line| has_digit(line.text));
    let is_regular = sample
        .iter()
        .all(|line| split_cells(line.text).count() == names.len());
    (input.is_expected() || is_evident && is_regular && !sample.is_empty()).then_some(Block {
        section: None,
        header,
        rows,
    })
}

fn group_by_header(blocks: Vec<Block<'_>>) -> Vec<Vec<Block<'_>>> {
    let mut indexes_by_header = HashMap::new();
    let mut groups: Vec<Vec<Block>> = Vec::new();
    for block in blocks {
        let names: Vec<Cow<str>> = split_cells(block.header.text).collect();
        let index = *indexes_by_header.entry(names).or_insert(groups.len());
        if index == groups.len() {
            groups.push(Vec::new());
        }
        groups[index].push(block);
    }
    groups
}

fn build_rows(text: &str, blocks: &[Block<'_>]) -> Option<(RowSet, RaggedRows)> {
    let mut columns: Vec<String> = split_cells(blocks[0].header.text)
        .map(Cow::into_owned)
        .collect();
    let width = columns.len();
    let link_indexes = find_link_columns(text, blocks, width);
    for &index in &link_indexes {
        columns.push(format!("{} URL", columns[index]));
    }
    let has_sections = blocks.len() > 1 && blocks.iter().all(|block| block.section.is_some());
    if has_sections {
        columns.push("section".into());
    }
    let mut builder = create_builder().with_columns(columns);
    let mut ragged_rows = RaggedRows::default();
    let mut cells: Vec<Option<Cow<str>>> = Vec::new();
    for block in blocks {
        for line in iter_row_lines(text, block.rows.clone()) {
            cells.clear();
            cells.extend(split_cells(line.text).map(Some));
            if cells.len() != width {
                ragged_rows.add_row(builder.get_row_count());
            }
            let extra_cells = cells.split_off(width.min(cells.len()));
            cells.resize(width, None);
            for &index in &link_indexes {
                let url = split_link(&mut cells[index]);
                cells.push(url);
            }
            if has_sections {
                cells.push(block.section.map(Cow::from));
            }
            builder.push_optional_text_row(cells.drain(..).chain(extra_cells));
        }
    }
    Some((builder.build().ok()?, ragged_rows))
}

fn find_link_columns(text: &str, blocks: &[Block<'_>], width: usize) -> Vec<usize> {
    let lines = blocks
        .iter()
        .flat_map(|block| iter_row_lines(text, block.rows.clone()));
    let mut indexes = Vec::new();
    for line in lines.take(LINK_SAMPLE_ROW_COUNT) {
        let cells = split_cells(line.text).take(width).enumerate();
        indexes.extend(
            cells
                .filter(|(_, cell)| Link::parse(cell).is_some())
                .map(|(index, _)| index),
        );
    }
    indexes.sort_unstable();
    indexes.dedup();
    indexes
}

/// Replaces a cell that is a link with its title, and returns its URL.
fn split_link<'a>(cell: &mut Option<Cow<'a, str>>) -> Option<Cow<'a, str>> {
    let link = Link::parse(cell.as_ref()?)?;
    let url = link.url.to_owned();
    *cell = Some(link.title.to_owned().into());
    Some(url.into())
}

/// Splits a line at its unescaped pipes, and removes each cell's markup.
fn split_cells(line: &str) -> impl Iterator<Item = Cow<'_, str>> {
    let line = line.trim_ascii();
    let mut rest = Some(line.strip_prefix('|').unwrap_or(line));
    std::iter::from_fn(move || {
        let text = rest?;
        let is_unescaped = |offset: &usize| !text[..*offset].ends_with('\\');
        let length = memchr::memchr_iter(b'|', text.as_bytes()).find(is_unescaped);
        rest = length
            .map(|length| &text[length + 1..])
            .filter(|rest| !rest.is_empty());
        Some(unescape_cell(strip_markup(
            &text[..length.unwrap_or(text.len())],
        )))
    })
}

fn unescape_cell(cell: &str) -> Cow<'_, str> {
    if memchr::memchr2(b'\\', b'<', cell.as_bytes()).is_none() {
        return cell.into();
    }
    cell.replace("\\|", "|")
        .replace("<br>", "\n")
        .replace("<br/>", "\n")
        .into()
}
