//! Errors from loading a user's profile.

use crate::config::ConfigError;

/// The reason why a profile file cannot be loaded.
#[derive(Debug, thiserror::Error)]
pub enum ProfileError {
    /// The file cannot be read, or is not valid TOML.
    #[error(transparent)]
    Unreadable(#[from] ConfigError),
    #[error("{path} is not used: {}", .source.to_string().trim().replace('\n', " "))]
    InvalidRule {
        path: String,
        source: Box<toml::de::Error>,
    },
    #[error(
        "{path} is not used: like = {value} in tools.{tool} must name a tool that has rules and no like key"
    )]
    InvalidBaseTool {
        path: String,
        tool: String,
        value: String,
    },
}

impl ProfileError {
    pub(super) fn from_toml_error(path: &str, source: toml::de::Error) -> Self {
        Self::InvalidRule {
            path: path.to_owned(),
            source: Box::new(source),
        }
    }
}
