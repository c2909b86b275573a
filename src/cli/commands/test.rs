//! `mcpdesk test`: replays flows and reports the outcome of each step.

use std::{fs::File, path::PathBuf, sync::Arc, time::Duration};

use clap::Args;

use crate::{
    cli::{
        common_args::ConnectionArgs,
        context::CommandContext,
        error::{CliError, CliExitCode, CliResult, UsageError, ignore_broken_pipe},
        junit::{self, TestCase, TestCounts, TestOutcome, TestSuite},
    },
    config::{ServerEntry, ServerSource, read_optional_file},
    engine::{
        Call, CallOptions, ConfirmationPolicy, Connection, DefaultsMode, PagingConsent,
        PrepareOptions, ValidationMode, find_confirmation_reason, prepare_call,
    },
    flow::{Flow, FlowStep, StepOutcome, StepResult, resolve_references},
    model::{CatalogEntry, RequestKind, SharedJson, text},
};

/// A step is not validated, so that a flow can test how a server rejects invalid input.
const STEP_OPTIONS: PrepareOptions<'static> = PrepareOptions {
    defaults: DefaultsMode::Apply,
    validation: ValidationMode::Skip,
    confirmation: ConfirmationPolicy::DestructiveOnly,
};

#[derive(Debug, Args)]
pub struct TestArgs {
    /// The flow files
    #[arg(required = true, value_name = "FLOW")]
    files: Vec<String>,
    /// Use this server instead of the one that each flow names
    #[arg(long = "server", value_name = "SERVER")]
    server: Option<String>,
    #[arg(
        long = "junit",
        value_name = "FILE",
        help = "Also write a JUnit XML report"
    )]
    junit_file: Option<String>,
    /// Allow destructive steps, and paging of tools that may write
    #[arg(short = 'y', long = "yes")]
    yes: bool,
    #[command(flatten)]
    connection_args: ConnectionArgs,
}

struct LoadedFlow {
    file: String,
    flow: Flow,
    server_entry: ServerEntry,
}

/// The state of the flow that is being run.
struct FlowRun {
    connection: Arc<Connection>,
    /// Whether `--yes` was given.
    is_confirmed: bool,
    step_results: Vec<StepResult>,
    /// Whether a step failed because of the connection.
    has_connection_failure: bool,
}

impl CommandContext {
    pub(in crate::cli) async fn run_test_command(&mut self, args: TestArgs) -> CliResult {
        // Every flow is loaded, connected and checked before the first step is sent.
        let mut flows = Vec::new();
        for file in &args.files {
            flows.push(self.load_flow(file, args.server.as_deref())?);
        }
        for flow in &flows {
            self.check_flow(flow, &args).await?;
        }
        let mut suites = Vec::new();
        let mut has_connection_failure = false;
        for flow in flows {
            // The connection is still open, unless another flow's server has the same name.
            let connection = self
                .connect_to_entry(flow.server_entry, &args.connection_args)
                .await?;
            let mut run = FlowRun {
                connection,
                is_confirmed: args.yes,
                step_results: Vec::new(),
                has_connection_failure: false,
            };
            self.print_report_line(&text::sanitize_line(&flow.file))?;
            let cases = self.run_flow(&flow.flow, &mut run).await?;
            has_connection_failure |= run.has_connection_failure;
            suites.push(TestSuite {
                name: flow.file,
                cases,
            });
        }
        if let Some(path) = args.junit_file {
            File::create(self.engine.get_environment().resolve_path(&path))
                .and_then(|mut file| junit::write_report(&suites, &mut file))
                .map_err(|source| CliError::Report { path, source })?;
        }
        let TestCounts {
            passed_count,
            failed_count,
            skipped_count,
        } = TestCounts::from_cases(suites.iter().flat_map(|suite| &suite.cases));
        self.print_report_line(&format!(
            "{passed_count} passed, {failed_count} failed, {skipped_count} skipped"
        ))?;
        Ok(match failed_count {
            0 => CliExitCode::Success,
            _ if has_connection_failure => CliExitCode::Connection,
            _ => CliExitCode::Failed,
        })
    }

    /// Parses a flow, registers its variables for redaction, and finds its server.
    fn load_flow(&mut self, file: &str, server_override: Option<&str>) -> CliResult<LoadedFlow> {
        let file = file.to_owned();
        let environment = self.engine.get_environment();
        let path = environment.resolve_path(&file);
        let Some(source) = read_optional_file(&path)? else {
            return Err(UsageError::FlowNotFound { file }.into());
        };
        let flow = Flow::parse(&source, &file)?;
        for name in flow.get_required_variables() {
            let Some(value) = environment.get_variable(name) else {
                return Err(UsageError::FlowVariableUnset {
                    file,
                    name: name.to_owned(),
                }
                .into());
            };
            self.engine.get_redactor().add_setting(name, value);
        }
        let server_entry = match (server_override, &flow.server) {
            (Some(target), _) => self.engine.find_server_entry(target)?,
            (None, Some(target)) => self.resolve_flow_server(&flow, target, path)?,
            (None, None) => return Err(UsageError::FlowWithoutServer { file }.into()),
        };
        Ok(LoadedFlow {
            file,
            flow,
            server_entry,
        })
    }

    /// Finds the server that a flow names. Someone else may have written the flow, so it requires
    /// trust to run a command, or to send variables to a URL that it contains.
    fn resolve_flow_server(
        &mut self,
        flow: &Flow,
        target: &str,
        path: PathBuf,
    ) -> CliResult<ServerEntry> {
        let mut entry = self.engine.find_server_entry(target)?;
        if entry.source != ServerSource::CommandLine {
            return Ok(entry);
        }
        let variables = flow.get_argument_variables();
        if !variables.is_empty() {
            self.console.print_note(&format!(
                "the flow sends {} to {}",
                variables.join(", "),
                entry.name.trim()
            ));
        }
        let runs_command = entry
            .settings
            .as_ref()
            .is_ok_and(|settings| settings.command.is_some());
        if runs_command || !variables.is_empty() {
            entry.source = ServerSource::Project {
                client: "flow",
                file: path,
            };
        }
        Ok(entry)
    }

    /// Connects to the flow's server, and fails if a step requires a `--yes` that is missing.
    async fn check_flow(&mut self, flow: &LoadedFlow, args: &TestArgs) -> CliResult<()> {
        let connection = self
            .connect_to_entry(flow.server_entry.clone(), &args.connection_args)
            .await?;
        let metadata = connection.get_metadata();
        let needs_confirmation = |step: &&FlowStep| {
            find_confirmation_reason(&metadata, &step.to_request(), STEP_OPTIONS.confirmation)
                .is_some()
        };
        if !args.yes
            && let Some(step) = flow.flow.steps.iter().find(needs_confirmation)
        {
            return Err(UsageError::FlowStepNotConfirmed {
                file: flow.file.clone(),
                step_name: step.get_name(),
            }
            .into());
        }
        Ok(())
    }

    /// Runs the steps until one fails, since a later step may write based on an earlier result.
    async fn run_flow(&mut self, flow: &Flow, run: &mut FlowRun) -> CliResult<Vec<TestCase>> {
        let mut cases: Vec<TestCase> = Vec::new();
        for step in &flow.steps {
            let case = if cases
                .last()
                .is_none_or(|case| case.outcome == TestOutcome::Passed)
            {
                self.run_step(step, run).await?
            } else {
                build_unsent_case(step, TestOutcome::Skipped)
            };
            self.print_report_line(&format_case(&case))?;
            cases.push(case);
        }
        Ok(cases)
    }

    async fn run_step(&mut self, step: &FlowStep, run: &mut FlowRun) -> CliResult<TestCase> {
        let arguments = match resolve_references(
            &step.arguments,
            &run.step_results,
            self.engine.get_environment(),
        ) {
            Ok(arguments) => arguments,
            Err(error) => {
                return Ok(build_unsent_case(
                    step,
                    TestOutcome::Failed(vec![error.to_string()]),
                ));
            }
        };
        let connection = &run.connection;
        let mut request = step.to_request();
        if request.kind != RequestKind::Tool {
            self.wait_for_server(connection, connection.load_catalog(request.kind))
                .await?;
        }
        let metadata = connection.get_metadata();
        request.arguments = metadata.prepare_arguments(&request, arguments);
        let output_schema = metadata
            .find_entry(&request)
            .and_then(CatalogEntry::get_output_schema);
        let prepared_call = prepare_call(&metadata, request, &STEP_OPTIONS)?;
        // The side effect may depend on a referenced value, which `check_flow` did not have.
        if prepared_call.get_confirmation_reason().is_some() && !run.is_confirmed {
            let failure = "with its resolved arguments the step is destructive; --yes allows it";
            return Ok(build_unsent_case(
                step,
                TestOutcome::Failed(vec![failure.into()]),
            ));
        }
        let options = CallOptions {
            max_pages: step.page_limit.0,
            paging_consent: if run.is_confirmed {
                PagingConsent::Given
            } else {
                PagingConsent::NotGiven
            },
            ..CallOptions::default()
        };
        let call = self.engine.start_call(connection, prepared_call, options);
        let finished = self.wait_for_call(call).await;
        if finished.is_interrupted {
            return Err(CliError::Interrupted);
        }
        Ok(self.check_expectations(step, finished.call, output_schema, run))
    }

    /// Checks a step's call, and keeps its unredacted result for the references of later steps.
    fn check_expectations(
        &self,
        step: &FlowStep,
        call: Call,
        output_schema: Option<SharedJson>,
        run: &mut FlowRun,
    ) -> TestCase {
        let Call { state, result } = call;
        let step_result = StepResult {
            name: step.get_name(),
            result: result.to_original().unwrap_or(result),
            initial_response: state
                .initial_response
                .as_ref()
                .map(|page| page.get_original().clone()),
            run_ids: state.detail.run_ids.clone(),
        };
        let redactor = self.engine.get_redactor();
        let step_outcome = StepOutcome {
            status: state.status,
            reason: state.describe_reasons(),
            step_result: &step_result,
            // A run's final result comes from the status tool, whose schema the engine has checked.
            output_schema: output_schema.filter(|_| state.detail.timeline.is_empty()),
            redactor,
        };
        let mut failures = step.expectations.find_failures(&step_outcome, |value| {
            resolve_references(value, &run.step_results, self.engine.get_environment())
        });
        for failure in &mut failures {
            redactor.redact_in_place(failure);
        }
        run.step_results.push(step_result);
        let outcome = if failures.is_empty() {
            TestOutcome::Passed
        } else {
            run.has_connection_failure =
                CliExitCode::from_call_state(&state) == CliExitCode::Connection;
            TestOutcome::Failed(failures)
        };
        TestCase {
            name: step.get_name(),
            duration: state.get_elapsed(),
            outcome,
        }
    }

    fn print_report_line(&mut self, line: &str) -> CliResult<()> {
        ignore_broken_pipe(
            self.write_output(|writer| writeln!(writer, "{}", text::sanitize_text(line))),
        )
    }
}

fn build_unsent_case(step: &FlowStep, outcome: TestOutcome) -> TestCase {
    TestCase {
        name: step.get_name(),
        duration: Duration::ZERO,
        outcome,
    }
}

fn format_case(case: &TestCase) -> String {
    let name = &case.name;
    match &case.outcome {
        TestOutcome::Passed => format!("  ok    {name} ({})", text::format_duration(case.duration)),
        TestOutcome::Skipped => format!("  skip  {name}"),
        TestOutcome::Failed(failures) => {
            format!("  FAIL  {name}\n        {}", failures.join("\n        "))
        }
    }
}
