//! A borrowed JSON value, which is parsed only as far as it is read.

use std::{borrow::Cow, fmt, sync::Arc};

use super::{
    document::JsonDocument,
    scan::skip_unescaped_bytes,
    span::Span,
    unescape::{UNICODE_ESCAPE_BYTES, unescape_string},
    write::{format_compact, format_pretty},
};
use crate::model::result_path::find_descendant;

/// Indenting a larger value for display would cost too much time and memory.
const MAX_INDENTED_BYTES: usize = 4 << 20;
const DEBUG_PREVIEW_BYTES: usize = 200;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum JsonKind {
    Null,
    Bool,
    Number,
    String,
    Array,
    Object,
}

#[derive(Clone, Copy)]
pub struct JsonRef<'a> {
    document: &'a JsonDocument,
    span: Span,
}

impl JsonDocument {
    pub fn get_by_span(&self, span: Span) -> JsonRef<'_> {
        JsonRef {
            document: self,
            span,
        }
    }
}

impl<'a> JsonRef<'a> {
    pub fn get_span(self) -> Span {
        self.span
    }

    /// Returns the text of the value, exactly as it is in the document.
    pub fn get_source(self) -> &'a str {
        &self.document.get_text()[self.span.start as usize..self.span.end as usize]
    }

    pub fn get_kind(self) -> JsonKind {
        match self.document.get_text().as_bytes()[self.span.start as usize] {
            b'n' => JsonKind::Null,
            b't' | b'f' => JsonKind::Bool,
            b'"' => JsonKind::String,
            b'[' => JsonKind::Array,
            b'{' => JsonKind::Object,
            _ => JsonKind::Number,
        }
    }

    pub fn is_null(self) -> bool {
        self.get_kind() == JsonKind::Null
    }

    pub fn is_scalar(self) -> bool {
        !matches!(self.get_kind(), JsonKind::Array | JsonKind::Object)
    }

    pub fn as_bool(self) -> Option<bool> {
        self.get_source().parse().ok()
    }

    pub fn as_f64(self) -> Option<f64> {
        self.get_source().parse().ok()
    }

    pub fn as_u64(self) -> Option<u64> {
        self.get_source().parse().ok()
    }

    pub fn as_str(self) -> Option<Cow<'a, str>> {
        (self.get_kind() == JsonKind::String).then(|| unescape_string(self.get_unquoted_source()))
    }

    /// Returns the content of a string, or any other value as compact JSON.
    pub fn to_text(self) -> Cow<'a, str> {
        self.as_str().unwrap_or_else(|| self.to_compact_string())
    }

    pub fn to_compact_string(self) -> Cow<'a, str> {
        format_compact(self.get_source())
    }

    pub fn to_pretty_string(self) -> String {
        format_pretty(self.get_source())
    }

    /// Returns indented JSON, or the source of a very large value.
    pub fn to_display_text(self) -> Cow<'a, str> {
        if self.get_source().len() > MAX_INDENTED_BYTES {
            self.get_source().into()
        } else {
            self.to_pretty_string().into()
        }
    }

    /// Returns a prefix of [`Self::to_text`] of roughly `length` bytes or more. The cost depends on
    /// `length`, and not on the size of the value.
    pub fn get_preview(self, length: usize) -> Cow<'a, str> {
        // In the worst case, each byte of a string is an escape sequence.
        let max_source_length = length.saturating_mul(UNICODE_ESCAPE_BYTES);
        let truncate = |source: &'a str| &source[..source.floor_char_boundary(max_source_length)];
        match self.get_kind() {
            JsonKind::String => unescape_string(truncate(self.get_unquoted_source())),
            _ => format_compact(truncate(self.get_source())),
        }
    }

    pub fn get(self, key: &str) -> Option<Self> {
        self.iter_members()
            .find_map(|(name, value)| (name == key).then_some(value))
    }

    pub fn get_string(self, key: &str) -> Option<String> {
        self.get(key)?.as_str().map(Cow::into_owned)
    }

    pub fn get_bool(self, key: &str) -> Option<bool> {
        self.get(key)?.as_bool()
    }

    /// Returns an object's member by key, or an array's item by index.
    pub fn get_child(self, segment: &str) -> Option<Self> {
        match self.get_kind() {
            JsonKind::Array => self.iter_items().nth(segment.parse().ok()?),
            _ => self.get(segment),
        }
    }

    /// Follows a dotted path such as `rows.0.id`. The empty path is the value itself.
    pub fn get_path(self, path: &str) -> Option<Self> {
        find_descendant(self, path, Self::get_child)
    }

    /// Iterates over the items of an array. It is empty for any other value.
    pub fn iter_items(self) -> ItemIter<'a> {
        match self.get_kind() {
            JsonKind::Array => ItemIter::new(self),
            _ => ItemIter::new_empty(self),
        }
    }

    /// Returns the spans of [`Self::iter_items`], without a scan if the array is indexed.
    pub fn get_item_spans(self) -> Arc<[Span]> {
        self.document
            .get_indexed_items(self.span.start)
            .unwrap_or_else(|| self.iter_items().map(Self::get_span).collect())
    }

    /// Iterates over the members of an object, in order. It is empty for any other value.
    pub fn iter_members(self) -> MemberIter<'a> {
        MemberIter(match self.get_kind() {
            JsonKind::Object => ItemIter::new(self),
            _ => ItemIter::new_empty(self),
        })
    }

    /// Iterates over the items of an array, or alternately over the keys and values of an object.
    pub fn iter_children(self) -> ItemIter<'a> {
        if self.is_scalar() {
            ItemIter::new_empty(self)
        } else {
            ItemIter::new(self)
        }
    }

    fn get_unquoted_source(self) -> &'a str {
        let source = self.get_source();
        &source[1..source.len() - 1]
    }
}

impl fmt::Debug for JsonRef<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.get_preview(DEBUG_PREVIEW_BYTES))
    }
}

#[derive(Clone)]
pub struct ItemIter<'a> {
    parent: JsonRef<'a>,
    offset: usize,
}

impl<'a> ItemIter<'a> {
    /// `parent` must be an array or an object.
    #[inline(always)]
    fn new(parent: JsonRef<'a>) -> Self {
        Self {
            parent,
            offset: parent.span.start as usize + 1,
        }
    }

    #[inline(always)]
    fn new_empty(parent: JsonRef<'a>) -> Self {
        Self {
            parent,
            offset: parent.span.end as usize,
        }
    }

    /// Returns the offset of the next child, skipping separators and whitespace.
    #[inline(always)]
    fn find_next_offset(&self) -> Option<usize> {
        let bytes = self.parent.document.get_text().as_bytes();
        let mut offset = self.offset;
        while offset + 1 < self.parent.span.end as usize {
            if !matches!(bytes[offset], b',' | b':' | ..=b' ') {
                return Some(offset);
            }
            offset += 1;
        }
        None
    }
}

impl<'a> Iterator for ItemIter<'a> {
    type Item = JsonRef<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<JsonRef<'a>> {
        let document = self.parent.document;
        let start = self.find_next_offset()?;
        self.offset = document.find_value_end(start, self.parent.span);
        Some(JsonRef {
            document,
            span: Span::new(start, self.offset),
        })
    }
}

#[derive(Clone)]
pub struct MemberIter<'a>(ItemIter<'a>);

impl<'a> Iterator for MemberIter<'a> {
    type Item = (Cow<'a, str>, JsonRef<'a>);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let children = &mut self.0;
        let text = children.parent.document.get_text();
        let key_start = children.find_next_offset()? + 1;
        // Almost no key has an escape sequence. One scan both finds the end and confirms that.
        let key_end = skip_unescaped_bytes(text.as_bytes(), key_start);
        let key = if text.as_bytes()[key_end] == b'"' {
            children.offset = key_end + 1;
            Cow::Borrowed(&text[key_start..key_end])
        } else {
            unescape_string(children.next()?.get_unquoted_source())
        };
        Some((key, children.next()?))
    }
}
