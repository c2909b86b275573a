//! The components that open above the panes.
//!
//! To add one, implement `Component` and `OverlayContent`, and pass it to `App::open_overlay`.

mod dialog;
mod form;
mod picker;
mod prompt;
mod result;
mod stack;

pub(super) use self::{
    dialog::Dialog,
    form::FormOverlay,
    picker::{Picker, PickerItem},
    prompt::TextPrompt,
    result::ResultOverlay,
    stack::{Overlay, OverlayKind, OverlayStack},
};
