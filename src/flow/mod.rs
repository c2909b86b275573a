//! Flows: saved chains of calls whose arguments refer to earlier results. No I/O.
//!
//! `docs/flows.md` describes the file format.

mod definition;
mod error;
mod expectation;
mod record;
mod reference;

pub use self::{
    definition::{Flow, FlowStep, PageLimit},
    error::{FlowError, PageLimitError, ReferenceError, StepError},
    expectation::{Expectations, StepOutcome},
    record::{RecordedCall, record_flow},
    reference::{StepResult, resolve_references},
};

#[cfg(test)]
mod tests;
