//! Redacts the credentials that a server issued, such as an `access_token` field, from exports that
//! are made for sharing.

use std::{ops::Range, sync::LazyLock};

use regex::Regex;

use super::{classification::is_credential_name, placeholder::REDACTED, redactor::Redactor};
use crate::model::json::SharedJson;

const MIN_BARE_VALUE_LENGTH: usize = 8;

/// The end of a name that may identify a credential, up to the start of its value.
static FIELD_PATTERN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r#"(?xi-u) (token|secret|pass(?:word|wd|phrase)?|pwd|pat|key|auth(?:orization)?|credentials?|cookie|jwt|bearer)
           (?:\\*["']|\*\*)? \x20? [:=] (?:\*\*)? \x20* (\\*["'`])?"#,
    )
    .expect("the pattern is valid")
});

/// Collects credentials from the fields that name them, so that their copies under other names are
/// redacted too.
#[derive(Default)]
pub struct ExportRedactor(Redactor);

impl ExportRedactor {
    pub fn add_credential(&self, value: &str) {
        self.0.add_credential(value);
    }

    pub fn collect_credentials(&self, text: &str) {
        for range in find_credential_values(text) {
            let value = &text[range];
            // Each level of JSON in a JSON string adds a level of escapes.
            let mut decoded = value.to_owned();
            while decoded.contains('\\')
                && let Ok(inner) = serde_json::from_str(&format!("\"{decoded}\""))
            {
                decoded = inner;
            }
            self.0.add_credential(&decoded);
        }
    }

    pub fn redact(&self, text: &str) -> String {
        self.0.redact(redact_fields(text)).into_owned()
    }

    pub fn redact_document(&self, document: &SharedJson) -> SharedJson {
        let document = self
            .0
            .redact_document(document)
            .unwrap_or_else(|| document.clone());
        SharedJson::parse(redact_fields(document.as_json_ref().get_source())).unwrap_or(document)
    }
}

fn redact_fields(text: &str) -> String {
    let mut output = String::with_capacity(text.len());
    let mut copied_offset = 0;
    for range in find_credential_values(text) {
        output += &text[copied_offset..range.start];
        output += REDACTED;
        copied_offset = range.end;
    }
    output + &text[copied_offset..]
}

/// Finds the values of `"name": "value"`, `name: value` and `name=value` whose name identifies a
/// credential. `text` may be truncated JSON, or JSON inside a JSON string.
fn find_credential_values(text: &str) -> Vec<Range<usize>> {
    let mut ranges = Vec::new();
    let mut offset = 0;
    while let Some(field) = FIELD_PATTERN.captures_at(text, offset) {
        offset = field.get_match().end();
        let before_separator = &text[..field.get(1).map_or(0, |name| name.end())];
        let before_name = before_separator.trim_end_matches(|character: char| {
            character.is_ascii_alphanumeric() || matches!(character, '_' | '-')
        });
        // The letter of an escape such as `\n` is not part of the name.
        let name =
            &before_separator[before_name.len() + usize::from(before_name.ends_with('\\'))..];
        if !is_credential_name(name) {
            continue;
        }
        let remainder = &text[offset..];
        let length = match field.get(2) {
            Some(quote) => measure_quoted_value(remainder, quote.as_str()),
            None => measure_bare_value(remainder),
        };
        if length > 0 {
            ranges.push(offset..offset + length);
            offset += length;
        }
    }
    ranges
}

/// Returns the length of the value at the start of `text`, which follows `opening_quote`. That
/// includes the backslashes that escape the quote.
fn measure_quoted_value(text: &str, opening_quote: &str) -> usize {
    let (escape, quote) = opening_quote.split_at(opening_quote.len() - 1);
    for (offset, delimiter) in text.match_indices(['"', '\'', '`', '\n']) {
        let backslash_count = offset - text[..offset].trim_end_matches('\\').len();
        if delimiter == "\n" || delimiter == "\"" && quote != "\"" {
            return offset - backslash_count;
        }
        // A quote of this or an outer level ends the value. An inner one has more backslashes.
        let escape_length = backslash_count % (2 * escape.len() + 2);
        if delimiter == quote && escape_length <= escape.len() {
            return offset - escape_length;
        }
    }
    text.len()
}

/// Returns the length of the unquoted credential at the start of `text`, or 0. It must contain a
/// digit, since prose and source code also have `token: next` and `token = get_token()`.
fn measure_bare_value(text: &str) -> usize {
    let token = ["Bearer ", "Basic "]
        .iter()
        .find_map(|scheme| text.strip_prefix(scheme))
        .unwrap_or(text);
    let remainder = token.trim_start_matches(|character: char| {
        character.is_ascii_alphanumeric() || "-_.+/=~%".contains(character)
    });
    let value = &token[..token.len() - remainder.len()];
    let is_credential = value.len() >= MIN_BARE_VALUE_LENGTH
        && value.contains(|character: char| character.is_ascii_digit())
        && value.parse::<f64>().is_err();
    if is_credential {
        text.len() - remainder.len()
    } else {
        0
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn credential_field_is_redacted_at_every_depth_and_in_its_copies() {
        let build_result = |token: &str, pin: &str| {
            let data = json!({
                "access_token": token,
                "password": pin,
                "page_token": "p-12345678",
                "max_tokens": 9,
            });
            let text = json!({"body": data.to_string()}).to_string();
            json!({"data": data, "text": text, "note": format!("Use {token} now")}).to_string()
        };
        let result = SharedJson::parse(build_result("tok/en\"12345", "ab\\")).unwrap();
        let redactor = ExportRedactor::default();
        redactor.collect_credentials(result.as_json_ref().get_source());
        assert_eq!(
            redactor.redact_document(&result).as_json_ref().get_source(),
            build_result(REDACTED, REDACTED)
        );
    }

    #[test]
    fn labelled_text_is_redacted_but_source_code_is_not() {
        for (text, expected) in [
            (
                r"id: 7\ntoken: abc123def456\nok",
                r"id: 7\ntoken: [hidden]\nok",
            ),
            ("{'api_key': 'abc'}", "{'api_key': '[hidden]'}"),
            (
                "https://h/?access_token=abc123def456&v=1",
                "https://h/?access_token=[hidden]&v=1",
            ),
            (r#"{"secret":"trunca"#, r#"{"secret":"[hidden]"#),
            ("let token = get_token();", "let token = get_token();"),
            (
                r#"{"token": null, "key": "PROJ-12345"}"#,
                r#"{"token": null, "key": "PROJ-12345"}"#,
            ),
        ] {
            assert_eq!(ExportRedactor::default().redact(text), expected);
        }
    }
}
