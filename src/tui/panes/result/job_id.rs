//! Matches the output of a worker to the view that requested it.

use std::sync::atomic::{AtomicU64, Ordering};

/// Unique in the process, so that an output never matches another view's job.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct JobId(u64);

/// The job whose output is expected, if any. The output of every other job is obsolete.
#[derive(Debug, Default)]
pub(super) struct PendingJob(Option<JobId>);

impl PendingJob {
    pub(super) fn start(&mut self) -> JobId {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        let job_id = JobId(NEXT_ID.fetch_add(1, Ordering::Relaxed));
        self.0 = Some(job_id);
        job_id
    }

    pub(super) fn is_running(&self) -> bool {
        self.0.is_some()
    }

    pub(super) fn has_id(&self, job_id: JobId) -> bool {
        self.0 == Some(job_id)
    }

    /// Stops expecting an output, because it has arrived or has become obsolete.
    pub(super) fn clear(&mut self) {
        self.0 = None;
    }
}
