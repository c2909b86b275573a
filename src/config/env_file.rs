//! Parses `NAME=value` files by the rules of Node.js's `util.parseEnv`. Nothing is expanded.

use std::collections::BTreeMap;

/// No variant quotes the line, since it may contain a credential.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum EnvFileError {
    #[error("line {line_number}: expected NAME=value")]
    MissingAssignment { line_number: usize },
    #[error("line {line_number}: the value of {name} has no closing {quote}")]
    UnclosedQuote {
        line_number: usize,
        name: String,
        quote: char,
    },
}

#[derive(Debug, Default)]
pub(super) struct EnvFile {
    /// The last assignment of each name.
    pub variables: BTreeMap<String, String>,
    /// One for each value that is truncated at a `#` or a closing quote.
    pub warnings: Vec<String>,
}

impl EnvFile {
    pub(super) fn parse(text: &str) -> Result<Self, EnvFileError> {
        let text = text.replace("\r\n", "\n");
        let mut file = Self::default();
        let mut lines = (1..).zip(text.split('\n'));
        while let Some((line_number, line)) = lines.next() {
            let line = line.trim_ascii_start();
            if line.is_empty() || line.starts_with('#') {
                continue;
            }
            let assignment = line.trim_prefix("export ").split_once('=');
            let (name, rest) = assignment
                .map(|(name, rest)| (name.trim_ascii(), rest.trim_ascii_start()))
                .filter(|(name, _)| !name.is_empty())
                .ok_or(EnvFileError::MissingAssignment { line_number })?;
            let (value, is_truncated) = match rest.chars().next() {
                Some(quote @ ('"' | '\'' | '`')) => {
                    parse_quoted_value(&rest[1..], quote, lines.by_ref().map(|(_, line)| line))
                        .ok_or_else(|| EnvFileError::UnclosedQuote {
                            line_number,
                            name: name.to_owned(),
                            quote,
                        })?
                }
                _ => parse_bare_value(rest),
            };
            if is_truncated {
                file.warnings.push(format!(
                    "line {line_number}: the value of {name} ends at its first # or closing quote; \
                     enclose it in quotes that it does not contain to keep the rest"
                ));
            }
            file.variables.insert(name.to_owned(), value);
        }
        Ok(file)
    }
}

/// Returns the value, and whether a comment starts in the middle of a word.
fn parse_bare_value(text: &str) -> (String, bool) {
    let value = text.split('#').next().unwrap_or(text);
    let is_truncated =
        value.len() < text.len() && value.ends_with(|character: char| !character.is_whitespace());
    (value.trim_ascii().to_owned(), is_truncated)
}

/// Returns the value, which may continue on `next_lines`, and whether text other than a comment
/// follows it.
fn parse_quoted_value<'a>(
    first_line: &'a str,
    quote: char,
    next_lines: impl Iterator<Item = &'a str>,
) -> Option<(String, bool)> {
    let mut value = String::new();
    for line in std::iter::once(first_line).chain(next_lines) {
        if let Some((last_part, rest)) = line.split_once(quote) {
            value += last_part;
            let is_truncated = rest
                .trim_ascii()
                .chars()
                .next()
                .is_some_and(|character| character != '#');
            if quote == '"' {
                value = value.replace("\\n", "\n");
            }
            return Some((value, is_truncated));
        }
        value.extend([line, "\n"]);
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_match_those_of_node() {
        for (text, expected) in [
            ("X=pa$word1", "pa$word1"),
            ("X=$2b$12$abc", "$2b$12$abc"),
            (r#"X={"a":1}"#, r#"{"a":1}"#),
            ("X=prod\nX=test", "test"),
            ("X=Billing report", "Billing report"),
            ("X=O'Brien", "O'Brien"),
            (r"X=^\d+", r"^\d+"),
            ("# note\r\n\r\n export X = a=b # note\r\n", "a=b"),
            ("X=", ""),
            (r#"X="a\n#b" # note"#, "a\n#b"),
            ("X='a\\n\r\nb'\nY=1", "a\\n\nb"),
            ("X=`'a' \"b\"`", "'a' \"b\""),
        ] {
            let file = EnvFile::parse(text).unwrap();
            assert_eq!(
                (file.variables["X"].as_str(), file.warnings.len()),
                (expected, 0),
                "{text}"
            );
        }
    }

    #[test]
    fn truncated_value_has_a_warning() {
        for (text, expected) in [("X=pa#ss", "pa"), (r#"X="a\"b""#, "a\\")] {
            let file = EnvFile::parse(text).unwrap();
            assert_eq!(
                (file.variables["X"].as_str(), file.warnings.len()),
                (expected, 1)
            );
        }
    }

    #[test]
    fn error_has_its_line_number() {
        let parse_error = |text| EnvFile::parse(text).unwrap_err();
        assert_eq!(
            parse_error("A='1\n2'\nsecret"),
            EnvFileError::MissingAssignment { line_number: 3 }
        );
        assert_eq!(
            parse_error("\nB=\"x\nC=1"),
            EnvFileError::UnclosedQuote {
                line_number: 2,
                name: "B".into(),
                quote: '"'
            }
        );
    }
}
