//! Presents the engine's interactions as overlays, one at a time, and sends the user's replies.

use crate::{
    engine::{Interaction, InteractionKind, InteractionReply},
    model::{Json, SharedJson, text},
    schema::{FieldSpec, Schema},
    tui::{
        app::state::App,
        message::InteractionMessage,
        overlays::{Dialog, FormOverlay, Overlay, OverlayKind, Picker, PickerItem, TextPrompt},
        panes::form::{FormMetadata, FormPane},
        widgets::{EchoMode, TextEditor},
    },
};

const MAX_SERVER_NAME_WIDTH: usize = 60;
/// The OAuth scope that grants a refresh token.
const OFFLINE_ACCESS_SCOPE: &str = "offline_access";

/// Returns whether an interaction opens as soon as the user stops typing. Queued keys were typed
/// before it, and must not answer it.
pub(crate) fn is_interaction_waiting(app: &App) -> bool {
    app.interactions.has_next() && app.input_queue.is_empty()
}

/// Drops the interactions that were cancelled or closed without a reply, and opens the next one.
pub(crate) fn show_next_interaction(app: &mut App) {
    if let Some(interaction) = &app.interactions.active
        && (interaction.is_cancelled() || !app.overlays.has_kind(OverlayKind::Interaction))
    {
        app.interactions.active = None;
        app.overlays.close_from_kind(OverlayKind::Interaction);
    }
    app.interactions
        .pending
        .retain(|interaction| !interaction.is_cancelled());
    if is_interaction_waiting(app)
        && !app.input_queue.is_user_typing()
        && let Some(interaction) = app.interactions.pending.pop_front()
    {
        let overlay = build_overlay(app, &interaction);
        app.open_overlay(overlay.with_kind(OverlayKind::Interaction));
        app.interactions.active = Some(interaction);
    }
}

pub(crate) fn handle_message(app: &mut App, message: InteractionMessage) {
    match message {
        InteractionMessage::Reply(reply) => {
            if let Some(interaction) = app.interactions.active.take() {
                interaction.send_reply(reply);
            }
        }
        InteractionMessage::PromptForScopes(scopes) => {
            let prompt = build_prompt("Separate them with spaces.", TextEditor::new(&scopes));
            app.open_overlay(Overlay::new("Scopes", prompt).with_kind(OverlayKind::Interaction));
        }
    }
}

fn build_overlay(app: &App, interaction: &Interaction) -> Overlay {
    // A prompt for trust or credentials shows the configured name, which the server cannot choose.
    let name = text::truncate_to_width(&interaction.server_name, MAX_SERVER_NAME_WIDTH);
    let title = match app.servers.get(interaction.server_id) {
        Some(server) => {
            text::truncate_to_width(&server.get_title(), MAX_SERVER_NAME_WIDTH).into_owned()
        }
        None => name.to_string(),
    };
    match &interaction.kind {
        InteractionKind::Trust { origin, entry } => {
            let body =
                format!("It comes from {origin}, which someone else may have written.\n\n{entry}");
            Overlay::new(format!("Run {name}?"), build_dialog(body, "trust and run"))
        }
        InteractionKind::Input(input) => {
            let instructions = format!(
                "{}. The value is saved in the credential store.",
                input.prompt
            );
            let echo_mode = if input.is_secret {
                EchoMode::Masked
            } else {
                EchoMode::Plain
            };
            let editor = TextEditor::default().with_echo_mode(echo_mode);
            Overlay::new(
                format!("Connect to {name}"),
                build_prompt(&instructions, editor),
            )
        }
        InteractionKind::Scopes(scopes) => Overlay::new(
            format!("Sign in to {name} with…"),
            build_scope_picker(scopes),
        ),
        InteractionKind::SignIn(url) => {
            let instructions = format!(
                "Sign in at this address:\n\n{url}\n\nIf the browser cannot reach this machine, \
                 paste the redirect URL:"
            );
            let prompt =
                build_prompt(&instructions, TextEditor::default()).with_copyable_url(url.clone());
            Overlay::new(format!("Sign in to {name}"), prompt)
        }
        InteractionKind::Form { message, schema } => Overlay::new(
            format!("{title} asks"),
            build_form(message, schema.as_ref()),
        ),
        InteractionKind::OpenUrl { message, url } => {
            let dialog = build_dialog(format!("{message}\n\n{url}"), "open this address");
            Overlay::new(format!("{title} asks"), dialog)
        }
        InteractionKind::Sampling(conversation) => {
            let instructions = format!("{conversation}\n\nEnter the reply on behalf of the model:");
            let prompt = build_prompt(&instructions, TextEditor::default());
            Overlay::new(format!("{title} asks for a model's reply"), prompt)
        }
    }
}

fn build_text_reply(text: String) -> InteractionMessage {
    InteractionMessage::Reply(InteractionReply::Text(text))
}

fn build_prompt(instructions: &str, editor: TextEditor) -> TextPrompt {
    TextPrompt::new(instructions, editor, build_text_reply)
}

fn build_dialog(body: String, yes_label: &'static str) -> Dialog {
    Dialog::from_text(
        body,
        yes_label,
        InteractionMessage::Reply(InteractionReply::Yes),
    )
    .with_choice('n', "no", InteractionMessage::Reply(InteractionReply::No))
}

/// Builds an elicitation form, with the schema's defaults filled in.
fn build_form(message: &str, schema: Option<&SharedJson>) -> FormOverlay {
    let metadata = FormMetadata {
        note: Some(message.to_owned()),
        ..FormMetadata::default()
    };
    let mut form = FormPane::new(schema.cloned(), metadata);
    let spec = FieldSpec::from_schema(&Schema::from_arguments_schema(schema));
    let defaults = spec.get_properties().iter().filter_map(|property| {
        let default = FieldSpec::from_schema(&property.schema).default?;
        Some((property.name.clone(), default))
    });
    form.set_arguments(&Json::Object(defaults.collect()), Some("default"));
    FormOverlay { form }
}

/// Offers all scopes, each scope alone, or a typed list. Every single scope includes offline access
/// if the server has it, so that the user stays signed in.
fn build_scope_picker(scopes: &[String]) -> Picker {
    let has_offline_access = scopes.iter().any(|scope| scope == OFFLINE_ACCESS_SCOPE);
    let all_scopes = scopes.join(" ");
    let mut items = vec![PickerItem::new(
        "all scopes",
        &all_scopes,
        build_text_reply(all_scopes.clone()),
    )];
    for scope in scopes.iter().filter(|&scope| scope != OFFLINE_ACCESS_SCOPE) {
        let selection = if has_offline_access {
            format!("{scope} {OFFLINE_ACCESS_SCOPE}")
        } else {
            scope.clone()
        };
        items.push(PickerItem::new(
            format!("only {scope}"),
            selection.clone(),
            build_text_reply(selection),
        ));
    }
    items.push(PickerItem::new(
        "other…",
        "",
        InteractionMessage::PromptForScopes(all_scopes),
    ));
    Picker::new(items)
}
