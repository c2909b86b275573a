//! Requests user input on behalf of a server.

use tokio::sync::oneshot;

use super::state::Connection;
use crate::engine::{
    context::EngineContext,
    event::EngineEvent,
    interaction::{Interaction, InteractionKind, InteractionReply},
};

/// Notifies the front end when the requester stops waiting, which includes being dropped.
struct InteractionGuard<'a> {
    context: &'a EngineContext,
    reply_receiver: oneshot::Receiver<InteractionReply>,
}

impl Drop for InteractionGuard<'_> {
    fn drop(&mut self) {
        self.reply_receiver.close();
        self.context.emit_event(EngineEvent::InteractionCancelled);
    }
}

impl Connection {
    /// Returns the user's reply, or `None` if the user cancels or the connection is closed.
    pub(super) async fn request_interaction(
        &self,
        kind: InteractionKind,
    ) -> Option<InteractionReply> {
        let (reply_sender, reply_receiver) = oneshot::channel();
        self.engine_context
            .emit_event(EngineEvent::Interaction(Interaction {
                server_id: self.id,
                server_name: self.entry.name.trim().to_owned(),
                kind,
                reply_sender,
            }));
        let mut guard = InteractionGuard {
            context: &self.engine_context,
            reply_receiver,
        };
        self.shutdown
            .run_until_cancelled(&mut guard.reply_receiver)
            .await?
            .ok()
    }

    /// Returns the user's reply if it is text.
    pub(super) async fn request_text(&self, kind: InteractionKind) -> Option<String> {
        match self.request_interaction(kind).await? {
            InteractionReply::Text(text) => Some(text),
            _ => None,
        }
    }
}
