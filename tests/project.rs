//! Enforces the architecture's rules on `src`, and checks that generated docs are current.

use std::{fs, path::Path, sync::LazyLock};

use crate::support::module_tree::{Module, ModuleTree};

/// The top-level modules, lowest layer first. A module imports only from lower layers.
const LAYERS: &[&[&str]] = &[
    &["model"],
    &["platform"],
    &["config"],
    &["schema", "table"],
    &["form", "result"],
    &["profile"],
    &["suggest", "flow"],
    &["mcp", "store", "demo"],
    &["engine"],
    FRONT_ENDS,
    &["main"],
];
const FRONT_ENDS: &[&str] = &["tui", "cli"];
/// The front ends reach these modules only through `engine`.
const ENGINE_BACKENDS: &[&str] = &["mcp", "store"];
/// Each library, and the only module that may use it.
const WRAPPED_LIBRARIES: &[(&str, &str)] = &[("rmcp", "mcp"), ("rusqlite", "store")];
/// Prefixes of the paths that are specific to an operating system.
const OS_PATH_PREFIXES: &[&str] = &[
    "rustix::",
    "libc::",
    "process_wrap::",
    "std::os::",
    "tokio::signal::",
];
const OS_CFG_IDENTIFIERS: &[&str] = &[
    "unix",
    "windows",
    "target_os",
    "target_family",
    "target_vendor",
];

static SOURCE_TREE: LazyLock<ModuleTree> =
    LazyLock::new(|| ModuleTree::load(&get_project_root().join("src")));

fn get_project_root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

fn find_layer_index(top_level_module: &str) -> usize {
    match LAYERS
        .iter()
        .position(|layer| layer.contains(&top_level_module))
    {
        Some(layer_index) => layer_index,
        None => panic!("module {top_level_module} is missing from LAYERS"),
    }
}

fn can_import(importer: &str, dependency: &str) -> bool {
    let bypasses_engine = FRONT_ENDS.contains(&importer) && ENGINE_BACKENDS.contains(&dependency);
    importer == dependency
        || (find_layer_index(dependency) < find_layer_index(importer) && !bypasses_engine)
}

/// Returns the top-level module that `path` enters from the crate root, if it passes the root.
fn find_top_level_module<'a>(module: &Module, path: &'a [String]) -> Option<&'a str> {
    let super_count = path
        .iter()
        .take_while(|segment| *segment == "super")
        .count();
    let segment = match path {
        [first, segment, ..] if first == "crate" => segment,
        _ if super_count == module.path.len() => path.get(super_count)?,
        _ => return None,
    };
    Some(segment)
}

fn find_layer_violations(tree: &ModuleTree) -> Vec<String> {
    let mut violations = Vec::new();
    for module in tree.iter_modules() {
        let Some(importer) = module.path.first() else {
            continue;
        };
        for path in module.iter_paths() {
            if let Some(dependency) = find_top_level_module(module, path)
                && !can_import(importer, dependency)
            {
                violations.push(format!("{} imports {dependency}", module.file));
            }
        }
    }
    violations
}

fn iter_modules_outside<'a>(
    tree: &'a ModuleTree,
    top_level_module: &'a str,
) -> impl Iterator<Item = &'a Module> {
    tree.iter_modules().filter(move |module| {
        module
            .path
            .first()
            .is_none_or(|name| name != top_level_module)
    })
}

fn find_os_dependencies(tree: &ModuleTree) -> Vec<String> {
    let mut violations = Vec::new();
    for module in iter_modules_outside(tree, "platform") {
        for path in module.iter_paths().filter(|path| path.len() > 1) {
            let path = path.join("::");
            if OS_PATH_PREFIXES
                .iter()
                .any(|prefix| format!("{path}::").starts_with(prefix))
            {
                violations.push(format!("{} uses {path}", module.file));
            }
        }
        for identifier in &module.cfg_identifiers {
            if OS_CFG_IDENTIFIERS.contains(&identifier.as_str()) {
                violations.push(format!("{} uses cfg({identifier})", module.file));
            }
        }
    }
    violations
}

#[track_caller]
fn assert_no_violations(violations: &[String]) {
    assert!(violations.is_empty(), "{}", violations.join("\n"));
}

#[test]
fn modules_import_only_from_lower_layers() {
    assert_no_violations(&find_layer_violations(&SOURCE_TREE));
}

#[test]
fn wrapped_libraries_are_used_only_by_their_module() {
    let mut violations = Vec::new();
    for (library, owner) in WRAPPED_LIBRARIES {
        for module in iter_modules_outside(&SOURCE_TREE, owner) {
            if module
                .iter_paths()
                .any(|path| path.len() > 1 && path[0] == *library)
            {
                violations.push(format!("{} uses {library}", module.file));
            }
        }
    }
    assert_no_violations(&violations);
}

#[test]
fn source_files_have_no_import_cycle() {
    assert_no_violations(&SOURCE_TREE.find_import_cycles());
}

#[test]
fn os_specific_code_is_only_in_platform() {
    assert_no_violations(&find_os_dependencies(&SOURCE_TREE));
}

#[test]
fn key_reference_matches_action_table() {
    let path = get_project_root().join("docs/keys.md");
    let expected = mcpdesk::tui::generate_key_reference();
    if std::env::var("INSTA_UPDATE").is_ok_and(|mode| mode == "always") {
        fs::write(&path, &expected).unwrap();
    }
    assert_eq!(fs::read_to_string(path).unwrap(), expected);
}

#[test]
fn layer_check_reports_grouped_inline_and_relative_paths() {
    let tree = ModuleTree::parse([
        (
            "table/mod.rs",
            "use crate::{model::{a, b}, form::Form}; fn f() { crate::engine::run() }",
        ),
        (
            "table/diff.rs",
            "use super::{super::tui::App, Table}; // crate::cli",
        ),
        (
            "tui/mod.rs",
            r#"use crate::{engine, store}; const TEXT: &str = "crate::mcp";"#,
        ),
    ]);
    assert_eq!(
        find_layer_violations(&tree),
        [
            "table/mod.rs imports form",
            "table/mod.rs imports engine",
            "table/diff.rs imports tui",
            "tui/mod.rs imports store",
        ]
    );
}

#[test]
fn cycle_check_resolves_reexports_and_renames_to_the_defining_file() {
    let tree = ModuleTree::parse([
        ("lib.rs", "pub mod a;"),
        (
            "a/mod.rs",
            "mod b; mod c; pub use self::{b::B, c::C as Renamed};",
        ),
        ("a/b.rs", "use crate::a; pub struct B(a::Renamed);"),
        ("a/c.rs", "use super::B; pub struct C(B);"),
    ]);
    assert_eq!(
        tree.find_import_cycles(),
        ["a/b.rs -[Renamed]-> a/c.rs -[B]-> a/b.rs"]
    );
}

#[test]
fn cycle_check_counts_a_reexport_only_if_the_parent_uses_it() {
    let find_cycles = |parent_body: &str| {
        let parent = format!("mod b; pub(crate) use b::B; pub struct A; {parent_body}");
        let child = "use super::A; pub struct B(A);";
        ModuleTree::parse([("a/mod.rs", parent.as_str()), ("a/b.rs", child)]).find_import_cycles()
    };
    assert_eq!(find_cycles(""), [""; 0]);
    assert_eq!(
        find_cycles("#[cfg(test)] mod tests { use super::B; }"),
        [""; 0]
    );
    assert_eq!(
        find_cycles("fn f(_: B) {}"),
        ["a/b.rs -[A]-> a/mod.rs -[B]-> a/b.rs"]
    );
}

#[test]
fn os_check_reports_paths_and_cfg_predicates_outside_platform() {
    let source = "use std::{io, os::fd::AsFd};
        #[cfg(all(test, unix))]
        fn f(text: &[u8]) { text.windows(2); rustix::process::getpid(); cfg!(windows); }";
    let tree = ModuleTree::parse([("platform/mod.rs", source), ("cli/mod.rs", source)]);
    assert_eq!(
        find_os_dependencies(&tree),
        [
            "cli/mod.rs uses std::os::fd::AsFd",
            "cli/mod.rs uses rustix::process::getpid",
            "cli/mod.rs uses cfg(unix)",
            "cli/mod.rs uses cfg(windows)",
        ]
    );
}
