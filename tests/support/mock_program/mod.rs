//! An external program whose behavior is a closure in the test: a stdio server, browser or editor.
//!
//! The program is the test executable, run with `--mock-program ADDRESS_FILE`. It connects to the
//! test over loopback, reports its arguments and environment, and executes the closure's commands.

mod child;
mod process;
mod program;
mod protocol;

pub(crate) use self::{process::MockProcess, program::MockProgram, protocol::OutputStream};
