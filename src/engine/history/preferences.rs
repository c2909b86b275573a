//! The preferences that history stores for each server name.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{
    engine::{call::ConfirmationPolicy, handle::Engine},
    model::{Json, RequestKind, json::as_text},
    profile::PinUpdate,
    store::{Pin, PreferenceKind},
};

/// The unsent content of a form.
#[derive(Debug, Clone, PartialEq, Default, Serialize, Deserialize)]
pub struct Draft {
    #[serde(rename = "arguments", with = "as_text")]
    pub arguments: Json,
    /// Input that does not parse yet, by field path. The empty path is the JSON editor.
    #[serde(rename = "unparsed")]
    pub unparsed_inputs: Vec<(Vec<String>, String)>,
}

#[derive(Debug, Clone, Default)]
pub struct ServerPreferences {
    /// By argument name.
    pub pins: BTreeMap<String, Pin>,
    /// By [`Self::build_draft_key`].
    pub drafts: BTreeMap<String, Draft>,
    /// How often a column's values were used for a tool's argument, by [`Self::build_use_key`].
    pub use_counts: BTreeMap<String, u32>,
    /// The tools with unknown side effects that the user has exempted from confirmation.
    pub skip_confirmation: BTreeMap<String, bool>,
}

impl ServerPreferences {
    pub fn build_draft_key(kind: RequestKind, name: &str) -> String {
        format!("{} {name}", kind.as_str())
    }

    pub fn build_use_key(column: &str, tool: &str, argument: &str) -> String {
        format!("{column} {tool} {argument}")
    }

    /// Returns the workbench's confirmation policy for `tool`.
    pub fn get_confirmation_policy(&self, tool: &str) -> ConfirmationPolicy {
        if self.skip_confirmation.contains_key(tool) {
            ConfirmationPolicy::DestructiveOnly
        } else {
            ConfirmationPolicy::DestructiveOrUnknown
        }
    }
}

impl Engine {
    /// Returns empty preferences if history is disabled or cannot be read.
    pub async fn load_preferences(&self, server_name: &str) -> ServerPreferences {
        let server_name = server_name.to_owned();
        let preferences = self.context.query_store(move |database| {
            Ok(ServerPreferences {
                pins: database.load_preferences(&server_name, PreferenceKind::Pin)?,
                drafts: database.load_preferences(&server_name, PreferenceKind::Draft)?,
                use_counts: database.load_preferences(&server_name, PreferenceKind::UseCount)?,
                skip_confirmation: database
                    .load_preferences(&server_name, PreferenceKind::SkipConfirmation)?,
            })
        });
        preferences.await.unwrap_or_default()
    }

    /// Stores a pin, or removes it if `pin` is `None`.
    pub fn set_pin(&self, server_name: &str, argument: &str, pin: Option<Pin>) {
        self.set_preference(server_name, PreferenceKind::Pin, argument, pin);
    }

    /// Replaces or removes the pin that `update` applies to, in `preferences` and in history.
    /// Returns `false` if it applies to none.
    pub fn apply_pin_update(
        &self,
        server_name: &str,
        preferences: &mut ServerPreferences,
        update: &PinUpdate,
    ) -> bool {
        let pins = &mut preferences.pins;
        if !pins
            .get(&update.argument)
            .is_some_and(|pin| update.applies_to(&pin.value))
        {
            return false;
        }
        let new_pin = update.new_value.clone().map(Pin::from);
        match &new_pin {
            Some(pin) => pins.insert(update.argument.clone(), pin.clone()),
            None => pins.remove(&update.argument),
        };
        self.set_pin(server_name, &update.argument, new_pin);
        true
    }

    /// Sets the confirmation policy for `tool`, in `preferences` and in history.
    pub fn set_confirmation_policy(
        &self,
        server_name: &str,
        preferences: &mut ServerPreferences,
        tool: &str,
        policy: ConfirmationPolicy,
    ) {
        let is_skipped = policy == ConfirmationPolicy::DestructiveOnly;
        if is_skipped {
            preferences.skip_confirmation.insert(tool.to_owned(), true);
        } else {
            preferences.skip_confirmation.remove(tool);
        }
        self.set_preference(
            server_name,
            PreferenceKind::SkipConfirmation,
            tool,
            is_skipped.then_some(true),
        );
    }

    /// Stores a draft, or removes it if `draft` is `None`.
    pub fn set_draft(&self, server_name: &str, key: &str, draft: Option<Draft>) {
        self.set_preference(server_name, PreferenceKind::Draft, key, draft);
    }

    pub fn set_use_count(&self, server_name: &str, key: &str, count: u32) {
        self.set_preference(server_name, PreferenceKind::UseCount, key, Some(count));
    }

    fn set_preference(
        &self,
        server_name: &str,
        kind: PreferenceKind,
        key: &str,
        value: Option<impl Serialize + Send + 'static>,
    ) {
        let server_name = server_name.to_owned();
        let key = key.to_owned();
        self.context.write_to_store(move |database| {
            database.set_preference(&server_name, kind, &key, value)
        });
    }
}
