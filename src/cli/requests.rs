//! Turns command-line arguments into a prepared call, and confirms it.

use super::{
    common_args::RequestArgs,
    context::CommandContext,
    error::{CliError, CliResult, UsageError},
};
use crate::{
    engine::{
        ConfirmationPolicy, Connection, DefaultsMode, PrepareError, PrepareOptions, PreparedCall,
        ValidationMode, prepare_call,
    },
    form::{Assignment, apply_assignments, summarize_arguments},
    model::{Json, Request, RequestKind, SharedError},
    profile::ServerMetadata,
    schema::redact_passwords,
    table::Table,
};

/// The arguments as provided, before a schema has converted them. They are read before connecting,
/// so that a syntax error starts no server.
pub(super) struct UntypedArguments {
    base: Json,
    assignments: Vec<Assignment>,
}

impl UntypedArguments {
    pub(super) fn into_request(
        self,
        metadata: &ServerMetadata,
        kind: RequestKind,
        name: String,
    ) -> CliResult<Request> {
        let mut request = Request {
            kind,
            name,
            arguments: Json::default(),
        };
        let schema = metadata.get_arguments_schema(&request);
        request.arguments = apply_assignments(&schema, self.base, &self.assignments)
            .map_err(CliError::InvalidAssignment)?;
        Ok(request)
    }
}

impl CommandContext {
    pub(super) async fn read_arguments(
        &mut self,
        args: &RequestArgs,
    ) -> CliResult<UntypedArguments> {
        let base = match &args.args {
            Some(value) => self.read_args_flag(value).await?,
            None => Json::default(),
        };
        let assignments = args
            .assignments
            .iter()
            .map(|assignment| assignment.parse())
            .collect::<Result<_, _>>()?;
        Ok(UntypedArguments { base, assignments })
    }

    /// Reads the object that `--args` has as a literal, as `@FILE` or as `-`.
    async fn read_args_flag(&mut self, value: &str) -> CliResult<Json> {
        let (location, text) = if value == "-" {
            let text = self
                .interrupt
                .run_until_cancelled(self.console.read_all())
                .await;
            ("standard input", text.ok_or(CliError::Interrupted)?)
        } else if let Some(file) = value.strip_prefix('@') {
            (
                file,
                std::fs::read_to_string(self.engine.get_environment().resolve_path(file)),
            )
        } else {
            ("--args", Ok(value.to_owned()))
        };
        let location = location.to_owned();
        let error = match text.map(|text| Json::parse_jsonc(&text)) {
            Ok(Ok(object @ Json::Object(_))) => return Ok(object),
            Ok(Ok(_)) => UsageError::ArgumentsNotObject { location },
            Ok(Err(error)) => UsageError::ArgumentsNotJson {
                location,
                source: SharedError::new(error),
            },
            Err(source) => UsageError::ArgumentsUnreadable { location, source },
        };
        Err(error.into())
    }

    /// Prepares `request`, and prints the defaults that the profile adds and its note on the tool.
    pub(super) async fn prepare_request(
        &mut self,
        connection: &Connection,
        request: Request,
        args: &RequestArgs,
    ) -> CliResult<PreparedCall> {
        let metadata = connection.get_metadata();
        let rules = metadata.get_rules(request.kind, &request.name);
        let recent_calls = if rules.needs_previous_results() {
            self.engine.load_recent_calls(&connection.entry.name).await
        } else {
            Vec::new()
        };
        let previous_tables: Vec<&Table> = recent_calls
            .iter()
            .filter_map(|call| call.result.get_primary_table())
            .collect();
        let options = PrepareOptions {
            defaults: DefaultsMode::Apply,
            validation: if args.no_validate {
                ValidationMode::Skip
            } else {
                ValidationMode::Check {
                    previous_tables: &previous_tables,
                }
            },
            confirmation: ConfirmationPolicy::DestructiveOnly,
        };
        let call = prepare_call(&metadata, request, &options).inspect_err(|error| {
            // A default may be the cause of an issue.
            if let PrepareError::InvalidArguments { call, .. } = error {
                self.print_applied_defaults(call);
            }
        })?;
        self.print_applied_defaults(&call);
        if let Some(note) = &rules.note {
            self.console.print_note(note);
        }
        Ok(call)
    }

    fn print_applied_defaults(&mut self, call: &PreparedCall) {
        for (name, value) in call.get_applied_defaults() {
            self.console
                .print_note(&format!("the profile fills in {name}={value}"));
        }
    }

    /// Prints a destructive request with all its arguments, and fails unless the user confirms it.
    pub(super) async fn confirm_request(
        &mut self,
        metadata: &ServerMetadata,
        request: &Request,
    ) -> CliResult<()> {
        let warning = metadata.format_warning(request).unwrap_or_default();
        self.console
            .print_message(format!("{} is destructive. {warning}", request.name).trim_end());
        let (arguments, _) =
            redact_passwords(&metadata.get_arguments_schema(request), &request.arguments);
        let arguments = self.engine.get_redactor().redact_json(&arguments);
        self.console.print_message(&arguments.to_pretty_string());
        if let Some(summary) = summarize_arguments(&arguments, |_, _| None) {
            self.console.print_message("In summary:");
            for line in summary {
                self.console.print_message(&line.text);
            }
        }
        if !self.ask_confirmation("Send it?").await? {
            return Err(UsageError::CallNotConfirmed.into());
        }
        Ok(())
    }
}
