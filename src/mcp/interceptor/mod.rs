//! The layer between a transport and rmcp. It sends `params` verbatim, and delivers each response
//! verbatim to the request that waits for it.

mod incoming;
mod outgoing;
mod response;
mod state;

pub(super) use self::{
    outgoing::get_request_id,
    state::{FrameInterceptor, ResponseChannel, TransportKind},
};
