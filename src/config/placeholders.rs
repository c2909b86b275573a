//! `${VAR}`, `${VAR:-default}` and `${input:id}` in settings. `$${` is the escape for `${`.

use std::sync::LazyLock;

use regex::Regex;

use super::error::ResolveError;

/// Starts the name of a placeholder whose value the user enters.
pub(super) const INPUT_PREFIX: &str = "input:";
const OPENING: &str = "${";
const ESCAPED_OPENING: &str = "$${";

/// Matches an escape, or a placeholder with the groups `name` and `default`. Callers first search
/// for [`OPENING`], so that settings without a placeholder do not pay for compiling it.
static PLACEHOLDER_PATTERN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\$\$\{|\$\{(?<name>[^}]+?)(?::-(?<default>[^}]*))?\}")
        .expect("the pattern is valid")
});

/// Returns the names of the placeholders in `text`. Those of inputs include [`INPUT_PREFIX`].
pub(super) fn find_placeholder_names(text: &str) -> Vec<String> {
    if !text.contains(OPENING) {
        return Vec::new();
    }
    PLACEHOLDER_PATTERN
        .captures_iter(text)
        .filter_map(|captures| Some(captures.name("name")?.as_str().to_owned()))
        .collect()
}

/// Replaces each placeholder in `text` with the result of `get_value`, or else with its default.
pub(super) fn expand_placeholders<'a>(
    text: &'a str,
    get_value: impl Fn(&str) -> Option<&'a str>,
) -> Result<String, ResolveError> {
    if !text.contains(OPENING) {
        return Ok(text.to_owned());
    }
    let mut expanded = String::new();
    let mut offset = 0;
    for captures in PLACEHOLDER_PATTERN.captures_iter(text) {
        let replacement = match captures.name("name") {
            Some(name) => get_value(name.as_str())
                .or_else(|| Some(captures.name("default")?.as_str()))
                .ok_or_else(|| ResolveError::UnsetVariable {
                    name: name.as_str().to_owned(),
                })?,
            None => OPENING,
        };
        let placeholder = captures.get_match();
        expanded.extend([&text[offset..placeholder.start()], replacement]);
        offset = placeholder.end();
    }
    Ok(expanded + &text[offset..])
}

/// Escapes `text`, so that [`expand_placeholders`] restores it.
pub(super) fn escape_placeholders(text: &str) -> String {
    text.replace(OPENING, ESCAPED_OPENING)
}

/// Reverts [`escape_placeholders`].
pub(super) fn unescape_placeholders(text: &str) -> String {
    text.replace(ESCAPED_OPENING, OPENING)
}
