//! Formats a tool's arguments as help text.

use super::server_metadata::ServerMetadata;
use crate::{
    form::{FieldRole, Form},
    model::{CatalogEntry, text},
    schema::FieldSpec,
};

const HELP_WIDTH: usize = 66;
const MAX_HELP_LINES: usize = 200;

impl ServerMetadata {
    /// Returns a line with the name and type of each argument, and its help indented below.
    pub fn describe_arguments(&self, entry: &CatalogEntry) -> String {
        let rules = self.get_rules(entry.kind, &entry.name);
        let mut form = Form::new(self.get_input_schema(entry).as_ref());
        form.hide_fields(&rules.hidden_arguments);
        let mut lines = Vec::new();
        for row in form.build_rows() {
            let field = form.get_field(&row.path);
            let indent = "  ".repeat(row.depth);
            let required_marker = match field.role {
                FieldRole::Required => " *",
                _ => "",
            };
            let type_name = field.spec.describe_type();
            lines.push(format!(
                "{indent}{}{required_marker}  {type_name}",
                row.label
            ));
            let paragraphs = [
                Some(field.spec.describe_field()),
                describe_item_members(&field.spec),
                rules.field_notes.get(&row.label).cloned(),
            ];
            for paragraph in paragraphs.into_iter().flatten() {
                for line in text::wrap_text(&paragraph, HELP_WIDTH, MAX_HELP_LINES) {
                    lines.push(format!("{indent}    {}", line.trim_end()));
                }
            }
        }
        lines.join("\n") + "\n"
    }
}

/// Lists the member names of the items, if `spec` is a list of objects.
fn describe_item_members(spec: &FieldSpec) -> Option<String> {
    let item_spec = spec.get_item_spec()?;
    let names: Vec<&str> = item_spec
        .get_properties()
        .iter()
        .map(|property| property.name.as_str())
        .collect();
    (!names.is_empty()).then(|| format!("Each has: {}.", names.join(", ")))
}
