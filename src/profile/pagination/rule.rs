//! Applies a profile's `page` rule to a result.

use super::plan::{Continuation, PagePlan, PlanError};
use crate::{
    model::Json,
    profile::{
        exchange::Exchange,
        message_lines::get_trailing_lines,
        paging_state::{PagingStep, StartPosition},
        rules::{GroupedTextRule, PaginationRule},
        server_metadata::ServerMetadata,
        text_fields::{get_non_empty, is_null_marker, parse_count},
    },
};

/// The number of lines in a text that may be headings or messages instead of the file's content.
const MAX_NON_CONTENT_LINES: usize = 10;

impl PaginationRule {
    pub(super) fn find_continuation(
        &self,
        metadata: &ServerMetadata,
        grouped_text: Option<&GroupedTextRule>,
        exchange: Exchange<'_>,
    ) -> Continuation {
        let Some(value) = self.find_next_value(grouped_text, exchange) else {
            // Text that no rule recognizes may have a continuation in an unknown form.
            let is_recognized =
                exchange.page.data.is_some() || exchange.page.get_primary_rows().is_some();
            return if is_recognized {
                Continuation::End
            } else {
                Continuation::Absent
            };
        };
        if let Some(entry) = metadata.find_entry(exchange.request)
            && entry.get_argument_schema(&self.argument).is_none()
        {
            return Continuation::Unusable(PlanError::MissingRuleArgument(self.argument.clone()));
        }
        let mut request = metadata.with_argument(exchange.request, &self.argument, value);
        for name in &self.first_page_arguments {
            request.arguments.remove(name);
        }
        let step = PagingStep {
            argument: self.argument.clone(),
            source: self.value_path.clone(),
            ..PagingStep::default()
        };
        Continuation::Found(PagePlan { request, step })
    }

    pub(super) fn find_start_position(&self, exchange: Exchange<'_>) -> StartPosition {
        match exchange.initial_request.arguments.get(&self.argument) {
            Some(_) => StartPosition::Cursor,
            None => StartPosition::Beginning,
        }
    }

    /// Returns the value of the rule's argument for the next page, or `None` on the last page.
    fn find_next_value(
        &self,
        grouped_text: Option<&GroupedTextRule>,
        exchange: Exchange<'_>,
    ) -> Option<Json> {
        let value = get_non_empty(exchange.page.get_path(&self.value_path))
            .or_else(|| self.find_value_in_text(grouped_text, exchange))?;
        if let Some(name) = &self.limit_argument
            && let Some(limit) = get_number_argument(exchange, name)
            && parse_count(&value.to_text()).is_some_and(|position| position > limit)
        {
            return None;
        }
        Some(value)
    }

    fn find_value_in_text(
        &self,
        grouped_text: Option<&GroupedTextRule>,
        exchange: Exchange<'_>,
    ) -> Option<Json> {
        let pattern = self.last_line_pattern.as_ref()?;
        let text = exchange.page.to_text();
        let value = get_trailing_lines(&text, grouped_text)
            .find_map(|line| pattern.capture_first_group(line))?;
        if !self.is_line_number {
            return (!is_null_marker(value)).then(|| value.into());
        }
        // A line number within this page comes from the file's content, not from a message.
        let next_line_number = parse_count(value)?;
        let first_line_number = get_number_argument(exchange, &self.argument).unwrap_or(1);
        let min_line_count = text
            .lines()
            .count()
            .saturating_sub(MAX_NON_CONTENT_LINES)
            .max(1);
        let min_line_number = first_line_number.saturating_add(min_line_count as u64);
        (next_line_number >= min_line_number).then(|| next_line_number.into())
    }
}

fn get_number_argument(exchange: Exchange<'_>, name: &str) -> Option<u64> {
    parse_count(&exchange.request.arguments.get(name)?.to_text())
}
