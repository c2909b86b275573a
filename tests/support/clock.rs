//! The engine's clock in tests: virtual time on tokio's paused clock.

use std::{
    sync::{Arc, Mutex},
    thread,
    time::Duration,
};

use futures::future::BoxFuture;
use mcpdesk::engine::Clock;
use tokio::{
    runtime::{Builder, Handle},
    sync::{oneshot, watch},
    time::Instant,
};
use tokio_util::task::AbortOnDropHandle;

/// Real time for which a new sleep blocks auto-advance, so that concurrent calls can start theirs.
const AUTO_ADVANCE_DELAY: Duration = Duration::from_millis(1);

/// Runs the engine's sleeps, and nothing else, on a dedicated runtime with a paused clock.
///
/// Tokio advances a paused clock whenever its runtime is idle. On the engine's own runtime that
/// would fire every request timeout while a socket, a child process or the store is awaited.
pub(crate) struct TestClock {
    runtime: Handle,
    started_at: Instant,
    sleep_durations: Arc<Mutex<Vec<Duration>>>,
    is_paused: watch::Sender<bool>,
    /// Dropping it stops the runtime's thread.
    _shutdown_sender: oneshot::Sender<()>,
}

impl TestClock {
    pub(crate) fn start() -> Self {
        let runtime = Builder::new_current_thread()
            .enable_time()
            .start_paused(true)
            .build()
            .unwrap();
        let handle = runtime.handle().clone();
        let (shutdown_sender, shutdown_receiver) = oneshot::channel();
        thread::spawn(move || runtime.block_on(shutdown_receiver));
        Self {
            started_at: get_virtual_instant(&handle),
            runtime: handle,
            sleep_durations: Arc::default(),
            is_paused: watch::Sender::new(false),
            _shutdown_sender: shutdown_sender,
        }
    }

    /// Returns the duration of each completed sleep, in order of completion.
    pub(crate) fn get_sleep_durations(&self) -> Vec<Duration> {
        self.sleep_durations.lock().unwrap().clone()
    }

    /// While the clock is paused, a new sleep neither completes nor advances the time.
    pub(crate) fn set_paused(&self, is_paused: bool) {
        self.is_paused.send_replace(is_paused);
    }
}

impl Clock for TestClock {
    fn now(&self) -> Duration {
        get_virtual_instant(&self.runtime) - self.started_at
    }

    fn sleep(&self, duration: Duration) -> BoxFuture<'static, ()> {
        let deadline = get_virtual_instant(&self.runtime) + duration;
        let mut is_paused = self.is_paused.subscribe();
        let timer = AbortOnDropHandle::new(self.runtime.spawn(async move {
            let _ = is_paused.wait_for(|is_paused| !is_paused).await;
            // Tokio does not auto-advance while a blocking task runs.
            let _ = tokio::task::spawn_blocking(|| thread::sleep(AUTO_ADVANCE_DELAY)).await;
            tokio::time::sleep_until(deadline).await;
        }));
        let sleep_durations = self.sleep_durations.clone();
        Box::pin(async move {
            if timer.await.is_ok() {
                sleep_durations.lock().unwrap().push(duration);
            }
        })
    }
}

fn get_virtual_instant(runtime: &Handle) -> Instant {
    let _guard = runtime.enter();
    Instant::now()
}

#[tokio::test]
async fn concurrent_sleeps_overlap_and_sequential_sleeps_accumulate() {
    let clock = TestClock::start();
    clock.set_paused(true);
    let sleeps = [60, 45, 60].map(|seconds| clock.sleep(Duration::from_secs(seconds)));
    assert_eq!(clock.now(), Duration::ZERO);

    clock.set_paused(false);
    futures::future::join_all(sleeps).await;
    assert_eq!(clock.now(), Duration::from_mins(1));

    clock.sleep(Duration::from_secs(5)).await;
    assert_eq!(clock.now(), Duration::from_secs(65));
    assert_eq!(clock.get_sleep_durations().len(), 4);
}
