//! Runs `mcpdesk login` as a process, and simulates the browser that completes it.

use std::{
    io::{BufRead, BufReader, Read, Write},
    net::TcpStream,
    process::{Child, ChildStderr, Stdio},
};

use super::{
    proxy::read_http_head,
    test_env::{CommandOutput, TestEnv},
};

/// Sends a GET to a loopback URL, and returns the status line and the header lines.
fn fetch_response_head(url: &str) -> Vec<String> {
    let (host, path) = url
        .strip_prefix("http://")
        .unwrap()
        .split_once('/')
        .unwrap();
    assert!(
        host.starts_with("127.0.0.1:"),
        "{url} is not a loopback URL"
    );
    let mut socket = TcpStream::connect(host).unwrap();
    write!(
        socket,
        "GET /{path} HTTP/1.1\r\nHost: {host}\r\nConnection: close\r\n\r\n"
    )
    .unwrap();
    read_http_head(&socket)
}

fn fetch_status(url: &str) -> u16 {
    let status_line = &fetch_response_head(url)[0];
    status_line.split(' ').nth(1).unwrap().parse().unwrap()
}

/// Returns the URL to which the authorization endpoint redirects the browser.
pub(crate) fn get_redirect_url(authorization_url: &str) -> String {
    let head = fetch_response_head(authorization_url);
    match head.iter().find_map(|line| line.strip_prefix("Location: ")) {
        Some(location) => location.to_owned(),
        None => panic!("the response has no Location header: {head:?}"),
    }
}

/// Gives consent and follows the redirect. Unrelated requests reach the callback port first.
pub(crate) fn authorize_in_browser(authorization_url: &str) {
    let redirect_url = get_redirect_url(authorization_url);
    let (origin, _) = redirect_url.split_once("/callback").unwrap();
    for unrelated_path in ["favicon.ico", "callback?code=other&state=other"] {
        assert_eq!(fetch_status(&format!("{origin}/{unrelated_path}")), 404);
    }
    assert_eq!(fetch_status(&redirect_url), 200);
}

/// Returns the authorization URL that `mcpdesk` printed in `output`.
pub(crate) fn find_authorization_url(output: &str) -> Option<&str> {
    output
        .lines()
        .find(|line| line.contains("/authorize?"))
        .map(str::trim)
}

/// A running `mcpdesk login`. Dropping it kills the process.
pub(crate) struct LoginProcess {
    pub authorization_url: String,
    child: Child,
    stderr: BufReader<ChildStderr>,
}

impl LoginProcess {
    /// Starts `mcpdesk login` with `args`, and waits until it prints the authorization URL.
    pub(crate) fn start(env: &TestEnv, args: &[&str]) -> Self {
        let mut child = env
            .build_binary_command(&["login"])
            .args(args)
            .stdin(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let stderr = BufReader::new(child.stderr.take().unwrap());
        let mut login = Self {
            authorization_url: String::new(),
            child,
            stderr,
        };
        login.authorization_url = login.read_authorization_url();
        login
    }

    pub(crate) fn complete_in_browser(self) -> CommandOutput {
        authorize_in_browser(&self.authorization_url);
        self.wait_for_output()
    }

    /// Enters `line` on stdin, as a user does whose browser runs on another machine.
    pub(crate) fn paste_redirect(mut self, line: &str) -> CommandOutput {
        writeln!(self.child.stdin.as_mut().unwrap(), "{line}").unwrap();
        self.wait_for_output()
    }

    fn read_authorization_url(&mut self) -> String {
        let mut output = String::new();
        while self.stderr.read_line(&mut output).unwrap() > 0 {
            if let Some(url) = find_authorization_url(&output) {
                return url.to_owned();
            }
        }
        panic!("login exited without printing an authorization URL: {output}");
    }

    fn wait_for_output(mut self) -> CommandOutput {
        let mut stderr = String::new();
        self.stderr.read_to_string(&mut stderr).unwrap();
        let exit_code = self.child.wait().unwrap().code().unwrap_or(-1);
        CommandOutput {
            exit_code,
            stdout: String::new(),
            stderr,
        }
    }
}

impl Drop for LoginProcess {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
