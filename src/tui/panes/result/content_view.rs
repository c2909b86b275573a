//! The views of every mode except the table. Building one reads the entire result.

use std::sync::Arc;

use regex::Regex;

use super::{
    media_view::MediaView,
    mode::ViewMode,
    tree_view::{TreePosition, TreeView},
};
use crate::{
    result::{CallResult, Page},
    tui::{
        theme::StyleRole,
        widgets::{TextPosition, TextView},
    },
};

/// Larger Markdown is displayed as plain text, because parsing takes many times its size in memory.
const MAX_MARKDOWN_BYTES: usize = 2 << 20;

pub(super) enum ContentView {
    Tree(TreeView),
    Text(TextView),
    Media(MediaView),
}

/// The part of a [`ContentView`] that is retained while its result is evicted.
#[derive(Clone)]
pub(super) enum ContentPosition {
    Tree(TreePosition),
    Text(TextPosition),
}

impl ContentView {
    /// Builds the view for `mode`, which must be available for `result`. `document` is Markdown
    /// that replaces the result's text.
    pub(super) fn new(mode: ViewMode, result: &CallResult, document: Option<String>) -> Self {
        match mode {
            ViewMode::Tree => Self::Tree(TreeView::new(result).expect("tree mode requires data")),
            ViewMode::Markdown => {
                let source = document.unwrap_or_else(|| result.to_text());
                Self::Text(if source.len() > MAX_MARKDOWN_BYTES {
                    TextView::from_plain_text(source)
                } else {
                    TextView::from_markdown(&source)
                })
            }
            ViewMode::Raw => {
                let mut content_view = Self::Text(TextView::default());
                content_view.append_pages(mode, &result.pages);
                content_view
            }
            ViewMode::Media(index) => {
                let media = result.iter_attachments().nth(index);
                let media = media.expect("media mode requires an attachment at its index");
                Self::Media(MediaView::new(media, &result.to_text()))
            }
            ViewMode::Text | ViewMode::Table => {
                Self::Text(TextView::from_plain_text(result.to_text()))
            }
        }
    }

    /// Appends `pages`. Returns `false` if the view of `mode` must be rebuilt to include them.
    pub(super) fn append_pages(&mut self, mode: ViewMode, pages: &[Arc<Page>]) -> bool {
        match (mode, self) {
            (ViewMode::Text, Self::Text(text_view)) => {
                for page in pages {
                    text_view.push_line(StyleRole::Text, &page.to_text());
                }
            }
            (ViewMode::Raw, Self::Text(text_view)) => {
                for page in pages {
                    text_view.push_line(
                        StyleRole::Text,
                        &page.result.as_json_ref().to_display_text(),
                    );
                }
            }
            (ViewMode::Media(_), _) => {}
            _ => return pages.is_empty(),
        }
        true
    }

    /// Moves to the first match of `search`. Returns whether there is one.
    pub(super) fn set_search(&mut self, search: Option<Regex>) -> bool {
        match self {
            Self::Tree(tree_view) => tree_view.set_search(search),
            Self::Text(text_view) => text_view.set_search(search),
            Self::Media(_) => false,
        }
    }

    pub(super) fn into_position(self) -> Option<ContentPosition> {
        match self {
            Self::Tree(tree_view) => Some(ContentPosition::Tree(tree_view.into_position())),
            Self::Text(text_view) => Some(ContentPosition::Text(text_view.into_position())),
            Self::Media(_) => None,
        }
    }

    pub(super) fn restore_position(&mut self, position: ContentPosition) {
        match (self, position) {
            (Self::Tree(view), ContentPosition::Tree(position)) => view.restore_position(position),
            (Self::Text(view), ContentPosition::Text(position)) => view.restore_position(position),
            _ => {}
        }
    }
}
