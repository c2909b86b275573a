//! Parses JSON-RPC error objects.

use rmcp::model::ErrorCode;

use super::error::RequestError;
use crate::model::JsonRef;

/// The error code of revision 2025-11-25 for a request that needs the user to open a URL first.
const URL_ELICITATION_REQUIRED: ErrorCode = ErrorCode(-32042);
const MAX_URL_ELICITATIONS: usize = 8;
const MAX_DATA_PREVIEW_BYTES: usize = 400;

pub(super) fn parse_error_code(error: JsonRef<'_>) -> ErrorCode {
    error
        .get("code")
        .and_then(|code| code.to_text().parse().ok())
        .map_or(ErrorCode::INTERNAL_ERROR, ErrorCode)
}

/// Iterates over the elicitations whose `url` the user must open before the request can succeed.
pub(super) fn iter_url_elicitations(error: JsonRef<'_>) -> impl Iterator<Item = JsonRef<'_>> {
    error
        .get_path("data.elicitations")
        .filter(|_| parse_error_code(error) == URL_ELICITATION_REQUIRED)
        .into_iter()
        .flat_map(JsonRef::iter_items)
        .filter(|elicitation| elicitation.get_string("url").is_some())
        .take(MAX_URL_ELICITATIONS)
}

/// Converts an error object. The message ends with its URL elicitations, or else with its `data`.
pub fn parse_rpc_error(error: JsonRef<'_>) -> RequestError {
    let mut message = error
        .get_string("message")
        .unwrap_or_else(|| error.to_text().into_owned());
    let urls: Vec<String> = iter_url_elicitations(error)
        .filter_map(|elicitation| elicitation.get_string("url"))
        .collect();
    for url in &urls {
        message.extend(["\nOpen ", url, " and then call again."]);
    }
    if urls.is_empty()
        && let Some(data) = error.get("data")
        && !matches!(data.get_source(), "null" | "\"\"")
    {
        message.extend([" (", &data.get_preview(MAX_DATA_PREVIEW_BYTES), ")"]);
    }
    RequestError::Protocol {
        code: parse_error_code(error).0.into(),
        message,
    }
}
