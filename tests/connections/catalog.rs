//! The paginated lists of tools, resources and prompts.

use std::assert_matches;

use mcpdesk::engine::{ConnectError, ConnectStage, RequestError};
use serde_json::{Value, json};

use super::fixture::expect_connect_error;

use crate::support::{
    mock_servers::{MockServer, Revision, build_rpc_error},
    test_env::{CommandOutput, TestEnv},
};

fn build_minimal_tool(name: &str) -> Value {
    json!({"name": name, "inputSchema": {"type": "object"}})
}

/// Starts a server whose `tools/list` result is `build_page` of the request's cursor.
fn start_list_server(
    revision: Revision,
    build_page: impl Fn(Option<&str>) -> Value + Send + Sync + 'static,
) -> MockServer {
    MockServer::start_with_method_handler(revision, "tools/list", move |request| {
        request.respond_with_result(build_page(request.get_params()["cursor"].as_str()))
    })
}

/// Starts a server that streams the tool `a`, with a valid `x-mcp-header`, and `b`, with an invalid one.
fn start_header_param_server(revision: Revision) -> MockServer {
    let build_tool = |name: &str, header: &str| {
        let region = json!({"type": "string", "x-mcp-header": header});
        json!({"name": name, "inputSchema": {"properties": {"region": region}}})
    };
    MockServer::start_with_method_handler(revision, "tools/list", move |request| {
        let result = json!({"tools": [build_tool("a", "Region"), build_tool("b", "My Region")]});
        request.respond_with_stream(|request, stream| request.write_result_event(stream, result))
    })
}

fn run_tools_command(server: &MockServer) -> CommandOutput {
    TestEnv::new().run_command(&["tools", &server.get_url(), "--format", "json"])
}

#[test]
fn all_pages_are_listed_and_a_tool_without_schema_causes_a_warning() {
    for revision in Revision::BOTH {
        let server = start_list_server(revision, |cursor| match cursor {
            None => {
                let tools = ["a", "b"].map(build_minimal_tool);
                json!({"tools": tools, "nextCursor": ""})
            }
            Some("") => {
                json!({"tools": [{"name": "c"}, build_minimal_tool("d")], "nextCursor": "empty"})
            }
            Some("empty") => json!({"tools": [], "nextCursor": "last"}),
            _ => json!({"tools": [build_minimal_tool("e")], "nextCursor": null}),
        });
        let output = run_tools_command(&server)
            .assert_exit_code(0)
            .assert_stderr_contains("c: the server listed it without an input schema");
        assert_eq!(output.parse_column("name"), ["a", "b", "c", "d", "e"]);
    }
}

#[test]
fn repeated_cursor_ends_the_list_with_a_warning() {
    let page = json!({"tools": [build_minimal_tool("a")], "nextCursor": "same"});
    let server = start_list_server(Revision::Legacy, move |_| page.clone());
    let output = run_tools_command(&server).assert_stderr_contains("may be incomplete");
    assert_eq!(output.parse_column("name"), ["a"]);
    assert_eq!(server.count_messages("tools/list"), 2);
}

#[test]
fn null_or_missing_list_is_empty() {
    for page in [json!({}), json!({"tools": null})] {
        let server = start_list_server(Revision::Legacy, move |_| page.clone());
        assert_eq!(
            run_tools_command(&server).assert_exit_code(0).parse_json(),
            json!([])
        );
    }
}

#[test]
fn list_of_another_type_is_an_error() {
    let server = start_list_server(Revision::Legacy, |_| json!({"tools": "none"}));
    run_tools_command(&server)
        .assert_exit_code(3)
        .assert_stderr_contains("no list of tools");
}

#[test]
fn error_on_a_later_page_fails_the_listing() {
    let server = MockServer::start_with_method_handler(Revision::Legacy, "tools/list", |request| {
        if request.get_params()["cursor"].is_null() {
            request
                .respond_with_result(json!({"tools": [build_minimal_tool("a")], "nextCursor": "2"}))
        } else {
            request.respond_with_error(200, build_rpc_error(-32601, "gone"))
        }
    });
    assert_matches!(
        expect_connect_error(&TestEnv::new(), &server.get_url(), 3),
        ConnectError::Handshake {
            stage: ConnectStage::ListingTools,
            source: RequestError::Protocol { code: -32601, message },
            ..
        } if message == "gone"
    );
}

#[test]
fn resources_are_listed_when_listing_templates_fails() {
    let method = "resources/templates/list";
    let server = MockServer::start_with_method_handler(Revision::Legacy, method, |request| {
        request.respond_with_error(200, build_rpc_error(-32603, "no"))
    });
    let output = TestEnv::new()
        .run_command(&["resources", &server.get_url()])
        .assert_exit_code(0)
        .assert_stderr_contains("templates are not listed");
    assert!(output.stdout.contains("note://a"), "{output:?}");
}

#[test]
fn argument_with_x_mcp_header_is_sent_as_a_header() {
    let server = start_header_param_server(Revision::Modern);
    TestEnv::new()
        .run_command(&["call", &server.get_url(), "a", "region=eu", "--no-history"])
        .assert_exit_code(0);
    assert_eq!(
        server.get_last_request().get_header("mcp-param-region"),
        Some("eu")
    );
}

#[test]
fn tool_with_invalid_x_mcp_header_is_omitted_only_in_the_modern_revision() {
    let modern_output = run_tools_command(&start_header_param_server(Revision::Modern))
        .assert_exit_code(0)
        .assert_stderr_contains("the tool b is omitted");
    assert_eq!(modern_output.parse_column("name"), ["a"]);

    let legacy_output = run_tools_command(&start_header_param_server(Revision::Legacy));
    assert_eq!(legacy_output.parse_column("name"), ["a", "b"]);
}
