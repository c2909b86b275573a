//! The open servers, and which of them is on screen.

use std::collections::BTreeMap;

use super::view::ServerView;
use crate::{engine::CallState, model::ServerId};

#[derive(Default)]
pub(crate) struct ServerViews {
    views: BTreeMap<ServerId, ServerView>,
    active_id: Option<ServerId>,
}

impl ServerViews {
    pub(crate) fn get_active_id(&self) -> Option<ServerId> {
        self.active_id
    }

    pub(crate) fn get_active(&self) -> Option<&ServerView> {
        self.get(self.active_id?)
    }

    pub(crate) fn get_active_mut(&mut self) -> Option<&mut ServerView> {
        self.get_mut(self.active_id?)
    }

    pub(crate) fn get(&self, server_id: ServerId) -> Option<&ServerView> {
        self.views.get(&server_id)
    }

    pub(crate) fn get_mut(&mut self, server_id: ServerId) -> Option<&mut ServerView> {
        self.views.get_mut(&server_id)
    }

    /// Finds a server by the name under which history and the config refer to it.
    pub(crate) fn find_by_name(&self, name: &str) -> Option<&ServerView> {
        self.iter().find(|server| server.get_name() == name)
    }

    /// Finds the server of a call. A call that was loaded from history has only the server's name.
    pub(crate) fn find_by_call(&self, state: &CallState) -> Option<&ServerView> {
        match state.server_id {
            Some(server_id) => self.get(server_id),
            None => self.find_by_name(&state.server_name),
        }
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &ServerView> {
        self.views.values()
    }

    pub(crate) fn iter_mut(&mut self) -> impl Iterator<Item = &mut ServerView> {
        self.views.values_mut()
    }

    pub(crate) fn insert_server(&mut self, server: ServerView) {
        self.views.insert(server.get_id(), server);
    }

    pub(crate) fn set_active_id(&mut self, server_id: ServerId) {
        self.active_id = Some(server_id);
    }

    /// Removes a server. If it was active, the most recently opened server becomes active.
    pub(crate) fn remove_server(&mut self, server_id: ServerId) -> Option<ServerView> {
        let server = self.views.remove(&server_id)?;
        if self.active_id == Some(server_id) {
            self.active_id = self.views.keys().next_back().copied();
        }
        Some(server)
    }
}
