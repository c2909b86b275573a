//! Runs a program in a pseudo-terminal and emulates its screen. The benchmark uses this file too.

use std::{
    io::{Read, Write},
    path::PathBuf,
    sync::mpsc::{self, RecvTimeoutError},
    thread,
    time::{Duration, Instant},
};

use portable_pty::{Child, CommandBuilder, MasterPty, PtySize};
use rustix::process::{Pid, Signal, kill_process};

use super::wait::TIMEOUT;

const READ_BUFFER_BYTES: usize = 64 << 10;

pub(crate) struct PtyOptions {
    /// The program and its arguments.
    pub command: Vec<String>,
    pub cwd: PathBuf,
    /// The program's complete environment.
    pub variables: Vec<(String, String)>,
    pub column_count: u16,
    pub row_count: u16,
}

/// The bytes of one read from the terminal.
pub(crate) struct OutputChunk {
    #[allow(dead_code, reason = "only the benchmark reads it")]
    pub received_at: Instant,
    pub bytes: Vec<u8>,
}

/// A running program. Dropping it kills the program.
pub(crate) struct PtyProcess {
    #[allow(dead_code, reason = "only the benchmark reads it")]
    pub spawned_at: Instant,
    child: Box<dyn Child + Send + Sync>,
    master: Box<dyn MasterPty + Send>,
    input: Box<dyn Write + Send>,
    chunk_receiver: mpsc::Receiver<OutputChunk>,
    parser: vt100::Parser,
    output: Vec<u8>,
    /// The end of the last match of [`Self::wait_for_output`] in `output`.
    matched_offset: usize,
    initial_terminal_flags: String,
}

impl PtyProcess {
    pub(crate) fn spawn(options: PtyOptions) -> Self {
        let size = build_size(options.column_count, options.row_count);
        let pair = portable_pty::native_pty_system().openpty(size).unwrap();
        let initial_terminal_flags = format_terminal_flags(&*pair.master);
        let chunk_receiver = start_reader(pair.master.try_clone_reader().unwrap());
        let input = pair.master.take_writer().unwrap();
        let parser = vt100::Parser::new(
            size.rows.try_into().unwrap(),
            size.cols.try_into().unwrap(),
            0,
        );

        let mut command =
            CommandBuilder::from_argv(options.command.into_iter().map(Into::into).collect());
        command.cwd(options.cwd);
        command.env_clear();
        for (name, value) in options.variables {
            command.env(name, value);
        }
        let spawned_at = Instant::now();
        Self {
            spawned_at,
            child: pair.slave.spawn_command(command).unwrap(),
            master: pair.master,
            input,
            chunk_receiver,
            parser,
            output: Vec::new(),
            matched_offset: 0,
            initial_terminal_flags,
        }
    }

    pub(crate) fn get_process_id(&self) -> u32 {
        self.child.process_id().unwrap()
    }

    /// Returns the emulated screen, as of the last wait.
    pub(crate) fn get_screen_text(&self) -> String {
        self.parser.screen().contents()
    }

    /// Returns everything that the program wrote up to the last wait, escape sequences included.
    pub(crate) fn get_output_text(&self) -> String {
        String::from_utf8_lossy(&self.output).into_owned()
    }

    pub(crate) fn send_input(&mut self, input: &str) -> &mut Self {
        self.input.write_all(input.as_bytes()).unwrap();
        self
    }

    pub(crate) fn send_signal(&mut self, signal: Signal) -> &mut Self {
        let process_id = Pid::from_raw(self.get_process_id().cast_signed()).unwrap();
        kill_process(process_id, signal).unwrap();
        self
    }

    pub(crate) fn resize(&mut self, column_count: u16, row_count: u16) -> &mut Self {
        self.master
            .resize(build_size(column_count, row_count))
            .unwrap();
        self
    }

    /// Applies the next chunk to the screen. `Disconnected` means that the terminal was closed.
    pub(crate) fn read_chunk(
        &mut self,
        timeout: Duration,
    ) -> Result<OutputChunk, RecvTimeoutError> {
        let chunk = self.chunk_receiver.recv_timeout(timeout)?;
        self.parser.process(&chunk.bytes);
        self.output.extend_from_slice(&chunk.bytes);
        Ok(chunk)
    }

    /// Waits until the screen shows `text`.
    #[track_caller]
    pub(crate) fn wait_for_text(&mut self, text: &str) -> &mut Self {
        self.read_until(text, |process| process.get_screen_text().contains(text));
        self
    }

    /// Waits for `text` in the output after the previous match. Line wrapping does not affect it.
    #[track_caller]
    pub(crate) fn wait_for_output(&mut self, text: &str) -> &mut Self {
        let find_match = |process: &Self| {
            memchr::memmem::find(&process.output[process.matched_offset..], text.as_bytes())
        };
        self.read_until(text, |process| find_match(process).is_some());
        self.matched_offset += find_match(self).unwrap() + text.len();
        self
    }

    /// Waits for `prompt` in the output, and enters `line`.
    #[track_caller]
    pub(crate) fn reply_to_prompt(&mut self, prompt: &str, line: &str) -> &mut Self {
        self.wait_for_output(prompt)
            .send_input(&format!("{line}\n"))
    }

    /// Waits for the exit, asserts that the terminal was restored, and returns the exit code.
    #[track_caller]
    pub(crate) fn wait_for_exit(&mut self) -> u32 {
        let deadline = Instant::now() + TIMEOUT;
        while self.read_before(deadline, "the exit") {}
        assert!(self.is_terminal_restored(), "the terminal was not restored");
        self.child.wait().unwrap().exit_code()
    }

    #[track_caller]
    pub(crate) fn assert_exit_code(&mut self, expected: u32) {
        assert_eq!(self.wait_for_exit(), expected, "{}", self.get_output_text());
    }

    /// Returns whether the screen modes and the termios flags have their initial values.
    pub(crate) fn is_terminal_restored(&self) -> bool {
        let screen = self.parser.screen();
        !screen.alternate_screen()
            && !screen.bracketed_paste()
            && !screen.hide_cursor()
            && screen.mouse_protocol_mode() == vt100::MouseProtocolMode::None
            && format_terminal_flags(&*self.master) == self.initial_terminal_flags
    }

    #[track_caller]
    fn read_until(&mut self, description: &str, condition: impl Fn(&Self) -> bool) {
        let deadline = Instant::now() + TIMEOUT;
        while !condition(self) {
            assert!(
                self.read_before(deadline, description),
                "the program exited before it wrote {description:?}:\n{}",
                self.get_screen_text()
            );
        }
    }

    /// Reads one chunk. Returns `false` if the terminal was closed, and panics at `deadline`.
    #[track_caller]
    fn read_before(&mut self, deadline: Instant, description: &str) -> bool {
        let result = match deadline.checked_duration_since(Instant::now()) {
            Some(timeout) => self.read_chunk(timeout),
            None => Err(RecvTimeoutError::Timeout),
        };
        assert!(
            !matches!(result, Err(RecvTimeoutError::Timeout)),
            "timed out after {TIMEOUT:?} waiting for {description:?}:\n{}",
            self.get_screen_text()
        );
        result.is_ok()
    }
}

impl Drop for PtyProcess {
    fn drop(&mut self) {
        if matches!(self.child.try_wait(), Ok(None)) {
            let _ = self.child.kill();
            let _ = self.child.wait();
        }
    }
}

fn build_size(column_count: u16, row_count: u16) -> PtySize {
    PtySize {
        rows: row_count,
        cols: column_count,
        ..PtySize::default()
    }
}

/// The flags' type belongs to a private dependency of `portable_pty`, so they are compared as text.
fn format_terminal_flags(master: &dyn MasterPty) -> String {
    format!("{:?}", master.get_termios().unwrap().local_flags)
}

/// Reads on a thread, so that the program never blocks on output and each chunk has its own time.
fn start_reader(mut reader: Box<dyn Read + Send>) -> mpsc::Receiver<OutputChunk> {
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || {
        let mut buffer = vec![0; READ_BUFFER_BYTES];
        while let Ok(length @ 1..) = reader.read(&mut buffer) {
            let received_at = Instant::now();
            let bytes = buffer[..length].to_vec();
            if sender.send(OutputChunk { received_at, bytes }).is_err() {
                return;
            }
        }
    });
    receiver
}
