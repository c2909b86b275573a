//! Settings that the command line adds to those of a server.

use super::settings::{Era, ServerSettings};
use crate::config::placeholders::{escape_placeholders, unescape_placeholders};

#[derive(Debug, Clone, Default)]
pub struct ServerOverrides {
    pub headers: Vec<(String, String)>,
    pub env: Vec<(String, String)>,
    pub timeout: Option<f64>,
    pub ca_file: Option<String>,
    pub era: Option<Era>,
    pub scopes: Vec<String>,
    /// Starts an entry from the project directory without confirmation.
    pub trust: bool,
}

impl ServerOverrides {
    /// Parses `Name: value`.
    pub fn parse_header(line: &str) -> Option<(String, String)> {
        let (name, value) = line.split_once(':')?;
        let name = name.trim();
        (!name.is_empty()).then(|| (name.to_owned(), value.trim().to_owned()))
    }
}

impl ServerSettings {
    /// Applies `overrides` literally, since the shell has already expanded them.
    pub fn apply_overrides(&mut self, overrides: &ServerOverrides) {
        self.merge_overrides(overrides, escape_placeholders);
    }

    /// Like [`Self::apply_overrides`], but a `${VAR}` that the shell did not expand, in `self` or
    /// in `overrides`, becomes a placeholder.
    pub fn apply_overrides_for_saving(&mut self, overrides: &ServerOverrides) {
        for text in self.iter_strings_mut() {
            *text = unescape_placeholders(text);
        }
        self.merge_overrides(overrides, str::to_owned);
    }

    fn merge_overrides(&mut self, overrides: &ServerOverrides, encode_value: fn(&str) -> String) {
        for (name, value) in &overrides.headers {
            self.headers
                .retain(|existing_name, _| !existing_name.eq_ignore_ascii_case(name));
            self.headers.insert(name.clone(), encode_value(value));
        }
        for (name, value) in &overrides.env {
            self.env.insert(name.clone(), encode_value(value));
        }
        self.timeout = overrides.timeout.or(self.timeout);
        self.era = overrides.era.or(self.era);
        if overrides.ca_file.is_some() {
            self.ca_file.clone_from(&overrides.ca_file);
        }
        if !overrides.scopes.is_empty() {
            self.oauth.get_or_insert_default().scopes = Some(overrides.scopes.clone());
        }
    }
}
