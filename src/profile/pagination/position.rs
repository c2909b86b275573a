//! Computes the next page's number, offset or key when the server provides no continuation.

use std::cmp::Ordering;

use super::{
    arguments::Argument,
    context::PageContext,
    continuation::is_end_marker,
    fields::Field,
    plan::{PagePlan, PlanError},
    role::ArgumentRole,
    words::{ROW_NOUNS, Words},
};
use crate::{
    model::{
        Json,
        json::{compare_numbers, is_number},
    },
    profile::paging_state::{PageEvidence, PagingMethod, StartPosition},
    table::RowSet,
};

/// An offset whose maximum is below this may count pages, since it could not skip many rows.
const MIN_ROW_OFFSET_LIMIT: u64 = 100;
const PAGE_OFFSET_SOURCE: &str = "the pages so far";

/// The value that selects the next page.
struct Position {
    value: Json,
    method: PagingMethod,
    source: String,
    is_calibration: bool,
}

/// Returns where in the listing the call's first request starts.
pub(super) fn find_start_position(context: &PageContext<'_>) -> StartPosition {
    let row_count = context.get_row_count().unwrap_or(0);
    for argument in context
        .arguments
        .iter()
        .filter(|argument| argument.is_page_selector())
    {
        let Some(value) = &argument.sent_value else {
            continue;
        };
        let Some(number) = argument
            .get_sent_number()
            .filter(|_| argument.is_position())
        else {
            // A key argument that is not known to page may be a filter, which the total respects.
            let is_filter = argument.role != Some(ArgumentRole::Cursor)
                && is_ambiguous(context, argument)
                && !context
                    .fields
                    .iter()
                    .any(|field| field.name.has_any("cursor"));
            if is_filter || is_end_marker(value) || value.as_str() == Some("*") {
                continue;
            }
            return StartPosition::Cursor;
        };
        let counts_pages = argument.role == Some(ArgumentRole::PageNumber);
        let first_position = argument
            .get_first_position()
            .unwrap_or(u64::from(counts_pages));
        let skipped_count = number.saturating_sub(first_position);
        if skipped_count == 0 {
            continue;
        }
        return if counts_pages {
            StartPosition::Skipped {
                page_count: skipped_count,
                row_count: skipped_count
                    .saturating_mul(context.signals.page_size.unwrap_or(row_count)),
            }
        } else {
            StartPosition::Skipped {
                page_count: skipped_count.checked_div(row_count).unwrap_or(0),
                row_count: skipped_count,
            }
        };
    }
    StartPosition::Beginning
}

/// Returns `None` if the tool has no argument whose next value can be computed. `overlap_count` is
/// the number of leading rows that the previous page ended with.
pub(super) fn plan_position(
    context: &PageContext<'_>,
    evidence: PageEvidence,
    overlap_count: usize,
) -> Option<Result<PagePlan, PlanError>> {
    let argument = select_argument(context, evidence)?;
    let position = match argument.role? {
        ArgumentRole::PageNumber => compute_page_number(context, argument)?,
        ArgumentRole::Offset => compute_offset(context, argument, overlap_count)?,
        _ => find_last_row_key(context, argument)?,
    };
    let plan = PagePlan::new(context, &[(argument, position.value)], &position.source);
    Some(plan.map(|mut plan| {
        plan.step.method = position.method;
        plan.step.evidence = evidence;
        plan.step.is_calibration = position.is_calibration;
        plan
    }))
}

/// Whether an argument's name is also common for filters, and nothing else ties it to paging.
fn is_ambiguous(context: &PageContext<'_>, argument: &Argument) -> bool {
    if argument.is_described_as_paging() {
        return false;
    }
    let arguments = &context.arguments;
    if argument.name.is_one_of("start from") {
        let is_range = arguments.iter().any(|other| other.name.is_one_of("end to"));
        let is_plausible = arguments.find_by_role(ArgumentRole::PageSize).is_some()
            || argument.description.has_any(ROW_NOUNS)
            || context.get_row_count().is_some_and(is_round_number);
        return is_range || !is_plausible;
    }
    argument.name.is_one_of("after before") && !argument.description.has_any("id")
}

/// A tool with several position arguments is paged by one: the one in use, or else the first kind.
fn select_argument<'a>(
    context: &'a PageContext<'_>,
    evidence: PageEvidence,
) -> Option<&'a Argument> {
    let arguments = &context.arguments;
    let has_page_size = arguments.find_by_role(ArgumentRole::PageSize).is_some();
    // A result without fields cannot carry a token, so a string position has to be a number.
    let is_full_bare_list = context.fields.is_empty()
        && (evidence == PageEvidence::FullPage
            || context.get_row_count().is_some_and(is_round_number));
    let is_usable = |argument: &&Argument| match argument.role {
        Some(role @ (ArgumentRole::PageNumber | ArgumentRole::Offset)) => {
            let is_expected = evidence == PageEvidence::Stated
                || is_full_bare_list
                || role == ArgumentRole::PageNumber && has_page_size;
            argument.is_countable() || is_expected && argument.may_be_numeric_text()
        }
        Some(ArgumentRole::AfterKey | ArgumentRole::BeforeKey) => true,
        _ => false,
    };
    if let Some(step) = context.get_previous_step() {
        let argument = arguments.find_by_path(&step.argument).filter(is_usable)?;
        // The key of a row is no substitute for the opaque cursors that the server has provided.
        let takes_cursor =
            step.method == PagingMethod::Continuation && argument.get_sent_number().is_none();
        return (!takes_cursor).then_some(argument);
    }
    let mut cursors = arguments.iter_by_role(ArgumentRole::Cursor);
    if cursors.any(|cursor| {
        cursor
            .sent_value
            .as_ref()
            .is_some_and(|value| !is_end_marker(value))
    }) {
        return None;
    }
    let is_descending = context.get_rows().and_then(compare_outer_ids) == Some(Ordering::Greater);
    let roles = [
        Some(ArgumentRole::PageNumber),
        Some(ArgumentRole::Offset),
        is_descending.then_some(ArgumentRole::BeforeKey),
        Some(ArgumentRole::AfterKey),
        Some(ArgumentRole::BeforeKey),
    ];
    roles
        .into_iter()
        .flatten()
        .flat_map(|role| arguments.iter_by_role(role))
        .filter(is_usable)
        .filter(|argument| {
            let is_key = argument.name.is_one_of("after before");
            !is_ambiguous(context, argument)
                || evidence == PageEvidence::Stated
                    && (!is_key || context.signals.has_more == Some(true))
        })
        // `since_id` selects newer rows, so it cannot continue a listing that is newest first.
        .filter(|argument| !(is_descending && argument.name.has_any("since")))
        .min_by_key(|argument| argument.get_sent_number().is_none())
}

fn compute_page_number(context: &PageContext<'_>, argument: &Argument) -> Option<Position> {
    let signals = &context.signals;
    let echoed_first_number = signals
        .page_number
        .filter(|&number| number == 1 && !signals.is_page_number_displayed);
    let first_number = argument.get_first_position().or(echoed_first_number);
    // If pages may count from 0, page 1 is requested and compared with the first page.
    let current_number = argument.get_sent_number().or(first_number).unwrap_or(0);
    Some(Position {
        value: current_number.checked_add(1)?.into(),
        method: PagingMethod::PageNumber,
        source: "the next number".into(),
        is_calibration: current_number == 0,
    })
}

fn compute_offset(
    context: &PageContext<'_>,
    argument: &Argument,
    overlap_count: usize,
) -> Option<Position> {
    let echoed_first_offset = context
        .fields
        .iter()
        .find(|field| field.name == argument.name)
        .and_then(Field::get_number)
        .filter(|&offset| offset <= 1);
    let known_offset = argument
        .get_sent_number()
        .or(echoed_first_offset)
        .or(argument.get_first_position());
    let current_offset = known_offset.unwrap_or(0);
    let counts_pages = match context.get_previous_progress() {
        // If an increment of 1 moved the listing by one row, the offset counts rows after all.
        Some(progress) => {
            let has_moved_one_row =
                overlap_count > 0 && overlap_count + 1 == progress.previous_page.row_count;
            progress.step.method == PagingMethod::PageOffset && !has_moved_one_row
        }
        None => may_count_pages(context, argument),
    };
    if counts_pages {
        return Some(Position {
            value: current_offset.checked_add(1)?.into(),
            method: PagingMethod::PageOffset,
            source: PAGE_OFFSET_SOURCE.into(),
            is_calibration: context.get_previous_step().is_none(),
        });
    }
    let row_count = context.get_row_count().filter(|&count| count > 0);
    let previous_size = context
        .get_previous_progress()
        .map(|progress| progress.max_page_row_count);
    let increment = row_count
        .or_else(|| context.get_page_size())
        .or(previous_size)
        .filter(|&size| size > 0)?;
    Some(Position {
        value: current_offset.checked_add(increment)?.into(),
        method: PagingMethod::RowOffset,
        source: "the rows so far".into(),
        // If the offset counts from 1, the next page starts with this page's last row.
        is_calibration: known_offset.is_none(),
    })
}

/// Returns the request for offset 1, if the empty page after a full first one suggests that the
/// offset counts pages.
pub(super) fn plan_page_offset_retry(context: &PageContext<'_>) -> Option<PagePlan> {
    let previous = context.get_previous_progress()?;
    let argument = context.arguments.find_by_path(&previous.step.argument)?;
    let is_unit_unknown = argument.name.ends_with_any("offset")
        && !argument.description.has_any(ROW_NOUNS)
        && !argument.description.has_any("skip")
        && previous.step.method == PagingMethod::RowOffset;
    let expected_rows = match previous.step.evidence {
        PageEvidence::Stated | PageEvidence::FullPage => true,
        PageEvidence::Absent => is_round_number(previous.row_count),
        PageEvidence::TotalReached => false,
    };
    let is_second_page = previous.page_count == 1 && previous.start == StartPosition::Beginning;
    if !is_unit_unknown || !expected_rows || !is_second_page || previous.row_count < 2 {
        return None;
    }
    let offset = argument.get_first_position().unwrap_or(0) + 1;
    let mut plan = PagePlan::new(context, &[(argument, offset.into())], PAGE_OFFSET_SOURCE).ok()?;
    plan.step.method = PagingMethod::PageOffset;
    plan.step.evidence = previous.step.evidence;
    plan.step.is_calibration = true;
    Some(plan)
}

/// Whether `row_count` is a plausible default or cap for a page size.
pub(super) fn is_round_number(row_count: u64) -> bool {
    row_count >= 10 && row_count.is_multiple_of(5)
}

/// Whether the description or the bounds suggest that an offset's unit is pages.
fn may_count_pages(context: &PageContext<'_>, argument: &Argument) -> bool {
    const PAGE_UNIT_PHRASES: &[&str] = &[
        "pages to skip",
        "of pages",
        "in pages",
        "counts pages",
        "page offset",
        "page number",
        "page index",
        "which page",
        "many pages",
    ];
    let size_argument = context.arguments.find_by_role(ArgumentRole::PageSize);
    let sizes = [
        size_argument.and_then(Argument::get_max),
        context.get_page_size(),
        context.get_row_count(),
    ];
    let max_page_size = sizes.into_iter().flatten().max().unwrap_or(0);
    let max_offset = argument
        .get_max()
        .or_else(|| argument.description.find_number_after("max maximum to"));
    let has_low_limit = max_offset.filter(|&max| max > 1).is_some_and(|max| {
        max < MIN_ROW_OFFSET_LIMIT
            && (max <= max_page_size || size_argument.is_none_or(|size| size.get_max().is_none()))
    });
    let is_described_in_pages = argument.description.has_any_phrase(PAGE_UNIT_PHRASES);
    has_low_limit || is_described_in_pages
}

fn find_key_column(rows: &RowSet, argument: Option<&Argument>) -> Option<usize> {
    let names: Vec<Words> = rows
        .columns
        .iter()
        .map(|column| Words::from_name(column))
        .collect();
    let is_mentioned = |name: &Words| {
        argument.is_some_and(|argument| {
            argument.name.has_sequence(name) || argument.description.has_sequence(name)
        })
    };
    let is_key = |name: &Words| name.ends_with_any("id uuid gid key name slug");
    let find_column = |is_match: &dyn Fn(&Words) -> bool| names.iter().position(is_match);
    let mentions_id = argument
        .is_some_and(|argument| argument.name.has_any("id") || argument.description.has_any("id"));
    find_column(&|name| mentions_id && name.is_one_of("id"))
        .or_else(|| find_column(&|name| is_key(name) && is_mentioned(name)))
        .or_else(|| find_column(&|name| name.is_one_of("id uuid gid")))
}

/// Compares the first row's ID with the last row's, if both are numeric.
fn compare_outer_ids(rows: &RowSet) -> Option<Ordering> {
    let column_index = find_key_column(rows, None)?;
    let get_id = |row_index| {
        let id = rows.get_cell(row_index, column_index)?.to_text();
        is_number(&id).then_some(id)
    };
    let last_id = get_id(rows.len().checked_sub(1)?)?;
    Some(compare_numbers(&get_id(0)?, &last_id))
}

fn find_last_row_key(context: &PageContext<'_>, argument: &Argument) -> Option<Position> {
    let rows = context.get_rows()?;
    let column_index = find_key_column(rows, Some(argument))?;
    let key = rows.get_cell(rows.len().checked_sub(1)?, column_index)?;
    (key.is_scalar() && !key.is_null()).then(|| Position {
        value: key.into(),
        method: PagingMethod::LastRowKey,
        source: format!("the last row's {}", rows.columns[column_index]),
        is_calibration: false,
    })
}
