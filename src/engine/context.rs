//! The state that all connections and calls share.

use std::sync::{
    Arc,
    atomic::{AtomicBool, AtomicU64, Ordering},
};

use tokio::sync::mpsc;
use tokio_util::{sync::CancellationToken, task::TaskTracker};

use super::{call::CallRegistry, clock::Clock, event::EngineEvent};
use crate::{
    config::Environment,
    model::{CallId, ServerId, redaction::Redactor},
    platform::{self, CredentialStore},
    profile::ProfileRegistry,
    store::Store,
};

pub struct EngineOptions {
    pub environment: Environment,
    pub is_history_enabled: bool,
    /// Whether the front end is the workbench. If so, the whole catalog is loaded and refreshed,
    /// and unfinished runs from history are resumed.
    pub is_interactive: bool,
    /// Whether the engine may start a sign-in and prompt for missing inputs.
    pub can_sign_in: bool,
    pub clock: Arc<dyn Clock>,
}

pub(super) struct EngineContext {
    pub(super) options: EngineOptions,
    pub(super) profile_registry: ProfileRegistry,
    pub(super) credential_store: CredentialStore,
    /// Shared by all connections, since a value from one server may be sent to another.
    pub(super) redactor: Redactor,
    /// `None` if history is disabled.
    pub(super) store: Option<Store>,
    pub(super) has_reported_store_error: AtomicBool,
    pub(super) calls: CallRegistry,
    pub(super) shutdown: CancellationToken,
    /// The tasks that must finish before the engine closes.
    pub(super) tasks: TaskTracker,
    event_sender: mpsc::UnboundedSender<EngineEvent>,
    next_call_id: AtomicU64,
    next_server_id: AtomicU64,
}

impl EngineContext {
    pub(super) fn new(
        options: EngineOptions,
        event_sender: mpsc::UnboundedSender<EngineEvent>,
    ) -> Self {
        let environment = &options.environment;
        let data_directory = environment.get_data_directory();
        Self {
            profile_registry: ProfileRegistry::load(environment),
            credential_store: CredentialStore::new(
                data_directory.join("credentials"),
                environment.get_credential_backend(),
            ),
            redactor: Redactor::default(),
            store: options
                .is_history_enabled
                .then(|| Store::new(data_directory)),
            has_reported_store_error: AtomicBool::new(false),
            calls: CallRegistry::default(),
            shutdown: CancellationToken::new(),
            tasks: TaskTracker::new(),
            event_sender,
            next_call_id: AtomicU64::new(1),
            next_server_id: AtomicU64::new(1),
            options,
        }
    }

    /// Redacts the messages in `event`, and sends it to the front end.
    pub(super) fn emit_event(&self, mut event: EngineEvent) {
        event.redact_messages(&self.redactor);
        // The front end may drop its receiver before the engine closes.
        let _ = self.event_sender.send(event);
    }

    pub(super) fn emit_warning(&self, message: String) {
        self.emit_event(EngineEvent::Warning(message));
    }

    /// Opens `url` in the browser. The front end displays the URL too, so a failure is a warning.
    pub(super) fn open_browser(&self, url: &str) {
        let browser = self.options.environment.get_variable("BROWSER");
        if let Err(error) = platform::open_browser(browser, url) {
            self.emit_warning(format!("cannot open the browser: {error}"));
        }
    }

    pub(super) fn allocate_call_id(&self) -> CallId {
        CallId(self.next_call_id.fetch_add(1, Ordering::Relaxed))
    }

    pub(super) fn allocate_server_id(&self) -> ServerId {
        ServerId(self.next_server_id.fetch_add(1, Ordering::Relaxed))
    }
}
