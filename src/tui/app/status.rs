//! The status message, and the warnings of this session.

use crate::{model::redaction::Redactor, tui::theme::StyleRole};

const MAX_WARNINGS: usize = 50;

/// Redacts every message, so that callers need not.
pub(crate) struct Status {
    redactor: Redactor,
    /// Displayed until the next key.
    message: Option<(StyleRole, String)>,
    warnings: Vec<String>,
}

impl Status {
    pub(crate) fn new(redactor: Redactor) -> Self {
        Self {
            redactor,
            message: None,
            warnings: Vec::new(),
        }
    }

    pub(crate) fn get_message(&self) -> Option<(StyleRole, &str)> {
        let (style_role, message) = self.message.as_ref()?;
        Some((*style_role, message))
    }

    pub(crate) fn get_warnings(&self) -> &[String] {
        &self.warnings
    }

    pub(crate) fn show_message(&mut self, style_role: StyleRole, message: impl Into<String>) {
        let mut message = message.into();
        self.redactor.redact_in_place(&mut message);
        self.message = Some((style_role, message));
    }

    pub(crate) fn show_info(&mut self, message: impl Into<String>) {
        self.show_message(StyleRole::Accent, message);
    }

    pub(crate) fn show_warning(&mut self, message: impl Into<String>) {
        self.show_message(StyleRole::Warning, message);
    }

    /// Shows a warning, and keeps it for the server's description.
    pub(crate) fn record_warning(&mut self, mut warning: String) {
        self.redactor.redact_in_place(&mut warning);
        if self.warnings.len() < MAX_WARNINGS && !self.warnings.contains(&warning) {
            self.warnings.push(warning.clone());
        }
        self.message = Some((StyleRole::Warning, warning));
    }

    pub(crate) fn clear_message(&mut self) {
        self.message = None;
    }
}
