//! Classifies the lines of a text that may hold records.

use crate::result::detect::{
    input::Line,
    markup::{LinePrefix, is_rule, parse_titled_rule, split_label, strip_markup},
};

/// The heading level of a rule with a title, such as `--- Result 1 ---`.
const TITLED_RULE_LEVEL: usize = 7;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum LineKind<'a> {
    Blank,
    Rule,
    Field {
        label: &'a str,
        value: &'a str,
    },
    Text,
    /// A line of a code block or of a nested list inside a value.
    Code,
}

/// The form of a title line that starts a record. More distinctive forms sort first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum TitleStyle {
    Heading { level: usize },
    Numbered { indent: usize },
    Bullet { indent: usize },
    Bold,
    Plain { indent: usize },
}

#[derive(Debug, Clone, Copy)]
pub(super) struct RecordLine<'a> {
    pub(super) line: Line<'a>,
    pub(super) prefix: LinePrefix<'a>,
    pub(super) kind: LineKind<'a>,
    /// The index of the line's label among the repeated ones.
    pub(super) label_index: Option<usize>,
}

impl<'a> RecordLine<'a> {
    pub(super) fn parse(line: Line<'a>) -> Self {
        let mut prefix = LinePrefix::parse(line.text);
        let starts_with_letter = line
            .text
            .starts_with(|character: char| character.is_ascii_alphabetic());
        let kind = if line.is_blank() {
            LineKind::Blank
        } else if !starts_with_letter && is_rule(line.text) {
            LineKind::Rule
        } else {
            if !starts_with_letter && let Some(title) = parse_titled_rule(line.text) {
                prefix = LinePrefix {
                    heading_level: TITLED_RULE_LEVEL,
                    ..LinePrefix::parse(title)
                };
            }
            match split_label(prefix.content) {
                Some((label, value)) => LineKind::Field { label, value },
                None => LineKind::Text,
            }
        };
        Self {
            line,
            prefix,
            kind,
            label_index: None,
        }
    }

    pub(super) fn from_code(line: Line<'a>) -> Self {
        Self {
            line,
            prefix: LinePrefix::parse(""),
            kind: LineKind::Code,
            label_index: None,
        }
    }

    pub(super) fn get_label(&self) -> Option<&'a str> {
        match self.kind {
            LineKind::Field { label, .. } => Some(label),
            _ => None,
        }
    }

    pub(super) fn get_label_bit(&self) -> u64 {
        self.label_index.map_or(0, |index| 1 << index)
    }

    pub(super) fn is_separator(&self) -> bool {
        matches!(self.kind, LineKind::Blank | LineKind::Rule)
    }

    pub(super) fn is_heading(&self) -> bool {
        self.prefix.heading_level > 0
    }

    /// Returns whether the line is a heading or numbered, and so starts something.
    pub(super) fn has_start_marker(&self) -> bool {
        self.is_heading() || self.prefix.number.is_some()
    }

    /// Returns the style that the line has as a title. A repeated label is a field and no title.
    pub(super) fn get_title_style(&self) -> Option<TitleStyle> {
        let LinePrefix {
            indent,
            heading_level,
            has_bullet,
            number,
            content,
            ..
        } = self.prefix;
        if self.is_separator() || self.kind == LineKind::Code || self.label_index.is_some() {
            return None;
        }
        Some(if heading_level > 0 {
            TitleStyle::Heading {
                level: heading_level,
            }
        } else if number.is_some() {
            // Numbers may be right-aligned, so small differences of indentation do not count.
            TitleStyle::Numbered { indent: indent / 3 }
        } else if has_bullet {
            TitleStyle::Bullet { indent }
        } else if content.starts_with("**")
            && (self.kind == LineKind::Text || strip_markup(content) != content.trim_ascii())
        {
            TitleStyle::Bold
        } else {
            TitleStyle::Plain { indent }
        })
    }
}
