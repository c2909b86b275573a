//! An editable JSON tree that stores each number as its original text.

use std::{borrow::Cow, fmt};

use serde_json::Value;

use super::{
    number::compare_numbers,
    shared::SharedJson,
    write::{format_pretty, quote_string},
};
use crate::model::result_path::find_descendant;

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Json {
    Null,
    Bool(bool),
    Number(String),
    String(String),
    Array(Vec<Json>),
    Object(Vec<(String, Json)>),
}

impl Default for Json {
    fn default() -> Self {
        Self::Object(Vec::new())
    }
}

impl Json {
    pub fn from_members<'k>(members: impl IntoIterator<Item = (&'k str, Json)>) -> Self {
        Self::Object(
            members
                .into_iter()
                .map(|(key, value)| (key.to_owned(), value))
                .collect(),
        )
    }

    /// Returns the members of an object, and an empty slice for any other value.
    pub fn get_members(&self) -> &[(String, Json)] {
        match self {
            Self::Object(members) => members,
            _ => &[],
        }
    }

    /// Returns the items of an array, and an empty slice for any other value.
    pub fn get_items(&self) -> &[Json] {
        match self {
            Self::Array(items) => items,
            _ => &[],
        }
    }

    pub fn as_str(&self) -> Option<&str> {
        match self {
            Self::String(text) => Some(text),
            _ => None,
        }
    }

    pub fn is_scalar(&self) -> bool {
        !matches!(self, Self::Array(_) | Self::Object(_))
    }

    pub fn get(&self, key: &str) -> Option<&Json> {
        self.get_members()
            .iter()
            .find_map(|(name, value)| (name == key).then_some(value))
    }

    /// Returns an object's member by key, or an array's item by index.
    fn get_child(&self, segment: &str) -> Option<&Json> {
        match self {
            Self::Array(items) => items.get(segment.parse::<usize>().ok()?),
            _ => self.get(segment),
        }
    }

    /// Follows a sequence of object keys and array indices.
    pub fn get_path<S: AsRef<str>>(&self, segments: impl IntoIterator<Item = S>) -> Option<&Json> {
        segments
            .into_iter()
            .try_fold(self, |value, segment| value.get_child(segment.as_ref()))
    }

    /// Follows a dotted path such as `rows.0.id`. A key in it may contain dots.
    pub fn get_dotted_path(&self, path: &str) -> Option<&Json> {
        find_descendant(self, path, Self::get_child)
    }

    /// Returns an object's member by key, or an array's item by index.
    pub fn get_child_mut(&mut self, segment: &str) -> Option<&mut Json> {
        match self {
            Self::Object(members) => members
                .iter_mut()
                .find_map(|(name, value)| (name == segment).then_some(value)),
            Self::Array(items) => items.get_mut(segment.parse::<usize>().ok()?),
            _ => None,
        }
    }

    /// Replaces the child `key`, keeping its position. In an object, a new member is appended.
    pub fn set(&mut self, key: &str, value: Json) {
        if let Some(existing) = self.get_child_mut(key) {
            *existing = value;
        } else if let Self::Object(members) = self {
            members.push((key.to_owned(), value));
        }
    }

    pub fn remove(&mut self, key: &str) {
        if let Self::Object(members) = self {
            members.retain(|(name, _)| name != key);
        }
    }

    /// Returns the content of a string, or any other value as compact JSON.
    pub fn to_text(&self) -> Cow<'_, str> {
        match self {
            Self::String(text) | Self::Number(text) => Cow::Borrowed(text),
            _ => Cow::Owned(self.to_string()),
        }
    }

    pub fn to_pretty_string(&self) -> String {
        format_pretty(&self.to_string())
    }

    /// Compares as JSON Schema does: `1` equals `1.0`, and key order is ignored.
    pub fn is_equivalent(&self, other: &Json) -> bool {
        match (self, other) {
            (Self::Number(left), Self::Number(right)) => compare_numbers(left, right).is_eq(),
            (Self::Array(left), Self::Array(right)) => {
                left.len() == right.len()
                    && left
                        .iter()
                        .zip(right)
                        .all(|(left, right)| left.is_equivalent(right))
            }
            (Self::Object(left), Self::Object(right)) => {
                left.len() == right.len()
                    && left.iter().all(|(key, value)| {
                        other
                            .get(key)
                            .is_some_and(|other_value| value.is_equivalent(other_value))
                    })
            }
            _ => self == other,
        }
    }

    /// Calls `visit` with the path and the value of every scalar.
    pub fn visit_scalars(&self, visit: &mut impl FnMut(&[String], &Json)) {
        self.visit_scalars_below(&mut Vec::new(), visit);
    }

    fn visit_scalars_below(
        &self,
        path: &mut Vec<String>,
        visit: &mut impl FnMut(&[String], &Json),
    ) {
        match self {
            Self::Array(items) => {
                for (index, item) in items.iter().enumerate() {
                    path.push(index.to_string());
                    item.visit_scalars_below(path, visit);
                    path.pop();
                }
            }
            Self::Object(members) => {
                for (key, value) in members {
                    path.push(key.clone());
                    value.visit_scalars_below(path, visit);
                    path.pop();
                }
            }
            _ => visit(path, self),
        }
    }

    /// Converts for libraries that need a [`Value`]. A number beyond 64 bits becomes the nearest
    /// float.
    pub fn to_serde_value(&self) -> Value {
        match self {
            Self::Null => Value::Null,
            Self::Bool(boolean) => Value::Bool(*boolean),
            Self::Number(digits) => match digits.parse() {
                Ok(number) => Value::Number(number),
                Err(_) if digits.starts_with('-') => f64::MIN.into(),
                Err(_) => f64::MAX.into(),
            },
            Self::String(text) => Value::String(text.clone()),
            Self::Array(items) => items.iter().map(Self::to_serde_value).collect(),
            Self::Object(members) => members
                .iter()
                .map(|(key, value)| (key.clone(), value.to_serde_value()))
                .collect(),
        }
    }

    /// A value that exceeds the limits of a document becomes `null`.
    pub fn to_shared(&self) -> SharedJson {
        SharedJson::parse(self.to_string()).unwrap_or_else(|_| Self::Null.to_shared())
    }
}

impl fmt::Display for Json {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let get_separator = |index| if index == 0 { "" } else { "," };
        match self {
            Self::Null => formatter.write_str("null"),
            Self::Bool(boolean) => write!(formatter, "{boolean}"),
            Self::Number(digits) => formatter.write_str(digits),
            Self::String(text) => formatter.write_str(&quote_string(text)),
            Self::Array(items) => {
                formatter.write_str("[")?;
                for (index, item) in items.iter().enumerate() {
                    write!(formatter, "{}{item}", get_separator(index))?;
                }
                formatter.write_str("]")
            }
            Self::Object(members) => {
                formatter.write_str("{")?;
                for (index, (key, value)) in members.iter().enumerate() {
                    write!(
                        formatter,
                        "{}{}:{value}",
                        get_separator(index),
                        quote_string(key)
                    )?;
                }
                formatter.write_str("}")
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn round_trip_preserves_digits_and_key_order() {
        let text =
            r#"{"z":12345678901234567890123,"a":[1.50,-0.05,1e400],"s":"007","e":{},"l":[]}"#;
        let value: Json = text.parse().unwrap();
        assert_eq!(value.to_string(), text);
        assert_eq!(value.to_pretty_string().parse::<Json>().unwrap(), value);
    }

    #[test]
    fn pretty_string_equals_that_of_serde_json() {
        let value: Json = r#"{"a":[1,{"b":"x, {y}: \"z\""}],"e":{},"l":[]}"#.parse().unwrap();
        assert_eq!(
            value.to_pretty_string(),
            serde_json::to_string_pretty(&value.to_serde_value()).unwrap()
        );
    }

    #[test]
    fn byte_order_mark_and_crlf_are_ignored() {
        let value: Json = "\u{feff}{\r\n\"a\": 1\r\n}\r\n".parse().unwrap();
        assert_eq!(value.to_string(), r#"{"a":1}"#);
    }

    #[test]
    fn dotted_path_matches_a_key_that_contains_dots() {
        let value: Json = r#"{"a.b":{"c":[7]}}"#.parse().unwrap();
        assert_eq!(value.get_dotted_path("a.b.c.0"), Some(&Json::from(7)));
        assert_eq!(value.get_dotted_path("a.c"), None);
    }
}
