//! Limits the attempts to reopen the notification stream, which is the response to a GET request.

use std::{mem, time::Duration};

use rmcp::transport::common::client_side_sse::SseRetryPolicy;
use tokio::time::Instant;

/// A stream without activity that ends sooner than this counts as a failure.
const MIN_HEALTHY_STREAM_DURATION: Duration = Duration::from_secs(5);
/// The number of consecutive failures after which the stream is not reopened.
const MAX_STREAM_ATTEMPTS: u32 = 4;
const REOPEN_BASE_DELAY: Duration = Duration::from_millis(50);
const RETRY_BASE_DELAY: Duration = Duration::from_millis(250);

#[derive(Clone, Copy, Default)]
pub(crate) struct NotificationStreamState {
    /// Whether the server has assigned a session. rmcp opens the stream only then.
    pub(super) has_session: bool,
    /// Whether a GET request has completed, successfully or not.
    pub(super) has_response: bool,
    /// Whether the latest stream carried a message or a `retry` field.
    pub(super) has_activity: bool,
    opened_at: Option<Instant>,
    failure_count: u32,
}

impl NotificationStreamState {
    /// Returns whether the first GET request is expected, and has not completed.
    pub(crate) fn is_opening(&self) -> bool {
        self.has_session && !self.has_response
    }

    /// Records an attempt to open the stream. Returns the delay before it, or `None` if the stream
    /// has failed too often. rmcp itself would reopen it for ever, with a constant delay.
    pub(super) fn begin_attempt(&mut self) -> Option<Duration> {
        let had_activity = mem::take(&mut self.has_activity);
        let was_short = self
            .opened_at
            .replace(Instant::now())
            .is_some_and(|opened_at| opened_at.elapsed() < MIN_HEALTHY_STREAM_DURATION);
        if had_activity || !was_short {
            self.failure_count = 0;
            return Some(Duration::ZERO);
        }
        self.failure_count += 1;
        if self.failure_count >= MAX_STREAM_ATTEMPTS {
            self.opened_at = None;
            return None;
        }
        Some(REOPEN_BASE_DELAY * (1 << self.failure_count))
    }
}

/// Retries a failed GET request with exponential backoff, a limited number of times.
#[derive(Debug)]
pub(super) struct LimitedRetryPolicy;

impl SseRetryPolicy for LimitedRetryPolicy {
    fn retry(&self, attempt_count: usize) -> Option<Duration> {
        (attempt_count <= MAX_STREAM_ATTEMPTS as usize)
            .then(|| RETRY_BASE_DELAY * (1 << attempt_count))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test(start_paused = true)]
    async fn consecutive_short_streams_back_off_and_then_stop() {
        let mut state = NotificationStreamState::default();
        let delays = [(); 5].map(|()| state.begin_attempt().map(|delay| delay.as_millis()));
        assert_eq!(delays, [Some(0), Some(100), Some(200), Some(400), None]);
    }

    #[tokio::test(start_paused = true)]
    async fn activity_or_a_long_stream_resets_the_backoff() {
        let mut state = NotificationStreamState::default();
        state.begin_attempt();
        state.has_activity = true;
        assert_eq!(state.begin_attempt(), Some(Duration::ZERO));
        tokio::time::advance(MIN_HEALTHY_STREAM_DURATION).await;
        assert_eq!(state.begin_attempt(), Some(Duration::ZERO));
    }
}
