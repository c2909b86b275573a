//! The position of a value in a document.

/// A byte range in a [`JsonDocument`](super::JsonDocument).
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub(super) fn new(start: usize, end: usize) -> Self {
        Self {
            start: narrow_offset(start),
            end: narrow_offset(end),
        }
    }
}

#[expect(
    clippy::cast_possible_truncation,
    reason = "a document is smaller than 4 GiB"
)]
#[inline(always)]
pub(super) fn narrow_offset(offset: usize) -> u32 {
    offset as u32
}
