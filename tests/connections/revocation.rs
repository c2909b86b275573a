//! Token revocation at logout, and the binding of tokens and client secrets to their issuer.

use std::{
    assert_matches,
    sync::{Arc, Mutex},
};

use serde_json::json;

use crate::support::{
    browser::LoginProcess,
    mock_servers::{HttpRequest, HttpResponse, HttpServer, MockServer, Revision},
    test_env::TestEnv,
};

fn get_request_origin(request: &HttpRequest) -> String {
    format!("http://{}", request.get_header("host").unwrap())
}

/// Starts an authorization server that accepts any client.
/// It has a revocation endpoint only if `revocation_status` is given.
fn start_authorization_server(revocation_status: Option<u16>) -> HttpServer {
    HttpServer::start(move |request| match request.path.as_str() {
        "/.well-known/oauth-authorization-server" => {
            let origin = get_request_origin(request);
            let metadata = json!({
                "issuer": origin,
                "authorization_endpoint": format!("{origin}/authorize"),
                "token_endpoint": format!("{origin}/token"),
                "revocation_endpoint": revocation_status.map(|_| format!("{origin}/revoke")),
                "code_challenge_methods_supported": ["S256"],
            });
            HttpResponse::from_json(200, &metadata)
        }
        "/authorize" => {
            let redirect_uri = request.get_param("redirect_uri").unwrap();
            let state = request.get_param("state").unwrap();
            HttpResponse::from_status(302)
                .with_header("Location", format!("{redirect_uri}?code=c&state={state}"))
        }
        "/token" => {
            let tokens = json!({"access_token": "access-1", "refresh_token": "refresh-1", "token_type": "bearer"});
            HttpResponse::from_json(200, &tokens)
        }
        "/revoke" => HttpResponse::from_status(revocation_status.unwrap()),
        _ => HttpResponse::from_status(404),
    })
}

/// Starts an MCP server that accepts any bearer token, and names `issuer` in its metadata.
fn start_resource_server(issuer: Arc<Mutex<String>>) -> MockServer {
    MockServer::start(Revision::Modern, move |request| {
        let request = request.get_http_request();
        if request
            .path
            .starts_with("/.well-known/oauth-protected-resource")
        {
            let metadata = json!({
                "resource": get_request_origin(request) + "/mcp",
                "authorization_servers": [*issuer.lock().unwrap()],
            });
            return Some(HttpResponse::from_json(200, &metadata));
        }
        match request.get_bearer_token() {
            Some(_) => None,
            None => Some(HttpResponse::from_status(401).with_header("WWW-Authenticate", "Bearer")),
        }
    })
}

/// An environment that is signed in to the server `s` with a client secret.
struct SignedInFixture {
    env: TestEnv,
    resource_server: MockServer,
    /// The origin of the authorization server that the resource server names.
    issuer: Arc<Mutex<String>>,
}

impl SignedInFixture {
    fn new(authorization_server: &HttpServer) -> Self {
        let issuer = Arc::new(Mutex::new(authorization_server.get_origin()));
        let resource_server = start_resource_server(issuer.clone());
        let fixture = Self {
            env: TestEnv::new(),
            resource_server,
            issuer,
        };
        fixture.write_config_and_log_in("");
        fixture
    }

    #[track_caller]
    fn write_config_and_log_in(&self, extra_settings: &str) {
        self.env.write_config(&format!(
            "[servers.s]
            url = '{}'
            oauth.client_id = 'me'
            oauth.client_secret = 'secret-1'
            oauth.lenient_issuer = true
            {extra_settings}",
            self.resource_server.get_url()
        ));
        LoginProcess::start(&self.env, &["s"])
            .complete_in_browser()
            .assert_exit_code(0);
    }
}

fn get_post_requests(server: &HttpServer) -> Vec<HttpRequest> {
    let mut requests = server.get_requests();
    requests.retain(|request| request.method == "POST");
    requests
}

#[test]
fn logout_revokes_both_tokens_with_client_authentication() {
    let server = start_authorization_server(Some(200));
    let fixture = SignedInFixture::new(&server);
    let output = fixture
        .env
        .run_command(&["logout", "s"])
        .assert_exit_code(0);
    assert_eq!(output.stderr, "Signed out.\n");

    // The first POST is the token request.
    let revocations = &get_post_requests(&server)[1..];
    let tokens: Vec<_> = revocations
        .iter()
        .map(|request| request.get_param("token").unwrap())
        .collect();
    assert_eq!(tokens, ["refresh-1", "access-1"]);
    for request in revocations {
        // The Base64 encoding of `me:secret-1`.
        assert_eq!(
            request.get_header("authorization"),
            Some("Basic bWU6c2VjcmV0LTE=")
        );
    }
}

#[test]
fn logout_deletes_and_reports_tokens_that_cannot_be_revoked() {
    for (revocation_status, expected) in [(Some(503), "HTTP 503"), (None, "no revocation endpoint")]
    {
        let server = start_authorization_server(revocation_status);
        let SignedInFixture { env, .. } = &SignedInFixture::new(&server);
        env.run_command(&["logout", "s"])
            .assert_exit_code(0)
            .assert_stderr_contains("could not be revoked")
            .assert_stderr_contains(expected);
        env.run_command(&["tools", "s"]).assert_exit_code(3);
    }
}

#[test]
fn client_secret_and_tokens_are_not_sent_to_a_changed_issuer() {
    let original_issuer = start_authorization_server(Some(200));
    let new_issuer = start_authorization_server(Some(200));
    let fixture = SignedInFixture::new(&original_issuer);
    let env = &fixture.env;
    *fixture.issuer.lock().unwrap() = new_issuer.get_origin();

    env.run_command(&["login", "s"])
        .assert_exit_code(3)
        .assert_stderr_contains(&original_issuer.get_origin())
        .assert_stderr_contains("oauth.issuer");
    env.run_command(&["logout", "s"])
        .assert_exit_code(0)
        .assert_stderr_contains("could not be revoked");
    env.run_command(&["login", "s"])
        .assert_exit_code(3)
        .assert_stderr_contains("oauth.issuer");
    assert_matches!(get_post_requests(&new_issuer).as_slice(), []);

    fixture.write_config_and_log_in(&format!("oauth.issuer = '{}'", new_issuer.get_origin()));
}
