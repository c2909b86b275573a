//! The resolved description of one field: its type, its constraints and its annotations.

use super::resolve::{ResolveError, Schema};
use crate::model::Json;

/// One allowed value of an enum.
#[derive(Debug, Clone, PartialEq)]
pub struct EnumChoice {
    pub value: Json,
    pub title: Option<String>,
}

impl EnumChoice {
    pub(super) fn from_value(value: Json) -> Self {
        Self { value, title: None }
    }

    /// Returns `title (value)`, or only the value if there is no distinct title.
    pub fn get_label(&self) -> String {
        let value = if self.value.as_str() == Some("") {
            "\"\"".into()
        } else {
            self.value.to_text()
        };
        match &self.title {
            Some(title) if *title != value => format!("{title} ({value})"),
            _ => value.into_owned(),
        }
    }
}

#[derive(Debug, Clone)]
pub struct SchemaProperty {
    pub name: String,
    pub is_required: bool,
    pub schema: Schema,
}

#[derive(Debug, Clone)]
pub struct UnionBranch {
    pub label: String,
    pub schema: Schema,
}

/// The type of a field, which determines its form control and how its input is parsed.
#[derive(Debug, Clone)]
pub enum FieldType {
    Text,
    Number {
        is_integer: bool,
    },
    /// An enum or a boolean.
    Choice(Vec<EnumChoice>),
    Const(Json),
    Object {
        properties: Vec<SchemaProperty>,
        /// The schema of undeclared keys, if the schema explicitly allows them.
        additional_properties: Option<Schema>,
    },
    List {
        /// The schemas of the leading positional items.
        tuple_items: Vec<Schema>,
        /// The schema of the items after `tuple_items`, if any are allowed.
        items: Option<Schema>,
    },
    Union(Vec<UnionBranch>),
    /// The schema does not constrain the value, or only requires an object.
    Any {
        is_object: bool,
    },
}

/// A range, with each number in its source spelling.
#[derive(Debug, Clone, Default)]
pub struct Bounds {
    pub min: Option<String>,
    pub max: Option<String>,
    pub is_min_exclusive: bool,
    pub is_max_exclusive: bool,
}

/// One resolved level of a schema. Nested schemas stay unresolved.
#[derive(Debug, Clone)]
pub struct FieldSpec {
    pub field_type: FieldType,
    pub is_nullable: bool,
    pub description: Option<String>,
    pub default: Option<Json>,
    pub examples: Vec<Json>,
    pub format: Option<String>,
    pub pattern: Option<String>,
    /// The range of a number's value, a string's length or a list's length.
    pub bounds: Bounds,
    pub is_password: bool,
    pub is_deprecated: bool,
    pub schema_error: Option<ResolveError>,
    pub(super) schema: Schema,
}

impl FieldSpec {
    /// Returns the schema of the member or item at `segment`. An undeclared one accepts any value.
    pub fn get_child_schema(&self, segment: &str) -> Schema {
        let declared_schema = match &self.field_type {
            FieldType::Object {
                additional_properties,
                ..
            } => self
                .find_property(segment)
                .map(|property| &property.schema)
                .or(additional_properties.as_ref()),
            FieldType::List { tuple_items, items } => segment
                .parse()
                .ok()
                .and_then(|index: usize| tuple_items.get(index))
                .or(items.as_ref()),
            _ => None,
        };
        match declared_schema {
            Some(schema) => schema.clone(),
            None => self.schema.create_subschema([]),
        }
    }

    /// Returns the declared properties of an object. Other types have none.
    pub fn get_properties(&self) -> &[SchemaProperty] {
        match &self.field_type {
            FieldType::Object { properties, .. } => properties,
            _ => &[],
        }
    }

    pub fn find_property(&self, name: &str) -> Option<&SchemaProperty> {
        self.get_properties()
            .iter()
            .find(|property| property.name == name)
    }

    /// Returns the maximum number of characters or items.
    pub fn get_max_length(&self) -> Option<usize> {
        if matches!(self.field_type, FieldType::Number { .. }) {
            return None;
        }
        self.bounds.max.as_ref()?.parse().ok()
    }
}
