//! Compares names and descriptions by their words, so that no spelling has to be listed.

use crate::model::identifier;

/// Lowercase words, separated by spaces.
pub(super) type Vocabulary = &'static str;

/// Generic nouns for the rows of a result.
pub(super) const ROW_NOUNS: Vocabulary = "result results item items row rows record records entry \
    entries hit hits match matches element elements document documents docs object objects";

/// The parts that a lowercase compound such as `pagesize` is split into. Longer prefixes are first.
const COMPOUND_PARTS: Vocabulary = "next pages page size cursor token skip start at index max \
    results has more total count per number num no link offset limit after rows is last";

pub(super) fn contains_word(vocabulary: Vocabulary, word: &str) -> bool {
    vocabulary.split(' ').any(|candidate| candidate == word)
}

/// The lowercase words of a name or a text.
#[derive(Debug, Clone, Default, PartialEq)]
pub(super) struct Words(Vec<String>);

impl Words {
    pub(super) fn from_name(name: &str) -> Self {
        let mut words = Vec::new();
        for word in identifier::split_words(name) {
            match split_compound(&word) {
                Some(parts) => words.extend(parts),
                None => words.push(word),
            }
        }
        Self(words)
    }

    pub(super) fn from_text(text: &str) -> Self {
        Self(identifier::split_words(text))
    }

    pub(super) fn iter(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.0.iter().map(String::as_str)
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether any word is in `vocabulary`.
    pub(super) fn has_any(&self, vocabulary: Vocabulary) -> bool {
        self.iter().any(|word| contains_word(vocabulary, word))
    }

    /// Whether there are words, and each is in one of `vocabularies`.
    pub(super) fn has_only(&self, vocabularies: &[Vocabulary]) -> bool {
        let is_known = |word| vocabularies.iter().any(|list| contains_word(list, word));
        !self.is_empty() && self.iter().all(is_known)
    }

    /// Whether there is exactly one word, and it is in `vocabulary`.
    pub(super) fn is_one_of(&self, vocabulary: Vocabulary) -> bool {
        self.0.len() == 1 && self.has_any(vocabulary)
    }

    pub(super) fn ends_with_any(&self, vocabulary: Vocabulary) -> bool {
        self.0
            .last()
            .is_some_and(|word| contains_word(vocabulary, word))
    }

    /// Whether the words of any of `phrases` occur consecutively.
    pub(super) fn has_any_phrase(&self, phrases: &[&str]) -> bool {
        phrases.iter().any(|phrase| {
            let mut windows = self.0.windows(phrase.split(' ').count());
            windows.any(|window| window.iter().map(String::as_str).eq(phrase.split(' ')))
        })
    }

    /// Returns the first number that directly follows a word of `vocabulary`.
    pub(super) fn find_number_after(&self, vocabulary: Vocabulary) -> Option<u64> {
        self.0
            .array_windows()
            .filter(|[word, _]| contains_word(vocabulary, word))
            .find_map(|[_, number]| number.parse().ok())
    }

    /// Whether all of `other` occurs consecutively.
    pub(super) fn has_sequence(&self, other: &Self) -> bool {
        !other.is_empty()
            && self
                .0
                .windows(other.0.len())
                .any(|window| window == other.0)
    }

    /// Returns the words for which `is_excluded` is false.
    pub(super) fn remove_words(&self, is_excluded: impl Fn(&str) -> bool) -> Self {
        Self(
            self.0
                .iter()
                .filter(|word| !is_excluded(word))
                .cloned()
                .collect(),
        )
    }
}

/// Returns `None` unless all of `word` consists of [`COMPOUND_PARTS`].
fn split_compound(mut word: &str) -> Option<Vec<String>> {
    let mut parts = Vec::new();
    while !word.is_empty() {
        // In `pagesize`, the `s` belongs to the second part.
        let part = COMPOUND_PARTS.split(' ').find(|part| {
            word.starts_with(part) && !(*part == "pages" && word.len() > part.len())
        })?;
        parts.push(part.to_owned());
        word = &word[part.len()..];
    }
    Some(parts)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_a_name_have_equal_words() {
        for name in [
            "page_size",
            "pageSize",
            "page[size]",
            "pagesize",
            "Page-Size",
        ] {
            assert_eq!(
                Words::from_name(name),
                Words::from_text("page size"),
                "{name}"
            );
        }
        assert_eq!(Words::from_name("nextel"), Words::from_text("nextel"));
    }
}
