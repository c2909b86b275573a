//! Lists catalog entries, and requests a resource or a prompt.

use crate::{
    cli::{
        common_args::{ConnectionArgs, OutputArgs, RequestArgs},
        context::CommandContext,
        error::{CliExitCode, CliResult},
    },
    engine::CallOptions,
    model::{CatalogEntry, Json, RequestKind, text},
    profile::ServerMetadata,
    result::CallResult,
    table::OutputFormat,
};

/// The width of a description in the text format.
const MAX_DESCRIPTION_WIDTH: usize = 100;

impl CommandContext {
    /// Requests the resource or prompt `name`, or lists all of `kind` if `name` is `None`.
    pub(super) async fn run_catalog_command(
        &mut self,
        kind: RequestKind,
        server: &str,
        name: Option<String>,
        request_args: &RequestArgs,
        connection_args: &ConnectionArgs,
    ) -> CliResult {
        let arguments = self.read_arguments(request_args).await?;
        let connection = self.connect_to_server(server, connection_args).await?;
        self.wait_for_server(&connection, connection.load_catalog(kind))
            .await?;
        let metadata = connection.get_metadata();
        let Some(name) = name else {
            self.print_catalog(&metadata, kind, &request_args.output)?;
            return Ok(CliExitCode::Success);
        };
        let request = arguments.into_request(&metadata, kind, name)?;
        let prepared_call = self
            .prepare_request(&connection, request, request_args)
            .await?;
        let options = CallOptions {
            text_format: request_args.text_format,
            ..CallOptions::default()
        };
        let call = self.engine.start_call(&connection, prepared_call, options);
        let finished = self.wait_for_call(call).await;
        self.print_finished_call(&finished, &request_args.output)
    }

    pub(super) fn print_catalog(
        &mut self,
        metadata: &ServerMetadata,
        kind: RequestKind,
        output: &OutputArgs,
    ) -> CliResult<()> {
        let entries = metadata.catalog.get_entries(kind);
        let is_json = matches!(
            output.format,
            OutputFormat::Json | OutputFormat::JsonLines | OutputFormat::Raw
        );
        if entries.is_empty() && !is_json {
            self.console
                .print_message(&format!("The server has no {}s.", kind.as_str()));
            return Ok(());
        }
        self.print_entries(metadata, entries, output)
    }

    /// Prints the definitions in a JSON format, and a summary table in any other.
    pub(super) fn print_entries(
        &mut self,
        metadata: &ServerMetadata,
        entries: &[CatalogEntry],
        output: &OutputArgs,
    ) -> CliResult<()> {
        for entry in entries {
            self.print_definition_error(entry);
        }
        let mut definitions = entries
            .iter()
            .map(|entry| entry.definition.as_json_ref().to_compact_string());
        match output.format {
            OutputFormat::Json => {
                let items = definitions.collect::<Vec<_>>().join(",\n");
                self.write_output(|writer| writeln!(writer, "[{items}]"))
            }
            OutputFormat::JsonLines | OutputFormat::Raw => self.write_output(|writer| {
                definitions.try_for_each(|definition| writeln!(writer, "{definition}"))
            }),
            _ => {
                let rows = entries
                    .iter()
                    .map(|entry| summarize_entry(metadata, entry, output.format));
                self.print_result(&CallResult::from_rows(rows), output)
            }
        }
    }

    pub(super) fn print_definition_error(&mut self, entry: &CatalogEntry) {
        if let Some(error) = &entry.definition_error {
            self.console
                .print_warning(&format!("{}: {error}", entry.name));
        }
    }
}

fn summarize_entry(metadata: &ServerMetadata, entry: &CatalogEntry, format: OutputFormat) -> Json {
    let mut description = entry.get_description();
    if format == OutputFormat::Text {
        let first_line = description.trim().lines().next().unwrap_or_default();
        description = text::truncate_to_width(first_line, MAX_DESCRIPTION_WIDTH).into_owned();
    }
    let mut row = Json::from_members([("name", entry.name.as_str().into())]);
    if entry.kind == RequestKind::Tool {
        row.set("effect", metadata.get_side_effect(entry).get_label().into());
    }
    row.set("description", description.into());
    row
}
