//! Loads the built-in profiles and the user's, and finds the one that applies to a server.

use std::{
    collections::BTreeMap,
    path::Path,
    sync::{Arc, OnceLock},
};

use serde::{Deserialize, de::DeserializeOwned};
use toml::{Table, Value};

use super::{error::ProfileError, rules::Profile};
use crate::{
    config::{
        Environment, ServerEntry, ServerSettings, ServerSource, parse_toml, read_optional_file,
    },
    model::Catalog,
};

/// The name and text of each file in `assets/profiles`.
const BUILT_IN_PROFILES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/profiles.rs"));

#[derive(Debug, Deserialize)]
struct ProfileFile {
    #[serde(rename = "matches", default)]
    matching_tools: Vec<String>,
    #[serde(rename = "server")]
    server: Option<ServerSettings>,
    #[serde(flatten)]
    rules: Table,
}

/// A profile that is parsed on demand, so that startup does not pay for those that do not apply.
#[derive(Debug)]
struct LazyProfile {
    matching_tools: Vec<String>,
    is_user_defined: bool,
    file: OnceLock<ProfileFile>,
    profile: OnceLock<Option<Arc<Profile>>>,
}

impl LazyProfile {
    /// Parses only `matches`, which is a built-in profile's first key and ends on its own line.
    fn from_built_in(name: &str, text: &str) -> Self {
        let header = text.split_inclusive("\n]\n").next().unwrap_or(text);
        let file: ProfileFile = parse_toml(header, name).expect("built-in profiles are valid");
        Self {
            matching_tools: file.matching_tools,
            is_user_defined: false,
            file: OnceLock::new(),
            profile: OnceLock::new(),
        }
    }

    /// Reads a user's file and merges it into the built-in profile of the same name, if any. It is
    /// parsed completely, so that its errors are reported at startup.
    fn load(name: &str, path: &Path, display_path: &str) -> Result<Self, ProfileError> {
        let text = read_optional_file(path)?.unwrap_or_default();
        let mut table: Table = parse_built_in(name).unwrap_or_default();
        merge_tables(&mut table, parse_toml(&text, display_path)?);
        let file: ProfileFile = table
            .try_into()
            .map_err(|error| ProfileError::from_toml_error(display_path, error))?;
        let profile = parse_rules(name, &file.rules, display_path)?;
        Ok(Self {
            matching_tools: file.matching_tools.clone(),
            is_user_defined: true,
            file: file.into(),
            profile: Some(Arc::new(profile)).into(),
        })
    }

    fn matches_catalog(&self, catalog: &Catalog) -> bool {
        let mut tool_names = self.matching_tools.iter();
        tool_names.any(|name| catalog.find_tool(name).is_some())
    }
}

/// A user's profile that cannot be loaded.
#[derive(Debug)]
pub struct InvalidProfile {
    pub error: Arc<ProfileError>,
    /// The tools whose presence may make it apply. `None` if the file cannot be read.
    tool_names: Option<Vec<String>>,
}

impl InvalidProfile {
    fn new(name: &str, path: &Path, error: ProfileError) -> Self {
        let text = read_optional_file(path).ok().flatten();
        Self {
            error: Arc::new(error),
            tool_names: text.map(|text| find_possible_tool_names(name, &text)),
        }
    }

    fn may_apply_to(&self, catalog: &Catalog) -> bool {
        let Some(tool_names) = &self.tool_names else {
            return true;
        };
        let mut tools = catalog.get_tools().iter();
        tools.any(|tool| tool_names.contains(&tool.name))
    }
}

/// Returns `matches` of an invalid file. If that cannot be parsed, any word may be a tool name.
fn find_possible_tool_names(profile_name: &str, text: &str) -> Vec<String> {
    if let Ok(mut table) = text.parse::<Table>()
        && let Some(Ok(tool_names)) = table.remove("matches").map(Value::try_into)
    {
        return tool_names;
    }
    let words =
        text.split(|character: char| !character.is_alphanumeric() && !"_-".contains(character));
    let quoted_strings = text.split(['"', '\'']);
    let built_in_names =
        parse_built_in::<ProfileFile>(profile_name).map_or_default(|file| file.matching_tools);
    words
        .chain(quoted_strings)
        .map(String::from)
        .chain(built_in_names)
        .collect()
}

/// All profiles, by name.
#[derive(Debug, Default)]
pub struct ProfileRegistry {
    profiles: BTreeMap<String, LazyProfile>,
    pub invalid_profiles: Vec<InvalidProfile>,
}

impl ProfileRegistry {
    pub fn load(environment: &Environment) -> Self {
        let mut registry = Self::default();
        for &(name, text) in BUILT_IN_PROFILES {
            let profile = LazyProfile::from_built_in(name, text);
            registry.profiles.insert(name.to_owned(), profile);
        }
        let directory = environment.get_config_directory().join("profiles");
        let Ok(entries) = std::fs::read_dir(directory) else {
            return registry;
        };
        for path in entries.flatten().map(|entry| entry.path()) {
            if path
                .extension()
                .is_some_and(|extension| extension == "toml")
            {
                registry.add_user_profile(&path, &environment.format_path(&path));
            }
        }
        registry
    }

    fn add_user_profile(&mut self, path: &Path, display_path: &str) {
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        match LazyProfile::load(&name, path, display_path) {
            Ok(profile) => {
                self.profiles.insert(name.into_owned(), profile);
            }
            Err(error) => {
                let profile = InvalidProfile::new(&name, path, error);
                self.invalid_profiles.push(profile);
            }
        }
    }

    fn get_profile_file(&self, name: &str) -> Option<&ProfileFile> {
        let parse_file = || parse_built_in(name).expect("only built-in profiles are lazy");
        Some(self.profiles.get(name)?.file.get_or_init(parse_file))
    }

    /// Returns the servers that profiles define.
    pub fn get_server_entries(&self) -> Vec<ServerEntry> {
        let build_entry = |name: &String| {
            Some(ServerEntry {
                name: name.clone(),
                source: ServerSource::BuiltIn,
                settings: Ok(self.get_profile_file(name)?.server.clone()?),
            })
        };
        self.profiles.keys().filter_map(build_entry).collect()
    }

    pub fn get_profile(&self, name: &str) -> Option<Arc<Profile>> {
        let parse_profile = || {
            let rules = &self.get_profile_file(name)?.rules;
            parse_rules(name, rules, name).ok().map(Arc::new)
        };
        let lazy_profile = self.profiles.get(name)?;
        lazy_profile.profile.get_or_init(parse_profile).clone()
    }

    /// Returns the error of an invalid profile that may apply to a server with this catalog.
    pub fn find_error(&self, catalog: &Catalog) -> Option<Arc<ProfileError>> {
        self.invalid_profiles
            .iter()
            .find(|profile| profile.may_apply_to(catalog))
            .map(|profile| profile.error.clone())
    }

    /// Returns the profile whose `matches` has one of the catalog's tools. The user's take priority.
    pub fn find_matching_profile(&self, catalog: &Catalog) -> Option<Arc<Profile>> {
        let (name, _) = self
            .profiles
            .iter()
            .filter(|(_, profile)| profile.matches_catalog(catalog))
            .min_by_key(|(_, profile)| !profile.is_user_defined)?;
        self.get_profile(name)
    }
}

fn parse_built_in<T: DeserializeOwned>(name: &str) -> Option<T> {
    let (_, text) = BUILT_IN_PROFILES
        .iter()
        .find(|(built_in_name, _)| *built_in_name == name)?;
    Some(parse_toml(text, name).expect("built-in profiles are valid"))
}

/// Merges nested tables recursively. Any other value of `overrides` replaces the one in `base`.
fn merge_tables(base: &mut Table, overrides: Table) {
    for (key, value) in overrides {
        match (base.get_mut(&key), value) {
            (Some(Value::Table(nested_base)), Value::Table(nested_overrides)) => {
                merge_tables(nested_base, nested_overrides);
            }
            (_, value) => {
                base.insert(key, value);
            }
        }
    }
}

fn parse_rules(name: &str, rules: &Table, display_path: &str) -> Result<Profile, ProfileError> {
    let mut resolved_rules = rules.clone();
    if let Some(Value::Table(tools)) = resolved_rules.get_mut("tools") {
        resolve_base_tools(tools, &rules["tools"], display_path)?;
    }
    let mut profile: Profile = resolved_rules
        .try_into()
        .map_err(|error| ProfileError::from_toml_error(display_path, error))?;
    name.clone_into(&mut profile.name);
    Ok(profile)
}

/// Replaces each `like` key in `tools` with the rules of the tool that it names.
fn resolve_base_tools(
    tools: &mut Table,
    unresolved_tools: &Value,
    display_path: &str,
) -> Result<(), ProfileError> {
    for (tool_name, rules) in tools {
        let Value::Table(rules) = rules else {
            continue;
        };
        let Some(base_name) = rules.remove("like") else {
            continue;
        };
        let mut base_rules = base_name
            .as_str()
            .and_then(|base_name| unresolved_tools.get(base_name)?.as_table())
            .filter(|base_rules| !base_rules.contains_key("like"))
            .cloned()
            .ok_or_else(|| ProfileError::InvalidBaseTool {
                path: display_path.to_owned(),
                tool: tool_name.clone(),
                value: base_name.to_string(),
            })?;
        merge_tables(&mut base_rules, std::mem::take(rules));
        *rules = base_rules;
    }
    Ok(())
}
