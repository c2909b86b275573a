//! Finds the field that states how many rows all pages have together.

use super::{
    arguments::ToolArguments,
    fields::{Field, FieldScope},
    words::{ROW_NOUNS, Vocabulary, Words},
};
use crate::{model::identifier, table::RowSet};

const TOTAL_WORDS: Vocabulary = "total nb found matched matching overall";
const COUNT_WORDS: Vocabulary = "count num number";
const FILLER_WORDS: Vocabulary = "of size odata query search available all full value x filtered";
const ESTIMATE_WORDS: Vocabulary = "estimate estimated approx approximate approximately";
/// Words in the names of columns that a `total` may be the sum of.
const MEASURE_WORDS: Vocabulary = "amount price cost total subtotal count value quantity qty size \
    bytes duration hours minutes seconds tokens points votes spend revenue sum";
const MAX_SUMMED_ROWS: usize = 1000;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Total {
    pub row_count: u64,
    /// False for an estimate or a lower bound.
    pub is_exact: bool,
}

pub(super) struct TotalFinder<'a> {
    pub fields: &'a [Field],
    pub rows: &'a RowSet,
    /// Singular nouns that name the rows, from the names of the tool and the table.
    pub nouns: &'a [String],
    pub arguments: &'a ToolArguments,
}

impl TotalFinder<'_> {
    /// Prefers a total that exceeds the page, since another field may count only the page.
    pub(super) fn find_total(&self) -> Option<Total> {
        // Next to a `total`, a `count` is usually the page size.
        let (total_fields, other_fields): (Vec<&Field>, Vec<&Field>) = self
            .fields
            .iter()
            .partition(|field| field.name.has_any(TOTAL_WORDS));
        let fields = total_fields.into_iter().chain(other_fields);
        let totals: Vec<Total> = fields.filter_map(|field| self.parse_total(field)).collect();
        let larger_total = totals
            .iter()
            .find(|total| total.row_count > self.rows.len() as u64);
        larger_total.or(totals.first()).copied()
    }

    fn parse_total(&self, field: &Field) -> Option<Total> {
        let count = field.get_number()?;
        let row_count = self.rows.len() as u64;
        let is_nested_value = field.name.is_one_of("value") && field.parent_name.has_any("total");
        let full_name = if is_nested_value {
            &field.parent_name
        } else {
            &field.name
        };
        let name = full_name.remove_words(|word| {
            let singular_words = identifier::split_singular_words(word);
            singular_words.iter().any(|word| self.nouns.contains(word))
                && !Words::from_text(word).has_only(&[TOTAL_WORDS, COUNT_WORDS, "page pages"])
        });
        let vocabularies = [
            TOTAL_WORDS,
            COUNT_WORDS,
            FILLER_WORDS,
            ESTIMATE_WORDS,
            ROW_NOUNS,
        ];
        if !name.has_only(&vocabularies)
            || field.scope == FieldScope::Unrelated
            || count < row_count
        {
            return None;
        }
        let is_estimate = name.has_any(ESTIMATE_WORDS);
        let is_total = if name.has_any(TOTAL_WORDS) {
            let names_rows =
                name != *full_name || name.has_any(ROW_NOUNS) || name.has_any(COUNT_WORDS);
            names_rows || !self.is_amount(field, count)
        } else {
            // A plain count is usually that of this page, or an echo of the page size.
            (name.has_any(COUNT_WORDS) && !name.is_one_of("num number") || is_estimate)
                && count > row_count
                && !(name == *full_name && self.is_amount(field, count))
                && self.arguments.find_by_name(full_name).is_none()
        };
        is_total.then(|| Total {
            row_count: count,
            is_exact: !is_estimate && !self.has_lower_bound_marker(),
        })
    }

    /// Whether `field`, whose name does not say what it totals, measures something other than rows.
    fn is_amount(&self, field: &Field, value: u64) -> bool {
        let has_size_column = || self.iter_measure_columns("size bytes").next().is_some();
        field.scope == FieldScope::Record
            || field.name.has_any("value") && field.name.has_any("total")
            || field.name.has_any("size")
                && (has_size_column() || !self.arguments.has_page_selector())
            || value != self.rows.len() as u64 && self.is_sum_of_rows(value)
    }

    fn iter_measure_columns(&self, vocabulary: Vocabulary) -> impl Iterator<Item = usize> {
        let columns = &self.rows.columns;
        (0..columns.len())
            .filter(move |&index| Words::from_text(&columns[index]).has_any(vocabulary))
    }

    /// Whether `value` is the sum of a column, optionally weighted by a quantity column.
    #[expect(clippy::cast_precision_loss, reason = "amounts are far below 2^53")]
    fn is_sum_of_rows(&self, value: u64) -> bool {
        const TOLERANCE: f64 = 0.005;
        if self.rows.len() > MAX_SUMMED_ROWS {
            return false;
        }
        let get_number = |row_index, column_index| {
            let text = self.rows.get_cell(row_index, column_index)?.to_text();
            text.parse::<f64>().ok()
        };
        let quantity_column = self.iter_measure_columns("quantity qty").next();
        let is_sum = |column_index, weight_column: Option<usize>| {
            let terms = (0..self.rows.len()).map(|row_index| {
                let weight = weight_column.map_or(Some(1.0), |index| get_number(row_index, index));
                Some(get_number(row_index, column_index)? * weight?)
            });
            let sum: Option<f64> = terms.sum();
            sum.is_some_and(|sum| (sum - value as f64).abs() < TOLERANCE)
        };
        self.iter_measure_columns(MEASURE_WORDS)
            .any(|column_index| is_sum(column_index, None) || is_sum(column_index, quantity_column))
    }

    /// Whether a field such as `"relation": "gte"` says that counting stopped early.
    fn has_lower_bound_marker(&self) -> bool {
        let mut fields = self.fields.iter();
        fields.any(|field| field.name.is_one_of("relation") && field.value.as_str() == Some("gte"))
    }
}
