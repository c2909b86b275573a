//! Pins a value to an argument name, so that it fills that argument in every form of the server.

use std::collections::HashSet;

use super::use_value::RankedSelection;
use crate::{
    engine::Pin,
    model::{Json, ServerId, text},
    profile::PinUpdate,
    suggest::find_label,
    tui::{
        app::state::App,
        message::ValueMessage,
        overlays::{Overlay, Picker, PickerItem},
    },
};

const MAX_LISTED_ARGUMENTS: usize = 200;

pub(crate) fn show_pin_targets(app: &mut App) {
    let ranked = match RankedSelection::new(app) {
        Ok(ranked) => ranked,
        Err(error) => return app.status.show_warning(error.to_string()),
    };
    let [value] = &ranked.selection.values[..] else {
        return app
            .status
            .show_warning("Only one value can be pinned. Clear the marks first.");
    };
    if app
        .engine
        .get_redactor()
        .contains_credential(&value.to_text())
    {
        app.status.show_warning(
            "This value cannot be pinned: it contains a credential, and pins are stored.",
        );
        return;
    }
    let label = app.get_active_result().and_then(|(_, result)| {
        find_label(&value.to_text(), &result.tables.iter().collect::<Vec<_>>())
    });
    let pin = Pin {
        value: value.clone(),
        label,
    };
    let tools = ranked.server.metadata.catalog.get_tools();
    let build_item = |argument: &str| {
        let tool_count = tools
            .iter()
            .filter(|tool| tool.get_argument_schema(argument).is_some())
            .count();
        let message = ValueMessage::SetPin {
            server_id: ranked.server.get_id(),
            argument: argument.to_owned(),
            pin: Some(pin.clone()),
        };
        PickerItem::new(
            argument,
            format!("in {}", text::format_count(tool_count, "tool")),
            message,
        )
    };
    let items = rank_arguments(&ranked)
        .into_iter()
        .map(build_item)
        .collect();
    let title = format!("Pin {} to…", ranked.format_subject(app));
    let picker = Picker::new(items).with_empty_text("No argument accepts this value.");
    app.open_overlay(Overlay::new(title, picker));
}

/// Returns the distinct arguments that accept the value as a scalar. Those for which the profile
/// names the call's tool as the value source come first.
fn rank_arguments<'a>(ranked: &'a RankedSelection<'_>) -> Vec<&'a str> {
    let mut visited = HashSet::new();
    let mut arguments = Vec::new();
    for target in &ranked.targets {
        let is_scalar = target
            .request
            .arguments
            .get(&target.argument)
            .is_some_and(Json::is_scalar);
        if is_scalar && visited.insert(&target.argument) {
            arguments.push(target.argument.as_str());
        }
    }
    if let Some(profile) = &ranked.server.metadata.profile {
        arguments.sort_by_key(|&argument| {
            let source = profile.value_sources.get(argument);
            source.is_none_or(|source| source.tool != ranked.call.request.name)
        });
    }
    arguments.truncate(MAX_LISTED_ARGUMENTS);
    arguments
}

pub(crate) fn set_pin(app: &mut App, server_id: ServerId, argument: &str, pin: Option<Pin>) {
    let Some(server) = app.servers.get_mut(server_id) else {
        return;
    };
    app.status.show_info(match pin {
        Some(_) => {
            format!("Pinned. Every form with {argument} is filled in; the palette unpins it.")
        }
        None => format!("Unpinned {argument}."),
    });
    server.set_pin(&app.engine, argument, pin);
}

/// Updates a pin whose object a call has renamed or deleted.
pub(crate) fn apply_pin_update(app: &mut App, server_id: ServerId, update: &PinUpdate) {
    let Some(server) = app.servers.get_mut(server_id) else {
        return;
    };
    if !server.apply_pin_update(&app.engine, update) {
        return;
    }
    let argument = &update.argument;
    app.status.show_info(match &update.new_value {
        Some(value) => format!("{argument} is now pinned to {}.", value.to_text()),
        None => format!("Unpinned {argument}: the call deleted the pinned value."),
    });
}
