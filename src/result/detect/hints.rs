//! What is known about a result before its content is read.

use crate::{
    model::identifier,
    result::options::{ContentKind, PageLayout, ParseOptions, TextFormat},
};

/// Words in the name of a tool that returns any number of items.
const LIST_WORDS: [&str; 7] = ["list", "search", "find", "ls", "glob", "grep", "all"];
const QUERY_WORDS: [&str; 3] = ["query", "sql", "select"];
/// Words in the name of a tool that returns a document, whatever that contains.
const DOCUMENT_WORDS: [&str; 12] = [
    "email", "message", "article", "file", "cat", "contents", "readme", "diff", "config", "scrape",
    "snapshot", "source",
];

#[derive(Debug, Default)]
pub(crate) struct Hints<'a> {
    pub(super) content_kind: Option<ContentKind>,
    pub(super) format: Option<TextFormat>,
    pub(super) layout: Option<&'a PageLayout>,
    /// The words of the tool's name.
    pub(super) tool_words: Vec<String>,
    pub(super) tool_kind: ToolKind,
}

/// What the tool's name suggests about its result.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub(super) enum ToolKind {
    /// Items, so even one record is a table.
    List,
    /// The rows of a query, which have a header even if there is one column.
    Query,
    /// A document, so a list inside it is not the result.
    Document,
    #[default]
    Unknown,
}

impl<'a> Hints<'a> {
    pub(crate) fn new(options: &ParseOptions<'a>) -> Self {
        let tool_words = identifier::split_words(options.tool_name);
        let has_word =
            |words: &[&str]| tool_words.iter().any(|word| words.contains(&word.as_str()));
        let ends_with_plural = tool_words.last().is_some_and(|word| is_plural(word));
        let tool_kind = if has_word(&LIST_WORDS) {
            ToolKind::List
        } else if has_word(&QUERY_WORDS) {
            ToolKind::Query
        } else if ends_with_plural && !(has_word(&["read"]) && has_word(&["files"])) {
            ToolKind::List
        } else if has_word(&DOCUMENT_WORDS) {
            ToolKind::Document
        } else {
            ToolKind::Unknown
        };
        Self {
            content_kind: options.content_kind,
            format: options.format,
            layout: options.layout,
            tool_words,
            tool_kind,
        }
    }

    /// Marks the result as a document, as the messages of a prompt are.
    pub(crate) fn expect_document(&mut self) {
        self.tool_kind = ToolKind::Document;
    }

    /// Returns whether the tool's name has the word `singular`, or its plural.
    pub(super) fn is_tool_word(&self, singular: &str) -> bool {
        self.tool_words
            .iter()
            .any(|word| identifier::split_singular_words(word) == [singular])
    }

    pub(super) fn is_list_tool(&self) -> bool {
        matches!(self.tool_kind, ToolKind::List | ToolKind::Query)
    }

    /// Returns whether `format` may be tried.
    pub(super) fn allows_format(&self, format: TextFormat) -> bool {
        match (self.format, self.content_kind) {
            (Some(selected), _) => selected == format,
            (None, None | Some(ContentKind::Table)) => true,
            (None, Some(_)) => matches!(format, TextFormat::Json | TextFormat::JsonLines),
        }
    }
}

/// Returns whether a lowercase `word` names several items, as opposed to the aspects of one.
pub(super) fn is_plural(word: &str) -> bool {
    const SINGLE_SUBJECT_WORDS: [&str; 11] = [
        "contents",
        "details",
        "stats",
        "statistics",
        "settings",
        "docs",
        "logs",
        "instructions",
        "analysis",
        "properties",
        "diagnostics",
    ];
    !SINGLE_SUBJECT_WORDS.contains(&word) && identifier::split_singular_words(word) != [word]
}
