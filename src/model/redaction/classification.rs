//! Identifies a credential by its name, and by its value if the name is ambiguous.

use std::path::Path;

use crate::model::identifier;

/// Suffixes of a name's last word, so that `PGPASSWORD` and `accesstoken` match too.
const CREDENTIAL_SUFFIXES: &[&str] = &[
    "token",
    "secret",
    "password",
    "passwd",
    "passphrase",
    "credential",
    "credentials",
    "authorization",
    "cookie",
    "apikey",
    "accesskey",
    "secretkey",
    "privatekey",
    "jwt",
    "bearer",
];
/// Abbreviations that also have other meanings as the whole name of a tool argument.
const ABBREVIATIONS: &[&str] = &["pat", "auth", "pass", "pwd", "sig"];
/// Words that make a following `key` a credential.
const KEY_QUALIFIERS: &[&str] = &[
    "api",
    "access",
    "secret",
    "private",
    "auth",
    "license",
    "subscription",
    "master",
    "signing",
    "encryption",
    "account",
    "admin",
    "functions",
];
/// Words that make a following `token` or `key` data.
const DATA_QUALIFIERS: &[&str] = &[
    "page",
    "next",
    "nextpage",
    "previous",
    "prev",
    "continuation",
    "pagination",
    "paging",
    "cursor",
    "resume",
    "skip",
    "delta",
    "sync",
    "start",
    "stop",
    "idempotency",
    "progress",
    "max",
    "min",
    "sort",
    "project",
    "issue",
    "partition",
    "primary",
    "public",
    "cache",
    "object",
    "gpg",
];
/// Last words that describe a credential without being one, as in `TOKEN_FILE`.
const ATTRIBUTE_NOUNS: &[&str] = &[
    "file", "path", "url", "uri", "dir", "type", "name", "id", "mode", "method", "endpoint",
    "sock", "user", "username", "email", "domain", "host", "header", "expiry", "issuer",
    "audience", "tenant", "arn",
];
/// Last words that only distinguish one credential from another, as in `API_TOKEN_PROD`.
const VARIANT_WORDS: &[&str] = &[
    "prod",
    "production",
    "dev",
    "staging",
    "test",
    "old",
    "new",
    "backup",
    "value",
    "base",
    "base64",
    "b64",
];

/// Returns the words of `name` up to its last noun.
fn split_significant_words(name: &str) -> Vec<String> {
    let mut words = identifier::split_words(name);
    let is_variant =
        |word: &String| VARIANT_WORDS.contains(&word.as_str()) || word.parse::<u32>().is_ok();
    while words.len() > 1 && words.last().is_some_and(is_variant) {
        words.pop();
    }
    words
}

fn is_qualified_as_data(words: &[String]) -> bool {
    let is_data_qualifier = |word: &str| DATA_QUALIFIERS.contains(&word);
    match words {
        [.., qualifier, noun] if noun == "token" || noun == "key" => is_data_qualifier(qualifier),
        [.., noun] => noun.strip_suffix("token").is_some_and(is_data_qualifier),
        [] => false,
    }
}

/// Returns whether `name` alone identifies a credential. Its last noun decides: `AUTH_TOKEN` is
/// one, and `TOKEN_EXPIRY` and `ISSUE_KEY` are not.
pub fn is_credential_name(name: &str) -> bool {
    let words = split_significant_words(name);
    match &words[..] {
        _ if is_qualified_as_data(&words) => false,
        [.., qualifier, noun] if noun == "key" => KEY_QUALIFIERS.contains(&qualifier.as_str()),
        [.., _, noun] if ABBREVIATIONS.contains(&noun.as_str()) => true,
        [.., noun] => CREDENTIAL_SUFFIXES
            .iter()
            .any(|suffix| noun.ends_with(suffix)),
        [] => false,
    }
}

/// Returns whether a header, environment variable, flag or URL parameter is a credential.
///
/// A name that only suggests one, such as `OPENAI_KEY`, also needs a value that looks generated.
pub fn is_credential(name: &str, value: &str) -> bool {
    let words = split_significant_words(name);
    let is_weak_indicator = |word: &String| word == "key" || ABBREVIATIONS.contains(&word.as_str());
    match &words[..] {
        _ if is_qualified_as_data(&words) || is_file_path(value) => false,
        _ if is_credential_name(name) => true,
        [word] => is_weak_indicator(word),
        [.., noun] if ATTRIBUTE_NOUNS.contains(&noun.as_str()) => false,
        _ => {
            words
                .iter()
                .any(|word| is_weak_indicator(word) || is_credential_name(word))
                && is_generated_token(value)
        }
    }
}

/// Base64 may start with a slash too, but it has no extension and names no file.
fn is_file_path(value: &str) -> bool {
    let path = Path::new(value);
    ["/", "~/", "./"]
        .iter()
        .any(|prefix| value.starts_with(prefix))
        && (path.extension().is_some() || path.exists())
}

/// Returns whether `value` is one long token whose letters and digits alternate as in random text.
pub(super) fn is_generated_token(value: &str) -> bool {
    const MIN_LENGTH: usize = 20;
    const MIN_TRANSITION_COUNT: usize = 6;
    let bytes = value.as_bytes();
    let is_transition = |[left, right]: &&[u8; 2]| {
        left.is_ascii_alphanumeric()
            && right.is_ascii_alphanumeric()
            && (left.is_ascii_digit() != right.is_ascii_digit()
                || left.is_ascii_lowercase() && right.is_ascii_uppercase())
    };
    bytes.len() >= MIN_LENGTH
        && bytes
            .iter()
            .all(|byte| byte.is_ascii_alphanumeric() || b"-_.+/=~:".contains(byte))
        && bytes.array_windows().filter(is_transition).count() >= MIN_TRANSITION_COUNT
}

/// Which values of a server's settings count as credentials.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CredentialRule {
    /// [`is_credential`].
    Standard,
    /// The rule that the keys of stored inputs and era markers are derived with. It is part of
    /// their format, so it must never change.
    StorageKey,
}

impl CredentialRule {
    pub fn matches(self, name: &str, value: &str) -> bool {
        match self {
            Self::Standard => is_credential(name, value),
            Self::StorageKey => matches_storage_key_rule(name),
        }
    }
}

fn matches_storage_key_rule(name: &str) -> bool {
    const QUALIFIERS: &[&str] = &[
        "page",
        "next",
        "continuation",
        "idempotency",
        "progress",
        "max",
        "sort",
        "project",
        "partition",
        "primary",
        "public",
        "cache",
    ];
    const ATTRIBUTES: &[&str] = &[
        "file", "path", "url", "dir", "type", "name", "id", "mode", "method", "endpoint", "sock",
    ];
    const WORDS: &[&str] = &["key", "pat", "auth", "pass", "pwd", "sig", "jwt", "bearer"];
    const SUFFIXES: &[&str] = &[
        "token",
        "secret",
        "password",
        "passwd",
        "passphrase",
        "apikey",
        "credential",
        "authorization",
        "cookie",
    ];
    let words = identifier::split_singular_words(name);
    let is_match = |(index, word): (usize, &String)| {
        (WORDS.contains(&word.as_str()) || SUFFIXES.iter().any(|suffix| word.ends_with(suffix)))
            && (index == 0 || !QUALIFIERS.contains(&words[index - 1].as_str()))
    };
    words.iter().enumerate().any(is_match)
        && words
            .last()
            .is_some_and(|noun| !ATTRIBUTES.contains(&noun.as_str()))
}

#[cfg(test)]
mod tests {
    use super::*;

    const GENERATED: &str = "sk-4fT9x2LqZ81bNw7KpR3d";

    #[test]
    fn last_noun_identifies_a_credential() {
        let names = "Authorization X-Api-Key API_TOKEN token GITHUB_PAT PGPASSWORD --api-key \
                     apiKey ClientSecret AWS_SECRET_ACCESS_KEY GITHUB_TOKEN_2 SECRET_KEY_BASE";
        for name in names.split_whitespace() {
            assert!(
                is_credential_name(name) && is_credential(name, "x"),
                "{name}"
            );
        }
    }

    #[test]
    fn attributes_and_data_keys_are_not_credentials_whatever_their_value() {
        let names = "X-Platform-Version page_token nextPageToken next_token nexttoken \
                     Idempotency-Key TOKEN_FILE keywords ISSUE_KEY AUTH_USER AUTH_DOMAIN \
                     TOKEN_EXPIRY API_KEY_HEADER X-Auth-Email max_tokens";
        for name in names.split_whitespace() {
            assert!(
                !is_credential_name(name) && !is_credential(name, GENERATED),
                "{name}"
            );
        }
    }

    #[test]
    fn ambiguous_name_needs_a_generated_value() {
        assert!(is_credential("OPENAI_KEY", GENERATED) && is_credential("TOKEN_GITHUB", GENERATED));
        assert!(
            !is_credential("BOARD_KEY", "PROJ-1234")
                && !is_credential("S3_KEY", "reports/2026/quarter-1.csv")
        );
        assert!(is_credential("key", "abc") && !is_credential_name("key"));
    }

    #[test]
    fn path_is_not_a_credential_but_base64_with_a_leading_slash_is() {
        assert!(
            !is_credential("GOOGLE_APPLICATION_CREDENTIALS", "/etc/account.json")
                && !is_credential("PWD", "/")
        );
        assert!(is_credential(
            "AWS_SECRET_ACCESS_KEY",
            "/JalrXUtnFEMI/K7MDENG"
        ));
    }
}
