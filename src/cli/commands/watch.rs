//! `mcpdesk watch`: resumes polling an unfinished run, or cancels it.

use clap::Args;

use crate::{
    cli::{
        common_args::{ConnectionArgs, OutputArgs, parse_record_id},
        context::CommandContext,
        error::{CliExitCode, CliResult},
    },
    engine::{ConfirmationPolicy, find_confirmation_reason},
    model::{CallStatus, RecordId},
};

#[derive(Debug, Args)]
pub struct WatchArgs {
    /// The call's ID in history
    #[arg(value_parser = parse_record_id, value_name = "ID")]
    record_id: RecordId,
    /// Cancel the run
    #[arg(long = "cancel")]
    cancel: bool,
    /// Skip the confirmation of a destructive cancel tool
    #[arg(short = 'y', long = "yes", requires = "cancel")]
    yes: bool,
    /// The server, if its URL or command line contains a credential that history does not store
    #[arg(long = "server", value_name = "SERVER")]
    server: Option<String>,
    #[command(flatten)]
    output: OutputArgs,
    #[command(flatten)]
    connection_args: ConnectionArgs,
}

impl CommandContext {
    pub(in crate::cli) async fn run_watch_command(&mut self, args: WatchArgs) -> CliResult {
        let call = self.engine.load_resumable_call(args.record_id).await?;
        let state = &call.state;
        if state.status != CallStatus::Running {
            self.console
                .print_note(&format!("call {} is not an unfinished run", args.record_id));
            return self.print_call(&call, &args.output);
        }
        let mut entry = self
            .engine
            .find_server_entry(args.server.as_ref().unwrap_or(&state.server_name))?;
        if args.server.is_some() {
            // The engine finds the connection of a recorded call by name.
            entry.name.clone_from(&state.server_name);
        }
        let connection = self.connect_to_entry(entry, &args.connection_args).await?;
        if args.cancel {
            let metadata = connection.get_metadata();
            if !args.yes
                && let Some(request) = state.get_cancel_request()
                && find_confirmation_reason(&metadata, request, ConfirmationPolicy::DestructiveOnly)
                    .is_some()
            {
                self.confirm_request(&metadata, request).await?;
            }
            self.engine.cancel_run(state.id).await?;
        } else {
            self.engine.watch_run(state.id).await?;
        }
        let finished = self.wait_for_call(call).await;
        let exit_code = self.print_finished_call(&finished, &args.output)?;
        if args.cancel && finished.call.state.status == CallStatus::Running {
            return Ok(CliExitCode::Failed);
        }
        Ok(exit_code)
    }
}
