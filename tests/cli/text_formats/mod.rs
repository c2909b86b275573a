//! Table detection in every text format.

mod fixtures;
mod round_trip;
mod scaling;

use std::sync::Arc;

use mcpdesk::{
    model::SharedJson,
    result::{CallResult, Page, ParseOptions},
};
use serde_json::{Value, json};

fn build_blocks_result(texts: &[impl AsRef<str>]) -> Value {
    let blocks: Vec<Value> = texts
        .iter()
        .map(|text| json!({"type": "text", "text": text.as_ref()}))
        .collect();
    json!({"content": blocks})
}

/// Parses `results` as the pages of one call, in which the first page sets the layout.
fn parse_pages(results: &[Value], options: ParseOptions<'_>) -> CallResult {
    let mut result = CallResult::default();
    for page in results {
        let layout = result
            .pages
            .first()
            .and_then(|first_page| first_page.get_layout());
        let options = ParseOptions {
            layout: layout.as_ref(),
            ..options
        };
        let page = Page::parse(SharedJson::parse(page.to_string()).unwrap(), &options);
        result.push_page(Arc::new(page));
    }
    result
}
