//! The state of the whole UI, and the routing of input, events and messages.
//!
//! | File | Job |
//! |---|---|
//! | `state` | [`App`], and the operations that every feature uses |
//! | `focus` | Finds the focused component, and the selected call, form and result |
//! | `lifecycle` | Start, the update loop and shutdown |
//! | `input` | Terminal events to components |
//! | `dispatch` | Actions, effects and messages to features |
//! | `engine_events` | Engine events to state and features |
//! | `visible_panes` | Creates the panes on screen, and loads their data |
//! | `render` | Draws a frame |
//!
//! Features import only `state`, so the other files can import features without a cycle.

mod dispatch;
mod engine_events;
mod focus;
mod input;
mod interaction_queue;
mod lifecycle;
mod render;
pub(super) mod state;
mod status;
mod visible_panes;

pub use self::{
    lifecycle::{LaunchOptions, WorkbenchError},
    state::{App, TerminalRequest},
};
