//! Identifies credentials, and removes them from text that leaves the program.
//!
//! The engine always works on the original bytes. Redaction applies to the screen, stdout, the
//! store, the wire log and exports.

mod classification;
mod embedded;
mod export;
mod placeholder;
mod redactor;

pub use self::{
    classification::{CredentialRule, is_credential, is_credential_name},
    embedded::{redact_argument, replace_embedded_credentials},
    export::ExportRedactor,
    placeholder::{Confidential, REDACTED, find_placeholders, has_placeholder},
    redactor::Redactor,
};
