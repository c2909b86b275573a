//! Handles the requests that a server sends to the client.

use std::{mem::DropGuard, path::PathBuf};

use rmcp::{
    ErrorData, RoleClient, Service,
    model::{
        ClientResult, CustomResult, ErrorCode, InitializeRequestParams, ServerNotification,
        ServerRequest,
    },
    service::{NotificationContext, RequestContext},
};
use serde_json::{Value, json};
use tokio::sync::watch;
use url::Url;

use crate::{
    mcp::{context::ClientContext, protocol::FORWARD_METHOD},
    model::{Json, SharedJson},
};

/// The revision that `initialize` requests: the last one of the legacy era.
const LEGACY_PROTOCOL_VERSION: &str = "2025-11-25";
/// The error code that the specification uses for a request that the user rejects.
const USER_REJECTED: ErrorCode = ErrorCode(-1);

#[derive(Clone)]
pub(crate) struct ServerRequestHandler {
    context: ClientContext,
    roots: Vec<PathBuf>,
    /// The number of requests that wait for the user. Timeouts are suspended while it is nonzero.
    pending_interaction_count: watch::Sender<usize>,
}

impl ServerRequestHandler {
    pub(crate) fn new(context: ClientContext, roots: Vec<PathBuf>) -> Self {
        Self {
            context,
            roots,
            pending_interaction_count: watch::Sender::new(0),
        }
    }

    pub(super) fn subscribe_interaction_count(&self) -> watch::Receiver<usize> {
        self.pending_interaction_count.subscribe()
    }

    pub(super) async fn handle_server_request(
        &self,
        method: &str,
        params: SharedJson,
    ) -> Result<Json, ErrorData> {
        match method {
            "ping" => Ok(Json::default()),
            "roots/list" => Ok(self.list_roots()),
            "elicitation/create" | "sampling/createMessage" => {
                self.request_interaction(method, params).await
            }
            _ => {
                let message = format!("{method} is not supported");
                Err(ErrorData::new(ErrorCode::METHOD_NOT_FOUND, message, None))
            }
        }
    }

    fn list_roots(&self) -> Json {
        let roots: Vec<Value> = self
            .roots
            .iter()
            .filter_map(|root| Url::from_file_path(root).ok())
            .map(|uri| json!({"uri": uri.as_str()}))
            .collect();
        json!({"roots": roots}).into()
    }

    async fn request_interaction(
        &self,
        method: &str,
        params: SharedJson,
    ) -> Result<Json, ErrorData> {
        self.pending_interaction_count
            .send_modify(|count| *count += 1);
        // The guard also runs if this future is dropped by a cancellation.
        let _guard = DropGuard::new(&self.pending_interaction_count, |sender| {
            sender.send_modify(|count| *count -= 1);
        });
        let result = self.context.delegate.handle_request(method, params).await;
        result.map_err(|error| ErrorData::new(USER_REJECTED, error.to_string(), None))
    }
}

impl Service<RoleClient> for ServerRequestHandler {
    /// Unwraps a [`FORWARD_METHOD`] request, and wraps its result for the interceptor.
    async fn handle_request(
        &self,
        request: ServerRequest,
        context: RequestContext<RoleClient>,
    ) -> Result<ClientResult, ErrorData> {
        let forwarded = match request {
            ServerRequest::CustomRequest(request) => request.params.unwrap_or_default(),
            _ => Value::Null,
        };
        let method = forwarded["method"].as_str().unwrap_or_default();
        let params = forwarded["params"].as_str().unwrap_or_default();
        let params = SharedJson::parse(params.to_owned())
            .map_err(|error| ErrorData::invalid_params(error.to_string(), None))?;
        let result = context
            .ct
            .run_until_cancelled(self.handle_server_request(method, params))
            .await
            .ok_or_else(|| ErrorData::internal_error("cancelled", None))??;
        let wrapped = json!({FORWARD_METHOD: result.to_string()});
        Ok(ClientResult::CustomResult(CustomResult(wrapped)))
    }

    /// Does nothing, since the interceptor handles notifications.
    fn handle_notification(
        &self,
        _notification: ServerNotification,
        _context: NotificationContext<RoleClient>,
    ) -> impl Future<Output = Result<(), ErrorData>> + Send + '_ {
        std::future::ready(Ok(()))
    }

    fn get_info(&self) -> InitializeRequestParams {
        let mut capabilities = json!({
            "elicitation": {"form": {}, "url": {}},
            "extensions": {"io.modelcontextprotocol/tasks": {}},
        });
        if !self.roots.is_empty() {
            capabilities["roots"] = json!({});
        }
        if self.context.is_interactive {
            capabilities["sampling"] = json!({});
        }
        let info = json!({
            "protocolVersion": LEGACY_PROTOCOL_VERSION,
            "capabilities": capabilities,
            "clientInfo": {"name": "mcpdesk", "version": env!("CARGO_PKG_VERSION")},
        });
        serde_json::from_value(info).expect("the client info matches rmcp's type")
    }
}
