//! Hashes that recognize repeated requests, pages and rows without retaining them.

use std::{
    collections::HashSet,
    fmt,
    hash::{DefaultHasher, Hash, Hasher},
    sync::Arc,
};

use serde::{Deserialize, Serialize};

use crate::{model::identifier, result::Page, table::RowSet};

/// The number of trailing row hashes that a digest keeps.
const MAX_TAIL_LENGTH: usize = 8;
/// Normalized names of columns that identify a row on their own.
const ID_COLUMNS: [&str; 4] = ["id", "uuid", "guid", "uid"];
/// Last words of the names of columns that identify a row if their values are distinct.
const KEY_WORDS: &str = "id uuid guid uid gid sid key name path url uri link href slug number sha \
                         hash email arn ts title";

pub(super) fn compute_hash(value: &impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// What the next page is compared with.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct PageDigest {
    /// Covers the rows, or the text if there are none, and so ignores fields such as trace IDs.
    #[serde(rename = "hash")]
    pub content_hash: u64,
    /// Covers only the IDs and one label, and so ignores volatile cells such as scores.
    #[serde(rename = "id_hash")]
    pub id_hash: Option<u64>,
    #[serde(rename = "rows")]
    pub row_count: usize,
    /// The hashes of the last rows.
    #[serde(rename = "tail")]
    pub tail_hashes: Vec<u64>,
    /// No two rows are equal.
    #[serde(rename = "is_distinct")]
    pub has_distinct_rows: bool,
    /// A key column has distinct values, so an equal row on another page is the same record.
    #[serde(rename = "has_key")]
    pub has_key: bool,
}

impl PageDigest {
    /// Returns the digest of `page` and the hash of each of its rows.
    pub(super) fn compute(page: &Page) -> (Self, Vec<u64>) {
        let Some(rows) = page.get_primary_rows() else {
            let digest = Self {
                content_hash: compute_hash(&page.to_text()),
                ..Self::default()
            };
            return (digest, Vec::new());
        };
        let row_hashes: Vec<u64> = rows
            .iter_rows()
            .map(|row| compute_hash(&row.get_source()))
            .collect();
        let id_hashes = find_distinct_column(rows, is_id_column);
        let digest = Self {
            content_hash: compute_hash(&row_hashes),
            id_hash: id_hashes
                .as_ref()
                .map(|hashes| compute_hash(&(hashes, get_first_label(rows)))),
            row_count: rows.len(),
            tail_hashes: row_hashes[rows.len().saturating_sub(MAX_TAIL_LENGTH)..].to_vec(),
            has_distinct_rows: are_distinct(&row_hashes),
            has_key: id_hashes.is_some()
                || rows.len() > 1 && find_distinct_column(rows, is_key_column).is_some(),
        };
        (digest, row_hashes)
    }

    /// Returns the hashes under which the whole page is recorded in [`VisitedHashes`].
    pub(super) fn iter_page_hashes(&self) -> impl Iterator<Item = u64> {
        std::iter::once(self.content_hash).chain(self.id_hash)
    }

    /// Returns the number of leading `row_hashes` that equal the last rows of this page.
    pub(super) fn count_overlap(&self, row_hashes: &[u64]) -> usize {
        let is_overlap = |&length: &usize| {
            let leading_hashes = row_hashes[..length].iter().rev();
            let mut pairs = leading_hashes.zip(self.tail_hashes.iter().rev());
            pairs.all(|(hash, previous_hash)| hash == previous_hash)
        };
        let max_length = row_hashes.len().min(self.row_count);
        (1..=max_length).find(is_overlap).unwrap_or(0)
    }
}

/// Returns the first row's name or title, which tells pages apart if their IDs restart on each.
fn get_first_label(rows: &RowSet) -> Option<&str> {
    let is_label = |column: &String| {
        ["name", "title"]
            .iter()
            .any(|label| column.eq_ignore_ascii_case(label))
    };
    let column_index = rows
        .columns
        .iter()
        .position(is_label)
        .filter(|_| !rows.is_empty())?;
    Some(rows.get_cell(0, column_index)?.get_source())
}

fn is_id_column(name: &str) -> bool {
    ID_COLUMNS.contains(&identifier::normalize_name(name).as_str())
}

fn is_key_column(name: &str) -> bool {
    let last_word = identifier::split_words(name).pop().unwrap_or_default();
    KEY_WORDS.split(' ').any(|word| word == last_word)
}

fn are_distinct(hashes: &[u64]) -> bool {
    hashes.iter().collect::<HashSet<_>>().len() == hashes.len()
}

/// Returns the cell hashes of the first candidate column that has a distinct value in every row.
fn find_distinct_column(rows: &RowSet, is_candidate: fn(&str) -> bool) -> Option<Vec<u64>> {
    const MAX_CANDIDATES: usize = 3;
    let hash_column = |column_index| {
        let hash_cell = |row_index| {
            let cell = rows.get_cell(row_index, column_index)?;
            (!cell.is_null()).then(|| compute_hash(&cell.get_source()))
        };
        (0..rows.len()).map(hash_cell).collect::<Option<Vec<u64>>>()
    };
    (0..rows.columns.len())
        .filter(|&column_index| is_candidate(&rows.columns[column_index]))
        .take(MAX_CANDIDATES)
        .filter_map(hash_column)
        .find(|hashes| are_distinct(hashes))
}

/// A set of hashes whose clones share their storage, since the state is cloned for every page.
///
/// It is a list of sorted runs, each at least twice as long as the next, so the number of runs and
/// the amortized cost of an insertion are logarithmic.
#[derive(Clone, Default)]
pub(super) struct VisitedHashes {
    runs: Vec<Arc<[u64]>>,
}

impl VisitedHashes {
    pub(super) fn contains(&self, hash: u64) -> bool {
        self.runs.iter().any(|run| run.binary_search(&hash).is_ok())
    }

    pub(super) fn insert_all(&mut self, mut hashes: Vec<u64>) {
        while let Some(run) = self.runs.pop_if(|run| run.len() <= hashes.len() * 2) {
            hashes.extend_from_slice(&run);
        }
        hashes.sort_unstable();
        self.runs.push(hashes.into());
    }
}

/// The set is a cache that history does not store, so it does not affect equality.
impl PartialEq for VisitedHashes {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl fmt::Debug for VisitedHashes {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("VisitedHashes")
            .finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn visited_hashes_keep_every_hash_in_few_runs() {
        let mut visited = VisitedHashes::default();
        for hash in 0..1000 {
            visited.insert_all(vec![hash * 2]);
        }
        assert!((0..2000).all(|hash| visited.contains(hash) == (hash % 2 == 0)));
        assert!(visited.runs.len() <= 10);
    }

    #[test]
    fn overlap_may_be_longer_than_the_stored_tail() {
        let digest = PageDigest {
            row_count: 20,
            tail_hashes: (12..20).collect(),
            ..PageDigest::default()
        };
        assert_eq!(digest.count_overlap(&Vec::from_iter(1..21)), 19);
        assert_eq!(digest.count_overlap(&[19, 20]), 1);
        assert_eq!(digest.count_overlap(&[20, 19]), 0);
    }
}
