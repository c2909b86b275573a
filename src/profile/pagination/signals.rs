//! Interprets the fields and sentences around the rows as statements about the page.

use super::{
    arguments::ToolArguments,
    fields::{Field, FieldScope},
    prose::ProseSignals,
    role::ArgumentRole,
    totals::Total,
    words::{ROW_NOUNS, Vocabulary, Words},
};

use crate::model::Json;

const BACKWARD_WORDS: Vocabulary = "prev previous prior before backward newer";

/// What a result states about its position in the listing.
#[derive(Debug, Default)]
pub(super) struct PageSignals {
    /// An explicit statement that another page does or does not follow.
    pub has_more: Option<bool>,
    /// A flag such as `done` or `truncated`, which may also be about something other than paging.
    pub is_whole: Option<bool>,
    /// A flag such as `is_complete` is false.
    pub is_marked_incomplete: bool,
    pub total: Option<Total>,
    /// The total is negative, which says that the server cannot count the rows.
    pub is_total_unavailable: bool,
    /// The number of rows after this page.
    pub remaining_count: Option<u64>,
    pub total_page_count: Option<u64>,
    pub page_number: Option<u64>,
    /// `page_number` is from a sentence, which counts from 1 even if the argument does not.
    pub is_page_number_displayed: bool,
    pub offset: Option<u64>,
    pub page_size: Option<u64>,
}

impl PageSignals {
    /// Earlier `fields`, which are closer to the rows, take priority.
    pub(super) fn from_fields(fields: &[Field], arguments: &ToolArguments) -> Self {
        let envelope_fields = || {
            fields
                .iter()
                .filter(|field| field.scope != FieldScope::Unrelated)
        };
        let find_number = |is_match: &dyn Fn(&Field) -> bool| {
            envelope_fields()
                .filter(|field| is_match(field))
                .find_map(Field::get_number)
        };
        let is_echo_of = |field: &Field, role| {
            arguments
                .iter_by_role(role)
                .any(|argument| argument.name == field.name)
        };
        let total_page_count = find_number(&is_total_page_count);
        let page_number = find_number(&|field| {
            is_page_number(field)
                || is_echo_of(field, ArgumentRole::PageNumber)
                || total_page_count.is_some() && field.name.is_one_of("number current")
        });
        let last_page_number = find_number(&|field| field.name.has_any_phrase(&["last page"]));
        let is_before_last_page = page_number
            .zip(last_page_number)
            .map(|(number, last_number)| number < last_number);
        Self {
            has_more: envelope_fields()
                .chain(fields)
                .find_map(parse_more_flag)
                .or(is_before_last_page),
            is_whole: envelope_fields().find_map(parse_whole_flag),
            is_marked_incomplete: fields.iter().any(|field| {
                field.scope == FieldScope::Envelope
                    && field.get_flag() == Some(false)
                    && field.name.has_any("complete")
                    && field.name.has_only(&["is complete", ROW_NOUNS])
            }),
            total: None,
            is_page_number_displayed: false,
            is_total_unavailable: envelope_fields()
                .any(|field| field.name.is_one_of("total") && field.value.to_text() == "-1"),
            remaining_count: find_number(&|field| {
                let name = &field.name;
                field.scope == FieldScope::Envelope
                    && name.has_any("remaining omitted")
                    && name.has_only(&["remaining omitted count num", ROW_NOUNS])
            }),
            total_page_count,
            page_number,
            offset: find_number(&|field| {
                is_echo_of(field, ArgumentRole::Offset) || field.name.is_one_of("offset")
            }),
            page_size: find_number(&|field| is_page_size(&field.name)).filter(|&size| size > 0),
        }
    }

    /// Fills in what no field has stated.
    pub(super) fn merge_prose(&mut self, prose: &ProseSignals) {
        self.has_more = self.has_more.or(prose.has_more);
        self.is_page_number_displayed = prose.page_number.is_some();
        self.page_number = self.page_number.or(prose.page_number);
        self.offset = self.offset.or(prose.range_start);
        if let Some(prose_total) = prose.total
            && self
                .total
                .is_none_or(|total| total.row_count < prose_total.row_count)
        {
            self.total = Some(prose_total);
        }
    }
}

/// Parses a flag such as `has_more` or `is_last` into whether another page follows.
fn parse_more_flag(field: &Field) -> Option<bool> {
    let name = &field.name;
    let is_predicate = name.has_any("has is") || name.has_any("more") && name.has_any("available");
    let flag = match field.get_number() {
        Some(number @ (0 | 1)) if is_predicate || name.is_one_of("more") => number == 1,
        _ => field.get_flag()?,
    };
    if name.has_any(BACKWARD_WORDS) || field.scope == FieldScope::Unrelated && !is_predicate {
        return None;
    }
    // In text, a label such as `More details` is content.
    let is_about_rows = is_predicate
        || matches!(field.value, Json::Bool(_))
        || name.has_only(&["more additional no pages data", ROW_NOUNS]);
    if name.has_any("more additional") && is_about_rows
        || name.has_any("next") && name.has_only(&["next has is page cursor available exists"])
    {
        return Some(flag != name.has_any("no"));
    }
    let is_end = name.has_any("last end final exhausted")
        && name.has_only(&[
            "last end final exhausted is at of reached page batch stream list data",
            ROW_NOUNS,
        ]);
    (is_end && field.scope != FieldScope::Unrelated).then_some(!flag)
}

fn parse_whole_flag(field: &Field) -> Option<bool> {
    let flag = field
        .get_flag()
        .filter(|_| field.scope == FieldScope::Envelope)?;
    let has_only = |words| {
        field.name.has_any(words) && field.name.has_only(&[words, "is was list", ROW_NOUNS])
    };
    if has_only("truncated") {
        Some(!flag)
    } else {
        (flag && has_only("done complete")).then_some(true)
    }
}

fn is_total_page_count(field: &Field) -> bool {
    let name = &field.name;
    name.has_only(&["page pages total count nb num number of last max"])
        && (name.has_any("pages") && !name.has_any("max")
            || name.has_any("page") && name.has_any("total count"))
}

fn is_page_number(field: &Field) -> bool {
    let name = &field.name;
    name.has_any("page") && name.has_only(&["page current number num no index idx"])
        || field.parent_name.is_one_of("page") && name.is_one_of("number current")
}

/// A plain `size` or `count` is not included, because it often counts the returned rows.
fn is_page_size(name: &Words) -> bool {
    name.has_any("limit per max")
        && name.has_only(&["limit per max page", ROW_NOUNS])
        && !name.is_one_of("max")
        && !name.has_any_phrase(&["max page"])
        || name.has_any_phrase(&["page size"])
}
