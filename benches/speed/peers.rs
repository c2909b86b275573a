//! The `peers` section: mcpdesk compared with mcpeek, mcp-repl and the Inspector in one run.

use std::{env, fs::File, thread, time::Duration};

use rustix::fs::{Advice, fadvise};

use crate::{
    datasets::{self, FIRST_CELL, LISTED_TOOL, RESULT_TOOL},
    home::{MCPDESK, TempHome},
    report::{
        compute_median, format_measurement, measure_interleaved, print_table, to_megabytes,
        to_milliseconds,
    },
    server::{DEFAULT_TOOL_COUNT, ServerFiles},
    terminal::{CTRL_R, DOWN, MemoryMetric, TimedTerminal},
};

const MCPEEK: &str = "mcpeek";
const MCP_REPL: &str = "mcp-repl";
const INSPECTOR: &str = "mcp-inspector";
const LARGE_RESULT_ROUND_COUNT: usize = 5;
const LAUNCH_ROUND_COUNT: usize = 21;
const IDLE_DURATION: Duration = Duration::from_secs(10);

/// A metric with mcpdesk's value.
struct Metric {
    label: &'static str,
    unit: &'static str,
    value: f64,
}

impl Metric {
    fn new(label: &'static str, unit: &'static str, value: f64) -> Self {
        Self { label, unit, value }
    }

    /// Formats the table row that compares mcpdesk with `peer`.
    fn format_comparison(&self, peer: &str, peer_value: f64) -> Vec<String> {
        let Self { label, unit, value } = *self;
        vec![
            label.to_owned(),
            format!("{} {unit}", format_measurement(value)),
            format!("{peer} {} {unit}", format_measurement(peer_value)),
            format!("{:.4}", value / peer_value),
        ]
    }
}

struct IdleUsage {
    resident_megabytes: f64,
    anonymous_megabytes: f64,
    wakeup_count: f64,
}

/// Milliseconds from the spawn to the tool list. The clients' times exclude the server's.
struct LaunchTimes {
    mcpdesk: f64,
    mcpeek: f64,
    server: f64,
}

pub(crate) fn run_peer_benchmarks() {
    let small_server = ServerFiles::new(DEFAULT_TOOL_COUNT, &datasets::build_duplicated_rows(100));
    // A launch includes forking this process, so launches run before the large case has grown it.
    let launch_rows = compare_launch_and_idle(&small_server);

    let large_result = datasets::build_duplicated_rows(100_000);
    println!(
        "The large case is {:.1} MB.",
        to_megabytes(large_result.len())
    );
    let large_server = ServerFiles::new(DEFAULT_TOOL_COUNT, &large_result);
    let mut rows = compare_large_result(&large_server, &small_server);
    rows.push(compare_one_shot_call(&large_server));
    rows.extend(launch_rows);
    print_table(&["Measure", "mcpdesk", "Peer", "Ratio"], &rows);
}

fn start_client(home: &TempHome, program: &str, server: &ServerFiles) -> TimedTerminal {
    TimedTerminal::start(home, program, &["--", &server.get_command()])
}

fn compare_large_result(
    large_server: &ServerFiles,
    small_server: &ServerFiles,
) -> Vec<Vec<String>> {
    let [
        [open_time, repaint_time, peak_memory],
        [mcpeek_open_time, mcpeek_repaint_time, mcpeek_peak_memory],
        [_, small_repaint_time, _],
    ] = measure_interleaved(
        LARGE_RESULT_ROUND_COUNT,
        [
            &|| measure_result(MCPDESK, large_server),
            &|| measure_result(MCPEEK, large_server),
            &|| measure_result(MCPDESK, small_server),
        ],
    );
    let open = Metric::new("Run key to first row, large case", "ms", open_time);
    let memory = Metric::new("Peak memory, large case", "MB", peak_memory);
    let repaint = Metric::new("Key to repaint, large case open", "ms", repaint_time);
    vec![
        open.format_comparison(MCPEEK, mcpeek_open_time),
        memory.format_comparison(MCPEEK, mcpeek_peak_memory),
        repaint.format_comparison(MCPEEK, mcpeek_repaint_time),
        repaint.format_comparison("itself with 100 rows", small_repaint_time),
    ]
}

/// Returns the time from the run key to the first row, the repaint time, and the peak memory.
fn measure_result(program: &str, server: &ServerFiles) -> [f64; 3] {
    let home = TempHome::new();
    let mut terminal = start_client(&home, program, server);
    terminal.wait_for_text(LISTED_TOOL);
    if program == MCPEEK {
        // Opens the call dialog.
        terminal.send_keys("c").wait_for_idle(100);
    }
    let run_key = if program == MCPEEK { "\r" } else { CTRL_R };
    let open_time = terminal
        .wait_for_idle(100)
        .send_keys(run_key)
        .wait_for_text(FIRST_CELL);
    terminal.wait_for_idle(1000);
    let sample_count = if program == MCPEEK { 3 } else { 21 };
    let repaint_time = compute_median((0..sample_count).map(|_| terminal.measure_repaint(DOWN)));
    [
        open_time,
        repaint_time,
        terminal.get_memory_megabytes(MemoryMetric::PeakResident),
    ]
}

fn compare_one_shot_call(server: &ServerFiles) -> Vec<String> {
    let command = server.get_command();
    let measure = |program: &str, args: &[&str]| {
        let home = TempHome::new();
        home.time_command(program, args);
        [to_milliseconds(server.get_time_since_call())]
    };
    let [[call_time], [repl_call_time]] = measure_interleaved(
        LARGE_RESULT_ROUND_COUNT,
        [
            &|| {
                measure(
                    MCPDESK,
                    &["call", &command, RESULT_TOOL, "--format", "json"],
                )
            },
            &|| measure(MCP_REPL, &["--json", "-e", RESULT_TOOL, "--", &command]),
        ],
    );
    Metric::new(
        "One-shot call, request to exit, large case",
        "ms",
        call_time,
    )
    .format_comparison(MCP_REPL, repl_call_time)
}

fn compare_launch_and_idle(server: &ServerFiles) -> Vec<Vec<String>> {
    let home = TempHome::new();
    // Creates the history store, which exists on every launch but the first.
    home.time_command(MCPDESK, &["call", &server.get_command(), RESULT_TOOL]);
    let small_times = measure_launches(&home, server);
    let large_times = measure_launches(&home, &ServerFiles::new(5000, "{}"));
    let (inspector, inspector_time) = start_inspector(&home, server);
    let inspector_usage = measure_idle_usage(inspector);

    let large_label = "Launch to list, 5,000 tools, above the server's time";
    let small_label = "Launch to list, 16 tools, above the server's time";
    let large_launch = Metric::new(large_label, "ms", large_times.mcpdesk);
    let small_launch = Metric::new(small_label, "ms", small_times.mcpdesk);
    let mut rows = vec![
        large_launch.format_comparison(MCPEEK, large_times.mcpeek),
        small_launch.format_comparison(MCPEEK, small_times.mcpeek),
        small_launch.format_comparison("Inspector", inspector_time - small_times.server),
    ];
    rows.extend(compare_idle_usage(&home, server, &inspector_usage));
    rows
}

fn measure_launches(home: &TempHome, server: &ServerFiles) -> LaunchTimes {
    let measure_client = |program| [start_client(home, program, server).wait_for_text(LISTED_TOOL)];
    let [[mcpdesk_time], [mcpeek_time], [server_time]] = measure_interleaved(
        LAUNCH_ROUND_COUNT,
        [
            &|| measure_client(MCPDESK),
            &|| measure_client(MCPEEK),
            &|| [to_milliseconds(server.measure_startup_time())],
        ],
    );
    LaunchTimes {
        mcpdesk: mcpdesk_time - server_time,
        mcpeek: mcpeek_time - server_time,
        server: server_time,
    }
}

/// Returns the Inspector and its launch time. It needs one key to connect and one to list tools.
fn start_inspector(home: &TempHome, server: &ServerFiles) -> (TimedTerminal, f64) {
    let mut terminal = TimedTerminal::start(home, INSPECTOR, &["--tui", &server.get_command()]);
    let start_time = terminal.wait_for_text("disconnected");
    let connect_time = terminal
        .wait_for_idle(200)
        .send_keys("c")
        .wait_for_text("Tools (16)");
    let list_time = terminal
        .wait_for_idle(200)
        .send_keys("t")
        .wait_for_text(LISTED_TOOL);
    (terminal, start_time + connect_time + list_time)
}

fn compare_idle_usage(
    home: &TempHome,
    server: &ServerFiles,
    inspector_usage: &IdleUsage,
) -> Vec<Vec<String>> {
    let cached_usage = measure_idle_usage(start_client(home, MCPDESK, server));
    evict_page_cache(MCPDESK);
    let usage = measure_idle_usage(start_client(home, MCPDESK, server));
    evict_page_cache(MCPEEK);
    let mcpeek_usage = measure_idle_usage(start_client(home, MCPEEK, server));

    let resident = Metric::new("Idle memory", "MB", usage.resident_megabytes);
    let anonymous = Metric::new(
        "Idle memory, without code mapped from files",
        "MB",
        usage.anonymous_megabytes,
    );
    let wakeups = Metric::new("Idle wake-ups", "in 10 s", usage.wakeup_count);
    vec![
        resident.format_comparison(MCPEEK, mcpeek_usage.resident_megabytes),
        resident.format_comparison("Inspector", inspector_usage.resident_megabytes),
        resident.format_comparison(
            "itself straight after the build",
            cached_usage.resident_megabytes,
        ),
        anonymous.format_comparison(MCPEEK, mcpeek_usage.anonymous_megabytes),
        wakeups.format_comparison(MCPEEK, mcpeek_usage.wakeup_count),
    ]
}

fn measure_idle_usage(mut terminal: TimedTerminal) -> IdleUsage {
    let initial_wakeup_count = terminal.wait_for_idle(2500).get_wakeup_count();
    thread::sleep(IDLE_DURATION);
    IdleUsage {
        resident_megabytes: terminal.get_memory_megabytes(MemoryMetric::Resident),
        anonymous_megabytes: terminal.get_memory_megabytes(MemoryMetric::Anonymous),
        wakeup_count: terminal.get_wakeup_count() - initial_wakeup_count,
    }
}

/// Makes the next launch of `program` read it from disk, as after a reboot.
///
/// Linux maps cached pages in runs whose length depends on how they entered the cache, so a binary
/// has a larger resident set straight after a build.
fn evict_page_cache(program: &str) {
    let file = env::split_paths(&env::var_os("PATH").unwrap())
        .find_map(|directory| File::open(directory.join(program)).ok())
        .unwrap();
    file.sync_all().unwrap();
    fadvise(&file, 0, None, Advice::DontNeed).unwrap();
}
