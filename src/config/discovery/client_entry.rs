//! Converts a server entry in another client's format to [`ServerSettings`].

use std::{collections::BTreeMap, path::Path, sync::LazyLock};

use regex::Regex;
use serde::Deserialize;
use serde_json::Value;

use super::client_files::{ClientDefinition, PlaceholderSyntax};
use crate::config::{
    environment::Environment,
    error::ConfigError,
    placeholders::escape_placeholders,
    server::{InputDefinition, OAuthSettings, ServerSettings},
};

static UNBRACED_VARIABLE_PATTERN: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\$([A-Za-z_]\w*)").expect("the pattern is valid"));

/// The union of the keys of all clients.
#[derive(Deserialize, Default)]
#[serde(default)]
struct ClientServerEntry {
    #[serde(rename = "type")]
    transport_type: Option<String>,
    #[serde(rename = "command")]
    command: Option<ClientCommand>,
    #[serde(rename = "args")]
    args: Option<Vec<Value>>,
    #[serde(rename = "env")]
    env: Option<BTreeMap<String, Value>>,
    #[serde(rename = "envFile")]
    env_file: Option<String>,
    #[serde(rename = "cwd")]
    cwd: Option<String>,
    #[serde(rename = "url", alias = "serverUrl")]
    url: Option<String>,
    #[serde(rename = "httpUrl")]
    http_url: Option<String>,
    #[serde(rename = "headers", alias = "http_headers")]
    headers: Option<BTreeMap<String, Value>>,
    /// Maps header names to the names of environment variables.
    #[serde(rename = "env_http_headers")]
    env_http_headers: BTreeMap<String, String>,
    #[serde(rename = "bearer_token_env_var")]
    bearer_token_env_var: Option<String>,
    #[serde(rename = "tool_timeout_sec")]
    tool_timeout_sec: Option<f64>,
    #[serde(rename = "oauth")]
    oauth: Value,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum ClientCommand {
    Program(String),
    Nested {
        #[serde(rename = "path")]
        path: String,
        #[serde(rename = "args")]
        args: Option<Vec<Value>>,
        #[serde(rename = "env")]
        env: Option<BTreeMap<String, Value>>,
    },
}

impl ClientServerEntry {
    fn uses_legacy_sse(&self, syntax: PlaceholderSyntax) -> bool {
        match &self.transport_type {
            Some(transport_type) => transport_type == "sse",
            // In the format with shell syntax, `url` means HTTP+SSE and `httpUrl` streamable HTTP.
            None => {
                syntax == PlaceholderSyntax::Shell && self.http_url.is_none() && self.url.is_some()
            }
        }
    }

    /// Returns the headers that are read from environment variables, as placeholders.
    fn build_variable_headers(&self) -> BTreeMap<String, String> {
        let mut headers = BTreeMap::new();
        for (name, variable) in &self.env_http_headers {
            headers.insert(name.clone(), format!("${{{variable}}}"));
        }
        if let Some(variable) = &self.bearer_token_env_var {
            headers.insert("Authorization".into(), format!("Bearer ${{{variable}}}"));
        }
        headers
    }

    /// The placeholders in the returned settings still have the client's syntax.
    fn into_settings(self, syntax: PlaceholderSyntax) -> ServerSettings {
        let sse = self.uses_legacy_sse(syntax).then_some(true);
        let (command, args, env) = match self.command {
            Some(ClientCommand::Nested { path, args, env }) => (Some(path), args, env),
            Some(ClientCommand::Program(program)) => (Some(program), self.args, self.env),
            None => (None, None, None),
        };
        ServerSettings {
            url: self.http_url.or(self.url).filter(|_| command.is_none()),
            command,
            args: args.into_iter().flatten().map(convert_to_string).collect(),
            env: convert_to_string_map(env),
            env_file: self.env_file,
            cwd: self.cwd,
            sse,
            headers: convert_to_string_map(self.headers),
            timeout: self.tool_timeout_sec,
            oauth: convert_oauth_settings(&self.oauth),
            ..ServerSettings::default()
        }
    }
}

/// `input_declarations` is the `inputs` array of the file that contains `entry`.
pub(super) fn convert_client_entry(
    entry: &Value,
    input_declarations: &Value,
    client: &ClientDefinition,
    environment: &Environment,
) -> Result<ServerSettings, ConfigError> {
    let entry =
        ClientServerEntry::deserialize(entry).map_err(|_| ConfigError::InvalidClientEntry)?;
    let variable_headers = entry.build_variable_headers();
    let mut settings = entry.into_settings(client.placeholder_syntax);
    if settings.command.is_none() && settings.url.is_none() {
        return Err(ConfigError::ClientEntryWithoutTarget {
            client: client.name,
        });
    }
    for text in settings.iter_strings_mut() {
        *text = convert_placeholders(text, client.placeholder_syntax, environment);
    }
    settings.headers.extend(variable_headers);
    for (id, _) in settings.get_required_inputs() {
        if let Some(definition) = find_input_definition(input_declarations, &id) {
            settings.inputs.insert(id, definition);
        }
    }
    Ok(settings)
}

fn convert_to_string(value: Value) -> String {
    match value {
        Value::String(text) => text,
        _ => value.to_string(),
    }
}

fn convert_to_string_map(map: Option<BTreeMap<String, Value>>) -> BTreeMap<String, String> {
    map.into_iter()
        .flatten()
        .filter(|(_, value)| !value.is_null())
        .map(|(name, value)| (name, convert_to_string(value)))
        .collect()
}

fn convert_oauth_settings(oauth: &Value) -> Option<OAuthSettings> {
    Some(OAuthSettings {
        client_id: Some(oauth["clientId"].as_str()?.to_owned()),
        client_secret: oauth["clientSecret"].as_str().map(String::from),
        callback_port: oauth["callbackPort"]
            .as_u64()
            .and_then(|port| port.try_into().ok()),
        ..OAuthSettings::default()
    })
}

fn find_input_definition(declarations: &Value, id: &str) -> Option<InputDefinition> {
    let declaration = declarations
        .as_array()?
        .iter()
        .find(|declaration| declaration["id"] == id)?;
    Some(InputDefinition {
        prompt: declaration["description"].as_str().unwrap_or(id).to_owned(),
        is_secret: declaration["password"] == true,
        pattern: None,
    })
}

/// Rewrites the placeholders in `text` from `syntax` to that of `config.toml`.
fn convert_placeholders(
    text: &str,
    syntax: PlaceholderSyntax,
    environment: &Environment,
) -> String {
    match syntax {
        PlaceholderSyntax::None => escape_placeholders(text),
        PlaceholderSyntax::Shell if text.contains('$') => UNBRACED_VARIABLE_PATTERN
            .replace_all(text, "$${$1}")
            .into_owned(),
        PlaceholderSyntax::Braced | PlaceholderSyntax::Shell => text.to_owned(),
        PlaceholderSyntax::Editor => convert_editor_placeholders(text, environment),
    }
}

fn convert_editor_placeholders(text: &str, environment: &Environment) -> String {
    let directory_name = Path::new(environment.cwd.file_name().unwrap_or_default());
    text.replace("${env:", "${")
        .replace("${/}", "/")
        .replace("${pathSeparator}", "/")
        .replace("${userHome}", &environment.home.to_string_lossy())
        .replace("${workspaceFolder}", &environment.cwd.to_string_lossy())
        .replace(
            "${workspaceFolderBasename}",
            &directory_name.to_string_lossy(),
        )
}
