//! The phases of a call, and the transitions between them.

/// What this process is doing for a call. Only the call's runner changes it.
///
/// It is independent of the `CallStatus`, which is the outcome so far: an idle call may have a run
/// that continues on the server, and a call that is done may be loading further pages.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CallPhase {
    /// No runner works on the call.
    Idle,
    /// A runner has the call, and waits for a concurrency permit if the tool requires one.
    Queued,
    /// The initial request is being sent, or awaits its response.
    Sending,
    /// A run is being polled.
    Polling,
    /// The server is being asked to cancel the run.
    Cancelling,
    /// Further pages are being requested.
    LoadingPages,
}

impl CallPhase {
    pub(super) fn can_transition_to(self, next: Self) -> bool {
        match next {
            Self::Idle => self != Self::Idle,
            Self::Queued => self == Self::Idle,
            Self::Sending => self == Self::Queued,
            Self::Polling => matches!(self, Self::Queued | Self::Sending | Self::Cancelling),
            Self::Cancelling => self == Self::Polling,
            Self::LoadingPages => matches!(self, Self::Queued | Self::Sending | Self::Polling),
        }
    }
}
