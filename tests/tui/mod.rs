//! The TUI, driven by key events.

mod basics;
mod corpus;
mod fixture;
mod forms;
pub(crate) mod harness;
mod history;
mod modem;
mod moderne;
mod random;
mod real;
mod redaction;
mod results;
mod runs;
mod servers;
mod terminal;
mod write_guards;
