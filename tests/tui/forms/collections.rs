//! Lists, maps, nested objects and unions.

use serde_json::{Value, json};

use crate::tui::fixture::SingleToolFixture;

#[test]
fn root_union_sends_only_selected_branch() {
    let build_branch = |key: &str| {
        json!({
            "properties": {"by": {"const": key}, key: {"type": "string"}},
            "required": ["by", key],
        })
    };
    let mut fixture = SingleToolFixture::with_schema(
        json!({"oneOf": [build_branch("id"), build_branch("slug")]}),
    );
    assert_eq!(
        fixture.submit_form("<enter>7<up><up><right><down><down>s"),
        r#"{"by":"slug","slug":"s"}"#
    );
}

#[test]
fn list_items_are_pasted_added_moved_duplicated_removed_and_restored() {
    let mut fixture = SingleToolFixture::with_properties(
        json!({"ids": {"type": "array", "items": {"type": "integer"}}}),
    );
    fixture.tui.paste_text("1\r\n2\r\n");
    assert_eq!(
        fixture.submit_form("<ctrl-n>3<alt-up><alt-d>"),
        r#"{"ids":[1,3,3,2]}"#
    );
    assert_eq!(
        fixture.submit_form("<ctrl-d><ctrl-d><ctrl-u>"),
        r#"{"ids":[1,3,2]}"#
    );
    assert_eq!(fixture.submit_form("<ctrl-x>"), "{}");
}

#[test]
fn typing_on_object_list_adds_item_and_map_prompts_for_key() {
    let item_schema = json!({"properties": {"name": {"type": "string"}}, "required": ["name"]});
    let mut fixture = SingleToolFixture::with_properties(json!({
        "items": {"type": "array", "items": item_schema},
        "map": {"additionalProperties": {"type": "string"}},
    }));
    assert_eq!(
        fixture.submit_form("Ada<enter><ctrl-n>k<enter>v<f2>2<enter>"),
        r#"{"items":[{"name":"Ada"}],"map":{"k2":"v"}}"#
    );
}

#[test]
fn typing_on_union_or_map_edits_its_value_and_duplicate_key_is_rejected() {
    let build_branch =
        |tag: &str| json!({"properties": {"type": {"const": tag}, "id": {"type": "string"}}});
    let mut fixture = SingleToolFixture::with_properties(json!({
        "either": {"type": ["integer", "string"]},
        "parent": {"oneOf": [build_branch("page"), build_branch("base")]},
        "map": {"additionalProperties": {"type": "string"}},
    }));
    fixture
        .tui
        .send_keys("12<enter>b1<enter>k<enter>v<ctrl-n>k<enter>")
        .wait_for_text("already");
    assert_eq!(
        fixture.submit_form(""),
        r#"{"either":12,"parent":{"type":"page","id":"b1"},"map":{"k":"v"}}"#
    );
}

#[test]
fn typing_on_recursive_object_stops_at_depth_limit() {
    let mut fixture = SingleToolFixture::with_properties(json!({"next": {"$ref": "#"}}));
    assert_eq!(fixture.submit_form("x"), "{}");
}

#[test]
fn typing_on_deeply_nested_required_objects_edits_innermost_field() {
    let mut schema = json!({"type": "string"});
    let mut expected = Value::from("leaf");
    for _ in 0..8 {
        schema = json!({"type": "object", "required": ["inner"], "properties": {"inner": schema}});
        expected = json!({"inner": expected});
    }
    let mut fixture = SingleToolFixture::with_schema(schema);
    fixture.tui.send_keys("leaf").wait_for_text("leaf");
    assert_eq!(fixture.submit_form(""), expected.to_string());
}
