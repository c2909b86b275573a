//! The status and progress of a call.

use std::fmt;

use serde::{Deserialize, Serialize};

/// The content of a progress notification.
#[derive(Debug, Clone, PartialEq, Default)]
pub struct Progress {
    pub completed: f64,
    pub total: Option<f64>,
    pub message: Option<String>,
}

impl Progress {
    /// Returns `completed / total` within 0..=1, or `None` without a positive `total`.
    pub fn get_fraction(&self) -> Option<f64> {
        self.total
            .filter(|total| *total > 0.0)
            .map(|total| (self.completed / total).clamp(0.0, 1.0))
    }
}

impl fmt::Display for Progress {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.get_fraction() {
            Some(fraction) => write!(formatter, "{:.0}%", fraction * 100.0)?,
            None => write!(formatter, "{}", self.completed)?,
        }
        if let Some(message) = &self.message {
            write!(formatter, " {message}")?;
        }
        Ok(())
    }
}

/// The state or outcome of a call.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::IntoStaticStr)]
#[cfg_attr(test, derive(strum::VariantArray))]
pub enum CallStatus {
    /// A request has no response yet.
    #[serde(rename = "pending")]
    #[strum(serialize = "pending")]
    Pending,
    /// A run is in progress on the server.
    #[serde(rename = "running")]
    #[strum(serialize = "running")]
    Running,
    #[serde(rename = "done")]
    #[strum(serialize = "done")]
    Done,
    /// The call succeeded, and has further pages that were not requested.
    #[serde(rename = "more")]
    #[strum(serialize = "more")]
    HasMorePages,
    /// A write was applied in part, or the result is known to be incomplete.
    #[serde(rename = "partial")]
    #[strum(serialize = "partial")]
    Partial,
    /// The tool or its run reported an error.
    #[serde(rename = "failed")]
    #[strum(serialize = "failed")]
    Failed,
    /// The server rejected the request with a protocol error.
    #[serde(rename = "rejected")]
    #[strum(serialize = "rejected")]
    Rejected,
    #[serde(rename = "cancelled")]
    #[strum(serialize = "cancelled")]
    Cancelled,
    /// The request did not reach the tool.
    #[serde(rename = "not_sent")]
    #[strum(serialize = "not_sent")]
    NotSent,
    /// The request was sent, and its response was lost.
    #[serde(rename = "unknown")]
    #[strum(serialize = "unknown")]
    Unknown,
}

impl CallStatus {
    /// Returns the name that history, JSON output and flow files use. It equals the serde name.
    pub fn as_str(self) -> &'static str {
        self.into()
    }

    pub fn is_active(self) -> bool {
        matches!(self, Self::Pending | Self::Running)
    }

    pub fn is_success(self) -> bool {
        matches!(self, Self::Done | Self::HasMorePages)
    }

    pub fn get_label(self) -> &'static str {
        match self {
            Self::Pending => "waiting",
            Self::Running => "running",
            Self::Done => "done",
            Self::HasMorePages => "more to load",
            Self::Partial => "partial",
            Self::Failed => "tool error",
            Self::Rejected => "protocol error",
            Self::Cancelled => "cancelled",
            Self::NotSent => "not sent",
            Self::Unknown => "outcome unknown",
        }
    }

    pub fn get_symbol(self) -> &'static str {
        match self {
            Self::Pending | Self::Running => "◐",
            Self::Done | Self::HasMorePages => "✓",
            Self::Partial => "△",
            Self::Failed | Self::Rejected | Self::NotSent => "✗",
            Self::Cancelled => "⊘",
            Self::Unknown => "?",
        }
    }
}

#[cfg(test)]
mod tests {
    use strum::VariantArray;

    use super::*;

    #[test]
    fn as_str_equals_the_serde_name() {
        for status in CallStatus::VARIANTS {
            assert_eq!(serde_json::to_value(status).unwrap(), status.as_str());
        }
    }
}
