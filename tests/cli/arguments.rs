//! Parsing of tool arguments, and the checks that reject a call before it is sent.

use std::fs;

use serde_json::json;

use super::fixture::{
    CliFixture, build_destructive_tool, build_read_tool, set_annotations, start_empty_result_server,
};
use crate::support::mock_servers::MockServer;

/// `put` is read-only, `drop` is destructive, and `poke` has no annotations.
fn start_argument_server() -> CliFixture<MockServer> {
    let argument_types = json!({"s": "string", "n": "integer", "o": "object"});
    start_empty_result_server(json!([
        build_read_tool("put", argument_types.clone()),
        build_destructive_tool(build_read_tool("drop", argument_types.clone())),
        set_annotations(build_read_tool("poke", argument_types), json!({})),
    ]))
}

#[test]
fn text_assignment_is_coerced_by_schema_and_json_is_sent_verbatim() {
    let fixture = start_argument_server();
    for call_args in [
        r#"put s=007 n=12345678901234567890123 'o:={"z":1.50,"a":null}'"#,
        r#"put --args '{"s":"a","n":1}' s=@b=c"#,
        "put",
    ] {
        fixture.call_tool(call_args).assert_exit_code(0);
    }
    assert_eq!(
        fixture.get_received_calls(),
        [
            r#"put {"s":"007","n":12345678901234567890123,"o":{"z":1.50,"a":null}}"#,
            r#"put {"s":"@b=c","n":1}"#,
            "put {}",
        ]
    );
}

#[test]
fn arguments_file_with_bom_crlf_comment_and_trailing_comma_is_parsed() {
    let fixture = start_argument_server();
    fixture.env.write_file(
        "my args.json",
        "\u{feff}{\r\n  // comment\r\n  \"s\": \"é http://x\",\r\n  \"n\": 9007199254740993,\r\n}\r\n",
    );
    fixture
        .call_tool("put --args '@~/my args.json'")
        .assert_exit_code(0);
    assert_eq!(
        fixture.get_received_calls(),
        [r#"put {"s":"é http://x","n":9007199254740993}"#]
    );
}

#[test]
fn usage_error_exits_with_2_and_sends_and_records_nothing() {
    let fixture = start_argument_server();
    let working_directory = &fixture.env.environment.cwd;
    fs::write(working_directory.join("empty.json"), "").unwrap();
    fs::write(working_directory.join("latin1.json"), b"{\"s\":\"\xe9\"}").unwrap();
    fs::write(working_directory.join("utf16.json"), b"\xff\xfe{\0}\0").unwrap();
    let cases: [(&str, &[&str]); 12] = [
        ("call s put --args @missing.json", &["missing.json"]),
        ("call s put --args @empty.json", &["empty.json", "JSON"]),
        ("call s put --args @latin1.json", &["latin1.json", "UTF-8"]),
        ("call s put --args @utf16.json", &["utf16.json", "UTF-8"]),
        ("call s put --args [1]", &["JSON object"]),
        ("call s put --args '{s: 1}'", &["--args", "JSON"]),
        ("call s put s", &["KEY=TEXT"]),
        ("call s put n=many", &[" n ", "number"]),
        (
            r#"call s put n:='"1"'"#,
            &[" n ", "integer", "--no-validate"],
        ),
        // The suggestion ends in a question mark.
        ("call s putt", &["putt", " put?"]),
        ("call dmeo put", &["dmeo", " demo?"]),
        ("call s drop", &["--yes"]),
    ];
    for (command_line, expected_fragments) in cases {
        let mut output = fixture.run_command(command_line).assert_exit_code(2);
        for fragment in expected_fragments {
            output = output.assert_stderr_contains(fragment);
        }
    }
    fixture.assert_no_call_received();
    assert_eq!(fixture.get_history().len(), 0);
}

#[test]
fn flags_skip_confirmation_and_validation_and_unannotated_tool_needs_neither() {
    let fixture = start_argument_server();
    for call_args in ["drop --yes", "put n:=true --no-validate", "poke"] {
        fixture.call_tool(call_args).assert_exit_code(0);
    }
    assert_eq!(
        fixture.get_received_calls(),
        ["drop {}", r#"put {"n":true}"#, "poke {}"]
    );
}
