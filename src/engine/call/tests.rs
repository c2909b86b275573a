//! Tests of a call's preparation, and of its transitions against the demo server.

use std::{assert_matches, time::Duration};

use serde_json::{Value, json};
use tokio::time::Instant;

use super::*;
use crate::{
    config::{ServerEntry, ServerOverrides, ServerSettings},
    engine::{
        ConnectError, EngineEvent,
        test_support::{EngineFixture, FixtureOptions},
    },
    model::{
        CallId, CallStatus, Catalog, CatalogEntry, Json, RecordId, Request, RequestKind,
        redaction::{REDACTED, Redactor},
    },
    profile::ServerMetadata,
};

const PROFILE: &str = r#"
matches = ["search_tickets"]
calls_per_minute = 2

[tools.search_tickets]
fill = { limit = 7 }
page = { argument = "cursor", from = "next_cursor" }

[tools.reindex]
at_once = 1
"#;

const CHECKED: PrepareOptions<'static> = PrepareOptions {
    defaults: DefaultsMode::Apply,
    validation: ValidationMode::Check {
        previous_tables: &[],
    },
    confirmation: ConfirmationPolicy::DestructiveOnly,
};

async fn connect_to_demo() -> EngineFixture {
    EngineFixture::connect(FixtureOptions::default()).await
}

async fn connect_with_profile() -> EngineFixture {
    EngineFixture::connect(FixtureOptions {
        profile: Some(PROFILE),
        ..FixtureOptions::default()
    })
    .await
}

fn build_request(tool: &str, arguments: Value) -> Request {
    Request::for_tool(tool, arguments.into())
}

fn get_entry_count(fixture: &EngineFixture) -> usize {
    fixture.engine.context.calls.get_entry_count()
}

fn start_search(fixture: &mut EngineFixture, max_pages: usize) -> CallId {
    let options = CallOptions {
        max_pages,
        ..CallOptions::default()
    };
    fixture.start_call_with_options("search_tickets", json!({"query": "", "limit": 5}), options)
}

/// Starts a run, and waits until it is being polled.
async fn start_report(fixture: &mut EngineFixture) -> CallId {
    let search_id = start_search(fixture, 1);
    fixture.wait_for_call(search_id).await;
    let tickets = fixture
        .calls
        .get_result(search_id)
        .unwrap()
        .get_primary_table()
        .unwrap();
    let ticket_id = tickets
        .get_cell(0, tickets.find_id_column().unwrap())
        .unwrap()
        .to_text()
        .into_owned();
    fixture.phases.clear();
    let call_id = fixture.start_call("start_report", json!({"ticket_ids": [ticket_id]}));
    fixture
        .wait_until(call_id, |state| state.get_phase() == CallPhase::Polling)
        .await;
    call_id
}

#[tokio::test(start_paused = true)]
async fn defaults_fill_only_missing_arguments_and_only_when_requested() {
    let metadata = connect_with_profile().await.connection.get_metadata();
    let prepare = |arguments, defaults| {
        let options = PrepareOptions {
            defaults,
            ..CHECKED
        };
        prepare_call(
            &metadata,
            build_request("search_tickets", arguments),
            &options,
        )
        .unwrap()
    };
    let filled = prepare(json!({"query": ""}), DefaultsMode::Apply);
    assert_eq!(
        filled.get_request().arguments,
        json!({"query": "", "limit": 7}).into()
    );
    assert_eq!(
        filled.get_applied_defaults(),
        [("limit".to_owned(), json!(7).into())]
    );
    for (arguments, defaults) in [
        (json!({"query": "", "limit": 1}), DefaultsMode::Apply),
        (json!({"query": ""}), DefaultsMode::Skip),
    ] {
        let call = prepare(arguments.clone(), defaults);
        assert_eq!(call.get_request().arguments, arguments.into());
        assert_eq!(call.get_applied_defaults(), []);
    }
}

#[tokio::test(start_paused = true)]
async fn invalid_call_keeps_its_confirmation_for_an_override() {
    let metadata = connect_to_demo().await.connection.get_metadata();
    let request = build_request("merge_tickets", json!({"target_ticket_id": "1"}));
    let Err(PrepareError::InvalidArguments { issues, call }) =
        prepare_call(&metadata, request.clone(), &CHECKED)
    else {
        panic!("the missing argument was accepted");
    };
    assert_eq!(issues.len(), 1);
    assert_eq!(issues[0].path, ["source_ticket_ids"]);
    assert_eq!(
        call.get_confirmation_reason(),
        Some(&ConfirmationReason::Destructive)
    );
    let unchecked = PrepareOptions {
        validation: ValidationMode::Skip,
        ..CHECKED
    };
    assert_eq!(prepare_call(&metadata, request, &unchecked), Ok(*call));
}

#[test]
fn unlisted_tool_is_rejected_and_unlisted_resource_is_accepted() {
    let metadata = ServerMetadata::default();
    let tool = build_request("missing", json!({}));
    let resource = Request {
        kind: RequestKind::Resource,
        ..tool.clone()
    };
    assert_matches!(
        prepare_call(&metadata, tool, &CHECKED),
        Err(PrepareError::UnknownEntry { .. })
    );
    assert_matches!(prepare_call(&metadata, resource, &CHECKED), Ok(_));
}

#[test]
fn unannotated_tool_is_confirmed_only_under_the_stricter_policy() {
    let definition = Json::from(json!({"name": "frobnicate", "inputSchema": {"type": "object"}}));
    let tool = CatalogEntry::from_definition(RequestKind::Tool, definition.to_shared());
    let mut catalog = Catalog::default();
    catalog.set_entries(RequestKind::Tool, vec![tool]);
    let metadata = ServerMetadata {
        catalog,
        ..ServerMetadata::default()
    };
    let find_reason = |policy| {
        find_confirmation_reason(&metadata, &build_request("frobnicate", json!({})), policy)
    };
    assert_eq!(find_reason(ConfirmationPolicy::DestructiveOnly), None);
    assert_eq!(
        find_reason(ConfirmationPolicy::DestructiveOrUnknown),
        Some(ConfirmationReason::UnknownSideEffect)
    );
}

#[tokio::test(start_paused = true)]
async fn invalid_profile_requires_confirmation_of_writes_only() {
    let profile = Some("matches = ['search_tickets']\nunknown_key = 1");
    let fixture = EngineFixture::connect(FixtureOptions {
        profile,
        ..FixtureOptions::default()
    })
    .await;
    let metadata = fixture.connection.get_metadata();
    let find_reason = |tool| {
        find_confirmation_reason(
            &metadata,
            &build_request(tool, json!({})),
            CHECKED.confirmation,
        )
    };
    assert_eq!(find_reason("get_ticket"), None);
    assert_matches!(
        find_reason("reindex"),
        Some(ConfirmationReason::InvalidProfile(_))
    );
}

#[tokio::test(start_paused = true)]
async fn finished_call_is_idle_and_leaves_no_engine_entry() {
    let mut fixture = connect_to_demo().await;
    let call_id = fixture.start_call("reindex", json!({"seconds": 1}));
    assert_eq!(fixture.get_state(call_id).get_phase(), CallPhase::Queued);
    let state = fixture.wait_for_call(call_id).await;
    assert_eq!(fixture.phases, [CallPhase::Sending, CallPhase::Idle]);
    assert_eq!(state.status, CallStatus::Done);
    assert_eq!(state.server_id, Some(fixture.connection.id));
    assert_eq!(state.progress, None);
    assert_eq!(get_entry_count(&fixture), 0);
    assert_matches!(
        fixture
            .engine
            .load_pages(call_id, 1, PagingConsent::NotGiven),
        Err(CallError::NotResumable { .. })
    );
}

#[tokio::test(start_paused = true)]
async fn stopped_request_is_cancelled() {
    let mut fixture = connect_to_demo().await;
    let call_id = fixture.start_call("reindex", json!({"seconds": 30}));
    fixture
        .wait_until(call_id, |state| state.progress.is_some())
        .await;
    fixture.engine.stop_call(call_id);
    assert_eq!(
        fixture.wait_for_call(call_id).await.status,
        CallStatus::Cancelled
    );
}

#[tokio::test(start_paused = true)]
async fn every_state_arrives_with_the_pages_that_it_counts() {
    let mut fixture = connect_to_demo().await;
    let call_id = start_search(&mut fixture, 3);
    while fixture.calls.has_active_calls() {
        fixture.apply_next_event().await;
        let result = fixture.calls.get_result(call_id).unwrap();
        assert_eq!(result.pages.len(), fixture.get_state(call_id).page_count);
    }
    assert_eq!(
        fixture.phases,
        [CallPhase::Sending, CallPhase::LoadingPages, CallPhase::Idle]
    );
    assert_eq!(fixture.get_state(call_id).row_count, Some(15));
}

#[tokio::test(start_paused = true)]
async fn paged_call_is_resumable_until_it_is_released() {
    let mut fixture = connect_to_demo().await;
    let engine = fixture.engine.clone();
    let call_id = start_search(&mut fixture, 1);
    assert_eq!(
        fixture.wait_for_call(call_id).await.status,
        CallStatus::HasMorePages
    );

    fixture.calls.apply_event(
        engine
            .load_pages(call_id, 2, PagingConsent::NotGiven)
            .unwrap(),
    );
    assert!(fixture.get_state(call_id).is_active());
    assert_matches!(
        engine.load_pages(call_id, 1, PagingConsent::NotGiven),
        Err(CallError::AlreadyActive { .. })
    );
    assert_eq!(fixture.wait_for_call(call_id).await.page_count, 3);

    assert_eq!(get_entry_count(&fixture), 1);
    engine.release_call(call_id);
    assert_eq!(get_entry_count(&fixture), 0);
}

#[tokio::test(start_paused = true)]
async fn pages_beyond_the_rate_limit_wait_for_the_next_minute() {
    let mut fixture = connect_with_profile().await;
    let started_at = Instant::now();
    let call_id = start_search(&mut fixture, 5);
    assert_eq!(fixture.wait_for_call(call_id).await.page_count, 5);
    assert_eq!(started_at.elapsed().as_secs(), 120);
}

#[tokio::test(start_paused = true)]
async fn call_beyond_the_concurrency_limit_stays_queued() {
    let mut fixture = connect_with_profile().await;
    let started_at = Instant::now();
    let first_id = fixture.start_call("reindex", json!({"seconds": 10}));
    let second_id = fixture.start_call("reindex", json!({"seconds": 10}));
    fixture
        .wait_until(first_id, |state| state.progress.is_some())
        .await;
    assert_eq!(fixture.get_state(second_id).get_phase(), CallPhase::Queued);
    assert_eq!(
        fixture.wait_for_call(second_id).await.status,
        CallStatus::Done
    );
    assert!(started_at.elapsed() >= Duration::from_secs(20));
}

#[tokio::test(start_paused = true)]
async fn stopped_run_stays_running_and_can_be_watched_again() {
    let mut fixture = connect_to_demo().await;
    let call_id = start_report(&mut fixture).await;
    fixture.engine.stop_call(call_id);
    let state = fixture.wait_for_call(call_id).await;
    assert_eq!(state.status, CallStatus::Running);
    assert_eq!(
        fixture.phases,
        [CallPhase::Sending, CallPhase::Polling, CallPhase::Idle]
    );

    fixture.engine.watch_run(call_id).await.unwrap();
    fixture
        .wait_until(call_id, |state| state.get_phase() == CallPhase::Polling)
        .await;
}

#[tokio::test(start_paused = true)]
async fn cancelled_run_passes_through_the_cancelling_phase() {
    let mut fixture = connect_to_demo().await;
    let call_id = start_report(&mut fixture).await;
    assert_eq!(
        find_cancel_confirmation_reason(
            &fixture.connection.get_metadata(),
            fixture.get_state(call_id)
        ),
        Some(ConfirmationReason::InferredCancelTool)
    );
    fixture.engine.cancel_run(call_id).await.unwrap();
    assert_eq!(
        fixture.wait_for_call(call_id).await.status,
        CallStatus::Cancelled
    );
    assert_eq!(
        fixture.phases,
        [
            CallPhase::Sending,
            CallPhase::Polling,
            CallPhase::Cancelling,
            CallPhase::Idle
        ]
    );
}

#[tokio::test(start_paused = true)]
async fn restart_keeps_the_server_id_and_its_calls() {
    let mut fixture = connect_to_demo().await;
    let call_id = start_search(&mut fixture, 1);
    fixture.wait_for_call(call_id).await;
    fixture.connection.restart().await.unwrap();
    assert!(
        fixture
            .engine
            .get_connection(fixture.connection.id)
            .is_some()
    );
    fixture.calls.apply_event(
        fixture
            .engine
            .load_pages(call_id, 1, PagingConsent::NotGiven)
            .unwrap(),
    );
    assert_eq!(fixture.wait_for_call(call_id).await.page_count, 2);
}

#[tokio::test(start_paused = true)]
async fn opening_a_name_with_other_settings_closes_the_old_connection() {
    let mut fixture = connect_to_demo().await;
    let engine = fixture.engine.clone();
    let old_id = fixture.connection.id;
    let paged_id = start_search(&mut fixture, 1);
    fixture.wait_for_call(paged_id).await;
    let pending_id = fixture.start_call("reindex", json!({"seconds": 30}));
    fixture
        .wait_until(pending_id, |state| state.progress.is_some())
        .await;

    let entry = fixture.connection.entry.clone();
    assert_eq!(
        engine
            .open_connection(entry.clone(), ServerOverrides::default())
            .id,
        old_id
    );
    let overrides = ServerOverrides {
        timeout: Some(5.0),
        ..ServerOverrides::default()
    };
    assert_ne!(engine.open_connection(entry, overrides).id, old_id);

    assert!(engine.get_connection(old_id).is_none());
    // The old server's cursor must not be sent to the new server of that name.
    assert_matches!(
        engine.load_pages(paged_id, 1, PagingConsent::NotGiven),
        Err(CallError::ServerNotOpen { .. })
    );
    // The user has not confirmed a cancellation, so the pending write completes.
    assert_eq!(
        fixture.wait_for_call(pending_id).await.status,
        CallStatus::Done
    );
    assert_matches!(fixture.other_events.last(), Some(EngineEvent::ServerRemoved(id)) if *id == old_id);
    engine.close().await;
    assert_eq!(get_entry_count(&fixture), 0);
    assert_matches!(
        fixture.connection.connect().await,
        Err(ConnectError::Closed)
    );
}

#[test]
fn record_has_no_credential_in_its_paging_state() {
    const CREDENTIAL: &str = "CANARY-71c0ffee-5eed";
    let redactor = Redactor::default();
    redactor.add_credential(CREDENTIAL);
    let request = build_request("list", json!({}));
    let mut state = CallState::new(CallId(1), "server".into(), request.clone());
    state.record_id = Some(RecordId(1));
    let paging = json!({"layout": {"table": "rows", "columns": ["id", CREDENTIAL]}});
    state.detail.paging = serde_json::from_value(paging).unwrap();
    state.detail.inference_note = Some(CREDENTIAL.into());

    let record = CallContext::new(state, request)
        .to_redacted_record(&redactor)
        .unwrap();
    assert!(!record.detail.contains(CREDENTIAL), "{}", record.detail);
    let detail: Value = serde_json::from_str(&record.detail).unwrap();
    assert_eq!(
        detail["paging"]["layout"]["columns"],
        json!(["id", REDACTED])
    );
}

#[tokio::test]
async fn stored_run_is_resumed_only_on_the_server_that_started_it() {
    let options = FixtureOptions {
        is_history_enabled: true,
        ..FixtureOptions::default()
    };
    let mut fixture = EngineFixture::connect(options).await;
    let engine = fixture.engine.clone();
    let call_id = start_report(&mut fixture).await;
    engine.stop_call(call_id);
    fixture.wait_for_call(call_id).await;

    let entry = fixture.connection.entry.clone();
    let mut other_entry =
        ServerEntry::from_command_line(ServerSettings::from_command(&["other-server".into()]));
    other_entry.name.clone_from(&entry.name);
    let other_connection = engine.open_connection(other_entry, ServerOverrides::default());
    other_connection.resume_stored_runs().await;
    assert!(other_connection.call_tasks.is_empty());

    let connection = engine.open_connection(entry, ServerOverrides::default());
    connection.resume_stored_runs().await;
    assert_eq!(connection.call_tasks.len(), 1);
    engine.close().await;
}
