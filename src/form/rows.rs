//! Flattens the expanded fields of a form into rows.

use super::{
    field::{Field, FieldControl, FieldRole, FieldState},
    state::{FieldPath, Form},
};

/// One visible field.
#[derive(Debug, Clone, PartialEq)]
pub struct FormRow {
    pub path: FieldPath,
    /// The indentation level.
    pub depth: usize,
    pub label: String,
    /// The keys and indexes from the root of the arguments to the field's value.
    pub value_path: Vec<String>,
    /// Whether the parent is included in the arguments. If not, a required field is omitted too.
    pub is_parent_included: bool,
}

impl Form {
    pub fn build_rows(&self) -> Vec<FormRow> {
        let root = self.get_field(&[]);
        let root_row = FormRow {
            path: Vec::new(),
            depth: 0,
            label: root.name.clone(),
            value_path: Vec::new(),
            is_parent_included: true,
        };
        let mut rows = Vec::new();
        self.collect_rows(root, &root_row, &mut rows);
        rows
    }

    fn collect_rows(&self, field: &Field, row: &FormRow, rows: &mut Vec<FormRow>) {
        // The root object and the object branch of a union are represented by their members.
        let has_row = !(field.role == FieldRole::Inline && field.control == FieldControl::Object);
        if has_row {
            rows.push(row.clone());
        }
        if !field.is_expanded || field.state == FieldState::Null {
            return;
        }
        let is_included = row.is_parent_included && field.is_present();
        for (index, child) in field.children.iter().enumerate() {
            if row.value_path.is_empty() && self.is_argument_hidden(child) {
                continue;
            }
            let segment = get_value_segment(child, index);
            let child_row = FormRow {
                path: [&row.path[..], &[index]].concat(),
                depth: row.depth + usize::from(has_row),
                label: format_label(child, index),
                value_path: row.value_path.iter().cloned().chain(segment).collect(),
                is_parent_included: is_included,
            };
            self.collect_rows(child, &child_row, rows);
        }
    }
}

/// Returns `None` for the branch of a union, which has the same value path as the union.
fn get_value_segment(field: &Field, index: usize) -> Option<String> {
    match field.role {
        FieldRole::Item | FieldRole::TupleItem => Some(index.to_string()),
        FieldRole::Inline => None,
        FieldRole::Required | FieldRole::Optional | FieldRole::MapEntry => Some(field.name.clone()),
    }
}

fn format_label(field: &Field, index: usize) -> String {
    match field.role {
        FieldRole::Item | FieldRole::TupleItem => format!("[{index}]"),
        FieldRole::Inline if field.control == FieldControl::Union => "as".into(),
        FieldRole::Inline => "value".into(),
        FieldRole::Required | FieldRole::Optional | FieldRole::MapEntry => field.name.clone(),
    }
}
