//! Dotted paths into the result of a call, as flow files and stored value origins write them.

use std::fmt;

const SEPARATOR: char = '.';

/// The location of a value in a result. Its text form is part of the flow and history formats.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ResultPath<'a> {
    /// `text`: the whole result as text.
    Text,
    /// `data.PATH`: a value in the JSON data. An empty `path` is the root.
    Data { path: &'a str },
    /// `run.NAME`: an identifier of the run that the call started.
    Run { name: &'a str },
    /// `rows.ROW.COLUMN`: a cell of the first table. An empty `column` is the whole row.
    Rows { row: RowSelector, column: &'a str },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum RowSelector {
    /// `*`: every row, which gives an array.
    All,
    Index(usize),
}

impl<'a> ResultPath<'a> {
    pub fn parse(text: &'a str) -> Option<Self> {
        match text.split_once(SEPARATOR) {
            None if text == "text" => Some(Self::Text),
            None if text == "data" => Some(Self::Data { path: "" }),
            Some(("data", path)) => Some(Self::Data { path }),
            Some(("run", name)) => Some(Self::Run { name }),
            Some(("rows", remainder)) => {
                let (row, column) = remainder.split_once(SEPARATOR).unwrap_or((remainder, ""));
                let row = match row {
                    "*" => RowSelector::All,
                    index => RowSelector::Index(index.parse().ok()?),
                };
                Some(Self::Rows { row, column })
            }
            _ => None,
        }
    }

    pub fn from_cell(row_index: usize, column: &'a str) -> Self {
        Self::Rows {
            row: RowSelector::Index(row_index),
            column,
        }
    }

    pub fn from_row(row_index: usize) -> Self {
        Self::from_cell(row_index, "")
    }

    /// Returns whether a segment is an index, so that the value depends on the order of an array.
    pub fn has_index(self) -> bool {
        let path = match self {
            Self::Text => return false,
            Self::Rows {
                row: RowSelector::Index(_),
                ..
            } => return true,
            Self::Data { path } | Self::Run { name: path } | Self::Rows { column: path, .. } => {
                path
            }
        };
        path.split(SEPARATOR)
            .any(|segment| segment.parse::<usize>().is_ok())
    }
}

impl fmt::Display for ResultPath<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Text => formatter.write_str("text"),
            Self::Data { path: "" } => formatter.write_str("data"),
            Self::Data { path } => write!(formatter, "data.{path}"),
            Self::Run { name } => write!(formatter, "run.{name}"),
            Self::Rows { row, column: "" } => write!(formatter, "rows.{row}"),
            Self::Rows { row, column } => write!(formatter, "rows.{row}.{column}"),
        }
    }
}

impl fmt::Display for RowSelector {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::All => formatter.write_str("*"),
            Self::Index(index) => write!(formatter, "{index}"),
        }
    }
}

/// Joins object keys and array indices into a dotted path.
pub fn join_segments<S: AsRef<str>>(segments: impl IntoIterator<Item = S>) -> String {
    let mut path = String::new();
    for (index, segment) in segments.into_iter().enumerate() {
        if index > 0 {
            path.push(SEPARATOR);
        }
        path.push_str(segment.as_ref());
    }
    path
}

pub fn get_last_segment(path: &str) -> &str {
    path.rsplit_once(SEPARATOR)
        .map_or(path, |(_, segment)| segment)
}

/// Follows the dotted `path` from `root`, using `get_child` to resolve one key or index. The empty
/// path is `root` itself.
pub(super) fn find_descendant<Node: Copy>(
    root: Node,
    path: &str,
    get_child: impl Fn(Node, &str) -> Option<Node> + Copy,
) -> Option<Node> {
    if path.is_empty() {
        return Some(root);
    }
    // A key may itself contain dots, so every split of `path` is a candidate.
    get_child(root, path).or_else(|| {
        path.match_indices(SEPARATOR).find_map(|(offset, _)| {
            let child = get_child(root, &path[..offset])?;
            find_descendant(child, &path[offset + 1..], get_child)
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_form_round_trips() {
        let whole_column = ResultPath::Rows {
            row: RowSelector::All,
            column: "id",
        };
        for (text, expected) in [
            ("text", ResultPath::Text),
            ("data", ResultPath::Data { path: "" }),
            ("data.job.id", ResultPath::Data { path: "job.id" }),
            ("run.id", ResultPath::Run { name: "id" }),
            ("rows.2", ResultPath::from_row(2)),
            ("rows.2.owner.id", ResultPath::from_cell(2, "owner.id")),
            ("rows.*.id", whole_column),
        ] {
            assert_eq!(ResultPath::parse(text), Some(expected));
            assert_eq!(expected.to_string(), text);
        }
    }

    #[test]
    fn unknown_root_or_row_is_rejected() {
        for text in [
            "",
            "rows",
            "run",
            "text.a",
            "items.0",
            "rows.id",
            "rows.-1.id",
        ] {
            assert_eq!(ResultPath::parse(text), None, "{text}");
        }
    }

    #[test]
    fn index_is_found_in_any_segment() {
        let has_index = |text| ResultPath::parse(text).unwrap().has_index();
        assert!(
            ["rows.0.id", "data.jobs.1.id", "rows.*.tags.0"]
                .into_iter()
                .all(has_index)
        );
        assert!(
            !["text", "data.job.id", "rows.*.id"]
                .into_iter()
                .any(has_index)
        );
    }
}
