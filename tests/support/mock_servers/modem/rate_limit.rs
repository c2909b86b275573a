//! Modem's limit on calls to one tool, over a sliding minute.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use super::tool::{MockToolResult, require_rule};

const CALLS_PER_WINDOW: usize = 20;
const WINDOW: Duration = Duration::from_secs(60);

pub(super) struct RateLimit {
    clock: Box<dyn Fn() -> Duration + Send>,
    call_times: HashMap<String, Vec<Duration>>,
}

impl Default for RateLimit {
    fn default() -> Self {
        let start = Instant::now();
        Self::new(move || start.elapsed())
    }
}

impl RateLimit {
    pub(super) fn new(clock: impl Fn() -> Duration + Send + 'static) -> Self {
        Self {
            clock: Box::new(clock),
            call_times: HashMap::new(),
        }
    }

    pub(super) fn try_acquire(&mut self, tool: &str) -> MockToolResult<()> {
        let now = (self.clock)();
        let recent_times = self.call_times.entry(tool.to_owned()).or_default();
        recent_times.retain(|time| now.saturating_sub(*time) < WINDOW);
        require_rule(
            recent_times.len() < CALLS_PER_WINDOW,
            "Rate limited: this tool has had its calls for the minute.",
        )?;
        recent_times.push(now);
        Ok(())
    }
}
