//! The CLI, run in this process on the test clock, or as the compiled binary for signals and pipes.

mod arguments;
mod doc_examples;
pub(crate) mod fixture;
mod flows;
mod history;
mod inferred_runs;
mod modem;
mod modem_agent;
mod moderne;
mod moderne_layouts;
mod moderne_search;
mod pagination;
mod process;
mod redaction;
mod result_cases;
mod results;
mod run_outcomes;
mod store;
mod text_formats;
mod write_guards;
