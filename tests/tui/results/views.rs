//! The tree, text and attachment views.

use std::{fs, io::Cursor};

use base64::{Engine, engine::general_purpose::STANDARD};
use image::{ImageFormat, Rgb, RgbImage};
use ratatui::style::Color;
use serde_json::json;

use crate::{
    cli::fixture::{build_text_result, build_tool_error},
    tui::fixture::SingleToolFixture,
};

#[test]
fn tree_is_searched_and_collapsed_and_copies_value_or_path() {
    let mut fixture = SingleToolFixture::with_data(
        json!({"id": 1, "owner": {"mail": "a@example.com", "tags": ["x"]}}),
    );
    let tui = &mut fixture.tui;
    assert_eq!(
        tui.send_keys("/a@ex<enter>y").get_copied_text(),
        "a@example.com"
    );
    assert_eq!(tui.send_keys("Y").get_copied_text(), ".owner.mail");
    tui.send_keys("hh")
        .wait_for_text("▸ owner")
        .send_keys("vv")
        .wait_for_text("structuredContent");
}

#[test]
fn tool_error_opens_with_its_message() {
    SingleToolFixture::with_result(build_tool_error("quota exceeded"))
        .tui
        .wait_for_text("tool error")
        .wait_for_text("quota exceeded");
}

#[test]
fn lone_surrogate_huge_number_deep_nesting_and_unknown_block_are_displayed() {
    let nested_arrays = format!("{}1{}", "[".repeat(200), "]".repeat(200));
    let data = format!(r#"{{"id":"\ud800x","big":1e400,"deep":{nested_arrays}}}"#);
    let result = format!(r#"{{"content":[{{"type":"video"}}],"structuredContent":{data}}}"#);
    SingleToolFixture::with_result(result)
        .tui
        .wait_for_text("1e400")
        .wait_for_text("\u{fffd}x")
        .send_keys("v")
        .wait_for_text("type video");
}

#[test]
fn image_is_rendered_and_saved() {
    let mut png = Cursor::new(Vec::new());
    RgbImage::from_pixel(8, 8, Rgb([200, 10, 20]))
        .write_to(&mut png, ImageFormat::Png)
        .unwrap();
    let png = png.into_inner();
    let block = json!({"type": "image", "mimeType": "image/png", "data": STANDARD.encode(&png)});
    let mut fixture = SingleToolFixture::with_result(json!({"content": [block]}));

    fixture.tui.wait_until("the image", |tui| {
        tui.render_buffer()
            .content
            .iter()
            .any(|cell| cell.bg == Color::Rgb(200, 10, 20))
    });

    fixture
        .tui
        .send_keys("e<enter><enter>")
        .wait_for_text("Saved image/png");
    assert_eq!(
        fs::read(fixture.env.environment.cwd.join("probe.png")).unwrap(),
        png
    );
}

#[test]
fn cursor_keys_move_between_attachments() {
    let blocks = ["audio/wav", "audio/ogg"]
        .map(|mime_type| json!({"type": "audio", "mimeType": mime_type, "data": "AAAA"}));
    SingleToolFixture::with_result(json!({"content": blocks}))
        .tui
        .send_keys("vv")
        .wait_for_text("attachment 1/2")
        .send_keys("<right><right>")
        .wait_for_text("attachment 2/2")
        .send_keys("k")
        .wait_for_text("attachment 1/2");
}

#[test]
fn text_with_one_very_long_line_is_scrolled_and_searched() {
    let text = format!(
        "{}needle{} the end",
        "hay ".repeat(200_000),
        " hay".repeat(200_000)
    );
    SingleToolFixture::with_result(build_text_result(&text))
        .tui
        .send_keys("G")
        .wait_for_text("the end")
        .send_keys("k<pageup>")
        .assert_text_absent("the end")
        .send_keys("/needle<enter>")
        .wait_for_text("needle hay")
        .wait_for_text("50%");
}

#[test]
fn detected_text_format_is_overridden_and_restored_in_picker() {
    let open_picker = "<ctrl-p>another text format<enter>";
    SingleToolFixture::with_result(build_text_result("id,kind\na,pear\nb,fig\nc,plum\n"))
        .tui
        .wait_for_text("CSV · row 1/3")
        .assert_text_absent("a,pear")
        .send_keys(open_picker)
        .send_keys("text<enter>")
        .wait_for_text("parsed as plain text")
        .wait_for_text("a,pear")
        .send_keys(open_picker)
        .send_keys("automatic<enter>")
        .wait_for_text("CSV · row 1/3");
}
