//! The user workflows, one in each file.
//!
//! A feature is a set of functions on the app's state. `app::dispatch` calls the first for an
//! action, and later ones for the messages of the overlays and tasks that it started.

pub(super) mod add_server;
pub(super) mod cancel;
pub(super) mod clipboard;
mod compare;
mod confirmation;
pub(super) mod connection;
pub(super) mod conversation;
pub(super) mod describe;
pub(super) mod edit_call;
pub(super) mod export;
pub(super) mod filter;
pub(super) mod forms;
pub(super) mod frequencies;
pub(super) mod help;
pub(super) mod history;
pub(super) mod interaction;
pub(super) mod navigation;
pub(super) mod open_server;
pub(super) mod paging;
pub(super) mod palette;
pub(super) mod pins;
pub(super) mod recent_results;
pub(super) mod resources;
pub(super) mod send;
pub(super) mod suggestions;
pub(super) mod text_format;
pub(super) mod use_value;
