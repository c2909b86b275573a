//! The mock server's stdio transport.

use std::sync::Arc;

use serde_json::Value;

use super::server::{MockServer, ReceivedRequest, Revision, ServerState};
use crate::support::{
    mock_program::{MockProcess, MockProgram},
    test_env::TestEnv,
};

/// A message that the mock server received on stdin.
pub(crate) type ReceivedStdioRequest = ReceivedRequest<MockProcess>;

pub(crate) struct StdioTransport(MockProgram);

/// What a stdio server does with one message.
pub(crate) enum StdioResponse {
    /// Writes a JSON-RPC message.
    Message(Value),
    /// Writes this text, which need not be JSON, and a newline.
    Line(String),
    Exit(i32),
    /// Writes nothing, and reads the next message.
    Silence,
}

/// One process of a stdio server.
pub(crate) struct StdioSession {
    pub process: MockProcess,
    state: Arc<ServerState>,
}

impl StdioSession {
    /// Handles messages one at a time until stdin ends. `None` selects the default response.
    pub(crate) fn serve(&self, handler: impl Fn(&ReceivedStdioRequest) -> Option<StdioResponse>) {
        while let Some(line) = self.process.read_line() {
            let request = self
                .state
                .receive_message(line.as_bytes(), "", self.process.clone());
            match handler(&request).unwrap_or_else(|| request.get_default_response()) {
                StdioResponse::Message(message) => request.send_message(&message),
                StdioResponse::Line(line) => self.process.write_stdout(line + "\n"),
                StdioResponse::Exit(exit_code) => return self.process.exit(exit_code),
                StdioResponse::Silence => {}
            }
        }
    }
}

impl MockServer<StdioTransport> {
    /// Creates a server that sends its default response wherever `handler` returns `None`.
    /// No process runs until mcpdesk starts [`Self::get_target`].
    pub(crate) fn new_stdio(
        env: &TestEnv,
        revision: Revision,
        handler: impl Fn(&ReceivedStdioRequest) -> Option<StdioResponse> + Send + Sync + 'static,
    ) -> Self {
        Self::new_stdio_with_script(env, revision, move |session| session.serve(&handler))
    }

    /// Creates a legacy server that overrides only `tools/call`.
    pub(crate) fn new_stdio_with_call_handler(
        env: &TestEnv,
        handler: impl Fn(&ReceivedStdioRequest) -> StdioResponse + Send + Sync + 'static,
    ) -> Self {
        Self::new_stdio(env, Revision::Legacy, move |request| {
            request.is_call().then(|| handler(request))
        })
    }

    /// Creates a server whose processes run `script`, which acts before or after it serves.
    pub(crate) fn new_stdio_with_script(
        env: &TestEnv,
        revision: Revision,
        script: impl Fn(&StdioSession) + Send + Sync + 'static,
    ) -> Self {
        let state = ServerState::new(revision);
        let program = MockProgram::new(env, {
            let state = state.clone();
            move |process| {
                script(&StdioSession {
                    process: process.clone(),
                    state: state.clone(),
                });
            }
        });
        Self {
            transport: StdioTransport(program),
            state,
        }
    }

    pub(crate) fn get_program(&self) -> &MockProgram {
        &self.transport.0
    }

    /// Returns the server as one argument of mcpdesk's command line.
    pub(crate) fn get_target(&self) -> String {
        self.get_program().get_command_line()
    }

    pub(crate) fn get_start_count(&self) -> usize {
        self.get_program().get_start_count()
    }
}

impl ReceivedStdioRequest {
    pub(crate) fn get_process(&self) -> &MockProcess {
        &self.source
    }

    /// Writes `message` to stdout at once, in addition to the handler's response.
    pub(crate) fn send_message(&self, message: &Value) {
        self.source.write_stdout(format!("{message}\n"));
    }

    pub(crate) fn respond_with_result(&self, result: Value) -> StdioResponse {
        StdioResponse::Message(self.build_response_message(result))
    }

    pub(crate) fn get_default_response(&self) -> StdioResponse {
        let is_listen_request =
            self.method == "subscriptions/listen" && self.get_revision() == Revision::Modern;
        if self.expects_response() && !is_listen_request {
            StdioResponse::Message(self.build_default_message())
        } else {
            StdioResponse::Silence
        }
    }
}
