//! Finds, replaces and redacts the credentials in the settings of a server.

use super::settings::ServerSettings;
use crate::{
    config::placeholders::{find_placeholder_names, unescape_placeholders},
    model::redaction::{CredentialRule, REDACTED, replace_embedded_credentials},
};

/// The name of a command-line argument that does not follow a flag.
const POSITIONAL_ARGUMENT_NAME: &str = "argument";

impl ServerSettings {
    /// Replaces each literal credential with the result of `replace(name, credential)`.
    pub fn replace_credentials(
        &mut self,
        rule: CredentialRule,
        mut replace: impl FnMut(&str, &str) -> String,
    ) {
        for (name, value) in self.get_named_values_mut() {
            *value = if rule.matches(&name, value) && !is_flag(value) && is_literal(value) {
                replace(&name, value)
            } else {
                replace_embedded_credentials(value, rule, |credential| {
                    if is_literal(credential) {
                        replace(&name, credential)
                    } else {
                        credential.to_owned()
                    }
                })
            };
        }
    }

    /// Returns each value that may contain a credential, with its header, variable or flag name.
    pub(super) fn get_named_values_mut(&mut self) -> Vec<(String, &mut String)> {
        let mut named_values = Vec::new();
        for (name, value) in self.headers.iter_mut().chain(&mut self.env) {
            named_values.push((name.clone(), value));
        }
        if let Some(oauth) = &mut self.oauth
            && let Some(secret) = &mut oauth.client_secret
        {
            named_values.push(("client_secret".to_owned(), secret));
        }
        let mut previous_flag = None;
        for arg in &mut self.args {
            let name = previous_flag.unwrap_or_else(|| POSITIONAL_ARGUMENT_NAME.to_owned());
            previous_flag = (is_flag(arg) && !arg.contains('=')).then(|| arg.clone());
            named_values.push((name, arg));
        }
        if let Some(url) = &mut self.url {
            named_values.push(("url".to_owned(), url));
        }
        named_values
    }

    fn to_redacted(&self, rule: CredentialRule) -> Self {
        let mut redacted = self.clone();
        redacted.replace_credentials(rule, |_, _| REDACTED.into());
        redacted
    }

    /// Applies both rules, since history and pins store an unsaved server under its redacted
    /// target.
    #[must_use]
    pub fn redact_credentials(&self) -> Self {
        self.to_redacted(CredentialRule::StorageKey)
            .to_redacted(CredentialRule::Standard)
    }

    /// Redacts only the headers, for the trust prompt. If arguments were redacted, a command could
    /// conceal one by putting `--token` before it.
    #[must_use]
    pub fn redact_headers(&self) -> Self {
        Self {
            headers: self.redact_credentials().headers,
            ..self.clone()
        }
    }

    /// Returns the URL or the command line, with credentials redacted.
    pub fn format_target(&self) -> String {
        self.redact_credentials().into_target()
    }

    /// Like [`Self::format_target`], but only with the rule that stored keys depend on.
    pub(super) fn format_storage_key(&self) -> String {
        self.to_redacted(CredentialRule::StorageKey).into_target()
    }

    fn into_target(self) -> String {
        let target = self
            .url
            .unwrap_or_else(|| shell_words::join(self.command.iter().chain(&self.args)));
        unescape_placeholders(&target)
    }
}

pub(super) fn is_flag(arg: &str) -> bool {
    arg.starts_with("--")
}

fn is_literal(value: &str) -> bool {
    !value.is_empty() && find_placeholder_names(value).is_empty()
}
