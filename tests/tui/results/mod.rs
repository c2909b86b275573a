//! The table, tree, text and attachment views of a result.

mod eviction;
mod large;
mod tables;
mod views;
