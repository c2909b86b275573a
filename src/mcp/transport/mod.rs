//! The transports: stdio, streamable HTTP and legacy HTTP+SSE, with their framing and HTTP client.

pub(super) mod channel;
pub(super) mod framing;
pub(super) mod http;
pub(super) mod http_client;
pub(super) mod legacy_sse;
pub(super) mod stdio;
