//! The MCP methods of the demo server.

use std::{sync::Mutex, time::Duration};

use serde_json::{Value, json};
use tokio::sync::mpsc::UnboundedSender;

use super::tools::TicketStore;
use crate::model::lock_mutex;

const GUIDE_URI: &str = "demo://guide";
const DEFAULT_REINDEX_SECONDS: f64 = 5.0;
const MAX_REINDEX_SECONDS: f64 = 600.0;
const SHARDS_PER_SECOND: u32 = 10;

#[derive(Debug, thiserror::Error)]
enum MethodError {
    #[error("no tool is named {0}")]
    UnknownTool(String),
    #[error("there is no such resource")]
    UnknownResource,
    #[error("{0} is not supported")]
    UnsupportedMethod(String),
}

impl MethodError {
    fn get_code(&self) -> i32 {
        match self {
            Self::UnknownTool(_) => -32602,
            Self::UnknownResource => -32002,
            Self::UnsupportedMethod(_) => -32601,
        }
    }
}

pub(super) struct RequestHandler {
    store: Mutex<TicketStore>,
    outgoing: UnboundedSender<Value>,
}

impl RequestHandler {
    pub(super) fn new(outgoing: UnboundedSender<Value>) -> Self {
        Self {
            store: Mutex::default(),
            outgoing,
        }
    }

    pub(super) async fn handle_request(&self, request: &Value) {
        let id = &request["id"];
        let method = request["method"].as_str().unwrap_or_default();
        self.send_message(match self.call_method(method, &request["params"]).await {
            Ok(result) => json!({"id": id, "result": result}),
            Err(error) => {
                json!({"id": id, "error": {"code": error.get_code(), "message": error.to_string()}})
            }
        });
    }

    fn send_message(&self, message: Value) {
        // This fails only after the client has disconnected.
        let _ = self.outgoing.send(message);
    }

    async fn call_method(&self, method: &str, params: &Value) -> Result<Value, MethodError> {
        let name = params["name"].as_str().unwrap_or_default();
        match method {
            "initialize" => Ok(describe_server()),
            "ping" => Ok(json!({})),
            "tools/list" => Ok(list_tools()),
            "tools/call" if name == "reindex" => Ok(self.run_reindex(params).await),
            "tools/call" => lock_mutex(&self.store)
                .call_tool(name, &params["arguments"])
                .ok_or_else(|| MethodError::UnknownTool(name.to_owned())),
            "resources/list" => Ok(list_resources()),
            "resources/read" if params["uri"] == GUIDE_URI => Ok(read_guide()),
            "resources/read" => Err(MethodError::UnknownResource),
            "prompts/list" => Ok(list_prompts()),
            "prompts/get" if name == "draft_reply" => Ok(build_reply_prompt(&params["arguments"])),
            _ => Err(MethodError::UnsupportedMethod(method.to_owned())),
        }
    }

    /// Runs for `seconds`, and sends a progress notification for each shard.
    async fn run_reindex(&self, params: &Value) -> Value {
        let seconds = params["arguments"]["seconds"]
            .as_f64()
            .unwrap_or(DEFAULT_REINDEX_SECONDS)
            .clamp(0.0, MAX_REINDEX_SECONDS);
        #[expect(
            clippy::cast_possible_truncation,
            clippy::cast_sign_loss,
            reason = "`seconds` is clamped"
        )]
        let shard_count = (seconds * f64::from(SHARDS_PER_SECOND)) as u32;
        for shard in 1..=shard_count {
            tokio::time::sleep(Duration::from_secs(1) / SHARDS_PER_SECOND).await;
            let progress = json!({
                "progressToken": params["_meta"]["progressToken"],
                "progress": shard,
                "total": shard_count,
                "message": format!("shard {shard}"),
            });
            self.send_message(json!({"method": "notifications/progress", "params": progress}));
        }
        let text = format!("Rebuilt {shard_count} shards of the search index.");
        json!({"content": [{"type": "text", "text": text}]})
    }
}

fn describe_server() -> Value {
    json!({
        "protocolVersion": "2025-11-25",
        "capabilities": {"tools": {}, "resources": {}, "prompts": {}},
        "serverInfo": {"name": "mcpdesk demo", "version": env!("CARGO_PKG_VERSION")},
        "instructions": "A help desk of made-up tickets. Changes last until you quit.",
    })
}

fn list_tools() -> Value {
    serde_json::from_str(include_str!("tools.json")).expect("tools.json is valid JSON")
}

fn list_resources() -> Value {
    json!({"resources": [{
        "uri": GUIDE_URI,
        "name": "guide",
        "description": "Things to try in this demo.",
    }]})
}

fn read_guide() -> Value {
    json!({"contents": [{
        "uri": GUIDE_URI,
        "mimeType": "text/markdown",
        "text": include_str!("guide.md"),
    }]})
}

fn list_prompts() -> Value {
    json!({"prompts": [{
        "name": "draft_reply",
        "description": "Asks a model to draft a reply to a ticket.",
        "arguments": [{"name": "ticket_id", "required": true}],
    }]})
}

fn build_reply_prompt(arguments: &Value) -> Value {
    let text = format!(
        "Draft a short, kind reply to ticket {}.",
        arguments["ticket_id"]
    );
    json!({"messages": [{"role": "user", "content": {"type": "text", "text": text}}]})
}
