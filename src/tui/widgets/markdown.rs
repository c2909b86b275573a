//! Renders Markdown to plain text with styled byte ranges.

use std::ops::Range;

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use crate::{model::text, tui::theme::StyleRole};

/// Quotes and lists are indented by at most this many levels each.
const MAX_INDENT_DEPTH: usize = 16;
const RULE_WIDTH: usize = 20;
/// A wider table cell overflows its column.
const MAX_COLUMN_WIDTH: usize = 40;
const COLUMN_SPACING: usize = 2;

/// Sorted, non-overlapping byte ranges.
pub(super) type StyledRanges = Vec<(Range<usize>, StyleRole)>;

pub(super) fn render_markdown(markdown: &str) -> (String, StyledRanges) {
    let mut renderer = MarkdownRenderer::default();
    for event in Parser::new_ext(markdown, Options::ENABLE_TABLES | Options::ENABLE_TASKLISTS) {
        renderer.handle_event(event);
    }
    (renderer.text, renderer.styles)
}

struct OpenLink {
    url: String,
    /// The offset of the link's label in the output.
    label_offset: usize,
}

#[derive(Default)]
struct MarkdownRenderer {
    text: String,
    styles: StyledRanges,
    style_stack: Vec<StyleRole>,
    /// The next item number of each open list, or `None` for an unordered list.
    list_stack: Vec<Option<u64>>,
    link_stack: Vec<OpenLink>,
    quote_depth: usize,
    /// The cells of the open table, which are buffered until the column widths are known.
    table_rows: Option<Vec<Vec<String>>>,
    /// Whether the output ends with the marker of a list item.
    is_at_item_start: bool,
}

impl MarkdownRenderer {
    fn handle_event(&mut self, event: Event<'_>) {
        match event {
            Event::Start(tag) => self.open_tag(tag),
            Event::End(tag) => self.close_tag(tag),
            Event::Text(text) | Event::InlineHtml(text) | Event::Html(text) => {
                self.write_text(&text, None);
            }
            Event::Code(code) => self.write_text(&code, Some(StyleRole::String)),
            // Line breaks in a server's text are intentional, so soft breaks are preserved.
            Event::SoftBreak | Event::HardBreak => self.write_text("\n", None),
            Event::TaskListMarker(true) => self.write_text("[x] ", None),
            Event::TaskListMarker(false) => self.write_text("[ ] ", None),
            Event::Rule => {
                self.start_block();
                self.write_text(&"─".repeat(RULE_WIDTH), Some(StyleRole::Muted));
            }
            _ => {}
        }
    }

    fn open_tag(&mut self, tag: Tag<'_>) {
        let is_inline = matches!(
            tag,
            Tag::Emphasis | Tag::Strong | Tag::Link { .. } | Tag::Image { .. }
        );
        if !is_inline && self.table_rows.is_none() {
            self.start_block();
        }
        match tag {
            Tag::Heading { .. } => self.style_stack.push(StyleRole::Key),
            Tag::Strong | Tag::Emphasis => self.style_stack.push(StyleRole::Heading),
            Tag::CodeBlock(_) => self.style_stack.push(StyleRole::String),
            Tag::BlockQuote(_) => self.quote_depth += 1,
            Tag::List(first_number) => self.list_stack.push(first_number),
            Tag::Item => self.write_item_marker(),
            Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. } => {
                self.link_stack.push(OpenLink {
                    url: dest_url.to_string(),
                    label_offset: self.text.len(),
                });
            }
            Tag::Table(_) => self.table_rows = Some(Vec::new()),
            Tag::TableHead | Tag::TableRow if let Some(rows) = &mut self.table_rows => {
                rows.push(Vec::new());
            }
            Tag::TableCell if let Some(row) = self.get_open_table_row() => row.push(String::new()),
            _ => {}
        }
    }

    fn close_tag(&mut self, tag: TagEnd) {
        match tag {
            TagEnd::Heading(_) | TagEnd::Strong | TagEnd::Emphasis | TagEnd::CodeBlock => {
                self.style_stack.pop();
            }
            TagEnd::BlockQuote(_) => self.quote_depth -= 1,
            TagEnd::List(_) => {
                self.list_stack.pop();
            }
            TagEnd::Item => self.is_at_item_start = false,
            TagEnd::Link | TagEnd::Image => self.write_link_url(),
            TagEnd::Table => self.write_table(),
            _ => {}
        }
    }

    fn get_open_table_row(&mut self) -> Option<&mut Vec<String>> {
        self.table_rows.as_mut()?.last_mut()
    }

    /// Writes `text` in `role`, or else in the style of the innermost open tag.
    fn write_text(&mut self, text: &str, role: Option<StyleRole>) {
        if let Some(cell) = self.get_open_table_row().and_then(|row| row.last_mut()) {
            cell.push_str(text);
            return;
        }
        let role = role.or(self.style_stack.last().copied());
        for line in text.split_inclusive('\n') {
            if self.text.is_empty() || self.text.ends_with('\n') {
                self.text
                    .push_str(&"│ ".repeat(self.quote_depth.min(MAX_INDENT_DEPTH)));
                self.text
                    .push_str(&"  ".repeat(self.list_stack.len().min(MAX_INDENT_DEPTH)));
            }
            let start_offset = self.text.len();
            self.text.push_str(line);
            if let Some(role) = role {
                self.styles.push((start_offset..self.text.len(), role));
            }
        }
        self.is_at_item_start = false;
    }

    /// Ends the current line. Outside a list, also writes an empty line.
    fn start_block(&mut self) {
        if self.text.is_empty() || self.is_at_item_start {
            return;
        }
        let separator = if self.list_stack.is_empty() {
            "\n\n"
        } else {
            "\n"
        };
        while !self.text.ends_with(separator) {
            self.text.push('\n');
        }
    }

    fn write_item_marker(&mut self) {
        // The marker is indented one level less than the item's content.
        let number = self.list_stack.pop().flatten();
        let marker = match number {
            Some(number) => format!("{number}. "),
            None => "• ".to_owned(),
        };
        self.write_text(&marker, Some(StyleRole::Accent));
        self.list_stack.push(number.map(|number| number + 1));
        self.is_at_item_start = true;
    }

    /// Writes the URL of the innermost link, unless its label is that URL.
    fn write_link_url(&mut self) {
        if let Some(link) = self.link_stack.pop()
            && self.text[link.label_offset..].trim() != link.url
        {
            self.write_text(&format!(" <{}>", link.url), Some(StyleRole::Muted));
        }
    }

    fn write_table(&mut self) {
        let rows = self.table_rows.take().unwrap_or_default();
        let measure_column = |column_index: usize| {
            let cells = rows.iter().filter_map(|row| row.get(column_index));
            cells
                .map(|cell| text::get_display_width(cell).min(MAX_COLUMN_WIDTH))
                .max()
        };
        let column_widths: Vec<usize> = (0..).map_while(measure_column).collect();
        for (row_index, row) in rows.iter().enumerate() {
            let mut line = String::new();
            for (cell, width) in row.iter().zip(&column_widths) {
                let padding = width.saturating_sub(text::get_display_width(cell));
                line.push_str(cell);
                line.push_str(&" ".repeat(padding + COLUMN_SPACING));
            }
            let role = (row_index == 0).then_some(StyleRole::Heading);
            self.write_text(&format!("{}\n", line.trim_end()), role);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markup_becomes_layout_and_all_text_is_preserved() {
        let (text, styles) = render_markdown(
            "# Title\nSee [docs](http://d) and `x`.\n\n1. one\n   - inner\n2. two\n\n|a|bb|\n|-|-|\n|111|2|\n\n> quote",
        );
        assert_eq!(
            text,
            "Title\n\nSee docs <http://d> and x.\n\n1. one\n  • inner\n2. two\n\na    bb\n111  2\n\n│ quote"
        );
        assert_eq!(styles[0], (0..5, StyleRole::Key));
    }
}
