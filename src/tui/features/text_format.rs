//! Overrides the text format that was detected for a call's result.

use super::conversation;
use crate::{
    model::CallId,
    result::TextFormat,
    tui::{
        app::state::App,
        effect::MAX_INLINE_BYTES,
        message::{CallMessage, Message, ReparsedResult},
        overlays::{Overlay, Picker, PickerItem},
    },
};

pub(crate) fn show_format_picker(app: &mut App) {
    let result = app
        .get_selected_call_id()
        .and_then(|call_id| app.calls.get_result(call_id));
    let (Some(call_id), Some(result)) = (
        app.get_selected_call_id(),
        result.filter(|result| !result.pages.is_empty()),
    ) else {
        return app.status.show_warning("There is no result to parse.");
    };
    let detected_label = result.get_format().map_or("", TextFormat::get_label);
    let mut items = vec![PickerItem::new(
        "automatic",
        detected_label,
        CallMessage::SetTextFormat(call_id, None),
    )];
    for &format in &TextFormat::ALL {
        let message = CallMessage::SetTextFormat(call_id, Some(format));
        items.push(PickerItem::new(
            format.as_str(),
            format.get_label(),
            message,
        ));
    }
    app.open_overlay(Overlay::new("Parse the result as…", Picker::new(items)));
}

pub(crate) fn set_text_format(app: &mut App, call_id: CallId, text_format: Option<TextFormat>) {
    if let Some(pane) = app.call_panes.get_pane_mut(call_id) {
        pane.set_text_format(text_format, &app.calls);
    }
    conversation::update_transcript(app, call_id);
}

/// Parses the call's result as the chosen format, if the format or the result has changed.
pub(crate) fn run_reparse_job(app: &mut App, call_id: CallId) {
    let pane = app.call_panes.get_pane_mut(call_id);
    let Some(job) = pane.and_then(|pane| pane.source.take_job(&app.calls)) else {
        return;
    };
    if job.get_byte_count() <= MAX_INLINE_BYTES {
        finish_reparse(app, call_id, job.reparse_result());
    } else {
        app.tasks.spawn_blocking(move || {
            Message::from(CallMessage::ResultReparsed(call_id, job.reparse_result()))
        });
    }
}

pub(crate) fn finish_reparse(app: &mut App, call_id: CallId, reparsed: ReparsedResult) {
    if let Some(pane) = app.call_panes.get_pane_mut(call_id) {
        pane.source.apply_job_output(reparsed);
        pane.sync_result(&app.calls);
    }
}
