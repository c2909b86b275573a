//! The regions of the screen. Each pane that can have the focus is a `Component`.
//!
//! `form` and `result` hold the form editor and the result view, which panes and overlays embed.

pub(super) mod call;
pub(super) mod call_list;
pub(super) mod catalog;
pub(super) mod catalog_form;
pub(super) mod catalog_placeholder;
pub(super) mod footer;
pub(super) mod form;
pub(super) mod header;
pub(super) mod history;
mod history_columns;
pub(super) mod result;
pub(super) mod wire;
