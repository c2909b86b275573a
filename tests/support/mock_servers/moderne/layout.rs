//! The text layouts of results. The real one is undocumented, so the profile must parse several.

use super::code::{ORIGIN, Repository, SourceFile};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Layout {
    /// `key: value`
    #[default]
    Colon,
    /// `key=value`
    Equals,
    /// Values in backticks, or in double quotes on the repository line.
    Quoted,
}

impl Layout {
    pub(crate) const ALL: [Self; 3] = [Self::Colon, Self::Equals, Self::Quoted];

    pub(super) fn format_field(self, key: &str, value: &str) -> String {
        match self {
            Self::Colon => format!("{key}: {value}"),
            Self::Equals => format!("{key}={value}"),
            Self::Quoted => format!("{key}: `{value}`"),
        }
    }

    pub(super) fn format_repository_line(self, repository: Repository) -> String {
        let Repository {
            path,
            branch,
            commit,
        } = repository;
        let fields = [
            ("origin", ORIGIN),
            ("path", path),
            ("branch", branch),
            ("commit", commit),
        ];
        let fields = fields.map(|(key, value)| self.format_field(key, value));
        match self {
            Self::Colon => format!("repository: {}", fields.join(", ")),
            Self::Equals => format!("repository {}", fields.join(" ")),
            Self::Quoted => format!("repository {{ {} }}", fields.join(", ").replace('`', "\"")),
        }
    }

    pub(super) fn format_file_line(self, file: &SourceFile) -> String {
        format!("  {}", self.format_field("file", &file.get_path()))
    }
}
