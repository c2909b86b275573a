//! Displays a call's result as a table, a tree, text or an image.
//!
//! A [`ResultView`] holds the user's position in a result, and borrows the result itself. Work that
//! is proportional to the result's size is returned as a job, to run on a worker.

mod content_view;
mod input;
mod job;
mod job_id;
mod media_view;
mod mode;
mod render;
mod selection;
mod table;
mod tree_view;
mod view;

pub(crate) use self::{
    job::JobOutput,
    mode::ViewMode,
    selection::{MAX_SELECTED_VALUES, ResultSelection},
    table::TableView,
    view::ResultView,
};

#[cfg(test)]
mod tests;
