//! Decides, without I/O, what a server's tools do and which step follows a result.
//!
//! A [`Profile`] holds the configured rules for one server. A [`ServerMetadata`] joins it with the
//! live catalog, and infers from the schemas and results whatever no profile specifies.

mod analysis;
mod argument_checks;
mod bulk_write;
mod conditions;
mod describe;
mod error;
mod exchange;
mod grouped_text;
mod infer;
mod message_lines;
mod page_digest;
mod pagination;
mod paging_state;
mod pattern;
mod polling;
mod registry;
mod rules;
mod run_handle;
mod run_status;
mod server_metadata;
mod template;
mod text_fields;
mod validator_cache;

pub use self::{
    error::ProfileError,
    exchange::{Exchange, FollowUp, NextPage, NextStep, PinUpdate, ResultAnalysis},
    pagination::is_page_specific_line,
    paging_state::PagingState,
    registry::ProfileRegistry,
    rules::{Profile, ToolRules},
    run_handle::RunHandle,
    run_status::{RunPhase, is_terminal_poll_error},
    server_metadata::ServerMetadata,
    validator_cache::ValidatorCache,
};
pub(crate) use self::{rules::ArgumentMapping, template::TemplateContext};

#[cfg(test)]
pub(crate) mod tests;
