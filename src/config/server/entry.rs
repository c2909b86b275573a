//! A named server and the source of its settings.

use std::path::PathBuf;

use super::settings::ServerSettings;
use crate::config::{environment::Environment, error::ConfigError};

#[derive(Debug, Clone, PartialEq)]
pub enum ServerSource {
    CommandLine,
    Saved,
    BuiltIn,
    Demo,
    /// Another client's file in the user's own directories.
    Client {
        client: &'static str,
        file: PathBuf,
    },
    /// A file in the working directory, which may belong to an untrusted repository.
    Project {
        client: &'static str,
        file: PathBuf,
    },
}

#[derive(Debug, Clone, PartialEq)]
pub struct ServerEntry {
    /// Identifies the server in history, pins and copied commands.
    pub name: String,
    pub source: ServerSource,
    pub settings: Result<ServerSettings, ConfigError>,
}

impl ServerEntry {
    /// Creates an unsaved entry whose name is its redacted target.
    pub fn from_command_line(settings: ServerSettings) -> Self {
        let mut name = settings.format_target();
        // Without the trailing space, a program name would be parsed as the name of a server.
        if !name.contains([' ', '/']) {
            name.push(' ');
        }
        Self {
            name,
            source: ServerSource::CommandLine,
            settings: Ok(settings),
        }
    }

    pub fn describe_source(&self, environment: &Environment) -> String {
        match &self.source {
            ServerSource::CommandLine => "command line".into(),
            ServerSource::Saved => "saved".into(),
            ServerSource::BuiltIn | ServerSource::Demo => "built in".into(),
            ServerSource::Client { client, file } => {
                format!("{client}, {}", environment.format_path(file))
            }
            ServerSource::Project { client, file } => {
                let relative_path = file.strip_prefix(&environment.cwd).unwrap_or(file);
                format!("this project ({client}), {}", relative_path.display())
            }
        }
    }

    /// Returns the redacted URL or command line, or the error in the settings.
    pub fn describe_target(&self) -> String {
        if self.source == ServerSource::Demo {
            return "sample tickets and reports; needs no network".into();
        }
        match &self.settings {
            Ok(settings) => settings.format_target(),
            Err(error) => format!("cannot be used: {error}"),
        }
    }

    /// Identifies the target in the keys of stored inputs and era markers, as part of their format.
    pub fn get_storage_key(&self) -> String {
        match &self.settings {
            Ok(settings) if self.source != ServerSource::Demo => settings.format_storage_key(),
            _ => self.describe_target(),
        }
    }
}
