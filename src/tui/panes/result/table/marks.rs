//! The marked rows of a table, by row index, which sorting, filtering and new pages do not change.

#[derive(Debug, Default)]
pub(super) struct RowMarks {
    is_marked: Vec<bool>,
    count: usize,
}

impl RowMarks {
    pub(super) fn get_count(&self) -> usize {
        self.count
    }

    pub(super) fn contains(&self, row_index: usize) -> bool {
        self.is_marked.get(row_index) == Some(&true)
    }

    pub(super) fn toggle_row(&mut self, row_index: usize) {
        if row_index >= self.is_marked.len() {
            self.is_marked.resize(row_index + 1, false);
        }
        if self.is_marked[row_index] {
            self.count -= 1;
        } else {
            self.count += 1;
        }
        self.is_marked[row_index] = !self.is_marked[row_index];
    }

    pub(super) fn iter_rows(&self) -> impl Iterator<Item = usize> {
        (0..self.is_marked.len()).filter(|row_index| self.is_marked[*row_index])
    }

    /// Returns the marked rows in the order of `row_order`, followed by those that are not in it.
    pub(super) fn get_ordered_rows(&self, row_order: &[usize]) -> Vec<usize> {
        let mut rows: Vec<usize> = row_order
            .iter()
            .copied()
            .filter(|index| self.contains(*index))
            .collect();
        let visible_marks: Self = rows.iter().copied().collect();
        rows.extend(
            self.iter_rows()
                .filter(|index| !visible_marks.contains(*index)),
        );
        rows
    }
}

impl FromIterator<usize> for RowMarks {
    fn from_iter<I: IntoIterator<Item = usize>>(row_indexes: I) -> Self {
        let mut marks = Self::default();
        for row_index in row_indexes {
            if !marks.contains(row_index) {
                marks.toggle_row(row_index);
            }
        }
        marks
    }
}
