//! Gathers everything that the paging decision for one page depends on.

use super::{
    arguments::ToolArguments,
    fields::{Field, collect_json_fields},
    labels,
    prose::{ProseParser, ProseSignals},
    repeat_policy::is_named_like_write,
    role::ArgumentRole,
    signals::PageSignals,
    totals::TotalFinder,
    words::Words,
};
use crate::{
    model::{SideEffect, identifier, result_path},
    profile::{
        exchange::Exchange,
        paging_state::{PagingProgress, PagingStep},
        server_metadata::ServerMetadata,
        text_fields::strip_arguments,
    },
    result::ContentKind,
    table::RowSet,
};

pub(super) struct PageContext<'a> {
    pub metadata: &'a ServerMetadata,
    pub exchange: Exchange<'a>,
    /// Empty for a tool that a profile names, which turns inference off.
    pub arguments: ToolArguments,
    pub fields: Vec<Field>,
    pub signals: PageSignals,
}

impl<'a> PageContext<'a> {
    pub(super) fn new(metadata: &'a ServerMetadata, exchange: Exchange<'a>) -> Self {
        let request = exchange.request;
        let rules = metadata.find_tool_rules(&exchange.initial_request.name);
        let arguments = match rules {
            Some(_) => ToolArguments::default(),
            None => ToolArguments::new(&metadata.get_arguments_spec(request), &request.arguments),
        };
        let mut fields = collect_json_fields(exchange.page);
        // A profile's own conditions replace the general reading of the text.
        let has_conditions = rules.is_some_and(|rules| !rules.partial_conditions.is_empty());
        let lines = if has_conditions {
            Vec::new()
        } else {
            labels::collect_message_lines(exchange.page, &fields)
        };
        for line in &lines {
            fields.extend(labels::parse_fields(line, &arguments));
        }
        let mut context = Self {
            metadata,
            exchange,
            signals: PageSignals::from_fields(&fields, &arguments),
            arguments,
            fields,
        };
        if context.is_document() {
            // Only a value that an argument accepts can continue a document.
            let has_ended =
                context.signals.has_more == Some(false) && context.arguments.has_page_selector();
            context.signals = PageSignals {
                has_more: has_ended.then_some(false),
                ..PageSignals::default()
            };
        } else {
            context.add_counts(&lines);
        }
        context
    }

    /// Whether the page is content, such as a file or an article, that may itself mention pages and
    /// totals.
    fn is_document(&self) -> bool {
        let tool_name = Words::from_text(&self.exchange.initial_request.name);
        let is_paged_data = self.exchange.page.content_kind == ContentKind::Data
            && self.arguments.has_page_selector();
        self.get_rows().is_none()
            && !is_paged_data
            && !tool_name.has_any("list search find query")
            && self.get_previous_step().is_none()
            && self
                .arguments
                .find_by_role(ArgumentRole::PageNumber)
                .is_none()
    }

    /// Adds to `signals` the total, and whatever the sentences in `lines` state.
    fn add_counts(&mut self, lines: &[String]) {
        let request = self.exchange.initial_request;
        // The counts in the result of a write describe its effect, not a listing.
        if is_named_like_write(&request.name)
            && self.metadata.get_request_side_effect(request) != SideEffect::ReadOnly
        {
            self.signals.remaining_count = None;
            return;
        }
        let mut nouns = identifier::split_singular_words(&request.name);
        if let Some(rows) = self.get_rows() {
            let table_key = result_path::get_last_segment(&rows.name);
            nouns.extend(identifier::split_singular_words(table_key));
            let finder = TotalFinder {
                fields: &self.fields,
                rows,
                nouns: &nouns,
                arguments: &self.arguments,
            };
            self.signals.total = finder.find_total();
        }
        let mut parser = ProseParser {
            row_count: self.get_row_count(),
            previous_row_count: self
                .get_previous_progress()
                .map_or(0, |progress| progress.row_count),
            nouns: &nouns,
            signals: ProseSignals::default(),
        };
        for line in lines {
            parser.parse_line(&strip_arguments(line, &request.arguments));
        }
        self.signals.merge_prose(&parser.signals);
    }

    pub(super) fn get_rows(&self) -> Option<&'a RowSet> {
        self.exchange.page.get_primary_rows()
    }

    /// Returns the number of rows as received, or `None` if the page is not a table.
    pub(super) fn get_row_count(&self) -> Option<u64> {
        self.get_rows().map(|rows| rows.len() as u64)
    }

    /// Returns 0 unless the page is a text without rows, and the tool has a page number.
    pub(super) fn count_text_lines(&self) -> usize {
        let page = self.exchange.page;
        let is_text = self.get_rows().is_none() && page.content_kind != ContentKind::Data;
        if !is_text
            || self
                .arguments
                .find_by_role(ArgumentRole::PageNumber)
                .is_none()
        {
            return 0;
        }
        page.to_text()
            .lines()
            .filter(|line| !line.trim().is_empty())
            .count()
    }

    /// Returns `None` on the call's first page.
    pub(super) fn get_previous_progress(&self) -> Option<&'a PagingProgress> {
        self.exchange.paging.progress.as_deref()
    }

    /// Returns the step that led to this page, or `None` on the call's first page.
    pub(super) fn get_previous_step(&self) -> Option<&'a PagingStep> {
        self.get_previous_progress().map(|progress| &progress.step)
    }

    /// Returns the requested page size, or the one that the server reports if that is smaller.
    pub(super) fn get_page_size(&self) -> Option<u64> {
        let sizes = [self.arguments.get_page_size(), self.signals.page_size];
        let size = sizes.into_iter().flatten().min()?;
        // A number that the page exceeds limits something else.
        (self.get_row_count().unwrap_or(0) <= size).then_some(size)
    }
}
