//! Moderne's code search, its SQL and `readFile`, in each text layout of the mock server.

use mcpdesk::{
    config::ServerOverrides,
    engine::{CallEvent, CallOptions, EngineEvent, PreparedCall},
    model::{CallStatus, Request},
};
use serde_json::json;

use super::fixture::{CliFixture, get_column_values, get_row_count, start_moderne};
use crate::support::mock_servers::{Layout, Moderne};

const SEARCH_ARGS: &str = "codeSearch organizationId=Default";
const SQL_ARGS: &str = "codeSearchSql organizationId=Default";
const READ_FILE_ARGS: &str = "readFile organizationId=Default repository.origin=git.example.com \
    repository.path=quillfern/billing repository.branch=main path=src/main/java/com/example/Service01.java";

fn run_for_each_layout(test: impl Fn(&CliFixture<Moderne>)) {
    for layout in Layout::ALL {
        println!("{layout:?}");
        let fixture = start_moderne();
        fixture.server.set_layout(layout);
        test(&fixture);
    }
}

#[test]
fn matches_become_rows_across_pages_and_code_is_not_a_cursor() {
    run_for_each_layout(|fixture| {
        for tool in [
            "codeSearch query=add",
            "findMethods method=a.b",
            "findTypes type=T",
            "findImplementations type=T",
        ] {
            let rows = fixture
                .call_tool(&format!("{tool} organizationId=Default --all -f json"))
                .assert_exit_code(0)
                .parse_json();
            let expected_last_row = json!({
                "origin": "git.example.com", "path": "tinwhistle/routing", "branch": "release/2.x",
                "commit": "c3d4e5f60718293a4b5c6d7e8f90123456789ab1", "file": "src/main/java/com/example/Service45.java",
                "line": 40, "code": r#"names.add(token); // nextCursor: "decoy""#, "note": null,
            });
            assert_eq!(get_row_count(&rows), 135);
            assert_eq!(rows[134], expected_last_row);
            assert_eq!(rows[0]["note"], "resolved to java.util.List");
        }
        assert_eq!(fixture.server.get_calls().len(), 12);
    });
}

#[test]
fn save_and_name_are_sent_only_for_the_first_page() {
    run_for_each_layout(|fixture| {
        fixture
            .call_tool(&format!(
                "{SEARCH_ARGS} query=add limit=30 save=true name=incomplete --all"
            ))
            .assert_exit_code(0)
            .assert_stderr_contains("changeset");
        let expected_arguments = json!({"organizationId": "Default", "query": "add", "limit": 30, "after": "Y3Vyc29yMDAwMQ=="});
        assert_eq!(
            fixture.server.get_calls_to("codeSearch")[1],
            expected_arguments
        );
        fixture
            .call_tool(&format!("{SEARCH_ARGS} query=add save=true after=x"))
            .assert_exit_code(2)
            .assert_stderr_contains("cannot be sent with after");
    });
}

#[test]
fn search_is_partial_for_coverage_gaps_but_not_for_a_slow_page() {
    run_for_each_layout(|fixture| {
        fixture
            .call_tool(&format!("{SEARCH_ARGS} query=uncovered --all"))
            .assert_exit_code(4)
            .assert_stderr_contains("does not cover");
        fixture
            .call_tool(&format!("{SEARCH_ARGS} query=capped"))
            .assert_exit_code(4)
            .assert_stderr_contains("match cap");
        let output = fixture
            .call_tool(&format!("{SEARCH_ARGS} query=slow --all -f json"))
            .assert_exit_code(0)
            .assert_stderr_contains("budget");
        assert_eq!(get_row_count(&output.parse_json()), 135);
        fixture
            .call_tool(&format!("{SEARCH_ARGS} query=add requireComplete=true"))
            .assert_exit_code(1)
            .assert_stderr_contains("further pages");
        fixture
            .call_tool("findTypes organizationId=Default type=T language=cobol")
            .assert_exit_code(0);
        fixture
            .call_tool("usageExamples organizationId=Default symbol=java.util.List.add")
            .assert_exit_code(4)
            .assert_stderr_contains("first 500");
    });
}

#[test]
fn long_file_is_paged_by_from_up_to_the_to_argument() {
    run_for_each_layout(|fixture| {
        fixture
            .call_tool(READ_FILE_ARGS)
            .assert_exit_code(0)
            .assert_stderr_contains("more pages");
        let file_text = fixture
            .call_tool(&format!("{READ_FILE_ARGS} --all"))
            .assert_exit_code(0)
            .stdout;
        assert_eq!(
            file_text
                .lines()
                .filter(|arguments| arguments.starts_with("   ") || arguments.starts_with("  1"))
                .count(),
            1999
        );
        assert!(file_text.ends_with("  4500: // line 4500 of Service01\n"));
        assert!(
            fixture
                .call_tool(&format!("{READ_FILE_ARGS} from=100 to=2200 --all"))
                .assert_exit_code(0)
                .stdout
                .ends_with("2200 of Service01\n")
        );
        let start_lines =
            get_column_values(&json!(fixture.server.get_calls_to("readFile")), "from");
        assert_eq!(start_lines, json!([null, null, 2001, 4001, 100, 2100]));
    });
}

#[test]
fn sql_rows_go_to_stdout_and_coverage_to_stderr() {
    let fixture = start_moderne();
    let output = fixture
        .call_tool(&format!("{SQL_ARGS} 'sql=SELECT count(*)' -f csv"))
        .assert_exit_code(0)
        .assert_stderr_contains("covered 3 of 3");
    assert_eq!(
        output.stdout,
        "path,files\nquillfern/billing,15\nquillfern/storefront,15\ntinwhistle/routing,15\n"
    );
    fixture
        .call_tool(&format!("{SQL_ARGS} 'sql=SELECT count(*) uncovered'"))
        .assert_exit_code(4)
        .assert_stderr_contains("partial: The index covered 2 of 3");
    let truncated_output = fixture
        .call_tool(&format!("{SQL_ARGS} 'sql=SELECT *' -f json"))
        .assert_exit_code(4)
        .assert_stderr_contains("partial: 35 rows were left out");
    assert_eq!(get_row_count(&truncated_output.parse_json()), 100);
    fixture
        .call_tool(&format!("{SQL_ARGS} 'sql=SELECT *' requireComplete=true"))
        .assert_exit_code(1);
}

#[test]
fn slow_query_is_polled_with_only_its_id() {
    run_for_each_layout(|fixture| {
        let output = fixture
            .call_tool(&format!(
                "{SQL_ARGS} 'sql=SELECT count(*) slow' maxRows=5 -f json"
            ))
            .assert_exit_code(0);
        assert_eq!(get_row_count(&output.parse_json()), 3);
        assert_eq!(
            fixture.server.get_calls_to("codeSearchSql")[1..],
            vec![json!({"queryId": "query-0001"}); 2]
        );
        fixture
            .call_tool(&format!("{SQL_ARGS} 'sql=SELECT count(*) slow' --no-wait"))
            .assert_exit_code(0)
            .assert_stderr_contains("watch 2");
        let output = fixture
            .call_tool("codeSearchSql queryId=query-0002 -f json")
            .assert_exit_code(0);
        assert_eq!(get_row_count(&output.parse_json()), 3);
    });
}

#[test]
fn sql_arguments_are_checked_before_sending() {
    let fixture = start_moderne();
    let from_clause = "FROM search_lines(q)";
    for (arguments, expected_message) in [
        (String::new(), "exactly one"),
        ("queryId=q".into(), "alone"),
        ("sql=x maxRows=10001".into(), "maxRows"),
        (
            format!("save=true 'sql=SELECT path, count(*) {from_clause}'"),
            "select origin",
        ),
        (
            format!("save=true 'sql=SELECT origin, path, file, line_number {from_clause}'"),
            "select branch",
        ),
        (
            r#"save=true "sql=SELECT count(*) FROM search_lines('a.*b')""#.into(),
            "select origin",
        ),
    ] {
        fixture
            .call_tool(&format!("{SQL_ARGS} {arguments}"))
            .assert_exit_code(2)
            .assert_stderr_contains(expected_message);
    }
    assert_eq!(fixture.server.get_calls(), []);
    for select_clause in [
        "",
        "SELECT *",
        "SELECT origin, path, branch, file, line_number",
    ] {
        fixture
            .call_tool(&format!(
                "{SQL_ARGS} save=true maxRows=200 'sql={select_clause} {from_clause}'"
            ))
            .assert_exit_code(0)
            .assert_stderr_contains("changeset");
    }
}

#[test]
fn at_most_two_queries_run_concurrently() {
    let fixture = start_moderne();
    let final_statuses = fixture.env.run_with_engine(async |engine, events| {
        let connection = engine.open_connection(
            engine.find_server_entry("s").unwrap(),
            ServerOverrides::default(),
        );
        connection.connect().await.unwrap();
        let arguments = json!({"organizationId": "Default", "sql": "SELECT count(*) slow"});
        for _ in 0..5 {
            let request = Request::for_tool("codeSearchSql", arguments.clone().into());
            engine.start_call(
                &connection,
                PreparedCall::new_unchecked(request),
                CallOptions::default(),
            );
        }
        let mut final_statuses = Vec::new();
        while final_statuses.len() < 5 {
            if let Some(EngineEvent::Call(CallEvent::Updated { state, .. })) = events.recv().await
                && !state.is_active()
            {
                final_statuses.push(state.status);
            }
        }
        final_statuses
    });
    assert_eq!(final_statuses, [CallStatus::Done; 5]);
}

#[test]
fn sql_result_that_reaches_max_rows_is_partial() {
    start_moderne()
        .call_tool(&format!("{SQL_ARGS} 'sql=SELECT count(*)' maxRows=3"))
        .assert_exit_code(4)
        .assert_stderr_contains("maxRows=3");
}
