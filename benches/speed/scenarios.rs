//! The combinations of result and transport on which both front ends are measured.

use crate::{
    datasets,
    server::{DEFAULT_TOOL_COUNT, ServerFiles},
};

#[derive(Clone, Copy)]
enum Transport {
    Stdio,
    Http,
}

#[derive(Clone, Copy)]
enum Dataset {
    /// One result, which the function builds.
    Single(fn() -> String),
    Paged,
}

pub(crate) struct Scenario {
    pub name: &'static str,
    dataset: Dataset,
    transport: Transport,
}

pub(crate) const SCENARIOS: [Scenario; 11] = [
    Scenario::new(
        "100 rows",
        Dataset::Single(|| datasets::build_duplicated_rows(100)),
    ),
    Scenario::new("large case", LARGE_CASE),
    Scenario::new("large case, HTTP", LARGE_CASE).with_http(),
    Scenario::new(
        "1,000,000 rows",
        Dataset::Single(datasets::build_million_rows),
    ),
    Scenario::new(
        "500 columns, 2,000 rows",
        Dataset::Single(datasets::build_wide_rows),
    ),
    Scenario::new(
        "JSON in text, 100,000 uneven rows",
        Dataset::Single(datasets::build_irregular_text_rows),
    ),
    Scenario::new(
        "CSV text, 200,000 rows",
        Dataset::Single(datasets::build_csv_text),
    ),
    Scenario::new("10,000 pages", Dataset::Paged),
    Scenario::new("10,000 pages, HTTP", Dataset::Paged).with_http(),
    Scenario::new(
        "one 20 MB string",
        Dataset::Single(datasets::build_long_string),
    ),
    Scenario::new(
        "1.5 MB of markdown",
        Dataset::Single(datasets::build_markdown),
    ),
];
const LARGE_CASE: Dataset = Dataset::Single(|| datasets::build_duplicated_rows(100_000));

pub(crate) struct ScenarioServer {
    /// The server as an argument of mcpdesk: a command or a URL.
    pub target: String,
    _files: ServerFiles,
}

impl Scenario {
    const fn new(name: &'static str, dataset: Dataset) -> Self {
        Self {
            name,
            dataset,
            transport: Transport::Stdio,
        }
    }

    const fn with_http(self) -> Self {
        Self {
            transport: Transport::Http,
            ..self
        }
    }

    pub(crate) fn is_paged(&self) -> bool {
        matches!(self.dataset, Dataset::Paged)
    }

    pub(crate) fn start_server(&self) -> ScenarioServer {
        let result = match self.dataset {
            Dataset::Single(build_result) => build_result(),
            Dataset::Paged => String::new(),
        };
        let files = ServerFiles::new(DEFAULT_TOOL_COUNT, &result);
        let target = match self.transport {
            Transport::Stdio => files.get_command(),
            Transport::Http => files.start_http_server(),
        };
        ScenarioServer {
            target,
            _files: files,
        }
    }
}
