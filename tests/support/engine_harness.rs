//! Drives the engine as the workbench does, for behavior that the command line cannot reach.

use std::{fmt::Write, sync::Arc};

use mcpdesk::{
    config::ServerOverrides,
    engine::{
        Call, CallEvent, CallOptions, CallStore, Connection, Engine, EngineEvent, EngineOptions,
        EventReceiver, Interaction, PreparedCall, ServerState,
    },
    model::{CallId, CatalogEntry, Request, RequestKind, ServerId},
};
use serde_json::json;
use tokio::{runtime::Runtime, time::timeout};

use super::{
    test_env::TestEnv,
    wait::{TIMEOUT, wait_for_value, wait_until},
};

/// An interactive engine without history. Its events are received only during the waits.
pub(crate) struct EngineHarness {
    pub engine: Engine,
    /// The connection that was opened last. Calls go to it.
    pub connection: Arc<Connection>,
    calls: CallStore,
    event_receiver: EventReceiver,
    /// The received events, other than those of calls, that no wait has returned yet.
    pending_events: Vec<EngineEvent>,
    /// The `Debug` text of every received event.
    event_log: Vec<String>,
    has_received_progress: bool,
    runtime: Runtime,
}

impl EngineHarness {
    /// Opens a connection to `server` without sending anything.
    pub(crate) fn open(env: &TestEnv, server: &str) -> Self {
        let runtime = tokio::runtime::Builder::new_multi_thread()
            .worker_threads(2)
            .enable_all()
            .build()
            .unwrap();
        let _guard = runtime.enter();
        let (engine, event_receiver) = Engine::new(EngineOptions {
            is_history_enabled: false,
            is_interactive: true,
            can_sign_in: true,
            ..env.build_engine_options()
        });
        Self {
            connection: open_connection(&engine, server),
            engine,
            calls: CallStore::default(),
            event_receiver,
            pending_events: Vec::new(),
            event_log: Vec::new(),
            has_received_progress: false,
            runtime,
        }
    }

    #[track_caller]
    pub(crate) fn connect(env: &TestEnv, server: &str) -> Self {
        let harness = Self::open(env, server);
        harness.block_on(harness.connection.connect()).unwrap();
        harness
    }

    /// Opens a further connection, and makes it the target of later calls.
    pub(crate) fn open_connection(&mut self, server: &str) {
        let _guard = self.runtime.enter();
        self.connection = open_connection(&self.engine, server);
    }

    pub(crate) fn close_connection(&self, server_id: ServerId) {
        let _guard = self.runtime.enter();
        self.engine.close_connection(server_id);
    }

    #[track_caller]
    pub(crate) fn block_on<T>(&self, future: impl Future<Output = T>) -> T {
        let result = self
            .runtime
            .block_on(async { timeout(TIMEOUT, future).await });
        result.expect("the future completes within TIMEOUT")
    }

    /// Starts a call without arguments, bypassing validation and confirmation.
    pub(crate) fn start_call(&mut self, tool: &str) -> CallId {
        let _guard = self.runtime.enter();
        let prepared_call = PreparedCall::new_unchecked(Request::for_tool(tool, json!({}).into()));
        let call = self
            .engine
            .start_call(&self.connection, prepared_call, CallOptions::default());
        self.calls.insert_call(call)
    }

    /// Returns the call as of the last received event.
    pub(crate) fn get_call(&self, call_id: CallId) -> Call {
        Call {
            state: self.calls.get_state(call_id).unwrap().clone(),
            result: self.calls.get_result(call_id).unwrap().clone(),
        }
    }

    /// Waits until the call is no longer active.
    #[track_caller]
    pub(crate) fn wait_for_call(&mut self, call_id: CallId) -> Call {
        while self.calls.get_state(call_id).unwrap().is_active() {
            self.wait_for_next_event();
        }
        self.get_call(call_id)
    }

    #[track_caller]
    pub(crate) fn call_tool(&mut self, tool: &str) -> Call {
        let call_id = self.start_call(tool);
        self.wait_for_call(call_id)
    }

    /// Removes and returns the first pending or future event that satisfies `predicate`.
    #[track_caller]
    pub(crate) fn wait_for_event(
        &mut self,
        predicate: impl Fn(&EngineEvent) -> bool,
    ) -> EngineEvent {
        loop {
            if let Some(index) = self.pending_events.iter().position(&predicate) {
                return self.pending_events.remove(index);
            }
            self.wait_for_next_event();
        }
    }

    #[track_caller]
    pub(crate) fn wait_for_interaction(&mut self) -> Interaction {
        match self.wait_for_event(|event| matches!(event, EngineEvent::Interaction(_))) {
            EngineEvent::Interaction(interaction) => interaction,
            _ => unreachable!(),
        }
    }

    #[track_caller]
    pub(crate) fn wait_for_warning(&mut self) -> String {
        match self.wait_for_event(|event| matches!(event, EngineEvent::Warning(_))) {
            EngineEvent::Warning(message) => message,
            _ => unreachable!(),
        }
    }

    /// Waits until an established connection ends, and returns the reason.
    #[track_caller]
    pub(crate) fn wait_for_disconnect(&mut self) -> String {
        match self
            .wait_for_event(|event| matches!(event, EngineEvent::Server(_, ServerState::Closed(_))))
        {
            EngineEvent::Server(_, ServerState::Closed(reason)) => reason,
            _ => unreachable!(),
        }
    }

    /// Makes later waits ignore the events that the engine has sent so far.
    pub(crate) fn discard_events(&mut self) {
        while let Ok(event) = self.event_receiver.try_recv() {
            self.handle_event(event);
        }
        self.pending_events.clear();
    }

    pub(crate) fn get_event_count(&self) -> usize {
        self.event_log.len()
    }

    pub(crate) fn format_events(&self) -> String {
        self.event_log.join("\n")
    }

    pub(crate) fn has_received_progress(&self) -> bool {
        self.has_received_progress
    }

    /// Waits until the connection's catalog lists this entry.
    #[track_caller]
    pub(crate) fn wait_for_entry(&self, kind: RequestKind, name: &str) -> CatalogEntry {
        wait_for_value(name, || {
            let metadata = self.connection.get_metadata();
            metadata.catalog.find_entry(kind, name).cloned()
        })
    }

    pub(crate) fn get_wire_log_text(&self) -> String {
        let mut text = String::new();
        for entry in self.connection.wire_log.get_entries() {
            writeln!(
                text,
                "{} {}\n{}",
                entry.kind.get_label(),
                entry.summary,
                entry.body
            )
            .unwrap();
        }
        text
    }

    #[track_caller]
    pub(crate) fn wait_for_wire_log_text(&self, text: &str) {
        wait_until(text, || self.get_wire_log_text().contains(text));
    }

    #[track_caller]
    fn wait_for_next_event(&mut self) {
        let result = self
            .runtime
            .block_on(async { timeout(TIMEOUT, self.event_receiver.recv()).await });
        let Ok(Some(event)) = result else {
            panic!(
                "no event within {TIMEOUT:?}; the wire log is:\n{}",
                self.get_wire_log_text()
            );
        };
        self.handle_event(event);
    }

    fn handle_event(&mut self, event: EngineEvent) {
        self.event_log.push(format!("{event:?}"));
        let EngineEvent::Call(call_event) = event else {
            return self.pending_events.push(event);
        };
        if let CallEvent::Updated { state, .. } = &call_event {
            self.has_received_progress |= state.progress.is_some();
        }
        self.calls.apply_event(call_event);
    }
}

impl Drop for EngineHarness {
    fn drop(&mut self) {
        self.runtime.block_on(self.engine.close());
    }
}

fn open_connection(engine: &Engine, server: &str) -> Arc<Connection> {
    engine.open_connection(
        engine.find_server_entry(server).unwrap(),
        ServerOverrides::default(),
    )
}
