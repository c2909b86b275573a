//! The state and lifetime of a connection.

use std::{
    sync::{Arc, Mutex},
    time::Duration,
};

use rmcp::{Peer, RoleClient, service::RunningService};
use tokio::time::timeout;
use tokio_util::task::TaskTracker;

use super::server_requests::ServerRequestHandler;
use crate::{
    mcp::{
        interceptor::FrameInterceptor, protocol::MODERN_PROTOCOL_VERSION,
        transport::stdio::ServerProcess,
    },
    model::{Json, JsonRef, ServerInfo, SharedJson, lock_mutex},
};

/// Timeout for closing the session and for sending pending `notifications/cancelled`.
const SHUTDOWN_TIMEOUT: Duration = Duration::from_millis(500);

/// The resources that [`Client::close`] releases.
struct RunningSession {
    service: RunningService<RoleClient, ServerRequestHandler>,
    process: Option<ServerProcess>,
}

pub struct Client {
    pub info: ServerInfo,
    pub(super) peer: Peer<RoleClient>,
    pub(super) handler: ServerRequestHandler,
    pub(super) interceptor: Arc<FrameInterceptor>,
    pub(super) default_timeout: Duration,
    /// The tasks that send `notifications/cancelled`.
    pub(super) cancellation_tasks: TaskTracker,
    session: Mutex<Option<RunningSession>>,
}

impl Client {
    /// `handshake` is the result of `initialize` or `server/discover`.
    pub(crate) fn new(
        service: RunningService<RoleClient, ServerRequestHandler>,
        handler: ServerRequestHandler,
        interceptor: Arc<FrameInterceptor>,
        handshake: &SharedJson,
        default_timeout: Duration,
    ) -> Self {
        let redacted = interceptor
            .context
            .wire_log
            .redactor
            .redact_document(handshake);
        Self {
            info: parse_server_info(redacted.as_ref().unwrap_or(handshake).as_json_ref()),
            peer: service.peer().clone(),
            handler,
            interceptor,
            default_timeout,
            cancellation_tasks: TaskTracker::new(),
            session: Mutex::new(Some(RunningSession {
                service,
                process: None,
            })),
        }
    }

    /// Takes ownership of the server's process, to terminate it on close.
    pub(crate) fn with_process(self, process: Option<ServerProcess>) -> Self {
        if let Some(session) = &mut *lock_mutex(&self.session) {
            session.process = process;
        }
        self
    }

    pub fn is_modern(&self) -> bool {
        self.info.protocol_version.as_str() >= MODERN_PROTOCOL_VERSION
    }

    pub fn is_closed(&self) -> bool {
        self.interceptor.lock_state().close_reason.is_some()
    }

    /// Closes the session and terminates the server's processes.
    pub async fn close(&self) {
        self.cancellation_tasks.close();
        let _ = timeout(SHUTDOWN_TIMEOUT, self.cancellation_tasks.wait()).await;
        // Without a handshake, the interceptor does not emit `ClientEvent::Closed`.
        self.interceptor.lock_state().handshake = None;
        let Some(session) = lock_mutex(&self.session).take() else {
            return;
        };
        let _ = timeout(SHUTDOWN_TIMEOUT, session.service.cancel()).await;
        self.interceptor.close("disconnected");
        if let Some(process) = session.process {
            process.terminate().await;
        }
    }
}

fn parse_server_info(handshake: JsonRef<'_>) -> ServerInfo {
    let implementation = handshake.get("serverInfo").or_else(|| {
        handshake
            .get("_meta")?
            .get("io.modelcontextprotocol/serverInfo")
    });
    let get_field = |key| implementation?.get_string(key);
    ServerInfo {
        name: get_field("name").unwrap_or_default(),
        version: get_field("version").unwrap_or_default(),
        protocol_version: handshake
            .get_string("protocolVersion")
            .unwrap_or_else(|| MODERN_PROTOCOL_VERSION.into()),
        instructions: handshake.get_string("instructions"),
        capabilities: handshake.get("capabilities").map_or_default(Json::from),
        scopes: Vec::new(),
    }
}
