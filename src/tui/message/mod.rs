//! The next step of a workflow, as data.
//!
//! An overlay yields a [`Message`] when the user submits it, and a task when it finishes. A message
//! carries the id of the server or call that it applies to, since the selection may have changed in
//! the meantime.

mod export;
mod workflows;

use std::fmt::Display;

pub(super) use self::{
    export::{Export, ExportMessage, ExportSource},
    workflows::{
        AddServerMessage, CallMessage, FormMessage, FormPrefill, FrequencyMessage, HistoryListing,
        HistoryMessage, InteractionMessage, ReparsedResult, SendMessage, ServerMessage,
        ValueMessage, ValueUse,
    },
};
use crate::tui::action::Action;

pub(super) enum Message {
    /// Nothing remains to do.
    None,
    RunAction(Action),
    ShowInfo(String),
    ShowWarning(String),
    /// Copy this text to the terminal's clipboard, without a status message.
    CopyText(String),
    /// Quit without confirmation.
    Quit,
    AddServer(Box<AddServerMessage>),
    Call(Box<CallMessage>),
    Export(Box<ExportMessage>),
    Form(Box<FormMessage>),
    Frequency(Box<FrequencyMessage>),
    History(Box<HistoryMessage>),
    Interaction(Box<InteractionMessage>),
    Send(Box<SendMessage>),
    Server(Box<ServerMessage>),
    Value(Box<ValueMessage>),
}

impl Message {
    /// Converts the result of a task. An error becomes a warning in the status line.
    pub(super) fn from_result<T, M: Into<Self>>(
        result: Result<T, impl Display>,
        to_message: impl FnOnce(T) -> M,
    ) -> Self {
        match result {
            Ok(value) => to_message(value).into(),
            Err(error) => Self::ShowWarning(error.to_string()),
        }
    }
}

/// Implements `From` for the message of each workflow. They are boxed because a picker holds a
/// message for each of its items.
macro_rules! impl_from_workflow_message {
    ($($variant:ident($message_type:ty)),* $(,)?) => {$(
        impl From<$message_type> for Message {
            fn from(message: $message_type) -> Self {
                Self::$variant(Box::new(message))
            }
        }
    )*};
}

impl_from_workflow_message!(
    AddServer(AddServerMessage),
    Call(CallMessage),
    Export(ExportMessage),
    Form(FormMessage),
    Frequency(FrequencyMessage),
    History(HistoryMessage),
    Interaction(InteractionMessage),
    Send(SendMessage),
    Server(ServerMessage),
    Value(ValueMessage),
);
