//! Adds a server in up to three prompts: its target, a header for a URL, and a name.

use super::open_server::open_server;
use crate::{
    config::{ServerEntry, ServerOverrides, ServerSettings},
    tui::{
        app::state::App,
        message::{AddServerMessage, Message, ServerMessage},
        overlays::{Overlay, TextPrompt},
        widgets::{EchoMode, TextEditor},
    },
};

pub(crate) fn handle_message(app: &mut App, message: AddServerMessage) {
    match message {
        AddServerMessage::PromptForTarget => prompt_for_target(app),
        AddServerMessage::SubmitTarget(target) => submit_target(app, target.trim()),
        AddServerMessage::SubmitHeader { settings, header } => {
            submit_header(app, settings, &header);
        }
        AddServerMessage::SubmitName {
            settings,
            overrides,
            name,
        } => {
            submit_name(app, settings, overrides, name.trim().to_owned());
        }
        AddServerMessage::SaveFailed {
            settings,
            overrides,
            error,
        } => {
            prompt_for_name(app, settings, overrides);
            app.status.show_warning(error.to_string());
        }
    }
}

fn open_prompt(app: &mut App, prompt: TextPrompt) {
    app.open_overlay(Overlay::new("Add a server", prompt));
}

fn prompt_for_target(app: &mut App) {
    let instructions = "Enter the server's URL, or the command line that starts it:";
    open_prompt(
        app,
        TextPrompt::new(
            instructions,
            TextEditor::default(),
            AddServerMessage::SubmitTarget,
        ),
    );
}

fn submit_target(app: &mut App, target: &str) {
    if target.is_empty() {
        return;
    }
    let settings = match ServerSettings::parse_target(target) {
        Ok(Some(settings)) => settings,
        // In this prompt, a single word is a program and not the name of a server.
        Ok(None) => ServerSettings::from_command(&[target.to_owned()]),
        Err(error) => return app.status.show_warning(error.to_string()),
    };
    if settings.url.is_some() {
        prompt_for_header(app, settings);
    } else {
        prompt_for_name(app, settings, ServerOverrides::default());
    }
}

fn prompt_for_header(app: &mut App, settings: ServerSettings) {
    let instructions = "Enter an authentication header as Name: value. Leave this empty for \
                        OAuth or for no authentication.";
    let editor = TextEditor::default().with_echo_mode(EchoMode::Masked);
    let to_message = |header| AddServerMessage::SubmitHeader { settings, header };
    open_prompt(app, TextPrompt::new(instructions, editor, to_message));
}

fn submit_header(app: &mut App, settings: ServerSettings, input: &str) {
    let header = ServerOverrides::parse_header(input);
    if header.is_none() && !input.trim().is_empty() {
        prompt_for_header(app, settings);
        return app.status.show_warning("Write the header as Name: value.");
    }
    let overrides = ServerOverrides {
        headers: header.into_iter().collect(),
        ..ServerOverrides::default()
    };
    prompt_for_name(app, settings, overrides);
}

fn prompt_for_name(app: &mut App, settings: ServerSettings, overrides: ServerOverrides) {
    let instructions = "Enter a name for the server. An empty name opens it without saving.";
    let to_message = |name| AddServerMessage::SubmitName {
        settings,
        overrides,
        name,
    };
    open_prompt(
        app,
        TextPrompt::new(instructions, TextEditor::default(), to_message),
    );
}

fn submit_name(app: &mut App, settings: ServerSettings, overrides: ServerOverrides, name: String) {
    if name.is_empty() {
        return open_server(app, ServerEntry::from_command_line(settings), overrides);
    }
    let engine = app.engine.clone();
    // Modal, so that no input is meant for the server that this one replaces on screen.
    app.tasks.spawn_modal_blocking(move || -> Message {
        match engine.add_server(&name, settings.clone(), &overrides) {
            Ok(entry) => ServerMessage::Open(entry, ServerOverrides::default()).into(),
            Err(error) => AddServerMessage::SaveFailed {
                settings,
                overrides,
                error,
            }
            .into(),
        }
    });
}
