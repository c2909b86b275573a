//! Server settings, profiles and flows. Their parsers reject unknown keys, so a renamed key is a
//! parse error.

use std::fs;

use super::{assert_json_includes, create_release_home, parse_json_lines, read_fixture};

/// An entry that fails to parse has the error as its `target`, and an invalid profile defines no
/// server.
#[test]
fn config_and_profile_with_every_key_are_parsed() {
    let output = create_release_home()
        .run_binary(&["servers", "--format", "jsonl"])
        .assert_exit_code(0);
    assert_eq!(output.stderr, "");
    let servers = parse_json_lines(&output.stdout);
    for mut expected in parse_json_lines(&read_fixture("output/servers.jsonl")) {
        let name = expected["name"].as_str().unwrap().to_owned();
        if name == "demo" {
            // This target is a description, which may be reworded.
            expected.as_object_mut().unwrap().remove("target");
        }
        let Some(actual) = servers.iter().find(|server| server["name"] == name) else {
            panic!("server {name} is missing from {servers:?}");
        };
        assert_json_includes(actual, &expected, &name);
    }
}

#[test]
fn flow_with_every_key_passes() {
    let env = create_release_home();
    env.write_file("project/completed", "");
    env.run_binary(&["test", "every-key.toml"])
        .assert_exit_code(0);
}

#[test]
fn flow_with_every_status_is_parsed() {
    let env = create_release_home();
    // A parse error exits with 2, and a failed expectation with 1.
    env.run_binary(&["test", "every-status.toml", "--junit", "report.xml"])
        .assert_exit_code(1);
    let report = fs::read_to_string(env.environment.cwd.join("report.xml")).unwrap();
    assert_eq!(report.matches("<testcase ").count(), 10, "{report}");
}
