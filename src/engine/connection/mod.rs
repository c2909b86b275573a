//! The connection to one server. It connects on first use, and again after the session ends.

mod auth;
mod catalog;
mod completion;
mod error;
mod inputs;
mod interaction;
mod lifecycle;
mod requests;
mod server_handler;
mod state;
mod subscriptions;
mod trust;

pub use self::{
    error::{ConnectError, SignInError, SubscriptionError},
    state::Connection,
};
pub(super) use self::{inputs::build_input_key, requests::ResendPolicy};
