//! The JSON Lines protocol between a test and one of its mock processes.

use std::{
    collections::HashMap,
    io::{BufRead, BufReader, Write},
    net::TcpStream,
    path::PathBuf,
};

use serde::{Deserialize, Serialize, de::DeserializeOwned};

/// As the first argument, makes the test executable run as a mock process.
pub(super) const MOCK_PROGRAM_FLAG: &str = "--mock-program";
/// Set in a process that [`ProcessCommand::SpawnChild`] started.
pub(super) const CHILD_MARKER_VARIABLE: &str = "MOCK_PROGRAM_IS_CHILD";

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) enum OutputStream {
    Stdout,
    Stderr,
}

/// Sent by the test. The process executes commands in order.
#[derive(Serialize, Deserialize)]
pub(super) enum ProcessCommand {
    Write {
        stream: OutputStream,
        bytes: Vec<u8>,
        repeat_count: usize,
    },
    /// Writes `bytes` repeatedly on another thread, until the stream is closed.
    Flood {
        stream: OutputStream,
        bytes: Vec<u8>,
    },
    /// Reads on another thread, and reports [`ProcessEvent::LineRead`].
    ReadLine,
    /// Reports [`ProcessEvent::SigtermIgnored`].
    IgnoreSigterm,
    SpawnChild,
    Exit(i32),
    Kill,
}

/// Sent by the process. The end of the connection means that the process has exited.
#[derive(Serialize, Deserialize)]
pub(super) enum ProcessEvent {
    Started(ProcessInfo),
    /// `None` at the end of stdin.
    LineRead(Option<String>),
    SigtermIgnored,
}

#[derive(Serialize, Deserialize)]
pub(super) struct ProcessInfo {
    /// The arguments after the address file.
    pub args: Vec<String>,
    pub variables: HashMap<String, String>,
    pub cwd: PathBuf,
}

/// Ignores write errors, because the peer may exit at any time.
pub(super) fn send_message(mut socket: &TcpStream, message: &impl Serialize) {
    let line = serde_json::to_string(message).unwrap() + "\n";
    let _ = socket.write_all(line.as_bytes());
}

/// Yields the peer's messages until it disconnects.
pub(super) fn read_messages<T: DeserializeOwned>(socket: &TcpStream) -> impl Iterator<Item = T> {
    BufReader::new(socket)
        .lines()
        .map_while(|line| serde_json::from_str(&line.ok()?).ok())
}
