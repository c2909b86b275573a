//! An engine that is connected to the in-process demo server, for unit tests.

use std::sync::Arc;

use serde_json::Value;
use tempfile::TempDir;

use super::{
    CallChange, CallOptions, CallPhase, CallState, CallStore, Connection, Engine, EngineEvent,
    EngineOptions, EventReceiver, PreparedCall, SystemClock,
};
use crate::{
    config::{Environment, ServerOverrides},
    model::{CallId, Request},
};

#[derive(Default)]
pub(super) struct FixtureOptions {
    /// The store runs on its own thread, so a test with history must not pause the clock.
    pub(super) is_history_enabled: bool,
    /// The text of a user profile.
    pub(super) profile: Option<&'static str>,
    /// The budget of the call store.
    pub(super) max_bytes: usize,
}

pub(super) struct EngineFixture {
    pub(super) engine: Engine,
    pub(super) connection: Arc<Connection>,
    pub(super) calls: CallStore,
    /// The received events that were not call events.
    pub(super) other_events: Vec<EngineEvent>,
    /// The phases that call events had, without consecutive repeats.
    pub(super) phases: Vec<CallPhase>,
    events: EventReceiver,
    _home_directory: TempDir,
}

impl EngineFixture {
    pub(super) async fn connect(options: FixtureOptions) -> Self {
        let home_directory = TempDir::new().unwrap();
        let environment = Environment::new_isolated(home_directory.path());
        if let Some(profile) = options.profile {
            let profile_directory = environment.get_config_directory().join("profiles");
            std::fs::create_dir_all(&profile_directory).unwrap();
            std::fs::write(profile_directory.join("test.toml"), profile).unwrap();
        }
        let (engine, events) = Engine::new(EngineOptions {
            environment,
            is_history_enabled: options.is_history_enabled,
            is_interactive: false,
            can_sign_in: false,
            clock: SystemClock::new_shared(),
        });
        let entry = engine.find_server_entry("demo").unwrap();
        let connection = engine.open_connection(entry, ServerOverrides::default());
        connection.connect().await.unwrap();
        Self {
            engine,
            connection,
            calls: CallStore::new(options.max_bytes),
            other_events: Vec::new(),
            phases: Vec::new(),
            events,
            _home_directory: home_directory,
        }
    }

    pub(super) fn start_call(&mut self, tool: &str, arguments: Value) -> CallId {
        self.start_call_with_options(tool, arguments, CallOptions::default())
    }

    pub(super) fn start_call_with_options(
        &mut self,
        tool: &str,
        arguments: Value,
        options: CallOptions,
    ) -> CallId {
        let call = PreparedCall::new_unchecked(Request::for_tool(tool, arguments.into()));
        self.calls
            .insert_call(self.engine.start_call(&self.connection, call, options))
    }

    pub(super) fn get_state(&self, call_id: CallId) -> &CallState {
        self.calls.get_state(call_id).unwrap()
    }

    /// Receives one event, and applies it if it is a call event.
    pub(super) async fn apply_next_event(&mut self) -> Option<CallChange> {
        let event = self.events.recv().await.unwrap();
        let EngineEvent::Call(event) = event else {
            self.other_events.push(event);
            return None;
        };
        let change = self.calls.apply_event(event)?;
        let phase = self.get_state(change.call_id).get_phase();
        if self.phases.last() != Some(&phase) {
            self.phases.push(phase);
        }
        Some(change)
    }

    /// Applies events until the state of `call_id` satisfies `predicate`.
    pub(super) async fn wait_until(
        &mut self,
        call_id: CallId,
        predicate: impl Fn(&CallState) -> bool,
    ) {
        while !predicate(self.get_state(call_id)) {
            self.apply_next_event().await;
        }
    }

    /// Applies events until `call_id` goes from active to idle, and returns its state.
    pub(super) async fn wait_for_call(&mut self, call_id: CallId) -> CallState {
        loop {
            if let Some(change) = self.apply_next_event().await
                && change.call_id == call_id
                && change.has_finished
            {
                return self.get_state(call_id).clone();
            }
        }
    }
}
