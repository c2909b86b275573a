//! Weighs the evidence on whether another page follows.

use super::{
    comparison::{PageComparison, PageKind},
    context::PageContext,
    plan::{Continuation, PagePlan, PlanError},
    position::{is_round_number, plan_position},
    role::ArgumentRole,
};
use crate::profile::paging_state::{PageEvidence, PagingMethod, PagingProgress, StartPosition};

pub(super) enum PagingOutcome {
    NextPage(PagePlan),
    /// The result says that it is the last page, or the pages ran out.
    Complete,
    /// Rows are missing, for this reason, and cannot be requested.
    Incomplete(String),
    /// Nothing says whether rows are missing.
    Undetermined,
}

/// `progress` includes the current page. `comparison` is `None` on the call's first page.
pub(super) fn find_outcome(
    context: &PageContext<'_>,
    progress: &PagingProgress,
    continuation: Continuation,
    comparison: Option<&PageComparison>,
) -> PagingOutcome {
    let evidence = EvidenceReader {
        context,
        progress,
        comparison,
    };
    if context.signals.has_more == Some(false) {
        return match evidence.describe_remaining_count() {
            Some(statement) => {
                PagingOutcome::Incomplete(format!("{statement}, but it has no further page"))
            }
            None => PagingOutcome::Complete,
        };
    }
    match continuation {
        Continuation::Found(mut plan) => {
            if context.signals.has_more.is_some() {
                return PagingOutcome::NextPage(plan);
            }
            // A server may provide a continuation without checking that it leads to rows.
            if evidence.is_empty()
                && (evidence.is_total_reached()
                    || evidence.is_counted_position(&plan)
                    || plan.is_scroll())
            {
                return PagingOutcome::Complete;
            }
            if evidence.is_total_reached() || evidence.has_more_pages() == Some(false) {
                plan.step.evidence = PageEvidence::TotalReached;
            }
            PagingOutcome::NextPage(plan)
        }
        Continuation::Unusable(error @ PlanError::OutOfBounds { .. }) => {
            PagingOutcome::Incomplete(error.to_string())
        }
        Continuation::Unusable(error)
            if context.get_rows().is_some() || evidence.has_paging_context() =>
        {
            evidence.plan_stated_page(error.to_string())
        }
        _ => evidence.find_outcome_without_continuation(&continuation),
    }
}

struct EvidenceReader<'a> {
    context: &'a PageContext<'a>,
    progress: &'a PagingProgress,
    comparison: Option<&'a PageComparison>,
}

impl EvidenceReader<'_> {
    fn find_outcome_without_continuation(&self, continuation: &Continuation) -> PagingOutcome {
        let signals = &self.context.signals;
        let previous_method = self.context.get_previous_step().map(|step| step.method);
        let has_cursor_ended = matches!(continuation, Continuation::End)
            || previous_method == Some(PagingMethod::Continuation);
        if let Some(statement) = self.describe_stated_rows(continuation) {
            return self.plan_stated_page(format!(
                "{statement}, and no argument requests the next page"
            ));
        }
        if has_cursor_ended
            || self.is_empty()
            || self.has_more_pages() == Some(false)
            || signals.remaining_count == Some(0)
        {
            return PagingOutcome::Complete;
        }
        if self.is_total_reached() {
            return self.verify_total();
        }
        if signals.is_whole == Some(true) && !self.context.arguments.has_page_selector() {
            return PagingOutcome::Complete;
        }
        // A server that cannot count its rows pages by cursor, and has provided none.
        let has_cursor_argument = self
            .context
            .arguments
            .find_by_role(ArgumentRole::Cursor)
            .is_some();
        if signals.is_total_unavailable && has_cursor_argument {
            PagingOutcome::Undetermined
        } else if self.context.get_rows().is_some() {
            self.probe_next_page()
        } else {
            self.probe_next_text()
        }
    }

    /// Whether `plan` requests a page number or a numeric offset, as opposed to an opaque cursor.
    fn is_counted_position(&self, plan: &PagePlan) -> bool {
        let Some(argument) = self.context.arguments.find_by_path(&plan.step.argument) else {
            return false;
        };
        argument.is_position() && argument.is_numeric()
    }

    /// Text without rows can only be paged by number, until a page has far fewer lines.
    fn probe_next_text(&self) -> PagingOutcome {
        const MAX_PROBED_PAGES: u64 = 1000;
        let line_count = self.context.count_text_lines();
        if line_count == 0 || line_count * 2 < self.progress.max_line_count {
            return PagingOutcome::Undetermined;
        }
        if self.progress.page_count >= MAX_PROBED_PAGES {
            let reason = format!("no end of the text was found in {MAX_PROBED_PAGES} pages");
            return PagingOutcome::Incomplete(reason);
        }
        self.plan_position(PageEvidence::Absent)
            .unwrap_or(PagingOutcome::Undetermined)
    }

    /// Whether the tool is evidently paged, so that a continuation counts even without a table.
    fn has_paging_context(&self) -> bool {
        let request = self.context.exchange.initial_request;
        self.context.get_previous_step().is_some()
            || self
                .context
                .metadata
                .get_rules(request.kind, &request.name)
                .pagination
                .is_some()
    }

    fn is_empty(&self) -> bool {
        match self.comparison {
            Some(comparison) => comparison.kind == PageKind::Empty,
            None => {
                self.context.get_row_count() == Some(0)
                    && self.context.arguments.has_page_selector()
            }
        }
    }

    /// Returns the number of rows up to the end of this page, including those before the start.
    fn get_row_position(&self) -> Option<u64> {
        match self.progress.start {
            StartPosition::Beginning => Some(self.progress.row_count),
            StartPosition::Skipped { row_count, .. } => {
                Some(row_count.saturating_add(self.progress.row_count))
            }
            StartPosition::Cursor => None,
        }
    }

    fn is_total_reached(&self) -> bool {
        let is_only_page =
            self.comparison.is_none() && self.progress.start == StartPosition::Beginning;
        let page_total = self
            .context
            .signals
            .total
            .filter(|total| total.is_exact && is_only_page);
        let total_count = self
            .progress
            .total_count
            .or(page_total.map(|total| total.row_count));
        total_count
            .zip(self.get_row_position())
            .is_some_and(|(total_count, position)| position >= total_count)
    }

    /// Compares the pages so far with a stated page count.
    fn has_more_pages(&self) -> Option<bool> {
        let skipped_count = match self.progress.start {
            StartPosition::Beginning => 0,
            StartPosition::Skipped { page_count, .. } => page_count,
            StartPosition::Cursor => return None,
        };
        let total_page_count = self.context.signals.total_page_count?;
        // Without rows, a page count more likely describes a document.
        let is_listing = self.context.get_rows().is_some()
            || self
                .context
                .arguments
                .find_by_role(ArgumentRole::PageNumber)
                .is_some();
        is_listing
            .then(|| skipped_count.saturating_add(self.progress.page_count) < total_page_count)
    }

    fn describe_remaining_count(&self) -> Option<String> {
        let count = self
            .context
            .signals
            .remaining_count
            .filter(|&count| count > 0)?;
        self.context.get_rows()?;
        Some(format!("the server says that {count} rows remain"))
    }

    /// Describes the server's statement that rows follow this page, if it makes one.
    fn describe_stated_rows(&self, continuation: &Continuation) -> Option<String> {
        let signals = &self.context.signals;
        // A page number would skip the rows that a truncated page omits.
        let can_resume = [ArgumentRole::Offset, ArgumentRole::AfterKey]
            .into_iter()
            .any(|role| self.context.arguments.find_by_role(role).is_some());
        let is_truncated =
            signals.is_whole == Some(false) && can_resume && self.context.get_rows().is_some();
        if signals.has_more == Some(true) || is_truncated {
            return Some("the server says that there is more".into());
        }
        if self.has_more_pages() == Some(true) {
            return Some(format!(
                "the server says that there are {} pages",
                signals.total_page_count?
            ));
        }
        if self.is_empty() {
            return None;
        }
        if let Some(statement) = self.describe_remaining_count() {
            return Some(statement);
        }
        if signals.is_marked_incomplete && self.context.get_rows().is_some() {
            return Some("the server marked the result as incomplete".into());
        }
        // An estimate is no evidence against a server that has marked its last page.
        let may_use_estimate =
            self.comparison.is_none() && !matches!(continuation, Continuation::End);
        let estimate = signals
            .total
            .filter(|_| may_use_estimate)
            .map(|total| total.row_count);
        let total_count = self.progress.total_count.or(estimate)?;
        let position = self.get_row_position()?;
        let has_cursor_ended = self
            .context
            .get_previous_step()
            .is_some_and(|step| step.method == PagingMethod::Continuation);
        (position < total_count && !has_cursor_ended)
            .then(|| format!("the server returned {position} of {total_count} rows"))
    }

    fn plan_position(&self, evidence: PageEvidence) -> Option<PagingOutcome> {
        let overlap_count = self
            .comparison
            .map_or(0, |comparison| comparison.overlap_count);
        Some(
            match plan_position(self.context, evidence, overlap_count)? {
                Ok(plan) => PagingOutcome::NextPage(plan),
                Err(_) if evidence == PageEvidence::TotalReached => PagingOutcome::Complete,
                Err(error) => PagingOutcome::Incomplete(error.to_string()),
            },
        )
    }

    /// Computes the position of a page that the server has announced, or fails with `reason`.
    fn plan_stated_page(&self, reason: String) -> PagingOutcome {
        self.plan_position(PageEvidence::Stated)
            .unwrap_or(PagingOutcome::Incomplete(reason))
    }

    /// A total that equals the row count of a full first page may count only that page.
    fn verify_total(&self) -> PagingOutcome {
        let row_count = self.progress.row_count;
        let page_size = self.context.get_page_size();
        let may_be_full = page_size.map_or(is_round_number(row_count), |size| size == row_count);
        if self.progress.total_count.is_some() || !may_be_full {
            return PagingOutcome::Complete;
        }
        self.plan_position(PageEvidence::TotalReached)
            .unwrap_or(match page_size {
                Some(_) => PagingOutcome::Undetermined,
                None => PagingOutcome::Complete,
            })
    }

    /// Without any signal, pages are requested until one is empty, short or repeated.
    fn probe_next_page(&self) -> PagingOutcome {
        let row_count = self.context.get_row_count().unwrap_or(0);
        let page_size = self.context.get_page_size();
        let is_first_page = self.progress.page_count == 1;
        let is_short = if is_first_page {
            // The server may cap the requested size.
            page_size.is_some_and(|size| row_count < size) && !is_round_number(row_count)
        } else {
            row_count < self.progress.max_page_row_count
        };
        let evidence = if page_size == Some(row_count) || !is_first_page {
            PageEvidence::FullPage
        } else {
            PageEvidence::Absent
        };
        match self.plan_position(evidence) {
            None => PagingOutcome::Undetermined,
            Some(_) if is_short => PagingOutcome::Complete,
            Some(outcome) => outcome,
        }
    }
}
