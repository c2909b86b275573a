//! The invariants of each parser, for any input. The first line of an input names its target.

use std::{path::Path, sync::LazyLock};

use mcpdesk::{
    config::Environment,
    flow::{Flow, ReferenceError, StepResult, resolve_references},
    form::{Assignment, Form, apply_assignments},
    model::{CatalogEntry, Json, JsonRef, Request, RequestKind, SharedJson, json::JsonError},
    profile::{Exchange, NextStep, PagingState, ProfileRegistry, ServerMetadata},
    result::{
        CallResult, JsonTree, Page, PageLayout, ParseOptions, TextFormat, compare_results,
        write_result,
    },
    schema::{Schema, redact_passwords},
    table::{OutputFormat, RowFilter, SortOrder, Table, TableQuery, count_frequencies},
};
use serde::de::IgnoredAny;

const OUTPUT_FORMATS: [OutputFormat; 6] = [
    OutputFormat::Text,
    OutputFormat::Json,
    OutputFormat::JsonLines,
    OutputFormat::Csv,
    OutputFormat::Markdown,
    OutputFormat::Raw,
];

/// Returns `None` if the input is rejected before it reaches the target that it names.
pub(crate) fn check_input(input: &str) -> Option<()> {
    let (target, body) = input.split_once('\n')?;
    match target {
        "data" => {
            let data = parse_json(body)?.as_json_ref().into();
            check_detection(
                &Json::from_members([("structuredContent", data)]),
                &ParseOptions::default(),
            );
        }
        "text" => _ = check_detection(&build_text_result(body), &ParseOptions::default()),
        "format" => {
            let (name, text) = body.split_once('\n')?;
            check_text_format(
                TextFormat::ALL
                    .into_iter()
                    .find(|format| format.as_str() == name)?,
                text,
            )?;
        }
        "cursor" => {
            let (tool, text) = body.split_once('\n')?;
            check_pagination(tool, text)?;
        }
        "form" => check_form(body)?,
        "flow" => check_flow_references(body)?,
        _ => return None,
    }
    Some(())
}

fn is_json(text: &str) -> bool {
    serde_json::from_str::<IgnoredAny>(text.trim_start_matches('\u{feff}')).is_ok()
}

fn parse_json(text: &str) -> Option<SharedJson> {
    let parsed = SharedJson::parse(text);
    assert!(parsed.is_ok() == is_json(text) || matches!(parsed, Err(JsonError::TooDeep)));
    parsed.ok()
}

fn build_text_result(text: &str) -> Json {
    let block = Json::from_members([("type", "text".into()), ("text", text.into())]);
    Json::from_members([("content", Json::Array(vec![block]))])
}

/// Runs one detector forced, as a later page, and among the others. Returns `None` without a table.
fn check_text_format(format: TextFormat, text: &str) -> Option<()> {
    let result = build_text_result(text);
    check_detection(
        &result,
        &ParseOptions {
            tool_name: "list",
            ..ParseOptions::default()
        },
    );
    let layout = check_detection(
        &result,
        &ParseOptions {
            format: Some(format),
            ..ParseOptions::default()
        },
    )?;
    check_detection(
        &result,
        &ParseOptions {
            layout: Some(&layout),
            ..ParseOptions::default()
        },
    );
    Some(())
}

/// Returns the layout of the table, if one is detected.
fn check_detection(response: &Json, options: &ParseOptions<'_>) -> Option<PageLayout> {
    let result = CallResult::from_page(Page::parse(response.to_shared(), options));
    for format in OUTPUT_FORMATS {
        let mut output = Vec::new();
        write_result(&result, None, format, &mut output).unwrap();
        let output = String::from_utf8(output).unwrap();
        match format {
            OutputFormat::Json | OutputFormat::Raw => assert!(is_json(&output), "{output}"),
            OutputFormat::JsonLines => assert!(output.lines().all(is_json), "{output}"),
            OutputFormat::Text | OutputFormat::Markdown => {
                assert!(!output.contains(['\x1b', '\x07', '\u{9b}']));
            }
            OutputFormat::Csv => {}
        }
    }
    assert_eq!(compare_results(&result, &result), []);
    for table in &result.tables {
        check_queries(table);
    }
    if let Some(mut tree) = result.pages[0].data.clone().map(JsonTree::new) {
        let pattern = RowFilter::compile_search_pattern("a").unwrap();
        let line_index = tree.find_next_match(&pattern, tree.lines.len() - 1);
        assert!(line_index.is_none_or(|index| tree.format_path(index).starts_with('.')));
    }
    result.pages[0].get_layout()
}

fn check_queries(table: &Table) {
    let mut cells = Vec::new();
    for column_index in 0..table.columns.len().min(4) {
        let sort = Some(SortOrder {
            column_index,
            is_descending: true,
        });
        let mut row_indexes = TableQuery {
            filters: Vec::new(),
            sort,
        }
        .select_rows(table);
        row_indexes.sort_unstable();
        assert!(row_indexes.into_iter().eq(0..table.len()));
        let frequencies = count_frequencies(table, 0..table.len(), column_index);
        assert_eq!(
            frequencies
                .iter()
                .map(|frequency| frequency.count)
                .sum::<usize>(),
            table.len()
        );
        // Rendering reads whole rows and copying reads one cell, and the two must agree.
        for row_index in 0..table.len() {
            table.collect_row_cells(row_index, &mut cells);
            let cell = table.get_cell(row_index, column_index);
            assert_eq!(
                cells[column_index].map(JsonRef::get_span),
                cell.map(JsonRef::get_span)
            );
        }
    }
}

/// Tools of the arguments-in profile that pages by text, and one that is left to inference.
static METADATA: LazyLock<ServerMetadata> = LazyLock::new(|| {
    let build_tool = |name: &str| {
        let schema = r#"{"properties":{"cursor":{"type":"string"},"after":{"type":"string"},"from":{"type":"integer"},"page":{"type":"integer"}}}"#;
        let tool = format!(
            r#"{{"name":"{name}","annotations":{{"readOnlyHint":true}},"inputSchema":{schema}}}"#
        );
        CatalogEntry::from_definition(RequestKind::Tool, SharedJson::parse(tool).unwrap())
    };
    let mut metadata = ServerMetadata {
        profile: ProfileRegistry::load(&create_environment()).get_profile("moderne"),
        ..ServerMetadata::default()
    };
    metadata.catalog.set_entries(
        RequestKind::Tool,
        ["codeSearch", "codeSearchSql", "readFile", "other"]
            .map(build_tool)
            .into(),
    );
    metadata
});

fn create_environment() -> Environment {
    Environment::new_isolated(Path::new("nowhere"))
}

fn check_pagination(tool: &str, text: &str) -> Option<()> {
    let request = Request::for_tool(&METADATA.catalog.find_tool(tool)?.name, Json::default());
    let paging = PagingState::default();
    let page = METADATA.parse_result(&request, build_text_result(text).to_shared(), &paging);
    let exchange = Exchange {
        initial_request: &request,
        request: &request,
        page: &page,
        run: None,
        page_index: 0,
        paging: &paging,
    };
    // A cursor that is read from text is never invented, though one in a URL is decoded.
    if let NextStep::Page(next_page) = METADATA.analyze_result(exchange).next_step
        && let Some((_, Json::String(cursor))) = next_page.request.arguments.get_members().first()
        && page.data.is_none()
    {
        assert!(
            !cursor.is_empty() && (text.contains(cursor.as_str()) || text.contains("://")),
            "{cursor}"
        );
    }
    Some(())
}

/// The lines are a schema, arguments, and any number of `KEY=TEXT`.
fn check_form(input: &str) -> Option<()> {
    let mut lines = input.lines();
    let (schema, arguments) = (
        parse_json(lines.next()?)?,
        Json::from(parse_json(lines.next()?)?.as_json_ref()),
    );
    let mut form = Form::new(Some(&schema));
    for row in form.build_rows() {
        assert_ne!(form.get_field(&row.path).spec.describe_type(), "");
    }
    if matches!(arguments, Json::Object(_)) {
        form.load_value(&[], &arguments);
        assert_eq!(form.to_arguments(), (arguments.clone(), Vec::new()));
    }
    let schema = Schema::from_arguments_schema(Some(&schema));
    let (redacted, passwords) = redact_passwords(&schema, &arguments);
    assert!(redacted == arguments || !passwords.is_empty());
    let assignments: Vec<Assignment> = lines.filter_map(|line| line.parse().ok()).collect();
    assert!(
        apply_assignments(&schema, Json::default(), &assignments)
            .ok()
            .is_none_or(|arguments| is_json(&arguments.to_string()))
    );
    Some(())
}

fn check_flow_references(text: &str) -> Option<()> {
    let data: Json =
        r#"{"rows":[{"id":"a","owner":{"name":"Ann"},"tags":["x"]},{"id":7}],"job":{"id":1}}"#
            .parse()
            .ok()?;
    let mut previous_steps = Vec::new();
    for step in Flow::parse(text, "flow").ok()?.steps {
        match resolve_references(&step.arguments, &previous_steps, &create_environment()) {
            Ok(arguments) => assert!(is_json(&arguments.to_string())),
            Err(error) => assert!(
                matches!(
                    error,
                    ReferenceError::MissingValue { .. } | ReferenceError::UnsetVariable { .. }
                ),
                "{error}"
            ),
        }
        previous_steps.push(StepResult {
            initial_response: None,
            name: step.get_name(),
            result: CallResult::from_json(data.clone()),
            ..StepResult::default()
        });
    }
    Some(())
}
