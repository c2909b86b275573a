//! Parses `const` and `enum` into the choices of a field.

use super::{
    resolve::MergedSchema,
    spec::{EnumChoice, FieldType},
};
use crate::model::{Json, JsonRef};

/// Non-standard keywords that list a title for each value of `enum`.
const TITLE_KEYWORDS: [&str; 3] = ["enumNames", "x-enumNames", "x-enum-varnames"];

/// Returns the values that all parts allow, or `None` if no part lists its values.
pub(super) fn parse_choices(merged: &MergedSchema<'_>) -> Option<Vec<EnumChoice>> {
    if let Some(value) = merged.get_keyword("const") {
        return Some(vec![EnumChoice {
            value: value.into(),
            title: merged.get_string("title"),
        }]);
    }
    let mut enums = merged
        .iter_keyword("enum")
        .filter(|values| values.iter_items().next().is_some());
    let first_enum = enums.next()?;
    let mut titles = TITLE_KEYWORDS
        .iter()
        .find_map(|keyword| merged.get_keyword(keyword))
        .into_iter()
        .flat_map(JsonRef::iter_items);
    let mut choices = Vec::new();
    for value in first_enum.iter_items() {
        choices.push(EnumChoice {
            value: value.into(),
            title: titles.next().map(|title| title.to_text().into_owned()),
        });
    }
    for allowed_values in enums {
        choices.retain(|choice| {
            allowed_values
                .iter_items()
                .any(|value| choice.value.is_equivalent(&value.into()))
        });
    }
    Some(choices)
}

pub(super) fn has_null_choice(choices: &[EnumChoice]) -> bool {
    choices.iter().any(|choice| choice.value == Json::Null)
}

/// Returns the type that offers `choices`. Null is omitted, because it is a state of the field.
pub(super) fn build_choice_type(mut choices: Vec<EnumChoice>) -> FieldType {
    choices.retain(|choice| choice.value != Json::Null);
    match choices.len() {
        0 => FieldType::Const(Json::Null),
        1 => FieldType::Const(choices.remove(0).value),
        _ => FieldType::Choice(choices),
    }
}
