//! Resolves the selected tab and the focus to components and data.

use super::state::App;
use crate::{
    engine::CallState,
    model::{CallId, RecordId, RequestKind},
    result::CallResult,
    tui::{
        action::KeyContext,
        component::{Component, SharedState, build_navigation_contexts},
        effect::Effect,
        layout::{Focus, TabContent},
        overlays::{FormOverlay, ResultOverlay},
        panes::{form::FormPane, result::ResultView},
    },
};

impl App {
    /// Returns the component that receives input: the top overlay, or else the focused pane. This
    /// is `None` while a placeholder is displayed instead of that pane.
    pub(in crate::tui) fn get_focused_component(&self) -> Option<&dyn Component> {
        match self.overlays.get_top() {
            Some(overlay) => Some(overlay.as_component()),
            None => self.get_pane(self.navigation.focus),
        }
    }

    /// Returns a pane of the selected tab.
    pub(in crate::tui) fn get_pane(&self, pane: Focus) -> Option<&dyn Component> {
        let tab = self.navigation.tab;
        let server = self.servers.get_active();
        Some(match (tab.content, pane) {
            (_, Focus::Result) => self.call_panes.get_pane(self.get_selected_call_id()?)?,
            (TabContent::History, _) => &self.history,
            (TabContent::ServerPane(_), _) => server?.get_tab_pane(tab)?,
            (TabContent::Catalog(kind), Focus::List) => server?.get_catalog_pane(kind),
            (TabContent::Catalog(kind), Focus::Form) => server?.get_selected_form(kind)?,
            (TabContent::Catalog(_), Focus::Calls) => &server?.call_list,
        })
    }

    /// The mutable form of [`Self::get_focused_component`]. It returns the shared state too, which
    /// the caller could not borrow from the app at the same time.
    fn get_focused_component_mut(&mut self) -> Option<(&mut dyn Component, SharedState<'_>)> {
        let call_id = self.get_selected_call_id();
        let shared = SharedState {
            calls: &self.calls,
            keymap: &self.keymap,
        };
        if let Some(overlay) = self.overlays.get_top_mut() {
            return Some((overlay.as_component_mut(), shared));
        }
        let tab = self.navigation.tab;
        let server = self.servers.get_active_mut();
        let pane: &mut dyn Component = match (tab.content, self.navigation.focus) {
            (_, Focus::Result) => self.call_panes.get_pane_mut(call_id?)?,
            (TabContent::History, _) => &mut self.history,
            (TabContent::ServerPane(_), _) => server?.get_tab_pane_mut(tab)?,
            (TabContent::Catalog(kind), Focus::List) => server?.get_catalog_pane_mut(kind),
            (TabContent::Catalog(kind), Focus::Form) => server?.get_selected_form_mut(kind)?,
            (TabContent::Catalog(_), Focus::Calls) => &mut server?.call_list,
        };
        Some((pane, shared))
    }

    /// Calls `handler` with the focused component, and returns its effect.
    pub(in crate::tui) fn update_focused_component(
        &mut self,
        handler: impl FnOnce(&mut dyn Component, SharedState<'_>) -> Effect,
    ) -> Effect {
        match self.get_focused_component_mut() {
            Some((component, shared)) => handler(component, shared),
            None => Effect::Ignored,
        }
    }

    /// Returns the contexts in which keys are looked up, highest priority first.
    pub(in crate::tui) fn get_key_contexts(&self) -> Vec<KeyContext> {
        if self.navigation.filter_editor.is_some() {
            return vec![KeyContext::Global];
        }
        match self.get_focused_component() {
            Some(component) => component.get_key_contexts(),
            None => build_navigation_contexts(&[KeyContext::List]),
        }
    }

    /// Returns the kind of entry that the selected tab lists, if it is a catalog tab.
    pub(in crate::tui) fn get_catalog_kind(&self) -> Option<RequestKind> {
        self.navigation.tab.get_catalog_kind()
    }

    /// Returns the call in the result pane.
    pub(in crate::tui) fn get_selected_call_id(&self) -> Option<CallId> {
        match self.navigation.tab.content {
            TabContent::Catalog(_) => self.servers.get_active()?.call_list.get_selected_id(),
            TabContent::History => self.history.open_call_id,
            TabContent::ServerPane(_) => None,
        }
    }

    pub(in crate::tui) fn get_selected_call(&self) -> Option<&CallState> {
        self.calls.get_state(self.get_selected_call_id()?)
    }

    /// Returns the call in the result pane, unless an overlay has the focus.
    pub(in crate::tui) fn get_focused_call(&self) -> Option<&CallState> {
        self.get_selected_call()
            .filter(|_| self.overlays.is_empty())
    }

    /// Returns the record that the paths in the active result refer to. The paths in an overlay or
    /// in a reparsed result refer to none, since a flow could not resolve them.
    pub(in crate::tui) fn get_origin_record_id(&self) -> Option<RecordId> {
        let state = self.get_focused_call()?;
        let pane = self.call_panes.get_pane(state.id)?;
        state
            .record_id
            .filter(|_| pane.source.get_text_format().is_none())
    }

    /// Returns the form of the selected catalog entry.
    pub(in crate::tui) fn get_selected_form(&self) -> Option<&FormPane> {
        let pane = self
            .servers
            .get_active()?
            .get_selected_form(self.get_catalog_kind()?)?;
        Some(&pane.form)
    }

    pub(in crate::tui) fn get_selected_form_mut(&mut self) -> Option<&mut FormPane> {
        let kind = self.get_catalog_kind()?;
        Some(
            &mut self
                .servers
                .get_active_mut()?
                .get_selected_form_mut(kind)?
                .form,
        )
    }

    /// Returns the form of the top overlay, or else the selected form.
    pub(in crate::tui) fn get_active_form_mut(&mut self) -> Option<&mut FormPane> {
        if self.overlays.get_top_content::<FormOverlay>().is_none() {
            return self.get_selected_form_mut();
        }
        Some(&mut self.overlays.get_top_content_mut::<FormOverlay>()?.form)
    }

    /// Returns the view and the result of the top overlay, or else of the selected call.
    pub(in crate::tui) fn get_active_result(&self) -> Option<(&ResultView, &CallResult)> {
        if let Some(overlay) = self.overlays.get_top_content::<ResultOverlay>() {
            return Some((&overlay.view, &overlay.result));
        }
        let pane = self.call_panes.get_pane(self.get_selected_call_id()?)?;
        Some((&pane.view, pane.source.get_result(&self.calls)?))
    }

    pub(in crate::tui) fn get_active_result_mut(
        &mut self,
    ) -> Option<(&mut ResultView, &CallResult)> {
        let call_id = self.get_selected_call_id();
        if let Some(overlay) = self.overlays.get_top_content_mut::<ResultOverlay>() {
            return Some((&mut overlay.view, &overlay.result));
        }
        self.call_panes
            .get_pane_mut(call_id?)?
            .edit_view(&self.calls)
    }
}
