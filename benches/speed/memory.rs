//! The `memory` section: the workbench's peak memory over a long session.
//!
//! History stores every result, so the large workload needs about 6 GB of disk space in `target`.

use std::time::Instant;

use crate::{
    datasets::{self, FIRST_CELL, LISTED_TOOL},
    home::{MCPDESK, TempHome},
    report::{format_measurement, print_table, to_megabytes},
    server::{DEFAULT_TOOL_COUNT, ServerFiles},
    terminal::{CTRL_R, MemoryMetric, TimedTerminal},
};

const MAX_PEAK_MEGABYTES: f64 = 400.0;

struct Workload {
    name: &'static str,
    call_count: usize,
    /// The calls to send before waiting for a result. Each wait lasts at least one frame.
    batch_size: usize,
    row_count: usize,
}

const WORKLOADS: [Workload; 2] = [
    Workload {
        name: "300 large results",
        call_count: 300,
        batch_size: 1,
        row_count: 102_000,
    },
    Workload {
        name: "100,000 small calls",
        call_count: 100_000,
        batch_size: 50,
        row_count: 10,
    },
];

/// Panics, after printing the table, if a workload reaches [`MAX_PEAK_MEGABYTES`].
pub(crate) fn run_memory_benchmarks() {
    let mut rows = Vec::new();
    let mut max_peak_megabytes: f64 = 0.0;
    for workload in &WORKLOADS {
        let result = datasets::build_ticket_rows(workload.row_count);
        let server = ServerFiles::new(DEFAULT_TOOL_COUNT, &result);
        let started_at = Instant::now();
        let peak_megabytes = measure_peak_memory(workload, &server);
        max_peak_megabytes = max_peak_megabytes.max(peak_megabytes);
        rows.push(vec![
            workload.name.to_owned(),
            format!("{:.3}", to_megabytes(result.len())),
            format_measurement(started_at.elapsed().as_secs_f64()),
            format_measurement(peak_megabytes),
        ]);
    }
    print_table(&["Session", "MB per result", "seconds", "peak MB"], &rows);
    assert!(
        max_peak_megabytes < MAX_PEAK_MEGABYTES,
        "peak memory must be less than {MAX_PEAK_MEGABYTES} MB, got {max_peak_megabytes:.0} MB"
    );
}

fn measure_peak_memory(workload: &Workload, server: &ServerFiles) -> f64 {
    let home = TempHome::new();
    let mut terminal = TimedTerminal::start(&home, MCPDESK, &[&server.get_command()]);
    terminal.wait_for_text(LISTED_TOOL);
    let batch_keys = CTRL_R.repeat(workload.batch_size);
    for sent_count in (workload.batch_size..=workload.call_count).step_by(workload.batch_size) {
        terminal.send_keys(&batch_keys);
        // The screen shows the newest call, and all results look the same.
        terminal.wait_for_frame(|screen| {
            screen.contains(FIRST_CELL) && server.get_call_count() == sent_count
        });
    }
    terminal
        .wait_for_idle(1000)
        .get_memory_megabytes(MemoryMetric::PeakResident)
}
