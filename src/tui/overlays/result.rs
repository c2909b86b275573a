//! Displays a result that belongs to no call, such as a row's details, a diff or the help.

use std::sync::Arc;

use ratatui::layout::{Position, Rect};

use super::stack::OverlayContent;
use crate::{
    result::CallResult,
    tui::{
        action::{Action, KeyContext},
        component::{Component, Hint, SharedState, build_navigation_contexts},
        effect::Effect,
        panes::result::ResultView,
        widgets::{FocusState, RenderContext},
    },
};

pub(crate) struct ResultOverlay {
    pub result: CallResult,
    pub view: ResultView,
}

impl ResultOverlay {
    pub(crate) fn new(result: CallResult) -> Self {
        let mut view = ResultView::new(Arc::default());
        view.sync_result(&result);
        Self { result, view }
    }
}

impl Component for ResultOverlay {
    fn get_key_contexts(&self) -> Vec<KeyContext> {
        build_navigation_contexts(self.view.get_key_contexts())
    }

    fn get_hints(&self, _: SharedState<'_>) -> Vec<Hint> {
        let mut hints = vec![Hint::from_fixed_key("↑↓", "move")];
        hints.extend(
            self.view
                .get_hints(&self.result)
                .into_iter()
                .map(Hint::from),
        );
        hints.push(Hint::CLOSE);
        hints
    }

    fn render(
        &self,
        context: &mut RenderContext<'_>,
        area: Rect,
        focus: FocusState,
        _: SharedState<'_>,
    ) {
        self.view.render(context, area, focus, &self.result);
    }

    fn handle_action(&mut self, action: Action, _: SharedState<'_>) -> Effect {
        self.view.handle_action(action, &self.result)
    }

    fn handle_click(&mut self, position: Position, _: SharedState<'_>) -> Effect {
        self.view.handle_click(position, &self.result)
    }

    fn set_filter(&mut self, text: &str, _: SharedState<'_>) -> Effect {
        self.view.set_filter(text, &self.result)
    }

    fn should_defer_action(&self, action: Action) -> bool {
        self.view.should_defer_action(action)
    }
}

impl OverlayContent for ResultOverlay {
    fn get_preferred_height(&self, available_area: Rect) -> usize {
        available_area.height.into()
    }

    fn get_max_width(&self) -> u16 {
        u16::MAX
    }

    fn format_position(&self) -> String {
        self.view.format_position(&self.result)
    }
}
