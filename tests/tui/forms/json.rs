//! JSON input: free-form fields, pastes, the JSON editor and the external editor.

use mcpdesk::tui::TerminalRequest;
use serde_json::json;

use crate::tui::fixture::SingleToolFixture;

#[test]
fn unparsable_field_is_kept_and_blocks_submit_and_json_editor() {
    let mut fixture = SingleToolFixture::with_properties(json!({"free": {}}));
    fixture
        .tui
        .send_keys(r#"["p","q"]<backspace><backspace><ctrl-r><ctrl-r>"#)
        .wait_for_text("is not JSON")
        .wait_for_text(r#"["p","q "#)
        .assert_text_absent("anyway")
        .send_keys("<ctrl-t>")
        .wait_for_text("Cannot switch");
    assert_eq!(fixture.submit_form(r#""]"#), r#"{"free":["p","q"]}"#);
    assert_eq!(fixture.server.get_calls().len(), 1);
}

#[test]
fn toggling_json_editor_keeps_unknown_keys_and_digits() {
    let mut fixture = SingleToolFixture::with_properties(json!({"n": {"type": "number"}}));
    fixture
        .tui
        .paste_text(r#"{"extra": [1.50], "n": 9007199254740993}"#)
        .send_keys("<ctrl-t>")
        .wait_for_text(r#""extra": ["#);
    assert_eq!(
        fixture.submit_form("<ctrl-t>"),
        r#"{"extra":[1.50],"n":9007199254740993}"#
    );
}

#[test]
fn external_editor_receives_field_and_its_output_is_kept_even_if_invalid() {
    let mut fixture = SingleToolFixture::with_properties(json!({"sql": {"type": "string"}}));
    fixture.tui.send_keys("a<ctrl-g>");
    assert_eq!(
        fixture.tui.get_terminal_requests(),
        [TerminalRequest::Edit {
            text: "a".into(),
            extension: "txt"
        }]
    );
    fixture.tui.simulate_editor_save("a\nb");
    assert_eq!(fixture.submit_form(""), r#"{"sql":"a\nb"}"#);

    let invalid_json = r#"{"sql": invalid"#;
    fixture
        .tui
        .send_keys("<ctrl-t><ctrl-g>")
        .simulate_editor_save(invalid_json)
        .send_keys("<ctrl-r>")
        .wait_for_text("not valid JSON")
        .wait_for_text(invalid_json);
}

#[test]
fn json_pasted_into_string_field_stays_string_and_keeps_other_fields() {
    let mut fixture = SingleToolFixture::with_properties(
        json!({"index": {"type": "string"}, "query": {"type": "string"}}),
    );
    fixture
        .tui
        .send_keys("logs<enter>")
        .paste_text(r#"{"index":"x"}"#);
    assert_eq!(
        fixture.submit_form(""),
        r#"{"index":"logs","query":"{\"index\":\"x\"}"}"#
    );

    fixture
        .tui
        .send_keys("<ctrl-x>")
        .paste_text(r#"{"query":{"a":1}}"#);
    assert_eq!(
        fixture.submit_form(""),
        r#"{"query":"{\"query\":{\"a\":1}}"}"#
    );
}

#[test]
fn deleting_value_of_wrong_type_restores_typed_control() {
    let mut fixture = SingleToolFixture::with_properties(
        json!({"tags": {"type": "array", "items": {"type": "string"}}}),
    );
    fixture
        .tui
        .send_keys("<ctrl-t><ctrl-g>")
        .simulate_editor_save(r#"{"tags": 1}"#)
        .send_keys("<ctrl-t>");
    assert_eq!(fixture.submit_form("<backspace>a"), r#"{"tags":["a"]}"#);
    assert_eq!(fixture.submit_form("<ctrl-t>invalid<ctrl-x>"), "{}");
}
