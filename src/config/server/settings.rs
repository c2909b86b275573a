//! The settings of a server as they are configured, before placeholders are expanded.

use std::{collections::BTreeMap, path::Path};

use serde::{Deserialize, Serialize};

use crate::config::{
    environment::Environment,
    error::ConfigError,
    placeholders::{INPUT_PREFIX, escape_placeholders, find_placeholder_names},
};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, Deserialize, Serialize, clap::ValueEnum)]
pub enum Era {
    /// Negotiate with the server
    #[default]
    #[value(name = "auto")]
    #[serde(rename = "auto")]
    Auto,
    /// Revisions up to 2025-11-25, which start with `initialize`
    #[value(name = "legacy")]
    #[serde(rename = "legacy")]
    Legacy,
    /// Revision 2026-07-28
    #[value(name = "modern")]
    #[serde(rename = "modern")]
    Modern,
}

#[derive(Debug, Clone, PartialEq, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct OAuthSettings {
    #[serde(rename = "client_id")]
    pub client_id: Option<String>,
    #[serde(rename = "client_secret")]
    pub client_secret: Option<String>,
    #[serde(rename = "client_metadata_url")]
    pub client_metadata_url: Option<String>,
    #[serde(rename = "scopes")]
    pub scopes: Option<Vec<String>>,
    #[serde(rename = "callback_port")]
    pub callback_port: Option<u16>,
    /// Accepts an authorization server on a private address, or one whose redirect omits `iss`.
    #[serde(rename = "lenient_issuer")]
    pub lenient_issuer: Option<bool>,
    /// The authorization server of `client_secret`. Defaults to the one it was first used with.
    #[serde(rename = "issuer")]
    pub issuer: Option<String>,
}

/// A value that the user is prompted for once, and that is then saved in the credential store.
#[derive(Debug, Clone, PartialEq, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct InputDefinition {
    #[serde(rename = "prompt")]
    pub prompt: String,
    #[serde(rename = "secret", default)]
    pub is_secret: bool,
    /// A regular expression that the value must match.
    #[serde(rename = "pattern")]
    pub pattern: Option<String>,
}

/// One `[servers.NAME]` table. Trust markers hash its serialization, so the field order is fixed.
#[derive(Debug, Clone, PartialEq, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct ServerSettings {
    #[serde(rename = "command")]
    pub command: Option<String>,
    #[serde(rename = "args", skip_serializing_if = "Vec::is_empty")]
    pub args: Vec<String>,
    #[serde(rename = "env", skip_serializing_if = "BTreeMap::is_empty")]
    pub env: BTreeMap<String, String>,
    #[serde(rename = "env_file")]
    pub env_file: Option<String>,
    #[serde(rename = "cwd")]
    pub cwd: Option<String>,
    #[serde(rename = "url")]
    pub url: Option<String>,
    #[serde(rename = "headers", skip_serializing_if = "BTreeMap::is_empty")]
    pub headers: BTreeMap<String, String>,
    /// Uses the legacy HTTP+SSE transport without trying streamable HTTP first.
    #[serde(rename = "sse")]
    pub sse: Option<bool>,
    /// In seconds.
    #[serde(rename = "timeout")]
    pub timeout: Option<f64>,
    /// In seconds. Defaults to `timeout`.
    #[serde(rename = "connect_timeout")]
    pub connect_timeout: Option<f64>,
    #[serde(rename = "ca_file")]
    pub ca_file: Option<String>,
    #[serde(rename = "era")]
    pub era: Option<Era>,
    #[serde(rename = "roots", skip_serializing_if = "Vec::is_empty")]
    pub roots: Vec<String>,
    #[serde(rename = "oauth")]
    pub oauth: Option<OAuthSettings>,
    #[serde(rename = "inputs", skip_serializing_if = "BTreeMap::is_empty")]
    pub inputs: BTreeMap<String, InputDefinition>,
}

impl ServerSettings {
    /// Parses a URL or a command line. Returns `None` if `target` has neither a space nor a slash,
    /// since it is then the name of a server.
    pub fn parse_target(target: &str) -> Result<Option<Self>, ConfigError> {
        let lowercase = target.to_ascii_lowercase();
        if lowercase.starts_with("http://") || lowercase.starts_with("https://") {
            return Ok(Some(Self {
                url: Some(escape_placeholders(target)),
                ..Self::default()
            }));
        }
        if !target.contains([' ', '/']) {
            return Ok(None);
        }
        let args = shell_words::split(target).map_err(ConfigError::InvalidCommandLine)?;
        Ok(Some(Self::from_command(&args)))
    }

    /// `args` starts with the program. Placeholders in it are escaped.
    pub fn from_command(args: &[String]) -> Self {
        let mut args = args.iter().map(|arg| escape_placeholders(arg));
        Self {
            command: args.next(),
            args: args.collect(),
            ..Self::default()
        }
    }

    /// Binds relative paths to the working directory, so that a saved server works from any other.
    pub fn make_paths_absolute(&mut self, environment: &Environment) {
        let to_setting = |path: &Path| escape_placeholders(&path.to_string_lossy());
        let program_path = self.command.iter().filter(|command| command.contains('/'));
        let mut candidates = program_path.chain(&self.args);
        if self.cwd.is_none()
            && candidates.any(|arg| is_relative_path(arg) && environment.resolve_path(arg).exists())
        {
            self.cwd = Some(to_setting(&environment.cwd));
        }
        if let Some(path) = &mut self.ca_file
            && is_relative_path(path)
        {
            *path = to_setting(&environment.resolve_path(path));
        }
    }

    /// Iterates over every string that may contain a placeholder.
    pub fn iter_strings_mut(&mut self) -> impl Iterator<Item = &mut String> {
        let optional_fields = [
            &mut self.command,
            &mut self.cwd,
            &mut self.url,
            &mut self.ca_file,
            &mut self.env_file,
        ];
        let oauth_fields = self
            .oauth
            .iter_mut()
            .flat_map(|oauth| [&mut oauth.client_id, &mut oauth.client_secret]);
        optional_fields
            .into_iter()
            .chain(oauth_fields)
            .flatten()
            .chain(&mut self.args)
            .chain(&mut self.roots)
            .chain(self.env.values_mut())
            .chain(self.headers.values_mut())
    }

    /// Returns the sorted names of all placeholders. Those of inputs start with `input:`.
    pub fn get_variable_names(&self) -> Vec<String> {
        let mut names: Vec<String> = self
            .clone()
            .iter_strings_mut()
            .flat_map(|text| find_placeholder_names(text))
            .collect();
        names.sort();
        names.dedup();
        names
    }

    /// Returns the id and definition of each input that a placeholder refers to.
    pub fn get_required_inputs(&self) -> Vec<(String, InputDefinition)> {
        self.get_variable_names()
            .iter()
            .filter_map(|name| name.strip_prefix(INPUT_PREFIX))
            .map(|id| (id.to_owned(), self.get_input_definition(id)))
            .collect()
    }

    /// An input that is not declared counts as secret.
    pub(super) fn get_input_definition(&self, id: &str) -> InputDefinition {
        self.inputs
            .get(id)
            .cloned()
            .unwrap_or_else(|| InputDefinition {
                prompt: id.to_owned(),
                is_secret: true,
                pattern: None,
            })
    }
}

fn is_relative_path(text: &str) -> bool {
    !text.is_empty() && !text.starts_with(['/', '~', '$'])
}
