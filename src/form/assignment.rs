//! Parses the command line's `KEY=TEXT` and `KEY:=JSON`, and builds arguments from them.

use std::str::FromStr;

use crate::{
    model::{Json, identifier},
    schema::{
        FieldSpec, FieldType, InputError, Schema, UnionBranch, ValidationIssue, parse_json,
        score_mismatch,
    },
};

/// The reason that a command-line argument is not an [`Assignment`].
#[derive(Debug, thiserror::Error)]
pub enum AssignmentError {
    #[error("write KEY=TEXT or KEY:=JSON")]
    MissingKey,
    #[error("{key} {source}")]
    InvalidJson { key: String, source: InputError },
}

#[derive(Debug, Clone, PartialEq)]
pub struct Assignment {
    /// A dotted path. `items[0].id` and `items.0.id` are equivalent.
    key: String,
    value: AssignedValue,
}

#[derive(Debug, Clone, PartialEq)]
enum AssignedValue {
    /// Parsed according to the schema of its field.
    Text(String),
    /// Used verbatim.
    Json(Json),
}

impl FromStr for Assignment {
    type Err = AssignmentError;

    fn from_str(argument: &str) -> Result<Self, AssignmentError> {
        let (key, text) = argument
            .split_once('=')
            .filter(|(key, _)| !key.is_empty())
            .ok_or(AssignmentError::MissingKey)?;
        let Some(key) = key.strip_suffix(':') else {
            return Ok(Self {
                key: key.into(),
                value: AssignedValue::Text(text.into()),
            });
        };
        let key = key.to_owned();
        match parse_json(text) {
            Ok(value) => Ok(Self {
                key,
                value: AssignedValue::Json(value),
            }),
            Err(source) => Err(AssignmentError::InvalidJson { key, source }),
        }
    }
}

/// An assignment whose key is consumed one segment at a time.
#[derive(Clone, Copy)]
struct PendingAssignment<'a> {
    /// `None` if the assignment applies to the current value itself.
    remaining_key: Option<&'a str>,
    value: &'a AssignedValue,
}

/// Returns `base` with `assignments` applied. A repeated key appends to its list.
pub fn apply_assignments(
    schema: &Schema,
    base: Json,
    assignments: &[Assignment],
) -> Result<Json, ValidationIssue> {
    if assignments.is_empty() {
        return Ok(base);
    }
    let pending: Vec<PendingAssignment> = assignments
        .iter()
        .map(|assignment| PendingAssignment {
            remaining_key: Some(&assignment.key),
            value: &assignment.value,
        })
        .collect();
    build_value(&FieldSpec::from_schema(schema), Some(base), &pending, &[])
}

/// Builds the value at `path`: first from its own assignments, then from those to its children.
fn build_value(
    spec: &FieldSpec,
    base: Option<Json>,
    assignments: &[PendingAssignment<'_>],
    path: &[String],
) -> Result<Json, ValidationIssue> {
    let (direct, nested): (Vec<PendingAssignment>, Vec<PendingAssignment>) = assignments
        .iter()
        .partition(|assignment| assignment.remaining_key.is_none());
    let base = parse_direct_assignments(spec, &direct, path)?.or(base);
    if nested.is_empty() {
        return Ok(base.unwrap_or_default());
    }
    match &spec.field_type {
        FieldType::Union(branches) => build_best_branch(branches, base.as_ref(), &nested, path),
        _ => build_container(spec, base, &nested, path),
    }
}

fn parse_direct_assignments(
    spec: &FieldSpec,
    assignments: &[PendingAssignment<'_>],
    path: &[String],
) -> Result<Option<Json>, ValidationIssue> {
    let mut values = Vec::new();
    for assignment in assignments {
        values.push(match assignment.value {
            AssignedValue::Text(text) => spec
                .parse_input(text)
                .map_err(|error| ValidationIssue::new(path, &error.to_string()))?,
            AssignedValue::Json(value) => value.clone(),
        });
    }
    if values.len() <= 1 {
        return Ok(values.pop());
    }
    if !values.iter().all(|value| matches!(value, Json::Array(_))) {
        return Err(ValidationIssue::new(path, "is given more than once"));
    }
    let items = values.iter().flat_map(Json::get_items);
    Ok(Some(Json::Array(items.cloned().collect())))
}

/// Applies `assignments` to each branch, and returns the value with the lowest mismatch score.
fn build_best_branch(
    branches: &[UnionBranch],
    base: Option<&Json>,
    assignments: &[PendingAssignment<'_>],
    path: &[String],
) -> Result<Json, ValidationIssue> {
    let candidates = branches.iter().map(|branch| {
        let spec = FieldSpec::from_schema(&branch.schema);
        match build_value(&spec, base.cloned(), assignments, path) {
            Ok(mut value) => {
                insert_required_constants(&spec, &mut value);
                (
                    score_mismatch(&spec, &value).unwrap_or(usize::MAX),
                    Ok(value),
                )
            }
            Err(issue) => (usize::MAX, Err(issue)),
        }
    });
    let (_, result) = candidates
        .min_by_key(|(score, _)| *score)
        .expect("a union has at least two branches");
    result
}

fn build_container(
    spec: &FieldSpec,
    base: Option<Json>,
    assignments: &[PendingAssignment<'_>],
    path: &[String],
) -> Result<Json, ValidationIssue> {
    let mut container = match base {
        Some(base) if !base.is_scalar() => base,
        _ if matches!(spec.field_type, FieldType::List { .. }) => Json::Array(Vec::new()),
        _ => Json::default(),
    };
    for (segment, child_assignments) in group_by_first_segment(spec, assignments) {
        let child_path = [path, &[segment.to_owned()]].concat();
        reject_misspelled_key(spec, segment, &child_assignments, &child_path)?;
        let child_base = container.get_child_mut(segment).cloned();
        let child_spec = spec.get_child_spec(segment);
        let child = build_value(&child_spec, child_base, &child_assignments, &child_path)?;
        let index = segment.parse::<usize>().ok();
        match &mut container {
            Json::Array(items) if index == Some(items.len()) => items.push(child),
            Json::Array(items) if index.is_none_or(|index| index > items.len()) => {
                let message = format!("is not the list's next index, which is {}", items.len());
                return Err(ValidationIssue::new(&child_path, &message));
            }
            _ => container.set(segment, child),
        }
    }
    Ok(container)
}

/// Groups `assignments` by the first segment of their keys, in order of first occurrence.
fn group_by_first_segment<'a>(
    spec: &FieldSpec,
    assignments: &[PendingAssignment<'a>],
) -> Vec<(&'a str, Vec<PendingAssignment<'a>>)> {
    let mut groups: Vec<(&str, Vec<PendingAssignment>)> = Vec::new();
    for assignment in assignments {
        let key = assignment.remaining_key.unwrap_or_default();
        let (segment, remaining_key) = split_first_segment(spec, key);
        let child_assignment = PendingAssignment {
            remaining_key,
            value: assignment.value,
        };
        match groups.iter_mut().find(|(name, _)| *name == segment) {
            Some((_, group)) => group.push(child_assignment),
            None => groups.push((segment, vec![child_assignment])),
        }
    }
    groups
}

/// Splits `key` after its first segment. A declared property name may contain `.` and `[`, and so
/// may the key of a map of scalars.
fn split_first_segment<'a>(spec: &FieldSpec, key: &'a str) -> (&'a str, Option<&'a str>) {
    let delimiter_offsets = key.match_indices(['.', '[']).map(|(offset, _)| offset);
    let declared_end = delimiter_offsets
        .chain([key.len()])
        .rfind(|end| spec.find_property(&key[..*end]).is_some());
    if let Some(end) = declared_end {
        return (&key[..end], key.get(end + 1..));
    }
    if is_scalar_map(spec) {
        return (key, None);
    }
    let end = key.find(['.', '[']).unwrap_or(key.len());
    (key[..end].trim_end_matches(']'), key.get(end + 1..))
}

fn is_scalar_map(spec: &FieldSpec) -> bool {
    let FieldType::Object {
        additional_properties: Some(value_schema),
        ..
    } = &spec.field_type
    else {
        return false;
    };
    matches!(
        FieldSpec::from_schema(value_schema).field_type,
        FieldType::Text | FieldType::Number { .. } | FieldType::Choice(_)
    )
}

/// Rejects an undeclared `key` that resembles a declared one, unless its value is literal JSON.
/// Most schemas allow unknown keys, so the server would silently ignore the misspelled key.
fn reject_misspelled_key(
    spec: &FieldSpec,
    key: &str,
    assignments: &[PendingAssignment<'_>],
    path: &[String],
) -> Result<(), ValidationIssue> {
    let FieldType::Object {
        properties,
        additional_properties: None,
    } = &spec.field_type
    else {
        return Ok(());
    };
    let is_literal = assignments
        .iter()
        .all(|assignment| matches!(assignment.value, AssignedValue::Json(_)));
    if is_literal || spec.find_property(key).is_some() {
        return Ok(());
    }
    let names = properties.iter().map(|property| property.name.as_str());
    let suggestions = identifier::format_suggestions(key, names);
    if suggestions.is_empty() {
        return Ok(());
    }
    let message =
        format!("is not in the schema.{suggestions} To send it anyway, write {key}:=JSON.");
    Err(ValidationIssue::new(path, &message))
}

/// Inserts the missing discriminators of a union's branch.
fn insert_required_constants(spec: &FieldSpec, value: &mut Json) {
    for property in spec.get_properties() {
        if property.is_required
            && value.get(&property.name).is_none()
            && let FieldType::Const(constant) = FieldSpec::from_schema(&property.schema).field_type
        {
            value.set(&property.name, constant);
        }
    }
}
