//! Expands and validates the settings of a server, so that it can be connected to.

use std::{
    collections::{BTreeMap, HashMap},
    path::PathBuf,
    time::Duration,
};

use url::Url;

use super::{
    credentials::is_flag,
    entry::{ServerEntry, ServerSource},
    settings::{Era, OAuthSettings, ServerSettings},
};
use crate::{
    config::{
        env_file::EnvFile,
        environment::{Environment, ProxySettings},
        error::{ConfigError, ResolveError},
        placeholders::{INPUT_PREFIX, expand_placeholders},
        text_file::read_optional_file,
    },
    model::redaction::{Redactor, is_credential},
};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);
/// An exclusive limit, which keeps deadlines from overflowing.
const MAX_TIMEOUT: Duration = Duration::from_secs(1 << 30);

#[derive(Clone)]
pub enum TransportSettings {
    Demo,
    Stdio {
        command: String,
        args: Vec<String>,
        env: BTreeMap<String, String>,
        cwd: Option<PathBuf>,
    },
    Http {
        url: Url,
        headers: BTreeMap<String, String>,
        sse: bool,
    },
}

/// Everything that a connection needs. It is not `Debug`, since it contains credentials.
#[derive(Clone)]
pub struct ResolvedServer {
    pub transport: TransportSettings,
    /// The maximum time without a response or a progress notification for a request.
    pub timeout: Duration,
    pub connect_timeout: Duration,
    pub ca_file: Option<PathBuf>,
    pub proxies: ProxySettings,
    pub era: Era,
    pub roots: Vec<PathBuf>,
    pub oauth: OAuthSettings,
    pub warnings: Vec<String>,
}

impl ServerEntry {
    /// Expands variables and `inputs`, and adds every credential to `redactor`.
    pub fn resolve_server(
        &self,
        environment: &Environment,
        inputs: &HashMap<String, String>,
        redactor: &Redactor,
    ) -> Result<ResolvedServer, ConfigError> {
        let resolver = Resolver {
            entry: self,
            settings: self.settings.as_ref().map_err(Clone::clone)?,
            environment,
            inputs,
            redactor,
        };
        resolver.resolve()
    }
}

struct Resolver<'a> {
    entry: &'a ServerEntry,
    /// The settings of `entry`, with their placeholders.
    settings: &'a ServerSettings,
    environment: &'a Environment,
    inputs: &'a HashMap<String, String>,
    redactor: &'a Redactor,
}

impl Resolver<'_> {
    fn resolve(&self) -> Result<ResolvedServer, ConfigError> {
        let mut settings = self.settings.clone();
        for text in settings.iter_strings_mut() {
            *text = expand_placeholders(text, |name| self.get_placeholder_value(name))
                .map_err(|error| self.wrap_error(error))?;
        }
        let warnings = self.merge_env_file(&mut settings)?;
        for (name, value) in settings.get_named_values_mut() {
            // A flag that follows `--token` is not its value.
            let name = if is_flag(value) { "" } else { &name };
            self.redactor.add_setting(name, value);
        }
        self.build_server(settings, warnings)
            .map_err(|error| self.wrap_error(error))
    }

    fn wrap_error(&self, source: ResolveError) -> ConfigError {
        ConfigError::Resolve {
            server_name: self.entry.name.trim().to_owned(),
            source,
        }
    }

    /// Returns the value of an input or a variable, and adds it to the redactor if it is secret.
    fn get_placeholder_value(&self, name: &str) -> Option<&str> {
        let (value, is_secret) = if let Some(id) = name.strip_prefix(INPUT_PREFIX) {
            let value = self.inputs.get(id)?.as_str();
            (value, self.settings.get_input_definition(id).is_secret)
        } else {
            let value = self.environment.get_variable(name)?;
            (value, is_credential(name, value))
        };
        if is_secret {
            self.redactor.add_credential(value);
        }
        Some(value)
    }

    /// Adds the variables of `env_file` that `env` does not set. Returns the file's warnings.
    fn merge_env_file(&self, settings: &mut ServerSettings) -> Result<Vec<String>, ConfigError> {
        let Some(path) = settings.env_file.clone() else {
            return Ok(Vec::new());
        };
        let Some(text) = read_optional_file(&self.environment.resolve_path(&path))? else {
            return Err(self.wrap_error(ResolveError::MissingEnvFile { path }));
        };
        let file = match EnvFile::parse(&text) {
            Ok(file) => file,
            Err(source) => {
                return Err(self.wrap_error(ResolveError::InvalidEnvFile { path, source }));
            }
        };
        for (name, value) in file.variables {
            settings.env.entry(name).or_insert(value);
        }
        let warnings = file.warnings.iter();
        Ok(warnings
            .map(|warning| format!("{path}, {warning}"))
            .collect())
    }

    fn build_server(
        &self,
        settings: ServerSettings,
        warnings: Vec<String>,
    ) -> Result<ResolvedServer, ResolveError> {
        let resolve_path = |path: &String| self.environment.resolve_path(path);
        let transport = self.build_transport(&settings)?;
        let timeout = parse_timeout("timeout", settings.timeout)?.unwrap_or(DEFAULT_TIMEOUT);
        let connect_timeout = parse_timeout("connect_timeout", settings.connect_timeout)?;
        Ok(ResolvedServer {
            transport,
            timeout,
            connect_timeout: connect_timeout.unwrap_or(timeout),
            ca_file: settings.ca_file.as_ref().map(resolve_path),
            proxies: self.environment.get_proxies(),
            era: settings.era.unwrap_or_default(),
            roots: settings.roots.iter().map(resolve_path).collect(),
            oauth: settings.oauth.unwrap_or_default(),
            warnings,
        })
    }

    fn build_transport(
        &self,
        settings: &ServerSettings,
    ) -> Result<TransportSettings, ResolveError> {
        if self.entry.source == ServerSource::Demo {
            return Ok(TransportSettings::Demo);
        }
        match (&settings.command, &settings.url) {
            (Some(command), None) => Ok(self.build_stdio_transport(command, settings)),
            (None, Some(url)) => Ok(TransportSettings::Http {
                url: parse_http_url(url)?,
                headers: settings.headers.clone(),
                sse: settings.sse == Some(true),
            }),
            _ => Err(ResolveError::AmbiguousTransport),
        }
    }

    fn build_stdio_transport(&self, command: &str, settings: &ServerSettings) -> TransportSettings {
        // The child process inherits these variables, and may print them.
        for (name, value) in &self.environment.variables {
            self.redactor.add_setting(name, value);
        }
        let command = if command.starts_with("~/") {
            let path = self.environment.resolve_path(command);
            path.to_string_lossy().into_owned()
        } else {
            command.to_owned()
        };
        TransportSettings::Stdio {
            command,
            args: settings.args.clone(),
            env: settings.env.clone(),
            cwd: settings
                .cwd
                .as_ref()
                .map(|cwd| self.environment.resolve_path(cwd)),
        }
    }
}

fn parse_http_url(text: &str) -> Result<Url, ResolveError> {
    let url = Url::parse(text).map_err(ResolveError::InvalidUrl)?;
    match url.scheme() {
        "http" | "https" => Ok(url),
        _ => Err(ResolveError::UnsupportedUrlScheme),
    }
}

fn parse_timeout(
    key: &'static str,
    seconds: Option<f64>,
) -> Result<Option<Duration>, ResolveError> {
    let Some(seconds) = seconds else {
        return Ok(None);
    };
    match Duration::try_from_secs_f64(seconds) {
        Ok(timeout) if !timeout.is_zero() && timeout < MAX_TIMEOUT => Ok(Some(timeout)),
        _ => Err(ResolveError::InvalidTimeout { key, seconds }),
    }
}
