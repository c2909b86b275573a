//! Explains why there is no form to display, and names the key that helps.

use ratatui::layout::{Margin, Rect};

use crate::{
    engine::ServerState,
    model::RequestKind,
    tui::{
        action::Action,
        keymap::Keymap,
        server_view::ServerView,
        theme::StyleRole,
        widgets::{FocusState, RenderContext},
    },
};

pub(crate) struct PlaceholderPane {
    title: &'static str,
    style_role: StyleRole,
    text: String,
}

impl PlaceholderPane {
    /// Creates the placeholder for when no server is open.
    pub(crate) fn new_without_server(keymap: &Keymap) -> Self {
        Self {
            title: "No server",
            style_role: StyleRole::Text,
            text: format!("{} picks a server.", keymap.get_key_label(Action::Servers)),
        }
    }

    /// Creates the placeholder for a server that has no selected entry of `kind`.
    pub(crate) fn from_server(server: &ServerView, kind: RequestKind, keymap: &Keymap) -> Self {
        let target = server.connection.entry.describe_target();
        let wire_key = keymap.get_key_label(Action::Wire);
        match &server.state {
            ServerState::Connecting(stage) => Self {
                title: "Connecting",
                style_role: StyleRole::Text,
                text: format!("{target}\n\n{stage}… {wire_key} shows what is exchanged."),
            },
            ServerState::Failed(error) => {
                let open_key = keymap.get_key_label(Action::Open);
                let servers_key = keymap.get_key_label(Action::Servers);
                Self {
                    title: "Not connected",
                    style_role: StyleRole::Error,
                    text: format!(
                        "{target}\n\n✗ {error}\n\n{open_key} tries again, {wire_key} shows what \
                         was exchanged, and {servers_key} picks another server."
                    ),
                }
            }
            _ if server.metadata.catalog.get_entries(kind).is_empty() => {
                let refresh_key = keymap.get_key_label(Action::Refresh);
                Self {
                    title: "Nothing listed",
                    style_role: StyleRole::Muted,
                    text: format!(
                        "The server lists no {}s. {refresh_key} reloads the list.",
                        kind.as_str()
                    ),
                }
            }
            _ => Self {
                title: "No match",
                style_role: StyleRole::Muted,
                text: format!("No {} matches the filter.", kind.as_str()),
            },
        }
    }

    pub(crate) fn render(&self, context: &mut RenderContext<'_>, area: Rect) {
        let title = [(StyleRole::Heading, self.title.into())];
        let mut content_area = context
            .draw_border(area, &title, FocusState::Unfocused)
            .inner(Margin::new(1, 0));
        context.draw_paragraph(&mut content_area, self.style_role, &self.text, usize::MAX);
    }
}
