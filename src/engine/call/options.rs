//! The options of starting or resuming a call.

use crate::{model::ValueOrigin, result::TextFormat};

#[derive(Debug, Clone)]
pub struct CallOptions {
    pub max_pages: usize,
    /// Whether a run that the call starts is polled until it ends.
    pub polls_run: bool,
    pub paging_consent: PagingConsent,
    /// The format to parse text results as, instead of detecting it.
    pub text_format: Option<TextFormat>,
    /// The earlier results that argument values were taken from.
    pub origins: Vec<ValueOrigin>,
}

impl Default for CallOptions {
    fn default() -> Self {
        Self {
            max_pages: 1,
            polls_run: true,
            paging_consent: PagingConsent::NotGiven,
            text_format: None,
            origins: Vec::new(),
        }
    }
}

/// Whether the user has agreed to repeat a tool that may write, to load its remaining pages.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum PagingConsent {
    Given,
    NotGiven,
}
