//! The UI state of one open server: its panes, forms and preferences.

use std::{collections::HashMap, sync::Arc};

use crate::{
    config::ServerSource,
    engine::{Call, ConnectStage, Connection, Engine, Pin, ServerPreferences, ServerState},
    model::{CatalogEntry, Request, RequestKind, ServerId},
    profile::{PinUpdate, ServerMetadata},
    tui::{
        component::Component,
        layout::{Tab, TabContent},
        message::FormPrefill,
        panes::{call_list::CallListPane, catalog::CatalogPane, catalog_form::CatalogFormPane},
    },
};

/// The server's completions for an argument.
pub(crate) struct Completions {
    pub argument: String,
    pub values: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum DraftSaveMode {
    Changed,
    /// Also writes unchanged drafts, which another process may have replaced or deleted.
    All,
}

/// The panes of one catalog tab.
struct CatalogTab {
    list: CatalogPane,
    /// By entry name. A form is created when its entry is first selected.
    forms: HashMap<String, CatalogFormPane>,
}

pub(crate) struct ServerView {
    pub connection: Arc<Connection>,
    pub state: ServerState,
    pub metadata: Arc<ServerMetadata>,
    pub preferences: ServerPreferences,
    pub call_list: CallListPane,
    /// The latest calls of earlier sessions. `None` until a feature needs them.
    pub recent_calls: Option<Vec<Call>>,
    pub completions: Option<Completions>,
    /// Applied when the server lists its entry, unless the user presses a key first.
    pub pending_prefill: Option<FormPrefill>,
    /// Indexed by [`RequestKind`].
    catalog_tabs: [CatalogTab; RequestKind::ALL.len()],
    /// The pane of each [`TabContent::ServerPane`] tab that has been selected, by tab title.
    tab_panes: HashMap<&'static str, Box<dyn Component>>,
}

impl ServerView {
    pub(crate) fn new(connection: Arc<Connection>) -> Self {
        Self {
            connection,
            state: ServerState::Connecting(ConnectStage::Starting),
            metadata: Arc::default(),
            preferences: ServerPreferences::default(),
            call_list: CallListPane::default(),
            recent_calls: None,
            completions: None,
            pending_prefill: None,
            catalog_tabs: RequestKind::ALL.map(|kind| CatalogTab {
                list: CatalogPane::new(kind),
                forms: HashMap::new(),
            }),
            tab_panes: HashMap::new(),
        }
    }

    pub(crate) fn get_id(&self) -> ServerId {
        self.connection.id
    }

    pub(crate) fn get_name(&self) -> &str {
        &self.connection.entry.name
    }

    /// Returns the name to display. An unsaved server uses the name that it reports.
    pub(crate) fn get_title(&self) -> String {
        if self.connection.entry.source == ServerSource::CommandLine {
            let server_info = self.connection.get_server_info();
            let reported_name = server_info.name.rsplit('/').next().unwrap_or_default();
            if !reported_name.is_empty() {
                return reported_name.to_owned();
            }
        }
        self.get_name().trim().to_owned()
    }

    pub(crate) fn is_connecting(&self) -> bool {
        matches!(self.state, ServerState::Connecting(_))
    }

    /// Returns whether there is a catalog to display, which stays after the connection is lost.
    pub(crate) fn has_catalog(&self) -> bool {
        matches!(self.state, ServerState::Ready(_)) || !self.metadata.catalog.get_tools().is_empty()
    }

    pub(crate) fn get_catalog_pane(&self, kind: RequestKind) -> &CatalogPane {
        &self.catalog_tabs[kind as usize].list
    }

    pub(crate) fn get_catalog_pane_mut(&mut self, kind: RequestKind) -> &mut CatalogPane {
        &mut self.catalog_tabs[kind as usize].list
    }

    pub(crate) fn get_selected_entry(&self, kind: RequestKind) -> Option<&CatalogEntry> {
        self.get_catalog_pane(kind).get_selected_entry()
    }

    pub(crate) fn get_selected_form(&self, kind: RequestKind) -> Option<&CatalogFormPane> {
        let CatalogTab { list, forms } = &self.catalog_tabs[kind as usize];
        forms.get(&list.get_selected_entry()?.name)
    }

    pub(crate) fn get_selected_form_mut(
        &mut self,
        kind: RequestKind,
    ) -> Option<&mut CatalogFormPane> {
        let CatalogTab { list, forms } = &mut self.catalog_tabs[kind as usize];
        forms.get_mut(&list.get_selected_entry()?.name)
    }

    pub(crate) fn find_form_mut(&mut self, request: &Request) -> Option<&mut CatalogFormPane> {
        self.catalog_tabs[request.kind as usize]
            .forms
            .get_mut(&request.name)
    }

    /// Selects the entry that `request` names. Returns `false` if the catalog has no such entry.
    pub(crate) fn select_entry(&mut self, request: &Request) -> bool {
        let is_listed = self
            .get_catalog_pane_mut(request.kind)
            .select_entry(&request.name);
        self.create_selected_form(request.kind);
        is_listed
    }

    /// Creates the form of the selected entry, unless it exists.
    pub(crate) fn create_selected_form(&mut self, kind: RequestKind) {
        let CatalogTab { list, forms } = &mut self.catalog_tabs[kind as usize];
        if let Some(entry) = list.get_selected_entry()
            && !forms.contains_key(&entry.name)
        {
            let mut pane =
                CatalogFormPane::new(entry, &self.metadata, &self.connection, &self.preferences);
            pane.restore_draft(&self.preferences);
            forms.insert(entry.name.clone(), pane);
        }
    }

    pub(crate) fn reset_selected_form(&mut self, kind: RequestKind) {
        let CatalogTab { list, forms } = &mut self.catalog_tabs[kind as usize];
        if let Some(entry) = list.get_selected_entry()
            && let Some(pane) = forms.get_mut(&entry.name)
        {
            pane.reset_form(&self.preferences);
        }
    }

    pub(crate) fn get_tab_pane(&self, tab: &Tab) -> Option<&dyn Component> {
        Some(self.tab_panes.get(tab.title)?.as_ref())
    }

    pub(crate) fn get_tab_pane_mut(&mut self, tab: &Tab) -> Option<&mut dyn Component> {
        Some(self.tab_panes.get_mut(tab.title)?.as_mut())
    }

    /// Refreshes the pane of a [`TabContent::ServerPane`] tab, and creates it on first use.
    pub(crate) fn refresh_tab_pane(&mut self, tab: &Tab) {
        if let TabContent::ServerPane(create_pane) = tab.content {
            let pane = self
                .tab_panes
                .entry(tab.title)
                .or_insert_with(|| create_pane(&self.connection));
            pane.refresh_data();
        }
    }

    /// Applies a reloaded catalog. Returns the name of the selected entry of `kind_in_use` if the
    /// server no longer lists it.
    pub(crate) fn set_metadata(
        &mut self,
        metadata: &Arc<ServerMetadata>,
        kind_in_use: Option<RequestKind>,
    ) -> Option<String> {
        self.metadata = metadata.clone();
        for pane in iter_forms_mut(&mut self.catalog_tabs) {
            pane.set_metadata(metadata, &self.preferences);
        }
        let mut unlisted_name = None;
        for tab in &mut self.catalog_tabs {
            if let Some(name) = tab.list.set_metadata(metadata, kind_in_use) {
                unlisted_name = Some(name);
            }
        }
        unlisted_name
    }

    /// Adds the preferences from history to those that the user has set while they were loading.
    pub(crate) fn merge_preferences(&mut self, stored: ServerPreferences) {
        self.preferences.pins.extend(stored.pins);
        self.preferences
            .skip_confirmation
            .extend(stored.skip_confirmation);
        self.preferences.drafts = stored.drafts;
        self.preferences.use_counts = stored.use_counts;
        for pane in iter_forms_mut(&mut self.catalog_tabs) {
            pane.apply_preferences(&self.preferences);
        }
    }

    /// Pins a value to `argument`, or with `None` removes its pin.
    pub(crate) fn set_pin(&mut self, engine: &Engine, argument: &str, pin: Option<Pin>) {
        engine.set_pin(self.get_name(), argument, pin.clone());
        match pin {
            Some(pin) => self.preferences.pins.insert(argument.to_owned(), pin),
            None => self.preferences.pins.remove(argument),
        };
        self.apply_pin_to_forms(argument);
    }

    /// Returns `false` if `update` applies to no pin.
    pub(crate) fn apply_pin_update(&mut self, engine: &Engine, update: &PinUpdate) -> bool {
        let is_applied =
            engine.apply_pin_update(&self.connection.entry.name, &mut self.preferences, update);
        if is_applied {
            self.apply_pin_to_forms(&update.argument);
        }
        is_applied
    }

    fn apply_pin_to_forms(&mut self, argument: &str) {
        let value = self.preferences.pins.get(argument).map(|pin| &pin.value);
        for pane in iter_forms_mut(&mut self.catalog_tabs) {
            pane.form.set_pin(argument, value);
        }
    }

    /// Stores the content of each edited form as a draft.
    pub(crate) fn save_drafts(&mut self, engine: &Engine, mode: DraftSaveMode) {
        for pane in iter_forms_mut(&mut self.catalog_tabs).filter(|pane| pane.form.is_edited) {
            let key = pane.get_draft_key();
            let draft = pane.form.to_redacted_draft();
            if mode == DraftSaveMode::All || self.preferences.drafts.get(&key) != Some(&draft) {
                engine.set_draft(&self.connection.entry.name, &key, Some(draft.clone()));
                self.preferences.drafts.insert(key, draft);
            }
        }
    }

    /// Deletes the draft of an accepted request, whose arguments history now has. A form that was
    /// edited since keeps its draft.
    pub(crate) fn delete_draft(&mut self, engine: &Engine, request: &Request) {
        if self
            .find_form_mut(request)
            .is_some_and(|pane| pane.form.is_edited)
        {
            return;
        }
        let key = ServerPreferences::build_draft_key(request.kind, &request.name);
        if self.preferences.drafts.remove(&key).is_some() {
            engine.set_draft(self.get_name(), &key, None);
        }
    }
}

fn iter_forms_mut(tabs: &mut [CatalogTab]) -> impl Iterator<Item = &mut CatalogFormPane> {
    tabs.iter_mut().flat_map(|tab| tab.forms.values_mut())
}
