//! The `history` section: launch, the History tab and its search, with 1 and 100,000 stored calls.

use futures::executor::block_on;
use mcpdesk::{
    model::{CallStatus, Json, RecordId, Request, SharedJson},
    store::{CallRecord, NewPage, Store},
};

use crate::{
    datasets,
    home::{MCPDESK, TempHome},
    report::{format_measurement, measure_interleaved, print_table},
    terminal::{TimedTerminal, format_paste},
};

const ROUND_COUNT: usize = 11;
/// The labels of the values that [`measure_history`] returns.
const METRICS: [&str; 4] = [
    "Launch to list",
    "Open History",
    "Search for an ID in the oldest call",
    "Search for a word in every call",
];
const NO_MATCH_TEXT: &str = "No calls here";

pub(crate) fn run_history_benchmarks() {
    let small_home = create_home_with_calls(1);
    let large_home = create_home_with_calls(100_000);
    let [small_times, large_times] = measure_interleaved(
        ROUND_COUNT,
        [&|| measure_history(&small_home), &|| {
            measure_history(&large_home)
        }],
    );
    let mut rows = Vec::new();
    for (index, metric) in METRICS.into_iter().enumerate() {
        rows.push(vec![
            metric.to_owned(),
            format_measurement(small_times[index]),
            format_measurement(large_times[index]),
        ]);
    }
    print_table(&["History, ms", "1 call", "100,000 calls"], &rows);
}

fn create_home_with_calls(call_count: usize) -> TempHome {
    let home = TempHome::new();
    let store = Store::new(home.get_path().join(".local/share/mcpdesk"));
    let insertion = store.run_query(move |database| {
        for call_index in 0..call_count {
            let mut record = build_call_record(call_index);
            record.id = database.insert_call(&record)?;
            let result = SharedJson::parse(datasets::build_page(call_index)).unwrap();
            database.write_page(&NewPage {
                record,
                page_index: 0,
                result,
            })?;
        }
        Ok(())
    });
    block_on(insertion).unwrap();
    block_on(store.close());
    home
}

fn build_call_record(call_index: usize) -> CallRecord {
    let arguments = Json::from_members([("query", format!("words {call_index}").into())]);
    CallRecord {
        id: RecordId(0),
        session_id: 0,
        session_name: None,
        server: "demo".into(),
        request: Request::for_tool("search_tickets", arguments),
        status: CallStatus::Done,
        started_at: jiff::Timestamp::now(),
        duration: None,
        row_count: Some(10),
        star: None,
        detail: "{}".into(),
        is_watched: false,
    }
}

fn measure_history(home: &TempHome) -> [f64; METRICS.len()] {
    let mut terminal = TimedTerminal::start(home, MCPDESK, &["demo"]);
    let launch_time = terminal.wait_for_text("reindex");
    let open_time = terminal
        .wait_for_idle(50)
        .send_keys("4")
        .wait_for_text("on disk");
    let id_time = measure_search(&mut terminal, "row-000007", |screen| {
        screen.contains("· 1 call")
    });
    let word_time = measure_search(&mut terminal, "billing", |_| true);
    [launch_time, open_time, id_time, word_time]
}

/// Returns the milliseconds until the matches of `query` are listed and satisfy `predicate`.
fn measure_search(terminal: &mut TimedTerminal, query: &str, predicate: fn(&str) -> bool) -> f64 {
    // Empties the list first, so that its previous rows do not count as matches.
    terminal
        .send_keys(&format!("/{}", format_paste("no such thing")))
        .wait_for_text(NO_MATCH_TEXT);
    terminal
        .wait_for_idle(20)
        .send_keys(&format!("\r/{}", format_paste(query)));
    let search_time = terminal.wait_for_frame(|screen| {
        screen.contains(&format!("· /{query}"))
            && !screen.contains(NO_MATCH_TEXT)
            && !screen.contains("working…")
            && predicate(screen)
    });
    terminal.send_keys("\r");
    search_time
}
