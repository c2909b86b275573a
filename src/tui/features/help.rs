//! Shows the key reference, which is generated from the action table.

use std::fmt::Write;

use crate::{
    model::text,
    result::CallResult,
    tui::{
        action::{Action, ActionBinding, BINDINGS, KeyContext},
        app::state::App,
        keymap::Keymap,
        overlays::{Overlay, OverlayKind, ResultOverlay},
        panes::form::FormPane,
    },
};

const KEY_COLUMN_WIDTH: usize = 14;
const MIN_COLUMN_GAP: usize = 2;

/// Shows the focused field's description, then the keys that work here, then all other keys.
pub(crate) fn show_help(app: &mut App) {
    if app.overlays.is_top_kind(OverlayKind::Help) {
        return;
    }
    let contexts = app.get_key_contexts();
    let add_item_key = app.keymap.get_key_label(Action::AddItem);
    let mut markdown = String::new();
    if contexts.contains(&KeyContext::Form)
        && let Some(form) = app.get_active_form_mut()
    {
        push_form_help(&mut markdown, form, &add_item_key);
    }

    let mut sections: Vec<_> = BINDINGS
        .chunk_by(|left, right| left.context == right.context)
        .collect();
    sections.sort_by_key(|bindings| {
        let priority = contexts
            .iter()
            .position(|&context| context == bindings[0].context);
        priority.unwrap_or(usize::MAX)
    });
    for bindings in sections {
        push_key_section(&mut markdown, bindings, &app.keymap);
    }

    let environment = app.engine.get_environment();
    let config_path = environment.format_path(&environment.get_config_file());
    let _ = writeln!(markdown, "Keys and the theme are set in `{config_path}`.");
    let content = ResultOverlay::new(CallResult::from_markdown(markdown, None));
    app.open_overlay(Overlay::new("Help", content).with_kind(OverlayKind::Help));
}

fn push_form_help(markdown: &mut String, form: &FormPane, add_item_key: &str) {
    if let Some(note) = &form.metadata.note {
        let _ = write!(markdown, "{note}\n\n");
    }
    if let Some((row, _)) = form.get_focused_field() {
        let _ = write!(
            markdown,
            "## {}\n\n{}\n\n",
            row.label,
            form.format_field_help(add_item_key)
        );
    }
}

/// Appends a section for `bindings`, which have the same context.
fn push_key_section(markdown: &mut String, bindings: &[ActionBinding], keymap: &Keymap) {
    let _ = write!(markdown, "## {}\n\n", bindings[0].context.get_title());
    for binding in bindings {
        let mut keys = keymap.get_key_labels(binding.action).join(" ");
        if keys.is_empty() {
            keys += "(palette)";
        }
        let gap = KEY_COLUMN_WIDTH
            .saturating_sub(text::get_display_width(&keys))
            .max(MIN_COLUMN_GAP);
        let description = binding.description.replace('<', "\\<");
        let _ = writeln!(markdown, "`` {keys} ``{:gap$}{description}", "");
    }
    markdown.push('\n');
}
