//! `modem_skills` and `modem_docs`.

use serde_json::{Value, json};

use super::tool::{
    JsonFields, MockToolResult, build_failure, build_structured_result, build_text_result,
    require_rule,
};

/// Name, summary and body.
const SKILLS: [(&str, &str, &str); 3] = [
    (
        "search-modem",
        "Questions and paging.",
        "Send `limit`, then follow `cursor` until it stops coming.",
    ),
    (
        "agent-runs",
        "The life of a run.",
        "Start a run, then poll it until it is no longer `working`.",
    ),
    (
        "write-tools",
        "Changing records.",
        "Look the IDs up first, and compare the counts with what you sent.",
    ),
];

/// Path, title and body.
const PAGES: [(&str, &str, &str); 2] = [
    (
        "api/modem-mcp-server",
        "The MCP server",
        "Searching takes the `data:read` scope; writing takes `agent:invoke`.",
    ),
    (
        "features/agent",
        "The agent",
        "A run spends credits and outlives the connection that started it.",
    ),
];

pub(super) fn get_skills(arguments: &Value) -> Value {
    let requested_name = arguments.get_string("name");
    let catalog = SKILLS
        .map(|(name, summary, _)| format!("- `{name}`: {summary}"))
        .join("\n");
    build_text_result(
        match SKILLS.iter().find(|(name, ..)| *name == requested_name) {
            Some((name, _, body)) => format_markdown(name, body),
            None if requested_name.is_empty() => catalog,
            None => format!("No skill named {requested_name}.\n\n{catalog}"),
        },
    )
}

pub(super) fn get_docs(arguments: &Value) -> MockToolResult {
    require_rule(
        arguments.has_field("query") != arguments.has_field("page"),
        "Invalid arguments: send query or page, not both.",
    )?;
    if let Some(requested_name) = arguments["page"].as_str() {
        let page = PAGES.iter().find(|(path, ..)| *path == requested_name);
        let (_, title, body) = page.ok_or_else(|| {
            build_failure(format!(
                "Not found: the docs have no page {requested_name}."
            ))
        })?;
        let text = format_markdown(title, body);
        return Ok(build_structured_result(
            &text,
            json!({ "mode": "page", "markdown": text, "truncated": false }),
        ));
    }
    let results = PAGES.map(|(page, title, body)| {
        json!({ "title": title, "page": page, "url": format!("https://docs.example.com/{page}"), "content": body })
    });
    let text = PAGES
        .map(|(page, title, body)| format_markdown(&format!("{title} ({page})"), body))
        .join("\n\n");
    Ok(build_structured_result(
        text,
        json!({ "mode": "search", "results": results, "truncated": false }),
    ))
}

fn format_markdown(title: &str, body: &str) -> String {
    format!("# {title}\n\n{body}")
}
