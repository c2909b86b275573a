//! An isolated environment with one mock server saved as `s`, and builders for tools and results.

use std::{
    collections::BTreeSet,
    fmt::Display,
    fs,
    path::PathBuf,
    process::{Child, Stdio},
    time::Duration,
};

use mcpdesk::engine::Clock;
use serde_json::{Map, Value, json};

pub(crate) use crate::support::mock_servers::build_text_result;
use crate::support::{
    files::find_files_containing,
    mock_servers::{
        InjectedFault, MockServer, Modem, Moderne, build_structured_result, build_tool,
    },
    test_env::{CommandOutput, TestEnv},
};

/// On drop, asserts that the client violated no documented rule of the mock server.
pub(crate) struct CliFixture<S> {
    pub(crate) env: TestEnv,
    pub(crate) server: S,
    get_violations: fn(&S) -> Vec<String>,
}

impl<S> CliFixture<S> {
    /// Saves `server` as `s`. `connection_args` are its URL and options, in shell syntax.
    fn new(server: S, connection_args: &str, get_violations: fn(&S) -> Vec<String>) -> Self {
        let fixture = Self {
            env: TestEnv::new(),
            server,
            get_violations,
        };
        fixture
            .run_command(&format!("servers add s {connection_args}"))
            .assert_exit_code(0);
        fixture
    }

    /// Splits `command_line` as a shell does, and runs it in this process.
    pub(crate) fn run_command(&self, command_line: &str) -> CommandOutput {
        let args = shell_words::split(command_line).unwrap();
        let args: Vec<&str> = args.iter().map(String::as_str).collect();
        self.env.run_command(&args)
    }

    /// Runs a command that must succeed, and returns its stdout.
    #[track_caller]
    pub(crate) fn get_stdout(&self, command_line: &str) -> String {
        self.run_command(command_line).assert_exit_code(0).stdout
    }

    /// Runs a command that must succeed with `--format json`, and parses its stdout.
    #[track_caller]
    pub(crate) fn get_json_output(&self, command_line: &str) -> Value {
        self.run_command(&format!("{command_line} --format json"))
            .assert_exit_code(0)
            .parse_json()
    }

    /// Runs `call s`, followed by a tool name and its arguments.
    pub(crate) fn call_tool(&self, call_args: &str) -> CommandOutput {
        self.run_command(&format!("call s {call_args}"))
    }

    /// Runs the command that follows `label` in the stderr of `output`, with `extra_args` appended.
    #[track_caller]
    pub(crate) fn run_suggested_command(
        &self,
        output: &CommandOutput,
        label: &str,
        extra_args: &str,
    ) -> CommandOutput {
        let Some((_, remainder)) = output.stderr.split_once(&format!("{label}: mcpdesk ")) else {
            panic!("stderr has no command after {label:?}: {output:#?}");
        };
        let command_line = remainder.lines().next().unwrap();
        self.run_command(&format!("{command_line} {extra_args}"))
    }

    /// Spawns the compiled binary with piped stdin, stdout and stderr.
    pub(crate) fn spawn_binary(&self, command_line: &str) -> Child {
        let args = shell_words::split(command_line).unwrap();
        let args: Vec<&str> = args.iter().map(String::as_str).collect();
        self.env
            .build_binary_command(&args)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap()
    }

    /// Returns the recorded calls, newest first.
    #[track_caller]
    pub(crate) fn get_history(&self) -> Vec<Value> {
        self.get_stdout("history --format jsonl")
            .lines()
            .map(|line| line.parse().unwrap())
            .collect()
    }

    /// Returns the IDs of the recorded calls that match `filter_args`, newest first.
    #[track_caller]
    pub(crate) fn get_history_ids(&self, filter_args: &str) -> Vec<i64> {
        let calls = self.get_json_output(&format!("history {filter_args}"));
        serde_json::from_value(get_column_values(&calls, "id")).unwrap()
    }

    #[track_caller]
    pub(crate) fn is_latest_call_running(&self) -> bool {
        self.get_history()
            .first()
            .is_some_and(|call| call["status"] == "running")
    }

    /// Returns the duration of each sleep on the test clock, in whole seconds.
    pub(crate) fn get_sleep_durations(&self) -> Vec<u64> {
        self.env
            .clock
            .get_sleep_durations()
            .iter()
            .map(Duration::as_secs)
            .collect()
    }
}

impl CliFixture<MockServer> {
    /// Returns each received call as `TOOL ARGUMENTS`, with the arguments exactly as sent.
    pub(crate) fn get_received_calls(&self) -> Vec<String> {
        self.server
            .get_calls()
            .iter()
            .map(|(tool, arguments)| format!("{tool} {arguments}"))
            .collect()
    }

    #[track_caller]
    pub(crate) fn assert_no_call_received(&self) {
        assert_eq!(self.get_received_calls(), Vec::<String>::new());
    }
}

impl<S> Drop for CliFixture<S> {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            assert_eq!((self.get_violations)(&self.server), Vec::<String>::new());
        }
    }
}

pub(crate) fn start_modem() -> CliFixture<Modem> {
    let modem = Modem::start();
    let url = modem.get_url();
    let fixture = CliFixture::new(modem, &url, Modem::get_violations);
    let clock = fixture.env.clock.clone();
    fixture.server.set_clock(move || clock.now());
    fixture
}

pub(crate) fn start_moderne() -> CliFixture<Moderne> {
    let moderne = Moderne::start();
    let connection_args = format!(
        "{} -H 'Authorization: Bearer {}' -H 'X-Moderne-Platform-Version: v2'",
        moderne.get_url(),
        Moderne::TOKEN
    );
    CliFixture::new(moderne, &connection_args, Moderne::get_violations)
}

/// `handle_call` maps a tool name and its arguments to the JSON text of the result.
pub(crate) fn start_scripted_server(
    tools: Value,
    handle_call: impl Fn(&str, &Value) -> String + Send + Sync + 'static,
) -> CliFixture<MockServer> {
    let server = MockServer::start_with_tools(tools, handle_call);
    let url = server.get_url();
    CliFixture::new(server, &url, |_| Vec::new())
}

/// Starts a server whose only tool, `get`, always returns `result`.
pub(crate) fn start_fixed_result_server(result: impl Display) -> CliFixture<MockServer> {
    let result = result.to_string();
    let tools = json!([build_read_tool("get", json!({}))]);
    start_scripted_server(tools, move |_, _| result.clone())
}

/// Starts a server on which each of `tools` returns an empty object.
pub(crate) fn start_empty_result_server(tools: Value) -> CliFixture<MockServer> {
    start_scripted_server(tools, |_, _| build_structured_result(json!({})))
}

/// Builds a read-only tool with optional arguments. `argument_types` maps each name to a type name
/// or to a schema.
pub(crate) fn build_read_tool(name: &str, argument_types: Value) -> Value {
    let Value::Object(argument_types) = argument_types else {
        panic!("argument_types of tool {name} must be an object");
    };
    let mut properties = Map::new();
    for (argument, argument_type) in argument_types {
        let schema = match argument_type {
            Value::String(type_name) => json!({"type": type_name}),
            schema => schema,
        };
        properties.insert(argument, schema);
    }
    build_tool(name, json!({"type": "object", "properties": properties}))
}

/// Builds a read-only tool with one required string argument.
pub(crate) fn build_id_tool(name: &str, id_argument: &str) -> Value {
    let mut tool = build_read_tool(name, json!({id_argument: "string"}));
    tool["inputSchema"]["required"] = json!([id_argument]);
    tool
}

pub(crate) fn set_annotations(mut tool: Value, annotations: Value) -> Value {
    tool["annotations"] = annotations;
    tool
}

/// Annotates `tool` as a write that is not destructive.
pub(crate) fn build_write_tool(tool: Value) -> Value {
    set_annotations(tool, json!({"destructiveHint": false}))
}

pub(crate) fn build_destructive_tool(tool: Value) -> Value {
    set_annotations(tool, json!({"destructiveHint": true}))
}

/// Returns the JSON text of a result with `isError` set.
pub(crate) fn build_tool_error(message: &str) -> String {
    let mut result = build_text_result(message);
    result["isError"] = true.into();
    result.to_string()
}

pub(crate) fn build_text_response(text: &str) -> InjectedFault {
    InjectedFault::FixedResult(build_text_result(text))
}

pub(crate) fn build_data_response(data: Value) -> InjectedFault {
    let mut result = json!({"content": []});
    result["structuredContent"] = data;
    InjectedFault::FixedResult(result)
}

/// Parses the `cursor` argument as a page index. The first page has no cursor.
pub(crate) fn parse_page_index(arguments: &Value) -> usize {
    arguments["cursor"]
        .as_str()
        .map_or(0, |cursor| cursor.parse().unwrap())
}

pub(crate) fn get_database_path(env: &TestEnv) -> PathBuf {
    env.environment.get_data_directory().join("history.db")
}

/// Reads a file in the working directory.
#[track_caller]
pub(crate) fn read_project_file(env: &TestEnv, file_name: &str) -> String {
    fs::read_to_string(env.environment.cwd.join(file_name)).unwrap()
}

pub(crate) fn wait_for_output(child: Child) -> CommandOutput {
    child.wait_with_output().unwrap().into()
}

#[track_caller]
pub(crate) fn get_column_values(rows: &Value, column_name: &str) -> Value {
    rows.as_array()
        .unwrap()
        .iter()
        .map(|row| row[column_name].clone())
        .collect()
}

#[track_caller]
pub(crate) fn get_row_count(rows: &Value) -> usize {
    rows.as_array().unwrap().len()
}

#[track_caller]
pub(crate) fn assert_contains(text: &str, expected: &str) {
    assert!(
        text.contains(expected),
        "{expected:?} is missing from:\n{text}"
    );
}

#[track_caller]
pub(crate) fn assert_not_contains(text: &str, unexpected: &str) {
    assert!(
        !text.contains(unexpected),
        "{unexpected:?} occurs in:\n{text}"
    );
}

/// Asserts that no file in the data directory contains `text`.
#[track_caller]
pub(crate) fn assert_not_stored(env: &TestEnv, text: &str) {
    let files = find_files_containing(&env.environment.get_data_directory(), text);
    assert!(files.is_empty(), "{text:?} is stored in {files:?}");
}

/// Asserts that the mock server lists all its documented tools, and that `calls` includes each.
#[track_caller]
pub(crate) fn assert_all_tools_called<S>(fixture: &CliFixture<S>, calls: Vec<(String, Value)>) {
    const DOCUMENTED_TOOL_COUNT: usize = 16;

    let tool_names = get_column_values(&fixture.get_json_output("tools s"), "name");
    let mut uncalled_tools: BTreeSet<String> = serde_json::from_value(tool_names).unwrap();
    assert_eq!(uncalled_tools.len(), DOCUMENTED_TOOL_COUNT);
    for (tool, _) in calls {
        uncalled_tools.remove(&tool);
    }
    assert_eq!(uncalled_tools, BTreeSet::new());
}
