//! Splits a sentence into numbers and words.

use super::words::{Vocabulary, contains_word};

/// The maximum distance between a number and its keyword or noun.
const MAX_NEARBY_TOKENS: usize = 4;

#[derive(Debug, Clone, PartialEq)]
pub(super) enum Token {
    Number(u64),
    /// A lowercase word, `-`, `/`, or `.` for the end of a clause.
    Word(String),
}

impl Token {
    pub(super) fn is_any(&self, vocabulary: Vocabulary) -> bool {
        matches!(self, Self::Word(word) if contains_word(vocabulary, word))
    }

    pub(super) fn get_number(&self) -> Option<u64> {
        match self {
            Self::Number(number) => Some(*number),
            Self::Word(_) => None,
        }
    }
}

pub(super) fn split_tokens(line: &str) -> Vec<Token> {
    let spaced_line = line
        .to_lowercase()
        .replace(['-', '–', '—'], " - ")
        .replace('/', " / ")
        .replace('~', " about ");
    let mut tokens = Vec::new();
    for chunk in spaced_line.split_whitespace() {
        let word = match chunk {
            "-" | "/" => chunk,
            _ => chunk.trim_matches(|character: char| {
                !character.is_alphanumeric() && !"$%".contains(character)
            }),
        };
        match word.replace(',', "").parse() {
            Ok(number) => tokens.push(Token::Number(number)),
            Err(_) if word.is_empty() => {}
            Err(_) => tokens.push(Token::Word(word.to_owned())),
        }
        if chunk.trim_end_matches(['*', ')']).ends_with(['.', ';']) {
            tokens.push(Token::Word(".".into()));
        }
    }
    tokens
}

/// Returns the few tokens before `index`, back to the start of the clause.
pub(super) fn get_preceding(tokens: &[Token], index: usize) -> &[Token] {
    let nearby_tokens = tokens[..index].iter().rev().take(MAX_NEARBY_TOKENS);
    let length = nearby_tokens.take_while(|token| !token.is_any(".")).count();
    &tokens[index - length..index]
}

/// Returns the few tokens after `index`, up to the end of the clause.
pub(super) fn get_following(tokens: &[Token], index: usize) -> &[Token] {
    let nearby_tokens = tokens[index + 1..].iter().take(MAX_NEARBY_TOKENS);
    let length = nearby_tokens.take_while(|token| !token.is_any(".")).count();
    &tokens[index + 1..][..length]
}

/// Whether any of `tokens` is a word of `vocabulary`.
pub(super) fn has_any_word(tokens: &[Token], vocabulary: Vocabulary) -> bool {
    tokens.iter().any(|token| token.is_any(vocabulary))
}
