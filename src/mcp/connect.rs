//! Opens a connection: selects the transport, negotiates the era, and retries with a fallback.

use std::{collections::BTreeMap, error::Error, sync::Arc, time::Duration};

use rmcp::{
    RoleClient,
    model::ProtocolVersion,
    service::{ClientLifecycleMode, ClientServiceExt},
    transport::IntoTransport,
};
use tokio::{io::DuplexStream, time::timeout};
use url::Url;

use super::{
    client::{Client, ServerRequestHandler},
    context::ClientContext,
    error::{RequestError, ResponseError, SendError},
    interceptor::{FrameInterceptor, TransportKind},
    oauth::Authorizer,
    transport::{
        channel::ChannelTransport, http::HttpTransport, http_client::HttpClientFactory, legacy_sse,
        stdio::ServerProcess,
    },
};
use crate::{
    config::{Era, ResolvedServer, TransportSettings},
    model::text,
    platform::ProcessSpec,
};

/// Time to wait for the notification stream. Without the wait, the first call could overtake it,
/// and lose an elicitation that the server sends on it.
const STREAM_READY_TIMEOUT: Duration = Duration::from_millis(300);

/// The result of a previous negotiation with a server.
#[derive(Debug, Clone, Copy, PartialEq, Default)]
pub struct NegotiationCache {
    /// The server ignores the probe for the modern era, or exits on it.
    pub skip_probe: bool,
}

pub struct Connector<'a> {
    pub server: &'a ResolvedServer,
    pub context: ClientContext,
    pub authorizer: Option<Arc<Authorizer>>,
    pub start_demo: fn() -> DuplexStream,
}

/// The protocol variant of one connection attempt.
#[derive(Clone, Copy, PartialEq)]
enum ConnectMode {
    /// stdio or streamable HTTP.
    Standard(Era),
    /// HTTP+SSE, which exists only in the legacy era.
    LegacySse,
}

impl ConnectMode {
    fn get_era(self) -> Era {
        match self {
            Self::Standard(era) => era,
            Self::LegacySse => Era::Legacy,
        }
    }
}

/// What one attempt showed about the server.
struct Observations {
    is_modern: bool,
    is_probe_ignored: bool,
    has_closed: bool,
}

impl Connector<'_> {
    /// Connects in at most two attempts, and updates `cache`.
    pub async fn connect(&self, cache: &mut NegotiationCache) -> Result<Client, RequestError> {
        let mode = self.select_initial_mode(*cache);
        let (result, observations) = self.try_connect(mode).await;
        let first_error = match result {
            Ok(client) => {
                cache.skip_probe |= observations.is_probe_ignored && !observations.is_modern;
                return Ok(client);
            }
            Err(error) => error,
        };
        let Some(fallback) = self.select_fallback_mode(mode, &first_error, &observations) else {
            return Err(first_error);
        };
        let (result, _) = self.try_connect(fallback).await;
        if let ConnectMode::Standard(era) = fallback {
            cache.skip_probe = result.is_ok() && era == Era::Legacy && observations.has_closed;
        }
        // If the fallback was only a guess, the first error is the more informative one.
        result.map_err(|error| match fallback {
            ConnectMode::LegacySse if !matches!(error, RequestError::AuthRequired { .. }) => {
                first_error
            }
            ConnectMode::Standard(Era::Modern) if !observations.is_modern => first_error,
            _ => error,
        })
    }

    fn select_initial_mode(&self, cache: NegotiationCache) -> ConnectMode {
        match (&self.server.transport, self.server.era) {
            (TransportSettings::Http { sse: true, .. }, _) => ConnectMode::LegacySse,
            (_, Era::Auto) if cache.skip_probe => ConnectMode::Standard(Era::Legacy),
            (_, era) => ConnectMode::Standard(era),
        }
    }

    fn select_fallback_mode(
        &self,
        failed_mode: ConnectMode,
        error: &RequestError,
        observations: &Observations,
    ) -> Option<ConnectMode> {
        let ConnectMode::Standard(failed_era) = failed_mode else {
            return None;
        };
        let may_be_modern =
            observations.is_modern || observations.is_probe_ignored || failed_era == Era::Legacy;
        match (error, self.server.era) {
            (
                RequestError::HttpStatus {
                    status: 400 | 404 | 405,
                    ..
                },
                Era::Auto | Era::Legacy,
            ) => Some(ConnectMode::LegacySse),
            (RequestError::Protocol { .. }, Era::Auto) if may_be_modern => {
                Some(ConnectMode::Standard(Era::Modern))
            }
            (RequestError::OutcomeUnknown(_) | RequestError::Protocol { .. }, Era::Auto)
                if failed_era == Era::Auto =>
            {
                Some(ConnectMode::Standard(Era::Legacy))
            }
            _ => None,
        }
    }

    async fn try_connect(&self, mode: ConnectMode) -> (Result<Client, RequestError>, Observations) {
        let transport_kind = match self.server.transport {
            TransportSettings::Http { .. } => TransportKind::Http,
            TransportSettings::Demo | TransportSettings::Stdio { .. } => TransportKind::Lines,
        };
        let interceptor = Arc::new(FrameInterceptor::new(self.context.clone(), transport_kind));
        interceptor.lock_state().has_fallback = mode.get_era() == Era::Auto;
        let mut attempt = ConnectAttempt {
            connector: self,
            mode,
            interceptor,
            process: None,
        };
        let result = timeout(self.server.connect_timeout, Box::pin(attempt.run()))
            .await
            .unwrap_or_else(|_| Err(attempt.build_timeout_error().into()));
        let observations = attempt.get_observations();
        let result = result.map(|client| client.with_process(attempt.process));
        (result, observations)
    }
}

struct ConnectAttempt<'a> {
    connector: &'a Connector<'a>,
    mode: ConnectMode,
    interceptor: Arc<FrameInterceptor>,
    /// Stored outside the future of [`Self::run`], so that a timeout can report its stderr.
    process: Option<ServerProcess>,
}

impl ConnectAttempt<'_> {
    async fn run(&mut self) -> Result<Client, RequestError> {
        match &self.connector.server.transport {
            TransportSettings::Demo => {
                let (reader, writer) = tokio::io::split((self.connector.start_demo)());
                let (transport, mut reader) =
                    ChannelTransport::from_line_streams(self.interceptor.clone(), reader, writer);
                tokio::spawn(async move { reader.read_to_end().await });
                self.perform_handshake(transport).await
            }
            TransportSettings::Stdio {
                command,
                args,
                env,
                cwd,
            } => {
                let spec = ProcessSpec {
                    program: command,
                    args,
                    env,
                    working_directory: cwd.as_deref(),
                };
                let (transport, process) = ServerProcess::spawn(&spec, self.interceptor.clone())
                    .map_err(SendError::Spawn)?;
                self.process = Some(process);
                self.perform_handshake(transport).await
            }
            TransportSettings::Http { url, headers, .. } => self.connect_http(url, headers).await,
        }
    }

    async fn connect_http(
        &self,
        url: &Url,
        headers: &BTreeMap<String, String>,
    ) -> Result<Client, RequestError> {
        let http = HttpTransport::new(
            self.interceptor.clone(),
            url,
            headers,
            HttpClientFactory::from_server(self.connector.server),
            self.connector.authorizer.clone(),
        )?;
        if self.mode == ConnectMode::LegacySse {
            let transport = legacy_sse::open_transport(http, url).await?;
            return self.perform_handshake(transport).await;
        }
        let mut stream_state = http.stream_state.subscribe();
        let client = self
            .perform_handshake(http.into_rmcp_transport(url))
            .await?;
        if !client.is_modern() {
            let stream_ready = stream_state.wait_for(|state| !state.is_opening());
            let _ = timeout(STREAM_READY_TIMEOUT, stream_ready).await;
        }
        Ok(client)
    }

    async fn perform_handshake<TransportError: Error + Send + Sync + 'static, Adapter>(
        &self,
        transport: impl IntoTransport<RoleClient, TransportError, Adapter>,
    ) -> Result<Client, RequestError> {
        let Connector {
            server, context, ..
        } = self.connector;
        let handler = ServerRequestHandler::new(context.clone(), server.roots.clone());
        let lifecycle = build_lifecycle(self.mode.get_era());
        let service = Box::pin(handler.clone().serve_with_lifecycle(transport, lifecycle)).await;

        // The interceptor has the original error; rmcp has only the minimal message for it.
        let state = self.interceptor.lock_state();
        match (service, state.handshake.clone(), state.close_reason.clone()) {
            (Ok(service), Some(Ok(handshake)), _) => {
                let interceptor = self.interceptor.clone();
                Ok(Client::new(
                    service,
                    handler,
                    interceptor,
                    &handshake,
                    server.timeout,
                ))
            }
            (_, _, Some(reason)) => Err(ResponseError::ConnectionClosed { reason }.into()),
            (_, Some(Err(error)), _) => Err(error),
            (service, ..) => {
                let reason = service
                    .err()
                    .map_or_default(|error| text::format_error_chain(&error));
                let reason = context.wire_log.redactor.redact(reason).into_owned();
                Err(ResponseError::HandshakeFailed { reason }.into())
            }
        }
    }

    fn build_timeout_error(&self) -> SendError {
        SendError::HandshakeTimeout {
            timeout: self.connector.server.connect_timeout,
            stderr_tail: self
                .process
                .as_ref()
                .map_or_default(ServerProcess::format_stderr_tail),
        }
    }

    fn get_observations(&self) -> Observations {
        let state = self.interceptor.lock_state();
        Observations {
            is_modern: state.is_modern,
            is_probe_ignored: state.is_probe_ignored,
            has_closed: state.close_reason.is_some(),
        }
    }
}

fn build_lifecycle(era: Era) -> ClientLifecycleMode {
    let preferred_versions = vec![ProtocolVersion::V_2026_07_28];
    match era {
        Era::Auto => ClientLifecycleMode::Auto {
            preferred_versions,
            legacy_version: None,
        },
        Era::Legacy => ClientLifecycleMode::Initialize,
        Era::Modern => ClientLifecycleMode::Discover { preferred_versions },
    }
}
