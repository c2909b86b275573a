//! Builds a [`FieldSpec`] from a [`Schema`].

use super::{
    choices::{build_choice_type, has_null_choice, parse_choices},
    containers::{parse_list_type, parse_object_type},
    resolve::{MergedSchema, Schema, SchemaType},
    spec::{Bounds, EnumChoice, FieldSpec, FieldType, UnionBranch},
    union::ParsedUnion,
};
use crate::model::{Json, JsonKind, JsonRef, json::compare_numbers, redaction::is_credential_name};

/// The maximum number of nested unions that are unwrapped because they offer no choice.
const MAX_TRIVIAL_UNIONS: usize = 32;
/// Schema generators write this bound, JavaScript's largest safe integer, to mean "unbounded".
const MAX_SAFE_INTEGER: &str = "9007199254740991";

/// The keywords that imply a type when a schema has no `type`.
const TYPE_INDICATORS: [(SchemaType, &[&str]); 4] = [
    (
        SchemaType::Object,
        &[
            "properties",
            "additionalProperties",
            "patternProperties",
            "required",
        ],
    ),
    (SchemaType::Array, &["items", "prefixItems"]),
    (SchemaType::String, &["pattern", "minLength", "maxLength"]),
    (SchemaType::Number, &["minimum", "maximum"]),
];

impl FieldSpec {
    pub fn from_schema(schema: &Schema) -> Self {
        let mut builder = SpecBuilder::default();
        let mut schema = schema.clone();
        for _ in 0..MAX_TRIVIAL_UNIONS {
            let merged = schema.merge_parts();
            let Some(union) = merged.find_unresolved_union() else {
                return builder.build_from_keywords(&merged);
            };
            if merged.error.is_some() {
                break;
            }
            match builder.resolve_union(&merged, union) {
                UnionResolution::Type(field_type) => {
                    return builder.build_spec(&merged, field_type);
                }
                UnionResolution::Trivial(inner_schema) => schema = inner_schema,
            }
        }
        builder.build_from_keywords(&schema.merge_parts())
    }

    /// Builds the spec of a named field, which is a password if `schema` or `name` indicates so.
    pub fn from_named_schema(name: &str, schema: &Schema) -> Self {
        let mut spec = Self::from_schema(schema);
        let accepts_string = matches!(
            spec.field_type,
            FieldType::Text | FieldType::Union(_) | FieldType::Any { is_object: false }
        );
        spec.is_password |= accepts_string && is_credential_name(name);
        spec
    }

    /// Returns the spec of the member or item at `segment`.
    #[must_use]
    pub fn get_child_spec(&self, segment: &str) -> Self {
        Self::from_schema(&self.get_child_schema(segment))
    }

    /// Returns the spec of the items of a list that is not a tuple.
    pub fn get_item_spec(&self) -> Option<Self> {
        match &self.field_type {
            FieldType::List { tuple_items, items } if tuple_items.is_empty() => {
                items.as_ref().map(Self::from_schema)
            }
            _ => None,
        }
    }
}

enum UnionResolution {
    Type(FieldType),
    /// The union offers no choice, so resolution continues with this schema.
    Trivial(Schema),
}

/// Accumulates nullability, which any of several nested unions, `type` or `enum` can declare.
#[derive(Default)]
struct SpecBuilder {
    is_nullable: bool,
}

impl SpecBuilder {
    fn resolve_union(&mut self, merged: &MergedSchema<'_>, union: JsonRef<'_>) -> UnionResolution {
        let mut parsed = ParsedUnion::parse(merged.schema, union);
        self.is_nullable |= parsed.has_null_branch;
        if parsed.branches.is_empty() && self.is_nullable {
            return UnionResolution::Type(FieldType::Const(Json::Null));
        }
        if parsed.branches.len() == 1 {
            return UnionResolution::Trivial(parsed.branches.remove(0).schema);
        }
        // Branches that only add constraints, such as `required`, are left to the validator.
        if !parsed.has_typed_branch {
            return UnionResolution::Trivial(merged.schema.select_branch(union, None));
        }
        UnionResolution::Type(match parsed.choices {
            Some(choices) => self.resolve_choices(choices),
            None => FieldType::Union(parsed.branches),
        })
    }

    fn resolve_choices(&mut self, choices: Vec<EnumChoice>) -> FieldType {
        self.is_nullable |= has_null_choice(&choices);
        build_choice_type(choices)
    }

    fn resolve_type(&mut self, merged: &MergedSchema<'_>) -> FieldType {
        if merged.error.is_some() {
            return FieldType::Any { is_object: false };
        }
        let mut types = merged
            .get_types()
            .unwrap_or_else(|| Vec::from_iter(infer_type(merged)));
        self.is_nullable |= types.contains(&SchemaType::Null);
        if let Some(choices) = parse_choices(merged) {
            return self.resolve_choices(choices);
        }
        types.retain(|schema_type| *schema_type != SchemaType::Null);
        match types[..] {
            [] if self.is_nullable => FieldType::Const(Json::Null),
            [] => FieldType::Any { is_object: false },
            [SchemaType::String] => FieldType::Text,
            [SchemaType::Integer] => FieldType::Number { is_integer: true },
            [SchemaType::Number]
            | [SchemaType::Integer, SchemaType::Number]
            | [SchemaType::Number, SchemaType::Integer] => FieldType::Number { is_integer: false },
            [SchemaType::Boolean] => {
                let values = [Json::Bool(true), Json::Bool(false)];
                FieldType::Choice(values.map(EnumChoice::from_value).into())
            }
            [SchemaType::Object] => parse_object_type(merged),
            [SchemaType::Array] => parse_list_type(merged),
            _ => {
                let branches = types.into_iter().map(|schema_type| UnionBranch {
                    label: schema_type.as_str().into(),
                    schema: merged.schema.restrict_type(schema_type),
                });
                FieldType::Union(branches.collect())
            }
        }
    }

    fn build_from_keywords(mut self, merged: &MergedSchema<'_>) -> FieldSpec {
        let field_type = self.resolve_type(merged);
        self.build_spec(merged, field_type)
    }

    fn build_spec(self, merged: &MergedSchema<'_>, field_type: FieldType) -> FieldSpec {
        let format = merged.get_string("format");
        let examples = merged
            .iter_keyword("examples")
            .flat_map(JsonRef::iter_items)
            .chain(merged.iter_keyword("example"));
        FieldSpec {
            is_nullable: self.is_nullable
                || merged.is_flag_set("nullable")
                || merged.is_flag_set("x-nullable"),
            description: merged
                .get_string("description")
                .or_else(|| merged.get_string("title")),
            default: merged.get_keyword("default").map(Json::from),
            examples: examples.map(Json::from).collect(),
            pattern: merged.get_string("pattern"),
            bounds: parse_bounds(merged, &field_type),
            is_password: matches!(field_type, FieldType::Text)
                && (format.as_deref() == Some("password") || merged.is_flag_set("writeOnly")),
            is_deprecated: merged.is_flag_set("deprecated"),
            schema_error: merged.error.clone(),
            schema: merged.schema.clone(),
            format,
            field_type,
        }
    }
}

fn infer_type(merged: &MergedSchema<'_>) -> Option<SchemaType> {
    TYPE_INDICATORS
        .into_iter()
        .find(|(_, keywords)| merged.has_any_keyword(keywords))
        .map(|(schema_type, _)| schema_type)
}

/// Returns the narrowest bounds of all parts.
fn parse_bounds(merged: &MergedSchema<'_>, field_type: &FieldType) -> Bounds {
    let (min_keyword, max_keyword) = match field_type {
        FieldType::Text => ("minLength", "maxLength"),
        FieldType::List { .. } => ("minItems", "maxItems"),
        FieldType::Number { .. } => ("minimum", "maximum"),
        _ => return Bounds::default(),
    };
    let iter_numbers = |keyword| {
        merged
            .iter_keyword(keyword)
            .filter(|value| value.get_kind() == JsonKind::Number)
            .map(JsonRef::get_source)
    };
    let is_bounded = |limit: &&str| !limit.trim_start_matches('-').starts_with(MAX_SAFE_INTEGER);
    let inclusive_min = iter_numbers(min_keyword)
        .filter(is_bounded)
        .max_by(|left, right| compare_numbers(left, right));
    let inclusive_max = iter_numbers(max_keyword)
        .filter(is_bounded)
        .min_by(|left, right| compare_numbers(left, right));
    let exclusive_min = iter_numbers("exclusiveMinimum").next();
    let exclusive_max = iter_numbers("exclusiveMaximum").next();
    Bounds {
        min: exclusive_min.or(inclusive_min).map(Into::into),
        max: exclusive_max.or(inclusive_max).map(Into::into),
        is_min_exclusive: exclusive_min.is_some(),
        is_max_exclusive: exclusive_max.is_some(),
    }
}
