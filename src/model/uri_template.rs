//! URI templates (RFC 6570) whose variables are strings.

use percent_encoding::{AsciiSet, CONTROLS, NON_ALPHANUMERIC, utf8_percent_encode};

use super::json::Json;

const OPERATORS: [char; 7] = ['+', '#', '.', '/', ';', '?', '&'];
/// Everything except the unreserved characters of RFC 3986.
const SIMPLE_ENCODE_SET: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'.')
    .remove(b'_')
    .remove(b'~');
/// The characters that are encoded even where reserved characters, such as `/`, are kept.
const RESERVED_ENCODE_SET: &AsciiSet = &CONTROLS
    .add(b' ')
    .add(b'"')
    .add(b'<')
    .add(b'>')
    .add(b'{')
    .add(b'}');

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct TemplateVariable<'a> {
    pub name: &'a str,
    /// Only the variables of a query expression are optional.
    pub is_required: bool,
}

/// The text between a pair of braces.
struct Expression<'a> {
    operator: &'a str,
    variable_list: &'a str,
}

/// One variable of an expression, with its modifier.
struct VariableSpec<'a> {
    name: &'a str,
    /// The prefix modifier `:N`, in characters.
    max_length: usize,
    /// The modifier `*`.
    is_exploded: bool,
}

impl<'a> Expression<'a> {
    /// Parses the text after a `{`. Returns the expression and the literal text that follows it.
    fn parse(text: &'a str) -> Option<(Self, &'a str)> {
        let (source, literal) = text.split_once('}')?;
        let variable_list = source.trim_start_matches(OPERATORS);
        let expression = Self {
            operator: &source[..source.len() - variable_list.len()],
            variable_list,
        };
        Some((expression, literal))
    }

    fn is_query(&self) -> bool {
        self.operator.starts_with(['?', '&'])
    }

    fn iter_variables(&self) -> impl Iterator<Item = VariableSpec<'a>> + use<'a> {
        self.variable_list.split(',').map(VariableSpec::parse)
    }

    fn expand(&self, values: &Json) -> String {
        let expansions: Vec<String> = self
            .iter_variables()
            .filter_map(|variable| self.expand_variable(&variable, values))
            .collect();
        if expansions.is_empty() {
            return String::new();
        }
        let (prefix, separator) = match self.operator {
            "" | "+" => ("", ","),
            "#" => ("#", ","),
            "?" => ("?", "&"),
            operator => (operator, operator),
        };
        prefix.to_owned() + &expansions.join(separator)
    }

    fn expand_variable(&self, variable: &VariableSpec<'_>, values: &Json) -> Option<String> {
        let value = values.get(variable.name)?.to_text();
        let value: String = value.chars().take(variable.max_length).collect();
        let encode_set = if matches!(self.operator, "+" | "#") || variable.is_exploded {
            RESERVED_ENCODE_SET
        } else {
            SIMPLE_ENCODE_SET
        };
        let encoded = utf8_percent_encode(&value, encode_set);
        Some(match self.operator {
            ";" | "?" | "&" => format!("{}={encoded}", variable.name),
            _ => encoded.to_string(),
        })
    }
}

impl<'a> VariableSpec<'a> {
    fn parse(text: &'a str) -> Self {
        let (name, max_length) = text.split_once(':').unwrap_or((text, ""));
        Self {
            name: name.trim_end_matches('*'),
            max_length: max_length.parse().unwrap_or(usize::MAX),
            is_exploded: text.ends_with('*'),
        }
    }
}

/// Returns the variables of `template` in the order of their occurrence.
pub fn list_variables(template: &str) -> Vec<TemplateVariable<'_>> {
    let mut variables = Vec::new();
    for (expression, _) in template.split('{').skip(1).filter_map(Expression::parse) {
        variables.extend(
            expression
                .iter_variables()
                .map(|variable| TemplateVariable {
                    name: variable.name,
                    is_required: !expression.is_query(),
                }),
        );
    }
    variables
}

/// Expands `template` with the members of the object `values`.
///
/// If `values` is empty, only query expressions are expanded, so that a plain URI keeps its braces.
pub fn expand_template(template: &str, values: &Json) -> String {
    let has_values = !values.get_members().is_empty();
    let mut parts = template.split('{');
    let mut uri = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        match Expression::parse(part) {
            Some((expression, literal)) if has_values || expression.is_query() => {
                uri.extend([&expression.expand(values), literal]);
            }
            _ => uri.extend(["{", part]),
        }
    }
    uri
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn operator_selects_the_encoding_and_separator() {
        let values = r#"{"path": "a b/c", "q": "x&y"}"#.parse().unwrap();
        let expand = |template| expand_template(template, &values);
        assert_eq!(expand("t://{path}"), "t://a%20b%2Fc");
        assert_eq!(
            expand("file:///{+path}{?q,missing}"),
            "file:///a%20b/c?q=x%26y"
        );
        assert_eq!(expand("t://x{/q}{?missing}"), "t://x/x%26y");
    }

    #[test]
    fn variables_are_listed_without_operators_and_modifiers() {
        let variables: Vec<_> = list_variables("t://{+path*}/{id:3}{?q,page}")
            .into_iter()
            .map(|variable| (variable.name, variable.is_required))
            .collect();
        assert_eq!(
            variables,
            [("path", true), ("id", true), ("q", false), ("page", false)]
        );
    }
}
