//! Requests a server's completions for an argument.

use std::sync::Arc;

use super::{requests::ResendPolicy, state::Connection};
use crate::{
    mcp::RequestOptions,
    model::{CatalogEntry, Json, RequestKind},
};

impl Connection {
    /// Returns the completions of `input` for an argument of a prompt or a resource template. A
    /// failure yields none.
    pub async fn complete_argument(
        self: &Arc<Self>,
        entry: &CatalogEntry,
        argument: &str,
        input: &str,
        other_arguments: Json,
    ) -> Vec<String> {
        let info = self.get_server_info();
        // Revisions before 2025-03-26 have completions, but no capability for them.
        if !info.has_capability("completions") && info.protocol_version.as_str() >= "2025" {
            return Vec::new();
        }
        let (reference_type, name_key) = match entry.kind {
            RequestKind::Prompt => ("ref/prompt", "name"),
            RequestKind::Resource => ("ref/resource", "uri"),
            RequestKind::Tool => return Vec::new(),
        };
        let metadata = self.get_metadata();
        let name = metadata.catalog.get_original_name(entry.kind, &entry.name);
        let reference =
            Json::from_members([("type", reference_type.into()), (name_key, name.into())]);
        let argument = Json::from_members([("name", argument.into()), ("value", input.into())]);
        let context = Json::from_members([("arguments", other_arguments)]);
        let params = Json::from_members([
            ("ref", reference),
            ("argument", argument),
            ("context", context),
        ]);
        let options = RequestOptions::default();
        let Ok(result) = self
            .send_request(
                "completion/complete",
                &params,
                &options,
                ResendPolicy::Allowed,
            )
            .await
        else {
            return Vec::new();
        };
        let Some(values) = result.as_json_ref().get_path("completion.values") else {
            return Vec::new();
        };
        values
            .iter_items()
            .map(|value| value.to_text().into_owned())
            .collect()
    }
}
