//! The settings of a server: as configured, and resolved for connecting.

mod credentials;
mod entry;
mod overrides;
mod resolve;
mod settings;

pub use self::{
    entry::{ServerEntry, ServerSource},
    overrides::ServerOverrides,
    resolve::{ResolvedServer, TransportSettings},
    settings::{Era, InputDefinition, OAuthSettings, ServerSettings},
};
