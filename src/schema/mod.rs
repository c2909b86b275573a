//! Resolves JSON Schemas, and parses, coerces and validates values against them. No I/O.
//!
//! A [`Schema`] is resolved one level at a time into a [`FieldSpec`], so a recursive or very large
//! schema costs only the levels that are expanded. A [`SchemaValidator`] checks a complete value.

mod choices;
mod coerce;
mod containers;
mod describe;
mod mismatch;
mod name_match;
mod parse;
mod redact;
mod resolve;
mod spec;
mod spec_builder;
mod union;
mod validate;

pub use self::{
    coerce::coerce_value,
    name_match::score_name_match,
    parse::{InputError, split_list},
    redact::redact_passwords,
    resolve::{ResolveError, Schema},
    spec::{Bounds, EnumChoice, FieldSpec, FieldType, SchemaProperty, UnionBranch},
    validate::{
        SchemaValidator, ValidationIssue, ValidationOutcome, ValidatorError, validate_value,
    },
};
pub(crate) use self::{
    mismatch::{find_best_branch, score_mismatch},
    parse::parse_json,
};

#[cfg(test)]
mod tests;
