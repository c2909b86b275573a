//! A list from which the user selects one item, and which typing filters.

use std::mem;

use crossterm::event::{KeyCode, KeyEvent};
use ratatui::layout::{Position, Rect};
use regex::Regex;

use super::{dialog::get_vertical_movement, stack::OverlayContent};
use crate::{
    model::{
        SideEffect, identifier,
        text::{self, TextAlignment},
    },
    table::RowFilter,
    tui::{
        action::{Action, KeyContext},
        component::{Component, Hint, SharedState},
        effect::Effect,
        message::Message,
        theme::StyleRole,
        widgets::{FocusState, ListCursor, RenderContext, TextEditor, split_off_top},
    },
};

const MAX_WIDTH: u16 = 110;
const MIN_LIST_HEIGHT: usize = 2;
const MAX_LIST_HEIGHT: usize = 18;
/// Fuzzy matching reads only this many bytes of a label.
const MAX_MATCHED_LABEL_BYTES: usize = 200;
/// The width of the label column is measured on this many items.
const MAX_MEASURED_ITEMS: usize = 500;
const MAX_LABEL_WIDTH: usize = 80;

pub(crate) struct PickerItem {
    label: String,
    detail: String,
    /// Breaks ties between equal matches, so that a destructive tool is never the first of them.
    side_effect: SideEffect,
    message: Message,
}

impl PickerItem {
    pub(crate) fn new(
        label: impl Into<String>,
        detail: impl Into<String>,
        message: impl Into<Message>,
    ) -> Self {
        Self {
            label: label.into(),
            detail: detail.into(),
            side_effect: SideEffect::ReadOnly,
            message: message.into(),
        }
    }

    pub(crate) fn with_side_effect(self, side_effect: SideEffect) -> Self {
        Self {
            side_effect,
            ..self
        }
    }
}

#[derive(Default)]
pub(crate) struct Picker {
    items: Vec<PickerItem>,
    /// The indexes in `items` that match the filter, best match first.
    visible_indexes: Vec<usize>,
    filter_editor: TextEditor,
    cursor: ListCursor,
    label_width: usize,
    is_order_preserved: bool,
    empty_text: &'static str,
}

impl Picker {
    pub(crate) fn new(items: Vec<PickerItem>) -> Self {
        let mut picker = Self::default();
        picker.set_items(items);
        picker
    }

    /// Sets the text that is displayed when there are no items.
    pub(crate) fn with_empty_text(self, empty_text: &'static str) -> Self {
        Self { empty_text, ..self }
    }

    /// Keeps substring matches in the order of the items, for items that are already ranked.
    pub(crate) fn with_preserved_order(self) -> Self {
        Self {
            is_order_preserved: true,
            ..self
        }
    }

    pub(crate) fn set_items(&mut self, items: Vec<PickerItem>) {
        self.update_items(|current_items| *current_items = items);
    }

    pub(crate) fn add_items(&mut self, items: Vec<PickerItem>) {
        self.update_items(|current_items| current_items.extend(items));
    }

    /// Changes the items. If the user has moved the cursor, it stays on its item.
    fn update_items(&mut self, update: impl FnOnce(&mut Vec<PickerItem>)) {
        let selected_label = self
            .visible_indexes
            .get(self.cursor.index)
            .filter(|_| self.cursor.index > 0)
            .map(|&index| self.items[index].label.clone());
        update(&mut self.items);
        self.apply_filter();
        if let Some(label) = selected_label {
            let has_label = |&index: &usize| self.items[index].label == label;
            self.cursor.index = self.visible_indexes.iter().position(has_label).unwrap_or(0);
        }
    }

    fn apply_filter(&mut self) {
        let filter = self.filter_editor.get_text();
        let labels: Vec<&str> = self
            .items
            .iter()
            .map(|item| &item.label[..item.label.floor_char_boundary(MAX_MATCHED_LABEL_BYTES)])
            .collect();
        let fuzzy_matches =
            identifier::rank_fuzzy_matches(&filter, &labels, |index| self.items[index].side_effect);
        self.visible_indexes = match RowFilter::compile_search_pattern(filter.trim()) {
            Some(pattern) => self.rank_matches(fuzzy_matches, &pattern),
            None => fuzzy_matches,
        };
        self.cursor.index = 0;
        self.label_width = self.measure_label_width();
    }

    /// Orders the items: substring matches of the label, substring matches of the detail, then
    /// fuzzy matches of the label. Details get no fuzzy matching, since every long one would match.
    fn rank_matches(&self, fuzzy_matches: Vec<usize>, pattern: &Regex) -> Vec<usize> {
        let is_label_match = |&index: &usize| pattern.is_match(&self.items[index].label);
        let is_detail_match =
            |index: &usize| !is_label_match(index) && pattern.is_match(&self.items[*index].detail);
        let (mut indexes, fuzzy_only): (Vec<usize>, Vec<usize>) =
            fuzzy_matches.into_iter().partition(is_label_match);
        indexes.extend((0..self.items.len()).filter(is_detail_match));
        if self.is_order_preserved {
            indexes.sort_unstable();
        }
        indexes.extend(
            fuzzy_only
                .into_iter()
                .filter(|index| !is_detail_match(index)),
        );
        indexes
    }

    fn measure_label_width(&self) -> usize {
        self.visible_indexes
            .iter()
            .take(MAX_MEASURED_ITEMS)
            .map(|&index| text::truncate_to_width(&self.items[index].label, MAX_LABEL_WIDTH))
            .map(|label| text::get_display_width(&label))
            .max()
            .unwrap_or(0)
    }

    fn submit_selected_item(&mut self) -> Effect {
        match self.visible_indexes.get(self.cursor.index) {
            Some(&index) => {
                Effect::Submit(mem::replace(&mut self.items[index].message, Message::None))
            }
            None => Effect::Handled,
        }
    }

    fn render_filter(&self, context: &mut RenderContext<'_>, row: Rect) {
        let match_count = text::format_number(self.visible_indexes.len());
        let item_count = text::format_number(self.items.len());
        let row = context.draw_text_right(
            row,
            StyleRole::Muted,
            &format!("{match_count}/{item_count}"),
        );
        let row = context.draw_text(row, StyleRole::Key, "› ");
        self.filter_editor.render(context, row);
    }

    fn render_item(&self, context: &mut RenderContext<'_>, row: Rect, item: &PickerItem) {
        let row_width = usize::from(row.width);
        let label_width = if item.detail.is_empty() {
            row_width
        } else {
            self.label_width.min(row_width * 2 / 3)
        };
        let label = text::pad_to_width(&item.label, label_width, TextAlignment::Left);
        let row = context.draw_text(row, StyleRole::Text, &label);
        context.draw_text(row, StyleRole::Muted, &format!("  {}", item.detail));
    }
}

impl Component for Picker {
    fn get_key_contexts(&self) -> Vec<KeyContext> {
        vec![KeyContext::Global]
    }

    fn get_hints(&self, _: SharedState<'_>) -> Vec<Hint> {
        vec![
            Hint::from_fixed_key("type", "to filter"),
            Hint::from_fixed_key("↑↓", "move"),
            Hint::from_fixed_key("Enter", "choose"),
            Hint::CLOSE,
        ]
    }

    fn render(
        &self,
        context: &mut RenderContext<'_>,
        mut area: Rect,
        _: FocusState,
        _: SharedState<'_>,
    ) {
        self.render_filter(context, split_off_top(&mut area, 1));
        if self.visible_indexes.is_empty() {
            let placeholder = if self.items.is_empty() {
                self.empty_text
            } else {
                "Nothing matches."
            };
            context.draw_paragraph(&mut area, StyleRole::Muted, placeholder, MIN_LIST_HEIGHT);
        }
        for (index, row) in self
            .cursor
            .iter_visible_rows(area, self.visible_indexes.len())
        {
            self.render_item(context, row, &self.items[self.visible_indexes[index]]);
            if index == self.cursor.index {
                context.highlight_row(row, FocusState::Focused);
            }
        }
    }

    fn handle_key(&mut self, key: KeyEvent, _: SharedState<'_>) -> Effect {
        match key.code {
            KeyCode::Enter => self.submit_selected_item(),
            KeyCode::BackTab => self.handle_scroll(Action::Up),
            KeyCode::Tab => self.handle_scroll(Action::Down),
            _ if let Some(movement) = get_vertical_movement(key) => self.handle_scroll(movement),
            _ => {
                if self.filter_editor.handle_key(key) {
                    self.apply_filter();
                }
                Effect::Handled
            }
        }
    }

    fn handle_paste(&mut self, text: &str) -> Effect {
        self.filter_editor
            .insert_text(text.lines().next().unwrap_or_default());
        self.apply_filter();
        Effect::Handled
    }

    fn handle_click(&mut self, position: Position, _: SharedState<'_>) -> Effect {
        if self
            .cursor
            .handle_click(position, self.visible_indexes.len())
        {
            self.submit_selected_item()
        } else {
            Effect::Ignored
        }
    }

    fn handle_scroll(&mut self, movement: Action) -> Effect {
        self.cursor
            .move_cursor(movement, self.visible_indexes.len());
        Effect::Handled
    }

    fn is_capturing_keys(&self) -> bool {
        true
    }
}

impl OverlayContent for Picker {
    fn get_preferred_height(&self, _: Rect) -> usize {
        // The filter takes one row.
        self.items.len().clamp(MIN_LIST_HEIGHT, MAX_LIST_HEIGHT) + 1
    }

    fn get_max_width(&self) -> u16 {
        MAX_WIDTH
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn build_items(items: &[(&str, &str)]) -> Vec<PickerItem> {
        let build_item = |&(label, detail): &(&str, &str)| {
            PickerItem::new(label, detail, Message::ShowInfo(label.into()))
        };
        items.iter().map(build_item).collect()
    }

    #[test]
    fn filter_ranks_label_before_detail_before_fuzzy_match() {
        let items = [
            ("lxoxg", ""),
            ("other", "a log"),
            ("log", ""),
            ("none", "lxoxg"),
        ];
        let mut picker = Picker::new(build_items(&items));
        picker.handle_paste("log");
        assert_eq!(picker.visible_indexes, [2, 1, 0]);
    }

    #[test]
    fn moved_cursor_stays_on_its_item_when_items_are_replaced() {
        let mut picker = Picker::new(build_items(&[("a", ""), ("b", "")]));
        picker.handle_scroll(Action::Down);
        picker.set_items(build_items(&[("c", ""), ("a", ""), ("b", "")]));
        let effect = picker.submit_selected_item();
        assert!(matches!(effect, Effect::Submit(Message::ShowInfo(label)) if label == "b"));
    }
}
