//! Polls and cancels protocol tasks, in both protocol eras.

use std::time::Duration;

use super::runner::CallRunner;
use crate::{
    engine::connection::ResendPolicy,
    mcp::{Client, RequestError, parse_rpc_error},
    model::{CallStatus, Json, JsonRef, SharedJson, lock_mutex},
    profile::{NextStep, RunHandle, RunPhase},
};

const INPUT_REQUIRED: &str = "input_required";

/// Returns the task that a server created in place of a result.
fn find_created_task(result: JsonRef<'_>) -> Option<JsonRef<'_>> {
    if result.get_string("resultType").as_deref() == Some("task") {
        return Some(result);
    }
    let task = result.get("task")?;
    let has_content = result
        .get("content")
        .is_some_and(|content| content.to_compact_string() != "[]");
    (!has_content).then_some(task)
}

/// Formats a task's error or status message as a suffix of the call's reason.
fn format_message_suffix(task: JsonRef<'_>) -> String {
    let message = match task.get("error") {
        Some(error) => Some(parse_rpc_error(error).to_string()),
        None => task.get_string("statusMessage"),
    };
    message.map_or_default(|message| format!(": {message}"))
}

impl CallRunner {
    /// Makes the task in `result` the call's run. Returns `false` if `result` is not a task.
    pub(super) fn try_adopt_task(&mut self, result: &SharedJson) -> bool {
        let Some(task) = find_created_task(result.as_json_ref()) else {
            return false;
        };
        let Some(id) = task.get_string("taskId") else {
            return false;
        };
        self.record_task_status(task);
        self.set_running(RunHandle::Task { id });
        self.call_context.state.detail.was_accepted = true;
        self.connection
            .engine_context
            .record_call(&self.call_context);
        true
    }

    fn record_task_status(&mut self, task: JsonRef<'_>) {
        let interval = task
            .get("pollIntervalMs")
            .or_else(|| task.get("pollInterval"));
        self.poll_interval = interval
            .and_then(JsonRef::as_u64)
            .map(Duration::from_millis);
        self.call_context.state.activity = task.get_string("statusMessage");
        self.record_run_status(task.get_string("status"));
    }

    /// Sends a request whose only parameter is the task's ID.
    async fn send_task_request(
        &self,
        method: &str,
        task_id: &str,
    ) -> Result<SharedJson, RequestError> {
        let params = Json::from_members([("taskId", task_id.into())]);
        self.connection
            .send_request(
                method,
                &params,
                &self.build_request_options(),
                ResendPolicy::Allowed,
            )
            .await
    }

    pub(super) async fn cancel_task(&self, task_id: &str) -> Result<(), RequestError> {
        self.send_task_request("tasks/cancel", task_id).await?;
        Ok(())
    }

    /// Gets the task's status once, then sends the input that it requires or takes its result.
    pub(super) async fn poll_task(&mut self, task_id: &str) -> Result<(), RequestError> {
        let task = self.send_task_request("tasks/get", task_id).await?;
        self.record_task_status(task.as_json_ref());
        let status = task.as_json_ref().get_string("status").unwrap_or_default();
        let is_in_progress =
            status == "working" || RunPhase::parse(&status) == Some(RunPhase::InProgress);
        if is_in_progress && status != INPUT_REQUIRED {
            return Ok(());
        }
        let client = self.connection.get_client().await?;
        let result = match status.as_str() {
            INPUT_REQUIRED if client.is_modern() => {
                return self.send_task_input(task_id, &task, &client).await;
            }
            // A legacy server sends its elicitations while `tasks/result` is pending.
            "completed" | "failed" | INPUT_REQUIRED if !client.is_modern() => {
                match self.send_task_request("tasks/result", task_id).await {
                    Err(RequestError::Protocol { .. }) if status == "failed" => None,
                    outcome => Some(outcome?),
                }
            }
            _ => task.get("result"),
        };
        self.finish_task(&status, &format_message_suffix(task.as_json_ref()), result)
            .await;
        Ok(())
    }

    async fn finish_task(
        &mut self,
        status: &str,
        message_suffix: &str,
        result: Option<SharedJson>,
    ) {
        let run_phase = RunPhase::parse(status);
        if run_phase == Some(RunPhase::Cancelled) {
            let reason = format!("the task was cancelled{message_suffix}");
            return self.set_outcome(CallStatus::Cancelled, Some(reason));
        }
        let Some(result) = result else {
            let reason = format!("the task is {status}, with no result{message_suffix}");
            return self.set_outcome(CallStatus::Failed, Some(reason));
        };
        let mut page = self
            .analyze_result(&self.call_context.initial_request, result, 0)
            .await;
        if run_phase == Some(RunPhase::Failed) && !page.page.is_error {
            page.analysis.next_step = NextStep::Failed(format!("the task failed{message_suffix}"));
        }
        self.apply_page(page);
    }

    /// Asks the user for the task's input requests, each only once: a task may list a request for
    /// a while after it received the response.
    async fn send_task_input(
        &self,
        task_id: &str,
        task: &SharedJson,
        client: &Client,
    ) -> Result<(), RequestError> {
        let answered_inputs = &self.connection.answered_task_inputs;
        let build_key = |name: &String| (task_id.to_owned(), name.clone());
        let requests = task
            .as_json_ref()
            .get("inputRequests")
            .map_or_default(Json::from);
        let mut pending_requests = requests.get_members().to_vec();
        pending_requests
            .retain(|(name, _)| !lock_mutex(answered_inputs).contains(&build_key(name)));
        if pending_requests.is_empty() {
            return Ok(());
        }
        let keys: Vec<_> = pending_requests
            .iter()
            .map(|(name, _)| build_key(name))
            .collect();
        let outcome = self
            .update_task(task_id, Json::Object(pending_requests), client)
            .await;
        if matches!(outcome, Ok(()) | Err(RequestError::Cancelled)) {
            lock_mutex(answered_inputs).extend(keys);
        }
        outcome
    }

    async fn update_task(
        &self,
        task_id: &str,
        input_requests: Json,
        client: &Client,
    ) -> Result<(), RequestError> {
        let options = self.build_request_options();
        let requests = Json::from_members([("inputRequests", input_requests)]).to_shared();
        // Without its input the task would wait forever, so declining cancels it.
        let responses = client
            .collect_input_responses(&requests, &options)
            .await
            .map_err(|_| RequestError::Cancelled)?;
        let params =
            Json::from_members([("taskId", task_id.into()), ("inputResponses", responses)]);
        self.connection
            .send_request("tasks/update", &params, &options, ResendPolicy::Forbidden)
            .await?;
        Ok(())
    }
}
