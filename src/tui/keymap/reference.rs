//! Generates `docs/keys.md` from the action table.

use super::bindings::Keymap;
use crate::tui::action::{ActionBinding, BINDINGS};

const INTRODUCTION: &str = "\
# Keys

<!-- Generated from src/tui/action.rs. After a change there: INSTA_UPDATE=always cargo test key_reference -->

An action with no key is in the palette. [Config](config.md#keys) shows how to rebind one by its name.
In a form, `Space` opens the picker of a choice or union and collapses or expands an object or list. Typing selects a choice by name.
In a confirmation, `y` sends, `n` or `Esc` cancels, and `Enter` does nothing.";

/// Returns the default key bindings as a Markdown page.
pub fn generate_key_reference() -> String {
    let keymap = Keymap::default();
    let mut lines = vec![INTRODUCTION.to_owned()];
    for bindings in BINDINGS.chunk_by(|left, right| left.context == right.context) {
        lines.push(format!("\n## {}\n", bindings[0].context.get_title()));
        lines.push("| Keys | Description | Name |\n|---|---|---|".to_owned());
        for binding in bindings {
            lines.push(format_table_row(binding, &keymap));
        }
    }
    lines.join("\n") + "\n"
}

fn format_table_row(binding: &ActionBinding, keymap: &Keymap) -> String {
    let labels = keymap.get_key_labels(binding.action);
    let keys: Vec<String> = labels.iter().map(|label| format!("`{label}`")).collect();
    format!(
        "| {} | {} | `{}` |",
        keys.join(" "),
        binding.description,
        binding.name
    )
}
