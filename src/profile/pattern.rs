//! Regular expressions in a profile.

use std::{
    collections::BTreeMap,
    sync::{Mutex, PoisonError},
};

use regex::Regex;
use serde::Deserialize;

/// A regular expression, compiled when the profile is parsed.
#[derive(Debug, Clone, Deserialize)]
#[serde(try_from = "String")]
pub struct Pattern(pub Regex);

impl Pattern {
    /// Returns the first group that participated in the match.
    pub(super) fn capture_first_group<'a>(&self, text: &'a str) -> Option<&'a str> {
        let captures = self.0.captures(text)?;
        let group = captures.iter().skip(1).flatten().next()?;
        Some(group.as_str())
    }
}

impl TryFrom<String> for Pattern {
    type Error = regex::Error;

    fn try_from(text: String) -> Result<Self, regex::Error> {
        // Compilation dominates the time to parse a profile, and similar tools share patterns.
        static REGEX_CACHE: Mutex<BTreeMap<String, Regex>> = Mutex::new(BTreeMap::new());
        let mut cache = REGEX_CACHE.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(regex) = cache.get(&text) {
            return Ok(Self(regex.clone()));
        }
        let regex = Regex::new(&text)?;
        cache.insert(text, regex.clone());
        Ok(Self(regex))
    }
}
