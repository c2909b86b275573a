//! Measures the release binary in a pseudo-terminal and in a pipe, and compares it with its peers.
//!
//! Run it with `benches/run [SECTION...]`.

mod cli;
mod datasets;
mod forms;
mod history;
mod home;
mod memory;
mod peers;
#[expect(dead_code, reason = "the tests use the rest of this module")]
#[path = "../../tests/support/pty.rs"]
mod pty;
mod report;
mod scenarios;
mod server;
mod terminal;
mod tui;
#[expect(dead_code, reason = "the tests use the rest of this module")]
#[path = "../../tests/support/wait.rs"]
mod wait;

const SECTIONS: [(&str, fn()); 6] = [
    ("peers", peers::run_peer_benchmarks),
    ("screen", tui::run_tui_benchmarks),
    ("shell", cli::run_cli_benchmarks),
    ("history", history::run_history_benchmarks),
    ("forms", forms::run_form_benchmarks),
    ("memory", memory::run_memory_benchmarks),
];

fn main() {
    if let Some(directory) = server::get_server_directory() {
        return server::serve_stdio(&directory);
    }
    let (flags, section_names): (Vec<String>, Vec<String>) = std::env::args()
        .skip(1)
        .partition(|arg| arg.starts_with('-'));
    // `cargo test --all-targets` also runs this, on a debug build and without `--bench`.
    if !flags.iter().any(|flag| flag == "--bench") {
        return;
    }
    let known_names = SECTIONS.map(|(name, _)| name);
    for name in &section_names {
        assert!(
            known_names.contains(&name.as_str()),
            "section {name} is not one of {known_names:?}"
        );
    }
    for (name, run_section) in SECTIONS {
        if section_names.is_empty() || section_names.iter().any(|selected| selected == name) {
            run_section();
        }
    }
}
