//! A built-in MCP server with generated tickets, for trying mcpdesk without any setup.
//!
//! It has no profile, so its pagination and polling are inferred as for any unknown server.

mod handler;
mod server;
mod tickets;
mod tools;

pub(crate) use self::server::start_server;
