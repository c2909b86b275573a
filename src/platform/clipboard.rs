//! Copies text to the system clipboard, or through the terminal with OSC 52.

use std::io::{self, Write};

use crossterm::clipboard::CopyToClipboard;

/// Terminals silently drop a long OSC 52 sequence, some from 100,000 bytes of base64 on.
const MAX_RELIABLE_OSC52_BYTES: usize = 74_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ClipboardBackend {
    /// The clipboard of this machine's display, with OSC 52 as the fallback.
    System,
    /// OSC 52 only, for a user whose display is on another machine.
    Terminal,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CopyOutcome {
    Complete,
    MayBeTruncated,
}

pub struct Clipboard {
    backend: ClipboardBackend,
    /// Retained, because on X11 the copied text is available only while this handle exists.
    handle: Option<arboard::Clipboard>,
}

impl Clipboard {
    pub fn new(backend: ClipboardBackend) -> Self {
        Self {
            backend,
            handle: None,
        }
    }

    pub fn copy_text(&mut self, text: &str, terminal: &mut impl Write) -> io::Result<CopyOutcome> {
        if self.backend == ClipboardBackend::System && self.handle.is_none() {
            self.handle = arboard::Clipboard::new().ok();
        }
        if let Some(handle) = &mut self.handle
            && handle.set_text(text).is_ok()
        {
            return Ok(CopyOutcome::Complete);
        }
        crossterm::execute!(terminal, CopyToClipboard::to_clipboard_from(text))?;
        Ok(if text.len() <= MAX_RELIABLE_OSC52_BYTES {
            CopyOutcome::Complete
        } else {
            CopyOutcome::MayBeTruncated
        })
    }
}
