//! A request to a server, and the origin of its argument values.

use serde::{Deserialize, Serialize};

use super::{ids::RecordId, json::Json};

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, Hash, Default, Serialize, Deserialize, strum::IntoStaticStr,
)]
pub enum RequestKind {
    #[default]
    #[serde(rename = "tool")]
    #[strum(serialize = "tool")]
    Tool,
    #[serde(rename = "resource")]
    #[strum(serialize = "resource")]
    Resource,
    #[serde(rename = "prompt")]
    #[strum(serialize = "prompt")]
    Prompt,
}

impl RequestKind {
    pub const ALL: [Self; 3] = [Self::Tool, Self::Resource, Self::Prompt];

    /// Returns the name that history, JSON output and flow files use. It equals the serde name.
    pub fn as_str(self) -> &'static str {
        self.into()
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Request {
    #[serde(rename = "kind")]
    pub kind: RequestKind,
    /// The name of a tool or prompt, or the URI or URI template of a resource.
    #[serde(rename = "name")]
    pub name: String,
    #[serde(rename = "arguments", with = "super::json::as_text")]
    pub arguments: Json,
}

impl Request {
    pub fn for_tool(name: &str, arguments: Json) -> Self {
        Self {
            kind: RequestKind::Tool,
            name: name.to_owned(),
            arguments,
        }
    }
}

/// Records that an argument value was copied from the result of a previous call.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ValueOrigin {
    #[serde(rename = "value")]
    pub value: String,
    /// The previous call.
    #[serde(rename = "call")]
    pub record_id: RecordId,
    /// A [`ResultPath`](super::result_path::ResultPath) as text: `rows.2.id` or `data.job.id`.
    #[serde(rename = "path")]
    pub path: String,
}
