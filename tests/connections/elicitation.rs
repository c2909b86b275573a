//! Requests from the server during a call: elicitation, sampling, roots and ping.

use std::{assert_matches, thread, time::Duration};

use mcpdesk::{
    engine::{EngineEvent, Interaction, InteractionKind, InteractionReply},
    model::CallStatus,
};
use serde_json::{Value, json};

use crate::support::{
    engine_harness::EngineHarness,
    mock_program::MockProgram,
    mock_servers::{
        HttpResponse, MockServer, Revision, StdioResponse, build_notification, build_request,
        build_text_result, http::ReceivedHttpRequest, write_event,
    },
    test_env::TestEnv,
};

const ELICITATION_METHOD: &str = "elicitation/create";
const PAYMENT_URL: &str = "https://pay.test/1";

/// Starts a server whose tools send one request to the client, and return its response as text.
fn start_requesting_server(revision: Revision, method: &'static str, params: Value) -> MockServer {
    MockServer::start_with_call_handler(revision, move |call| match revision {
        Revision::Legacy => send_request_on_stream(call, method, params.clone()),
        Revision::Modern => send_request_as_result(call, method, &params),
    })
}

fn send_request_on_stream(call: &ReceivedHttpRequest, method: &str, params: Value) -> HttpResponse {
    let request = build_request(format!("q{}", call.method_index), method, params);
    call.respond_with_stream(move |call, stream| {
        write_event(stream, &request);
        let response = call.wait_for_message(|message| message["id"] == request["id"]);
        let payload = response.get("result").unwrap_or(&response["error"]);
        call.write_result_event(stream, build_text_result(payload.to_string()));
    })
}

/// In the modern revision, the client repeats the call with its response.
fn send_request_as_result(
    call: &ReceivedHttpRequest,
    method: &str,
    params: &Value,
) -> HttpResponse {
    let response = &call.get_params()["inputResponses"]["q"];
    if response.is_null() {
        return call.respond_with_result(json!({
            "resultType": "input_required",
            "inputRequests": {"q": {"method": method, "params": params}},
            "requestState": "s",
        }));
    }
    assert_eq!(call.get_params()["requestState"], "s");
    call.respond_with_result(build_text_result(response.to_string()))
}

fn start_form_server(revision: Revision) -> MockServer {
    start_requesting_server(revision, ELICITATION_METHOD, build_form_params())
}

fn build_form_params() -> Value {
    json!({
        "message": "Who are you?",
        "requestedSchema": {
            "type": "object",
            "properties": {"age": {"type": "integer"}, "city": {"type": "string", "default": "Oslo"}},
            "required": ["age"],
        },
    })
}

fn build_url_params() -> Value {
    json!({"mode": "url", "message": "Pay", "url": PAYMENT_URL, "elicitationId": "1"})
}

/// Calls a tool, and passes its interaction to `handle_interaction`.
/// Returns the response that the server received, or null if the call failed.
fn call_with_interaction(
    harness: &mut EngineHarness,
    handle_interaction: impl FnOnce(Interaction),
) -> Value {
    let call_id = harness.start_call("write");
    handle_interaction(harness.wait_for_interaction());
    let text = harness.wait_for_call(call_id).result.to_text();
    serde_json::from_str(&text).unwrap_or_default()
}

fn call_and_reply(harness: &mut EngineHarness, reply: InteractionReply) -> Value {
    call_with_interaction(harness, |interaction| interaction.send_reply(reply))
}

#[test]
fn form_reply_is_sent_as_accept_decline_or_cancel() {
    for revision in Revision::BOTH {
        let env = TestEnv::new();
        let server = start_form_server(revision);
        let mut harness = EngineHarness::connect(&env, &server.get_url());
        let accepted = call_with_interaction(&mut harness, |interaction| {
            assert_matches!(&interaction.kind, InteractionKind::Form { message, .. } if message == "Who are you?");
            interaction.send_reply(InteractionReply::Values(json!({"age": 7}).into()));
        });
        assert_eq!(accepted, json!({"action": "accept", "content": {"age": 7}}));
        let declined = call_and_reply(&mut harness, InteractionReply::No);
        assert_eq!(declined, json!({"action": "decline"}));
        let cancelled = call_with_interaction(&mut harness, drop);
        assert_eq!(cancelled, json!({"action": "cancel"}));
    }
}

#[test]
fn cli_cancels_a_form_without_a_terminal() {
    for revision in Revision::BOTH {
        let server = start_form_server(revision);
        let output = TestEnv::new()
            .run_command(&["call", &server.get_url(), "write", "-f", "json"])
            .assert_exit_code(0)
            .assert_stderr_contains("no terminal");
        assert_eq!(output.parse_json(), json!({"action": "cancel"}));
    }
}

#[test]
fn cli_fills_a_form_on_a_terminal_and_prompts_again_for_an_invalid_value() {
    for revision in Revision::BOTH {
        let env = TestEnv::new();
        let server = start_form_server(revision);
        env.spawn_in_pty(&["call", &server.get_url(), "write"])
            .reply_to_prompt("Answer it?", "y")
            .reply_to_prompt("age*", "old")
            .reply_to_prompt("age*", "12345678901234567890123")
            .reply_to_prompt("city", "")
            .assert_exit_code(0);
        let expected =
            r#"{"action":"accept","content":{"age":12345678901234567890123,"city":"Oslo"}}"#;
        let requests = server.get_requests();
        assert!(
            requests
                .iter()
                .any(|request| String::from_utf8_lossy(&request.body).contains(expected))
        );
    }
}

#[test]
fn url_is_opened_in_the_browser_only_after_consent() {
    for revision in Revision::BOTH {
        let mut env = TestEnv::new();
        let server = start_requesting_server(revision, ELICITATION_METHOD, build_url_params());
        let browser = MockProgram::new(&env, |_| {});
        env.set_variable("BROWSER", &browser.get_command_line());
        let mut harness = EngineHarness::connect(&env, &server.get_url());

        let declined = call_and_reply(&mut harness, InteractionReply::No);
        assert_eq!(declined, json!({"action": "decline"}));
        let accepted = call_and_reply(&mut harness, InteractionReply::Yes);
        assert_eq!(accepted, json!({"action": "accept"}));
        assert_eq!(browser.wait_for_process(0).get_args(), [PAYMENT_URL]);
        assert_eq!(browser.get_start_count(), 1);
    }
}

#[test]
fn url_elicitation_required_error_offers_the_url_without_retrying() {
    let server = MockServer::start_with_call_handler(Revision::Legacy, |request| {
        let data = json!({"elicitations": [build_url_params()]});
        request.respond_with_error(
            200,
            json!({"code": -32042, "message": "Not paid.", "data": data}),
        )
    });
    let env = TestEnv::new();
    env.run_command(&["call", &server.get_url(), "write"])
        .assert_exit_code(1)
        .assert_stderr_contains(&format!("Open {PAYMENT_URL}"));

    let mut harness = EngineHarness::connect(&env, &server.get_url());
    assert_eq!(
        harness.call_tool("write").state.status,
        CallStatus::Rejected
    );
    let interaction = harness.wait_for_interaction();
    assert_matches!(&interaction.kind, InteractionKind::OpenUrl { url, .. } if url == PAYMENT_URL);
    assert_eq!(server.count_messages("tools/call"), 2);
}

#[test]
fn sampling_request_is_answered_or_declined_by_the_user() {
    for revision in Revision::BOTH {
        let params = json!({
            "messages": [{"role": "user", "content": {"type": "text", "text": "Name a colour"}}],
            "systemPrompt": "Be brief",
            "maxTokens": 5,
        });
        let env = TestEnv::new();
        let server = start_requesting_server(revision, "sampling/createMessage", params);
        let mut harness = EngineHarness::connect(&env, &server.get_url());

        let answered = call_with_interaction(&mut harness, |interaction| {
            assert_matches!(
                &interaction.kind,
                InteractionKind::Sampling(prompt)
                    if prompt.contains("Be brief") && prompt.contains("Name a colour")
            );
            interaction.send_reply(InteractionReply::Text("teal".into()));
        });
        assert_eq!(answered["role"], "assistant");
        assert_eq!(answered["content"], json!({"type": "text", "text": "teal"}));

        let declined = call_and_reply(&mut harness, InteractionReply::No);
        // The modern revision has no error response to an input request, so the call ends instead.
        let expected_code = (revision == Revision::Legacy).then_some(-1);
        assert_eq!(declined["code"].as_i64(), expected_code);
    }
}

#[test]
fn roots_request_returns_the_configured_roots() {
    for revision in Revision::BOTH {
        let env = TestEnv::new();
        let server = start_requesting_server(revision, "roots/list", json!({}));
        env.write_config(&format!(
            "[servers.s]\nurl = '{}'\nroots = ['~/my code']",
            server.get_url()
        ));
        let uri = url::Url::from_file_path(env.environment.home.join("my code")).unwrap();
        let output = env
            .run_command(&["call", "s", "read", "--format", "json"])
            .assert_exit_code(0);
        assert_eq!(output.parse_json(), json!([{"uri": uri.as_str()}]));
    }
}

#[test]
fn client_advertises_only_the_capabilities_that_it_can_serve() {
    let env = TestEnv::new();
    let server = MockServer::start_default(Revision::Legacy);
    env.write_config(&format!(
        "[servers.s]\nurl = '{}'\nroots = ['.']",
        server.get_url()
    ));
    let get_capabilities = |handshake_index| {
        let params = server.wait_for_request("initialize", handshake_index);
        let mut names = vec!["elicitation", "roots", "sampling"];
        names.retain(|&name| params["capabilities"].get(name).is_some());
        names
    };

    env.run_command(&["tools", &server.get_url()])
        .assert_exit_code(0);
    assert_eq!(get_capabilities(0), ["elicitation"]);
    let _harness = EngineHarness::connect(&env, "s");
    assert_eq!(get_capabilities(1), ["elicitation", "roots", "sampling"]);
}

#[test]
fn ping_gets_a_result_and_an_unknown_method_gets_an_error() {
    for (method, expected) in [("ping", "{}"), ("odd/request", "-32601")] {
        let server = start_requesting_server(Revision::Legacy, method, json!({}));
        let output = TestEnv::new()
            .run_command(&["call", &server.get_url(), "read", "-f", "raw"])
            .assert_exit_code(0);
        assert!(output.stdout.contains(expected), "{output:?}");
    }
}

#[test]
fn request_timeout_is_suspended_during_elicitation() {
    let env = TestEnv::new();
    let server = start_form_server(Revision::Legacy);
    let url = server.get_url();
    env.write_config(&format!(
        "[servers.s]\nurl = '{url}'\ntimeout = 1\nconnect_timeout = 60"
    ));
    let mut harness = EngineHarness::connect(&env, "s");
    let call_id = harness.start_call("write");
    let interaction = harness.wait_for_interaction();
    // The request timeout runs on real time, not on the engine's clock.
    thread::sleep(Duration::from_millis(1300));
    interaction.send_reply(InteractionReply::No);
    assert_eq!(
        harness.wait_for_call(call_id).state.status,
        CallStatus::Done
    );
}

#[test]
fn interaction_is_cancelled_when_the_server_cancels_its_request() {
    let env = TestEnv::new();
    let server = MockServer::start_default(Revision::Legacy);
    let mut harness = EngineHarness::connect(&env, &server.get_url());
    server.send_notification(0, build_request(1, ELICITATION_METHOD, build_form_params()));
    let interaction = harness.wait_for_interaction();

    server.send_notification(0, build_notification("cancelled", json!({"requestId": 1})));
    harness.wait_for_event(|event| matches!(event, EngineEvent::InteractionCancelled));
    assert!(interaction.is_cancelled());
}

#[test]
fn stopping_a_call_during_its_interaction_cancels_it_without_a_retry() {
    for revision in Revision::BOTH {
        let env = TestEnv::new();
        let server = start_form_server(revision);
        let mut harness = EngineHarness::connect(&env, &server.get_url());
        let call_id = harness.start_call("write");
        let interaction = harness.wait_for_interaction();
        harness.engine.stop_call(call_id);
        assert_eq!(
            harness.wait_for_call(call_id).state.status,
            CallStatus::Cancelled
        );
        // A legacy request does not name the call that it belongs to.
        assert!(revision == Revision::Legacy || interaction.is_cancelled());
        assert_eq!(server.count_messages("tools/call"), 1);
    }
}

#[test]
fn interaction_is_cancelled_when_the_server_exits() {
    let env = TestEnv::new();
    let server = MockServer::new_stdio_with_call_handler(&env, |request| {
        if request.is_call_to("write") {
            StdioResponse::Message(build_request(
                "q",
                ELICITATION_METHOD,
                json!({"message": "?"}),
            ))
        } else {
            StdioResponse::Exit(1)
        }
    });
    let mut harness = EngineHarness::connect(&env, &server.get_target());
    harness.start_call("write");
    let mut interaction = harness.wait_for_interaction();
    harness.call_tool("read");
    harness.block_on(interaction.wait_for_cancellation());
    harness.wait_for_disconnect();
}

#[test]
fn endless_input_required_results_fail_after_16_rounds() {
    let server = MockServer::start_with_call_handler(Revision::Modern, |request| {
        let input_requests = json!({"q": {"method": "roots/list"}});
        request.respond_with_result(
            json!({"resultType": "input_required", "inputRequests": input_requests}),
        )
    });
    TestEnv::new()
        .run_command(&["call", &server.get_url(), "read"])
        .assert_exit_code(3)
        .assert_stderr_contains("16 times");
    assert_eq!(server.count_messages("tools/call"), 16);
}
