//! The state of the whole UI.

use std::{cell::RefCell, mem};

use ratatui::layout::Rect;
use tokio::time::Instant;

use super::{interaction_queue::InteractionQueue, status::Status};
use crate::{
    engine::{CallStore, Engine, EventReceiver},
    model::{CallId, ValueOrigin},
    tui::{
        input_queue::InputQueue,
        keymap::Keymap,
        layout::{Focus, Navigation, TABS, Tab},
        overlays::{Overlay, OverlayStack},
        panes::{call::CallPaneCache, history::HistoryPane},
        server_view::{DraftSaveMode, ServerView, ServerViews},
        tasks::Tasks,
        theme::Theme,
    },
};

/// An operation that only the owner of the terminal can perform.
#[derive(Debug, PartialEq)]
pub enum TerminalRequest {
    Copy(String),
    /// Open `text` in the external editor, and pass the result to [`App::handle_editor_result`].
    Edit {
        text: String,
        extension: &'static str,
    },
    Suspend,
    Bell,
    Quit,
}

/// The last text that was copied in mcpdesk.
#[derive(Default)]
pub(in crate::tui) struct CopiedText {
    pub text: String,
    /// The results that its values came from.
    pub origins: Vec<ValueOrigin>,
}

#[derive(Clone, Copy)]
pub(super) enum ClickTarget {
    Tab(&'static Tab),
    Pane(Focus),
}

/// The UI without a terminal: it takes input events, and renders into a buffer.
pub struct App {
    pub(in crate::tui) engine: Engine,
    pub(in crate::tui) keymap: Keymap,
    pub(super) theme: Theme,

    // Data, and the panes that display it.
    pub(in crate::tui) calls: CallStore,
    pub(in crate::tui) call_panes: CallPaneCache,
    pub(in crate::tui) servers: ServerViews,
    pub(in crate::tui) history: HistoryPane,
    pub(in crate::tui) overlays: OverlayStack,
    pub(in crate::tui) navigation: Navigation,
    pub(in crate::tui) status: Status,
    pub(in crate::tui) clipboard: CopiedText,

    // Pending work.
    pub(super) engine_events: EventReceiver,
    pub(in crate::tui) input_queue: InputQueue,
    pub(in crate::tui) interactions: InteractionQueue,
    pub(in crate::tui) tasks: Tasks,
    pub(in crate::tui) terminal_requests: Vec<TerminalRequest>,
    pub(super) draft_save_deadline: Option<Instant>,

    /// The areas of the last frame.
    pub(super) click_targets: RefCell<Vec<(ClickTarget, Rect)>>,
}

impl App {
    pub(super) fn from_parts(
        engine: Engine,
        engine_events: EventReceiver,
        keymap: Keymap,
        theme: Theme,
    ) -> Self {
        let status = Status::new(engine.get_redactor().clone());
        Self {
            engine,
            keymap,
            theme,
            calls: CallStore::default(),
            call_panes: CallPaneCache::default(),
            servers: ServerViews::default(),
            history: HistoryPane::default(),
            overlays: OverlayStack::default(),
            navigation: Navigation::new(&TABS[0]),
            status,
            clipboard: CopiedText::default(),
            engine_events,
            input_queue: InputQueue::default(),
            interactions: InteractionQueue::default(),
            tasks: Tasks::default(),
            terminal_requests: Vec::new(),
            draft_save_deadline: None,
            click_targets: RefCell::default(),
        }
    }

    pub fn get_call_store(&self) -> &CallStore {
        &self.calls
    }

    pub fn has_queued_input(&self) -> bool {
        !self.input_queue.is_empty()
    }

    pub fn is_connecting(&self) -> bool {
        self.servers
            .get_active()
            .is_some_and(ServerView::is_connecting)
    }

    pub fn take_terminal_requests(&mut self) -> Vec<TerminalRequest> {
        mem::take(&mut self.terminal_requests)
    }

    pub(in crate::tui) fn open_overlay(&mut self, overlay: Overlay) {
        self.navigation.filter_editor = None;
        self.overlays.push_overlay(overlay);
    }

    /// Drops a call, its pane and the engine's data for it. Its record stays in history.
    pub(in crate::tui) fn remove_call(&mut self, call_id: CallId) {
        self.calls.remove_call(call_id);
        self.call_panes.remove_pane(call_id);
        self.engine.release_call(call_id);
        self.history
            .loaded_call_ids
            .retain(|&loaded_id| loaded_id != call_id);
        if self.history.open_call_id == Some(call_id) {
            self.history.open_call_id = None;
            if self.navigation.tab.is_history() {
                self.navigation.focus = Focus::List;
            }
        }
    }

    pub(in crate::tui) fn save_drafts(&mut self, mode: DraftSaveMode) {
        self.draft_save_deadline = None;
        for server in self.servers.iter_mut() {
            server.save_drafts(&self.engine, mode);
        }
    }
}
