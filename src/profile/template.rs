//! Expands `{arguments.x}`, `{result.x}` and `{row.x}` in a profile's strings. Other braces are
//! literal.

use std::{collections::HashSet, sync::LazyLock};

use regex::{Captures, Regex};
use serde::Deserialize;

use crate::{model::Json, result::Page};

static REFERENCE_PATTERN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\{(?<source>arguments|result|row)\.(?<paths>[^{}]+)\}")
        .expect("the pattern is valid")
});

/// A string with references.
#[derive(Debug, Deserialize)]
pub struct Template(String);

/// The values that references resolve to.
#[derive(Clone, Copy)]
pub(crate) struct TemplateContext<'a> {
    pub arguments: &'a Json,
    pub page: Option<&'a Page>,
    pub rows: &'a [Json],
}

impl Template {
    /// Returns `None` if a reference has no value.
    pub(super) fn render(&self, context: TemplateContext<'_>) -> Option<String> {
        Some(context.expand_string(&self.0)?.to_text().into_owned())
    }
}

impl TemplateContext<'_> {
    /// Expands every string in `template`. A list's items, and members whose key has a reference,
    /// are repeated for each row. Returns `None` if a required reference has no value.
    pub(crate) fn expand_template(&self, template: &Json) -> Option<Json> {
        match template {
            Json::String(text) => self.expand_string(text),
            Json::Array(items) => self.expand_array(items),
            Json::Object(members) => self.expand_object(members),
            _ => Some(template.clone()),
        }
    }

    /// Omits duplicate items.
    fn expand_array(&self, item_templates: &[Json]) -> Option<Json> {
        let mut visited_items = HashSet::new();
        let mut items = Vec::new();
        for item_template in item_templates {
            for context in self.split_by_row() {
                let item = context.expand_template(item_template)?;
                if visited_items.insert(item.clone()) {
                    items.push(item);
                }
            }
        }
        Some(Json::Array(items))
    }

    /// Omits a member whose key ends in `?` if it has no value.
    fn expand_object(&self, member_templates: &[(String, Json)]) -> Option<Json> {
        let mut object = Json::default();
        for (key_template, value_template) in member_templates {
            let contexts = if REFERENCE_PATTERN.is_match(key_template) {
                self.split_by_row()
            } else {
                vec![*self]
            };
            let optional_key = key_template.strip_suffix('?');
            for context in contexts {
                let value = context.expand_template(value_template);
                if value.is_none() && optional_key.is_some() {
                    continue;
                }
                let key = context.expand_string(optional_key.unwrap_or(key_template))?;
                object.set(&key.to_text(), value?);
            }
        }
        Some(object)
    }

    /// Returns a context for each row, or this context if there are no rows.
    fn split_by_row(&self) -> Vec<Self> {
        if self.rows.is_empty() {
            return vec![*self];
        }
        let single_rows = self.rows.chunks(1);
        single_rows.map(|rows| Self { rows, ..*self }).collect()
    }

    /// A string that is exactly one reference expands to the value with its JSON type.
    fn expand_string(&self, text: &str) -> Option<Json> {
        let mut expanded = String::new();
        let mut literal_offset = 0;
        for reference in REFERENCE_PATTERN.captures_iter(text) {
            let value = self.resolve_reference(&reference)?;
            let range = reference.get(0)?.range();
            if range.len() == text.len() {
                return Some(value);
            }
            expanded.push_str(&text[literal_offset..range.start]);
            expanded.push_str(&value.to_text());
            literal_offset = range.end;
        }
        expanded.push_str(&text[literal_offset..]);
        Some(Json::String(expanded))
    }

    /// `a|b` resolves to the first path whose value is not null.
    fn resolve_reference(&self, reference: &Captures<'_>) -> Option<Json> {
        reference["paths"].split('|').find_map(|path| {
            let value = match &reference["source"] {
                "arguments" => self.arguments.get_dotted_path(path).cloned(),
                "result" => self.page?.get_path(path).map(Json::from),
                _ => self.rows.first()?.get_dotted_path(path).cloned(),
            };
            value.filter(|value| *value != Json::Null)
        })
    }
}
