//! The form pane: a [`Form`](crate::form::Form) with a focused field, or its arguments as JSON.

mod actions;
mod arguments;
mod draft;
mod help;
mod json_editor;
mod layout;
mod pane;
mod render;
mod text_input;
mod value_text;

pub(crate) use self::pane::{FormMetadata, FormPane};
