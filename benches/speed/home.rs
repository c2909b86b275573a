//! A temporary home directory, so that no measured program sees the user's config or history.

use std::{
    io,
    path::Path,
    process::{Command, Stdio},
    time::{Duration, Instant},
};

use tempfile::TempDir;

pub(crate) const MCPDESK: &str = env!("CARGO_BIN_EXE_mcpdesk");

pub(crate) struct TempHome(TempDir);

impl TempHome {
    pub(crate) fn new() -> Self {
        Self(tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap())
    }

    pub(crate) fn get_path(&self) -> &Path {
        self.0.path()
    }

    /// Returns the complete environment of a measured program.
    pub(crate) fn get_variables(&self) -> Vec<(String, String)> {
        vec![
            ("HOME".into(), self.get_path().display().to_string()),
            ("PATH".into(), std::env::var("PATH").unwrap()),
            ("TERM".into(), "xterm-256color".into()),
            ("MCPDESK_CREDENTIALS".into(), "file".into()),
        ]
    }

    /// Runs `program` until it exits, discards its stdout, and returns the elapsed time.
    pub(crate) fn time_command(&self, program: &str, args: &[&str]) -> Duration {
        let started_at = Instant::now();
        let mut child = Command::new(program)
            .args(args)
            .env_clear()
            .envs(self.get_variables())
            .current_dir(self.get_path())
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let output_bytes = io::copy(&mut child.stdout.take().unwrap(), &mut io::sink()).unwrap();
        let status = child.wait().unwrap();
        assert!(
            status.success() && output_bytes > 0,
            "{program} {args:?} wrote {output_bytes} bytes and ended with {status}"
        );
        started_at.elapsed()
    }
}
