//! Finds the servers in the config files of other MCP clients. These files are never written.

mod client_entry;
mod client_files;

use std::path::Path;

use jsonc_parser::ParseOptions;
use serde_json::Value;

use self::{
    client_entry::convert_client_entry,
    client_files::{ClientConfigFile, list_client_files},
};
use super::{
    environment::Environment,
    error::ConfigError,
    server::ServerEntry,
    text_file::{parse_toml, read_optional_file},
};
use crate::model::SharedError;

/// Returns the entries, the user's before the project's, and an error for each unreadable file.
pub fn discover_servers(environment: &Environment) -> (Vec<ServerEntry>, Vec<ConfigError>) {
    let mut entries = Vec::new();
    let mut errors = Vec::new();
    for file in list_client_files(environment) {
        match read_client_file(&file.path, environment) {
            Ok(document) => entries.extend(collect_entries(&document, &file, environment)),
            Err(error) => errors.push(error),
        }
    }
    (entries, errors)
}

/// Returns the enabled entries of `document`, starting with those for the working directory.
fn collect_entries(
    document: &Value,
    file: &ClientConfigFile,
    environment: &Environment,
) -> Vec<ServerEntry> {
    let project_section = &document["projects"][&*environment.cwd.to_string_lossy()];
    [project_section, document]
        .into_iter()
        .filter_map(|section| section[file.client.servers_key].as_object())
        .flatten()
        .filter(|(_, entry)| entry["enabled"] != false && entry["disabled"] != true)
        .map(|(name, entry)| ServerEntry {
            name: name.replace([' ', '/'], "-"),
            source: file.to_source(),
            settings: convert_client_entry(entry, &document["inputs"], file.client, environment),
        })
        .collect()
}

/// Parses a TOML or JSONC file. A missing file gives a document without entries.
fn read_client_file(path: &Path, environment: &Environment) -> Result<Value, ConfigError> {
    let location = environment.format_path(path);
    // A repository may contain a link to a device or a pipe, from which a read never finishes.
    if path.metadata().is_ok_and(|metadata| !metadata.is_file()) {
        return Err(ConfigError::NotRegularFile { location });
    }
    let text = read_optional_file(path)?.unwrap_or_default();
    if path
        .extension()
        .is_some_and(|extension| extension == "toml")
    {
        return parse_toml(&text, location);
    }
    let document: Option<Value> =
        jsonc_parser::parse_to_serde_value(&text, &ParseOptions::default()).map_err(|error| {
            ConfigError::Json {
                location,
                source: SharedError::new(error),
            }
        })?;
    Ok(document.unwrap_or_default())
}
