//! The reasons why a text is rejected as JSON.

use super::scan::MAX_DEPTH;

#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum JsonError {
    /// Holds the parser's message, which includes the line and column.
    #[error("{0}")]
    Syntax(String),
    #[error("nested more than {MAX_DEPTH} levels deep")]
    TooDeep,
    #[error("larger than 4 GiB")]
    TooLarge,
}
