//! Finds the value that the server provided for the next page, and the argument that accepts it.

use super::{
    arguments::Argument,
    context::PageContext,
    fields::{Field, FieldScope},
    link::{is_link, map_link, parse_link_header},
    plan::{Assignment, Continuation, PagePlan},
    role::ArgumentRole,
    words::{ROW_NOUNS, Vocabulary, Words, contains_word},
};
use crate::{model::Json, profile::text_fields::is_null_marker, schema::FieldType};

const FORWARD_WORDS: Vocabulary = "next continuation continue resume";
const BACKWARD_WORDS: Vocabulary =
    "prev previous prior before backward first self current sync delta";
const CURSOR_WORDS: Vocabulary = "cursor token marker bookmark";
const OFFSET_WORDS: Vocabulary = "offset start skip index from position";
/// The other words that may occur in the name of a continuation field.
const FILLER_WORDS: Vocabulary = "page link url uri href path key id number num at batch odata \
    forward mark after max params query for the of pagination paging x";

/// Whether `value`, in the position of a continuation, marks the last page.
pub(super) fn is_end_marker(value: &Json) -> bool {
    match value {
        Json::Object(members) => members.is_empty(),
        Json::Array(items) => items.is_empty(),
        _ => matches!(&*value.to_text(), "0" | "-1") || is_null_marker(&value.to_text()),
    }
}

/// Searches, in order, fields that are named as a continuation, fields that are named like a cursor
/// argument, and the last row.
pub(super) fn find_continuation(context: &PageContext<'_>) -> Continuation {
    let finder = ContinuationFinder { context };
    let mut best = Continuation::Absent;
    for field in context.fields.iter().filter(|field| is_candidate(field)) {
        if finder.is_named_as_continuation(field) {
            best = finder.select_better(best, finder.resolve_field(field));
        }
    }
    if matches!(best, Continuation::Found(_) | Continuation::End) {
        return best;
    }
    for field in context.fields.iter().filter(|field| is_candidate(field)) {
        best = finder.select_better(best, finder.resolve_ambiguous_field(field));
    }
    finder.select_better(best, finder.resolve_last_row())
}

fn is_candidate(field: &Field) -> bool {
    field.get_flag() != Some(true)
        && !field.name.has_any(BACKWARD_WORDS)
        && !field.parent_name.has_any(BACKWARD_WORDS)
        && !field.name.has_any("has is")
}

fn strip_next(name: &Words) -> Words {
    name.remove_words(|word| word == "next")
}

struct ContinuationFinder<'a> {
    context: &'a PageContext<'a>,
}

impl<'a> ContinuationFinder<'a> {
    /// `best` wins a tie. A call keeps to the argument that it started paging with.
    fn select_better(&self, best: Continuation, candidate: Continuation) -> Continuation {
        let previous_step = self.context.get_previous_step();
        let get_rank = |continuation: &Continuation| match continuation {
            Continuation::Found(plan) => match previous_step {
                Some(step) if step.argument != plan.step.argument => 0,
                _ => 4,
            },
            Continuation::Absent => 1,
            Continuation::End => 2,
            Continuation::Unusable(_) => 3,
        };
        if get_rank(&candidate) > get_rank(&best) {
            candidate
        } else {
            best
        }
    }

    fn is_named_as_continuation(&self, field: &Field) -> bool {
        let name = &field.name;
        let vocabularies = [
            FORWARD_WORDS,
            CURSOR_WORDS,
            OFFSET_WORDS,
            FILLER_WORDS,
            ROW_NOUNS,
        ];
        let is_cursor = name.has_any(CURSOR_WORDS);
        if field.scope != FieldScope::Envelope && !is_cursor && !name.has_any("page link key") {
            return false;
        }
        if name.has_any(FORWARD_WORDS) || field.parent_name.is_one_of("next") {
            return name.has_only(&vocabularies) || self.find_named_argument(field).is_some();
        }
        is_cursor && name.has_any("end after")
            || name.has_any_phrase(&["last evaluated", "scroll id"])
            || field.value.as_str().and_then(parse_link_header).is_some()
            || field.parent_name.has_any_phrase(&["next page"]) && name.has_only(&vocabularies)
    }

    /// Returns the argument `x` or `next_x` for a field named `next_x`.
    fn find_named_argument(&self, field: &Field) -> Option<&'a Argument> {
        let name = strip_next(&field.name);
        let has_rows = self.context.get_rows().is_some();
        self.context.arguments.iter().find(|argument| {
            strip_next(&argument.name) == name
                && (argument.is_page_selector()
                    || argument.role.is_none() && has_rows && is_free_form(argument))
        })
    }

    fn resolve_field(&self, field: &Field) -> Continuation {
        if is_end_marker(&field.value) {
            return Continuation::End;
        }
        if self.is_echo(field) {
            return Continuation::Absent;
        }
        let text = field.value.as_str().unwrap_or_default();
        let assignments = match parse_link_header(text) {
            Some(link) => map_link(link, &self.context.arguments),
            // A sentence under the name `next` is advice.
            None if text.contains(' ') && field.name.is_one_of(FORWARD_WORDS) && !is_link(text) => {
                return Continuation::Absent;
            }
            None => self.map_value(field),
        };
        PagePlan::new(self.context, &assignments, &field.display_name).into()
    }

    /// Whether `field` repeats the request's value, as `ContinuationToken` may next to
    /// `NextContinuationToken`. If this field led here, the server is stuck instead.
    fn is_echo(&self, field: &Field) -> bool {
        let argument = self.context.arguments.find_by_name(&field.name);
        let sent_value = argument.and_then(|argument| argument.sent_value.as_ref());
        let previous_step = self.context.get_previous_step();
        sent_value == Some(&field.value)
            && previous_step.is_none_or(|step| step.source != field.display_name)
    }

    fn map_value(&self, field: &Field) -> Vec<Assignment<'a>> {
        let value = &field.value;
        let named_argument = self.find_named_argument(field);
        let is_opaque = field.name.has_any(CURSOR_WORDS) && named_argument.is_some();
        if let Some(text) = value.as_str()
            && is_link(text)
            && !is_opaque
        {
            let assignments = map_link(text, &self.context.arguments);
            if !assignments.is_empty() || !field.name.has_any(CURSOR_WORDS) {
                return assignments;
            }
        }
        if !value.is_scalar() {
            return self.map_structure(field);
        }
        if let Some(argument) = named_argument {
            return self.add_companions(argument, field);
        }
        let is_path = field.name.has_any("link url uri href path");
        let argument = self.iter_accepting_arguments(field).find(|argument| {
            argument.is_link() == is_path && argument.coerce_value(value).is_some()
        });
        Vec::from_iter(argument.map(|argument| (argument, value.clone())))
    }

    /// A continuation may have several parts, as in `next_key_marker` and `next_version_marker`.
    fn add_companions(&self, argument: &'a Argument, field: &Field) -> Vec<Assignment<'a>> {
        let mut assignments = vec![(argument, field.value.clone())];
        for other_field in &self.context.fields {
            if other_field.name.has_any("next")
                && other_field.value.is_scalar()
                && !is_end_marker(&other_field.value)
                && let Some(companion) = self.find_named_argument(other_field)
                && !std::ptr::eq(companion, argument)
                && !argument.is_position()
                && !companion.is_position()
                && (argument.role.is_none() || companion.role.is_none())
            {
                assignments.push((companion, other_field.value.clone()));
            }
        }
        assignments
    }

    /// Maps an object or a list, which is either an opaque cursor or the next page's arguments.
    fn map_structure(&self, field: &Field) -> Vec<Assignment<'a>> {
        let arguments = &self.context.arguments;
        let cursor = self.find_cursor_argument(field);
        if let Some(argument) = cursor
            && (!matches!(
                argument.spec.field_type,
                FieldType::Text | FieldType::Number { .. }
            ) || field.name.has_any(CURSOR_WORDS)
                || field.name.has_any("key"))
        {
            return vec![(argument, field.value.clone())];
        }
        let mut assignments = Vec::new();
        for (key, value) in field.value.get_members() {
            if let Some(argument) = arguments.find_by_name(&Words::from_name(key))
                && *value != Json::Null
            {
                assignments.push((argument, value.clone()));
            }
        }
        if !field.name.has_any("continue continuation")
            && !assignments
                .iter()
                .any(|(argument, _)| argument.is_page_selector())
        {
            assignments.clear();
        }
        assignments
    }

    /// Returns the cursor argument that shares the most words with `field`.
    fn find_cursor_argument(&self, field: &Field) -> Option<&'a Argument> {
        let cursors = self.context.arguments.iter_by_role(ArgumentRole::Cursor);
        cursors.min_by_key(|argument| {
            let is_shared = |word: &&str| field.name.iter().any(|field_word| field_word == *word);
            std::cmp::Reverse(argument.name.iter().filter(is_shared).count())
        })
    }

    /// Returns the arguments that may accept the scalar `field`, most likely first.
    fn iter_accepting_arguments(&self, field: &Field) -> impl Iterator<Item = &'a Argument> {
        let arguments = &self.context.arguments;
        let cursor = self.find_cursor_argument(field);
        let after = arguments.find_by_role(ArgumentRole::AfterKey);
        let page = arguments.find_by_role(ArgumentRole::PageNumber);
        let offset = arguments.find_by_role(ArgumentRole::Offset);
        let current_page = page
            .and_then(Argument::get_sent_number)
            .or(self.context.signals.page_number);
        let name = &field.name;
        let candidates = match field.get_number() {
            None => [cursor, after, page, offset],
            Some(_) if name.has_any(CURSOR_WORDS) => [cursor, after, None, None],
            Some(_) if name.has_any("page") && !name.has_any("offset") => {
                [page, cursor, None, None]
            }
            Some(_) if name.has_any(OFFSET_WORDS) => [offset, cursor, None, None],
            Some(number) if number - 1.min(number) == current_page.unwrap_or(1) => {
                [cursor, page, after, offset]
            }
            Some(_) => [cursor, after, offset, None],
        };
        candidates.into_iter().flatten()
    }

    /// Resolves a field such as `cursor`, which may also echo the request or be unrelated.
    fn resolve_ambiguous_field(&self, field: &Field) -> Continuation {
        let context = self.context;
        let has_more = context.signals.has_more == Some(true);
        let previous_step = context.get_previous_step();
        let has_led_here = previous_step.is_some_and(|step| step.source == field.display_name);
        if field.scope == FieldScope::Unrelated
            || !has_more && context.get_rows().is_none() && !has_led_here
        {
            return Continuation::Absent;
        }
        let argument = self.find_argument_for_ambiguous_field(field);
        if is_end_marker(&field.value) || field.get_flag().is_some() {
            return if has_led_here {
                Continuation::End
            } else {
                Continuation::Absent
            };
        }
        let Some(argument) = argument else {
            let is_token = field.value.as_str().is_some()
                && field.get_number().is_none()
                && (field.name.is_one_of("cursor offset") || is_page_token(&field.name))
                && context.arguments.find_by_name(&field.name).is_none();
            return if is_token {
                PagePlan::new(context, &[], &field.display_name).into()
            } else {
                Continuation::Absent
            };
        };
        let sent_text = argument.sent_value.as_ref().map(Json::to_text);
        let is_echo = sent_text.is_some_and(|text| text == field.value.to_text());
        let is_continuation = match (argument.role, field.get_number()) {
            // A position that is ahead of the request is that of the next page.
            (Some(ArgumentRole::Offset), Some(position)) => {
                let is_ahead = position > argument.get_sent_number().unwrap_or(0).saturating_add(1);
                has_more && is_ahead && (previous_step.is_none() || has_led_here)
            }
            (Some(ArgumentRole::PageNumber), Some(_)) => false,
            // If this field led here, the same value again means that the server is stuck.
            _ => !is_echo || has_led_here,
        };
        if !is_continuation {
            return Continuation::Absent;
        }
        PagePlan::new(
            context,
            &[(argument, field.value.clone())],
            &field.display_name,
        )
        .into()
    }

    fn find_argument_for_ambiguous_field(&self, field: &Field) -> Option<&'a Argument> {
        let arguments = &self.context.arguments;
        let name = &field.name;
        if let Some(argument) = arguments.find_by_name(name) {
            // Without a known paging argument, one that the result provides a value for may be it.
            if argument.role.is_none() {
                let is_cursor = self.context.signals.has_more == Some(true)
                    && !arguments.has_page_selector()
                    && is_free_form(argument)
                    && argument.spec.default.is_none();
                return is_cursor.then_some(argument);
            }
            let is_usable = argument.is_page_selector()
                && argument.role != Some(ArgumentRole::BeforeKey)
                && (!argument.is_position()
                    || field.get_number().is_some()
                    || field.value.as_str().is_some() && !argument.is_numeric());
            return is_usable.then_some(argument);
        }
        let cursor = self.find_cursor_argument(field);
        let is_cursor_name = name.is_one_of("cursor marker bookmark after")
            || is_page_token(name)
            || name.has_any("last") && name.has_any(CURSOR_WORDS)
            || name.is_one_of("offset") && field.get_number().is_none();
        if is_cursor_name {
            let after = arguments.find_by_role(ArgumentRole::AfterKey);
            return cursor.or(after).filter(|_| {
                !field
                    .value
                    .get_members()
                    .iter()
                    .any(|(key, _)| Words::from_name(key).has_any("next after before"))
            });
        }
        // The description may name the field, as in "the `resume_at` of the previous response".
        let is_specific = name.iter().nth(1).is_some()
            || !name.iter().all(|word| {
                contains_word(COMMON_DESCRIPTION_WORDS, word) || contains_word(ROW_NOUNS, word)
            });
        cursor.filter(|argument| {
            is_specific && field.value.as_str().is_some() && argument.description.has_sequence(name)
        })
    }

    /// Resolves a cursor that is a column of the rows. The last row's value continues the listing.
    fn resolve_last_row(&self) -> Continuation {
        let context = self.context;
        let Some(rows) = context.get_rows().filter(|rows| !rows.is_empty()) else {
            return Continuation::Absent;
        };
        for (column_index, column) in rows.columns.iter().enumerate() {
            let name = Words::from_name(column);
            let is_cursor =
                name.has_any("cursor") && name.has_only(&["cursor next page pagination"]);
            if !is_cursor && !is_page_token(&name) {
                continue;
            }
            let cell = rows.get_cell(rows.len() - 1, column_index);
            let value = cell.map_or(Json::Null, Json::from);
            let field = Field::from_label(column, value);
            let after = context.arguments.find_by_role(ArgumentRole::AfterKey);
            let Some(argument) = self.find_cursor_argument(&field).or(after) else {
                continue;
            };
            if is_end_marker(&field.value) {
                return Continuation::End;
            }
            let source = format!("the last row's {column}");
            return PagePlan::new(context, &[(argument, field.value)], &source).into();
        }
        Continuation::Absent
    }
}

/// Words that occur in any description of a cursor, and so do not identify a field.
const COMMON_DESCRIPTION_WORDS: Vocabulary = "page pagination response request call query search \
    value type id name data list status object from to field filter sort order";

fn is_page_token(name: &Words) -> bool {
    name.has_any("token cursor") && name.has_any("page pagination paging scroll skip")
}

fn is_free_form(argument: &Argument) -> bool {
    matches!(
        argument.spec.field_type,
        FieldType::Text | FieldType::Number { .. } | FieldType::Union(_)
    )
}
