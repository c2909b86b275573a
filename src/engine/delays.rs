//! The delays between polls and between retries.

use std::time::Duration;

/// The delay before the first poll of a status tool.
pub(super) const FIRST_POLL_DELAY: Duration = Duration::from_secs(1);
const SECOND_POLL_SECONDS: f64 = 4.0;
const POLL_GROWTH_FACTOR: f64 = 1.25;
const MAX_POLL_SECONDS: f64 = 30.0;

const FIRST_BACKOFF_DELAY: Duration = Duration::from_secs(3);
const MAX_BACKOFF_DELAY: Duration = Duration::from_mins(1);

/// Returns the delay before the next poll of a status tool that was polled `poll_count` times.
pub(super) fn get_poll_delay(poll_count: u32) -> Duration {
    let Some(exponent) = poll_count.checked_sub(1) else {
        return FIRST_POLL_DELAY;
    };
    let seconds = SECOND_POLL_SECONDS * POLL_GROWTH_FACTOR.powf(exponent.into());
    Duration::from_secs_f64(seconds.min(MAX_POLL_SECONDS))
}

/// Returns the delay before a retry that follows `retry_count` failed retries.
pub(super) fn get_backoff_delay(retry_count: u32) -> Duration {
    FIRST_BACKOFF_DELAY
        .saturating_mul(2_u32.saturating_pow(retry_count))
        .min(MAX_BACKOFF_DELAY)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn delays_grow_to_their_maximum() {
        let counts = [0, 1, 2, 99, u32::MAX];
        assert_eq!(
            counts.map(|count| get_poll_delay(count).as_secs()),
            [1, 4, 5, 30, 30]
        );
        assert_eq!(
            counts.map(|count| get_backoff_delay(count).as_secs()),
            [3, 6, 12, 60, 60]
        );
    }
}
