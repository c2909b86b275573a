//! Ranks the arguments that selected values can be sent to.

use std::collections::HashSet;

use super::{score::NameMatcher, selection::SelectedValues};
use crate::{
    model::{CatalogEntry, Json, Request, RequestKind, SideEffect, identifier, text},
    profile::{ArgumentMapping, ServerMetadata, TemplateContext},
    schema::{FieldSpec, Schema, SchemaProperty},
};

/// Optional arguments without which a name may refer to a different object.
const SCOPE_ARGUMENTS: [&str; 6] = [
    "namespace",
    "cluster",
    "database",
    "schema",
    "region",
    "workspace",
];
/// A query is rarely sent twice, and a bare `id` may identify something else.
const NON_REUSABLE_ARGUMENTS: [&str; 5] = ["id", "query", "prompt", "question", "sql"];

/// The score of a profile's first mapping, which outranks every inferred target.
const MAPPING_SCORE: i32 = 1000;
const USE_BONUS: i32 = 12;
const MAX_COUNTED_USES: u32 = 3;
const RELATED_TOOL_BONUS: i32 = 4;
const READ_ONLY_BONUS: i32 = 3;
const REQUIRED_ARGUMENT_BONUS: i32 = 5;
const DESTRUCTIVE_PENALTY: i32 = 4;
const REPETITION_PENALTY: i32 = 15;
const TOO_MANY_ITEMS_PENALTY: i32 = 20;
/// Each required argument that stays empty costs one point, up to this many.
const MAX_COUNTED_MISSING_ARGUMENTS: usize = 3;

#[derive(Debug, Clone, PartialEq)]
pub struct ArgumentTarget {
    pub label: String,
    pub argument: String,
    /// The request, with the arguments that the values, their rows and their call supply.
    pub request: Request,
    /// The names of the supplied arguments other than `argument`.
    pub other_arguments: Vec<String>,
    /// Why the request cannot be sent as it is.
    pub warning: Option<String>,
    score: i32,
}

impl ServerMetadata {
    /// Returns every argument that `selection` fits, best first.
    ///
    /// `get_use_count` returns how often this column was sent to a given tool and argument.
    pub fn rank_targets(
        &self,
        selection: &SelectedValues<'_>,
        get_use_count: impl Fn(&str, &str) -> u32,
    ) -> Vec<ArgumentTarget> {
        let finder = TargetFinder {
            metadata: self,
            selection,
            column_words: identifier::split_singular_words(selection.column_name),
            topic_words: selection.get_topic_words(),
            context: selection.build_context(),
        };
        let mut targets = finder.find_mapped_targets();
        for kind in RequestKind::ALL {
            for entry in self.catalog.get_entries(kind).iter() {
                for mut target in finder.find_entry_targets(entry) {
                    let use_count =
                        get_use_count(&entry.name, &target.argument).min(MAX_COUNTED_USES);
                    target.score += USE_BONUS * use_count.cast_signed();
                    targets.push(target);
                }
            }
        }
        // At equal scores, `get_issue` is more likely than `get_issue_watchers`.
        targets.sort_by_key(|target| (-target.score, target.request.name.len()));
        let mut labels = HashSet::new();
        targets.retain(|target| labels.insert(target.label.clone()));
        targets
    }
}

struct TargetFinder<'a> {
    metadata: &'a ServerMetadata,
    selection: &'a SelectedValues<'a>,
    column_words: Vec<String>,
    topic_words: Vec<String>,
    /// See [`SelectedValues::build_context`].
    context: Json,
}

impl TargetFinder<'_> {
    /// Returns the targets that the profile defines for the selection's tool.
    fn find_mapped_targets(&self) -> Vec<ArgumentTarget> {
        let Some(profile) = &self.metadata.profile else {
            return Vec::new();
        };
        let source_tool = &self.selection.request.name;
        profile
            .argument_mappings
            .iter()
            .filter(|mapping| {
                mapping.source_tools.is_empty() || mapping.source_tools.contains(source_tool)
            })
            .zip(0..)
            .filter_map(|(mapping, index)| self.build_mapped_target(mapping, MAPPING_SCORE - index))
            .collect()
    }

    fn build_mapped_target(&self, mapping: &ArgumentMapping, score: i32) -> Option<ArgumentTarget> {
        let accepts_many_rows = mapping
            .arguments
            .get_members()
            .iter()
            .any(|(_, value)| is_repeated_per_row(value));
        if self.selection.rows.len() > 1 && !accepts_many_rows {
            return None;
        }
        let context = TemplateContext {
            arguments: &self.selection.request.arguments,
            page: self.selection.page,
            rows: &self.selection.rows,
        };
        let tool = self.metadata.catalog.find_tool(&mapping.tool)?;
        let arguments = context.expand_template(&mapping.arguments)?;
        let names = arguments.get_members().iter().map(|(name, _)| name);
        Some(ArgumentTarget {
            label: format!("{} › {}", mapping.tool, mapping.label),
            argument: mapping.label.clone(),
            other_arguments: names
                .filter(|name| **name != mapping.label)
                .cloned()
                .collect(),
            request: Request::for_tool(&tool.name, arguments),
            warning: None,
            score,
        })
    }

    fn find_entry_targets(&self, entry: &CatalogEntry) -> Vec<ArgumentTarget> {
        let schema = Schema::from_arguments_schema(self.metadata.get_input_schema(entry).as_ref());
        let arguments_spec = FieldSpec::from_schema(&schema);
        let properties = arguments_spec.get_properties();
        let rules = self.metadata.get_rules(entry.kind, &entry.name);
        let tool_words = identifier::split_singular_words(&entry.name);
        let matcher = NameMatcher {
            column_words: &self.column_words,
            topic_words: &self.topic_words,
            tool_words: &tool_words,
        };
        let entry_score = self.score_entry(entry, &tool_words);
        let mut targets = Vec::new();
        for property in properties {
            let name = &property.name;
            if rules.hidden_arguments.contains(name)
                || rules.idempotency_argument.as_ref() == Some(name)
            {
                continue;
            }
            if let Some(mut target) = self.build_target(entry, properties, property, &matcher) {
                target.score += entry_score;
                targets.push(target);
            }
        }
        targets
    }

    fn score_entry(&self, entry: &CatalogEntry, tool_words: &[String]) -> i32 {
        let is_related = tool_words
            .iter()
            .any(|word| self.topic_words.contains(word));
        let relation_score = if is_related { RELATED_TOOL_BONUS } else { 0 };
        // What was just listed is rarely listed again, or created.
        let creates_topic = is_related && tool_words.iter().any(|word| word == "create");
        if creates_topic || entry.name == self.selection.request.name {
            return relation_score - REPETITION_PENALTY;
        }
        match self.metadata.get_side_effect(entry) {
            SideEffect::ReadOnly => relation_score + READ_ONLY_BONUS,
            SideEffect::Destructive => relation_score - DESTRUCTIVE_PENALTY,
            SideEffect::Additive | SideEffect::Unknown => relation_score,
        }
    }

    fn build_target(
        &self,
        entry: &CatalogEntry,
        properties: &[SchemaProperty],
        property: &SchemaProperty,
        matcher: &NameMatcher<'_>,
    ) -> Option<ArgumentTarget> {
        let name = &property.name;
        let spec = FieldSpec::from_named_schema(name, &property.schema);
        if spec.is_password {
            return None;
        }
        let coerced = self
            .selection
            .coerce_to_argument(self.metadata, name, &spec, matcher)?;
        let mut score = coerced.score;
        if property.is_required {
            score += REQUIRED_ARGUMENT_BONUS;
        }
        let item_count = coerced.value.get_items().len();
        let mut warning = None;
        if let Some(max_items) = spec.get_max_length()
            && item_count > max_items
        {
            warning = Some(format!(
                "takes at most {max_items}, not {}",
                text::format_number(item_count)
            ));
            score -= TOO_MANY_ITEMS_PENALTY;
        }
        let mut arguments = Json::from_members([(name.as_str(), coerced.value)]);
        let other_arguments = self.fill_from_context(entry, properties, &mut arguments);
        let missing_properties = properties
            .iter()
            .filter(|property| property.is_required && arguments.get(&property.name).is_none());
        score -= missing_properties
            .take(MAX_COUNTED_MISSING_ARGUMENTS)
            .map(|_| 1)
            .sum::<i32>();
        Some(ArgumentTarget {
            label: format!("{} › {name}", entry.name),
            argument: name.clone(),
            request: Request {
                kind: entry.kind,
                name: entry.name.clone(),
                arguments,
            },
            other_arguments,
            warning,
            score,
        })
    }

    /// Sets the required and scoping arguments that the context has, and returns their names.
    fn fill_from_context(
        &self,
        entry: &CatalogEntry,
        properties: &[SchemaProperty],
        arguments: &mut Json,
    ) -> Vec<String> {
        let mut filled_names = Vec::new();
        for property in properties {
            let name = &property.name;
            let normalized_name = identifier::normalize_name(name);
            let is_reusable = !NON_REUSABLE_ARGUMENTS.contains(&normalized_name.as_str())
                && self.metadata.get_idempotency_argument(entry) != Some(name);
            let is_needed =
                property.is_required || SCOPE_ARGUMENTS.contains(&normalized_name.as_str());
            if is_reusable
                && is_needed
                && arguments.get(name).is_none()
                && let Some(value) = self.context.get(&normalized_name)
                && let Some(value) = self.metadata.coerce_cell(
                    &FieldSpec::from_schema(&property.schema),
                    name,
                    value,
                )
            {
                arguments.set(name, value);
                filled_names.push(name.clone());
            }
        }
        filled_names
    }
}

/// Returns whether a template is expanded once per row: an array, or an object with templated keys.
fn is_repeated_per_row(template: &Json) -> bool {
    matches!(template, Json::Array(_))
        || template
            .get_members()
            .iter()
            .any(|(key, _)| key.contains('{'))
}
