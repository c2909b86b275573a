//! The formats that rows and results can be written in.

#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, clap::ValueEnum)]
pub enum OutputFormat {
    /// Aligned columns or plain text
    #[default]
    #[value(name = "text")]
    Text,
    /// An array of the rows if there is a table, else the data
    #[value(name = "json")]
    Json,
    /// One JSON row per line
    #[value(name = "jsonl")]
    JsonLines,
    /// A header and rows, with spreadsheet formulas escaped
    #[value(name = "csv")]
    Csv,
    /// A markdown table
    #[value(name = "md")]
    Markdown,
    /// The server's result as received, one line per page
    #[value(name = "raw")]
    Raw,
}

impl OutputFormat {
    /// Returns the value of `--format` that selects this format.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Text => "text",
            Self::Json => "json",
            Self::JsonLines => "jsonl",
            Self::Csv => "csv",
            Self::Markdown => "md",
            Self::Raw => "raw",
        }
    }

    pub fn get_extension(self) -> &'static str {
        match self {
            Self::Text => "txt",
            Self::Json | Self::Raw => "json",
            Self::JsonLines => "jsonl",
            Self::Csv => "csv",
            Self::Markdown => "md",
        }
    }
}
