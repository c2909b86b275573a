//! The event streams of the streamable HTTP transport: parsing, resumption, timeouts, cancellation.

use std::{
    assert_matches,
    sync::mpsc,
    thread,
    time::{Duration, Instant},
};

use mcpdesk::{engine::RequestError, model::CallStatus};
use serde_json::json;

use crate::support::{
    engine_harness::EngineHarness,
    mock_servers::{
        HttpResponse, MockServer, Revision, build_text_result, http::stall_stream, write_event,
    },
    test_env::TestEnv,
    wait::TIMEOUT,
};

#[test]
fn notification_stream_that_keeps_closing_is_retried_with_backoff_four_times() {
    let (time_sender, time_receiver) = mpsc::channel();
    let server = MockServer::start_with_method_handler(Revision::Legacy, "GET", move |_| {
        let _ = time_sender.send(Instant::now());
        HttpResponse::from_stream_text("id: 1\ndata:\n\n")
    });
    let env = TestEnv::new();
    let mut harness = EngineHarness::connect(&env, &server.get_url());
    let warning = harness.wait_for_warning();
    assert!(warning.contains("notification stream"), "{warning}");

    let request_times: Vec<Instant> = time_receiver.try_iter().collect();
    assert_eq!(request_times.len(), 4);
    assert!(request_times[3] - request_times[2] >= Duration::from_millis(600));
    assert_eq!(harness.call_tool("read").result.to_text(), "done");
}

#[test]
fn truncated_response_stream_is_resumed_from_the_last_complete_event() {
    let server = MockServer::start(Revision::Legacy, |request| {
        if request.is_call() {
            let id = &request.message["id"];
            let events =
                format!("id: 1\nretry: 0\ndata:\n\nid: 2\ndata: {{\"id\":{id},\"result\":");
            return Some(HttpResponse::from_stream_text(events));
        }
        if request.get_header("last-event-id") != Some("1") {
            return None;
        }
        let call = request.wait_for_message(|message| message["method"] == "tools/call");
        let response =
            json!({"jsonrpc": "2.0", "id": call["id"], "result": build_text_result("resumed")});
        Some(HttpResponse::from_stream(move |stream| {
            write_event(stream, &response);
        }))
    });
    TestEnv::new()
        .run_command(&["call", &server.get_url(), "write"])
        .assert_exit_code(0)
        .assert_stdout("resumed");
    assert_eq!(server.count_messages("tools/call"), 1);
}

#[test]
fn event_is_parsed_with_bom_crlf_split_data_or_no_terminator() {
    // `REST` is the response after its opening brace.
    for template in [
        "\u{feff}: hello\r\nevent: message\r\ndata:{\r\ndata: REST\r\n\r\n",
        "event: ping\n\ndata: {REST",
    ] {
        let server = MockServer::start_with_call_handler(Revision::Modern, move |request| {
            let response = request.build_default_message().to_string();
            HttpResponse::from_stream_text(template.replace("REST", &response[1..]))
        });
        TestEnv::new()
            .run_command(&["call", &server.get_url(), "read"])
            .assert_exit_code(0)
            .assert_stdout("done");
    }
}

#[test]
fn progress_notification_resets_the_request_timeout() {
    let server = MockServer::start_with_call_handler(Revision::Legacy, |request| {
        request.respond_with_stream(|request, stream| {
            for progress in 1..=12 {
                thread::sleep(Duration::from_millis(250));
                write_event(stream, &request.build_progress_notification(progress));
            }
            request.write_result_event(stream, build_text_result("done"));
        })
    });
    TestEnv::new()
        .run_command(&["call", &server.get_url(), "read", "--timeout", "2"])
        .assert_exit_code(0)
        .assert_stderr_contains("read: 6");
}

#[test]
fn stalled_stream_times_out_and_sends_a_cancellation() {
    let server = MockServer::start_with_call_handler(Revision::Legacy, |_| {
        HttpResponse::from_stream(stall_stream)
    });
    TestEnv::new()
        .run_command(&["call", &server.get_url(), "write", "--timeout", "1.5"])
        .assert_exit_code(3)
        .assert_stderr_contains(&RequestError::TimedOut(Duration::from_millis(1500)).to_string());
    assert_eq!(server.count_messages("tools/call"), 1);
    assert_eq!(server.count_messages("notifications/cancelled"), 1);
}

#[test]
fn cancellation_is_a_notification_in_the_legacy_era_and_a_closed_stream_in_the_modern_era() {
    for revision in Revision::BOTH {
        let (closed_sender, closed_receiver) = mpsc::channel();
        let server = MockServer::start(revision, move |request| {
            if !request.is_call_to("write") {
                return None;
            }
            let closed_sender = closed_sender.clone();
            Some(HttpResponse::from_stream(move |stream| {
                stall_stream(stream);
                let _ = closed_sender.send(());
            }))
        });
        let env = TestEnv::new();
        let mut harness = EngineHarness::connect(&env, &server.get_url());
        let stalled_call_id = harness.start_call("write");
        server.wait_for_request("tools/call", 0);
        let concurrent_call = harness.call_tool("read");
        assert_eq!(concurrent_call.result.to_text(), "done");

        harness.engine.stop_call(stalled_call_id);
        assert_eq!(
            harness.wait_for_call(stalled_call_id).state.status,
            CallStatus::Cancelled
        );
        match revision {
            Revision::Legacy => assert_eq!(
                server.wait_for_request("notifications/cancelled", 0)["requestId"],
                server.get_received_messages("tools/call")[0]["id"]
            ),
            Revision::Modern => {
                closed_receiver.recv_timeout(TIMEOUT).unwrap();
                assert_eq!(server.count_messages("notifications/cancelled"), 0);
            }
        }
    }
}

#[test]
fn progress_flood_keeps_the_result_and_bounds_the_event_count() {
    const NOTIFICATION_COUNT: usize = 100_000;
    let server = MockServer::start_with_call_handler(Revision::Modern, |request| {
        let flood = format!("data: {}\n\n", request.build_progress_notification(1))
            .repeat(NOTIFICATION_COUNT);
        HttpResponse::from_stream_text(format!(
            "{flood}data: {}\n\n",
            request.build_default_message()
        ))
    });
    let env = TestEnv::new();
    let mut harness = EngineHarness::connect(&env, &server.get_url());
    assert_eq!(harness.call_tool("read").result.to_text(), "done");
    assert!(harness.connection.wire_log.get_entry_count() > NOTIFICATION_COUNT);
    assert_matches!(harness.get_event_count(), ..2_000);
}
