//! Formats a call as a shell command that is safely quoted and contains no credential.

use std::fmt::Write;

use super::{call::CallState, handle::Engine};
use crate::model::{
    Json, Request, RequestKind, identifier,
    redaction::{REDACTED, find_placeholders, is_credential, is_credential_name, redact_argument},
    text,
};

/// The variable for a credential that has no name of its own.
const FALLBACK_VARIABLE: &str = "CREDENTIAL";

impl Engine {
    /// Formats the command that repeats a call.
    pub fn format_call_command(&self, state: &CallState) -> String {
        let request = self.remove_idempotency_key(state, &state.request);
        let page_flag = if state.page_count > 1 { " --all" } else { "" };
        self.format_request_command(state, &request, page_flag)
    }

    /// Formats the command for a request that follows from a call, such as its next page.
    pub fn format_follow_up_command(&self, state: &CallState, request: &Request) -> String {
        let request = state.redact_request(request, &self.context.redactor);
        self.format_request_command(state, &request, "")
    }

    /// Formats the command that resumes a run. Returns `None` if history has not recorded it.
    pub fn format_watch_command(&self, state: &CallState) -> Option<String> {
        let record_id = state.record_id?;
        let server_flag = if state.server_name.contains(REDACTED) {
            format!(
                " --server {}",
                quote_with_variables(&state.server_name, &[])
            )
        } else {
            String::new()
        };
        let connection_flags = self.format_connection_flags(state);
        Some(format!(
            "mcpdesk watch {record_id}{server_flag}{connection_flags}"
        ))
    }

    fn format_request_command(
        &self,
        state: &CallState,
        request: &Request,
        page_flag: &str,
    ) -> String {
        let subcommand = match request.kind {
            RequestKind::Tool => "call",
            RequestKind::Resource => "resources",
            RequestKind::Prompt => "prompts",
        };
        // A follow-up calls another tool, whose text has another format.
        let text_format = state
            .detail
            .text_format
            .filter(|_| request.name == state.request.name);
        let parse_flag =
            text_format.map_or_default(|format| format!(" --parse {}", format.as_str()));
        let flags = format_args_flag(&request.arguments)
            + page_flag
            + &parse_flag
            + &self.format_connection_flags(state);
        let server = quote_with_variables(&state.server_name, &[]);
        let name = quote_with_variables(&request.name, &[]);
        if request.name.starts_with('-') || state.server_name.starts_with('-') {
            format!("mcpdesk {subcommand}{flags} -- {server} {name}")
        } else {
            format!("mcpdesk {subcommand} {server} {name}{flags}")
        }
    }

    /// Formats the flags that the call's server was opened with, each with a leading space.
    fn format_connection_flags(&self, state: &CallState) -> String {
        let Some(connection) = self.find_call_connection(state) else {
            return String::new();
        };
        let overrides = &connection.overrides;
        let mut flags = String::new();
        for (name, value) in &overrides.headers {
            flags.push_str(" -H ");
            flags.push_str(&self.quote_named_value(name, ": ", value));
        }
        for (name, value) in &overrides.env {
            flags.push_str(" -e ");
            flags.push_str(&self.quote_named_value(name, "=", value));
        }
        if let Some(ca_file) = &overrides.ca_file {
            flags.push_str(" --ca-file ");
            flags.push_str(&quote_argument(ca_file));
        }
        flags
    }

    /// Quotes a header or a variable assignment, with a shell variable in place of a credential.
    fn quote_named_value(&self, name: &str, separator: &str, value: &str) -> String {
        if is_credential(name, value) {
            let prefix = quote_argument(&format!("{name}{separator}"));
            return format!("{prefix}\"${}\"", identifier::to_variable_name(name));
        }
        let value = self.context.redactor.redact(redact_argument(value));
        quote_with_variables(&format!("{name}{separator}{value}"), &[])
    }
}

/// Formats ` --args JSON`, or nothing if there are no arguments.
fn format_args_flag(arguments: &Json) -> String {
    if arguments.get_members().is_empty() {
        return String::new();
    }
    let json = escape_control_characters(&arguments.to_string());
    format!(
        " --args {}",
        quote_with_variables(&json, &list_placeholder_variables(arguments))
    )
}

/// Returns a variable name for each placeholder in `arguments`, in order.
fn list_placeholder_variables(arguments: &Json) -> Vec<String> {
    let mut variables = Vec::new();
    for path in find_placeholders(arguments) {
        let value = arguments.get_path(&path).map_or_default(Json::to_text);
        let variable = match path.last() {
            Some(name) if value == REDACTED || is_credential_name(name) => {
                identifier::to_variable_name(name)
            }
            _ => FALLBACK_VARIABLE.to_owned(),
        };
        variables.extend(std::iter::repeat_n(
            variable,
            value.matches(REDACTED).count(),
        ));
    }
    variables
}

/// Quotes `argument` for a shell, and replaces the characters that a terminal would interpret.
fn quote_argument(argument: &str) -> String {
    shell_words::quote(&text::sanitize_line(argument)).into_owned()
}

/// Quotes `argument` with a required shell variable for each placeholder, so that the command
/// cannot send the placeholder itself.
fn quote_with_variables(argument: &str, variables: &[String]) -> String {
    let mut literals = argument.split(REDACTED);
    let mut quoted = quote_argument(literals.next().unwrap_or_default());
    for (index, literal) in literals.enumerate() {
        let variable = variables
            .get(index)
            .map_or(FALLBACK_VARIABLE, String::as_str);
        let _ = write!(quoted, "\"${{{variable}:?}}\"");
        if !literal.is_empty() {
            quoted.push_str(&quote_argument(literal));
        }
    }
    quoted
}

/// Replaces each character that a terminal would interpret with its JSON escape.
fn escape_control_characters(json: &str) -> String {
    let mut escaped = String::with_capacity(json.len());
    let mut buffer = [0; 4];
    for character in json.chars() {
        let encoded = &*character.encode_utf8(&mut buffer);
        if text::sanitize_line(encoded) == encoded {
            escaped.push(character);
        } else {
            let _ = write!(escaped, "\\u{:04x}", u32::from(character));
        }
    }
    escaped
}
