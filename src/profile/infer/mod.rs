//! Infers runs from schemas and results, for tools that no profile describes.

mod polling;
mod status;

pub(super) use self::{polling::infer_run, status::has_failed_status};
