//! Sends requests, with the sign-ins and reconnects that they require.

use std::sync::{Arc, atomic::Ordering};

use tokio_util::sync::CancellationToken;

use super::{auth::MAX_SIGN_INS, state::Connection};
use crate::{
    mcp::{Client, RequestError, RequestOptions},
    model::{Json, SharedError, SharedJson},
};

/// Whether a request may be sent a second time, which is safe only if it has no side effect.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::engine) enum ResendPolicy {
    Allowed,
    Forbidden,
}

impl Connection {
    /// Sends a JSON-RPC request, and returns its verbatim result.
    pub(in crate::engine) async fn send_request(
        self: &Arc<Self>,
        method: &str,
        params: &Json,
        options: &RequestOptions,
        resend_policy: ResendPolicy,
    ) -> Result<SharedJson, RequestError> {
        let send = |client: Arc<Client>| async move {
            client.send_request(method, params.clone(), options).await
        };
        self.run_with_client(&options.cancellation, resend_policy, send)
            .await
    }

    /// Runs `operation` with a connected client. It runs again after a sign-in that the server
    /// demands, and once after an expired session if `resend_policy` allows that.
    pub(super) async fn run_with_client<T, Outcome: Future<Output = Result<T, RequestError>>>(
        self: &Arc<Self>,
        cancellation: &CancellationToken,
        mut resend_policy: ResendPolicy,
        operation: impl Fn(Arc<Client>) -> Outcome,
    ) -> Result<T, RequestError> {
        let mut attempted_sign_in_count = 0;
        loop {
            let client = cancellation
                .run_until_cancelled(self.get_client())
                .await
                .ok_or(RequestError::Cancelled)??;
            let previous_sign_in_count = self.auth.sign_in_count.load(Ordering::Relaxed);
            match operation(client.clone()).await {
                Err(error @ RequestError::AuthRequired { .. })
                    if attempted_sign_in_count < MAX_SIGN_INS =>
                {
                    attempted_sign_in_count += 1;
                    cancellation
                        .run_until_cancelled(self.sign_in_once(error, previous_sign_in_count))
                        .await
                        .ok_or(RequestError::Cancelled)?
                        .map_err(|error| RequestError::NotSent(SharedError::new(error)))?;
                }
                Err(RequestError::SessionExpired) => {
                    self.discard_client(&client).await;
                    if resend_policy == ResendPolicy::Forbidden {
                        return Err(RequestError::SessionExpired);
                    }
                    resend_policy = ResendPolicy::Forbidden;
                }
                outcome => return outcome,
            }
        }
    }

    /// Closes `client`. Another request may have replaced it already, and that client is kept.
    async fn discard_client(&self, client: &Arc<Client>) {
        self.client
            .lock()
            .await
            .take_if(|current_client| Arc::ptr_eq(current_client, client));
        client.close().await;
    }
}
