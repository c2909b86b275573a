//! An open connection to a server.

mod catalog;
mod request;
mod server_requests;
mod session;

pub(super) use self::server_requests::ServerRequestHandler;
pub use self::{request::RequestOptions, session::Client};
