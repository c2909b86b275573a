//! Applies defaults, validation and the confirmation policy to a request.

use super::confirmation::{ConfirmationPolicy, ConfirmationReason, find_confirmation_reason};
use crate::{
    model::{CatalogEntry, Json, Request, RequestKind, identifier},
    profile::ServerMetadata,
    schema::ValidationIssue,
    table::Table,
};

#[derive(Debug, Clone, Copy)]
pub struct PrepareOptions<'a> {
    pub defaults: DefaultsMode,
    pub validation: ValidationMode<'a>,
    pub confirmation: ConfirmationPolicy,
}

/// Whether missing arguments get the profile's defaults.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum DefaultsMode {
    Apply,
    /// For a form, which starts with the defaults, and sends only what it displays.
    Skip,
}

/// Whether the request is checked against the catalog, the input schema and the profile.
#[derive(Debug, Clone, Copy)]
pub enum ValidationMode<'a> {
    /// `previous_tables` are earlier results, newest first, which a profile's checks may consult.
    Check {
        previous_tables: &'a [&'a Table],
    },
    Skip,
}

/// A request that is ready for [`Engine::start_call`](crate::engine::Engine::start_call), once
/// the front end has obtained the confirmation that it requires.
#[derive(Debug, Clone, PartialEq)]
pub struct PreparedCall {
    request: Request,
    applied_defaults: Vec<(String, Json)>,
    confirmation_reason: Option<ConfirmationReason>,
}

impl PreparedCall {
    /// Wraps `request` without defaults, validation or confirmation.
    pub fn new_unchecked(request: Request) -> Self {
        Self {
            request,
            applied_defaults: Vec::new(),
            confirmation_reason: None,
        }
    }

    pub fn get_request(&self) -> &Request {
        &self.request
    }

    /// Returns the names and values of the arguments that the profile supplied.
    pub fn get_applied_defaults(&self) -> &[(String, Json)] {
        &self.applied_defaults
    }

    /// Returns the reason that the user must confirm the call, if there is one.
    pub fn get_confirmation_reason(&self) -> Option<&ConfirmationReason> {
        self.confirmation_reason.as_ref()
    }

    pub fn into_request(self) -> Request {
        self.request
    }

    fn apply_defaults(&mut self, metadata: &ServerMetadata, entry: &CatalogEntry) {
        for (name, value) in metadata.get_default_arguments(entry) {
            if self.request.arguments.get(name).is_none() {
                self.request.arguments.set(name, value.clone());
                self.applied_defaults.push((name.clone(), value.clone()));
            }
        }
    }
}

#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum PrepareError {
    /// `suggestions` is a sentence that lists similar names, or is empty.
    #[error("the server has no {} named {name}.{suggestions}", kind.as_str())]
    UnknownEntry {
        kind: RequestKind,
        name: String,
        suggestions: String,
    },
    /// `call` is the call as it would be sent, for a user who overrides the validation.
    #[error("the arguments are not valid:{}", format_issues(issues))]
    InvalidArguments {
        issues: Vec<ValidationIssue>,
        call: Box<PreparedCall>,
    },
}

fn format_issues(issues: &[ValidationIssue]) -> String {
    let lines: Vec<String> = issues.iter().map(|issue| format!("\n  {issue}")).collect();
    lines.concat()
}

/// Returns the catalog entry named `name`, or an error that suggests similar names.
pub fn find_catalog_entry<'a>(
    metadata: &'a ServerMetadata,
    kind: RequestKind,
    name: &str,
) -> Result<&'a CatalogEntry, PrepareError> {
    metadata.catalog.find_entry(kind, name).ok_or_else(|| {
        let names = metadata
            .catalog
            .get_entries(kind)
            .iter()
            .map(|entry| entry.name.as_str());
        PrepareError::UnknownEntry {
            kind,
            name: name.to_owned(),
            suggestions: identifier::format_suggestions(name, names),
        }
    })
}

/// Prepares a request from a form, a command line or a flow step. Nothing is sent.
pub fn prepare_call(
    metadata: &ServerMetadata,
    request: Request,
    options: &PrepareOptions<'_>,
) -> Result<PreparedCall, PrepareError> {
    // A server may serve resources that it does not list.
    let must_be_listed = request.kind != RequestKind::Resource
        && matches!(options.validation, ValidationMode::Check { .. });
    let entry = if must_be_listed {
        Some(find_catalog_entry(metadata, request.kind, &request.name)?)
    } else {
        metadata.find_entry(&request)
    };
    let mut call = PreparedCall::new_unchecked(request);
    if let Some(entry) = entry
        && options.defaults == DefaultsMode::Apply
    {
        call.apply_defaults(metadata, entry);
    }
    // The side effect may depend on an argument, so this follows the defaults.
    call.confirmation_reason =
        find_confirmation_reason(metadata, &call.request, options.confirmation);
    if let Some(entry) = entry
        && let ValidationMode::Check { previous_tables } = options.validation
    {
        let issues = metadata.validate_arguments(entry, &call.request.arguments, previous_tables);
        if !issues.is_empty() {
            return Err(PrepareError::InvalidArguments {
                issues,
                call: Box::new(call),
            });
        }
    }
    Ok(call)
}
