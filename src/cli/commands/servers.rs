//! `mcpdesk servers`: lists, adds and removes servers.

use clap::{Args, Subcommand};

use crate::{
    cli::{
        common_args::{ConnectionArgs, OutputArgs},
        context::CommandContext,
        error::{CliExitCode, CliResult, UsageError},
    },
    config::ServerSettings,
    model::Json,
    result::CallResult,
};

#[derive(Debug, Args)]
pub struct ServersArgs {
    #[command(subcommand)]
    command: Option<ServersCommand>,
    #[command(flatten)]
    output: OutputArgs,
}

#[derive(Debug, Subcommand)]
enum ServersCommand {
    /// Save a server in the config, and its credentials in the credential store
    #[command(name = "add")]
    Add(AddArgs),
    /// Remove a saved server
    #[command(name = "remove")]
    Remove {
        /// The server's name in the config
        #[arg(value_name = "NAME")]
        name: String,
    },
}

#[derive(Debug, Args)]
struct AddArgs {
    /// The server's name, without spaces or slashes
    #[arg(value_name = "NAME")]
    name: String,
    /// A URL, or a command line quoted as one argument
    #[arg(required_unless_present = "program", value_name = "SERVER")]
    server: Option<String>,
    /// The command and arguments of a stdio server
    #[arg(last = true, value_name = "COMMAND", conflicts_with = "server")]
    program: Vec<String>,
    #[command(flatten)]
    connection_args: ConnectionArgs,
}

impl CommandContext {
    pub(in crate::cli) fn run_servers_command(&mut self, args: ServersArgs) -> CliResult {
        match args.command {
            None => self.list_servers(&args.output)?,
            Some(ServersCommand::Add(args)) => self.add_server(&args)?,
            Some(ServersCommand::Remove { name }) => {
                self.engine.remove_server(&name)?;
                self.console.print_message(&format!("Removed {name}."));
            }
        }
        Ok(CliExitCode::Success)
    }

    fn list_servers(&mut self, output: &OutputArgs) -> CliResult<()> {
        let (entries, errors) = self.engine.list_server_entries();
        for error in errors {
            self.console.print_warning(&error.to_string());
        }
        let environment = self.engine.get_environment();
        let result = CallResult::from_rows(entries.iter().map(|entry| {
            Json::from_members([
                ("name", entry.name.as_str().into()),
                ("from", entry.describe_source(environment).into()),
                ("target", entry.describe_target().into()),
            ])
        }));
        self.print_result(&result, output)
    }

    fn add_server(&mut self, args: &AddArgs) -> CliResult<()> {
        let settings = match &args.server {
            Some(target) => {
                ServerSettings::parse_target(target)?.ok_or(UsageError::InvalidServerTarget)?
            }
            None => ServerSettings::from_command(&args.program),
        };
        self.engine
            .add_server(&args.name, settings, &args.connection_args.to_overrides()?)?;
        let environment = self.engine.get_environment();
        let config_file = environment.format_path(&environment.get_config_file());
        self.console
            .print_message(&format!("Saved {} in {config_file}.", args.name));
        Ok(())
    }
}
