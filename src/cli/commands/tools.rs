//! `mcpdesk tools`: lists a server's tools, or describes one.

use clap::Args;

use crate::{
    cli::{
        common_args::{ConnectionArgs, OutputArgs, SERVER_HELP},
        context::CommandContext,
        error::{CliExitCode, CliResult},
    },
    engine::find_catalog_entry,
    model::{CatalogEntry, RequestKind, text},
    profile::ServerMetadata,
    table::OutputFormat,
};

#[derive(Debug, Args)]
pub struct ToolsArgs {
    #[arg(value_name = "SERVER", help = SERVER_HELP)]
    server: String,
    /// The tool to describe
    #[arg(value_name = "TOOL")]
    tool: Option<String>,
    #[command(flatten)]
    output: OutputArgs,
    #[command(flatten)]
    connection_args: ConnectionArgs,
}

impl CommandContext {
    pub(in crate::cli) async fn run_tools_command(&mut self, args: ToolsArgs) -> CliResult {
        let connection = self
            .connect_to_server(&args.server, &args.connection_args)
            .await?;
        let metadata = connection.get_metadata();
        match &args.tool {
            Some(name) => {
                let tool = find_catalog_entry(&metadata, RequestKind::Tool, name)?;
                self.print_tool(&metadata, tool, &args.output)?;
            }
            None => self.print_catalog(&metadata, RequestKind::Tool, &args.output)?,
        }
        Ok(CliExitCode::Success)
    }

    fn print_tool(
        &mut self,
        metadata: &ServerMetadata,
        tool: &CatalogEntry,
        output: &OutputArgs,
    ) -> CliResult<()> {
        let description = match output.format {
            OutputFormat::Text => text::sanitize_text(&describe_tool(metadata, tool)),
            OutputFormat::Json => tool.definition.as_json_ref().to_pretty_string() + "\n",
            _ => return self.print_entries(metadata, std::slice::from_ref(tool), output),
        };
        self.print_definition_error(tool);
        self.write_output(|writer| writer.write_all(description.as_bytes()))
    }
}

fn describe_tool(metadata: &ServerMetadata, tool: &CatalogEntry) -> String {
    let mut lines = vec![
        format!(
            "{} ({})",
            tool.name,
            metadata.get_side_effect(tool).get_label()
        ),
        tool.get_description(),
        metadata
            .get_rules(tool.kind, &tool.name)
            .note
            .clone()
            .unwrap_or_default(),
    ];
    lines.retain(|line| !line.is_empty());
    format!(
        "{}\n\n{}",
        lines.join("\n"),
        metadata.describe_arguments(tool)
    )
}
