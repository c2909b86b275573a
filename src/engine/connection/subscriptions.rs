//! Requests a server's notifications: list changes, resource updates and log messages.

use std::{collections::BTreeSet, sync::Arc, time::Duration};

use tokio::time::Instant;

use super::{error::SubscriptionError, requests::ResendPolicy, state::Connection};
use crate::{
    engine::{context::EngineContext, delays::get_backoff_delay},
    mcp::{Client, RequestError, RequestOptions},
    model::{Json, RequestKind, ServerInfo, lock_mutex},
};

/// A `subscriptions/listen` request lasts as long as the connection.
const LISTEN_TIMEOUT: Duration = Duration::from_hours(365 * 24);
/// A listen request that ends sooner counts as a failure.
const MIN_HEALTHY_LISTEN_DURATION: Duration = Duration::from_secs(5);
/// The number of consecutive failures after which listening stops.
const MAX_FAILED_LISTENS: u32 = 4;

impl Connection {
    pub async fn set_log_level(self: &Arc<Self>, level: &str) -> Result<(), RequestError> {
        let send = |client: Arc<Client>| async move { client.set_log_level(level).await };
        self.run_with_client(&self.shutdown, ResendPolicy::Allowed, send)
            .await?;
        lock_mutex(&self.subscriptions).log_level = Some(level.to_owned());
        Ok(())
    }

    pub fn is_subscribed(&self, uri: &str) -> bool {
        let metadata = self.get_metadata();
        let uri = metadata
            .catalog
            .get_original_name(RequestKind::Resource, uri);
        lock_mutex(&self.subscriptions).resource_uris.contains(uri)
    }

    /// Subscribes to a resource or unsubscribes from it, and returns whether it is now subscribed.
    pub async fn toggle_subscription(
        self: &Arc<Self>,
        uri: &str,
    ) -> Result<bool, SubscriptionError> {
        let client = self.get_client().await?;
        if !client.info.has_capability_flag("resources", "subscribe") {
            return Err(SubscriptionError::Unsupported);
        }
        let metadata = self.get_metadata();
        let uri = metadata
            .catalog
            .get_original_name(RequestKind::Resource, uri);
        let was_subscribed = lock_mutex(&self.subscriptions).resource_uris.remove(uri);
        if !client.is_modern() {
            let method = if was_subscribed {
                "resources/unsubscribe"
            } else {
                "resources/subscribe"
            };
            let params = Json::from_members([("uri", uri.into())]);
            self.send_request(
                method,
                &params,
                &RequestOptions::default(),
                ResendPolicy::Allowed,
            )
            .await?;
        }
        if !was_subscribed {
            lock_mutex(&self.subscriptions)
                .resource_uris
                .insert(uri.to_owned());
        }
        self.restart_listening(&client);
        Ok(!was_subscribed)
    }

    /// Requests from a new client the notifications that the previous one had.
    pub(super) async fn restore_subscriptions(&self, client: &Arc<Client>) {
        self.restart_listening(client);
        if let Err(error) = self.resend_subscriptions(client).await {
            self.engine_context.emit_warning(format!(
                "the log level or a subscription was not renewed: {error}"
            ));
        }
    }

    async fn resend_subscriptions(&self, client: &Client) -> Result<(), RequestError> {
        let log_level = lock_mutex(&self.subscriptions).log_level.clone();
        let resource_uris = lock_mutex(&self.subscriptions).resource_uris.clone();
        if let Some(level) = log_level {
            client.set_log_level(&level).await?;
        }
        if client.is_modern() {
            return Ok(());
        }
        for uri in resource_uris {
            let params = Json::from_members([("uri", uri.into())]);
            client
                .send_request("resources/subscribe", params, &RequestOptions::default())
                .await?;
        }
        Ok(())
    }

    /// Replaces the single listen request in which a modern server sends all notifications.
    fn restart_listening(&self, client: &Arc<Client>) {
        let mut subscriptions = lock_mutex(&self.subscriptions);
        subscriptions.listen_cancellation.cancel();
        subscriptions.listen_cancellation = self.shutdown.child_token();
        let filter = build_notification_filter(&client.info, &subscriptions.resource_uris);
        if !client.is_modern() || filter.get_members().is_empty() {
            return;
        }
        let params = Json::from_members([("notifications", filter)]);
        let options = RequestOptions {
            cancellation: subscriptions.listen_cancellation.clone(),
            timeout: Some(LISTEN_TIMEOUT),
            ..RequestOptions::default()
        };
        tokio::spawn(listen_with_retry(
            self.engine_context.clone(),
            client.clone(),
            params,
            options,
        ));
    }
}

fn build_notification_filter(info: &ServerInfo, resource_uris: &BTreeSet<String>) -> Json {
    let mut filter = Json::default();
    for list in ["tools", "prompts", "resources"] {
        if info.has_capability_flag(list, "listChanged") {
            filter.set(&format!("{list}ListChanged"), Json::Bool(true));
        }
    }
    if !resource_uris.is_empty() {
        filter.set(
            "resourceSubscriptions",
            resource_uris.iter().cloned().map(Json::from).collect(),
        );
    }
    filter
}

async fn listen_with_retry(
    context: Arc<EngineContext>,
    client: Arc<Client>,
    params: Json,
    options: RequestOptions,
) {
    let mut failure_count = 0;
    loop {
        let started_at = Instant::now();
        let outcome = client
            .send_request("subscriptions/listen", params.clone(), &options)
            .await;
        if options.cancellation.is_cancelled() || client.is_closed() {
            return;
        }
        if started_at.elapsed() >= MIN_HEALTHY_LISTEN_DURATION {
            failure_count = 0;
        }
        let delay = get_backoff_delay(failure_count);
        failure_count += 1;
        if failure_count == MAX_FAILED_LISTENS
            || matches!(outcome, Err(RequestError::Protocol { .. }))
        {
            let reason = match outcome {
                Ok(_) => "the server closes every subscriptions/listen request".to_owned(),
                Err(error) => error.to_string(),
            };
            return context.emit_warning(format!("change notifications are disabled: {reason}"));
        }
        options
            .cancellation
            .run_until_cancelled(context.options.clock.sleep(delay))
            .await;
    }
}
