//! The tools, resources and prompts of a server, and its self-description.

use std::{borrow::Cow, sync::Arc};

use serde::Deserialize;

use super::{
    json::{Json, JsonKind, JsonRef, SharedJson},
    redaction::{Confidential, Redactor},
    request::RequestKind,
    uri_template, verbs,
};

/// The side effect of calling a tool, in ascending order of risk.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Default, Deserialize)]
pub enum SideEffect {
    #[serde(rename = "read")]
    ReadOnly,
    #[serde(rename = "add")]
    Additive,
    /// Neither the server nor a profile declares it.
    #[default]
    #[serde(rename = "unknown")]
    Unknown,
    #[serde(rename = "destroy")]
    Destructive,
}

impl SideEffect {
    pub fn get_label(self) -> &'static str {
        match self {
            Self::ReadOnly => "read-only",
            Self::Additive => "writes",
            Self::Unknown => "may write",
            Self::Destructive => "destructive",
        }
    }
}

/// The `annotations` of a tool. `None` means that the server omitted the hint.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct ToolAnnotations {
    pub read_only: Option<bool>,
    pub destructive: Option<bool>,
    pub idempotent: Option<bool>,
    pub open_world: Option<bool>,
}

impl ToolAnnotations {
    fn parse(annotations: JsonRef<'_>) -> Self {
        Self {
            read_only: annotations.get_bool("readOnlyHint"),
            destructive: annotations.get_bool("destructiveHint"),
            idempotent: annotations.get_bool("idempotentHint"),
            open_world: annotations.get_bool("openWorldHint"),
        }
    }

    /// Returns whether the server sets `destructiveHint`, and does not rely on its default.
    pub fn is_explicitly_destructive(self) -> bool {
        self.destructive == Some(true) && self.read_only != Some(true)
    }

    /// Returns the side effect of a tool. Without annotations, the verb in `tool_name` decides.
    pub fn get_side_effect(self, tool_name: &str) -> SideEffect {
        match self.get_annotated_side_effect() {
            SideEffect::Unknown if verbs::has_destructive_verb(tool_name) => {
                SideEffect::Destructive
            }
            effect => effect,
        }
    }

    fn get_annotated_side_effect(self) -> SideEffect {
        // The specification gives `destructiveHint` a meaning only on a tool that is not read-only.
        match (self.read_only, self.destructive) {
            (Some(true), _) => SideEffect::ReadOnly,
            // `destructiveHint` defaults to true.
            (_, Some(true)) | (Some(false), None) => SideEffect::Destructive,
            (_, Some(false)) => SideEffect::Additive,
            (None, None) => SideEffect::Unknown,
        }
    }
}

/// One tool, resource, resource template or prompt.
#[derive(Debug, Clone)]
pub struct CatalogEntry {
    pub kind: RequestKind,
    /// The name of a tool or prompt, or the URI or URI template of a resource.
    pub name: String,
    /// The item of the server's list response.
    pub definition: SharedJson,
    /// For a prompt or a resource, this is generated from its arguments or template variables.
    pub input_schema: Option<SharedJson>,
    pub annotations: ToolAnnotations,
    /// The reason why `definition` is invalid.
    pub definition_error: Option<&'static str>,
    /// The name as the server listed it, if `name` is redacted.
    pub original_name: Option<Confidential<String>>,
}

impl CatalogEntry {
    pub fn from_definition(kind: RequestKind, definition: SharedJson) -> Self {
        let mut name = None;
        let mut input_schema = None;
        let mut annotations = ToolAnnotations::default();
        for (key, value) in definition.as_json_ref().iter_members() {
            match (kind, &*key) {
                (RequestKind::Resource, "uri" | "uriTemplate")
                | (RequestKind::Tool | RequestKind::Prompt, "name") => {
                    name = value.as_str().map(Cow::into_owned);
                }
                (RequestKind::Tool, "inputSchema") if value.get_kind() == JsonKind::Object => {
                    input_schema = Some(definition.share_value(value));
                }
                (RequestKind::Tool, "annotations") => annotations = ToolAnnotations::parse(value),
                _ => {}
            }
        }
        if kind != RequestKind::Tool {
            annotations.read_only = Some(true);
            input_schema = Some(build_string_arguments_schema(definition.as_json_ref()));
        }
        let definition_error = match (&name, &input_schema) {
            (None, _) => Some("the server listed it without a name"),
            (_, None) => Some("the server listed it without an input schema"),
            _ => None,
        };
        Self {
            kind,
            name: name.unwrap_or_else(|| "(no name)".into()),
            definition,
            input_schema,
            annotations,
            definition_error,
            original_name: None,
        }
    }

    #[must_use]
    pub fn into_redacted(self, redactor: &Redactor) -> Self {
        match redactor.redact_document(&self.definition) {
            Some(definition) => Self {
                original_name: Some(Confidential(self.name)),
                ..Self::from_definition(self.kind, definition)
            },
            None => self,
        }
    }

    /// Returns the description, or else the title, or else the display name of a resource.
    pub fn get_description(&self) -> String {
        let definition = self.definition.as_json_ref();
        definition
            .get_string("description")
            .or_else(|| definition.get_string("title"))
            .or_else(|| {
                definition
                    .get_string("name")
                    .filter(|name| *name != self.name)
            })
            .unwrap_or_default()
    }

    pub fn get_output_schema(&self) -> Option<SharedJson> {
        self.definition
            .get("outputSchema")
            .filter(|schema| schema.as_json_ref().get_kind() == JsonKind::Object)
    }

    /// Returns the schema of the top-level argument `name`.
    pub fn get_argument_schema(&self, name: &str) -> Option<SharedJson> {
        self.input_schema.as_ref()?.get("properties")?.get(name)
    }

    pub fn get_argument_names(&self) -> Vec<String> {
        self.get_schema_keyword("properties")
            .into_iter()
            .flat_map(JsonRef::iter_members)
            .map(|(name, _)| name.into_owned())
            .collect()
    }

    pub fn get_required_arguments(&self) -> Vec<String> {
        self.get_schema_keyword("required")
            .into_iter()
            .flat_map(JsonRef::iter_items)
            .map(|name| name.to_text().into_owned())
            .collect()
    }

    fn get_schema_keyword(&self, keyword: &str) -> Option<JsonRef<'_>> {
        self.input_schema.as_ref()?.as_json_ref().get(keyword)
    }
}

/// An argument of a prompt, or a variable of a URI template.
struct StringArgument {
    name: String,
    description: Option<String>,
    is_required: bool,
}

fn list_string_arguments(definition: JsonRef<'_>) -> Vec<StringArgument> {
    let mut arguments = Vec::new();
    if let Some(prompt_arguments) = definition.get("arguments") {
        arguments.extend(
            prompt_arguments
                .iter_items()
                .map(|argument| StringArgument {
                    name: argument.get_string("name").unwrap_or_default(),
                    description: argument.get_string("description"),
                    is_required: argument.get_bool("required") == Some(true),
                }),
        );
    }
    if let Some(template) = definition.get_string("uriTemplate") {
        let variables = uri_template::list_variables(&template);
        arguments.extend(variables.iter().map(|variable| StringArgument {
            name: variable.name.to_owned(),
            description: None,
            is_required: variable.is_required,
        }));
    }
    arguments
}

/// Builds the input schema of a prompt or a resource.
fn build_string_arguments_schema(definition: JsonRef<'_>) -> SharedJson {
    let mut properties = Json::default();
    let mut required_names = Vec::new();
    for argument in list_string_arguments(definition) {
        let mut property = Json::from_members([("type", "string".into())]);
        if let Some(description) = argument.description {
            property.set("description", description.into());
        }
        properties.set(&argument.name, property);
        if argument.is_required {
            required_names.push(Json::String(argument.name));
        }
    }
    let schema = Json::from_members([
        ("type", "object".into()),
        ("properties", properties),
        ("required", Json::Array(required_names)),
    ]);
    schema.to_shared()
}

/// The result of the handshake with a server.
#[derive(Debug, Clone, Default)]
pub struct ServerInfo {
    pub name: String,
    pub version: String,
    pub protocol_version: String,
    pub instructions: Option<String>,
    pub capabilities: Json,
    /// The granted OAuth scopes, if the user is signed in.
    pub scopes: Vec<String>,
}

impl ServerInfo {
    pub fn has_capability(&self, capability: &str) -> bool {
        self.capabilities.get(capability).is_some()
    }

    /// Returns whether `flag` is true in `capability`, such as `listChanged` in `tools`.
    pub fn has_capability_flag(&self, capability: &str, flag: &str) -> bool {
        self.capabilities.get_path([capability, flag]) == Some(&Json::Bool(true))
    }
}

#[derive(Debug, Clone, Default)]
pub struct Catalog {
    entries_by_kind: [Arc<[CatalogEntry]>; RequestKind::ALL.len()],
}

impl Catalog {
    pub fn get_entries(&self, kind: RequestKind) -> &Arc<[CatalogEntry]> {
        &self.entries_by_kind[kind as usize]
    }

    pub fn set_entries(&mut self, kind: RequestKind, entries: Vec<CatalogEntry>) {
        self.entries_by_kind[kind as usize] = entries.into();
    }

    pub fn find_entry(&self, kind: RequestKind, name: &str) -> Option<&CatalogEntry> {
        self.get_entries(kind)
            .iter()
            .find(|entry| entry.name == name)
    }

    /// Returns the name to send for the entry that is displayed as `name`.
    pub fn get_original_name<'a>(&'a self, kind: RequestKind, name: &'a str) -> &'a str {
        self.find_entry(kind, name)
            .and_then(|entry| entry.original_name.as_ref())
            .map_or(name, |original| &original.0)
    }

    pub fn get_tools(&self) -> &[CatalogEntry] {
        self.get_entries(RequestKind::Tool)
    }

    pub fn find_tool(&self, name: &str) -> Option<&CatalogEntry> {
        self.find_entry(RequestKind::Tool, name)
    }
}
