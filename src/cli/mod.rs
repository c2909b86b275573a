//! The front end for scripts. Data goes to stdout, everything else to stderr, and the outcome is
//! the exit code.

mod args;
mod calls;
mod commands;
mod common_args;
mod console;
mod context;
mod dispatch;
mod error;
mod interaction;
mod junit;
mod notes;
mod output;
mod requests;

pub use self::{
    args::{Cli, CliCommand},
    common_args::ArgsError,
    console::Console,
    dispatch::{CliOptions, run_command},
    error::CliExitCode,
};
