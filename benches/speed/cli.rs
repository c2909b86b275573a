//! The `shell` section: each output format and history command in each scenario.

use crate::{
    datasets::{PAGED_TOOL, RESULT_TOOL},
    home::{MCPDESK, TempHome},
    report::{format_measurement, print_table, to_milliseconds},
    scenarios::{SCENARIOS, Scenario},
};

const FORMATS: [&str; 5] = ["text", "json", "csv", "md", "raw"];
/// Each column, and the arguments of its `history` command.
const HISTORY_COMMANDS: [(&str, &[&str]); 3] = [
    ("show", &["show", "1"]),
    ("diff", &["diff", "1", "2"]),
    ("search", &["--search", "row-999999x"]),
];

pub(crate) fn run_cli_benchmarks() {
    let mut header = vec!["Start to exit, ms"];
    header.extend(FORMATS);
    header.extend(HISTORY_COMMANDS.map(|(column, _)| column));
    print_table(&header, &SCENARIOS.each_ref().map(measure_scenario));
}

fn measure_scenario(scenario: &Scenario) -> Vec<String> {
    let home = TempHome::new();
    let server = scenario.start_server();
    let tool = if scenario.is_paged() {
        PAGED_TOOL
    } else {
        RESULT_TOOL
    };
    let measure =
        |args: &[&str]| format_measurement(to_milliseconds(home.time_command(MCPDESK, args)));

    let mut row = vec![scenario.name.to_owned()];
    for format in FORMATS {
        row.push(measure(&[
            "call",
            &server.target,
            tool,
            "--all",
            "--format",
            format,
        ]));
    }
    for (_, args) in HISTORY_COMMANDS {
        row.push(measure(
            &[&["history"], args, &["--format", "json"]].concat(),
        ));
    }
    row
}
