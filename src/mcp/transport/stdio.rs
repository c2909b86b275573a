//! The stdio transport: runs a server as a child process, logs its stderr, and reports its exit.

use std::{
    collections::VecDeque,
    io,
    process::ExitStatus,
    sync::{Arc, Mutex},
    time::Duration,
};

use tokio::{
    io::BufReader,
    process::{ChildStderr, ChildStdout},
    task::JoinHandle,
    time::{sleep, timeout},
};

use super::{
    channel::{ChannelTransport, LineReader},
    framing,
};
use crate::{
    mcp::interceptor::FrameInterceptor,
    model::{WireEntryKind, lock_mutex, text},
    platform::{ExitStatusReceiver, ProcessGroup, ProcessSpec, SpawnError},
};

const MAX_STDERR_LINE_BYTES: usize = 16 << 10;
const MAX_STDERR_TAIL_LINES: usize = 12;
const MAX_STDERR_TAIL_WIDTH: usize = 300;
/// Time for the remaining stdout of a failed process to arrive.
const STDOUT_DRAIN_TIMEOUT: Duration = Duration::from_millis(200);
/// Time for the remaining stderr and the exit status to arrive, after stdout has ended.
const STDERR_DRAIN_TIMEOUT: Duration = Duration::from_millis(400);

/// A running server. Dropping it kills the server's process group.
pub(crate) struct ServerProcess {
    group: ProcessGroup,
    stderr_tail: Arc<StderrTail>,
}

impl ServerProcess {
    pub(crate) fn spawn(
        spec: &ProcessSpec<'_>,
        interceptor: Arc<FrameInterceptor>,
    ) -> Result<(ChannelTransport, Self), SpawnError> {
        let (group, streams) = ProcessGroup::spawn(spec)?;
        let stderr_tail = Arc::new(StderrTail::default());
        let stderr_task = tokio::spawn(log_stderr(
            streams.stderr,
            interceptor.clone(),
            stderr_tail.clone(),
        ));
        let (transport, stdout_reader) =
            ChannelTransport::from_line_streams(interceptor.clone(), streams.stdout, streams.stdin);
        let monitor = ProcessMonitor {
            interceptor,
            stdout_reader,
            stderr_task,
            stderr_tail: stderr_tail.clone(),
            exit_status: group.subscribe_exit_status(),
        };
        tokio::spawn(monitor.run());
        Ok((transport, Self { group, stderr_tail }))
    }

    pub(crate) fn format_stderr_tail(&self) -> String {
        self.stderr_tail.format_suffix()
    }

    /// Terminates the process group. The caller closes the transport first, which closes stdin.
    pub(crate) async fn terminate(self) {
        self.group.terminate().await;
    }
}

/// Reads a server's stdout, and closes the interceptor when it ends or the server fails.
struct ProcessMonitor {
    interceptor: Arc<FrameInterceptor>,
    stdout_reader: LineReader<ChildStdout>,
    stderr_task: JoinHandle<()>,
    stderr_tail: Arc<StderrTail>,
    exit_status: ExitStatusReceiver,
}

impl ProcessMonitor {
    async fn run(mut self) {
        let read_result = tokio::select! {
            result = self.stdout_reader.read_to_end() => result,
            // A wrapper script that failed may leave a child that keeps stdout open.
            () = wait_for_failure(&mut self.exit_status) => Ok(()),
        };
        let drain = async {
            let _ = (&mut self.stderr_task).await;
            let _ = self.exit_status.wait_for(Option::is_some).await;
        };
        let _ = timeout(STDERR_DRAIN_TIMEOUT, drain).await;
        let reason = describe_close_reason(read_result, *self.exit_status.borrow());
        self.interceptor
            .close(&(reason + &self.stderr_tail.format_suffix()));
    }
}

/// Completes [`STDOUT_DRAIN_TIMEOUT`] after an unsuccessful exit, and never after a successful one.
async fn wait_for_failure(exit_status: &mut ExitStatusReceiver) {
    let has_failed = exit_status
        .wait_for(|status| status.is_some_and(|status| !status.success()))
        .await
        .is_ok();
    if has_failed {
        sleep(STDOUT_DRAIN_TIMEOUT).await;
    } else {
        std::future::pending::<()>().await;
    }
}

fn describe_close_reason(read_result: io::Result<()>, exit_status: Option<ExitStatus>) -> String {
    match (read_result, exit_status) {
        (Err(error), _) => error.to_string(),
        (Ok(()), Some(status)) => match status.code() {
            Some(code) => format!("the server exited with code {code}"),
            None => format!("the server was terminated by {status}"),
        },
        (Ok(()), None) => "the server closed its stdout".into(),
    }
}

/// The last lines of a server's stderr, for error messages.
#[derive(Default)]
struct StderrTail {
    lines: Mutex<VecDeque<String>>,
}

impl StderrTail {
    fn add_line(&self, line: &str) {
        let mut lines = lock_mutex(&self.lines);
        if lines.len() == MAX_STDERR_TAIL_LINES {
            lines.pop_front();
        }
        lines.push_back(text::truncate_to_width(line, MAX_STDERR_TAIL_WIDTH).into_owned());
    }

    /// Returns a sentence to append to an error message, or an empty string.
    fn format_suffix(&self) -> String {
        let lines = lock_mutex(&self.lines);
        if lines.is_empty() {
            return String::new();
        }
        let mut suffix = String::from(". Its stderr ends with:");
        for line in lines.iter() {
            suffix.extend(["\n  ", line]);
        }
        suffix
    }
}

async fn log_stderr(
    stderr: ChildStderr,
    interceptor: Arc<FrameInterceptor>,
    tail: Arc<StderrTail>,
) {
    let wire_log = &interceptor.context.wire_log;
    let mut reader = BufReader::new(stderr);
    while let Ok(Some(line)) = framing::read_line(&mut reader, MAX_STDERR_LINE_BYTES).await {
        let line = framing::decode_utf8(line);
        let entry = wire_log.add_entry(WireEntryKind::Stderr, &line, &line);
        if !line.trim().is_empty() {
            // Unlike `line`, the summary of the entry is redacted.
            tail.add_line(&entry.summary);
        }
    }
}
