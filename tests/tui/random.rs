//! Random input at random screen sizes causes no panic and renders no escape character.

use std::{
    mem,
    sync::atomic::{AtomicUsize, Ordering},
    time::Duration,
};

use crossterm::event::{Event, KeyEvent, MouseEventKind};
use proptest::{
    prelude::Rng,
    test_runner::{RngAlgorithm, TestRng},
};
use serde_json::json;

use super::harness::{DEFAULT_SIZE, TuiHarness, parse_key_script};
use crate::support::{
    mock_servers::{MockServer, build_structured_result, build_text_result, build_tool},
    test_env::TestEnv,
};

const DEFAULT_SEED_COUNT: u8 = 4;
const STEP_COUNT: usize = 700;
/// A repeated key is chosen more often. The palette and the server picker are excluded, since they
/// can open servers that the test did not start.
const KEY_SCRIPT: &str = "12345jkhlgG/zi?uyYpvest.aF=-+<>0$nAxfrc[]dS*N  wRq東\
    <enter><enter><enter><enter><esc><esc><tab><tab><backtab><up><down><down><left><right>\
    <pageup><pagedown><backspace><ctrl-r><ctrl-r><ctrl-r><ctrl-o><ctrl-d><ctrl-l><ctrl-b>\
    <ctrl-n><ctrl-n><ctrl-j><ctrl-v><ctrl-u><ctrl-y><ctrl-x><ctrl-t><alt-d><alt-up><alt-down>\
    <f1><f2>";
const PASTED_TEXTS: [&str; 5] = [
    "a,b",
    "1\r\n2",
    r#"{"tree": {"children": [{}]}, "either": 1}"#,
    "[[]]",
    "\u{1b}[2J👨‍👩‍👧",
];

fn start_edge_case_server() -> MockServer {
    let input_schema = json!({
        "type": "object",
        "$defs": {"node": {"properties": {"children": {"items": {"$ref": "#/$defs/node"}}}}},
        "properties": {
            "tree": {"$ref": "#/$defs/node"},
            "either": {"type": ["string", "number", "array", "null"]},
            "pair": {"prefixItems": [{"enum": [1, 2]}, {"const": "c"}]},
            "map": {
                "additionalProperties": {"oneOf": [{"type": "boolean"}, {"properties": {"x": {}}}]},
            },
        },
    });
    let tools = json!([
        build_tool("complex_schema", input_schema),
        build_tool("empty_schema", json!({})),
        {"name": "missing_schema"},
    ]);
    let results = [
        build_structured_result(json!({
            "rows": [{"id": 1, "名前": "東京", "o": {"a": null}}, {"more": [1]}],
            "other": [[1, 2], [3]],
        })),
        build_structured_result(json!({"rows": []})),
        build_structured_result(json!({"rows": [{}]})),
        build_structured_result(json!({})),
        build_text_result("# T\n\n- **a**\n\n|x|y|\n|-|-|\n|1|2|\n\tend\r\n").to_string(),
        json!({"content": [{"type": "image", "mimeType": "image/png", "data": "!"}]}).to_string(),
    ];
    let call_count = AtomicUsize::new(0);
    MockServer::start_with_tools(tools, move |_, _| {
        let call_index = call_count.fetch_add(1, Ordering::SeqCst);
        results[call_index % results.len()].clone()
    })
}

fn choose_item<T: Copy>(rng: &mut TestRng, items: &[T]) -> T {
    items[rng.next_u32() as usize % items.len()]
}

fn generate_below(rng: &mut TestRng, upper_bound: u16) -> u16 {
    u16::try_from(rng.next_u32() % u32::from(upper_bound)).unwrap()
}

fn is_text_prompt_open(tui: &mut TuiHarness) -> bool {
    tui.wait_for_input_queue();
    // The hint is not visible on a small screen.
    let original_size = mem::replace(&mut tui.size, DEFAULT_SIZE);
    let is_open = tui.get_text().contains("Enter accept");
    tui.size = original_size;
    is_open
}

fn run_random_step(tui: &mut TuiHarness, rng: &mut TestRng, keys: &[KeyEvent]) {
    let column = generate_below(rng, 90);
    let row = generate_below(rng, 30);
    match generate_below(rng, 24) {
        0 => {
            let sizes = [(1, 1), (column % 12, row % 8), (column, row), DEFAULT_SIZE];
            tui.size = choose_item(rng, &sizes);
        }
        1 => {
            tui.send_click(column, row);
        }
        2 => {
            tui.send_mouse_event(MouseEventKind::ScrollDown, column, row);
        }
        3 => {
            tui.paste_text(choose_item(rng, &PASTED_TEXTS));
        }
        4..8 => tui.process_events(Duration::from_millis(1)),
        _ => {
            let key = choose_item(rng, keys);
            // A slash in an export path could select a file outside the test's directory.
            if key.code.as_char() != Some('/') || !is_text_prompt_open(tui) {
                tui.send_event(Event::Key(key));
            }
        }
    }
}

#[test]
fn random_input_at_random_sizes_does_not_panic() {
    let seed_count = std::env::var("MCPDESK_TEST_SEEDS")
        .map_or(DEFAULT_SEED_COUNT, |count| count.parse().unwrap());
    let keys = parse_key_script(KEY_SCRIPT);
    let server = start_edge_case_server();
    let url = server.get_url();
    for seed in 0..seed_count {
        let env = TestEnv::new();
        let mut rng = TestRng::from_seed(RngAlgorithm::ChaCha, &[seed; 32]);
        let target = if seed % 2 == 0 { "demo" } else { &url };
        let mut tui = TuiHarness::open(&env, target);
        for _ in 0..STEP_COUNT {
            run_random_step(&mut tui, &mut rng, &keys);
            tui.assert_text_absent("\u{1b}");
        }
        tui.wait_for_input_queue();
    }
}
