//! The text that replaces a credential.

use std::fmt;

use crate::model::json::Json;

/// The placeholder that replaces a credential. Stored keys contain it, so it must not change.
pub const REDACTED: &str = "[hidden]";

/// Returns the path of each string in `value` that contains the placeholder.
pub fn find_placeholders(value: &Json) -> Vec<Vec<String>> {
    let mut paths = Vec::new();
    value.visit_scalars(&mut |path, scalar| {
        if scalar.as_str().is_some_and(|text| text.contains(REDACTED)) {
            paths.push(path.to_vec());
        }
    });
    paths
}

pub fn has_placeholder(value: &Json) -> bool {
    !find_placeholders(value).is_empty()
}

/// A value that contains credentials. `Debug` prints the placeholder instead.
#[derive(Clone, PartialEq)]
pub struct Confidential<T>(pub T);

impl<T> fmt::Debug for Confidential<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(REDACTED)
    }
}
