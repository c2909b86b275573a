//! Runs a subcommand, or the workbench if the command line has none.

use std::{error::Error, io::Write, process::ExitCode, time::Duration};

use mcpdesk::{
    cli::{self, Cli, CliExitCode, CliOptions, Console},
    config::{Environment, ServerEntry, ServerSettings},
    engine::{Engine, EngineOptions, SystemClock},
    model::text,
    platform::create_shutdown_token,
    tui::{self, LaunchOptions},
};
use tokio_util::sync::CancellationToken;

const WORKER_THREAD_COUNT: usize = 2;
/// A blocking thread exits soon after its task, so that its exit does not wake an idle process.
const THREAD_KEEP_ALIVE: Duration = Duration::from_secs(1);

fn main() -> ExitCode {
    let args = Cli::parse_arguments(std::env::args_os()).unwrap_or_else(|error| error.exit());
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .worker_threads(WORKER_THREAD_COUNT)
        .thread_keep_alive(THREAD_KEEP_ALIVE)
        .enable_all()
        .build()
        .expect("the runtime's threads can be started");
    let exit_code = runtime.block_on(run_front_end(args));
    // An abandoned blocking task, such as a sort or a keyring read, must not delay the exit.
    runtime.shutdown_background();
    exit_code.into()
}

async fn run_front_end(args: Cli) -> CliExitCode {
    let interrupt = create_shutdown_token();
    if let Some(command) = args.command {
        let options = CliOptions {
            environment: Environment::from_process(),
            clock: SystemClock::new_shared(),
            console: Console::from_process(),
            interrupt,
            is_history_enabled: !args.no_history,
        };
        return cli::run_command(command, options).await;
    }
    match launch_workbench(args, interrupt.clone()).await {
        Ok(()) if interrupt.is_cancelled() => CliExitCode::Interrupted,
        Ok(()) => CliExitCode::Success,
        Err(error) => {
            let _ = writeln!(
                std::io::stderr(),
                "mcpdesk: {}",
                text::sanitize_text(&error.to_string())
            );
            CliExitCode::Usage
        }
    }
}

async fn launch_workbench(args: Cli, interrupt: CancellationToken) -> Result<(), Box<dyn Error>> {
    let (engine, events) = Engine::new(EngineOptions {
        environment: Environment::from_process(),
        is_history_enabled: !args.no_history,
        is_interactive: true,
        can_sign_in: true,
        clock: SystemClock::new_shared(),
    });
    let server = match &args.server {
        Some(target) => Some(engine.find_server_entry(target)?),
        None if args.program.is_empty() => None,
        None => Some(ServerEntry::from_command_line(
            ServerSettings::from_command(&args.program),
        )),
    };
    let options = LaunchOptions {
        server,
        overrides: args.connection_args.to_overrides()?,
        session_name: args.session,
    };
    Ok(tui::run_workbench(engine, events, options, interrupt).await?)
}
