//! A bounded, ordered log of everything that is exchanged with a server.

use std::{
    collections::VecDeque,
    fmt,
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

use tokio::sync::Notify;

use super::{
    json::quote_string,
    redaction::{REDACTED, Redactor},
    sync::lock_mutex,
};

const MAX_ENTRIES: usize = 10_000;
const MAX_TOTAL_BYTES: usize = 8 << 20;
const MAX_SUMMARY_BYTES: usize = 400;
/// A result that is truncated here is still complete in its call.
const MAX_BODY_BYTES: usize = 64 << 10;
/// Redaction reads this far beyond a limit, so that truncation cannot split a credential.
const REDACTION_MARGIN_BYTES: usize = 8 << 10;

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::IntoStaticStr)]
pub enum WireEntryKind {
    #[strum(serialize = "sent")]
    Sent,
    #[strum(serialize = "received")]
    Received,
    #[strum(serialize = "http")]
    Http,
    #[strum(serialize = "oauth")]
    OAuth,
    #[strum(serialize = "stderr")]
    Stderr,
    /// A log notification from the server.
    #[strum(serialize = "log")]
    Log,
    /// A diagnostic of the client, such as one about a line that is not JSON.
    #[strum(serialize = "note")]
    Note,
}

impl WireEntryKind {
    /// Returns the `kind` of an entry in the wire log export.
    pub fn as_str(self) -> &'static str {
        self.into()
    }

    pub fn get_label(self) -> &'static str {
        match self {
            Self::Sent => "→",
            Self::Received => "←",
            _ => self.as_str(),
        }
    }
}

#[derive(Debug)]
pub struct WireEntry {
    /// The position in the log, starting at 1.
    pub number: usize,
    /// The time since the log was created.
    pub elapsed: Duration,
    pub kind: WireEntryKind,
    pub summary: String,
    pub body: String,
    /// The length of the body in bytes, before truncation.
    pub original_size: usize,
    /// For a response, the number of its request and the time between the two.
    pub request_link: Option<(usize, Duration)>,
}

impl WireEntry {
    pub fn is_truncated(&self) -> bool {
        self.original_size > MAX_BODY_BYTES
    }

    fn get_byte_count(&self) -> usize {
        self.summary.len() + self.body.len()
    }
}

#[derive(Default)]
struct WireBuffer {
    retained: VecDeque<Arc<WireEntry>>,
    /// The size of the retained entries.
    byte_count: usize,
    /// Includes the evicted entries.
    entry_count: usize,
}

impl WireBuffer {
    /// Appends `entry`, and evicts the oldest entries that exceed the limits.
    fn push_entry(&mut self, entry: Arc<WireEntry>) {
        self.entry_count += 1;
        self.byte_count += entry.get_byte_count();
        self.retained.push_back(entry);
        while (self.retained.len() > MAX_ENTRIES || self.byte_count > MAX_TOTAL_BYTES)
            && let Some(oldest) = self.retained.pop_front()
        {
            self.byte_count -= oldest.get_byte_count();
        }
    }
}

/// A handle to a log. Clones share it.
#[derive(Clone)]
pub struct WireLog {
    pub redactor: Redactor,
    /// The passwords in arguments. They may be ordinary words, so they are not redacted in results.
    password_redactor: Redactor,
    started_at: Instant,
    buffer: Arc<Mutex<WireBuffer>>,
    change_notifier: Arc<Notify>,
}

impl fmt::Debug for WireLog {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "WireLog({})", self.get_entry_count())
    }
}

impl WireLog {
    pub fn new(redactor: Redactor) -> Self {
        Self {
            redactor,
            password_redactor: Redactor::default(),
            started_at: Instant::now(),
            buffer: Arc::default(),
            change_notifier: Arc::default(),
        }
    }

    /// Redacts and truncates `summary` and `body`, and appends them as an entry.
    pub fn add_entry(&self, kind: WireEntryKind, summary: &str, body: &str) -> Arc<WireEntry> {
        self.add_response(kind, summary, body, None)
    }

    /// Like [`Self::add_entry`], but links the entry to `request`.
    pub fn add_response(
        &self,
        kind: WireEntryKind,
        summary: &str,
        body: &str,
        request: Option<&WireEntry>,
    ) -> Arc<WireEntry> {
        let original_size = body.len();
        let summary = self.redact_and_truncate(summary, MAX_SUMMARY_BYTES);
        let body = self.redact_and_truncate(body, MAX_BODY_BYTES);
        let mut buffer = lock_mutex(&self.buffer);
        let elapsed = self.started_at.elapsed();
        let entry = Arc::new(WireEntry {
            number: buffer.entry_count + 1,
            elapsed,
            kind,
            summary,
            body,
            original_size,
            request_link: request
                .map(|request| (request.number, elapsed.saturating_sub(request.elapsed))),
        });
        buffer.push_entry(entry.clone());
        self.change_notifier.notify_one();
        entry
    }

    /// Redacts `password` in later entries, even if it is too short to be redacted elsewhere.
    pub fn redact_password(&self, password: &str) {
        self.redactor.add_credential(password);
        self.password_redactor
            .add_replacement(&quote_string(password), quote_string(REDACTED));
    }

    /// Returns the retained entries, oldest first.
    pub fn get_entries(&self) -> Vec<Arc<WireEntry>> {
        lock_mutex(&self.buffer).retained.iter().cloned().collect()
    }

    /// Returns the number of entries that were added, including the evicted ones.
    pub fn get_entry_count(&self) -> usize {
        lock_mutex(&self.buffer).entry_count
    }

    pub async fn wait_for_change(&self) {
        self.change_notifier.notified().await;
    }

    fn redact_and_truncate(&self, text: &str, max_bytes: usize) -> String {
        let prefix = &text[..text.floor_char_boundary(max_bytes + REDACTION_MARGIN_BYTES)];
        let redacted = self.password_redactor.redact(self.redactor.redact(prefix));
        redacted[..redacted.floor_char_boundary(max_bytes)].to_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn oldest_entries_are_evicted_at_the_size_limit() {
        let log = WireLog::new(Redactor::default());
        let body = "x".repeat(100_000);
        for _ in 0..500 {
            log.add_entry(WireEntryKind::Stderr, "", &body);
        }
        let entries = log.get_entries();
        assert_eq!(entries.len(), MAX_TOTAL_BYTES / MAX_BODY_BYTES);
        assert_eq!(entries.last().unwrap().number, 500);
    }
}
