//! Resolves paths to the files that define them, and finds import cycles.

use std::{
    collections::{BTreeMap, BTreeSet, VecDeque},
    fs,
    path::Path,
};

use super::parser::{Module, RustPath, parse_file};
use crate::support::files::list_files;

/// For each file, the files that it depends on, each with one of the paths that cause this.
type DependencyGraph<'a> = BTreeMap<&'a str, BTreeMap<&'a str, &'a RustPath>>;

pub(crate) struct ModuleTree {
    modules: BTreeMap<RustPath, Module>,
}

#[derive(Clone, Copy)]
enum Resolution<'a> {
    Module(&'a Module),
    /// An item, with the module that defines it.
    Item(&'a Module),
}

impl ModuleTree {
    pub(crate) fn load(source_directory: &Path) -> Self {
        let mut sources = Vec::new();
        for path in list_files(source_directory) {
            if path.extension().is_some_and(|extension| extension == "rs") {
                let file = path
                    .strip_prefix(source_directory)
                    .unwrap()
                    .display()
                    .to_string();
                sources.push((file, fs::read_to_string(&path).unwrap()));
            }
        }
        Self::parse(
            sources
                .iter()
                .map(|(file, source)| (file.as_str(), source.as_str())),
        )
    }

    /// Parses pairs of a relative file path and its source text.
    pub(crate) fn parse<'a>(sources: impl IntoIterator<Item = (&'a str, &'a str)>) -> Self {
        let modules = sources
            .into_iter()
            .flat_map(|(file, source)| parse_file(file, source));
        Self {
            modules: modules
                .map(|module| (module.path.clone(), module))
                .collect(),
        }
    }

    pub(crate) fn iter_modules(&self) -> impl Iterator<Item = &Module> {
        self.modules.values()
    }

    /// Describes the shortest cycle through each file, as `a.rs -[Item]-> b.rs -[Item]-> a.rs`.
    ///
    /// A file depends on the file that defines an item that it uses, whichever re-exports lie
    /// between them. A re-export alone is no dependency, and neither is a use in unit tests.
    pub(crate) fn find_import_cycles(&self) -> Vec<String> {
        let graph = self.build_dependency_graph();
        let mut cycles = BTreeSet::new();
        for file in graph.keys() {
            if let Some(mut cycle) = find_shortest_cycle(&graph, file) {
                // The same cycle is found from each of its files.
                let first_index = (0..cycle.len()).min_by_key(|&index| cycle[index]).unwrap();
                cycle.rotate_left(first_index);
                cycles.insert(cycle);
            }
        }
        cycles
            .iter()
            .map(|cycle| format_cycle(&graph, cycle))
            .collect()
    }

    fn build_dependency_graph(&self) -> DependencyGraph<'_> {
        let mut graph = DependencyGraph::new();
        for module in self
            .iter_modules()
            .filter(|module| !module.is_test_module())
        {
            let dependencies = graph.entry(&module.file).or_default();
            for (definer, path) in self.list_dependencies(module) {
                if definer.file != module.file {
                    dependencies.entry(&definer.file).or_insert(path);
                }
            }
        }
        graph
    }

    /// Returns each path that `module` uses, with the module that defines it.
    fn list_dependencies<'a>(&'a self, module: &'a Module) -> Vec<(&'a Module, &'a RustPath)> {
        let mut dependencies = Vec::new();
        for import in &module.imports {
            match self.resolve_path(module, &import.path) {
                Some(Resolution::Item(definer)) if !import.is_reexport => {
                    dependencies.push((definer, &import.path));
                }
                // A glob import counts as a use of the whole module.
                Some(Resolution::Module(definer)) if import.name == "*" => {
                    dependencies.push((definer, &import.path));
                }
                _ => {}
            }
        }
        for path in &module.body_paths {
            if let Some(Resolution::Item(definer)) = self.resolve_path(module, path) {
                dependencies.push((definer, path));
            }
        }
        dependencies
    }

    /// Returns `None` for a path into another crate. A local name resolves to `module` itself.
    fn resolve_path<'a>(&'a self, module: &'a Module, path: &[String]) -> Option<Resolution<'a>> {
        let Some((segment, remaining_segments)) = path.split_first() else {
            return Some(Resolution::Module(module));
        };
        let resolution = match segment.as_str() {
            "crate" => Resolution::Module(self.modules.get(&RustPath::new())?),
            "super" => Resolution::Module(self.modules.get(module.path.split_last()?.1)?),
            "self" => Resolution::Module(module),
            _ => self.resolve_name(module, segment, remaining_segments)?,
        };
        match resolution {
            Resolution::Module(next_module) => self.resolve_path(next_module, remaining_segments),
            Resolution::Item(_) => Some(resolution),
        }
    }

    fn resolve_name<'a>(
        &'a self,
        module: &'a Module,
        name: &str,
        remaining_segments: &[String],
    ) -> Option<Resolution<'a>> {
        let child = self
            .modules
            .get(&[module.path.as_slice(), &[name.to_owned()]].concat());
        let import = module.imports.iter().find(|import| import.name == name);
        match (child, import) {
            // A function may have the name of its module. Only the module has further segments.
            (Some(child), _) if import.is_none() || !remaining_segments.is_empty() => {
                Some(Resolution::Module(child))
            }
            // In `use regex::regex`, the first segment is a crate and not the import itself.
            (None, Some(import)) if import.path[0] == name => None,
            (_, Some(import)) => self.resolve_path(module, &import.path),
            (_, None) => Some(Resolution::Item(module)),
        }
    }
}

/// Searches breadth-first, and returns the cycle's files beginning with `start_file`.
fn find_shortest_cycle<'a>(
    graph: &DependencyGraph<'a>,
    start_file: &'a str,
) -> Option<Vec<&'a str>> {
    let mut visited_files = BTreeSet::new();
    let mut routes = VecDeque::from([vec![start_file]]);
    while let Some(route) = routes.pop_front() {
        let dependencies = graph
            .get(route.last()?)
            .into_iter()
            .flat_map(BTreeMap::keys);
        for &dependency in dependencies {
            if dependency == start_file {
                return Some(route);
            }
            if visited_files.insert(dependency) {
                routes.push_back([route.as_slice(), &[dependency]].concat());
            }
        }
    }
    None
}

fn format_cycle(graph: &DependencyGraph<'_>, cycle: &[&str]) -> String {
    let mut parts = vec![cycle[0].to_owned()];
    for (index, file) in cycle.iter().enumerate() {
        let next_file = cycle[(index + 1) % cycle.len()];
        let item = graph[file][next_file].last().unwrap();
        parts.push(format!("-[{item}]-> {next_file}"));
    }
    parts.join(" ")
}
