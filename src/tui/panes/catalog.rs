//! The list of a server's tools, resources or prompts.

use std::{mem, sync::Arc};

use ratatui::layout::{Position, Rect};

use crate::{
    model::{CatalogEntry, RequestKind, SideEffect, identifier, text},
    profile::ServerMetadata,
    tui::{
        action::{Action, KeyContext},
        component::{Component, Hint, SharedState, build_navigation_contexts, build_pane_hints},
        effect::Effect,
        theme::StyleRole,
        widgets::{FocusState, ListCursor, RenderContext},
    },
};

/// The preferred width is measured on this many entries.
const MAX_MEASURED_ENTRIES: usize = 200;
/// The columns of a row besides the name: borders, padding and the badge.
const ROW_DECORATION_WIDTH: usize = 7;

/// The actions for the footer when no entry is selected, or no server is open.
pub(crate) const EMPTY_CATALOG_ACTIONS: [Action; 4] = [
    Action::Refresh,
    Action::Servers,
    Action::Palette,
    Action::Quit,
];

pub(crate) struct CatalogPane {
    kind: RequestKind,
    metadata: Arc<ServerMetadata>,
    entries: Arc<[CatalogEntry]>,
    /// The indexes in `entries` that match the filter, best match first.
    visible_indexes: Vec<usize>,
    filter: String,
    cursor: ListCursor,
}

impl CatalogPane {
    pub(crate) fn new(kind: RequestKind) -> Self {
        Self {
            kind,
            metadata: Arc::default(),
            entries: Arc::default(),
            visible_indexes: Vec::new(),
            filter: String::new(),
            cursor: ListCursor::default(),
        }
    }

    pub(crate) fn get_selected_entry(&self) -> Option<&CatalogEntry> {
        let index = *self.visible_indexes.get(self.cursor.index)?;
        Some(&self.entries[index])
    }

    /// Returns the width at which most names are not truncated.
    pub(crate) fn get_preferred_width(&self) -> usize {
        let entries = self.entries.iter().take(MAX_MEASURED_ENTRIES);
        entries.map(|entry| entry.name.len()).max().unwrap_or(0) + ROW_DECORATION_WIDTH
    }

    /// Replaces the entries, and keeps the cursor on its entry.
    ///
    /// If `kind_in_use` is this pane's kind, the selected entry stays even if the server no longer
    /// lists it, since keys meant for its form would otherwise go to another form. Returns the name
    /// of such an entry.
    pub(crate) fn set_metadata(
        &mut self,
        metadata: &Arc<ServerMetadata>,
        kind_in_use: Option<RequestKind>,
    ) -> Option<String> {
        self.metadata = metadata.clone();
        let entries = metadata.catalog.get_entries(self.kind);
        if Arc::ptr_eq(entries, &self.entries) {
            return None;
        }
        let Some(selected) = self.get_selected_entry().cloned() else {
            self.set_entries(entries.clone(), None);
            return None;
        };
        let name = selected.name.clone();
        if kind_in_use != Some(self.kind) || entries.iter().any(|entry| entry.name == name) {
            self.set_entries(entries.clone(), Some(&name));
            return None;
        }
        let unlisted = CatalogEntry {
            definition_error: Some("the server has stopped listing it"),
            ..selected
        };
        self.set_entries(
            entries.iter().cloned().chain([unlisted]).collect(),
            Some(&name),
        );
        Some(name)
    }

    fn set_entries(&mut self, entries: Arc<[CatalogEntry]>, selected_name: Option<&str>) {
        self.entries = entries;
        let filter = mem::take(&mut self.filter);
        self.apply_filter(filter);
        let is_selected = |&index: &usize| Some(&*self.entries[index].name) == selected_name;
        self.cursor.index = self
            .visible_indexes
            .iter()
            .position(is_selected)
            .unwrap_or(0);
    }

    fn apply_filter(&mut self, filter: String) {
        let names: Vec<&str> = self
            .entries
            .iter()
            .map(|entry| entry.name.as_str())
            .collect();
        self.visible_indexes = identifier::rank_fuzzy_matches(&filter, &names, |index| {
            self.metadata.get_side_effect(&self.entries[index])
        });
        self.filter = filter;
        self.cursor.index = 0;
    }

    /// Clears the filter, and keeps the cursor on its entry.
    pub(crate) fn clear_filter(&mut self) {
        let entry_index = self.visible_indexes.get(self.cursor.index).copied();
        self.apply_filter(String::new());
        self.cursor.index = entry_index.unwrap_or(0);
    }

    /// Clears the filter, and selects the entry `name`. Returns `false` if there is no such entry.
    pub(crate) fn select_entry(&mut self, name: &str) -> bool {
        let Some(index) = self.entries.iter().position(|entry| entry.name == name) else {
            return false;
        };
        self.apply_filter(String::new());
        self.cursor.index = index;
        true
    }

    fn get_title(&self) -> &'static str {
        match self.kind {
            RequestKind::Tool => "Tools",
            RequestKind::Resource => "Resources",
            RequestKind::Prompt => "Prompts",
        }
    }

    fn format_entry_count(&self) -> String {
        if self.filter.is_empty() {
            return format!(" {}", text::format_number(self.entries.len()));
        }
        format!(
            " {}/{} /{}",
            self.visible_indexes.len(),
            self.entries.len(),
            self.filter
        )
    }

    fn get_badge(&self, entry: &CatalogEntry) -> (StyleRole, &'static str) {
        if entry.definition_error.is_some() {
            return (StyleRole::Error, "bad ");
        }
        if self.kind != RequestKind::Tool {
            return (StyleRole::Muted, "");
        }
        match self.metadata.get_side_effect(entry) {
            SideEffect::ReadOnly => (StyleRole::Muted, "ro "),
            SideEffect::Additive => (StyleRole::Muted, "+ "),
            SideEffect::Unknown => (StyleRole::Muted, "? "),
            SideEffect::Destructive => (StyleRole::Warning, "! "),
        }
    }

    fn render_entry(&self, context: &mut RenderContext<'_>, row: Rect, entry: &CatalogEntry) {
        let (badge_role, badge) = self.get_badge(entry);
        let name_area = context.draw_text_right(row, badge_role, badge);
        // URIs share their prefixes, so a long one is truncated at the start.
        let name = &entry.name;
        let available_width = usize::from(name_area.width).saturating_sub(2);
        let start_offset = name.ceil_char_boundary(name.len().saturating_sub(available_width));
        let label = if self.kind == RequestKind::Resource && start_offset > 1 {
            format!(" …{}", &name[start_offset..])
        } else {
            format!(" {name}")
        };
        context.draw_text(name_area, StyleRole::Text, &label);
    }
}

impl Component for CatalogPane {
    fn get_key_contexts(&self) -> Vec<KeyContext> {
        build_navigation_contexts(&[KeyContext::List])
    }

    fn get_hints(&self, _: SharedState<'_>) -> Vec<Hint> {
        if self.get_selected_entry().is_none() {
            return build_pane_hints(&EMPTY_CATALOG_ACTIONS);
        }
        let mut actions = vec![Action::Open, Action::Filter, Action::SubmitForm];
        if self.kind == RequestKind::Resource {
            actions.push(Action::Subscribe);
        }
        actions.extend([
            Action::Describe,
            Action::Quit,
            Action::Palette,
            Action::Servers,
        ]);
        build_pane_hints(&actions)
    }

    fn render(
        &self,
        context: &mut RenderContext<'_>,
        area: Rect,
        focus: FocusState,
        _: SharedState<'_>,
    ) {
        let title = [
            (StyleRole::Heading, self.get_title().into()),
            (StyleRole::Muted, self.format_entry_count().into()),
        ];
        let mut list_area = context.draw_border(area, &title, focus);
        if self.visible_indexes.is_empty() && !self.filter.is_empty() {
            let back_key = context.keymap.get_key_label(Action::Back);
            let placeholder = format!(" Nothing matches. {back_key} clears it.");
            context.draw_paragraph(&mut list_area, StyleRole::Muted, &placeholder, 3);
        }
        for (index, row) in self
            .cursor
            .iter_visible_rows(list_area, self.visible_indexes.len())
        {
            self.render_entry(context, row, &self.entries[self.visible_indexes[index]]);
            if index == self.cursor.index {
                context.highlight_row(row, focus);
            }
        }
    }

    fn handle_action(&mut self, action: Action, _: SharedState<'_>) -> Effect {
        Effect::from_handled(self.cursor.move_cursor(action, self.visible_indexes.len()))
    }

    fn handle_click(&mut self, position: Position, _: SharedState<'_>) -> Effect {
        Effect::from_handled(
            self.cursor
                .handle_click(position, self.visible_indexes.len()),
        )
    }

    fn set_filter(&mut self, text: &str, _: SharedState<'_>) -> Effect {
        self.apply_filter(text.to_owned());
        Effect::Handled
    }
}
