//! Tables with borders drawn in ASCII or box-drawing characters, as database shells print them.

use std::borrow::Cow;

use unicode_width::UnicodeWidthChar;

use crate::result::detect::input::{
    Coverage, Detection, Input, Line, Lines, RaggedRows, create_builder,
};

const VERTICALS: [char; 6] = ['|', '│', '┃', '║', '┆', '┊'];
const HORIZONTALS: [char; 7] = ['-', '=', '─', '━', '═', '╌', '┄'];

const GRID_SAMPLE_LINE_COUNT: usize = 200;

pub(super) fn detect_boxed_table(input: Input<'_>) -> Option<Detection> {
    let frame = find_frame(input)?;
    let header = frame.split_cells(frame.header.text)?;
    let mut builder = create_builder().with_columns(header.iter().copied());
    let mut coverage = Coverage::from_range(frame.start..frame.header.end);
    let mut ragged_rows = RaggedRows::default();
    let body = Lines::new(input.text, frame.header_rule.start)
        .take_while(|line| frame.contains_line(line.text));
    // With a rule between all rows, a row can have several lines.
    let is_grid = body
        .clone()
        .take(GRID_SAMPLE_LINE_COUNT)
        .filter(|line| is_border(line.text))
        .nth(2)
        .is_some();
    let mut row: Vec<Cow<str>> = Vec::new();
    let mut is_after_border = true;
    for line in body {
        if is_border(line.text) {
            is_after_border = true;
            coverage.add_range(input.text, line.get_range());
            continue;
        }
        let cells = match frame.split_cells(line.text) {
            Some(cells) => cells,
            // A summary that spans the columns follows a rule, and is not a row.
            None if is_after_border && !row.is_empty() => continue,
            None => {
                ragged_rows.add_row(builder.get_row_count() + usize::from(!row.is_empty()));
                frame
                    .strip_outer_borders(line.text)
                    .split(VERTICALS)
                    .map(str::trim)
                    .collect()
            }
        };
        coverage.add_range(input.text, line.get_range());
        if is_grid && !is_after_border && cells[0].is_empty() && cells.len() == row.len() {
            for (cell, continuation) in row
                .iter_mut()
                .zip(cells)
                .filter(|(_, text)| !text.is_empty())
            {
                cell.to_mut().extend(["\n", continuation]);
            }
            continue;
        }
        if !row.is_empty() {
            builder.push_text_row(row.drain(..));
        }
        row.extend(cells.into_iter().map(Cow::from));
        is_after_border = false;
    }
    if !row.is_empty() {
        builder.push_text_row(row);
    }
    Some(Detection::from_rows(builder, coverage)?.with_ragged_rows(ragged_rows))
}

fn is_junction(character: char) -> bool {
    character == '+'
        || ('\u{250c}'..='\u{2570}').contains(&character)
            && !HORIZONTALS.contains(&character)
            && character != '║'
}

/// Returns whether `line` is a horizontal border with at least one corner or crossing.
fn is_border(line: &str) -> bool {
    let line = line.trim_ascii();
    let is_drawn = |character| {
        HORIZONTALS.contains(&character) || is_junction(character) || "|:".contains(character)
    };
    line.chars().all(is_drawn) && line.contains(HORIZONTALS) && line.contains(is_junction)
}

struct Frame<'a> {
    start: usize,
    header: Line<'a>,
    header_rule: Line<'a>,
    has_outer_borders: bool,
    /// The display column of each border between two cells.
    separator_columns: Vec<usize>,
}

fn find_frame(input: Input<'_>) -> Option<Frame<'_>> {
    let mut previous_line = None;
    let border = input.iter_head_lines().find(|line| {
        let is_found = is_border(line.text);
        if !is_found {
            previous_line = Some(*line);
        }
        is_found
    })?;
    let mut start = border.start;
    let mut header_rule = border;
    let header = if let Some(header) = previous_line.filter(|line| line.text.contains(VERTICALS)) {
        start = header.start;
        header
    } else {
        // Further header lines, such as column types, are left as surrounding text.
        let mut lines = Lines::new(input.text, border.end);
        let header = lines.next().filter(|line| line.text.contains(VERTICALS))?;
        header_rule = lines.take(3).find(|line| is_border(line.text))?;
        header
    };
    let rule = header_rule.text.trim_ascii_end();
    let has_outer_borders = !rule.trim_ascii_start().starts_with(HORIZONTALS);
    let junctions = rule
        .chars()
        .enumerate()
        .filter(|(_, character)| is_junction(*character) || *character == '|');
    let mut separator_columns: Vec<usize> = junctions.map(|(column, _)| column).collect();
    if has_outer_borders {
        separator_columns.pop();
        separator_columns = separator_columns.get(1..)?.to_vec();
    }
    Some(Frame {
        start,
        header,
        header_rule,
        has_outer_borders,
        separator_columns,
    })
}

impl Frame<'_> {
    fn contains_line(&self, line: &str) -> bool {
        if self.has_outer_borders {
            line.trim_ascii_start().starts_with(VERTICALS) || is_border(line)
        } else {
            line.contains(VERTICALS) || is_border(line)
        }
    }

    fn strip_outer_borders<'a>(&self, line: &'a str) -> &'a str {
        if !self.has_outer_borders {
            return line;
        }
        let line = line.trim_ascii();
        let line = line.strip_prefix(VERTICALS).unwrap_or(line);
        line.strip_suffix(VERTICALS).unwrap_or(line)
    }

    /// Returns one cell per column, or `None` if the line does not have that many.
    fn split_cells<'a>(&self, line: &'a str) -> Option<Vec<&'a str>> {
        let width = self.separator_columns.len() + 1;
        let content = self.strip_outer_borders(line);
        let mut cells = Vec::with_capacity(width);
        // Searching for one character is much faster than for a set.
        if content.is_ascii() {
            cells.extend(content.split('|').map(str::trim_ascii));
        } else {
            cells.extend(content.split(VERTICALS).map(str::trim_ascii));
        }
        if cells.len() <= width {
            return (cells.len() == width).then_some(cells);
        }
        // A cell contains a vertical bar, so only those below the junctions separate cells.
        let mut column = if self.has_outer_borders {
            line.len() - line.trim_ascii_start().len() + 1
        } else {
            0
        };
        cells.clear();
        let mut cell_start = 0;
        for (offset, character) in content.char_indices() {
            if VERTICALS.contains(&character)
                && self.separator_columns.get(cells.len()) == Some(&column)
            {
                cells.push(content[cell_start..offset].trim());
                cell_start = offset + character.len_utf8();
            }
            column += character.width().unwrap_or(0);
        }
        cells.push(content[cell_start..].trim());
        (cells.len() == width).then_some(cells)
    }
}
