//! Matches a profile's `failed`, `partial` and `notices` conditions against a result.

use std::cell::OnceCell;

use regex::Captures;

use super::{
    exchange::{Exchange, NextStep},
    message_lines::get_message_lines,
    rules::Condition,
    server_metadata::ServerMetadata,
    template::TemplateContext,
    text_fields::{find_value, parse_count, strip_arguments},
};
use crate::{
    model::{Json, Request},
    result::Page,
};

/// The maximum number of matches that are reported for one condition.
const MAX_MATCHES: usize = 10;

pub(super) struct ConditionMatcher<'a> {
    metadata: &'a ServerMetadata,
    initial_request: &'a Request,
    page: &'a Page,
    has_next_page: bool,
    message_lines: OnceCell<Vec<String>>,
}

impl<'a> ConditionMatcher<'a> {
    pub(super) fn new(
        metadata: &'a ServerMetadata,
        exchange: Exchange<'a>,
        next_step: &NextStep,
    ) -> Self {
        Self {
            metadata,
            initial_request: exchange.initial_request,
            page: exchange.page,
            has_next_page: matches!(next_step, NextStep::Page(_)),
            message_lines: OnceCell::new(),
        }
    }

    /// Returns a message for each match of each of `conditions`.
    pub(super) fn find_messages(&self, conditions: &[Condition]) -> Vec<String> {
        let context = TemplateContext {
            arguments: &self.initial_request.arguments,
            page: Some(self.page),
            rows: &[],
        };
        let mut messages = Vec::new();
        for condition in conditions {
            if condition.is_last_page_only && self.has_next_page {
                continue;
            }
            for matched_text in self.find_matches(condition).into_iter().take(MAX_MATCHES) {
                let template = condition.message.as_ref();
                let message = template.and_then(|template| template.render(context));
                messages.push(message.unwrap_or(matched_text));
            }
        }
        messages
    }

    fn find_matches(&self, condition: &Condition) -> Vec<String> {
        if let Some(argument) = &condition.row_limit_argument {
            return Vec::from_iter(self.match_row_limit(argument));
        }
        match &condition.path {
            Some(path) => self.find_matching_values(condition, path),
            None => self.find_matching_lines(condition),
        }
    }

    /// Returns a message if the page has at least as many rows as `argument` or its default allows.
    fn match_row_limit(&self, argument: &str) -> Option<String> {
        let limit = if let Some(value) = self.initial_request.arguments.get(argument) {
            parse_count(&value.to_text())?
        } else {
            let entry = self.metadata.find_entry(self.initial_request)?;
            let default = entry.get_argument_schema(argument)?.get("default")?;
            default.as_json_ref().as_u64()?
        };
        let is_reached = self.page.get_row_count()? as u64 >= limit;
        is_reached
            .then(|| format!("the row count reached {argument}={limit}, so rows may be missing"))
    }

    fn find_matching_lines(&self, condition: &Condition) -> Vec<String> {
        let lines = self.message_lines.get_or_init(|| {
            let request = self.initial_request;
            let rules = self.metadata.get_rules(request.kind, &request.name);
            get_message_lines(self.page, rules.grouped_text.as_ref())
        });
        lines
            .iter()
            .filter(|line| condition.matches_text(&self.strip_ignored_text(line)))
            .cloned()
            .collect()
    }

    fn find_matching_values(&self, condition: &Condition, path: &str) -> Vec<String> {
        let Some(value) = find_value(self.page, path) else {
            return Vec::new();
        };
        let candidates = match &condition.equals {
            Some(expected) if expected.is_equivalent(&value) => {
                return vec![format!("{path} is {expected}")];
            }
            Some(_) => return Vec::new(),
            None if value.is_scalar() => std::slice::from_ref(&value),
            None => value.get_items(),
        };
        candidates
            .iter()
            .filter(|candidate| **candidate != Json::Null)
            .map(|candidate| candidate.to_text().into_owned())
            .filter(|text| condition.matches_text(text))
            .collect()
    }

    /// Removes only the ignored phrase, because the rest of its line may still match a condition.
    fn strip_ignored_text(&self, line: &str) -> String {
        let line = strip_arguments(line, &self.initial_request.arguments);
        let profile = self.metadata.profile.as_ref();
        match profile.and_then(|profile| profile.ignore_pattern.as_ref()) {
            Some(pattern) => pattern.0.replace_all(&line, ";").into_owned(),
            None => line,
        }
    }
}

impl Condition {
    fn matches_text(&self, text: &str) -> bool {
        let Some(pattern) = &self.pattern else {
            return true;
        };
        let mut matches = pattern.0.captures_iter(text);
        matches.any(|captures| is_count_incomplete(&captures))
    }
}

/// A match with the groups `some` and `all` counts only if `some` is less, as in "2 of 3".
fn is_count_incomplete(captures: &Captures<'_>) -> bool {
    let parse_group = |name| parse_count(captures.name(name)?.as_str());
    match (parse_group("some"), parse_group("all")) {
        (Some(count), Some(total_count)) => count < total_count,
        _ => true,
    }
}
