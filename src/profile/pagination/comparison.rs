//! Compares a page with the earlier ones, to find repeats, duplicate rows and gaps.

use super::{context::PageContext, continuation::is_end_marker, words::Words};
use crate::{
    profile::{
        page_digest::PageDigest,
        paging_state::{PageEvidence, PagingMethod, PagingProgress},
    },
    result::Page,
    table::RowSet,
};

/// A longer text without rows is content, not a statement that there are no rows.
const MAX_EMPTY_PAGE_BYTES: usize = 600;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum PageKind {
    /// It has rows or text, of which some may be duplicates.
    Content,
    Empty,
    /// Its content equals that of an earlier page.
    Repeat,
    /// Earlier pages were tables, but this one has content that does not continue their table.
    Mismatch,
}

pub(super) struct PageComparison {
    pub kind: PageKind,
    pub digest: PageDigest,
    pub row_hashes: Vec<u64>,
    /// The number of leading rows that the previous page ended with.
    pub overlap_count: usize,
    /// The sorted indexes of the rows to remove.
    pub duplicate_indexes: Vec<usize>,
}

impl PageComparison {
    pub(super) fn new(context: &PageContext<'_>, previous: &PagingProgress) -> Self {
        let (digest, row_hashes) = PageDigest::compute(context.exchange.page);
        let mut comparison = Self {
            kind: classify_page(context, previous, &digest),
            overlap_count: previous.previous_page.count_overlap(&row_hashes),
            duplicate_indexes: Vec::new(),
            digest,
            row_hashes,
        };
        if comparison.kind == PageKind::Content {
            comparison.duplicate_indexes = comparison.find_duplicates(previous);
        }
        comparison
    }

    /// Equal rows alone prove nothing, since data may repeat. They are duplicates if a key
    /// identifies them, or if the request was expected to overlap the previous one.
    fn find_duplicates(&self, previous: &PagingProgress) -> Vec<usize> {
        let previous_page = &previous.previous_page;
        if previous_page.has_key && (self.digest.has_key || self.row_hashes.len() == 1) {
            let is_duplicate = |&index: &usize| {
                index < self.overlap_count || previous.visited.contains(self.row_hashes[index])
            };
            return (0..self.row_hashes.len()).filter(is_duplicate).collect();
        }
        let are_rows_distinct = previous_page.has_distinct_rows && self.digest.has_distinct_rows;
        // Two pages without internal repeats are unlikely to share several boundary rows by chance.
        let is_conclusive = previous.step.is_calibration || self.overlap_count > 1;
        if are_rows_distinct && is_conclusive {
            return (0..self.overlap_count).collect();
        }
        Vec::new()
    }

    /// Whether earlier pages had at least half of the rows.
    pub(super) fn is_mostly_visited(&self, previous: &PagingProgress) -> bool {
        let hashes = self.row_hashes.iter();
        let visited_count = hashes
            .filter(|&&hash| previous.visited.contains(hash))
            .count();
        visited_count > 0 && visited_count * 2 >= self.row_hashes.len()
    }

    pub(super) fn get_new_row_count(&self) -> u64 {
        (self.row_hashes.len() - self.duplicate_indexes.len()) as u64
    }

    /// Returns the reason to believe that rows between the previous page and this one are missing.
    pub(super) fn find_gap(
        &self,
        context: &PageContext<'_>,
        previous: &PagingProgress,
    ) -> Option<String> {
        let signals = &context.signals;
        let method = previous.step.method;
        if let (Some(previous_number), Some(number)) =
            (previous.echoed_page_number, signals.page_number)
            && number > previous_number.saturating_add(1)
            && previous.empty_page_count == 0
        {
            return Some(format!(
                "page {number} followed page {previous_number}, so rows are missing"
            ));
        }
        if matches!(
            method,
            PagingMethod::Continuation | PagingMethod::LastRowKey
        ) {
            return None;
        }
        let row_count = previous.previous_page.row_count.max(self.digest.row_count) as u64;
        if let (Some(previous_offset), Some(offset)) = (previous.echoed_offset, signals.offset)
            && offset > previous_offset.saturating_add(row_count)
            && previous.empty_page_count == 0
            && previous.previous_page.row_count > 0
        {
            return Some(format!(
                "a page starts at position {offset}, after one of {} rows at {previous_offset}, so rows are missing",
                previous.previous_page.row_count
            ));
        }
        // A deletion shifts the later rows into pages that have been loaded already.
        if let (Some(previous_total), Some(total)) = (previous.total_count, signals.total)
            && total.is_exact
            && total.row_count < previous_total
            && total.row_count != self.digest.row_count as u64
        {
            return Some(format!(
                "the total fell from {previous_total} to {} between pages, so rows may have been skipped",
                total.row_count
            ));
        }
        let is_reordered = self
            .duplicate_indexes
            .iter()
            .enumerate()
            .any(|(position, &index)| position != index);
        (is_reordered && signals.total.is_none())
            .then(|| "the row order changed between pages, so rows may have been skipped".into())
    }
}

fn classify_page(
    context: &PageContext<'_>,
    previous: &PagingProgress,
    digest: &PageDigest,
) -> PageKind {
    let page = context.exchange.page;
    let layout = context.exchange.paging.layout.as_deref();
    match context.get_rows() {
        Some(rows) if rows.is_empty() => return PageKind::Empty,
        Some(rows) if layout.is_some_and(|layout| layout.table_name != rows.name) => {
            return PageKind::Mismatch;
        }
        Some(rows) if is_empty_statement_parsed_as_row(rows, page) => return PageKind::Empty,
        None if previous.row_count > 0 => {
            return if is_empty_page(context) {
                PageKind::Empty
            } else {
                PageKind::Mismatch
            };
        }
        None if is_empty_text(&page.to_text(), previous) => return PageKind::Empty,
        _ => {}
    }
    let is_visited = |hash| {
        previous.visited.contains(hash)
            || previous
                .previous_page
                .iter_page_hashes()
                .any(|previous_hash| previous_hash == hash)
    };
    // Text may differ in a timestamp, and still report the same page number.
    let has_same_number = context.get_rows().is_none()
        && previous.step.is_calibration
        && previous.echoed_page_number.is_some()
        && previous.echoed_page_number == context.signals.page_number;
    if has_same_number || digest.iter_page_hashes().any(is_visited) {
        PageKind::Repeat
    } else {
        PageKind::Content
    }
}

/// After pages with one item per line, a sentence such as "No results" also parses as an item.
fn is_empty_statement_parsed_as_row(rows: &RowSet, page: &Page) -> bool {
    if rows.len() != 1 || rows.columns.len() != 1 || page.data.is_some() {
        return false;
    }
    let text = page.to_text();
    let text = text.trim();
    text.contains(' ') && !text.contains('\n') && is_empty_statement(text)
}

/// Whether a page of a text without rows is blank, or answers a probe with "No results".
fn is_empty_text(text: &str, previous: &PagingProgress) -> bool {
    const MAX_STATEMENT_BYTES: usize = 120;
    let text = text.trim();
    let is_probe = previous.step.evidence == PageEvidence::Absent;
    text.is_empty()
        || is_probe
            && text.len() <= MAX_STATEMENT_BYTES
            && !text.contains('\n')
            && is_empty_statement(text)
}

/// Whether a page without a table has no rows, as opposed to rows that were not recognized.
fn is_empty_page(context: &PageContext<'_>) -> bool {
    let page = context.exchange.page;
    let text = page.to_text();
    if text.len() > MAX_EMPTY_PAGE_BYTES {
        return false;
    }
    if page.data.is_none() {
        return is_empty_statement(&text);
    }
    // JSON with nothing but paging fields omits its empty list, or has null for it.
    let layout = context.exchange.paging.layout.as_deref();
    let has_row_member = context.fields.iter().any(|field| {
        let key = field.display_name.rsplit('.').next().unwrap_or_default();
        field.value.is_scalar()
            && layout
                .is_some_and(|layout| layout.columns.first().is_some_and(|column| column == key))
    });
    let has_error = context.fields.iter().any(|field| {
        field.name.is_one_of("error errors") && !is_end_marker(&field.value)
            || field.name.is_one_of("ok success") && field.get_flag() == Some(false)
    });
    !has_row_member && (!has_error || is_past_end_statement(&text))
}

/// Whether `text` is blank or says that there are no rows.
fn is_empty_statement(text: &str) -> bool {
    let words = Words::from_text(text);
    let is_error =
        words.has_any("error failed failure exception unauthorized forbidden denied timeout");
    words.is_empty()
        || is_past_end_statement(text)
        || !is_error
            && (words.has_any("no none nothing empty null")
                || words.has_any_phrase(&[
                    "found 0",
                    "0 results",
                    "0 rows",
                    "0 items",
                    "showing 0",
                ]))
}

/// Whether `text` says that the requested page is beyond the last one.
pub(super) fn is_past_end_statement(text: &str) -> bool {
    const PHRASES: &[&str] = &[
        "out of range",
        "out of bounds",
        "no more",
        "no such page",
        "invalid page",
        "page not found",
        "past the end",
        "past the last",
        "beyond the end",
        "beyond the last",
        "end of results",
        "end of list",
        "no results",
        "page does not exist",
        "404",
        "416",
    ];
    let words = Words::from_text(&text[..text.floor_char_boundary(MAX_EMPTY_PAGE_BYTES)]);
    words.has_any_phrase(PHRASES) && !words.has_any("quota credits token tokens")
}
