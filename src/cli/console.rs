//! The standard streams, which tests replace with buffers.

use std::{
    io::{self, BufRead, BufReader, BufWriter, Write},
    sync::{Arc, Mutex},
};

use tokio::sync::oneshot::{self, error::TryRecvError};

use crate::{
    model::{lock_mutex, redaction::Redactor, text},
    platform::{self, EchoGuard, StandardStream},
};

const OUTPUT_BUFFER_BYTES: usize = 256 << 10;
/// A progress line must not wrap on an 80-column terminal, or it could not be overwritten.
const MAX_TERMINAL_PROGRESS_WIDTH: usize = 78;
const MAX_LOGGED_PROGRESS_WIDTH: usize = 200;
const CLEAR_TO_END_OF_LINE: &str = "\x1b[K";

/// Whether the terminal displays what the user types.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Echo {
    Enabled,
    Disabled,
}

/// Errors in writing to stderr are ignored throughout, since they could not be reported.
pub struct Console {
    stdin: Arc<Mutex<Box<dyn BufRead + Send>>>,
    stdout: Box<dyn Write + Send>,
    stderr: Box<dyn Write + Send>,
    terminal_streams: TerminalStreams,
    /// The latest progress line.
    progress_line: String,
    redactor: Redactor,
    /// The read of an abandoned prompt. It cannot be cancelled, so the next prompt takes it over.
    pending_read: Option<oneshot::Receiver<Option<String>>>,
}

/// Which streams are terminals.
#[derive(Default)]
struct TerminalStreams {
    stdin: bool,
    stdout: bool,
    stderr: bool,
}

impl Console {
    pub fn from_process() -> Self {
        // The standard library's stdout searches every write for a line break.
        let stdout = platform::open_unbuffered_stdout();
        let mut console = Self::from_streams(BufReader::new(io::stdin()), stdout, io::stderr());
        console.terminal_streams = TerminalStreams {
            stdin: StandardStream::Stdin.is_terminal(),
            stdout: StandardStream::Stdout.is_terminal(),
            stderr: StandardStream::Stderr.is_terminal(),
        };
        console
    }

    /// Returns a console on streams that are not terminals.
    pub fn from_streams(
        stdin: impl BufRead + Send + 'static,
        stdout: impl Write + Send + 'static,
        stderr: impl Write + Send + 'static,
    ) -> Self {
        Self {
            stdin: Arc::new(Mutex::new(Box::new(stdin))),
            stdout: Box::new(stdout),
            stderr: Box::new(stderr),
            terminal_streams: TerminalStreams::default(),
            progress_line: String::new(),
            redactor: Redactor::default(),
            pending_read: None,
        }
    }

    pub(super) fn with_redactor(self, redactor: Redactor) -> Self {
        Self { redactor, ..self }
    }

    /// Returns whether the user can be prompted.
    pub(super) fn is_interactive(&self) -> bool {
        self.terminal_streams.stdin && self.terminal_streams.stderr
    }

    /// Writes data to stdout: sanitized for a terminal, and verbatim for a pipe or a file.
    pub(super) fn write_output(
        &mut self,
        write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> io::Result<()> {
        self.clear_progress();
        if self.terminal_streams.stdout {
            let mut bytes = Vec::new();
            write(&mut bytes)?;
            return self
                .stdout
                .write_all(text::sanitize_text(&String::from_utf8_lossy(&bytes)).as_bytes());
        }
        let mut writer = BufWriter::with_capacity(OUTPUT_BUFFER_BYTES, &mut self.stdout);
        write(&mut writer)?;
        writer.flush()
    }

    /// Writes a redacted and sanitized line to stderr.
    pub(super) fn print_message(&mut self, message: &str) {
        self.clear_progress();
        let message = self.redactor.redact(message);
        let _ = writeln!(self.stderr, "{}", text::sanitize_text(&message));
    }

    pub(super) fn print_note(&mut self, message: &str) {
        self.print_message(&format!("note: {message}"));
    }

    pub(super) fn print_warning(&mut self, message: &str) {
        self.print_message(&format!("warning: {message}"));
    }

    /// Writes `line` if it has changed. On a terminal, it overwrites the previous one.
    pub(super) fn show_progress(&mut self, line: &str) {
        if line == self.progress_line {
            return;
        }
        line.clone_into(&mut self.progress_line);
        if self.terminal_streams.stderr {
            let line = text::truncate_to_width(line, MAX_TERMINAL_PROGRESS_WIDTH);
            let _ = write!(self.stderr, "\r{line}{CLEAR_TO_END_OF_LINE}");
        } else {
            let line = text::truncate_to_width(line, MAX_LOGGED_PROGRESS_WIDTH);
            let _ = writeln!(self.stderr, "{line}");
        }
    }

    fn clear_progress(&mut self) {
        if self.terminal_streams.stderr && !self.progress_line.is_empty() {
            self.progress_line.clear();
            let _ = write!(self.stderr, "\r{CLEAR_TO_END_OF_LINE}");
        }
    }

    /// Reads stdin to its end.
    pub(super) async fn read_all(&mut self) -> io::Result<String> {
        self.spawn_read(|stdin| io::read_to_string(stdin))
            .await
            .map_err(io::Error::other)?
    }

    /// Prompts for one line. Returns `None` at the end of input.
    pub(super) async fn read_line(&mut self, prompt: &str, echo: Echo) -> Option<String> {
        self.clear_progress();
        let _echo_guard =
            (echo == Echo::Disabled && self.terminal_streams.stdin).then(EchoGuard::disable_echo);
        let _ = write!(self.stderr, "{}", text::sanitize_text(prompt));
        // A line that was entered before this prompt is not a reply to it.
        self.pending_read
            .take_if(|receiver| receiver.try_recv() != Err(TryRecvError::Empty));
        if self.pending_read.is_none() {
            self.pending_read = Some(self.spawn_read(|stdin| stdin.lines().next()?.ok()));
        }
        let line = self.pending_read.as_mut()?.await;
        self.pending_read = None;
        line.ok()?
    }

    /// Asks a yes-or-no question. Without a terminal, the answer is no.
    pub(super) async fn ask_confirmation(&mut self, question: &str) -> bool {
        if !self.is_interactive() {
            return false;
        }
        let line = self
            .read_line(&format!("{question} [y/N] "), Echo::Enabled)
            .await;
        line.is_some_and(|line| matches!(line.trim().to_lowercase().as_str(), "y" | "yes"))
    }

    /// Runs `read` on a detached thread, so that neither an interrupt nor the exit waits for input.
    fn spawn_read<T: Send + 'static>(
        &self,
        read: impl FnOnce(&mut dyn BufRead) -> T + Send + 'static,
    ) -> oneshot::Receiver<T> {
        let stdin = self.stdin.clone();
        let (sender, receiver) = oneshot::channel();
        std::thread::spawn(move || {
            let _ = sender.send(read(&mut **lock_mutex(&stdin)));
        });
        receiver
    }
}
