//! The engine handle, which opens and closes connections.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex, atomic::Ordering},
};

use tokio::sync::mpsc;

use super::{
    call::CallState,
    connection::Connection,
    context::{EngineContext, EngineOptions},
    event::{EngineEvent, EventReceiver},
};
use crate::{
    config::{Environment, ServerEntry, ServerOverrides},
    model::{ServerId, lock_mutex, redaction::Redactor},
};

/// A front end's handle to the engine. Clones share all state.
#[derive(Clone)]
pub struct Engine {
    pub(super) context: Arc<EngineContext>,
    /// At most one for each server name.
    connections: Arc<Mutex<BTreeMap<ServerId, Arc<Connection>>>>,
}

impl Engine {
    pub fn new(options: EngineOptions) -> (Self, EventReceiver) {
        let (event_sender, event_receiver) = mpsc::unbounded_channel();
        let context = Arc::new(EngineContext::new(options, event_sender));
        for profile in &context.profile_registry.invalid_profiles {
            context.emit_warning(profile.error.to_string());
        }
        let engine = Self {
            context,
            connections: Arc::default(),
        };
        (engine, event_receiver)
    }

    pub fn get_environment(&self) -> &Environment {
        &self.context.options.environment
    }

    pub fn get_redactor(&self) -> &Redactor {
        &self.context.redactor
    }

    /// Returns the connection for `entry`, which connects when it is first used.
    ///
    /// An open connection of the same name is reused if it has the same settings. Otherwise it is
    /// removed, and closes once its pending calls have ended.
    pub fn open_connection(
        &self,
        entry: ServerEntry,
        overrides: ServerOverrides,
    ) -> Arc<Connection> {
        let mut connections = lock_mutex(&self.connections);
        let existing = connections
            .values()
            .find(|connection| connection.entry.name == entry.name)
            .cloned();
        if let Some(existing) = existing {
            if existing.has_settings(&entry, &overrides) {
                return existing;
            }
            connections.remove(&existing.id);
            self.close_when_drained(existing);
        }
        let connection = Connection::new(self.context.clone(), entry, overrides);
        connections.insert(connection.id, connection.clone());
        connection
    }

    pub fn get_connection(&self, server_id: ServerId) -> Option<Arc<Connection>> {
        lock_mutex(&self.connections).get(&server_id).cloned()
    }

    /// Returns the open connection whose server is named `server_name`.
    pub fn find_connection(&self, server_name: &str) -> Option<Arc<Connection>> {
        lock_mutex(&self.connections)
            .values()
            .find(|connection| connection.entry.name == server_name)
            .cloned()
    }

    /// Returns the connection that ran a call. History identifies a server only by name.
    pub(super) fn find_call_connection(&self, state: &CallState) -> Option<Arc<Connection>> {
        match state.server_id {
            Some(server_id) => self.get_connection(server_id),
            None => self.find_connection(&state.server_name),
        }
    }

    /// Closes a connection in the background, and emits [`EngineEvent::ServerRemoved`]. Its pending
    /// requests are cancelled, and its runs continue on the server.
    pub fn close_connection(&self, server_id: ServerId) {
        let connection = lock_mutex(&self.connections).remove(&server_id);
        if let Some(connection) = connection {
            connection.shutdown.cancel();
            self.close_when_drained(connection);
        }
    }

    /// Removes the connection of `server_name`, because that name now means another server or none.
    /// Its pending calls are not cancelled, since the user has not confirmed that.
    pub(super) fn release_server_name(&self, server_name: &str) {
        let connection = self.find_connection(server_name);
        if let Some(connection) = connection
            && lock_mutex(&self.connections)
                .remove(&connection.id)
                .is_some()
        {
            self.close_when_drained(connection);
        }
    }

    /// Emits [`EngineEvent::ServerRemoved`], and closes `connection` after its pending calls end.
    fn close_when_drained(&self, connection: Arc<Connection>) {
        connection.is_removed.store(true, Ordering::Relaxed);
        self.context
            .emit_event(EngineEvent::ServerRemoved(connection.id));
        self.context.tasks.spawn(async move {
            connection.pending_calls.close();
            connection.pending_calls.wait().await;
            connection.shutdown.cancel();
            connection.call_tasks.close();
            connection.call_tasks.wait().await;
            connection
                .engine_context
                .calls
                .remove_server_calls(connection.id);
            connection.disconnect().await;
        });
    }

    /// Cancels pending requests, terminates the servers' processes and flushes history. Runs
    /// continue on their servers.
    pub async fn close(&self) {
        let context = &self.context;
        context.shutdown.cancel();
        context.tasks.close();
        context.tasks.wait().await;
        let connections = std::mem::take(&mut *lock_mutex(&self.connections));
        let disconnects = connections
            .values()
            .map(|connection| connection.disconnect());
        let close_store = async {
            if let Some(store) = &context.store {
                store.close().await;
            }
        };
        tokio::join!(futures::future::join_all(disconnects), close_store);
    }
}
