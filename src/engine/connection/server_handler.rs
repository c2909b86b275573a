//! Handles a server's notifications, and forwards its requests to the user.

use std::{
    sync::{Arc, Weak},
    time::Duration,
};

use super::state::Connection;
use crate::{
    engine::{
        event::{EngineEvent, ServerState},
        interaction::{InteractionKind, InteractionReply},
    },
    mcp::{ClientDelegate, ClientEvent, DelegateError},
    model::{Json, SharedJson},
    result::{Page, ParseOptions},
    schema::{Schema, redact_passwords},
};

/// Merges a burst of list changes, and throttles a server that notifies after every listing.
const REFRESH_DEBOUNCE_DELAY: Duration = Duration::from_millis(100);

/// Holds a weak reference, since the connection owns the client that owns the handler.
pub(super) struct ServerHandler(Weak<Connection>);

impl ServerHandler {
    pub(super) fn new(connection: &Arc<Connection>) -> Self {
        Self(Arc::downgrade(connection))
    }
}

#[async_trait::async_trait]
impl ClientDelegate for ServerHandler {
    fn handle_event(&self, event: ClientEvent) {
        let Some(connection) = self.0.upgrade() else {
            return;
        };
        let is_interactive = connection.engine_context.options.is_interactive;
        match event {
            ClientEvent::ListChanged(_) | ClientEvent::UrlElicitationRequired(_)
                if !is_interactive => {}
            ClientEvent::ListChanged(kind) => {
                connection.schedule_catalog_refresh(kind, REFRESH_DEBOUNCE_DELAY);
            }
            ClientEvent::UrlElicitationRequired(params) => {
                tokio::spawn(
                    async move { connection.handle_elicitation(params.to_shared()).await },
                );
            }
            ClientEvent::ResourceUpdated(uri) => {
                let uri = connection.engine_context.redactor.redact(uri).into_owned();
                connection
                    .engine_context
                    .emit_event(EngineEvent::ResourceUpdated {
                        server_id: connection.id,
                        uri,
                    });
            }
            ClientEvent::Closed(reason) => connection.emit_state(ServerState::Closed(reason)),
            ClientEvent::Warning(message) => connection.engine_context.emit_warning(message),
        }
    }

    async fn handle_request(
        &self,
        method: &str,
        params: SharedJson,
    ) -> Result<Json, DelegateError> {
        let connection = self.0.upgrade().ok_or(DelegateError::ConnectionClosed)?;
        if method == "sampling/createMessage" {
            connection.handle_sampling(params).await
        } else {
            Ok(connection.handle_elicitation(params).await)
        }
    }
}

impl Connection {
    /// Lets the user write the model's reply.
    async fn handle_sampling(&self, params: SharedJson) -> Result<Json, DelegateError> {
        let params = self
            .engine_context
            .redactor
            .redact_document(&params)
            .unwrap_or(params);
        let system_prompt = params.as_json_ref().get_string("systemPrompt");
        let mut conversation =
            system_prompt.map_or_default(|prompt| format!("[system]\n{prompt}\n"));
        conversation.push_str(&Page::parse(params, &ParseOptions::default()).to_text());
        let reply = self
            .request_text(InteractionKind::Sampling(conversation))
            .await;
        let text = reply.ok_or(DelegateError::Declined)?;
        let content = Json::from_members([("type", "text".into()), ("text", text.into())]);
        Ok(Json::from_members([
            ("role", "assistant".into()),
            ("model", "typed by the user".into()),
            ("stopReason", "endTurn".into()),
            ("content", content),
        ]))
    }

    /// Displays the redacted elicitation, and returns its result. The browser gets the original URL.
    async fn handle_elicitation(&self, params: SharedJson) -> Json {
        let original_url = params.as_json_ref().get_string("url");
        let params = self
            .engine_context
            .redactor
            .redact_document(&params)
            .unwrap_or(params);
        let message = params
            .as_json_ref()
            .get_string("message")
            .unwrap_or_default();
        let schema = params.get("requestedSchema");
        let kind = match params.as_json_ref().get_string("url") {
            Some(url) => InteractionKind::OpenUrl { message, url },
            None => InteractionKind::Form {
                message,
                schema: schema.clone(),
            },
        };
        let action = match self.request_interaction(kind).await {
            Some(InteractionReply::Values(values)) => {
                let schema = Schema::from_arguments_schema(schema.as_ref());
                let (_, passwords) = redact_passwords(&schema, &values);
                for password in &passwords {
                    self.wire_log.redact_password(password);
                }
                return Json::from_members([("action", "accept".into()), ("content", values)]);
            }
            Some(InteractionReply::Yes) => {
                if let Some(url) = original_url {
                    self.engine_context.open_browser(&url);
                }
                "accept"
            }
            Some(InteractionReply::No | InteractionReply::Text(_)) => "decline",
            None => "cancel",
        };
        Json::from_members([("action", action.into())])
    }
}
