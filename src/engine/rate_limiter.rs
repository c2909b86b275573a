//! Enforces a profile's limits on calls per minute and on concurrent calls.

use std::{
    collections::{HashMap, VecDeque},
    sync::{Arc, Mutex},
    time::Duration,
};

use tokio::sync::Semaphore;

use crate::model::lock_mutex;

const RATE_WINDOW: Duration = Duration::from_mins(1);
const MAX_PERMITS: usize = 1000;

/// Tracks one connection's requests, by tool name.
#[derive(Default)]
pub(super) struct RateLimiter {
    /// The times of the requests within [`RATE_WINDOW`], oldest first.
    request_times: Mutex<HashMap<String, VecDeque<Duration>>>,
    semaphores: Mutex<HashMap<String, Arc<Semaphore>>>,
}

impl RateLimiter {
    /// Counts a request at `now`, or returns the delay that keeps it within `max_per_minute`.
    pub(super) fn try_acquire(
        &self,
        tool: &str,
        max_per_minute: usize,
        now: Duration,
    ) -> Result<(), Duration> {
        let mut request_times = lock_mutex(&self.request_times);
        let times = request_times.entry(tool.to_owned()).or_default();
        times.retain(|time| *time + RATE_WINDOW > now);
        if let Some(blocking_index) = times.len().checked_sub(max_per_minute.max(1)) {
            return Err((times[blocking_index] + RATE_WINDOW).saturating_sub(now));
        }
        times.push_back(now);
        Ok(())
    }

    /// Returns the semaphore that limits `tool` to `max_concurrency` calls, clamped to 1..=1000.
    pub(super) fn get_semaphore(&self, tool: &str, max_concurrency: usize) -> Arc<Semaphore> {
        lock_mutex(&self.semaphores)
            .entry(tool.to_owned())
            .or_insert_with(|| Arc::new(Semaphore::new(max_concurrency.clamp(1, MAX_PERMITS))))
            .clone()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::SystemClock;

    #[test]
    fn request_is_delayed_until_the_oldest_one_leaves_the_window() {
        let limiter = RateLimiter::default();
        let seconds = Duration::from_secs;
        assert_eq!(limiter.try_acquire("a", 2, seconds(0)), Ok(()));
        assert_eq!(limiter.try_acquire("a", 2, seconds(10)), Ok(()));
        assert_eq!(limiter.try_acquire("a", 2, seconds(15)), Err(seconds(45)));
        assert_eq!(limiter.try_acquire("b", 2, seconds(15)), Ok(()));
        assert_eq!(limiter.try_acquire("a", 2, seconds(60)), Ok(()));
    }

    #[tokio::test(start_paused = true)]
    async fn concurrent_waiters_share_one_rate_limit() {
        let limiter = RateLimiter::default();
        let clock = SystemClock::new_shared();
        let acquire = async || {
            while let Err(delay) = limiter.try_acquire("a", 2, clock.now()) {
                clock.sleep(delay).await;
            }
            clock.now().as_secs()
        };
        let mut times = futures::future::join_all((0..5).map(|_| acquire())).await;
        times.sort_unstable();
        assert_eq!(times, [0, 0, 60, 60, 120]);
    }

    #[test]
    fn semaphore_is_shared_by_tool_and_has_at_least_one_permit() {
        let limiter = RateLimiter::default();
        let _permit = limiter.get_semaphore("a", 0).try_acquire_owned().unwrap();
        assert_eq!(limiter.get_semaphore("a", 0).available_permits(), 0);
        assert_eq!(
            limiter.get_semaphore("b", usize::MAX).available_permits(),
            MAX_PERMITS
        );
    }
}
