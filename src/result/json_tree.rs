//! A JSON value as foldable lines. Only expanded values have lines, so a large value opens at once.

use regex::Regex;

use crate::model::{
    JsonKind, JsonRef, SharedJson,
    json::{Span, quote_string},
};

/// A new tree is expanded level by level until it has about this many lines.
const INITIAL_LINE_COUNT: usize = 300;
const MAX_INITIAL_DEPTH: u32 = 12;

#[derive(Debug, Clone, Copy)]
pub struct JsonTreeLine {
    pub depth: u32,
    pub is_expanded: bool,
    sibling_index: u32,
    key: Option<Span>,
    value: Span,
}

#[derive(Debug, Clone)]
pub struct JsonTree {
    root: SharedJson,
    pub lines: Vec<JsonTreeLine>,
}

impl JsonTree {
    pub fn new(root: SharedJson) -> Self {
        let root_line = JsonTreeLine {
            depth: 0,
            is_expanded: false,
            sibling_index: 0,
            key: None,
            value: root.as_json_ref().get_span(),
        };
        let mut tree = Self {
            root,
            lines: vec![root_line],
        };
        for depth in 0..MAX_INITIAL_DEPTH {
            let mut line_index = 0;
            while line_index < tree.lines.len() && tree.lines.len() < INITIAL_LINE_COUNT {
                if tree.lines[line_index].depth == depth
                    && (depth == 0 || tree.has_few_children(line_index))
                {
                    tree.set_expanded(line_index, true);
                }
                line_index += 1;
            }
        }
        tree
    }

    fn has_few_children(&self, line_index: usize) -> bool {
        self.get_value(line_index)
            .iter_children()
            .nth(INITIAL_LINE_COUNT)
            .is_none()
    }

    pub fn get_value(&self, line_index: usize) -> JsonRef<'_> {
        self.root.get_by_span(self.lines[line_index].value)
    }

    pub fn share_value(&self, line_index: usize) -> SharedJson {
        self.root.share_value(self.get_value(line_index))
    }

    /// Returns the line's key, if its value is a member of an object.
    pub fn get_key(&self, line_index: usize) -> Option<String> {
        let key = self.lines[line_index].key?;
        Some(self.root.get_by_span(key).to_text().into_owned())
    }

    /// Returns the line's key or array index. The root has neither.
    pub fn get_segment(&self, line_index: usize) -> Option<String> {
        if line_index == 0 {
            return None;
        }
        self.get_key(line_index)
            .or_else(|| Some(self.lines[line_index].sibling_index.to_string()))
    }

    pub fn find_parent(&self, line_index: usize) -> Option<usize> {
        let depth = self.lines[line_index].depth;
        self.lines[..line_index]
            .iter()
            .rposition(|line| line.depth < depth)
    }

    /// Returns the line indexes from a child of the root down to `line_index`.
    pub fn get_ancestors(&self, line_index: usize) -> Vec<usize> {
        let mut line_indexes: Vec<usize> =
            std::iter::successors(Some(line_index), |index| self.find_parent(*index))
                .filter(|index| *index > 0)
                .collect();
        line_indexes.reverse();
        line_indexes
    }

    /// Formats the line's path in jq syntax, such as `.rows[0].id`.
    pub fn format_path(&self, line_index: usize) -> String {
        let format_segment = |index: usize| match self.get_key(index) {
            Some(key) if is_plain_key(&key) => format!(".{key}"),
            Some(key) => format!("[{}]", quote_string(&key)),
            None => format!("[{}]", self.lines[index].sibling_index),
        };
        let path: String = self
            .get_ancestors(line_index)
            .into_iter()
            .map(format_segment)
            .collect();
        if path.starts_with('.') {
            path
        } else {
            format!(".{path}")
        }
    }

    pub fn set_expanded(&mut self, line_index: usize, is_expanded: bool) {
        let line = self.lines[line_index];
        if line.is_expanded == is_expanded || self.get_value(line_index).is_scalar() {
            return;
        }
        self.lines[line_index].is_expanded = is_expanded;
        let children = if is_expanded {
            self.build_child_lines(line)
        } else {
            Vec::new()
        };
        let first_child_index = line_index + 1;
        let descendant_count = self.lines[first_child_index..]
            .iter()
            .take_while(|descendant| descendant.depth > line.depth)
            .count();
        self.lines.splice(
            first_child_index..first_child_index + descendant_count,
            children,
        );
    }

    fn build_child_lines(&self, parent: JsonTreeLine) -> Vec<JsonTreeLine> {
        let build_line = |(sibling_index, (key, value))| JsonTreeLine {
            depth: parent.depth + 1,
            is_expanded: false,
            sibling_index,
            key,
            value,
        };
        let value = self.root.get_by_span(parent.value);
        if value.get_kind() == JsonKind::Array {
            let spans = value.get_item_spans();
            return (0..)
                .zip(spans.iter().map(|item| (None, *item)))
                .map(build_line)
                .collect();
        }
        let mut spans = value.iter_children().map(JsonRef::get_span);
        let members = std::iter::from_fn(|| Some((spans.next(), spans.next()?)));
        (0..).zip(members).map(build_line).collect()
    }

    /// Finds the next key or value after `start_index` that matches, and expands its ancestors.
    ///
    /// The search wraps around at the end.
    pub fn find_next_match(&mut self, pattern: &Regex, start_index: usize) -> Option<usize> {
        let root = self.root.as_json_ref();
        let root_offset = root.get_span().start;
        let start_span = self.lines[start_index].value;
        let start_offset = if self.get_value(start_index).is_scalar() {
            start_span.end
        } else {
            start_span.start
        };
        let found = pattern
            .find_at(root.get_source(), (start_offset - root_offset) as usize)
            .or_else(|| pattern.find(root.get_source()))?;
        let match_offset = root_offset + u32::try_from(found.start()).ok()?;
        loop {
            let line_index = self
                .lines
                .partition_point(|line| line.key.unwrap_or(line.value).start <= match_offset)
                - 1;
            let line = self.lines[line_index];
            let is_inside_value = (line.value.start + 1..line.value.end).contains(&match_offset);
            if line.is_expanded || !is_inside_value || self.get_value(line_index).is_scalar() {
                return Some(line_index);
            }
            self.set_expanded(line_index, true);
        }
    }
}

/// Returns whether jq accepts `key` after a dot.
fn is_plain_key(key: &str) -> bool {
    key.starts_with(char::is_alphabetic)
        && key
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::table::RowFilter;

    #[test]
    fn search_expands_the_ancestors_of_its_match() {
        let rows: Vec<String> = (0..1000)
            .map(|index| format!(r#"{{"odd key":"v{index}."}}"#))
            .collect();
        let root = SharedJson::parse(format!(r#"{{"rows":[{}]}}"#, rows.join(","))).unwrap();
        let mut tree = JsonTree::new(root);
        assert_eq!(tree.lines.len(), 2);
        let pattern = RowFilter::compile_search_pattern("V777.").unwrap();
        let line_index = tree.find_next_match(&pattern, 0).unwrap();
        assert_eq!(tree.format_path(line_index), r#".rows[777]["odd key"]"#);
        tree.set_expanded(1, false);
        assert_eq!(tree.lines.len(), 2);
    }
}
