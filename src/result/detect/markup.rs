//! The line and inline syntax that several formats share: list markers, labels, links and emphasis.

use std::{borrow::Cow, ops::RangeInclusive};

use crate::model::identifier;

const MAX_LABEL_BYTES: usize = 48;
const MAX_LABEL_WORDS: usize = 5;
const MAX_LINK_BYTES: usize = 4096;
const MAX_NUMBER_DIGITS: usize = 7;
const MAX_FOOTER_BYTES: usize = 600;
const BULLETS: [&str; 6] = ["- ", "* ", "+ ", "• ", "◦ ", "· "];
const RULE_CHARACTERS: [char; 9] = ['-', '=', '*', '_', '~', '─', '━', '═', '—'];
/// Words near the start of a line that describes the page, and not an item.
const FOOTER_WORDS: [&str; 13] = [
    "showing",
    "displaying",
    "page",
    "pagination",
    "total",
    "next",
    "previous",
    "more",
    "cursor",
    "truncated",
    "offset",
    "continuation",
    "remaining",
];
/// The last word of a label whose value identifies a record.
const IDENTITY_WORDS: [&str; 14] = [
    "id", "uuid", "name", "title", "key", "url", "uri", "link", "path", "slug", "subject",
    "commit", "sha", "number",
];

/// The markers at the start of a line, and the content after them.
#[derive(Debug, Clone, Copy)]
pub(super) struct LinePrefix<'a> {
    pub(super) indent: usize,
    /// The number of `#` of a heading, or 0.
    pub(super) heading_level: usize,
    pub(super) has_bullet: bool,
    /// The emoji that serves as the bullet, if one does.
    pub(super) icon: Option<&'a str>,
    /// The digits of `1.`, `1)`, `1:` or `[1]`.
    pub(super) number: Option<&'a str>,
    pub(super) content: &'a str,
}

impl<'a> LinePrefix<'a> {
    pub(super) fn parse(line: &'a str) -> Self {
        let mut content = line.trim_ascii_start();
        let mut prefix = Self {
            indent: line.len() - content.len(),
            heading_level: 0,
            has_bullet: false,
            icon: None,
            number: None,
            content,
        };
        if content.starts_with(|character: char| character.is_ascii_alphabetic()) {
            return prefix;
        }
        let after_hashes = content.trim_start_matches('#');
        if after_hashes.len() < content.len() && after_hashes.starts_with(' ') {
            prefix.heading_level = content.len() - after_hashes.len();
            content = after_hashes.trim_ascii_start();
        } else if let Some(rest) = BULLETS
            .iter()
            .find_map(|bullet| content.strip_prefix(bullet))
        {
            prefix.has_bullet = true;
            content = rest.trim_ascii_start();
        } else if let Some((icon, rest)) = split_icon(content) {
            prefix.has_bullet = true;
            prefix.icon = Some(icon);
            content = rest.trim_ascii_start();
        }
        if let Some((number, rest)) =
            split_number(content).or_else(|| split_number(strip_markup(content)))
        {
            prefix.number = Some(number);
            content = rest.trim_ascii_start();
        }
        prefix.content = content;
        prefix
    }
}

fn split_icon(text: &str) -> Option<(&str, &str)> {
    const PICTOGRAPHS: [RangeInclusive<char>; 3] = [
        '\u{25a0}'..='\u{27bf}',
        '\u{2b00}'..='\u{2bff}',
        '\u{1f300}'..='\u{1faff}',
    ];
    let is_pictograph =
        |character: char| PICTOGRAPHS.iter().any(|range| range.contains(&character));
    let rest = text
        .strip_prefix(is_pictograph)?
        .trim_start_matches('\u{fe0f}');
    rest.starts_with(' ')
        .then(|| text.split_at(text.len() - rest.len()))
}

fn split_number(text: &str) -> Option<(&str, &str)> {
    let (body, terminators) = match text.strip_prefix('[') {
        Some(body) => (body, &[']'][..]),
        None => (text, &['.', ')', ':'][..]),
    };
    let digit_count = body.bytes().take_while(u8::is_ascii_digit).count();
    let (digits, rest) = body.split_at(digit_count);
    let rest = rest.strip_prefix(terminators)?;
    let is_number = (1..=MAX_NUMBER_DIGITS).contains(&digit_count)
        && (rest.is_empty() || rest.starts_with(' '));
    is_number.then_some((digits, rest))
}

/// Removes whitespace, and the bold, code or autolink markup that encloses all of `text`.
pub(super) fn strip_markup(text: &str) -> &str {
    let mut text = text.trim_ascii();
    if !text.starts_with(['*', '`', '<']) {
        return text;
    }
    for delimiter in ["***", "**", "`"] {
        if let Some(inner) = text
            .strip_prefix(delimiter)
            .and_then(|rest| rest.strip_suffix(delimiter))
            && !inner.contains(delimiter)
            && !inner.trim_matches('*').is_empty()
        {
            text = inner.trim_ascii();
        }
    }
    let autolink = text
        .strip_prefix('<')
        .and_then(|rest| rest.strip_suffix('>'));
    autolink.filter(|inner| is_url(inner)).unwrap_or(text)
}

/// Returns the content of `text` if it is one JSON string, or in single quotes without escapes.
pub(super) fn parse_string_literal(text: &str) -> Option<Cow<'_, str>> {
    if text.starts_with('"') {
        return serde_json::from_str::<String>(text).ok().map(Cow::from);
    }
    let inner = text.strip_prefix('\'')?.strip_suffix('\'')?;
    (!inner.contains(['\'', '\\'])).then_some(inner.into())
}

/// Returns whether `text` is one absolute URL.
pub(super) fn is_url(text: &str) -> bool {
    let scheme_length = text
        .bytes()
        .take_while(|byte| byte.is_ascii_alphanumeric() || *byte == b'+')
        .count();
    scheme_length > 0
        && text[scheme_length..].starts_with("://")
        && !text.contains([' ', '\t', '\n'])
}

/// A markdown link, `[title](url)`.
#[derive(Debug, Clone, Copy)]
pub(super) struct Link<'a> {
    pub(super) title: &'a str,
    pub(super) url: &'a str,
    /// The length of the whole link in bytes.
    pub(super) length: usize,
}

impl<'a> Link<'a> {
    /// Parses the link that `text` starts with.
    pub(super) fn parse_prefix(text: &'a str) -> Option<Self> {
        let title_end = find_closing_bracket(text, b'[', b']')?;
        let target = &text[title_end + 1..];
        let target_end = find_closing_bracket(target, b'(', b')')?;
        Some(Self {
            title: strip_markup(&text[1..title_end]),
            url: strip_markup(&target[1..target_end]),
            length: title_end + target_end + 2,
        })
    }

    /// Parses `text` if it is exactly one link.
    pub(super) fn parse(text: &'a str) -> Option<Self> {
        Self::parse_prefix(text).filter(|link| link.length == text.len())
    }
}

/// Returns the offset of the bracket that closes the `opening` bracket at the start of `text`.
pub(super) fn find_closing_bracket(text: &str, opening: u8, closing: u8) -> Option<usize> {
    if text.as_bytes().first() != Some(&opening) {
        return None;
    }
    let mut depth = 0_usize;
    for (offset, byte) in text.bytes().take(MAX_LINK_BYTES).enumerate() {
        if byte == opening {
            depth += 1;
        } else if byte == closing {
            depth -= 1;
            if depth == 0 {
                return Some(offset);
            }
        }
    }
    None
}

/// Splits `Label: value`, `**Label**: value` or `**Label:** value`. A leading emoji is skipped.
pub(super) fn split_label(content: &str) -> Option<(&str, &str)> {
    let content = content.trim_start_matches(|character: char| {
        character == ' ' || !character.is_ascii() && !character.is_alphanumeric()
    });
    let colon_offset = content
        .bytes()
        .take(MAX_LABEL_BYTES)
        .position(|byte| byte == b':')?;
    let mut label = &content[..colon_offset];
    let mut value = &content[colon_offset + 1..];
    if let Some(inner) = label.strip_prefix("**")
        && !inner.contains("**")
    {
        label = inner;
        value = value
            .strip_prefix("**")
            .or_else(|| value.trim_ascii_end().strip_suffix("**"))?;
    }
    let label = strip_markup(label);
    let is_separated = value.is_empty() || value.starts_with([' ', '\t']);
    (is_separated && is_label(label)).then(|| (label, value.trim_ascii()))
}

fn is_label(text: &str) -> bool {
    let mut space_count = 0;
    let mut open_count = 0;
    for character in text.chars() {
        match character {
            ' ' => space_count += 1,
            '(' => open_count += 1,
            ')' => open_count -= 1,
            '_' | '-' | '.' | '/' | '#' | '%' | '\'' | '&' | '?' | '@' | '$' => {}
            _ if character.is_alphanumeric() => {}
            _ => return false,
        }
    }
    text.starts_with(|character: char| character.is_alphabetic() || character == '_')
        && space_count < MAX_LABEL_WORDS
        && open_count == 0
}

/// Splits `A: 1, B: 2` or `A: 1 | B: 2` into fields, at each separator that a label follows.
///
/// Only labels for which `is_field_label` is true start a field after the first.
pub(super) fn split_inline_fields<'a>(
    label: &'a str,
    value: &'a str,
    is_field_label: impl Fn(&str) -> bool,
    fields: &mut Vec<(&'a str, &'a str)>,
) {
    const SEPARATORS: [&str; 6] = [", ", "; ", "| ", "• ", "· ", "- "];
    let mut field = (label, value);
    let mut search_offset = 0;
    while let Some(relative_offset) = memchr::memchr(b':', &field.1.as_bytes()[search_offset..]) {
        let colon_offset = search_offset + relative_offset;
        let window_start = field.1.ceil_char_boundary(
            colon_offset
                .saturating_sub(MAX_LABEL_BYTES)
                .max(search_offset),
        );
        let window = &field.1[window_start..colon_offset];
        let separator = SEPARATORS
            .iter()
            .filter_map(|separator| Some((window.rfind(separator)?, separator.len())))
            .max();
        if let Some((offset, length)) = separator
            && let Some(next_field) = split_label(&field.1[window_start + offset + length..])
            && is_field_label(next_field.0)
            && !is_in_parentheses(&field.1[..window_start + offset])
        {
            fields.push((field.0, field.1[..window_start + offset].trim_ascii_end()));
            field = next_field;
            search_offset = 0;
        } else {
            search_offset = colon_offset + 1;
        }
    }
    fields.push(field);
}

fn is_in_parentheses(before: &str) -> bool {
    let nearest_bracket = before
        .bytes()
        .rev()
        .take(MAX_FOOTER_BYTES)
        .find(|byte| matches!(byte, b'(' | b')'));
    nearest_bracket == Some(b'(')
}

/// Returns whether `line` is a horizontal rule, such as `---` or `======`.
pub(super) fn is_rule(line: &str) -> bool {
    let line = line.trim_ascii();
    line.len() >= 3 && line.trim_start_matches(RULE_CHARACTERS).is_empty()
}

/// Returns the title of a rule such as `--- Result 1 ---`.
pub(super) fn parse_titled_rule(line: &str) -> Option<&str> {
    let line = line.trim_ascii();
    let rest = line.trim_start_matches(RULE_CHARACTERS);
    let title = rest.trim_end_matches(RULE_CHARACTERS);
    let has_rules =
        line.len() - rest.len() >= 3 && title.len() < rest.len() && title.starts_with(' ');
    has_rules.then(|| title.trim_ascii())
}

pub(super) fn is_code_fence(line: &str) -> bool {
    line.trim_ascii_start().starts_with("```")
}

/// Returns whether `line` is only an opening or closing tag, without attributes.
pub(super) fn is_lone_tag(line: &str) -> bool {
    let name = line
        .trim_ascii()
        .strip_prefix('<')
        .and_then(|rest| rest.strip_suffix('>'));
    name.is_some_and(|name| {
        let name = name.strip_prefix('/').unwrap_or(name);
        name.starts_with(char::is_alphabetic)
            && name
                .chars()
                .all(|character| character.is_alphanumeric() || "-_".contains(character))
    })
}

/// Returns whether `line` states a total, a page position or a continuation.
pub(super) fn is_footer(line: &str) -> bool {
    const INSPECTED_WORD_COUNT: usize = 4;
    if line.len() > MAX_FOOTER_BYTES {
        return false;
    }
    let words = identifier::split_singular_words(line);
    let has_value = line
        .contains(|character: char| character.is_ascii_digit() || ":=".contains(character))
        || words
            .iter()
            .any(|word| ["result", "available"].contains(&word.as_str()));
    let is_footer_word = |word: &String| FOOTER_WORDS.contains(&word.as_str());
    has_value
        && (words.iter().take(INSPECTED_WORD_COUNT).any(is_footer_word)
            || words.iter().any(|word| word == "cursor"))
}

pub(super) fn is_identity_label(label: &str) -> bool {
    identifier::split_words(label)
        .last()
        .is_some_and(|word| IDENTITY_WORDS.contains(&word.as_str()))
}

pub(super) fn is_log_level(word: &str) -> bool {
    [
        "trace", "debug", "info", "notice", "warn", "warning", "error", "fatal",
    ]
    .iter()
    .any(|level| word.eq_ignore_ascii_case(level))
}

pub(super) fn count_words(text: &str) -> usize {
    text.split_ascii_whitespace().count()
}

pub(super) fn has_digit(text: &str) -> bool {
    text.bytes().any(|byte| byte.is_ascii_digit())
}
