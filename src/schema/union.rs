//! Parses and labels the branches of `oneOf` and `anyOf`.

use super::{
    choices::parse_choices,
    resolve::{MergedSchema, Schema, SchemaType},
    spec::{EnumChoice, UnionBranch},
};
use crate::model::{Json, JsonRef};

/// The keywords that define the type or structure of a value, as opposed to constraining it.
const STRUCTURAL_KEYWORDS: [&str; 8] = [
    "type",
    "properties",
    "items",
    "prefixItems",
    "enum",
    "const",
    "oneOf",
    "anyOf",
];
/// The maximum number of keys or values in a branch's label.
const MAX_LABEL_ITEMS: usize = 4;

pub(super) struct ParsedUnion {
    /// The branches that accept a value other than null.
    pub branches: Vec<UnionBranch>,
    /// The values of all branches, if every branch is an enum or a constant.
    pub choices: Option<Vec<EnumChoice>>,
    pub has_null_branch: bool,
    /// Whether any branch has one of [`STRUCTURAL_KEYWORDS`], or cannot be resolved.
    pub has_typed_branch: bool,
}

impl ParsedUnion {
    /// Parses `union`, which is the value of a `oneOf` or `anyOf` in `parent`.
    pub(super) fn parse(parent: &Schema, union: JsonRef<'_>) -> Self {
        let mut parsed = Self {
            branches: Vec::new(),
            choices: Some(Vec::new()),
            has_null_branch: false,
            has_typed_branch: false,
        };
        for branch in union.iter_items() {
            let branch_schema = parent.create_subschema([branch]);
            let merged = branch_schema.merge_parts();
            let branch_choices = parse_choices(&merged);
            if accepts_only_null(&merged, branch_choices.as_deref()) {
                parsed.has_null_branch = true;
                continue;
            }
            if accepts_nothing(&merged) {
                continue;
            }
            parsed.has_typed_branch |=
                merged.error.is_some() || merged.has_any_keyword(&STRUCTURAL_KEYWORDS);
            match (&mut parsed.choices, branch_choices) {
                (Some(choices), Some(branch_choices)) => choices.extend(branch_choices),
                _ => parsed.choices = None,
            }
            let label = format_branch_label(branch, &merged)
                .unwrap_or_else(|| format!("option {}", parsed.branches.len() + 1));
            parsed.branches.push(UnionBranch {
                label,
                schema: parent.select_branch(union, Some(branch)),
            });
        }
        parsed
    }
}

fn accepts_only_null(merged: &MergedSchema<'_>, choices: Option<&[EnumChoice]>) -> bool {
    merged.get_types().as_deref() == Some(&[SchemaType::Null])
        || choices.is_some_and(|choices| choices.iter().all(|choice| choice.value == Json::Null))
}

/// Some generators write the branch `{"not": {}}` to mean that a property is optional.
fn accepts_nothing(merged: &MergedSchema<'_>) -> bool {
    merged.is_unsatisfiable
        || merged
            .get_keyword("not")
            .is_some_and(|negated| negated.to_compact_string() == "{}")
}

/// Returns the most specific label that the branch provides.
fn format_branch_label(branch: JsonRef<'_>, merged: &MergedSchema<'_>) -> Option<String> {
    merged
        .get_string("title")
        .or_else(|| format_discriminator(merged))
        .or_else(|| get_reference_name(branch))
        .or_else(|| format_property_names(merged))
        .or_else(|| {
            let choices = parse_choices(merged)?;
            join_labels(
                choices
                    .iter()
                    .take(MAX_LABEL_ITEMS)
                    .map(EnumChoice::get_label),
            )
        })
        .or_else(|| {
            let types = merged.get_types()?.into_iter();
            join_labels(types.map(|schema_type| schema_type.as_str().to_owned()))
        })
}

/// Formats the first property that has a single allowed value, as in `kind: circle`.
fn format_discriminator(merged: &MergedSchema<'_>) -> Option<String> {
    let mut properties = merged.iter_keyword_members("properties");
    properties.find_map(|(name, schema)| {
        let single_enum_value = schema
            .get("enum")
            .filter(|values| values.iter_items().count() == 1)
            .and_then(|values| values.get_child("0"));
        let value = schema.get("const").or(single_enum_value)?;
        Some(format!("{name}: {}", value.to_text()))
    })
}

fn get_reference_name(branch: JsonRef<'_>) -> Option<String> {
    let reference = branch.get_string("$ref")?;
    let (_, name) = reference.rsplit_once('/')?;
    Some(name.to_owned())
}

fn format_property_names(merged: &MergedSchema<'_>) -> Option<String> {
    let properties = merged.iter_keyword_members("properties");
    let names = properties.map(|(name, _)| name.into_owned());
    Some(format!("{{{}}}", join_labels(names.take(MAX_LABEL_ITEMS))?))
}

fn join_labels(labels: impl Iterator<Item = String>) -> Option<String> {
    let labels: Vec<String> = labels.collect();
    (!labels.is_empty()).then(|| labels.join(", "))
}
