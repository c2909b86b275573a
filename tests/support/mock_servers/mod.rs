//! The mock MCP server, its HTTP and stdio transports, and the mock services built on it.

mod catalog;
pub(crate) mod http;
mod http_server;
mod messages;
mod modem;
mod moderne;
mod server;
mod service;
pub(crate) mod stdio;
mod tool;

pub(crate) use self::{
    http::write_event,
    http_server::{HttpRequest, HttpResponse, HttpServer},
    messages::{
        build_notification, build_request, build_rpc_error, build_structured_result,
        build_text_result, build_tool,
    },
    modem::Modem,
    moderne::{Layout, Moderne},
    server::Revision,
    service::InjectedFault,
    stdio::{StdioResponse, StdioTransport},
};

/// The mock server, over HTTP unless `T` is [`StdioTransport`].
pub(crate) type MockServer<T = http::HttpTransport> = server::MockServer<T>;
