//! Collects `label: value` pairs and paging instructions from the text around a result's rows.

use super::{
    arguments::{Argument, ToolArguments},
    fields::{Field, FieldScope},
    words::{ROW_NOUNS, Vocabulary, Words},
};
use crate::{
    model::Json,
    profile::text_fields::{is_code_fence, parse_count},
    result::Page,
};

/// The number of lines that are read at each end of the text around rows.
const MAX_LINES_AROUND_ROWS: usize = 12;
/// The number of lines that are read at each end of a text without rows. The rest is content.
const MAX_LINES_AROUND_TEXT: usize = 3;
const MAX_LINE_BYTES: usize = 8 << 10;
const MAX_LABEL_BYTES: usize = 48;
const MAX_PAIRS_PER_LINE: usize = 16;

const QUOTES: [char; 3] = ['"', '\'', '`'];
const MARKUP: [char; 5] = ['"', '\'', '`', '*', ' '];
/// Names of string fields that hold a message about the result.
const MESSAGE_WORDS: Vocabulary = "message messages msg note notes notice hint tip warning warnings \
    summary info pagination showing";

/// Returns the lines in which the server may describe the page, including message fields.
pub(super) fn collect_message_lines(page: &Page, json_fields: &[Field]) -> Vec<String> {
    let mut lines = if page.get_primary_rows().is_some() {
        get_outer_lines(&page.surrounding_text, MAX_LINES_AROUND_ROWS)
    } else if page.data.is_some() && page.get_structured_content().is_none() {
        get_outer_lines(&page.surrounding_text, MAX_LINES_AROUND_TEXT)
    } else {
        let text = page.to_text();
        let is_json = text.trim_start().starts_with(['{', '[']) && page.data.is_some();
        get_outer_lines(if is_json { "" } else { &text }, MAX_LINES_AROUND_TEXT)
    };
    for field in json_fields {
        if field.scope == FieldScope::Envelope && field.name.ends_with_any(MESSAGE_WORDS) {
            for value in field.value.get_items().iter().chain([&field.value]) {
                let text = value.as_str().unwrap_or_default();
                lines.extend(get_outer_lines(text, MAX_LINES_AROUND_TEXT));
            }
        }
    }
    lines
}

/// Returns up to `max_count` lines from each end of `text`, the last line first.
fn get_outer_lines(text: &str, max_count: usize) -> Vec<String> {
    let mut lines = text
        .lines()
        .map(str::trim)
        .filter(|line| !line.is_empty() && !is_code_fence(line));
    let mut outer_lines: Vec<&str> = lines.by_ref().rev().take(max_count).collect();
    outer_lines.extend(lines.take(max_count));
    outer_lines.retain(|line| line.len() <= MAX_LINE_BYTES);
    outer_lines.into_iter().map(String::from).collect()
}

/// Returns the labelled values in `line`, and the values that it says to pass to `arguments`.
pub(super) fn parse_fields(line: &str, arguments: &ToolArguments) -> Vec<Field> {
    let mut fields = parse_xml_elements(line);
    if Words::from_text(line).has_any("next more continue remaining rest again further") {
        let selectors = arguments
            .iter()
            .filter(|argument| argument.is_page_selector());
        fields.extend(selectors.filter_map(|argument| parse_instruction(line, argument)));
    }
    let separators = line.match_indices([':', '=']).take(MAX_PAIRS_PER_LINE);
    fields.extend(separators.filter_map(|(offset, _)| parse_pair(line, offset)));
    fields
}

/// Parses each `<label>value</label>` in `line`.
fn parse_xml_elements(line: &str) -> Vec<Field> {
    let parse_element = |(offset, _)| {
        let (label, remainder) = line[offset + 1..].split_once('>')?;
        let (value, closing_tag) = remainder.split_once('<')?;
        let is_closed = closing_tag.strip_prefix('/')?.starts_with(label);
        is_closed.then(|| Field::from_label(label, value.trim().into()))
    };
    let tags = line.match_indices('<').take(MAX_PAIRS_PER_LINE * 2);
    tags.filter_map(parse_element).collect()
}

/// Parses the pair whose `:` or `=` is at `separator_offset`.
fn parse_pair(line: &str, separator_offset: usize) -> Option<Field> {
    let label = find_label(&line[..separator_offset])?;
    let value = parse_value(&line[separator_offset + 1..])?;
    let is_assignment = line[separator_offset..].starts_with('=');
    let is_number = parse_count(value.text).is_some();
    let field = Field::from_label(label, value.text.into());
    let next_word = value
        .remainder
        .split_whitespace()
        .next()
        .unwrap_or_default();
    let is_followed_by_prose = value.remainder.starts_with(' ')
        && next_word.starts_with(char::is_alphabetic)
        && !next_word.contains([':', '=']);
    if !is_followed_by_prose || is_assignment || value.is_quoted {
        return Some(field);
    }
    // `Total: 57 MB` is not a row count, and `Next: call the other tool` is not a cursor.
    let has_foreign_unit =
        field.name.is_one_of("total count") && !Words::from_text(next_word).has_any(ROW_NOUNS);
    (is_number && !has_foreign_unit || field.get_flag().is_some()).then_some(field)
}

/// Returns the label that `text` ends with.
fn find_label(text: &str) -> Option<&str> {
    let text = text.trim_end_matches(MARKUP);
    let is_label_character =
        |character: char| character.is_ascii_alphanumeric() || "_-.@ ".contains(character);
    let prefix = text.trim_end_matches(is_label_character);
    if prefix.ends_with(['?', '&', '/']) && !text[prefix.len()..].starts_with(' ') {
        // It is a part of a URL.
        return None;
    }
    let mut label = text[prefix.len()..]
        .rsplit(". ")
        .next()?
        .trim_start_matches(['-', ' ']);
    if let Some((first_word, remainder)) = label.split_once(' ')
        && (prefix.ends_with('=') || prefix.ends_with(':') && parse_count(first_word).is_some())
    {
        // The first word is the value of the previous pair.
        label = remainder;
    }
    (!label.is_empty() && label.len() <= MAX_LABEL_BYTES).then_some(label)
}

struct TextValue<'a> {
    text: &'a str,
    is_quoted: bool,
    /// The rest of the line.
    remainder: &'a str,
}

/// Parses the quoted string or the word that `text` starts with.
fn parse_value(text: &str) -> Option<TextValue<'_>> {
    let text = text.trim_start_matches(['*', ' ', '\t']);
    if let Some(quote) = text.chars().next().filter(|first| QUOTES.contains(first)) {
        let (value, remainder) = text[1..].split_once(quote)?;
        return Some(TextValue {
            text: value,
            is_quoted: true,
            remainder,
        });
    }
    let word = text.split_whitespace().next()?;
    let mut value = word.trim_end_matches([',', ';', ')', ']', '}', '*', '`', '"', '\'']);
    // A final period ends a sentence, but a cursor that ends its line may contain any character.
    if let Some(stem) = value.strip_suffix('.')
        && (word.len() < text.len()
            || parse_count(stem).is_some()
            || stem.chars().all(char::is_lowercase))
    {
        value = stem;
    }
    Some(TextValue {
        text: value,
        is_quoted: false,
        remainder: &text[value.len()..],
    })
}

/// Parses an instruction such as "call again with offset=20" into a field named `next offset`.
fn parse_instruction(line: &str, argument: &Argument) -> Option<Field> {
    const VERBS: Vocabulary =
        "use using pass passing with set provide send specify call request try";
    let name = argument.path.last()?;
    let lowercase_line = line.to_ascii_lowercase();
    let value = lowercase_line
        .match_indices(&name.to_ascii_lowercase())
        .take(MAX_PAIRS_PER_LINE)
        .filter(|&(offset, _)| {
            let prefix = &line[..offset];
            let clause = prefix.rsplit(". ").next().unwrap_or(prefix);
            !prefix.ends_with(|character: char| character.is_alphanumeric() || character == '_')
                && Words::from_text(clause).has_any(VERBS)
        })
        .find_map(|(offset, _)| {
            parse_instructed_value(&line[offset + name.len()..])
                .or_else(|| parse_preceding_value(&line[..offset]))
        })?;
    let value = Json::from(value);
    let is_echo = argument
        .sent_value
        .as_ref()
        .is_some_and(|sent| sent.to_text() == value.to_text());
    if is_echo || argument.coerce_value(&value).is_none() {
        return None;
    }
    let mut field = Field::from_label(&format!("next {name}"), value);
    "the text".clone_into(&mut field.display_name);
    Some(field)
}

/// Parses the value in the `text` before an argument's name: `pass "abc" as the `.
fn parse_preceding_value(text: &str) -> Option<&str> {
    let text = text.trim_end_matches(MARKUP);
    let text = text
        .strip_suffix(" the")
        .unwrap_or(text)
        .strip_suffix(" as")?;
    let word = text.rsplit(' ').next()?;
    let has_digit = word.contains(|character: char| character.is_ascii_digit());
    (has_digit || word.starts_with(QUOTES)).then(|| word.trim_matches(MARKUP))
}

/// Parses the value in the `text` after an argument's name: `=20`, `: "abc"`, ` of 20` or ` 20`.
fn parse_instructed_value(text: &str) -> Option<&str> {
    if text.starts_with(|character: char| character.is_alphanumeric() || character == '_') {
        return None;
    }
    let text = text
        .strip_prefix(QUOTES)
        .unwrap_or(text)
        .trim_start_matches(['*', ' ']);
    let assigned_text = text.strip_prefix([':', '=']);
    let value_text = assigned_text
        .or_else(|| {
            ["of ", "to "]
                .iter()
                .find_map(|word| text.strip_prefix(word))
        })
        .unwrap_or(text);
    let value = parse_value(value_text)?;
    if value.is_quoted {
        return Some(value.text);
    }
    let word = value.text.trim_end_matches('.');
    let is_placeholder = word.starts_with(['<', '{']) || word.is_empty();
    let has_digit = word.contains(|character: char| character.is_ascii_digit());
    (!is_placeholder && (has_digit || assigned_text.is_some())).then_some(word)
}
