//! The state that is carried from one page of a call to the next. Stored in history.

use std::{ops::Range, sync::Arc};

use serde::{Deserialize, Serialize};

use super::page_digest::{PageDigest, VisitedHashes};
use crate::{
    model::redaction::Redactor,
    result::{Page, PageLayout, TextFormat},
};

/// Opaque to the runner, and cheap to clone.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct PagingState {
    /// The format that the user selected for every page.
    #[serde(rename = "format", skip_serializing_if = "Option::is_none")]
    pub(super) format: Option<TextFormat>,
    /// The layout of the first page that had rows.
    #[serde(rename = "layout", skip_serializing_if = "Option::is_none")]
    pub(super) layout: Option<Arc<PageLayout>>,
    /// Sorted by page index. Run-length encoded, since an inclusive cursor affects every page.
    #[serde(rename = "duplicates", skip_serializing_if = "Vec::is_empty")]
    duplicate_rows: Vec<DuplicateRows>,
    /// Present while there is a next page.
    #[serde(rename = "progress", skip_serializing_if = "Option::is_none")]
    pub(super) progress: Option<Arc<PagingProgress>>,
}

impl PagingState {
    /// Returns this state with `format` overriding both detection and the profile.
    #[must_use]
    pub fn with_format(mut self, format: Option<TextFormat>) -> Self {
        self.format = format;
        self
    }

    pub fn is_initial(&self) -> bool {
        *self == Self::default()
    }

    /// Removes from `page`, which is at `page_index`, the rows that an earlier page already had.
    pub fn remove_duplicate_rows(&self, page_index: usize, page: &mut Page) {
        let mut runs = self.duplicate_rows.iter().rev();
        if let Some(run) = runs.find(|run| run.page_indexes.contains(&page_index)) {
            page.remove_rows(&run.row_indexes);
        }
    }

    pub(super) fn add_duplicate_rows(&mut self, page_index: usize, row_indexes: &[usize]) {
        match self.duplicate_rows.last_mut() {
            Some(run) if run.page_indexes.end == page_index && *run.row_indexes == *row_indexes => {
                run.page_indexes.end += 1;
            }
            _ => self.duplicate_rows.push(DuplicateRows {
                page_indexes: page_index..page_index + 1,
                row_indexes: row_indexes.into(),
            }),
        }
    }

    /// Redacts the names that were taken from a result, so that the state can be stored.
    pub fn redact_names(&mut self, redactor: &Redactor) {
        if let Some(layout) = &mut self.layout {
            let layout = Arc::make_mut(layout);
            redactor.redact_in_place(&mut layout.table_name);
            for column in &mut layout.columns {
                redactor.redact_in_place(column);
            }
        }
        if let Some(progress) = &mut self.progress {
            let step = &mut Arc::make_mut(progress).step;
            redactor.redact_in_place(&mut step.argument);
            redactor.redact_in_place(&mut step.source);
        }
    }
}

/// The rows of consecutive pages that an earlier page already had.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct DuplicateRows {
    #[serde(rename = "pages")]
    page_indexes: Range<usize>,
    #[serde(rename = "rows")]
    row_indexes: Arc<[usize]>,
}

/// What the pages so far have established.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct PagingProgress {
    /// How the request for the next page was derived.
    #[serde(rename = "step")]
    pub step: PagingStep,
    #[serde(rename = "start")]
    pub start: StartPosition,
    /// Excludes repeated pages.
    #[serde(rename = "pages")]
    pub page_count: u64,
    /// Excludes duplicate rows.
    #[serde(rename = "rows")]
    pub row_count: u64,
    /// The row count of the largest page.
    #[serde(rename = "page_rows")]
    pub max_page_row_count: u64,
    /// The line count of the longest page, if the pages are text without rows.
    #[serde(rename = "page_lines")]
    pub max_line_count: usize,
    /// The number of consecutive pages without a new row.
    #[serde(rename = "empty_pages")]
    pub empty_page_count: u64,
    /// The first total row count that the server stated.
    #[serde(rename = "first_total")]
    pub initial_total_count: Option<u64>,
    /// The latest total row count that the server stated.
    #[serde(rename = "total")]
    pub total_count: Option<u64>,
    /// The page number that the previous page reported for itself.
    #[serde(rename = "page_number")]
    pub echoed_page_number: Option<u64>,
    /// The position that the previous page reported for its first row.
    #[serde(rename = "offset")]
    pub echoed_offset: Option<u64>,
    #[serde(rename = "previous_page")]
    pub previous_page: PageDigest,
    /// The hashes of all requests, pages and rows. After a reload, only `previous_page` remains.
    #[serde(skip)]
    pub visited: VisitedHashes,
}

/// Where in the full listing the call's first request started.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(super) enum StartPosition {
    #[default]
    #[serde(rename = "beginning")]
    Beginning,
    /// At a page number or an offset. A count that the user did not provide is an estimate.
    #[serde(rename = "skipped")]
    Skipped {
        #[serde(rename = "pages")]
        page_count: u64,
        #[serde(rename = "rows")]
        row_count: u64,
    },
    /// At a cursor, so the number of preceding rows is unknown.
    #[serde(rename = "cursor")]
    Cursor,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct PagingStep {
    #[serde(rename = "method")]
    pub method: PagingMethod,
    #[serde(rename = "evidence")]
    pub evidence: PageEvidence,
    /// The dotted path of the argument that selects the page.
    #[serde(rename = "argument")]
    pub argument: String,
    /// Where the argument's value came from, such as the name of a field.
    #[serde(rename = "source")]
    pub source: String,
    /// The request tests an assumption, such as whether page numbers start at 0, so it may return
    /// rows of the previous page.
    #[serde(rename = "is_calibration")]
    pub is_calibration: bool,
}

/// How the value that selects the next page is obtained.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(super) enum PagingMethod {
    /// The server provides it.
    #[default]
    #[serde(rename = "continuation")]
    Continuation,
    /// It is the key of the last row.
    #[serde(rename = "last_row")]
    LastRowKey,
    #[serde(rename = "page_number")]
    PageNumber,
    /// It is an offset that counts rows.
    #[serde(rename = "row_offset")]
    RowOffset,
    /// It is an offset that counts pages.
    #[serde(rename = "page_offset")]
    PageOffset,
}

/// The evidence that the next page exists.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(super) enum PageEvidence {
    /// The server says so.
    #[default]
    #[serde(rename = "stated")]
    Stated,
    /// The previous page was full.
    #[serde(rename = "full_page")]
    FullPage,
    /// There is no evidence either way.
    #[serde(rename = "absent")]
    Absent,
    /// A stated total has been reached, but it may be capped or count only one page.
    #[serde(rename = "total_reached")]
    TotalReached,
}
