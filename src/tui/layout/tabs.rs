//! The table of tabs, and the user's position in them.

use std::sync::Arc;

use crate::{
    engine::Connection,
    model::RequestKind,
    tui::{action::Action, component::Component, panes::wire::WirePane, widgets::TextEditor},
};

/// The tabs, from left to right. To add one, implement [`Component`] and add a row here.
pub(crate) static TABS: [Tab; 5] = [
    Tab::new(
        "Tools",
        Action::Tools,
        TabContent::Catalog(RequestKind::Tool),
    ),
    Tab::new(
        "Resources",
        Action::Resources,
        TabContent::Catalog(RequestKind::Resource),
    ),
    Tab::new(
        "Prompts",
        Action::Prompts,
        TabContent::Catalog(RequestKind::Prompt),
    ),
    Tab::new("History", Action::History, TabContent::History),
    Tab::new(
        "Wire",
        Action::Wire,
        TabContent::ServerPane(WirePane::new_boxed),
    ),
];

#[derive(Clone, Copy)]
pub(crate) enum TabContent {
    /// The catalog entries of one kind, with the selected entry's form and the server's calls.
    Catalog(RequestKind),
    /// The recorded calls. This tab works without a server.
    History,
    /// One pane that fills the screen. The function creates it for a server on first use.
    ServerPane(fn(&Arc<Connection>) -> Box<dyn Component>),
}

pub(crate) struct Tab {
    pub title: &'static str,
    /// The action that selects this tab.
    pub action: Action,
    pub content: TabContent,
}

impl Tab {
    const fn new(title: &'static str, action: Action, content: TabContent) -> Self {
        Self {
            title,
            action,
            content,
        }
    }

    pub(crate) fn from_action(action: Action) -> Option<&'static Self> {
        TABS.iter().find(|tab| tab.action == action)
    }

    pub(crate) fn from_catalog_kind(kind: RequestKind) -> &'static Self {
        TABS.iter()
            .find(|tab| tab.get_catalog_kind() == Some(kind))
            .expect("TABS has a row for every RequestKind")
    }

    pub(crate) fn get_catalog_kind(&self) -> Option<RequestKind> {
        match self.content {
            TabContent::Catalog(kind) => Some(kind),
            TabContent::History | TabContent::ServerPane(_) => None,
        }
    }

    pub(crate) fn is_history(&self) -> bool {
        matches!(self.content, TabContent::History)
    }
}

/// A pane of the selected tab.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Focus {
    /// The main pane, which every tab has.
    List,
    Form,
    Result,
    /// The list of the server's calls.
    Calls,
}

/// The selected tab and the focused pane.
pub(crate) struct Navigation {
    pub tab: &'static Tab,
    pub focus: Focus,
    /// Whether the focused pane fills the screen.
    pub is_zoomed: bool,
    /// The filter for the focused component, while the user types it in the footer.
    pub filter_editor: Option<TextEditor>,
}

impl Navigation {
    /// Creates the state of a tab that was just selected.
    pub(crate) fn new(tab: &'static Tab) -> Self {
        Self {
            tab,
            focus: Focus::List,
            is_zoomed: false,
            filter_editor: None,
        }
    }
}
