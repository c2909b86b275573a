//! `readFile`: a range of a file's lines, with a message if more lines follow.

use serde_json::Value;

use super::code::list_files;
use super::layout::Layout;
use super::organizations::Organization;
use super::tool::{JsonFields, MockToolResult, build_failure, build_text_result, require_rule};

const MAX_LINES: usize = 2000;

pub(super) fn read_file_range(
    organization: &Organization,
    arguments: &Value,
    layout: Layout,
) -> MockToolResult {
    let repository_argument = &arguments["repository"];
    let path = arguments.get_string("path");
    let repository = organization
        .repositories
        .iter()
        .find(|repository| repository.matches_argument(repository_argument));
    let repository = *repository.ok_or_else(|| {
        build_failure(format!(
            "{} has no repository {repository_argument}.",
            organization.id
        ))
    })?;
    if arguments.has_field("commit") && arguments["commit"] != repository.commit {
        return Err(build_failure(format!(
            "The index does not hold that commit of {}.",
            repository.path
        )));
    }
    let file = list_files(&[repository])
        .into_iter()
        .find(|file| file.get_path() == path);
    let file =
        file.ok_or_else(|| build_failure(format!("{} has no file {path}.", repository.path)))?;

    let from = arguments.get_count("from").unwrap_or(1);
    let line_count = file.get_line_count();
    let to = arguments.get_count("to").unwrap_or(usize::MAX);
    require_rule(from <= to, "`to` must not come before `from`.")?;
    if from > line_count {
        return Err(build_failure(format!(
            "The file ends at line {line_count}."
        )));
    }
    let requested_last_line = to.min(line_count);
    let last_line = requested_last_line.min(from + MAX_LINES - 1);
    let mut lines = vec![
        layout.format_repository_line(repository),
        layout.format_file_line(&file),
    ];
    lines.extend((from..=last_line).map(|line| file.format_numbered_line(line)));
    if last_line < requested_last_line {
        let next_argument = layout.format_field("from", &(last_line + 1).to_string());
        lines.push(format!(
            "\nThe file has {line_count} lines. To read on, call again with {next_argument}"
        ));
    }
    Ok(build_text_result(lines.join("\n")))
}
