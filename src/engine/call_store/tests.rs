//! Tests of applying events and evicting results.

use std::{assert_matches, sync::Arc};

use serde_json::json;

use super::CallStore;
use crate::{
    engine::{
        Call, CallEvent, CallPhase, CallState, HistoryError, PageUpdate, PagingConsent,
        test_support::{EngineFixture, FixtureOptions},
    },
    model::{CallId, CallStatus, Json, RecordId, Request, redaction::Confidential},
    result::{CallResult, Page, ParseOptions},
};

const PAGE_BYTES: usize = 100_000;

fn build_page(text: &str) -> Page {
    let result = Json::from(json!({"content": [{"type": "text", "text": text}]}));
    Page::parse(result.to_shared(), &ParseOptions::default())
}

fn build_large_page() -> Arc<Page> {
    Arc::new(build_page(&"x".repeat(PAGE_BYTES)))
}

/// Returns the state of a recorded call whose record id equals its call id.
fn build_state(id: u32, phase: CallPhase) -> CallState {
    let request = Request::for_tool("tool", Json::default());
    let mut state = CallState::new(CallId(id.into()), "server".into(), request);
    state.record_id = Some(RecordId(id.into()));
    state.with_phase(phase)
}

fn build_update(state: CallState, index: usize, page: Arc<Page>) -> CallEvent {
    CallEvent::Updated {
        state: Box::new(state),
        page: Some(PageUpdate { index, page }),
    }
}

/// Inserts a new call, and applies the event that delivers `page` with `state`.
fn receive_call(store: &mut CallStore, state: CallState, page: Arc<Page>) -> CallId {
    let call_id = store.insert_call(Call {
        state: state.clone().with_phase(CallPhase::Queued),
        result: CallResult::default(),
    });
    store.apply_event(build_update(state, 0, page));
    call_id
}

fn receive_stored_call(store: &mut CallStore, id: u32, page: Arc<Page>) -> CallId {
    let call_id = receive_call(store, build_state(id, CallPhase::Idle), page);
    store.apply_event(CallEvent::PageStored(call_id));
    call_id
}

#[test]
fn update_reports_the_previous_state_and_the_end_of_the_call() {
    let mut store = CallStore::default();
    let call_id = store.insert_call(Call {
        state: build_state(1, CallPhase::Sending),
        result: CallResult::default(),
    });
    assert_eq!(store.iter_active_calls().count(), 1);

    let mut state = build_state(1, CallPhase::Idle);
    state.status = CallStatus::Done;
    let change = store
        .apply_event(build_update(state, 0, build_large_page()))
        .unwrap();
    assert!(change.has_finished);
    assert_eq!(change.previous.unwrap().status, CallStatus::Pending);
    assert_eq!(change.page.unwrap().index, 0);
    assert!(!store.has_active_calls());
    assert_eq!(store.find_by_record(RecordId(1)), Some(call_id));
    assert_eq!(store.get_result(call_id).unwrap().pages.len(), 1);
}

#[test]
fn restored_run_is_added_and_update_of_an_unknown_call_is_ignored() {
    let mut store = CallStore::default();
    let state = build_state(1, CallPhase::Queued);
    assert!(
        store
            .apply_event(build_update(state.clone(), 0, build_large_page()))
            .is_none()
    );
    let event = CallEvent::Restored(Box::new(Call {
        state,
        result: CallResult::default(),
    }));
    assert_eq!(store.apply_event(event).unwrap().previous, None);
    assert!(store.has_active_calls());
}

#[test]
fn replaced_and_removed_pages_leave_the_byte_count() {
    let mut store = CallStore::default();
    let call_id = receive_call(
        &mut store,
        build_state(1, CallPhase::Polling),
        build_large_page(),
    );
    let byte_count = store.get_byte_count();
    store.apply_event(build_update(
        build_state(1, CallPhase::Polling),
        0,
        build_large_page(),
    ));
    assert_eq!(store.get_byte_count(), byte_count);
    store.remove_call(call_id);
    assert_eq!(store.get_byte_count(), 0);
    assert_eq!(store.find_by_record(RecordId(1)), None);
    assert!(!store.has_active_calls());
}

#[test]
fn oldest_result_that_is_not_visible_is_evicted_and_freed() {
    let mut store = CallStore::new(PAGE_BYTES * 5 / 2);
    let page = build_large_page();
    let visible_id = receive_stored_call(&mut store, 1, build_large_page());
    let hidden_id = receive_stored_call(&mut store, 2, page.clone());
    assert_eq!(store.evict_results(&[]), []);
    receive_stored_call(&mut store, 3, build_large_page());

    assert_eq!(store.evict_results(&[visible_id]), [hidden_id]);
    assert!(store.is_evicted(hidden_id));
    assert!(store.get_state(hidden_id).is_some());
    assert_eq!(Arc::strong_count(&page), 1);

    // A restored result counts as the newest.
    store
        .restore_result(hidden_id, CallResult::from_iter([page]))
        .unwrap();
    assert_eq!(store.evict_results(&[visible_id]), [CallId(3)]);
}

#[test]
fn result_that_history_cannot_reload_is_never_evicted() {
    let mut store = CallStore::new(0);
    let active_id = receive_call(
        &mut store,
        build_state(1, CallPhase::LoadingPages),
        build_large_page(),
    );
    store.apply_event(CallEvent::PageStored(active_id));

    let mut unrecorded_state = build_state(2, CallPhase::Idle);
    unrecorded_state.record_id = None;
    receive_call(&mut store, unrecorded_state, build_large_page());

    let mut redacted_page = build_page("redacted");
    redacted_page.original = Some(Confidential(build_large_page()));
    receive_stored_call(&mut store, 3, Arc::new(redacted_page));

    receive_stored_call(&mut store, 4, build_large_page());
    store.apply_event(CallEvent::RecordsDeleted(vec![RecordId(4)]));

    let uncommitted_id = receive_call(
        &mut store,
        build_state(5, CallPhase::Idle),
        build_large_page(),
    );
    assert_eq!(store.evict_results(&[]), []);
    store.apply_event(CallEvent::PageStored(uncommitted_id));
    assert_eq!(store.evict_results(&[]), [uncommitted_id]);
}

#[test]
fn page_that_arrives_after_eviction_follows_the_restored_pages() {
    let mut store = CallStore::new(0);
    let first_page = Arc::new(build_page("first"));
    let call_id = receive_stored_call(&mut store, 1, first_page.clone());
    store.evict_results(&[]);
    store.apply_event(build_update(
        build_state(1, CallPhase::Idle),
        1,
        Arc::new(build_page("second")),
    ));
    assert_matches!(
        store.restore_result(call_id, CallResult::default()),
        Err(HistoryError::PagesMissing { .. })
    );
    assert!(store.is_evicted(call_id));
    store
        .restore_result(call_id, CallResult::from_iter([first_page]))
        .unwrap();
    assert_eq!(
        store.get_result(call_id).unwrap().to_text(),
        "first\nsecond"
    );
}

#[test]
fn small_calls_count_towards_the_budget() {
    const MAX_BYTES: usize = 2 << 20;
    let mut store = CallStore::new(MAX_BYTES);
    for id in 1..=1000 {
        receive_stored_call(&mut store, id, Arc::new(build_page("ok")));
        store.evict_results(&[]);
        assert!(store.get_byte_count() <= MAX_BYTES);
    }
    assert!(store.is_evicted(CallId(1)));
    assert!(!store.is_evicted(CallId(1000)));
}

#[tokio::test]
async fn evicted_result_reloads_from_history_until_it_is_deleted() {
    let mut fixture = EngineFixture::connect(FixtureOptions {
        is_history_enabled: true,
        ..FixtureOptions::default()
    })
    .await;
    let engine = fixture.engine.clone();
    let call_id = fixture.start_call("search_tickets", json!({"query": "", "limit": 5}));
    fixture.wait_for_call(call_id).await;
    fixture.calls.apply_event(
        engine
            .load_pages(call_id, 1, PagingConsent::NotGiven)
            .unwrap(),
    );
    let state = fixture.wait_for_call(call_id).await;
    let expected_text = fixture.calls.get_result(call_id).unwrap().to_text();
    while fixture.calls.evict_results(&[]).is_empty() {
        fixture.apply_next_event().await;
    }

    fixture
        .calls
        .restore_result(call_id, engine.reload_result(&state).await.unwrap())
        .unwrap();
    let result = fixture.calls.get_result(call_id).unwrap();
    assert_eq!(result.to_text(), expected_text);
    assert_eq!(result.get_primary_table().unwrap().len(), 10);

    engine
        .delete_calls(vec![state.record_id.unwrap()])
        .await
        .unwrap();
    fixture.apply_next_event().await;
    assert_eq!(fixture.calls.evict_results(&[]), []);
    assert_matches!(
        engine.reload_result(&state).await,
        Err(HistoryError::PagesMissing { .. })
    );
    engine.close().await;
}
