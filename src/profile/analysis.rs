//! Analyzes a result: whether it failed or is partial, and which step follows it.

use super::{
    bulk_write::analyze_bulk_write,
    conditions::ConditionMatcher,
    exchange::{Exchange, FollowUp, NextStep, PinUpdate, ResultAnalysis},
    infer, pagination,
    rules::{PinUpdateRule, ToolRules},
    run_status::is_terminal_poll_error,
    server_metadata::ServerMetadata,
    template::TemplateContext,
    text_fields::{find_value, strip_arguments},
};
use crate::{
    model::{Json, Request, RequestKind, SideEffect},
    result::{ContentKind, Page, ParseNotice},
};

/// A text with at most this many lines may be a server's way to report an empty result.
const MAX_EMPTY_RESULT_LINES: usize = 3;

impl ServerMetadata {
    pub fn analyze_result(&self, exchange: Exchange<'_>) -> ResultAnalysis {
        let Exchange {
            initial_request,
            page,
            ..
        } = exchange;
        let rules = self.get_rules(initial_request.kind, &initial_request.name);
        let mut analysis = ResultAnalysis {
            paging: exchange.paging.clone(),
            ..ResultAnalysis::default()
        };
        let is_run_failure = || {
            let rule = rules.run.as_ref();
            rule.is_some_and(|rule| rule.is_run_failure(page))
        };
        if page.is_error && !is_run_failure() {
            analysis.next_step = self.analyze_error(rules, exchange);
            pagination::analyze_page_error(exchange, &mut analysis);
            return analysis;
        }
        if initial_request.kind != RequestKind::Tool {
            return analysis;
        }

        if let Some(rule) = &rules.run {
            rule.analyze_run(self, exchange, &mut analysis);
        } else if self.find_tool_rules(&initial_request.name).is_none() {
            infer::infer_run(self, exchange, &mut analysis);
        }
        if analysis.next_step != NextStep::Done {
            return analysis;
        }
        pagination::analyze_page(self, exchange, &mut analysis);
        self.apply_rules(rules, exchange, &mut analysis);
        analysis.incomplete_reasons.extend(find_row_shortfall(page));
        analysis.is_complete &= analysis.incomplete_reasons.is_empty();
        analysis
    }

    /// Returns the follow-up that the profile offers after a call, if `page` has the values for it.
    pub fn find_follow_up(&self, initial_request: &Request, page: &Page) -> Option<FollowUp> {
        let context = TemplateContext {
            arguments: &initial_request.arguments,
            page: Some(page),
            rows: &[],
        };
        let mappings = &self.profile.as_ref()?.argument_mappings;
        mappings
            .iter()
            .filter(|mapping| mapping.is_follow_up)
            .filter(|mapping| mapping.source_tools.contains(&initial_request.name))
            .find_map(|mapping| {
                let tool = self.catalog.find_tool(&mapping.tool)?;
                let arguments = context.expand_template(&mapping.arguments)?;
                Some(FollowUp {
                    label: mapping.label.clone(),
                    request: Request::for_tool(&tool.name, arguments),
                })
            })
    }

    /// Classifies a result that has `isError` set.
    fn analyze_error(&self, rules: &ToolRules, exchange: Exchange<'_>) -> NextStep {
        let Exchange { request, page, .. } = exchange;
        let message = match page.to_text().trim() {
            "" => "the tool failed and gave no reason".to_owned(),
            text => text.to_owned(),
        };
        let strip_message = || strip_arguments(&message, &request.arguments);
        if let Some(profile) = &self.profile
            && let Some(pattern) = &profile.rate_limit_pattern
            && pattern.0.is_match(&strip_message())
        {
            return NextStep::RateLimited(message);
        }
        let Some(run) = exchange.run else {
            return NextStep::Failed(message);
        };
        let matcher = ConditionMatcher::new(self, exchange, &NextStep::Done);
        let has_run_ended = is_terminal_poll_error(&strip_message(), &run.get_nouns())
            || infer::has_failed_status(run, page)
            || !matcher.find_messages(&rules.failure_conditions).is_empty();
        if has_run_ended {
            NextStep::Failed(message)
        } else {
            NextStep::PollFailed(format!("{} failed: {message}", request.name))
        }
    }

    /// Applies the rules for a final response: conditions, bulk writes and pin updates.
    fn apply_rules(
        &self,
        rules: &ToolRules,
        exchange: Exchange<'_>,
        analysis: &mut ResultAnalysis,
    ) {
        let matcher = ConditionMatcher::new(self, exchange, &analysis.next_step);
        if let Some(reason) = matcher.find_messages(&rules.failure_conditions).pop() {
            analysis.next_step = NextStep::Failed(reason);
            return;
        }
        let reasons = matcher.find_messages(&rules.partial_conditions);
        analysis.incomplete_reasons.extend(reasons);
        for notice in matcher.find_messages(&rules.notice_conditions) {
            if !analysis.incomplete_reasons.contains(&notice) {
                analysis.notices.push(notice);
            }
        }
        if analysis.incomplete_reasons.is_empty()
            && let Some(flag) = find_partial_flag(exchange.page, &analysis.next_step)
        {
            let reason = format!("the server flagged the result as {flag}");
            analysis.incomplete_reasons.push(reason);
        }
        if self.get_request_side_effect(exchange.initial_request) != SideEffect::ReadOnly {
            analyze_bulk_write(rules.bulk_write.as_ref(), exchange, analysis);
        }
        if !analysis.is_page_discarded && has_unrecognized_rows(rules, exchange.page) {
            let notice = "no rows were recognised in this result, so it is shown whole";
            analysis.notices.push(notice.into());
        }
        if let Some(rule) = &rules.pin_update {
            analysis.pin_update = find_pin_update(rule, exchange);
        }
    }
}

/// Returns the name of a true field that marks the result as partial.
fn find_partial_flag<'a>(page: &'a Page, next_step: &NextStep) -> Option<&'a str> {
    // Next to a continuation, many servers use `truncated` only to say that there are more pages.
    let flag_names: &[&str] = match next_step {
        NextStep::Page(next_page) if !next_page.is_speculative => &["partial", "incompleteresults"],
        _ => &["partial", "truncated", "istruncated", "incompleteresults"],
    };
    flag_names
        .iter()
        .filter_map(|name| page.find_field(&[name]))
        .find(|(_, value)| value.as_bool() == Some(true))
        .map(|(name, _)| name)
}

/// Returns a reason if the text format declares more rows than the page has.
fn find_row_shortfall(page: &Page) -> Option<String> {
    page.notices.iter().find_map(|notice| match notice {
        ParseNotice::RowCountMismatch {
            declared_count,
            row_count,
        } if row_count < declared_count => Some(format!(
            "the text has {row_count} of the {declared_count} rows that it declares"
        )),
        _ => None,
    })
}

/// Whether the profile expects rows, and `page` has text but no table.
fn has_unrecognized_rows(rules: &ToolRules, page: &Page) -> bool {
    let expects_rows =
        rules.grouped_text.is_some() || rules.content_kind == Some(ContentKind::Table);
    expects_rows
        && page.content_kind != ContentKind::Table
        && page.to_text().lines().nth(MAX_EMPTY_RESULT_LINES).is_some()
}

fn find_pin_update(rule: &PinUpdateRule, exchange: Exchange<'_>) -> Option<PinUpdate> {
    let arguments = &exchange.initial_request.arguments;
    let old_value = arguments.get(&rule.old_value_argument)?.clone();
    let new_value = match &rule.new_value_path {
        Some(path) => Some(find_value(exchange.page, path).filter(|value| *value != Json::Null)?),
        None => None,
    };
    Some(PinUpdate {
        argument: rule.pinned_argument.clone(),
        old_value,
        new_value,
    })
}
