//! List changes, resource subscriptions, log messages and argument completion.

use std::assert_matches;

use mcpdesk::{
    engine::{EngineEvent, RequestError, SubscriptionError},
    model::{RequestKind, WireEntryKind},
};
use serde_json::json;

use crate::support::{
    engine_harness::EngineHarness,
    mock_servers::{
        HttpResponse, MockServer, Revision, build_notification, build_rpc_error, build_text_result,
        write_event,
    },
    test_env::TestEnv,
    wait::wait_until,
};

const LISTEN_METHOD: &str = "subscriptions/listen";
const RESOURCE_URI: &str = "note://a";

/// Returns whether the resource is subscribed afterwards.
#[track_caller]
fn toggle_subscription(harness: &EngineHarness) -> bool {
    harness
        .block_on(harness.connection.toggle_subscription(RESOURCE_URI))
        .unwrap()
}

#[track_caller]
fn assert_update_is_delivered(
    harness: &mut EngineHarness,
    server: &MockServer,
    stream_index: usize,
) {
    let notification = build_notification("resources/updated", json!({"uri": RESOURCE_URI}));
    server.send_notification(stream_index, notification);
    let event =
        harness.wait_for_event(|event| matches!(event, EngineEvent::ResourceUpdated { .. }));
    assert_matches!(
        event,
        EngineEvent::ResourceUpdated { server_id, uri }
            if server_id == harness.connection.id && uri == RESOURCE_URI
    );
}

#[track_caller]
fn assert_changed_list_is_reloaded(revision: Revision, kind: RequestKind) {
    let list_name = format!("{}s", kind.as_str());
    let list_method = format!("{list_name}/list");
    let server = MockServer::start(revision, {
        let list_method = list_method.clone();
        let new_list = json!({&list_name: [{"name": "new", "uri": "new", "inputSchema": {}}]});
        move |request| {
            (request.method == list_method && request.method_index > 0)
                .then(|| request.respond_with_result(new_list.clone()))
        }
    });
    let env = TestEnv::new();
    let harness = EngineHarness::connect(&env, &server.get_url());
    wait_until("the initial list", || {
        !harness
            .connection
            .get_metadata()
            .catalog
            .get_entries(kind)
            .is_empty()
    });

    let notification = build_notification(&format!("{list_name}/list_changed"), json!({}));
    for _ in 0..200 {
        server.send_notification(0, notification.clone());
    }
    harness.wait_for_entry(kind, "new");
    assert_matches!(server.count_messages(&list_method), ..20);
    match revision {
        Revision::Legacy => assert_eq!(server.count_messages(LISTEN_METHOD), 0),
        Revision::Modern => {
            let params = server.get_received_params(LISTEN_METHOD).pop().unwrap();
            assert_eq!(
                params["notifications"][format!("{list_name}ListChanged")],
                true
            );
        }
    }
}

#[test]
fn burst_of_list_changed_notifications_causes_few_reloads() {
    for revision in Revision::BOTH {
        for kind in RequestKind::ALL {
            assert_changed_list_is_reloaded(revision, kind);
        }
    }
}

#[test]
fn legacy_subscription_delivers_updates_and_is_restored_after_a_reconnect() {
    let env = TestEnv::new();
    let server = MockServer::start_default(Revision::Legacy);
    let mut harness = EngineHarness::connect(&env, &server.get_url());
    assert!(toggle_subscription(&harness));
    assert_update_is_delivered(&mut harness, &server, 0);

    harness.block_on(harness.connection.disconnect());
    harness.block_on(harness.connection.connect()).unwrap();
    assert_eq!(
        server.wait_for_request("resources/subscribe", 1)["uri"],
        RESOURCE_URI
    );

    assert!(!toggle_subscription(&harness));
    assert_eq!(
        server.get_received_params("resources/unsubscribe")[0]["uri"],
        RESOURCE_URI
    );
}

#[test]
fn rejected_subscription_is_not_retained() {
    let method = "resources/subscribe";
    let server = MockServer::start_with_method_handler(Revision::Legacy, method, |request| {
        request.respond_with_error(200, build_rpc_error(-32002, "unknown"))
    });
    let env = TestEnv::new();
    let harness = EngineHarness::connect(&env, &server.get_url());
    let error = harness
        .block_on(harness.connection.toggle_subscription(RESOURCE_URI))
        .unwrap_err();
    assert_matches!(
        error,
        SubscriptionError::Request(RequestError::Protocol { code: -32002, message }) if message == "unknown"
    );
    assert!(!harness.connection.is_subscribed(RESOURCE_URI));
}

#[test]
fn modern_subscription_change_replaces_the_listen_request() {
    let env = TestEnv::new();
    let server = MockServer::start_default(Revision::Modern);
    let mut harness = EngineHarness::connect(&env, &server.get_url());
    let get_subscribed_uris = |listen_index| {
        let params = server.wait_for_request(LISTEN_METHOD, listen_index);
        params["notifications"]["resourceSubscriptions"].clone()
    };
    server.send_notification(
        0,
        build_notification("subscriptions/acknowledged", json!({})),
    );

    assert!(toggle_subscription(&harness));
    assert_eq!(get_subscribed_uris(1), json!([RESOURCE_URI]));
    assert_update_is_delivered(&mut harness, &server, 1);

    assert!(!toggle_subscription(&harness));
    assert_eq!(get_subscribed_uris(2), json!(null));
}

#[test]
fn listen_request_that_keeps_closing_is_retried_with_backoff_four_times() {
    let server = MockServer::start_with_method_handler(Revision::Modern, LISTEN_METHOD, |_| {
        HttpResponse::from_stream_text("")
    });
    let env = TestEnv::new();
    let mut harness = EngineHarness::connect(&env, &server.get_url());
    let warning = harness.wait_for_warning();
    assert!(
        warning.contains("change notifications are disabled"),
        "{warning}"
    );
    assert_eq!(server.count_messages(LISTEN_METHOD), 4);
    let delays = env.clock.get_sleep_durations();
    assert!(
        delays.is_sorted_by(|previous, next| previous < next),
        "{delays:?}"
    );
}

#[test]
fn log_level_survives_a_reconnect_and_log_messages_keep_their_order() {
    const MESSAGE_COUNT: usize = 2000;
    for revision in Revision::BOTH {
        let server = MockServer::start_with_call_handler(revision, |request| {
            request.respond_with_stream(|request, stream| {
                for index in 0..MESSAGE_COUNT {
                    let params = json!({"level": "debug", "data": index});
                    write_event(stream, &build_notification("message", params));
                }
                request.write_result_event(stream, build_text_result("done"));
            })
        });
        let env = TestEnv::new();
        let mut harness = EngineHarness::connect(&env, &server.get_url());
        harness
            .block_on(harness.connection.set_log_level("debug"))
            .unwrap();
        harness.block_on(harness.connection.disconnect());
        harness.call_tool("read");

        let entries = harness.connection.wire_log.get_entries();
        let summaries: Vec<&str> = entries
            .iter()
            .filter(|entry| entry.kind == WireEntryKind::Log)
            .map(|entry| entry.summary.as_str())
            .collect();
        let expected: Vec<String> = (0..MESSAGE_COUNT)
            .map(|index| format!("debug: {index}"))
            .collect();
        assert_eq!(summaries, expected);
        match revision {
            Revision::Legacy => {
                assert_eq!(
                    server.wait_for_request("logging/setLevel", 1)["level"],
                    "debug"
                );
            }
            Revision::Modern => {
                let meta = &server.get_received_params("tools/call")[0]["_meta"];
                assert_eq!(meta["io.modelcontextprotocol/logLevel"], "debug");
            }
        }
    }
}

#[test]
fn prompt_and_template_arguments_are_completed_and_an_error_yields_no_values() {
    for revision in Revision::BOTH {
        let server = MockServer::start(revision, |request| {
            (request.method == "completion/complete" && request.method_index < 2).then(|| {
                request.respond_with_result(json!({"completion": {"values": ["Ada", "Alan"]}}))
            })
        });
        let env = TestEnv::new();
        let harness = EngineHarness::connect(&env, &server.get_url());
        let complete_argument = |kind, name| {
            let entry = harness.wait_for_entry(kind, name);
            let other_arguments = json!({"team": "x"}).into();
            harness.block_on(harness.connection.complete_argument(
                &entry,
                "who",
                "A",
                other_arguments,
            ))
        };
        assert_eq!(
            complete_argument(RequestKind::Prompt, "greet"),
            ["Ada", "Alan"]
        );
        assert_eq!(
            complete_argument(RequestKind::Resource, "note://{id}"),
            ["Ada", "Alan"]
        );
        assert_eq!(complete_argument(RequestKind::Prompt, "greet"), [""; 0]);

        let params = server.get_received_params("completion/complete");
        assert_eq!(
            params[0]["ref"],
            json!({"type": "ref/prompt", "name": "greet"})
        );
        assert_eq!(params[0]["argument"], json!({"name": "who", "value": "A"}));
        assert_eq!(params[0]["context"], json!({"arguments": {"team": "x"}}));
        assert_eq!(
            params[1]["ref"],
            json!({"type": "ref/resource", "uri": "note://{id}"})
        );
    }
}
