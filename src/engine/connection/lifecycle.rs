//! Connects, disconnects and restarts.

use std::{sync::Arc, time::Duration};

use super::{
    auth::MAX_SIGN_INS, error::ConnectError, server_handler::ServerHandler, state::Connection,
};
use crate::{
    config::ResolvedServer,
    engine::event::{ConnectStage, ServerState},
    mcp::{Client, ClientContext, Connector, NegotiationCache, RequestError},
    model::{CatalogEntry, RequestKind, lock_mutex},
    platform::MarkerFiles,
};

impl Connection {
    /// Connects and lists the tools, unless the connection is established.
    pub async fn connect(self: &Arc<Self>) -> Result<(), ConnectError> {
        self.get_client().await?;
        Ok(())
    }

    /// Ends the session and terminates the server's process. The next request connects again.
    pub async fn disconnect(&self) {
        if let Some(client) = self.client.lock().await.take() {
            client.close().await;
        }
        if let Some(authorizer) = self.get_authorizer() {
            authorizer.wait_for_refresh().await;
        }
    }

    /// Disconnects and connects again. The id, the wire log and the subscriptions are kept.
    pub async fn restart(self: &Arc<Self>) -> Result<(), ConnectError> {
        self.disconnect().await;
        self.connect().await
    }

    /// Returns the client, and connects first if there is none or it has closed.
    pub(in crate::engine) async fn get_client(
        self: &Arc<Self>,
    ) -> Result<Arc<Client>, ConnectError> {
        let mut current_client = self.client.lock().await;
        current_client.take_if(|client| client.is_closed());
        if let Some(client) = &*current_client {
            return Ok(client.clone());
        }
        // Boxed, or every request's future would be as large as a handshake with a sign-in.
        let attempt = Box::pin(self.establish_connection());
        let client = self
            .shutdown
            .run_until_cancelled(attempt)
            .await
            .ok_or(ConnectError::Closed)?
            .inspect_err(|error| self.emit_state(ServerState::Failed(error.to_string())))?;
        *current_client = Some(client.clone());
        if self.engine_context.options.is_interactive {
            self.restore_session(client.clone());
        }
        Ok(client)
    }

    /// Loads the other lists, and resumes runs and subscriptions, in the background.
    fn restore_session(self: &Arc<Self>, client: Arc<Client>) {
        self.schedule_catalog_refresh(RequestKind::Resource, Duration::ZERO);
        self.schedule_catalog_refresh(RequestKind::Prompt, Duration::ZERO);
        let connection = self.clone();
        tokio::spawn(async move {
            connection.resume_stored_runs().await;
            connection.restore_subscriptions(&client).await;
        });
    }

    async fn establish_connection(self: &Arc<Self>) -> Result<Arc<Client>, ConnectError> {
        let server = self.resolve_server().await?;
        let mut sign_in_count = 0;
        loop {
            match self.open_client(&server).await {
                Err(ConnectError::Handshake {
                    source: error @ RequestError::AuthRequired { .. },
                    ..
                }) if sign_in_count < MAX_SIGN_INS => {
                    sign_in_count += 1;
                    self.emit_state(ServerState::Connecting(ConnectStage::SigningIn));
                    self.sign_in(error).await?;
                }
                outcome => return outcome,
            }
        }
    }

    /// Checks trust, obtains the inputs, and returns the settings with every placeholder replaced.
    async fn resolve_server(&self) -> Result<ResolvedServer, ConnectError> {
        self.check_trust().await?;
        let inputs = self.resolve_inputs().await?;
        let context = &self.engine_context;
        let server =
            self.entry
                .resolve_server(&context.options.environment, &inputs, &context.redactor)?;
        for warning in &server.warnings {
            context.emit_warning(warning.clone());
        }
        self.install_authorizer(&server);
        Ok(server)
    }

    async fn open_client(
        self: &Arc<Self>,
        server: &ResolvedServer,
    ) -> Result<Arc<Client>, ConnectError> {
        self.emit_state(ServerState::Connecting(ConnectStage::Connecting));
        let mut client = self
            .perform_handshake(server)
            .await
            .map_err(|error| self.build_handshake_error(ConnectStage::Connecting, error))?;
        self.emit_state(ServerState::Connecting(ConnectStage::ListingTools));
        let tools = match list_tools(&client).await {
            Ok(tools) => tools,
            Err(error) => {
                client.close().await;
                return Err(self.build_handshake_error(ConnectStage::ListingTools, error));
            }
        };
        if let Some(authorizer) = self.get_authorizer() {
            client.info.scopes = authorizer.get_granted_scopes().await;
        }
        *lock_mutex(&self.server_info) = Arc::new(client.info.clone());
        self.set_catalog_entries(RequestKind::Tool, tools);
        Ok(Arc::new(client))
    }

    /// Connects, and remembers a legacy server, so that later connections skip the probe.
    async fn perform_handshake(
        self: &Arc<Self>,
        server: &ResolvedServer,
    ) -> Result<Client, RequestError> {
        let options = &self.engine_context.options;
        let legacy_markers =
            MarkerFiles::new(options.environment.get_data_directory().join("legacy"));
        let marker_key = self.entry.get_storage_key();
        let had_marker = legacy_markers.has_marker(&marker_key);
        let mut cache = NegotiationCache {
            skip_probe: had_marker,
        };
        let connector = Connector {
            server,
            context: ClientContext {
                wire_log: self.wire_log.clone(),
                delegate: Arc::new(ServerHandler::new(self)),
                is_interactive: options.is_interactive,
            },
            authorizer: self.get_authorizer(),
            start_demo: crate::demo::start_server,
        };
        let client = connector.connect(&mut cache).await?;
        // The marker is only an optimization, so a failure to update it is ignored.
        let _ = match (had_marker, cache.skip_probe) {
            (false, true) => legacy_markers.add_marker(&marker_key),
            (true, false) => legacy_markers.remove_marker(&marker_key),
            _ => Ok(()),
        };
        Ok(client)
    }

    fn build_handshake_error(&self, stage: ConnectStage, source: RequestError) -> ConnectError {
        let may_be_stale_input = matches!(
            source,
            RequestError::HttpStatus {
                status: 401 | 403 | 404,
                ..
            } | RequestError::NotSent(_)
        );
        let suggests_login = may_be_stale_input && !self.get_required_inputs().is_empty();
        ConnectError::Handshake {
            stage,
            source,
            login_command: suggests_login.then(|| self.format_login_command(&[])),
        }
    }
}

/// Lists the tools even if the server does not declare the capability, in which case it may reject
/// the request.
async fn list_tools(client: &Client) -> Result<Vec<CatalogEntry>, RequestError> {
    match client.list_entries(RequestKind::Tool).await {
        Err(RequestError::Protocol { .. }) if !client.info.has_capability("tools") => {
            Ok(Vec::new())
        }
        outcome => outcome,
    }
}
