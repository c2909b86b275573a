//! Drafts survive a restart, and passwords do not.

use serde_json::json;

use crate::{
    cli::fixture::{assert_not_contains, assert_not_stored},
    tui::{fixture::SingleToolFixture, harness::TuiHarness},
};

#[test]
fn draft_with_unparsable_field_is_restored_after_restart() {
    let mut fixture = SingleToolFixture::with_properties(
        json!({"q": {"type": "string"}, "n": {"type": "number"}}),
    );
    fixture.tui.send_keys("partial input<enter>1e");
    fixture
        .restart()
        .tui
        .wait_for_text("partial input")
        .wait_for_text("1e");
}

#[test]
fn draft_keeps_every_list_item_despite_call_from_other_instance() {
    let mut fixture = SingleToolFixture::with_properties(
        json!({"ids": {"type": "array", "items": {"type": "integer"}}}),
    );
    let mut second_tui = TuiHarness::open(&fixture.env, &fixture.server.get_url());
    fixture
        .tui
        .send_keys("1<ctrl-n>2x<ctrl-n>3<ctrl-g>")
        .simulate_editor_save("3");
    second_tui
        .send_keys("<enter><ctrl-x>9<ctrl-r>")
        .wait_for_text("ok: true");
    drop(second_tui);

    fixture
        .restart()
        .tui
        .wait_for_text("3 items")
        .wait_for_text("2x");
}

#[test]
fn password_is_sent_but_never_displayed_copied_or_stored() {
    let mut fixture = SingleToolFixture::with_properties(
        json!({"secret": {"type": "string", "format": "password"}}),
    );
    fixture
        .tui
        .send_keys("opensesame")
        .wait_for_text("••••••••••")
        .assert_text_absent("sesame")
        .send_keys("<ctrl-t>")
        .assert_text_absent("sesame");
    assert_eq!(fixture.submit_form(""), r#"{"secret":"opensesame"}"#);

    // Copies the call as a command, and selects the request in the wire log.
    fixture
        .tui
        .wait_for_text("ok: true")
        .send_keys("<tab>c5/tools/call<enter>g")
        .wait_for_text("[hidden]")
        .assert_text_absent("sesame");
    assert_not_contains(fixture.tui.get_copied_text(), "sesame");
    assert_not_stored(&fixture.close(), "sesame");
}

#[test]
fn password_placeholder_follows_its_list_item_and_cannot_be_resent_from_history() {
    let account_schema =
        json!({"properties": {"user": {"type": "string"}, "password": {"type": "string"}}});
    let mut fixture = SingleToolFixture::with_properties(
        json!({"accounts": {"type": "array", "items": account_schema}}),
    );
    fixture
        .tui
        .send_keys("a<enter>pw-a<ctrl-n>b<enter>pw-b<ctrl-t><ctrl-g>")
        .simulate_editor_save(r#"{"accounts":[{"user":"b","password":"[hidden 2]"}]}"#);
    assert_eq!(
        fixture.submit_form("<ctrl-t>"),
        r#"{"accounts":[{"user":"b","password":"pw-b"}]}"#
    );
    fixture.tui.wait_for_text("ok: true");

    let mut fixture = fixture.restart();
    fixture
        .tui
        .send_keys("4")
        .wait_for_text("1 call")
        .send_keys("<ctrl-r>")
        .wait_for_text("not stored");
    assert_eq!(fixture.server.get_calls().len(), 1);

    // Unparsable JSON cannot be redacted, so it is not saved as a draft.
    fixture
        .tui
        .send_keys("<ctrl-t><ctrl-g>")
        .simulate_editor_save(r#"{"accounts":[{"password":"partial-password"#);
    assert_not_stored(&fixture.close(), "partial-password");
}
