//! Interprets pasted text as list items, as an object, or as all arguments.

use super::{
    field::{FieldControl, FieldRole},
    state::{FieldPath, Form},
};
use crate::{
    model::Json,
    schema::{FieldType, score_mismatch, split_list},
};

impl Form {
    /// Pastes `text` as structured data at `path`. Returns the path of the last field that was
    /// filled, which is empty for the entire form, or `None` if `text` is to be inserted as text.
    pub fn paste_structure(&mut self, path: &[usize], text: &str) -> Option<FieldPath> {
        let field = self.get_field(path);
        let is_blank_item = field.role == FieldRole::Item && field.text.is_empty();
        match field.control {
            FieldControl::List => {
                let items = self.parse_pasted_items(path, text)?;
                self.append_items(path, &items)
            }
            FieldControl::Text | FieldControl::Number if is_blank_item => {
                self.paste_into_blank_item(path, text)
            }
            FieldControl::Object | FieldControl::Union => {
                self.load_value(path, &parse_object(text)?);
                Some(path.to_vec())
            }
            _ => self.paste_arguments(path, &parse_object(text)?),
        }
    }

    fn parse_pasted_items(&self, list_path: &[usize], text: &str) -> Option<Vec<Json>> {
        let item_spec = self.get_field(list_path).spec.get_item_spec()?;
        match text.parse() {
            Ok(Json::Array(items)) => Some(items),
            Ok(Json::Object(_)) if matches!(item_spec.field_type, FieldType::Text) => None,
            Ok(object @ Json::Object(_)) => Some(vec![object]),
            _ => {
                let parse_item = |input: String| match item_spec.parse_input(&input) {
                    Ok(value) => value,
                    Err(_) => Json::String(input),
                };
                Some(split_list(text).into_iter().map(parse_item).collect())
            }
        }
    }

    /// Returns the path of the last item, or `None` if `items` is empty.
    fn append_items(&mut self, list_path: &[usize], items: &[Json]) -> Option<FieldPath> {
        let mut last_path = None;
        for item in items {
            let item_path = self.add_item(list_path, None);
            self.load_value(&item_path, item);
            last_path = Some(item_path);
        }
        last_path
    }

    fn paste_into_blank_item(&mut self, item_path: &[usize], text: &str) -> Option<FieldPath> {
        let (_, list_path) = item_path.split_last()?;
        let items = self.parse_pasted_items(list_path, text)?;
        let (first_item, other_items) = items.split_first()?;
        self.load_value(item_path, first_item);
        let last_path = self.append_items(list_path, other_items);
        Some(last_path.unwrap_or_else(|| item_path.to_vec()))
    }

    fn paste_arguments(&mut self, focused_path: &[usize], object: &Json) -> Option<FieldPath> {
        if !self.is_intended_as_arguments(focused_path, object) {
            return None;
        }
        if self.is_modified() {
            for (name, value) in object.get_members() {
                self.set_argument(name, value, None);
            }
        } else {
            self.load_value(&[], object);
        }
        Some(FieldPath::new())
    }

    /// Returns whether `object` is meant to fill the form, as opposed to the focused field.
    fn is_intended_as_arguments(&self, focused_path: &[usize], object: &Json) -> bool {
        let focused_field = self.get_field(focused_path);
        let members = object.get_members();
        let mut declared_count = 0;
        let mut has_type_mismatch = false;
        for (name, value) in members {
            if let Some(path) = self.find_argument_path(name) {
                declared_count += 1;
                has_type_mismatch |= score_mismatch(&self.get_field(&path).spec, value).is_none();
            }
        }
        if declared_count == 0 || !focused_field.text.is_empty() {
            return false;
        }
        if !matches!(
            focused_field.control,
            FieldControl::Text | FieldControl::Json
        ) {
            return true;
        }
        // A string or JSON field can hold the object itself, so the evidence must be stronger: no
        // previous input, and the form's own keys with values of the declared types.
        !self.has_user_input()
            && !has_type_mismatch
            && (declared_count == members.len() || object.get(&focused_field.name).is_some())
    }

    /// Returns whether any argument was entered by the user, as opposed to filled automatically.
    fn has_user_input(&self) -> bool {
        let arguments = &self.get_field(&self.get_arguments_path()).children;
        arguments
            .iter()
            .any(|field| field.is_modified() && field.origin.is_none())
    }
}

fn parse_object(text: &str) -> Option<Json> {
    text.parse()
        .ok()
        .filter(|value| matches!(value, Json::Object(_)))
}
