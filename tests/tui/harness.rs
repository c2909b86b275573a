//! Runs the TUI in this process, sends it input events, and renders its screen.

use std::time::{Duration, Instant};

use crossterm::event::{Event, KeyEvent, KeyModifiers, MouseButton, MouseEvent, MouseEventKind};
use mcpdesk::{
    config::ServerOverrides,
    engine::{Engine, EngineOptions},
    tui::{App, KeyChord, LaunchOptions, TerminalRequest},
};
use ratatui::{buffer::Buffer, layout::Rect};
use regex::{Captures, Regex};
use serde_json::Value;
use tokio::runtime::{Builder, Runtime};
use unicode_width::UnicodeWidthStr;

use crate::support::{test_env::TestEnv, wait::TIMEOUT};

pub(crate) const DEFAULT_SIZE: (u16, u16) = (80, 24);
const WIDE_SIZE: (u16, u16) = (170, 44);
/// How long a test waits before it asserts that an asynchronous event did not occur.
pub(crate) const QUIET_PERIOD: Duration = Duration::from_millis(300);
/// How often a wait checks its condition while the app has no update.
const POLL_INTERVAL: Duration = Duration::from_millis(20);

/// Parses a key script, in which `<name>` is a named key and any other character is that key.
pub(crate) fn parse_key_script(script: &str) -> Vec<KeyEvent> {
    let token_pattern = Regex::new("<([a-z0-9-]{2,})>|((?s:.))").unwrap();
    token_pattern
        .captures_iter(script)
        .map(|token| {
            let (_, [key_name]) = token.extract();
            key_name.parse::<KeyChord>().unwrap().into()
        })
        .collect()
}

/// The app receives engine events and task results only in [`Self::process_events`] and in the
/// `wait_*` methods. Keys that are sent between two waits therefore arrive as type-ahead.
pub(crate) struct TuiHarness {
    /// `None` only during `drop`.
    app: Option<App>,
    runtime: Runtime,
    /// The screen's width and height.
    pub(crate) size: (u16, u16),
    pub(crate) key_press_count: usize,
    terminal_requests: Vec<TerminalRequest>,
}

impl TuiHarness {
    /// Launches the app on `server`, or on the server picker. Does not wait for the connection.
    pub(crate) fn launch(env: &TestEnv, server: Option<&str>, overrides: ServerOverrides) -> Self {
        Self::launch_with_engine_options(env.build_engine_options(), server, overrides)
    }

    pub(crate) fn launch_with_engine_options(
        engine_options: EngineOptions,
        server: Option<&str>,
        overrides: ServerOverrides,
    ) -> Self {
        let runtime = Builder::new_multi_thread()
            .worker_threads(1)
            .enable_all()
            .build()
            .unwrap();
        let app = runtime.block_on(async {
            let (engine, events) = Engine::new(EngineOptions {
                is_interactive: true,
                can_sign_in: true,
                ..engine_options
            });
            let launch_options = LaunchOptions {
                server: server.map(|server| engine.find_server_entry(server).unwrap()),
                overrides,
                session_name: None,
            };
            App::new(engine, events, launch_options).unwrap()
        });
        Self {
            app: Some(app),
            runtime,
            size: DEFAULT_SIZE,
            key_press_count: 0,
            terminal_requests: Vec::new(),
        }
    }

    pub(crate) fn launch_server_picker(env: &TestEnv) -> Self {
        Self::launch(env, None, ServerOverrides::default())
    }

    /// Launches the app on `server`, and waits for its catalog.
    #[track_caller]
    pub(crate) fn open(env: &TestEnv, server: &str) -> Self {
        let mut tui = Self::launch(env, Some(server), ServerOverrides::default());
        tui.wait_for_catalog();
        tui
    }

    pub(crate) fn with_wide_screen(mut self) -> Self {
        self.size = WIDE_SIZE;
        self
    }

    /// Replaces the memory budget of results. Call this before the first input.
    pub(crate) fn with_result_budget(mut self, max_bytes: usize) -> Self {
        self.app = self.app.take().map(|app| app.with_result_budget(max_bytes));
        self
    }

    pub(crate) fn get_app(&self) -> &App {
        self.app.as_ref().unwrap()
    }

    /// Passes `text` to the app as the file that the external editor saved.
    pub(crate) fn simulate_editor_save(&mut self, text: &str) -> &mut Self {
        let _runtime_guard = self.runtime.enter();
        self.app.as_mut().unwrap().handle_editor_result(text.into());
        self
    }

    /// Sends `event` and renders a frame, since scrolling and click targets depend on the last one.
    pub(crate) fn send_event(&mut self, event: Event) -> &mut Self {
        let _runtime_guard = self.runtime.enter();
        let app = self.app.as_mut().unwrap();
        app.enqueue_input(event);
        self.terminal_requests.extend(app.take_terminal_requests());
        self.render_buffer();
        self
    }

    /// Sends the keys of `script`. [`parse_key_script`] describes its syntax.
    pub(crate) fn send_keys(&mut self, script: &str) -> &mut Self {
        for key in parse_key_script(script) {
            self.key_press_count += 1;
            self.send_event(Event::Key(key));
        }
        self
    }

    pub(crate) fn send_mouse_event(
        &mut self,
        kind: MouseEventKind,
        column: u16,
        row: u16,
    ) -> &mut Self {
        self.send_event(Event::Mouse(MouseEvent {
            kind,
            column,
            row,
            modifiers: KeyModifiers::NONE,
        }))
    }

    pub(crate) fn send_click(&mut self, column: u16, row: u16) -> &mut Self {
        self.send_mouse_event(MouseEventKind::Down(MouseButton::Left), column, row)
    }

    pub(crate) fn paste_text(&mut self, text: &str) -> &mut Self {
        self.send_event(Event::Paste(text.into()))
    }

    /// Opens the form of tool `name`, whichever pane has the focus.
    pub(crate) fn open_tool(&mut self, name: &str) -> &mut Self {
        self.send_keys("<esc>1/")
            .paste_text(name)
            .send_keys("<enter>")
    }

    /// Replaces the arguments in the form of tool `name`, and presses the run key.
    pub(crate) fn call_tool(&mut self, name: &str, arguments: impl Into<Value>) -> &mut Self {
        self.open_tool(name)
            .send_keys("<ctrl-x><ctrl-t><ctrl-g>")
            .simulate_editor_save(&arguments.into().to_string())
            .send_keys("<ctrl-t><ctrl-r>")
    }

    pub(crate) fn render_buffer(&self) -> Buffer {
        let (width, height) = self.size;
        let mut buffer = Buffer::empty(Rect::new(0, 0, width, height));
        self.get_app().render(&mut buffer);
        buffer
    }

    /// Returns the screen as lines without trailing spaces.
    pub(crate) fn get_text(&self) -> String {
        let buffer = self.render_buffer();
        let mut text = String::new();
        for cells in buffer.content.chunks(buffer.area.width.max(1).into()) {
            let mut column_index = 0;
            while let Some(cell) = cells.get(column_index) {
                text.push_str(cell.symbol());
                // A wide character covers the cells that follow it.
                column_index += cell.symbol().width().max(1);
            }
            text.truncate(text.trim_end_matches(' ').len());
            text.push('\n');
        }
        text
    }

    /// Returns the screen without the duration in a call's title, which varies between runs.
    pub(crate) fn get_snapshot_text(&self) -> String {
        let title_pattern = Regex::new(r"(?m) [0-9.]+ m?s ·(.*?)[━─]*([┓╮])$").unwrap();
        let remove_duration = |captures: &Captures<'_>| {
            let (matched_text, [title_suffix, corner]) = captures.extract();
            let border = if corner == "┓" { "━" } else { "─" };
            let border_width = matched_text.width() - title_suffix.width() - corner.width();
            format!("{title_suffix}{}{corner}", border.repeat(border_width))
        };
        title_pattern
            .replace_all(&self.get_text(), remove_duration)
            .into_owned()
    }

    /// Applies the app's next update, if one arrives within `timeout`.
    pub(crate) fn process_events(&mut self, timeout: Duration) {
        let app = self.app.as_mut().unwrap();
        self.runtime.block_on(async {
            let _ = tokio::time::timeout(timeout, app.wait_for_update()).await;
        });
        self.terminal_requests.extend(app.take_terminal_requests());
    }

    /// Processes events for `duration`. This precedes an assertion that something did not happen.
    pub(crate) fn process_events_for(&mut self, duration: Duration) -> &mut Self {
        let deadline = Instant::now() + duration;
        while let Some(timeout) = deadline.checked_duration_since(Instant::now()) {
            self.process_events(timeout);
        }
        self
    }

    /// Processes events until `condition` is true. Panics with the screen after [`TIMEOUT`].
    #[track_caller]
    pub(crate) fn wait_until(
        &mut self,
        description: &str,
        mut condition: impl FnMut(&Self) -> bool,
    ) -> &mut Self {
        let started_at = Instant::now();
        while !condition(self) {
            assert!(
                started_at.elapsed() < TIMEOUT,
                "timed out after {TIMEOUT:?} waiting for {description}:\n{}",
                self.get_text()
            );
            self.process_events(POLL_INTERVAL);
        }
        self
    }

    /// Waits until the app has handled every input event.
    #[track_caller]
    pub(crate) fn wait_for_input_queue(&mut self) -> &mut Self {
        self.wait_until("an empty input queue", |tui| {
            !tui.get_app().has_queued_input()
        })
    }

    /// Waits for the footer hint that the catalog pane shows once it has entries.
    #[track_caller]
    pub(crate) fn wait_for_catalog(&mut self) -> &mut Self {
        self.wait_for_text("Enter open")
    }

    #[track_caller]
    pub(crate) fn wait_for_text(&mut self, expected: &str) -> &mut Self {
        self.wait_until(&format!("{expected:?}"), |tui| {
            tui.get_text().contains(expected)
        })
    }

    #[track_caller]
    pub(crate) fn assert_text_absent(&mut self, unexpected: &str) -> &mut Self {
        let text = self.get_text();
        assert!(
            !text.contains(unexpected),
            "{unexpected:?} is on the screen:\n{text}"
        );
        self
    }

    pub(crate) fn get_terminal_requests(&self) -> &[TerminalRequest] {
        &self.terminal_requests
    }

    /// Iterates over the text of each copy, oldest first.
    pub(crate) fn iter_copied_texts(&self) -> impl Iterator<Item = &str> {
        self.terminal_requests
            .iter()
            .filter_map(|request| match request {
                TerminalRequest::Copy(text) => Some(text.as_str()),
                _ => None,
            })
    }

    /// Returns the text of the latest copy.
    #[track_caller]
    pub(crate) fn get_copied_text(&self) -> &str {
        self.iter_copied_texts().last().expect("nothing was copied")
    }
}

impl Drop for TuiHarness {
    fn drop(&mut self) {
        if let Some(app) = self.app.take() {
            self.runtime.block_on(app.close());
        }
    }
}
