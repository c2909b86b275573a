//! Signals that terminate or suspend this process.

use rustix::process::{Signal, kill_current_process_group};
use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;

/// Returns a token that SIGINT, SIGTERM and SIGHUP cancel, in place of terminating the process.
pub fn create_shutdown_token() -> CancellationToken {
    let token = CancellationToken::new();
    for kind in [
        SignalKind::interrupt(),
        SignalKind::terminate(),
        SignalKind::hangup(),
    ] {
        let token = token.clone();
        let mut signals = signal(kind).expect("SIGINT, SIGTERM and SIGHUP can be caught");
        tokio::spawn(async move {
            if signals.recv().await.is_some() {
                token.cancel();
            }
        });
    }
    token
}

/// Stops the current process group, as Ctrl+Z does outside raw mode. Returns when it is resumed.
pub fn suspend_process() {
    let _ = kill_current_process_group(Signal::TSTP);
}
