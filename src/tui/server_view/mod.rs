//! The UI state of the open servers.

mod collection;
mod view;

pub(super) use self::{
    collection::ServerViews,
    view::{Completions, DraftSaveMode, ServerView},
};
