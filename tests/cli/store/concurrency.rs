//! Several processes on one database, and processes that are killed while they write.

use std::{
    assert_matches,
    collections::BTreeSet,
    os::unix::fs::PermissionsExt,
    process::Child,
    sync::{Arc, Mutex},
    thread,
    time::Duration,
};

use futures::future::{join_all, select_all};
use mcpdesk::{
    config::ServerOverrides,
    engine::{CallError, CallEvent, CallState, Engine, EngineEvent, EventReceiver},
    model::{CallStatus, RecordId},
};
use proptest::{
    prelude::Rng,
    test_runner::{RngAlgorithm, TestRng},
};
use serde_json::{Value, json};

use super::assert_database_integrity;
use crate::{
    cli::fixture::{
        build_read_tool, build_text_result, build_write_tool, get_database_path, parse_page_index,
        start_fixed_result_server, start_modem, start_scripted_server, wait_for_output,
    },
    support::{mock_servers::build_structured_result, test_env::TestEnv, wait::wait_until},
};

fn kill_child(mut child: Child) {
    child.kill().unwrap();
    child.wait().unwrap();
}

/// Returns one of an endless series of pages, whose rows are numbered consecutively from 0.
fn build_numbered_page(page_index: usize) -> String {
    const PAGE_SIZE: usize = 200;

    let rows: Value = (0..PAGE_SIZE)
        .map(|row_index| json!({"n": page_index * PAGE_SIZE + row_index}))
        .collect();
    build_structured_result(json!({"rows": rows, "nextCursor": (page_index + 1).to_string()}))
}

#[test]
fn process_killed_at_random_time_leaves_consistent_database() {
    let tools = json!([build_read_tool(
        "list",
        json!({"round": "integer", "cursor": "string"})
    )]);
    let fixture = start_scripted_server(tools, |_, arguments| {
        build_numbered_page(parse_page_index(arguments))
    });
    let mut rng = TestRng::deterministic_rng(RngAlgorithm::ChaCha);
    for round in 0..24 {
        // Early rounds kill the process while it may be creating the database, and later rounds
        // while it stores pages.
        let extra_request_count = 2 + rng.next_u32() as usize % (round / 2 + 4);
        let target_request_count = fixture.server.get_request_count() + extra_request_count;
        let child = fixture.spawn_binary(&format!("call s list round={round} --all"));
        wait_until("the target request count", || {
            fixture.server.get_request_count() >= target_request_count
        });
        thread::sleep(Duration::from_micros(rng.next_u64() % 20_000));
        kill_child(child);
    }

    let history = fixture.get_history();
    assert_database_integrity(&fixture.env);
    let received_calls = fixture.server.get_calls();
    assert_ne!(received_calls.len(), 0);
    for (_, arguments) in received_calls {
        let arguments: Value = arguments.parse().unwrap();
        let round = &arguments["round"];
        let is_recorded = history
            .iter()
            .any(|call| call["arguments"]["round"] == *round);
        assert!(is_recorded, "round {round} was sent but not recorded");
    }
    for call in history {
        let expected_code = match call["status"].as_str() {
            Some("more") => 0,
            // The process was killed before it stored the first page.
            Some("unknown") => 3,
            _ => panic!("unexpected status: {call}"),
        };
        let output = fixture
            .run_command(&format!("history show {} -f csv", call["id"]))
            .assert_exit_code(expected_code);
        let row_numbers = output
            .stdout
            .lines()
            .skip(1)
            .map(|line| line.parse::<u64>().unwrap());
        let row_count = call["rows"].as_u64().unwrap_or(0);
        assert!(row_numbers.eq(0..row_count), "{call}");
    }
}

#[test]
fn call_in_flight_is_pending_until_its_process_dies_and_then_unknown() {
    let response_lock = Arc::new(Mutex::new(()));
    let server_lock = Arc::clone(&response_lock);
    let tools = json!([build_write_tool(build_read_tool("pay", json!({})))]);
    let fixture = start_scripted_server(tools, move |_, _| {
        drop(server_lock.lock());
        build_text_result("paid").to_string()
    });
    let _response_guard = response_lock.lock().unwrap();

    let child = fixture.spawn_binary("call s pay");
    wait_until("the call", || fixture.get_received_calls().len() == 1);
    assert_eq!(fixture.get_history()[0]["status"], "pending");
    fixture
        .run_command("history prune --older-than 0 --yes")
        .assert_exit_code(0);
    assert_eq!(fixture.get_history_ids(""), [1]);

    kill_child(child);
    assert_eq!(fixture.get_history()[0]["status"], "unknown");
    fixture
        .run_command("history show 1")
        .assert_stderr_contains("outcome unknown");
    fixture.run_command("watch 1").assert_exit_code(3);
    assert_eq!(fixture.get_received_calls().len(), 1);
}

/// An interactive engine, which resumes stored runs when it connects.
struct InteractiveEngine {
    engine: Engine,
    events: EventReceiver,
}

impl InteractiveEngine {
    async fn connect(env: &TestEnv) -> Self {
        let (engine, events) = env.create_interactive_engine();
        let entry = engine.find_server_entry("s").unwrap();
        let connection = engine.open_connection(entry, ServerOverrides::default());
        connection.connect().await.unwrap();
        Self { engine, events }
    }

    async fn receive_call_state(&mut self) -> CallState {
        loop {
            match self.events.recv().await.unwrap() {
                EngineEvent::Call(CallEvent::Restored(call)) => return call.state,
                EngineEvent::Call(CallEvent::Updated { state, .. }) => return *state,
                _ => {}
            }
        }
    }

    /// Asserts that the engine refuses to resume call 1, and that it never reported that call.
    async fn assert_run_is_locked(mut self) {
        let call = self.engine.load_resumable_call(RecordId(1)).await.unwrap();
        let error = self.engine.watch_run(call.state.id).await.unwrap_err();
        assert_matches!(error, CallError::RunClaimed { .. });
        self.engine.close().await;
        while let Ok(event) = self.events.try_recv() {
            assert!(!matches!(event, EngineEvent::Call(_)));
        }
    }
}

#[test]
fn run_of_killed_process_is_resumed_by_exactly_one_engine() {
    let fixture = start_modem();
    let child = fixture.spawn_binary("call s modem_agent_invoke prompt=forever");
    wait_until("the run to start", || fixture.is_latest_call_running());
    kill_child(child);

    fixture.env.clock.set_paused(true);
    tokio::runtime::Runtime::new().unwrap().block_on(async {
        let mut engines = join_all((0..4).map(|_| InteractiveEngine::connect(&fixture.env))).await;
        let receivers = engines
            .iter_mut()
            .map(|engine| Box::pin(engine.receive_call_state()));
        let (state, owner_index, _) = select_all(receivers).await;
        assert_eq!(state.record_id, Some(RecordId(1)));
        assert_eq!(state.status, CallStatus::Running);

        let owner = engines.swap_remove(owner_index);
        for engine in engines {
            engine.assert_run_is_locked().await;
        }

        // Closing the owner releases the run.
        owner.engine.close().await;
        let mut next_owner = InteractiveEngine::connect(&fixture.env).await;
        assert_eq!(
            next_owner.receive_call_state().await.record_id,
            Some(RecordId(1))
        );
        next_owner.engine.close().await;
    });

    assert_eq!(fixture.server.get_calls_to("modem_agent_invoke").len(), 1);
    assert_eq!(fixture.get_history_ids(""), [1]);
}

#[test]
fn concurrent_processes_create_one_private_database() {
    const PROCESS_COUNT: usize = 12;

    let fixture = start_fixed_result_server(build_text_result("ok"));
    let children: Vec<Child> = (0..PROCESS_COUNT)
        .map(|_| fixture.spawn_binary("call s get"))
        .collect();
    for child in children {
        assert_eq!(wait_for_output(child).assert_exit_code(0).stderr, "");
    }

    let history = fixture.get_history();
    assert_eq!(history.len(), PROCESS_COUNT);
    let mut session_ids = BTreeSet::new();
    for call in history {
        assert_eq!(call["status"], "done");
        session_ids.insert(call["session"].as_i64().unwrap());
    }
    assert_eq!(session_ids.len(), PROCESS_COUNT);
    let permissions = get_database_path(&fixture.env)
        .metadata()
        .unwrap()
        .permissions();
    assert_eq!(permissions.mode() & 0o777, 0o600);
}
