//! TLS certificates, proxies and redirects.

use std::assert_matches;

use mcpdesk::engine::RequestError;

use super::fixture::expect_handshake_error;
use crate::support::{
    mock_servers::{HttpResponse, MockServer, Revision},
    proxy::{ConnectProxy, TestCa, TlsProxy},
    test_env::TestEnv,
};

/// Only a proxy sees this name, so it is never resolved.
const REMOTE_HOST: &str = "mcp.invalid";

/// A server behind TLS. The certificate of its CA is `ca.pem` in the working directory.
struct TlsFixture {
    env: TestEnv,
    server: MockServer,
    url: String,
    _proxy: TlsProxy,
}

impl TlsFixture {
    fn start(certificate_host_name: &str) -> Self {
        let env = TestEnv::new();
        let server = MockServer::start_default(Revision::Modern);
        let ca = TestCa::new("private");
        let proxy = TlsProxy::start(&ca, certificate_host_name, &server.get_origin());
        env.write_file("project/ca.pem", &ca.to_pem());
        env.write_file("project/other.pem", &TestCa::new("other").to_pem());
        Self {
            env,
            server,
            url: proxy.get_url(),
            _proxy: proxy,
        }
    }
}

/// Starts a server that responds to every request with `status`.
fn start_status_server(status: u16) -> MockServer {
    MockServer::start(Revision::Modern, move |_| {
        Some(HttpResponse::from_status(status))
    })
}

fn start_redirecting_server(status: u16, location: String) -> MockServer {
    MockServer::start(Revision::Legacy, move |_| {
        Some(HttpResponse::from_status(status).with_header("Location", &location))
    })
}

#[test]
fn private_ca_is_rejected_until_a_ca_file_provides_it() {
    let TlsFixture {
        env, server, url, ..
    } = &TlsFixture::start("127.0.0.1");
    env.run_command(&["tools", url, "--ca-file", "other.pem"])
        .assert_exit_code(3)
        .assert_stderr_contains("certificate")
        .assert_stderr_contains("--ca-file");
    assert_eq!(server.get_request_count(), 0);

    env.run_command(&["call", url, "read", "--ca-file", "ca.pem"])
        .assert_exit_code(0);
    env.write_config(&format!(
        "[servers.s]\nurl = '{url}'\nca_file = '~/project/ca.pem'"
    ));
    env.run_command(&["call", "s", "read"]).assert_exit_code(0);
}

#[test]
fn certificate_for_another_host_is_rejected_despite_a_ca_file() {
    let TlsFixture {
        env, server, url, ..
    } = &TlsFixture::start("elsewhere.test");
    env.run_command(&["tools", url, "--ca-file", "ca.pem"])
        .assert_exit_code(3)
        .assert_stderr_contains("certificate");
    assert_eq!(server.get_request_count(), 0);
}

#[test]
fn empty_or_missing_ca_file_is_reported_before_connecting() {
    let TlsFixture {
        env, server, url, ..
    } = &TlsFixture::start("127.0.0.1");
    env.write_file("project/empty.pem", "not a certificate");
    env.run_command(&["tools", url, "--ca-file", "empty.pem"])
        .assert_stderr_contains("no PEM certificate");
    env.run_command(&["tools", url, "--ca-file", "missing.pem"])
        .assert_stderr_contains("missing.pem: No such file");
    assert_eq!(server.get_request_count(), 0);
}

#[cfg(target_os = "linux")]
#[test]
fn system_roots_are_trusted_with_and_without_a_ca_file() {
    let TlsFixture { env, url, .. } = &mut TlsFixture::start("127.0.0.1");
    let roots_path = env.environment.cwd.join("ca.pem");
    env.set_variable("SSL_CERT_FILE", roots_path.to_str().unwrap());
    env.run_binary(&["tools", url]).assert_exit_code(0);
    env.run_binary(&["tools", url, "--ca-file", "other.pem"])
        .assert_exit_code(0);
}

#[test]
fn http_proxy_is_used_for_remote_hosts_and_not_for_loopback() {
    for variable in ["http_proxy", "HTTP_PROXY", "ALL_PROXY"] {
        let mut env = TestEnv::new();
        let server = MockServer::start_default(Revision::Modern);
        let proxy = MockServer::start_default(Revision::Modern);
        env.set_variable(variable, &proxy.get_origin());
        for host in ["127.0.0.1", "localhost"] {
            let url = server.get_url().replace("127.0.0.1", host);
            env.run_command(&["call", &url, "read", "-H", "Authorization: Bearer k"])
                .assert_exit_code(0);
        }
        assert_eq!(server.count_messages("tools/call"), 2);
        assert_eq!(proxy.get_request_count(), 0);

        let remote_url = format!("http://{REMOTE_HOST}/mcp");
        env.run_command(&["call", &remote_url, "read"])
            .assert_exit_code(0);
        for request in proxy.get_requests() {
            assert_eq!(request.path, remote_url);
        }
        assert_eq!(proxy.count_messages("tools/call"), 1);
    }
}

#[test]
fn http_error_through_a_proxy_names_the_proxy() {
    let mut env = TestEnv::new();
    let proxy = start_status_server(502);
    env.set_variable("HTTP_PROXY", &proxy.get_origin());
    env.run_command(&["tools", &format!("http://{REMOTE_HOST}/mcp")])
        .assert_exit_code(3)
        .assert_stderr_contains("HTTP 502")
        .assert_stderr_contains(&proxy.get_origin());
}

#[test]
fn https_tunnel_keeps_proxy_and_server_credentials_apart() {
    let TlsFixture {
        env, server, url, ..
    } = &mut TlsFixture::start(REMOTE_HOST);
    let url = url.replace("127.0.0.1", REMOTE_HOST);
    let proxy = ConnectProxy::start();
    env.set_variable(
        "HTTPS_PROXY",
        &format!("http://me:pw@127.0.0.1:{}", proxy.get_port()),
    );
    env.run_command(&[
        "call",
        &url,
        "read",
        "--ca-file",
        "ca.pem",
        "-H",
        "X-Api-Key: private",
    ])
    .assert_exit_code(0);

    let head = &proxy.get_request_heads()[0];
    assert!(head.starts_with("CONNECT"), "{head}");
    // The Base64 encoding of `me:pw`.
    assert!(head.contains("Basic bWU6cHc="), "{head}");
    assert!(!head.contains("private"), "{head}");
    for request in server.get_requests() {
        assert_eq!(request.get_header("proxy-authorization"), None);
    }
}

#[test]
fn proxy_failure_names_the_proxy_with_its_password_redacted() {
    let mut env = TestEnv::new();
    let proxy = start_status_server(407);
    env.set_variable(
        "https_proxy",
        &proxy.get_origin().replace("http://", "me:hunter2@"),
    );
    let output = env
        .run_command(&["tools", &format!("https://{REMOTE_HOST}/mcp")])
        .assert_exit_code(3)
        .assert_stderr_contains("NO_PROXY")
        .assert_stderr_contains("me:[hidden]@127.0.0.1");
    assert!(!output.stderr.contains("hunter2"), "{output:?}");
}

#[test]
fn unsupported_proxy_scheme_fails_instead_of_connecting_directly() {
    let mut env = TestEnv::new();
    let proxy = MockServer::start_default(Revision::Modern);
    let proxy_url = proxy.get_origin().replace("http:", "socks5:");
    env.set_variable("ALL_PROXY", &proxy_url);
    env.run_command(&["tools", &format!("http://{REMOTE_HOST}/mcp")])
        .assert_exit_code(3)
        .assert_stderr_contains(&proxy_url)
        .assert_stderr_contains("scheme");
    assert_eq!(proxy.get_request_count(), 0);
}

#[test]
fn same_origin_redirect_keeps_the_body_and_the_credentials() {
    let server = MockServer::start(Revision::Legacy, |request| {
        (request.get_http_request().path == "/mcp")
            .then(|| HttpResponse::from_status(307).with_header("Location", "/mcp/"))
    });
    TestEnv::new()
        .run_command(&[
            "call",
            &server.get_url(),
            "write",
            "-H",
            "Authorization: Bearer k",
        ])
        .assert_exit_code(0);
    for request in server.get_requests() {
        assert_eq!(request.get_bearer_token(), Some("k"));
    }
}

#[test]
fn cross_origin_redirect_is_reported_and_not_followed() {
    for status in [301, 302, 303, 307, 308] {
        let other_server = MockServer::start_default(Revision::Legacy);
        let server = start_redirecting_server(status, other_server.get_url());
        TestEnv::new()
            .run_command(&["tools", &server.get_url(), "-H", "X-Api-Key: k"])
            .assert_exit_code(3)
            .assert_stderr_contains(&format!("HTTP {status}"))
            .assert_stderr_contains(&other_server.get_url());
        assert_eq!(other_server.get_request_count(), 0);
    }
}

#[test]
fn redirect_loop_fails_after_a_bounded_number_of_requests() {
    let server = start_redirecting_server(308, "/mcp".into());
    let env = TestEnv::new();
    env.run_command(&["tools", &server.get_url()])
        .assert_exit_code(3);
    assert_matches!(server.get_request_count(), 0..=20);
    assert_matches!(
        expect_handshake_error(&env, &server.get_url()),
        RequestError::HttpStatus { status: 308, .. }
    );
}
