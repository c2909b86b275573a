//! The top-level grammar of the command line. A subcommand's arguments are in its own file.

use std::ffi::OsString;

use clap::{CommandFactory, Parser, Subcommand, error::ErrorKind};

use super::{
    commands::{
        CallArgs, CompletionsArgs, HistoryArgs, LoginArgs, LogoutArgs, PromptsArgs, ResourcesArgs,
        ServersArgs, TestArgs, ToolsArgs, WatchArgs,
    },
    common_args::ConnectionArgs,
};

const EXAMPLES: &str = "\
SERVER is a name, an http(s) URL, or a command line quoted as one argument.

Examples:
  mcpdesk demo                                   try the workbench
  mcpdesk -- npx -y @modelcontextprotocol/server-memory
  mcpdesk https://example.com/mcp -H \"X-Api-Key: $KEY\"
  mcpdesk call demo search_tickets query=billing --all --format csv

Exit codes: 0 done, 1 failed, 2 nothing sent, 3 connection error or outcome unknown, 4 partial, 130 interrupted.";

const CALL_EXAMPLES: &str = "\
Examples:
  mcpdesk call demo search_tickets query=billing limit=5
  mcpdesk call demo create_ticket title=Hello customer.company=Oxbow labels=a,b due:=null
  mcpdesk call demo start_report --args @arguments.json --no-wait";

/// A terminal workbench for MCP servers
#[derive(Debug, Parser)]
#[command(name = "mcpdesk", version, after_help = EXAMPLES)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<CliCommand>,
    /// The server to open [default: select from a list]
    #[arg(value_name = "SERVER")]
    pub server: Option<String>,
    /// The command and arguments of a stdio server
    #[arg(last = true, value_name = "COMMAND", conflicts_with = "server")]
    pub program: Vec<String>,
    /// The name of this session in history
    #[arg(long = "session", value_name = "NAME")]
    pub session: Option<String>,
    #[command(flatten)]
    pub connection_args: ConnectionArgs,
    /// Disable history
    #[arg(long = "no-history", global = true)]
    pub no_history: bool,
}

impl Cli {
    /// Parses `args`. The workbench's options are rejected before a subcommand, which would
    /// ignore them.
    pub fn parse_arguments(args: impl IntoIterator<Item = OsString>) -> Result<Self, clap::Error> {
        let cli = Self::try_parse_from(args)?;
        let has_workbench_options = cli.server.is_some()
            || cli.session.is_some()
            || cli.connection_args != ConnectionArgs::default();
        if cli.command.is_some() && has_workbench_options {
            let message = "the subcommand comes first, then the server and its options";
            return Err(Self::command().error(ErrorKind::ArgumentConflict, message));
        }
        Ok(cli)
    }
}

#[derive(Debug, Subcommand)]
pub enum CliCommand {
    /// List a server's tools, or describe one
    #[command(name = "tools")]
    Tools(ToolsArgs),
    /// Call a tool
    #[command(name = "call", after_help = CALL_EXAMPLES)]
    Call(CallArgs),
    /// Resume polling an unfinished run, or cancel it
    #[command(name = "watch")]
    Watch(WatchArgs),
    /// List a server's resources, or read one
    #[command(name = "resources")]
    Resources(ResourcesArgs),
    /// List a server's prompts, or get one
    #[command(name = "prompts")]
    Prompts(PromptsArgs),
    /// List saved, built-in and discovered servers
    #[command(name = "servers")]
    Servers(ServersArgs),
    /// Sign in to a server, replacing its stored credentials
    #[command(name = "login")]
    Login(LoginArgs),
    /// Revoke a server's tokens, and delete its stored credentials
    #[command(name = "logout")]
    Logout(LogoutArgs),
    /// List recorded calls, newest first
    #[command(name = "history", args_conflicts_with_subcommands = true)]
    History(HistoryArgs),
    /// Replay flows and check their expectations
    #[command(name = "test")]
    Test(TestArgs),
    /// Print a shell completion script
    #[command(name = "completions")]
    Completions(CompletionsArgs),
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn grammar_is_consistent() {
        Cli::command().debug_assert();
    }
}
