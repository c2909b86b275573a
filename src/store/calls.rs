//! Inserts, updates and deletes calls, and assigns each unfinished run to one process.

use jiff::Timestamp;
use rusqlite::{Transaction, TransactionBehavior, named_params};

use super::{
    database::Database,
    error::{DatabaseError, Result},
    record::{CallRecord, update_call_row},
    word_index::{IndexKey, index_text},
};
use crate::model::RecordId;

impl Database {
    /// Inserts a call in this process's session, and returns its new id.
    pub fn insert_call(&mut self, record: &CallRecord) -> Result<RecordId> {
        let session_id = self.get_or_create_session()?;
        let request = &record.request;
        let arguments = request.arguments.to_string();
        let transaction = self.connection.transaction()?;
        transaction.execute(
            "INSERT INTO calls (session, watcher, server, kind, name, arguments, status, started_ms, detail)
             VALUES (?1, ?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8)",
            (
                session_id,
                &record.server,
                request.kind.as_str(),
                &request.name,
                &arguments,
                record.status.as_str(),
                record.started_at.as_millisecond(),
                &record.detail,
            ),
        )?;
        let record_id = RecordId(transaction.last_insert_rowid());
        let text = format!("{} {arguments}", request.name);
        index_text(&transaction, IndexKey::for_request(record_id), &text)?;
        transaction.commit()?;
        Ok(record_id)
    }

    /// Updates a call's status and detail. Does nothing if the call was deleted.
    pub fn update_call(&mut self, record: &CallRecord) -> Result<()> {
        let watcher_session_id = self.get_watcher_session(record)?;
        update_call_row(&self.connection, record, watcher_session_id)?;
        Ok(())
    }

    pub fn get_call(&self, record_id: RecordId) -> Result<Option<CallRecord>> {
        Ok(self.select_calls("calls.id = ?", [record_id.0])?.pop())
    }

    /// Makes this process the only watcher of a server's unwatched runs, and returns them.
    /// Only the runs that satisfy `filter` are claimed.
    pub fn claim_runs(
        &mut self,
        server_name: &str,
        filter: impl Fn(&CallRecord) -> bool,
    ) -> Result<Vec<CallRecord>> {
        // The usual case needs neither a session nor a write lock.
        if self.find_unwatched_runs(server_name, &filter)?.is_empty() {
            return Ok(Vec::new());
        }
        let session_id = self.get_or_create_session()?;
        let transaction =
            Transaction::new_unchecked(&self.connection, TransactionBehavior::Immediate)?;
        let records = self.find_unwatched_runs(server_name, &filter)?;
        for record in &records {
            transaction.execute(
                "UPDATE calls SET watcher = ? WHERE id = ?",
                (session_id, record.id.0),
            )?;
        }
        transaction.commit()?;
        Ok(records)
    }

    fn find_unwatched_runs(
        &self,
        server_name: &str,
        filter: impl Fn(&CallRecord) -> bool,
    ) -> Result<Vec<CallRecord>> {
        let mut records = self.select_calls("status = 'running' AND server = ?", [server_name])?;
        records.retain(|record| !record.is_watched && filter(record));
        Ok(records)
    }

    /// Stars a call with `name`. An empty `name` removes the star.
    pub fn set_star(&mut self, record_id: RecordId, name: &str) -> Result<()> {
        self.connection.execute(
            "UPDATE calls SET star = nullif(?, '') WHERE id = ?",
            (name, record_id.0),
        )?;
        Ok(())
    }

    pub fn delete_calls(&mut self, record_ids: &[RecordId]) -> Result<()> {
        let transaction = self.connection.transaction()?;
        for record_id in record_ids {
            transaction.execute("DELETE FROM calls WHERE id = ?", [record_id.0])?;
        }
        Ok(transaction.commit()?)
    }

    /// Removes the data of deleted calls from the word index, the database file and its
    /// write-ahead log.
    pub fn erase_deleted_data(&mut self) -> Result<()> {
        // A deleted row's words stay in the index until its segments are merged.
        self.connection
            .execute("INSERT INTO words (words) VALUES ('optimize')", [])?;
        // `secure_delete` would miss the copies that page splits and earlier deletions have left.
        self.connection.execute_batch("VACUUM")?;
        let is_blocked: bool =
            self.connection
                .query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get(0))?;
        if is_blocked {
            return Err(DatabaseError::CheckpointBlocked);
        }
        Ok(())
    }

    /// Returns the calls that started before `cutoff` and are neither starred nor in progress.
    pub fn find_prunable_calls(
        &self,
        cutoff: Timestamp,
        server_name: Option<&str>,
    ) -> Result<Vec<RecordId>> {
        let conditions = "started_ms < :cutoff AND star IS NULL AND status != 'running'
                          AND (:server IS NULL OR server = :server)";
        let params = named_params! { ":cutoff": cutoff.as_millisecond(), ":server": server_name };
        let records = self.select_calls(conditions, params)?;
        Ok(records
            .iter()
            .filter(|record| !record.is_watched)
            .map(|record| record.id)
            .collect())
    }
}
