//! One node of a form's tree: its input, its children, and the loading of a value into it.

use std::sync::Arc;

use crate::{
    model::Json,
    schema::{FieldSpec, FieldType, SchemaProperty, find_best_branch},
};

/// The maximum number of fields that one expansion creates.
const MAX_EXPANDED_FIELDS: usize = 60;
/// The depths to which optional objects, other fields and union branches expand automatically.
const MAX_OPTIONAL_DEPTH: usize = 1;
const MAX_REQUIRED_DEPTH: usize = 8;
const MAX_INLINE_DEPTH: usize = 32;
/// A JSON value that is longer than this is loaded with indentation.
const MAX_COMPACT_JSON_BYTES: usize = 60;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FieldState {
    /// Omitted if the field is optional. A required field has its default or its empty value.
    Unmodified,
    /// Omitted, even if the field is required.
    Unset,
    Null,
    Set,
}

/// The relation of a field to its parent.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FieldRole {
    Required,
    Optional,
    /// An entry of a map, or a key that the schema does not declare.
    MapEntry,
    Item,
    TupleItem,
    /// The selected branch of a union, or the root of the form.
    Inline,
}

/// The widget that edits a field.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FieldControl {
    Text,
    Number,
    /// Edits an untyped value, or a loaded value that does not match its schema.
    Json,
    Choice,
    Const,
    Object,
    List,
    Union,
}

impl From<&FieldType> for FieldControl {
    fn from(field_type: &FieldType) -> Self {
        match field_type {
            FieldType::Text => Self::Text,
            FieldType::Number { .. } => Self::Number,
            FieldType::Choice(_) => Self::Choice,
            FieldType::Const(_) => Self::Const,
            FieldType::Object { .. } => Self::Object,
            FieldType::List { .. } => Self::List,
            FieldType::Union(_) => Self::Union,
            FieldType::Any { .. } => Self::Json,
        }
    }
}

#[derive(Debug, Clone)]
pub struct Field {
    pub name: String,
    pub role: FieldRole,
    pub spec: Arc<FieldSpec>,
    pub state: FieldState,
    pub control: FieldControl,
    /// The unparsed input.
    pub text: String,
    /// The selected value of a choice, or the selected branch of a union.
    pub choice_index: Option<usize>,
    /// An object's members, a list's items, or a union's selected branch. Built on demand.
    pub children: Vec<Field>,
    pub is_expanded: bool,
    /// The source of a value that the user did not enter, such as a pin.
    pub origin: Option<String>,
    /// The sort key among its siblings in the arguments, which is independent of the row order.
    pub(super) output_order: usize,
    /// The previously selected branches of a union by index, which retain their input.
    inactive_branches: Vec<(usize, Field)>,
}

impl Field {
    pub(super) fn new(name: &str, role: FieldRole, spec: Arc<FieldSpec>) -> Self {
        Self {
            name: name.to_owned(),
            role,
            control: FieldControl::from(&spec.field_type),
            spec,
            state: FieldState::Unmodified,
            text: String::new(),
            choice_index: None,
            children: Vec::new(),
            is_expanded: false,
            origin: None,
            output_order: 0,
            inactive_branches: Vec::new(),
        }
    }

    /// Discards the input and the children, and enters `state`.
    pub(super) fn reset_to(&mut self, state: FieldState) {
        *self = Self {
            state,
            output_order: self.output_order,
            ..Self::new(&self.name, self.role, self.spec.clone())
        };
    }

    pub fn is_text_input(&self) -> bool {
        matches!(
            self.control,
            FieldControl::Text | FieldControl::Number | FieldControl::Json
        )
    }

    pub fn is_group(&self) -> bool {
        matches!(self.control, FieldControl::Object | FieldControl::List)
    }

    /// Returns whether this field or a descendant has input.
    pub fn is_modified(&self) -> bool {
        matches!(self.state, FieldState::Set | FieldState::Null)
            || self.children.iter().any(Self::is_modified)
    }

    /// Returns whether this field is included in the arguments, provided that its parent is.
    pub fn is_present(&self) -> bool {
        let is_optional = matches!(self.role, FieldRole::Optional | FieldRole::TupleItem);
        self.is_modified() || (self.state == FieldState::Unmodified && !is_optional)
    }

    pub(super) fn find_child_index(&self, name: &str) -> Option<usize> {
        self.children.iter().position(|child| child.name == name)
    }

    /// Appends an empty child, and returns its index.
    pub(super) fn push_child(&mut self, segment: &str, role: FieldRole) -> usize {
        let spec = match self.children.last() {
            // The items of a list share one spec.
            Some(sibling) if role == FieldRole::Item && sibling.role == role => {
                sibling.spec.clone()
            }
            _ => {
                let schema = self.spec.get_child_schema(segment);
                Arc::new(FieldSpec::from_named_schema(segment, &schema))
            }
        };
        self.children.push(Self {
            output_order: usize::MAX,
            ..Self::new(segment, role, spec)
        });
        self.children.len() - 1
    }

    /// Creates the children that the schema declares, unless the field already has children.
    pub(super) fn build_children(&mut self) {
        if !self.children.is_empty() {
            return;
        }
        let spec = self.spec.clone();
        match (&spec.field_type, self.control) {
            (FieldType::Object { properties, .. }, FieldControl::Object) => {
                for (index, property) in properties.iter().enumerate() {
                    self.children
                        .push(self.create_property_field(property, index));
                }
                self.children
                    .sort_by_key(|child| child.role != FieldRole::Required);
            }
            (FieldType::List { tuple_items, .. }, FieldControl::List) => {
                for index in 0..tuple_items.len() {
                    self.push_child(&index.to_string(), FieldRole::TupleItem);
                }
            }
            (FieldType::Union(_), FieldControl::Union) => self.select_branch(0),
            _ => {}
        }
    }

    fn create_property_field(&self, property: &SchemaProperty, output_order: usize) -> Self {
        let spec = FieldSpec::from_named_schema(&property.name, &property.schema);
        // The discriminator of a union's branch is sent even if the schema does not require it.
        let is_branch = self.role == FieldRole::Inline && self.name.is_empty();
        let is_discriminator = is_branch && matches!(spec.field_type, FieldType::Const(_));
        let role = if property.is_required || is_discriminator {
            FieldRole::Required
        } else {
            FieldRole::Optional
        };
        let mut field = Self {
            output_order,
            ..Self::new(&property.name, role, Arc::new(spec))
        };
        field.load_default();
        field
    }

    /// Loads the default of a required scalar field, and leaves the field unmodified.
    fn load_default(&mut self) {
        let is_scalar = matches!(
            self.control,
            FieldControl::Text | FieldControl::Number | FieldControl::Choice
        );
        if is_scalar
            && self.role == FieldRole::Required
            && let Some(default) = self.spec.default.clone()
            && default != Json::Null
        {
            self.load_value(&default);
            self.state = FieldState::Unmodified;
        }
    }

    /// Expands this field and a bounded number of descendants, since a schema can be recursive.
    pub(super) fn expand(&mut self) {
        let mut remaining_field_count = MAX_EXPANDED_FIELDS;
        self.expand_within_budget(&mut remaining_field_count, 0);
    }

    fn expand_within_budget(&mut self, remaining_field_count: &mut usize, depth: usize) {
        self.build_children();
        self.is_expanded = true;
        *remaining_field_count = remaining_field_count.saturating_sub(self.children.len());
        for child in &mut self.children {
            if child.should_expand(*remaining_field_count, depth) {
                child.expand_within_budget(remaining_field_count, depth + 1);
            }
        }
    }

    fn should_expand(&self, remaining_field_count: usize, parent_depth: usize) -> bool {
        if self.role == FieldRole::Inline && parent_depth < MAX_INLINE_DEPTH {
            return true;
        }
        let max_depth = if self.role == FieldRole::Optional && self.control == FieldControl::Object
        {
            MAX_OPTIONAL_DEPTH
        } else {
            MAX_REQUIRED_DEPTH
        };
        parent_depth < max_depth
            && remaining_field_count > 0
            && self.spec.get_properties().len() <= remaining_field_count
    }

    /// Selects a branch of a union, and restores the input that the branch had before.
    pub(super) fn select_branch(&mut self, branch_index: usize) {
        let FieldType::Union(branches) = &self.spec.field_type else {
            return;
        };
        if let Some(previous_branch) = self.choice_index.zip(self.children.pop()) {
            self.inactive_branches.push(previous_branch);
        }
        let retained_branch = self
            .inactive_branches
            .extract_if(.., |(index, _)| *index == branch_index)
            .next();
        let branch = if let Some((_, branch)) = retained_branch {
            branch
        } else {
            let spec = FieldSpec::from_schema(&branches[branch_index].schema);
            Self::new("", FieldRole::Inline, Arc::new(spec))
        };
        self.children = vec![branch];
        self.choice_index = Some(branch_index);
    }

    /// Replaces the input with `value`, such that `build_value` returns exactly `value`.
    pub(super) fn load_value(&mut self, value: &Json) {
        if *value == Json::Null {
            self.reset_to(FieldState::Null);
            return;
        }
        self.reset_to(FieldState::Set);
        self.is_expanded = true;
        let spec = self.spec.clone();
        match (&spec.field_type, value) {
            (FieldType::Text, Json::String(text))
            | (FieldType::Number { .. }, Json::Number(text)) => self.text.clone_from(text),
            (FieldType::Const(constant), _) if constant == value => {}
            (FieldType::Choice(choices), _)
                if let Some(index) = choices.iter().position(|choice| choice.value == *value) =>
            {
                self.choice_index = Some(index);
            }
            (FieldType::Object { .. }, Json::Object(members)) => self.load_members(members),
            (FieldType::List { .. }, Json::Array(items)) => self.load_items(items),
            (FieldType::Union(_), _) if let Some((index, _)) = find_best_branch(&spec, value) => {
                self.select_branch(index);
                self.children[0].load_value(value);
            }
            _ => self.load_as_json(value),
        }
    }

    /// Preserves the order of `members`, including unknown and duplicate keys.
    fn load_members(&mut self, members: &[(String, Json)]) {
        self.build_children();
        for child in &mut self.children {
            child.reset_to(FieldState::Unset);
            child.output_order += members.len();
        }
        let declared_count = self.children.len();
        for (output_order, (key, member)) in members.iter().enumerate() {
            let declared_index = self.children[..declared_count]
                .iter()
                .position(|child| child.name == *key && !child.is_modified());
            let index = match declared_index {
                Some(index) => index,
                None => self.push_child(key, FieldRole::MapEntry),
            };
            self.children[index].load_value(member);
            self.children[index].output_order = output_order;
        }
    }

    fn load_items(&mut self, items: &[Json]) {
        self.build_children();
        for (index, item) in items.iter().enumerate() {
            if index == self.children.len() {
                self.push_child(&index.to_string(), FieldRole::Item);
            }
            self.children[index].load_value(item);
        }
    }

    fn load_as_json(&mut self, value: &Json) {
        self.control = FieldControl::Json;
        self.text = value.to_string();
        if self.text.len() > MAX_COMPACT_JSON_BYTES {
            self.text = value.to_pretty_string();
        }
    }
}
