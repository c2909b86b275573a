//! Reads the form's arguments, and sets them from pins, profiles, results and history.

use super::pane::FormPane;
use crate::{
    form::{Field, FieldControl},
    model::Json,
    schema::{ValidationIssue, coerce_value},
};

/// The origins of the values that are filled in automatically.
const PINNED_ORIGIN: &str = "pinned";
const PROFILE_ORIGIN: &str = "profile";

pub(super) fn is_filled_automatically(field: &Field) -> bool {
    matches!(
        field.origin.as_deref(),
        Some(PINNED_ORIGIN | PROFILE_ORIGIN)
    )
}

impl FormPane {
    /// Returns the arguments, and the parse errors that prevent sending them.
    pub(crate) fn to_arguments(&self) -> (Json, Vec<ValidationIssue>) {
        let (mut arguments, issues) = match self.parse_json_editor() {
            Some(Ok(arguments)) => (arguments, Vec::new()),
            Some(Err(error)) => (
                Json::default(),
                vec![ValidationIssue::new(&[], &error.to_string())],
            ),
            None => self.form.to_arguments(),
        };
        // An empty idempotency key is omitted, so that one is generated.
        if let Some(name) = &self.metadata.idempotency_argument
            && arguments.get(name).and_then(Json::as_str) == Some("")
        {
            arguments.remove(name);
        }
        (arguments, issues)
    }

    /// Sets each member of `arguments`, and records its `origin`. Other arguments are retained,
    /// including those in the JSON editor.
    pub(crate) fn set_arguments(&mut self, arguments: &Json, origin: Option<&str>) {
        self.close_json_editor_if_valid();
        self.form.save_checkpoint();
        self.issues.clear();
        self.set_members(arguments, origin);
    }

    /// Sets the profile's default values, without an undo step.
    pub(crate) fn set_default_arguments(&mut self, arguments: &Json) {
        self.set_members(arguments, Some(PROFILE_ORIGIN));
    }

    fn set_members(&mut self, arguments: &Json, origin: Option<&str>) {
        for (name, value) in arguments.get_members() {
            self.form.set_argument(name, value, origin);
        }
        self.refresh_rows(None);
    }

    /// Like [`Self::set_arguments`], but a map retains its existing entries. Returns `false` if the
    /// JSON editor stays open because its text is invalid.
    pub(crate) fn merge_arguments(&mut self, arguments: &Json, origin: &str) -> bool {
        let mut merged_arguments = arguments.clone();
        let (current_arguments, _) = self.to_arguments();
        for (name, current_map) in current_arguments.get_members() {
            if self.is_map_argument(name)
                && let Some(merged_map @ Json::Object(_)) = merged_arguments.get_child_mut(name)
            {
                for (key, value) in current_map.get_members() {
                    merged_map.set(key, value.clone());
                }
            }
        }
        self.set_arguments(&merged_arguments, Some(origin));
        self.json_editor.is_none()
    }

    fn is_map_argument(&self, name: &str) -> bool {
        let path = self.form.find_argument_path(name);
        path.is_some_and(|path| self.form.get_field(&path).spec.get_properties().is_empty())
    }

    /// Sets a pinned argument, or unsets it if `value` is `None`. Never overwrites user input.
    pub(crate) fn set_pin(&mut self, argument: &str, value: Option<&Json>) {
        let Some(path) = self.form.find_argument_path(argument) else {
            return;
        };
        let field = self.form.get_field(&path);
        if field.origin.is_none() && field.is_modified() {
            return;
        }
        match value.and_then(|value| coerce_value(&field.spec, value)) {
            Some(value) => self
                .form
                .set_argument(argument, &value, Some(PINNED_ORIGIN)),
            None if field.origin.as_deref() == Some(PINNED_ORIGIN) => self.form.unset_field(&path),
            None => return,
        }
        self.refresh_rows(None);
    }

    /// Sets the focused field to `value`. A list appends a `value` that is not an array.
    pub(crate) fn set_field_value(&mut self, value: &Json) {
        self.apply_edit(|form, path| {
            if form.get_field(path).control == FieldControl::List
                && !matches!(value, Json::Array(_))
            {
                let item_path = form.add_item(path, None);
                form.load_value(&item_path, value);
            } else {
                form.load_value(path, value);
            }
        });
    }

    /// Replaces all arguments.
    pub(crate) fn load_arguments(&mut self, arguments: &Json) {
        self.discard_json_editor();
        self.issues.clear();
        self.apply_edit(|form, _| form.load_value(&[], arguments));
    }

    pub(crate) fn reset(&mut self) {
        self.discard_json_editor();
        self.issues.clear();
        self.origins.clear();
        self.apply_edit(|form, _| form.reset());
    }

    /// Records that the arguments were sent. An idempotency key is valid for one call, so it is
    /// unset.
    pub(crate) fn mark_sent(&mut self) {
        self.issues.clear();
        self.is_edited = false;
        if let Some(name) = &self.metadata.idempotency_argument
            && let Some(path) = self.form.find_argument_path(name)
        {
            self.form.unset_field(&path);
            self.refresh_rows(None);
        }
    }
}
