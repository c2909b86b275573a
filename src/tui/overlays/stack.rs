//! The open overlays, and the border that is drawn around each.

use std::any::Any;

use ratatui::layout::{Constraint, Margin, Rect};

use crate::tui::{
    component::{Component, SharedState},
    theme::StyleRole,
    widgets::{FocusState, RenderContext, clamp_to_u16},
};

const MIN_WIDTH: u16 = 20;
const DEFAULT_MAX_WIDTH: u16 = 90;
/// The blank columns on each side, which separate the border from the text behind it.
const OUTER_MARGIN: u16 = 2;
/// The border, and one column of padding on each side.
const CONTENT_MARGIN: Margin = Margin::new(2, 1);

/// A component that can be the content of an overlay. It renders inside the overlay's border.
pub(crate) trait OverlayContent: Component + Any {
    /// Returns the number of rows that the content needs at the width of `available_area`.
    fn get_preferred_height(&self, available_area: Rect) -> usize;

    /// Returns the maximum width of the overlay, with its border.
    fn get_max_width(&self) -> u16 {
        DEFAULT_MAX_WIDTH
    }

    /// Formats the cursor or scroll position for the bottom border.
    fn format_position(&self) -> String {
        String::new()
    }
}

/// Identifies an overlay that a feature has to find again.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum OverlayKind {
    General,
    Help,
    /// Presents the active interaction.
    Interaction,
    /// The palette, until the servers have been added to it.
    Palette,
    QuitConfirmation,
    /// Lists values for a field. More may arrive while it is open.
    Suggestions,
}

pub(crate) struct Overlay {
    pub kind: OverlayKind,
    title: String,
    content: Box<dyn OverlayContent>,
}

impl Overlay {
    pub(crate) fn new(title: impl Into<String>, content: impl OverlayContent) -> Self {
        Self {
            kind: OverlayKind::General,
            title: title.into(),
            content: Box::new(content),
        }
    }

    pub(crate) fn with_kind(self, kind: OverlayKind) -> Self {
        Self { kind, ..self }
    }

    pub(crate) fn as_component(&self) -> &dyn Component {
        &*self.content
    }

    pub(crate) fn as_component_mut(&mut self) -> &mut dyn Component {
        &mut *self.content
    }

    /// Returns the content if it has type `T`.
    pub(crate) fn get_content<T: OverlayContent>(&self) -> Option<&T> {
        let content: &dyn Any = &*self.content;
        content.downcast_ref()
    }

    pub(crate) fn get_content_mut<T: OverlayContent>(&mut self) -> Option<&mut T> {
        let content: &mut dyn Any = &mut *self.content;
        content.downcast_mut()
    }

    fn compute_area(&self, screen: Rect) -> Rect {
        let width = self
            .content
            .get_max_width()
            .min(screen.width.saturating_sub(2 * OUTER_MARGIN))
            .max(screen.width.min(MIN_WIDTH));
        let available_area = Rect {
            width: width.saturating_sub(2 * CONTENT_MARGIN.horizontal),
            height: screen.height.saturating_sub(2 * CONTENT_MARGIN.vertical),
            ..screen
        };
        let content_height = clamp_to_u16(self.content.get_preferred_height(available_area))
            .min(available_area.height);
        screen.centered(
            Constraint::Length(width),
            Constraint::Length(content_height + 2 * CONTENT_MARGIN.vertical),
        )
    }

    fn render(
        &self,
        context: &mut RenderContext<'_>,
        screen: Rect,
        focus: FocusState,
        shared: SharedState<'_>,
    ) {
        let area = self.compute_area(screen);
        context.clear_area(Rect {
            x: area.x.saturating_sub(OUTER_MARGIN),
            width: area.width + 2 * OUTER_MARGIN,
            ..area
        });
        let title = [(StyleRole::Heading, self.title.as_str().into())];
        let content_area = context
            .draw_border(area, &title, focus)
            .inner(Margin::new(1, 0));
        self.content.render(context, content_area, focus, shared);
        context.draw_border_footer(area, &self.content.format_position());
    }
}

/// The open overlays. The top one has the focus.
#[derive(Default)]
pub(crate) struct OverlayStack {
    /// From bottom to top.
    overlays: Vec<Overlay>,
}

impl OverlayStack {
    pub(crate) fn is_empty(&self) -> bool {
        self.overlays.is_empty()
    }

    pub(crate) fn has_kind(&self, kind: OverlayKind) -> bool {
        self.overlays.iter().any(|overlay| overlay.kind == kind)
    }

    pub(crate) fn is_top_kind(&self, kind: OverlayKind) -> bool {
        self.get_top().is_some_and(|overlay| overlay.kind == kind)
    }

    pub(crate) fn get_top(&self) -> Option<&Overlay> {
        self.overlays.last()
    }

    pub(crate) fn get_top_mut(&mut self) -> Option<&mut Overlay> {
        self.overlays.last_mut()
    }

    /// Returns the content of the top overlay if it has type `T`.
    pub(crate) fn get_top_content<T: OverlayContent>(&self) -> Option<&T> {
        self.get_top()?.get_content()
    }

    pub(crate) fn get_top_content_mut<T: OverlayContent>(&mut self) -> Option<&mut T> {
        self.get_top_mut()?.get_content_mut()
    }

    /// Iterates over the content of every overlay that has type `T`.
    pub(crate) fn iter_contents_mut<T: OverlayContent>(&mut self) -> impl Iterator<Item = &mut T> {
        self.overlays
            .iter_mut()
            .filter_map(Overlay::get_content_mut)
    }

    pub(crate) fn push_overlay(&mut self, overlay: Overlay) {
        self.overlays.push(overlay);
    }

    pub(crate) fn close_top(&mut self) {
        self.overlays.pop();
    }

    /// Closes the lowest overlay of `kind`, and every overlay above it.
    pub(crate) fn close_from_kind(&mut self, kind: OverlayKind) {
        if let Some(index) = self
            .overlays
            .iter()
            .position(|overlay| overlay.kind == kind)
        {
            self.overlays.truncate(index);
        }
    }

    pub(crate) fn close_all(&mut self) {
        self.overlays.clear();
    }

    pub(crate) fn render(
        &self,
        context: &mut RenderContext<'_>,
        screen: Rect,
        shared: SharedState<'_>,
    ) {
        for (index, overlay) in self.overlays.iter().enumerate() {
            // Dims the panes and the overlays below this one.
            context
                .buffer
                .set_style(screen, context.theme[StyleRole::Border]);
            let focus = FocusState::from(index + 1 == self.overlays.len());
            overlay.render(context, screen, focus, shared);
        }
    }
}
