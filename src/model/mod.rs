//! Data types and pure functions that every other module shares.

mod catalog;
pub mod identifier;
mod ids;
pub mod json;
pub mod redaction;
mod request;
pub mod result_path;
mod shared_error;
mod status;
mod sync;
pub mod text;
pub mod uri_template;
pub mod verbs;
mod wire_log;

pub use self::{
    catalog::{Catalog, CatalogEntry, ServerInfo, SideEffect, ToolAnnotations},
    ids::{CallId, RecordId, ServerId},
    json::{Json, JsonKind, JsonRef, SharedJson},
    request::{Request, RequestKind, ValueOrigin},
    shared_error::SharedError,
    status::{CallStatus, Progress},
    sync::lock_mutex,
    wire_log::{WireEntry, WireEntryKind, WireLog},
};
