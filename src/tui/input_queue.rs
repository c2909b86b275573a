//! Makes typing ahead equivalent to typing slowly: an event stays queued until the data that it
//! acts on is ready.

use std::{collections::VecDeque, time::Duration};

use crossterm::event::Event;
use tokio::time::Instant;

/// An interaction opens no earlier than this after a key was typed as text, so that the next key
/// does not answer it.
const TYPING_IDLE_DELAY: Duration = Duration::from_millis(700);

#[derive(Default)]
pub(super) struct InputQueue {
    events: VecDeque<Event>,
    typing_deadline: Option<Instant>,
}

impl InputQueue {
    pub(super) fn is_empty(&self) -> bool {
        self.events.is_empty()
    }

    pub(super) fn push_event(&mut self, event: Event) {
        self.events.push_back(event);
    }

    pub(super) fn peek_event(&self) -> Option<&Event> {
        self.events.front()
    }

    pub(super) fn pop_event(&mut self) -> Option<Event> {
        self.events.pop_front()
    }

    pub(super) fn start_typing_timer(&mut self) {
        self.typing_deadline = Some(Instant::now() + TYPING_IDLE_DELAY);
    }

    pub(super) fn clear_typing_timer(&mut self) {
        self.typing_deadline = None;
    }

    /// Returns the time from which the user no longer counts as typing.
    pub(super) fn get_typing_deadline(&self) -> Option<Instant> {
        self.typing_deadline
    }

    pub(super) fn is_user_typing(&self) -> bool {
        self.typing_deadline
            .is_some_and(|deadline| Instant::now() < deadline)
    }
}
