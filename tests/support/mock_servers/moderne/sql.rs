//! `codeSearchSql`: canned CSV results, slow queries and the rules for saving.

use std::collections::HashMap;

use serde_json::Value;

use super::code::{MATCHING_LINES, ORIGIN, Repository, list_files};
use super::layout::Layout;
use super::organizations::Organizations;
use super::search::{check_complete, format_saved_note};
use super::tool::{JsonFields, MockToolResult, build_text_result, build_violation, require_rule};

const DEFAULT_MAX_ROWS: usize = 100;
const MAX_RUNNING_QUERIES: usize = 2;

struct RunningQuery {
    result: MockToolResult,
    has_been_polled: bool,
}

#[derive(Default)]
pub(super) struct Queries {
    running: HashMap<String, RunningQuery>,
    slow_query_count: usize,
}

impl Queries {
    pub(super) fn start_query(
        &mut self,
        organizations: &Organizations,
        arguments: &Value,
        layout: Layout,
    ) -> MockToolResult {
        let has_required_arguments =
            arguments.has_field("sql") && arguments.has_field("organizationId");
        require_rule(
            has_required_arguments,
            "Send `sql` with `organizationId`, or else a `queryId`.",
        )?;
        let organization =
            organizations.find_organization(arguments.get_string("organizationId"))?;
        let sql = arguments.get_string("sql").to_lowercase();
        require_rule(
            !arguments.is_flag_set("save") || has_line_columns(&sql),
            "To save, select origin, path, branch, file, and line_number or start_line.",
        )?;
        require_rule(
            self.running.len() < MAX_RUNNING_QUERIES,
            "Two of your queries are running already. Wait for one to end.",
        )?;
        let result = execute_query(&organization.repositories, &sql, arguments);
        if !sql.contains("slow") {
            return result;
        }
        self.slow_query_count += 1;
        let id = format!("query-{:04}", self.slow_query_count);
        self.running.insert(
            id.clone(),
            RunningQuery {
                result,
                has_been_polled: false,
            },
        );
        Ok(build_running_result(&id, layout))
    }

    pub(super) fn resume_query(&mut self, arguments: &Value, layout: Layout) -> MockToolResult {
        require_rule(
            arguments.get_field_names().len() == 1,
            "`queryId` takes no other argument beside it.",
        )?;
        let id = arguments.get_string("queryId");
        let query = self
            .running
            .remove(id)
            .ok_or_else(|| build_violation(format!("No running query has the ID {id}.")))?;
        if query.has_been_polled {
            return query.result;
        }
        self.running.insert(
            id.to_owned(),
            RunningQuery {
                has_been_polled: true,
                ..query
            },
        );
        Ok(build_running_result(id, layout))
    }
}

fn build_running_result(id: &str, layout: Layout) -> Value {
    build_text_result(format!(
        "The query is still running. Call again with only this ID.\n{}",
        layout.format_field("queryId", id)
    ))
}

fn execute_query(repositories: &[Repository], sql: &str, arguments: &Value) -> MockToolResult {
    let total_count = repositories.len();
    let covered_count = total_count.saturating_sub(usize::from(sql.contains("uncovered")));
    let (header, mut rows) = build_table(&repositories[..covered_count], sql);
    let omitted_count = rows
        .len()
        .saturating_sub(arguments.get_count("maxRows").unwrap_or(DEFAULT_MAX_ROWS));
    rows.truncate(rows.len() - omitted_count);
    let coverage = format!("The index covered {covered_count} of {total_count} repositories.");
    let omissions = match omitted_count {
        0 => "No rows were left out.".to_owned(),
        _ => format!("{omitted_count} rows were left out because of maxRows."),
    };
    let incomplete_reasons = [
        (covered_count < total_count).then_some(coverage.as_str()),
        (omitted_count > 0).then_some(omissions.as_str()),
    ];
    check_complete(arguments, incomplete_reasons.into_iter().flatten())?;
    let mut lines = vec![coverage, omissions];
    lines.extend(format_saved_note(arguments, arguments.get_string("sql")));
    lines.extend([String::new(), header]);
    lines.extend(rows);
    Ok(build_text_result(lines.join("\n")))
}

/// Returns a row per repository if the statement counts, and otherwise one per matching line.
fn build_table(repositories: &[Repository], sql: &str) -> (String, Vec<String>) {
    if sql.contains("count(") {
        let rows = repositories
            .iter()
            .map(|repository| format!("{},{}", repository.path, list_files(&[*repository]).len()));
        return ("path,files".into(), rows.collect());
    }
    let rows = list_files(repositories).into_iter().flat_map(|file| {
        let Repository { path, branch, .. } = file.repository;
        MATCHING_LINES.map(|line| {
            format!(
                "{ORIGIN},{path},{branch},{},{line},\"{}\"",
                file.get_path(),
                file.get_line(line).replace('"', "\"\"")
            )
        })
    });
    (
        format!(
            "origin,path,branch,file,{},line",
            find_line_column(sql).unwrap_or("line_number")
        ),
        rows.collect(),
    )
}

fn find_line_column(sql: &str) -> Option<&'static str> {
    let columns = [
        ("search_matches", "start_line"),
        ("search_lines", "line_number"),
    ];
    columns
        .into_iter()
        .find(|(function, _)| sql.contains(function))
        .map(|(_, column)| column)
}

/// Whether the statement selects every column that locates a line. Without SELECT, it selects all.
fn has_line_columns(sql: &str) -> bool {
    let mut depth = 0;
    let mut outermost = sql.to_owned();
    outermost.retain(|character| {
        depth += i32::from(character == '(') - i32::from(character == ')');
        depth == 0
    });
    let words = outermost
        .split(|character: char| !character.is_alphanumeric() && !"_*".contains(character));
    let selected_columns: Vec<&str> = words
        .skip_while(|word| *word != "select")
        .take_while(|word| *word != "from")
        .collect();
    find_line_column(sql).is_some_and(|line| {
        selected_columns.is_empty()
            || selected_columns.contains(&"*")
            || ["origin", "path", "branch", "file", line]
                .iter()
                .all(|column| selected_columns.contains(column))
    })
}
