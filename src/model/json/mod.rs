//! Lossless JSON: digits, key order and unknown fields are preserved in reading and writing.
//!
//! A [`JsonDocument`] holds validated text, which [`JsonRef`] and [`SharedJson`] read in place, so
//! a large result is never copied. [`Json`] is an editable tree for small values, such as
//! arguments.

#![expect(
    clippy::inline_always,
    reason = "the release profile optimizes for size, and would not inline the scanning loops"
)]

mod convert;
mod document;
mod error;
mod jsonc;
mod number;
mod scan;
mod shared;
mod span;
mod unescape;
mod value;
mod value_ref;
mod write;

pub use self::{
    convert::as_text,
    document::JsonDocument,
    error::JsonError,
    number::compare_numbers,
    scan::is_number,
    shared::SharedJson,
    span::Span,
    value::Json,
    value_ref::{JsonKind, JsonRef},
    write::{quote_string, write_quoted_string},
};
