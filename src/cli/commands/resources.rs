//! `mcpdesk resources`: lists a server's resources, or reads one.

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
pub struct ResourcesArgs {
    #[arg(value_name = "SERVER", help = SERVER_HELP)]
    server: String,
    /// The URI or URI template to read
    #[arg(value_name = "URI")]
    uri: Option<String>,
    #[command(flatten)]
    request_args: RequestArgs,
    #[command(flatten)]
    connection_args: ConnectionArgs,
}

impl CommandContext {
    pub(in crate::cli) async fn run_resources_command(&mut self, args: ResourcesArgs) -> CliResult {
        self.run_catalog_command(
            RequestKind::Resource,
            &args.server,
            args.uri,
            &args.request_args,
            &args.connection_args,
        )
        .await
    }
}
