//! Builds, reads and logs HTTP headers.

use std::collections::{BTreeMap, HashMap};

use reqwest::{
    Response,
    header::{HeaderMap, HeaderName, HeaderValue},
};

use crate::{
    mcp::error::SendError,
    model::redaction::{REDACTED, is_credential},
};

pub(super) const SESSION_ID: HeaderName = HeaderName::from_static("mcp-session-id");
pub(super) const LAST_EVENT_ID: HeaderName = HeaderName::from_static("last-event-id");

/// The headers of one request, in the type that rmcp uses.
pub(crate) type RequestHeaders = HashMap<HeaderName, HeaderValue>;

pub(super) fn parse_headers(headers: &BTreeMap<String, String>) -> Result<HeaderMap, SendError> {
    let mut parsed = HeaderMap::new();
    for (name, value) in headers {
        match (
            HeaderName::try_from(name),
            HeaderValue::try_from(value.trim()),
        ) {
            (Ok(name), Ok(value)) => parsed.append(name, value),
            _ => return Err(SendError::InvalidHeader { name: name.clone() }),
        };
    }
    Ok(parsed)
}

/// Sets the header `name`, unless `value` is `None` or is not a valid header value.
pub(super) fn set_optional_header(
    headers: &mut RequestHeaders,
    name: HeaderName,
    value: Option<&str>,
) {
    if let Some(value) = value
        && let Ok(value) = HeaderValue::try_from(value)
    {
        headers.insert(name, value);
    }
}

/// Returns all values of the header `name`, separated by commas.
pub(super) fn get_header(response: &Response, name: HeaderName) -> Option<String> {
    let values: Vec<&str> = response
        .headers()
        .get_all(name)
        .iter()
        .filter_map(|value| value.to_str().ok())
        .collect();
    (!values.is_empty()).then(|| values.join(", "))
}

/// Formats one header per line, with credentials redacted.
pub(super) fn format_headers(headers: &HeaderMap) -> String {
    let mut text = String::new();
    for (name, value) in headers {
        let name = name.as_str();
        let value = value.to_str().unwrap_or("?");
        let value = if is_credential(name, value) {
            REDACTED
        } else {
            value
        };
        text.extend([name, ": ", value, "\n"]);
    }
    text
}
