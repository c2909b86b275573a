//! The inputs that steer detection, and the types that describe its outcome.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::model::text::format_count;

/// What a page mainly contains, which decides the view that it opens in.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, Deserialize)]
pub enum ContentKind {
    #[serde(rename = "table")]
    Table,
    #[serde(rename = "data")]
    Data,
    #[default]
    #[serde(rename = "text")]
    Text,
    #[serde(rename = "markdown")]
    Markdown,
}

/// A format that the text of a result can be parsed as.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
pub enum TextFormat {
    /// Plain text, with no table
    #[serde(rename = "text")]
    #[value(name = "text")]
    Text,
    /// JSON, alone or inside other text
    #[serde(rename = "json")]
    #[value(name = "json")]
    Json,
    /// A sequence of JSON objects
    #[serde(rename = "jsonl")]
    #[value(name = "jsonl")]
    JsonLines,
    /// Python literals
    #[serde(rename = "python")]
    #[value(name = "python")]
    Python,
    /// A YAML list
    #[serde(rename = "yaml")]
    #[value(name = "yaml")]
    Yaml,
    /// Repeated XML elements
    #[serde(rename = "xml")]
    #[value(name = "xml")]
    Xml,
    /// Token-Oriented Object Notation
    #[serde(rename = "toon")]
    #[value(name = "toon")]
    Toon,
    /// Comma- or semicolon-separated values
    #[serde(rename = "csv")]
    #[value(name = "csv")]
    Csv,
    /// Tab-separated values
    #[serde(rename = "tsv")]
    #[value(name = "tsv")]
    Tsv,
    /// A markdown table, or other pipe-separated values
    #[serde(rename = "md")]
    #[value(name = "md")]
    Markdown,
    /// A table with drawn borders
    #[serde(rename = "box")]
    #[value(name = "box")]
    Box,
    /// Space-aligned columns
    #[serde(rename = "columns")]
    #[value(name = "columns")]
    Columns,
    /// Repeated groups of "Label: value" lines
    #[serde(rename = "records")]
    #[value(name = "records")]
    Records,
    /// One item per line
    #[serde(rename = "lines")]
    #[value(name = "lines")]
    Lines,
}

impl TextFormat {
    pub const ALL: [Self; 14] = [
        Self::Text,
        Self::Json,
        Self::JsonLines,
        Self::Python,
        Self::Yaml,
        Self::Xml,
        Self::Toon,
        Self::Csv,
        Self::Tsv,
        Self::Markdown,
        Self::Box,
        Self::Columns,
        Self::Records,
        Self::Lines,
    ];

    /// Returns the value that selects this format in `--parse` and in a profile.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Text => "text",
            Self::Json => "json",
            Self::JsonLines => "jsonl",
            Self::Python => "python",
            Self::Yaml => "yaml",
            Self::Xml => "xml",
            Self::Toon => "toon",
            Self::Csv => "csv",
            Self::Tsv => "tsv",
            Self::Markdown => "md",
            Self::Box => "box",
            Self::Columns => "columns",
            Self::Records => "records",
            Self::Lines => "lines",
        }
    }

    /// Returns the format's name for use in a message, as in "parsed as aligned columns".
    pub fn get_label(self) -> &'static str {
        match self {
            Self::Text => "plain text",
            Self::Json => "JSON",
            Self::JsonLines => "JSON lines",
            Self::Python => "Python literals",
            Self::Yaml => "YAML",
            Self::Xml => "XML",
            Self::Toon => "TOON",
            Self::Csv => "CSV",
            Self::Tsv => "TSV",
            Self::Markdown => "markdown table",
            Self::Box => "box-drawn table",
            Self::Columns => "aligned columns",
            Self::Records => "labelled records",
            Self::Lines => "one item per line",
        }
    }
}

/// Where a page's rows were found. It makes the later pages of a call yield the same table.
#[derive(Debug, Clone, PartialEq, Eq, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct PageLayout {
    /// `None` if the rows were plain JSON.
    #[serde(rename = "format")]
    pub format: Option<TextFormat>,
    #[serde(rename = "table")]
    pub table_name: String,
    /// The names of the first columns.
    #[serde(rename = "columns")]
    pub columns: Vec<String>,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct ParseOptions<'a> {
    /// What a profile says that the result is. Without it, the content decides.
    pub content_kind: Option<ContentKind>,
    /// The format that a profile or the user selected. No other format is tried.
    pub format: Option<TextFormat>,
    /// Among several tables, the one that the tool is named after is preferred.
    pub tool_name: &'a str,
    /// The layout of the call's first page. With it, a page of one row or none is still a table.
    pub layout: Option<&'a PageLayout>,
}

/// An irregularity that the user should know about. No text is lost in any of these cases.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum ParseNotice {
    /// Some rows have more or fewer cells than the header.
    RaggedRows {
        row_count: usize,
        first_row_index: usize,
    },
    /// The text declares a different number of rows than it has.
    RowCountMismatch {
        declared_count: usize,
        row_count: usize,
    },
    /// The text is not in the format that was selected, and is shown as it is.
    FormatMismatch(TextFormat),
}

impl fmt::Display for ParseNotice {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::RaggedRows {
                row_count,
                first_row_index,
            } => write!(
                formatter,
                "the cell count differs from the header in {}, first in row {}",
                format_count(*row_count, "row"),
                first_row_index + 1
            ),
            Self::RowCountMismatch {
                declared_count,
                row_count,
            } => write!(
                formatter,
                "the text declares {}, but has {row_count}",
                format_count(*declared_count, "row")
            ),
            Self::FormatMismatch(format) => {
                write!(formatter, "cannot parse the result as {}", format.as_str())
            }
        }
    }
}
