//! Runs a child process in its own process group, and terminates the whole group.

use std::{
    collections::BTreeMap,
    io,
    path::{Path, PathBuf},
    process::{ExitStatus, Stdio},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use rustix::process::{Pid, Signal, kill_process_group, test_kill_process_group};
use tokio::{
    process::{Child, ChildStderr, ChildStdin, ChildStdout, Command},
    sync::watch,
    time::{sleep, timeout},
};

/// Time for the child to save its state and exit after its stdin is closed.
const EXIT_TIMEOUT: Duration = Duration::from_secs(3);
/// Time for the child to exit after SIGTERM.
const SIGTERM_TIMEOUT: Duration = Duration::from_secs(2);
/// Additional time for the other members of the group to exit.
const GROUP_EXIT_TIMEOUT: Duration = Duration::from_millis(200);
const GROUP_POLL_INTERVAL: Duration = Duration::from_millis(5);

/// Holds `None` until the child has exited.
pub type ExitStatusReceiver = watch::Receiver<Option<ExitStatus>>;

#[derive(Debug, thiserror::Error)]
pub enum SpawnError {
    #[error("cannot start {program}: working directory {} does not exist", directory.display())]
    MissingWorkingDirectory { program: String, directory: PathBuf },
    #[error("{program} was not found; check that it is installed and on the PATH")]
    ProgramNotFound { program: String },
    #[error("cannot start {program}: {source}")]
    Io { program: String, source: io::Error },
}

pub struct ProcessSpec<'a> {
    pub program: &'a str,
    pub args: &'a [String],
    /// Added to the inherited environment.
    pub env: &'a BTreeMap<String, String>,
    pub working_directory: Option<&'a Path>,
}

impl ProcessSpec<'_> {
    fn spawn_child(&self) -> Result<Child, SpawnError> {
        let mut command = Command::new(self.program);
        command
            .args(self.args)
            .envs(self.env)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .process_group(0);
        if let Some(directory) = self.working_directory {
            command.current_dir(directory);
        }
        command.spawn().map_err(|error| self.classify_error(error))
    }

    fn classify_error(&self, source: io::Error) -> SpawnError {
        let program = self.program.to_owned();
        // The system reports a missing working directory as it does a missing program.
        match self.working_directory {
            Some(directory) if !directory.is_dir() => SpawnError::MissingWorkingDirectory {
                program,
                directory: directory.to_owned(),
            },
            _ if source.kind() == io::ErrorKind::NotFound => {
                SpawnError::ProgramNotFound { program }
            }
            _ => SpawnError::Io { program, source },
        }
    }
}

pub struct ChildStreams {
    pub stdin: ChildStdin,
    pub stdout: ChildStdout,
    pub stderr: ChildStderr,
}

impl ChildStreams {
    fn take_from(child: &mut Child) -> Option<Self> {
        let streams = Self {
            stdin: child.stdin.take()?,
            stdout: child.stdout.take()?,
            stderr: child.stderr.take()?,
        };
        // A larger pipe needs fewer wake-ups for a large result. A failure only costs speed.
        #[cfg(target_os = "linux")]
        let _ = rustix::pipe::fcntl_setpipe_size(&streams.stdout, 1 << 20);
        Some(streams)
    }
}

/// A child process and its descendants. Dropping it kills them, so none outlives a panic.
pub struct ProcessGroup {
    id: Pid,
    exit_status: ExitStatusReceiver,
    /// Once the group has exited, the system may reuse its id, so no signal may be sent.
    has_exited: Arc<AtomicBool>,
}

impl ProcessGroup {
    pub fn spawn(spec: &ProcessSpec<'_>) -> Result<(Self, ChildStreams), SpawnError> {
        let mut child = spec.spawn_child()?;
        let id = child
            .id()
            .and_then(|id| Pid::from_raw(id.cast_signed()))
            .expect("a child that was not awaited has an id");
        let streams = ChildStreams::take_from(&mut child).expect("all three streams are piped");
        let (status_sender, exit_status) = watch::channel(None);
        let has_exited = Arc::new(AtomicBool::new(false));
        let group = Self {
            id,
            exit_status,
            has_exited: has_exited.clone(),
        };
        tokio::spawn(async move {
            let status = child.wait().await.ok();
            has_exited.store(!has_members(id), Ordering::Relaxed);
            status_sender.send_replace(status);
        });
        Ok((group, streams))
    }

    pub fn subscribe_exit_status(&self) -> ExitStatusReceiver {
        self.exit_status.clone()
    }

    /// Waits for the child to exit, then sends SIGTERM to the remaining members, and finally
    /// SIGKILL. The caller closes the child's stdin first.
    pub async fn terminate(mut self) {
        self.wait_for_child(EXIT_TIMEOUT).await;
        if self.send_signal(Signal::TERM) {
            self.wait_for_child(SIGTERM_TIMEOUT).await;
            let _ = timeout(GROUP_EXIT_TIMEOUT, self.wait_for_group()).await;
        }
        // `drop` sends SIGKILL.
    }

    async fn wait_for_child(&mut self, max_duration: Duration) {
        let _ = timeout(max_duration, self.exit_status.wait_for(Option::is_some)).await;
    }

    async fn wait_for_group(&self) {
        while has_members(self.id) {
            sleep(GROUP_POLL_INTERVAL).await;
        }
        self.has_exited.store(true, Ordering::Relaxed);
    }

    /// Sends `signal` to the process group. Returns `false` if the group has exited.
    fn send_signal(&self, signal: Signal) -> bool {
        !self.has_exited.load(Ordering::Relaxed) && kill_process_group(self.id, signal).is_ok()
    }
}

impl Drop for ProcessGroup {
    fn drop(&mut self) {
        self.send_signal(Signal::KILL);
    }
}

fn has_members(group_id: Pid) -> bool {
    test_kill_process_group(group_id).is_ok()
}
