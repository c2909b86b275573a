//! Validates the `x-mcp-header` annotations of a tool, which copy an argument into an HTTP header.

use std::collections::HashSet;

use reqwest::header::HeaderName;

use crate::model::{JsonKind, JsonRef};

pub(super) const HEADER_KEYWORD: &str = "x-mcp-header";
/// Limits the recursion, so that a schema cannot overflow the stack.
const MAX_DEPTH: usize = 64;

#[derive(Debug, PartialEq, thiserror::Error)]
pub(super) enum HeaderAnnotationError {
    #[error("its schema has an {HEADER_KEYWORD} and is nested deeper than {MAX_DEPTH} levels")]
    TooDeep,
    #[error("it has an {HEADER_KEYWORD} that is not on a property")]
    NotOnProperty,
    #[error("its {HEADER_KEYWORD} {0} is not a header name")]
    InvalidName(String),
    #[error("its {HEADER_KEYWORD} {0} is not on a string, an integer or a boolean")]
    UnsupportedType(HeaderName),
    #[error("its {HEADER_KEYWORD} {0} is used twice")]
    DuplicateName(HeaderName),
}

#[derive(Clone, Copy, PartialEq)]
enum SchemaLocation {
    Root,
    /// Reached from the root only through `properties`, so that it describes exactly one value.
    Property,
    Other,
}

pub(super) fn validate_header_annotations(
    schema: JsonRef<'_>,
) -> Result<(), HeaderAnnotationError> {
    if !schema.get_source().contains(HEADER_KEYWORD) {
        return Ok(());
    }
    AnnotationValidator::default().validate_schema(schema, SchemaLocation::Root, 0)
}

#[derive(Default)]
struct AnnotationValidator {
    used_names: HashSet<HeaderName>,
}

impl AnnotationValidator {
    fn validate_schema(
        &mut self,
        schema: JsonRef<'_>,
        location: SchemaLocation,
        depth: usize,
    ) -> Result<(), HeaderAnnotationError> {
        if depth > MAX_DEPTH {
            return Err(HeaderAnnotationError::TooDeep);
        }
        if schema.get_kind() == JsonKind::Array {
            for item in schema.iter_items() {
                self.validate_schema(item, SchemaLocation::Other, depth + 1)?;
            }
            return Ok(());
        }
        for (keyword, value) in schema.iter_members() {
            match &*keyword {
                HEADER_KEYWORD if location == SchemaLocation::Property => {
                    self.validate_annotation(schema, value)?;
                }
                HEADER_KEYWORD => return Err(HeaderAnnotationError::NotOnProperty),
                "properties" if location != SchemaLocation::Other => {
                    self.validate_schema_map(value, SchemaLocation::Property, depth + 1)?;
                }
                "properties" | "patternProperties" | "dependentSchemas" | "dependencies"
                | "$defs" | "definitions" => {
                    self.validate_schema_map(value, SchemaLocation::Other, depth + 1)?;
                }
                // These contain data, in which `x-mcp-header` is not a keyword.
                "default" | "const" | "enum" | "examples" | "dependentRequired" => {}
                _ => self.validate_schema(value, SchemaLocation::Other, depth + 1)?,
            }
        }
        Ok(())
    }

    fn validate_schema_map(
        &mut self,
        schemas: JsonRef<'_>,
        location: SchemaLocation,
        depth: usize,
    ) -> Result<(), HeaderAnnotationError> {
        for (_, schema) in schemas.iter_members() {
            self.validate_schema(schema, location, depth)?;
        }
        Ok(())
    }

    fn validate_annotation(
        &mut self,
        property: JsonRef<'_>,
        annotation: JsonRef<'_>,
    ) -> Result<(), HeaderAnnotationError> {
        let name = annotation
            .as_str()
            .and_then(|name| HeaderName::try_from(&*name).ok())
            .ok_or_else(|| HeaderAnnotationError::InvalidName(annotation.get_source().into()))?;
        let property_type = property.get_string("type");
        if !matches!(
            property_type.as_deref(),
            Some("string" | "integer" | "boolean")
        ) {
            return Err(HeaderAnnotationError::UnsupportedType(name));
        }
        if !self.used_names.insert(name.clone()) {
            return Err(HeaderAnnotationError::DuplicateName(name));
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::assert_matches;

    use serde_json::{Value, json};

    use super::*;
    use crate::model::Json;

    fn validate_properties(properties: &Value) -> Result<(), HeaderAnnotationError> {
        let schema = Json::from(json!({"type": "object", "properties": properties}));
        validate_header_annotations(schema.to_shared().as_json_ref())
    }

    fn build_property(property_type: &str, header_name: impl Into<Value>) -> Value {
        json!({"type": property_type, HEADER_KEYWORD: header_name.into()})
    }

    #[test]
    fn annotations_on_nested_properties_and_in_data_are_valid() {
        let nested = json!({
            "a": build_property("string", "Region"),
            "b": {"properties": {"c": build_property("integer", "Shard")}},
        });
        assert_eq!(validate_properties(&nested), Ok(()));
        let in_data = json!({HEADER_KEYWORD: {"type": "object", "default": {HEADER_KEYWORD: 1}}});
        assert_eq!(validate_properties(&in_data), Ok(()));
    }

    #[test]
    fn annotation_needs_a_valid_and_unique_header_name() {
        for name in [
            json!(""),
            json!("My Region"),
            json!("a:b"),
            json!("Région"),
            json!(5),
        ] {
            assert_eq!(
                validate_properties(&json!({"a": build_property("string", name.clone())})),
                Err(HeaderAnnotationError::InvalidName(name.to_string()))
            );
        }
        let duplicates = json!({
            "a": build_property("string", "Region"),
            "b": build_property("string", "REGION"),
        });
        assert_matches!(
            validate_properties(&duplicates),
            Err(HeaderAnnotationError::DuplicateName(_))
        );
    }

    #[test]
    fn annotation_needs_a_plain_property_of_a_supported_type() {
        assert_matches!(
            validate_properties(&json!({"a": build_property("number", "A")})),
            Err(HeaderAnnotationError::UnsupportedType(_))
        );
        let property = build_property("string", "Region");
        for schema in [
            json!({"items": property}),
            json!({"anyOf": [{"properties": {"b": property}}]}),
        ] {
            assert_eq!(
                validate_properties(&json!({"a": schema})),
                Err(HeaderAnnotationError::NotOnProperty)
            );
        }
    }
}
