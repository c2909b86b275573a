//! mcpdesk, a terminal workbench for MCP servers. `docs/architecture.md` shows how the modules fit.

pub mod cli;
pub mod config;
mod demo;
pub mod engine;
pub mod flow;
pub mod form;
pub mod mcp;
pub mod model;
pub mod platform;
pub mod profile;
pub mod result;
pub mod schema;
pub mod store;
mod suggest;
pub mod table;
pub mod tui;
