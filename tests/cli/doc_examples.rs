//! The TOML examples in the docs, run unmodified against the demo server.

use super::fixture::{assert_contains, get_row_count};
use crate::support::test_env::TestEnv;

/// Returns the first TOML code block of `markdown`.
fn extract_toml_example(markdown: &str) -> &str {
    let (_, remainder) = markdown.split_once("```toml\n").unwrap();
    let (example, _) = remainder.split_once("```").unwrap();
    example
}

#[test]
fn example_flow_passes() {
    let env = TestEnv::new();
    let flow = extract_toml_example(include_str!("../../docs/flows.md"));
    env.write_file("project/flow.toml", flow);
    let output = env.run_command(&["test", "flow.toml"]).assert_exit_code(0);
    assert_contains(&output.stdout, "2 passed, 0 failed, 0 skipped\n");
}

#[test]
fn example_profile_applies_to_demo_server() {
    let env = TestEnv::new();
    let profile = extract_toml_example(include_str!("../../docs/profiles.md"));
    env.write_file(".config/mcpdesk/profiles/example.toml", profile);

    // The profile raises the page size from 50.
    let tickets = env
        .run_command(&[
            "call",
            "demo",
            "search_tickets",
            "query=billing",
            "--format",
            "json",
        ])
        .assert_exit_code(0)
        .assert_stderr_contains("100 rows")
        .parse_json();
    assert_eq!(get_row_count(&tickets), 100);

    env.run_command(&[
        "call",
        "demo",
        "start_report",
        "ticket_ids=t-9e37",
        "--no-wait",
    ])
    .assert_exit_code(0)
    .assert_stderr_contains("watch 2 --cancel");

    env.run_command(&[
        "call",
        "demo",
        "merge_tickets",
        "target_ticket_id=t-9e37",
        "source_ticket_ids=t-1713",
    ])
    .assert_exit_code(2)
    .assert_stderr_contains("t-9e37 is kept.");
}
