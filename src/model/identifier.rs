//! Compares names regardless of case style and number: `topic_id`, `topicId` and `TopicIDs` match.

use std::{cmp::Reverse, iter};

const MAX_SUGGESTIONS: usize = 3;
/// The Jaro-Winkler similarity that a suggestion must exceed.
const MIN_SUGGESTION_SCORE: f64 = 0.82;
/// The similarity of a name that contains the input.
const SUBSTRING_SCORE: f64 = 0.9;
const MIN_SUBSTRING_LENGTH: usize = 3;

/// Splits `name` at separators and case changes, and returns the words in lowercase.
pub fn split_words(name: &str) -> Vec<String> {
    let characters: Vec<char> = name.chars().collect();
    let mut words: Vec<String> = Vec::new();
    for (index, character) in characters.iter().enumerate() {
        if !character.is_alphanumeric() {
            continue;
        }
        match words.last_mut() {
            Some(word) if !is_word_start(&characters, index) => {
                word.extend(character.to_lowercase());
            }
            _ => words.push(character.to_lowercase().collect()),
        }
    }
    words
}

fn is_word_start(characters: &[char], index: usize) -> bool {
    let Some(previous) = characters[..index].last() else {
        return true;
    };
    if !previous.is_alphanumeric() {
        return true;
    }
    // After an acronym, a word needs two lowercase letters: `HTTPServer` is split, but `IDs` is
    // not.
    let precedes_lowercase = matches!(
        characters[index + 1..],
        [first, second, ..] if first.is_lowercase() && second.is_lowercase()
    );
    characters[index].is_uppercase() && (!previous.is_uppercase() || precedes_lowercase)
}

/// Lowercases `name` and removes its separators: `next_cursor` gives `nextcursor`.
pub fn normalize_name(name: &str) -> String {
    name.chars()
        .filter(|character| character.is_alphanumeric())
        .flat_map(char::to_lowercase)
        .collect()
}

/// Returns a valid environment variable name: `apiKey` gives `API_KEY`.
pub fn to_variable_name(name: &str) -> String {
    let variable = split_words(name)
        .join("_")
        .to_uppercase()
        .replace(|character: char| !character.is_ascii(), "_");
    if variable.starts_with(char::is_alphabetic) {
        variable
    } else {
        format!("VALUE_{variable}")
    }
}

/// Like [`split_words`], but converts each word to its singular.
pub fn split_singular_words(name: &str) -> Vec<String> {
    split_words(name)
        .into_iter()
        .map(singularize_word)
        .collect()
}

/// The keys of stored inputs depend on this function, through `CredentialRule::StorageKey`.
fn singularize_word(mut word: String) -> String {
    let has_any_suffix = |suffixes: &[&str]| suffixes.iter().any(|suffix| word.ends_with(suffix));
    if word == "people" {
        return "person".into();
    }
    if let Some(stem) = word.strip_suffix("ies") {
        return format!("{stem}y");
    }
    if has_any_suffix(&["ches", "shes", "sses", "xes"]) {
        word.truncate(word.len() - "es".len());
    } else if word.len() > 2 && word.ends_with('s') && !has_any_suffix(&["ss", "us"]) {
        word.pop();
    }
    word
}

/// Returns whether the last word of `name` is `id`, `uuid` or `guid`, or a plural of one.
pub fn is_identifier(name: &str) -> bool {
    split_singular_words(name)
        .last()
        .is_some_and(|word| matches!(word.as_str(), "id" | "uuid" | "guid"))
}

/// Generates `name`, `name_2`, `name_3` and so on, for a caller that needs an unused name.
pub fn generate_numbered_names(name: &str, separator: char) -> impl Iterator<Item = String> {
    let numbered_names = (2..).map(move |number| format!("{name}{separator}{number}"));
    iter::once(name.to_owned()).chain(numbered_names)
}

/// Returns the indices of the candidates that match `query`, best first.
///
/// An exact match is first, and ties are ordered by `get_rank(index)`. An empty `query` matches all
/// candidates in their order.
pub fn rank_fuzzy_matches<S: AsRef<str>, Rank: Ord>(
    query: &str,
    candidates: &[S],
    get_rank: impl Fn(usize) -> Rank,
) -> Vec<usize> {
    let query = query.trim();
    if query.is_empty() {
        return (0..candidates.len()).collect();
    }
    let patterns: Vec<frizbee::Pattern> = query.split_whitespace().map(Into::into).collect();
    let mut matches = frizbee::Matcher::from_patterns(&patterns, &frizbee::Config::default())
        .match_list(candidates);
    matches.sort_by_cached_key(|fuzzy_match| {
        let index = fuzzy_match.index as usize;
        let name = candidates[index].as_ref();
        (
            name != query,
            !name.eq_ignore_ascii_case(query),
            Reverse(fuzzy_match.score),
            get_rank(index),
            index,
        )
    });
    matches
        .iter()
        .map(|fuzzy_match| fuzzy_match.index as usize)
        .collect()
}

/// Returns the suffix ` Did you mean a or b?` with the candidates that are similar to the
/// misspelled `input`, or an empty string.
pub fn format_suggestions<'a>(
    input: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> String {
    let input = normalize_name(input);
    let mut suggestions: Vec<(f64, &str)> = candidates
        .into_iter()
        .map(|name| (score_similarity(&input, &normalize_name(name)), name))
        .filter(|(score, _)| *score > MIN_SUGGESTION_SCORE)
        .collect();
    if suggestions.is_empty() {
        return String::new();
    }
    suggestions.sort_by(|(left_score, _), (right_score, _)| right_score.total_cmp(left_score));
    suggestions.truncate(MAX_SUGGESTIONS);
    let names: Vec<&str> = suggestions.into_iter().map(|(_, name)| name).collect();
    format!(" Did you mean {}?", names.join(" or "))
}

fn score_similarity(input: &str, name: &str) -> f64 {
    if input.len() >= MIN_SUBSTRING_LENGTH && name.contains(input) {
        SUBSTRING_SCORE
    } else {
        strsim::jaro_winkler(input, name)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn case_styles_and_plurals_give_the_same_words() {
        for name in ["topic_id", "topicId", "TopicIDs", "topic-ids"] {
            assert_eq!(split_singular_words(name), ["topic", "id"], "{name}");
        }
        assert_eq!(
            split_singular_words("HTTPStatus companies"),
            ["http", "status", "company"]
        );
    }

    #[test]
    fn exact_name_is_ranked_first() {
        let candidates = ["get_report", "forget", "get", "put"];
        assert_eq!(rank_fuzzy_matches("get", &candidates, |_| ())[0], 2);
    }

    #[test]
    fn every_word_of_the_query_must_match() {
        let candidates = ["merge › ids", "merge › target"];
        assert_eq!(rank_fuzzy_matches("mrg ids", &candidates, |_| ()), [0]);
    }

    #[test]
    fn only_similar_names_are_suggested() {
        assert_eq!(
            format_suggestions("dmeo", ["demo", "github"]),
            " Did you mean demo?"
        );
        assert_eq!(format_suggestions("xyz", ["demo"]), "");
    }
}
