//! Replaces known credentials in text and JSON, however they are escaped.

use std::{
    borrow::Cow,
    cmp::Reverse,
    fmt::{self, Write},
    sync::{Arc, OnceLock, RwLock, RwLockReadGuard},
};

use memchr::memmem;
use regex::{NoExpand, Regex, RegexBuilder};

use super::{
    classification::{CredentialRule, is_credential},
    embedded::find_embedded_credentials,
    placeholder::REDACTED,
};
use crate::model::json::{Json, JsonKind, JsonRef, SharedJson, quote_string};

/// Shorter values also occur in ordinary data, which redaction must not alter.
const MIN_LENGTH: usize = 8;
/// The same limit for a value of only letters, such as `postgres`, or only digits.
const MIN_UNIFORM_LENGTH: usize = 16;
/// The pattern of a longer value would be slow to compile, so the remainder is matched literally.
const MAX_ESCAPABLE_LENGTH: usize = 16 << 10;

struct Credential {
    text: String,
    replacement: String,
    /// The longest alphanumeric run in `text`. Encoders do not change it, so text without it needs
    /// no search for `pattern`.
    anchor: String,
    pattern: OnceLock<Regex>,
}

impl Credential {
    fn get_pattern(&self) -> &Regex {
        self.pattern.get_or_init(|| {
            let (escapable, remainder) = self
                .text
                .split_at(self.text.floor_char_boundary(MAX_ESCAPABLE_LENGTH));
            let pattern = escapable
                .chars()
                .map(build_character_pattern)
                .collect::<String>()
                + &regex::escape(remainder);
            RegexBuilder::new(&pattern)
                .size_limit(usize::MAX)
                .build()
                .expect("every character is escaped")
        })
    }
}

/// Matches `character` literally, percent-encoded, or JSON-escaped at any depth of nesting.
fn build_character_pattern(character: char) -> String {
    let literal = regex::escape(character.encode_utf8(&mut [0; 4]));
    let mut unicode_escape = String::new();
    for code_unit in character.encode_utf16(&mut [0; 2]) {
        write!(unicode_escape, r"\\+u(?i:{code_unit:04x})")
            .expect("writing to a string cannot fail");
    }
    if character.is_ascii_alphanumeric() {
        return format!("(?:{literal}|{unicode_escape})");
    }
    let mut percent_encoding = String::new();
    for byte in character.encode_utf8(&mut [0; 4]).bytes() {
        write!(percent_encoding, "%(?i:{byte:02x})").expect("writing to a string cannot fail");
    }
    let short_escape = match character {
        '/' | '"' | '\'' | '\\' => format!(r"\\+{literal}|"),
        '\n' => r"\\+n|".into(),
        '\r' => r"\\+r|".into(),
        '\t' => r"\\+t|".into(),
        ' ' => r"\+|".into(),
        '&' => "&amp;|".into(),
        _ => String::new(),
    };
    format!("(?:{unicode_escape}|{percent_encoding}|{short_escape}{literal})")
}

fn has_escaped_alphanumeric(text: &str) -> bool {
    memmem::find_iter(text.as_bytes(), r"\u00").any(|offset| {
        let code = text
            .get(offset + 4..offset + 6)
            .and_then(|digits| u8::from_str_radix(digits, 16).ok());
        code.is_some_and(|code| code.is_ascii_alphanumeric())
    })
}

/// Returns the credentials that may occur in `text`.
fn find_candidates<'a>(credentials: &'a [Credential], text: &str) -> Vec<&'a Credential> {
    let is_anchor_unreliable = !credentials.is_empty() && has_escaped_alphanumeric(text);
    let has_anchor = |credential: &Credential| {
        memmem::find(text.as_bytes(), credential.anchor.as_bytes()).is_some()
    };
    credentials
        .iter()
        .filter(|credential| is_anchor_unreliable || has_anchor(credential))
        .collect()
}

/// The set of known credentials. Clones share it.
#[derive(Clone, Default)]
pub struct Redactor(Arc<RwLock<Vec<Credential>>>);

impl fmt::Debug for Redactor {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Redactor").finish_non_exhaustive()
    }
}

impl Redactor {
    /// Adds a credential, with or without an authorization scheme such as `Bearer`.
    pub fn add_credential(&self, value: &str) {
        const SCHEMES: [&str; 6] = ["bearer", "basic", "token", "apikey", "bot", "key"];
        let value = match value.trim().split_once(' ') {
            Some((scheme, token)) if SCHEMES.contains(&scheme.to_lowercase().as_str()) => {
                token.trim()
            }
            _ => value.trim(),
        };
        let is_uniform = value.chars().all(char::is_alphabetic) || value.parse::<f64>().is_ok();
        let min_length = if is_uniform {
            MIN_UNIFORM_LENGTH
        } else {
            MIN_LENGTH
        };
        if value.len() >= min_length {
            self.add_replacement(value, REDACTED.into());
        }
    }

    /// Adds the credentials of a header, variable or flag: `value` itself, or those embedded in it.
    pub fn add_setting(&self, name: &str, value: &str) {
        if is_credential(name, value) {
            self.add_credential(value);
        }
        for range in find_embedded_credentials(value, CredentialRule::Standard) {
            let credential = &value[range.clone()];
            self.add_credential(credential);
            self.add_credential(
                &percent_encoding::percent_decode_str(credential).decode_utf8_lossy(),
            );
            // A password that is too short to redact everywhere is still redacted in its context:
            // `user:password@` or `Password=…`.
            let prefix = value[..range.start]
                .rsplit(['/', ';', ' ', '?', '&'])
                .next()
                .unwrap_or_default();
            let suffix = if value[range.end..].starts_with('@') {
                "@"
            } else {
                ""
            };
            if !prefix.is_empty() && !self.contains_credential(credential) {
                self.add_replacement(
                    &format!("{prefix}{credential}{suffix}"),
                    format!("{prefix}{REDACTED}{suffix}"),
                );
            }
        }
    }

    /// Replaces `text` wherever it occurs, whatever its length.
    pub fn add_replacement(&self, text: &str, replacement: String) {
        let mut credentials = self.0.write().expect("the lock is not poisoned");
        if credentials.iter().any(|credential| credential.text == text) {
            return;
        }
        let runs = text.split(|character: char| !character.is_ascii_alphanumeric());
        let anchor = runs
            .max_by_key(|run| run.len())
            .unwrap_or_default()
            .to_owned();
        credentials.push(Credential {
            text: text.to_owned(),
            replacement,
            anchor,
            pattern: OnceLock::new(),
        });
        // One credential may contain another.
        credentials.sort_by_key(|credential| Reverse(credential.text.len()));
    }

    fn read_credentials(&self) -> RwLockReadGuard<'_, Vec<Credential>> {
        self.0.read().expect("the lock is not poisoned")
    }

    pub fn contains_credential(&self, text: &str) -> bool {
        find_candidates(&self.read_credentials(), text)
            .iter()
            .any(|credential| credential.get_pattern().is_match(text))
    }

    pub fn redact<'a>(&self, text: impl Into<Cow<'a, str>>) -> Cow<'a, str> {
        let mut text = text.into();
        for credential in find_candidates(&self.read_credentials(), &text) {
            if let Cow::Owned(redacted) = credential
                .get_pattern()
                .replace_all(&text, NoExpand(&credential.replacement))
            {
                text = Cow::Owned(redacted);
            }
        }
        text
    }

    pub fn redact_in_place(&self, text: &mut String) {
        *text = self.redact(std::mem::take(text)).into_owned();
    }

    /// Returns a redacted copy of `value`, or `None` if it contains no credential. Only the strings
    /// that contain one are rewritten.
    pub fn redact_document(&self, value: &SharedJson) -> Option<SharedJson> {
        let source = value.as_json_ref().get_source();
        let base_offset = value.as_json_ref().get_span().start as usize;
        let mut offsets = Vec::new();
        for credential in find_candidates(&self.read_credentials(), source) {
            let occurrences = credential.get_pattern().find_iter(source);
            offsets.extend(occurrences.map(|occurrence| base_offset + occurrence.start()));
        }
        offsets.sort_unstable();
        let mut strings = Vec::new();
        collect_strings_at(value.as_json_ref(), &offsets, &mut strings);

        let mut output = String::new();
        let mut copied_offset = 0;
        for string in strings {
            if let Cow::Owned(redacted) = self.redact(&*string.to_text()) {
                output += &source[copied_offset..string.get_span().start as usize - base_offset];
                output += &quote_string(&redacted);
                copied_offset = string.get_span().end as usize - base_offset;
            }
        }
        (copied_offset > 0).then(|| {
            SharedJson::parse(output + &source[copied_offset..])
                .expect("only whole strings were replaced")
        })
    }

    pub fn redact_json(&self, value: &Json) -> Json {
        self.redact_document(&value.to_shared())
            .map_or_else(|| value.clone(), |redacted| redacted.as_json_ref().into())
    }
}

/// Collects the strings and keys in `value` that contain one of the sorted `offsets`.
fn collect_strings_at<'a>(value: JsonRef<'a>, offsets: &[usize], strings: &mut Vec<JsonRef<'a>>) {
    let span = value.get_span();
    let offsets = &offsets[offsets.partition_point(|offset| *offset < span.start as usize)..];
    if offsets
        .first()
        .is_none_or(|offset| *offset >= span.end as usize)
    {
        return;
    }
    if value.get_kind() == JsonKind::String {
        strings.push(value);
    }
    for child in value.iter_children() {
        collect_strings_at(child, offsets, strings);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn build_redactor(credentials: &[&str]) -> Redactor {
        let redactor = Redactor::default();
        for credential in credentials {
            redactor.add_credential(credential);
        }
        redactor
    }

    #[test]
    fn credential_is_redacted_but_a_common_word_is_not() {
        let redactor =
            build_redactor(&["Bearer CANARY-71c0ffee", "postgres", "v2", "my pass phrase"]);
        assert_eq!(
            redactor.redact("bad CANARY-71c0ffee for postgres v2, my pass phrase"),
            "bad [hidden] for postgres v2, [hidden]"
        );
    }

    #[test]
    fn every_escaping_is_redacted() {
        let redactor = build_redactor(&["ab/cd=ä&😀9"]);
        for encoded in [
            r"ab\/cd\u003d\u00e4\u0026\ud83d\ude009",
            r"ab\\\/cd\\u003D\\u00E4&😀9",
            r"\u0061\u0062/\u0063\u0064=ä&😀9",
            "ab%2Fcd%3d%C3%A4%26%F0%9F%98%809",
        ] {
            let document = SharedJson::parse(format!(
                r#"{{"n": 1.50, "text": ["x {encoded} y", "\u00e4"]}}"#
            ))
            .unwrap();
            let redacted = redactor.redact_document(&document).unwrap();
            assert_eq!(
                redacted.as_json_ref().get_source(),
                r#"{"n": 1.50, "text": ["x [hidden] y", "\u00e4"]}"#
            );
            assert_eq!(redactor.redact(encoded), REDACTED);
        }
    }

    #[test]
    fn match_across_an_escape_leaves_the_document_unchanged() {
        let document = SharedJson::parse(r#"["\newpass123"]"#).unwrap();
        assert!(
            build_redactor(&["newpass123"])
                .redact_document(&document)
                .is_none()
        );
    }

    #[test]
    fn short_password_is_redacted_only_in_its_context() {
        let redactor = Redactor::default();
        redactor.add_setting("DATABASE_URL", "postgres://app:secret@db/shop");
        redactor.add_setting("CONNECTION", "Server=db;Password=pw");
        assert_eq!(
            redactor.redact("a secret pw: postgres://app:secret@db, Password=pw;"),
            "a secret pw: postgres://app:[hidden]@db, Password=[hidden];"
        );
    }
}
