//! Connects ratatui to standard output. The terminal modes are set by `platform`.

use std::io::{self, BufWriter, Stdout};

use ratatui::{backend::CrosstermBackend, buffer::Buffer};

use crate::platform;

/// Large enough that a typical frame is a single write.
const OUTPUT_BUFFER_BYTES: usize = 64 << 10;

pub(super) type Terminal = ratatui::Terminal<CrosstermBackend<BufWriter<Stdout>>>;

/// Enters full-screen mode, and returns a terminal whose first frame redraws the entire screen.
pub(super) fn enter_terminal() -> io::Result<Terminal> {
    platform::enter_full_screen()?;
    let writer = BufWriter::with_capacity(OUTPUT_BUFFER_BYTES, io::stdout());
    Terminal::new(CrosstermBackend::new(writer))
}

/// Draws one frame, unless a panic on another thread has already restored the terminal.
pub(super) fn draw_frame(
    terminal: &mut Terminal,
    render: impl FnOnce(&mut Buffer),
) -> io::Result<()> {
    platform::draw_if_full_screen(|| {
        terminal.draw(|frame| render(frame.buffer_mut()))?;
        Ok(())
    })
}
