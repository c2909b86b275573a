//! The cost of detection on large and on adversarial texts.

use std::time::{Duration, Instant};

use mcpdesk::{
    model::SharedJson,
    result::{Page, ParseOptions, TextFormat},
};

use super::{
    build_blocks_result,
    round_trip::{FORMATS, Row, render_rows},
};

fn build_rows(row_count: usize) -> Vec<Row> {
    let build_row = |index: usize| {
        [
            format!("x{index}"),
            format!("Alder Grove {}", index % 97),
            "grows fast, even in deep shade by a river".to_owned(),
        ]
    };
    (0..row_count).map(build_row).collect()
}

/// Returns the page of a result whose text is `text`, and the time from its bytes to its rows.
fn measure_parse(text: &str) -> (Page, Duration) {
    let result = build_blocks_result(&[text]).to_string();
    let start = Instant::now();
    let page = Page::parse(SharedJson::parse(result).unwrap(), &ParseOptions::default());
    (page, start.elapsed())
}

fn render_plain_json(rows: &[Row]) -> String {
    render_rows(TextFormat::Json, rows).replacen("Rows:\n", "", 1)
}

#[test]
fn every_format_needs_at_most_twice_the_memory_of_json() {
    let rows = build_rows(2000);
    let json_size = measure_parse(&render_plain_json(&rows)).0.get_memory_size();
    for format in FORMATS {
        let (page, _) = measure_parse(&render_rows(format, &rows));
        assert_eq!(page.get_row_count(), Some(rows.len()), "{format:?}");
        assert!(page.get_memory_size() <= json_size * 2, "{format:?}");
    }
}

#[test]
fn yaml_alias_expansion_is_bounded() {
    let mut lines = vec!["- id: 0\n  v: &a0 [x, x, x, x, x, x, x, x, x]".to_owned()];
    for level in 1..30 {
        let aliases = vec![format!("*a{}", level - 1); 9].join(", ");
        lines.push(format!("- id: {level}\n  v: &a{level} [{aliases}]"));
    }
    let (page, _) = measure_parse(&lines.join("\n"));
    assert_ne!(page.format, Some(TextFormat::Yaml));
    assert!(page.get_memory_size() < 1 << 20);
}

/// Prints each format's time and memory relative to JSON. Run it with `--release --nocapture`.
#[test]
#[ignore = "a measurement"]
fn report_cost_relative_to_json() {
    let rows = build_rows(100_000);
    let measure_best = |text: &str| {
        (0..3)
            .map(|_| measure_parse(text))
            .min_by_key(|(_, duration)| *duration)
            .unwrap()
    };
    let (json_page, json_duration) = measure_best(&render_plain_json(&rows));
    println!(
        "JSON: {json_duration:?}, {} bytes",
        json_page.get_memory_size()
    );
    for format in FORMATS {
        let (page, duration) = measure_best(&render_rows(format, &rows));
        let memory_percent = page.get_memory_size() * 100 / json_page.get_memory_size();
        println!(
            "{}: {:.1}x the time, {memory_percent}% of the memory",
            format.as_str(),
            duration.div_duration_f64(json_duration)
        );
    }
}

#[test]
#[ignore = "depends on timing"]
fn repetitive_text_takes_linear_time() {
    const UNITS: [&str; 24] = [
        "[",
        "{",
        "[1] ",
        "{\"a\":1} ",
        "{a: ",
        "[{'a': f(",
        "<a>",
        "<a/>",
        "a: b, ",
        "a: ",
        "a: b\n",
        "- a: b\n  c: ",
        "- [a](",
        "- (a) ",
        "a,\"",
        "|a",
        "|a|\n|-|\n\n",
        "+-+\n|a|\n",
        "A  B\n",
        "a=b ",
        "1. a\n",
        "ID: 1\nName: a\n```\n",
        "a[1]{a}:\n",
        "\n",
    ];
    for unit in UNITS {
        let [small, large] =
            [200_000, 800_000].map(|size| measure_parse(&unit.repeat(size / unit.len())).1);
        assert!(
            large < small * 8 + Duration::from_millis(100),
            "{unit:?}: {small:?}, then {large:?}"
        );
    }
}
