//! Modem's agent runs, which advance by being polled.

use serde_json::{Value, json};

use super::tool::{JsonFields, MockToolResult, build_failure, build_json_result, require_rule};

const WORKING_POLL_COUNT: usize = 2;

struct AgentRun {
    id: String,
    conversation_id: String,
    /// The arguments that started it, which distinguish a retry from a reused key.
    request: Value,
    status: &'static str,
    poll_count: usize,
}

impl AgentRun {
    fn is_working(&self) -> bool {
        self.status == "working"
    }

    fn build_accepted_result(&self) -> Value {
        build_json_result(
            json!({ "conversation_id": self.conversation_id, "run_id": self.id, "status": "working" }),
        )
    }
}

#[derive(Default)]
pub(super) struct Agent {
    runs: Vec<AgentRun>,
}

impl Agent {
    pub(super) fn get_started_run_count(&self) -> usize {
        self.runs.len()
    }

    /// Continues the conversation that the arguments name, or else starts one.
    pub(super) fn start_turn(&mut self, arguments: &Value) -> MockToolResult {
        let has_same_key =
            |run: &&AgentRun| run.request["idempotency_key"] == arguments["idempotency_key"];
        if let Some(run) = self.runs.iter().find(has_same_key) {
            require_rule(
                run.request == *arguments,
                "Conflict: this idempotency_key belongs to another prompt or turn.",
            )?;
            return Ok(run.build_accepted_result());
        }
        let number = self.runs.len() + 1;
        let conversation = match arguments["conversation_id"].as_str() {
            Some(id) => {
                let latest_run = self.runs.iter().rfind(|run| run.conversation_id == id);
                let latest_run = latest_run
                    .ok_or_else(|| build_failure("Not found: no conversation has that ID."))?;
                require_rule(
                    !latest_run.is_working(),
                    "Conflict: the conversation is busy with an earlier turn.",
                )?;
                id.to_owned()
            }
            None => format!("c0a7e000-0000-4000-8000-{number:012}"),
        };
        let id = format!("run_{number:04}");
        let run = AgentRun {
            id,
            conversation_id: conversation,
            request: arguments.clone(),
            status: "working",
            poll_count: 0,
        };
        let result = run.build_accepted_result();
        self.runs.push(run);
        Ok(result)
    }

    pub(super) fn poll_run(&mut self, arguments: &Value) -> MockToolResult {
        let run = self.find_run(arguments)?;
        let prompt = run.request.get_string("prompt");
        let prompt_contains = |word| prompt.to_lowercase().contains(word);
        run.poll_count += 1;
        if run.is_working() && run.poll_count > WORKING_POLL_COUNT && !prompt_contains("forever") {
            run.status = if prompt_contains("fail") {
                "failed"
            } else {
                "completed"
            };
        }
        let accepted_at = "2026-01-15T09:00:00Z";
        let updated_at = if run.is_working() {
            accepted_at
        } else {
            "2026-01-15T09:00:30Z"
        };
        let mut response =
            json!({ "status": run.status, "accepted_at": accepted_at, "updated_at": updated_at });
        match run.status {
            "completed" => {
                let findings =
                    "- **Quillfern** wants single sign-on\n- **Brambleworth** reports slow exports";
                response["result"] =
                    json!({ "text": format!("## Findings\n\nYou asked: {prompt}\n\n{findings}") });
            }
            "failed" => {
                response["error"] = json!({ "code": "agent_error", "message": "The agent gave up.", "retryable": true });
            }
            _ => {}
        }
        Ok(build_json_result(response))
    }

    pub(super) fn cancel_run(&mut self, arguments: &Value) -> MockToolResult {
        let run = self.find_run(arguments)?;
        if !run.is_working() {
            return Ok(build_json_result(json!({ "status": "already_terminal" })));
        }
        run.status = "cancelled";
        Ok(build_json_result(json!({ "status": run.status })))
    }

    fn find_run(&mut self, arguments: &Value) -> MockToolResult<&mut AgentRun> {
        let run_id = arguments.get_string("run_id");
        let conversation_id = arguments.get_string("conversation_id");
        self.runs
            .iter_mut()
            .find(|run| run.id == run_id && run.conversation_id == conversation_id)
            .ok_or_else(|| build_failure("Not found: that conversation has no such run."))
    }
}
