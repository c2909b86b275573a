//! All pages of a call, with their rows joined into tables.

use std::sync::Arc;

use super::{
    content::{ContentBlock, MediaContent},
    options::{ContentKind, PageLayout, ParseNotice, ParseOptions, TextFormat},
    page::Page,
};
use crate::{
    model::{CallStatus, Json, SharedJson, identifier, redaction::Confidential},
    table::{RowSet, Table, TableBuilder, TableSource},
};

/// The number of pages that are checked for a table. The first ones may be empty.
const MAX_INSPECTED_PAGES: usize = 50;
/// Words in the name of a field that is only needed to request another page.
const CONTINUATION_WORDS: [&str; 5] = ["cursor", "next", "more", "continuation", "scroll"];
/// Words in the name of a field that describes one page, even if every page has the same value.
const PAGE_SIZE_WORDS: [&str; 7] = [
    "count", "returned", "size", "length", "row", "total", "shown",
];

#[derive(Debug, Clone, Default)]
pub struct CallResult {
    pub pages: Vec<Arc<Page>>,
    /// The tables of all pages, most likely first.
    pub tables: Vec<Table>,
}

impl CallResult {
    /// Wraps this program's own rows, without detection.
    pub fn from_builder(builder: TableBuilder) -> Self {
        match builder.build() {
            Ok(rows) => Self::from_row_set(rows),
            Err(error) => Self::from_value(format!("cannot build the table: {error}").into()),
        }
    }

    /// Wraps this program's own rows, each an object or a scalar, without detection.
    pub fn from_rows(rows: impl IntoIterator<Item = Json>) -> Self {
        let mut builder = TableBuilder::new("", TableSource::Internal);
        for row in rows {
            builder.push_value(&row);
        }
        Self::from_builder(builder)
    }

    fn from_row_set(rows: RowSet) -> Self {
        let source = rows.get_array().as_json_ref().get_source();
        let result = SharedJson::parse(format!(r#"{{"structuredContent":{source}}}"#));
        let mut page = Page::new(result.unwrap_or_else(|_| Json::default().to_shared()));
        page.set_rows(rows, String::new());
        Self::from_page(page)
    }

    pub fn from_page(page: Page) -> Self {
        Self::from_iter([Arc::new(page)])
    }

    /// Detects the tables in `data`, as in a server's structured content.
    pub fn from_json(data: Json) -> Self {
        Self::from_parts(None, Some(data), None)
    }

    /// Wraps this program's own document. `data` is shown in the tree view.
    pub fn from_markdown(markdown: String, data: Option<Json>) -> Self {
        Self::from_parts(Some(markdown), data, Some(ContentKind::Markdown))
    }

    /// Wraps one value: a string as text, an array as rows, and anything else as a tree.
    pub fn from_value(value: Json) -> Self {
        match value {
            Json::String(text) => Self::from_parts(Some(text), None, None),
            Json::Array(items) => Self::from_rows(items),
            _ => Self::from_parts(None, Some(value), Some(ContentKind::Data)),
        }
    }

    fn from_parts(
        text: Option<String>,
        data: Option<Json>,
        content_kind: Option<ContentKind>,
    ) -> Self {
        let mut result = Json::default();
        if let Some(text) = text {
            let block = Json::from_members([("text", text.into())]);
            result.set("content", Json::Array(vec![block]));
        }
        if let Some(data) = data {
            result.set("structuredContent", data);
        }
        let options = ParseOptions {
            content_kind,
            ..ParseOptions::default()
        };
        Self::from_page(Page::parse(result.to_shared(), &options))
    }

    /// Returns the result as received, if a page is redacted and its original is still in memory.
    pub fn to_original(&self) -> Option<Self> {
        let has_original = self.pages.iter().any(|page| page.original.is_some());
        has_original.then(|| self.pages.iter().map(Page::get_original).cloned().collect())
    }

    /// Parses every page again as `format`, or with detection if that is `None`.
    #[must_use]
    pub fn reparse(&self, format: Option<TextFormat>, tool_name: &str) -> Self {
        let mut result = Self::default();
        let mut layout: Option<PageLayout> = None;
        for page in &self.pages {
            let options = ParseOptions {
                content_kind: None,
                format,
                tool_name,
                layout: layout.as_ref(),
            };
            let page = reparse_page(page, &options);
            layout = layout.or_else(|| page.get_layout());
            result.push_page(Arc::new(page));
        }
        result
    }

    /// Returns the size of the pages as received.
    pub fn get_byte_count(&self) -> usize {
        self.pages
            .iter()
            .map(|page| page.result.as_json_ref().get_source().len())
            .sum()
    }

    /// Estimates the heap memory that the result keeps alive, in bytes.
    pub fn get_memory_size(&self) -> usize {
        self.pages.iter().map(|page| page.get_memory_size()).sum()
    }

    /// Iterates over the images, audio and files of the first page.
    pub fn iter_attachments(&self) -> impl Iterator<Item = &MediaContent> {
        let blocks = self.pages.iter().take(1).flat_map(|page| &page.blocks);
        blocks.filter_map(|block| match block {
            ContentBlock::Media(media) => Some(media),
            _ => None,
        })
    }

    /// Replaces the page at `page_index`, and all after it, with `page`.
    pub fn replace_from_page(&mut self, page_index: usize, page: Arc<Page>) {
        if page_index < self.pages.len() {
            *self = self.pages[..page_index].iter().cloned().collect();
        }
        self.push_page(page);
    }

    pub fn push_page(&mut self, page: Arc<Page>) {
        for rows in &page.tables {
            match self
                .tables
                .iter_mut()
                .find(|table| table.is_continued_by(rows))
            {
                Some(table) => table.append_rows(rows.clone()),
                None => self.tables.push(Table::from_row_set(rows.clone())),
            }
        }
        self.pages.push(page);
    }

    pub fn get_content_kind(&self) -> ContentKind {
        let mut kinds = self
            .pages
            .iter()
            .take(MAX_INSPECTED_PAGES)
            .map(|page| page.content_kind);
        if kinds.clone().any(|kind| kind == ContentKind::Table) {
            ContentKind::Table
        } else {
            kinds.next().unwrap_or_default()
        }
    }

    /// Returns the first table, if the result is mainly a table.
    pub fn get_primary_table(&self) -> Option<&Table> {
        self.tables
            .first()
            .filter(|_| self.get_content_kind() == ContentKind::Table)
    }

    /// Returns the format that the text was parsed as. `None` for plain JSON and for unparsed text.
    pub fn get_format(&self) -> Option<TextFormat> {
        self.pages
            .iter()
            .take(MAX_INSPECTED_PAGES)
            .find_map(|page| page.format)
    }

    /// Returns the distinct notices of all pages. Row indexes refer to the joined table.
    pub fn get_notices(&self) -> Vec<ParseNotice> {
        let mut notices = Vec::new();
        let mut ragged_row_count = 0;
        let mut first_ragged_index = None;
        let mut previous_row_count = 0;
        for page in &self.pages {
            for notice in &page.notices {
                if let ParseNotice::RaggedRows {
                    row_count,
                    first_row_index,
                } = notice
                {
                    ragged_row_count += row_count;
                    first_ragged_index.get_or_insert(previous_row_count + first_row_index);
                } else if !notices.contains(notice) {
                    notices.push(notice.clone());
                }
            }
            previous_row_count += page.get_row_count().unwrap_or(0);
        }
        if let Some(first_row_index) = first_ragged_index {
            notices.push(ParseNotice::RaggedRows {
                row_count: ragged_row_count,
                first_row_index,
            });
        }
        notices
    }

    /// Returns the last page's fields that are true of the joined table.
    ///
    /// That excludes what differs between pages, the row count of one page, and the continuation
    /// of a call whose `status` is done.
    pub fn get_current_fields(&self, status: CallStatus) -> Vec<&(String, SharedJson)> {
        let (Some(first_page), Some(last_page)) = (self.pages.first(), self.pages.last()) else {
            return Vec::new();
        };
        let Some(table) = self.get_primary_table() else {
            return last_page.fields.iter().collect();
        };
        let is_current = |(name, value): &&(String, SharedJson)| {
            let words = identifier::split_singular_words(name);
            let has_word =
                |candidates: &[&str]| words.iter().any(|word| candidates.contains(&word.as_str()));
            if status == CallStatus::Done
                && (has_word(&CONTINUATION_WORDS) || has_word(&["token"]) && has_word(&["page"]))
            {
                return false;
            }
            if self.pages.len() == 1 {
                return true;
            }
            let count = value
                .as_json_ref()
                .as_u64()
                .and_then(|count| usize::try_from(count).ok());
            let is_page_size =
                has_word(&PAGE_SIZE_WORDS) && count.is_some_and(|count| count < table.len());
            let source = value.as_json_ref().get_source();
            let is_constant = first_page.fields.iter().any(|(first_name, first_value)| {
                first_name == name && first_value.as_json_ref().get_source() == source
            });
            is_constant && !is_page_size
        };
        last_page.fields.iter().filter(is_current).collect()
    }

    /// Returns the text of all pages, each starting on a new line.
    pub fn to_text(&self) -> String {
        let mut text = String::new();
        for page in &self.pages {
            if text.is_empty() {
                text = page.to_text().into_owned();
                continue;
            }
            if !text.ends_with('\n') {
                text.push('\n');
            }
            text.push_str(&page.to_text());
        }
        text
    }
}

fn reparse_page(old_page: &Page, options: &ParseOptions<'_>) -> Page {
    let mut page = Page::parse(old_page.result.clone(), options);
    // The indexes are valid only for as many rows as they were chosen among.
    if let Some(removed_rows) = &old_page.removed_rows {
        if page.get_row_count() == Some(removed_rows.original_row_count) {
            page.remove_rows(&removed_rows.indexes);
        }
        page.removed_rows = Some(removed_rows.clone());
    }
    if let Some(original) = &old_page.original {
        page.original = Some(Confidential(Arc::new(reparse_page(&original.0, options))));
    }
    page
}

impl FromIterator<Arc<Page>> for CallResult {
    fn from_iter<Pages: IntoIterator<Item = Arc<Page>>>(pages: Pages) -> Self {
        let mut result = Self::default();
        for page in pages {
            result.push_page(page);
        }
        result
    }
}
