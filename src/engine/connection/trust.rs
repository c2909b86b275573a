//! Requires the user's trust before running a server that a project file defines.

use super::{error::ConnectError, state::Connection};
use crate::{
    config::{ServerSettings, ServerSource},
    engine::interaction::{InteractionKind, InteractionReply},
    platform::MarkerFiles,
};

fn format_settings(settings: &ServerSettings) -> String {
    toml::to_string(settings).expect("settings serialize as TOML")
}

/// Describes the settings for review, with header values redacted.
fn describe_settings(settings: &ServerSettings) -> String {
    let mut variables = settings.get_variable_names().join(", ");
    if variables.is_empty() {
        variables.push_str("none");
    }
    format!(
        "{}\nVariables that it reads: {variables}",
        format_settings(&settings.redact_headers())
    )
}

impl Connection {
    /// Asks the user to trust a project's entry, unless these exact settings were trusted before.
    pub(super) async fn check_trust(&self) -> Result<(), ConnectError> {
        let ServerSource::Project { file, .. } = &self.entry.source else {
            return Ok(());
        };
        // Invalid settings fail to resolve, so nothing runs.
        let Some(settings) = &self.configured_settings else {
            return Ok(());
        };
        let environment = &self.engine_context.options.environment;
        // A relative command is a different program in another working directory.
        let marker_key = format!(
            "{}\n{}\n{}",
            environment.cwd.display(),
            file.display(),
            format_settings(settings)
        );
        let markers = MarkerFiles::new(environment.get_data_directory().join("trusted"));
        if self.overrides.trust || markers.has_marker(&marker_key) {
            return Ok(());
        }
        let origin = self.entry.describe_source(environment);
        let kind = InteractionKind::Trust {
            origin: origin.clone(),
            entry: describe_settings(settings),
        };
        if self.request_interaction(kind).await != Some(InteractionReply::Yes) {
            return Err(ConnectError::NotTrusted {
                server_name: self.entry.name.trim().to_owned(),
                origin,
            });
        }
        markers
            .add_marker(&marker_key)
            .map_err(ConnectError::TrustNotStored)
    }
}
