//! Converts recorded calls to documents: a summary, a comparison, a session export and a flow.

use std::io::{self, Write};

use super::{
    error::HistoryError,
    loading::{parse_initial_response, parse_pages},
};
use crate::{
    engine::{call::Call, handle::Engine},
    flow::{self, RecordedCall},
    model::{
        Json, RecordId, SideEffect,
        redaction::{ExportRedactor, is_credential_name},
        text,
    },
    result::{compare_results, write_result},
    store::{CallRecord, HistoryQuery},
    table::{Difference, OutputFormat, Table},
};

/// Returns a record as the JSON object that `history` outputs.
pub fn summarize_call(record: &CallRecord) -> Json {
    let duration_ms = record
        .duration
        .and_then(|duration| u64::try_from(duration.as_millis()).ok());
    Json::from_members([
        ("id", Json::Number(record.id.to_string())),
        ("session", Json::Number(record.session_id.to_string())),
        ("server", record.server.trim().into()),
        ("tool", record.request.name.as_str().into()),
        ("arguments", record.request.arguments.clone()),
        ("status", record.status.as_str().into()),
        ("kind", record.request.kind.as_str().into()),
        ("started", record.started_at.to_string().into()),
        ("duration_ms", duration_ms.into()),
        ("rows", record.row_count.map(|count| count as u64).into()),
        ("star", record.star.clone().into()),
        ("session_name", record.session_name.clone().into()),
    ])
}

impl Engine {
    /// Returns the differences between two calls' tools, arguments, statuses and results.
    pub async fn compare_calls(
        &self,
        old_id: RecordId,
        new_id: RecordId,
    ) -> Result<Vec<Difference>, HistoryError> {
        let (old_call, new_call) =
            futures::future::try_join(self.load_call(old_id), self.load_call(new_id)).await?;
        Ok(tokio::task::spawn_blocking(move || find_differences(&old_call, &new_call)).await?)
    }

    /// Writes a session's calls and results, and returns the number of calls. Any `format` other
    /// than markdown yields JSON lines.
    pub async fn export_session(
        &self,
        session_id: i64,
        format: OutputFormat,
        output: &mut impl Write,
    ) -> Result<usize, HistoryError> {
        let query = HistoryQuery {
            session_id: Some(session_id),
            limit: usize::MAX,
            ..HistoryQuery::default()
        };
        let records = self.query_history(query).await?;
        let call_count = records.len();
        if call_count == 0 {
            return Err(HistoryError::SessionNotFound { session_id });
        }
        // Shared by the calls, since a later one may repeat a credential that an earlier one names.
        let redactor = ExportRedactor::default();
        for mut record in records.into_iter().rev() {
            let mut call = self.load_call(record.id).await?;
            self.redact_for_export(&mut call, &redactor);
            if format == OutputFormat::Markdown {
                write_markdown(&call, output)?;
            } else {
                record.request = call.state.request.clone();
                write_json_line(&record, &call, output)?;
            }
        }
        Ok(call_count)
    }

    fn redact_for_export(&self, call: &mut Call, redactor: &ExportRedactor) {
        collect_credentials(call, redactor);
        let Call { state, result } = call;
        let arguments = redactor.redact_document(&state.request.arguments.to_shared());
        state.request.arguments = arguments.as_json_ref().into();
        for reason in state
            .detail
            .reason
            .iter_mut()
            .chain(&mut state.detail.incomplete_reasons)
        {
            *reason = redactor.redact(reason);
        }
        let metadata = self.get_call_metadata(state);
        let redacted_results = result
            .pages
            .iter()
            .map(|page| redactor.redact_document(&page.result));
        *result = parse_pages(&metadata, state, redacted_results);
        if let Some(page) = state.initial_response.take() {
            let redacted_result = redactor.redact_document(&page.result);
            state.initial_response =
                Some(parse_initial_response(&metadata, state, redacted_result));
        }
    }

    /// Returns the text of a flow that repeats these calls, oldest first.
    pub async fn record_flow(&self, mut record_ids: Vec<RecordId>) -> Result<String, HistoryError> {
        record_ids.sort_unstable();
        let loads = record_ids
            .iter()
            .map(|record_id| self.load_call(*record_id));
        let calls = futures::future::try_join_all(loads).await?;
        let server_name = &calls
            .first()
            .ok_or(HistoryError::EmptyFlow)?
            .state
            .server_name;
        if calls
            .iter()
            .any(|call| call.state.server_name != *server_name)
        {
            return Err(HistoryError::MixedServers);
        }
        let recorded_calls: Vec<RecordedCall<'_>> = calls
            .iter()
            .zip(record_ids)
            .map(|(call, record_id)| self.build_recorded_call(call, record_id))
            .collect();
        Ok(flow::record_flow(server_name, &recorded_calls))
    }

    fn build_recorded_call<'a>(&self, call: &'a Call, record_id: RecordId) -> RecordedCall<'a> {
        let state = &call.state;
        let side_effect = self
            .get_call_metadata(state)
            .get_request_side_effect(&state.request);
        RecordedCall {
            record_id,
            request: self.remove_idempotency_key(state, &state.request),
            is_read_only: state.detail.is_read_only || side_effect == SideEffect::ReadOnly,
            initial_response: state.initial_response.as_deref(),
            origins: &state.detail.origins,
            status: state.status,
            result: &call.result,
            run_ids: &state.detail.run_ids,
            // The final result of a run comes from the status tool, which has another schema.
            has_output_schema: state.detail.has_output_schema && state.detail.timeline.is_empty(),
        }
    }
}

fn find_differences(old_call: &Call, new_call: &Call) -> Vec<Difference> {
    let summarize = |call: &Call| {
        Json::from_members([
            ("tool", call.state.request.name.as_str().into()),
            ("arguments", call.state.request.arguments.clone()),
            ("status", call.state.status.get_label().into()),
        ])
    };
    let mut differences =
        Difference::compare_values("", &summarize(old_call), &summarize(new_call));
    differences.extend(compare_results(&old_call.result, &new_call.result));
    differences
}

fn collect_credentials(call: &Call, redactor: &ExportRedactor) {
    redactor.collect_credentials(&call.state.request.arguments.to_string());
    for page in call.result.pages.iter().chain(&call.state.initial_response) {
        redactor.collect_credentials(page.result.as_json_ref().get_source());
    }
    for table in &call.result.tables {
        collect_column_credentials(table, redactor);
    }
}

/// In CSV and markdown, a credential's name is in the header rather than next to its value.
fn collect_column_credentials(table: &Table, redactor: &ExportRedactor) {
    for column_index in 0..table.columns.len() {
        if !is_credential_name(table.get_column_key(column_index)) {
            continue;
        }
        for value in (0..table.len())
            .filter_map(|row_index| table.get_cell(row_index, column_index)?.as_str())
        {
            redactor.add_credential(&value);
        }
    }
}

/// Writes the summary with the results as further members. The results are not parsed, so their
/// numbers and keys stay verbatim.
fn write_json_line(record: &CallRecord, call: &Call, output: &mut impl Write) -> io::Result<()> {
    let summary = summarize_call(record).to_string();
    write!(output, "{},", summary.trim_suffix('}'))?;
    if let Some(page) = &call.state.initial_response {
        let json = page.result.as_json_ref().to_compact_string();
        write!(output, "\"initial_response\":{json},")?;
    }
    write!(output, "\"results\":[")?;
    for (index, page) in call.result.pages.iter().enumerate() {
        if index > 0 {
            write!(output, ",")?;
        }
        write!(output, "{}", page.result.as_json_ref().to_compact_string())?;
    }
    writeln!(output, "]}}")
}

fn write_markdown(call: &Call, output: &mut impl Write) -> io::Result<()> {
    let state = &call.state;
    let name = text::sanitize_line(&state.request.name);
    writeln!(output, "## {} {name}\n", state.format_id())?;
    let description = format!(
        "{} · {} · {}{}",
        state.server_name.trim(),
        text::format_local_time(state.started_at),
        state.describe_status(),
        state
            .describe_reasons()
            .map_or_default(|reasons| format!(": {reasons}"))
    );
    writeln!(output, "{}\n", text::sanitize_line(&description))?;
    let arguments = state.request.arguments.to_pretty_string();
    writeln!(
        output,
        "```json\n{}\n```\n",
        text::sanitize_text(&arguments)
    )?;
    if let Some(page) = &state.initial_response {
        let response = page.to_compact_text();
        writeln!(
            output,
            "First response:\n\n````\n{}\n````\n",
            text::sanitize_text(&response)
        )?;
    }
    write_result(&call.result, None, OutputFormat::Markdown, output)?;
    writeln!(output)
}
