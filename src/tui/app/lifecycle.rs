//! Starts the app, waits for whatever changes the screen besides input, and shuts the app down.

use std::{io, time::Duration};

use futures::future::OptionFuture;
use tokio::time::{Instant, sleep_until};

use super::{
    dispatch::apply_effect,
    engine_events::handle_engine_event,
    input::process_input_queue,
    state::App,
    visible_panes::{apply_job_output, prepare_visible_panes},
};
use crate::{
    config::{Config, ConfigError, ServerEntry, ServerOverrides},
    engine::{CallStore, Engine, EventReceiver},
    model::WireLog,
    tui::{
        features::{history, interaction, navigation, open_server},
        keymap::{Keymap, KeymapError},
        layout::TabContent,
        server_view::DraftSaveMode,
        tasks::TaskOutput,
        theme::{Theme, ThemeError},
    },
};

/// The interval at which elapsed times and spinners are redrawn while a call is active.
const TICK_INTERVAL: Duration = Duration::from_millis(250);
/// Queued engine events share a frame, but take at most this long, so that input is not delayed.
const MAX_EVENT_BATCH_DURATION: Duration = Duration::from_millis(4);

#[derive(Default)]
pub struct LaunchOptions {
    /// With `None`, the server picker opens.
    pub server: Option<ServerEntry>,
    pub overrides: ServerOverrides,
    pub session_name: Option<String>,
}

#[derive(Debug, thiserror::Error)]
pub enum WorkbenchError {
    #[error(
        "the workbench needs a terminal. For scripts there are `mcpdesk tools` and `mcpdesk call`"
    )]
    NotATerminal,
    #[error(transparent)]
    Config(#[from] ConfigError),
    #[error(transparent)]
    Keymap(#[from] KeymapError),
    #[error(transparent)]
    Theme(#[from] ThemeError),
    #[error("the terminal failed: {0}")]
    Terminal(#[source] io::Error),
}

impl App {
    pub fn new(
        engine: Engine,
        engine_events: EventReceiver,
        options: LaunchOptions,
    ) -> Result<Self, WorkbenchError> {
        let environment = engine.get_environment();
        let config = Config::load(environment)?;
        let keymap = Keymap::new(&config.keys)?;
        let theme = Theme::load(config.theme.as_deref().unwrap_or("default"), environment)?;
        let mut app = Self::from_parts(engine, engine_events, keymap, theme);
        match options.server {
            Some(entry) => open_server::open_server(&mut app, entry, options.overrides),
            None => open_server::show_server_picker(&mut app, &options.overrides),
        }
        if let Some(name) = options.session_name {
            history::set_session_name(&mut app, None, name);
        }
        Ok(app)
    }

    /// Replaces the default memory budget of calls and results. Call this before the first input.
    #[must_use]
    pub fn with_result_budget(mut self, max_bytes: usize) -> Self {
        self.calls = CallStore::new(max_bytes);
        self
    }

    /// Waits for an engine event, a finished task or a timer, and applies it. An idle app never
    /// wakes. This is cancel safe.
    pub async fn wait_for_update(&mut self) {
        let timer = OptionFuture::from(self.get_next_deadline().map(sleep_until));
        let wire_log = self.get_visible_wire_log();
        let wire_log_change = OptionFuture::from(wire_log.as_ref().map(WireLog::wait_for_change));
        tokio::select! {
            Some(event) = self.engine_events.recv() => handle_engine_event(self, event),
            output = self.tasks.wait_for_output() => self.handle_task_output(output),
            Some(()) = wire_log_change => navigation::refresh_tab(self),
            Some(()) = timer => {}
        }
        let started_at = Instant::now();
        while started_at.elapsed() < MAX_EVENT_BATCH_DURATION
            && let Ok(event) = self.engine_events.try_recv()
        {
            handle_engine_event(self, event);
        }
        if self
            .draft_save_deadline
            .is_some_and(|deadline| deadline <= started_at)
        {
            self.save_drafts(DraftSaveMode::Changed);
        }
        prepare_visible_panes(self);
        process_input_queue(self);
        interaction::show_next_interaction(self);
    }

    fn get_next_deadline(&self) -> Option<Instant> {
        let tick = self
            .calls
            .has_active_calls()
            .then(|| Instant::now() + TICK_INTERVAL);
        let typing_deadline = self
            .input_queue
            .get_typing_deadline()
            .filter(|_| interaction::is_interaction_waiting(self));
        [tick, typing_deadline, self.draft_save_deadline]
            .into_iter()
            .flatten()
            .min()
    }

    /// Returns the wire log whose changes refresh the selected tab, if there is one.
    fn get_visible_wire_log(&self) -> Option<WireLog> {
        let TabContent::ServerPane(_) = self.navigation.tab.content else {
            return None;
        };
        Some(self.servers.get_active()?.connection.wire_log.clone())
    }

    fn handle_task_output(&mut self, output: TaskOutput) {
        match output {
            TaskOutput::Effect(effect) => apply_effect(self, effect),
            TaskOutput::ViewJob(call_id, output) => apply_job_output(self, call_id, output),
        }
    }

    /// Saves the drafts, terminates the servers' processes and flushes history.
    pub async fn close(mut self) {
        self.save_drafts(DraftSaveMode::All);
        self.engine.close().await;
    }
}
