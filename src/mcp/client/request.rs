//! Sends requests, with progress, timeout, cancellation and rounds of user input.

use std::{sync::Arc, time::Duration};

use rmcp::{
    RoleClient,
    model::{ClientRequest, CustomRequest},
    service::{PeerRequestOptions, RequestHandle},
};
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use super::session::Client;
use crate::{
    mcp::{
        error::{RequestError, ResponseError, SendError},
        interceptor::ResponseChannel,
    },
    model::{Json, JsonRef, Progress, SharedJson},
};

/// The maximum number of `input_required` results for one request.
const MAX_INPUT_ROUNDS: usize = 16;
/// The delay before repeating a request whose `input_required` result contained only a state.
const EMPTY_ROUND_DELAY: Duration = Duration::from_millis(500);
/// The minimum interval between two calls of `on_progress`.
const PROGRESS_INTERVAL: Duration = Duration::from_millis(40);
/// Timeout for rmcp to process the response to `tools/list`.
const TOOL_LIST_SYNC_TIMEOUT: Duration = Duration::from_millis(500);

#[derive(Clone, Default)]
pub struct RequestOptions {
    pub cancellation: CancellationToken,
    pub on_progress: Option<Arc<dyn Fn(Progress) + Send + Sync>>,
    /// Overrides the timeout in the server's settings.
    pub timeout: Option<Duration>,
}

enum ResultType {
    Final,
    InputRequired,
}

impl Client {
    /// Sends a request, and repeats it with the user's input while the server requires input.
    pub async fn send_request(
        &self,
        method: &str,
        params: Json,
        options: &RequestOptions,
    ) -> Result<SharedJson, RequestError> {
        let mut round_params = params.clone();
        for _ in 0..MAX_INPUT_ROUNDS {
            let result = self
                .send_single_request(method, round_params, options)
                .await?;
            match self.get_result_type(method, &result)? {
                ResultType::Final => return Ok(result),
                ResultType::InputRequired => {
                    round_params = self.add_input(params.clone(), &result, options).await?;
                }
            }
        }
        let round_count = MAX_INPUT_ROUNDS;
        Err(ResponseError::TooManyInputRounds { round_count }.into())
    }

    fn get_result_type(
        &self,
        method: &str,
        result: &SharedJson,
    ) -> Result<ResultType, ResponseError> {
        let result_type = result
            .as_json_ref()
            .get("resultType")
            .filter(|value| !value.is_null())
            .map(JsonRef::to_text);
        // Legacy revisions do not define `resultType`, so in a valid result it is a custom field.
        let is_custom_field =
            || !self.is_modern() && (method != "tools/call" || result.get("content").is_some());
        match result_type.as_deref() {
            None | Some("complete" | "task") => Ok(ResultType::Final),
            Some("input_required") if self.is_modern() => Ok(ResultType::InputRequired),
            Some(_) if is_custom_field() => Ok(ResultType::Final),
            Some(result_type) => Err(ResponseError::UnknownResultType {
                method: method.to_owned(),
                result_type: result_type.to_owned(),
            }),
        }
    }

    /// Adds the input that `result` requires, and its `requestState`, to `params`.
    async fn add_input(
        &self,
        mut params: Json,
        result: &SharedJson,
        options: &RequestOptions,
    ) -> Result<Json, RequestError> {
        let responses = self.collect_input_responses(result, options).await?;
        if responses.get_members().is_empty() {
            sleep(EMPTY_ROUND_DELAY).await;
        } else {
            params.set("inputResponses", responses);
        }
        if let Some(state) = result.as_json_ref().get("requestState") {
            params.set("requestState", state.into());
        }
        Ok(params)
    }

    /// Returns the responses to the `inputRequests` of `result`, which may also be a task.
    pub async fn collect_input_responses(
        &self,
        result: &SharedJson,
        options: &RequestOptions,
    ) -> Result<Json, RequestError> {
        let mut responses = Json::default();
        let Some(requests) = result.as_json_ref().get("inputRequests") else {
            return Ok(responses);
        };
        for (key, request) in requests.iter_members() {
            let method = request.get_string("method").unwrap_or_default();
            let params = match request.get("params") {
                Some(params) => result.share_value(params),
                None => Json::default().to_shared(),
            };
            let response = options
                .cancellation
                .run_until_cancelled(self.handler.handle_server_request(&method, params))
                .await
                .ok_or(RequestError::Cancelled)?
                .map_err(|error| SendError::MissingInput {
                    reason: error.message.into_owned(),
                })?;
            responses.set(&key, response);
        }
        Ok(responses)
    }

    pub async fn set_log_level(&self, level: &str) -> Result<(), RequestError> {
        if self.is_modern() {
            self.interceptor.lock_state().log_level = Some(level.to_owned());
        } else {
            let params = Json::from_members([("level", level.into())]);
            self.send_request("logging/setLevel", params, &RequestOptions::default())
                .await?;
        }
        Ok(())
    }

    async fn send_single_request(
        &self,
        method: &str,
        params: Json,
        options: &RequestOptions,
    ) -> Result<SharedJson, RequestError> {
        if let Some(reason) = self.interceptor.lock_state().close_reason.clone() {
            return Err(SendError::ConnectionClosed { reason }.into());
        }
        if options.cancellation.is_cancelled() {
            return Err(RequestError::Cancelled);
        }
        let mut request = CustomRequest::new(method, Some(params.to_serde_value()));
        let channel = Arc::new(ResponseChannel::new(params));
        request.extensions.insert(channel.clone());
        let request = ClientRequest::CustomRequest(request);
        let handle = self
            .peer
            .send_cancellable_request(request, PeerRequestOptions::no_options())
            .await
            .map_err(|_| SendError::ConnectionClosed {
                reason: "the connection is closed".into(),
            })?;
        self.wait_for_response(method, &channel, handle, options)
            .await
    }

    /// Waits for the response on `channel`. Progress restarts the timeout, and a pending user
    /// interaction suspends it.
    async fn wait_for_response(
        &self,
        method: &str,
        channel: &ResponseChannel,
        mut handle: RequestHandle<RoleClient>,
        options: &RequestOptions,
    ) -> Result<SharedJson, RequestError> {
        let request_timeout = options.timeout.unwrap_or(self.default_timeout);
        let mut interaction_count = self.handler.subscribe_interaction_count();
        let mut response = channel.response.subscribe();
        let mut progress = channel.progress.subscribe();
        // Progress may have arrived before the subscription.
        progress.mark_changed();
        let mut progress_delay = Duration::ZERO;
        let error = loop {
            let is_waiting_for_user = *interaction_count.borrow_and_update() > 0;
            let has_response = async { response.wait_for(Option::is_some).await.is_ok() };
            let has_progress = async {
                sleep(progress_delay).await;
                progress.changed().await.is_ok()
            };
            tokio::select! {
                biased;
                true = has_response => {
                    // rmcp must have the schemas before the next call, or that call lacks its
                    // headers.
                    if method == "tools/list" && self.interceptor.is_http() {
                        let _ = timeout(TOOL_LIST_SYNC_TIMEOUT, &mut handle.rx).await;
                    }
                    return take_response(channel);
                }
                () = options.cancellation.cancelled() => break RequestError::Cancelled,
                // The interceptor delivers a response before rmcp receives it, so if `channel` has
                // none, the connection was lost.
                _ = &mut handle.rx => {
                    self.interceptor.remove_pending(&handle.id.to_string());
                    return take_response(channel);
                }
                true = has_progress => {
                    let Some(latest) = progress.borrow_and_update().clone() else {
                        continue;
                    };
                    progress_delay = PROGRESS_INTERVAL;
                    if let Some(on_progress) = &options.on_progress {
                        on_progress(latest);
                    }
                }
                _ = interaction_count.changed() => {}
                () = sleep(request_timeout), if !is_waiting_for_user => {
                    break RequestError::TimedOut(request_timeout);
                }
            }
        };
        self.interceptor.remove_pending(&handle.id.to_string());
        self.cancellation_tasks
            .spawn(handle.cancel(Some(error.to_string())));
        Err(error)
    }
}

fn take_response(channel: &ResponseChannel) -> Result<SharedJson, RequestError> {
    channel.take_response().unwrap_or_else(|| {
        let reason = "the connection closed before the response arrived".into();
        Err(ResponseError::ConnectionClosed { reason }.into())
    })
}
