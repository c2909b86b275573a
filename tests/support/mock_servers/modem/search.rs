//! `search_modem`: selects a table, pages it and validates the requested columns.

use std::collections::HashMap;

use serde_json::{Value, json};

use super::data::ModemData;
use super::tool::{
    JsonFields, MockToolResult, build_structured_result, build_violation, require_rule,
};

const MAX_ROWS: usize = 100;

/// The remaining rows of a search. It is a snapshot, so that writes do not shift later pages.
#[derive(Clone)]
struct ResultSet {
    rows: Vec<Value>,
    total_count: usize,
    page_size: usize,
    columns: Vec<Value>,
    is_exhausted: bool,
}

#[derive(Default)]
pub(super) struct ModemSearch {
    cursors: HashMap<String, ResultSet>,
    response_count: usize,
}

impl ModemSearch {
    pub(super) fn handle_search(&mut self, data: &ModemData, arguments: &Value) -> MockToolResult {
        let mut result_set = match arguments["cursor"].as_str() {
            Some(cursor) => self
                .cursors
                .get(cursor)
                .cloned()
                .ok_or_else(|| build_violation("Invalid arguments: unknown cursor."))?,
            None => evaluate_query(data, arguments)?,
        };
        result_set.page_size = arguments.get_count("limit").unwrap_or(result_set.page_size);
        let rows: Vec<Value> = result_set
            .rows
            .drain(..result_set.page_size.min(result_set.rows.len()))
            .collect();
        let has_more = !result_set.rows.is_empty();
        let is_paged = ["limit", "columns", "cursor"]
            .iter()
            .any(|name| arguments.has_field(name));
        self.response_count += 1;
        let answer = format!(
            "Here are {} of the {} rows that match.",
            rows.len(),
            result_set.total_count
        );
        let mut result = json!({
            "answer": answer,
            "rows": rows,
            "rowCount": rows.len(),
            "truncated": has_more && !is_paged,
            "traceId": format!("trace-{:04}", self.response_count),
        });
        if is_paged {
            result["complete"] = json!(!has_more && !result_set.is_exhausted);
            if !result_set.columns.is_empty() {
                result["schema"] = validate_columns(&rows, &result_set.columns);
            }
            if result_set.is_exhausted {
                result["partial"] = json!(true);
                result["warnings"] = json!(["step_budget_exhausted"]);
            }
            if has_more {
                let cursor = format!("cursor-{:04}", self.response_count);
                result["cursor"] = json!(cursor);
                self.cursors.insert(cursor, result_set);
            }
        }
        Ok(build_structured_result(answer, result))
    }
}

fn evaluate_query(data: &ModemData, arguments: &Value) -> MockToolResult<ResultSet> {
    require_rule(
        arguments.has_field("question"),
        "Invalid arguments: send a question or a cursor.",
    )?;
    let question = arguments.get_string("question").to_lowercase();
    let table = match &question {
        question if question.contains("compan") => &data.companies,
        question if question.contains("people") => &data.people,
        _ => &data.topics,
    };
    let columns = arguments.get_list("columns");
    let requested_columns: Vec<&str> = columns
        .iter()
        .map(|column| column.get_string("name"))
        .collect();
    let selected_columns = if requested_columns.is_empty() {
        table.columns
    } else {
        &requested_columns
    };
    let active_records = table
        .records
        .iter()
        .filter(|record| !record.is_flag_set("archived"));
    let rows: Vec<Value> = active_records
        .map(|record| record.select_fields(selected_columns))
        .collect();
    Ok(ResultSet {
        total_count: rows.len(),
        rows,
        page_size: MAX_ROWS,
        columns: columns.to_vec(),
        is_exhausted: question.contains("exhaust"),
    })
}

fn validate_columns(rows: &[Value], columns: &[Value]) -> Value {
    let find_first_error = |column| rows.iter().find_map(|row| find_cell_error(row, column));
    let errors: Vec<String> = columns.iter().filter_map(find_first_error).collect();
    json!({ "valid": errors.is_empty(), "errors": errors })
}

fn find_cell_error(row: &Value, column: &Value) -> Option<String> {
    let name = column.get_string("name");
    let type_name = column.get_string("type");
    let Some(cell) = row.get(name) else {
        return (column["required"] != false).then(|| format!("Column {name} is missing."));
    };
    let has_valid_type = match type_name {
        "string" => cell.is_string(),
        "number" => cell.is_number() || row.get_string(name).parse::<f64>().is_ok(),
        "boolean" => cell.is_boolean(),
        // No record has a timestamp.
        "timestamp" => false,
        _ => true,
    };
    (!has_valid_type).then(|| format!("Column {name} is not of type {type_name}."))
}
