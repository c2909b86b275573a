//! Python literals, as `str()` prints them. Digits and key order are preserved.
//!
//! JavaScript's console format differs only in its keywords and unquoted keys, and is accepted too.

mod converter;
mod date_time;

use self::converter::convert_literal;
use super::literals::{Literal, iter_literals, parse_main_literal, parse_object_sequence};
use crate::{
    model::SharedJson,
    result::detect::{
        input::{Coverage, Detection, Input, Line, Lines},
        markup::has_digit,
    },
};

const MAX_ROW_LABEL_BYTES: usize = 16;

pub(super) fn detect_python(input: Input<'_>) -> Option<Detection> {
    let literals: Vec<Literal> = iter_literals(input).collect();
    let sequence = parse_object_sequence(input, &literals, convert_literal);
    // A forced format must not turn one object that wraps the rows into a row.
    let is_sequence = literals.len() > 1
        || input
            .hints
            .layout
            .is_some_and(|layout| layout.table_name.is_empty());
    sequence
        .filter(|_| is_sequence)
        .or_else(|| parse_row_lines(input))
        .or_else(|| parse_main_literal(input, &literals, convert_literal))
}

/// Parses consecutive lines that are each one tuple or list of cells, as in `Row 1: (7, 'a')`.
fn parse_row_lines(input: Input<'_>) -> Option<Detection> {
    const MAX_PREAMBLE_LINES: usize = 24;
    let convert_row = |line: Line<'_>, json: &mut String| {
        let (label, row) = line.text.split_at(line.text.find(['(', '['])?);
        let is_numbered =
            label.len() < MAX_ROW_LABEL_BYTES && has_digit(label) && label.ends_with(' ');
        let is_row = (label.is_empty() || is_numbered)
            && row.contains(',')
            && !row[1..].starts_with(['(', '[', '{']);
        convert_literal(is_row.then_some(row.trim_ascii_end())?, json)
    };
    let mut preamble = input.iter_head_lines().take(MAX_PREAMBLE_LINES);
    let start = preamble
        .find(|line| convert_row(*line, &mut String::new()).is_some())?
        .start;
    let mut json = String::new();
    let mut end = start;
    let mut row_count = 0;
    for line in Lines::new(input.text, start).filter(|line| !line.is_blank()) {
        let length = json.len();
        json.push(if row_count == 0 { '[' } else { ',' });
        if convert_row(line, &mut json).is_none() {
            json.truncate(length);
            break;
        }
        row_count += 1;
        end = line.end;
    }
    json.push(']');
    // One list is a table of one column, but one tuple is a row.
    if row_count < 2
        && !(input.text[start..].starts_with('(')
            && (input.is_expected() || input.hints.is_list_tool()))
    {
        return None;
    }
    Some(Detection::from_value(
        SharedJson::parse(json).ok()?,
        Coverage::from_range(start..end),
    ))
}
