//! The time source of polls, backoff and rate limits.

use std::{sync::Arc, time::Duration};

use futures::future::BoxFuture;
use tokio::time::Instant;

/// A monotonic clock. Integration tests replace it, so that delays are skipped while the
/// timeouts of real processes and sockets are not.
pub trait Clock: Send + Sync {
    /// Returns the time since a fixed instant.
    fn now(&self) -> Duration;

    /// Returns a future that completes after `duration`.
    fn sleep(&self, duration: Duration) -> BoxFuture<'static, ()>;
}

/// The clock of the tokio runtime.
pub struct SystemClock {
    created_at: Instant,
}

impl SystemClock {
    pub fn new_shared() -> Arc<dyn Clock> {
        Arc::new(Self {
            created_at: Instant::now(),
        })
    }
}

impl Clock for SystemClock {
    fn now(&self) -> Duration {
        self.created_at.elapsed()
    }

    fn sleep(&self, duration: Duration) -> BoxFuture<'static, ()> {
        Box::pin(tokio::time::sleep(duration))
    }
}
