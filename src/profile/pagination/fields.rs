//! Collects the JSON values around a result's rows.

use super::words::{Vocabulary, Words};
use crate::{
    model::{Json, JsonKind, JsonRef, SharedJson, result_path},
    profile::text_fields::parse_count,
    result::Page,
};

const MAX_DEPTH: usize = 3;
const MAX_MEMBER_COUNT: usize = 64;
const MAX_FIELD_COUNT: usize = 256;
/// A larger value is content, not a cursor.
const MAX_VALUE_BYTES: usize = 16 << 10;

/// Words in the names of objects that hold metadata about the page.
const ENVELOPE_WORDS: Vocabulary = "meta metadata pagination paging pager page pages info \
    information links link cursor cursors next response result results search query headers total \
    list data additional summary";

/// A value next to the rows, from JSON or from a `label: value` in text.
#[derive(Debug)]
pub(super) struct Field {
    /// The dotted path or the label, for messages.
    pub display_name: String,
    pub name: Words,
    /// The name of the object that it is a member of. Empty if that object encloses the rows.
    pub parent_name: Words,
    pub value: Json,
    pub scope: FieldScope,
}

/// What a field's enclosing object describes.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum FieldScope {
    /// The page.
    Envelope,
    /// An entity, such as an order, that the rows are a part of.
    Record,
    /// Something else, such as token usage.
    Unrelated,
}

impl Field {
    pub(super) fn from_label(label: &str, value: Json) -> Self {
        Self {
            display_name: label.to_owned(),
            name: Words::from_name(label),
            parent_name: Words::default(),
            value,
            scope: FieldScope::Envelope,
        }
    }

    /// Returns a non-negative integer, which may be written as a string.
    pub(super) fn get_number(&self) -> Option<u64> {
        match &self.value {
            Json::Number(text) => parse_count(text.strip_suffix(".0").unwrap_or(text)),
            Json::String(text) => parse_count(text),
            _ => None,
        }
    }

    /// Returns a boolean, which may be written as a string.
    pub(super) fn get_flag(&self) -> Option<bool> {
        match &self.value {
            Json::Bool(flag) => Some(*flag),
            Json::String(text) => match text.to_ascii_lowercase().as_str() {
                "true" | "yes" => Some(true),
                "false" | "no" => Some(false),
                _ => None,
            },
            _ => None,
        }
    }
}

/// Returns the fields of the objects around the rows, innermost first, then those of the result.
pub(super) fn collect_json_fields(page: &Page) -> Vec<Field> {
    let rows = page.get_primary_rows();
    let ancestors = if rows.is_some() {
        &page.ancestors[..]
    } else {
        &[]
    };
    let mut objects: Vec<JsonRef<'_>> = ancestors
        .iter()
        .rev()
        .map(SharedJson::as_json_ref)
        .collect();
    if let Some(data) = page.data.as_ref().map(SharedJson::as_json_ref)
        && !contains_object(&objects, data)
    {
        objects.push(data);
    }
    let mut collector = FieldCollector {
        fields: Vec::new(),
        table_key: rows.map(|rows| result_path::get_last_segment(&rows.name)),
        enclosing_objects: &objects,
    };
    for &object in &objects {
        let scope = if is_record(object) {
            FieldScope::Record
        } else {
            FieldScope::Envelope
        };
        collector.add_members(object, "", scope);
    }
    // Some servers put the cursor where the protocol's own list results have it.
    for (key, value) in page.result.as_json_ref().iter_members() {
        if matches!(&*key, "_meta" | "nextCursor") {
            collector.add_member("", &key, value, FieldScope::Envelope);
        }
    }
    collector.fields
}

fn contains_object(objects: &[JsonRef<'_>], object: JsonRef<'_>) -> bool {
    let mut sources = objects.iter().map(|candidate| candidate.get_source());
    sources.any(|source| std::ptr::eq(source, object.get_source()))
}

/// Whether `object` has an identity or monetary amounts of its own.
fn is_record(object: JsonRef<'_>) -> bool {
    const MONEY_WORDS: Vocabulary = "currency subtotal tax amount price balance discount shipping";
    object
        .iter_members()
        .take(MAX_MEMBER_COUNT)
        .any(|(key, value)| {
            value.is_scalar()
                && (matches!(&*key, "id" | "uuid") || Words::from_text(&key).has_any(MONEY_WORDS))
        })
}

/// Whether `object` encloses a table of its own, which its paging fields then refer to.
fn has_table(object: JsonRef<'_>) -> bool {
    let mut values = object.iter_members().take(MAX_MEMBER_COUNT);
    values.any(|(key, value)| value.get_kind() == JsonKind::Array && !key.ends_with("links"))
}

struct FieldCollector<'a> {
    fields: Vec<Field>,
    /// The key of the rows in the innermost object.
    table_key: Option<&'a str>,
    enclosing_objects: &'a [JsonRef<'a>],
}

impl FieldCollector<'_> {
    fn add_members(&mut self, object: JsonRef<'_>, path: &str, scope: FieldScope) {
        for (key, value) in object.iter_members().take(MAX_MEMBER_COUNT) {
            let is_rows = path.is_empty() && self.table_key == Some(&*key);
            if !is_rows && !contains_object(self.enclosing_objects, value) {
                self.add_member(path, &key, value, scope);
            }
        }
    }

    fn add_member(&mut self, parent_path: &str, key: &str, value: JsonRef<'_>, scope: FieldScope) {
        if self.fields.len() >= MAX_FIELD_COUNT || value.get_source().len() > MAX_VALUE_BYTES {
            return;
        }
        let path = match parent_path {
            "" => key.to_owned(),
            _ => format!("{parent_path}.{key}"),
        };
        let name = Words::from_name(key);
        let is_envelope = name.has_only(&[ENVELOPE_WORDS]) && scope != FieldScope::Unrelated;
        self.fields.push(Field {
            display_name: path.clone(),
            name,
            parent_name: Words::from_name(result_path::get_last_segment(parent_path)),
            value: value.into(),
            scope,
        });
        if path.matches('.').count() >= MAX_DEPTH {
            return;
        }
        match value.get_kind() {
            JsonKind::Object if is_envelope => self.add_members(value, &path, FieldScope::Envelope),
            JsonKind::Object if !has_table(value) => {
                self.add_members(value, &path, FieldScope::Unrelated);
            }
            JsonKind::Array if is_envelope => self.add_next_link(value, &path),
            _ => {}
        }
    }

    /// Adds the target of `{"rel": "next", "href": …}` in a list of links.
    fn add_next_link(&mut self, links: JsonRef<'_>, path: &str) {
        for link in links.iter_items() {
            let relation = link
                .get_string("rel")
                .or_else(|| link.get_string("relation"));
            if relation.as_deref() == Some("next")
                && let Some(target) = link.get("href").or_else(|| link.get("url"))
            {
                self.add_member(path, "next", target, FieldScope::Envelope);
            }
        }
    }
}
