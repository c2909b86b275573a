//! An isolated home directory for each test, and the ways to run mcpdesk in it.

use std::{
    fs,
    io::{self, Write},
    path::PathBuf,
    process::{Command, Output, Stdio},
    sync::{Arc, Mutex},
};

use mcpdesk::{
    cli::{self, Cli, CliOptions, Console},
    config::Environment,
    engine::{Engine, EngineOptions, EventReceiver, HistoryQuery},
    model::CallStatus,
};
use serde_json::Value;
use tempfile::TempDir;
use tokio::runtime::Runtime;
use tokio_util::sync::CancellationToken;

use super::{
    clock::TestClock,
    files::find_files_containing,
    pty::{PtyOptions, PtyProcess},
};

pub(crate) const BINARY: &str = env!("CARGO_BIN_EXE_mcpdesk");

pub(crate) struct TestEnv {
    pub environment: Environment,
    pub clock: Arc<TestClock>,
    _home_directory: TempDir,
}

impl TestEnv {
    pub(crate) fn new() -> Self {
        let home_directory = tempfile::tempdir().unwrap();
        let environment = Environment::new_isolated(home_directory.path());
        fs::create_dir_all(&environment.cwd).unwrap();
        Self {
            environment,
            clock: Arc::new(TestClock::start()),
            _home_directory: home_directory,
        }
    }

    /// Writes a file relative to the home directory. The working directory is `project`.
    pub(crate) fn write_file(&self, relative_path: &str, text: &str) -> PathBuf {
        let path = self.environment.home.join(relative_path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, text).unwrap();
        path
    }

    /// Replaces `config.toml`.
    pub(crate) fn write_config(&self, text: &str) {
        self.write_file(".config/mcpdesk/config.toml", text);
    }

    pub(crate) fn set_variable(&mut self, name: &str, value: &str) {
        self.environment.variables.insert(name.into(), value.into());
    }

    /// Returns whether the credential store contains `secret`, and no other file does.
    pub(crate) fn is_only_in_credential_store(&self, secret: &str) -> bool {
        let paths = find_files_containing(&self.environment.home, secret);
        !paths.is_empty()
            && paths
                .iter()
                .all(|path| path.starts_with(".local/share/mcpdesk/credentials/"))
    }

    /// Runs a subcommand in this process, on the test clock and without a terminal.
    pub(crate) fn run_command(&self, args: &[&str]) -> CommandOutput {
        let cli = Cli::parse_arguments(["mcpdesk"].iter().chain(args).map(Into::into)).unwrap();
        let stdout = SharedBuffer::default();
        let stderr = SharedBuffer::default();
        let options = CliOptions {
            environment: self.environment.clone(),
            clock: self.clock.clone(),
            console: Console::from_streams(io::empty(), stdout.clone(), stderr.clone()),
            interrupt: CancellationToken::new(),
            is_history_enabled: !cli.no_history,
        };
        let command = cli::run_command(cli.command.unwrap(), options);
        let exit_code = Runtime::new().unwrap().block_on(command);
        CommandOutput {
            exit_code: exit_code as i32,
            stdout: stdout.get_text(),
            stderr: stderr.get_text(),
        }
    }

    /// Returns the options of a non-interactive engine with history, on the test clock.
    pub(crate) fn build_engine_options(&self) -> EngineOptions {
        EngineOptions {
            environment: self.environment.clone(),
            clock: self.clock.clone(),
            is_history_enabled: true,
            is_interactive: false,
            can_sign_in: false,
        }
    }

    /// Runs `task` with a non-interactive engine, and then closes the engine.
    pub(crate) fn run_with_engine<T>(
        &self,
        task: impl AsyncFnOnce(&Engine, &mut EventReceiver) -> T,
    ) -> T {
        Runtime::new().unwrap().block_on(async {
            let (engine, mut events) = Engine::new(self.build_engine_options());
            let output = task(&engine, &mut events).await;
            engine.close().await;
            output
        })
    }

    /// Creates an engine as the workbench does, except that it cannot sign in.
    pub(crate) fn create_interactive_engine(&self) -> (Engine, EventReceiver) {
        Engine::new(EngineOptions {
            is_interactive: true,
            ..self.build_engine_options()
        })
    }

    /// Returns the status of each call in history, oldest first.
    pub(crate) fn get_call_statuses(&self) -> Vec<CallStatus> {
        let query = HistoryQuery {
            limit: usize::from(u16::MAX),
            ..HistoryQuery::default()
        };
        let records =
            self.run_with_engine(async |engine, _| engine.query_history(query).await.unwrap());
        records.iter().rev().map(|record| record.status).collect()
    }

    /// Returns the complete environment of a child process.
    pub(crate) fn get_variables(&self) -> Vec<(String, String)> {
        let mut variables = vec![
            (
                "HOME".to_owned(),
                self.environment.home.display().to_string(),
            ),
            ("PATH".to_owned(), std::env::var("PATH").unwrap()),
        ];
        variables.extend(self.environment.variables.clone());
        variables
    }

    /// Builds a command that runs the mcpdesk binary in this environment, with an empty stdin.
    pub(crate) fn build_binary_command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(BINARY);
        command
            .args(args)
            .env_clear()
            .envs(self.get_variables())
            .current_dir(&self.environment.cwd)
            .stdin(Stdio::null());
        command
    }

    pub(crate) fn run_binary(&self, args: &[&str]) -> CommandOutput {
        self.build_binary_command(args).output().unwrap().into()
    }

    /// Starts the mcpdesk binary in an 80x24 pseudo-terminal.
    pub(crate) fn spawn_in_pty(&self, args: &[&str]) -> PtyProcess {
        self.spawn_program_in_pty(BINARY, args)
    }

    pub(crate) fn spawn_program_in_pty(&self, program: &str, args: &[&str]) -> PtyProcess {
        PtyProcess::spawn(PtyOptions {
            command: [program]
                .iter()
                .chain(args)
                .map(|&arg| arg.to_owned())
                .collect(),
            cwd: self.environment.cwd.clone(),
            variables: self.get_variables(),
            column_count: 80,
            row_count: 24,
        })
    }
}

/// The result of a finished command. Its assertions can be chained.
#[derive(Debug)]
pub(crate) struct CommandOutput {
    /// -1 if a signal terminated the process.
    pub exit_code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl CommandOutput {
    #[track_caller]
    pub(crate) fn assert_exit_code(self, expected: i32) -> Self {
        assert_eq!(self.exit_code, expected, "{self:#?}");
        self
    }

    /// Compares stdout without its leading and trailing whitespace.
    #[track_caller]
    pub(crate) fn assert_stdout(self, expected: &str) -> Self {
        assert_eq!(self.stdout.trim(), expected, "{self:#?}");
        self
    }

    #[track_caller]
    pub(crate) fn assert_stderr_contains(self, expected: &str) -> Self {
        assert!(
            self.stderr.contains(expected),
            "stderr does not contain {expected:?}: {self:#?}"
        );
        self
    }

    #[track_caller]
    pub(crate) fn parse_json(&self) -> Value {
        match serde_json::from_str(&self.stdout) {
            Ok(value) => value,
            Err(error) => panic!("stdout is not JSON: {error}: {self:#?}"),
        }
    }

    /// Parses stdout as a JSON array of rows, and returns the strings in one column.
    #[track_caller]
    pub(crate) fn parse_column(&self, column: &str) -> Vec<String> {
        let rows = self.parse_json();
        let cells = rows
            .as_array()
            .unwrap()
            .iter()
            .map(|row| row[column].as_str().unwrap().to_owned());
        cells.collect()
    }
}

impl From<Output> for CommandOutput {
    fn from(output: Output) -> Self {
        Self {
            exit_code: output.status.code().unwrap_or(-1),
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
        }
    }
}

/// A writer whose clones append to the same buffer.
#[derive(Clone, Default)]
pub(crate) struct SharedBuffer(Arc<Mutex<Vec<u8>>>);

impl SharedBuffer {
    pub(crate) fn get_text(&self) -> String {
        String::from_utf8_lossy(&self.0.lock().unwrap()).into_owned()
    }
}

impl Write for SharedBuffer {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.lock().unwrap().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
