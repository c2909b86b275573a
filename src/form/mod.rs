//! The edit state of a call's arguments. No I/O.
//!
//! A [`Form`] is a tree of [`Field`]s that holds the user's input. The command line uses
//! [`apply_assignments`], which has the same parsing rules.

mod assignment;
mod collections;
mod field;
mod field_value;
mod paste;
mod rows;
mod state;
mod summary;

pub use self::{
    assignment::{Assignment, AssignmentError, apply_assignments},
    field::{Field, FieldControl, FieldRole, FieldState},
    rows::FormRow,
    state::{FieldPath, Form},
    summary::{SummaryLine, summarize_arguments},
};

#[cfg(test)]
mod tests;
