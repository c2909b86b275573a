//! The `screen` section: each feature of the workbench in each scenario.

use std::collections::HashMap;

use crate::{
    datasets::{FIRST_CELL, LISTED_TOOL, SEARCHED_CELL},
    home::{MCPDESK, TempHome},
    report::{compute_median, format_measurement, print_table},
    scenarios::{SCENARIOS, Scenario},
    terminal::{CTRL_O, CTRL_R, ESCAPE, MemoryMetric, TimedTerminal, format_paste},
};

const COLUMNS: [&str; 14] = [
    "open", "key", "sort", "filter", "count", "export", "use", "offer", "v", "tree", "text", "raw",
    "wire", "peak MB",
];
const REPAINT_SAMPLE_COUNT: usize = 11;

/// The values of one row, by column.
type Measurements = HashMap<&'static str, f64>;

pub(crate) fn run_tui_benchmarks() {
    let header = [&["On screen, ms"], COLUMNS.as_slice()].concat();
    let rows = SCENARIOS.map(|scenario| {
        let measurements = measure_scenario(&scenario);
        let mut row = vec![scenario.name.to_owned()];
        for column in COLUMNS {
            row.push(
                measurements
                    .get(column)
                    .copied()
                    .map_or_default(format_measurement),
            );
        }
        row
    });
    print_table(&header, &rows);
}

/// Returns whether no background job is running.
fn is_settled(screen: &str) -> bool {
    !screen.contains("working…")
}

fn measure_scenario(scenario: &Scenario) -> Measurements {
    let home = TempHome::new();
    let server = scenario.start_server();
    let terminal = &mut TimedTerminal::start(&home, MCPDESK, &[&server.target]);
    terminal.wait_for_text(LISTED_TOOL);
    terminal.wait_for_idle(50);

    let mut measurements = Measurements::new();
    let open_time = if scenario.is_paged() {
        terminal
            .send_keys(&format!("j{CTRL_R}A"))
            .wait_for_text("100,000 rows, complete")
    } else {
        terminal.send_keys(CTRL_R).wait_for_text(FIRST_CELL)
    };
    measurements.insert("open", open_time);
    terminal.wait_for_idle(1000);
    let repaint_times = (0..REPAINT_SAMPLE_COUNT).map(|_| terminal.measure_repaint("j"));
    measurements.insert("key", compute_median(repaint_times));

    if terminal.get_screen_text().contains(" · column ") {
        measure_table_features(terminal, &mut measurements);
    } else {
        measure_text_features(terminal, &mut measurements);
    }
    measurements.insert(
        "peak MB",
        terminal.get_memory_megabytes(MemoryMetric::PeakResident),
    );
    measure_view_changes(terminal, &mut measurements);
    measurements.insert("wire", terminal.send_keys("5").wait_for_text("Wire "));
    measurements
}

fn measure_table_features(terminal: &mut TimedTerminal, measurements: &mut Measurements) {
    terminal.send_keys("l").wait_for_idle(20).send_keys("s");
    let sort_time = terminal.wait_for_frame(|screen| screen.contains('▲') && is_settled(screen));
    measurements.insert("sort", sort_time);
    terminal.send_keys("ss");
    terminal.wait_for_frame(|screen| !screen.contains(['▲', '▼']) && is_settled(screen));

    terminal.send_keys("l").wait_for_idle(20).send_keys("F");
    measurements.insert("count", terminal.wait_for_text("3 values"));
    terminal.send_keys(ESCAPE).wait_for_idle(50);

    terminal.send_keys("e\r").wait_for_idle(50).send_keys("\r");
    measurements.insert("export", terminal.wait_for_text("Saved"));

    terminal
        .send_keys("/")
        .wait_for_idle(20)
        .send_keys(&format_paste(SEARCHED_CELL));
    measurements.insert("filter", terminal.wait_for_text("1 shown"));

    terminal.send_keys("\r0").wait_for_idle(20).send_keys("u");
    measurements.insert("use", terminal.wait_for_text("› row_id"));

    terminal.send_keys("\r").wait_for_idle(50).send_keys(CTRL_O);
    measurements.insert("offer", terminal.wait_for_text("id of #1"));

    // Moves the focus from the form back to the result.
    terminal
        .send_keys(ESCAPE)
        .wait_for_idle(50)
        .send_keys("\t\t\t")
        .wait_for_idle(50);
}

fn measure_text_features(terminal: &mut TimedTerminal, measurements: &mut Measurements) {
    terminal
        .send_keys("/")
        .wait_for_idle(20)
        .send_keys(&format_paste(SEARCHED_CELL));
    // One match is the search input itself.
    let search_time = terminal.wait_for_frame(|screen| screen.matches(SEARCHED_CELL).count() > 1);
    measurements.insert("filter", search_time);

    terminal
        .send_keys("\re\r")
        .wait_for_idle(50)
        .send_keys("\r");
    measurements.insert("export", terminal.wait_for_text("Saved"));
}

/// Cycles to the raw view. Records each view's time, and under `v` the slowest first frame.
fn measure_view_changes(terminal: &mut TimedTerminal, measurements: &mut Measurements) {
    let mut max_first_frame_time: f64 = 0.0;
    while !measurements.contains_key("raw") {
        let mut view_time = terminal.measure_repaint("v");
        max_first_frame_time = max_first_frame_time.max(view_time);
        if !is_settled(&terminal.get_screen_text()) {
            view_time = terminal.wait_for_frame(is_settled);
        }
        let screen = terminal.wait_for_idle(20).get_screen_text();
        for view in ["tree", "text", "raw"] {
            if screen.contains(&format!("━ {view} ")) {
                measurements.insert(view, view_time);
            }
        }
    }
    measurements.insert("v", max_first_frame_time);
}
