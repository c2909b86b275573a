//! Requests carry the original value of everything that output redacts.

use std::process::Command;

use serde_json::json;

use super::SECRET;
use crate::{
    cli::fixture::{
        assert_not_contains, assert_not_stored, build_read_tool, build_text_result,
        set_annotations, start_scripted_server,
    },
    support::{
        mock_servers::{MockServer, Revision, build_structured_result},
        test_env::{BINARY, TestEnv},
    },
};

#[test]
fn cursor_with_credential_is_sent_verbatim_and_not_stored() {
    let cursor = format!("page2:{SECRET}");
    let first_page = build_structured_result(json!({"rows": [{"n": 1}], "next_cursor": cursor}));
    let tools = json!([build_read_tool("list", json!({"cursor": "string"}))]);
    let fixture = start_scripted_server(tools, move |_, arguments| {
        if arguments["cursor"].is_null() {
            first_page.clone()
        } else {
            build_structured_result(json!({"rows": [{"n": 2}]}))
        }
    });
    let header_args = format!("-H 'X-Api-Key: {SECRET}'");

    let csv = fixture.get_stdout(&format!("call s list --all -f csv {header_args}"));
    assert_eq!(csv, "n\n1\n2\n");
    assert_eq!(
        fixture.get_received_calls()[1],
        format!("list {}", json!({"cursor": cursor}))
    );

    let output = fixture
        .call_tool(&format!("list {header_args}"))
        .assert_exit_code(0);
    assert_not_contains(&format!("{output:?}"), SECRET);
    assert_not_stored(&fixture.env, SECRET);

    fixture
        .call_tool("list 'cursor=page2:[hidden]'")
        .assert_exit_code(2)
        .assert_stderr_contains("placeholder");
    assert_eq!(fixture.get_received_calls().len(), 3);
}

#[test]
fn request_state_with_credential_is_sent_verbatim() {
    let server = MockServer::start_with_call_handler(Revision::Modern, |request| {
        let result = match request.method_index {
            0 => json!({"resultType": "input_required", "requestState": format!("s:{SECRET}")}),
            _ => build_text_result("done"),
        };
        request.respond_with_result(result)
    });
    let header = format!("X-Api-Key: {SECRET}");

    TestEnv::new()
        .run_command(&["call", &server.get_url(), "read", "-H", &header])
        .assert_exit_code(0);

    assert_eq!(
        server.get_received_params("tools/call")[1]["requestState"],
        format!("s:{SECRET}")
    );
}

#[test]
fn resource_uri_with_credential_is_listed_redacted_and_read_verbatim() {
    let server = MockServer::start(Revision::Modern, |request| {
        let result = match request.method.as_str() {
            "resources/list" => {
                json!({"resources": [{"uri": format!("db://{SECRET}/a"), "name": "a"}]})
            }
            "resources/read" => json!({"contents": []}),
            _ => return None,
        };
        Some(request.respond_with_result(result))
    });
    let env = TestEnv::new();
    let url = server.get_url();
    let header = format!("X-Api-Key: {SECRET}");

    let resources = env
        .run_command(&["resources", &url, "-f", "json", "-H", &header])
        .parse_json();
    assert_eq!(resources[0]["uri"], "db://[hidden]/a");

    env.run_command(&["resources", &url, "db://[hidden]/a", "-H", &header])
        .assert_exit_code(0);
    assert_eq!(
        server.get_received_params("resources/read")[0]["uri"],
        format!("db://{SECRET}/a")
    );
}

/// Shell parameter expansion is the subject here, so the command runs in `sh`.
#[test]
fn printed_command_reads_credential_from_variable() {
    let tool = build_read_tool("list", json!({"api_key": "string", "cursor": "string"}));
    let tools = json!([set_annotations(tool, json!({}))]);
    let fixture = start_scripted_server(tools, |_, arguments| {
        let next_cursor = arguments["cursor"].is_null().then_some("c2");
        build_structured_result(json!({"rows": [{"n": 1}], "next_cursor": next_cursor}))
    });
    let output = fixture
        .call_tool(&format!("list api_key={SECRET}"))
        .assert_exit_code(0);
    let (_, remainder) = output.stderr.split_once("next page: mcpdesk").unwrap();
    let script = format!(r#""$0"{}"#, remainder.lines().next().unwrap());
    let mut shell = Command::new("sh");
    shell
        .args(["-c", &script, BINARY])
        .env_clear()
        .envs(fixture.env.get_variables());

    assert!(!shell.output().unwrap().status.success());
    assert!(
        shell
            .env("API_KEY", SECRET)
            .output()
            .unwrap()
            .status
            .success()
    );

    assert_eq!(
        fixture.get_received_calls()[1..],
        [format!(
            "list {}",
            json!({"api_key": SECRET, "cursor": "c2"})
        )]
    );
}
