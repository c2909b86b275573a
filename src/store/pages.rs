//! Stores results verbatim, in chunks.

use std::{collections::BTreeMap, ops::ControlFlow};

use rusqlite::Connection;

use super::{
    database::{Database, parse_size_row},
    error::{DatabaseError, Result},
    record::{CallRecord, update_call_row},
    word_index::{IndexKey, index_text},
};
use crate::model::{RecordId, SharedJson};

const DELETE_PAGES_SQL: &str = "DELETE FROM chunks WHERE call = ? AND page >= ?";
const CHUNK_BYTES: usize = 1 << 20;
/// A larger page is searched by scanning, since indexing it would take longer than receiving it.
const MAX_INDEXED_BYTES: usize = 256 << 10;
/// The `page` column of a run's first response, which polls would otherwise replace.
const INITIAL_RESPONSE_PAGE: i64 = -1;

/// A page that replaces the one at `page_index` and all later ones, with the call's new record.
pub struct NewPage {
    pub record: CallRecord,
    pub page_index: usize,
    pub result: SharedJson,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum PageWriteOutcome {
    Stored,
    /// The user deleted the call while it was in progress, so the page was discarded.
    CallDeleted,
}

pub struct StoredResults {
    pub initial_response: Option<SharedJson>,
    pub pages: Vec<SharedJson>,
}

impl NewPage {
    fn get_page_column(&self) -> i64 {
        i64::try_from(self.page_index).expect("a page index fits in i64")
    }

    fn write_rows(
        &self,
        connection: &Connection,
        watcher_session_id: Option<i64>,
    ) -> Result<PageWriteOutcome> {
        if !update_call_row(connection, &self.record, watcher_session_id)? {
            return Ok(PageWriteOutcome::CallDeleted);
        }
        let params = (self.record.id.0, self.get_page_column());
        // Even a DELETE that matches nothing makes the word index flush its buffer.
        if connection
            .prepare_cached("SELECT 1 FROM chunks WHERE call = ? AND page >= ?")?
            .exists(params)?
        {
            connection
                .prepare_cached(DELETE_PAGES_SQL)?
                .execute(params)?;
        }
        insert_chunks(
            connection,
            self.record.id,
            self.get_page_column(),
            &self.result,
        )?;
        Ok(PageWriteOutcome::Stored)
    }
}

fn insert_chunks(
    connection: &Connection,
    record_id: RecordId,
    page: i64,
    result: &SharedJson,
) -> Result<()> {
    let body = result.as_json_ref().get_source();
    let mut index_rowid = None;
    if body.len() <= MAX_INDEXED_BYTES {
        let key = if page == INITIAL_RESPONSE_PAGE {
            IndexKey::for_initial_response(record_id)
        } else {
            IndexKey::for_page(record_id, page)
        };
        index_text(connection, key, body)?;
        index_rowid = Some(key.0);
    }
    let mut statement = connection
        .prepare_cached("INSERT INTO chunks (call, page, indexed, body) VALUES (?, ?, ?, ?)")?;
    for chunk in body.as_bytes().chunks(CHUNK_BYTES) {
        statement.execute((record_id.0, page, index_rowid, chunk))?;
    }
    Ok(())
}

impl Database {
    /// Stores a run's first response. Does nothing if the call was deleted.
    pub fn insert_initial_response(
        &mut self,
        record_id: RecordId,
        result: &SharedJson,
    ) -> Result<()> {
        let transaction = self.connection.transaction()?;
        let call_exists = transaction
            .prepare_cached("SELECT 1 FROM calls WHERE id = ?")?
            .exists([record_id.0])?;
        if call_exists {
            transaction.execute(
                "DELETE FROM chunks WHERE call = ? AND page = ?",
                (record_id.0, INITIAL_RESPONSE_PAGE),
            )?;
            insert_chunks(&transaction, record_id, INITIAL_RESPONSE_PAGE, result)?;
        }
        Ok(transaction.commit()?)
    }

    pub fn write_page(&mut self, page: &NewPage) -> Result<PageWriteOutcome> {
        match self.write_pages(&[page]) {
            Ok(outcomes) => Ok(outcomes[0]),
            Err(error) => {
                // A run's earlier status must not remain as its result.
                let _ = self
                    .connection
                    .execute(DELETE_PAGES_SQL, (page.record.id.0, page.get_page_column()));
                Err(error)
            }
        }
    }

    /// Writes `pages` in one transaction, and returns the outcome of each.
    pub(super) fn write_pages(&mut self, pages: &[&NewPage]) -> Result<Vec<PageWriteOutcome>> {
        let watcher_session_ids: Vec<Option<i64>> = pages
            .iter()
            .map(|page| self.get_watcher_session(&page.record))
            .collect::<Result<_>>()?;
        let transaction = self.connection.transaction()?;
        let mut outcomes = Vec::with_capacity(pages.len());
        for (page, watcher_session_id) in pages.iter().zip(watcher_session_ids) {
            outcomes.push(page.write_rows(&transaction, watcher_session_id)?);
        }
        transaction.commit()?;
        Ok(outcomes)
    }

    /// Passes each chunk of a call with its page to `visit`, in order, until `visit` breaks.
    pub(super) fn visit_chunks(
        &self,
        record_id: RecordId,
        mut visit: impl FnMut(i64, &[u8]) -> ControlFlow<()>,
    ) -> Result<ControlFlow<()>> {
        let mut statement = self
            .connection
            .prepare_cached("SELECT page, body FROM chunks WHERE call = ? ORDER BY page, id")?;
        let mut rows = statement.query([record_id.0])?;
        while let Some(row) = rows.next()? {
            let chunk = row.get_ref(1)?.as_bytes().unwrap_or_default();
            if visit(row.get(0)?, chunk).is_break() {
                return Ok(ControlFlow::Break(()));
            }
        }
        Ok(ControlFlow::Continue(()))
    }

    pub fn load_pages(&self, record_id: RecordId) -> Result<StoredResults> {
        let mut bodies: BTreeMap<i64, Vec<u8>> = BTreeMap::new();
        let _ = self.visit_chunks(record_id, |page, chunk| {
            bodies.entry(page).or_default().extend_from_slice(chunk);
            ControlFlow::Continue(())
        })?;
        let parse_body = |mut body: Vec<u8>| {
            // The result stays in memory, where only its length counts towards the budget.
            body.shrink_to_fit();
            let json = String::from_utf8(body)
                .ok()
                .and_then(|text| SharedJson::parse(text).ok());
            json.ok_or(DatabaseError::DamagedResult { record_id })
        };
        Ok(StoredResults {
            initial_response: bodies
                .remove(&INITIAL_RESPONSE_PAGE)
                .map(parse_body)
                .transpose()?,
            pages: bodies
                .into_values()
                .map(parse_body)
                .collect::<Result<_>>()?,
        })
    }

    /// Returns the total size of a call's pages in bytes.
    pub fn get_result_size(&self, record_id: RecordId) -> Result<usize> {
        let sql = "SELECT coalesce(sum(length(body)), 0) FROM chunks WHERE call = ?";
        Ok(self
            .connection
            .query_row(sql, [record_id.0], parse_size_row)?)
    }
}
