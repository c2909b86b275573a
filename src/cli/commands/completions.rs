//! `mcpdesk completions`: prints a shell completion script.

use clap::{Args, Command};
use clap_complete::Shell;

use crate::cli::{
    context::CommandContext,
    error::{CliExitCode, CliResult},
};

#[derive(Debug, Args)]
pub struct CompletionsArgs {
    /// The shell to generate the script for
    #[arg(value_name = "SHELL")]
    shell: Shell,
}

impl CommandContext {
    pub(in crate::cli) fn run_completions_command(
        &mut self,
        args: &CompletionsArgs,
        mut grammar: Command,
    ) -> CliResult {
        // The generator panics on a write error, so it writes to a buffer.
        let mut script = Vec::new();
        clap_complete::generate(args.shell, &mut grammar, "mcpdesk", &mut script);
        self.write_output(|writer| writer.write_all(&script))?;
        Ok(CliExitCode::Success)
    }
}
