//! Compares the results of two calls.

use super::call_result::CallResult;
use crate::{
    model::Json,
    table::{Difference, compare_tables, compare_texts},
};

/// Compares two results as tables if both are, else as data if both have any, else as text.
pub fn compare_results(old_result: &CallResult, new_result: &CallResult) -> Vec<Difference> {
    if let Some(old_table) = old_result.get_primary_table()
        && let Some(new_table) = new_result.get_primary_table()
    {
        return compare_tables(old_table, new_table);
    }
    if let Some(old_data) = get_single_page_data(old_result)
        && let Some(new_data) = get_single_page_data(new_result)
    {
        return Difference::compare_values("", &old_data, &new_data);
    }
    compare_texts(&old_result.to_text(), &new_result.to_text())
}

fn get_single_page_data(result: &CallResult) -> Option<Json> {
    match &result.pages[..] {
        [page] => Some(page.data.as_ref()?.as_json_ref().into()),
        _ => None,
    }
}
