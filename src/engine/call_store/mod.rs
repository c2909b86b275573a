//! A front end's calls and their results, within a memory budget.

mod entry;
mod size;
mod store;
#[cfg(test)]
mod tests;

pub use self::store::{CallChange, CallStore, PreviousState};
