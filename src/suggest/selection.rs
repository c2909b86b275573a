//! Values that were selected in a result, and their conversion to an argument's type.

use std::collections::HashSet;

use super::score::{NameMatcher, get_topic_words, score_format_match};
use crate::{
    model::{Json, Request, identifier, redaction::has_placeholder},
    profile::ServerMetadata,
    result::Page,
    schema::{FieldSpec, FieldType, coerce_value},
};

/// Keys under which a row of a mixed search states its type.
const ROW_TYPE_KEYS: [&str; 3] = ["type", "kind", "object"];
/// The name score from which the selected column stands for a property of an object argument.
const MIN_PROPERTY_SCORE: i32 = 85;
const OBJECT_BASE_SCORE: i32 = 20;
const COMPLETE_OBJECT_BONUS: i32 = 35;
const MATCHING_PROPERTY_BONUS: i32 = 15;
/// An object argument matches mainly by its properties, so its name counts for less.
const OBJECT_NAME_DIVISOR: i32 = 5;
const UNTYPED_ARGUMENT_PENALTY: i32 = 15;
const UNTYPED_ARRAY_PENALTY: i32 = 5;
const SINGLE_ITEM_PENALTY: i32 = 6;

pub struct SelectedValues<'a> {
    /// The call that returned the values.
    pub request: &'a Request,
    pub page: Option<&'a Page>,
    pub table_name: &'a str,
    /// The name of the column, or of the key in the tree view.
    pub column_name: &'a str,
    pub values: Vec<Json>,
    /// The whole row of each value.
    pub rows: Vec<Json>,
}

/// A value in an argument's type, and how well it fits that argument.
pub(super) struct ScoredValue<T> {
    pub(super) value: T,
    pub(super) score: i32,
}

impl SelectedValues<'_> {
    pub(super) fn get_topic_words(&self) -> Vec<String> {
        let mut words = get_topic_words(self.request, self.table_name);
        if let Some(row_type) = ROW_TYPE_KEYS
            .iter()
            .find_map(|key| self.rows.first()?.get(key)?.as_str())
        {
            words.extend(identifier::split_singular_words(row_type));
        }
        words
    }

    /// Returns values by normalized name. In order of precedence, they are the cells that all rows
    /// share, the result's fields, and the call's arguments.
    pub(super) fn build_context(&self) -> Json {
        let first_row = self.rows.first().map_or_default(Json::get_members);
        let shared_cells = first_row.iter().filter(|(key, value)| {
            key != self.column_name && self.rows.iter().all(|row| row.get(key) == Some(value))
        });
        let fields = self.page.map_or_default(Page::get_field_values);
        let members = shared_cells
            .chain(fields.get_members())
            .chain(self.request.arguments.get_members())
            // A password that history has redacted is not a usable value.
            .filter(|(_, value)| !has_placeholder(value))
            .map(|(name, value)| (identifier::normalize_name(name), value.clone()));
        Json::Object(members.collect())
    }

    /// Converts the values to the type of the argument `name`. Returns `None` if they do not fit.
    pub(super) fn coerce_to_argument(
        &self,
        metadata: &ServerMetadata,
        name: &str,
        spec: &FieldSpec,
        matcher: &NameMatcher<'_>,
    ) -> Option<ScoredValue<Json>> {
        let name_score = matcher.score_argument(name);
        let item_spec = spec.get_item_spec();
        if item_spec.is_none() && self.values.len() > 1 {
            let value = coerce_value(spec, &Json::Array(self.values.clone()))?;
            let score = name_score - UNTYPED_ARRAY_PENALTY;
            return matches!(value, Json::Array(_)).then_some(ScoredValue { value, score });
        }
        let value_spec = item_spec.as_ref().unwrap_or(spec);
        let ScoredValue {
            value: mut items,
            mut score,
        } = match value_spec.field_type {
            FieldType::Object { .. } => self.coerce_rows(value_spec, name_score, matcher)?,
            _ => self.coerce_cells(metadata, value_spec, name_score)?,
        };
        if item_spec.is_none() {
            let value = items.into_iter().next()?;
            return Some(ScoredValue { value, score });
        }
        if items.len() == 1 {
            score -= SINGLE_ITEM_PENALTY;
        }
        let mut visited = HashSet::new();
        items.retain(|item| visited.insert(item.clone()));
        Some(ScoredValue {
            value: Json::Array(items),
            score,
        })
    }

    fn coerce_cells(
        &self,
        metadata: &ServerMetadata,
        spec: &FieldSpec,
        name_score: i32,
    ) -> Option<ScoredValue<Vec<Json>>> {
        let values: Vec<Json> = self
            .values
            .iter()
            .map(|value| metadata.coerce_cell(spec, self.column_name, value))
            .collect::<Option<_>>()?;
        let mut score = name_score + score_format_match(spec, values.first()?);
        if matches!(spec.field_type, FieldType::Any { .. }) {
            score -= UNTYPED_ARGUMENT_PENALTY;
        }
        Some(ScoredValue {
            value: values,
            score,
        })
    }

    /// Converts each row to an object by its keys. The selected column may fill a property that
    /// has another name.
    fn coerce_rows(
        &self,
        spec: &FieldSpec,
        name_score: i32,
        matcher: &NameMatcher<'_>,
    ) -> Option<ScoredValue<Vec<Json>>> {
        let properties = spec.get_properties();
        let matching_property = properties
            .iter()
            .max_by_key(|property| matcher.score_argument(&property.name))
            .filter(|property| matcher.score_argument(&property.name) >= MIN_PROPERTY_SCORE);
        let mut objects = Vec::with_capacity(self.values.len());
        for (index, value) in self.values.iter().enumerate() {
            if !value.is_scalar() {
                objects.push(coerce_value(spec, value)?);
                continue;
            }
            let mut row = self.rows.get(index).cloned().unwrap_or_default();
            if let Some(property) = matching_property {
                row.set(&property.name, value.clone());
            }
            objects.push(coerce_value(spec, &row)?);
        }
        let first_object = objects.first()?;
        let mut score = OBJECT_BASE_SCORE + name_score / OBJECT_NAME_DIVISOR;
        if properties
            .iter()
            .all(|property| !property.is_required || first_object.get(&property.name).is_some())
        {
            score += COMPLETE_OBJECT_BONUS;
        }
        if matching_property.is_some() {
            score += MATCHING_PROPERTY_BONUS;
        }
        Some(ScoredValue {
            value: objects,
            score,
        })
    }
}
