//! Which values are redacted in stdout, stderr and reports.

use serde_json::json;

use super::{SECRET, SECRET_SUFFIX};
use crate::{
    cli::fixture::{
        assert_contains, assert_not_contains, assert_not_stored, build_read_tool,
        build_text_result, read_project_file, start_fixed_result_server, start_scripted_server,
    },
    support::{
        files::find_files_containing,
        mock_servers::{MockServer, build_structured_result},
        test_env::TestEnv,
    },
};

#[test]
fn variable_with_credential_like_name_and_public_value_is_not_redacted() {
    let mut env = TestEnv::new();
    let expected =
        "PROJ-1234 PROJ-12345 alice@example.com corp.example.com 2027-01-01T00:00 X-Custom-Auth";
    let server = MockServer::new_stdio_with_call_handler(&env, move |request| {
        request.respond_with_result(build_text_result(expected))
    });
    env.set_variable("ISSUE_KEY", "PROJ-1234");
    let target = server.get_target();
    let mut args = vec!["call", &target, "read"];
    for variable in [
        "AUTH_USER=alice@example.com",
        "AUTH_DOMAIN=corp.example.com",
        "TOKEN_EXPIRY=2027-01-01T00:00",
        "API_KEY_HEADER=X-Custom-Auth",
    ] {
        args.extend(["-e", variable]);
    }

    let output = env.run_command(&args).assert_exit_code(0);

    assert_eq!(output.stdout.trim(), expected);
}

#[test]
fn header_with_credential_like_name_and_public_value_is_not_redacted() {
    let fixture = start_fixed_result_server(build_text_result("alice@example.com"));
    let stdout = fixture.get_stdout("call s get -H 'X-Auth-Email: alice@example.com'");
    assert_eq!(stdout.trim(), "alice@example.com");
}

#[test]
fn password_in_inherited_connection_string_is_redacted() {
    let mut env = TestEnv::new();
    env.set_variable("DATABASE_URL", "postgres://app:p%40ss-71c0ffee@db/shop");
    env.set_variable(
        "SQL_CONNECTION",
        &format!("Server=db;Password={SECRET};Encrypt=true"),
    );
    let server = MockServer::new_stdio_with_call_handler(&env, |request| {
        let process = request.get_process();
        let database_url = process.get_variable("DATABASE_URL").unwrap();
        let connection_string = process.get_variable("SQL_CONNECTION").unwrap();
        let text = format!("{database_url} {connection_string} p@ss-71c0ffee");
        request.respond_with_result(build_text_result(text))
    });

    let output = env
        .run_binary(&["call", &server.get_target(), "read"])
        .assert_exit_code(0)
        .assert_stderr_contains("redacted");

    assert_eq!(
        output.stdout.trim(),
        "postgres://app:[hidden]@db/shop Server=db;Password=[hidden];Encrypt=true [hidden]"
    );
    assert_not_stored(&env, SECRET_SUFFIX);
}

#[test]
fn json_escaped_credential_is_redacted() {
    let fixture = start_fixed_result_server(
        r#"{"content":[{"type":"text","text":"key ab\/71c0ffee\u003d\u00e4\u0026"}]}"#,
    );
    let stdout = fixture.get_stdout("call s get api_key=ab/71c0ffee=ä& --no-validate");
    assert_eq!(stdout.trim(), "key [hidden]");
    assert_not_stored(&fixture.env, SECRET_SUFFIX);
}

#[test]
fn flow_compares_and_sends_original_values_and_prints_none() {
    let tools = json!([build_read_tool("get", json!({"value": "string"}))]);
    let mut fixture = start_scripted_server(tools, |_, _| {
        build_structured_result(json!({"a": SECRET, "b": "OTHER-71c0ffee"}))
    });
    fixture.env.set_variable("API_TOKEN", SECRET);
    let flow = "
        server = 's'

        [[steps]]
        name = 'first'
        tool = 'get'
        expect.values.'data.a' = { '$env' = 'API_TOKEN' }

        [[steps]]
        tool = 'get'
        arguments.value = { '$from' = 'first.data.a' }
        expect.values.'data.b' = { '$env' = 'API_TOKEN' }
    ";
    fixture.env.write_file("project/flow.toml", flow);

    let output = fixture
        .run_command("test flow.toml --junit report.xml")
        .assert_exit_code(1);

    assert_contains(&output.stdout, "1 passed, 1 failed");
    assert_not_contains(&format!("{output:?}"), SECRET_SUFFIX);
    assert_contains(
        &read_project_file(&fixture.env, "report.xml"),
        r#"failures="1""#,
    );
    assert_eq!(
        find_files_containing(&fixture.env.environment.cwd, SECRET_SUFFIX),
        Vec::<String>::new()
    );
    assert_eq!(
        fixture.get_received_calls()[1],
        format!("get {}", json!({"value": SECRET}))
    );
}
