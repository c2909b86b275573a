//! Scrolls and searches a text of any size. Only the visible rows are wrapped.

use std::{cell::Cell, iter, ops::Range};

use ratatui::layout::Rect;
use regex::Regex;

use super::{
    markdown::{StyledRanges, render_markdown},
    render_context::RenderContext,
};
use crate::{
    model::text,
    tui::{action::Action, theme::StyleRole},
};

/// Scrolling up in a longer line wraps from this many bytes back, and not from the line's start.
const MAX_LOOKBACK_BYTES: usize = 16 << 10;
/// The wrap width that is assumed until the first frame is rendered.
const DEFAULT_WIDTH: u16 = 80;

/// The scroll and search state of a [`TextView`], which does not reference its text.
#[derive(Debug, Clone, Default)]
pub(crate) struct TextPosition {
    /// The byte offset of the first visible row.
    scroll_offset: usize,
    search: Option<Regex>,
    /// The byte offset at which the search continues.
    search_offset: usize,
}

#[derive(Default)]
pub(crate) struct TextView {
    text: String,
    styles: StyledRanges,
    position: TextPosition,
    /// The area of the view in the last frame.
    area: Cell<Rect>,
}

impl TextView {
    pub(crate) fn from_plain_text(text: String) -> Self {
        Self {
            text,
            ..Self::default()
        }
    }

    pub(crate) fn from_markdown(source: &str) -> Self {
        let (text, styles) = render_markdown(source);
        Self {
            text,
            styles,
            ..Self::default()
        }
    }

    /// Appends `line` as a new line.
    pub(crate) fn push_line(&mut self, role: StyleRole, line: &str) {
        if !self.text.is_empty() && !self.text.ends_with('\n') {
            self.text.push('\n');
        }
        self.append_text(role, line);
    }

    /// Appends `text` to the last line.
    pub(crate) fn append_text(&mut self, role: StyleRole, text: &str) {
        let start_offset = self.text.len();
        self.text.push_str(text);
        if role != StyleRole::Text {
            self.styles.push((start_offset..self.text.len(), role));
        }
    }

    pub(crate) fn get_text(&self) -> &str {
        &self.text
    }

    pub(crate) fn into_position(self) -> TextPosition {
        self.position
    }

    /// Restores `position`, unless it is out of range for this text.
    pub(crate) fn restore_position(&mut self, position: TextPosition) {
        if position.scroll_offset < self.text.len()
            && self.text.is_char_boundary(position.scroll_offset)
            && self.text.is_char_boundary(position.search_offset)
        {
            self.position = position;
        }
    }

    fn get_width(&self) -> u16 {
        match self.area.get().width {
            0 => DEFAULT_WIDTH,
            width => width,
        }
    }

    /// Iterates over the byte ranges of the rows from `start_offset`, wrapped at `width`.
    fn iter_rows(&self, start_offset: usize, width: u16) -> impl Iterator<Item = Range<usize>> {
        let mut offset = start_offset;
        iter::from_fn(move || {
            if offset >= self.text.len() {
                return None;
            }
            let row_break = text::find_row_break(&self.text[offset..], width.into());
            let row = offset..offset + row_break.row_end;
            offset += row_break.next_row_start;
            Some(row)
        })
    }

    fn iter_row_offsets(&self, start_offset: usize) -> impl Iterator<Item = usize> {
        self.iter_rows(start_offset, self.get_width())
            .map(|row| row.start)
    }

    /// Returns the start of the `row_count`th row that starts before `offset`.
    fn find_offset_above(&self, mut offset: usize, mut row_count: usize) -> usize {
        while row_count > 0 && offset > 0 {
            let min_offset = self
                .text
                .floor_char_boundary(offset.saturating_sub(MAX_LOOKBACK_BYTES));
            let line_offset = memchr::memrchr(b'\n', &self.text.as_bytes()[min_offset..offset - 1])
                .map_or(min_offset, |index| min_offset + index + 1);
            let row_offsets: Vec<usize> = self
                .iter_row_offsets(line_offset)
                .take_while(|row_offset| *row_offset < offset)
                .collect();
            offset = row_offsets[row_offsets.len().saturating_sub(row_count)];
            row_count = row_count.saturating_sub(row_offsets.len());
        }
        offset
    }

    /// Returns the scroll offset after moving down by `row_count` rows, or as far as the last page.
    fn find_offset_below(&self, row_count: usize, page_height: usize) -> usize {
        let scroll_offset = self.position.scroll_offset;
        let row_offsets: Vec<usize> = self
            .iter_row_offsets(scroll_offset)
            .take(row_count + page_height)
            .collect();
        let index = row_offsets.len().saturating_sub(page_height);
        row_offsets.get(index).copied().unwrap_or(scroll_offset)
    }

    /// Returns the number of rows that the text occupies at `width`, up to `max_rows`.
    pub(crate) fn get_height(&self, width: u16, max_rows: usize) -> usize {
        self.iter_rows(0, width).take(max_rows).count()
    }

    /// Scrolls the text. Returns `false` if `action` is not a vertical movement.
    pub(crate) fn move_cursor(&mut self, action: Action) -> bool {
        let page_height = usize::from(self.area.get().height).max(1);
        let scroll_offset = self.position.scroll_offset;
        self.position.scroll_offset = match action {
            Action::Up => self.find_offset_above(scroll_offset, 1),
            Action::Down => self.find_offset_below(1, page_height),
            Action::PageUp => self.find_offset_above(scroll_offset, page_height),
            Action::PageDown => self.find_offset_below(page_height, page_height),
            Action::Top => 0,
            Action::Bottom => self.find_offset_above(self.text.len(), page_height),
            _ => return false,
        };
        true
    }

    /// Searches from the first visible row. Returns whether there is a match.
    pub(crate) fn set_search(&mut self, search: Option<Regex>) -> bool {
        self.position.search = search;
        self.position.search_offset = self.position.scroll_offset;
        self.go_to_next_match()
    }

    /// Scrolls to the next match, wrapping around at the end. Returns whether there is a match.
    pub(crate) fn go_to_next_match(&mut self) -> bool {
        let Some(search) = &self.position.search else {
            return false;
        };
        let next_match = search
            .find_at(&self.text, self.position.search_offset)
            .or_else(|| search.find(&self.text));
        let Some(next_match) = next_match else {
            return false;
        };
        self.position.scroll_offset = self.find_offset_above(next_match.end(), 1);
        self.position.search_offset = next_match.end();
        true
    }

    /// Returns the scroll position as a percentage, or an empty string if all text is visible.
    pub(crate) fn format_position(&self) -> String {
        let scroll_offset = self.position.scroll_offset;
        let height = usize::from(self.area.get().height);
        match self.iter_row_offsets(scroll_offset).nth(height) {
            Some(end_offset) => format!("{}%", end_offset * 100 / self.text.len()),
            None if scroll_offset == 0 => String::new(),
            None => "100%".into(),
        }
    }

    pub(crate) fn render(&self, context: &mut RenderContext<'_>, area: Rect) {
        self.area.set(area);
        let rows = self.iter_rows(self.position.scroll_offset, area.width);
        for (row, row_area) in rows.zip(area.rows()) {
            self.render_row(context, row_area, row);
        }
    }

    /// Splits `row` at each boundary of a style or a search match, and draws the spans.
    fn render_row(&self, context: &mut RenderContext<'_>, mut area: Rect, row: Range<usize>) {
        let styles = self.find_styles(&row);
        let matches = self.find_matches(&row);
        let ranges = styles.iter().map(|(range, _)| range).chain(&matches);
        let mut boundaries: Vec<usize> = ranges
            .flat_map(|range| [range.start, range.end])
            .chain([row.start, row.end])
            .map(|offset| offset.clamp(row.start, row.end))
            .collect();
        boundaries.sort_unstable();
        boundaries.dedup();
        for &[start, end] in boundaries.array_windows() {
            let role = styles
                .iter()
                .find(|(range, _)| range.contains(&start))
                .map_or(StyleRole::Text, |(_, role)| *role);
            let mut style = context.theme[role];
            if matches.iter().any(|range| range.contains(&start)) {
                style = style.patch(context.theme[StyleRole::Selected]);
            }
            let span = self.text[start..end].replace('\t', text::TAB_EXPANSION);
            area = context.draw_styled_text(area, style, &span);
        }
    }

    fn find_styles(&self, row: &Range<usize>) -> &[(Range<usize>, StyleRole)] {
        let start_index = self
            .styles
            .partition_point(|(range, _)| range.end <= row.start);
        let styles = &self.styles[start_index..];
        &styles[..styles.partition_point(|(range, _)| range.start < row.end)]
    }

    fn find_matches(&self, row: &Range<usize>) -> Vec<Range<usize>> {
        let Some(search) = &self.position.search else {
            return Vec::new();
        };
        search
            .find_iter(&self.text[row.clone()])
            .map(|found| row.start + found.start()..row.start + found.end())
            .collect()
    }
}
