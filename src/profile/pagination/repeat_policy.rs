//! Decides whether a tool may be called again for its next page.

use super::words::{Vocabulary, Words};
use crate::{
    model::{Request, SideEffect},
    profile::{
        paging_state::{PageEvidence, PagingMethod, PagingStep},
        server_metadata::ServerMetadata,
    },
};

/// `query` is not included, because a tool of that name may execute any statement.
const READ_VERBS: Vocabulary =
    "get list search find fetch read describe browse lookup retrieve show view";
const WRITE_VERBS: Vocabulary = "create add insert append update upsert edit modify patch put set \
    write save delete remove purge clear drop merge move archive mark send assign import upload \
    sync pop consume claim dequeue ack replace apply";
/// Verbs that do not say whether a tool writes.
const NEUTRAL_VERBS: Vocabulary = "run execute exec start trigger invoke submit process generate";

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum RepeatPolicy {
    Allowed,
    NeedsConfirmation,
    Forbidden,
}

/// A tool that may write is repeated only on the server's word, and never to probe.
pub(super) fn get_repeat_policy(
    metadata: &ServerMetadata,
    request: &Request,
    step: &PagingStep,
) -> RepeatPolicy {
    let is_stated = step.evidence == PageEvidence::Stated;
    let is_permitted = match metadata.get_request_side_effect(request) {
        SideEffect::ReadOnly => return RepeatPolicy::Allowed,
        _ if is_stated && step.method == PagingMethod::Continuation => true,
        SideEffect::Unknown => is_named_like_read(&request.name),
        // A calibration may repeat the previous page, and so its effect.
        SideEffect::Additive | SideEffect::Destructive => {
            let may_repeat_page = step.is_calibration && step.method != PagingMethod::RowOffset;
            is_stated && !may_repeat_page && is_named_like_read(&request.name)
        }
    };
    if is_permitted {
        RepeatPolicy::NeedsConfirmation
    } else {
        RepeatPolicy::Forbidden
    }
}

/// Returns the first verb of `tool_name`, which may follow a namespace.
fn find_main_verb(tool_name: &str) -> Option<Words> {
    let words = Words::from_text(tool_name);
    let mut single_words = words.iter().map(Words::from_text);
    single_words.find(|word| word.has_only(&[READ_VERBS, WRITE_VERBS, NEUTRAL_VERBS]))
}

fn is_named_like_read(tool_name: &str) -> bool {
    let words = Words::from_text(tool_name);
    // As in `list_append` and `get_and_delete`, a read verb may precede the real one.
    let has_later_write = words.ends_with_any(WRITE_VERBS)
        || words.has_any("and or then")
            && (words.has_any(WRITE_VERBS) || words.has_any(NEUTRAL_VERBS));
    !has_later_write && find_main_verb(tool_name).is_some_and(|verb| verb.has_any(READ_VERBS))
}

pub(super) fn is_named_like_write(tool_name: &str) -> bool {
    find_main_verb(tool_name).is_some_and(|verb| verb.has_any(WRITE_VERBS))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_names_with_a_leading_read_verb_are_reads() {
        for name in [
            "list_users",
            "crm_search",
            "getWorkflowRuns",
            "API-post-search",
        ] {
            assert!(is_named_like_read(name), "{name}");
        }
        for name in [
            "query",
            "mark_read",
            "list_append",
            "fetch_and_delete_mail",
            "run_search",
            "users",
        ] {
            assert!(!is_named_like_read(name), "{name}");
        }
    }
}
