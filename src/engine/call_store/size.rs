//! Estimates the heap memory of calls and pages, without reading their rows.

use crate::{
    engine::call::CallState,
    model::{Json, Request},
    result::Page,
};

/// The allocator's header and rounding, for one small allocation.
const ALLOCATION_BYTES: usize = 32;
/// A call's map entries, and the front end's state for it.
const CALL_OVERHEAD_BYTES: usize = 512;
/// The small allocations of a page: its documents, row sets, field names and table segments.
const PAGE_OVERHEAD_BYTES: usize = 1024;

pub(super) fn estimate_state_bytes(state: &CallState) -> usize {
    let detail = &state.detail;
    let original_request = state.original_request.as_ref().map(|original| &original.0);
    let request_bytes: usize = [
        Some(&state.request),
        original_request,
        detail.next_page.as_ref(),
    ]
    .into_iter()
    .flatten()
    .map(estimate_request_bytes)
    .sum();
    let message_bytes: usize = detail
        .reason
        .iter()
        .chain(&detail.inference_note)
        .chain(&detail.incomplete_reasons)
        .chain(&detail.notices)
        .map(|message| ALLOCATION_BYTES + message.len())
        .sum();
    let state_bytes = size_of::<CallState>() + request_bytes + message_bytes;
    // The engine retains a copy of a resumable call's state.
    let copy_count = if state.is_resumable() { 2 } else { 1 };
    let initial_response_bytes = state
        .initial_response
        .as_deref()
        .map_or(0, estimate_page_bytes);
    CALL_OVERHEAD_BYTES + state_bytes * copy_count + initial_response_bytes
}

fn estimate_request_bytes(request: &Request) -> usize {
    let mut byte_count = ALLOCATION_BYTES + request.name.len();
    request.arguments.visit_scalars(&mut |_, value| {
        byte_count += size_of::<(String, Json)>() + 2 * ALLOCATION_BYTES;
        if let Json::String(text) = value {
            byte_count += text.len();
        }
    });
    byte_count
}

pub(super) fn estimate_page_bytes(page: &Page) -> usize {
    PAGE_OVERHEAD_BYTES + page.get_memory_size()
}
