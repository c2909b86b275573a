//! `mcpdesk prompts`: lists a server's prompts, or gets one.

use clap::Args;

use crate::{
    cli::{
        common_args::{ConnectionArgs, RequestArgs, SERVER_HELP},
        context::CommandContext,
        error::CliResult,
    },
    model::RequestKind,
};

#[derive(Debug, Args)]
pub struct PromptsArgs {
    #[arg(value_name = "SERVER", help = SERVER_HELP)]
    server: String,
    /// The prompt to get
    #[arg(value_name = "NAME")]
    name: Option<String>,
    #[command(flatten)]
    request_args: RequestArgs,
    #[command(flatten)]
    connection_args: ConnectionArgs,
}

impl CommandContext {
    pub(in crate::cli) async fn run_prompts_command(&mut self, args: PromptsArgs) -> CliResult {
        self.run_catalog_command(
            RequestKind::Prompt,
            &args.server,
            args.name,
            &args.request_args,
            &args.connection_args,
        )
        .await
    }
}
