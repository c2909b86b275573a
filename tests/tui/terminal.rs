//! The compiled binary in a pseudo-terminal.

use std::{fs, sync::Arc, time::Duration};

use base64::{Engine as _, engine::general_purpose::STANDARD};
use futures::future::BoxFuture;
use mcpdesk::{
    engine::{Clock, Engine, EngineOptions},
    tui::{LaunchOptions, run_workbench},
};
use rustix::process::Signal;
use serde_json::json;
use tokio::runtime::Runtime;
use tokio_util::sync::CancellationToken;

use crate::{
    cli::fixture::assert_contains,
    support::{
        mock_program::{MockProgram, OutputStream},
        mock_servers::build_notification,
        pty::PtyProcess,
        test_env::{BINARY, TestEnv},
    },
};

const CTRL_C: &str = "\x03";
const CTRL_G: &str = "\x07";
const CTRL_R: &str = "\x12";
const CTRL_Z: &str = "\x1a";
/// The last tool in the demo server's catalog.
const LAST_DEMO_TOOL: &str = "reindex";

#[track_caller]
fn open_demo(env: &TestEnv) -> PtyProcess {
    let mut pty = env.spawn_in_pty(&["demo"]);
    pty.wait_for_text(LAST_DEMO_TOOL);
    pty
}

#[test]
fn run_key_in_footer_works_and_osc_52_copies_untruncated_cell() {
    let env = TestEnv::new();
    let mut pty = open_demo(&env);
    pty.wait_for_text("Ctrl+R run")
        .send_input("\rbilling\r")
        .send_input(CTRL_R)
        .wait_for_text("Billing export drop…")
        .send_input("lyq")
        .assert_exit_code(0);
    let encoded_cell = STANDARD.encode("Billing export drops accents");
    assert_contains(&pty.get_output_text(), &format!("\x1b]52;c;{encoded_cell}"));
}

#[test]
fn screen_is_rendered_before_connection_and_quit_terminates_process_group() {
    let env = TestEnv::new();
    let program = MockProgram::new(&env, |process| process.wait_for_exit());
    let [executable, flag, address_file] = program.get_command();
    let mut pty = env.spawn_in_pty(&["--", &executable, &flag, &address_file]);
    pty.wait_for_text("Connecting");
    let server_process = program.wait_for_process(0);
    let child_process = server_process.spawn_child();
    server_process.write_stderr("child started\n");

    pty.send_input("5")
        .wait_for_text("stderr child started")
        .send_input("q")
        .assert_exit_code(0);

    server_process.wait_for_exit();
    child_process.wait_for_exit();
}

#[test]
fn termination_signal_restores_terminal() {
    for signal in [Signal::TERM, Signal::HUP, Signal::INT] {
        let env = TestEnv::new();
        open_demo(&env).send_signal(signal).assert_exit_code(130);
    }
}

/// Job control is the subject here, so the binary runs under `sh`.
#[test]
fn suspend_restores_terminal_and_resume_redraws() {
    let env = TestEnv::new();
    let script = r#"set -m; "$0" demo; echo stopped; read line; fg"#;
    let mut pty = env.spawn_program_in_pty("sh", &["-c", script, BINARY]);

    pty.wait_for_text(LAST_DEMO_TOOL)
        .send_input(CTRL_Z)
        .wait_for_text("stopped");
    assert!(pty.is_terminal_restored());

    pty.send_input("\n")
        .wait_for_text(LAST_DEMO_TOOL)
        .send_input("q")
        .assert_exit_code(0);
}

#[test]
fn external_editor_gets_terminal_and_its_output_fills_field() {
    let mut env = TestEnv::new();
    let editor = MockProgram::new(&env, |process| {
        process.write_stdout("editing\n");
        let line = process.read_line().unwrap();
        fs::write(&process.get_args()[0], line + "\n").unwrap();
    });
    env.set_variable("EDITOR", &editor.get_command_line());
    let mut pty = open_demo(&env);

    pty.send_input("\r")
        .send_input(CTRL_G)
        .wait_for_text("editing");
    assert!(pty.is_terminal_restored());

    pty.send_input("editor input\n")
        .wait_for_text("query *  editor input")
        .send_input(CTRL_C)
        .assert_exit_code(0);
}

#[test]
fn resize_to_one_cell_and_back_loses_no_input() {
    let env = TestEnv::new();
    open_demo(&env)
        .resize(1, 1)
        .send_input("\rbill")
        .resize(80, 24)
        .send_input("ing")
        .wait_for_text("query *  billing")
        .send_input(CTRL_C)
        .assert_exit_code(0);
}

#[test]
fn draft_and_call_survive_sigkill() {
    let env = TestEnv::new();
    // Submitting the form stores its draft. The call would take 599 seconds.
    open_demo(&env)
        .send_input("G\r599")
        .send_input(CTRL_R)
        .wait_for_text("shard")
        .send_signal(Signal::KILL);

    open_demo(&env)
        .send_input("G")
        .wait_for_text("seconds   599")
        .send_input("4")
        .wait_for_text("? outcome unknown");
}

#[test]
fn missing_terminal_or_unknown_server_is_usage_error() {
    let env = TestEnv::new();
    env.run_binary(&["demo"])
        .assert_exit_code(2)
        .assert_stderr_contains("terminal");
    env.run_binary(&["dmeo"])
        .assert_exit_code(2)
        .assert_stderr_contains(" demo?");
}

const PANIC_MESSAGE: &str = "PanickingClock::sleep was called";

struct PanickingClock;

impl Clock for PanickingClock {
    fn now(&self) -> Duration {
        Duration::ZERO
    }

    fn sleep(&self, _: Duration) -> BoxFuture<'static, ()> {
        panic!("{PANIC_MESSAGE}")
    }
}

/// Runs the TUI in this process, on an engine that panics when it first polls a run.
fn run_tui_with_panicking_clock(env: &TestEnv) {
    let engine_options = EngineOptions {
        is_history_enabled: false,
        is_interactive: true,
        clock: Arc::new(PanickingClock),
        ..env.build_engine_options()
    };
    let runtime = Runtime::new().unwrap();
    let _ = runtime.block_on(async {
        let (engine, events) = Engine::new(engine_options);
        let launch_options = LaunchOptions {
            server: Some(engine.find_server_entry("demo").unwrap()),
            ..LaunchOptions::default()
        };
        run_workbench(engine, events, launch_options, CancellationToken::new()).await
    });
    runtime.shutdown_background();
}

/// The binary cannot be made to panic, so this test runs itself again in a pseudo-terminal.
#[test]
fn panic_restores_terminal_and_prints_message() {
    const CHILD_VARIABLE: &str = "MCPDESK_TEST_IN_PTY";

    let mut env = TestEnv::new();
    if std::env::var_os(CHILD_VARIABLE).is_some() {
        run_tui_with_panicking_clock(&env);
        return;
    }
    env.set_variable(CHILD_VARIABLE, "1");
    let test_executable = std::env::current_exe().unwrap();
    let mut pty = env.spawn_program_in_pty(
        test_executable.to_str().unwrap(),
        &["panic_restores_terminal_and_prints_message", "--nocapture"],
    );

    // Calls `start_report`, which starts a run.
    pty.wait_for_text(LAST_DEMO_TOOL)
        .send_input("jj\rt-9e37")
        .send_input(CTRL_R)
        .wait_for_exit();

    assert_contains(&pty.get_screen_text(), PANIC_MESSAGE);
}

#[test]
fn input_is_handled_during_flood_of_logs_and_stderr() {
    let env = TestEnv::new();
    let program = MockProgram::new(&env, |process| {
        let notification = build_notification("message", json!({"level": "info", "data": "flood"}));
        process.start_flood(OutputStream::Stderr, "diagnostic\n");
        process.start_flood(OutputStream::Stdout, format!("{notification}\n"));
        process.wait_for_exit();
    });
    env.spawn_in_pty(&[&program.get_command_line()])
        .wait_for_text("Connecting")
        .send_input("5")
        .wait_for_text("Wire 10,000 of")
        .send_input("/flood\r")
        .wait_for_text("info: flood")
        .send_input("?")
        .wait_for_text("Help")
        .send_input("qq")
        .assert_exit_code(0);
}

#[test]
fn input_longer_than_read_buffer_is_handled_completely() {
    let env = TestEnv::new();
    open_demo(&env)
        .send_input(&format!("\r\r\r\r{} the end", "k".repeat(1500)))
        .wait_for_text("the end");
}

#[test]
fn copy_over_osc_52_size_limit_shows_warning() {
    let env = TestEnv::new();
    open_demo(&env)
        .send_input(CTRL_R)
        .wait_for_text("50 rows")
        .send_input("A")
        .wait_for_text("1,200 rows, complete")
        .send_input("aY")
        .wait_for_text("terminal may")
        .send_input("ay")
        .wait_for_text("Copied t-9e37");
}
