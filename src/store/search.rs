//! Lists the calls that match a [`HistoryQuery`].

use std::{collections::BTreeMap, ops::ControlFlow};

use regex::bytes::Regex;
use rusqlite::{ToSql, params_from_iter};

use super::{
    database::Database,
    error::Result,
    record::{CallRecord, HistoryQuery},
    word_index::{IndexKey, MAX_RECORD_ID},
};
use crate::{model::RecordId, table::RowFilter};

type Matches = BTreeMap<RecordId, CallRecord>;

impl Database {
    /// Returns the matching records, newest first.
    pub fn query_calls(&self, query: &HistoryQuery) -> Result<Vec<CallRecord>> {
        let before_id = query.before_id.unwrap_or(MAX_RECORD_ID);
        if query.search.trim().is_empty() {
            let limit = i64::try_from(query.limit).unwrap_or(i64::MAX);
            return self.select_filtered_calls(
                query,
                "calls.id < ? ORDER BY calls.id DESC LIMIT ?",
                &[before_id.0, limit],
            );
        }
        let mut matches = self.search_word_index(query, before_id)?;
        self.search_unindexed_text(query, before_id, &mut matches)?;
        Ok(matches.into_values().rev().take(query.limit).collect())
    }

    /// Selects the records that satisfy the column filters of `query`, and `last_condition`.
    fn select_filtered_calls(
        &self,
        query: &HistoryQuery,
        last_condition: &str,
        last_params: &[i64],
    ) -> Result<Vec<CallRecord>> {
        let mut conditions = Vec::new();
        let mut params: Vec<&dyn ToSql> = Vec::new();
        if query.is_starred_only {
            conditions.push("star IS NOT NULL");
        }
        if let Some(server_name) = &query.server {
            conditions.push("server = ?");
            params.push(server_name);
        }
        if let Some(session_id) = &query.session_id {
            conditions.push("session = ?");
            params.push(session_id);
        }
        if let Some(request_name) = &query.request_name {
            conditions.push("calls.name = ?");
            params.push(request_name);
        }
        conditions.push(last_condition);
        for param in last_params {
            params.push(param);
        }
        self.select_calls(&conditions.join(" AND "), params_from_iter(params))
    }

    /// Returns the record with `record_id` if it satisfies the column filters of `query`.
    fn get_filtered_call(
        &self,
        query: &HistoryQuery,
        record_id: RecordId,
    ) -> Result<Option<CallRecord>> {
        Ok(self
            .select_filtered_calls(query, "calls.id = ?", &[record_id.0])?
            .pop())
    }

    /// Finds the newest matches in requests and small pages, up to the limit.
    fn search_word_index(&self, query: &HistoryQuery, before_id: RecordId) -> Result<Matches> {
        let phrase = format!("\"{}\"*", query.search.trim().replace(['"', '\0'], " "));
        let params = (phrase, IndexKey::for_request(before_id).0);
        let mut statement = self
            .connection
            .prepare_cached("SELECT rowid FROM words(?) WHERE rowid < ? ORDER BY rowid DESC")?;
        let mut matches = Matches::new();
        for key in statement.query_map(params, |row| row.get(0).map(IndexKey))? {
            let record_id = key?.get_record_id();
            if matches.len() == query.limit {
                break;
            }
            if !matches.contains_key(&record_id)
                && let Some(record) = self.get_filtered_call(query, record_id)?
            {
                matches.insert(record_id, record);
            }
        }
        Ok(matches)
    }

    /// Adds the matches in stars and large pages, which the word index does not cover.
    fn search_unindexed_text(
        &self,
        query: &HistoryQuery,
        before_id: RecordId,
        matches: &mut Matches,
    ) -> Result<()> {
        let text = query.search.trim();
        let Some(pattern) = compile_pattern(text) else {
            return Ok(());
        };
        // Once the limit is reached, only a newer call can displace a match.
        let after_id = match matches.keys().next() {
            Some(oldest_id) if matches.len() == query.limit => *oldest_id,
            _ => RecordId(0),
        };
        let mut statement = self.connection.prepare_cached(
            "SELECT call FROM chunks WHERE indexed IS NULL AND call > ?1 AND call < ?2
             UNION SELECT id FROM calls WHERE star IS NOT NULL AND id > ?1 AND id < ?2",
        )?;
        for record_id in
            statement.query_map((after_id.0, before_id.0), |row| row.get(0).map(RecordId))?
        {
            let record_id = record_id?;
            if matches.contains_key(&record_id) {
                continue;
            }
            let Some(record) = self.get_filtered_call(query, record_id)? else {
                continue;
            };
            let is_star_match = record
                .star
                .as_ref()
                .is_some_and(|star| pattern.is_match(star.as_bytes()));
            if is_star_match || self.has_match_in_chunks(record_id, &pattern, text.len())? {
                matches.insert(record_id, record);
            }
        }
        Ok(())
    }

    /// Scans a call's chunks. A match may extend `overlap_bytes` to each side of a chunk boundary.
    fn has_match_in_chunks(
        &self,
        record_id: RecordId,
        pattern: &Regex,
        overlap_bytes: usize,
    ) -> Result<bool> {
        let mut boundary = Vec::new();
        let outcome = self.visit_chunks(record_id, |_, chunk| {
            boundary.extend_from_slice(&chunk[..chunk.len().min(overlap_bytes)]);
            if pattern.is_match(&boundary) || pattern.is_match(chunk) {
                return ControlFlow::Break(());
            }
            boundary.clear();
            boundary.extend_from_slice(&chunk[chunk.len().saturating_sub(overlap_bytes)..]);
            ControlFlow::Continue(())
        })?;
        Ok(outcome.is_break())
    }
}

/// Compiles a case-insensitive pattern that finds `text` in JSON.
fn compile_pattern(text: &str) -> Option<Regex> {
    let pattern = RowFilter::compile_search_pattern(text)?;
    Regex::new(&format!("(?i){pattern}")).ok()
}
