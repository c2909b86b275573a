//! Finds the tables in a result.
//!
//! Each file in `formats` recognizes one text format, and `text` chooses among them. `value` finds
//! and ranks the tables in a JSON value, and `nested` follows text inside JSON strings.

mod document;
mod findings;
mod formats;
mod hints;
mod input;
mod markup;
mod nested;
mod ranking;
mod shapes;
mod text;
mod value;

pub(super) use self::{
    document::is_likely_markdown,
    findings::{Ancestor, Findings},
    hints::Hints,
    nested::{detect_in_text, detect_in_value},
    value::parse_embedded_json,
};
