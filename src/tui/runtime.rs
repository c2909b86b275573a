//! Connects the app to a real terminal.

use std::{
    io::{self, Write},
    mem::ManuallyDrop,
    time::Duration,
};

use crossterm::event::{self, Event};
use futures::future::OptionFuture;
use tokio::time::{Instant, sleep_until};
use tokio_util::sync::CancellationToken;

use super::{
    app::{App, LaunchOptions, TerminalRequest, WorkbenchError},
    features::clipboard::warn_about_truncation,
    terminal::{self, Terminal},
};
use crate::{
    engine::{Engine, EventReceiver},
    platform::{self, Clipboard, CopyOutcome, StandardStream},
};

const FRAME_INTERVAL: Duration = Duration::from_millis(16);
const MAX_BURST_FRAMES: u32 = 8;
/// The time for which a read checks whether more input follows the event.
const INPUT_POLL_TIMEOUT: Duration = Duration::from_micros(20);
const BELL: &[u8] = b"\x07";

/// Runs the workbench until the user quits or `shutdown` is cancelled.
pub async fn run_workbench(
    engine: Engine,
    events: EventReceiver,
    options: LaunchOptions,
    shutdown: CancellationToken,
) -> Result<(), WorkbenchError> {
    if !StandardStream::Stdin.is_terminal() || !StandardStream::Stdout.is_terminal() {
        return Err(WorkbenchError::NotATerminal);
    }
    let environment = engine.get_environment().clone();
    let mut app = App::new(engine, events, options)?;
    let shutdown_on_panic = shutdown.clone();
    platform::restore_terminal_on_panic(move || shutdown_on_panic.cancel());
    let mut clipboard = Clipboard::new(environment.get_clipboard_backend());
    let result = loop {
        let request = run_event_loop(&mut app, &mut clipboard, &shutdown).await;
        platform::restore_terminal();
        match request {
            Ok(TerminalRequest::Edit { text, extension }) => {
                let editor = environment.get_editor();
                match platform::edit_text(editor, &text, extension) {
                    Ok(edited_text) => app.handle_editor_result(edited_text),
                    Err(error) => app.status.show_warning(format!("{editor}: {error}")),
                }
            }
            Ok(TerminalRequest::Suspend) => platform::suspend_process(),
            Ok(_) => break Ok(()),
            // After a hang-up, every terminal operation fails.
            Err(_) if shutdown.is_cancelled() => break Ok(()),
            Err(error) => break Err(WorkbenchError::Terminal(error)),
        }
    };
    app.close().await;
    result
}

/// Runs in full-screen mode, until the app makes a request for which the terminal must be restored.
async fn run_event_loop(
    app: &mut App,
    clipboard: &mut Clipboard,
    shutdown: &CancellationToken,
) -> io::Result<TerminalRequest> {
    // Dropping a terminal prints to stderr if showing the cursor fails, which panics after a
    // hang-up.
    let mut terminal = ManuallyDrop::new(terminal::enter_terminal()?);
    // A read starts only after the previous event was handled, so that it cannot consume input that
    // is meant for the external editor.
    let mut pending_read = None;
    let mut frames = FrameScheduler::new();
    schedule_update_frame(&mut frames, app);
    loop {
        if let Some(request) = handle_terminal_requests(app, clipboard, &mut terminal)? {
            return Ok(request);
        }
        if frames.is_frame_due() {
            terminal::draw_frame(&mut terminal, |buffer| app.render(buffer))?;
            frames.record_frame();
        }
        let read = pending_read.get_or_insert_with(|| tokio::task::spawn_blocking(read_input));
        tokio::select! {
            biased;
            () = shutdown.cancelled() => return Ok(TerminalRequest::Quit),
            input = read => {
                pending_read = None;
                let input = input??;
                app.enqueue_input(input.event);
                if input.has_more {
                    frames.schedule_after_interval();
                } else {
                    frames.schedule_immediately();
                }
            }
            () = app.wait_for_update() => schedule_update_frame(&mut frames, app),
            Some(()) = OptionFuture::from(frames.deadline.map(sleep_until)) => {}
        }
    }
}

/// The stages of a connection that takes less than a frame interval are never drawn.
fn schedule_update_frame(frames: &mut FrameScheduler, app: &App) {
    if app.is_connecting() {
        frames.schedule_after_interval();
    } else {
        frames.schedule_rate_limited();
    }
}

/// Handles the app's requests, up to the first one for which the terminal must be restored.
fn handle_terminal_requests(
    app: &mut App,
    clipboard: &mut Clipboard,
    terminal: &mut Terminal,
) -> io::Result<Option<TerminalRequest>> {
    for request in app.take_terminal_requests() {
        match request {
            TerminalRequest::Copy(text) => {
                if clipboard.copy_text(&text, terminal.backend_mut())?
                    == CopyOutcome::MayBeTruncated
                {
                    warn_about_truncation(app, text.len());
                }
            }
            TerminalRequest::Bell => terminal.backend_mut().write_all(BELL)?,
            request => return Ok(Some(request)),
        }
    }
    Ok(None)
}

struct TerminalInput {
    event: Event,
    /// Whether another event is ready, with which this one can share a frame.
    has_more: bool,
}

fn read_input() -> io::Result<TerminalInput> {
    Ok(TerminalInput {
        event: event::read()?,
        has_more: event::poll(INPUT_POLL_TIMEOUT)?,
    })
}

/// Decides when to draw. A key is drawn immediately. Other updates are limited by a token bucket:
/// a burst of [`MAX_BURST_FRAMES`], and then one frame for each [`FRAME_INTERVAL`].
struct FrameScheduler {
    /// The time of the next frame, if one is needed.
    deadline: Option<Instant>,
    /// The earliest time at which the rate limit allows a frame.
    next_allowed_at: Instant,
}

impl FrameScheduler {
    fn new() -> Self {
        Self {
            deadline: None,
            next_allowed_at: Instant::now() - FRAME_INTERVAL * MAX_BURST_FRAMES,
        }
    }

    fn is_frame_due(&self) -> bool {
        self.deadline
            .is_some_and(|deadline| deadline <= Instant::now())
    }

    fn record_frame(&mut self) {
        let now = Instant::now();
        self.deadline = None;
        self.next_allowed_at = (self.next_allowed_at + FRAME_INTERVAL).clamp(
            now - FRAME_INTERVAL * MAX_BURST_FRAMES,
            now + FRAME_INTERVAL,
        );
    }

    fn schedule_immediately(&mut self) {
        self.schedule_at(Instant::now());
    }

    fn schedule_after_interval(&mut self) {
        self.schedule_at(Instant::now() + FRAME_INTERVAL);
    }

    fn schedule_rate_limited(&mut self) {
        self.schedule_at(self.next_allowed_at);
    }

    /// Schedules a frame at `time`, unless an earlier one is scheduled.
    fn schedule_at(&mut self, time: Instant) {
        self.deadline = Some(self.deadline.map_or(time, |deadline| deadline.min(time)));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test(start_paused = true)]
    async fn updates_are_rate_limited_after_a_burst_but_keys_are_not() {
        let mut frames = FrameScheduler::new();
        for _ in 0..=MAX_BURST_FRAMES {
            frames.schedule_rate_limited();
            assert!(frames.is_frame_due());
            frames.record_frame();
        }
        frames.schedule_rate_limited();
        assert!(!frames.is_frame_due());
        tokio::time::advance(FRAME_INTERVAL).await;
        assert!(frames.is_frame_due());
        frames.record_frame();

        frames.schedule_immediately();
        assert!(frames.is_frame_due());
    }
}
