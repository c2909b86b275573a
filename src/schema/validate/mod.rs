//! Validates values against a schema, without network access.

mod compile;
mod complexity;
mod issue;
mod validator;

pub use self::{
    compile::ValidatorError,
    issue::ValidationIssue,
    validator::{SchemaValidator, ValidationOutcome, validate_value},
};

#[cfg(test)]
mod tests;
