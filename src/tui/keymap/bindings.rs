//! The effective key bindings: the defaults of the action table, overridden by `[keys]`.

use std::collections::BTreeMap;

use super::chord::{KeyChord, ParseKeyError};
use crate::{
    config::KeyBindings,
    model::identifier,
    tui::action::{Action, ActionBinding, BINDINGS, KeyContext},
};

/// An invalid entry under `[keys]` in the config.
#[derive(Debug, thiserror::Error)]
pub enum KeymapError {
    #[error("[keys] {name}: there is no such action.{suggestions}")]
    UnknownAction { name: String, suggestions: String },
    #[error("[keys] {name}: {source}")]
    InvalidKey {
        name: &'static str,
        source: ParseKeyError,
    },
    #[error(
        "[keys] {name}: {key} is needed for text input in forms; add a modifier, as in ctrl-{key}"
    )]
    MissingModifier { name: &'static str, key: KeyChord },
}

#[derive(Debug)]
pub(crate) struct Keymap {
    /// Parallel to [`BINDINGS`].
    keys_by_action: Vec<Vec<KeyChord>>,
}

impl Default for Keymap {
    fn default() -> Self {
        let parse_default_keys = |binding: &ActionBinding| {
            let names = binding.default_keys.iter();
            names
                .map(|name| name.parse().expect("default key names are valid"))
                .collect()
        };
        Self {
            keys_by_action: BINDINGS.iter().map(parse_default_keys).collect(),
        }
    }
}

impl Keymap {
    /// Creates the default keymap with `overrides`, which maps action names to keys, applied.
    pub(crate) fn new(overrides: &BTreeMap<String, KeyBindings>) -> Result<Self, KeymapError> {
        let mut keymap = Self::default();
        for (name, configured_keys) in overrides {
            let binding = find_binding(name)?;
            keymap.rebind_action(binding, parse_keys(binding, configured_keys)?);
        }
        Ok(keymap)
    }

    /// Binds `keys` to an action, and unbinds them from every action that could shadow it.
    fn rebind_action(&mut self, binding: &ActionBinding, keys: Vec<KeyChord>) {
        for (other_binding, other_keys) in BINDINGS.iter().zip(&mut self.keys_by_action) {
            if can_shadow(other_binding.context, binding.context) {
                other_keys.retain(|key| !keys.contains(key));
            }
        }
        self.keys_by_action[binding.action as usize] = keys;
    }

    fn get_keys(&self, action: Action) -> &[KeyChord] {
        &self.keys_by_action[action as usize]
    }

    /// Finds the action of `key` in the first of `contexts` that binds it.
    pub(crate) fn find_action(&self, contexts: &[KeyContext], key: KeyChord) -> Option<Action> {
        contexts.iter().find_map(|context| {
            BINDINGS
                .iter()
                .filter(|binding| binding.context == *context)
                .map(|binding| binding.action)
                .find(|action| self.get_keys(*action).contains(&key))
        })
    }

    /// Returns the label of the first key of `action`, or of the palette if `action` has no key.
    pub(crate) fn get_key_label(&self, action: Action) -> String {
        self.get_keys(action)
            .first()
            .or(self.get_keys(Action::Palette).first())
            .map_or_default(KeyChord::to_string)
    }

    pub(crate) fn get_key_labels(&self, action: Action) -> Vec<String> {
        self.get_keys(action)
            .iter()
            .map(KeyChord::to_string)
            .collect()
    }
}

fn find_binding(name: &str) -> Result<&'static ActionBinding, KeymapError> {
    let binding = BINDINGS.iter().find(|binding| binding.name == name);
    binding.ok_or_else(|| KeymapError::UnknownAction {
        name: name.to_owned(),
        suggestions: identifier::format_suggestions(
            name,
            BINDINGS.iter().map(|binding| binding.name),
        ),
    })
}

fn parse_keys(
    binding: &ActionBinding,
    configured_keys: &KeyBindings,
) -> Result<Vec<KeyChord>, KeymapError> {
    let name = binding.name;
    let applies_in_forms = matches!(
        binding.context,
        KeyContext::Global | KeyContext::Form | KeyContext::Interaction
    );
    let mut keys = Vec::new();
    for key_name in configured_keys.get_key_names() {
        let key: KeyChord = key_name
            .parse()
            .map_err(|source| KeymapError::InvalidKey { name, source })?;
        if applies_in_forms && key.as_typed_character().is_some() {
            return Err(KeymapError::MissingModifier { name, key });
        }
        keys.push(key);
    }
    Ok(keys)
}

/// Returns whether a binding in `context` can receive a key before one in `shadowed_context`.
fn can_shadow(context: KeyContext, shadowed_context: KeyContext) -> bool {
    let is_in_result_pane = |context| {
        matches!(
            context,
            KeyContext::Call | KeyContext::Result | KeyContext::Table | KeyContext::Tree
        )
    };
    match shadowed_context {
        KeyContext::Global => true,
        KeyContext::Navigation => context != KeyContext::Form,
        _ if is_in_result_pane(shadowed_context) => is_in_result_pane(context),
        _ => context == shadowed_context,
    }
}

#[cfg(test)]
mod tests {
    use std::assert_matches;

    use super::*;

    fn build_keymap(action_name: &str, key_name: &str) -> Result<Keymap, KeymapError> {
        Keymap::new(&[(action_name.to_owned(), KeyBindings::Single(key_name.into()))].into())
    }

    #[test]
    fn default_keys_are_unique_within_each_context() {
        let keymap = Keymap::default();
        for binding in BINDINGS {
            for key in keymap.get_keys(binding.action) {
                assert_eq!(
                    keymap.find_action(&[binding.context], *key),
                    Some(binding.action)
                );
            }
        }
    }

    #[test]
    fn rebinding_a_key_unbinds_its_previous_action() {
        let keymap = build_keymap("copy", "s").unwrap();
        let contexts = [KeyContext::Table, KeyContext::Result];
        assert_eq!(
            keymap.find_action(&contexts, "s".parse().unwrap()),
            Some(Action::Copy)
        );
        assert_eq!(
            keymap.find_action(&[KeyContext::Result], "y".parse().unwrap()),
            None
        );
    }

    #[test]
    fn key_name_accepts_the_displayed_syntax() {
        let keymap = build_keymap("run", "Ctrl+E").unwrap();
        assert_eq!(keymap.get_key_label(Action::SubmitForm), "Ctrl+E");
    }

    #[test]
    fn invalid_binding_reports_its_cause() {
        assert_matches!(
            build_keymap("run", "r"),
            Err(KeymapError::MissingModifier { name: "run", key }) if key.to_string() == "r"
        );
        let error = build_keymap("run", "hyper-x").unwrap_err();
        assert_eq!(error.to_string(), "[keys] run: hyper-x is not a key");
        assert_matches!(
            build_keymap("frequency", "x"),
            Err(KeymapError::UnknownAction { suggestions, .. }) if suggestions.contains("frequencies")
        );
    }
}
