//! Converts the form's input to and from a [`Draft`], which outlives the pane.

use super::{arguments::is_filled_automatically, pane::FormPane};
use crate::{
    engine::Draft,
    model::{
        Json, SharedJson,
        redaction::{REDACTED, is_credential_name},
    },
};

impl FormPane {
    /// Returns all user input, including passwords.
    pub(crate) fn to_draft(&self) -> Draft {
        let (mut arguments, issues) = self.to_arguments();
        // While the JSON editor's text is invalid, the form holds the last valid arguments.
        if self.json_editor.is_some() && !issues.is_empty() {
            (arguments, _) = self.form.to_arguments();
        }
        let mut unparsed_inputs = Vec::new();
        for issue in issues {
            reserve_list_index(&mut arguments, &issue.path);
            if let Some(input) = self.get_raw_input(&issue.path) {
                unparsed_inputs.push((issue.path, input));
            }
        }
        if self.json_editor.is_none() {
            self.remove_automatic_arguments(&mut arguments);
        }
        Draft {
            arguments,
            unparsed_inputs,
        }
    }

    fn get_raw_input(&self, value_path: &[String]) -> Option<String> {
        if let Some(editor) = &self.json_editor {
            return Some(editor.get_text());
        }
        let row = self.rows.iter().rfind(|row| row.value_path == value_path)?;
        Some(self.form.get_field(&row.path).text.clone())
    }

    /// Removes defaults and pins. They are filled in again on restore, and may differ by then.
    fn remove_automatic_arguments(&self, arguments: &mut Json) {
        for row in self.rows.iter().filter(|row| row.depth == 0) {
            let field = self.form.get_field(&row.path);
            if !field.is_modified() || is_filled_automatically(field) {
                arguments.remove(&field.name);
            }
        }
    }

    /// Returns the input that may be stored: without passwords or the connection's credentials.
    pub(crate) fn to_redacted_draft(&self) -> Draft {
        let mut draft = self.to_draft();
        draft.arguments = self.redact_arguments(&draft.arguments);
        remove_placeholders(&mut draft.arguments);
        // A password cannot be located in invalid JSON, so such input is dropped if it may have
        // one.
        if !draft.unparsed_inputs.is_empty()
            && self.schema.as_ref().is_some_and(may_declare_password)
        {
            draft
                .unparsed_inputs
                .retain(|(_, input)| !input.contains(['{', ':']));
        }
        for (_, input) in &mut draft.unparsed_inputs {
            self.metadata.redactor.redact_in_place(input);
        }
        draft
    }

    pub(crate) fn restore_draft(&mut self, draft: &Draft) {
        self.set_arguments(&draft.arguments, None);
        for (value_path, input) in &draft.unparsed_inputs {
            self.form.expand_to_path(value_path);
            if value_path.is_empty() {
                self.open_json_editor(input);
                continue;
            }
            let rows = self.form.build_rows();
            if let Some(row) = rows.iter().rfind(|row| row.value_path == *value_path)
                && self.form.get_field(&row.path).is_text_input()
            {
                self.form.set_text(&row.path, input.clone());
            }
        }
        self.refresh_rows(None);
    }

    /// Loads the arguments of a call in history. Returns `false` if some of them were redacted.
    pub(crate) fn load_recorded_arguments(&mut self, recorded_arguments: &Json) -> bool {
        let mut arguments = recorded_arguments.clone();
        remove_placeholders(&mut arguments);
        self.load_arguments(&arguments);
        !recorded_arguments.to_string().contains(REDACTED)
    }
}

/// Inserts null for the invalid list item at `value_path`, if it is one. Otherwise its input would
/// overwrite the next item on restore.
fn reserve_list_index(arguments: &mut Json, value_path: &[String]) {
    if let Some((last_segment, parent_path)) = value_path.split_last()
        && let Some(Json::Array(items)) = parent_path
            .iter()
            .try_fold(arguments, |value, segment| value.get_child_mut(segment))
    {
        let index = last_segment.parse().unwrap_or(0).min(items.len());
        items.insert(index, Json::Null);
    }
}

/// Removes the members whose value is [`REDACTED`], and empties such list items.
fn remove_placeholders(value: &mut Json) {
    match value {
        Json::String(text) if text == REDACTED => text.clear(),
        Json::Array(items) => {
            for item in items {
                remove_placeholders(item);
            }
        }
        Json::Object(members) => {
            members.retain(|(_, member)| member.as_str() != Some(REDACTED));
            for (_, member) in members {
                remove_placeholders(member);
            }
        }
        _ => {}
    }
}

/// Searches the source of `schema`, which covers every depth without resolving it.
fn may_declare_password(schema: &SharedJson) -> bool {
    let source = schema.as_json_ref().get_source();
    source.to_lowercase().contains("writeonly")
        || source
            .split('"')
            .any(|token| !token.contains(' ') && is_credential_name(token))
}
