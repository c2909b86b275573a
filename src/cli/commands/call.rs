//! `mcpdesk call`: calls a tool.

use clap::Args;

use crate::{
    cli::{
        common_args::{ConnectionArgs, RequestArgs, SERVER_HELP},
        context::CommandContext,
        error::{CliExitCode, CliResult},
    },
    engine::{CallOptions, PagingConsent},
    model::{CallStatus, RequestKind},
};

#[derive(Debug, Args)]
pub struct CallArgs {
    #[arg(value_name = "SERVER", help = SERVER_HELP)]
    server: String,
    /// The tool's name, as `mcpdesk tools` lists it
    #[arg(value_name = "TOOL")]
    tool: String,
    #[command(flatten)]
    request_args: RequestArgs,
    /// Load all pages
    #[arg(long = "all")]
    all: bool,
    /// Exit when a run has started, instead of polling it
    #[arg(long = "no-wait")]
    no_wait: bool,
    /// Skip the confirmation of a destructive call. With --all, also page a tool that may write
    #[arg(short = 'y', long = "yes")]
    yes: bool,
    #[command(flatten)]
    connection_args: ConnectionArgs,
}

impl CallArgs {
    fn to_call_options(&self) -> CallOptions {
        CallOptions {
            max_pages: if self.all { usize::MAX } else { 1 },
            polls_run: !self.no_wait,
            paging_consent: if self.all && self.yes {
                PagingConsent::Given
            } else {
                PagingConsent::NotGiven
            },
            text_format: self.request_args.text_format,
            origins: Vec::new(),
        }
    }
}

impl CommandContext {
    pub(in crate::cli) async fn run_call_command(&mut self, args: CallArgs) -> CliResult {
        let options = args.to_call_options();
        let arguments = self.read_arguments(&args.request_args).await?;
        let connection = self
            .connect_to_server(&args.server, &args.connection_args)
            .await?;
        let metadata = connection.get_metadata();
        let request = arguments.into_request(&metadata, RequestKind::Tool, args.tool)?;
        let prepared_call = self
            .prepare_request(&connection, request, &args.request_args)
            .await?;
        if prepared_call.get_confirmation_reason().is_some() && !args.yes {
            self.confirm_request(&metadata, prepared_call.get_request())
                .await?;
        }
        let call = self.engine.start_call(&connection, prepared_call, options);
        let finished = self.wait_for_call(call).await;
        let exit_code = self.print_finished_call(&finished, &args.request_args.output)?;
        if args.all && finished.call.state.status == CallStatus::HasMorePages {
            return Ok(CliExitCode::Partial);
        }
        Ok(exit_code)
    }
}
