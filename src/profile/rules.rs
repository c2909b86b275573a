//! The file format of a profile, which `docs/profiles.md` documents.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::{argument_checks::ArgumentCheck, pattern::Pattern, template::Template};
use crate::{
    model::{Json, SideEffect},
    result::{ContentKind, TextFormat},
};

/// The rules for one server.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Profile {
    #[serde(skip)]
    pub name: String,
    /// The rate limit per tool, including pages and polls.
    #[serde(rename = "calls_per_minute")]
    pub calls_per_minute: Option<usize>,
    /// Matches a tool error that reports a rate limit.
    #[serde(rename = "rate_limited")]
    pub rate_limit_pattern: Option<Pattern>,
    /// Phrases that are removed before conditions are matched, such as "not truncated".
    #[serde(rename = "harmless")]
    pub ignore_pattern: Option<Pattern>,
    /// Names for coded values, by column and then by value.
    #[serde(rename = "value_names")]
    pub value_names: BTreeMap<String, BTreeMap<String, String>>,
    /// By argument name.
    #[serde(rename = "choices")]
    pub value_sources: BTreeMap<String, ValueSource>,
    #[serde(rename = "tools")]
    pub tools: BTreeMap<String, ToolRules>,
    #[serde(rename = "uses")]
    pub argument_mappings: Vec<ArgumentMapping>,
}

/// The tool and column that list an argument's valid values.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ValueSource {
    #[serde(rename = "tool")]
    pub tool: String,
    #[serde(rename = "column")]
    pub column: String,
}

/// The rules for one tool.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ToolRules {
    #[serde(rename = "effect")]
    pub side_effect: Option<SideEffect>,
    /// An argument that makes the call a write, unless it is absent, null or false.
    #[serde(rename = "writes_when")]
    pub write_argument: Option<String>,
    /// Shown in the form.
    #[serde(rename = "note")]
    pub note: Option<String>,
    #[serde(rename = "field_notes")]
    pub field_notes: BTreeMap<String, String>,
    /// Shown in the confirmation.
    #[serde(rename = "warning")]
    pub warning: Option<Template>,
    /// Values for omitted arguments.
    #[serde(rename = "fill")]
    pub defaults: BTreeMap<String, Json>,
    #[serde(rename = "hide")]
    pub hidden_arguments: Vec<String>,
    /// The argument that takes a generated idempotency key.
    #[serde(rename = "key")]
    pub idempotency_argument: Option<String>,
    /// For a list argument without an item schema, the tool to copy that schema from.
    #[serde(rename = "borrow")]
    pub item_schema_sources: BTreeMap<String, String>,
    #[serde(rename = "checks")]
    pub checks: Vec<ArgumentCheck>,
    #[serde(rename = "at_once")]
    pub max_concurrency: Option<usize>,
    #[serde(rename = "show")]
    pub content_kind: Option<ContentKind>,
    /// The format that the text is parsed as, instead of a detected one.
    #[serde(rename = "parse")]
    pub text_format: Option<TextFormat>,
    /// The path of the text to show instead of the content blocks.
    #[serde(rename = "body")]
    pub text_path: Option<String>,
    #[serde(rename = "listing")]
    pub grouped_text: Option<GroupedTextRule>,
    #[serde(rename = "page")]
    pub pagination: Option<PaginationRule>,
    #[serde(rename = "run")]
    pub run: Option<RunRule>,
    #[serde(rename = "batch")]
    pub bulk_write: Option<BulkWriteRule>,
    #[serde(rename = "failed")]
    pub failure_conditions: Vec<Condition>,
    #[serde(rename = "partial")]
    pub partial_conditions: Vec<Condition>,
    #[serde(rename = "notices")]
    pub notice_conditions: Vec<Condition>,
    #[serde(rename = "thread")]
    pub conversation: Option<ConversationRule>,
    #[serde(rename = "repin")]
    pub pin_update: Option<PinUpdateRule>,
}

impl ToolRules {
    /// Whether `arguments` turn a read into a write.
    pub(super) fn is_write_enabled(&self, arguments: &Json) -> bool {
        self.write_argument
            .as_ref()
            .and_then(|name| arguments.get(name))
            .is_some_and(|value| !matches!(value, Json::Null | Json::Bool(false)))
    }

    /// Whether a check needs previous results.
    pub fn needs_previous_results(&self) -> bool {
        self.checks
            .iter()
            .any(|check| matches!(check, ArgumentCheck::RequiresFlag { .. }))
    }
}

/// A condition that marks a result as failed or partial, or adds a notice to it.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Condition {
    /// A path in the data. If absent, each line of the text around the rows is matched.
    #[serde(rename = "at")]
    pub path: Option<String>,
    #[serde(rename = "is")]
    pub equals: Option<Json>,
    #[serde(rename = "matches")]
    pub pattern: Option<Pattern>,
    /// Matches if the page has at least as many rows as this argument or its schema default.
    #[serde(rename = "rows_reach")]
    pub row_limit_argument: Option<String>,
    #[serde(rename = "last_page_only", default)]
    pub is_last_page_only: bool,
    /// If absent, the message is the line or value that matched.
    #[serde(rename = "say")]
    pub message: Option<Template>,
}

/// How to request the next page.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PaginationRule {
    #[serde(rename = "argument")]
    pub argument: String,
    /// A path in the data.
    #[serde(rename = "from")]
    pub value_path: String,
    /// Captures the value from the text's trailing lines, if the data has none.
    #[serde(rename = "last_line")]
    pub last_line_pattern: Option<Pattern>,
    /// The value is a line number, which must be greater than those of the current page.
    #[serde(rename = "counts_lines", default)]
    pub is_line_number: bool,
    /// Arguments that are sent only for the first page.
    #[serde(rename = "drop", default)]
    pub first_page_arguments: Vec<String>,
    /// An argument that the value must not exceed.
    #[serde(rename = "until")]
    pub limit_argument: Option<String>,
}

/// How to poll and cancel the run that a tool starts.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RunRule {
    #[serde(rename = "poll")]
    pub poll_tool: String,
    /// The fields of the first response that the poll tool takes as arguments.
    #[serde(rename = "ids")]
    pub id_fields: Vec<String>,
    /// Captures the ID from a line of the text, if the data has none.
    #[serde(rename = "id_line")]
    pub id_line_pattern: Option<Pattern>,
    #[serde(rename = "keep_arguments", default)]
    pub keep_arguments: bool,
    /// The poll tool blocks on the server, so polls are sent without a delay.
    #[serde(rename = "waits", default)]
    pub is_long_poll: bool,
    /// If absent, the run is in progress while responses have an ID and no rows.
    #[serde(rename = "status")]
    pub status_path: Option<String>,
    #[serde(rename = "terminal")]
    pub terminal_path: Option<String>,
    #[serde(rename = "error")]
    pub error_path: Option<String>,
    #[serde(rename = "cancel")]
    pub cancel_tool: Option<String>,
    #[serde(rename = "cancel_note")]
    pub cancel_note: Option<String>,
}

/// How a write to several items reports which of them it applied to.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct BulkWriteRule {
    /// The argument that lists the items.
    #[serde(rename = "sent")]
    pub items_argument: String,
    #[serde(rename = "count")]
    pub count_path: Option<String>,
    /// The path of the count of items that needed no change.
    #[serde(rename = "skipped")]
    pub skipped_count_path: Option<String>,
    /// The path of the list of items that were applied.
    #[serde(rename = "applied")]
    pub applied_items_path: Option<String>,
    /// Items are applied in order, until one fails.
    #[serde(rename = "in_order", default)]
    pub is_ordered: bool,
}

/// How matches grouped under heading lines become rows.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct GroupedTextRule {
    /// Outermost first.
    #[serde(rename = "headings")]
    pub headings: Vec<HeadingRule>,
    /// Each named group is a column. Without it, each innermost heading is a row.
    #[serde(rename = "row")]
    pub row_pattern: Option<Pattern>,
    /// Matches the context lines around a row.
    #[serde(rename = "skip")]
    pub skip_pattern: Option<Pattern>,
    /// Matches messages about the result, even in a heading or below a row.
    #[serde(rename = "remark")]
    pub message_pattern: Option<Pattern>,
}

/// One level of headings in grouped text.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct HeadingRule {
    /// The heading's first word. If absent, any of its labels.
    #[serde(rename = "starts")]
    pub prefix: Option<String>,
    #[serde(rename = "labels")]
    pub labels: Vec<String>,
    /// The labels whose values may contain spaces without being quoted.
    #[serde(rename = "spaced", default)]
    pub multiword_labels: Vec<String>,
    /// Matches a heading without labels. Each named group captures the value of that label.
    #[serde(rename = "unlabelled")]
    pub unlabelled_pattern: Option<Pattern>,
}

/// How calls are grouped into a conversation.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ConversationRule {
    /// The field that the turns of one conversation share.
    #[serde(rename = "by")]
    pub id_path: String,
    #[serde(rename = "prompt")]
    pub prompt_argument: String,
}

/// A tool that renames or deletes the entity that an argument may be pinned to.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PinUpdateRule {
    #[serde(rename = "pin")]
    pub pinned_argument: String,
    #[serde(rename = "was")]
    pub old_value_argument: String,
    /// The path of the new value. If absent, the pin is removed.
    #[serde(rename = "now")]
    pub new_value_path: Option<String>,
}

/// Maps one tool's result to another tool's arguments.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ArgumentMapping {
    /// If empty, any tool whose rows have the referenced columns.
    #[serde(rename = "from", default)]
    pub source_tools: Vec<String>,
    #[serde(rename = "tool")]
    pub tool: String,
    #[serde(rename = "label")]
    pub label: String,
    /// Whether it is offered as the follow-up after the call has ended.
    #[serde(rename = "follow_up", default)]
    pub is_follow_up: bool,
    #[serde(rename = "arguments")]
    pub arguments: Json,
}
