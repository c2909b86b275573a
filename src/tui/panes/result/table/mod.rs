//! The view of one table. The cost of a frame does not depend on the table's size.

mod columns;
mod input;
mod layout;
mod marks;
mod query;
mod render;
mod view;

pub(super) use self::query::{QueryJob, QueryOutput};
pub(crate) use self::view::TableView;
