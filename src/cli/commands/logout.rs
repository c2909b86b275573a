//! `mcpdesk logout`: revokes and deletes a server's credentials.

use clap::Args;

use crate::{
    cli::{
        common_args::SERVER_HELP,
        context::CommandContext,
        error::{CliError, CliExitCode, CliResult},
    },
    config::ServerOverrides,
};

#[derive(Debug, Args)]
pub struct LogoutArgs {
    #[arg(value_name = "SERVER", help = SERVER_HELP)]
    server: String,
}

impl CommandContext {
    pub(in crate::cli) async fn run_logout_command(&mut self, args: LogoutArgs) -> CliResult {
        let entry = self.engine.find_server_entry(&args.server)?;
        let connection = self
            .engine
            .open_connection(entry, ServerOverrides::default());
        let outcome = connection.sign_out().await.map_err(CliError::SignOut)?;
        self.console.print_message(&outcome.format_message());
        Ok(CliExitCode::Success)
    }
}
