//! Stored credentials, and era and trust markers. Each file is named by the SHA-256 digest of its
//! key.
//!
//! Where a key contains a path or a port, a test first checks the key's format against the name of
//! the released file, and then copies that file to the key for its own path or port.

use std::{
    fs,
    path::{Path, PathBuf},
};

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::{
    CONFIG_DIRECTORY, assert_json_includes, create_release_home, get_data_path, read_fixture,
    read_request_log,
};
use crate::support::{
    mock_servers::{HttpRequest, HttpResponse, HttpServer, MockServer, Revision},
    test_env::TestEnv,
};

/// The working directory in which the released binary wrote the fixture.
const RELEASE_DIRECTORY: &str = "/tmp/mcpdesk-fixture/project";
/// The origin of the mock HTTP server at that time. No test connects to it.
const RELEASE_ORIGIN: &str = "http://127.0.0.1:47613";

fn get_key_path(env: &TestEnv, directory: &str, key: &str) -> PathBuf {
    let digest = Sha256::digest(key)
        .iter()
        .map(|byte| format!("{byte:02x}"))
        .collect::<Vec<_>>()
        .concat();
    get_data_path(env, directory).join(digest)
}

/// Panics if the released binary wrote no file for `released_key`.
fn copy_to_key(env: &TestEnv, directory: &str, released_key: &str, key: &str) {
    fs::copy(
        get_key_path(env, directory, released_key),
        get_key_path(env, directory, key),
    )
    .unwrap();
}

fn format_trust_key(working_directory: &Path, serialized_settings: &str) -> String {
    let directory = working_directory.display();
    format!("{directory}\n{directory}/.vscode/mcp.json\n{serialized_settings}")
}

fn format_project_input_key(working_directory: &Path) -> String {
    let directory = working_directory.display();
    format!(
        "input {directory}/.vscode/mcp.jsonproject-stdio sh server.sh --auth-user '[hidden]' token"
    )
}

fn replace_origin_in_file(path: &Path, origin: &str) {
    fs::write(
        path,
        fs::read_to_string(path)
            .unwrap()
            .replace(RELEASE_ORIGIN, origin),
    )
    .unwrap();
}

fn handle_oauth_request(request: &HttpRequest) -> HttpResponse {
    let origin = format!("http://{}", request.get_header("host").unwrap());
    let message = request.parse_json();
    let build_response = |result: Value| {
        HttpResponse::from_json(
            200,
            &json!({"jsonrpc": "2.0", "id": message["id"], "result": result}),
        )
    };
    match request.path.as_str() {
        // Only the stored challenge refers to this path.
        "/resource-metadata" => HttpResponse::from_json(
            200,
            &json!({"resource": format!("{origin}/mcp"), "authorization_servers": [origin]}),
        ),
        "/.well-known/oauth-authorization-server" => HttpResponse::from_json(
            200,
            &json!({
                "issuer": origin,
                "authorization_endpoint": format!("{origin}/authorize"),
                "token_endpoint": format!("{origin}/token"),
                "response_types_supported": ["code"],
                "code_challenge_methods_supported": ["S256"],
                "authorization_response_iss_parameter_supported": true,
            }),
        ),
        "/token"
            if request.get_param("refresh_token").as_deref() == Some("fixture-refresh-token") =>
        {
            HttpResponse::from_json(
                200,
                &json!({
                    "access_token": "renewed-access-token",
                    "refresh_token": "fixture-refresh-token",
                    "token_type": "Bearer",
                    "expires_in": 3600,
                    "scope": "read write",
                }),
            )
        }
        "/mcp" if request.get_bearer_token() != Some("renewed-access-token") => {
            HttpResponse::from_status(401).with_header("WWW-Authenticate", "Bearer")
        }
        "/mcp" => match message["method"].as_str() {
            Some("initialize") => build_response(json!({
                "protocolVersion": "2025-11-25",
                "capabilities": {"tools": {}},
                "serverInfo": {"name": "mock", "version": "1"},
            })),
            Some("tools/list") => {
                build_response(json!({"tools": [{"name": "list_items", "inputSchema": {}}]}))
            }
            Some(_) => HttpResponse::from_status(202),
            None => HttpResponse::from_status(405),
        },
        _ => HttpResponse::from_status(404),
    }
}

/// Starts a server that rejects the stored access token, and moves the entry `remote` and its grant
/// to that server.
pub(super) fn start_oauth_server(env: &TestEnv) -> HttpServer {
    let server = HttpServer::start(handle_oauth_request);
    let origin = server.get_origin();
    let key = format!("oauth {origin}/mcp");
    copy_to_key(
        env,
        "credentials",
        &format!("oauth {RELEASE_ORIGIN}/mcp"),
        &key,
    );
    replace_origin_in_file(&get_key_path(env, "credentials", &key), &origin);
    replace_origin_in_file(
        &env.environment
            .home
            .join(CONFIG_DIRECTORY)
            .join("config.toml"),
        &origin,
    );
    server
}

#[test]
fn stored_oauth_grant_is_renewed_without_losing_fields() {
    let env = create_release_home();
    let server = start_oauth_server(&env);
    let grant_path = get_key_path(
        &env,
        "credentials",
        &format!("oauth {}/mcp", server.get_origin()),
    );
    let read_grant = || serde_json::from_slice::<Value>(&fs::read(&grant_path).unwrap()).unwrap();
    let mut expected = read_grant();

    env.run_binary(&["tools", "remote"]).assert_exit_code(0);

    assert_eq!(
        server.get_requests()[0].get_bearer_token(),
        Some("fixture-access-token")
    );
    let actual = read_grant();
    expected["credentials"]["token_response"]["access_token"] = "renewed-access-token".into();
    expected["credentials"]["token_received_at"] = actual["credentials"]["token_received_at"]
        .as_u64()
        .unwrap()
        .into();
    assert_json_includes(&actual, &expected, "grant");
}

#[test]
fn stored_input_with_masked_arguments_in_key_is_found() {
    let env = create_release_home();
    env.run_binary(&["tools", "local"]).assert_exit_code(0);
    let request_log = read_request_log(&env);
    assert!(
        request_log.contains("--auth-user alice --issue-key X-1 token: fixture-local-token\n"),
        "{request_log}"
    );
}

#[test]
fn era_marker_skips_discovery_probe() {
    let env = create_release_home();
    env.run_binary(&["tools", "local"]).assert_exit_code(0);
    assert!(!read_request_log(&env).contains("server/discover"));

    fs::remove_dir_all(get_data_path(&env, "legacy")).unwrap();
    env.run_binary(&["tools", "local"]).assert_exit_code(0);
    assert!(read_request_log(&env).contains("server/discover"));
}

#[test]
fn trust_marker_and_input_of_project_stdio_entry_are_found() {
    let env = create_release_home();
    let released_directory = Path::new(RELEASE_DIRECTORY);
    let working_directory = env.environment.cwd.canonicalize().unwrap();
    let settings = read_fixture("trust/project-stdio.toml");
    env.run_binary(&["tools", "project-stdio"])
        .assert_exit_code(2);

    let trust_key = format_trust_key(&working_directory, &settings);
    copy_to_key(
        &env,
        "trusted",
        &format_trust_key(released_directory, &settings),
        &trust_key,
    );
    let input_key = format_project_input_key(&working_directory);
    copy_to_key(
        &env,
        "credentials",
        &format_project_input_key(released_directory),
        &input_key,
    );

    env.run_binary(&["tools", "project-stdio"])
        .assert_exit_code(0);
    assert!(read_request_log(&env).contains("token: fixture-project-token\n"));
}

#[test]
fn trust_marker_of_project_http_entry_is_found() {
    let env = create_release_home();
    let server = MockServer::start_default(Revision::Legacy);
    let origin = &server.get_origin();
    let working_directory = env.environment.cwd.canonicalize().unwrap();
    replace_origin_in_file(&working_directory.join(".vscode/mcp.json"), origin);
    let settings = read_fixture("trust/project-http.toml");
    env.run_binary(&["tools", "project-http"])
        .assert_exit_code(2);

    let trust_key = format_trust_key(
        &working_directory,
        &settings.replace(RELEASE_ORIGIN, origin),
    );
    copy_to_key(
        &env,
        "trusted",
        &format_trust_key(Path::new(RELEASE_DIRECTORY), &settings),
        &trust_key,
    );

    env.run_binary(&["tools", "project-http"])
        .assert_exit_code(0);
}
