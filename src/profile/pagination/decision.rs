//! Chooses the step after a page: load another, or end as complete, partial or undetermined.

use std::sync::Arc;

use super::{
    comparison::{PageComparison, PageKind, is_past_end_statement},
    context::PageContext,
    continuation::find_continuation,
    outcome::{PagingOutcome, find_outcome},
    plan::{Continuation, PagePlan},
    position::{find_start_position, plan_page_offset_retry},
    repeat_policy::{RepeatPolicy, get_repeat_policy},
};
use crate::{
    model::text::format_count,
    profile::{
        exchange::{Exchange, NextPage, NextStep, ResultAnalysis},
        page_digest::compute_hash,
        paging_state::{PageEvidence, PagingMethod, PagingProgress, PagingStep, StartPosition},
        rules::PaginationRule,
        server_metadata::ServerMetadata,
    },
};

const MAX_PAGES: usize = 100_000;
/// A filtered scan may return many pages in a row that have a cursor but no rows.
const MAX_EMPTY_CURSOR_PAGES: u64 = 100;
const MAX_EMPTY_COUNTED_PAGES: u64 = 20;

/// Sets the next step, the paging state and the completeness in `analysis`.
pub(in crate::profile) fn analyze_page(
    metadata: &ServerMetadata,
    exchange: Exchange<'_>,
    analysis: &mut ResultAnalysis,
) {
    let context = PageContext::new(metadata, exchange);
    let rules = metadata.get_rules(
        exchange.initial_request.kind,
        &exchange.initial_request.name,
    );
    let rule = rules.pagination.as_ref();
    let continuation = match rule {
        Some(rule) => rule.find_continuation(metadata, rules.grouped_text.as_ref(), exchange),
        None => find_continuation(&context),
    };
    let progress = context
        .get_previous_progress()
        .cloned()
        .unwrap_or_else(|| PagingProgress {
            start: match rule {
                _ if exchange.page_index > 0 => StartPosition::Cursor,
                Some(rule) => rule.find_start_position(exchange),
                None => find_start_position(&context),
            },
            ..PagingProgress::default()
        });
    analysis.paging.progress = None;
    let decision = PageDecision {
        context: &context,
        rule,
        progress,
        comparison: None,
        analysis,
    };
    decision.decide(continuation);
}

/// Treats the error of a probe as the end of the listing, if it says that the page does not exist.
pub(in crate::profile) fn analyze_page_error(
    exchange: Exchange<'_>,
    analysis: &mut ResultAnalysis,
) {
    let (Some(progress), NextStep::Failed(message)) =
        (&exchange.paging.progress, &analysis.next_step)
    else {
        return;
    };
    let is_end = match progress.step.evidence {
        PageEvidence::Stated => false,
        PageEvidence::FullPage | PageEvidence::Absent => is_past_end_statement(message),
        PageEvidence::TotalReached => true,
    };
    if is_end {
        analysis.next_step = NextStep::Done;
        analysis.is_page_discarded = true;
        analysis.is_complete = progress.start == StartPosition::Beginning;
        analysis.paging.progress = None;
    }
}

struct PageDecision<'a> {
    context: &'a PageContext<'a>,
    rule: Option<&'a PaginationRule>,
    /// Includes the current page once it has been recorded.
    progress: PagingProgress,
    /// Computed on the first page only if another follows, since hashing is linear in its size.
    comparison: Option<PageComparison>,
    analysis: &'a mut ResultAnalysis,
}

impl PageDecision<'_> {
    fn decide(mut self, continuation: Continuation) {
        let outcome = match self.context.get_previous_progress() {
            None => {
                self.record_counts(self.context.get_row_count().unwrap_or(0));
                find_outcome(self.context, &self.progress, continuation, None)
            }
            Some(previous) => self.analyze_later_page(previous, continuation),
        };
        match outcome {
            PagingOutcome::NextPage(plan) => self.schedule_page(plan),
            PagingOutcome::Complete => self.finish_listing(),
            PagingOutcome::Incomplete(reason) => self.analysis.incomplete_reasons.push(reason),
            PagingOutcome::Undetermined => {}
        }
    }

    fn analyze_later_page(
        &mut self,
        previous: &PagingProgress,
        continuation: Continuation,
    ) -> PagingOutcome {
        let mut comparison = PageComparison::new(self.context, previous);
        // After a new cursor, equal rows without a key may be equal data.
        if comparison.kind == PageKind::Repeat
            && previous.step.method == PagingMethod::Continuation
            && !comparison.digest.has_key
            && !matches!(&continuation, Continuation::Found(plan) if self.is_visited(plan))
        {
            comparison.kind = PageKind::Content;
        }
        match comparison.kind {
            PageKind::Repeat => {
                self.analysis.is_page_discarded = true;
                let may_repeat =
                    previous.step.is_calibration && previous.step.method != PagingMethod::RowOffset;
                if !may_repeat {
                    return self.analyze_repeated_page(previous);
                }
            }
            // A profile may page text of which only some pages look like a table.
            PageKind::Mismatch if self.rule.is_none() => {
                let page_number = self.context.exchange.page_index + 1;
                let reason =
                    format!("page {page_number} does not continue the table of the earlier pages");
                return PagingOutcome::Incomplete(reason);
            }
            PageKind::Empty if let Some(plan) = plan_page_offset_retry(self.context) => {
                self.analysis.is_page_discarded = true;
                return PagingOutcome::NextPage(plan);
            }
            PageKind::Empty => {
                // A page that the server announced is kept, since its fields replace the cursor.
                self.analysis.is_page_discarded = previous.step.method
                    != PagingMethod::Continuation
                    || self.context.get_row_count().is_some_and(|count| count > 0);
                self.record_counts(0);
            }
            PageKind::Content | PageKind::Mismatch => self.record_content(previous, &comparison),
        }
        // The key argument may list in the other direction than was assumed.
        if previous.step.method == PagingMethod::LastRowKey
            && comparison.duplicate_indexes.len() > 1
            && comparison.get_new_row_count() == 0
        {
            return match previous.step.evidence {
                PageEvidence::Stated | PageEvidence::FullPage => {
                    PagingOutcome::Incomplete(format!(
                        "{} returned no new rows, so paging stopped",
                        previous.step.argument
                    ))
                }
                _ => PagingOutcome::Undetermined,
            };
        }
        let comparison = self.comparison.insert(comparison);
        find_outcome(self.context, &self.progress, continuation, Some(comparison))
    }

    /// A server repeats a page if it clamps the position to the last page, or ignores it.
    fn analyze_repeated_page(&mut self, previous: &PagingProgress) -> PagingOutcome {
        match previous.step.evidence {
            PageEvidence::Stated => PagingOutcome::Incomplete(
                "the server sent the same page again, so paging stopped".into(),
            ),
            PageEvidence::FullPage | PageEvidence::Absent if previous.page_count == 1 => {
                let argument = &previous.step.argument;
                let notice = format!(
                    "{argument} had no effect: either there is one page, or the server ignores it"
                );
                self.analysis.notices.push(notice);
                PagingOutcome::Undetermined
            }
            _ => PagingOutcome::Complete,
        }
    }

    fn record_content(&mut self, previous: &PagingProgress, comparison: &PageComparison) {
        self.analysis
            .incomplete_reasons
            .extend(comparison.find_gap(self.context, previous));
        self.set_inference_note(&previous.step);
        let new_row_count = comparison.get_new_row_count();
        self.record_counts(new_row_count);
        // A probe must terminate even if only a counter in the rows changes from page to page.
        if previous.step.evidence != PageEvidence::Stated && comparison.is_mostly_visited(previous)
        {
            self.progress.empty_page_count = previous.empty_page_count + 1;
        }
        let duplicate_indexes = &comparison.duplicate_indexes;
        if duplicate_indexes.is_empty() {
            if comparison.overlap_count > 0 {
                let notice = "a page starts with the previous page's last row; it has no key, so it was kept";
                self.analysis.notices.push(notice.into());
            }
            return;
        }
        // A calibration that mostly repeats the first page has not advanced by a page.
        if previous.step.is_calibration && duplicate_indexes.len() as u64 > new_row_count {
            self.progress.page_count -= 1;
        }
        let notice = "rows that an earlier page already had were removed";
        self.analysis.notices.push(notice.into());
        if new_row_count == 0 {
            self.analysis.is_page_discarded = true;
        } else {
            let page_index = self.context.exchange.page_index;
            self.analysis
                .paging
                .add_duplicate_rows(page_index, duplicate_indexes);
        }
    }

    fn record_counts(&mut self, new_row_count: u64) {
        let signals = &self.context.signals;
        let received_count = self.context.get_row_count();
        let progress = &mut self.progress;
        progress.page_count += 1;
        progress.row_count += new_row_count;
        progress.max_page_row_count = progress.max_page_row_count.max(received_count.unwrap_or(0));
        let is_text = received_count.is_none() && progress.row_count == 0;
        progress.empty_page_count = if new_row_count > 0 || is_text {
            0
        } else {
            progress.empty_page_count + 1
        };
        progress.max_line_count = progress.max_line_count.max(self.context.count_text_lines());
        progress.echoed_page_number = signals.page_number;
        progress.echoed_offset = signals.offset;
        // A total that equals the page's row count may count only this page.
        if let Some(total) = signals.total
            && total.is_exact
            && Some(total.row_count) != received_count
        {
            progress.initial_total_count.get_or_insert(total.row_count);
            progress.total_count = Some(total.row_count);
        }
    }

    fn is_visited(&self, plan: &PagePlan) -> bool {
        plan.request == *self.context.exchange.request
            || self
                .progress
                .visited
                .contains(compute_hash(&plan.request.arguments))
    }

    /// Ends a listing whose pages ran out, and checks its row count against the stated total.
    fn finish_listing(&mut self) {
        let progress = &self.progress;
        if progress.start != StartPosition::Beginning {
            return;
        }
        // Rows that were added during paging raise the total without having been skipped.
        if let Some(total_count) = progress.total_count.min(progress.initial_total_count)
            && progress.row_count < total_count
        {
            let row_count = progress.row_count;
            let reason = format!(
                "the server returned {row_count} of {total_count} rows, and no further page"
            );
            self.analysis.incomplete_reasons.push(reason);
        } else {
            self.analysis.is_complete = true;
        }
    }

    /// Returns the reason why following `plan` would not terminate.
    fn find_loop(&self, plan: &PagePlan) -> Option<String> {
        let max_empty_pages = match plan.step.method {
            PagingMethod::Continuation => MAX_EMPTY_CURSOR_PAGES,
            _ => MAX_EMPTY_COUNTED_PAGES,
        };
        let is_scroll = plan.is_scroll()
            && self.context.get_rows().is_some()
            && self.progress.empty_page_count == 0;
        if self.is_visited(plan) && !is_scroll {
            Some("the server gave the same cursor again, so paging stopped".into())
        } else if self.context.exchange.page_index + 1 >= MAX_PAGES {
            Some(format!(
                "paging stops at the limit of {}",
                format_count(MAX_PAGES, "page")
            ))
        } else if self.progress.empty_page_count >= max_empty_pages {
            Some(format!(
                "paging stopped after {max_empty_pages} consecutive pages without new rows"
            ))
        } else {
            None
        }
    }

    fn schedule_page(&mut self, plan: PagePlan) {
        if let Some(reason) = self.find_loop(&plan) {
            // Some servers mark the end by returning the same cursor with no new rows.
            let is_end = self.is_visited(&plan)
                && self.context.signals.has_more != Some(true)
                && (self.progress.empty_page_count > 0
                    || plan.step.evidence == PageEvidence::TotalReached);
            if is_end {
                self.finish_listing();
            } else {
                self.analysis.incomplete_reasons.push(reason);
            }
            return;
        }
        let policy = match self.rule {
            Some(_) => RepeatPolicy::Allowed,
            None => get_repeat_policy(self.context.metadata, &plan.request, &plan.step),
        };
        match (policy, plan.step.evidence) {
            (
                RepeatPolicy::Forbidden | RepeatPolicy::NeedsConfirmation,
                PageEvidence::TotalReached,
            ) if self.progress.total_count.is_some() => self.finish_listing(),
            (RepeatPolicy::Forbidden, evidence) => {
                let verb = if evidence == PageEvidence::Stated {
                    "are"
                } else {
                    "may be"
                };
                let message = format!(
                    "there {verb} more pages, but the tool may write, so it is not repeated with a computed {}",
                    plan.step.argument
                );
                if matches!(evidence, PageEvidence::Absent | PageEvidence::TotalReached) {
                    self.analysis.notices.push(message);
                } else {
                    self.analysis.incomplete_reasons.push(message);
                }
            }
            _ => self.set_next_page(plan, policy),
        }
    }

    fn set_inference_note(&mut self, step: &PagingStep) {
        if self.rule.is_none() {
            let note = format!("pages inferred: {} → {}", step.source, step.argument);
            self.analysis.inference_note = Some(note);
        }
    }

    fn set_next_page(&mut self, plan: PagePlan, policy: RepeatPolicy) {
        let exchange = self.context.exchange;
        let comparison = self
            .comparison
            .take()
            .unwrap_or_else(|| PageComparison::new(self.context, &self.progress));
        let mut progress = std::mem::take(&mut self.progress);
        let mut hashes = comparison.row_hashes;
        hashes.push(compute_hash(&exchange.request.arguments));
        if comparison.kind != PageKind::Empty {
            hashes.extend(comparison.digest.iter_page_hashes());
            progress.previous_page = comparison.digest;
        }
        progress.visited.insert_all(hashes);

        let step = plan.step;
        let is_speculative = matches!(
            step.evidence,
            PageEvidence::Absent | PageEvidence::TotalReached
        );
        // A probe is reported once it has returned rows.
        if !is_speculative {
            self.set_inference_note(&step);
        }
        let analysis = &mut *self.analysis;
        analysis.next_step = NextStep::Page(NextPage {
            request: plan.request,
            is_speculative,
            needs_confirmation: policy == RepeatPolicy::NeedsConfirmation,
        });
        if analysis.paging.layout.is_none() && progress.row_count > 0 {
            analysis.paging.layout = exchange.page.get_layout().map(Arc::new);
        }
        progress.step = step;
        analysis.paging.progress = Some(Arc::new(progress));
    }
}
