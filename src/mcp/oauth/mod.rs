//! OAuth sign-in, token renewal and sign-out. rmcp implements discovery and the token requests.

mod authorizer;
mod discovery;
mod error;
mod flow;
mod grant;
mod redirect;
mod revocation;

pub use self::{
    authorizer::Authorizer,
    error::OAuthError,
    flow::AuthorizationFlow,
    revocation::{RevocationError, SignOutOutcome},
};
