//! Protocol constants that several parts of the client share.

/// The maximum size of one message from a server.
pub const MAX_MESSAGE_BYTES: usize = 512 << 20;

/// The first revision of the modern era, which has no `initialize` request.
pub(super) const MODERN_PROTOCOL_VERSION: &str = "2026-07-28";

/// The request that detects whether a server implements the modern era.
pub(super) const PROBE_METHOD: &str = "server/discover";

/// The custom method that carries a server's request through rmcp to the handler, and the key of
/// the handler's verbatim result. It is never sent to a server.
pub(super) const FORWARD_METHOD: &str = "mcpdesk/forward";
