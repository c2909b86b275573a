//! Requests for user input, which the front end displays and replies to.

use tokio::sync::oneshot;

use crate::{
    config::InputDefinition,
    model::{Json, ServerId, SharedJson},
};

/// What the user is asked for. Each variant names the replies that it accepts.
#[derive(Debug)]
pub enum InteractionKind {
    /// Permission to run a server entry from an untrusted file. `entry` holds all its settings and
    /// the variables that it reads. Accepts `Yes` or `No`.
    Trust { origin: String, entry: String },
    /// A value that the server entry requires. Accepts `Text`.
    Input(InputDefinition),
    /// The OAuth scopes to request. Accepts `Text`, separated by spaces.
    Scopes(Vec<String>),
    /// The authorization URL of a sign-in. Accepts `Text` if the user pastes the redirect URL.
    SignIn(String),
    /// A form elicitation. Accepts `Values` or `No`.
    Form {
        message: String,
        schema: Option<SharedJson>,
    },
    /// A URL elicitation. Accepts `Yes` or `No`.
    OpenUrl { message: String, url: String },
    /// A sampling request with this conversation. Accepts `Text` or `No`.
    Sampling(String),
}

#[derive(Debug, Clone, PartialEq)]
pub enum InteractionReply {
    Yes,
    No,
    Text(String),
    Values(Json),
}

/// A pending request for user input. Dropping it without a reply cancels the requester.
#[derive(Debug)]
pub struct Interaction {
    pub server_id: ServerId,
    /// The server's name, for display.
    pub server_name: String,
    pub kind: InteractionKind,
    pub(super) reply_sender: oneshot::Sender<InteractionReply>,
}

impl Interaction {
    pub fn send_reply(self, reply: InteractionReply) {
        // The requester may have stopped waiting.
        let _ = self.reply_sender.send(reply);
    }

    /// Returns whether the requester has stopped waiting.
    pub fn is_cancelled(&self) -> bool {
        self.reply_sender.is_closed()
    }

    pub async fn wait_for_cancellation(&mut self) {
        self.reply_sender.closed().await;
    }
}
