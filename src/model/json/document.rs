//! Validated JSON text, with an index of its long values so that a reader can skip them.

use std::sync::Arc;

use serde::de::IgnoredAny;

use super::{
    error::JsonError,
    scan::{self, MIN_INDEXED_BYTES, ScanError, SpanIndex, find_string_end},
    span::{Span, narrow_offset},
};

pub struct JsonDocument {
    text: String,
    root: Span,
    index: SpanIndex,
}

impl JsonDocument {
    /// Validates and indexes `text`, ignoring a byte order mark. An error returns `text`.
    pub fn parse(text: String) -> Result<Arc<Self>, (JsonError, String)> {
        if u32::try_from(text.len()).is_err() {
            return Err((JsonError::TooLarge, text));
        }
        let content = text.trim_start_matches('\u{feff}');
        let content_offset = text.len() - content.len();
        let root_start = text.len() - content.trim_ascii_start().len();
        let root = Span::new(root_start, root_start + content.trim_ascii().len());
        match scan::build_index(text.as_bytes(), content_offset) {
            Ok(index) => Ok(Arc::new(Self { text, root, index })),
            Err(ScanError::TooDeep) => Err((JsonError::TooDeep, text)),
            Err(ScanError::Syntax) => {
                // The scanner records no details, so serde_json provides the message and position.
                let message = serde_json::from_str::<IgnoredAny>(content)
                    .err()
                    .map_or_default(|error| error.to_string());
                Err((JsonError::Syntax(message), text))
            }
        }
    }

    pub(super) fn get_text(&self) -> &str {
        &self.text
    }

    pub(super) fn get_root_span(&self) -> Span {
        self.root
    }

    /// Returns the spans of the items of the array at the offset `start`, if it is indexed.
    pub(super) fn get_indexed_items(&self, start: u32) -> Option<Arc<[Span]>> {
        let arrays = &self.index.long_arrays;
        let index = arrays
            .binary_search_by_key(&start, |array| array.start)
            .ok()?;
        Some(arrays[index].item_spans.clone())
    }

    /// Returns the end offset of the value at the offset `start` in the container `parent`.
    #[inline(always)]
    pub(super) fn find_value_end(&self, start: usize, parent: Span) -> usize {
        let bytes = self.text.as_bytes();
        match bytes[start] {
            b'"' if parent.end as usize - start < MIN_INDEXED_BYTES => {
                find_string_end(bytes, start)
            }
            b'"' | b'[' | b'{' => self.find_delimited_value_end(start, parent),
            _ => {
                let length = bytes[start..]
                    .iter()
                    .take_while(|byte| !matches!(byte, b',' | b']' | b'}' | ..=b' '))
                    .count();
                start + length
            }
        }
    }

    /// Finds the end of a string, an array or an object: in the index, or else by scanning.
    fn find_delimited_value_end(&self, start: usize, parent: Span) -> usize {
        let long_values = &self.index.long_values;
        if parent.end as usize - start >= MIN_INDEXED_BYTES
            && let Ok(index) =
                long_values.binary_search_by_key(&narrow_offset(start), |span| span.start)
        {
            return long_values[index].end as usize;
        }
        let bytes = self.text.as_bytes();
        let mut offset = start;
        let mut depth = 0;
        loop {
            match bytes[offset] {
                b'"' => offset = find_string_end(bytes, offset) - 1,
                b'[' | b'{' => depth += 1,
                b']' | b'}' => depth -= 1,
                _ => {}
            }
            offset += 1;
            if depth == 0 {
                return offset;
            }
        }
    }
}
