//! Generates the results and the catalogs that the benchmark's server returns.

use serde_json::{Value, json};

/// The first cell of every result. When it is on screen, the result is open.
pub(crate) const FIRST_CELL: &str = "row-000000";
/// A cell that occurs once in every result, after the first screen.
pub(crate) const SEARCHED_CELL: &str = "row-000077";
/// The first generated tool. When it is on screen, the catalog is listed.
pub(crate) const LISTED_TOOL: &str = "tool_2";
/// Returns the server's canned result.
pub(crate) const RESULT_TOOL: &str = "answer";
/// Returns the pages of [`build_page`].
pub(crate) const PAGED_TOOL: &str = "pages";

const PAGE_COUNT: usize = 10_000;
const ROWS_PER_PAGE: usize = 10;

fn join_items(count: usize, separator: &str, build_item: impl Fn(usize) -> String) -> String {
    (0..count)
        .map(build_item)
        .collect::<Vec<_>>()
        .join(separator)
}

fn build_text_result(text: &str) -> String {
    json!({"content": [{"type": "text", "text": text}]}).to_string()
}

fn build_structured_result(row_count: usize, build_row: impl Fn(usize) -> String) -> String {
    let rows = join_items(row_count, ",", build_row);
    format!(r#"{{"content":[],"structuredContent":{{"rows":[{rows}]}}}}"#)
}

/// Builds a row of eight columns and about 190 bytes.
fn build_ticket_row(index: usize) -> String {
    let hash = index.wrapping_mul(2_654_435_761) % 1_000_003;
    let state = ["open", "done", "held"][index % 3];
    let votes = hash % 977;
    let score = hash % 89;
    let company = hash % 500;
    let month = hash % 12 + 1;
    let day = hash % 28 + 1;
    format!(
        "{{\"id\":\"row-{index:06}\",\"title\":\"Ticket {hash} about the billing page\",\
         \"state\":\"{state}\",\"votes\":{votes},\"score\":{score}.5,\
         \"company\":\"Company {company}\",\"opened\":\"2026-{month:02}-{day:02}T10:00:00Z\",\
         \"email\":\"person{hash}@example.com\"}}"
    )
}

/// Builds ticket rows as structured content.
pub(crate) fn build_ticket_rows(row_count: usize) -> String {
    build_structured_result(row_count, build_ticket_row)
}

/// Builds ticket rows as structured content, and again as text.
pub(crate) fn build_duplicated_rows(row_count: usize) -> String {
    let data = format!(
        r#"{{"rows":[{}]}}"#,
        join_items(row_count, ",", build_ticket_row)
    );
    let text = Value::from(data.as_str());
    format!(r#"{{"content":[{{"type":"text","text":{text}}}],"structuredContent":{data}}}"#)
}

pub(crate) fn build_million_rows() -> String {
    build_structured_result(1_000_000, |index| {
        let title = index * 7919 % 1_000_003;
        let state = index % 3;
        format!(r#"{{"id":"row-{index:06}","title":"t{title}","state":"s{state}"}}"#)
    })
}

/// Builds 2,000 rows of 500 columns.
pub(crate) fn build_wide_rows() -> String {
    build_structured_result(2000, |index| {
        let title = index * 7 % 2003;
        let state = index % 3;
        let cells = join_items(497, ",", |column| {
            format!(r#""c{column}":{}"#, index ^ column)
        });
        format!(r#"{{"id":"row-{index:06}","title":"t{title}","state":"s{state}",{cells}}}"#)
    })
}

/// Builds indented JSON text with nested objects, non-ASCII text, and keys that only some rows have.
pub(crate) fn build_irregular_text_rows() -> String {
    let build_row = |index: usize| {
        let owner = (!index.is_multiple_of(5))
            .then(|| json!({"name": format!("n{}", index % 50), "teams": ["a", "b"]}));
        json!({
            "id": format!("row-{index:06}"),
            "title": format!("Tïcket 東京 {}", index * 7919 % 100_003),
            "state": format!("s{}", index % 3),
            "owner": owner,
            format!("k{}", index % 7): index,
        })
    };
    let rows: Value = (0..100_000).map(build_row).collect();
    build_text_result(&format!("{:#}", json!({"items": rows})))
}

pub(crate) fn build_csv_text() -> String {
    let records = join_items(200_000, "\n", |index| {
        let title = index * 7919 % 200_003;
        let state = index % 3;
        format!(r#"row-{index:06},"Ticket {title}, slow",s{state}"#)
    });
    build_text_result(&format!("id,title,state\n{records}\n"))
}

pub(crate) fn build_long_string() -> String {
    let text = join_items(1_700_000, " ", |index| format!("word{index}"));
    build_text_result(&format!("{FIRST_CELL} {text} {SEARCHED_CELL}"))
}

pub(crate) fn build_markdown() -> String {
    build_text_result(&join_items(25_000, "", |index| {
        format!("## row-{index:06}\n\nSome **bold** words and `code`.\n\n- one\n- two\n\n")
    }))
}

/// Builds one page of ticket rows. The cursor of a page is its index.
pub(crate) fn build_page(page_index: usize) -> String {
    let next_index = page_index + 1;
    let cursor_member = if next_index < PAGE_COUNT {
        format!(r#","nextCursor":"{next_index}""#)
    } else {
        String::new()
    };
    let first_row_index = page_index * ROWS_PER_PAGE;
    let rows = join_items(ROWS_PER_PAGE, ",", |index| {
        build_ticket_row(first_row_index + index)
    });
    format!(r#"{{"content":[],"structuredContent":{{"rows":[{rows}]{cursor_member}}}}}"#)
}

/// Builds a `tools/list` result that starts with [`RESULT_TOOL`] and [`PAGED_TOOL`].
pub(crate) fn build_catalog(tool_count: usize) -> String {
    let mut tools = vec![
        build_tool(RESULT_TOOL, &json!({})),
        build_tool(PAGED_TOOL, &json!({"cursor": {"type": "string"}})),
    ];
    let properties = json!({
        "row_id": {"type": "string", "description": "The record."},
        "limit": {"type": "integer"},
        "tags": {"type": "array", "items": {"type": "string"}},
    });
    for index in tools.len()..tool_count {
        tools.push(build_tool(&format!("tool_{index}"), &properties));
    }
    json!({"tools": tools}).to_string()
}

fn build_tool(name: &str, properties: &Value) -> Value {
    json!({
        "name": name,
        "description": "Does one thing with a record, and says how it went.",
        "inputSchema": {"type": "object", "properties": properties},
        "annotations": {"readOnlyHint": true},
    })
}
