//! The test's handle to one mock process.

use std::{
    net::TcpStream,
    path::Path,
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, Ordering},
        mpsc,
    },
};

use super::protocol::{OutputStream, ProcessCommand, ProcessEvent, ProcessInfo, send_message};
use crate::support::wait::{TIMEOUT, wait_until};

/// Controls a running mock process. Commands to a process that has exited have no effect.
#[derive(Clone)]
pub(crate) struct MockProcess(Arc<ProcessState>);

struct ProcessState {
    info: ProcessInfo,
    socket: Mutex<TcpStream>,
    event_receiver: Mutex<mpsc::Receiver<ProcessEvent>>,
    /// Shared by all processes of a program.
    child_receiver: Arc<Mutex<mpsc::Receiver<MockProcess>>>,
    has_exited: AtomicBool,
}

impl MockProcess {
    pub(super) fn new(
        info: ProcessInfo,
        socket: TcpStream,
        event_receiver: mpsc::Receiver<ProcessEvent>,
        child_receiver: Arc<Mutex<mpsc::Receiver<Self>>>,
    ) -> Self {
        Self(Arc::new(ProcessState {
            info,
            socket: Mutex::new(socket),
            event_receiver: Mutex::new(event_receiver),
            child_receiver,
            has_exited: AtomicBool::new(false),
        }))
    }

    /// Returns the arguments that follow the program's own command line.
    pub(crate) fn get_args(&self) -> &[String] {
        &self.0.info.args
    }

    pub(crate) fn get_variable(&self, name: &str) -> Option<&str> {
        self.0.info.variables.get(name).map(String::as_str)
    }

    pub(crate) fn get_cwd(&self) -> &Path {
        &self.0.info.cwd
    }

    pub(crate) fn write_stdout(&self, bytes: impl Into<Vec<u8>>) {
        self.write_repeatedly(OutputStream::Stdout, bytes, 1);
    }

    pub(crate) fn write_stderr(&self, bytes: impl Into<Vec<u8>>) {
        self.write_repeatedly(OutputStream::Stderr, bytes, 1);
    }

    pub(crate) fn write_repeatedly(
        &self,
        stream: OutputStream,
        bytes: impl Into<Vec<u8>>,
        repeat_count: usize,
    ) {
        self.send_command(&ProcessCommand::Write {
            stream,
            bytes: bytes.into(),
            repeat_count,
        });
    }

    /// Writes `bytes` to `stream` in an endless loop, concurrently with later commands.
    pub(crate) fn start_flood(&self, stream: OutputStream, bytes: impl Into<Vec<u8>>) {
        self.send_command(&ProcessCommand::Flood {
            stream,
            bytes: bytes.into(),
        });
    }

    /// Reads a line from stdin. Returns `None` at the end of stdin, or if the process has exited.
    pub(crate) fn read_line(&self) -> Option<String> {
        match self.send_request(&ProcessCommand::ReadLine)? {
            ProcessEvent::LineRead(line) => line,
            _ => None,
        }
    }

    pub(crate) fn ignore_sigterm(&self) {
        self.send_request(&ProcessCommand::IgnoreSigterm);
    }

    /// Starts an idle child in the same process group, which inherits stdout and stderr.
    pub(crate) fn spawn_child(&self) -> Self {
        let child_receiver = self.0.child_receiver.lock().unwrap();
        self.send_command(&ProcessCommand::SpawnChild);
        child_receiver
            .recv_timeout(TIMEOUT)
            .expect("the child process connects")
    }

    pub(crate) fn exit(&self, exit_code: i32) {
        self.send_command(&ProcessCommand::Exit(exit_code));
    }

    /// Makes the process send SIGKILL to itself.
    pub(crate) fn kill(&self) {
        self.send_command(&ProcessCommand::Kill);
    }

    pub(crate) fn has_exited(&self) -> bool {
        self.0.has_exited.load(Ordering::SeqCst)
    }

    /// In a script, this keeps the process idle until something else terminates it.
    #[track_caller]
    pub(crate) fn wait_for_exit(&self) {
        wait_until("the mock process to exit", || self.has_exited());
    }

    pub(super) fn mark_exited(&self) {
        self.0.has_exited.store(true, Ordering::SeqCst);
    }

    fn send_command(&self, command: &ProcessCommand) {
        send_message(&self.0.socket.lock().unwrap(), command);
    }

    fn send_request(&self, command: &ProcessCommand) -> Option<ProcessEvent> {
        let event_receiver = self.0.event_receiver.lock().unwrap();
        self.send_command(command);
        event_receiver.recv().ok()
    }
}
