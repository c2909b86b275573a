//! Loads and refreshes the lists of tools, resources and prompts.

use std::{
    sync::{Arc, atomic::Ordering},
    time::Duration,
};

use super::{error::ConnectError, requests::ResendPolicy, state::Connection};
use crate::{
    engine::event::ServerState,
    mcp::{Client, RequestError},
    model::{CatalogEntry, RequestKind, lock_mutex},
};

impl Connection {
    /// Loads the list of `kind`, and connects first if necessary.
    pub async fn load_catalog(self: &Arc<Self>, kind: RequestKind) -> Result<(), ConnectError> {
        self.connect().await?;
        let load = |client: Arc<Client>| async move { self.load_entries(&client, kind).await };
        self.run_with_client(&self.shutdown, ResendPolicy::Allowed, load)
            .await
            .map_err(ConnectError::Listing)
    }

    /// Runs [`Self::load_catalog`] in the background. A failure is emitted as a warning.
    pub fn reload_catalog(self: &Arc<Self>, kind: RequestKind) {
        let connection = self.clone();
        tokio::spawn(async move {
            if let Err(error) = connection.load_catalog(kind).await {
                connection.engine_context.emit_warning(error.to_string());
            }
        });
    }

    /// Loads a list after `delay`; further calls until then are merged into that load. It never
    /// connects, or a server that crashes on listing would be restarted endlessly.
    pub(super) fn schedule_catalog_refresh(self: &Arc<Self>, kind: RequestKind, delay: Duration) {
        if self.catalog.pending_refreshes[kind as usize].swap(true, Ordering::Relaxed) {
            return;
        }
        let connection = self.clone();
        tokio::spawn(async move {
            tokio::time::sleep(delay).await;
            connection.refresh_catalog(kind).await;
        });
    }

    async fn refresh_catalog(&self, kind: RequestKind) {
        // Changes during the current load are merged into this one as well.
        drop(self.catalog.load_lock.lock().await);
        let client = self.client.lock().await.clone();
        self.catalog.pending_refreshes[kind as usize].store(false, Ordering::Relaxed);
        if let Some(client) = client
            && let Err(error) = self.load_entries(&client, kind).await
            && !client.is_closed()
        {
            self.engine_context
                .emit_warning(format!("the {}s cannot be listed: {error}", kind.as_str()));
        }
    }

    async fn load_entries(&self, client: &Client, kind: RequestKind) -> Result<(), RequestError> {
        let _guard = self.catalog.load_lock.lock().await;
        let capability = format!("{}s", kind.as_str());
        if kind == RequestKind::Tool || client.info.has_capability(&capability) {
            self.set_catalog_entries(kind, client.list_entries(kind).await?);
        }
        Ok(())
    }

    /// Replaces one list, matches a profile to new tools, and emits the new metadata.
    pub(super) fn set_catalog_entries(&self, kind: RequestKind, entries: Vec<CatalogEntry>) {
        let mut shared_metadata = lock_mutex(&self.catalog.metadata);
        // A clone starts without compiled validators, which belong to the old schemas.
        let mut metadata = shared_metadata.as_ref().clone();
        metadata.catalog.set_entries(kind, entries);
        if kind == RequestKind::Tool {
            let registry = &self.engine_context.profile_registry;
            metadata.profile = registry.find_matching_profile(&metadata.catalog);
            metadata.profile_error = registry.find_error(&metadata.catalog);
        }
        *shared_metadata = Arc::new(metadata);
        self.emit_state(ServerState::Ready(shared_metadata.clone()));
    }
}
