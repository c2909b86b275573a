//! The HTTP clients for MCP and OAuth: their certificates, proxies, redirects and size limits.

use std::{fs, io, path::PathBuf, time::Duration};

use futures::TryStreamExt;
use hyper_util::client::proxy::matcher::Matcher;
use reqwest::{
    Certificate, Client, ClientBuilder, NoProxy, Proxy, Response, StatusCode,
    redirect::{Action, Attempt, Policy},
};
use tokio::io::AsyncBufRead;
use tokio_util::io::StreamReader;
use url::Url;

use super::framing;
use crate::{
    config::{ProxySettings, ResolvedServer},
    model::{redaction::redact_argument, text},
};

const USER_AGENT: &str = concat!("mcpdesk/", env!("CARGO_PKG_VERSION"));
const MAX_REDIRECTS: usize = 5;
const OAUTH_REQUEST_TIMEOUT: Duration = Duration::from_secs(30);
/// These always bypass the proxy, which would read the credentials of such a request, and could
/// only reach its own loopback interface.
const LOOPBACK_HOSTS: &str = "localhost,127.0.0.0/8,0.0.0.0,::1";

#[derive(Debug, thiserror::Error)]
pub enum HttpClientError {
    #[error("{}: {source}", path.display())]
    ReadCaFile { path: PathBuf, source: io::Error },
    #[error("{} contains no PEM certificate", path.display())]
    InvalidCaFile { path: PathBuf },
    /// Omits reqwest's error, since the proxy URL may contain a password.
    #[error("HTTP_PROXY, HTTPS_PROXY or ALL_PROXY is not a valid proxy URL")]
    InvalidProxy,
    #[error("{}", text::format_error_chain(.0))]
    Build(#[source] reqwest::Error),
}

/// The root certificates that a client trusts.
#[derive(Clone, Copy, PartialEq, Eq)]
enum TrustedRoots {
    SystemAndCaFile,
    CaFileOnly,
}

#[derive(Clone)]
pub(crate) struct HttpClientFactory {
    ca_file: Option<PathBuf>,
    proxies: ProxySettings,
}

impl HttpClientFactory {
    pub(crate) fn from_server(server: &ResolvedServer) -> Self {
        Self::new(server.ca_file.clone(), server.proxies.clone())
    }

    fn new(ca_file: Option<PathBuf>, mut proxies: ProxySettings) -> Self {
        // reqwest matches `*` against every host name, but not against IP addresses.
        if proxies.no_proxy.trim() == "*" {
            proxies = ProxySettings::default();
        }
        proxies.no_proxy = format!("{LOOPBACK_HOSTS},{}", proxies.no_proxy);
        Self { ca_file, proxies }
    }

    /// Builds a client for `url` that follows only redirects within its origin, so that no other
    /// origin receives a credential.
    pub(super) fn build_mcp_client(&self, url: &Url) -> Result<Client, HttpClientError> {
        let uses_tls = url.scheme() == "https"
            || self
                .find_proxy(url)
                .is_some_and(|proxy| proxy.starts_with("https:"));
        // Loading the system's roots would be the slowest step of a plain HTTP connection.
        let roots = if uses_tls {
            TrustedRoots::SystemAndCaFile
        } else {
            TrustedRoots::CaFileOnly
        };
        self.build_client(roots, |builder| {
            builder.redirect(Policy::custom(check_redirect))
        })
    }

    /// Builds a client that has a timeout, and follows no redirects.
    pub(crate) fn build_oauth_client(&self) -> Result<Client, HttpClientError> {
        self.build_client(TrustedRoots::SystemAndCaFile, |builder| {
            builder
                .timeout(OAUTH_REQUEST_TIMEOUT)
                .redirect(Policy::none())
        })
    }

    fn build_client(
        &self,
        roots: TrustedRoots,
        configure: impl Fn(ClientBuilder) -> ClientBuilder,
    ) -> Result<Client, HttpClientError> {
        let certificates = self.load_ca_certificates()?;
        if roots == TrustedRoots::SystemAndCaFile {
            let builder = configure(self.create_builder()?).tls_certs_merge(certificates.clone());
            // This fails on a system without roots, which can still use plain HTTP or a private CA.
            if let Ok(client) = builder.build() {
                return Ok(client);
            }
        }
        configure(self.create_builder()?)
            .tls_certs_only(certificates)
            .build()
            .map_err(HttpClientError::Build)
    }

    fn create_builder(&self) -> Result<ClientBuilder, HttpClientError> {
        let mut builder = Client::builder()
            .user_agent(USER_AGENT)
            .retry(reqwest::retry::never())
            .no_proxy();
        let proxies = [
            self.proxies.http.as_ref().map(Proxy::http),
            self.proxies.https.as_ref().map(Proxy::https),
        ];
        for proxy in proxies.into_iter().flatten() {
            let proxy = proxy.map_err(|_| HttpClientError::InvalidProxy)?;
            builder = builder.proxy(proxy.no_proxy(NoProxy::from_string(&self.proxies.no_proxy)));
        }
        Ok(builder)
    }

    fn load_ca_certificates(&self) -> Result<Vec<Certificate>, HttpClientError> {
        let Some(path) = &self.ca_file else {
            return Ok(Vec::new());
        };
        let pem = fs::read(path).map_err(|source| HttpClientError::ReadCaFile {
            path: path.clone(),
            source,
        })?;
        match Certificate::from_pem_bundle(&pem) {
            Ok(certificates) if !certificates.is_empty() => Ok(certificates),
            _ => Err(HttpClientError::InvalidCaFile { path: path.clone() }),
        }
    }

    fn find_proxy(&self, url: &Url) -> Option<&str> {
        let proxy = match url.scheme() {
            "https" => self.proxies.https.as_deref()?,
            _ => self.proxies.http.as_deref()?,
        };
        // The matcher only decides whether the host is exempt, so its proxy URL is arbitrary.
        let matcher = Matcher::builder()
            .all("http://proxy")
            .no(self.proxies.no_proxy.as_str())
            .build_lossy();
        let uri = url.as_str().parse().ok()?;
        matcher.intercept(&uri).map(|_| proxy)
    }

    /// Returns a suffix for an error message that names the proxy for `url`, or an empty string.
    pub(crate) fn describe_proxy(&self, url: &Url) -> String {
        self.find_proxy(url).map_or_default(|proxy| {
            let scheme = if proxy.contains("://") { "" } else { "http://" };
            let proxy = redact_argument(&format!("{scheme}{proxy}"));
            format!(". The proxy {proxy} was used; NO_PROXY lists the hosts that skip it")
        })
    }

    /// Returns a suffix for the message `reason` of a network error, or an empty string.
    pub(super) fn get_error_hint(&self, url: &Url, reason: &str) -> String {
        let proxy_note = self.describe_proxy(url);
        // The TLS verifiers of the platforms report an unknown CA only in their message.
        if reason.contains("UnknownIssuer") || reason.contains("not trusted") {
            format!(". For a private CA, pass --ca-file or set ca_file{proxy_note}")
        } else {
            proxy_note
        }
    }
}

fn check_redirect(attempt: Attempt<'_>) -> Action {
    let keeps_method = matches!(
        attempt.status(),
        StatusCode::TEMPORARY_REDIRECT | StatusCode::PERMANENT_REDIRECT
    );
    let is_same_origin = attempt
        .previous()
        .first()
        .is_some_and(|initial_url| initial_url.origin() == attempt.url().origin());
    if keeps_method && is_same_origin && attempt.previous().len() < MAX_REDIRECTS {
        attempt.follow()
    } else {
        attempt.stop()
    }
}

/// Removes the URL, which may contain a credential.
fn convert_body_error(error: reqwest::Error) -> io::Error {
    io::Error::other(error.without_url())
}

pub(crate) async fn read_body(response: Response, max_bytes: usize) -> io::Result<Vec<u8>> {
    let content_length = response.content_length().unwrap_or(0);
    let capacity =
        usize::try_from(content_length).map_or(max_bytes, |length| length.min(max_bytes));
    let mut body = Vec::with_capacity(capacity);
    read_body_into(&mut body, response, max_bytes).await?;
    Ok(body)
}

/// After an error or a cancellation, `body` contains the bytes that were received.
pub(super) async fn read_body_into(
    body: &mut Vec<u8>,
    mut response: Response,
    max_bytes: usize,
) -> io::Result<()> {
    while let Some(chunk) = response.chunk().await.map_err(convert_body_error)? {
        body.extend_from_slice(&chunk);
        if body.len() > max_bytes {
            return Err(framing::build_size_limit_error(max_bytes));
        }
    }
    Ok(())
}

pub(super) fn create_event_reader(response: Response) -> impl AsyncBufRead + Unpin + Send {
    StreamReader::new(response.bytes_stream().map_err(convert_body_error))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_proxied(no_proxy: &str, host: &str) -> bool {
        let proxies = ProxySettings {
            http: Some("proxy:1".into()),
            https: None,
            no_proxy: no_proxy.into(),
        };
        let url = format!("http://{host}/").parse().unwrap();
        HttpClientFactory::new(None, proxies)
            .find_proxy(&url)
            .is_some()
    }

    #[test]
    fn loopback_and_exempt_hosts_bypass_the_proxy() {
        assert!(is_proxied("", "mcp.invalid"));
        assert!(is_proxied("other.invalid", "192.0.2.1"));
        for host in [
            "127.0.0.1:8",
            "127.9.9.9",
            "localhost",
            "app.localhost",
            "[::1]:8",
        ] {
            assert!(!is_proxied("", host), "{host}");
        }
        assert!(!is_proxied("a, mcp.invalid", "mcp.invalid"));
        assert!(!is_proxied("*", "192.0.2.1"));
    }
}
