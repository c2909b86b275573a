//! The events that the engine sends to a front end.

use std::{fmt, sync::Arc};

use tokio::sync::mpsc;

use super::{
    call::{Call, CallState},
    interaction::Interaction,
};
use crate::{
    model::{CallId, RecordId, ServerId, redaction::Redactor},
    profile::{PinUpdate, ServerMetadata},
    result::Page,
};

pub type EventReceiver = mpsc::UnboundedReceiver<EngineEvent>;

#[derive(Debug)]
pub enum EngineEvent {
    Server(ServerId, ServerState),
    /// The connection was closed permanently, and its id is not used again.
    ServerRemoved(ServerId),
    /// To be applied to the front end's [`CallStore`](super::CallStore).
    Call(CallEvent),
    Interaction(Interaction),
    /// The requester of an earlier interaction has stopped waiting for the reply.
    InteractionCancelled,
    ResourceUpdated {
        server_id: ServerId,
        uri: String,
    },
    /// A call has changed or deleted an object that a pin may refer to.
    PinUpdate(ServerId, PinUpdate),
    Warning(String),
}

impl EngineEvent {
    /// Redacts the text that is only displayed.
    pub(super) fn redact_messages(&mut self, redactor: &Redactor) {
        match self {
            Self::Call(CallEvent::Updated { state, .. }) => state.redact_messages(redactor),
            Self::Call(CallEvent::Restored(call)) => call.state.redact_messages(redactor),
            Self::Warning(message)
            | Self::Server(_, ServerState::Closed(message) | ServerState::Failed(message)) => {
                redactor.redact_in_place(message);
            }
            _ => {}
        }
    }
}

#[derive(Debug)]
pub enum CallEvent {
    /// A call's new state, with the page that led to it, so that rows never appear under a stale
    /// status.
    Updated {
        state: Box<CallState>,
        page: Option<PageUpdate>,
    },
    /// A run that an earlier session left unfinished was loaded from history, and is polled again.
    Restored(Box<Call>),
    /// History has committed one more of the call's pages.
    PageStored(CallId),
    /// These calls were deleted from history.
    RecordsDeleted(Vec<RecordId>),
}

/// A page that replaces the one at `index` and all later ones.
#[derive(Debug, Clone)]
pub struct PageUpdate {
    pub index: usize,
    pub page: Arc<Page>,
}

#[derive(Debug, Clone)]
pub enum ServerState {
    Connecting(ConnectStage),
    /// Sent again whenever the catalog changes.
    Ready(Arc<ServerMetadata>),
    /// The connection attempt failed, with this redacted message.
    Failed(String),
    /// An established connection ended, with this redacted message.
    Closed(String),
}

/// A step of establishing a connection.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ConnectStage {
    Starting,
    Connecting,
    SigningIn,
    ListingTools,
}

impl fmt::Display for ConnectStage {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Starting => "starting",
            Self::Connecting => "connecting",
            Self::SigningIn => "signing in",
            Self::ListingTools => "listing tools",
        })
    }
}
