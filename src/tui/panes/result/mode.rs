//! The ways to display a result, and the choice of the default one.

use strum::IntoStaticStr;

use crate::result::{CallResult, ContentKind, MediaContent};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum ViewMode {
    Table,
    Tree,
    Markdown,
    Text,
    Raw,
    /// The attachment at this index.
    #[strum(serialize = "attachment")]
    Media(usize),
}

impl ViewMode {
    /// Returns the name that is displayed on the border of the result pane.
    pub fn as_str(self) -> &'static str {
        self.into()
    }
}

/// Returns the mode that suits `result` best. `document` is Markdown that replaces its text.
pub(super) fn get_default_mode(result: &CallResult, document: Option<&str>) -> ViewMode {
    if document.is_some() {
        return ViewMode::Markdown;
    }
    match result.get_content_kind() {
        ContentKind::Table => ViewMode::Table,
        _ if let Some(index) = result.iter_attachments().position(MediaContent::is_image) => {
            ViewMode::Media(index)
        }
        ContentKind::Data => ViewMode::Tree,
        ContentKind::Markdown => ViewMode::Markdown,
        ContentKind::Text => ViewMode::Text,
    }
}

/// Returns the modes that can display `result`, in cycling order.
pub(super) fn list_available_modes(result: &CallResult, document: Option<&str>) -> Vec<ViewMode> {
    let mut modes = Vec::new();
    if !result.tables.is_empty() {
        modes.push(ViewMode::Table);
    }
    if result.pages.first().is_some_and(|page| page.data.is_some()) {
        modes.push(ViewMode::Tree);
    }
    if document.is_some() || result.get_content_kind() == ContentKind::Markdown {
        modes.push(ViewMode::Markdown);
    }
    modes.extend([ViewMode::Text, ViewMode::Raw]);
    modes.extend((0..result.iter_attachments().count()).map(ViewMode::Media));
    modes
}
