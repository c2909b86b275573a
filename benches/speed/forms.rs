//! The `forms` section: the time to build a form from large, recursive and published schemas.

use std::{fs, hint::black_box, time::Instant};

use mcpdesk::{form::Form, model::SharedJson};
use serde_json::{Map, Value, json};

use crate::report::{compute_median, format_measurement, print_table, to_milliseconds};

/// Optionally names a directory of `tools/list` results.
const CATALOGS_VARIABLE: &str = "MCPDESK_CATALOGS";
const SAMPLE_COUNT: usize = 5;

pub(crate) fn run_form_benchmarks() {
    let generated_schemas = [
        (
            "200 fields",
            build_object_schema(200, &json!({"type": "string"})),
        ),
        (
            "a schema that requires itself ten times",
            build_object_schema(10, &json!({"$ref": "#"})),
        ),
        (
            "allOf fanning out tenfold, 40 deep",
            build_fan_out_schema(10, 40),
        ),
    ];
    let mut rows = Vec::new();
    for (name, schema) in generated_schemas {
        let schema = SharedJson::parse(schema.to_string()).unwrap();
        rows.push(vec![
            name.to_owned(),
            format_measurement(measure_form(&schema)),
        ]);
    }
    if let Ok(directory) = std::env::var(CATALOGS_VARIABLE) {
        let schemas = load_published_schemas(&directory);
        let max_time = schemas.iter().map(measure_form).fold(0.0, f64::max);
        rows.push(vec![
            format!("{} published tools", schemas.len()),
            format_measurement(max_time),
        ]);
    }
    print_table(&["Opening a form", "slowest, ms"], &rows);
}

/// Builds an object with `field_count` required properties, each with `field_schema`.
fn build_object_schema(field_count: usize, field_schema: &Value) -> Value {
    let properties: Map<String, Value> = (0..field_count)
        .map(|index| (format!("f{index}"), field_schema.clone()))
        .collect();
    let required: Vec<&String> = properties.keys().collect();
    json!({"type": "object", "required": required, "properties": properties})
}

/// Builds `depth` definitions, each of which is an `allOf` of `fan_out` references to the next.
fn build_fan_out_schema(fan_out: usize, depth: usize) -> Value {
    let mut definitions = Map::new();
    for level in 0..depth {
        let reference = json!({"$ref": format!("#/$defs/d{}", level + 1)});
        definitions.insert(
            format!("d{level}"),
            json!({"allOf": vec![reference; fan_out]}),
        );
    }
    json!({"$defs": definitions, "properties": {"f": {"$ref": "#/$defs/d0"}}})
}

/// Returns the input schemas of all catalogs in `directory`. Files that are not JSON are skipped.
fn load_published_schemas(directory: &str) -> Vec<SharedJson> {
    let mut schemas = Vec::new();
    for entry in fs::read_dir(directory).unwrap().flatten() {
        if let Ok(text) = fs::read_to_string(entry.path())
            && let Ok(catalog) = SharedJson::parse(text)
        {
            let tools = catalog.get("tools").unwrap();
            schemas.extend(
                tools
                    .iter_items()
                    .filter_map(|tool| tool.get("inputSchema")),
            );
        }
    }
    schemas
}

/// Returns the median milliseconds to create the form and its rows.
fn measure_form(schema: &SharedJson) -> f64 {
    compute_median((0..SAMPLE_COUNT).map(|_| {
        let started_at = Instant::now();
        black_box(Form::new(Some(schema)).build_rows());
        to_milliseconds(started_at.elapsed())
    }))
}
