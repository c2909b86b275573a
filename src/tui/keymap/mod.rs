//! Maps keys to actions.

mod bindings;
mod chord;
mod reference;

pub(crate) use self::bindings::Keymap;
pub use self::{bindings::KeymapError, chord::KeyChord, reference::generate_key_reference};
