//! Recognizes the items of a list by the start of their lines.

use std::ops::Range;

use super::tokens::{is_leading_id, parse_key};
use crate::result::detect::{
    input::{Line, Lines},
    markup::{
        LinePrefix, Link, find_closing_bracket, is_code_fence, is_footer, is_lone_tag, is_rule,
        is_url, split_label, strip_markup,
    },
};

const MAX_EXTENSION_BYTES: usize = 10;
const MAX_PATH_BYTES: usize = 4096;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum ItemKind {
    Bullet,
    Numbered,
    Path,
    Url,
    Link,
    /// `[DIR] name`
    Tagged,
    /// `key=value …`
    KeyValue,
    /// `path:line:text`
    Location,
    /// A line that starts with a hash or a ticket key.
    Identified,
    Plain,
}

impl ItemKind {
    pub(super) fn has_marker(self) -> bool {
        matches!(self, Self::Bullet | Self::Numbered)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct ItemClass {
    pub(super) kind: ItemKind,
    /// The indentation of a bullet, which tells nested lists apart.
    indent: usize,
}

pub(super) struct Item<'a> {
    /// `None` for a line that is no item, such as a heading or a footer.
    pub(super) class: Option<ItemClass>,
    pub(super) number: Option<&'a str>,
    pub(super) icon: Option<&'a str>,
    /// The first line, without its marker.
    pub(super) content: &'a str,
    /// The lines that continue the item.
    pub(super) details: &'a str,
    pub(super) range: Range<usize>,
}

impl<'a> Item<'a> {
    /// Reads the next non-blank line and its continuation. `open_class` is that of the list so far.
    pub(super) fn read_next(
        lines: &mut Lines<'a>,
        text: &'a str,
        open_class: Option<ItemClass>,
    ) -> Option<Self> {
        let line = lines.find(|line| !line.is_blank())?;
        let prefix = LinePrefix::parse(line.text);
        let mut content = prefix.content.trim_ascii_end();
        let mut kind = classify_line(line, prefix);
        // Among paths, a bare name is one too, and among names so is a hash.
        let open_kind = open_class.map(|class| class.kind);
        let precedes_path = || {
            lines
                .peek_line()
                .is_some_and(|next| is_path(next.text.trim_ascii()))
        };
        let is_name = kind == Some(ItemKind::Plain) && (!content.contains(' ') || precedes_path());
        if is_name && open_kind == Some(ItemKind::Path)
            || kind == Some(ItemKind::Identified) && open_kind == Some(ItemKind::Plain)
        {
            kind = open_kind;
        }
        let has_marker = kind.is_some_and(ItemKind::has_marker);
        let mut end = line.end;
        while has_marker
            && let Some(next) = lines
                .peek_line()
                .filter(|next| is_continuation(*next, prefix))
        {
            lines.next();
            end = next.end;
        }
        if !has_marker {
            content = line.text.trim_ascii();
        }
        let indent = if kind == Some(ItemKind::Bullet) {
            prefix.indent
        } else {
            0
        };
        Some(Self {
            class: kind.map(|kind| ItemClass { kind, indent }),
            number: prefix.number.filter(|_| has_marker),
            icon: prefix.icon,
            content,
            details: &text[line.end..end],
            range: line.start..end,
        })
    }

    /// Returns the title of a group of items, if this line is a heading or ends with a colon.
    pub(super) fn get_section_title(&self) -> Option<&'a str> {
        let is_title = self.class.is_none()
            && (self.content.starts_with(['#', '*']) || self.content.ends_with(':'));
        is_title.then(|| {
            strip_markup(self.content.trim_start_matches('#').trim_end_matches(':'))
                .trim_end_matches(':')
        })
    }

    pub(super) fn get_kind(&self) -> Option<ItemKind> {
        self.class.map(|class| class.kind)
    }

    pub(super) fn has_nested_list(&self) -> bool {
        self.details
            .lines()
            .any(|line| LinePrefix::parse(line).has_bullet)
    }

    pub(super) fn has_url_detail(&self) -> bool {
        self.details.lines().any(|line| is_url(strip_markup(line)))
    }

    /// Returns whether the item reads as a property, `Label: value`, and not as `ID: title`.
    pub(super) fn is_labelled(&self) -> bool {
        split_label(self.content)
            .is_some_and(|(label, _)| !is_leading_id(label) && !label.contains(['/', '.', '(']))
    }
}

fn is_continuation(line: Line<'_>, item: LinePrefix<'_>) -> bool {
    if line.is_blank() {
        return false;
    }
    let prefix = LinePrefix::parse(line.text);
    // Numbers may be right-aligned, so the next one can be indented slightly more.
    let min_indent = item.indent
        + if prefix.number.is_some() && item.number.is_some() {
            3
        } else {
            1
        };
    prefix.indent >= min_indent || item.number.is_some() && is_url(strip_markup(line.text))
}

fn classify_line(line: Line<'_>, prefix: LinePrefix<'_>) -> Option<ItemKind> {
    let content = prefix.content.trim_ascii_end();
    let is_delimiter = || is_rule(line.text) || is_code_fence(line.text) || is_lone_tag(line.text);
    if prefix.heading_level > 0 || !content.starts_with(char::is_alphanumeric) && is_delimiter() {
        return None;
    }
    let kind = if prefix.number.is_some() {
        ItemKind::Numbered
    } else if prefix.has_bullet {
        ItemKind::Bullet
    } else if parse_key(content).is_some() {
        ItemKind::KeyValue
    } else if is_url(content.split(' ').next()?) {
        ItemKind::Url
    } else if split_location(content).is_some() {
        ItemKind::Location
    } else if is_path(content) {
        ItemKind::Path
    } else if Link::parse_prefix(content).is_some() {
        ItemKind::Link
    } else if find_closing_bracket(content, b'[', b']')
        .is_some_and(|end| content[end + 1..].starts_with(' '))
    {
        ItemKind::Tagged
    } else if is_leading_id(content.split([' ', ':']).next()?) {
        ItemKind::Identified
    } else if content.ends_with([':', '.'])
        || content.starts_with("==")
        || is_footer(content) && content.contains(' ')
    {
        return None;
    } else {
        ItemKind::Plain
    };
    Some(kind)
}

fn is_path(text: &str) -> bool {
    if text.len() > MAX_PATH_BYTES
        || text.contains(": ")
        || text.contains("  ")
        || text.starts_with("//")
        || text.starts_with("/*")
    {
        return false;
    }
    let is_rooted = ["/", "./", "../", "~/"]
        .iter()
        .any(|root| text.starts_with(root))
        || text.get(1..3) == Some(":\\");
    let has_extension = text.rsplit_once('.').is_some_and(|(_, extension)| {
        extension.len() <= MAX_EXTENSION_BYTES
            && extension.starts_with(|character: char| character.is_ascii_alphabetic())
            && extension.bytes().all(|byte| byte.is_ascii_alphanumeric())
    });
    let first_word = text.split(' ').next().unwrap_or(text);
    let has_directory =
        first_word.contains(['/', '\\']) && !first_word.contains(['=', '<', '[', '(']);
    let is_one_word = first_word.len() == text.len() && !text.contains(['=', '(', '@', ';']);
    is_rooted || has_directory && (has_extension || is_one_word) || has_extension && is_one_word
}

/// Splits `path:line:text`, as `grep -n` prints it.
pub(super) fn split_location(text: &str) -> Option<[&str; 3]> {
    let (path, rest) = text.split_once(':')?;
    let (line_number, text) = rest.split_once(':')?;
    let is_number =
        !line_number.is_empty() && line_number.bytes().all(|byte| byte.is_ascii_digit());
    (is_number && is_path(path)).then_some([path, line_number, text])
}
