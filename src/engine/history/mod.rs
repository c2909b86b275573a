//! Records calls and preferences in the store, and loads them again.

mod error;
mod export;
mod loading;
mod preferences;
mod queries;
mod recording;

pub use self::{
    error::HistoryError,
    export::summarize_call,
    preferences::{Draft, ServerPreferences},
};
