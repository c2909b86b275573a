//! The flow file format, and its validation.

use serde::Deserialize;

use super::{
    error::{FlowError, PageLimitError, StepError},
    expectation::Expectations,
    reference::{find_variables, validate_references},
};
use crate::{
    config::parse_toml,
    model::{Json, Request, RequestKind, result_path::ResultPath},
};

pub(super) const FORMAT_VERSION: u32 = 1;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Flow {
    #[serde(default, rename = "version")]
    _version: u32,
    /// A server name, a URL or a command line.
    #[serde(rename = "server")]
    pub server: Option<String>,
    #[serde(rename = "steps")]
    pub steps: Vec<FlowStep>,
}

impl Flow {
    /// Parses a flow, and checks that every reference names an earlier step.
    pub fn parse(text: &str, location: &str) -> Result<Self, FlowError> {
        // A newer format may have keys that this version rejects, so `version` is checked first.
        let table: toml::Table = parse_toml(text, location)?;
        if let Some(version) = table.get("version").and_then(toml::Value::as_integer)
            && version > i64::from(FORMAT_VERSION)
        {
            return Err(FlowError::UnsupportedVersion {
                location: location.to_owned(),
                version,
            });
        }
        let flow: Self = parse_toml(text, location)?;
        if flow.steps.is_empty() {
            return Err(FlowError::NoSteps {
                location: location.to_owned(),
            });
        }
        let mut previous_names = Vec::new();
        for (index, step) in flow.steps.iter().enumerate() {
            step.validate_definition(&previous_names)
                .map_err(|source| FlowError::InvalidStep {
                    location: location.to_owned(),
                    step_number: index + 1,
                    source,
                })?;
            previous_names.push(step.get_name());
        }
        Ok(flow)
    }

    /// Returns the environment variables that the steps' arguments refer to.
    pub fn get_argument_variables(&self) -> Vec<&str> {
        self.steps
            .iter()
            .flat_map(|step| find_variables(&step.arguments))
            .collect()
    }

    /// Returns the environment variables that arguments and expectations refer to.
    pub fn get_required_variables(&self) -> Vec<&str> {
        let mut variables = self.get_argument_variables();
        for step in &self.steps {
            variables.extend(step.expectations.values.values().flat_map(find_variables));
        }
        variables
    }
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FlowStep {
    #[serde(rename = "name")]
    name: Option<String>,
    #[serde(rename = "tool")]
    tool: Option<String>,
    #[serde(rename = "resource")]
    resource: Option<String>,
    #[serde(rename = "prompt")]
    prompt: Option<String>,
    #[serde(rename = "arguments", default)]
    pub arguments: Json,
    #[serde(rename = "pages", default)]
    pub page_limit: PageLimit,
    #[serde(rename = "expect", default)]
    pub expectations: Expectations,
}

impl FlowStep {
    /// Returns the step's request, with its references unresolved.
    pub fn to_request(&self) -> Request {
        let (kind, name) = self
            .iter_targets()
            .next()
            .expect("Flow::parse checks that a step has a target");
        Request {
            kind,
            name: name.clone(),
            arguments: self.arguments.clone(),
        }
    }

    /// Returns `name`, which defaults to the name of the tool, resource or prompt.
    pub fn get_name(&self) -> String {
        self.name.clone().unwrap_or_else(|| self.to_request().name)
    }

    fn iter_targets(&self) -> impl Iterator<Item = (RequestKind, &String)> {
        RequestKind::ALL
            .into_iter()
            .zip([&self.tool, &self.resource, &self.prompt])
            .filter_map(|(kind, name)| Some((kind, name.as_ref()?)))
    }

    fn validate_definition(&self, previous_names: &[String]) -> Result<(), StepError> {
        if self.iter_targets().count() != 1 {
            return Err(StepError::InvalidTarget);
        }
        if !matches!(self.arguments, Json::Object(_)) {
            return Err(StepError::InvalidArguments);
        }
        if let Some(name) = &self.name
            && previous_names.contains(name)
        {
            return Err(StepError::DuplicateName { name: name.clone() });
        }
        for (path, expected) in &self.expectations.values {
            if ResultPath::parse(path).is_none() {
                return Err(StepError::InvalidExpectationPath { path: path.clone() });
            }
            validate_references(expected, previous_names)?;
        }
        Ok(validate_references(&self.arguments, previous_names)?)
    }
}

/// The maximum number of pages that a step loads.
#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
#[serde(try_from = "toml::Value")]
pub struct PageLimit(pub usize);

impl Default for PageLimit {
    fn default() -> Self {
        Self(1)
    }
}

impl TryFrom<toml::Value> for PageLimit {
    type Error = PageLimitError;

    fn try_from(value: toml::Value) -> Result<Self, Self::Error> {
        match value {
            toml::Value::Integer(count @ 1..) => Ok(Self(count.try_into().unwrap_or(usize::MAX))),
            toml::Value::String(text) if text == "all" => Ok(Self(usize::MAX)),
            _ => Err(PageLimitError(value)),
        }
    }
}
