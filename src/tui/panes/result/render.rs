//! Renders the view of the current mode.

use ratatui::layout::Rect;

use super::{content_view::ContentView, mode::ViewMode, view::ResultView};
use crate::{
    result::CallResult,
    tui::{
        theme::StyleRole,
        widgets::{FocusState, RenderContext},
    },
};

impl ResultView {
    pub(crate) fn render(
        &self,
        context: &mut RenderContext<'_>,
        mut area: Rect,
        focus: FocusState,
        result: &CallResult,
    ) {
        if let Some((table_view, table)) = self.get_table_view(result) {
            table_view.render(context, area, focus, table, &self.metadata);
            return;
        }
        match self.get_content_view() {
            Some(ContentView::Text(text_view)) if text_view.get_text().is_empty() => {
                context.draw_paragraph(
                    &mut area,
                    StyleRole::Muted,
                    "The result has no content.",
                    1,
                );
            }
            Some(ContentView::Text(text_view)) => text_view.render(context, area),
            Some(ContentView::Tree(tree_view)) => tree_view.render(context, area, focus),
            Some(ContentView::Media(media_view)) => media_view.render(context, area),
            None => context.draw_paragraph(&mut area, StyleRole::Muted, "working…", 1),
        }
    }

    /// Returns the mode and the cursor position, for the pane's border.
    pub(crate) fn format_position(&self, result: &CallResult) -> String {
        let mode_name = self.mode.as_str();
        if let ViewMode::Media(index) = self.mode {
            let attachment_count = result.iter_attachments().count();
            return format!("←→ {mode_name} {}/{attachment_count}", index + 1);
        }
        if let Some((table_view, table)) = self.get_table_view(result) {
            let position = table_view.format_position(table);
            let table_count = self.table_views.len();
            if table_count == 1 {
                return position;
            }
            let table_number = self.table_index + 1;
            return format!(
                "{mode_name} {} ({table_number}/{table_count}) · {position}",
                table.name
            );
        }
        let position = match self.get_content_view() {
            Some(ContentView::Text(text_view)) => text_view.format_position(),
            Some(ContentView::Tree(tree_view)) => tree_view.format_position(),
            Some(ContentView::Media(_)) | None => String::new(),
        };
        format!("{mode_name} {position}").trim_end().to_owned()
    }
}
