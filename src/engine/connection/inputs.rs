//! Resolves `${input:ID}` values from a variable, the credential store or a prompt, in that order.

use std::{collections::HashMap, sync::atomic::Ordering};

use regex::Regex;

use super::{error::SignInError, state::Connection};
use crate::{
    config::{InputDefinition, ServerEntry, ServerSettings, ServerSource},
    engine::interaction::InteractionKind,
    model::identifier,
    platform::CredentialStoreError,
};

/// Returns an input's key in the credential store. It includes the server's target, so that
/// another entry with the same name cannot read the value.
pub(in crate::engine) fn build_input_key(entry: &ServerEntry, input_id: &str) -> String {
    let project_file = match &entry.source {
        ServerSource::Project { file, .. } => file.to_string_lossy(),
        _ => "".into(),
    };
    format!(
        "input {project_file}{} {} {input_id}",
        entry.name,
        entry.get_storage_key()
    )
}

fn compile_pattern(input: &InputDefinition) -> Result<Option<Regex>, SignInError> {
    let pattern = input.pattern.as_deref().map(Regex::new).transpose();
    pattern.map_err(|source| SignInError::InvalidPattern {
        prompt: input.prompt.clone(),
        source,
    })
}

fn validate_input(
    value: &str,
    prompt: &str,
    pattern: Option<&Regex>,
) -> Result<String, SignInError> {
    if let Some(pattern) = pattern
        && !pattern.is_match(value)
    {
        return Err(SignInError::InputMismatch {
            prompt: prompt.to_owned(),
            pattern: pattern.to_string(),
        });
    }
    if value.is_empty() {
        return Err(SignInError::EmptyInput {
            prompt: prompt.to_owned(),
        });
    }
    Ok(value.to_owned())
}

impl Connection {
    pub(super) fn get_required_inputs(&self) -> Vec<(String, InputDefinition)> {
        self.entry
            .settings
            .as_ref()
            .map_or_default(ServerSettings::get_required_inputs)
    }

    /// Returns the value of each required input by id, and prompts for those that are missing.
    pub(super) async fn resolve_inputs(&self) -> Result<HashMap<String, String>, SignInError> {
        let mut values = HashMap::new();
        for (input_id, input) in self.get_required_inputs() {
            let value = self.resolve_input(&input_id, &input).await?;
            values.insert(input_id, value);
        }
        Ok(values)
    }

    async fn resolve_input(
        &self,
        input_id: &str,
        input: &InputDefinition,
    ) -> Result<String, SignInError> {
        let options = &self.engine_context.options;
        let pattern = compile_pattern(input)?;
        let variable = self.build_input_variable(input_id);
        if let Some(value) = options.environment.get_variable(&variable) {
            return validate_input(value, &input.prompt, pattern.as_ref());
        }
        let stored_value = self.load_stored_input(input_id).await?;
        let needs_prompt = stored_value.is_none() || self.auth.force_login.load(Ordering::Relaxed);
        let reply = if needs_prompt && options.can_sign_in {
            self.request_text(InteractionKind::Input(input.clone()))
                .await
        } else {
            None
        };
        let value = match (reply.as_deref().map(str::trim), stored_value) {
            // An empty reply keeps the stored value.
            (None | Some(""), Some(stored_value)) => return Ok(stored_value),
            (Some(reply), _) => validate_input(reply, &input.prompt, pattern.as_ref())?,
            (None, None) => {
                return Err(SignInError::InputRequired {
                    prompt: input.prompt.clone(),
                    login_command: self.format_login_command(&[]),
                    variable,
                });
            }
        };
        self.store_input(input_id, value.clone())
            .await
            .map_err(|source| SignInError::InputNotStored {
                prompt: input.prompt.clone(),
                source,
            })?;
        Ok(value)
    }

    /// Returns the values that are available without a prompt, by input id.
    pub(super) async fn load_available_inputs(
        &self,
    ) -> Result<HashMap<String, String>, CredentialStoreError> {
        let environment = &self.engine_context.options.environment;
        let mut values = HashMap::new();
        for (input_id, _) in self.get_required_inputs() {
            let stored_value = self.load_stored_input(&input_id).await?;
            let provided_value = environment.get_variable(&self.build_input_variable(&input_id));
            if let Some(value) = provided_value.map(String::from).or(stored_value) {
                values.insert(input_id, value);
            }
        }
        Ok(values)
    }

    /// Removes the inputs from the credential store, and returns whether it had any.
    pub(super) async fn remove_stored_inputs(&self) -> Result<bool, CredentialStoreError> {
        let mut has_removed = false;
        for (input_id, _) in self.get_required_inputs() {
            let key = build_input_key(&self.entry, &input_id);
            has_removed |= self
                .engine_context
                .credential_store
                .run_blocking(move |store| store.remove_credential(&key))
                .await?;
        }
        Ok(has_removed)
    }

    async fn load_stored_input(
        &self,
        input_id: &str,
    ) -> Result<Option<String>, CredentialStoreError> {
        let key = build_input_key(&self.entry, input_id);
        self.engine_context
            .credential_store
            .run_blocking(move |store| store.get_credential(&key))
            .await
    }

    async fn store_input(&self, input_id: &str, value: String) -> Result<(), CredentialStoreError> {
        let key = build_input_key(&self.entry, input_id);
        self.engine_context
            .credential_store
            .run_blocking(move |store| store.set_credential(&key, &value))
            .await
    }

    /// Returns the name of the variable that provides an input: `MCPDESK_<SERVER>_<ID>`.
    fn build_input_variable(&self, input_id: &str) -> String {
        let name = format!("mcpdesk {} {input_id}", self.entry.name.to_lowercase());
        identifier::split_words(&name).join("_").to_uppercase()
    }
}
