//! The engine's interactions, which are presented one at a time.

use std::collections::VecDeque;

use crate::engine::Interaction;

#[derive(Default)]
pub(crate) struct InteractionQueue {
    /// The interaction whose overlay is open.
    pub active: Option<Interaction>,
    pub pending: VecDeque<Interaction>,
}

impl InteractionQueue {
    /// Returns whether an interaction is pending while none is active.
    pub(crate) fn has_next(&self) -> bool {
        self.active.is_none() && !self.pending.is_empty()
    }
}
