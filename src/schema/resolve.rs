//! Resolves `$ref` and `allOf` into the flat list of schemas that one value must satisfy.

use std::{borrow::Cow, collections::HashSet};

use strum::{EnumString, IntoStaticStr};

use crate::model::{Json, JsonKind, JsonRef, SharedJson, json::Span};

/// The maximum number of schemas that are merged for one value. Real schemas need fewer than 10.
const MAX_PARTS: usize = 200;

/// The reason that a schema cannot be resolved. Its field falls back to a JSON editor.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum ResolveError {
    #[error("its schema merges more than {MAX_PARTS} others through $ref or allOf")]
    TooManyParts,
    #[error("$ref {reference} is remote, and is never fetched")]
    RemoteReference { reference: String },
    #[error("$ref {reference} does not resolve to a schema")]
    UnresolvedReference { reference: String },
}

/// A value of the `type` keyword.
#[derive(Debug, Clone, Copy, PartialEq, Eq, EnumString, IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub(super) enum SchemaType {
    String,
    Integer,
    Number,
    Boolean,
    Object,
    Array,
    Null,
}

impl SchemaType {
    pub(super) fn as_str(self) -> &'static str {
        self.into()
    }

    /// Returns the part of this type that `allowed_types` includes. An integer is a number.
    fn intersect_with(self, allowed_types: &[Self]) -> Option<Self> {
        match self {
            _ if allowed_types.contains(&self) => Some(self),
            Self::Integer if allowed_types.contains(&Self::Number) => Some(Self::Integer),
            Self::Number if allowed_types.contains(&Self::Integer) => Some(Self::Integer),
            _ => None,
        }
    }
}

/// The unresolved schemas that apply to one value.
#[derive(Debug, Clone)]
pub struct Schema {
    root: SharedJson,
    parts: Vec<Span>,
    /// The `oneOf` and `anyOf` lists whose selected branch is already in `parts`.
    resolved_unions: Vec<Span>,
    /// The selected member of a `type` array.
    restricted_type: Option<SchemaType>,
}

impl Schema {
    pub fn new(root: &SharedJson) -> Self {
        Self {
            root: root.clone(),
            parts: vec![root.as_json_ref().get_span()],
            resolved_unions: Vec::new(),
            restricted_type: None,
        }
    }

    /// Creates the schema of a call's arguments, which are an object whatever `root` declares.
    pub fn from_arguments_schema(root: Option<&SharedJson>) -> Self {
        let schema = match root {
            Some(root) => Self::new(root),
            None => Self::new(&Json::default().to_shared()),
        };
        schema.restrict_type(SchemaType::Object)
    }

    /// Creates the schema of a nested value. If `parts` is empty, it accepts any value.
    pub(crate) fn create_subschema<'a>(
        &self,
        parts: impl IntoIterator<Item = JsonRef<'a>>,
    ) -> Self {
        Self {
            root: self.root.clone(),
            parts: parts.into_iter().map(JsonRef::get_span).collect(),
            resolved_unions: Vec::new(),
            restricted_type: None,
        }
    }

    /// Returns this schema with `union` resolved to `branch`, or ignored if `branch` is `None`.
    pub(super) fn select_branch(&self, union: JsonRef<'_>, branch: Option<JsonRef<'_>>) -> Self {
        let mut schema = self.clone();
        if let Some(branch) = branch {
            schema.parts.push(branch.get_span());
        }
        schema.resolved_unions.push(union.get_span());
        schema
    }

    pub(super) fn restrict_type(&self, schema_type: SchemaType) -> Self {
        Self {
            restricted_type: Some(schema_type),
            ..self.clone()
        }
    }

    /// Follows `$ref` and `allOf` depth first.
    pub(super) fn merge_parts(&self) -> MergedSchema<'_> {
        let mut merged = MergedSchema {
            schema: self,
            parts: Vec::new(),
            error: None,
            is_unsatisfiable: false,
        };
        let spans = self.parts.iter().rev();
        let mut stack: Vec<JsonRef> = spans.map(|span| self.root.get_by_span(*span)).collect();
        // Visiting each schema once bounds both cycles and fan-out.
        let mut visited = HashSet::new();
        while let Some(part) = stack.pop() {
            merged.is_unsatisfiable |= part.as_bool() == Some(false);
            if part.get_kind() != JsonKind::Object || !visited.insert(part.get_span()) {
                continue;
            }
            if merged.parts.len() == MAX_PARTS {
                merged.error = Some(ResolveError::TooManyParts);
                break;
            }
            let keywords: Keywords = part.iter_members().collect();
            for (keyword, value) in keywords.iter().rev() {
                match &**keyword {
                    "allOf" => {
                        let start_index = stack.len();
                        stack.extend(value.iter_items());
                        stack[start_index..].reverse();
                    }
                    "$ref" | "$dynamicRef" => match self.resolve_reference(&value.to_text()) {
                        Ok(target) => stack.push(target),
                        Err(error) => merged.error = Some(error),
                    },
                    _ => {}
                }
            }
            merged.parts.push(keywords);
        }
        merged
    }

    fn resolve_reference(&self, reference: &str) -> Result<JsonRef<'_>, ResolveError> {
        let root = self.root.as_json_ref();
        let (base_uri, fragment) = reference.split_once('#').unwrap_or((reference, ""));
        let resource = if base_uri.is_empty() {
            Some(root)
        } else {
            find_schema_by_name(root, &["$id"], base_uri)
        };
        let resource = resource.ok_or_else(|| ResolveError::RemoteReference {
            reference: reference.to_owned(),
        })?;
        let fragment = percent_encoding::percent_decode_str(fragment).decode_utf8_lossy();
        let target = if fragment.is_empty() || fragment.starts_with('/') {
            split_json_pointer(&fragment)
                .try_fold(resource, |parent, segment| parent.get_child(&segment))
        } else {
            find_schema_by_name(resource, &["$anchor", "$dynamicAnchor", "$id"], &fragment)
        };
        target.ok_or_else(|| ResolveError::UnresolvedReference {
            reference: reference.to_owned(),
        })
    }
}

/// Returns the unescaped segments of a JSON Pointer.
pub(super) fn split_json_pointer(pointer: &str) -> impl Iterator<Item = String> {
    let segments = pointer.split('/').skip(1);
    segments.map(|segment| segment.replace("~1", "/").replace("~0", "~"))
}

/// Finds the schema in `value` in which one of `keywords` equals `name`.
fn find_schema_by_name<'a>(
    value: JsonRef<'a>,
    keywords: &[&str],
    name: &str,
) -> Option<JsonRef<'a>> {
    let mut declared_names = keywords
        .iter()
        .filter_map(|keyword| value.get_string(keyword));
    if declared_names.any(|declared_name| declared_name.trim_matches('#') == name) {
        return Some(value);
    }
    let members = value.iter_members().map(|(_, member)| member);
    members
        .chain(value.iter_items())
        .filter(|child| !child.is_scalar())
        .find_map(|child| find_schema_by_name(child, keywords, name))
}

/// The members of one schema object.
type Keywords<'a> = Vec<(Cow<'a, str>, JsonRef<'a>)>;

/// A schema with its references resolved.
pub(super) struct MergedSchema<'a> {
    pub schema: &'a Schema,
    /// A referencing schema precedes its target, so that its annotations take precedence.
    parts: Vec<Keywords<'a>>,
    pub error: Option<ResolveError>,
    /// Whether a part is the schema `false`, which rejects every value.
    pub is_unsatisfiable: bool,
}

impl<'a> MergedSchema<'a> {
    /// Iterates over the values of `keyword` in all parts.
    pub(super) fn iter_keyword(&self, keyword: &str) -> impl Iterator<Item = JsonRef<'a>> {
        self.parts
            .iter()
            .flatten()
            .filter(move |(name, _)| name == keyword)
            .map(|(_, value)| *value)
    }

    /// Iterates over the members of `keyword` in all parts.
    pub(super) fn iter_keyword_members(
        &self,
        keyword: &str,
    ) -> impl Iterator<Item = (Cow<'a, str>, JsonRef<'a>)> {
        self.iter_keyword(keyword).flat_map(JsonRef::iter_members)
    }

    pub(super) fn get_keyword(&self, keyword: &str) -> Option<JsonRef<'a>> {
        self.iter_keyword(keyword).next()
    }

    pub(super) fn has_any_keyword(&self, keywords: &[&str]) -> bool {
        keywords
            .iter()
            .any(|keyword| self.get_keyword(keyword).is_some())
    }

    /// Returns the value of `keyword` if it is a non-empty string.
    pub(super) fn get_string(&self, keyword: &str) -> Option<String> {
        let text = self.get_keyword(keyword)?.as_str()?;
        (!text.is_empty()).then(|| text.into_owned())
    }

    pub(super) fn is_flag_set(&self, keyword: &str) -> bool {
        self.iter_keyword(keyword)
            .any(|value| value.as_bool() == Some(true))
    }

    /// Returns the types that every part allows, or `None` if no part declares a type.
    pub(super) fn get_types(&self) -> Option<Vec<SchemaType>> {
        let declared_types = self.iter_keyword("type").map(parse_types);
        let restricted_types = self.schema.restricted_type.map(|only_type| vec![only_type]);
        declared_types
            .filter(|types| !types.is_empty())
            .chain(restricted_types)
            .reduce(|types, allowed_types| {
                types
                    .into_iter()
                    .filter_map(|schema_type| schema_type.intersect_with(&allowed_types))
                    .collect()
            })
    }

    /// Finds the first non-empty `oneOf` or `anyOf` for which no branch is selected.
    pub(super) fn find_unresolved_union(&self) -> Option<JsonRef<'a>> {
        let mut unions = self.iter_keyword("oneOf").chain(self.iter_keyword("anyOf"));
        unions.find(|union| {
            union.iter_items().next().is_some()
                && !self.schema.resolved_unions.contains(&union.get_span())
        })
    }
}

/// Parses the value of `type`, which is a name or an array of names. Ignores unknown names.
fn parse_types(value: JsonRef<'_>) -> Vec<SchemaType> {
    let names = value.iter_items().chain([value]);
    names
        .filter_map(|name| name.as_str()?.parse().ok())
        .collect()
}
