//! Classifies a tool by the verb in its name, for servers that give no annotations.

use super::identifier;

/// Verbs that are destructive in any position, as in `delete_pod` and `pods_delete`.
const DELETION_VERBS: &[&str] = &[
    "delete",
    "remove",
    "destroy",
    "purge",
    "erase",
    "wipe",
    "truncate",
    "revoke",
    "terminate",
    "uninstall",
    "deactivate",
    "unlink",
    "rm",
    "rmdir",
    "del",
];
/// Destructive verbs that are also nouns, as in `get_password_reset`.
const AMBIGUOUS_VERBS: &[&str] = &[
    "drop",
    "merge",
    "reset",
    "clear",
    "kill",
    "prune",
    "flush",
    "cancel",
    "overwrite",
    "discard",
    "rollback",
    "revert",
    "evict",
];
const READ_VERBS: &[&str] = &[
    "get", "list", "search", "find", "read", "describe", "fetch", "show", "check", "view", "count",
    "preview", "lookup", "query", "retrieve", "inspect", "is", "can",
];
/// Read verbs that may be the object of another verb, as in `list_delete` and
/// `search_index_delete`.
const READ_VERBS_THAT_ARE_NOUNS: &[&str] = &["list", "search", "view", "query", "check"];
const OTHER_VERBS: &[&str] = &[
    "create", "add", "update", "edit", "set", "post", "approve", "assign", "undo",
];

fn is_known_verb(word: &str) -> bool {
    [DELETION_VERBS, AMBIGUOUS_VERBS, READ_VERBS, OTHER_VERBS]
        .iter()
        .any(|verbs| verbs.contains(&word))
}

/// Returns the first verb of a clause. `merge request` is a noun.
fn find_main_verb(words: &[String]) -> Option<&str> {
    let is_noun = |index: usize| {
        words[index] == "merge"
            && words
                .get(index + 1)
                .is_some_and(|next| next.starts_with("request"))
    };
    (0..words.len())
        .find(|index| is_known_verb(&words[*index]) && !is_noun(*index))
        .map(|index| words[index].as_str())
}

pub fn has_destructive_verb(tool_name: &str) -> bool {
    let words = identifier::split_words(tool_name);
    words
        .split(|word| matches!(word.as_str(), "and" | "or" | "then"))
        .any(|clause| match find_main_verb(clause) {
            Some(verb) if READ_VERBS_THAT_ARE_NOUNS.contains(&verb) => clause
                .last()
                .is_some_and(|last| DELETION_VERBS.contains(&last.as_str())),
            Some(verb) => DELETION_VERBS.contains(&verb) || AMBIGUOUS_VERBS.contains(&verb),
            None => false,
        })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn destructive_verb_is_found_in_any_position() {
        let names = "delete_brand pods_delete API-delete-a-block dropTable merge_pull_request \
                     helm_uninstall find_one_and_delete search_index_delete delete_merge_request \
                     deactivate_user clear_list";
        for name in names.split_whitespace() {
            assert!(has_destructive_verb(name), "{name}");
        }
    }

    #[test]
    fn noun_or_participle_is_not_a_destructive_verb() {
        let names = "get_merge_request list_deleted_items create_merge_request \
                     merge_request_list get_password_reset list_delete_markers undo_delete \
                     browser_click echo";
        for name in names.split_whitespace() {
            assert!(!has_destructive_verb(name), "{name}");
        }
    }
}
