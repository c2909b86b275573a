//! The messages above a call's result: errors, notices, the next step, and the text and fields that
//! the result view does not display.

use ratatui::layout::Rect;

use crate::{
    engine::CallState,
    model::{CallStatus, SharedJson, redaction::Redactor, text},
    profile::is_page_specific_line,
    result::{CallResult, ContentKind, Page},
    tui::{
        action::Action,
        keymap::Keymap,
        panes::result::{ResultView, ViewMode},
        theme::StyleRole,
        widgets::RenderContext,
    },
};

/// A field is displayed as a message of its own if it has more bytes than this, and a space within
/// its first [`SENTENCE_PROBE_WIDTH`] columns.
const MAX_SHORT_FIELD_BYTES: usize = 32;
const SENTENCE_PROBE_WIDTH: usize = 20;
const MAX_SHORT_VALUE_WIDTH: usize = 40;
const MAX_LONG_VALUE_WIDTH: usize = 400;
// These limits keep the cost of a frame independent of the length of the surrounding text.
const MAX_SURROUNDING_BYTES: usize = 4000;
const MAX_SURROUNDING_LINES: usize = 20;
const MAX_SURROUNDING_WIDTH: usize = 2000;

/// The messages of one frame, most urgent first.
#[derive(Default)]
pub(super) struct CallNotices {
    messages: Vec<(StyleRole, String)>,
}

impl CallNotices {
    pub(super) fn new(
        state: &CallState,
        result: Option<&CallResult>,
        view: &ResultView,
        redactor: &Redactor,
        keymap: &Keymap,
    ) -> Self {
        let mut messages = Self::default();
        messages.add_reasons(state, result);
        for notice in &state.detail.notices {
            messages.add_warning(notice);
        }
        for notice in result.map_or_default(CallResult::get_notices) {
            messages.add_warning(&notice.to_string());
        }
        if let Some((_, table)) = result.and_then(|result| view.get_table_view(result))
            && let Some(warning) = table.format_column_limit_warning()
        {
            messages.add_warning(&warning);
        }
        if let Some(next_step) = format_next_step(state, redactor, keymap) {
            messages.add_message(StyleRole::Accent, next_step);
        }
        let result = result.filter(|result| !result.pages.is_empty());
        if let Some(result) = result {
            messages.add_result_context(state, result, view.get_mode());
        }
        if let Some(timeline) = state.format_timeline() {
            messages.add_message(StyleRole::Muted, timeline);
        }
        if result.is_some()
            && let Some(note) = &state.detail.inference_note
        {
            messages.add_message(StyleRole::Muted, note.clone());
        }
        messages
    }

    fn add_message(&mut self, style_role: StyleRole, message: String) {
        self.messages.push((style_role, message));
    }

    fn add_warning(&mut self, warning: &str) {
        self.add_message(StyleRole::Warning, format!("! {warning}"));
    }

    /// Adds the reasons for a failed or incomplete call, unless the result itself is the error.
    fn add_reasons(&mut self, state: &CallState, result: Option<&CallResult>) {
        let last_page = result.and_then(|result| result.pages.last());
        let is_error_in_result = last_page.is_some_and(|page| page.is_error)
            && state.detail.incomplete_reasons.is_empty();
        if !is_error_in_result
            && state.status != CallStatus::Pending
            && let Some(reasons) = state.describe_reasons()
        {
            let message = format!("{} {reasons}", state.status.get_symbol());
            self.add_message(StyleRole::from_status(state.status), message);
        }
    }

    fn add_result_context(&mut self, state: &CallState, result: &CallResult, mode: ViewMode) {
        let (Some(first_page), Some(last_page)) = (result.pages.first(), result.pages.last())
        else {
            return;
        };
        if let Some(initial_response) = &state.initial_response {
            let values = format_values_missing_from(last_page, initial_response);
            if !values.is_empty() {
                self.add_message(StyleRole::Text, format!("First response: {values}"));
            }
        }
        if matches!(mode, ViewMode::Table | ViewMode::Tree) {
            self.add_surrounding_text(&first_page.surrounding_text, result.pages.len());
        }
        if mode == ViewMode::Table && result.get_content_kind() == ContentKind::Table {
            self.add_fields(first_page, &result.get_current_fields(state.status));
        }
    }

    /// Adds the lines of `surrounding_text` that no earlier message contains.
    fn add_surrounding_text(&mut self, surrounding_text: &str, page_count: usize) {
        let is_new = |line: &&str| {
            let line = line.trim();
            !line.is_empty()
                && !self
                    .messages
                    .iter()
                    .any(|(_, message)| message.contains(line))
        };
        let prefix =
            &surrounding_text[..surrounding_text.floor_char_boundary(MAX_SURROUNDING_BYTES)];
        let lines: Vec<&str> = prefix
            .lines()
            .take(MAX_SURROUNDING_LINES)
            .filter(is_new)
            // A line such as "Showing 1-3 of 5" is wrong above a merged table.
            .filter(|line| page_count == 1 || !is_page_specific_line(line))
            .collect();
        if !lines.is_empty() {
            let message =
                text::truncate_to_width(&lines.join(" · "), MAX_SURROUNDING_WIDTH).into_owned();
            self.add_message(StyleRole::Text, message);
        }
    }

    /// Adds the fields beside the rows: a message for each sentence, and one for all short values.
    fn add_fields(&mut self, first_page: &Page, current_fields: &[&(String, SharedJson)]) {
        for (_, value) in &first_page.fields {
            if is_sentence(value) {
                let sentence = value.as_json_ref().get_preview(MAX_LONG_VALUE_WIDTH);
                self.add_message(StyleRole::Text, sentence.into_owned());
            }
        }
        let short_fields: Vec<String> = current_fields
            .iter()
            .filter(|(_, value)| !value.as_json_ref().is_null() && !is_sentence(value))
            .map(|(name, value)| {
                let preview = value.as_json_ref().get_preview(MAX_SHORT_VALUE_WIDTH);
                format!(
                    "{name} {}",
                    text::truncate_to_width(&preview, MAX_SHORT_VALUE_WIDTH)
                )
            })
            .collect();
        if !short_fields.is_empty() {
            self.add_message(StyleRole::Muted, short_fields.join(" · "));
        }
    }

    /// Renders the messages in at most `max_height` rows, which it removes from the top of `area`.
    pub(super) fn render(
        &self,
        context: &mut RenderContext<'_>,
        area: &mut Rect,
        max_height: usize,
    ) {
        let mut available_height = max_height;
        for (index, (style_role, message)) in self.messages.iter().enumerate() {
            // A message leaves one row for each message after it.
            let remaining_count = self.messages.len() - index - 1;
            let max_rows = match style_role {
                StyleRole::Muted => 1,
                _ => available_height.saturating_sub(remaining_count).max(1),
            };
            let previous_height = area.height;
            context.draw_paragraph(area, *style_role, message, max_rows.min(available_height));
            available_height -= usize::from(previous_height - area.height);
        }
    }
}

fn is_sentence(value: &SharedJson) -> bool {
    let value = value.as_json_ref();
    value.is_scalar()
        && value.get_source().len() > MAX_SHORT_FIELD_BYTES
        && value.get_preview(SENTENCE_PROBE_WIDTH).contains(' ')
}

/// Names the key that continues an idle call, if one does.
fn format_next_step(state: &CallState, redactor: &Redactor, keymap: &Keymap) -> Option<String> {
    if state.is_active() {
        return None;
    }
    if state.status == CallStatus::Running {
        let key = keymap.get_key_label(Action::NextPage);
        let run_ids = redactor.redact(state.format_run_ids());
        return Some(format!("{key} resumes polling. {run_ids}"));
    }
    if state.detail.reason.is_some() && state.detail.next_page.is_some() {
        return Some(format!(
            "{} retries the page.",
            keymap.get_key_label(Action::NextPage)
        ));
    }
    let follow_up = state.detail.follow_up.as_ref()?;
    Some(format!(
        "{}: {}",
        keymap.get_key_label(Action::FollowUp),
        follow_up.label
    ))
}

/// Formats the values of a run's first response that its latest response does not have.
fn format_values_missing_from(latest: &Page, initial: &Page) -> String {
    if initial.data.is_none() {
        return text::truncate_to_width(&initial.to_text(), MAX_LONG_VALUE_WIDTH).into_owned();
    }
    let is_repeated = |name: &String, value: &SharedJson| {
        latest.fields.iter().any(|(latest_name, latest_value)| {
            latest_name == name
                && (latest_value.as_json_ref().get_source() == value.as_json_ref().get_source()
                    || name.ends_with("status"))
        })
    };
    let values: Vec<String> = initial
        .fields
        .iter()
        .filter(|(name, value)| !value.as_json_ref().is_null() && !is_repeated(name, value))
        .map(|(name, value)| {
            format!(
                "{name} {}",
                value.as_json_ref().get_preview(MAX_LONG_VALUE_WIDTH)
            )
        })
        .collect();
    values.join(" · ")
}
