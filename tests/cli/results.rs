//! Output formats, exit codes, and unusual results.

use serde_json::{Value, json};

use super::fixture::{
    build_read_tool, build_text_result, get_column_values, start_fixed_result_server,
    start_scripted_server,
};
use crate::support::{
    mock_servers::{HttpResponse, HttpServer, build_structured_result},
    test_env::TestEnv,
};

#[test]
fn structured_rows_are_written_in_every_format() {
    let result = r#"{"content":[],"structuredContent":{"rows":[{"n":12345678901234567890123,"s":"007"}]},"x":1.50}"#;
    let fixture = start_fixed_result_server(result);
    let row = r#"{"n":12345678901234567890123,"s":"007"}"#;
    for (format, expected) in [
        (
            "text",
            "                      n    s\n12345678901234567890123  007\n".into(),
        ),
        ("json", format!("[\n{row}\n]\n")),
        ("jsonl", format!("{row}\n")),
        ("csv", "n,s\n12345678901234567890123,007\n".into()),
        (
            "md",
            "| n | s |\n| --: | --- |\n| 12345678901234567890123 | 007 |\n".into(),
        ),
        ("raw", format!("{result}\n")),
    ] {
        let output = fixture
            .call_tool(&format!("get --format {format}"))
            .assert_exit_code(0);
        let collapse_spaces = |text: &str| {
            text.split(' ')
                .filter(|word| !word.is_empty())
                .collect::<Vec<_>>()
                .join(" ")
        };
        assert_eq!(
            (collapse_spaces(&output.stdout), &*output.stderr),
            (collapse_spaces(&expected), "")
        );
    }
}

#[test]
fn result_without_a_table_is_written_as_data_or_text() {
    assert_eq!(
        start_fixed_result_server(build_structured_result(json!({"id": "a"})))
            .call_tool("get -f json")
            .parse_json(),
        json!({"id": "a"})
    );
    let text_fixture =
        start_fixed_result_server(build_text_result("Well, it went fine.\nThen, it ended."));
    assert_eq!(
        text_fixture.call_tool("get").assert_exit_code(0).stdout,
        "Well, it went fine.\nThen, it ended.\n"
    );
    assert_eq!(
        text_fixture.call_tool("get -f json").parse_json(),
        json!("Well, it went fine.\nThen, it ended.")
    );
}

#[test]
fn raw_format_writes_one_line_per_page() {
    let fixture = start_scripted_server(
        json!([build_read_tool("list", json!({"cursor": "string"}))]),
        |_, arguments| {
            let next = arguments.get("cursor").map_or(json!("c"), |_| Value::Null);
            format!(
                "{:#}",
                json!({"structuredContent": {"rows": [arguments], "nextCursor": next}})
            )
        },
    );
    let lines: Vec<Value> = fixture
        .call_tool("list --all -f raw")
        .assert_exit_code(0)
        .stdout
        .lines()
        .flat_map(str::parse)
        .collect();
    assert_eq!(
        get_column_values(
            &get_column_values(&json!(lines), "structuredContent"),
            "nextCursor"
        ),
        json!(["c", null])
    );
}

#[test]
fn embedded_json_is_parsed_and_duplicate_columns_are_retained() {
    assert_eq!(
        start_fixed_result_server(build_structured_result(json!({"result": "[{\"n\":1}]"})))
            .call_tool("get -f csv")
            .stdout,
        "n\n1\n"
    );
    let fixture = start_fixed_result_server(build_structured_result(
        json!({"columns": ["dup", "dup"], "rows": [[1, 2]]}),
    ));
    assert_eq!(fixture.call_tool("get -f csv").stdout, "dup,dup\n1,2\n");
    assert_eq!(
        fixture.call_tool("get -f json").parse_json(),
        json!([{"dup": 1, "dup_2": 2}])
    );
}

#[test]
fn table_option_selects_by_name_and_an_unknown_name_exits_1() {
    let fixture = start_fixed_result_server(build_structured_result(
        json!({"nodes": [{"n": 1}], "links": [{"to": 2}]}),
    ));
    fixture
        .call_tool("get")
        .assert_stderr_contains("--table also takes links");
    assert_eq!(
        fixture.call_tool("get --table links -f csv").stdout,
        "to\n2\n"
    );
    fixture
        .call_tool("get --table nope")
        .assert_exit_code(1)
        .assert_stderr_contains("nodes, links");
}

#[test]
fn tool_error_is_printed_before_the_schema_warning() {
    let mut tool = build_read_tool("get", json!({}));
    tool["outputSchema"] = json!({"type": "object", "required": ["n"]});
    let error = json!({"isError": true, "content": [{"type": "text", "text": "quota spent"}], "structuredContent": {}});
    let output = start_scripted_server(json!([tool]), move |_, _| error.to_string())
        .call_tool("get")
        .assert_exit_code(1)
        .assert_stderr_contains("warning: the result violates");
    assert!(
        output.stderr.starts_with("tool error: quota spent\n") && output.stdout.is_empty(),
        "{output:#?}"
    );
    start_fixed_result_server(json!({"isError": true}))
        .call_tool("get")
        .assert_exit_code(1)
        .assert_stderr_contains("gave no reason");
}

#[test]
fn unknown_block_is_named_in_text_and_verbatim_in_raw() {
    let annotated = json!({"type": "text", "text": "hi", "annotations": {"priority": 0.25, "audience": ["robot"]}});
    let result = json!({"content": [annotated, {"type": "video", "data": "AA"}]});
    let fixture = start_fixed_result_server(&result);
    assert!(
        fixture
            .call_tool("get")
            .assert_exit_code(0)
            .stdout
            .starts_with("hi\n[a block of type video")
    );
    assert_eq!(fixture.call_tool("get -f raw").parse_json(), result);
}

#[test]
fn lone_surrogate_huge_number_and_deep_nesting_are_shown_and_stored() {
    let nested_array = format!("{}1{}", "[".repeat(200), "]".repeat(200));
    let fixture = start_fixed_result_server(format!(
        r#"{{"structuredContent":{{"rows":[{{"s":"a\ud800b","n":1e400,"d":{nested_array}}}]}}}}"#
    ));
    for command_line in ["call s get -f csv", "history show 1 -f csv"] {
        assert_eq!(
            fixture.run_command(command_line).assert_exit_code(0).stdout,
            format!("s,n,d\na\u{fffd}b,1e400,{nested_array}\n")
        );
    }
}

#[test]
fn paged_catalog_survives_an_invalid_tool_invalid_utf8_and_an_rpc_error() {
    let server = HttpServer::start(|request| {
        let message = request.parse_json();
        if message.get("id").is_none() {
            return HttpResponse::from_status(if request.method == "POST" { 202 } else { 405 });
        }
        let head = format!("{{\"jsonrpc\":\"2.0\",\"id\":{},", message["id"]);
        let body = [
            head.as_bytes(),
            &build_faulty_response_member(&message),
            b"}",
        ]
        .concat();
        HttpResponse::from_text(200, "application/json", body)
    });
    let env = TestEnv::new();
    let url = server.get_origin();
    let tool_list = env
        .run_command(&["tools", &url, "-f", "json"])
        .assert_exit_code(0)
        .assert_stderr_contains("c: the server listed it without an input schema");
    assert_eq!(
        get_column_values(&tool_list.parse_json(), "name"),
        json!(["a", "b", "c", "d", "e"])
    );
    assert_eq!(
        env.run_command(&["call", &url, "a"])
            .assert_exit_code(0)
            .stdout,
        "x\u{fffd}y\n"
    );
    env.run_command(&["call", &url, "b"])
        .assert_exit_code(1)
        .assert_stderr_contains("not here");
}

/// Returns the `result` or `error` member of the response to `message`.
fn build_faulty_response_member(message: &Value) -> Vec<u8> {
    let build_tool = |name| build_read_tool(name, json!({}));
    let result = match (
        message["method"].as_str(),
        message["params"]["cursor"].as_str(),
    ) {
        (Some("initialize"), _) => json!({
            "protocolVersion": "2025-11-25",
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "s", "version": "1"},
        }),
        (Some("tools/list"), None) => {
            json!({"tools": [build_tool("a"), build_tool("b")], "nextCursor": "2"})
        }
        (Some("tools/list"), Some("2")) => {
            json!({"tools": [{"name": "c"}, build_tool("d")], "nextCursor": "4"})
        }
        (Some("tools/list"), _) => json!({"tools": [build_tool("e")]}),
        _ if message["params"]["name"] == "a" => {
            return b"\"result\":{\"content\":[{\"text\":\"x\xffy\"}]}".to_vec();
        }
        _ => return br#""error":{"code":-32601,"message":"not here"}"#.to_vec(),
    };
    format!("\"result\":{result}").into_bytes()
}

#[test]
fn control_characters_are_sanitized_in_text_and_exact_in_json() {
    let cell = "a\tb\rc\x1b[2J\x1b]0;x\x07\u{202e}z";
    let is_sanitized = |text: &str| !text.contains(['\t', '\r', '\x1b', '\x07', '\u{202e}']);
    let fixture = start_fixed_result_server(build_structured_result(
        json!({"rows": [{"s": cell}], "about": format!("see {cell}")}),
    ));
    for format in ["text", "md"] {
        let output = fixture
            .call_tool(&format!("get -f {format}"))
            .assert_exit_code(0);
        assert!(
            is_sanitized(&output.stdout)
                && is_sanitized(&output.stderr)
                && output.stdout.contains("[2J"),
            "{output:#?}"
        );
    }
    assert_eq!(fixture.call_tool("get -f json").parse_json()[0]["s"], cell);
    let failed = start_fixed_result_server(
        json!({"isError": true, "content": [{"type": "text", "text": cell}]}),
    )
    .call_tool("get");
    assert!(
        is_sanitized(
            &failed
                .assert_stderr_contains("[2J")
                .stderr
                .replace('\t', "")
        ),
        "only tabs are retained in an error message"
    );
}

#[test]
fn wide_characters_keep_columns_aligned() {
    let fixture = start_fixed_result_server(build_structured_result(
        json!([{"a": "東京都", "b": "x"}, {"a": "👨‍👩‍👧", "b": "y"}]),
    ));
    assert_eq!(
        fixture.call_tool("get").stdout,
        "a       b\n東京都  x\n👨‍👩‍👧      y\n"
    );
}

#[test]
fn csv_escapes_formulas_but_not_negative_numbers() {
    assert_eq!(
        start_fixed_result_server(build_structured_result(json!([{"f": "=1+1", "n": -5}])))
            .call_tool("get -f csv")
            .stdout,
        "f,n\n'=1+1,-5\n"
    );
}
