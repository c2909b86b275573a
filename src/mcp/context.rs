//! The interface between a client and its owner.

use std::sync::Arc;

use crate::model::{Json, RequestKind, SharedJson, WireLog};

/// An event that is not the response to a request.
#[derive(Debug, Clone, PartialEq)]
pub enum ClientEvent {
    ListChanged(RequestKind),
    /// Holds the URI of the resource.
    ResourceUpdated(String),
    /// A request failed because the user must open a URL first. Holds the elicitation's `params`.
    UrlElicitationRequired(Json),
    /// Holds the reason why the connection closed.
    Closed(String),
    Warning(String),
}

/// The reason why a delegate has no result for a server's request. The server receives the message.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum DelegateError {
    #[error("the connection is closed")]
    ConnectionClosed,
    #[error("the user declined")]
    Declined,
}

/// Receives the events of a client, and handles the server's requests for user input.
#[async_trait::async_trait]
pub trait ClientDelegate: Send + Sync {
    fn handle_event(&self, event: ClientEvent);

    /// Returns the result for `elicitation/create` or `sampling/createMessage`.
    async fn handle_request(&self, method: &str, params: SharedJson)
    -> Result<Json, DelegateError>;
}

/// The state that a client shares with its owner.
#[derive(Clone)]
pub struct ClientContext {
    pub wire_log: WireLog,
    pub delegate: Arc<dyn ClientDelegate>,
    /// Whether a user is available to reply to a sampling request.
    pub is_interactive: bool,
}
