//! The arguments that several subcommands share.

use std::num::ParseIntError;

use clap::Args;

use crate::{
    config::{Era, ServerOverrides},
    model::RecordId,
    result::TextFormat,
    table::OutputFormat,
};

/// The help of every `SERVER` argument.
pub(super) const SERVER_HELP: &str =
    "A server name, a URL, or a command line quoted as one argument";

/// A malformed connection flag. The message omits the value, which may be a credential.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum ArgsError {
    #[error("write a header as -H 'Name: value'")]
    InvalidHeader,
    #[error("write a variable as -e NAME=value")]
    InvalidVariable,
}

#[derive(Debug, Clone, Default, PartialEq, Args)]
#[command(next_help_heading = "Connection")]
pub struct ConnectionArgs {
    /// An HTTP header
    #[arg(short = 'H', long = "header", value_name = "'NAME: VALUE'")]
    headers: Vec<String>,
    /// An environment variable for a stdio server
    #[arg(short = 'e', long = "env", value_name = "NAME=VALUE")]
    env: Vec<String>,
    /// The request timeout, which each progress notification resets [default: 60]
    #[arg(long = "timeout", value_name = "SECONDS")]
    timeout: Option<f64>,
    /// A PEM file of CA certificates to trust in addition to the system's
    #[arg(long = "ca-file", value_name = "FILE")]
    ca_file: Option<String>,
    /// The protocol era to use
    #[arg(long = "era", value_name = "ERA")]
    era: Option<Era>,
    /// An OAuth scope to request [default: all that the server supports]
    #[arg(long = "scope", value_name = "SCOPE", value_delimiter = ',')]
    scopes: Vec<String>,
    /// Run a server that a project file or a flow defines, without confirmation
    #[arg(long = "trust")]
    trust: bool,
}

impl ConnectionArgs {
    pub fn to_overrides(&self) -> Result<ServerOverrides, ArgsError> {
        let headers = self
            .headers
            .iter()
            .map(|header| ServerOverrides::parse_header(header));
        let variables = self.env.iter().map(|assignment| parse_variable(assignment));
        Ok(ServerOverrides {
            headers: headers
                .collect::<Option<_>>()
                .ok_or(ArgsError::InvalidHeader)?,
            env: variables
                .collect::<Option<_>>()
                .ok_or(ArgsError::InvalidVariable)?,
            timeout: self.timeout,
            ca_file: self.ca_file.clone(),
            era: self.era,
            scopes: self.scopes.clone(),
            trust: self.trust,
        })
    }
}

fn parse_variable(assignment: &str) -> Option<(String, String)> {
    let (name, value) = assignment.split_once('=')?;
    let name = name.trim();
    (!name.is_empty()).then(|| (name.to_owned(), value.to_owned()))
}

#[derive(Debug, Clone, Args)]
pub(super) struct OutputArgs {
    /// The output format
    #[arg(
        short = 'f',
        long = "format",
        default_value = "text",
        value_name = "FORMAT"
    )]
    pub(super) format: OutputFormat,
    /// The table to output, if the result has several
    #[arg(long = "table", value_name = "NAME")]
    pub(super) table: Option<String>,
}

#[derive(Debug, Args)]
pub(super) struct RequestArgs {
    /// KEY=TEXT is converted to the schema's type; KEY:=JSON is sent verbatim. KEY may be a dotted path
    #[arg(value_name = "KEY=TEXT")]
    pub(super) assignments: Vec<String>,
    /// All arguments as a JSON object: literal, from a file, or from stdin
    #[arg(long = "args", value_name = "JSON|@FILE|-", allow_hyphen_values = true)]
    pub(super) args: Option<String>,
    /// Skip validation against the schema and the profile
    #[arg(long = "no-validate")]
    pub(super) no_validate: bool,
    /// Parse the result's text as this format instead of detecting it
    #[arg(long = "parse", value_name = "FORMAT")]
    pub(super) text_format: Option<TextFormat>,
    #[command(flatten)]
    pub(super) output: OutputArgs,
}

/// Parses `12`, or `#12` as the workbench displays it.
pub(super) fn parse_record_id(argument: &str) -> Result<RecordId, ParseIntError> {
    argument.trim_start_matches('#').parse()
}
