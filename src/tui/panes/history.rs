//! The list of recorded calls.

use std::{collections::BTreeSet, fmt::Write, mem};

use ratatui::layout::{Position, Rect};

use super::history_columns::{HistoryColumns, MAX_ARGUMENTS_WIDTH};
use crate::{
    engine::{CallRecord, HistoryError, HistoryQuery},
    model::{CallId, RecordId, text},
    tui::{
        action::{Action, KeyContext},
        component::{Component, Hint, SharedState, build_navigation_contexts, build_pane_hints},
        effect::Effect,
        message::{HistoryListing, HistoryMessage},
        theme::StyleRole,
        widgets::{FocusState, ListCursor, RenderContext, split_off_top},
    },
};

/// The number of records that one query loads.
const PAGE_SIZE: usize = 200;
/// The next page is loaded when the cursor is closer than this to the last record.
const PREFETCH_DISTANCE: usize = PAGE_SIZE / 4;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
enum HistoryScope {
    #[default]
    ThisServer,
    AllServers,
    Starred,
}

impl HistoryScope {
    fn get_next(self) -> Self {
        match self {
            Self::ThisServer => Self::AllServers,
            Self::AllServers => Self::Starred,
            Self::Starred => Self::ThisServer,
        }
    }

    fn get_label(self) -> &'static str {
        match self {
            Self::ThisServer => "this server",
            Self::AllServers => "all servers",
            Self::Starred => "starred",
        }
    }
}

/// One query runs at a time, so that typing a search does not queue a query for each character.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
enum LoadState {
    #[default]
    Idle,
    NextPage,
    Reload,
    /// A reload was requested while a query was running, whose output is therefore discarded.
    Stale,
}

#[derive(Default)]
pub(crate) struct HistoryPane {
    /// The call that is displayed below the list.
    pub open_call_id: Option<CallId>,
    /// The calls that are in the `CallStore` only because they were opened from this list.
    pub loaded_call_ids: Vec<CallId>,
    /// Newest first.
    records: Vec<CallRecord>,
    has_more_records: bool,
    marked_ids: BTreeSet<RecordId>,
    scope: HistoryScope,
    search: String,
    cursor: ListCursor,
    load_state: LoadState,
    /// The size of the store, or the error of the last query. `None` until the first query ends.
    store_byte_count: Option<Result<usize, HistoryError>>,
}

impl HistoryPane {
    pub(crate) fn get_selected_record(&self) -> Option<&CallRecord> {
        self.records.get(self.cursor.index)
    }

    pub(crate) fn find_record(&self, record_id: RecordId) -> Option<&CallRecord> {
        self.records.iter().find(|record| record.id == record_id)
    }

    /// Returns the marked records in ascending order, or without marks the record at the cursor.
    pub(crate) fn get_selected_ids(&self) -> Vec<RecordId> {
        if self.marked_ids.is_empty() {
            return self
                .get_selected_record()
                .iter()
                .map(|record| record.id)
                .collect();
        }
        self.marked_ids.iter().copied().collect()
    }

    pub(crate) fn take_marked_ids(&mut self) -> Vec<RecordId> {
        mem::take(&mut self.marked_ids).into_iter().collect()
    }

    pub(crate) fn clear_marks(&mut self) {
        self.marked_ids.clear();
    }

    /// Returns the query that reloads the list. If a query is running, this marks it as stale and
    /// returns `None`.
    pub(crate) fn begin_reload(&mut self, server_name: Option<&str>) -> Option<HistoryQuery> {
        if self.load_state != LoadState::Idle {
            self.load_state = LoadState::Stale;
            return None;
        }
        self.load_state = LoadState::Reload;
        Some(HistoryQuery {
            limit: PAGE_SIZE + self.cursor.index,
            ..self.build_query(server_name)
        })
    }

    /// Returns the query for the records after the last one, or `None` if a query is running.
    pub(crate) fn begin_next_page(&mut self, server_name: Option<&str>) -> Option<HistoryQuery> {
        if self.load_state != LoadState::Idle {
            return None;
        }
        self.load_state = LoadState::NextPage;
        Some(HistoryQuery {
            before_id: self.records.last().map(|record| record.id),
            ..self.build_query(server_name)
        })
    }

    fn build_query(&self, server_name: Option<&str>) -> HistoryQuery {
        HistoryQuery {
            server: server_name
                .filter(|_| self.scope == HistoryScope::ThisServer)
                .map(Into::into),
            search: self.search.clone(),
            is_starred_only: self.scope == HistoryScope::Starred,
            limit: PAGE_SIZE,
            ..HistoryQuery::default()
        }
    }

    /// Applies the output of the running query. Returns `false` if that is stale, in which case the
    /// caller reloads the list.
    #[must_use]
    pub(crate) fn finish_query(
        &mut self,
        query: &HistoryQuery,
        output: Result<HistoryListing, HistoryError>,
    ) -> bool {
        if mem::take(&mut self.load_state) == LoadState::Stale {
            return false;
        }
        match output {
            Ok(listing) => {
                self.store_byte_count = Some(Ok(listing.byte_count));
                self.add_records(query, listing.records);
            }
            Err(error) => self.store_byte_count = Some(Err(error)),
        }
        true
    }

    /// A cursor on the first row stays there. Any other cursor stays on its record.
    fn add_records(&mut self, query: &HistoryQuery, records: Vec<CallRecord>) {
        let selected_id = self
            .get_selected_record()
            .filter(|_| self.cursor.index > 0)
            .map(|record| record.id);
        self.has_more_records = records.len() == query.limit;
        if query.before_id.is_none() {
            self.records.clear();
        }
        for mut record in records {
            // Truncating once keeps the cost of a frame independent of the size of the arguments.
            let arguments = record.request.arguments.to_string();
            record.request.arguments = text::truncate_to_width(&arguments, MAX_ARGUMENTS_WIDTH)
                .into_owned()
                .into();
            self.records.push(record);
        }
        let index = self
            .records
            .iter()
            .position(|record| Some(record.id) == selected_id);
        self.cursor
            .move_to(index.unwrap_or(self.cursor.index), self.records.len());
    }

    fn is_reloading(&self) -> bool {
        matches!(self.load_state, LoadState::Reload | LoadState::Stale)
    }

    fn move_cursor(&mut self, action: Action) -> Effect {
        if !self.cursor.move_cursor(action, self.records.len()) {
            return Effect::Ignored;
        }
        if self.has_more_records && self.cursor.index + PREFETCH_DISTANCE > self.records.len() {
            return Effect::emit_message(HistoryMessage::LoadNextPage);
        }
        Effect::Handled
    }

    fn format_summary(&self) -> String {
        let call_count = text::format_count(self.records.len(), "call");
        let mut summary = format!(" · {} · {call_count}", self.scope.get_label());
        if self.has_more_records {
            summary += " and more";
        }
        if !self.search.is_empty() {
            let _ = write!(summary, " · /{}", self.search);
        }
        if !self.marked_ids.is_empty() {
            let _ = write!(summary, " · {} marked", self.marked_ids.len());
        }
        if self.is_reloading() {
            summary += " · working…";
        }
        summary
    }

    fn render_records(&self, context: &mut RenderContext<'_>, mut area: Rect, focus: FocusState) {
        if self.records.is_empty() {
            let scope_key = context.keymap.get_key_label(Action::CycleHistoryScope);
            let placeholder = format!(" No calls here. {scope_key} changes which are listed.");
            context.draw_paragraph(&mut area, StyleRole::Muted, &placeholder, 2);
            return;
        }
        let mut columns = HistoryColumns::new(&self.records, area.width);
        if self.scope == HistoryScope::ThisServer {
            columns.hide_server_column();
        }
        let header = format!("  {}", columns.format_header());
        context.draw_text(split_off_top(&mut area, 1), StyleRole::Heading, &header);

        let mut record_above = None;
        for (index, row) in self.cursor.iter_visible_rows(area, self.records.len()) {
            let record = &self.records[index];
            let (mark, style_role) = if self.marked_ids.contains(&record.id) {
                ('●', StyleRole::Marked)
            } else if record.status.is_success() {
                (' ', StyleRole::Text)
            } else {
                (' ', StyleRole::from_status(record.status))
            };
            let cells = columns.format_row(record, record_above);
            context.draw_text(row, style_role, &format!("{mark} {cells}"));
            if index == self.cursor.index {
                context.highlight_row(row, focus);
            }
            record_above = Some(record);
        }
    }
}

impl Component for HistoryPane {
    fn get_key_contexts(&self) -> Vec<KeyContext> {
        build_navigation_contexts(&[KeyContext::History])
    }

    fn get_hints(&self, _: SharedState<'_>) -> Vec<Hint> {
        build_pane_hints(&[
            Action::Open,
            Action::Filter,
            Action::EditHistoryCall,
            Action::MarkCall,
            Action::Compare,
            Action::SaveFlow,
            Action::Star,
            Action::CycleHistoryScope,
            Action::Delete,
            Action::ExportSession,
            Action::SubmitForm,
        ])
    }

    fn render(
        &self,
        context: &mut RenderContext<'_>,
        area: Rect,
        focus: FocusState,
        _: SharedState<'_>,
    ) {
        let title = [
            (StyleRole::Heading, "History".into()),
            (StyleRole::Muted, self.format_summary().into()),
        ];
        let mut list_area = context.draw_border(area, &title, focus);
        match &self.store_byte_count {
            None => context.draw_paragraph(&mut list_area, StyleRole::Muted, " Loading…", 1),
            Some(Err(error)) => {
                let message = format!(" There is no history: {error}");
                context.draw_paragraph(&mut list_area, StyleRole::Warning, &message, 4);
            }
            Some(Ok(byte_count)) => {
                context.draw_border_footer(
                    area,
                    &format!("{} on disk", text::format_bytes(*byte_count)),
                );
                self.render_records(context, list_area, focus);
            }
        }
    }

    fn handle_action(&mut self, action: Action, _: SharedState<'_>) -> Effect {
        match action {
            Action::MarkCall if let Some(record) = self.records.get(self.cursor.index) => {
                if !self.marked_ids.remove(&record.id) {
                    self.marked_ids.insert(record.id);
                }
                self.move_cursor(Action::Down)
            }
            Action::CycleHistoryScope => {
                self.scope = self.scope.get_next();
                self.cursor.index = 0;
                Effect::emit_message(HistoryMessage::Reload)
            }
            _ => self.move_cursor(action),
        }
    }

    fn handle_click(&mut self, position: Position, _: SharedState<'_>) -> Effect {
        Effect::from_handled(self.cursor.handle_click(position, self.records.len()))
    }

    fn set_filter(&mut self, text: &str, _: SharedState<'_>) -> Effect {
        text.clone_into(&mut self.search);
        self.cursor.index = 0;
        Effect::emit_message(HistoryMessage::Reload)
    }

    fn should_defer_action(&self, action: Action) -> bool {
        let uses_records = action.get_binding().context == KeyContext::History
            || matches!(action, Action::Open | Action::SubmitForm)
            || action.is_cursor_movement();
        uses_records && self.is_reloading()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reload_during_a_query_discards_its_output_and_reloads_once() {
        let mut pane = HistoryPane::default();
        let query = pane.begin_reload(None).unwrap();
        assert!(pane.begin_reload(None).is_none());
        assert!(pane.begin_next_page(None).is_none());
        assert!(pane.should_defer_action(Action::Delete));

        let listing = HistoryListing {
            records: Vec::new(),
            byte_count: 0,
        };
        assert!(!pane.finish_query(&query, Ok(listing)));
        assert!(pane.store_byte_count.is_none());
        assert!(pane.begin_reload(None).is_some());
    }
}
