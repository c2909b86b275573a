//! The ticket and report tools of the demo server.

use std::collections::HashSet;

use jiff::Timestamp;
use serde_json::{Value, json};

use super::tickets::{Ticket, generate_tickets};

const DEFAULT_PAGE_SIZE: usize = 50;
const MAX_PAGE_SIZE: usize = 100;
const CURSOR_PREFIX: &str = "at-";
const REPORT_DURATION_MS: i64 = 4000;
const REPORT_POLL_INTERVAL_MS: i64 = 1000;
/// A report advises an immediate fix for a ticket with more votes than this.
const URGENT_VOTE_THRESHOLD: u64 = 50;

#[derive(Debug, thiserror::Error)]
enum ToolError {
    #[error("No ticket has the ID \"{0}\".")]
    TicketNotFound(String),
    #[error("No report has the ID \"{0}\".")]
    ReportNotFound(String),
}

pub(super) struct TicketStore {
    tickets: Vec<Ticket>,
    /// The number of ticket ids that were issued, including those of merged tickets.
    issued_count: u64,
    cancelled_report_ids: HashSet<String>,
}

impl Default for TicketStore {
    fn default() -> Self {
        let tickets = generate_tickets();
        Self {
            issued_count: tickets.len() as u64,
            tickets,
            cancelled_report_ids: HashSet::new(),
        }
    }
}

impl TicketStore {
    /// Returns the `tools/call` result, or `None` if no tool is named `name`.
    pub(super) fn call_tool(&mut self, name: &str, arguments: &Value) -> Option<Value> {
        let result = match name {
            "search_tickets" => Ok(self.search_tickets(arguments)),
            "get_ticket" => self.get_ticket(get_string(&arguments["ticket_id"])),
            "create_ticket" => Ok(self.create_ticket(arguments)),
            "merge_tickets" => self.merge_tickets(arguments),
            "start_report" => self.start_report(arguments),
            "get_report" => self.get_report(get_string(&arguments["report_id"])),
            "cancel_report" => self.cancel_report(get_string(&arguments["report_id"])),
            _ => return None,
        };
        Some(match result {
            Ok(data) => {
                json!({"content": build_text_content(&data.to_string()), "structuredContent": data})
            }
            Err(error) => {
                json!({"content": build_text_content(&error.to_string()), "isError": true})
            }
        })
    }

    fn find_ticket(&self, id: &str) -> Result<&Ticket, ToolError> {
        self.tickets
            .iter()
            .find(|ticket| ticket.id == id)
            .ok_or_else(|| ToolError::TicketNotFound(id.to_owned()))
    }

    /// Returns the items of the array `ids`, if each is the id of a ticket.
    fn validate_ticket_ids(&self, ids: &Value) -> Result<Vec<String>, ToolError> {
        ids.as_array()
            .into_iter()
            .flatten()
            .map(|id| Ok(self.find_ticket(get_string(id))?.id.clone()))
            .collect()
    }

    fn search_tickets(&self, arguments: &Value) -> Value {
        let query = get_string(&arguments["query"]).to_lowercase();
        let state = arguments["state"].as_str();
        let matches: Vec<&Ticket> = self
            .tickets
            .iter()
            .filter(|ticket| state.is_none_or(|state| state == ticket.state))
            .filter(|ticket| has_all_terms(&ticket.title, &query))
            .collect();
        let cursor = get_string(&arguments["cursor"]).trim_start_matches(CURSOR_PREFIX);
        let page_size = arguments["limit"]
            .as_u64()
            .and_then(|limit| usize::try_from(limit).ok())
            .map_or(DEFAULT_PAGE_SIZE, |limit| limit.clamp(1, MAX_PAGE_SIZE));
        let start = cursor.parse().unwrap_or(0).min(matches.len());
        let end = matches.len().min(start + page_size);
        let next_cursor = (end < matches.len()).then(|| format!("{CURSOR_PREFIX}{end}"));
        json!({"tickets": matches[start..end], "total": matches.len(), "next_cursor": next_cursor})
    }

    fn get_ticket(&self, id: &str) -> Result<Value, ToolError> {
        Ok(json!(self.find_ticket(id)?))
    }

    fn create_ticket(&mut self, arguments: &Value) -> Value {
        let ticket = Ticket {
            title: get_string(&arguments["title"]).into(),
            priority: arguments["priority"].as_str().unwrap_or("normal").into(),
            company: get_string(&arguments["customer"]["company"]).into(),
            state: "open".into(),
            votes: 0,
            opened: Timestamp::now().strftime("%F").to_string(),
            ..Ticket::from_index(self.issued_count)
        };
        let result = json!(ticket);
        self.issued_count += 1;
        self.tickets.insert(0, ticket);
        result
    }

    fn merge_tickets(&mut self, arguments: &Value) -> Result<Value, ToolError> {
        let target_id = get_string(&arguments["target_ticket_id"]);
        self.find_ticket(target_id)?;
        let source_ids = self.validate_ticket_ids(&arguments["source_ticket_ids"])?;
        let previous_count = self.tickets.len();
        self.tickets
            .retain(|ticket| ticket.id == target_id || !source_ids.contains(&ticket.id));
        Ok(json!({"kept": target_id, "merged": previous_count - self.tickets.len()}))
    }

    /// The id `r-START.TICKET.TICKET…` encodes the whole report, so that another process can poll
    /// it, as it could a run on a real server.
    fn start_report(&self, arguments: &Value) -> Result<Value, ToolError> {
        let ticket_ids = self.validate_ticket_ids(&arguments["ticket_ids"])?;
        let ticket_suffix = ticket_ids.concat().replace("t-", ".");
        let report_id = format!("r-{:x}{ticket_suffix}", Timestamp::now().as_millisecond());
        Ok(json!({"report_id": report_id, "status": "queued"}))
    }

    fn get_report(&self, id: &str) -> Result<Value, ToolError> {
        let mut segments = id.trim_start_matches("r-").split('.');
        let started_at_ms = segments
            .next()
            .and_then(|segment| i64::from_str_radix(segment, 16).ok())
            .ok_or_else(|| ToolError::ReportNotFound(id.to_owned()))?;
        if self.cancelled_report_ids.contains(id) {
            return Ok(json!({"report_id": id, "status": "cancelled"}));
        }
        let elapsed_ms = Timestamp::now()
            .as_millisecond()
            .saturating_sub(started_at_ms);
        if elapsed_ms < REPORT_DURATION_MS {
            return Ok(json!({
                "report_id": id,
                "status": "running",
                "poll_interval_ms": REPORT_POLL_INTERVAL_MS,
            }));
        }
        let lines: Vec<Value> = segments
            .filter_map(|segment| self.find_ticket(&format!("t-{segment}")).ok())
            .map(build_report_line)
            .collect();
        Ok(json!({"report_id": id, "status": "completed", "lines": lines}))
    }

    fn cancel_report(&mut self, id: &str) -> Result<Value, ToolError> {
        self.cancelled_report_ids.insert(id.to_owned());
        self.get_report(id)
    }
}

/// Returns an empty string for a missing argument or one of another type.
fn get_string(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn has_all_terms(title: &str, lowercase_query: &str) -> bool {
    lowercase_query
        .split_whitespace()
        .all(|term| title.to_lowercase().contains(term))
}

fn build_text_content(text: &str) -> Value {
    json!([{"type": "text", "text": text}])
}

fn build_report_line(ticket: &Ticket) -> Value {
    let is_urgent = ticket.votes > URGENT_VOTE_THRESHOLD || ticket.priority == "urgent";
    json!({
        "ticket_id": ticket.id,
        "advice": if is_urgent { "fix now" } else { "plan" },
        "votes": ticket.votes,
        "title": ticket.title,
    })
}
