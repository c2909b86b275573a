//! A view of a result's JSON data with collapsible nodes.

use ratatui::layout::{Position, Rect};
use regex::Regex;

use super::selection::{MAX_DESCRIPTION_WIDTH, MAX_SELECTED_VALUES, ResultSelection};
use crate::{
    model::{
        Json, JsonKind, SharedJson,
        result_path::{ResultPath, join_segments},
        text,
    },
    result::{CallResult, JsonTree},
    tui::{
        action::Action,
        effect::Effect,
        theme::StyleRole,
        widgets::{FocusState, ListCursor, RenderContext},
    },
};

/// The siblings of a selected value are offered to other arguments only if its object is smaller.
const MAX_ROW_BYTES: usize = 64 << 10;
/// Finding a line's path scans all lines before it, which is too slow for each frame beyond this.
const MAX_PATH_LINE_INDEX: usize = 10_000;
const MAX_PATH_WIDTH: usize = 40;
const INDENT_WIDTH: usize = 2;

/// The cursor and search state of a [`TreeView`], which does not reference its data.
#[derive(Clone)]
pub(super) struct TreePosition {
    cursor_path: Vec<String>,
    search: Option<Regex>,
}

pub(super) struct TreeView {
    tree: JsonTree,
    /// Its index is relative to [`Self::get_first_line_index`].
    cursor: ListCursor,
    search: Option<Regex>,
    /// Whether the root is the data of a single page, so that a result path can reference its
    /// values.
    has_result_paths: bool,
    /// The unredacted data, if `tree` is redacted.
    original_root: Option<SharedJson>,
}

fn iter_page_data(result: &CallResult) -> impl Iterator<Item = &SharedJson> {
    result.pages.iter().filter_map(|page| page.data.as_ref())
}

/// Returns the data of a single page, or that of several pages as an array.
fn join_page_data(result: &CallResult) -> Option<SharedJson> {
    let sources: Vec<&str> = iter_page_data(result)
        .map(|data| data.as_json_ref().get_source())
        .collect();
    if sources.len() > 1
        && let Ok(array) = SharedJson::parse(format!("[{}]", sources.join(",")))
    {
        return Some(array);
    }
    iter_page_data(result).next().cloned()
}

impl TreeView {
    /// Returns `None` if no page of `result` has data.
    pub(super) fn new(result: &CallResult) -> Option<Self> {
        Some(Self {
            tree: JsonTree::new(join_page_data(result)?),
            cursor: ListCursor::default(),
            search: None,
            has_result_paths: iter_page_data(result).count() == 1,
            original_root: result.to_original().as_ref().and_then(join_page_data),
        })
    }

    pub(super) fn into_position(self) -> TreePosition {
        TreePosition {
            cursor_path: self
                .iter_path_segments(self.get_current_line_index())
                .collect(),
            search: self.search,
        }
    }

    /// Expands the ancestors of the saved cursor, and moves to the deepest one that still exists.
    pub(super) fn restore_position(&mut self, position: TreePosition) {
        let mut line_index = 0;
        for segment in &position.cursor_path {
            self.tree.set_expanded(line_index, true);
            let Some(child_index) = self.find_child_line(line_index, segment) else {
                break;
            };
            line_index = child_index;
        }
        self.move_to_line(line_index);
        self.search = position.search;
    }

    fn find_child_line(&self, parent_index: usize, segment: &str) -> Option<usize> {
        let lines = &self.tree.lines;
        let child_depth = lines[parent_index].depth + 1;
        (parent_index + 1..lines.len())
            .take_while(|index| lines[*index].depth >= child_depth)
            .filter(|index| lines[*index].depth == child_depth)
            .find(|index| self.tree.get_segment(*index).as_deref() == Some(segment))
    }

    /// The root's line is displayed only if it is the only line.
    fn get_first_line_index(&self) -> usize {
        usize::from(self.tree.lines.len() > 1)
    }

    fn get_row_count(&self) -> usize {
        self.tree.lines.len() - self.get_first_line_index()
    }

    fn get_current_line_index(&self) -> usize {
        self.cursor.index + self.get_first_line_index()
    }

    fn move_to_line(&mut self, line_index: usize) {
        let row_index = line_index.saturating_sub(self.get_first_line_index());
        self.cursor.move_to(row_index, self.get_row_count());
    }

    fn iter_path_segments(&self, line_index: usize) -> impl Iterator<Item = String> {
        let ancestors = self.tree.get_ancestors(line_index).into_iter();
        ancestors.filter_map(|index| self.tree.get_segment(index))
    }

    fn get_result_path(&self, line_index: usize) -> Option<String> {
        if !self.has_result_paths {
            return None;
        }
        let path = join_segments(self.iter_path_segments(line_index));
        Some(ResultPath::Data { path: &path }.to_string())
    }

    /// Returns the value of a line without redaction.
    fn get_original_value(&self, line_index: usize) -> SharedJson {
        if let Some(root) = &self.original_root
            && let Some(value) = self
                .iter_path_segments(line_index)
                .try_fold(root.as_json_ref(), |parent, segment| {
                    parent.get_child(&segment)
                })
        {
            return root.share_value(value);
        }
        self.tree.share_value(line_index)
    }

    /// Searches from the root. Returns whether there is a match.
    pub(super) fn set_search(&mut self, search: Option<Regex>) -> bool {
        self.search = search;
        self.go_to_match_after(0)
    }

    fn go_to_match_after(&mut self, line_index: usize) -> bool {
        let Some(search) = &self.search else {
            return false;
        };
        let Some(match_index) = self.tree.find_next_match(search, line_index) else {
            return false;
        };
        self.move_to_line(match_index);
        true
    }

    pub(super) fn handle_action(&mut self, action: Action) -> Effect {
        let line_index = self.get_current_line_index();
        let is_expanded = self.tree.lines[line_index].is_expanded;
        match action {
            Action::Open if self.tree.get_value(line_index).is_scalar() => {
                return self.inspect_scalar(line_index);
            }
            Action::Copy => return self.copy_value(line_index),
            Action::CopyPath => {
                let path = self.tree.format_path(line_index);
                return Effect::copy_text(path.clone(), &path);
            }
            Action::ToggleFold | Action::Open | Action::Left if is_expanded => {
                self.tree.set_expanded(line_index, false);
            }
            Action::ToggleFold | Action::Open | Action::Right => {
                self.tree.set_expanded(line_index, true);
            }
            Action::Left => {
                if let Some(parent_index @ 1..) = self.tree.find_parent(line_index) {
                    self.move_to_line(parent_index);
                }
            }
            Action::NextMatch => {
                return Effect::from_search_result(self.go_to_match_after(line_index));
            }
            _ => {
                return Effect::from_handled(self.cursor.move_cursor(action, self.get_row_count()));
            }
        }
        Effect::Handled
    }

    fn inspect_scalar(&self, line_index: usize) -> Effect {
        let title = self.tree.format_path(line_index);
        let value = self.tree.share_value(line_index);
        Effect::defer_if_large(value.as_json_ref().get_source().len(), move || {
            Effect::inspect_value(&title, Json::from(&*value.as_json_ref().to_text()))
        })
    }

    fn copy_value(&self, line_index: usize) -> Effect {
        let value = self.get_original_value(line_index);
        let is_scalar = value.as_json_ref().is_scalar();
        let result_path = self.get_result_path(line_index).filter(|_| is_scalar);
        Effect::defer_if_large(value.as_json_ref().get_source().len(), move || {
            let text = value.as_json_ref().to_text().into_owned();
            Effect::Copy {
                description: text::truncate_to_width(&text, MAX_DESCRIPTION_WIDTH).into(),
                paths: Vec::from_iter(result_path.map(|path| (text.clone(), path))),
                text,
            }
        })
    }

    pub(super) fn handle_click(&mut self, pointer: Position) {
        self.cursor.handle_click(pointer, self.get_row_count());
    }

    /// Returns the number of items in the current value, up to one over the limit, and its bytes.
    pub(super) fn get_selection_size(&self) -> (usize, usize) {
        let value = self.tree.get_value(self.get_current_line_index());
        let item_count = value.iter_items().take(MAX_SELECTED_VALUES + 1).count();
        (item_count, value.get_source().len())
    }

    /// Selects the current value, or its items if it is an array. The two innermost keys on its
    /// path serve as the column name and the table name.
    pub(super) fn get_selection(&self) -> ResultSelection {
        let line_index = self.get_current_line_index();
        let ancestors = self.tree.get_ancestors(line_index);
        let mut keys = ancestors
            .iter()
            .rev()
            .filter_map(|index| self.tree.get_key(*index));
        let column_name = keys.next().unwrap_or_default();
        let table_name = keys.next().unwrap_or_default();
        let values = match Json::from(self.get_original_value(line_index).as_json_ref()) {
            Json::Array(items) if !items.is_empty() => items,
            value => vec![value],
        };
        let mut selection = ResultSelection {
            table_name,
            column_name,
            values,
            rows: Vec::new(),
            row_paths: Vec::new(),
        };
        if let Some(row_line_index) = self.find_enclosing_row(line_index) {
            selection
                .rows
                .push(self.get_original_value(row_line_index).as_json_ref().into());
            selection
                .row_paths
                .extend(self.get_result_path(row_line_index));
        }
        selection
    }

    /// Returns `line_index` or its parent, whichever is first an object that can serve as a row.
    fn find_enclosing_row(&self, line_index: usize) -> Option<usize> {
        let candidates = [Some(line_index), self.tree.find_parent(line_index)];
        candidates.into_iter().flatten().find(|index| {
            let value = self.tree.get_value(*index);
            value.get_kind() == JsonKind::Object && value.get_source().len() < MAX_ROW_BYTES
        })
    }

    pub(super) fn format_position(&self) -> String {
        let line_index = self.get_current_line_index();
        if line_index < MAX_PATH_LINE_INDEX {
            text::truncate_to_width(&self.tree.format_path(line_index), MAX_PATH_WIDTH).into()
        } else {
            format!("line {}", text::format_number(line_index))
        }
    }

    pub(super) fn render(&self, context: &mut RenderContext<'_>, area: Rect, focus: FocusState) {
        for (row_index, row_area) in self.cursor.iter_visible_rows(area, self.get_row_count()) {
            self.render_line(context, row_area, row_index + self.get_first_line_index());
            if row_index == self.cursor.index && focus.is_focused() {
                context.highlight_row(row_area, focus);
            }
        }
    }

    fn render_line(&self, context: &mut RenderContext<'_>, area: Rect, line_index: usize) {
        let line = self.tree.lines[line_index];
        let value = self.tree.get_value(line_index);
        let width = usize::from(area.width);
        let indent = (line.depth.saturating_sub(1) as usize * INDENT_WIDTH).min(width / 2);
        let symbol = if value.is_scalar() {
            " "
        } else if line.is_expanded {
            "▾"
        } else {
            "▸"
        };
        let has_child_lines = line.is_expanded && value.get_source().len() > "[]".len();
        let preview = match value.get_kind() {
            JsonKind::String => format!("\"{}\"", value.get_preview(width)).into(),
            JsonKind::Array | JsonKind::Object if has_child_lines => "".into(),
            _ => value.get_preview(width),
        };
        let label = self
            .tree
            .get_segment(line_index)
            .map_or_default(|segment| format!("{segment}: "));
        let label_role = if self.tree.get_key(line_index).is_some() {
            StyleRole::Accent
        } else {
            StyleRole::Muted
        };
        let spans = [
            (StyleRole::Muted, format!("{:indent$}{symbol} ", "").into()),
            (label_role, label.into()),
            (StyleRole::from_json_kind(value.get_kind()), preview),
        ];
        context.draw_line(area, &spans);
    }
}
