//! The data of a connection. The other files of this module implement its operations.

use std::{
    collections::{BTreeSet, HashMap, HashSet},
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, AtomicUsize, Ordering},
    },
};

use tokio::sync::Mutex as AsyncMutex;
use tokio_util::{sync::CancellationToken, task::TaskTracker};

use crate::{
    config::{ServerEntry, ServerOverrides, ServerSettings},
    engine::{
        context::EngineContext,
        event::{EngineEvent, ServerState},
        rate_limiter::RateLimiter,
    },
    mcp::{Authorizer, Client},
    model::{Json, RequestKind, ServerId, ServerInfo, WireLog, lock_mutex},
    platform::compute_digest,
    profile::ServerMetadata,
};

/// An open server. It outlives its client, which is replaced on every reconnect.
pub struct Connection {
    pub id: ServerId,
    /// The entry, with `overrides` applied to its settings.
    pub entry: ServerEntry,
    pub wire_log: WireLog,
    pub(in crate::engine) overrides: ServerOverrides,
    pub(in crate::engine) engine_context: Arc<EngineContext>,
    /// Cancelled when this connection or the engine is closed.
    pub(in crate::engine) shutdown: CancellationToken,
    /// The runners of this connection's active calls.
    pub(in crate::engine) call_tasks: TaskTracker,
    /// Has a token for each call whose initial request has no outcome yet.
    pub(in crate::engine) pending_calls: TaskTracker,
    /// Whether `ServerRemoved` has been emitted.
    pub(in crate::engine) is_removed: AtomicBool,
    pub(in crate::engine) rate_limiter: RateLimiter,
    /// The idempotency keys that a retry reuses, by tool name and other arguments.
    pub(in crate::engine) reusable_keys: Mutex<HashMap<(String, Json), String>>,
    /// The task id and key of each input request that the user has answered.
    pub(in crate::engine) answered_task_inputs: Mutex<HashSet<(String, String)>>,
    /// The entry's settings without `overrides`, if they are valid.
    pub(super) configured_settings: Option<ServerSettings>,
    /// Locked while connecting, so that concurrent requests share one attempt.
    pub(super) client: AsyncMutex<Option<Arc<Client>>>,
    pub(super) server_info: Mutex<Arc<ServerInfo>>,
    pub(super) catalog: CatalogState,
    pub(super) auth: AuthState,
    pub(super) subscriptions: Mutex<Subscriptions>,
}

#[derive(Default)]
pub(super) struct CatalogState {
    pub(super) metadata: Mutex<Arc<ServerMetadata>>,
    /// Whether a refresh is scheduled and has not started, indexed by [`RequestKind`].
    pub(super) pending_refreshes: [AtomicBool; RequestKind::ALL.len()],
    /// Held while a list loads, so that an older list cannot replace a newer one.
    pub(super) load_lock: AsyncMutex<()>,
}

#[derive(Default)]
pub(super) struct AuthState {
    /// `None` unless the server is an HTTP server without an `Authorization` header.
    pub(super) authorizer: Mutex<Option<Arc<Authorizer>>>,
    /// Whether stored inputs and tokens are ignored, so that the user provides new ones.
    pub(super) force_login: AtomicBool,
    pub(super) sign_in_lock: AsyncMutex<()>,
    /// The number of sign-ins that requests have completed.
    pub(super) sign_in_count: AtomicUsize,
}

/// The notifications that the user has requested. They are requested again after a reconnect.
#[derive(Default)]
pub(super) struct Subscriptions {
    pub(super) resource_uris: BTreeSet<String>,
    pub(super) log_level: Option<String>,
    /// Cancels the current `subscriptions/listen` request.
    pub(super) listen_cancellation: CancellationToken,
}

impl Connection {
    pub(in crate::engine) fn new(
        context: Arc<EngineContext>,
        mut entry: ServerEntry,
        overrides: ServerOverrides,
    ) -> Arc<Self> {
        let configured_settings = entry.settings.as_ref().ok().cloned();
        if let Ok(settings) = &mut entry.settings {
            settings.apply_overrides(&overrides);
        }
        Arc::new(Self {
            id: context.allocate_server_id(),
            entry,
            wire_log: WireLog::new(context.redactor.clone()),
            overrides,
            shutdown: context.shutdown.child_token(),
            engine_context: context,
            call_tasks: TaskTracker::new(),
            pending_calls: TaskTracker::new(),
            is_removed: AtomicBool::new(false),
            rate_limiter: RateLimiter::default(),
            reusable_keys: Mutex::default(),
            answered_task_inputs: Mutex::default(),
            configured_settings,
            client: AsyncMutex::default(),
            server_info: Mutex::default(),
            catalog: CatalogState::default(),
            auth: AuthState::default(),
            subscriptions: Mutex::default(),
        })
    }

    /// Returns whether `entry` with `overrides` has this connection's settings, either with or
    /// without the overrides that the connection was opened with.
    pub fn has_settings(&self, entry: &ServerEntry, overrides: &ServerOverrides) -> bool {
        let mut settings = entry.settings.as_ref().ok().cloned();
        if let Some(settings) = &mut settings {
            settings.apply_overrides(overrides);
        }
        settings.as_ref() == self.entry.settings.as_ref().ok()
            || settings == self.configured_settings
    }

    /// Returns the latest catalog and its profile. They are empty before the first connection.
    pub fn get_metadata(&self) -> Arc<ServerMetadata> {
        lock_mutex(&self.catalog.metadata).clone()
    }

    pub fn get_server_info(&self) -> Arc<ServerInfo> {
        lock_mutex(&self.server_info).clone()
    }

    /// Returns a digest of the server's URL or command, which excludes its credentials.
    pub(in crate::engine) fn compute_server_digest(&self) -> String {
        compute_digest(&self.entry.get_storage_key())
    }

    pub(super) fn get_authorizer(&self) -> Option<Arc<Authorizer>> {
        lock_mutex(&self.auth.authorizer).clone()
    }

    pub(super) fn emit_state(&self, state: ServerState) {
        // No state may follow `ServerRemoved`.
        if !self.is_removed.load(Ordering::Relaxed) {
            self.engine_context
                .emit_event(EngineEvent::Server(self.id, state));
        }
    }
}
