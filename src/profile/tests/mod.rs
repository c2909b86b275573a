//! Tests with fictional servers. Integration tests cover the built-in profiles.

mod registry;
mod rules;
mod text;

use std::sync::Arc;

use serde_json::{Value, json};

use super::{Exchange, NextPage, NextStep, PagingState, ResultAnalysis, ServerMetadata};
use crate::{
    model::{CatalogEntry, Json, Request, RequestKind},
    result::Page,
};

/// Builds metadata from a profile's text and each tool's argument schemas. An argument whose name
/// ends in `!` is required.
#[expect(
    clippy::needless_pass_by_value,
    reason = "callers pass a json! literal"
)]
pub(crate) fn build_metadata(profile: &str, tools: Value) -> ServerMetadata {
    let build_entry = |(name, arguments): (&String, &Value)| {
        let arguments = arguments.as_object().unwrap();
        let build_schema = |schema_or_type: &Value| {
            if schema_or_type.is_string() {
                json!({"type": schema_or_type})
            } else {
                schema_or_type.clone()
            }
        };
        let properties: Value = arguments
            .iter()
            .map(|(key, schema_or_type)| (key.trim_end_matches('!'), build_schema(schema_or_type)))
            .collect();
        let required: Vec<&str> = arguments
            .keys()
            .filter_map(|key| key.strip_suffix('!'))
            .collect();
        let tool = json!({"name": name, "inputSchema": {"type": "object", "properties": properties, "required": required}});
        CatalogEntry::from_definition(RequestKind::Tool, Json::from(tool).to_shared())
    };
    let mut metadata = ServerMetadata {
        profile: Some(Arc::new(toml::from_str(profile).unwrap())),
        ..ServerMetadata::default()
    };
    metadata.catalog.set_entries(
        RequestKind::Tool,
        tools.as_object().unwrap().iter().map(build_entry).collect(),
    );
    metadata
}

/// A string is a text result, and anything else is structured content.
pub(crate) fn parse_page(metadata: &ServerMetadata, request: &Request, result: Value) -> Page {
    let result = match result {
        Value::String(text) => json!({"content": [{"type": "text", "text": text}]}),
        data => json!({"structuredContent": data}),
    };
    metadata.parse_result(
        request,
        Json::from(result).to_shared(),
        &PagingState::default(),
    )
}

fn analyze_result(
    metadata: &ServerMetadata,
    tool: &str,
    arguments: Value,
    result: Value,
) -> ResultAnalysis {
    let request = Request::for_tool(tool, arguments.into());
    let page = parse_page(metadata, &request, result);
    metadata.analyze_result(Exchange {
        initial_request: &request,
        request: &request,
        page: &page,
        run: None,
        page_index: 0,
        paging: &PagingState::default(),
    })
}

fn get_next_page_arguments(analysis: ResultAnalysis) -> Option<Value> {
    if let NextStep::Page(NextPage { request, .. }) = analysis.next_step {
        Some(request.arguments.to_serde_value())
    } else {
        None
    }
}
