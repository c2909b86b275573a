//! Closing, restarting and replacing one connection while the engine keeps running.

use std::{assert_matches, sync::Arc};

use mcpdesk::{
    config::{ServerOverrides, ServerSettings},
    engine::{ConnectError, EngineEvent, ServerState},
    model::{CallStatus, ServerId},
};

use crate::support::{
    engine_harness::EngineHarness,
    mock_servers::{MockServer, Revision, StdioResponse, StdioTransport},
    test_env::TestEnv,
};

/// Creates a server that never responds to `write`.
fn create_stalling_server(env: &TestEnv) -> MockServer<StdioTransport> {
    MockServer::new_stdio(env, Revision::Legacy, |request| {
        request
            .is_call_to("write")
            .then_some(StdioResponse::Silence)
    })
}

#[track_caller]
fn wait_for_removal(harness: &mut EngineHarness) -> ServerId {
    match harness.wait_for_event(|event| matches!(event, EngineEvent::ServerRemoved(_))) {
        EngineEvent::ServerRemoved(server_id) => server_id,
        _ => unreachable!(),
    }
}

#[test]
fn closing_one_connection_leaves_the_others_and_their_calls_running() {
    let env = TestEnv::new();
    let closed_server = create_stalling_server(&env);
    let other_server = create_stalling_server(&env);
    let mut harness = EngineHarness::connect(&env, &closed_server.get_target());
    let closed_connection = harness.connection.clone();
    let closed_call_id = harness.start_call("write");
    harness.open_connection(&other_server.get_target());
    let other_call_id = harness.start_call("write");
    closed_server.wait_for_request("tools/call", 0);
    other_server.wait_for_request("tools/call", 0);

    harness.close_connection(closed_connection.id);
    assert_eq!(wait_for_removal(&mut harness), closed_connection.id);
    assert_eq!(
        harness.wait_for_call(closed_call_id).state.status,
        CallStatus::Cancelled
    );
    closed_server
        .get_program()
        .wait_for_process(0)
        .wait_for_exit();
    assert!(
        harness
            .engine
            .get_connection(closed_connection.id)
            .is_none()
    );
    assert_matches!(
        harness.block_on(closed_connection.connect()),
        Err(ConnectError::Closed)
    );
    assert_eq!(closed_server.get_start_count(), 1);

    let call = harness.call_tool("read");
    assert_eq!(call.result.to_text(), "done");
    assert_eq!(call.state.server_id, Some(harness.connection.id));
    assert!(harness.get_call(other_call_id).state.is_active());
    assert_eq!(other_server.count_messages("notifications/cancelled"), 0);
    assert_eq!(other_server.get_start_count(), 1);
}

#[test]
fn restart_replaces_the_process_and_keeps_the_server_id() {
    let env = TestEnv::new();
    let server = MockServer::new_stdio(&env, Revision::Legacy, |_| None);
    let mut harness = EngineHarness::connect(&env, &server.get_target());
    let server_id = harness.connection.id;
    harness.discard_events();

    harness.block_on(harness.connection.restart()).unwrap();
    server.get_program().wait_for_process(0).wait_for_exit();
    let event = harness.wait_for_event(|event| {
        matches!(event, EngineEvent::Server(_, ServerState::Connecting(_)))
    });
    assert_matches!(event, EngineEvent::Server(id, _) if id == server_id);
    assert!(Arc::ptr_eq(
        &harness.engine.get_connection(server_id).unwrap(),
        &harness.connection
    ));

    let call = harness.call_tool("read");
    assert_eq!(call.result.to_text(), "done");
    assert_eq!(call.state.server_id, Some(server_id));
    assert_eq!(server.get_start_count(), 2);
}

#[test]
fn opening_a_name_with_unchanged_settings_reuses_its_connection() {
    let env = TestEnv::new();
    let server = MockServer::start_default(Revision::Legacy);
    env.write_config(&format!("[servers.s]\nurl = '{}'", server.get_url()));
    let mut harness = EngineHarness::connect(&env, "s");
    let server_id = harness.connection.id;

    harness.open_connection("s");
    assert_eq!(harness.call_tool("read").state.server_id, Some(server_id));
    assert_eq!(server.count_messages("initialize"), 1);
}

#[test]
fn opening_another_server_under_an_open_name_closes_the_old_connection() {
    let env = TestEnv::new();
    let old_server = MockServer::new_stdio(&env, Revision::Legacy, |_| None);
    let new_server = MockServer::start_default(Revision::Modern);
    env.write_config(&format!(
        "[servers.s]\n{}",
        old_server.get_program().format_config_entry()
    ));
    let mut harness = EngineHarness::connect(&env, "s");
    let old_server_id = harness.connection.id;

    env.write_config(&format!("[servers.s]\nurl = '{}'", new_server.get_url()));
    harness.open_connection("s");
    assert_ne!(harness.connection.id, old_server_id);
    assert_eq!(wait_for_removal(&mut harness), old_server_id);
    old_server.get_program().wait_for_process(0).wait_for_exit();
    assert_eq!(
        harness.engine.find_connection("s").unwrap().id,
        harness.connection.id
    );

    harness.call_tool("write");
    assert_eq!(old_server.count_messages("tools/call"), 0);
    assert_eq!(new_server.count_messages("tools/call"), 1);
}

#[test]
fn name_that_is_removed_and_added_again_reaches_the_new_server() {
    let env = TestEnv::new();
    let old_server = MockServer::start_default(Revision::Modern);
    let new_server = MockServer::start_default(Revision::Modern);
    env.run_command(&["servers", "add", "s", &old_server.get_url()])
        .assert_exit_code(0);
    let mut harness = EngineHarness::connect(&env, "s");
    let old_server_id = harness.connection.id;

    let settings = ServerSettings::parse_target(&new_server.get_url())
        .unwrap()
        .unwrap();
    harness.block_on(async {
        harness.engine.remove_server("s").unwrap();
        harness
            .engine
            .add_server("s", settings, &ServerOverrides::default())
            .unwrap();
    });
    assert_eq!(wait_for_removal(&mut harness), old_server_id);

    harness.open_connection("s");
    harness.call_tool("write");
    assert_eq!(old_server.count_messages("tools/call"), 0);
    assert_eq!(new_server.count_messages("tools/call"), 1);
}
