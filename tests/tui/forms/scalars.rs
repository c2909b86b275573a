//! Strings, numbers, choices, null, and validation.

use serde_json::{Value, json};

use crate::tui::fixture::SingleToolFixture;

#[test]
fn untouched_fields_are_omitted_and_empty_values_are_set_explicitly() {
    let mut fixture = SingleToolFixture::with_properties(json!({
        "s": {"type": "string", "default": null},
        "l": {"type": "array"},
        "o": {"properties": {"a": {}}},
    }));
    assert_eq!(fixture.submit_form(""), "{}");
    assert_eq!(fixture.submit_form("x<backspace>"), "{}");
    assert_eq!(
        fixture.submit_form("<ctrl-b><enter><ctrl-b><enter><ctrl-b>"),
        r#"{"s":"","l":[],"o":{}}"#
    );
}

#[test]
fn unset_null_and_string_null_are_displayed_and_sent_differently() {
    let mut fixture = SingleToolFixture::with_properties(
        json!({"color": {"anyOf": [{"type": "string"}, {"type": "null"}]}}),
    );
    fixture
        .tui
        .wait_for_text("not set")
        .wait_for_text("Ctrl+D unset")
        .wait_for_text("Ctrl+L null");

    assert_eq!(fixture.submit_form("null"), r#"{"color":"null"}"#);
    fixture
        .tui
        .send_keys("<esc>")
        .wait_for_text(r#""null""#)
        .send_keys("<enter>");

    assert_eq!(fixture.submit_form("<ctrl-l>"), r#"{"color":null}"#);
    fixture.tui.wait_for_text("∅ null");

    assert_eq!(fixture.submit_form("teal"), r#"{"color":"teal"}"#);
    assert_eq!(fixture.submit_form("<ctrl-d>"), "{}");
}

#[test]
fn choice_is_selected_by_typing_cycling_or_picker() {
    let mut fixture = SingleToolFixture::with_properties(
        json!({"size": {"anyOf": [{"enum": ["s", "m", "mm"]}, {"type": "null"}]}}),
    );
    assert_eq!(fixture.submit_form("mm"), r#"{"size":"mm"}"#);
    assert_eq!(fixture.submit_form("<right>"), r#"{"size":"s"}"#);
    fixture
        .tui
        .send_keys("<space>")
        .wait_for_text("5/5")
        .wait_for_text("not set");
    assert_eq!(fixture.submit_form("null<enter>"), r#"{"size":null}"#);
}

#[test]
fn input_that_matches_no_choice_is_kept_and_fails_validation() {
    let mut fixture =
        SingleToolFixture::with_properties(json!({"state": {"enum": ["open", "closed"]}}));
    fixture
        .tui
        .send_keys("opened")
        .wait_for_text("opened (no such choice)")
        .send_keys("<ctrl-r>")
        .wait_for_text("must be one of");
    assert_eq!(
        fixture.submit_form("cx<backspace>"),
        r#"{"state":"closed"}"#
    );
    assert_eq!(fixture.server.get_calls().len(), 1);
}

#[test]
fn shortcut_characters_are_typed_as_text_and_numbers_keep_their_digits() {
    let mut fixture = SingleToolFixture::with_properties(json!({
        "t": {"type": "string"},
        "a": {"type": "number"},
        "b": {"type": "number"},
        "c": {"type": "integer"},
    }));
    assert_eq!(
        fixture.submit_form(
            "qr?1/:007<enter>-0.05<enter>12<enter>12345678901234567890123<enter><enter>"
        ),
        r#"{"t":"qr?1/:007","a":-0.05,"b":12,"c":12345678901234567890123}"#
    );
    // Enter in the last field does not submit the form.
    assert_eq!(fixture.server.get_calls().len(), 1);
}

#[test]
fn pasted_line_break_is_kept_and_does_not_submit() {
    let mut fixture = SingleToolFixture::with_properties(json!({"sql": {"type": "string"}}));
    fixture.tui.paste_text("SELECT 1\r\nFROM t");
    assert_eq!(
        fixture.submit_form("<ctrl-j>x"),
        r#"{"sql":"SELECT 1\nFROM t\nx"}"#
    );
}

#[test]
fn invalid_arguments_are_sent_only_after_confirmation() {
    let mut fixture = SingleToolFixture::with_schema(json!({
        "required": ["name"],
        "properties": {"name": {"type": "string", "minLength": 1}},
    }));
    fixture
        .tui
        .send_keys("<ctrl-r>")
        .wait_for_text("✗ cannot be empty")
        .send_keys("<ctrl-r><enter>")
        .wait_for_text("Send invalid arguments?");
    assert_eq!(fixture.server.get_calls(), []);

    fixture.tui.send_keys("y").wait_for_text("ok: true");
    assert_eq!(fixture.server.get_calls()[0].1, r#"{"name":""}"#);
}

#[test]
fn form_with_many_fields_and_long_texts_scrolls_to_cursor() {
    let described_field = json!({"type": "string", "description": "word ".repeat(1900)});
    let mut properties: Value = ('a'..='y')
        .map(|name| (name.to_string(), described_field.clone()))
        .collect();
    properties["prompt"] = json!({"type": "string", "maxLength": 50_000});
    SingleToolFixture::with_properties(properties)
        .tui
        .send_keys("<pagedown><pagedown><pagedown>")
        .paste_text(&"many words ".repeat(4500))
        .send_keys("end")
        .wait_for_text("words end")
        .wait_for_text("49,503");
}
