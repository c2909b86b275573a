//! Routes actions, filters and clicks to the view of the current mode.

use ratatui::layout::Position;

use super::{
    content_view::ContentView,
    mode::{ViewMode, list_available_modes},
    selection::{CellSelection, ResultSelection},
    view::ResultView,
};
use crate::{
    result::CallResult,
    table::RowFilter,
    tui::{
        action::{Action, KeyContext},
        effect::Effect,
    },
};

/// The position of the hint that switches to the table, in the hints of the other modes.
const TABLE_HINT_INDEX: usize = 3;

/// Returns `result` without redaction, if the original is still in memory.
fn get_original_result(result: &CallResult) -> CallResult {
    result.to_original().unwrap_or_else(|| result.clone())
}

impl ResultView {
    pub(crate) fn get_key_contexts(&self) -> &'static [KeyContext] {
        match self.mode {
            ViewMode::Table => &[KeyContext::Table, KeyContext::Result],
            ViewMode::Tree => &[KeyContext::Tree, KeyContext::Result],
            _ => &[KeyContext::Result],
        }
    }

    pub(crate) fn handle_action(&mut self, action: Action, result: &CallResult) -> Effect {
        self.sync_result(result);
        if result.pages.is_empty() {
            return Effect::Ignored;
        }
        match (action, self.mode) {
            (Action::CycleView, _) => self.cycle_mode(result),
            (Action::NextTable, mode) if mode != ViewMode::Table && !result.tables.is_empty() => {
                self.select_mode(ViewMode::Table);
            }
            (Action::NextTable, _) if self.table_views.len() > 1 => {
                self.table_index = (self.table_index + 1) % self.table_views.len();
            }
            (Action::Up | Action::Left, ViewMode::Media(index)) => {
                self.select_mode(ViewMode::Media(index.saturating_sub(1)));
            }
            (Action::Down | Action::Right, ViewMode::Media(index)) => {
                let last_index = result.iter_attachments().count() - 1;
                self.select_mode(ViewMode::Media(last_index.min(index + 1)));
            }
            (_, ViewMode::Table) => return self.handle_table_action(action, result),
            _ => return self.handle_content_action(action, result),
        }
        Effect::Handled
    }

    fn select_mode(&mut self, mode: ViewMode) {
        self.mode = mode;
        self.is_mode_user_selected = true;
    }

    fn cycle_mode(&mut self, result: &CallResult) {
        let modes = list_available_modes(result, self.document.as_deref());
        let index = modes.iter().position(|mode| *mode == self.mode);
        self.select_mode(modes[index.map_or(0, |index| (index + 1) % modes.len())]);
    }

    fn handle_table_action(&mut self, action: Action, result: &CallResult) -> Effect {
        match action {
            Action::Copy if let Some(selection) = self.select_original_cells(result) => {
                selection.into_effect(CellSelection::copy_cells)
            }
            Action::CopyRow
                if let Some(selection) = self.select_original_cells(result)
                    && !selection.row_indexes.is_empty() =>
            {
                selection.into_effect(CellSelection::copy_rows)
            }
            _ => match self.get_table_view_mut(result) {
                Some((table_view, table)) => table_view.handle_action(action, table),
                None => Effect::Ignored,
            },
        }
    }

    fn handle_content_action(&mut self, action: Action, result: &CallResult) -> Effect {
        let Some(content_view) = self.cache.content_views.get_mut(&self.mode) else {
            return Effect::Ignored;
        };
        match (content_view, action) {
            (ContentView::Tree(tree_view), _) => tree_view.handle_action(action),
            (ContentView::Text(text_view), Action::Copy) if self.mode == ViewMode::Raw => {
                Effect::copy_text(text_view.get_text().into(), "the raw result")
            }
            (_, Action::Copy) => {
                let original = get_original_result(result);
                Effect::defer_if_large(original.get_byte_count(), move || {
                    Effect::copy_text(original.to_text(), "the text")
                })
            }
            (ContentView::Text(text_view), Action::NextMatch) => {
                Effect::from_search_result(text_view.go_to_next_match())
            }
            (ContentView::Text(text_view), _) => {
                Effect::from_handled(text_view.move_cursor(action))
            }
            (ContentView::Media(_), _) => Effect::Ignored,
        }
    }

    /// Filters the table by `input`, or searches the tree or the text for it.
    pub(crate) fn set_filter(&mut self, input: &str, result: &CallResult) -> Effect {
        self.sync_result(result);
        if let Some(table) = self.get_displayed_table(result) {
            self.table_views[self.table_index].set_text_filter(input, table, &self.metadata);
        }
        let Some(content_view) = self.cache.content_views.get_mut(&self.mode) else {
            return Effect::Handled;
        };
        let has_match = content_view.set_search(RowFilter::compile_search_pattern(input));
        Effect::from_search_result(has_match || input.is_empty())
    }

    /// Filters the table by `value`, where `None` is null. Does nothing if the table has no column
    /// `column_key`, which happens if a poll has replaced it.
    pub(crate) fn add_value_filter(
        &mut self,
        column_key: &str,
        value: Option<String>,
        result: &CallResult,
    ) {
        self.sync_result(result);
        if let Some((table_view, table)) = self.get_table_view_mut(result)
            && let Some(column_index) = table.find_column(column_key)
        {
            table_view.add_value_filter(column_index, value, table);
        }
    }

    pub(crate) fn handle_click(&mut self, pointer: Position, result: &CallResult) -> Effect {
        self.sync_result(result);
        if let Some((table_view, table)) = self.get_table_view_mut(result) {
            table_view.handle_click(pointer, table);
        } else if let Some(ContentView::Tree(tree_view)) =
            self.cache.content_views.get_mut(&self.mode)
        {
            tree_view.handle_click(pointer);
        }
        Effect::Handled
    }

    /// Returns the number of selected values and their approximate size in bytes, without parsing
    /// them.
    pub(crate) fn get_selection_size(&self, result: &CallResult) -> (usize, usize) {
        match self.get_content_view() {
            Some(ContentView::Tree(tree_view)) => tree_view.get_selection_size(),
            Some(ContentView::Text(text_view)) => (1, text_view.get_text().len()),
            _ => self
                .select_cells(result)
                .map_or((0, 0), |selection| selection.get_size()),
        }
    }

    /// Returns the selected values, without redaction.
    pub(crate) fn get_selection(&self, result: &CallResult) -> Option<ResultSelection> {
        match self.get_content_view() {
            Some(ContentView::Tree(tree_view)) => Some(tree_view.get_selection()),
            Some(ContentView::Text(_)) => Some(ResultSelection::from_text(
                &get_original_result(result).to_text(),
            )),
            Some(ContentView::Media(_)) => None,
            None => self.select_original_cells(result)?.to_result_selection(),
        }
    }

    fn select_cells(&self, result: &CallResult) -> Option<CellSelection> {
        let (table_view, table) = self.get_table_view(result)?;
        Some(CellSelection {
            table: table.clone(),
            column_index: table_view.get_current_column(),
            row_indexes: table_view.get_selected_rows(table),
            is_marked: table_view.get_marked_count() > 0,
            has_result_paths: self.table_index == 0,
        })
    }

    /// Selects from the unredacted table, unless redaction has changed the table's shape.
    fn select_original_cells(&self, result: &CallResult) -> Option<CellSelection> {
        let mut selection = self.select_cells(result)?;
        if selection.table.columns.is_empty() {
            return None;
        }
        if let Some(original_result) = result.to_original()
            && let Some(original_table) = original_result.tables.get(self.table_index)
            && original_table.len() == selection.table.len()
            && original_table.columns.len() == selection.table.columns.len()
        {
            selection.table = original_table.clone();
        }
        Some(selection)
    }

    /// Returns the actions for the footer, most relevant first.
    pub(crate) fn get_hints(&self, result: &CallResult) -> Vec<Action> {
        let mut hints = match self.mode {
            ViewMode::Table => self.get_table_hints(result),
            ViewMode::Tree => vec![
                Action::ToggleFold,
                Action::UseValue,
                Action::Copy,
                Action::Filter,
                Action::CycleView,
                Action::CopyPath,
                Action::Export,
            ],
            ViewMode::Media(_) => vec![Action::CycleView, Action::Copy, Action::Export],
            ViewMode::Markdown | ViewMode::Text | ViewMode::Raw => {
                vec![
                    Action::Copy,
                    Action::Filter,
                    Action::CycleView,
                    Action::Export,
                ]
            }
        };
        if self.mode != ViewMode::Table && !result.tables.is_empty() {
            hints.insert(TABLE_HINT_INDEX, Action::NextTable);
        }
        // Export is the only way to save an attachment, so it comes first.
        if result.iter_attachments().next().is_some() {
            hints.sort_by_key(|action| *action != Action::Export);
        }
        hints
    }

    fn get_table_hints(&self, result: &CallResult) -> Vec<Action> {
        let mut hints = vec![Action::MarkRow, Action::UseValue, Action::Copy];
        if let Some((table_view, _)) = self.get_table_view(result)
            && table_view.is_filtered()
        {
            hints.push(Action::ClearFilters);
        }
        if self.table_views.len() > 1 {
            hints.push(Action::NextTable);
        }
        hints.extend([
            Action::Sort,
            Action::Filter,
            Action::Export,
            Action::CycleView,
            Action::Frequencies,
            Action::Open,
            Action::Pin,
            Action::HideColumn,
        ]);
        hints
    }
}
