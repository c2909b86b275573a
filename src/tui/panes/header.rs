//! The top of the screen: the server, the tabs, the pins and connection errors.

use ratatui::layout::Rect;

use crate::{
    engine::ServerState,
    model::text,
    tui::{
        action::Action,
        keymap::Keymap,
        layout::{TABS, Tab},
        server_view::ServerView,
        theme::StyleRole,
        widgets::{RenderContext, split_off_top},
    },
};

/// The columns that the product name and the tabs need. The server's title gets the rest.
const RESERVED_WIDTH: usize = 66;
const MIN_SERVER_TITLE_WIDTH: usize = 8;
const MAX_SERVER_TITLE_WIDTH: usize = 40;
const MAX_PIN_WIDTH: usize = 40;
const ABBREVIATED_TITLE_LENGTH: usize = 4;
/// The columns of a tab besides its title: the key, a space and the brackets.
const TAB_DECORATION_WIDTH: usize = 4;

/// Never has the focus, so it borrows what it displays for one frame.
pub(crate) struct HeaderPane<'a> {
    pub server: Option<&'a ServerView>,
    pub selected_tab: &'static Tab,
    pub warning_count: usize,
}

impl HeaderPane<'_> {
    /// Renders into rows that it removes from the top of `area`. Returns the area of each tab.
    pub(crate) fn render(
        &self,
        context: &mut RenderContext<'_>,
        area: &mut Rect,
    ) -> Vec<(&'static Tab, Rect)> {
        let mut row = context.draw_text(split_off_top(area, 1), StyleRole::Key, " mcpdesk");
        if let Some(server) = self.server {
            row = render_server_title(context, row, server, area.width);
        }
        row = context.draw_text(row, StyleRole::Text, " ");

        let status = self.format_status(context.keymap);
        let status_width = text::get_display_width(&status) + 1;
        let tabs_width = usize::from(row.width).saturating_sub(status_width);
        // Titles are abbreviated only if that keeps the status on this row.
        let is_abbreviated = !status.is_empty()
            && self.measure_tabs(ABBREVIATED_TITLE_LENGTH) <= tabs_width
            && self.measure_tabs(usize::MAX) > tabs_width;
        let max_title_length = if is_abbreviated {
            ABBREVIATED_TITLE_LENGTH
        } else {
            usize::MAX
        };
        let tab_areas = self.render_tabs(context, &mut row, max_title_length);

        if let Some(server) = self.server {
            if !status.is_empty() {
                if status_width > usize::from(row.width) {
                    row = split_off_top(area, 1);
                }
                context.draw_text_right(row, StyleRole::Marked, &format!("{status} "));
            }
            render_disconnection(context, area, server);
        }
        tab_areas
    }

    fn is_selected(&self, tab: &Tab) -> bool {
        tab.action == self.selected_tab.action
    }

    /// Returns the tab's title. That of the selected tab is never abbreviated.
    fn get_tab_title(&self, tab: &Tab, max_length: usize) -> &'static str {
        if self.is_selected(tab) {
            return tab.title;
        }
        &tab.title[..tab.title.floor_char_boundary(max_length)]
    }

    fn measure_tabs(&self, max_title_length: usize) -> usize {
        let get_width =
            |tab| self.get_tab_title(tab, max_title_length).len() + TAB_DECORATION_WIDTH;
        TABS.iter().map(get_width).sum()
    }

    fn render_tabs(
        &self,
        context: &mut RenderContext<'_>,
        row: &mut Rect,
        max_title_length: usize,
    ) -> Vec<(&'static Tab, Rect)> {
        let mut tab_areas = Vec::with_capacity(TABS.len());
        for tab in &TABS {
            let key = context.keymap.get_key_label(tab.action);
            let title = self.get_tab_title(tab, max_title_length);
            let remainder = if self.is_selected(tab) {
                context.draw_text(*row, StyleRole::Key, &format!("[{key} {title}]"))
            } else {
                context.draw_text(*row, StyleRole::Muted, &format!(" {key} {title} "))
            };
            tab_areas.push((
                tab,
                Rect {
                    width: row.width - remainder.width,
                    ..*row
                },
            ));
            *row = remainder;
        }
        tab_areas
    }

    /// Formats the pins and the warning count.
    fn format_status(&self, keymap: &Keymap) -> String {
        let mut parts = Vec::new();
        for (argument, pin) in self
            .server
            .iter()
            .flat_map(|server| &server.preferences.pins)
        {
            let value = pin.value.to_text();
            let label =
                text::truncate_to_width(pin.label.as_deref().unwrap_or(&value), MAX_PIN_WIDTH);
            parts.push(format!("{argument}={label}"));
        }
        if self.warning_count > 0 {
            let count = text::format_count(self.warning_count, "warning");
            let key = keymap.get_key_label(Action::AboutServer);
            parts.push(format!("! {count} under {key} server"));
        }
        parts.join("  ")
    }
}

/// Returns the remainder of `row`.
fn render_server_title(
    context: &mut RenderContext<'_>,
    row: Rect,
    server: &ServerView,
    screen_width: u16,
) -> Rect {
    let (symbol_role, symbol) = match server.state {
        ServerState::Ready(_) => (StyleRole::Success, " ●"),
        ServerState::Connecting(_) => (StyleRole::Accent, " ◌"),
        ServerState::Failed(_) | ServerState::Closed(_) => (StyleRole::Error, " ✗"),
    };
    let max_width = usize::from(screen_width)
        .saturating_sub(RESERVED_WIDTH)
        .clamp(MIN_SERVER_TITLE_WIDTH, MAX_SERVER_TITLE_WIDTH);
    let title = server.get_title();
    let spans = [
        (StyleRole::Muted, " · ".into()),
        (
            StyleRole::Heading,
            text::truncate_to_width(&title, max_width),
        ),
        (symbol_role, symbol.into()),
    ];
    context.draw_line(row, &spans)
}

fn render_disconnection(context: &mut RenderContext<'_>, area: &mut Rect, server: &ServerView) {
    let reason = match &server.state {
        ServerState::Closed(reason) => reason,
        // Without a catalog, the placeholder pane displays the error.
        ServerState::Failed(reason) if server.has_catalog() => reason,
        _ => return,
    };
    let refresh_key = context.keymap.get_key_label(Action::Refresh);
    let message = format!(
        " Disconnected. The next call reconnects, as does {refresh_key} in the list: {reason}"
    );
    context.draw_paragraph(area, StyleRole::Error, &message.replace("\n ", ""), 2);
}
