//! The loopback listener that the browser is redirected to after a sign-in.

use std::{io, time::Duration};

use tokio::{
    io::{AsyncWriteExt, BufReader},
    net::{TcpListener, TcpStream},
    task::JoinSet,
};
use url::Url;

use super::error::OAuthError;
use crate::mcp::transport::framing;

const LOOPBACK_ADDRESS: &str = "127.0.0.1";
const MAX_LINE_BYTES: usize = 16 << 10;
const ACCEPT_RETRY_DELAY: Duration = Duration::from_secs(1);

pub(super) struct RedirectListener {
    pub redirect_uri: String,
    listener: TcpListener,
}

impl RedirectListener {
    /// Listens on `port`, or else on one that the system selects.
    pub(super) async fn bind(port: Option<u16>) -> io::Result<Self> {
        let listener = TcpListener::bind((LOOPBACK_ADDRESS, port.unwrap_or(0))).await?;
        Ok(Self {
            redirect_uri: format!("http://{}/callback", listener.local_addr()?),
            listener,
        })
    }

    /// Returns the URL of the first request that has `expected_state`. Other requests, such as one
    /// for a favicon, get a 404.
    pub(super) async fn wait_for_redirect(self, expected_state: Option<&str>) -> String {
        let mut connections = JoinSet::new();
        loop {
            tokio::select! {
                Ok((stream, _)) = self.listener.accept() => {
                    connections.spawn(handle_connection(stream, expected_state.map(String::from)));
                }
                Some(result) = connections.join_next() => {
                    if let Ok(Some(url)) = result {
                        return url;
                    }
                }
                else => tokio::time::sleep(ACCEPT_RETRY_DELAY).await,
            }
        }
    }
}

/// Responds to one request. Returns its URL if it has `expected_state`.
async fn handle_connection(stream: TcpStream, expected_state: Option<String>) -> Option<String> {
    let mut stream = BufReader::new(stream);
    let url = read_request_url(&mut stream).await?;
    let is_expected = get_query_parameter(&url, "state") == expected_state;
    let (status, body) = if is_expected {
        ("200 OK", "You can close this tab and return to mcpdesk.")
    } else {
        ("404 Not Found", "")
    };
    let response = format!(
        "HTTP/1.1 {status}\r\ncontent-type: text/plain\r\ncontent-length: {}\r\n\
         connection: close\r\n\r\n{body}",
        body.len()
    );
    stream.write_all(response.as_bytes()).await.ok()?;
    is_expected.then_some(url)
}

/// Reads the request line, and skips the headers.
async fn read_request_url(stream: &mut BufReader<TcpStream>) -> Option<String> {
    let request_line = framing::read_line(stream, MAX_LINE_BYTES).await.ok()??;
    while !framing::read_line(stream, MAX_LINE_BYTES)
        .await
        .ok()??
        .is_empty()
    {}
    let request_line = framing::decode_utf8(request_line);
    let target = request_line.split(' ').nth(1)?;
    Some(format!("http://{LOOPBACK_ADDRESS}{target}"))
}

pub(super) fn get_query_parameter(url: &str, name: &str) -> Option<String> {
    Url::parse(url)
        .ok()?
        .query_pairs()
        .find(|(key, _)| key == name)
        .map(|(_, value)| value.into_owned())
}

/// Checks that `redirect_url` has `expected_state`, and does not report an error.
pub(super) fn validate_redirect(
    redirect_url: &str,
    expected_state: Option<&str>,
) -> Result<(), OAuthError> {
    if Url::parse(redirect_url).is_err() {
        return Err(OAuthError::InvalidRedirect);
    }
    if get_query_parameter(redirect_url, "state").as_deref() != expected_state {
        return Err(OAuthError::StateMismatch);
    }
    match get_query_parameter(redirect_url, "error") {
        Some(code) => Err(OAuthError::Denied {
            code,
            description: get_query_parameter(redirect_url, "error_description"),
        }),
        None => Ok(()),
    }
}
