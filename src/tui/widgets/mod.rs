//! The building blocks of panes and overlays.

mod cursor;
mod editor;
mod geometry;
mod markdown;
mod render_context;
mod text_view;

pub(super) use self::{
    cursor::{Direction, ListCursor},
    editor::{EchoMode, TextEditor},
    geometry::{clamp_to_u16, find_first_visible, shrink_left, split_off_bottom, split_off_top},
    render_context::{FocusState, RenderContext, StyledText, measure_width},
    text_view::{TextPosition, TextView},
};
