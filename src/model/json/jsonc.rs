//! Parses JSONC: JSON with comments and trailing commas.

use jsonc_parser::{CollectOptions, ParseOptions, ast::Value};

use super::{error::JsonError, value::Json};

impl Json {
    /// Parses JSON that may have comments and trailing commas. Numbers keep their digits.
    pub fn parse_jsonc(text: &str) -> Result<Self, JsonError> {
        let strict_error = match text.parse() {
            Err(error @ JsonError::Syntax(_)) => error,
            result => return result,
        };
        // The parser's other extensions would accept text whose meaning is ambiguous.
        let options = ParseOptions {
            allow_comments: true,
            allow_trailing_commas: true,
            allow_loose_object_property_names: false,
            allow_missing_commas: false,
            allow_single_quoted_strings: false,
            ..ParseOptions::default()
        };
        let text = text.trim_start_matches('\u{feff}');
        let ast = jsonc_parser::parse_to_ast(text, &CollectOptions::default(), &options)
            .map_err(|error| JsonError::Syntax(error.to_string()))?;
        // Parsing again rejects the numbers that only JSONC allows, such as `0x10`.
        convert_value(ast.value.ok_or(strict_error)?)
            .to_string()
            .parse()
    }
}

fn convert_value(value: Value<'_>) -> Json {
    match value {
        Value::NullKeyword(_) => Json::Null,
        Value::BooleanLit(boolean) => Json::Bool(boolean.value),
        Value::NumberLit(number) => Json::Number(number.value.into()),
        Value::StringLit(text) => Json::String(text.value.into()),
        Value::Array(array) => array.elements.into_iter().map(convert_value).collect(),
        Value::Object(object) => Json::Object(
            object
                .properties
                .into_iter()
                .map(|member| (member.name.into_string(), convert_value(member.value)))
                .collect(),
        ),
    }
}

#[cfg(test)]
mod tests {
    use super::Json;

    #[test]
    fn only_comments_and_trailing_commas_are_tolerated() {
        let jsonc = "\u{feff}{\r\n // note\r\n \"n\": 12345678901234567890123, \"u\": \"http://x\", /* a */ \"l\": [1.50,],\r\n}";
        let expected = r#"{"n":12345678901234567890123,"u":"http://x","l":[1.50]}"#;
        assert_eq!(Json::parse_jsonc(jsonc).unwrap().to_string(), expected);
        assert!(Json::parse_jsonc("{a: 1}").is_err());
        assert!(Json::parse_jsonc("{\"a\": 0x10}").is_err());
    }
}
