//! Reads and edits `config.toml`. An edit preserves the rest of the file, with its comments.

use std::{collections::BTreeMap, io};

use serde::Deserialize;
use toml_edit::{DocumentMut, Table, TableLike};

use super::{
    environment::Environment,
    error::ConfigError,
    server::{ServerEntry, ServerSettings, ServerSource},
    text_file::{build_toml_error, parse_toml, read_optional_file},
};
use crate::{
    model::SharedError,
    platform::{self, FileAccess, IfExists},
};

/// The key or keys that are bound to one action.
#[derive(Debug, Clone, Deserialize)]
#[serde(untagged)]
pub enum KeyBindings {
    Single(String),
    Multiple(Vec<String>),
}

impl KeyBindings {
    pub fn get_key_names(&self) -> &[String] {
        match self {
            Self::Single(name) => std::slice::from_ref(name),
            Self::Multiple(names) => names,
        }
    }
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    #[serde(rename = "theme")]
    pub theme: Option<String>,
    #[serde(rename = "keys")]
    pub keys: BTreeMap<String, KeyBindings>,
    /// Each entry is deserialized separately, so that an invalid one does not affect the others.
    #[serde(rename = "servers")]
    servers: BTreeMap<String, toml::Value>,
}

impl Config {
    pub fn load(environment: &Environment) -> Result<Self, ConfigError> {
        let path = environment.get_config_file();
        let text = read_optional_file(&path)?.unwrap_or_default();
        parse_toml(&text, environment.format_path(&path))
    }

    pub fn get_server_entries(&self) -> Vec<ServerEntry> {
        self.servers
            .iter()
            .map(|(name, value)| parse_server_entry(name, value))
            .collect()
    }
}

fn parse_server_entry(name: &str, value: &toml::Value) -> ServerEntry {
    let settings = value
        .clone()
        .try_into()
        .map_err(|error| ConfigError::InvalidServerEntry {
            name: name.to_owned(),
            message: error.message().to_owned(),
        });
    ServerEntry {
        name: name.to_owned(),
        source: ServerSource::Saved,
        settings,
    }
}

pub fn add_server(
    environment: &Environment,
    name: &str,
    settings: &ServerSettings,
) -> Result<(), ConfigError> {
    if name.is_empty() || name.contains([' ', '/']) {
        return Err(ConfigError::InvalidServerName { name: name.into() });
    }
    edit_servers_table(environment, |servers| {
        if servers.contains_key(name) {
            return Err(ConfigError::DuplicateServer { name: name.into() });
        }
        servers.insert(name, build_server_table(settings).into());
        Ok(())
    })
}

pub fn remove_server(environment: &Environment, name: &str) -> Result<(), ConfigError> {
    edit_servers_table(environment, |servers| match servers.remove(name) {
        Some(_) => Ok(()),
        None => Err(ConfigError::ServerNotSaved { name: name.into() }),
    })
}

/// Builds a single `[servers.NAME]` section, in which nested tables are inline.
fn build_server_table(settings: &ServerSettings) -> Table {
    let text = toml::to_string(settings).expect("settings can be serialized as TOML");
    let document: DocumentMut = text.parse().expect("serialized TOML is valid");
    let mut table = document.into_table();
    for (_, item) in table.iter_mut().filter(|(_, item)| item.is_table()) {
        item.make_value();
    }
    table.fmt();
    table.set_position(None);
    table.set_implicit(false);
    table
}

/// Applies `edit` to the `servers` table and saves the file, under an inter-process lock.
fn edit_servers_table(
    environment: &Environment,
    edit: impl FnOnce(&mut dyn TableLike) -> Result<(), ConfigError>,
) -> Result<(), ConfigError> {
    // The file may be a symbolic link into the user's dotfiles. The lock belongs to its target.
    let path = environment.get_config_file();
    let path = path.canonicalize().unwrap_or(path);
    let location = environment.format_path(&path);
    let to_write_error = |error: io::Error| ConfigError::Write {
        location: location.clone(),
        source: SharedError::new(error),
    };
    let _lock = platform::lock_directory(path.parent().unwrap_or(&path)).map_err(to_write_error)?;

    let text = read_optional_file(&path)?.unwrap_or_default();
    let mut document = text
        .parse::<DocumentMut>()
        .map_err(|error| build_toml_error(&text, &location, error.span(), error.message()))?;
    // An implicit table is written without a `[servers]` header.
    let mut empty_table = Table::new();
    empty_table.set_implicit(true);
    let servers = document.entry("servers").or_insert(empty_table.into());
    let Some(servers) = servers.as_table_like_mut() else {
        return Err(ConfigError::ServersNotTable { location });
    };
    edit(servers)?;

    platform::write_atomically(&path, FileAccess::OwnerOnly, IfExists::Replace, |writer| {
        write!(writer, "{document}")
    })
    .map_err(to_write_error)
}
