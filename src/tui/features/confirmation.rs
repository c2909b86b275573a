//! Builds the body of a confirmation: a warning, and every argument of the request.

use std::collections::HashMap;

use super::recent_results;
use crate::{
    form::summarize_arguments,
    model::{Json, Request, text},
    schema::redact_passwords,
    suggest::find_labels,
    table::Table,
    tui::{app::state::App, server_view::ServerView, theme::StyleRole, widgets::TextView},
};

/// Labels are looked up for at most this many values.
const MAX_LABELLED_VALUES: usize = 200;
/// A profile's warning may quote a long argument, and must not push the arguments off the screen.
const MAX_WARNING_WIDTH: usize = 280;

/// Describes `request` under the profile's warning for it, or else under `default_warning`. An id
/// is annotated with the label of its row in a recent result.
pub(super) fn describe_request(
    app: &App,
    server: &ServerView,
    request: &Request,
    default_warning: &str,
) -> TextView {
    let label_tables = recent_results::collect_recent_tables(app, server);
    build_description(app, server, request, default_warning, &label_tables)
}

/// Like [`describe_request`] without labels, since a page number or an offset may equal an id.
pub(super) fn describe_page_request(
    app: &App,
    server: &ServerView,
    request: &Request,
    default_warning: &str,
) -> TextView {
    build_description(app, server, request, default_warning, &[])
}

fn build_description(
    app: &App,
    server: &ServerView,
    request: &Request,
    default_warning: &str,
    label_tables: &[&Table],
) -> TextView {
    let schema = server.metadata.get_arguments_schema(request);
    let (arguments, _) = redact_passwords(&schema, &request.arguments);
    let request = Request {
        kind: request.kind,
        name: request.name.clone(),
        arguments: app.engine.get_redactor().redact_json(&arguments),
    };
    let annotator = ValueAnnotator::new(server, &request.arguments, label_tables);

    let mut body = TextView::default();
    let warning = match server.metadata.format_warning(&request) {
        Some(warning) => annotator.add_labels(&warning),
        None => default_warning.to_owned(),
    };
    body.push_line(
        StyleRole::Warning,
        &text::truncate_to_width(&warning, MAX_WARNING_WIDTH),
    );
    let annotate = |name: Option<&str>, value: &Json| annotator.annotate_value(name, value);
    if let Some(summary) = summarize_arguments(&request.arguments, annotate) {
        for line in summary {
            push_annotated_line(&mut body, &line.text, line.annotation);
        }
        body.push_line(StyleRole::Text, "");
        body.push_line(StyleRole::Text, "In full:");
    }
    for line in request.arguments.to_pretty_string().lines() {
        push_annotated_line(
            &mut body,
            line,
            annotator.annotate_json_line(line, &request.arguments),
        );
    }
    body
}

fn push_annotated_line(body: &mut TextView, line: &str, annotation: Option<String>) {
    body.push_line(StyleRole::Text, line);
    if let Some(annotation) = annotation {
        body.append_text(
            StyleRole::Accent,
            &format!("  {}", text::sanitize_line(&annotation)),
        );
    }
}

/// Annotates argument values with their labels, and marks the pinned ones.
struct ValueAnnotator<'a> {
    server: &'a ServerView,
    /// The strings and numbers in the arguments.
    values: Vec<Json>,
    /// By the text of a value.
    labels: HashMap<String, String>,
}

impl<'a> ValueAnnotator<'a> {
    fn new(server: &'a ServerView, arguments: &Json, label_tables: &[&Table]) -> Self {
        let mut values = Vec::new();
        arguments.visit_scalars(&mut |_, value| {
            if matches!(value, Json::String(_) | Json::Number(_))
                && values.len() < MAX_LABELLED_VALUES
            {
                values.push(value.clone());
            }
        });
        let texts = values
            .iter()
            .map(|value| value.to_text().into_owned())
            .collect();
        let labels = find_labels(texts, label_tables);
        Self {
            server,
            values,
            labels,
        }
    }

    /// `name` is the argument's name if `value` is a top-level value.
    fn annotate_value(&self, name: Option<&str>, value: &Json) -> Option<String> {
        let text = value.to_text();
        let pin = name.and_then(|name| self.server.preferences.pins.get(name));
        let is_pinned = pin.is_some_and(|pin| pin.value.to_text() == text);
        match self.labels.get(&*text) {
            Some(label) if is_pinned => Some(format!("pinned · {label}")),
            Some(label) => Some(label.clone()),
            None => is_pinned.then(|| "pinned".to_owned()),
        }
    }

    /// Annotates the value on one line of the pretty-printed `arguments`.
    fn annotate_json_line(&self, line: &str, arguments: &Json) -> Option<String> {
        let top_level_member = line
            .strip_prefix("  \"")
            .and_then(|member| member.split_once("\": "));
        let name = top_level_member.map(|(name, _)| name);
        let ends_line = |value: &&Json| {
            let prefix = line.trim_suffix(',').strip_suffix(&value.to_string());
            prefix.is_some_and(|prefix| prefix.ends_with(' '))
        };
        let value = name
            .and_then(|name| arguments.get(name))
            .or_else(|| self.values.iter().find(ends_line))?;
        self.annotate_value(name, value)
    }

    /// Appends its label to each word of `text` that has one.
    fn add_labels(&self, text: &str) -> String {
        let add_label = |word: &str| match self.labels.get(word) {
            Some(label) => format!("{word} ({label})"),
            None => word.to_owned(),
        };
        text.split(' ').map(add_label).collect::<Vec<_>>().join(" ")
    }
}
