//! The wire log of a server: a list of entries above a preview of the selected one.

use std::{fmt::Write, sync::Arc};

use ratatui::layout::{Margin, Position, Rect};
use regex::Regex;

use crate::{
    engine::Connection,
    model::{Json, SharedJson, WireEntry, WireEntryKind, WireLog, redaction::ExportRedactor, text},
    table::RowFilter,
    tui::{
        action::{Action, KeyContext},
        component::{Component, Hint, SharedState, build_navigation_contexts, build_pane_hints},
        effect::Effect,
        message::{Export, ExportMessage, ExportSource},
        theme::StyleRole,
        widgets::{FocusState, ListCursor, RenderContext, split_off_bottom},
    },
};

/// A body is pretty-printed if it has fewer bytes than this for each row of the preview.
const MAX_PRETTY_BYTES_PER_ROW: usize = 20;

struct WireFilter {
    text: String,
    pattern: Regex,
}

impl WireFilter {
    fn is_match(&self, entry: &WireEntry) -> bool {
        let texts = [entry.kind.get_label(), &entry.summary, &entry.body];
        texts.iter().any(|text| self.pattern.is_match(text))
    }
}

pub(crate) struct WirePane {
    wire_log: WireLog,
    /// The entries that match the filter, oldest first.
    entries: Vec<Arc<WireEntry>>,
    total_entry_count: usize,
    filter: Option<WireFilter>,
    cursor: ListCursor,
}

impl WirePane {
    pub(crate) fn new_boxed(connection: &Arc<Connection>) -> Box<dyn Component> {
        Box::new(Self {
            wire_log: connection.wire_log.clone(),
            entries: Vec::new(),
            total_entry_count: 0,
            filter: None,
            cursor: ListCursor::default(),
        })
    }

    /// Finds the response to the request `entry`, or the request of the response `entry`.
    fn find_paired_index(&self, entry: &WireEntry) -> Option<usize> {
        self.entries.iter().position(|other| {
            get_request_number(entry) == Some(other.number)
                || get_request_number(other) == Some(entry.number)
        })
    }

    /// Formats the entries that match the filter as JSON lines.
    fn format_entries(&self) -> String {
        let redactor = ExportRedactor::default();
        for entry in &self.entries {
            redactor.collect_credentials(&entry.body);
        }
        let mut output = String::new();
        for entry in &self.entries {
            let elapsed_milliseconds = u64::try_from(entry.elapsed.as_millis()).unwrap_or(u64::MAX);
            let line = Json::from_members([
                ("number", (entry.number as u64).into()),
                ("at_ms", elapsed_milliseconds.into()),
                ("kind", entry.kind.as_str().into()),
                ("summary", redactor.redact(&entry.summary).into()),
                (
                    "answers",
                    get_request_number(entry).map(|number| number as u64).into(),
                ),
                ("size", (entry.original_size as u64).into()),
                ("cut", Json::Bool(entry.is_truncated())),
                ("body", redactor.redact(&entry.body).into()),
            ]);
            let _ = writeln!(output, "{line}");
        }
        output
    }

    fn format_entry_count(&self) -> String {
        let visible_count = text::format_number(self.entries.len());
        let total_count = text::format_number(self.total_entry_count);
        match &self.filter {
            Some(filter) => format!(" {visible_count} of {total_count} · /{}", filter.text),
            None => format!(" {visible_count} of {total_count}"),
        }
    }
}

fn get_request_number(entry: &WireEntry) -> Option<usize> {
    entry.request_link.map(|(request_number, _)| request_number)
}

fn get_body_or_summary(entry: &WireEntry) -> &str {
    if entry.body.is_empty() {
        &entry.summary
    } else {
        &entry.body
    }
}

fn format_truncation_suffix(entry: &WireEntry) -> String {
    if !entry.is_truncated() {
        return String::new();
    }
    let stored_size = text::format_bytes(entry.body.len());
    let original_size = text::format_bytes(entry.original_size);
    format!(" · only the first {stored_size} of {original_size}")
}

fn render_entry(context: &mut RenderContext<'_>, row: Rect, entry: &WireEntry) {
    let size = text::format_bytes(entry.original_size);
    let suffix = match entry.request_link {
        Some((request_number, latency)) => {
            format!(
                "answers {request_number} in {} · {size} ",
                text::format_duration(latency)
            )
        }
        None => format!("{size} "),
    };
    let row = context.draw_text_right(row, StyleRole::Muted, &suffix);
    let kind_role = match entry.kind {
        WireEntryKind::Sent => StyleRole::Accent,
        WireEntryKind::Received => StyleRole::Success,
        WireEntryKind::Stderr | WireEntryKind::Note => StyleRole::Warning,
        WireEntryKind::Http | WireEntryKind::OAuth | WireEntryKind::Log => StyleRole::Muted,
    };
    let prefix = format!("{:>5} {:>8.3} ", entry.number, entry.elapsed.as_secs_f64());
    let spans = [
        (StyleRole::Muted, prefix.into()),
        (kind_role, format!("{:<7}", entry.kind.get_label()).into()),
        (StyleRole::Text, entry.summary.as_str().into()),
    ];
    context.draw_line(row, &spans);
}

fn render_preview(context: &mut RenderContext<'_>, area: Rect, entry: &WireEntry) {
    let title = [
        (StyleRole::Heading, entry.summary.as_str().into()),
        (StyleRole::Muted, format_truncation_suffix(entry).into()),
    ];
    let mut body_area = context
        .draw_border(area, &title, FocusState::Unfocused)
        .inner(Margin::new(1, 0));
    if entry.body.len() < usize::from(body_area.height) * MAX_PRETTY_BYTES_PER_ROW
        && let Ok(json) = SharedJson::parse(entry.body.as_str())
    {
        let pretty_body = json.as_json_ref().to_pretty_string();
        context.draw_paragraph(&mut body_area, StyleRole::Text, &pretty_body, usize::MAX);
    } else {
        context.draw_paragraph(&mut body_area, StyleRole::Text, &entry.body, usize::MAX);
    }
}

impl Component for WirePane {
    fn get_key_contexts(&self) -> Vec<KeyContext> {
        build_navigation_contexts(&[KeyContext::Wire])
    }

    fn get_hints(&self, _: SharedState<'_>) -> Vec<Hint> {
        build_pane_hints(&[
            Action::Open,
            Action::Filter,
            Action::GoToPairedEntry,
            Action::CopyEntry,
            Action::ExportWire,
        ])
    }

    fn render(
        &self,
        context: &mut RenderContext<'_>,
        mut area: Rect,
        focus: FocusState,
        _: SharedState<'_>,
    ) {
        if let Some(entry) = self.entries.get(self.cursor.index) {
            let preview_height = usize::from(area.height) * 2 / 5;
            render_preview(context, split_off_bottom(&mut area, preview_height), entry);
        }
        let title = [
            (StyleRole::Heading, "Wire".into()),
            (StyleRole::Muted, self.format_entry_count().into()),
        ];
        let mut list_area = context.draw_border(area, &title, focus);
        for (index, row) in self.cursor.iter_visible_rows(list_area, self.entries.len()) {
            render_entry(context, row, &self.entries[index]);
            if index == self.cursor.index {
                context.highlight_row(row, focus);
            }
        }
        if self.entries.is_empty() {
            context.draw_paragraph(&mut list_area, StyleRole::Muted, " Nothing to show yet.", 1);
        }
    }

    fn handle_action(&mut self, action: Action, _: SharedState<'_>) -> Effect {
        match (action, self.entries.get(self.cursor.index)) {
            (Action::Open, Some(entry)) => {
                let title = format!("{}{}", entry.summary, format_truncation_suffix(entry));
                let body = get_body_or_summary(entry);
                Effect::inspect_value(&title, body.parse().unwrap_or_else(|_| body.into()))
            }
            (Action::CopyEntry, Some(entry)) => {
                let description = format!("the entry{}", format_truncation_suffix(entry));
                Effect::copy_text(get_body_or_summary(entry).to_owned(), &description)
            }
            (Action::GoToPairedEntry, Some(entry)) => {
                let Some(index) = self.find_paired_index(entry) else {
                    return Effect::ShowWarning("No listed entry is paired with this one.".into());
                };
                self.cursor.index = index;
                Effect::Handled
            }
            (Action::ExportWire, _) => {
                let source = ExportSource::Text(self.format_entries());
                let export = Export::new("the wire log", "wire.jsonl", source);
                Effect::emit_message(ExportMessage::PromptForPath(export))
            }
            _ => Effect::from_handled(self.cursor.move_cursor(action, self.entries.len())),
        }
    }

    fn handle_click(&mut self, position: Position, _: SharedState<'_>) -> Effect {
        Effect::from_handled(self.cursor.handle_click(position, self.entries.len()))
    }

    fn set_filter(&mut self, text: &str, _: SharedState<'_>) -> Effect {
        self.filter = RowFilter::compile_search_pattern(text).map(|pattern| WireFilter {
            text: text.to_owned(),
            pattern,
        });
        self.refresh_data();
        Effect::Handled
    }

    /// A cursor on the last entry follows new entries. Any other cursor stays on its entry.
    fn refresh_data(&mut self) {
        let is_following = self.cursor.index + 1 >= self.entries.len();
        let selected_number = if is_following {
            usize::MAX
        } else {
            self.entries[self.cursor.index].number
        };
        self.entries = self.wire_log.get_entries();
        self.total_entry_count = self.wire_log.get_entry_count();
        if let Some(filter) = &self.filter {
            self.entries.retain(|entry| filter.is_match(entry));
        }
        let index = self
            .entries
            .partition_point(|entry| entry.number < selected_number);
        self.cursor.move_to(index, self.entries.len());
    }
}
