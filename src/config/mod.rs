//! Settings: `config.toml`, the servers in other clients' files, and the placeholders in both.

mod discovery;
mod env_file;
mod environment;
mod error;
mod file;
mod placeholders;
mod server;
#[cfg(test)]
mod tests;
mod text_file;

pub use self::{
    discovery::discover_servers,
    env_file::EnvFileError,
    environment::{Environment, ProxySettings},
    error::{ConfigError, ResolveError},
    file::{Config, KeyBindings, add_server, remove_server},
    server::{
        Era, InputDefinition, OAuthSettings, ResolvedServer, ServerEntry, ServerOverrides,
        ServerSettings, ServerSource, TransportSettings,
    },
    text_file::{parse_toml, read_optional_file},
};
