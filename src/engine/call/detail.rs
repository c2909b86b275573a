//! The part of a call's state that history stores as JSON.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{
    model::{Request, ValueOrigin},
    profile::{FollowUp, PagingState, RunHandle},
    result::TextFormat,
};

/// The serde names are part of history's format: a field may be added, but never renamed.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[expect(
    clippy::struct_excessive_bools,
    reason = "the stored format has independent flags"
)]
pub struct CallDetail {
    /// The profile that the pages are parsed with.
    #[serde(rename = "profile")]
    pub profile_name: Option<String>,
    /// The format that the user selected for text results.
    #[serde(rename = "parse", skip_serializing_if = "Option::is_none")]
    pub text_format: Option<TextFormat>,
    /// Identifies the URL or command that executes the run, since a server's name can be reassigned.
    #[serde(rename = "server_digest", skip_serializing_if = "Option::is_none")]
    pub server_digest: Option<String>,
    /// The cause of a status other than success.
    #[serde(rename = "why")]
    pub reason: Option<String>,
    /// What is missing from the result.
    #[serde(rename = "gaps")]
    pub incomplete_reasons: Vec<String>,
    #[serde(rename = "notices")]
    pub notices: Vec<String>,
    /// Describes the paging or polling that was inferred without a profile.
    #[serde(rename = "inferred")]
    pub inference_note: Option<String>,
    /// The statuses of a run, each with its time in milliseconds since the call started.
    #[serde(rename = "timeline")]
    pub timeline: Vec<(u64, String)>,
    /// The unfinished run.
    #[serde(rename = "run")]
    pub run: Option<RunHandle>,
    /// The IDs that the run was polled with, which its final result may not repeat.
    #[serde(rename = "run_ids")]
    pub run_ids: BTreeMap<String, String>,
    /// The number of pages that had been received when the call was recorded.
    #[serde(rename = "pages")]
    pub page_count: usize,
    #[serde(rename = "next_page")]
    pub next_page: Option<Request>,
    /// Whether the client computed the position in `next_page`. Only release 0.1.0 sets it.
    #[serde(rename = "next_is_counted")]
    pub is_client_computed_position: bool,
    /// Whether `next_page` needs the user's consent, because the tool may write.
    #[serde(rename = "next_needs_consent")]
    pub next_page_needs_confirmation: bool,
    /// Whether `next_page` is a probe: the server has not indicated that more rows exist.
    #[serde(
        rename = "next_is_speculative",
        skip_serializing_if = "std::ops::Not::not"
    )]
    pub is_next_page_speculative: bool,
    #[serde(rename = "paging", skip_serializing_if = "PagingState::is_initial")]
    pub paging: PagingState,
    /// Whether there is evidence that the result has all rows.
    #[serde(rename = "is_complete", skip_serializing_if = "std::ops::Not::not")]
    pub is_complete: bool,
    #[serde(rename = "follow_up")]
    pub follow_up: Option<FollowUp>,
    #[serde(rename = "origins")]
    pub origins: Vec<ValueOrigin>,
    /// The conversation that the call belongs to.
    #[serde(rename = "thread")]
    pub conversation_id: Option<String>,
    /// Whether the server responded without an error, which consumes an idempotency key.
    #[serde(rename = "was_accepted")]
    pub was_accepted: bool,
    /// Whether the engine supplied the idempotency key.
    #[serde(rename = "is_key_generated")]
    pub is_key_generated: bool,
    #[serde(rename = "has_output_schema")]
    pub has_output_schema: bool,
    /// Whether the tool was known to be read-only when it was called.
    #[serde(rename = "is_read_only")]
    pub is_read_only: bool,
}

impl CallDetail {
    /// Returns the paging state that the call's first response is parsed with.
    pub(in crate::engine) fn build_initial_paging(&self) -> PagingState {
        PagingState::default().with_format(self.text_format)
    }
}
