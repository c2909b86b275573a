//! Parses the keywords of objects and arrays.

use std::{borrow::Cow, collections::HashMap};

use super::{
    resolve::{MergedSchema, Schema},
    spec::{FieldType, SchemaProperty},
};
use crate::model::{JsonKind, JsonRef};

/// The schemas of each property, in the order of first declaration.
#[derive(Default)]
struct PropertySchemas<'a> {
    properties: Vec<(Cow<'a, str>, Vec<JsonRef<'a>>)>,
    indexes_by_name: HashMap<Cow<'a, str>, usize>,
}

impl<'a> PropertySchemas<'a> {
    /// Adds `schema` to those that the property `name` must satisfy.
    fn add_schema(&mut self, name: Cow<'a, str>, schema: JsonRef<'a>) {
        match self.indexes_by_name.get(&name) {
            Some(&index) => self.properties[index].1.push(schema),
            None => self.add_if_absent(name, Some(schema)),
        }
    }

    fn add_if_absent(&mut self, name: Cow<'a, str>, schema: Option<JsonRef<'a>>) {
        if !self.indexes_by_name.contains_key(&name) {
            self.indexes_by_name
                .insert(name.clone(), self.properties.len());
            self.properties.push((name, Vec::from_iter(schema)));
        }
    }
}

fn contains_false_schema(schemas: &[JsonRef<'_>]) -> bool {
    schemas.iter().any(|schema| schema.as_bool() == Some(false))
}

pub(super) fn parse_object_type(merged: &MergedSchema<'_>) -> FieldType {
    let properties = parse_properties(merged);
    let additional_schemas: Vec<JsonRef> = merged
        .iter_keyword("additionalProperties")
        .chain(merged.iter_keyword("unevaluatedProperties"))
        .collect();
    let pattern_schemas = merged
        .iter_keyword_members("patternProperties")
        .map(|(_, schema)| schema);
    let value_schema = additional_schemas
        .iter()
        .copied()
        .chain(pattern_schemas)
        .find(|schema| schema.iter_members().next().is_some());
    let is_closed = contains_false_schema(&additional_schemas);
    if properties.is_empty() && value_schema.is_none() && !is_closed {
        return FieldType::Any { is_object: true };
    }
    let is_extensible = value_schema.is_some() || (!additional_schemas.is_empty() && !is_closed);
    FieldType::Object {
        properties,
        additional_properties: is_extensible.then(|| merged.schema.create_subschema(value_schema)),
    }
}

fn parse_properties(merged: &MergedSchema<'_>) -> Vec<SchemaProperty> {
    let conditional_schema = create_conditional_schema(merged);
    let conditional = conditional_schema.merge_parts();
    let required_names: Vec<Cow<str>> = merged
        .iter_keyword("required")
        .flat_map(JsonRef::iter_items)
        .filter_map(JsonRef::as_str)
        .collect();

    let mut schemas = PropertySchemas::default();
    for (name, schema) in merged.iter_keyword_members("properties") {
        schemas.add_schema(name, schema);
    }
    // A conditional property is listed as optional. The validator reports when it is required.
    for (name, schema) in conditional.iter_keyword_members("properties") {
        schemas.add_if_absent(name, Some(schema));
    }
    for name in &required_names {
        schemas.add_if_absent(name.clone(), None);
    }
    schemas
        .properties
        .into_iter()
        .filter(|(_, parts)| !contains_false_schema(parts))
        .map(|(name, parts)| SchemaProperty {
            is_required: required_names.contains(&name),
            schema: merged.schema.create_subschema(parts),
            name: name.into_owned(),
        })
        .collect()
}

/// Combines the subschemas that apply only under a condition.
fn create_conditional_schema(merged: &MergedSchema<'_>) -> Schema {
    let dependent_schemas = merged
        .iter_keyword_members("dependentSchemas")
        .chain(merged.iter_keyword_members("dependencies"))
        .map(|(_, schema)| schema);
    let parts = merged
        .iter_keyword("then")
        .chain(merged.iter_keyword("else"))
        .chain(dependent_schemas);
    merged.schema.create_subschema(parts)
}

/// Supports both tuple syntaxes: `prefixItems`, and an array under `items` as in draft 7.
pub(super) fn parse_list_type(merged: &MergedSchema<'_>) -> FieldType {
    let (legacy_tuples, mut item_schemas): (Vec<JsonRef>, Vec<JsonRef>) = merged
        .iter_keyword("items")
        .partition(|items| items.get_kind() == JsonKind::Array);
    if !legacy_tuples.is_empty() {
        item_schemas = merged.iter_keyword("additionalItems").collect();
    }
    let tuple_items: Vec<Schema> = merged
        .get_keyword("prefixItems")
        .or(legacy_tuples.first().copied())
        .into_iter()
        .flat_map(JsonRef::iter_items)
        .map(|item_schema| merged.schema.create_subschema([item_schema]))
        .collect();
    let is_closed = contains_false_schema(&item_schemas)
        || (item_schemas.is_empty() && !tuple_items.is_empty());
    FieldType::List {
        tuple_items,
        items: (!is_closed).then(|| merged.schema.create_subschema(item_schemas)),
    }
}
