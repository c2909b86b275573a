//! Handles the engine's interactions with line-based prompts.

use super::console::{Console, Echo};
use crate::{
    engine::{Interaction, InteractionKind, InteractionReply},
    model::{Json, SharedJson},
    schema::{FieldSpec, Schema},
};

impl Console {
    /// Prompts for the reply to `interaction`. Without a reply it is dropped, which cancels it.
    pub(super) async fn handle_interaction(&mut self, mut interaction: Interaction) {
        let server_name = interaction.server_name.clone();
        let reply = match &interaction.kind {
            InteractionKind::Trust { origin, entry } => {
                self.print_message(&format!("{server_name} comes from {origin}, which someone else may have written:\n\n{entry}\n"));
                Some(self.prompt_yes_or_no("Run it?").await)
            }
            InteractionKind::Input(input) => {
                let echo = if input.is_secret {
                    Echo::Disabled
                } else {
                    Echo::Enabled
                };
                let line = self.read_line(&format!("{}: ", input.prompt), echo).await;
                line.map(InteractionReply::Text)
            }
            InteractionKind::Scopes(scopes) => {
                Some(InteractionReply::Text(self.prompt_for_scopes(scopes).await))
            }
            InteractionKind::SignIn(url) => {
                self.print_message(&format!(
                    "To sign in to {server_name}, open:\n\n{url}\n\n\
                     If the browser cannot reach this machine, paste the URL that it is redirected to."
                ));
                tokio::select! {
                    redirect_url = self.read_redirect_url() => Some(InteractionReply::Text(redirect_url)),
                    () = interaction.wait_for_cancellation() => None,
                }
            }
            InteractionKind::Form { message, .. } | InteractionKind::OpenUrl { message, .. }
                if !self.is_interactive() =>
            {
                self.print_warning(&format!("{server_name} requested input, and there is no terminal to prompt on: {message}"));
                None
            }
            InteractionKind::Form { message, schema } => {
                self.print_message(&format!("{server_name} asks: {message}"));
                self.prompt_for_form(schema.as_ref()).await
            }
            InteractionKind::OpenUrl { message, url } => {
                self.print_message(&format!("{server_name} asks: {message}\n\n{url}\n"));
                Some(self.prompt_yes_or_no("Open this address?").await)
            }
            InteractionKind::Sampling(_) => None,
        };
        if let Some(reply) = reply {
            interaction.send_reply(reply);
        }
    }

    async fn prompt_yes_or_no(&mut self, question: &str) -> InteractionReply {
        if self.ask_confirmation(question).await {
            InteractionReply::Yes
        } else {
            InteractionReply::No
        }
    }

    /// Returns the scopes that the user enters, or else all of `scopes`.
    async fn prompt_for_scopes(&mut self, scopes: &[String]) -> String {
        let all_scopes = scopes.join(" ");
        if self.is_interactive()
            && let Some(line) = self
                .read_line(
                    &format!("Scopes to ask for [{all_scopes}]: "),
                    Echo::Enabled,
                )
                .await
            && !line.trim().is_empty()
        {
            return line;
        }
        all_scopes
    }

    /// Waits forever at the end of input, since the browser may still deliver the redirect.
    async fn read_redirect_url(&mut self) -> String {
        while let Some(line) = self.read_line("", Echo::Enabled).await {
            if !line.trim().is_empty() {
                return line;
            }
        }
        std::future::pending().await
    }

    /// Prompts for each property of `schema`. Returns `None` at the end of input.
    async fn prompt_for_form(&mut self, schema: Option<&SharedJson>) -> Option<InteractionReply> {
        if !self.ask_confirmation("Answer it?").await {
            return Some(InteractionReply::No);
        }
        let form_spec = FieldSpec::from_schema(&Schema::from_arguments_schema(schema));
        let mut values = Json::default();
        for property in form_spec.get_properties() {
            let name = &property.name;
            let spec = FieldSpec::from_named_schema(name, &property.schema);
            let required_marker = if property.is_required { "*" } else { "" };
            let prompt = format!(
                "{name}{required_marker} ({}) {} ",
                spec.describe_type(),
                spec.describe_field()
            );
            let echo = if spec.is_password {
                Echo::Disabled
            } else {
                Echo::Enabled
            };
            let can_be_empty = spec.default.is_some() || !property.is_required;
            let value = loop {
                let line = self.read_line(&prompt, echo).await?;
                if line.is_empty() && can_be_empty {
                    break spec.default.clone();
                }
                match spec.parse_input(&line) {
                    Ok(value) => break Some(value),
                    Err(error) => self.print_message(&format!("{name} {error}")),
                }
            };
            if let Some(value) = value {
                values.set(name, value);
            }
        }
        Some(InteractionReply::Values(values))
    }
}
