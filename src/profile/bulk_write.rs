//! Determines whether a write to several items applied to all of them, and which to resend.

use std::collections::HashSet;

use super::{
    exchange::{Exchange, FollowUp, ResultAnalysis},
    rules::BulkWriteRule,
    text_fields::find_value,
};
use crate::{
    model::{Json, text},
    result::Page,
};

/// Adds to `analysis` the reasons why the write is partial, and the request that retries it.
pub(super) fn analyze_bulk_write(
    rule: Option<&BulkWriteRule>,
    exchange: Exchange<'_>,
    analysis: &mut ResultAnalysis,
) {
    let Exchange {
        initial_request,
        page,
        ..
    } = exchange;
    let sent_items = rule
        .and_then(|rule| initial_request.arguments.get(&rule.items_argument))
        .map_or_default(Json::get_items);
    let failed_items = rule
        .and_then(|rule| rule.find_unapplied_items(sent_items, page, analysis))
        .unwrap_or_else(|| find_failed_items(sent_items, page, analysis));
    if let Some(rule) = rule
        && !failed_items.is_empty()
    {
        let item_count = text::format_count(failed_items.len(), "item");
        let mut request = initial_request.clone();
        let items = failed_items.into_iter().cloned().collect();
        request.arguments.set(&rule.items_argument, items);
        analysis.retry_request = Some(FollowUp {
            label: format!("send {item_count} again"),
            request,
        });
    }
}

/// Returns the items whose row has `success: false`.
fn find_failed_items<'a>(
    sent_items: &'a [Json],
    page: &Page,
    analysis: &mut ResultAnalysis,
) -> Vec<&'a Json> {
    let Some(rows) = page.tables.first() else {
        return Vec::new();
    };
    let failed_indexes: Vec<usize> = (0..rows.len())
        .filter(|&index| rows.get_row(index).get_bool("success") == Some(false))
        .collect();
    if !failed_indexes.is_empty() {
        analysis.incomplete_reasons.push(format!(
            "{} of {} failed",
            failed_indexes.len(),
            text::format_count(rows.len(), "item")
        ));
    }
    // Rows correspond to items only if their counts are equal.
    if rows.len() != sent_items.len() {
        return Vec::new();
    }
    failed_indexes
        .into_iter()
        .map(|index| &sent_items[index])
        .collect()
}

/// Returns the text by which IDs are compared. UUIDs are case-insensitive.
fn normalize_id(id: &str) -> String {
    id.to_ascii_lowercase()
}

/// Returns `items` without repeated IDs, which a server applies and counts once.
fn remove_repeated_ids(items: &[Json]) -> Vec<&Json> {
    let mut visited_ids = HashSet::new();
    let mut distinct_items = Vec::new();
    for item in items {
        if !item.is_scalar() || visited_ids.insert(normalize_id(&item.to_text())) {
            distinct_items.push(item);
        }
    }
    distinct_items
}

fn find_count(page: &Page, path: &str) -> Option<usize> {
    find_value(page, path)?.to_text().parse().ok()
}

impl BulkWriteRule {
    /// Returns the items that may not have been applied, if the result counts fewer than were sent.
    fn find_unapplied_items<'a>(
        &self,
        sent_items: &'a [Json],
        page: &Page,
        analysis: &mut ResultAnalysis,
    ) -> Option<Vec<&'a Json>> {
        let count_path = self.count_path.as_ref()?;
        let Some(applied_count) = find_count(page, count_path) else {
            let notice = format!("the result has no {count_path}; check what was applied");
            analysis.notices.push(notice);
            return None;
        };
        let skipped_count = self
            .skipped_count_path
            .as_ref()
            .and_then(|path| find_count(page, path))
            .unwrap_or(0);
        let handled_count = applied_count.saturating_add(skipped_count);
        if handled_count >= sent_items.len() {
            return None;
        }

        let mut items = remove_repeated_ids(sent_items);
        let distinct_count = items.len();
        let applied_ids = self.find_applied_ids(page);
        if let Some(applied_ids) = &applied_ids {
            items.retain(|item| !applied_ids.contains(&normalize_id(&item.to_text())));
        } else if self.is_ordered {
            items.drain(..applied_count.min(distinct_count));
        }
        if handled_count >= distinct_count && (applied_ids.is_none() || items.is_empty()) {
            return None;
        }

        let skipped_text = match skipped_count {
            0 => String::new(),
            _ => format!(" with {skipped_count} skipped"),
        };
        let suffix = if applied_ids.is_none() && !self.is_ordered {
            "; the server does not say which"
        } else {
            ""
        };
        analysis.incomplete_reasons.push(format!(
            "{count_path} is {applied_count}{skipped_text}, of {distinct_count} sent{suffix}"
        ));
        Some(items)
    }

    fn find_applied_ids(&self, page: &Page) -> Option<HashSet<String>> {
        let list = page.get_path(self.applied_items_path.as_ref()?)?;
        let ids = list.iter_items().map(|id| normalize_id(&id.to_text()));
        Some(ids.collect())
    }
}
