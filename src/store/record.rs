//! A row of the `calls` table, and the filter that selects such rows.

use std::time::Duration;

use jiff::Timestamp;
use rusqlite::{Connection, Params, Row};
use serde::de::DeserializeOwned;

use super::{database::Database, error::Result};
use crate::model::{CallStatus, RecordId, Request};

const SELECT_CALLS_SQL: &str = "SELECT calls.*, sessions.name AS session_name FROM calls JOIN sessions ON sessions.id = session";

#[derive(Debug, Clone, PartialEq)]
pub struct CallRecord {
    pub id: RecordId,
    pub session_id: i64,
    pub session_name: Option<String>,
    /// The server's name.
    pub server: String,
    pub request: Request,
    pub status: CallStatus,
    pub started_at: Timestamp,
    pub duration: Option<Duration>,
    pub row_count: Option<usize>,
    /// The name that the user starred the call with.
    pub star: Option<String>,
    /// The engine's `CallDetail` as JSON, which the store does not interpret.
    pub detail: String,
    /// Whether a live process waits for the call or polls its run.
    pub is_watched: bool,
}

#[derive(Debug, Clone, PartialEq, Default)]
pub struct HistoryQuery {
    /// The server's name.
    pub server: Option<String>,
    pub session_id: Option<i64>,
    pub request_name: Option<String>,
    /// A phrase to find in the tool name, the arguments, the star or the result. Its last word may
    /// be a prefix.
    pub search: String,
    pub is_starred_only: bool,
    /// Selects only calls with a lower id.
    pub before_id: Option<RecordId>,
    pub limit: usize,
}

/// Updates the columns that change during a call. Returns `false` if the call was deleted.
pub(super) fn update_call_row(
    connection: &Connection,
    record: &CallRecord,
    watcher_session_id: Option<i64>,
) -> Result<bool> {
    let duration_ms = record
        .duration
        .and_then(|duration| i64::try_from(duration.as_millis()).ok());
    let row_count = record.row_count.and_then(|count| i64::try_from(count).ok());
    let sql = "UPDATE calls SET status = ?, took_ms = ?, row_count = ?, detail = ?, watcher = ? WHERE id = ?";
    let params = (
        record.status.as_str(),
        duration_ms,
        row_count,
        &record.detail,
        watcher_session_id,
        record.id.0,
    );
    Ok(connection.prepare_cached(sql)?.execute(params)? > 0)
}

/// Parses a status or a request kind from its serde name.
fn parse_variant<T: DeserializeOwned>(name: String) -> Option<T> {
    serde_json::from_value(name.into()).ok()
}

impl Database {
    /// Returns this process's session id if it watches `record`.
    pub(super) fn get_watcher_session(&mut self, record: &CallRecord) -> Result<Option<i64>> {
        if !record.is_watched {
            return Ok(None);
        }
        self.get_or_create_session().map(Some)
    }

    /// Selects the records that match `conditions`, the text after `WHERE`.
    pub(super) fn select_calls(
        &self,
        conditions: &str,
        params: impl Params,
    ) -> Result<Vec<CallRecord>> {
        let sql = format!("{SELECT_CALLS_SQL} WHERE {conditions}");
        let mut statement = self.connection.prepare_cached(&sql)?;
        let records = statement.query_map(params, |row| self.parse_call_row(row))?;
        Ok(records.collect::<rusqlite::Result<_>>()?)
    }

    fn parse_call_row(&self, row: &Row<'_>) -> rusqlite::Result<CallRecord> {
        let mut status = parse_variant(row.get("status")?).unwrap_or(CallStatus::Unknown);
        let watcher_session_id: Option<i64> = row.get("watcher")?;
        let is_watched = status.is_active()
            && watcher_session_id.is_some_and(|session_id| self.is_session_alive(session_id));
        // The process that sent the request ended before the response arrived.
        if status == CallStatus::Pending && !is_watched {
            status = CallStatus::Unknown;
        }
        let arguments: String = row.get("arguments")?;
        let duration_ms: Option<i64> = row.get("took_ms")?;
        let row_count: Option<i64> = row.get("row_count")?;
        Ok(CallRecord {
            id: RecordId(row.get("id")?),
            session_id: row.get("session")?,
            session_name: row.get("session_name")?,
            server: row.get("server")?,
            request: Request {
                kind: parse_variant(row.get("kind")?).unwrap_or_default(),
                name: row.get("name")?,
                arguments: arguments.parse().unwrap_or_default(),
            },
            status,
            started_at: Timestamp::from_millisecond(row.get("started_ms")?).unwrap_or_default(),
            duration: duration_ms
                .and_then(|milliseconds| milliseconds.try_into().ok())
                .map(Duration::from_millis),
            row_count: row_count.and_then(|count| count.try_into().ok()),
            star: row.get("star")?,
            detail: row.get("detail")?,
            is_watched,
        })
    }
}
