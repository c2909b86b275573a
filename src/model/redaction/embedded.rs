//! Finds the credentials inside a URL, a connection string or a command-line argument.

use std::{ops::Range, sync::LazyLock};

use regex::Regex;

use super::{
    classification::{CredentialRule, is_generated_token},
    placeholder::REDACTED,
};

/// The members of `Server=db;Password=x`.
static SEMICOLON_PAIR_PATTERN: LazyLock<Regex> = LazyLock::new(|| compile_pair_pattern(";"));
/// The members of `host=db password=x`.
static SPACED_PAIR_PATTERN: LazyLock<Regex> = LazyLock::new(|| compile_pair_pattern(" "));

fn compile_pair_pattern(separator: &str) -> Regex {
    let value = format!(r#"'([^']*)'|"([^"]*)"|\{{([^}}]*)\}}|([^{separator}]*)"#);
    Regex::new(&format!("([A-Za-z0-9_.-]+) ?= ?(?:{value})")).expect("the pattern is valid")
}

/// Returns the user information of a URL without its scheme.
fn find_user_info(location: &str, rule: CredentialRule) -> Option<&str> {
    let authority = location.split(['/', '?']).next()?;
    // A password with an unescaped slash leaves something other than a port after the colon.
    let has_unescaped_password = rule == CredentialRule::Standard
        && !authority.contains(['@', '['])
        && authority
            .split_once(':')
            .is_some_and(|(_, port)| port.parse::<u16>().is_err());
    let search_range = if has_unescaped_password {
        location
    } else {
        authority
    };
    let (user_info, _) = search_range.rsplit_once('@')?;
    Some(user_info)
}

/// Returns the credentials in the user information and the parameters of a URL without its scheme.
fn find_url_credentials(location: &str, rule: CredentialRule) -> Vec<&str> {
    let mut credentials = Vec::new();
    if let Some(user_info) = find_user_info(location, rule) {
        if let Some((_, password)) = user_info.split_once(':') {
            credentials.push(password);
        } else if rule == CredentialRule::Standard && is_generated_token(user_info) {
            credentials.push(user_info);
        }
    }
    let path = location
        .find(['/', '?'])
        .map_or("", |offset| &location[offset..]);
    for parameter in path.split(['?', '&', '#']).skip(1) {
        if let Some((name, value)) = parameter.split_once('=')
            && rule.matches(name, value)
        {
            credentials.push(value);
        }
    }
    credentials
}

/// Returns the credentials among the `name=value` pairs of a connection string.
fn find_connection_string_credentials(text: &str) -> Vec<&str> {
    let pattern = if text.contains(';') {
        &SEMICOLON_PAIR_PATTERN
    } else {
        &SPACED_PAIR_PATTERN
    };
    let mut credentials = Vec::new();
    for pair in pattern.captures_iter(text) {
        // Each quoting style has its own group, after the group of the name.
        let value = pair.iter().skip(2).flatten().next();
        let value = value.map_or("", |value| value.as_str().trim());
        if CredentialRule::Standard.matches(&pair[1], value) {
            credentials.push(value);
        }
    }
    credentials
}

/// Returns the ranges of the credentials in `text`, in order and without overlap.
pub(super) fn find_embedded_credentials(text: &str, rule: CredentialRule) -> Vec<Range<usize>> {
    let is_standard = rule == CredentialRule::Standard;
    let mut values = Vec::new();
    if let Some((_, location)) = text.split_once("://") {
        values = find_url_credentials(location, rule);
    } else if let Some((name, value)) = text.split_once(['=', ':'])
        && !name.contains([' ', '/'])
        && rule.matches(name, value)
        && !(is_standard && value.contains(';') && value.contains('='))
    {
        values.push(value.trim());
    }
    if is_standard && text.contains('=') && text.contains([';', ' ']) {
        values.extend(find_connection_string_credentials(text));
    }
    let mut ranges: Vec<Range<usize>> = values
        .into_iter()
        .filter(|value| !value.is_empty())
        .filter_map(|value| text.substr_range(value))
        .map(Range::from)
        .collect();
    ranges.sort_by_key(|range| range.start);
    ranges.dedup_by(|next, previous| next.start < previous.end);
    ranges
}

/// Returns `text` with each credential replaced by `replace(credential)`.
pub fn replace_embedded_credentials(
    text: &str,
    rule: CredentialRule,
    mut replace: impl FnMut(&str) -> String,
) -> String {
    let mut output = String::new();
    let mut copied_offset = 0;
    for range in find_embedded_credentials(text, rule) {
        output += &text[copied_offset..range.start];
        copied_offset = range.end;
        output += &replace(&text[range]);
    }
    output + &text[copied_offset..]
}

/// Redacts the credentials in a URL, a connection string or one command-line argument.
pub fn redact_argument(text: &str) -> String {
    replace_embedded_credentials(text, CredentialRule::Standard, |_| REDACTED.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_credential_is_redacted() {
        for (text, expected) in [
            (
                "https://a:pw@h/mcp?v=2&token=2",
                "https://a:[hidden]@h/mcp?v=2&token=[hidden]",
            ),
            (
                "postgres://app:a/b@db:5432/shop",
                "postgres://app:[hidden]@db:5432/shop",
            ),
            ("https://h:8080/users/a@b", "https://h:8080/users/a@b"),
            ("--api-key=abc", "--api-key=[hidden]"),
            ("--label=abc", "--label=abc"),
            (
                "Server=db;User Id=sa;Password=a b;Encrypt=true",
                "Server=db;User Id=sa;Password=[hidden];Encrypt=true",
            ),
            ("Pwd={a;b};Server=db", "Pwd={[hidden]};Server=db"),
            (
                "jdbc:sqlserver://db;password=abc",
                "jdbc:sqlserver://db;password=[hidden]",
            ),
            (
                "host=db password='a b' port=1",
                "host=db password='[hidden]' port=1",
            ),
        ] {
            assert_eq!(redact_argument(text), expected);
        }
    }
}
