//! Polls for a condition that another thread or process makes true.

use std::{
    thread,
    time::{Duration, Instant},
};

/// Upper bound for every wait. It only turns a hang into a failure, so it allows for a busy machine.
pub(crate) const TIMEOUT: Duration = Duration::from_mins(1);
const POLL_INTERVAL: Duration = Duration::from_millis(2);

/// Calls `poll` until it returns a value. Panics with `description` after [`TIMEOUT`].
#[track_caller]
pub(crate) fn wait_for_value<T>(description: &str, mut poll: impl FnMut() -> Option<T>) -> T {
    let started_at = Instant::now();
    loop {
        if let Some(value) = poll() {
            return value;
        }
        assert!(
            started_at.elapsed() < TIMEOUT,
            "timed out after {TIMEOUT:?} waiting for {description}"
        );
        thread::sleep(POLL_INTERVAL);
    }
}

/// Calls `condition` until it returns `true`. Panics with `description` after [`TIMEOUT`].
#[track_caller]
pub(crate) fn wait_until(description: &str, mut condition: impl FnMut() -> bool) {
    wait_for_value(description, || condition().then_some(()));
}
