//! Columns that are aligned with spaces under a header, as command-line tools print them.

use std::ops::Range;

use unicode_width::UnicodeWidthChar;

use crate::result::detect::{
    input::{Coverage, Detection, Input, Line, Lines, create_builder},
    markup::{count_words, has_digit, is_code_fence, is_footer, is_lone_tag, is_rule},
};

const MAX_PREAMBLE_LINES: usize = 24;
const MAX_HEADER_BYTES: usize = 4096;
const MAX_NAME_WORDS: usize = 6;
const SAMPLE_ROW_COUNT: usize = 50;
const COLUMN_GAP: &str = "  ";

pub(super) fn detect_aligned_columns(input: Input<'_>) -> Option<Detection> {
    let mut previous_line: Option<Line<'_>> = None;
    for line in input.iter_head_lines().take(MAX_PREAMBLE_LINES) {
        // Below another aligned line, this is a row of a table that has no header.
        let is_row = previous_line.is_some_and(|previous| has_gap(previous.text));
        previous_line = Some(line);
        if !is_row
            && is_header(line.text)
            && let Some(detection) = parse_table(input, line)
        {
            return Some(detection);
        }
    }
    None
}

fn has_gap(line: &str) -> bool {
    line.trim_ascii().contains(COLUMN_GAP)
}

fn split_at_gaps(line: &str) -> impl Iterator<Item = &str> {
    line.split(COLUMN_GAP)
        .map(str::trim_ascii)
        .filter(|cell| !cell.is_empty())
}

fn is_header(line: &str) -> bool {
    let is_name = |name: &str| {
        let is_uppercase = !name.contains(char::is_lowercase);
        name.starts_with(|character: char| character.is_alphabetic() || "#%_".contains(character))
            && (count_words(name) <= MAX_NAME_WORDS || is_uppercase)
            && !name.contains([':', ';', '=', '{', '|', '"', '\t', ','])
            && !name.starts_with("# ")
    };
    line.len() <= MAX_HEADER_BYTES && has_gap(line) && split_at_gaps(line).all(is_name)
}

fn is_dashed_rule(line: &str) -> bool {
    line.split_ascii_whitespace()
        .all(|part| is_rule(part) || part == "--" || part == "-")
        && line.contains(['-', '=', '─'])
}

/// A header and its rows.
struct Block<'a> {
    names: Vec<&'a str>,
    has_rule: bool,
    rows: Range<usize>,
    splitter: Splitter,
}

impl<'a> Block<'a> {
    fn parse(text: &'a str, header: Line<'a>) -> Option<Self> {
        let rule = Lines::new(text, header.end)
            .next()
            .filter(|line| is_dashed_rule(line.text));
        let rows = find_rows(text, rule.map_or(header.end, |rule| rule.end));
        let row_lines = Lines::from_range(text, rows.clone()).map(|line| line.text);
        let width = split_at_gaps(header.text).count();
        let has_width =
            |line: &str| split_at_gaps(line).count() == width || count_words(line) == width;
        // Most programs pad by display width, and some by character count.
        let splitter = [Measure::DisplayWidth, Measure::Characters]
            .into_iter()
            .find_map(|measure| {
                Some(Splitter::Boundaries(
                    find_boundaries(header.text, &row_lines, measure)?,
                    measure,
                ))
            })
            .or_else(|| {
                row_lines
                    .clone()
                    .all(has_width)
                    .then_some(Splitter::Gaps { width })
            })?;
        let mut names = Vec::new();
        splitter.split_line(header.text, &mut names);
        Some(Self {
            names,
            has_rule: rule.is_some(),
            rows,
            splitter,
        })
    }

    fn is_evident(&self, text: &str) -> bool {
        let mut sample = Vec::new();
        for line in Lines::from_range(text, self.rows.clone()).take(SAMPLE_ROW_COUNT) {
            let mut cells = Vec::new();
            self.splitter.split_line(line.text, &mut cells);
            sample.push(cells);
        }
        !sample.is_empty() && (self.has_rule || has_header_evidence(&self.names, &sample))
    }
}

fn parse_table(input: Input<'_>, header: Line<'_>) -> Option<Detection> {
    let text = input.text;
    let mut block = Block::parse(text, header)?;
    let is_previous_header = input
        .get_previous_columns()
        .is_some_and(|columns| columns.first().map(String::as_str) == block.names.first().copied());
    if !is_previous_header && !input.is_forced() && !block.is_evident(text) {
        return None;
    }
    let mut builder = create_builder().with_columns(block.names.iter().copied());
    let mut cells = Vec::new();
    loop {
        for line in Lines::from_range(text, block.rows.clone()) {
            block.splitter.split_line(line.text, &mut cells);
            builder.push_text_row(&cells);
        }
        // A block with the same header continues the table, though its widths may differ.
        let next_header = Lines::new(text, block.rows.end)
            .find(|line| !line.is_blank())
            .filter(|line| is_header(line.text));
        match next_header.and_then(|line| Block::parse(text, line)) {
            Some(next_block) if next_block.names == block.names => block = next_block,
            _ => break,
        }
    }
    Detection::from_rows(builder, Coverage::from_range(header.start..block.rows.end))
}

/// Returns the range of the lines up to the next blank one, without a footer.
fn find_rows(text: &str, start: usize) -> Range<usize> {
    let is_end = |line: &Line<'_>| {
        line.is_blank()
            || is_code_fence(line.text)
            || is_lone_tag(line.text)
            || is_dashed_rule(line.text)
    };
    let mut end = start;
    for line in Lines::new(text, start).take_while(|line| !is_end(line)) {
        let is_note = !has_gap(line.text)
            && (is_footer(line.text)
                || line.text.starts_with(['(', '['])
                || count_words(line.text) > 1);
        if !is_note {
            end = line.end;
        }
    }
    start..end
}

/// Returns whether the first line differs in kind from the rest. Aligned text may have no header.
fn has_header_evidence(names: &[&str], sample: &[Vec<&str>]) -> bool {
    let is_uppercase = |cells: &[&str]| !cells.iter().any(|cell| cell.contains(char::is_lowercase));
    let is_capitalized = |cell: &str| cell.starts_with(char::is_uppercase);
    if is_uppercase(names) && !names.iter().any(|name| has_digit(name)) {
        return !is_uppercase(&sample[0]) || sample[0].iter().any(|cell| has_digit(cell));
    }
    let has_contrast = names.iter().enumerate().any(|(index, name)| {
        let mut cells = sample.iter().filter_map(|cells| cells.get(index));
        !name.is_empty() && !has_digit(name) && cells.clone().all(|cell| has_digit(cell))
            || names.iter().all(|name| is_capitalized(name))
                && cells.all(|cell| cell.starts_with(char::is_lowercase))
    });
    has_contrast && (sample.len() > 1 || names.len() > 2)
}

#[derive(Clone, Copy)]
enum Measure {
    DisplayWidth,
    Characters,
}

impl Measure {
    /// Iterates over the characters of `line`, each with its byte offset and its range of columns.
    fn iter_positions(self, line: &str) -> impl Iterator<Item = (usize, Range<usize>, char)> {
        line.char_indices()
            .scan(0, move |column, (offset, character)| {
                let start = *column;
                *column += match self {
                    Self::DisplayWidth if !character.is_ascii() => character.width().unwrap_or(0),
                    _ => 1,
                };
                Some((offset, start..*column, character))
            })
    }
}

enum Splitter {
    /// Cells end at these columns, which are blank in every line.
    Boundaries(Vec<usize>, Measure),
    /// Cells are separated by two or more spaces, because long ones push the others aside.
    Gaps { width: usize },
}

impl Splitter {
    fn split_line<'a>(&self, line: &'a str, cells: &mut Vec<&'a str>) {
        cells.clear();
        let (boundaries, measure) = match self {
            Self::Boundaries(boundaries, measure) => (boundaries, measure),
            Self::Gaps { width } if split_at_gaps(line).count() == *width => {
                return cells.extend(split_at_gaps(line));
            }
            Self::Gaps { .. } => return cells.extend(line.split_ascii_whitespace()),
        };
        let is_ascii = line.is_ascii();
        let mut positions = measure.iter_positions(line);
        let mut start = 0;
        for &boundary in boundaries {
            let end = if is_ascii {
                boundary.min(line.len())
            } else {
                positions
                    .find(|(_, columns, _)| columns.start >= boundary)
                    .map_or(line.len(), |(offset, ..)| offset)
            };
            cells.push(line[start..end].trim_ascii());
            start = end;
        }
        cells.push(line[start..].trim_ascii());
    }
}

/// Marks the columns in which `line` has a character other than a space.
fn mark_occupied(line: &str, measure: Measure, occupied: &mut [bool]) {
    if line.is_ascii() {
        for (is_occupied, byte) in occupied.iter_mut().zip(line.bytes()) {
            *is_occupied |= byte != b' ';
        }
        return;
    }
    for (_, columns, _) in measure
        .iter_positions(line)
        .filter(|(.., character)| *character != ' ')
    {
        let Some(cells) = occupied.get_mut(columns) else {
            return;
        };
        cells.fill(true);
    }
}

/// Returns the runs of `false` in `occupied[range]`.
fn find_blank_runs(occupied: &[bool], range: Range<usize>) -> Vec<Range<usize>> {
    let mut runs = Vec::new();
    let mut start = range.start;
    for chunk in occupied[range].chunk_by(|left, right| left == right) {
        if !chunk[0] {
            runs.push(start..start + chunk.len());
        }
        start += chunk.len();
    }
    runs
}

/// Finds a column that is blank in all lines, between each two names of `header`.
fn find_boundaries<'a>(
    header: &str,
    rows: &(impl Iterator<Item = &'a str> + Clone),
    measure: Measure,
) -> Option<Vec<usize>> {
    let width = measure
        .iter_positions(header.trim_ascii_end())
        .last()?
        .1
        .end;
    let mut header_mask = vec![false; width];
    mark_occupied(header, measure, &mut header_mask);
    let mut occupied = header_mask.clone();
    for line in rows.clone() {
        mark_occupied(line, measure, &mut occupied);
    }
    let mut boundaries = Vec::new();
    for gap in find_blank_runs(&header_mask, 0..width) {
        let mut blank_runs = find_blank_runs(&occupied, gap.clone());
        // Cells to the left of the first name are an unnamed index column.
        blank_runs.retain(|run| run.start > 0);
        let widest_run = blank_runs.into_iter().max_by_key(ExactSizeIterator::len);
        match widest_run {
            Some(run) if gap.len() > 1 || is_narrow_boundary(run.start, &header_mask, rows) => {
                boundaries.push(run.start);
            }
            None if gap.len() > 1 && gap.start > 0 => return None,
            _ => {}
        }
    }
    Some(boundaries)
}

/// Returns whether one space in the header separates two names, as in `PID TTY`, and not two words
/// of one name. The cells on one side are then numbers, or further apart.
fn is_narrow_boundary<'a>(
    column: usize,
    header_mask: &[bool],
    rows: &(impl Iterator<Item = &'a str> + Clone),
) -> bool {
    let name_start = header_mask[..column]
        .iter()
        .rposition(|is_occupied| !is_occupied)
        .map_or(0, |index| index + 1);
    let name_end = column
        + 1
        + header_mask[column + 1..]
            .iter()
            .take_while(|is_occupied| **is_occupied)
            .count();
    let mut has_evidence = false;
    for line in rows.clone().take(SAMPLE_ROW_COUNT) {
        let left = line.get(name_start..column).unwrap_or_default();
        let right = line
            .get(column + 1..name_end.min(line.len()))
            .unwrap_or_default();
        if left.trim_ascii().is_empty() || right.trim_ascii().is_empty() {
            return false;
        }
        let is_number = left
            .trim_ascii()
            .bytes()
            .all(|byte| byte.is_ascii_digit() || byte == b'.');
        let is_right_aligned = name_start > 0 && line.as_bytes()[name_start - 1] != b' ';
        has_evidence |= is_number
            || is_right_aligned
            || left.starts_with(' ')
            || left.ends_with(' ')
            || right.starts_with(' ');
    }
    has_evidence
}
