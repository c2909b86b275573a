//! Loads recorded calls with their results. No connection is required.

use std::sync::Arc;

use super::error::HistoryError;
use crate::{
    engine::{
        call::{Call, CallContext, CallState},
        context::EngineContext,
        handle::Engine,
    },
    model::{CallStatus, RecordId, SharedJson},
    profile::ServerMetadata,
    result::{CallResult, Page},
    store::{CallRecord, HistoryQuery},
};

/// The limits on the earlier calls that suggestions and a profile's checks use.
const MAX_RECENT_CALLS: usize = 30;
const MAX_RECENT_RESULT_BYTES: usize = 1 << 20;

/// Parses a call's stored pages as its runner did.
pub(super) fn parse_pages(
    metadata: &ServerMetadata,
    state: &CallState,
    results: impl IntoIterator<Item = SharedJson>,
) -> CallResult {
    // The layout in the final paging state comes from the first page with rows, and applies only to
    // the pages after that one.
    let initial_paging = state.detail.build_initial_paging();
    let final_paging = &state.detail.paging;
    let mut paging = &initial_paging;
    let mut call_result = CallResult::default();
    for (page_index, result) in results.into_iter().enumerate() {
        let mut page = metadata.parse_result(&state.request, result, paging);
        if page.get_row_count().is_some_and(|row_count| row_count > 0) {
            paging = final_paging;
        }
        final_paging.remove_duplicate_rows(page_index, &mut page);
        call_result.push_page(Arc::new(page));
    }
    call_result
}

pub(super) fn parse_initial_response(
    metadata: &ServerMetadata,
    state: &CallState,
    result: SharedJson,
) -> Arc<Page> {
    let paging = state.detail.build_initial_paging();
    Arc::new(metadata.parse_result(&state.request, result, &paging))
}

/// Marks a call partial if it lost a page: a full disk may have had space only for the status.
fn mark_missing_pages(state: &mut CallState) {
    if state.status == CallStatus::Running || state.page_count >= state.detail.page_count {
        return;
    }
    state
        .detail
        .incomplete_reasons
        .push("some of its result could not be stored".into());
    state.detail.next_page = None;
    if state.status.is_success() {
        state.status = CallStatus::Partial;
    }
}

impl EngineContext {
    /// Returns metadata that has only the profile that the call was made with.
    fn build_offline_metadata(&self, state: &CallState) -> ServerMetadata {
        let profile_name = state.detail.profile_name.as_deref();
        ServerMetadata {
            profile: profile_name.and_then(|name| self.profile_registry.get_profile(name)),
            ..ServerMetadata::default()
        }
    }

    /// Loads the pages of `record`, and returns it as a call with a new id.
    pub(in crate::engine) async fn load_recorded_call(
        &self,
        record: CallRecord,
    ) -> Result<Call, HistoryError> {
        let record_id = record.id;
        let stored = self
            .query_store(move |database| database.load_pages(record_id))
            .await?;
        let mut state = CallState::from_record(self.allocate_call_id(), record);
        state.page_count = stored.pages.len();
        mark_missing_pages(&mut state);
        let metadata = self.build_offline_metadata(&state);
        let parse_call = move || {
            let result = parse_pages(&metadata, &state, stored.pages);
            state.initial_response = stored
                .initial_response
                .map(|result| parse_initial_response(&metadata, &state, result));
            Call { state, result }
        };
        Ok(tokio::task::spawn_blocking(parse_call).await?)
    }
}

impl Engine {
    /// Loads a call with all its pages.
    pub async fn load_call(&self, record_id: RecordId) -> Result<Call, HistoryError> {
        let record = self
            .context
            .query_store(move |database| database.get_call(record_id))
            .await?;
        let record = record.ok_or(HistoryError::CallNotFound { record_id })?;
        self.context.load_recorded_call(record).await
    }

    /// Loads a call that can be resumed once its server is open, until [`Self::release_call`].
    pub async fn load_resumable_call(&self, record_id: RecordId) -> Result<Call, HistoryError> {
        let call = self.load_call(record_id).await?;
        self.context
            .calls
            .set_idle(CallContext::from_recorded_call(&call));
        Ok(call)
    }

    /// Loads a result that a `CallStore` has evicted, for its `restore_result`.
    pub async fn reload_result(&self, state: &CallState) -> Result<CallResult, HistoryError> {
        let record_id = state.record_id.ok_or(HistoryError::NotRecorded)?;
        let stored = self
            .context
            .query_store(move |database| database.load_pages(record_id))
            .await?;
        // The store may have later pages in memory, so it checks the count of a partial result.
        if stored.pages.is_empty() {
            return Err(HistoryError::PagesMissing {
                stored_count: 0,
                expected_count: state.page_count,
            });
        }
        let metadata = self.context.build_offline_metadata(state);
        let state = state.clone();
        let parse_result = move || parse_pages(&metadata, &state, stored.pages);
        Ok(tokio::task::spawn_blocking(parse_result).await?)
    }

    /// Returns the metadata of the call's server if it is connected, or else that of its profile.
    pub fn get_call_metadata(&self, state: &CallState) -> Arc<ServerMetadata> {
        self.find_call_connection(state)
            .map(|connection| connection.get_metadata())
            .filter(|metadata| !metadata.catalog.get_tools().is_empty())
            .unwrap_or_else(|| Arc::new(self.context.build_offline_metadata(state)))
    }

    /// Loads a server's latest calls that have small results, newest first. Calls that cannot be
    /// loaded are skipped.
    pub async fn load_recent_calls(&self, server_name: &str) -> Vec<Call> {
        let query = HistoryQuery {
            server: Some(server_name.to_owned()),
            limit: MAX_RECENT_CALLS,
            ..HistoryQuery::default()
        };
        let records = self.context.query_store(move |database| {
            let mut records = database.query_calls(&query)?;
            records.retain(|record| {
                database
                    .get_result_size(record.id)
                    .is_ok_and(|size| size <= MAX_RECENT_RESULT_BYTES)
            });
            Ok(records)
        });
        let records = records.await.unwrap_or_default();
        let loads = records
            .into_iter()
            .map(|record| self.context.load_recorded_call(record));
        let calls = futures::future::join_all(loads).await;
        calls.into_iter().flatten().collect()
    }
}
