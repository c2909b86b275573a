//! The state of a result view, and its synchronization with a result that changes or is evicted.

use std::{collections::HashMap, mem, sync::Arc};

use super::{
    content_view::{ContentPosition, ContentView},
    job_id::PendingJob,
    mode::{ViewMode, get_default_mode, list_available_modes},
    table::TableView,
};
use crate::{
    profile::ServerMetadata,
    result::{CallResult, Page},
    table::Table,
};

/// The user's position in a result: the mode, and the cursor, marks, sort and filters in each.
///
/// Methods borrow the result. Call [`Self::sync_result`] after each change to it; until then the
/// view displays no table, because its row indexes may be out of range.
pub(crate) struct ResultView {
    pub(super) metadata: Arc<ServerMetadata>,
    pub(super) mode: ViewMode,
    /// Whether the user selected `mode`, in which case a new page does not change it.
    pub(super) is_mode_user_selected: bool,
    pub(super) table_index: usize,
    /// Parallel to the result's tables.
    pub(super) table_views: Vec<TableView>,
    /// Markdown that is displayed in place of the result's text.
    pub(super) document: Option<String>,
    /// The positions in the content views that were released, until those are rebuilt.
    pub(super) saved_positions: HashMap<ViewMode, ContentPosition>,
    /// Whether more pages are expected, in which case stale content views are not rebuilt yet.
    pub(super) is_loading: bool,
    pub(super) cache: ResultCache,
}

/// Everything in a [`ResultView`] that references the result's memory or grows with it, except for
/// the row order of its tables.
#[derive(Default)]
pub(super) struct ResultCache {
    /// The pages that the view was last synchronized with.
    pub pages: Vec<Arc<Page>>,
    /// Each is built when its mode is first displayed.
    pub content_views: HashMap<ViewMode, ContentView>,
    pub content_job: PendingJob,
    /// Whether the content views that cannot be appended to lack the latest pages.
    pub is_stale: bool,
}

impl ResultView {
    pub(crate) fn new(metadata: Arc<ServerMetadata>) -> Self {
        Self {
            metadata,
            mode: ViewMode::Text,
            is_mode_user_selected: false,
            table_index: 0,
            table_views: Vec::new(),
            document: None,
            saved_positions: HashMap::new(),
            is_loading: false,
            cache: ResultCache::default(),
        }
    }

    pub(crate) fn get_mode(&self) -> ViewMode {
        self.mode
    }

    /// Updates the view for pages that were appended, replaced or reloaded. Takes constant time if
    /// `result` is unchanged.
    pub(crate) fn sync_result(&mut self, result: &CallResult) {
        if self.is_synced_with(result) {
            return;
        }
        if result.pages.is_empty() {
            self.release_result();
            return;
        }
        if self.cache.pages.is_empty() {
            self.restore_table_views(result);
        } else if self.is_prefix_of(result) {
            self.append_pages(&result.pages[self.cache.pages.len()..]);
        } else if !has_equal_content(&self.cache.pages, &result.pages) {
            self.handle_replaced_pages(result);
        }
        self.cache.pages.clone_from(&result.pages);
        self.table_views
            .resize_with(result.tables.len(), TableView::default);
        self.table_index = self.table_index.min(result.tables.len().saturating_sub(1));
        for (table_view, table) in self.table_views.iter_mut().zip(&result.tables) {
            table_view.measure_columns(table, &self.metadata);
        }
        self.update_mode(result);
    }

    /// Drops every reference to the result's memory, and all data derived from it. The next
    /// [`Self::sync_result`] restores the mode, cursors, marks, sort order and filters.
    pub(crate) fn release_result(&mut self) {
        let cache = mem::take(&mut self.cache);
        for (mode, content_view) in cache.content_views {
            if let Some(position) = content_view.into_position() {
                self.saved_positions.insert(mode, position);
            }
        }
        let result = CallResult::from_iter(cache.pages);
        for (table_view, table) in self.table_views.iter_mut().zip(&result.tables) {
            table_view.release_table(table);
        }
    }

    /// Records that no more pages are expected, so that stale content views are rebuilt. Deferring
    /// that until now avoids one rebuild for each page.
    pub(crate) fn finish_loading(&mut self) {
        self.is_loading = false;
        if mem::take(&mut self.cache.is_stale) {
            self.cache.content_views.remove(&ViewMode::Tree);
            self.cache.content_views.remove(&ViewMode::Markdown);
        }
    }

    /// Displays `markdown` in place of the result's text.
    pub(crate) fn set_document(&mut self, markdown: String, result: &CallResult) {
        if self.document.as_ref() == Some(&markdown) {
            return;
        }
        self.document = Some(markdown);
        self.saved_positions.remove(&ViewMode::Markdown);
        self.cache.content_views.remove(&ViewMode::Markdown);
        self.cache.content_job.clear();
        if !result.pages.is_empty() {
            self.update_mode(result);
        }
    }

    /// Returns the displayed table and its view, if the mode is [`ViewMode::Table`].
    pub(crate) fn get_table_view<'a>(
        &self,
        result: &'a CallResult,
    ) -> Option<(&TableView, &'a Table)> {
        let table = self.get_displayed_table(result)?;
        Some((self.table_views.get(self.table_index)?, table))
    }

    pub(crate) fn get_table_view_mut<'a>(
        &mut self,
        result: &'a CallResult,
    ) -> Option<(&mut TableView, &'a Table)> {
        let table = self.get_displayed_table(result)?;
        Some((self.table_views.get_mut(self.table_index)?, table))
    }

    pub(super) fn get_displayed_table<'a>(&self, result: &'a CallResult) -> Option<&'a Table> {
        if self.mode != ViewMode::Table || !self.is_synced_with(result) {
            return None;
        }
        result.tables.get(self.table_index)
    }

    pub(super) fn get_content_view(&self) -> Option<&ContentView> {
        self.cache.content_views.get(&self.mode)
    }

    fn is_synced_with(&self, result: &CallResult) -> bool {
        self.cache.pages.len() == result.pages.len() && self.is_prefix_of(result)
    }

    /// Compares only the last page, because replacing a page removes all pages after it.
    fn is_prefix_of(&self, result: &CallResult) -> bool {
        let Some(last_page) = self.cache.pages.last() else {
            return true;
        };
        let page = result.pages.get(self.cache.pages.len() - 1);
        page.is_some_and(|page| Arc::ptr_eq(page, last_page))
    }

    fn restore_table_views(&mut self, result: &CallResult) {
        for (table_view, table) in self.table_views.iter_mut().zip(&result.tables) {
            table_view.restore_table(table);
        }
    }

    fn append_pages(&mut self, pages: &[Arc<Page>]) {
        self.is_loading = true;
        for (mode, content_view) in &mut self.cache.content_views {
            self.cache.is_stale |= !content_view.append_pages(*mode, pages);
        }
    }

    fn handle_replaced_pages(&mut self, result: &CallResult) {
        let previous_result = CallResult::from_iter(mem::take(&mut self.cache).pages);
        self.saved_positions.clear();
        let table_pairs = previous_result.tables.iter().zip(&result.tables);
        for (table_view, (previous_table, table)) in self.table_views.iter_mut().zip(table_pairs) {
            table_view.rebind_table(previous_table, table);
        }
    }

    fn update_mode(&mut self, result: &CallResult) {
        let available_modes = list_available_modes(result, self.document.as_deref());
        if self.is_mode_user_selected && available_modes.contains(&self.mode) {
            return;
        }
        let default_mode = get_default_mode(result, self.document.as_deref());
        self.mode = if available_modes.contains(&default_mode) {
            default_mode
        } else {
            ViewMode::Text
        };
    }
}

/// A poll often returns the same response again, which must not reset the user's position.
fn has_equal_content(left: &[Arc<Page>], right: &[Arc<Page>]) -> bool {
    left.len() == right.len()
        && left.iter().zip(right).all(|(left_page, right_page)| {
            Arc::ptr_eq(left_page, right_page)
                || (left_page.result.as_json_ref().get_source()
                    == right_page.result.as_json_ref().get_source()
                    && left_page.format == right_page.format)
        })
}
