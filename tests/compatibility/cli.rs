//! Subcommands, flags and machine-readable output.

use regex::Regex;
use serde::Deserialize;

use super::{assert_json_includes, create_release_home, parse_json_lines, read_fixture};

#[derive(Deserialize)]
struct CommandSyntax {
    command: Vec<String>,
    flags: Vec<String>,
    values: Vec<String>,
}

#[test]
fn released_subcommands_flags_and_values_exist() {
    let env = create_release_home();
    let flag_pattern = Regex::new(r"(?m)^ +((?:-\w, )?(--[\w-]+))").unwrap();
    let values_pattern = Regex::new(r"possible values: ([^\]]+)").unwrap();
    for line in read_fixture("output/commands.jsonl").lines() {
        let syntax: CommandSyntax = serde_json::from_str(line).unwrap();
        let args: Vec<&str> = syntax
            .command
            .iter()
            .map(String::as_str)
            .chain(["-h"])
            .collect();
        let help = env.run_binary(&args).assert_exit_code(0).stdout;
        // An unknown subcommand is parsed as a server name, and prints the top-level help.
        let usage = help
            .lines()
            .find(|line| line.starts_with("Usage:"))
            .unwrap();
        assert!(
            usage
                .split(' ')
                .skip(2)
                .take(syntax.command.len())
                .eq(&syntax.command),
            "{args:?}: {usage}"
        );
        for flag in &syntax.flags {
            let has_flag = flag_pattern
                .captures_iter(&help)
                .any(|groups| groups[1] == **flag || groups[2] == **flag);
            assert!(has_flag, "flag {flag} is missing from {args:?}: {help}");
        }
        for value in &syntax.values {
            let has_value = values_pattern
                .captures_iter(&help)
                .any(|groups| groups[1].split(", ").any(|item| item == value));
            assert!(has_value, "value {value} is missing from {args:?}: {help}");
        }
    }
}

#[test]
fn json_output_includes_released_fields_and_values() {
    let env = create_release_home();
    let cases: [(&str, &[&str]); 5] = [
        ("output/history.jsonl", &["history", "--format", "jsonl"]),
        (
            "output/history-diff.jsonl",
            &["history", "diff", "1", "2", "--format", "jsonl"],
        ),
        (
            "output/history-export.jsonl",
            &["history", "export", "3", "--format", "jsonl"],
        ),
        (
            "output/history-show.jsonl",
            &["history", "show", "15", "--format", "raw"],
        ),
        (
            "output/tools.jsonl",
            &["tools", "local", "--format", "jsonl"],
        ),
    ];
    for (fixture_path, args) in cases {
        let actual = parse_json_lines(&env.run_binary(args).assert_exit_code(0).stdout);
        let expected = parse_json_lines(&read_fixture(fixture_path));
        assert_json_includes(&actual.into(), &expected.into(), fixture_path);
    }
}

#[test]
fn tools_csv_has_released_columns_and_effects() {
    let output = create_release_home()
        .run_binary(&["tools", "local", "--format", "csv"])
        .assert_exit_code(0);
    assert_eq!(output.stdout, read_fixture("output/tools.csv"));
}

#[test]
fn history_flow_writes_released_keys() {
    let output = create_release_home()
        .run_binary(&["history", "flow", "3", "4"])
        .assert_exit_code(0);
    let mut expected: serde_json::Value =
        toml::from_str(&read_fixture("output/history-flow.toml")).unwrap();
    // Release 0.1.0 wrote a row reference here. It did not store `is_read_only`, so the step may
    // write, and such a step keeps the literal value.
    expected["steps"][1]["arguments"]["item_id"] = "item-1".into();
    assert_json_includes(&toml::from_str(&output.stdout).unwrap(), &expected, "flow");
}
