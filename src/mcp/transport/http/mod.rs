//! The streamable HTTP transport. The legacy HTTP+SSE transport shares its request handling.

mod error_response;
mod event_stream;
mod headers;
mod request;
mod stream_state;
mod streamable;

pub(crate) use self::request::HttpTransport;
pub(super) use self::{error_response::SessionState, headers::RequestHeaders};
