//! Lists, labels and deletes recorded calls.

use jiff::Timestamp;

use super::error::HistoryError;
use crate::{
    engine::{
        event::{CallEvent, EngineEvent},
        handle::Engine,
    },
    model::RecordId,
    store::{CallRecord, Database, HistoryQuery},
};

impl Engine {
    /// Returns the matching records, newest first.
    pub async fn query_history(
        &self,
        query: HistoryQuery,
    ) -> Result<Vec<CallRecord>, HistoryError> {
        self.context
            .query_store(move |database| database.query_calls(&query))
            .await
    }

    /// Returns the size of the database in bytes.
    pub async fn get_history_size(&self) -> Result<usize, HistoryError> {
        self.context
            .query_store(|database| database.get_byte_count())
            .await
    }

    /// Stars a call with `name`. An empty `name` removes the star.
    pub async fn set_star(&self, record_id: RecordId, name: String) -> Result<(), HistoryError> {
        self.context
            .query_store(move |database| database.set_star(record_id, &name))
            .await
    }

    /// Names a session, or the current session if `session_id` is `None`.
    pub async fn set_session_name(
        &self,
        session_id: Option<i64>,
        name: String,
    ) -> Result<(), HistoryError> {
        self.context
            .query_store(move |database| database.set_session_name(session_id, &name))
            .await
    }

    pub async fn delete_calls(&self, record_ids: Vec<RecordId>) -> Result<(), HistoryError> {
        // Emitted first, so that no result is evicted between the deletion and the event.
        let event = CallEvent::RecordsDeleted(record_ids.clone());
        self.context.emit_event(EngineEvent::Call(event));
        self.context
            .query_store(move |database| database.delete_calls(&record_ids))
            .await
    }

    /// Makes the data of deleted calls unreadable in the store's files. Its duration is
    /// proportional to the size of the store.
    pub async fn erase_deleted_data(&self) -> Result<(), HistoryError> {
        self.context.query_store(Database::erase_deleted_data).await
    }

    /// Returns the calls that started before `cutoff` and are neither starred nor in progress.
    pub async fn find_prunable_calls(
        &self,
        cutoff: Timestamp,
        server_name: Option<String>,
    ) -> Result<Vec<RecordId>, HistoryError> {
        self.context
            .query_store(move |database| {
                database.find_prunable_calls(cutoff, server_name.as_deref())
            })
            .await
    }
}
