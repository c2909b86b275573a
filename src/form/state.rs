//! The form's tree of fields, the edits of a single field, and the undo history.

use std::{mem, sync::Arc};

use super::{
    field::{Field, FieldControl, FieldRole, FieldState},
    field_value::ValueBuilder,
};
use crate::{
    model::{Json, SharedJson},
    schema::{FieldSpec, FieldType, Schema, ValidationIssue},
};

const MAX_UNDO_DEPTH: usize = 100;

/// The child indexes from the root to a field. A *value path* has JSON keys and indexes instead.
pub type FieldPath = Vec<usize>;

#[derive(Debug, Clone)]
pub struct Form {
    root: Field,
    hidden_names: Vec<String>,
    undo_stack: Vec<Field>,
    redo_stack: Vec<Field>,
}

impl Form {
    pub fn new(schema: Option<&SharedJson>) -> Self {
        let schema = Schema::from_arguments_schema(schema);
        let mut spec = FieldSpec::from_schema(&schema);
        // Arguments without declared properties are edited as a map.
        if matches!(spec.field_type, FieldType::Any { .. }) && spec.schema_error.is_none() {
            spec.field_type = FieldType::Object {
                properties: Vec::new(),
                additional_properties: Some(schema.create_subschema([])),
            };
        }
        let mut root = Field::new("arguments", FieldRole::Inline, Arc::new(spec));
        root.expand();
        Self {
            root,
            hidden_names: Vec::new(),
            undo_stack: Vec::new(),
            redo_stack: Vec::new(),
        }
    }

    /// Omits the top-level fields in `names` from the rows while they are unmodified.
    pub fn hide_fields(&mut self, names: &[String]) {
        self.hidden_names = names.to_vec();
    }

    pub(super) fn is_argument_hidden(&self, field: &Field) -> bool {
        self.hidden_names.contains(&field.name) && !field.is_modified()
    }

    pub fn get_field(&self, path: &[usize]) -> &Field {
        path.iter()
            .fold(&self.root, |field, index| &field.children[*index])
    }

    pub(super) fn get_field_mut(&mut self, path: &[usize]) -> &mut Field {
        path.iter()
            .fold(&mut self.root, |field, index| &mut field.children[*index])
    }

    /// Marks the field at `path` as set and returns it. Its ancestors stop being null or unset.
    pub(super) fn begin_edit(&mut self, path: &[usize]) -> &mut Field {
        let mut field = &mut self.root;
        for index in path {
            if field.state != FieldState::Set {
                field.state = FieldState::Unmodified;
            }
            field.origin = None;
            field = &mut field.children[*index];
        }
        field.state = FieldState::Set;
        field.origin = None;
        field
    }

    /// Returns the arguments, and an issue for each field whose input cannot be parsed.
    pub fn to_arguments(&self) -> (Json, Vec<ValidationIssue>) {
        let mut builder = ValueBuilder::default();
        let arguments = builder.build_value(&self.root).unwrap_or_default();
        (arguments, builder.issues)
    }

    pub fn is_modified(&self) -> bool {
        self.root.is_modified()
    }

    /// Saves the state that the next [`Self::undo`] restores.
    pub fn save_checkpoint(&mut self) {
        if self.undo_stack.len() == MAX_UNDO_DEPTH {
            self.undo_stack.remove(0);
        }
        self.undo_stack.push(self.root.clone());
        self.redo_stack.clear();
    }

    /// Returns `false` if there is nothing to undo.
    pub fn undo(&mut self) -> bool {
        let Some(previous_root) = self.undo_stack.pop() else {
            return false;
        };
        self.redo_stack
            .push(mem::replace(&mut self.root, previous_root));
        true
    }

    /// Returns `false` if there is nothing to redo.
    pub fn redo(&mut self) -> bool {
        let Some(next_root) = self.redo_stack.pop() else {
            return false;
        };
        self.undo_stack
            .push(mem::replace(&mut self.root, next_root));
        true
    }

    /// Sets the field at `path` to `value`. An empty `path` replaces all arguments.
    pub fn load_value(&mut self, path: &[usize], value: &Json) {
        self.begin_edit(path).load_value(value);
    }

    /// Sets the top-level argument `name`, and records the `origin` of its value.
    pub fn set_argument(&mut self, name: &str, value: &Json, origin: Option<&str>) {
        if self.find_argument_path(name).is_none() {
            self.add_undeclared_argument(name, value);
        }
        if let Some(path) = self.find_argument_path(name) {
            self.load_value(&path, value);
            self.get_field_mut(&path).origin = origin.map(Into::into);
        }
    }

    fn add_undeclared_argument(&mut self, name: &str, value: &Json) {
        let arguments_path = self.get_arguments_path();
        if self.get_field(&arguments_path).control == FieldControl::Object {
            self.add_item(&arguments_path, Some(name));
        } else {
            let (mut arguments, _) = self.to_arguments();
            arguments.set(name, value.clone());
            self.load_value(&[], &arguments);
        }
    }

    /// Returns the path of the arguments object, which is the selected branch if the root is a
    /// union.
    pub(super) fn get_arguments_path(&self) -> FieldPath {
        let mut path = Vec::new();
        let mut field = &self.root;
        while field.control == FieldControl::Union
            && let Some(branch) = field.children.first()
        {
            path.push(0);
            field = branch;
        }
        path
    }

    pub fn find_argument_path(&self, name: &str) -> Option<FieldPath> {
        let mut path = self.get_arguments_path();
        let index = self.get_field(&path).find_child_index(name)?;
        path.push(index);
        Some(path)
    }

    /// Stores `input` that matches none of a field's choices. It is displayed and fails validation.
    pub fn set_invalid_choice(&mut self, path: &[usize], input: String) {
        let field = self.begin_edit(path);
        field.choice_index = None;
        field.text = input;
    }

    pub fn set_text(&mut self, path: &[usize], text: String) {
        let field = self.begin_edit(path);
        // Empty input is a value only for a string.
        if text.is_empty() && field.control != FieldControl::Text {
            field.state = FieldState::Unmodified;
        }
        field.text = text;
    }

    /// Selects a value of a choice, or a branch of a union.
    pub fn select_choice(&mut self, path: &[usize], choice_index: usize) {
        let field = self.begin_edit(path);
        if field.control == FieldControl::Union {
            field.select_branch(choice_index);
            field.expand();
        } else {
            field.choice_index = Some(choice_index);
            field.text.clear();
        }
    }

    /// Sets a field to null. Its input is retained, and applies again when the field is next
    /// edited.
    pub fn set_null(&mut self, path: &[usize]) {
        self.begin_edit(path).state = FieldState::Null;
    }

    /// Sets a field to its empty value: `""`, `0`, `[]`, `{}`, its first choice or its constant.
    pub fn set_empty(&mut self, path: &[usize]) {
        let field = self.begin_edit(path);
        field.reset_to(FieldState::Set);
        field.expand();
        match field.control {
            FieldControl::Choice => field.choice_index = Some(0),
            FieldControl::Number => field.text = "0".into(),
            FieldControl::Json => field.text = "{}".into(),
            _ => {}
        }
    }

    /// Omits a field from the arguments. A list item or a map entry is removed.
    pub fn unset_field(&mut self, path: &[usize]) {
        match (self.get_field(path).role, path.split_last()) {
            (FieldRole::Item | FieldRole::MapEntry, Some((index, parent_path))) => {
                let parent = self.get_field_mut(parent_path);
                parent.children.remove(*index);
                if parent.state == FieldState::Set
                    && !parent.children.iter().any(Field::is_modified)
                {
                    parent.state = FieldState::Unmodified;
                }
            }
            (FieldRole::Inline, Some((_, parent_path))) => self.unset_field(parent_path),
            _ => {
                let field = self.get_field_mut(path);
                let was_expanded = field.is_expanded;
                field.reset_to(FieldState::Unset);
                if was_expanded {
                    field.expand();
                }
            }
        }
    }

    pub fn reset(&mut self) {
        self.root.reset_to(FieldState::Unmodified);
        self.root.expand();
    }

    /// Shows the children of a field. A null field has none to show, so it stops being null.
    pub fn expand_field(&mut self, path: &[usize]) {
        let field = self.get_field_mut(path);
        field.expand();
        if field.state == FieldState::Null {
            field.state = FieldState::Unmodified;
        }
    }

    pub fn collapse_field(&mut self, path: &[usize]) {
        self.get_field_mut(path).is_expanded = false;
    }

    /// Expands every field along `value_path`, so that an issue at that path has a row.
    pub fn expand_to_path(&mut self, value_path: &[String]) {
        let mut field = &mut self.root;
        let mut segments = value_path.iter();
        loop {
            field.build_children();
            field.is_expanded = true;
            let child_index = match field.control {
                FieldControl::Union => Some(0),
                FieldControl::List => segments.next().and_then(|segment| segment.parse().ok()),
                _ => segments
                    .next()
                    .and_then(|segment| field.find_child_index(segment)),
            };
            let Some(child) = child_index.and_then(|index| field.children.get_mut(index)) else {
                return;
            };
            field = child;
        }
    }
}
