//! Tests of discovery, target parsing and editing, on files in a temporary home directory.

use std::{assert_matches, collections::HashMap};

use super::*;
use crate::{model::redaction::Redactor, platform::BaseDirectory};

/// A path is relative to the home directory, or starts with `APPS/` for the native config
/// directory.
fn create_environment_with_files(files: &[(&str, &str)]) -> (tempfile::TempDir, Environment) {
    let home = tempfile::tempdir().unwrap();
    let mut environment = Environment::new_isolated(home.path());
    for (path, text) in files {
        let path = match path.strip_prefix("APPS/") {
            Some(path) => environment
                .get_base_directory(BaseDirectory::NativeConfig)
                .join(path),
            None => home.path().join(path),
        };
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
    environment.variables.insert("KEY".into(), "k".into());
    (home, environment)
}

fn describe_resolved_transport(entry: &ServerEntry, environment: &Environment) -> String {
    let inputs = HashMap::from([("pat".into(), "p".into())]);
    match entry
        .resolve_server(environment, &inputs, &Redactor::default())
        .map(|server| server.transport)
    {
        Ok(TransportSettings::Stdio {
            command, args, env, ..
        }) => format!("{command} {args:?} {env:?}"),
        Ok(TransportSettings::Http { url, headers, sse }) => {
            format!("{url} {headers:?}{}", if sse { " sse" } else { "" })
        }
        Ok(TransportSettings::Demo) => "demo".into(),
        Err(error) => error.to_string(),
    }
}

#[test]
fn discovery_converts_the_format_of_each_client() {
    let (_home, environment) = create_environment_with_files(&[
        (
            "APPS/Claude/claude_desktop_config.json",
            r#"{"mcpServers":{"a":{"command":"x","args":["${KEY}",1]}}}"#,
        ),
        (
            ".claude.json",
            r#"{"mcpServers":{"b":{"type":"http","url":"https://h/${NONE:-v1}","headers":{"X-Key":"${DEMO_KEY}"}}}}"#,
        ),
        (
            ".cursor/mcp.json",
            r#"{"mcpServers":{"c":{"command":"x","env":{"A":"${env:KEY}"},"envFile":"${userHome}/.env"}}}"#,
        ),
        (".env", "# note\r\nB=\"two words\"\r\n"),
        (
            "APPS/Code/User/mcp.json",
            "\u{feff}{ // mine\r\n\"servers\":{\"d\":{\"url\":\"https://h//mcp\",\"headers\":{\"T\":\"${input:pat}\"},},},\r\n}",
        ),
        (
            ".codex/config.toml",
            "[mcp_servers.e]\nurl='https://h'\nbearer_token_env_var='KEY'\n[mcp_servers.off]\nenabled=false",
        ),
        (
            ".gemini/settings.json",
            r#"{"mcpServers":{"f":{"url":"https://h/$KEY"},"g":{"httpUrl":"https://h"}}}"#,
        ),
        (
            ".codeium/windsurf/mcp_config.json",
            r#"{"mcpServers":{"h":{"serverUrl":"https://h"},"bad":{"args":5}}}"#,
        ),
        (
            ".config/zed/settings.json",
            r#"{"context_servers":{"i":{"command":{"path":"x"}},"j":{"settings":{}}}}"#,
        ),
        (
            "project/.mcp.json",
            r#"{"mcpServers":{"k":{"command":"x"}}}"#,
        ),
        ("project/.vscode/mcp.json", "{ broken"),
    ]);
    let (entries, errors) = discover_servers(&environment);
    let lines: Vec<String> = entries
        .iter()
        .map(|entry| {
            format!(
                "{}: {}",
                entry.name,
                describe_resolved_transport(entry, &environment)
            )
        })
        .collect();
    assert_eq!(
        lines,
        [
            r#"a: x ["${KEY}", "1"] {}"#,
            "b: server b: the variable DEMO_KEY is not set",
            r#"c: x [] {"A": "k", "B": "two words"}"#,
            r#"d: https://h//mcp {"T": "p"}"#,
            r#"e: https://h/ {"Authorization": "Bearer k"}"#,
            "f: https://h/k {} sse",
            "g: https://h/ {}",
            "h: https://h/ {}",
            "bad: its command, args, env, url or headers has the wrong type",
            "i: x [] {}",
            "j: it has no command or URL, so only Zed can start it",
            "k: x [] {}",
        ]
    );
    assert_matches!(entries.last().unwrap().source, ServerSource::Project { .. });
    assert_matches!(
        &errors[..],
        [ConfigError::Json { location, .. }] if location.ends_with(".vscode/mcp.json")
    );
}

#[test]
fn command_line_target_keeps_quoted_spaces() {
    let settings = ServerSettings::parse_target(r#""my tools/srv" --label "a b""#)
        .unwrap()
        .unwrap();
    assert_eq!(
        (settings.command.unwrap(), settings.args),
        ("my tools/srv".into(), vec!["--label".into(), "a b".into()])
    );
    assert_eq!(ServerSettings::parse_target("rm"), Ok(None));
}

#[test]
fn formatted_target_has_redacted_credentials() {
    let format_target = |target| {
        ServerSettings::parse_target(target)
            .unwrap()
            .unwrap()
            .format_target()
    };
    assert_eq!(
        format_target("srv --token abc --region eu"),
        "srv --token '[hidden]' --region eu"
    );
    assert_eq!(
        format_target("https://h/mcp?token=abc&v=2"),
        "https://h/mcp?token=[hidden]&v=2"
    );
}

#[test]
fn adding_and_removing_a_server_preserves_the_rest_of_the_file() {
    let original_text = "# mine\ntheme = \"nord\"\n\n[servers.old] # keep\ncommand = \"x\"\n\n[servers.odd]\ncomand = \"x\"\n";
    let (_home, environment) =
        create_environment_with_files(&[(".config/mcpdesk/config.toml", original_text)]);
    let mut settings = ServerSettings::parse_target("https://h/mcp")
        .unwrap()
        .unwrap();
    settings.headers.insert("X-V".into(), "2".into());
    add_server(&environment, "new", &settings).unwrap();
    let entries = Config::load(&environment).unwrap().get_server_entries();
    assert_eq!(
        entries
            .iter()
            .map(|entry| entry.settings.is_ok())
            .collect::<Vec<_>>(),
        [true, false, true]
    );
    assert_eq!(entries[0].settings, Ok(settings));
    remove_server(&environment, "new").unwrap();
    assert_eq!(
        std::fs::read_to_string(environment.get_config_file()).unwrap(),
        original_text
    );
}

#[test]
fn invalid_settings_give_a_specific_resolve_error() {
    let (_home, environment) = create_environment_with_files(&[]);
    let get_error = |text: &str| {
        let entry = ServerEntry::from_command_line(parse_toml(text, "test").unwrap());
        match entry.resolve_server(&environment, &HashMap::new(), &Redactor::default()) {
            Err(ConfigError::Resolve { source, .. }) => source,
            _ => panic!("expected a resolve error for {text}"),
        }
    };
    assert_matches!(get_error(""), ResolveError::AmbiguousTransport);
    assert_matches!(
        get_error("url = 'ftp://h'"),
        ResolveError::UnsupportedUrlScheme
    );
    assert_matches!(
        get_error("command = '${KEY}${MISSING}'"),
        ResolveError::UnsetVariable { name } if name == "MISSING"
    );
    assert_matches!(
        get_error("command = 'x'\nenv_file = 'missing'"),
        ResolveError::MissingEnvFile { .. }
    );
    assert_matches!(
        get_error("command = 'x'\nconnect_timeout = 0"),
        ResolveError::InvalidTimeout {
            key: "connect_timeout",
            ..
        }
    );
}

#[test]
fn editing_an_invalid_file_reports_the_line_without_quoting_it() {
    let text = "theme = 'nord'\ntoken = CANARY\n";
    let (_home, environment) =
        create_environment_with_files(&[(".config/mcpdesk/config.toml", text)]);
    let error = remove_server(&environment, "a").unwrap_err();
    assert_matches!(error, ConfigError::Toml { line_number: 2, .. });
    assert!(!error.to_string().contains("CANARY"), "{error}");
}
