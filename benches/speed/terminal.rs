//! Times what a program draws in a pseudo-terminal, and reads its resource use from Linux's `/proc`.

use std::{
    fs,
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use crate::{
    home::{MCPDESK, TempHome},
    pty::{PtyOptions, PtyProcess},
    report::{to_megabytes, to_milliseconds},
    wait::TIMEOUT,
};

pub(crate) const CTRL_O: &str = "\x0f";
pub(crate) const CTRL_R: &str = "\x12";
pub(crate) const DOWN: &str = "\x1b[B";
pub(crate) const ESCAPE: &str = "\x1b";
const HIDE_CURSOR: &[u8] = b"\x1b[?25l";

/// Wraps `text` in a bracketed paste, so that it arrives as one input event.
pub(crate) fn format_paste(text: &str) -> String {
    format!("\x1b[200~{text}\x1b[201~")
}

#[derive(Clone, Copy)]
pub(crate) enum MemoryMetric {
    PeakResident,
    Resident,
    /// Resident memory that is not mapped from files.
    Anonymous,
}

pub(crate) struct TimedTerminal {
    process: PtyProcess,
    /// When the program was spawned, or was last sent keys.
    started_at: Instant,
    /// The last bytes of every frame, or empty if unknown. A partial frame must not end a wait.
    frame_suffix: &'static [u8],
}

impl TimedTerminal {
    pub(crate) fn start(home: &TempHome, program: &str, args: &[&str]) -> Self {
        let process = PtyProcess::spawn(PtyOptions {
            command: [program]
                .iter()
                .chain(args)
                .map(|&arg| arg.to_owned())
                .collect(),
            cwd: home.get_path().to_owned(),
            variables: home.get_variables(),
            column_count: 140,
            row_count: 40,
        });
        Self {
            started_at: process.spawned_at,
            process,
            frame_suffix: if program == MCPDESK { HIDE_CURSOR } else { b"" },
        }
    }

    /// Sends `keys`, and restarts the timer.
    pub(crate) fn send_keys(&mut self, keys: &str) -> &mut Self {
        self.started_at = Instant::now();
        self.process.send_input(keys);
        self
    }

    pub(crate) fn get_screen_text(&self) -> String {
        self.process.get_screen_text()
    }

    /// Returns the milliseconds on the timer when the first frame that satisfies `predicate` arrived.
    pub(crate) fn wait_for_frame(&mut self, predicate: impl Fn(&str) -> bool) -> f64 {
        loop {
            let chunk = match self.process.read_chunk(TIMEOUT) {
                Ok(chunk) => chunk,
                Err(error) => panic!("no further frame ({error}):\n{}", self.get_screen_text()),
            };
            if chunk.bytes.ends_with(self.frame_suffix) && predicate(&self.get_screen_text()) {
                return to_milliseconds(
                    chunk.received_at.saturating_duration_since(self.started_at),
                );
            }
        }
    }

    pub(crate) fn wait_for_text(&mut self, text: &str) -> f64 {
        self.wait_for_frame(|screen| screen.contains(text))
    }

    /// Waits until nothing is drawn for `idle_milliseconds`, or at most ten times as long.
    pub(crate) fn wait_for_idle(&mut self, idle_milliseconds: u64) -> &mut Self {
        let idle_duration = Duration::from_millis(idle_milliseconds);
        let deadline = Instant::now() + idle_duration * 10;
        while Instant::now() < deadline && self.process.read_chunk(idle_duration).is_ok() {}
        self
    }

    /// Returns the milliseconds from `key` to the first change on screen.
    pub(crate) fn measure_repaint(&mut self, key: &str) -> f64 {
        let previous_screen = self.wait_for_idle(20).get_screen_text();
        self.send_keys(key)
            .wait_for_frame(|screen| screen != previous_screen)
    }

    pub(crate) fn get_memory_megabytes(&self, metric: MemoryMetric) -> f64 {
        let field = match metric {
            MemoryMetric::PeakResident => "VmHWM",
            MemoryMetric::Resident => "VmRSS",
            MemoryMetric::Anonymous => "RssAnon",
        };
        let kibibytes = sum_status_fields(&self.get_proc_directory(), field);
        to_megabytes(kibibytes as usize * 1024)
    }

    /// Returns the voluntary and involuntary context switches of all threads.
    pub(crate) fn get_wakeup_count(&self) -> f64 {
        let threads = fs::read_dir(self.get_proc_directory().join("task"))
            .unwrap()
            .flatten();
        threads
            .map(|thread| f64::from(sum_status_fields(&thread.path(), "ctxt_switches")))
            .sum()
    }

    fn get_proc_directory(&self) -> PathBuf {
        format!("/proc/{}", self.process.get_process_id()).into()
    }
}

/// Sums the fields of `directory/status` whose names contain `name`. An exited thread counts as 0.
fn sum_status_fields(directory: &Path, name: &str) -> u32 {
    let status = fs::read_to_string(directory.join("status")).unwrap_or_default();
    status
        .lines()
        .filter(|line| line.contains(name))
        .filter_map(|line| line.split_whitespace().nth(1)?.parse::<u32>().ok())
        .sum()
}
