//! Moves between tabs, panes and calls.

use super::{filter, forms, history};
use crate::tui::{
    action::Action,
    app::state::App,
    effect::Effect,
    layout::{Focus, Navigation, Tab, TabContent},
    widgets::Direction,
};

pub(crate) fn show_tab(app: &mut App, tab: &'static Tab) {
    app.navigation = Navigation::new(tab);
    refresh_tab(app);
}

/// Reloads the data of the selected tab, unless engine events keep it current.
pub(crate) fn refresh_tab(app: &mut App) {
    let tab = app.navigation.tab;
    match tab.content {
        TabContent::Catalog(_) => {}
        TabContent::History => history::reload_history(app),
        TabContent::ServerPane(_) => {
            if let Some(server) = app.servers.get_active_mut() {
                server.refresh_tab_pane(tab);
            }
        }
    }
}

pub(crate) fn cycle_focus(app: &mut App, direction: Direction) {
    let mut panes = vec![Focus::List];
    if app.get_selected_form().is_some() {
        panes.push(Focus::Form);
    }
    if app.get_selected_call().is_some() {
        panes.push(Focus::Result);
        if app.get_catalog_kind().is_some() {
            panes.push(Focus::Calls);
        }
    }
    let index = panes
        .iter()
        .position(|&pane| pane == app.navigation.focus)
        .unwrap_or(0);
    let offset = match direction {
        Direction::Forward => 1,
        Direction::Backward => panes.len() - 1,
    };
    app.navigation.focus = panes[(index + offset) % panes.len()];
    if app.navigation.focus == Focus::Form
        && direction == Direction::Forward
        && let Some(form) = app.get_selected_form_mut()
    {
        form.focus_first_row();
    }
}

/// Focuses the tab's list, or clears its filter if it has the focus already.
pub(crate) fn navigate_back(app: &mut App) -> Effect {
    app.navigation.is_zoomed = false;
    if app.navigation.focus != Focus::List {
        app.navigation.focus = Focus::List;
        return Effect::Handled;
    }
    if let Some(kind) = app.get_catalog_kind()
        && let Some(server) = app.servers.get_active_mut()
    {
        server.get_catalog_pane_mut(kind).clear_filter();
        return Effect::Handled;
    }
    filter::set_filter(app, "")
}

/// Moves the cursor of the call list, whichever pane has the focus.
pub(crate) fn select_adjacent_call(app: &mut App, movement: Action) {
    if let Some(server) = app.servers.get_active_mut() {
        server.call_list.move_cursor(movement);
    }
    forms::load_selected_call_into_form(app);
}
