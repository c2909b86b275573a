//! The base of the mock services: a mock server with strict session checks and fault injection.

use std::{
    collections::{HashMap, HashSet, VecDeque},
    sync::{Arc, Mutex, MutexGuard},
};

use serde_json::{Value, json};

pub(crate) use super::http::MCP_PATH;
use super::{
    catalog::MockCatalog,
    http::{HttpTransport, ReceivedHttpRequest},
    http_server::{HttpRequest, HttpResponse},
    messages::build_rpc_error,
    server::{MockServer, Revision},
    tool::{JsonFields, MockToolError, MockToolResult, build_error_result, require_rule},
};

const REVISION: Revision = Revision::Legacy;
const RESOURCE_NOT_FOUND: i32 = -32002;

/// Replaces the response to one call. The tool runs only with `DisconnectAfter` and `PassThrough`.
#[derive(Clone, Debug)]
pub(crate) enum InjectedFault {
    ToolError(String),
    DisconnectBefore,
    DisconnectAfter,
    /// An empty response with this status.
    Http(u16),
    /// This result, verbatim.
    FixedResult(Value),
    /// No fault. It occupies a queue position, so that the next fault applies to a later call.
    PassThrough,
}

/// The tools and resources of one mock service.
pub(crate) trait ServiceBehavior: Send + 'static {
    const NAME: &str;
    /// The tool definitions, in the format of [`MockCatalog::parse`].
    const TOOLS: &str;
    /// Whether responses are event streams instead of JSON bodies.
    const REPLIES_AS_EVENTS: bool;

    /// Responds to a request that must not reach the MCP endpoint, such as an unauthorized one.
    fn intercept_request(
        &mut self,
        request: &HttpRequest,
        violations: &mut Vec<String>,
    ) -> Option<HttpResponse>;

    /// Runs a tool. `arguments` are valid for its input schema.
    fn call_tool(&mut self, tool: &str, arguments: &Value) -> MockToolResult;

    fn is_tool_available(&self, _tool: &str, _request: &HttpRequest) -> bool {
        true
    }

    /// Returns each resource's definition, with its content in an additional `text` member.
    fn list_resources(&self) -> Vec<Value> {
        Vec::new()
    }
}

/// A running mock service. It records every documented rule that the client violates.
pub(crate) struct MockService<S> {
    server: MockServer<HttpTransport>,
    state: Arc<Mutex<ServiceState<S>>>,
}

impl<S: ServiceBehavior> MockService<S> {
    pub(super) fn from_behavior(behavior: S) -> Self {
        let state = Arc::new(Mutex::new(ServiceState {
            behavior,
            catalog: MockCatalog::parse(S::TOOLS),
            session_ids: HashSet::new(),
            calls: Vec::new(),
            violations: Vec::new(),
            faults: HashMap::new(),
        }));
        let server = MockServer::start(REVISION, {
            let state = state.clone();
            move |request| Some(state.lock().unwrap().handle_request(request))
        });
        Self { server, state }
    }

    pub(crate) fn get_url(&self) -> String {
        self.server.get_url()
    }

    pub(crate) fn get_requests(&self) -> Vec<HttpRequest> {
        self.server.get_requests()
    }

    /// Returns the tool name and arguments of every call in a valid session, rejected or not.
    pub(crate) fn get_calls(&self) -> Vec<(String, Value)> {
        self.lock_state().calls.clone()
    }

    /// Returns the arguments of every call to `tool`.
    pub(crate) fn get_calls_to(&self, tool: &str) -> Vec<Value> {
        let calls = self.get_calls().into_iter();
        calls
            .filter(|(name, _)| name == tool)
            .map(|(_, arguments)| arguments)
            .collect()
    }

    pub(crate) fn get_violations(&self) -> Vec<String> {
        self.lock_state().violations.clone()
    }

    /// Queues a fault. Each call to `tool` consumes one.
    pub(crate) fn inject_fault(&self, tool: &str, fault: InjectedFault) {
        self.inject_faults(tool, [fault]);
    }

    pub(crate) fn inject_faults(
        &self,
        tool: &str,
        faults: impl IntoIterator<Item = InjectedFault>,
    ) {
        self.lock_state()
            .faults
            .entry(tool.to_owned())
            .or_default()
            .extend(faults);
    }

    pub(super) fn with_service<T>(&self, callback: impl FnOnce(&mut S) -> T) -> T {
        callback(&mut self.lock_state().behavior)
    }

    fn lock_state(&self) -> MutexGuard<'_, ServiceState<S>> {
        self.state.lock().unwrap()
    }
}

struct ServiceState<S> {
    behavior: S,
    catalog: MockCatalog,
    session_ids: HashSet<String>,
    calls: Vec<(String, Value)>,
    violations: Vec<String>,
    faults: HashMap<String, VecDeque<InjectedFault>>,
}

impl<S: ServiceBehavior> ServiceState<S> {
    fn handle_request(&mut self, request: &ReceivedHttpRequest) -> HttpResponse {
        let http_request = request.get_http_request();
        if let Some(response) = self
            .behavior
            .intercept_request(http_request, &mut self.violations)
        {
            return response;
        }
        if http_request.path != MCP_PATH {
            return HttpResponse::from_status(404);
        }
        match http_request.method.as_str() {
            "POST" => self.handle_post(request),
            "DELETE" => self.delete_session(request),
            _ => HttpResponse::from_status(405).with_header("Allow", "POST, DELETE"),
        }
    }

    fn handle_post(&mut self, request: &ReceivedHttpRequest) -> HttpResponse {
        let accept = request.get_header("accept").unwrap_or_default();
        if !accept.contains("application/json") || !accept.contains("text/event-stream") {
            let rule = "Accept must name both application/json and text/event-stream.";
            return reject_request(&mut self.violations, 406, rule);
        }
        if request.message["jsonrpc"] != "2.0" {
            let rule = "The body must be one JSON-RPC 2.0 message.";
            return reject_request(&mut self.violations, 400, rule);
        }
        match request.method.as_str() {
            "server/discover" => Self::encode_response(&request.build_method_not_found_message()),
            "initialize" => self.create_session(request),
            _ => self.handle_session_message(request),
        }
    }

    fn create_session(&mut self, request: &ReceivedHttpRequest) -> HttpResponse {
        let session_id = format!("session-{}", request.method_index + 1);
        self.session_ids.insert(session_id.clone());
        let mut capabilities = json!({"tools": {}});
        if !self.behavior.list_resources().is_empty() {
            capabilities["resources"] = json!({});
        }
        let result = json!({
            "protocolVersion": REVISION.as_str(),
            "capabilities": capabilities,
            "serverInfo": {"name": S::NAME, "version": "1.0.0"},
        });
        Self::encode_response(&request.build_response_message(result))
            .with_header("Mcp-Session-Id", session_id)
    }

    fn delete_session(&mut self, request: &ReceivedHttpRequest) -> HttpResponse {
        let session_id = request.get_header("mcp-session-id").unwrap_or_default();
        let was_open = self.session_ids.remove(session_id);
        HttpResponse::from_status(if was_open { 200 } else { 404 })
    }

    fn handle_session_message(&mut self, request: &ReceivedHttpRequest) -> HttpResponse {
        let Some(session_id) = request.get_header("mcp-session-id") else {
            let rule = "Requests after initialize must carry Mcp-Session-Id.";
            return reject_request(&mut self.violations, 400, rule);
        };
        if !self.session_ids.contains(session_id) {
            return HttpResponse::from_status(404);
        }
        if let Some(version) = request.get_header("mcp-protocol-version")
            && version != REVISION.as_str()
        {
            let rule = "MCP-Protocol-Version must be the negotiated revision.";
            return reject_request(&mut self.violations, 400, rule);
        }
        if !request.expects_response() {
            return HttpResponse::from_status(202);
        }
        let message = match request.method.as_str() {
            "tools/call" => return self.handle_tool_call(request),
            "tools/list" => request.build_response_message(self.list_tools(request)),
            "ping" => request.build_default_message(),
            _ => build_resource_message(request, &self.behavior.list_resources()),
        };
        Self::encode_response(&message)
    }

    fn list_tools(&self, request: &ReceivedHttpRequest) -> Value {
        let http_request = request.get_http_request();
        let tools: Vec<&Value> = self
            .catalog
            .iter_definitions()
            .filter(|tool| {
                self.behavior
                    .is_tool_available(tool.get_string("name"), http_request)
            })
            .collect();
        json!({"tools": tools})
    }

    fn handle_tool_call(&mut self, request: &ReceivedHttpRequest) -> HttpResponse {
        let http_request = request.get_http_request();
        let params = request.get_params();
        let tool = params.get_string("name");
        let arguments = params
            .get("arguments")
            .cloned()
            .unwrap_or_else(|| json!({}));
        self.calls.push((tool.to_owned(), arguments.clone()));
        let fault = self.faults.get_mut(tool).and_then(VecDeque::pop_front);
        let result = match fault.unwrap_or(InjectedFault::PassThrough) {
            InjectedFault::PassThrough => self.run_tool(http_request, tool, &arguments),
            InjectedFault::ToolError(message) => build_error_result(message),
            InjectedFault::FixedResult(result) => result,
            InjectedFault::Http(status) => return HttpResponse::from_status(status),
            InjectedFault::DisconnectBefore => return HttpResponse::disconnect(),
            InjectedFault::DisconnectAfter => {
                self.run_tool(http_request, tool, &arguments);
                return HttpResponse::disconnect();
            }
        };
        Self::encode_response(&request.build_response_message(result))
    }

    /// Returns the tool's result or an error result, and records any violation.
    fn run_tool(&mut self, request: &HttpRequest, tool: &str, arguments: &Value) -> Value {
        match self.validate_and_call_tool(request, tool, arguments) {
            Ok(result) => result,
            Err(MockToolError::Failure(message)) => build_error_result(message),
            Err(MockToolError::Violation(message)) => {
                self.violations.push(format!("{tool}: {message}"));
                build_error_result(message)
            }
        }
    }

    fn validate_and_call_tool(
        &mut self,
        request: &HttpRequest,
        tool: &str,
        arguments: &Value,
    ) -> MockToolResult {
        require_rule(
            self.behavior.is_tool_available(tool, request),
            "Forbidden: this token's scopes omit the tool.",
        )?;
        self.catalog.validate_arguments(tool, arguments)?;
        self.behavior.call_tool(tool, arguments)
    }

    fn encode_response(message: &Value) -> HttpResponse {
        if S::REPLIES_AS_EVENTS {
            HttpResponse::from_stream_text(format!("event: message\ndata: {message}\n\n"))
        } else {
            HttpResponse::from_json(200, message)
        }
    }
}

/// Builds the response to a `resources/*` request. Any other method is not found.
fn build_resource_message(request: &ReceivedHttpRequest, resources: &[Value]) -> Value {
    if resources.is_empty() {
        return request.build_method_not_found_message();
    }
    let result = match request.method.as_str() {
        "resources/list" => {
            let definitions: Value = resources
                .iter()
                .map(|resource| resource.omit_fields(&["text"]))
                .collect();
            json!({"resources": definitions})
        }
        "resources/templates/list" => json!({"resourceTemplates": []}),
        "resources/read" => {
            let uri = &request.get_params()["uri"];
            let Some(resource) = resources.iter().find(|resource| resource["uri"] == *uri) else {
                let error = build_rpc_error(RESOURCE_NOT_FOUND, "No resource has that URI.");
                return request.build_error_message(error);
            };
            json!({"contents": [resource.select_fields(&["uri", "mimeType", "text"])]})
        }
        _ => return request.build_method_not_found_message(),
    };
    request.build_response_message(result)
}

/// Records that an HTTP request violates `rule`, and returns `rule` as the response body.
pub(crate) fn reject_request(
    violations: &mut Vec<String>,
    status: u16,
    rule: &str,
) -> HttpResponse {
    violations.push(rule.to_owned());
    HttpResponse::from_text(status, "text/plain", rule)
}
