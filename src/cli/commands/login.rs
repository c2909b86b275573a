//! `mcpdesk login`: signs in to a server with new credentials.

use clap::Args;

use crate::{
    cli::{
        common_args::{ConnectionArgs, SERVER_HELP},
        context::CommandContext,
        error::{CliExitCode, CliResult},
    },
    model::text,
};

#[derive(Debug, Args)]
pub struct LoginArgs {
    #[arg(value_name = "SERVER", help = SERVER_HELP)]
    server: String,
    #[command(flatten)]
    connection_args: ConnectionArgs,
}

impl CommandContext {
    pub(in crate::cli) async fn run_login_command(&mut self, args: LoginArgs) -> CliResult {
        let entry = self.engine.find_server_entry(&args.server)?;
        let connection = self
            .engine
            .open_connection(entry, args.connection_args.to_overrides()?);
        self.wait_for_server(&connection, connection.force_sign_in())
            .await?;
        let name = connection.entry.name.trim();
        let tool_count =
            text::format_count(connection.get_metadata().catalog.get_tools().len(), "tool");
        let scopes = connection.get_server_info().scopes.join(" ");
        let message = if scopes.is_empty() {
            format!("Connected to {name}, which lists {tool_count}.")
        } else {
            format!("Signed in to {name}, which lists {tool_count}. Granted: {scopes}")
        };
        self.console.print_message(&message);
        Ok(CliExitCode::Success)
    }
}
