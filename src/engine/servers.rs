//! Lists, finds, adds and removes server entries: saved, built-in and discovered.

use super::{connection::build_input_key, handle::Engine};
use crate::{
    config::{
        self, Config, ConfigError, InputDefinition, ServerEntry, ServerOverrides, ServerSettings,
        ServerSource,
    },
    model::{
        identifier,
        redaction::{CredentialRule, REDACTED},
    },
    platform::CredentialStoreError,
};

#[derive(Debug, thiserror::Error)]
pub enum ServerEntryError {
    #[error(transparent)]
    Config(#[from] ConfigError),
    #[error(
        "the server {target} has the placeholder {REDACTED} instead of a credential, which history does not \
         store. Pass the server with its credential (--server for `watch` and `test`), or save it under a name"
    )]
    RedactedTarget { target: String },
    /// `suggestions` is a sentence that lists similar names, or is empty. `config_errors` are
    /// those of files that might have defined the name.
    #[error(
        "no server is named {name}.{suggestions} `mcpdesk servers` lists them. \
         To run it as a program, pass its path.{}",
        format_config_errors(config_errors)
    )]
    NotFound {
        name: String,
        suggestions: String,
        config_errors: Vec<ConfigError>,
    },
    #[error("the value of {input_id} cannot be stored: {source}")]
    InputNotStored {
        input_id: String,
        source: CredentialStoreError,
    },
    #[error(transparent)]
    CredentialStore(#[from] CredentialStoreError),
}

fn format_config_errors(errors: &[ConfigError]) -> String {
    let lines: Vec<String> = errors
        .iter()
        .map(|error| format!("\nNot read: {error}"))
        .collect();
    lines.concat()
}

impl Engine {
    /// Returns all entries under unique names, and the errors of files that could not be read.
    pub fn list_server_entries(&self) -> (Vec<ServerEntry>, Vec<ConfigError>) {
        let (configured_entries, config_error) = self.load_configured_entries();
        let (discovered_entries, discovery_errors) =
            config::discover_servers(self.get_environment());
        let mut entries: Vec<ServerEntry> = Vec::new();
        for mut entry in configured_entries.into_iter().chain(discovered_entries) {
            // An earlier entry keeps its name, so a project cannot shadow the user's own servers.
            let is_unused = |name: &String| entries.iter().all(|entry| entry.name != *name);
            let is_reserved = config_error.is_some() && self.may_config_define(&entry.name);
            if is_reserved || !is_unused(&entry.name) {
                let qualified_name =
                    format!("{}@{}", entry.name, format_source_suffix(&entry.source));
                entry.name = identifier::generate_numbered_names(&qualified_name, '-')
                    .find(is_unused)
                    .unwrap_or_default();
            }
            entries.push(entry);
        }
        let errors = config_error.into_iter().chain(discovery_errors).collect();
        (entries, errors)
    }

    /// Returns the entry for a name, a URL or a command line. An unknown name is never executed.
    pub fn find_server_entry(&self, target: &str) -> Result<ServerEntry, ServerEntryError> {
        if target.contains(REDACTED) {
            return Err(ServerEntryError::RedactedTarget {
                target: target.to_owned(),
            });
        }
        if let Some(settings) = ServerSettings::parse_target(target)? {
            return Ok(ServerEntry::from_command_line(settings));
        }
        let (configured_entries, config_error) = self.load_configured_entries();
        if let Some(error) = config_error {
            if self.may_config_define(target) {
                return Err(error.into());
            }
            self.context.emit_warning(error.to_string());
        } else if let Some(entry) = configured_entries
            .into_iter()
            .find(|entry| entry.name == target)
        {
            return Ok(entry);
        }
        let (entries, config_errors) = self.list_server_entries();
        if let Some(entry) = entries.iter().find(|entry| entry.name == target) {
            return Ok(entry.clone());
        }
        let names = entries.iter().map(|entry| entry.name.as_str());
        Err(ServerEntryError::NotFound {
            name: target.to_owned(),
            suggestions: identifier::format_suggestions(target, names),
            config_errors,
        })
    }

    /// Saves a server in the config, and its credentials in the credential store. An open
    /// connection with that name is closed.
    pub fn add_server(
        &self,
        name: &str,
        mut settings: ServerSettings,
        overrides: &ServerOverrides,
    ) -> Result<ServerEntry, ServerEntryError> {
        settings.apply_overrides_for_saving(overrides);
        settings.make_paths_absolute(self.get_environment());
        let credentials = extract_credentials(&mut settings);
        config::add_server(self.get_environment(), name, &settings)?;
        self.release_server_name(name);
        let entry = ServerEntry {
            name: name.to_owned(),
            source: ServerSource::Saved,
            settings: Ok(settings),
        };
        for (input_id, value) in credentials {
            let key = build_input_key(&entry, &input_id);
            self.context
                .credential_store
                .set_credential(&key, &value)
                .map_err(|source| ServerEntryError::InputNotStored { input_id, source })?;
        }
        Ok(entry)
    }

    /// Removes a saved server and its stored inputs, and closes its connection.
    pub fn remove_server(&self, name: &str) -> Result<(), ServerEntryError> {
        let entry = self.find_server_entry(name);
        config::remove_server(self.get_environment(), name)?;
        self.release_server_name(name);
        if let Ok(entry) = &entry
            && let Ok(settings) = &entry.settings
        {
            for (input_id, _) in settings.get_required_inputs() {
                self.context
                    .credential_store
                    .remove_credential(&build_input_key(entry, &input_id))?;
            }
        }
        Ok(())
    }

    /// Returns the saved and built-in entries in order of precedence, and the config's error.
    fn load_configured_entries(&self) -> (Vec<ServerEntry>, Option<ConfigError>) {
        let config = Config::load(self.get_environment());
        let mut entries = config.as_ref().map_or_default(Config::get_server_entries);
        entries.push(ServerEntry {
            name: "demo".into(),
            source: ServerSource::Demo,
            settings: Ok(ServerSettings::default()),
        });
        entries.extend(self.context.profile_registry.get_server_entries());
        (entries, config.err())
    }

    /// Returns whether a config that does not parse may define `name`. If so, the name must not
    /// resolve to any other server.
    fn may_config_define(&self, name: &str) -> bool {
        let Ok(bytes) = std::fs::read(self.get_environment().get_config_file()) else {
            return true;
        };
        let is_delimiter =
            |character: char| !character.is_alphanumeric() && !"-_@".contains(character);
        let first_segment = name.split('.').next();
        String::from_utf8_lossy(&bytes)
            .split(is_delimiter)
            .any(|word| Some(word) == first_segment)
    }
}

/// Returns the suffix that distinguishes an entry whose name is taken, as in `name@project`.
fn format_source_suffix(source: &ServerSource) -> String {
    match source {
        ServerSource::Project { .. } => "project".into(),
        ServerSource::Client { client, .. } => {
            identifier::split_words(&client.to_lowercase()).join("-")
        }
        _ => "built-in".into(),
    }
}

/// Replaces each credential in `settings` with an input, and returns the input ids and values.
fn extract_credentials(settings: &mut ServerSettings) -> Vec<(String, String)> {
    let mut credentials: Vec<(String, String)> = Vec::new();
    settings.replace_credentials(CredentialRule::Standard, |name, value| {
        let mut input_id = identifier::split_words(name).join("_");
        if credentials.iter().any(|(used_id, _)| *used_id == input_id) {
            input_id = format!("{input_id}_{}", credentials.len());
        }
        let placeholder = format!("${{input:{input_id}}}");
        // A stored value is not expanded, so its escaped placeholders become literal.
        credentials.push((input_id, value.replace("$${", "${")));
        placeholder
    });
    for (input_id, _) in &credentials {
        let definition = InputDefinition {
            prompt: format!("Value of {input_id}"),
            is_secret: true,
            pattern: None,
        };
        settings.inputs.insert(input_id.clone(), definition);
    }
    credentials
}
