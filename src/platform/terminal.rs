//! The standard streams and the modes of the terminal.

use std::{
    fs::File,
    io::{self, IsTerminal, Write},
    os::fd::AsFd,
    panic,
    sync::atomic::{AtomicBool, Ordering},
};

use crossterm::{
    cursor,
    event::{
        DisableBracketedPaste, EnableBracketedPaste, KeyboardEnhancementFlags,
        PopKeyboardEnhancementFlags, PushKeyboardEnhancementFlags,
    },
    execute,
    style::Print,
    terminal::{
        Clear, ClearType, EnterAlternateScreen, LeaveAlternateScreen, disable_raw_mode,
        enable_raw_mode,
    },
};
use rustix::termios::{self, LocalModes, OptionalActions, Termios};

/// Reports only buttons and the wheel. Motion reports would wake an idle process.
const ENABLE_MOUSE_SEQUENCE: &str = "\x1b[?1000h\x1b[?1006h";
const DISABLE_MOUSE_SEQUENCE: &str = "\x1b[?1006l\x1b[?1000l";

static IS_FULL_SCREEN: AtomicBool = AtomicBool::new(false);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum StandardStream {
    Stdin,
    Stdout,
    Stderr,
}

impl StandardStream {
    pub fn is_terminal(self) -> bool {
        match self {
            Self::Stdin => io::stdin().is_terminal(),
            Self::Stdout => io::stdout().is_terminal(),
            Self::Stderr => io::stderr().is_terminal(),
        }
    }
}

/// Returns stdout without its line buffer, which searches every write for a line break. If stdout
/// is closed, the output is discarded.
pub fn open_unbuffered_stdout() -> Box<dyn Write + Send> {
    match io::stdout().as_fd().try_clone_to_owned() {
        Ok(descriptor) => Box::new(File::from(descriptor)),
        Err(_) => Box::new(io::sink()),
    }
}

/// Enables raw mode, the alternate screen, bracketed paste and mouse reports.
pub fn enter_full_screen() -> io::Result<()> {
    enable_raw_mode()?;
    IS_FULL_SCREEN.store(true, Ordering::SeqCst);
    // The flag distinguishes Ctrl+Enter from Enter. A terminal without support ignores it, so it is
    // sent without a query, whose reply would have to be awaited.
    execute!(
        io::stdout(),
        EnterAlternateScreen,
        Clear(ClearType::All),
        EnableBracketedPaste,
        Print(ENABLE_MOUSE_SEQUENCE),
        PushKeyboardEnhancementFlags(KeyboardEnhancementFlags::DISAMBIGUATE_ESCAPE_CODES)
    )
}

/// Calls `draw` with stdout locked, unless a panic on another thread has restored the terminal.
pub fn draw_if_full_screen(draw: impl FnOnce() -> io::Result<()>) -> io::Result<()> {
    let _stdout_lock = io::stdout().lock();
    if IS_FULL_SCREEN.load(Ordering::SeqCst) {
        draw()?;
    }
    Ok(())
}

/// Reverts [`enter_full_screen`]. Does nothing if the terminal is already restored.
pub fn restore_terminal() {
    let mut stdout = io::stdout().lock();
    if IS_FULL_SCREEN.swap(false, Ordering::SeqCst) {
        let _ = execute!(
            stdout,
            PopKeyboardEnhancementFlags,
            Print(DISABLE_MOUSE_SEQUENCE),
            DisableBracketedPaste,
            LeaveAlternateScreen,
            cursor::Show
        );
        let _ = disable_raw_mode();
    }
}

/// Installs a panic hook that restores the terminal and calls `callback` before the panic message
/// is printed.
pub fn restore_terminal_on_panic(callback: impl Fn() + Send + Sync + 'static) {
    let previous_hook = panic::take_hook();
    panic::set_hook(Box::new(move |info| {
        restore_terminal();
        callback();
        previous_hook(info);
    }));
}

/// Disables the echo of typed characters on stdin until it is dropped.
///
/// It is separate from the read, so that a cancelled password prompt also restores the echo.
pub struct EchoGuard {
    /// `None` if stdin is not a terminal.
    previous_settings: Option<Termios>,
}

impl EchoGuard {
    pub fn disable_echo() -> Self {
        let previous_settings = termios::tcgetattr(io::stdin()).ok();
        if let Some(mut settings) = previous_settings.clone() {
            settings.local_modes.remove(LocalModes::ECHO);
            settings.local_modes.insert(LocalModes::ECHONL);
            let _ = termios::tcsetattr(io::stdin(), OptionalActions::Now, &settings);
        }
        Self { previous_settings }
    }
}

impl Drop for EchoGuard {
    fn drop(&mut self) {
        if let Some(settings) = &self.previous_settings {
            let _ = termios::tcsetattr(io::stdin(), OptionalActions::Now, settings);
        }
    }
}
