//! One response, verbatim, with the data and the tables that were found in it.

use std::{borrow::Cow, ops::Range, sync::Arc};

use super::{
    content::ContentBlock,
    options::{ContentKind, PageLayout, ParseNotice, TextFormat},
};
use crate::{
    model::{Json, JsonRef, SharedJson, identifier, json::Span, redaction::Confidential},
    table::{RowSet, TableSource},
};

/// A longer field is not offered as an argument value.
const MAX_FIELD_VALUE_BYTES: usize = 4096;
const MAX_LAYOUT_COLUMNS: usize = 32;

#[derive(Debug, Clone)]
pub struct RemovedRows {
    pub indexes: Vec<usize>,
    pub original_row_count: usize,
}

#[derive(Debug)]
pub struct Page {
    /// The result, byte for byte.
    pub result: SharedJson,
    pub is_error: bool,
    pub blocks: Vec<ContentBlock>,
    /// The structured content, or else the value that the text encodes in JSON, YAML and the like.
    pub data: Option<SharedJson>,
    /// The detected tables, most likely first.
    pub tables: Vec<Arc<RowSet>>,
    /// The JSON objects that enclose the first table, outermost first.
    pub ancestors: Vec<SharedJson>,
    /// The values beside the first table, by dotted name.
    pub fields: Vec<(String, SharedJson)>,
    /// All text that is outside the rows and the data, in order.
    pub surrounding_text: String,
    pub content_kind: ContentKind,
    /// The format that the text was parsed as. `None` for plain JSON and for unparsed text.
    pub format: Option<TextFormat>,
    pub notices: Vec<ParseNotice>,
    /// What [`Self::remove_rows`] removed, so that it can be repeated after a change of format.
    pub removed_rows: Option<RemovedRows>,
    /// Text that is shown in place of the blocks.
    pub text_override: Option<String>,
    /// The page as received, if this one is its redacted copy. History does not store it.
    pub original: Option<Confidential<Arc<Page>>>,
}

impl Page {
    /// Creates a page with its blocks and structured content, and nothing detected.
    pub(super) fn new(result: SharedJson) -> Self {
        Self {
            is_error: result.as_json_ref().get_bool("isError") == Some(true),
            blocks: ContentBlock::parse_all(&result),
            data: find_structured_content(result.as_json_ref())
                .map(|data| result.share_value(data)),
            tables: Vec::new(),
            ancestors: Vec::new(),
            fields: Vec::new(),
            surrounding_text: String::new(),
            content_kind: ContentKind::Text,
            format: None,
            notices: Vec::new(),
            removed_rows: None,
            text_override: None,
            original: None,
            result,
        }
    }

    /// Replaces the detected tables with `rows`, which the caller parsed from the text.
    pub fn set_rows(&mut self, rows: RowSet, surrounding_text: String) {
        self.tables = vec![Arc::new(rows)];
        self.surrounding_text = surrounding_text;
        self.content_kind = ContentKind::Table;
        self.format = None;
        self.notices.clear();
    }

    /// Removes rows of the first table, such as those that repeat the previous page. Call it once.
    pub fn remove_rows(&mut self, sorted_row_indexes: &[usize]) {
        if let Some(rows) = self.tables.first_mut()
            && !sorted_row_indexes.is_empty()
        {
            self.removed_rows = Some(RemovedRows {
                indexes: sorted_row_indexes.to_vec(),
                original_row_count: rows.len(),
            });
            Arc::make_mut(rows).remove_rows(sorted_row_indexes);
        }
    }

    /// Returns the first table, if the page is mainly a table.
    pub fn get_primary_rows(&self) -> Option<&RowSet> {
        let rows = self.tables.first()?;
        (self.content_kind == ContentKind::Table).then_some(rows)
    }

    pub fn get_row_count(&self) -> Option<usize> {
        self.get_primary_rows().map(RowSet::len)
    }

    /// Returns the layout to parse the next pages with, if the page is mainly a table.
    pub fn get_layout(&self) -> Option<PageLayout> {
        let rows = self
            .get_primary_rows()
            .filter(|rows| rows.source == TableSource::Content)?;
        Some(PageLayout {
            format: self.format,
            table_name: rows.name.clone(),
            columns: rows
                .columns
                .iter()
                .take(MAX_LAYOUT_COLUMNS)
                .cloned()
                .collect(),
        })
    }

    /// Returns the page as received. Values that are sent to a server come from here.
    pub fn get_original(self: &Arc<Self>) -> &Arc<Self> {
        self.original.as_ref().map_or(self, |original| &original.0)
    }

    pub fn get_structured_content(&self) -> Option<JsonRef<'_>> {
        find_structured_content(self.result.as_json_ref())
    }

    /// Returns all blocks as one text. Without blocks, that is the data.
    pub fn to_text(&self) -> Cow<'_, str> {
        if let Some(text) = &self.text_override {
            return text.into();
        }
        match &self.blocks[..] {
            [] => self
                .data
                .as_ref()
                .map_or_default(|data| data.as_json_ref().to_display_text()),
            [block] => block.to_text(),
            blocks => {
                let texts: Vec<Cow<str>> = blocks.iter().map(ContentBlock::to_text).collect();
                texts.join("\n").into()
            }
        }
    }

    /// Returns the data as compact JSON below any surrounding text, or else the text.
    pub fn to_compact_text(&self) -> String {
        let Some(data) = &self.data else {
            return self.to_text().into();
        };
        let json = data.as_json_ref().to_compact_string();
        if self.surrounding_text.is_empty() {
            json.into()
        } else {
            format!("{}\n{json}", self.surrounding_text)
        }
    }

    /// Returns the value at a dotted path in the data.
    pub fn get_path(&self, path: &str) -> Option<JsonRef<'_>> {
        self.data.as_ref()?.as_json_ref().get_path(path)
    }

    /// Finds the field whose last path segment normalizes to the earliest of `normalized_names`.
    pub fn find_field(&self, normalized_names: &[&str]) -> Option<(&str, JsonRef<'_>)> {
        for expected_name in normalized_names {
            for (name, value) in &self.fields {
                let last_segment = name.rsplit('.').next().unwrap_or(name);
                if identifier::normalize_name(last_segment) == *expected_name {
                    return Some((name, value.as_json_ref()));
                }
            }
        }
        None
    }

    /// Returns the scalar fields as an object, for filling the arguments of other calls.
    pub fn get_field_values(&self) -> Json {
        let members = self
            .fields
            .iter()
            .map(|(name, value)| (name, value.as_json_ref()))
            .filter(|(_, value)| {
                value.is_scalar() && value.get_source().len() < MAX_FIELD_VALUE_BYTES
            })
            .map(|(name, value)| (name.clone(), value.into()));
        Json::Object(members.collect())
    }

    /// Estimates the heap memory that the page keeps alive, in bytes.
    ///
    /// Rows that were parsed out of a string live in a second document, which is counted too.
    pub fn get_memory_size(&self) -> usize {
        let mut size = size_of::<Self>()
            + self.blocks.len() * size_of::<ContentBlock>()
            + self.surrounding_text.len()
            + self.text_override.as_ref().map_or(0, String::len)
            + self
                .original
                .as_ref()
                .map_or(0, |page| page.0.get_memory_size());
        let arrays = self.tables.iter().map(|rows| rows.get_array());
        let values = [&self.result]
            .into_iter()
            .chain(&self.data)
            .chain(&self.ancestors)
            .chain(arrays);
        let mut counted_ranges: Vec<Range<*const u8>> = Vec::new();
        for value in values {
            let source = value.as_json_ref().get_source().as_bytes();
            if !counted_ranges
                .iter()
                .any(|range| range.contains(&source.as_ptr()))
            {
                counted_ranges.push(source.as_ptr_range());
                size += source.len();
            }
        }
        for rows in &self.tables {
            // A column name is stored in the row set, its column tree and the joined table.
            const BYTES_PER_COLUMN: usize = 400;
            size += rows.len() * size_of::<Span>() + rows.columns.len() * BYTES_PER_COLUMN;
        }
        size + self.fields.len() * size_of::<(String, SharedJson)>()
    }
}

fn find_structured_content(result: JsonRef<'_>) -> Option<JsonRef<'_>> {
    result
        .get("structuredContent")
        .filter(|data| !data.is_null())
}
