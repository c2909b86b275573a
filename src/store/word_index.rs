//! The full-text index `words`, which has one entry for each request and each small page.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use rusqlite::Connection;

use super::error::Result;
use crate::model::RecordId;

/// The number of low bits in a key that distinguish a call's entries. `v1.sql` has the same number.
const ENTRY_BITS: u32 = 20;
/// The highest record id that fits in a key.
pub(super) const MAX_RECORD_ID: RecordId = RecordId(i64::MAX >> ENTRY_BITS);

/// Matches an escape in JSON, or in JSON that is itself inside a JSON string.
static ESCAPE_PATTERN: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\\+(?:u([0-9a-fA-F]{4})|[nrt])").expect("the pattern is valid"));

/// The rowid of an entry. Keys are ordered by record id.
#[derive(Debug, Clone, Copy)]
pub(super) struct IndexKey(pub(super) i64);

impl IndexKey {
    /// Returns the key of a call's request, which is the lowest of that call.
    pub(super) fn for_request(record_id: RecordId) -> Self {
        Self(record_id.0 << ENTRY_BITS)
    }

    pub(super) fn for_page(record_id: RecordId, page_index: i64) -> Self {
        Self(Self::for_request(record_id).0 + 1 + page_index)
    }

    pub(super) fn for_initial_response(record_id: RecordId) -> Self {
        Self(Self::for_request(record_id).0 + (1 << ENTRY_BITS) - 1)
    }

    pub(super) fn get_record_id(self) -> RecordId {
        RecordId(self.0 >> ENTRY_BITS)
    }
}

/// Indexes `json` with its escapes decoded: many servers escape all non-ASCII letters, and the `n`
/// of `\n` would become part of the next word.
pub(super) fn index_text(connection: &Connection, key: IndexKey, json: &str) -> Result<()> {
    let text = ESCAPE_PATTERN.replace_all(json, |escape: &Captures<'_>| {
        let code_point = escape
            .get(1)
            .and_then(|digits| u32::from_str_radix(digits.as_str(), 16).ok());
        code_point
            .and_then(char::from_u32)
            .unwrap_or(' ')
            .to_string()
    });
    connection
        .prepare_cached("INSERT OR REPLACE INTO words (rowid, text) VALUES (?, ?)")?
        .execute((key.0, text))?;
    Ok(())
}
