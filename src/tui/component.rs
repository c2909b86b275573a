//! The interface between the app and whatever can have the focus: a pane or an overlay.

use crossterm::event::KeyEvent;
use ratatui::layout::{Position, Rect};

use crate::{
    engine::CallStore,
    tui::{
        action::{Action, KeyContext},
        effect::Effect,
        keymap::Keymap,
        widgets::{FocusState, RenderContext},
    },
};

/// The state that every component may read and none owns.
#[derive(Clone, Copy)]
pub(super) struct SharedState<'a> {
    pub calls: &'a CallStore,
    pub keymap: &'a Keymap,
}

/// A part of the screen that receives input while it has the focus.
///
/// A component changes only its own state, and requests every other change with an [`Effect`].
pub(super) trait Component {
    /// Returns the contexts in which keys are looked up, highest priority first.
    fn get_key_contexts(&self) -> Vec<KeyContext>;

    /// Returns the hints for the footer, most useful first. The last one is always displayed.
    fn get_hints(&self, shared: SharedState<'_>) -> Vec<Hint>;

    fn render(
        &self,
        context: &mut RenderContext<'_>,
        area: Rect,
        focus: FocusState,
        shared: SharedState<'_>,
    );

    /// Handles an action, or returns [`Effect::Ignored`] to pass it on to the app.
    fn handle_action(&mut self, _action: Action, _shared: SharedState<'_>) -> Effect {
        Effect::Ignored
    }

    /// Handles a key that is bound to no action, or that the component captures.
    fn handle_key(&mut self, _key: KeyEvent, _shared: SharedState<'_>) -> Effect {
        Effect::Ignored
    }

    fn handle_paste(&mut self, _text: &str) -> Effect {
        Effect::Ignored
    }

    fn handle_click(&mut self, _position: Position, _shared: SharedState<'_>) -> Effect {
        Effect::Ignored
    }

    /// Handles one step of the mouse wheel, given as a cursor movement. If this returns
    /// [`Effect::Ignored`], the app dispatches `movement` as an action.
    fn handle_scroll(&mut self, _movement: Action) -> Effect {
        Effect::Ignored
    }

    /// Applies the text of the footer's filter editor. Empty text clears the filter.
    fn set_filter(&mut self, _text: &str, _shared: SharedState<'_>) -> Effect {
        Effect::Ignored
    }

    /// Reloads data that changes without an engine event. The app calls this on the pane of a
    /// server tab when the tab is selected, and whenever the server's wire log changes.
    fn refresh_data(&mut self) {}

    /// Returns whether [`Self::handle_key`] receives bound keys too. The keys that interrupt,
    /// suspend and go back are never captured.
    fn is_capturing_keys(&self) -> bool {
        false
    }

    /// Returns whether `action` depends on data that is still loading, and so stays in the input
    /// queue.
    fn should_defer_action(&self, _action: Action) -> bool {
        false
    }

    /// Returns whether the key contexts depend on data that is still loading, so that a key without
    /// a binding stays in the input queue.
    fn should_defer_unbound_key(&self) -> bool {
        false
    }
}

#[derive(Debug, Clone, Copy)]
enum HintKey {
    /// The first key that the keymap binds to this action.
    Bound(Action),
    /// A key that cannot be rebound.
    Fixed(&'static str),
}

/// A key and its purpose, as the footer displays them.
#[derive(Debug, Clone, Copy)]
pub(super) struct Hint {
    key: HintKey,
    pub label: &'static str,
}

impl Hint {
    /// The last hint of every overlay.
    pub(super) const CLOSE: Self = Self::from_action(Action::Back, "close");

    pub(super) const fn from_action(action: Action, label: &'static str) -> Self {
        Self {
            key: HintKey::Bound(action),
            label,
        }
    }

    pub(super) const fn from_fixed_key(key: &'static str, label: &'static str) -> Self {
        Self {
            key: HintKey::Fixed(key),
            label,
        }
    }

    pub(super) fn get_key_label(&self, keymap: &Keymap) -> String {
        match self.key {
            HintKey::Bound(action) => keymap.get_key_label(action),
            HintKey::Fixed(key) => key.to_owned(),
        }
    }
}

impl From<Action> for Hint {
    fn from(action: Action) -> Self {
        Self::from_action(action, action.get_binding().hint)
    }
}

/// Builds the hints for `actions`, followed by the hint that opens the help.
pub(super) fn build_pane_hints(actions: &[Action]) -> Vec<Hint> {
    let actions = actions.iter().copied().chain([Action::Help]);
    actions.map(Hint::from).collect()
}

/// Appends the contexts that apply wherever keys are not typed as text.
pub(super) fn build_navigation_contexts(contexts: &[KeyContext]) -> Vec<KeyContext> {
    [contexts, &[KeyContext::Navigation, KeyContext::Global]].concat()
}
