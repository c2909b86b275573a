//! Writes calls to the store as they progress. A store failure is reported once, and calls
//! continue without history.

use std::sync::{Arc, atomic::Ordering};

use super::error::HistoryError;
use crate::{
    engine::{
        call::{CallContext, CallState},
        context::EngineContext,
        event::{CallEvent, EngineEvent},
    },
    model::{RecordId, SharedJson},
    store::{Database, DatabaseError, NewPage, PageWriteOutcome, StoreError},
};

impl EngineContext {
    /// Queues `query` immediately, and returns a future for its outcome.
    pub(in crate::engine) fn query_store<T, Query>(
        &self,
        query: Query,
    ) -> impl Future<Output = Result<T, HistoryError>> + use<T, Query>
    where
        T: Send + 'static,
        Query: FnOnce(&mut Database) -> Result<T, DatabaseError> + Send + 'static,
    {
        let outcome = self.store.as_ref().map(|store| store.run_query(query));
        async { Ok(outcome.ok_or(HistoryError::Disabled)?.await?) }
    }

    /// Queues `write`, and reports its failure in the background.
    pub(super) fn write_to_store(
        self: &Arc<Self>,
        write: impl FnOnce(&mut Database) -> Result<(), DatabaseError> + Send + 'static,
    ) {
        let Some(store) = &self.store else {
            return;
        };
        let outcome = store.run_query(write);
        let context = self.clone();
        self.tasks.spawn(async move {
            if let Err(error) = outcome.await {
                context.report_store_error(&error);
            }
        });
    }

    pub(in crate::engine) fn report_history_error(&self, error: &HistoryError) {
        if let HistoryError::Store(error) = error {
            self.report_store_error(error);
        }
    }

    fn report_store_error(&self, error: &StoreError) {
        if !self.has_reported_store_error.swap(true, Ordering::Relaxed) {
            self.emit_warning(format!("history is not being recorded: {error}"));
        }
    }

    /// Inserts a new call. Returns `None` if history is disabled or has failed.
    pub(in crate::engine) async fn insert_call(&self, state: &CallState) -> Option<RecordId> {
        let record = state.to_record();
        self.query_store(move |database| database.insert_call(&record))
            .await
            .inspect_err(|error| self.report_history_error(error))
            .ok()
    }

    /// Updates the record of an inserted call.
    pub(in crate::engine) fn record_call(self: &Arc<Self>, call: &CallContext) {
        if let Some(record) = call.to_redacted_record(&self.redactor) {
            self.write_to_store(move |database| database.update_call(&record));
        }
    }

    /// Stores a page with the call's record, and emits [`CallEvent::PageStored`] once committed.
    pub(in crate::engine) fn record_page(
        self: &Arc<Self>,
        call: &CallContext,
        page_index: usize,
        result: &SharedJson,
    ) {
        let Some(store) = &self.store else {
            return;
        };
        let Some(record) = call.to_redacted_record(&self.redactor) else {
            return;
        };
        let outcome = store.write_page(NewPage {
            record,
            page_index,
            result: result.clone(),
        });
        let context = self.clone();
        let call_id = call.state.id;
        self.tasks.spawn(async move {
            match outcome.await {
                Ok(PageWriteOutcome::Stored) => {
                    context.emit_event(EngineEvent::Call(CallEvent::PageStored(call_id)));
                }
                Ok(PageWriteOutcome::CallDeleted) => {}
                Err(error) => context.report_store_error(&error),
            }
        });
    }

    pub(in crate::engine) fn record_initial_response(
        self: &Arc<Self>,
        state: &CallState,
        result: &SharedJson,
    ) {
        if let Some(record_id) = state.record_id {
            let result = result.clone();
            self.write_to_store(move |database| {
                database.insert_initial_response(record_id, &result)
            });
        }
    }
}
