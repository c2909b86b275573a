//! A tool's arguments, with their roles in paging and what their schemas allow.

use super::{
    role::{ArgumentRole, is_about_paging},
    words::{ROW_NOUNS, Vocabulary, Words},
};
use crate::{
    model::Json,
    profile::text_fields::parse_count,
    schema::{FieldSpec, FieldType, coerce_value},
};

/// Paging arguments may be nested in this many objects, as in `params.pagination.cursor`.
const MAX_NESTING_DEPTH: usize = 2;
const MAX_DESCRIPTION_BYTES: usize = 400;

/// Names of objects that group paging arguments, or all arguments.
const GROUP_WORDS: Vocabulary = "page pagination paging params parameters options opts request \
    input args arguments body query config";
/// Units of a number that is not a position in a list of rows.
const FOREIGN_UNITS: Vocabulary = "timezone tz utc zone line lines byte bytes char chars character \
    characters pixel pixels second seconds minute minutes hour hours day days ms milliseconds \
    timestamp epoch unix date time year x y scroll address";
/// One argument of the tool, with the value that the current request has for it.
#[derive(Debug)]
pub(super) struct Argument {
    /// The names of the enclosing objects, then its own.
    pub path: Vec<String>,
    pub name: Words,
    pub description: Words,
    pub spec: FieldSpec,
    pub role: Option<ArgumentRole>,
    pub is_required: bool,
    pub sent_value: Option<Json>,
    /// The role comes from the description only, which is weaker evidence than the name.
    is_role_described: bool,
}

impl Argument {
    fn new(path: Vec<String>, spec: FieldSpec, arguments: &Json) -> Self {
        let name = Words::from_name(path.last().map_or("", String::as_str));
        let text = spec.description.as_deref().unwrap_or_default();
        let text = &text[..text.floor_char_boundary(MAX_DESCRIPTION_BYTES)];
        let first_sentence = Words::from_text(text.split(". ").next().unwrap_or(text));
        let is_in_page_group = path.len() > 1 && path[path.len() - 2] == "page";
        let is_number = matches!(spec.field_type, FieldType::Number { .. });
        let named_role = if is_in_page_group && name.is_one_of("number index")
            || is_number && name.is_one_of("current")
        {
            Some(ArgumentRole::PageNumber)
        } else {
            ArgumentRole::from_name(&name)
        };
        let described_role = ArgumentRole::from_description(&first_sentence, &spec);
        let mut argument = Self {
            sent_value: arguments
                .get_path(&path)
                .filter(|value| **value != Json::Null)
                .cloned(),
            description: Words::from_text(text),
            role: ArgumentRole::combine_roles(&name, named_role, described_role),
            is_role_described: named_role.is_none(),
            is_required: false,
            path,
            name,
            spec,
        };
        if !argument.can_select_page() {
            argument.role = None;
        }
        argument
    }

    /// Rejects a switch, a date to filter by or a mouse pointer that has a paging name.
    fn can_select_page(&self) -> bool {
        let description = &self.description;
        let mentions_paging = description.has_any("page pages cursor token skip offset")
            || is_about_paging(description);
        let is_unrelated = description.has_any("mouse caret css")
            || description.has_any("date timestamp") && !mentions_paging;
        let has_valid_type = match self.spec.field_type {
            FieldType::Choice(_) | FieldType::Const(_) => self.role == Some(ArgumentRole::PageSize),
            FieldType::Object { .. } | FieldType::List { .. } => {
                self.role == Some(ArgumentRole::Cursor)
            }
            _ => true,
        };
        let is_date = matches!(self.spec.format.as_deref(), Some("date" | "date-time"));
        has_valid_type && !is_date && !is_unrelated
    }

    pub(super) fn format_path(&self) -> String {
        self.path.join(".")
    }

    /// Whether it selects a page, as opposed to the page's size or the rows' content.
    pub(super) fn is_page_selector(&self) -> bool {
        self.role.is_some_and(|role| role != ArgumentRole::PageSize)
    }

    /// Whether it is a page number or an offset.
    pub(super) fn is_position(&self) -> bool {
        matches!(
            self.role,
            Some(ArgumentRole::PageNumber | ArgumentRole::Offset)
        )
    }

    pub(super) fn is_described_as_paging(&self) -> bool {
        is_about_paging(&self.description)
    }

    pub(super) fn is_numeric(&self) -> bool {
        matches!(self.spec.field_type, FieldType::Number { .. })
    }

    /// Whether its value can be computed by counting rows or pages.
    pub(super) fn is_countable(&self) -> bool {
        let has_foreign_unit = self.name.has_any(FOREIGN_UNITS)
            || self.description.has_any(FOREIGN_UNITS)
                && !self.description.has_any(ROW_NOUNS)
                && self.role == Some(ArgumentRole::Offset);
        let accepts_number = match (&self.spec.field_type, &self.sent_value) {
            (_, Some(_)) => self.get_sent_number().is_some(),
            (FieldType::Text, None) => {
                self.get_default_number().is_some()
                    || self.description.has_any("number skip")
                        && !self.description.has_any("token cursor")
            }
            _ => true,
        };
        accepts_number && !has_foreign_unit
    }

    /// Whether it is an unset string that nothing describes as an opaque token.
    pub(super) fn may_be_numeric_text(&self) -> bool {
        matches!(self.spec.field_type, FieldType::Text)
            && self.sent_value.is_none()
            && !self
                .description
                .has_any("token cursor previous opaque name title id")
    }

    /// Whether it takes a whole URL.
    pub(super) fn is_link(&self) -> bool {
        self.role == Some(ArgumentRole::Cursor)
            && (self.name.has_any("link url uri") || self.spec.format.as_deref() == Some("uri"))
    }

    pub(super) fn get_sent_number(&self) -> Option<u64> {
        parse_count(&self.sent_value.as_ref()?.to_text())
    }

    pub(super) fn get_default_number(&self) -> Option<u64> {
        parse_count(&self.spec.default.as_ref()?.to_text())
    }

    pub(super) fn get_min(&self) -> Option<u64> {
        let min = parse_bound(self.spec.bounds.min.as_deref()).filter(|_| self.is_numeric())?;
        Some(min.saturating_add(u64::from(self.spec.bounds.is_min_exclusive)))
    }

    pub(super) fn get_max(&self) -> Option<u64> {
        let max = parse_bound(self.spec.bounds.max.as_deref()).filter(|_| self.is_numeric())?;
        Some(max.saturating_sub(u64::from(self.spec.bounds.is_max_exclusive)))
    }

    /// Returns the value that selects the first page or row, if the schema reveals it.
    pub(super) fn get_first_position(&self) -> Option<u64> {
        const FROM_ZERO: &[&str] = &[
            "0 based",
            "zero based",
            "0 indexed",
            "zero indexed",
            "from 0",
            "from zero",
            "at 0",
            "at zero",
            "is 0",
            "default 0",
            "defaults to 0",
        ];
        const FROM_ONE: &[&str] = &[
            "1 based",
            "one based",
            "1 indexed",
            "one indexed",
            "from 1",
            "at 1",
            "is 1",
            "default 1",
            "defaults to 1",
        ];
        if let Some(default) = self.get_default_number().filter(|&default| default <= 1) {
            Some(default)
        } else if self.get_min() == Some(1) {
            Some(1)
        } else if self.description.has_any_phrase(FROM_ZERO) {
            Some(0)
        } else if self.description.has_any_phrase(FROM_ONE) {
            Some(1)
        } else {
            self.get_min().filter(|&min| min == 0)
        }
    }

    /// Converts `value` to the argument's type. Returns `None` if the schema does not allow it.
    pub(super) fn coerce_value(&self, value: &Json) -> Option<Json> {
        if !value.is_scalar() {
            // Coercion would drop the members of an opaque cursor that the schema does not list.
            return match self.spec.field_type {
                FieldType::Text => Some(value.to_string().into()),
                FieldType::Number { .. } | FieldType::Choice(_) | FieldType::Const(_) => None,
                _ => Some(value.clone()),
            };
        }
        coerce_value(&self.spec, value)
    }

    pub(super) fn is_in_bounds(&self, value: &Json) -> bool {
        let Some(number) = parse_count(&value.to_text()) else {
            return true;
        };
        self.get_min().is_none_or(|min| number >= min)
            && self.get_max().is_none_or(|max| number <= max)
    }
}

/// Parses a non-negative bound, which a schema may write as `9` or `9.0`.
fn parse_bound(bound: Option<&str>) -> Option<u64> {
    let text = bound?;
    text.strip_suffix(".0").unwrap_or(text).parse().ok()
}

/// All arguments of a tool. Those whose role is named precede those whose role is only described.
#[derive(Debug, Default)]
pub(super) struct ToolArguments(Vec<Argument>);

impl ToolArguments {
    /// `spec` describes the object `sent_arguments`.
    pub(super) fn new(spec: &FieldSpec, sent_arguments: &Json) -> Self {
        let mut arguments = Self::default();
        arguments.add_properties(spec, &[], sent_arguments);
        arguments
            .0
            .sort_by_key(|argument| (argument.is_role_described, argument.path.len()));
        arguments
    }

    fn add_properties(&mut self, spec: &FieldSpec, parent_path: &[String], sent_arguments: &Json) {
        for property in spec.get_properties() {
            let path = [parent_path, std::slice::from_ref(&property.name)].concat();
            let mut argument = Argument::new(
                path,
                FieldSpec::from_schema(&property.schema),
                sent_arguments,
            );
            argument.is_required = property.is_required;
            let is_group = argument.role.is_none()
                && argument.name.ends_with_any(GROUP_WORDS)
                && parent_path.len() < MAX_NESTING_DEPTH;
            if is_group {
                self.add_properties(&argument.spec, &argument.path, sent_arguments);
            }
            self.0.push(argument);
        }
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &Argument> {
        self.0.iter()
    }

    pub(super) fn iter_by_role(&self, role: ArgumentRole) -> impl Iterator<Item = &Argument> {
        self.iter()
            .filter(move |argument| argument.role == Some(role))
    }

    pub(super) fn find_by_role(&self, role: ArgumentRole) -> Option<&Argument> {
        self.iter_by_role(role).next()
    }

    pub(super) fn find_by_name(&self, name: &Words) -> Option<&Argument> {
        self.iter().find(|argument| argument.name == *name)
    }

    pub(super) fn find_by_path(&self, dotted_path: &str) -> Option<&Argument> {
        self.iter()
            .find(|argument| argument.format_path() == dotted_path)
    }

    pub(super) fn has_page_selector(&self) -> bool {
        self.iter().any(Argument::is_page_selector)
    }

    /// Returns the page size that was sent, or else the schema's default.
    pub(super) fn get_page_size(&self) -> Option<u64> {
        let iter_sizes = || self.iter_by_role(ArgumentRole::PageSize);
        let sent_size = iter_sizes().filter_map(Argument::get_sent_number).min();
        let size =
            sent_size.or_else(|| iter_sizes().filter_map(Argument::get_default_number).min());
        size.filter(|&size| size > 0)
    }
}
