//! Loads a mock service's tool definitions, and validates arguments against their input schemas.

use std::sync::OnceLock;

use jsonschema::Validator;
use serde_json::Value;

use super::tool::{JsonFields, MockToolResult, build_violation, require_rule};

pub(crate) struct MockCatalog {
    tools: Vec<MockTool>,
}

struct MockTool {
    definition: Value,
    /// Compiled on the first call, because most tests call few tools.
    validator: OnceLock<Validator>,
}

impl MockCatalog {
    /// Parses `{"fragments": {…}, "tools": […]}`, where the string `"@name"` refers to a fragment.
    /// Fragments are inlined instead of using `$ref`, because the real servers publish flat schemas.
    pub(crate) fn parse(source: &str) -> Self {
        let file: Value = serde_json::from_str(source).expect("the tool definitions are JSON");
        let tools = file.get_list("tools").iter().map(|definition| MockTool {
            definition: inline_fragments(definition, &file["fragments"]),
            validator: OnceLock::new(),
        });
        Self {
            tools: tools.collect(),
        }
    }

    pub(crate) fn iter_definitions(&self) -> impl Iterator<Item = &Value> {
        self.tools.iter().map(|tool| &tool.definition)
    }

    /// Rejects an unknown tool, arguments that violate its schema, and undeclared arguments.
    pub(crate) fn validate_arguments(
        &self,
        tool_name: &str,
        arguments: &Value,
    ) -> MockToolResult<()> {
        let Some(tool) = self
            .tools
            .iter()
            .find(|tool| tool.definition["name"] == tool_name)
        else {
            return Err(build_violation("There is no such tool."));
        };
        let schema = &tool.definition["inputSchema"];
        let validator = tool
            .validator
            .get_or_init(|| jsonschema::validator_for(schema).expect("the input schema is valid"));
        let mut errors: Vec<String> = validator
            .iter_errors(arguments)
            .map(|error| format!("{error} (at '{}')", error.instance_path()))
            .collect();
        for name in arguments.get_field_names() {
            if !schema["properties"].has_field(name) {
                errors.push(format!("{name} is not an argument of this tool"));
            }
        }
        require_rule(
            errors.is_empty(),
            &format!("Invalid arguments: {}", errors.join("; ")),
        )
    }
}

fn inline_fragments(value: &Value, fragments: &Value) -> Value {
    match value {
        Value::String(text) if let Some(name) = text.strip_prefix('@') => {
            assert!(fragments.has_field(name), "fragment {name} is not defined");
            inline_fragments(&fragments[name], fragments)
        }
        Value::Object(members) => members
            .iter()
            .map(|(key, member)| (key.clone(), inline_fragments(member, fragments)))
            .collect(),
        _ => value.clone(),
    }
}
