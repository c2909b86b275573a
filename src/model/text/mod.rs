//! Text for display: sanitizing, layout in terminal cells, and formatting of counts and times.

mod format;
mod layout;
mod sanitize;

pub use self::{
    format::{
        format_bytes, format_count, format_duration, format_error_chain, format_local_time,
        format_number,
    },
    layout::{
        RowBreak, TAB_EXPANSION, TextAlignment, find_row_break, get_display_width, pad_to_width,
        truncate_to_width, wrap_text,
    },
    sanitize::{sanitize_line, sanitize_text},
};
