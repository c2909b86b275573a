//! A reference-counted JSON value.

use std::{fmt, sync::Arc};

use super::{document::JsonDocument, error::JsonError, span::Span, value_ref::JsonRef};

/// A value that shares ownership of its document. Cloning does not copy the text.
#[derive(Clone)]
pub struct SharedJson {
    document: Arc<JsonDocument>,
    span: Span,
}

impl SharedJson {
    pub fn parse(text: impl Into<String>) -> Result<Self, JsonError> {
        JsonDocument::parse(text.into())
            .map(Self::from)
            .map_err(|(error, _)| error)
    }

    pub fn as_json_ref(&self) -> JsonRef<'_> {
        self.document.get_by_span(self.span)
    }

    /// Returns the value at `span` in the same document.
    pub fn get_by_span(&self, span: Span) -> JsonRef<'_> {
        self.document.get_by_span(span)
    }

    /// Converts `descendant`, which must belong to the same document, to a shared value.
    #[must_use]
    pub fn share_value(&self, descendant: JsonRef<'_>) -> Self {
        Self {
            document: self.document.clone(),
            span: descendant.get_span(),
        }
    }

    pub fn get(&self, key: &str) -> Option<Self> {
        self.as_json_ref()
            .get(key)
            .map(|value| self.share_value(value))
    }

    pub fn iter_items(&self) -> impl Iterator<Item = Self> {
        self.as_json_ref()
            .iter_items()
            .map(|item| self.share_value(item))
    }
}

impl From<Arc<JsonDocument>> for SharedJson {
    fn from(document: Arc<JsonDocument>) -> Self {
        Self {
            span: document.get_root_span(),
            document,
        }
    }
}

impl fmt::Debug for SharedJson {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_json_ref().fmt(formatter)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lone_surrogates_and_huge_numbers_are_accepted() {
        let text = r#"{"s":"a\ud800b\ud83c\udf81","n":1e400,"big":12345678901234567890123}"#;
        let value = SharedJson::parse(text).unwrap();
        let get_text = |key| value.as_json_ref().get(key).unwrap().to_text();
        assert_eq!(get_text("s"), "a\u{fffd}b🎁");
        assert_eq!(get_text("n"), "1e400");
        assert_eq!(get_text("big"), "12345678901234567890123");
    }

    #[test]
    fn long_values_are_skipped_with_their_embedded_delimiters() {
        let long_text = r#"\"]},"#.repeat(2000);
        let text = format!(r#" {{ "a" : ["{long_text}", {{"b":"{long_text}"}}], "z" : true }} "#);
        let value = SharedJson::parse(text).unwrap();
        let root = value.as_json_ref();
        assert_eq!(root.get_bool("z"), Some(true));
        assert_eq!(root.get_path("a.1.b").unwrap().to_text().len(), 8000);
    }

    #[test]
    fn indexed_item_spans_equal_those_from_iteration() {
        let build_array = |item: &str, last_item: &str| {
            format!("[{} {last_item} ]", format!("{item} ,").repeat(700))
        };
        let nested_array = build_array(r#"{"a":[[1],"]"]}"#, "[]");
        for text in [
            build_array("{}", &nested_array),
            build_array("[1]", "7"),
            build_array("7", "{}"),
            build_array(&nested_array, "{}"),
            "[{}]".into(),
        ] {
            let value = SharedJson::parse(text).unwrap();
            let root = value.as_json_ref();
            for array in root.iter_items().take(3).chain([root]) {
                let expected: Vec<Span> = array.iter_items().map(JsonRef::get_span).collect();
                assert_eq!(*array.get_item_spans(), *expected);
            }
        }
    }

    #[test]
    fn path_matches_a_key_that_contains_dots() {
        let value = SharedJson::parse(r#"{"a.b":{"c":[7]}}"#).unwrap();
        let item = value.as_json_ref().get_path("a.b.c.0").unwrap();
        assert_eq!(item.get_source(), "7");
    }

    #[test]
    fn deep_nesting_is_an_error() {
        let parse_nested = |depth| SharedJson::parse("[".repeat(depth) + &"]".repeat(depth)).err();
        assert_eq!(parse_nested(200), None);
        assert_eq!(parse_nested(100_000), Some(JsonError::TooDeep));
    }
}
