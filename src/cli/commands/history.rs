//! `mcpdesk history`: lists, shows, compares, exports and prunes recorded calls.

use clap::{Args, Subcommand};
use jiff::{SignedDuration, Timestamp};

use crate::{
    cli::{
        common_args::{OutputArgs, parse_record_id},
        context::CommandContext,
        error::{CliExitCode, CliResult, UsageError},
    },
    engine::{CallRecord, HistoryQuery, summarize_call},
    model::{CallStatus, Json, RecordId, text},
    result::{CallResult, TextFormat},
    table::{Difference, OutputFormat},
};

const DEFAULT_TEXT_LIMIT: usize = 50;
const MAX_SERVER_WIDTH: usize = 30;
const MAX_ARGUMENTS_WIDTH: usize = 60;

#[derive(Debug, Args)]
pub struct HistoryArgs {
    #[command(subcommand)]
    command: Option<HistoryCommand>,
    #[command(flatten)]
    list_args: ListArgs,
}

#[derive(Debug, Subcommand)]
enum HistoryCommand {
    /// Print a recorded call's result
    #[command(name = "show")]
    Show(ShowArgs),
    /// Compare two calls' arguments and results
    #[command(name = "diff")]
    Diff(DiffArgs),
    /// Export a session's calls and results as md or jsonl
    #[command(name = "export")]
    Export(ExportArgs),
    /// Print calls as a flow
    #[command(name = "flow")]
    Flow(FlowArgs),
    /// Delete old calls, except starred calls and unfinished runs
    #[command(name = "prune")]
    Prune(PruneArgs),
}

#[derive(Debug, Args)]
struct ListArgs {
    /// Only calls whose tool name, arguments or result contain this text
    #[arg(short = 's', long = "search", value_name = "TEXT")]
    search: Option<String>,
    /// Only calls to this server
    #[arg(long = "server", value_name = "SERVER")]
    server: Option<String>,
    /// Only calls of this session
    #[arg(long = "session", value_name = "ID")]
    session_id: Option<i64>,
    /// Only starred calls
    #[arg(long = "starred")]
    starred: bool,
    /// The maximum number of calls [default: 50 as text, else all]
    #[arg(short = 'n', long = "limit", value_name = "COUNT")]
    limit: Option<usize>,
    #[command(flatten)]
    output: OutputArgs,
}

#[derive(Debug, Args)]
struct ShowArgs {
    /// The call's ID in history
    #[arg(value_parser = parse_record_id, value_name = "ID")]
    record_id: RecordId,
    /// Parse the result's text as this format instead of detecting it
    #[arg(long = "parse", value_name = "FORMAT")]
    text_format: Option<TextFormat>,
    #[command(flatten)]
    output: OutputArgs,
}

#[derive(Debug, Args)]
struct DiffArgs {
    /// The earlier call's ID
    #[arg(value_parser = parse_record_id, value_name = "BEFORE")]
    old_id: RecordId,
    /// The later call's ID
    #[arg(value_parser = parse_record_id, value_name = "AFTER")]
    new_id: RecordId,
    #[command(flatten)]
    output: OutputArgs,
}

#[derive(Debug, Args)]
struct ExportArgs {
    /// The session's ID, as `mcpdesk history` lists it
    #[arg(value_name = "SESSION")]
    session_id: i64,
    /// md or jsonl
    #[arg(
        short = 'f',
        long = "format",
        default_value = "md",
        value_name = "FORMAT"
    )]
    format: OutputFormat,
}

#[derive(Debug, Args)]
struct FlowArgs {
    /// The calls' IDs
    #[arg(required = true, value_name = "ID", value_parser = parse_record_id)]
    record_ids: Vec<RecordId>,
}

#[derive(Debug, Args)]
struct PruneArgs {
    /// Delete calls older than this many days
    #[arg(long = "older-than", value_name = "DAYS", default_value_t = 30)]
    min_age_days: u16,
    /// Only calls to this server
    #[arg(long = "server", value_name = "SERVER")]
    server: Option<String>,
    /// Skip the confirmation
    #[arg(short = 'y', long = "yes")]
    yes: bool,
}

impl CommandContext {
    pub(in crate::cli) async fn run_history_command(&mut self, args: HistoryArgs) -> CliResult {
        match args.command {
            None => self.list_calls(args.list_args).await?,
            Some(HistoryCommand::Show(args)) => return self.show_call(args).await,
            Some(HistoryCommand::Diff(args)) => self.diff_calls(args).await?,
            Some(HistoryCommand::Export(args)) => self.export_session(args).await?,
            Some(HistoryCommand::Flow(args)) => {
                let flow = self.engine.record_flow(args.record_ids).await?;
                self.write_output(|writer| writer.write_all(flow.as_bytes()))?;
            }
            Some(HistoryCommand::Prune(args)) => self.prune_calls(args).await?,
        }
        Ok(CliExitCode::Success)
    }

    async fn list_calls(&mut self, args: ListArgs) -> CliResult<()> {
        let is_text = args.output.format == OutputFormat::Text;
        let default_limit = if is_text {
            DEFAULT_TEXT_LIMIT
        } else {
            usize::MAX
        };
        let limit = args.limit.unwrap_or(default_limit);
        let query = HistoryQuery {
            search: args.search.unwrap_or_default(),
            server: args.server.map(|target| self.resolve_recorded_name(target)),
            session_id: args.session_id,
            is_starred_only: args.starred,
            limit,
            ..HistoryQuery::default()
        };
        let records = self.engine.query_history(query).await?;
        if !is_text {
            return self.print_result(
                &CallResult::from_rows(records.iter().map(summarize_call)),
                &args.output,
            );
        }
        self.print_result(
            &CallResult::from_rows(records.iter().map(format_history_row)),
            &args.output,
        )?;
        let call_count = text::format_count(records.len(), "call");
        let limit_hint = if records.len() == limit {
            "; --limit lists more"
        } else {
            ""
        };
        let size = text::format_bytes(self.engine.get_history_size().await?);
        self.console
            .print_message(&format!("{call_count}{limit_hint}. History takes {size}."));
        Ok(())
    }

    async fn show_call(&mut self, args: ShowArgs) -> CliResult {
        let mut call = self.engine.load_call(args.record_id).await?;
        let state = &call.state;
        if args.text_format.is_some() {
            call.result = call.result.reparse(args.text_format, &state.request.name);
        }
        self.console.print_message(&format!(
            "{} {} {} · {} · {} · {}",
            state.format_id(),
            state.request.name,
            state.request.arguments,
            state.server_name.trim(),
            text::format_local_time(state.started_at),
            state.describe_status()
        ));
        let exit_code = self.print_call(&call, &args.output)?;
        // The outcome of an unfinished run is unknown.
        if state.status == CallStatus::Running {
            return Ok(CliExitCode::Connection);
        }
        Ok(exit_code)
    }

    async fn diff_calls(&mut self, args: DiffArgs) -> CliResult<()> {
        let differences = self.engine.compare_calls(args.old_id, args.new_id).await?;
        if differences.is_empty() {
            self.console.print_message("The calls do not differ.");
        }
        let rows = differences
            .iter()
            .map(|difference| format_difference_row(difference, args.output.format));
        self.print_result(&CallResult::from_rows(rows), &args.output)
    }

    async fn export_session(&mut self, args: ExportArgs) -> CliResult<()> {
        if !matches!(
            args.format,
            OutputFormat::Markdown | OutputFormat::JsonLines
        ) {
            return Err(UsageError::InvalidExportFormat.into());
        }
        let mut document = Vec::new();
        self.engine
            .export_session(args.session_id, args.format, &mut document)
            .await?;
        self.write_output(|writer| writer.write_all(&document))
    }

    async fn prune_calls(&mut self, args: PruneArgs) -> CliResult<()> {
        let old_size = self.engine.get_history_size().await?;
        let cutoff =
            Timestamp::now() - SignedDuration::from_hours(24 * i64::from(args.min_age_days));
        let server_name = args.server.map(|target| self.resolve_recorded_name(target));
        let record_ids = self.engine.find_prunable_calls(cutoff, server_name).await?;
        let description = format!(
            "{} older than {}",
            text::format_count(record_ids.len(), "call"),
            text::format_count(args.min_age_days.into(), "day")
        );
        let needs_confirmation = !record_ids.is_empty() && !args.yes;
        if needs_confirmation
            && !self
                .ask_confirmation(&format!("Delete {description}?"))
                .await?
        {
            return Err(UsageError::PruneNotConfirmed { description }.into());
        }
        self.engine.delete_calls(record_ids).await?;
        self.engine.erase_deleted_data().await?;
        let new_size = self.engine.get_history_size().await?;
        self.console.print_message(&format!(
            "Deleted {description}. History took {}, and takes {}.",
            text::format_bytes(old_size),
            text::format_bytes(new_size)
        ));
        Ok(())
    }

    /// History records a URL or a command line under a name in which credentials are redacted.
    fn resolve_recorded_name(&self, target: String) -> String {
        match self.engine.find_server_entry(&target) {
            Ok(entry) => entry.name,
            Err(_) => target,
        }
    }
}

fn format_difference_row(difference: &Difference, format: OutputFormat) -> Json {
    let [old_value, new_value] = if format == OutputFormat::Text {
        difference.to_display_cells()
    } else {
        difference.to_cells()
    };
    Json::from_members([
        ("where", difference.location.as_str().into()),
        ("change", difference.get_change_kind().get_label().into()),
        (
            "column",
            difference.column.clone().unwrap_or_default().into(),
        ),
        ("before", old_value),
        ("after", new_value),
    ])
}

/// Formats a record for the text format.
fn format_history_row(record: &CallRecord) -> Json {
    let session = record
        .session_name
        .clone()
        .unwrap_or_else(|| record.session_id.to_string());
    let server = text::truncate_to_width(record.server.trim(), MAX_SERVER_WIDTH);
    let star = record
        .star
        .as_ref()
        .map_or_default(|star| format!(" ★ {star}"));
    let arguments = record.request.arguments.to_string();
    let arguments = text::truncate_to_width(&arguments, MAX_ARGUMENTS_WIDTH);
    let cells = [
        ("id", record.id.to_string()),
        ("session", session),
        ("time", text::format_local_time(record.started_at)),
        ("server", server.into_owned()),
        ("tool", format!("{}{star}", record.request.name)),
        ("status", record.status.get_label().to_owned()),
        (
            "took",
            record.duration.map_or_default(text::format_duration),
        ),
        (
            "rows",
            record.row_count.map_or_default(|count| count.to_string()),
        ),
        ("arguments", arguments.into_owned()),
    ];
    Json::from_members(cells.map(|(column, cell)| (column, cell.into())))
}
