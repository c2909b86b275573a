//! Which profile applies, and how a user's file is merged into a built-in one.

use serde_json::json;

use super::build_metadata;
use crate::{config::Environment, model::SideEffect, profile::ProfileRegistry};

fn load_registry(files: &[(&str, &str)]) -> ProfileRegistry {
    let home = tempfile::tempdir().unwrap();
    let environment = Environment::new_isolated(home.path());
    let directory = environment.get_config_directory().join("profiles");
    std::fs::create_dir_all(&directory).unwrap();
    for (name, text) in files {
        std::fs::write(directory.join(format!("{name}.toml")), text).unwrap();
    }
    ProfileRegistry::load(&environment)
}

#[test]
fn user_file_overrides_only_its_own_keys_of_a_built_in_profile() {
    let default_registry = load_registry(&[]);
    assert_ne!(default_registry.get_server_entries().len(), 0);
    for name in default_registry
        .get_server_entries()
        .into_iter()
        .map(|entry| entry.name)
    {
        let built_in_profile = default_registry
            .get_profile(&name)
            .expect("built-in profiles are valid");
        let (tool, rules) = built_in_profile.tools.first_key_value().unwrap();
        let merged_profile = load_registry(&[(
            &name,
            &format!("calls_per_minute = 3\ntools.{tool}.note = 'mine'"),
        )])
        .get_profile(&name)
        .unwrap();
        assert_eq!(
            (merged_profile.calls_per_minute, merged_profile.tools.len()),
            (Some(3), built_in_profile.tools.len())
        );
        assert_eq!(
            (
                merged_profile.tools[tool].note.as_deref(),
                merged_profile.tools[tool].side_effect
            ),
            (Some("mine"), rules.side_effect)
        );

        let invalid_registry = load_registry(&[(&name, "tools.x.efect = 'read'")]);
        assert_eq!(
            (
                invalid_registry.invalid_profiles.len(),
                invalid_registry.get_profile(&name).unwrap().tools.len()
            ),
            (1, built_in_profile.tools.len())
        );
    }
}

#[test]
fn profile_matches_by_any_listed_tool_and_user_profile_has_priority() {
    let default_registry = load_registry(&[]);
    let built_in = default_registry
        .get_profile(&default_registry.get_server_entries()[0].name)
        .unwrap();
    let tools: serde_json::Value = built_in
        .tools
        .keys()
        .map(|tool| (tool, json!({})))
        .collect();
    let catalog = build_metadata("", tools).catalog;
    let tool_name = built_in.tools.keys().next().unwrap();
    assert_eq!(
        default_registry
            .find_matching_profile(&catalog)
            .unwrap()
            .name,
        built_in.name
    );
    assert_eq!(
        load_registry(&[("zoo", &format!("matches = ['feed', '{tool_name}']"))])
            .find_matching_profile(&catalog)
            .unwrap()
            .name,
        "zoo"
    );
    assert!(
        default_registry
            .find_matching_profile(
                &build_metadata("", json!({"readFile": {}, "search": {}})).catalog
            )
            .is_none()
    );
}

#[test]
fn like_key_inherits_the_rules_of_another_tool() {
    let registry = load_registry(&[(
        "zoo",
        "tools.a = { effect = 'read', note = 'a' }\ntools.b = { like = 'a', note = 'b' }",
    )]);
    let rules = &registry.get_profile("zoo").unwrap().tools["b"];
    assert_eq!(
        (rules.side_effect, rules.note.as_deref()),
        (Some(SideEffect::ReadOnly), Some("b"))
    );
}

#[test]
fn invalid_profile_error_names_its_file_and_cause() {
    for (text, cause) in [
        ("matches = [", "line 1"),
        ("tools.a.efect = 'read'", "efect"),
        ("rate_limited = '('", "unclosed group"),
        ("tools.a.like = 'nobody'", "nobody"),
        ("tools.a.like = 'b'\ntools.b.like = 'a'", "like"),
        ("tools.a.checks = [{ check = 'odd' }]", "odd"),
    ] {
        let registry = load_registry(&[("zoo", text)]);
        let message = registry.invalid_profiles[0].error.to_string();
        assert!(
            message.contains("zoo.toml")
                && message.contains(cause)
                && registry.get_profile("zoo").is_none(),
            "{message}"
        );
    }
}
