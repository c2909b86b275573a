//! Runs a directory of recorded result layouts through the command line.
//!
//! ```sh
//! MCPDESK_RESULT_CASES=DIRECTORY cargo test result_cases -- --ignored
//! ```
//!
//! Each JSON file is one [`ResultCase`]. Other files are ignored.

use std::{collections::BTreeMap, fs, path::PathBuf};

use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::cli::fixture::start_scripted_server;

const DIRECTORY_VARIABLE: &str = "MCPDESK_RESULT_CASES";
const PARTIAL_EXIT_CODE: i32 = 4;

#[derive(Deserialize)]
struct ResultCase {
    tool: Value,
    /// The arguments of the first call.
    arguments: Value,
    pages: Vec<CasePage>,
    /// All rows in order, each with only the columns that are checked.
    expected_rows: Vec<BTreeMap<String, Value>>,
    /// If `false`, each expected value may be in any column of its row.
    columns_named: Option<bool>,
    #[serde(default)]
    expect_partial: bool,
}

#[derive(Clone, Deserialize)]
struct CasePage {
    arguments: Map<String, Value>,
    result: Value,
}

/// Returns the page for `arguments`. An unlisted position of 0 or 1 is the first page.
fn find_page<'a>(pages: &'a [CasePage], arguments: &Map<String, Value>) -> Option<&'a CasePage> {
    if let Some(page) = pages.iter().find(|page| page.arguments == *arguments) {
        return Some(page);
    }
    let first_page = pages.first()?;
    let is_first_position = |(name, value): (&String, &Value)| {
        first_page.arguments.get(name) == Some(value) || matches!(value.as_u64(), Some(0 | 1))
    };
    arguments
        .iter()
        .all(is_first_position)
        .then_some(first_page)
}

fn is_expected_cell(cell: &str, expected: &Value) -> bool {
    let expected_text = match expected {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    };
    // CSV output escapes a cell that starts like a formula.
    cell == expected_text || cell.strip_prefix('\'') == Some(&expected_text)
}

/// Returns a description of the first difference between `csv` and the expected rows.
fn find_row_mismatch(case: &ResultCase, csv: &str) -> Option<String> {
    let mut reader = csv::Reader::from_reader(csv.as_bytes());
    let header = reader.headers().unwrap().clone();
    let rows: Vec<csv::StringRecord> = reader.records().map(Result::unwrap).collect();
    if rows.len() != case.expected_rows.len() {
        return Some(format!(
            "expected {} rows, got {}",
            case.expected_rows.len(),
            rows.len()
        ));
    }
    for (index, (row, expected_row)) in rows.iter().zip(&case.expected_rows).enumerate() {
        for (column, expected) in expected_row {
            let is_present = header.iter().zip(row).any(|(name, cell)| {
                (name == column || case.columns_named == Some(false))
                    && is_expected_cell(cell, expected)
            });
            if !is_present {
                return Some(format!("row {} lacks {column} = {expected}", index + 1));
            }
        }
    }
    None
}

fn find_case_failure(case: &ResultCase) -> Option<String> {
    let pages = case.pages.clone();
    let fixture = start_scripted_server(json!([case.tool]), move |_, arguments| {
        let arguments = arguments.as_object().cloned().unwrap_or_default();
        match find_page(&pages, &arguments) {
            Some(page) => page.result.to_string(),
            None => json!({"content": [{"type": "text", "text": "[]"}]}).to_string(),
        }
    });
    let tool_name = case.tool["name"].as_str().unwrap();
    let arguments = case.arguments.to_string();
    let output = fixture.env.run_command(&[
        "call", "s", tool_name, "--args", &arguments, "--all", "--yes", "--format", "csv",
    ]);
    let expected_code = if case.expect_partial {
        PARTIAL_EXIT_CODE
    } else {
        0
    };
    let mismatch = find_row_mismatch(case, &output.stdout).or_else(|| {
        (output.exit_code != expected_code).then(|| {
            format!(
                "expected exit code {expected_code}, got {}",
                output.exit_code
            )
        })
    })?;
    let first_lines = |text: &str| text.lines().take(3).collect::<Vec<_>>().join(" / ");
    Some(format!(
        "{mismatch}\n    stdout: {}\n    stderr: {}",
        first_lines(&output.stdout),
        first_lines(&output.stderr)
    ))
}

#[test]
#[ignore = "needs a directory of cases in MCPDESK_RESULT_CASES"]
fn every_result_case_gives_its_rows_and_exit_code() {
    let directory = std::env::var_os(DIRECTORY_VARIABLE).expect("MCPDESK_RESULT_CASES must be set");
    let mut paths: Vec<PathBuf> = fs::read_dir(directory)
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .filter(|path| {
            path.extension()
                .is_some_and(|extension| extension == "json")
        })
        .collect();
    paths.sort();
    assert!(!paths.is_empty(), "{DIRECTORY_VARIABLE} has no cases");
    let mut failures = Vec::new();
    for path in &paths {
        let case: ResultCase = serde_json::from_str(&fs::read_to_string(path).unwrap()).unwrap();
        if let Some(failure) = find_case_failure(&case) {
            failures.push(format!(
                "{}: {failure}",
                path.file_stem().unwrap().display()
            ));
        }
    }
    assert!(
        failures.is_empty(),
        "{} of {} cases failed:\n{}",
        failures.len(),
        paths.len(),
        failures.join("\n")
    );
}
