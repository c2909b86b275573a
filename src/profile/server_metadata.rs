//! What is known about a server before a call, and how its results are parsed.

use std::{
    collections::BTreeMap,
    sync::{Arc, LazyLock},
};

use super::{
    error::ProfileError,
    paging_state::PagingState,
    rules::{Profile, ToolRules},
    template::TemplateContext,
    validator_cache::{SchemaRole, ValidatorCache},
};
use crate::{
    model::{
        Catalog, CatalogEntry, Json, JsonRef, Request, RequestKind, SharedJson, SideEffect,
        ToolAnnotations,
        redaction::{REDACTED, find_placeholders},
        result_path,
    },
    result::{ContentKind, Page, ParseOptions},
    schema::{FieldSpec, FieldType, Schema, ValidationIssue, coerce_value},
    table::Table,
};

/// A server's catalog, with its profile if one applies.
#[derive(Debug, Clone, Default)]
pub struct ServerMetadata {
    pub catalog: Catalog,
    pub profile: Option<Arc<Profile>>,
    /// The error in a profile that may apply to this server. Its rules are missing, so no write is
    /// sent without confirmation.
    pub profile_error: Option<Arc<ProfileError>>,
    pub validators: ValidatorCache,
}

impl ServerMetadata {
    pub fn find_entry(&self, request: &Request) -> Option<&CatalogEntry> {
        self.catalog.find_entry(request.kind, &request.name)
    }

    /// Returns the profile's rules for a tool, or empty rules for anything that it does not name.
    pub fn get_rules(&self, kind: RequestKind, name: &str) -> &ToolRules {
        static DEFAULT_RULES: LazyLock<ToolRules> = LazyLock::new(ToolRules::default);
        self.find_tool_rules(name)
            .filter(|_| kind == RequestKind::Tool)
            .unwrap_or(&DEFAULT_RULES)
    }

    pub(super) fn find_tool_rules(&self, tool: &str) -> Option<&ToolRules> {
        self.profile.as_ref()?.tools.get(tool)
    }

    /// Returns the side effect of `entry` with default arguments.
    pub fn get_side_effect(&self, entry: &CatalogEntry) -> SideEffect {
        self.resolve_side_effect(entry.kind, &entry.name, entry.annotations)
    }

    /// Returns the side effect of `request`, which an argument such as `save=true` may raise.
    pub fn get_request_side_effect(&self, request: &Request) -> SideEffect {
        let annotations = self
            .find_entry(request)
            .map_or_default(|entry| entry.annotations);
        let rules = self.get_rules(request.kind, &request.name);
        match self.resolve_side_effect(request.kind, &request.name, annotations) {
            SideEffect::ReadOnly if rules.is_write_enabled(&request.arguments) => {
                SideEffect::Additive
            }
            side_effect => side_effect,
        }
    }

    /// A profile never lowers the server's explicit destructive hint.
    fn resolve_side_effect(
        &self,
        kind: RequestKind,
        name: &str,
        annotations: ToolAnnotations,
    ) -> SideEffect {
        if kind != RequestKind::Tool {
            return SideEffect::ReadOnly;
        }
        match self.get_rules(kind, name).side_effect {
            Some(side_effect) if !annotations.is_explicitly_destructive() => side_effect,
            _ => annotations.get_side_effect(name),
        }
    }

    /// Returns the live schema, with the item schemas that the profile copies from other tools.
    pub fn get_input_schema(&self, entry: &CatalogEntry) -> Option<SharedJson> {
        let live_schema = entry.input_schema.as_ref()?;
        let sources = &self.get_rules(entry.kind, &entry.name).item_schema_sources;
        if sources.is_empty() {
            return Some(live_schema.clone());
        }
        let mut schema = Json::from(live_schema.as_json_ref());
        for (argument, source_tool) in sources {
            if let Some(item_schema) = self.find_item_schema(source_tool, argument)
                && let Some(properties) = schema.get_child_mut("properties")
                && let Some(list_schema) = properties.get_child_mut(argument)
                && list_schema.get("items").is_none()
            {
                list_schema.set("items", item_schema.as_json_ref().into());
            }
        }
        Some(schema.to_shared())
    }

    fn find_item_schema(&self, tool: &str, argument: &str) -> Option<SharedJson> {
        let tool = self.catalog.find_tool(tool)?;
        tool.get_argument_schema(argument)?.get("items")
    }

    pub fn get_arguments_schema(&self, request: &Request) -> Schema {
        let schema = self
            .find_entry(request)
            .and_then(|entry| self.get_input_schema(entry));
        Schema::from_arguments_schema(schema.as_ref())
    }

    /// Returns the spec of the object that holds the arguments of `request`.
    pub(super) fn get_arguments_spec(&self, request: &Request) -> FieldSpec {
        FieldSpec::from_schema(&self.get_arguments_schema(request))
    }

    /// Returns `request` with the argument `name` set to `value`, coerced to the schema's type.
    pub(super) fn with_argument(&self, request: &Request, name: &str, value: Json) -> Request {
        let schema = self.get_arguments_spec(request).get_child_schema(name);
        let value = coerce_value(&FieldSpec::from_schema(&schema), &value).unwrap_or(value);
        let mut request = request.clone();
        request.arguments.set(name, value);
        request
    }

    /// Returns the profile's defaults, except those for arguments that the live schema lacks.
    pub fn get_default_arguments<'a>(
        &'a self,
        entry: &'a CatalogEntry,
    ) -> impl Iterator<Item = (&'a String, &'a Json)> {
        self.get_rules(entry.kind, &entry.name)
            .defaults
            .iter()
            .filter(|(name, _)| entry.get_argument_schema(name).is_some())
    }

    /// Coerces the resolved values in `arguments`, which are those of `request` with each `$from`
    /// reference resolved, to the schema's types.
    pub fn prepare_arguments(&self, request: &Request, mut arguments: Json) -> Json {
        let spec = self.get_arguments_spec(request);
        self.coerce_references(&spec, &request.arguments, "", &mut arguments);
        arguments
    }

    /// Coerces the parts of `value` where `unresolved` has a reference. Literals are not changed.
    fn coerce_references(&self, spec: &FieldSpec, unresolved: &Json, name: &str, value: &mut Json) {
        if unresolved.get("$from").is_some() {
            if let Some(coerced) = self.coerce_cell(spec, name, value) {
                *value = coerced;
            }
            return;
        }
        let coerce_child = |segment: &str, child: &mut Json| {
            if let Some(unresolved_child) = unresolved.get_path([segment]) {
                let child_spec = FieldSpec::from_schema(&spec.get_child_schema(segment));
                self.coerce_references(&child_spec, unresolved_child, segment, child);
            }
        };
        match value {
            Json::Object(members) => {
                for (key, member) in members {
                    coerce_child(key, member);
                }
            }
            Json::Array(items) => {
                for (index, item) in items.iter_mut().enumerate() {
                    coerce_child(&index.to_string(), item);
                }
            }
            _ => {}
        }
    }

    /// Coerces a cell of `column` to the type of `spec`. A coded value becomes its name, if that is
    /// valid and the type is not a number.
    pub(crate) fn coerce_cell(&self, spec: &FieldSpec, column: &str, value: &Json) -> Option<Json> {
        if !matches!(spec.field_type, FieldType::Number { .. })
            && let Some(name) = self.get_value_name(column, &value.to_text())
            && let Some(coerced) = coerce_value(spec, &name.into())
        {
            return Some(coerced);
        }
        coerce_value(spec, value)
    }

    /// Returns the argument that gets a generated idempotency key.
    pub fn get_idempotency_argument(&self, entry: &CatalogEntry) -> Option<&str> {
        self.get_rules(entry.kind, &entry.name)
            .idempotency_argument
            .as_deref()
            .filter(|name| entry.get_argument_schema(name).is_some())
    }

    /// Checks `arguments` against the schema and the profile. `previous_tables` are newest first.
    pub fn validate_arguments(
        &self,
        entry: &CatalogEntry,
        arguments: &Json,
        previous_tables: &[&Table],
    ) -> Vec<ValidationIssue> {
        let mut issues = self
            .validators
            .get_validator(entry, SchemaRole::Input, || self.get_input_schema(entry))
            .map_or_default(|validator| validator.validate(arguments).into_issues());
        // A missing idempotency key is generated when the request is sent.
        if let Some(name) = self.get_idempotency_argument(entry)
            && arguments.get(name).is_none()
        {
            issues.retain(|issue| issue.path != [name]);
        }
        for check in &self.get_rules(entry.kind, &entry.name).checks {
            issues.extend(check.find_issue(entry, arguments, previous_tables));
        }
        for path in find_placeholders(arguments) {
            let message = format!(
                "contains {REDACTED}, the placeholder of a redacted credential, instead of its value"
            );
            issues.push(ValidationIssue::new(&path, &message));
        }
        issues
    }

    /// Returns the first violation of the tool's output schema in the structured content of `page`.
    pub fn find_output_issue(&self, request: &Request, page: &Page) -> Option<ValidationIssue> {
        let entry = self.find_entry(request)?;
        let content = page.get_structured_content()?;
        self.validators
            .get_validator(entry, SchemaRole::Output, || entry.get_output_schema())?
            .find_output_issue(content)
    }

    /// Returns the profile's warning for the confirmation of `request`.
    pub fn format_warning(&self, request: &Request) -> Option<String> {
        let rules = self.get_rules(request.kind, &request.name);
        rules.warning.as_ref()?.render(TemplateContext {
            arguments: &request.arguments,
            page: None,
            rows: &[],
        })
    }

    /// Returns the names of a column's coded values, such as `high` for a priority of 50.
    pub fn get_value_names(&self, column: &str) -> Option<&BTreeMap<String, String>> {
        let last_segment = result_path::get_last_segment(column);
        self.profile.as_ref()?.value_names.get(last_segment)
    }

    pub fn get_value_name(&self, column: &str, value: &str) -> Option<&str> {
        self.get_value_names(column)?.get(value).map(String::as_str)
    }

    /// Parses a result of the call that `initial_request` started. `paging` makes a later page
    /// parse like the first.
    pub fn parse_result(
        &self,
        initial_request: &Request,
        result: SharedJson,
        paging: &PagingState,
    ) -> Page {
        let rules = self.get_rules(initial_request.kind, &initial_request.name);
        let options = ParseOptions {
            content_kind: rules.content_kind,
            format: paging.format.or(rules.text_format),
            tool_name: &initial_request.name,
            layout: paging.layout.as_deref(),
        };
        let mut page = Page::parse(result, &options);
        if page.is_error || paging.format.is_some() {
            return page;
        }
        let has_json_rows = page.content_kind == ContentKind::Table && page.data.is_some();
        if !has_json_rows
            && let Some(rule) = &rules.grouped_text
            && let Some(grouped) = rule.parse_rows(&page.to_text())
        {
            page.set_rows(grouped.rows, grouped.surrounding_text);
        }
        if let Some(path) = &rules.text_path
            && let Some(text) = page.get_path(path).and_then(JsonRef::as_str)
        {
            page.text_override = Some(text.into_owned());
            page.content_kind = rules.content_kind.unwrap_or(ContentKind::Markdown);
        }
        page
    }
}
