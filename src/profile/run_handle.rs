//! Identifies a run, which is work that continues on the server after a call has returned.

use serde::{Deserialize, Serialize};

use crate::model::{Request, identifier};

/// The requests that poll and cancel a run. Stored in history.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum RunHandle {
    #[serde(rename = "tool")]
    Tool {
        #[serde(rename = "poll")]
        poll_request: Request,
        #[serde(rename = "cancel")]
        cancel_request: Option<Request>,
        /// Whether the polled tool delays its response until the status changes.
        #[serde(rename = "waits")]
        is_long_poll: bool,
    },
    /// A task as defined by the protocol.
    #[serde(rename = "task")]
    Task {
        #[serde(rename = "id")]
        id: String,
    },
}

impl RunHandle {
    /// Returns the server's nouns for the run, such as `job` for a `job_id` argument.
    pub fn get_nouns(&self) -> Vec<String> {
        let Self::Tool { poll_request, .. } = self else {
            return vec!["task".into()];
        };
        poll_request
            .arguments
            .get_members()
            .iter()
            .map(|(name, _)| name)
            .filter(|name| identifier::is_identifier(name))
            .chain([&poll_request.name])
            .flat_map(|name| identifier::split_singular_words(name))
            .filter(|word| word != "status")
            .collect()
    }
}
