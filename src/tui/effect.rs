//! The changes outside its own state that a component requests from the app.

use crate::{model::Json, result::CallResult, tui::message::Message};

/// Work on at most this many bytes runs on the UI thread, so that no frame shows it in progress.
pub(super) const MAX_INLINE_BYTES: usize = 256 << 10;

/// The outcome of a component's input handler.
pub(super) enum Effect {
    /// The component handled the input, and nothing remains to do.
    Handled,
    /// The component does not handle this input.
    Ignored,
    /// Handle this message.
    Emit(Message),
    /// Close the top overlay, then handle this message.
    Submit(Message),
    /// Compute the effect on a worker thread. Input is queued until it is ready.
    Deferred(Box<dyn FnOnce() -> Effect + Send>),
    ShowWarning(String),
    /// Copy `text` to the clipboard.
    Copy {
        text: String,
        /// Completes the status message "Copied …".
        description: String,
        /// The text of each copied value, and its path in the call's result.
        paths: Vec<(String, String)>,
    },
    /// Open an overlay with this title and this result.
    Inspect(String, CallResult),
    /// Read the resource at this URI.
    ReadResource(String),
    /// The cursor reached the last row of a table.
    ReachedEnd,
    /// Open a picker with these choices for the focused field.
    OpenChoicePicker(Vec<String>),
    /// Prompt for a new key of a map, or for another name for the focused key.
    PromptMapKey {
        initial_text: String,
        is_new: bool,
    },
    /// Open `text` in the external editor, as a file with this extension.
    Edit {
        text: String,
        extension: &'static str,
    },
}

impl Effect {
    pub(super) fn from_handled(is_handled: bool) -> Self {
        if is_handled {
            Self::Handled
        } else {
            Self::Ignored
        }
    }

    pub(super) fn from_search_result(is_found: bool) -> Self {
        if is_found {
            Self::Handled
        } else {
            Self::ShowWarning("Nothing matches.".into())
        }
    }

    /// Runs `build_effect`, which reads about `byte_count` bytes: immediately if that is at most
    /// [`MAX_INLINE_BYTES`], and otherwise on a worker thread.
    pub(super) fn defer_if_large(
        byte_count: usize,
        build_effect: impl FnOnce() -> Self + Send + 'static,
    ) -> Self {
        if byte_count <= MAX_INLINE_BYTES {
            build_effect()
        } else {
            Self::Deferred(Box::new(build_effect))
        }
    }

    pub(super) fn emit_message(message: impl Into<Message>) -> Self {
        Self::Emit(message.into())
    }

    pub(super) fn copy_text(text: String, description: &str) -> Self {
        Self::Copy {
            text,
            description: description.to_owned(),
            paths: Vec::new(),
        }
    }

    pub(super) fn inspect_value(title: &str, value: Json) -> Self {
        Self::Inspect(title.to_owned(), CallResult::from_value(value))
    }
}
