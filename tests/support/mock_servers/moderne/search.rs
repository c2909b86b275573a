//! `codeSearch`, the find tools and `usageExamples`, which return only text.

use std::collections::HashMap;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::Value;

use super::code::{MATCHING_LINES, SourceFile, list_files};
use super::layout::Layout;
use super::organizations::Organization;
use super::tool::{
    JsonFields, MockToolResult, build_failure, build_text_result, build_violation, require_rule,
};

const DEFAULT_LIMIT: usize = 20;
const SLOW_PAGE_SIZE: usize = 5;
const TIME_BUDGET_MESSAGE: &str =
    "The time budget ran out before this page was full. Ask for the next page.";

/// A word in the query, and the warning that it triggers.
const WARNINGS: [(&str, &str); 2] = [
    (
        "uncovered",
        "The index does not cover every repository of this organization.",
    ),
    (
        "capped",
        "A file hit its match cap, so some of its matches are not shown.",
    ),
];

struct Continuation {
    tool: String,
    arguments: Value,
    offset: usize,
}

#[derive(Default)]
pub(super) struct CodeSearch {
    cursors: HashMap<String, Continuation>,
}

impl CodeSearch {
    pub(super) fn get_page(
        &mut self,
        tool: &str,
        organization: &Organization,
        arguments: &Value,
        layout: Layout,
    ) -> MockToolResult {
        let search = arguments.omit_fields(&["after", "save", "name"]);
        let offset = self.resolve_offset(tool, arguments, &search)?;
        let query = ["query", "method", "type"]
            .map(|name| arguments.get_string(name))
            .concat();
        let query_contains = |word: &str| query.to_lowercase().contains(word);
        let mut warnings: Vec<&str> = WARNINGS
            .iter()
            .filter(|(word, _)| query_contains(word))
            .map(|(_, text)| *text)
            .collect();
        let mut page_size = arguments.get_count("limit").unwrap_or(DEFAULT_LIMIT);
        if query_contains("slow") && offset == 0 && page_size > SLOW_PAGE_SIZE {
            page_size = SLOW_PAGE_SIZE;
            warnings.push(TIME_BUDGET_MESSAGE);
        }
        let files = find_matching_files(organization, arguments);
        let has_more = offset + page_size < files.len();
        let files: Vec<SourceFile> = files.into_iter().skip(offset).take(page_size).collect();
        check_complete(
            arguments,
            warnings
                .iter()
                .copied()
                .chain(has_more.then_some("There are further pages.")),
        )?;

        let mut lines = vec![format!("Files on this page: {}", files.len())];
        lines.extend(format_saved_note(arguments, &query));
        lines.extend(warnings.iter().map(|warning| format!("Warning: {warning}")));
        lines.extend(format_matches(&files, layout));
        if has_more {
            // Padded base64, because a trailing `=` breaks a naive `key=value` parser.
            let cursor = BASE64_STANDARD.encode(format!("cursor{:04}", self.cursors.len() + 1));
            lines.push(format!("\n{}", layout.format_field("nextCursor", &cursor)));
            self.cursors.insert(
                cursor,
                Continuation {
                    tool: tool.into(),
                    arguments: search,
                    offset: offset + page_size,
                },
            );
        }
        Ok(build_text_result(lines.join("\n")))
    }

    fn resolve_offset(
        &self,
        tool: &str,
        arguments: &Value,
        search: &Value,
    ) -> MockToolResult<usize> {
        let Some(cursor) = arguments["after"].as_str() else {
            return Ok(0);
        };
        require_rule(
            !arguments.has_field("save") && !arguments.has_field("name"),
            "`after` cannot go with `save` or `name`.",
        )?;
        let continuation = self
            .cursors
            .get(cursor)
            .ok_or_else(|| build_violation(format!("No page gave the cursor {cursor}.")))?;
        require_rule(
            continuation.tool == tool && continuation.arguments == *search,
            "With `after`, change no other argument.",
        )?;
        Ok(continuation.offset)
    }
}

/// Fails a call that set `requireComplete` if its result is incomplete.
pub(super) fn check_complete<'a>(
    arguments: &Value,
    incomplete_reasons: impl Iterator<Item = &'a str>,
) -> MockToolResult<()> {
    let incomplete_reasons: Vec<&str> = incomplete_reasons.collect();
    if arguments.is_flag_set("requireComplete") && !incomplete_reasons.is_empty() {
        return Err(build_failure(format!(
            "The answer would be incomplete. {}",
            incomplete_reasons.join(" ")
        )));
    }
    Ok(())
}

pub(super) fn format_saved_note(arguments: &Value, query: &str) -> Option<String> {
    let name = arguments["name"].as_str().unwrap_or(query);
    arguments
        .is_flag_set("save")
        .then(|| format!("Saving as the changeset \"{name}\"."))
}

pub(super) fn build_usage_examples(
    organization: &Organization,
    arguments: &Value,
    layout: Layout,
) -> Value {
    let symbol = arguments.get_string("symbol");
    let idioms = [
        ("<recv>.add(<var>)", MATCHING_LINES[2]),
        ("<recv>.add(<str>)", MATCHING_LINES[1]),
    ];
    let files = find_matching_files(organization, arguments);
    let mut lines = vec![format!("Idioms for {symbol}, most widespread first")];
    for ((idiom, line), file) in idioms
        .into_iter()
        .zip(&files)
        .take(arguments.get_count("limit").unwrap_or(usize::MAX))
    {
        lines.push(format!(
            "\n{idiom} in {} repositories",
            organization.repositories.len()
        ));
        lines.extend([
            layout.format_repository_line(file.repository),
            layout.format_file_line(file),
            file.format_numbered_line(line),
        ]);
    }
    if symbol == "java.util.List.add" {
        lines.push("\nMore than 500 files matched, and only the first 500 were examined.".into());
    }
    build_text_result(lines.join("\n"))
}

/// Every file is Java, and matches every query.
fn find_matching_files(organization: &Organization, arguments: &Value) -> Vec<SourceFile> {
    let languages = arguments.get_strings("language");
    if languages.is_empty() || languages.contains(&"java") {
        list_files(&organization.repositories)
    } else {
        Vec::new()
    }
}

fn format_matches(files: &[SourceFile], layout: Layout) -> Vec<String> {
    let mut lines = Vec::new();
    for group in files.chunk_by(|left, right| left.repository == right.repository) {
        lines.push(format!(
            "\n{}",
            layout.format_repository_line(group[0].repository)
        ));
        for file in group {
            let [first, second, third] = MATCHING_LINES.map(|line| file.format_numbered_line(line));
            lines.extend([
                layout.format_file_line(file),
                first,
                "        resolved to java.util.List".into(),
                second,
                third,
            ]);
        }
    }
    lines
}
