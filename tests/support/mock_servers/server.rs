//! The transport-independent part of the mock server: its message log and its default responses.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
};

use serde::Deserialize;
use serde_json::{Value, json, value::RawValue};

use super::messages::{METHOD_NOT_FOUND, build_notification, build_rpc_error, build_text_result};
use crate::support::wait::wait_for_value;

/// The protocol revision that a mock server implements.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Revision {
    /// Has sessions and the `initialize` handshake.
    Legacy,
    /// Is stateless, and has `server/discover`.
    Modern,
}

impl Revision {
    pub(crate) const BOTH: [Self; 2] = [Self::Legacy, Self::Modern];

    pub(crate) fn as_str(self) -> &'static str {
        match self {
            Self::Legacy => "2025-11-25",
            Self::Modern => "2026-07-28",
        }
    }
}

/// An MCP server on transport `T`. A test's handler overrides single responses.
///
/// By default the server has the tools `read` and `write`, which return the text `done`, the
/// resource `note://a`, the template `note://{id}` and the prompt `greet`.
pub(crate) struct MockServer<T> {
    pub(super) transport: T,
    pub(super) state: Arc<ServerState>,
}

impl<T> MockServer<T> {
    /// Returns every message received with this method.
    pub(crate) fn get_received_messages(&self, method: &str) -> Vec<Value> {
        let log = self.state.log.lock().unwrap();
        log.messages
            .iter()
            .filter(|message| message["method"] == method)
            .cloned()
            .collect()
    }

    /// Returns the `params` of every message received with this method.
    pub(crate) fn get_received_params(&self, method: &str) -> Vec<Value> {
        let messages = self.get_received_messages(method);
        messages
            .iter()
            .map(|message| message["params"].clone())
            .collect()
    }

    /// Returns how many messages with this method were received.
    pub(crate) fn count_messages(&self, method: &str) -> usize {
        let log = self.state.log.lock().unwrap();
        log.method_counts.get(method).copied().unwrap_or(0)
    }

    /// Returns the tool name and the verbatim JSON text of the arguments of each `tools/call`.
    pub(crate) fn get_calls(&self) -> Vec<(String, String)> {
        self.state.log.lock().unwrap().calls.clone()
    }

    /// Waits for the message with this method and index, and returns its `params`.
    #[track_caller]
    pub(crate) fn wait_for_request(&self, method: &str, method_index: usize) -> Value {
        wait_for_value(method, || {
            self.get_received_params(method)
                .into_iter()
                .nth(method_index)
        })
    }
}

pub(super) struct ServerState {
    revision: Revision,
    log: Mutex<MessageLog>,
}

#[derive(Default)]
struct MessageLog {
    messages: Vec<Value>,
    method_counts: HashMap<String, usize>,
    calls: Vec<(String, String)>,
}

#[derive(Deserialize)]
struct CallMessage {
    params: CallParams,
}

#[derive(Deserialize)]
struct CallParams {
    name: String,
    arguments: Box<RawValue>,
}

impl ServerState {
    pub(super) fn new(revision: Revision) -> Arc<Self> {
        Arc::new(Self {
            revision,
            log: Mutex::default(),
        })
    }

    /// Records a message. `fallback_method` is used if `body` has no JSON-RPC method.
    pub(super) fn receive_message<S>(
        self: &Arc<Self>,
        body: &[u8],
        fallback_method: &str,
        source: S,
    ) -> ReceivedRequest<S> {
        let message: Value = serde_json::from_slice(body).unwrap_or_default();
        let method = message["method"]
            .as_str()
            .unwrap_or(fallback_method)
            .to_owned();
        let mut log = self.log.lock().unwrap();
        log.messages.push(message.clone());
        if method == "tools/call"
            && let Ok(CallMessage { params }) = serde_json::from_slice(body)
        {
            log.calls
                .push((params.name, params.arguments.get().to_owned()));
        }
        let method_count = log.method_counts.entry(method.clone()).or_default();
        let method_index = *method_count;
        *method_count += 1;
        ReceivedRequest {
            message,
            method,
            method_index,
            source,
            state: self.clone(),
        }
    }
}

/// One message from the client. `S` is the HTTP request or the process that received it.
#[derive(Clone)]
pub(crate) struct ReceivedRequest<S> {
    /// Null if the body is not JSON.
    pub message: Value,
    /// The JSON-RPC method or, if there is none, the HTTP method.
    pub method: String,
    /// The number of previous messages with the same method.
    pub method_index: usize,
    pub(super) source: S,
    state: Arc<ServerState>,
}

impl<S> ReceivedRequest<S> {
    pub(crate) fn get_revision(&self) -> Revision {
        self.state.revision
    }

    pub(crate) fn get_params(&self) -> &Value {
        &self.message["params"]
    }

    pub(crate) fn is_call(&self) -> bool {
        self.method == "tools/call"
    }

    pub(crate) fn is_call_to(&self, tool: &str) -> bool {
        self.is_call() && self.get_params()["name"] == tool
    }

    /// Returns `false` for a notification, and for the client's response to a server request.
    pub(crate) fn expects_response(&self) -> bool {
        self.message["method"].is_string() && !self.message["id"].is_null()
    }

    pub(crate) fn build_response_message(&self, mut result: Value) -> Value {
        if self.get_revision() == Revision::Modern && result["resultType"].is_null() {
            result["resultType"] = json!("complete");
        }
        json!({"jsonrpc": "2.0", "id": self.message["id"], "result": result})
    }

    pub(crate) fn build_error_message(&self, error: impl Into<Value>) -> Value {
        json!({"jsonrpc": "2.0", "id": self.message["id"], "error": error.into()})
    }

    pub(crate) fn build_method_not_found_message(&self) -> Value {
        self.build_error_message(build_rpc_error(METHOD_NOT_FOUND, "no such method"))
    }

    pub(crate) fn build_progress_notification(&self, progress: usize) -> Value {
        let token = &self.get_params()["_meta"]["progressToken"];
        build_notification(
            "progress",
            json!({"progressToken": token, "progress": progress}),
        )
    }

    /// Waits for any past or future message from the client that satisfies `predicate`.
    pub(crate) fn wait_for_message(&self, predicate: impl Fn(&Value) -> bool) -> Value {
        wait_for_value("a message from the client", || {
            let log = self.state.log.lock().unwrap();
            log.messages
                .iter()
                .find(|message| predicate(message))
                .cloned()
        })
    }

    /// Builds the response of a conforming server.
    pub(crate) fn build_default_message(&self) -> Value {
        match build_default_result(&self.method, self.get_revision()) {
            Some(result) => self.build_response_message(result),
            None => self.build_method_not_found_message(),
        }
    }
}

fn build_default_result(method: &str, revision: Revision) -> Option<Value> {
    let list_capability = json!({"listChanged": true, "subscribe": true});
    let capabilities = json!({
        "tools": list_capability,
        "resources": list_capability,
        "prompts": list_capability,
        "completions": {},
        "logging": {},
        "tasks": {},
    });
    let server_info = json!({"name": "mock", "version": "1"});
    let result = match (method, revision) {
        ("initialize", Revision::Legacy) => json!({
            "protocolVersion": revision.as_str(),
            "capabilities": capabilities,
            "serverInfo": server_info,
            "instructions": "Be brief.",
        }),
        ("server/discover", Revision::Modern) => json!({
            "supportedVersions": [revision.as_str()],
            "capabilities": capabilities,
            "instructions": "Be brief.",
            "_meta": {"io.modelcontextprotocol/serverInfo": server_info},
        }),
        ("tools/list", _) => json!({"tools": (["read", "write"].map(build_default_tool))}),
        ("tools/call", _) => build_text_result("done"),
        ("resources/list", _) => json!({"resources": [{"uri": "note://a", "name": "a"}]}),
        ("resources/templates/list", _) => {
            json!({"resourceTemplates": [{"uriTemplate": "note://{id}"}]})
        }
        ("prompts/list", _) => {
            json!({"prompts": [{"name": "greet", "arguments": [{"name": "who"}]}]})
        }
        ("ping", _)
        | (
            "resources/subscribe" | "resources/unsubscribe" | "logging/setLevel",
            Revision::Legacy,
        ) => {
            json!({})
        }
        _ => return None,
    };
    Some(result)
}

fn build_default_tool(name: &str) -> Value {
    json!({
        "name": name,
        "inputSchema": {"type": "object"},
        "annotations": {"readOnlyHint": name == "read", "destructiveHint": false},
    })
}
