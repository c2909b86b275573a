//! All integration tests, in one executable so that they link once.
//!
//! A test connects only to servers that it starts, on stdio or on the loopback interface.

mod cli;
mod compatibility;
mod connections;
mod fuzz;
mod project;
mod support;
mod tui;
