//! Reads and parses the text files that users write: config, themes, profiles and flows.

use std::{fmt::Display, ops::Range, path::Path};

use serde::de::DeserializeOwned;

use super::error::ConfigError;
use crate::{model::SharedError, platform};

/// Reads a UTF-8 file without its byte order mark. Returns `None` if it does not exist.
pub fn read_optional_file(path: &Path) -> Result<Option<String>, ConfigError> {
    let text = platform::read_file_if_exists(path).map_err(|error| ConfigError::Read {
        path: path.to_owned(),
        source: SharedError::new(error),
    })?;
    Ok(text.map(|text| text.trim_start_matches('\u{feff}').to_owned()))
}

/// Deserializes `text`. An error names `location` and the line number.
pub fn parse_toml<T: DeserializeOwned>(
    text: &str,
    location: impl Display,
) -> Result<T, ConfigError> {
    toml::from_str(text)
        .map_err(|error| build_toml_error(text, location, error.span(), error.message()))
}

/// Builds the error for the byte range `span` of `text`.
pub(super) fn build_toml_error(
    text: &str,
    location: impl Display,
    span: Option<Range<usize>>,
    message: &str,
) -> ConfigError {
    let offset = text.floor_char_boundary(span.map_or(0, |span| span.start));
    ConfigError::Toml {
        location: location.to_string(),
        line_number: text[..offset].matches('\n').count() + 1,
        message: message.to_owned(),
    }
}
