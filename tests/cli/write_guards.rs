//! No command sends a write that the user did not request.

use serde_json::{Value, json};

use super::fixture::{
    CliFixture, assert_contains, build_destructive_tool, build_id_tool, build_read_tool,
    build_write_tool, set_annotations, start_empty_result_server, start_scripted_server,
};
use crate::support::mock_servers::{MockServer, build_structured_result};

fn start_server_with_tool(name: &str, annotations: Value) -> CliFixture<MockServer> {
    let tool = set_annotations(build_read_tool(name, json!({})), annotations);
    start_empty_result_server(json!([tool]))
}

fn start_note_server() -> CliFixture<MockServer> {
    let tools = json!([
        build_write_tool(build_read_tool("create_note", json!({}))),
        build_read_tool("list_notes", json!({})),
        build_id_tool("get_note", "id"),
        build_id_tool("get_owner", "id"),
        build_destructive_tool(build_id_tool("delete_note", "id")),
    ]);
    start_scripted_server(tools, |tool, arguments| {
        build_structured_result(match tool {
            "create_note" => json!({"id": "n-new"}),
            "list_notes" => json!({"notes": [{"id": "n-new"}, {"id": "n-old"}]}),
            _ => json!({"id": arguments["id"]}),
        })
    })
}

#[test]
fn default_hint_or_verb_makes_tool_destructive() {
    for (name, annotations, is_destructive) in [
        ("submit_review", json!({"readOnlyHint": false}), true),
        ("delete_brand", json!({}), true),
        ("pods_delete", Value::Null, true),
        ("delete_draft", json!({"destructiveHint": false}), false),
        ("get_merge_request", json!({}), false),
        ("list_deleted_items", json!({}), false),
    ] {
        let fixture = start_server_with_tool(name, annotations);
        let flow = format!("server = 's'\n[[steps]]\ntool = '{name}'");
        fixture.env.write_file("project/flow.toml", &flow);
        let expected_code = if is_destructive { 2 } else { 0 };

        fixture.call_tool(name).assert_exit_code(expected_code);
        fixture
            .run_command("test flow.toml")
            .assert_exit_code(expected_code);

        assert_eq!(
            fixture.get_received_calls().is_empty(),
            is_destructive,
            "{name}"
        );
        fixture
            .call_tool(&format!("{name} --yes"))
            .assert_exit_code(0);
    }
}

#[test]
fn unlisted_tool_is_classified_by_its_verb() {
    let fixture = start_server_with_tool("get", json!({}));
    fixture
        .call_tool("delete_all --no-validate")
        .assert_exit_code(2);
    fixture.assert_no_call_received();
}

#[test]
fn invalid_profile_blocks_only_servers_that_it_may_match() {
    let rule = "[tools.publish]\neffect = 'destroy'";
    for (profile, is_blocked) in [
        (
            format!("matches = ['publish']\n{rule}\n[tools.other]\nefect = 'read'"),
            true,
        ),
        (format!("matchs = ['publish']\n{rule}"), true),
        (format!("matches = ['publish'\n{rule}"), true),
        (
            "matches = ['unrelated']\ntools.unrelated.efect = 'read'".to_owned(),
            false,
        ),
    ] {
        let fixture = start_server_with_tool("publish", json!({}));
        fixture
            .env
            .write_file(".config/mcpdesk/profiles/invalid.toml", &profile);
        let expected_code = if is_blocked { 2 } else { 0 };

        fixture
            .call_tool("publish")
            .assert_exit_code(expected_code)
            .assert_stderr_contains("invalid.toml");

        assert_eq!(
            fixture.get_received_calls().is_empty(),
            is_blocked,
            "{profile}"
        );
    }
}

#[test]
fn destructive_cancel_tool_requires_confirmation() {
    let tools = json!([
        build_write_tool(build_read_tool("create_order", json!({}))),
        build_id_tool("get_order_status", "order_id"),
        build_destructive_tool(build_id_tool("cancel_order", "order_id")),
    ]);
    let fixture = start_scripted_server(tools, |tool, _| {
        build_structured_result(match tool {
            "cancel_order" => json!({"status": "cancelled"}),
            _ => json!({"order_id": "o", "status": "pending"}),
        })
    });
    fixture
        .call_tool("create_order --no-wait")
        .assert_exit_code(0)
        .assert_stderr_contains("cancel_order");

    fixture.run_command("watch 1 --cancel").assert_exit_code(2);
    assert_eq!(fixture.get_received_calls().len(), 1);

    fixture
        .run_command("watch 1 --cancel --yes")
        .assert_exit_code(1);
    assert_eq!(
        fixture.get_received_calls()[1],
        r#"cancel_order {"order_id":"o"}"#
    );
}

#[test]
fn recorded_write_refers_to_step_that_created_its_id() {
    let fixture = start_note_server();
    for call_args in ["create_note", "list_notes", "delete_note id=n-new --yes"] {
        fixture.call_tool(call_args).assert_exit_code(0);
    }
    let flow: Value = toml::from_str(&fixture.get_stdout("history flow 1 2 3")).unwrap();
    assert_eq!(
        flow["steps"][2]["arguments"]["id"],
        json!({"$from": "create_note.data.id"})
    );
}

#[test]
fn recorded_write_never_depends_on_row_order() {
    let fixture = start_note_server();
    for call_args in [
        "list_notes",
        "get_note id=n-old",
        "delete_note id=n-old --yes",
    ] {
        fixture.call_tool(call_args).assert_exit_code(0);
    }
    for (record_ids, has_read_step) in [("1 3", false), ("1 2 3", true)] {
        let flow_text = fixture.get_stdout(&format!("history flow {record_ids}"));
        let flow: Value = toml::from_str(&flow_text).unwrap();
        let write_step = flow["steps"].as_array().unwrap().last().unwrap();
        assert_eq!(write_step["arguments"]["id"], "n-old");
        assert_contains(&flow_text, "\n# This step may write");
        // Only the read-only step refers to a row by index.
        assert_eq!(flow_text.contains("list_notes.rows.1.id"), has_read_step);
    }
}

#[test]
fn unset_variable_is_reported_before_first_step() {
    for variable_reference in [
        "arguments.id = { '$env' = 'MISSING' }",
        "expect.values.text = { '$env' = 'MISSING' }",
    ] {
        let fixture = start_note_server();
        let steps = "[[steps]]\ntool = 'create_note'\n[[steps]]\ntool = 'get_note'";
        let flow = format!("server = 's'\n{steps}\n{variable_reference}");
        fixture.env.write_file("project/flow.toml", &flow);

        fixture
            .run_command("test flow.toml")
            .assert_exit_code(2)
            .assert_stderr_contains("MISSING");

        fixture.assert_no_call_received();
    }
}
