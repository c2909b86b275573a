//! Finds the structure in one line: links, tags, URLs, `key=value` words and separators.

use std::ops::Range;

use crate::result::detect::markup::{Link, find_closing_bracket, has_digit, is_url, split_label};

const MAX_TOKENS: usize = 64;
const MAX_KEY_BYTES: usize = 40;
/// The number of bytes of a line that are searched for tokens.
const MAX_SEARCHED_BYTES: usize = 8192;
const DASHES: [&str; 3] = ["-", "–", "—"];
const SEPARATORS: [&str; 6] = ["|", "=>", "->", "→", "•", "·"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum TokenKind<'a> {
    /// A hash or ticket key at the start of the line.
    Id,
    Link,
    Url,
    /// `[text]`
    Tag,
    /// `(text)`
    Note,
    /// `(Label: value, …)` or `[Label: value, …]`, by its first label.
    Fields(&'a str),
    /// The words before a colon. They name a column if every line has the same.
    Label(&'a str),
    /// `"text"`
    Quoted,
    /// A date, with or without a time, at the start of the line.
    Time,
    /// `path:line` at the start of the line.
    Location,
    /// Bold or code text.
    Emphasis,
    KeyValue(&'a str),
    Colon,
    Dash,
    Separator(&'a str),
    /// A tab, or several spaces.
    Gap,
}

#[derive(Debug, Clone)]
pub(super) struct Token<'a> {
    pub(super) kind: TokenKind<'a>,
    pub(super) range: Range<usize>,
}

/// Returns whether `word` is a hash, a UUID, `#12` or a ticket key such as `ABC-12`.
pub(super) fn is_leading_id(word: &str) -> bool {
    let is_digits = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    let is_ticket = word.rsplit_once('-').is_some_and(|(project, number)| {
        is_digits(number)
            && !project.is_empty()
            && project.bytes().all(|byte| byte.is_ascii_uppercase())
    });
    let is_hex = word
        .bytes()
        .all(|byte| byte.is_ascii_hexdigit() || byte == b'-');
    let is_hash =
        is_hex && has_digit(word) && (word.len() >= 7 && !word.contains('-') || word.len() == 36);
    is_ticket || is_hash || word.strip_prefix('#').is_some_and(is_digits)
}

/// Returns the key of the `key=value` that `text` starts with.
pub(super) fn parse_key(text: &str) -> Option<&str> {
    let length = text
        .bytes()
        .take(MAX_KEY_BYTES)
        .take_while(|byte| byte.is_ascii_alphanumeric() || b"_.-".contains(byte))
        .count();
    let is_key = text
        .starts_with(|character: char| character.is_ascii_alphabetic() || character == '_')
        && text[length..].starts_with('=')
        && !text[length + 1..].starts_with(['=', '>']);
    is_key.then(|| &text[..length])
}

/// Replaces the contents of `tokens` with those of `line`. Ordinary words are not tokens.
pub(super) fn collect_tokens<'a>(line: &'a str, tokens: &mut Vec<Token<'a>>) {
    tokens.clear();
    let bytes = line.as_bytes();
    let mut offset = 0;
    while offset < line.len().min(MAX_SEARCHED_BYTES) && tokens.len() < MAX_TOKENS {
        if bytes[offset] == b' ' && !matches!(bytes.get(offset + 1), Some(b' ' | b'\t')) {
            offset += 1;
            continue;
        }
        let (kind, length) = parse_token(&line[offset..], offset == 0);
        if kind == Some(TokenKind::Colon) {
            let text_start = tokens.last().map_or(0, |token| token.range.end);
            tokens.extend(find_label(line, text_start..offset));
        }
        if let Some(kind) = kind {
            tokens.push(Token {
                kind,
                range: offset..offset + length,
            });
        }
        offset += length;
    }
}

/// Finds the label at the end of `line[range]`: the words after the last comma, or else the last
/// word.
fn find_label(line: &str, range: Range<usize>) -> Option<Token<'_>> {
    const MAX_LABEL_WORDS: usize = 2;
    let text = &line[range.clone()];
    let mut label = text.rsplit(", ").next()?.trim_ascii_start();
    if label.split(' ').nth(MAX_LABEL_WORDS).is_some() || !label.starts_with(char::is_uppercase) {
        label = label.rsplit(' ').next()?;
    }
    let kind = TokenKind::Label(label);
    label.starts_with(char::is_alphabetic).then(|| Token {
        kind,
        range: range.end - label.len()..range.end,
    })
}

fn get_timestamp_length(text: &str) -> Option<usize> {
    let mut words = text.split(' ');
    let date = words.next().filter(|word| {
        word.get(..10)
            .is_some_and(|date| date.parse::<jiff::civil::Date>().is_ok())
    })?;
    let time = words
        .next()
        .filter(|word| word.contains(':') && word.parse::<jiff::civil::Time>().is_ok());
    Some(time.map_or(date.trim_end_matches(':').len(), |time| {
        date.len() + 1 + time.len()
    }))
}

/// Splits `path:line`.
pub(super) fn split_line_number(word: &str) -> Option<(&str, &str)> {
    let (path, line_number) = word.rsplit_once(':')?;
    let is_number =
        !line_number.is_empty() && line_number.bytes().all(|byte| byte.is_ascii_digit());
    (is_number && path.contains('/')).then_some((path, line_number))
}

/// Returns the kind and the non-zero length of the token or word that `text` starts with.
fn parse_token(text: &str, is_first: bool) -> (Option<TokenKind<'_>>, usize) {
    let space_count = text
        .bytes()
        .take_while(|byte| matches!(byte, b' ' | b'\t'))
        .count();
    if space_count > 0 {
        return (
            (space_count > 1 || text.starts_with('\t')).then_some(TokenKind::Gap),
            space_count,
        );
    }
    if text.starts_with(": ") {
        return (Some(TokenKind::Colon), 1);
    }
    if let Some((kind, length)) = parse_enclosed_token(text)
        && (length == text.len() || text[length..].starts_with([' ', '\t', ':', ',']))
    {
        return (Some(kind), length);
    }
    let get_word = || &text[..memchr::memchr2(b' ', b'\t', text.as_bytes()).unwrap_or(text.len())];
    if let Some(key) = parse_key(text) {
        let length = get_quoted_end(text, key.len() + 1).unwrap_or_else(|| get_word().len());
        return (Some(TokenKind::KeyValue(key)), length);
    }
    if is_first && let Some(length) = get_timestamp_length(text) {
        return (Some(TokenKind::Time), length);
    }
    let word = get_word();
    let word = word
        .strip_suffix(':')
        .filter(|stem| !stem.is_empty() && word.len() < text.len())
        .unwrap_or(word);
    let kind = if is_url(word) {
        Some(TokenKind::Url)
    } else if is_first && split_line_number(word).is_some() {
        Some(TokenKind::Location)
    } else if is_first {
        is_leading_id(word).then_some(TokenKind::Id)
    } else if DASHES.contains(&word) {
        Some(TokenKind::Dash)
    } else {
        SEPARATORS
            .contains(&word)
            .then_some(TokenKind::Separator(word))
    };
    (kind, word.len())
}

fn parse_enclosed_token(text: &str) -> Option<(TokenKind<'_>, usize)> {
    match text.as_bytes()[0] {
        b'[' => match Link::parse_prefix(text) {
            Some(link) => Some((TokenKind::Link, link.length)),
            None => Some(classify_bracketed(
                text,
                find_closing_bracket(text, b'[', b']')?,
                TokenKind::Tag,
            )),
        },
        b'(' => Some(classify_bracketed(
            text,
            find_closing_bracket(text, b'(', b')')?,
            TokenKind::Note,
        )),
        b'"' => Some((TokenKind::Quoted, get_quoted_end(text, 0)?)),
        b'*' | b'`' => {
            let delimiter = ["**", "`"]
                .into_iter()
                .find(|delimiter| text.starts_with(delimiter))?;
            let window = &text[delimiter.len()..text.floor_char_boundary(MAX_SEARCHED_BYTES)];
            Some((
                TokenKind::Emphasis,
                window.find(delimiter)? + delimiter.len() * 2,
            ))
        }
        _ => None,
    }
}

fn classify_bracketed<'a>(
    text: &'a str,
    closing_offset: usize,
    plain_kind: TokenKind<'a>,
) -> (TokenKind<'a>, usize) {
    let kind = split_label(&text[1..closing_offset])
        .map_or(plain_kind, |(label, _)| TokenKind::Fields(label));
    (kind, closing_offset + 1)
}

/// Returns the end of the quoted value at `start`, if there is one.
fn get_quoted_end(text: &str, start: usize) -> Option<usize> {
    let bytes = &text.as_bytes()[..text.len().min(MAX_SEARCHED_BYTES)];
    let quote = *bytes
        .get(start)
        .filter(|byte| matches!(byte, b'"' | b'\''))?;
    let offset = memchr::memchr_iter(quote, &bytes[start + 1..])
        .find(|offset| bytes[start + offset] != b'\\')?;
    Some(start + offset + 2)
}
