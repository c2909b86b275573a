//! The protocol client. rmcp implements the lifecycle, sessions and OAuth; this module implements
//! the transports, so that arguments and results never pass through rmcp's typed model.
//!
//! A [`Connector`] opens a transport and returns a [`Client`]. Every frame passes through a
//! `FrameInterceptor`, which logs it, delivers a response verbatim to the waiting request, and
//! gives rmcp a minimal message in its place.

mod client;
mod connect;
mod context;
mod error;
mod interceptor;
mod oauth;
mod param_headers;
mod protocol;
mod rmcp_messages;
mod rpc_error;
mod transport;

pub use self::{
    client::{Client, RequestOptions},
    connect::{Connector, NegotiationCache},
    context::{ClientContext, ClientDelegate, ClientEvent, DelegateError},
    error::{AuthorizationKind, RequestError},
    oauth::{AuthorizationFlow, Authorizer, OAuthError, RevocationError, SignOutOutcome},
    protocol::MAX_MESSAGE_BYTES,
    rpc_error::parse_rpc_error,
};
