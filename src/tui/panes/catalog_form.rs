//! The pane with the argument form of a catalog entry.

use std::sync::Arc;

use crossterm::event::KeyEvent;
use ratatui::layout::{Margin, Position, Rect};

use crate::{
    engine::{Connection, ServerPreferences},
    model::{CatalogEntry, Json, RequestKind, SharedJson, SideEffect},
    profile::ServerMetadata,
    tui::{
        action::{Action, KeyContext},
        component::{Component, Hint, SharedState},
        effect::Effect,
        panes::form::{FormMetadata, FormPane},
        theme::StyleRole,
        widgets::{Direction, FocusState, RenderContext, StyledText},
    },
};

pub(crate) struct CatalogFormPane {
    pub form: FormPane,
    entry: CatalogEntry,
    metadata: Arc<ServerMetadata>,
    connection: Arc<Connection>,
}

impl CatalogFormPane {
    /// Creates the form of `entry`, with the profile's defaults and the pins filled in.
    pub(crate) fn new(
        entry: &CatalogEntry,
        metadata: &Arc<ServerMetadata>,
        connection: &Arc<Connection>,
        preferences: &ServerPreferences,
    ) -> Self {
        let rules = metadata.get_rules(entry.kind, &entry.name);
        let form_metadata = FormMetadata {
            description: entry.get_description(),
            note: entry
                .definition_error
                .map(|error| format!("Invalid catalog entry: {error}."))
                .or_else(|| rules.note.clone()),
            field_notes: rules.field_notes.clone(),
            idempotency_argument: metadata.get_idempotency_argument(entry).map(Into::into),
            hidden_arguments: rules.hidden_arguments.clone(),
            redactor: connection.wire_log.redactor.clone(),
        };
        let mut pane = Self {
            form: FormPane::new(metadata.get_input_schema(entry), form_metadata),
            entry: entry.clone(),
            metadata: metadata.clone(),
            connection: connection.clone(),
        };
        pane.prefill_form(preferences);
        pane
    }

    pub(crate) fn get_draft_key(&self) -> String {
        ServerPreferences::build_draft_key(self.entry.kind, &self.entry.name)
    }

    /// Clears the form, except for the profile's defaults and the pins.
    pub(crate) fn reset_form(&mut self, preferences: &ServerPreferences) {
        self.form.reset();
        self.prefill_form(preferences);
    }

    fn prefill_form(&mut self, preferences: &ServerPreferences) {
        let defaults: Vec<_> = self
            .metadata
            .get_default_arguments(&self.entry)
            .map(|(name, value)| (name.clone(), value.clone()))
            .collect();
        if !defaults.is_empty() {
            self.form.set_default_arguments(&Json::Object(defaults));
        }
        self.apply_pins(preferences);
    }

    fn apply_pins(&mut self, preferences: &ServerPreferences) {
        for (argument, pin) in &preferences.pins {
            self.form.set_pin(argument, Some(&pin.value));
        }
    }

    /// Restores the stored draft, if there is one.
    pub(crate) fn restore_draft(&mut self, preferences: &ServerPreferences) {
        if let Some(draft) = preferences.drafts.get(&self.get_draft_key()) {
            self.form.restore_draft(draft);
        }
    }

    /// Applies preferences that were loaded after the form was created. An edited form keeps its
    /// input.
    pub(crate) fn apply_preferences(&mut self, preferences: &ServerPreferences) {
        if !self.form.is_edited && preferences.drafts.contains_key(&self.get_draft_key()) {
            *self = Self::new(&self.entry, &self.metadata, &self.connection, preferences);
            self.restore_draft(preferences);
        }
        self.apply_pins(preferences);
    }

    /// Applies a reloaded catalog. If the schema has changed, the form is rebuilt with its input.
    pub(crate) fn set_metadata(
        &mut self,
        metadata: &Arc<ServerMetadata>,
        preferences: &ServerPreferences,
    ) {
        let Some(entry) = metadata
            .catalog
            .find_entry(self.entry.kind, &self.entry.name)
        else {
            return;
        };
        let schema = metadata.get_input_schema(entry);
        if get_source(schema.as_ref()) == get_source(self.form.get_schema()) {
            self.entry = entry.clone();
            self.metadata = metadata.clone();
            return;
        }
        let rebuilt = Self::new(entry, metadata, &self.connection, preferences);
        let previous_form = std::mem::replace(self, rebuilt).form;
        self.form.restore_draft(&previous_form.to_draft());
        self.form.is_edited = previous_form.is_edited;
        self.form.origins = previous_form.origins;
    }

    fn build_title(&self) -> Vec<StyledText<'_>> {
        let entry = &self.entry;
        let mut title = vec![(StyleRole::Heading, entry.name.as_str().into())];
        if entry.kind != RequestKind::Tool {
            if self.connection.is_subscribed(&entry.name) {
                title.push((StyleRole::Accent, " · subscribed".into()));
            }
            return title;
        }
        let side_effect = self.metadata.get_side_effect(entry);
        let style_role = if side_effect == SideEffect::Destructive {
            StyleRole::Warning
        } else {
            StyleRole::Muted
        };
        title.push((style_role, format!(" · {}", side_effect.get_label()).into()));
        if entry.annotations.idempotent == Some(true) {
            title.push((StyleRole::Muted, " · idempotent".into()));
        }
        if entry.annotations.open_world == Some(true) {
            title.push((StyleRole::Muted, " · open world".into()));
        }
        title
    }
}

fn get_source(schema: Option<&SharedJson>) -> Option<&str> {
    Some(schema?.as_json_ref().get_source())
}

/// Moves by one field for each step of the mouse wheel.
pub(crate) fn scroll_form(form: &mut FormPane, movement: Action) -> Effect {
    form.move_cursor(match movement {
        Action::Down | Action::Right => Direction::Forward,
        _ => Direction::Backward,
    });
    Effect::Handled
}

impl Component for CatalogFormPane {
    fn get_key_contexts(&self) -> Vec<KeyContext> {
        vec![KeyContext::Form, KeyContext::Global]
    }

    fn get_hints(&self, _: SharedState<'_>) -> Vec<Hint> {
        let mut hints = vec![Action::SubmitForm.into()];
        hints.extend(self.form.get_hints().into_iter().map(Hint::from));
        hints.push(Action::ShowKeys.into());
        hints
    }

    fn render(
        &self,
        context: &mut RenderContext<'_>,
        area: Rect,
        focus: FocusState,
        _: SharedState<'_>,
    ) {
        let content_area = context.draw_border(area, &self.build_title(), focus);
        self.form
            .render(context, content_area.inner(Margin::new(1, 0)), focus);
        context.draw_border_footer(area, &self.form.format_position(focus));
    }

    fn handle_action(&mut self, action: Action, _: SharedState<'_>) -> Effect {
        self.form.handle_action(action)
    }

    fn handle_key(&mut self, key: KeyEvent, _: SharedState<'_>) -> Effect {
        self.form.handle_key(key)
    }

    fn handle_paste(&mut self, text: &str) -> Effect {
        self.form.handle_paste(text)
    }

    fn handle_click(&mut self, position: Position, _: SharedState<'_>) -> Effect {
        self.form.handle_click(position);
        Effect::Handled
    }

    fn handle_scroll(&mut self, movement: Action) -> Effect {
        scroll_form(&mut self.form, movement)
    }
}
