//! Conversions between [`Json`] and other types, and its serde implementations.

use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::{Value, value::RawValue};

use super::{
    error::JsonError,
    shared::SharedJson,
    value::Json,
    value_ref::{JsonKind, JsonRef},
};

impl From<JsonRef<'_>> for Json {
    fn from(value: JsonRef<'_>) -> Self {
        match value.get_kind() {
            JsonKind::Null => Self::Null,
            JsonKind::Bool => Self::Bool(value.get_source() == "true"),
            JsonKind::Number => Self::Number(value.get_source().to_owned()),
            JsonKind::String => Self::String(value.to_text().into_owned()),
            JsonKind::Array => Self::Array(value.iter_items().map(Self::from).collect()),
            JsonKind::Object => Self::Object(
                value
                    .iter_members()
                    .map(|(key, value)| (key.into_owned(), value.into()))
                    .collect(),
            ),
        }
    }
}

impl From<Value> for Json {
    fn from(value: Value) -> Self {
        match value {
            Value::Null => Self::Null,
            Value::Bool(boolean) => Self::Bool(boolean),
            Value::Number(number) => Self::Number(number.to_string()),
            Value::String(text) => Self::String(text),
            Value::Array(items) => Self::Array(items.into_iter().map(Self::from).collect()),
            Value::Object(members) => Self::Object(
                members
                    .into_iter()
                    .map(|(key, value)| (key, value.into()))
                    .collect(),
            ),
        }
    }
}

impl From<&str> for Json {
    fn from(text: &str) -> Self {
        Self::String(text.to_owned())
    }
}

impl From<String> for Json {
    fn from(text: String) -> Self {
        Self::String(text)
    }
}

impl<T: Into<Json>> From<Option<T>> for Json {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}

impl FromIterator<Json> for Json {
    fn from_iter<Items: IntoIterator<Item = Json>>(items: Items) -> Self {
        Self::Array(items.into_iter().collect())
    }
}

impl From<u64> for Json {
    fn from(number: u64) -> Self {
        Self::Number(number.to_string())
    }
}

impl FromStr for Json {
    type Err = JsonError;

    fn from_str(text: &str) -> Result<Self, JsonError> {
        Ok(SharedJson::parse(text)?.as_json_ref().into())
    }
}

/// Writes the value verbatim, which works only with the serializer of `serde_json`.
impl Serialize for Json {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        RawValue::from_string(self.to_string())
            .map_err(serde::ser::Error::custom)?
            .serialize(serializer)
    }
}

/// For `#[serde(with)]`: stores a value as a string of JSON, which preserves its digits.
pub mod as_text {
    use super::{Deserialize, Deserializer, Json, Serializer};

    pub fn serialize<S: Serializer>(value: &Json, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(value)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Json, D::Error> {
        String::deserialize(deserializer)?
            .parse()
            .map_err(serde::de::Error::custom)
    }
}

/// For values in TOML files, whose numbers fit in 64 bits. Use [`FromStr`] for JSON text, since it
/// preserves every digit.
impl<'de> Deserialize<'de> for Json {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Value::deserialize(deserializer).map(Self::from)
    }
}
