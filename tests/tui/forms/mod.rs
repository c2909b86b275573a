//! Editing of arguments, checked against what the server receives.

mod collections;
mod json;
mod persistence;
mod scalars;
