//! The TUI on a mock server with one tool.

use std::fmt::Display;

use serde_json::{Value, json};

use super::harness::TuiHarness;
use crate::support::{
    mock_servers::{MockServer, build_structured_result, build_tool},
    test_env::TestEnv,
};

/// The server's only tool, `probe`, is read-only and always returns the same result.
pub(super) struct SingleToolFixture {
    pub(super) tui: TuiHarness,
    pub(super) server: MockServer,
    pub(super) env: TestEnv,
}

impl SingleToolFixture {
    fn start(input_schema: Value, result: String) -> Self {
        let env = TestEnv::new();
        let tools = json!([build_tool("probe", input_schema)]);
        let server = MockServer::start_with_tools(tools, move |_, _| result.clone());
        let tui = TuiHarness::open(&env, &server.get_url());
        Self { tui, server, env }
    }

    /// Opens the form for `input_schema`. The tool returns `{"ok": true}`.
    pub(super) fn with_schema(input_schema: Value) -> Self {
        let mut fixture = Self::start(input_schema, build_structured_result(json!({"ok": true})));
        fixture.tui.send_keys("<enter>");
        fixture
    }

    /// Opens the form for an object with `properties`.
    pub(super) fn with_properties(properties: Value) -> Self {
        let mut input_schema = json!({"type": "object"});
        input_schema["properties"] = properties;
        Self::with_schema(input_schema)
    }

    /// Calls the tool and waits for `result`, which is JSON text. The tool takes a string `value`.
    pub(super) fn with_result(result: impl Display) -> Self {
        let input_schema = json!({"type": "object", "properties": {"value": {"type": "string"}}});
        let mut fixture = Self::start(input_schema, result.to_string());
        fixture
            .tui
            .send_keys("<ctrl-r>")
            .wait_until("the result", |tui| {
                let text = tui.get_text();
                text.contains("#1 ") && !text.contains("waiting")
            });
        fixture
    }

    /// Calls the tool and waits for a result whose structured content is `data`.
    pub(super) fn with_data(data: Value) -> Self {
        Self::with_result(build_structured_result(data))
    }

    /// Calls the tool and waits for a table of `rows`.
    pub(super) fn with_rows(rows: Value) -> Self {
        Self::with_data([("rows", rows)].into_iter().collect())
    }

    /// Closes the TUI, and opens it again in the same environment.
    pub(super) fn restart(self) -> Self {
        let Self { tui, server, env } = self;
        drop(tui);
        let tui = TuiHarness::open(&env, &server.get_url());
        Self { tui, server, env }
    }

    /// Closes the TUI, which commits its history, and returns the environment.
    pub(super) fn close(self) -> TestEnv {
        drop(self.tui);
        self.env
    }

    /// Sends `script` and the run key, and returns the arguments exactly as the server received
    /// them. The focus returns to the form.
    #[track_caller]
    pub(super) fn submit_form(&mut self, script: &str) -> String {
        let call_index = self.server.get_calls().len();
        self.tui
            .send_keys(script)
            .send_keys("<ctrl-r>")
            .wait_until("the call", |_| self.server.get_calls().len() > call_index)
            .send_keys("<backtab>");
        let (_, arguments) = self.server.get_calls().swap_remove(call_index);
        arguments
    }
}
