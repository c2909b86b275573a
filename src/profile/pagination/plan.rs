//! A candidate request for the next page.

use super::{arguments::Argument, context::PageContext, role::ArgumentRole};
use crate::{
    model::{Json, Request},
    profile::paging_state::{PageEvidence, PagingMethod, PagingStep},
};

/// Why the next page cannot be requested. Each is shown as the reason for a partial result.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub(super) enum PlanError {
    #[error("the result has a continuation in {0}, but no argument accepts it")]
    NoArgument(String),
    #[error("there is more, but the tool has no {0} argument")]
    MissingRuleArgument(String),
    #[error("the next page needs {argument}={value}, which is outside the schema's bounds")]
    OutOfBounds { argument: String, value: String },
}

#[derive(Debug)]
pub(super) struct PagePlan {
    pub request: Request,
    pub step: PagingStep,
}

/// What a result provides for requesting its next page.
#[derive(Debug)]
pub(super) enum Continuation {
    Absent,
    /// A continuation field is null or empty, which marks the last page.
    End,
    Unusable(PlanError),
    Found(PagePlan),
}

impl From<Result<PagePlan, PlanError>> for Continuation {
    fn from(result: Result<PagePlan, PlanError>) -> Self {
        result.map_or_else(Self::Unusable, Self::Found)
    }
}

/// An argument and its value for the next page.
pub(super) type Assignment<'a> = (&'a Argument, Json);

impl PagePlan {
    /// A scroll ID names a cursor that the server advances, so it may stay the same.
    pub(super) fn is_scroll(&self) -> bool {
        self.step.argument.to_ascii_lowercase().contains("scroll")
    }
    /// Returns the current request with `assignments` applied. `source` names their origin.
    pub(super) fn new(
        context: &PageContext<'_>,
        assignments: &[Assignment<'_>],
        source: &str,
    ) -> Result<Self, PlanError> {
        let no_argument = || PlanError::NoArgument(source.to_owned());
        let (selector, _) = assignments
            .iter()
            .find(|(argument, _)| argument.is_page_selector())
            .or(assignments.first())
            .ok_or_else(no_argument)?;
        let mut request = context.exchange.request.clone();
        if selector.role == Some(ArgumentRole::Cursor) {
            remove_positions(context, &mut request);
        }
        for (argument, value) in assignments {
            let value = argument.coerce_value(value).ok_or_else(no_argument)?;
            if !argument.is_in_bounds(&value) {
                return Err(PlanError::OutOfBounds {
                    argument: argument.format_path(),
                    value: value.to_text().into_owned(),
                });
            }
            set_nested_value(&mut request.arguments, &argument.path, value);
        }
        let step = PagingStep {
            method: PagingMethod::Continuation,
            evidence: PageEvidence::Stated,
            argument: selector.format_path(),
            source: source.to_owned(),
            is_calibration: false,
        };
        Ok(Self { request, step })
    }
}

/// Removes an optional page number or offset, which a server would apply on top of a cursor.
fn remove_positions(context: &PageContext<'_>, request: &mut Request) {
    for argument in context.arguments.iter() {
        if argument.is_position()
            && !argument.is_required
            && argument.is_countable()
            && let [name] = &argument.path[..]
        {
            request.arguments.remove(name);
        }
    }
}

/// Sets the value at `path` in `object`, and creates the enclosing objects that are missing.
fn set_nested_value(object: &mut Json, path: &[String], value: Json) {
    match path {
        [] => *object = value,
        [name, remaining_path @ ..] => {
            let existing_child = object.get(name).filter(|child| !child.is_scalar());
            let mut child = existing_child.cloned().unwrap_or_default();
            set_nested_value(&mut child, remaining_path, value);
            object.set(name, child);
        }
    }
}
