//! The terminal user interface.
//!
//! Data flows in one direction:
//!
//! 1. `runtime` reads terminal events, and passes them to the [`App`].
//! 2. `app` maps a key to an `Action`, and sends it to the focused `Component`: one of the `panes`
//!    or `overlays`.
//! 3. The component updates its own state, and returns an `Effect` for everything else.
//! 4. Effects, and actions that the component ignored, start one of the `features`. A feature may
//!    open an overlay or spawn one of the `tasks`. Both continue it later with a `Message`.
//! 5. `runtime` renders the next frame.

mod action;
mod app;
mod component;
mod effect;
mod features;
mod input_queue;
mod keymap;
mod layout;
mod message;
mod overlays;
mod panes;
mod runtime;
mod server_view;
mod tasks;
mod terminal;
mod theme;
mod widgets;

pub use app::{App, LaunchOptions, TerminalRequest, WorkbenchError};
pub use keymap::{KeyChord, generate_key_reference};
pub use runtime::run_workbench;
