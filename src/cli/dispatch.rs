//! Runs one subcommand with its own engine.

use std::sync::Arc;

use clap::CommandFactory;
use tokio_util::sync::CancellationToken;

use super::{
    args::{Cli, CliCommand},
    console::Console,
    context::CommandContext,
    error::{CliExitCode, CliResult},
};
use crate::{
    config::Environment,
    engine::{CallStore, Clock, Engine, EngineOptions},
};

/// The dependencies of a command, which tests replace.
pub struct CliOptions {
    pub environment: Environment,
    pub clock: Arc<dyn Clock>,
    pub console: Console,
    /// Cancelled by a termination signal.
    pub interrupt: CancellationToken,
    pub is_history_enabled: bool,
}

/// Runs `command`, prints its error if it has one, and closes the engine.
pub async fn run_command(command: CliCommand, options: CliOptions) -> CliExitCode {
    let (engine, events) = Engine::new(EngineOptions {
        environment: options.environment,
        is_history_enabled: options.is_history_enabled,
        is_interactive: false,
        can_sign_in: options.console.is_interactive() || matches!(command, CliCommand::Login(_)),
        clock: options.clock,
    });
    let mut context = CommandContext {
        console: options.console.with_redactor(engine.get_redactor().clone()),
        engine,
        events,
        calls: CallStore::default(),
        interrupt: options.interrupt,
    };
    let exit_code = match dispatch_command(&mut context, command).await {
        Ok(exit_code) => exit_code,
        Err(error) => {
            if !error.is_silent() {
                context.console.print_message(&format!("mcpdesk: {error}"));
            }
            error.get_exit_code()
        }
    };
    context.close_engine().await;
    exit_code
}

async fn dispatch_command(context: &mut CommandContext, command: CliCommand) -> CliResult {
    match command {
        CliCommand::Tools(args) => context.run_tools_command(args).await,
        CliCommand::Call(args) => context.run_call_command(args).await,
        CliCommand::Watch(args) => context.run_watch_command(args).await,
        CliCommand::Resources(args) => context.run_resources_command(args).await,
        CliCommand::Prompts(args) => context.run_prompts_command(args).await,
        CliCommand::Servers(args) => context.run_servers_command(args),
        CliCommand::Login(args) => context.run_login_command(args).await,
        CliCommand::Logout(args) => context.run_logout_command(args).await,
        CliCommand::History(args) => context.run_history_command(args).await,
        CliCommand::Test(args) => context.run_test_command(args).await,
        CliCommand::Completions(args) => context.run_completions_command(&args, Cli::command()),
    }
}
