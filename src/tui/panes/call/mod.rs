//! The result pane: one call's status, messages and result.

mod cache;
mod notices;
mod pane;
mod source;
mod title;

pub(crate) use self::{
    cache::CallPaneCache,
    pane::{CallPane, ResultAvailability},
    title::get_status_symbol,
};
