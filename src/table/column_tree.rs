//! Maps the keys of object rows to columns. A small nested object becomes dotted columns.

use std::{collections::HashMap, ops::Range};

use crate::model::{JsonKind, JsonRef, SharedJson, json::Span};

/// The maximum number of columns. Rows keep the keys that exceed it.
pub(super) const MAX_COLUMNS: usize = 2000;
/// A nested object with more keys than this stays in one column.
const MAX_NESTED_KEYS: usize = 16;
const MAX_NESTING_DEPTH: usize = 2;
/// The row count from which keys are checked on two threads.
const MIN_PARALLEL_ROWS: usize = 10_000;
/// The number of rows whose keys are collected before the parallel check.
const SAMPLE_ROW_COUNT: usize = 100;

/// The keys of a set of objects, in order of first occurrence.
#[derive(Debug, Clone, Default)]
pub(super) struct ColumnTree {
    nodes: Vec<ColumnNode>,
    indexes_by_name: HashMap<String, usize>,
    /// Whether some object repeats a key. The last value wins, which needs a slower lookup.
    has_duplicate_keys: bool,
}

#[derive(Debug, Clone)]
struct ColumnNode {
    name: String,
    /// The nested keys, as long as every value is a small object or null.
    children: Option<ColumnTree>,
    column_range: Range<usize>,
    /// The object in which the key was last seen, to detect duplicates.
    last_object: Option<Span>,
}

impl ColumnTree {
    /// Collects the keys of all rows. Returns `false` if they exceed [`MAX_COLUMNS`].
    ///
    /// The first rows usually have every key, so the others are only checked, on two threads.
    pub(super) fn collect_all_keys(&mut self, document: &SharedJson, spans: &[Span]) -> bool {
        if spans.len() < MIN_PARALLEL_ROWS {
            return self.collect_row_keys(document, spans);
        }
        let (sample, rest) = spans.split_at(SAMPLE_ROW_COUNT);
        let mut has_capacity = self.collect_row_keys(document, sample);
        let (left, right) = rest.split_at(rest.len() / 2);
        let (left_count, right_count) = std::thread::scope(|scope| {
            let right_thread = scope.spawn(|| self.count_covered_rows(document, right));
            let left_count = self.count_covered_rows(document, left);
            let right_count = right_thread.join().expect("reading keys does not panic");
            (left_count, right_count)
        });
        has_capacity &= self.collect_row_keys(document, &left[left_count..]);
        has_capacity &= self.collect_row_keys(document, &right[right_count..]);
        has_capacity
    }

    fn collect_row_keys(&mut self, document: &SharedJson, spans: &[Span]) -> bool {
        let mut has_capacity = true;
        for span in spans {
            has_capacity &= self.collect_keys(document.get_by_span(*span), 0);
        }
        has_capacity
    }

    /// Counts the leading rows that would not change the tree.
    fn count_covered_rows(&self, document: &SharedJson, spans: &[Span]) -> usize {
        spans
            .iter()
            .take_while(|span| self.contains_keys(document.get_by_span(**span)))
            .count()
    }

    /// Rows usually repeat one key order, so `predicted_index` is tried before the map.
    fn find_index(&self, name: &str, predicted_index: usize) -> Option<usize> {
        match self.nodes.get(predicted_index) {
            Some(node) if node.name == name => Some(predicted_index),
            _ => self.indexes_by_name.get(name).copied(),
        }
    }

    /// Returns `true` only if [`Self::collect_keys`] would change nothing for `object`.
    fn contains_keys(&self, object: JsonRef<'_>) -> bool {
        let mut next_index = 0;
        // Indexes modulo 64. A collision only sends the row to the sequential path.
        let mut visited_mask = 0_u64;
        for (name, value) in object.iter_members() {
            let Some(index) = self.find_index(&name, next_index) else {
                return false;
            };
            let bit = 1 << (index % 64);
            if index < next_index && visited_mask & bit != 0 && !self.has_duplicate_keys {
                return false;
            }
            visited_mask |= bit;
            next_index = next_index.max(index + 1);
            if let Some(children) = &self.nodes[index].children
                && !value.is_null()
                && !(value.get_kind() == JsonKind::Object && children.contains_keys(value))
            {
                return false;
            }
        }
        true
    }

    /// Adds the keys of `object`. Returns `false` if they exceed the limit for `depth`.
    fn collect_keys(&mut self, object: JsonRef<'_>, depth: usize) -> bool {
        let max_keys = if depth == 0 {
            MAX_COLUMNS
        } else {
            MAX_NESTED_KEYS
        };
        let mut has_capacity = true;
        let mut predicted_index = 0;
        for (name, value) in object.iter_members() {
            let index = match self.find_index(&name, predicted_index) {
                Some(index) => index,
                None if self.nodes.len() < max_keys => self.add_node(&name, depth),
                None if depth > 0 => return false,
                None => {
                    has_capacity = false;
                    continue;
                }
            };
            let node = &mut self.nodes[index];
            let span = Some(object.get_span());
            self.has_duplicate_keys |= node.last_object == span;
            node.last_object = span;
            if let Some(children) = &mut node.children
                && !value.is_null()
                && !(value.get_kind() == JsonKind::Object
                    && children.collect_keys(value, depth + 1))
            {
                node.children = None;
            }
            predicted_index = index + 1;
        }
        has_capacity
    }

    fn add_node(&mut self, name: &str, depth: usize) -> usize {
        let index = self.nodes.len();
        self.indexes_by_name.insert(name.to_owned(), index);
        self.nodes.push(ColumnNode {
            name: name.to_owned(),
            children: (depth < MAX_NESTING_DEPTH).then(Self::default),
            column_range: 0..0,
            last_object: None,
        });
        index
    }

    /// Numbers the columns, and appends their dotted names to `columns`.
    pub(super) fn assign_columns(&mut self, prefix: &str, columns: &mut Vec<String>) {
        for node in &mut self.nodes {
            let first_index = columns.len();
            let name = format!("{prefix}{}", node.name);
            node.children.take_if(|children| children.nodes.is_empty());
            match &mut node.children {
                Some(children) => children.assign_columns(&(name + "."), columns),
                None => columns.push(name),
            }
            node.column_range = first_index..columns.len();
        }
    }

    pub(super) fn find_cell<'a>(
        &self,
        object: JsonRef<'a>,
        column_index: usize,
    ) -> Option<JsonRef<'a>> {
        let node_index = self
            .nodes
            .partition_point(|node| node.column_range.end <= column_index);
        let node = self.nodes.get(node_index)?;
        let mut members = object.iter_members().filter(|(name, _)| *name == node.name);
        let (_, value) = if self.has_duplicate_keys {
            members.last()?
        } else {
            members.next()?
        };
        match &node.children {
            Some(children) => children.find_cell(value, column_index),
            None => Some(value),
        }
    }

    /// Calls `visit` with the column index and the value of each cell of `object`.
    pub(super) fn visit_cells<'a>(
        &self,
        object: JsonRef<'a>,
        visit: &mut impl FnMut(usize, JsonRef<'a>),
    ) {
        if self.has_duplicate_keys {
            return self.visit_last_values(object, visit);
        }
        let mut predicted_index = 0;
        for (name, value) in object.iter_members() {
            if let Some(index) = self.find_index(&name, predicted_index) {
                self.nodes[index].visit_value(value, visit);
                predicted_index = index + 1;
            }
        }
    }

    fn visit_last_values<'a>(
        &self,
        object: JsonRef<'a>,
        visit: &mut impl FnMut(usize, JsonRef<'a>),
    ) {
        let mut values = vec![None; self.nodes.len()];
        for (name, value) in object.iter_members() {
            if let Some(index) = self.indexes_by_name.get(&*name) {
                values[*index] = Some(value);
            }
        }
        for (node, value) in self.nodes.iter().zip(values) {
            if let Some(value) = value {
                node.visit_value(value, visit);
            }
        }
    }
}

impl ColumnNode {
    #[inline]
    fn visit_value<'a>(&self, value: JsonRef<'a>, visit: &mut impl FnMut(usize, JsonRef<'a>)) {
        match &self.children {
            Some(children) => children.visit_cells(value, visit),
            None => visit(self.column_range.start, value),
        }
    }
}
