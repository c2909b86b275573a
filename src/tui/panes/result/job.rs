//! The work that a result view needs done: a table's row order, or a content view.

use super::{
    content_view::{ContentPosition, ContentView},
    job_id::JobId,
    mode::ViewMode,
    table::{QueryJob, QueryOutput, TableView},
    view::ResultView,
};
use crate::{
    result::CallResult,
    tui::{action::Action, effect::MAX_INLINE_BYTES},
};

/// The maximum size of a table that is sorted and filtered on the UI thread.
const MAX_INLINE_CELLS: usize = 40_000;

pub(crate) enum ResultViewJob {
    Query(QueryJob),
    Content(ContentJob),
}

pub(crate) enum JobOutput {
    Query(QueryOutput),
    Content(Box<ContentOutput>),
}

/// Builds the content view for one mode.
pub(crate) struct ContentJob {
    job_id: JobId,
    mode: ViewMode,
    result: CallResult,
    document: Option<String>,
    position: Option<ContentPosition>,
}

pub(crate) struct ContentOutput {
    job_id: JobId,
    mode: ViewMode,
    content_view: ContentView,
    /// The number of pages that `content_view` was built from.
    page_count: usize,
}

impl ResultViewJob {
    /// Returns whether the job is fast enough for the UI thread.
    pub(crate) fn can_run_inline(&self) -> bool {
        match self {
            Self::Query(job) => job.get_cell_count() <= MAX_INLINE_CELLS,
            // A small file can decode to a large image.
            Self::Content(ContentJob {
                mode: ViewMode::Media(_),
                ..
            }) => false,
            Self::Content(job) => job.result.get_byte_count() <= MAX_INLINE_BYTES,
        }
    }

    pub(crate) fn run(self) -> JobOutput {
        match self {
            Self::Query(job) => JobOutput::Query(job.run()),
            Self::Content(job) => JobOutput::Content(Box::new(job.run())),
        }
    }
}

impl ContentJob {
    fn run(self) -> ContentOutput {
        let mut content_view = ContentView::new(self.mode, &self.result, self.document);
        if let Some(position) = self.position {
            content_view.restore_position(position);
        }
        ContentOutput {
            job_id: self.job_id,
            mode: self.mode,
            content_view,
            page_count: self.result.pages.len(),
        }
    }
}

impl ResultView {
    /// Returns the job that the current mode needs, unless one is already running.
    pub(crate) fn take_job(&mut self, result: &CallResult) -> Option<ResultViewJob> {
        self.sync_result(result);
        if let Some((table_view, table)) = self.get_table_view_mut(result) {
            return table_view.take_query_job(table).map(ResultViewJob::Query);
        }
        if !self.is_content_view_missing() || self.cache.content_job.is_running() {
            return None;
        }
        Some(ResultViewJob::Content(ContentJob {
            job_id: self.cache.content_job.start(),
            mode: self.mode,
            result: result.clone(),
            document: self.document.clone(),
            position: self.saved_positions.get(&self.mode).cloned(),
        }))
    }

    /// Returns whether `output` belongs to a job of this view, and is not obsolete.
    pub(crate) fn is_waiting_for(&self, output: &JobOutput) -> bool {
        match output {
            JobOutput::Query(output) => self
                .table_views
                .iter()
                .any(|table_view| table_view.is_waiting_for(output)),
            JobOutput::Content(output) => self.cache.content_job.has_id(output.job_id),
        }
    }

    /// Applies `output`, or discards it if the view is not waiting for it.
    pub(crate) fn apply_job_output(&mut self, output: JobOutput, result: &CallResult) {
        self.sync_result(result);
        match output {
            JobOutput::Query(output) => {
                let mut table_views = self.table_views.iter_mut();
                if let Some(table_view) = table_views.find(|view| view.is_waiting_for(&output)) {
                    table_view.apply_query_output(output);
                }
            }
            JobOutput::Content(output) if self.cache.content_job.has_id(output.job_id) => {
                self.apply_content_output(*output, result);
            }
            JobOutput::Content(_) => {}
        }
    }

    fn apply_content_output(&mut self, output: ContentOutput, result: &CallResult) {
        let ContentOutput {
            mode,
            mut content_view,
            page_count,
            ..
        } = output;
        self.cache.content_job.clear();
        self.saved_positions.remove(&mode);
        // Pages may have arrived while the job was running.
        self.cache.is_stale |= !content_view.append_pages(mode, &result.pages[page_count..]);
        self.cache.content_views.insert(mode, content_view);
        if !self.is_loading {
            self.finish_loading();
        }
    }

    /// Returns whether `action` must wait for a job: it needs a content view that is not built yet,
    /// or rows that are about to be reordered.
    pub(crate) fn should_defer_action(&self, action: Action) -> bool {
        match action {
            Action::Filter | Action::NextMatch | Action::ToggleFold | Action::CopyPath => {
                self.is_content_view_missing()
            }
            Action::MarkRow
            | Action::MarkAll
            | Action::Copy
            | Action::CopyRow
            | Action::UseValue
            | Action::Pin
            | Action::Export
            | Action::Frequencies
            | Action::FilterByValue
            | Action::Open => self.is_content_view_missing() || self.is_row_order_stale(),
            _ => action.is_cursor_movement() && self.is_content_view_missing(),
        }
    }

    fn is_content_view_missing(&self) -> bool {
        self.mode != ViewMode::Table
            && !self.cache.pages.is_empty()
            && self.get_content_view().is_none()
    }

    fn is_row_order_stale(&self) -> bool {
        self.mode == ViewMode::Table
            && self
                .table_views
                .get(self.table_index)
                .is_some_and(TableView::is_stale)
    }
}
