//! Draws a frame: the header, the footer, the panes, the overlays and the status message.

use ratatui::{buffer::Buffer, layout::Rect};

use super::state::{App, ClickTarget};
use crate::tui::{
    component::{SharedState, build_pane_hints},
    layout::{CatalogLayout, Focus, TabContent, split_history_tab},
    panes::{
        catalog::EMPTY_CATALOG_ACTIONS, catalog_placeholder::PlaceholderPane, footer::FooterPane,
        header::HeaderPane,
    },
    widgets::{FocusState, RenderContext},
};

impl App {
    pub fn render(&self, buffer: &mut Buffer) {
        let mut area = buffer.area;
        let context = &mut RenderContext {
            buffer,
            theme: &self.theme,
            keymap: &self.keymap,
        };
        let shared = SharedState {
            calls: &self.calls,
            keymap: &self.keymap,
        };
        context.clear_area(area);

        let tab_areas = build_header(self).render(context, &mut area);
        let footer = build_footer(self, shared);
        footer.render(context, &mut area);
        let pane_areas = compute_layout(self, area);
        for &(pane, pane_area) in &pane_areas {
            if !pane_area.is_empty() {
                render_pane(self, context, pane, pane_area, shared);
            }
        }
        self.overlays.render(context, area, shared);
        footer.render_status_message(context, area);
        context.sanitize_buffer();

        let tab_targets = tab_areas
            .into_iter()
            .map(|(tab, area)| (ClickTarget::Tab(tab), area));
        let pane_targets = pane_areas
            .into_iter()
            .map(|(pane, area)| (ClickTarget::Pane(pane), area));
        self.click_targets
            .replace(tab_targets.chain(pane_targets).collect());
    }
}

fn build_header(app: &App) -> HeaderPane<'_> {
    HeaderPane {
        server: app.servers.get_active(),
        selected_tab: app.navigation.tab,
        warning_count: app.status.get_warnings().len(),
    }
}

fn build_footer<'a>(app: &'a App, shared: SharedState<'_>) -> FooterPane<'a> {
    FooterPane {
        hints: match app.get_focused_component() {
            Some(component) => component.get_hints(shared),
            None => build_pane_hints(&EMPTY_CATALOG_ACTIONS),
        },
        filter_editor: app.navigation.filter_editor.as_ref(),
        status_message: app.status.get_message(),
        has_modal_task: app.tasks.has_modal_task(),
    }
}

fn compute_layout(app: &App, area: Rect) -> Vec<(Focus, Rect)> {
    let focus = app.navigation.focus;
    if app.navigation.is_zoomed {
        return vec![(focus, area)];
    }
    match (app.navigation.tab.content, app.servers.get_active()) {
        (TabContent::Catalog(kind), Some(server)) if server.has_catalog() => {
            let layout = CatalogLayout {
                focus,
                preferred_list_width: server.get_catalog_pane(kind).get_preferred_width(),
                call_count: server.call_list.get_call_count(),
                form: app.get_selected_form(),
            };
            layout.split_area(area)
        }
        // There is no form either, so its placeholder fills the screen.
        (TabContent::Catalog(_), _) => vec![(Focus::Form, area)],
        (TabContent::History, _) if app.get_selected_call().is_some() => {
            split_history_tab(area, focus)
        }
        (TabContent::History | TabContent::ServerPane(_), _) => vec![(Focus::List, area)],
    }
}

fn render_pane(
    app: &App,
    context: &mut RenderContext<'_>,
    pane: Focus,
    area: Rect,
    shared: SharedState<'_>,
) {
    if let Some(component) = app.get_pane(pane) {
        let focus = FocusState::from(pane == app.navigation.focus && app.overlays.is_empty());
        return component.render(context, area, focus, shared);
    }
    let placeholder = match (app.servers.get_active(), app.get_catalog_kind()) {
        (None, _) => PlaceholderPane::new_without_server(&app.keymap),
        (Some(server), Some(kind)) if pane == Focus::Form => {
            PlaceholderPane::from_server(server, kind, &app.keymap)
        }
        _ => return,
    };
    placeholder.render(context, area);
}
