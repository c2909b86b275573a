//! Interprets the status words and errors of a run.

use std::sync::LazyLock;

use regex::Regex;

use crate::model::identifier;

/// The meaning of a run's status.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum RunPhase {
    InProgress,
    Done,
    Failed,
    Cancelled,
}

/// Words in `-ing` that describe a lasting state rather than work in progress.
const STEADY_PARTICIPLES: &[&str] = &[
    "passing",
    "failing",
    "missing",
    "warning",
    "existing",
    "matching",
    "nothing",
    "expiring",
    "listening",
    "serving",
];

fn is_activity(word: &str) -> bool {
    word.ends_with("ing") && !STEADY_PARTICIPLES.contains(&word)
}

impl RunPhase {
    /// Returns `None` for an unknown status. In a compound such as `BUILD_FAILED`, the last words decide.
    pub fn parse(status: &str) -> Option<Self> {
        let words = identifier::split_words(status);
        for index in 0..words.len() {
            if let Some(phase) = Self::parse_known(&words[index..].concat()) {
                let is_negated = words[..index]
                    .iter()
                    .any(|word| word == "not" || word == "no");
                return (!is_negated).then_some(phase);
            }
        }
        match Self::parse_known(words.first()?) {
            // The remaining words may qualify the success, as in `completed_with_errors`.
            Some(Self::Done) => None,
            Some(phase) => Some(phase),
            None if is_activity(words.first()?) || is_activity(words.last()?) => {
                Some(Self::InProgress)
            }
            None => None,
        }
    }

    fn parse_known(word: &str) -> Option<Self> {
        Some(match word {
            "queued" | "enqueued" | "inqueue" | "notstarted" | "pending" | "scheduled"
            | "running" | "working" | "processing" | "inprogress" | "started" | "submitted"
            | "accepted" | "waiting" | "pollingtimeout" | "inputrequired" | "retry" => {
                Self::InProgress
            }
            "completed" | "complete" | "finished" | "succeeded" | "success" | "successful"
            | "done" => Self::Done,
            "failed" | "failure" | "error" | "errored" | "timeout" | "timedout" | "expired"
            | "rejected" | "declined" | "denied" | "crashed" => Self::Failed,
            "cancelled" | "canceled" | "aborted" | "stopped" => Self::Cancelled,
            _ => return None,
        })
    }
}

static NOT_FOUND_PATTERN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)not[ _]?found|no such|(not|n't|no longer) exist|\bunknown\b|\bexpired\b|\bno \w+( \w+)? (with|found|exists)")
        .expect("the pattern is valid")
});
/// Entities other than the run that an error may report as missing or unknown.
const INFRASTRUCTURE_NOUNS: &[&str] = &[
    "host",
    "session",
    "token",
    "tool",
    "method",
    "route",
    "upstream",
    "error",
    "exception",
    "failure",
    "reason",
];
const TERMINAL_WORDS: &[&str] = &["failed", "cancelled", "canceled", "aborted"];

const AUXILIARY_VERBS: &[&str] = &["has", "is", "was", "does"];
const MAX_MESSAGE_BYTES: usize = 4096;

/// Whether the error `message` from a poll says that the run has ended or does not exist. Any other
/// error may be transient. `run_nouns` are the server's nouns for the run, such as `job`.
pub fn is_terminal_poll_error(message: &str, run_nouns: &[String]) -> bool {
    let message = &message[..message.floor_char_boundary(MAX_MESSAGE_BYTES)];
    is_missing_run_error(message) || is_ended_run_error(message, run_nouns)
}

fn is_missing_run_error(message: &str) -> bool {
    // Punctuation separates a prefix such as `Error:` from the subject.
    const CLAUSE_DELIMITERS: [char; 3] = [':', '.', '\n'];
    NOT_FOUND_PATTERN.find_iter(message).any(|phrase| {
        let text_before = message[..phrase.start()].rsplit(CLAUSE_DELIMITERS).next();
        let text_after = message[phrase.end()..].split(CLAUSE_DELIMITERS).next();
        let subject = identifier::split_words(text_before.unwrap_or_default())
            .into_iter()
            .rfind(|word| !AUXILIARY_VERBS.contains(&word.as_str()));
        let object = identifier::split_words(text_after.unwrap_or_default())
            .into_iter()
            .next();
        let mut nouns = subject.iter().chain(&object);
        !nouns.any(|noun| INFRASTRUCTURE_NOUNS.contains(&noun.as_str()))
    })
}

fn is_ended_run_error(message: &str, run_nouns: &[String]) -> bool {
    let words: Vec<String> = message
        .split_whitespace()
        .map(identifier::normalize_name)
        .filter(|word| word != "was" && word != "has")
        .collect();
    words
        .array_windows()
        .any(|[noun, verb]| run_nouns.contains(noun) && TERMINAL_WORDS.contains(&verb.as_str()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn status_words_map_to_phases() {
        for (statuses, expected) in [
            (
                "BUILDING,deploying,IN_QUEUE,not_started,UPDATE_IN_PROGRESS,pending_approval,Polling Timeout",
                Some(RunPhase::InProgress),
            ),
            ("CREATE_COMPLETE,Succeeded", Some(RunPhase::Done)),
            (
                "rejected,declined,denied,crashed,BUILD_FAILED,timed_out,failed_to_start",
                Some(RunPhase::Failed),
            ),
            ("JOB_STATE_CANCELLED", Some(RunPhase::Cancelled)),
            (
                "active,READY,passing,suspended,no_error,completed_with_errors",
                None,
            ),
        ] {
            for status in statuses.split(',') {
                assert_eq!(RunPhase::parse(status), expected, "{status}");
            }
        }
    }

    #[test]
    fn poll_error_is_terminal_only_if_run_is_missing_or_ended() {
        let is_terminal = |message| is_terminal_poll_error(message, &["job".into()]);
        for message in [
            "Error: Job j1 not found",
            "no such job",
            "404 Not Found",
            "Unknown job id",
            "The job has failed",
        ] {
            assert!(is_terminal(message), "{message}");
        }
        for message in [
            "Internal error",
            "Unknown error",
            "no such host",
            "token has expired",
            "Method not found",
            "get_job failed",
        ] {
            assert!(!is_terminal(message), "{message}");
        }
    }
}
