//! Splits items into columns at the tokens that all of them have.
//!
//! A token that only some lines have is part of a name, as in `report (final)`, and stays in it.

use std::{borrow::Cow, cell::RefCell};

use super::{
    item::{Item, ItemKind, split_location},
    tokens::{Token, TokenKind, collect_tokens, split_line_number},
};
use crate::result::detect::{
    formats::row_writer::NamedCell,
    markup::{Link, is_url, split_inline_fields, split_label, strip_markup},
};

pub(super) struct Template<'a> {
    /// The tokens that every item has, in order.
    required_kinds: Vec<TokenKind<'a>>,
    /// A separator after them that most items have, before an optional last column.
    optional_separator: Option<TokenKind<'a>>,
    /// A buffer that is reused between items.
    tokens: RefCell<Vec<Token<'a>>>,
}

impl<'a> Template<'a> {
    pub(super) fn infer(items: &[Item<'a>]) -> Self {
        let mut template = Self {
            required_kinds: Vec::new(),
            optional_separator: None,
            tokens: RefCell::default(),
        };
        if items
            .iter()
            .any(|item| matches!(item.get_kind(), Some(ItemKind::Path | ItemKind::Location)))
        {
            return template;
        }
        let token_lists: Vec<Vec<Token>> = items
            .iter()
            .map(|item| {
                let mut tokens = Vec::new();
                collect_tokens(item.content, &mut tokens);
                tokens
            })
            .collect();
        // The item with the fewest tokens has the fewest accidental ones.
        if let Some(shortest) = token_lists.iter().min_by_key(|tokens| tokens.len()) {
            template.required_kinds = shortest.iter().map(|token| token.kind).collect();
        }
        for tokens in &token_lists {
            let mut remaining = &tokens[..];
            template.required_kinds.retain(|kind| {
                let index = remaining.iter().position(|token| token.kind == *kind);
                remaining = &remaining[index.map_or(0, |index| index + 1)..];
                index.is_some()
            });
        }
        // With one item, nothing shows that the words before a colon are the same in every line.
        if items.len() == 1
            && let [TokenKind::Label(_), ..] = template.required_kinds[..]
        {
            template.required_kinds.remove(0);
        }
        let count_items = |kind: TokenKind<'_>| {
            let tails = token_lists
                .iter()
                .filter_map(|tokens| template.skip_required_tokens(tokens));
            tails
                .filter(|tail| tail.iter().any(|token| token.kind == kind))
                .count()
        };
        let has_dash = template
            .required_kinds
            .iter()
            .any(|kind| matches!(kind, TokenKind::Dash | TokenKind::Colon));
        template.optional_separator = if count_items(TokenKind::Gap) * 3 >= items.len() {
            Some(TokenKind::Gap)
        } else {
            (!has_dash && count_items(TokenKind::Dash) * 2 > items.len()).then_some(TokenKind::Dash)
        };
        template
    }

    /// Returns the tokens after the required ones, or `None` if one of those is missing.
    fn skip_required_tokens<'b>(&self, mut tokens: &'b [Token<'a>]) -> Option<&'b [Token<'a>]> {
        for kind in &self.required_kinds {
            tokens = &tokens[tokens.iter().position(|token| token.kind == *kind)? + 1..];
        }
        Some(tokens)
    }

    /// Returns whether the items share more than a colon or emphasis, which prose has too.
    pub(super) fn has_structure(&self) -> bool {
        self.required_kinds.iter().any(|kind| {
            !matches!(
                kind,
                TokenKind::Label(_) | TokenKind::Colon | TokenKind::Emphasis
            )
        })
    }

    pub(super) fn matches_item(&self, item: &Item<'a>) -> bool {
        let mut tokens = self.tokens.borrow_mut();
        collect_tokens(item.content, &mut tokens);
        self.skip_required_tokens(&tokens).is_some()
    }

    /// Appends the cells of `item` to `cells`.
    pub(super) fn split_item(&self, item: &Item<'a>, cells: &mut Vec<NamedCell<'a>>) {
        let mut row = RowCells {
            cells,
            text_column: "name",
            label: None,
        };
        if let Some(icon) = item.icon {
            row.add_cell("icon", icon);
        }
        if let Some(number) = item.number {
            row.add_cell("number", number);
        }
        match item.get_kind() {
            Some(ItemKind::Path) => row.add_cell("path", item.content),
            Some(ItemKind::Location) => {
                for (name, value) in ["path", "line", "text"]
                    .into_iter()
                    .zip(split_location(item.content).unwrap_or_default())
                {
                    row.add_cell(name, value);
                }
            }
            _ => self.split_content(item, &mut row),
        }
        for line in item.details.lines().map(strip_markup) {
            if is_url(line) {
                row.add_cell("url", line);
            } else {
                row.cells.push(("details".into(), line.into()));
            }
        }
    }

    fn split_content(&self, item: &Item<'a>, row: &mut RowCells<'a, '_>) {
        let content = item.content;
        let has_marker = item.get_kind().is_some_and(ItemKind::has_marker);
        let mut tokens = self.tokens.borrow_mut();
        collect_tokens(content, &mut tokens);
        let has_keys = self
            .required_kinds
            .iter()
            .any(|kind| matches!(kind, TokenKind::KeyValue(_)));
        let has_name_token = self
            .required_kinds
            .iter()
            .any(|kind| matches!(kind, TokenKind::Link | TokenKind::Id | TokenKind::Location));
        if has_keys || has_name_token {
            row.text_column = "text";
        }
        let mut expected_kinds = self
            .required_kinds
            .iter()
            .chain(&self.optional_separator)
            .peekable();
        let final_kind = tokens
            .last()
            .filter(|token| token.range.end == content.len())
            .map(|token| token.kind);
        let mut text_start = 0;
        for (index, token) in tokens.iter().enumerate() {
            let is_final = token.range.end == content.len();
            // In `Notes (draft) (text/plain)`, the column is the note that ends the line.
            let is_superseded = !is_final
                && final_kind == Some(token.kind)
                && matches!(token.kind, TokenKind::Note | TokenKind::Tag)
                && text_start < token.range.start
                && expected_kinds
                    .clone()
                    .filter(|kind| **kind == token.kind)
                    .count()
                    == 1;
            let is_expected = !is_superseded
                && expected_kinds
                    .next_if(|kind| **kind == token.kind)
                    .is_some();
            // After a list marker, a final tag is a state such as `[selected]`, even on one line
            // only.
            let is_state =
                is_final && token.range.start > 0 && has_marker && token.kind == TokenKind::Tag;
            if !(is_expected
                || is_state
                || has_keys && matches!(token.kind, TokenKind::KeyValue(_)))
            {
                continue;
            }
            row.add_text(&content[text_start..token.range.start], text_start > 0);
            let mut end = token.range.end;
            // In `a=x y, b=2`, the comma and not the space ends a value.
            if let (TokenKind::KeyValue(_), Some(next)) = (token.kind, tokens.get(index + 1))
                && matches!(next.kind, TokenKind::KeyValue(_))
                && content[token.range.start..next.range.start].ends_with(", ")
            {
                end = next.range.start - ", ".len();
            }
            row.add_token(token.kind, &content[token.range.start..end]);
            text_start = end;
        }
        row.add_text(&content[text_start..], text_start > 0);
    }
}

struct RowCells<'a, 'b> {
    cells: &'b mut Vec<NamedCell<'a>>,
    /// The column of the next unlabelled text. The first is the item's name.
    text_column: &'a str,
    /// The label that names the next value.
    label: Option<&'a str>,
}

impl<'a> RowCells<'a, '_> {
    /// Adds a cell. A name that the row has already gets a numeric suffix.
    fn add_cell(&mut self, name: &'a str, value: &'a str) {
        let is_same = |other: &str| {
            other.strip_prefix(name).is_some_and(|suffix| {
                suffix.is_empty()
                    || suffix
                        .strip_prefix('_')
                        .is_some_and(|digits| digits.parse::<u8>().is_ok())
            })
        };
        let name = match self
            .cells
            .iter()
            .filter(|(other, _)| is_same(other))
            .count()
        {
            0 => Cow::from(name),
            count => format!("{name}_{}", count + 1).into(),
        };
        self.cells.push((name, value.into()));
    }

    /// Adds the text between two tokens.
    fn add_text(&mut self, text: &'a str, follows_token: bool) {
        let mut text = text.trim_ascii();
        if follows_token && !text.is_empty() {
            for separator in ["- ", "– ", "— ", ": ", ", "] {
                text = text.strip_prefix(separator).unwrap_or(text);
            }
        }
        if self.label.is_some() {
            text = text.strip_suffix(',').unwrap_or(text);
        }
        if !text.is_empty() && text != "," {
            self.add_value(strip_markup(text));
        }
    }

    /// Adds a value under its label, or else as the name or as further text.
    fn add_value(&mut self, value: &'a str) {
        let name = self.label.take().unwrap_or(self.text_column);
        self.text_column = "text";
        self.add_cell(name, value);
    }

    fn add_token(&mut self, kind: TokenKind<'a>, source: &'a str) {
        match kind {
            TokenKind::Id => self.add_cell("id", source),
            TokenKind::Time => self.add_cell("time", source),
            TokenKind::Location => {
                let (path, line_number) = split_line_number(source).unwrap_or_default();
                self.add_cell("path", path);
                self.add_cell("line", line_number);
            }
            TokenKind::Url => {
                self.label.get_or_insert("url");
                self.add_value(source);
            }
            TokenKind::Link | TokenKind::Emphasis => match Link::parse(strip_markup(source)) {
                Some(link) => {
                    self.label.get_or_insert("title");
                    self.add_value(link.title);
                    self.add_cell("url", link.url);
                }
                None => self.add_value(strip_markup(source).trim_end_matches(':')),
            },
            TokenKind::Quoted => self.add_value(&source[1..source.len() - 1]),
            TokenKind::Tag | TokenKind::Fields(_) => {
                self.add_enclosed("tag", &source[1..source.len() - 1]);
            }
            TokenKind::Note => self.add_enclosed("note", &source[1..source.len() - 1]),
            TokenKind::KeyValue(key) => {
                let value = &source[key.len() + 1..];
                let unquoted = ['"', '\'']
                    .into_iter()
                    .find_map(|quote| value.strip_prefix(quote)?.strip_suffix(quote));
                self.add_cell(key, unquoted.unwrap_or(value));
            }
            TokenKind::Label(label) => self.label = Some(label),
            TokenKind::Colon | TokenKind::Dash | TokenKind::Separator(_) | TokenKind::Gap => {}
        }
    }

    /// Adds the text inside brackets. `ID: 7, size: 3` gives one cell per label.
    fn add_enclosed(&mut self, name: &'a str, text: &'a str) {
        let Some((label, value)) = split_label(text) else {
            let name = if is_url(text) { "url" } else { name };
            return self.add_cell(name, strip_markup(text));
        };
        let mut fields = Vec::new();
        split_inline_fields(label, value, |_| true, &mut fields);
        for (label, value) in fields {
            self.add_cell(label, strip_markup(value));
        }
    }
}
