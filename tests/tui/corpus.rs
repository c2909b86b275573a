//! Forms and result views on directories of real catalogs and results, which the variables
//! `MCPDESK_CATALOGS` and `MCPDESK_RESULTS` name.

use std::{collections::BTreeMap, fs};

use mcpdesk::{
    form::{FieldControl, Form},
    model::{Json, SharedJson},
    schema::{FieldSpec, FieldType, Schema, validate_value},
};

use super::{fixture::SingleToolFixture, harness::TuiHarness};
use crate::support::{mock_servers::MockServer, test_env::TestEnv};

/// Number of generated argument sets per tool. Variant 0 has only the required properties.
const VARIANT_COUNT: usize = 4;
/// The first variant that has every optional property.
const COMPLETE_VARIANT: usize = 1;
/// The variant in which every nullable value is null.
const NULL_VARIANT: usize = 2;
/// Optional properties and items are omitted from this depth on, so that recursive schemas end.
const MAX_OPTIONAL_DEPTH: usize = 4;
/// The results that open in the table view, by file stem without the server prefix.
const TABLE_RESULTS: [&str; 14] = [
    "git_branch",
    "list_directory",
    "list_directory_with_sizes",
    "search_files",
    "git_log",
    "read_text_file",
    "get-resource-links",
    "directory_tree",
    "create_entities",
    "read_graph",
    "search_nodes.empty",
    "execute_query",
    "execute_query.types",
    "list_columns",
];

/// Returns the JSON files in the directory that `variable` names, by file stem.
fn load_corpus_files(variable: &str) -> BTreeMap<String, SharedJson> {
    let directory = std::env::var(variable).expect(variable);
    let mut documents = BTreeMap::new();
    for entry in fs::read_dir(directory).unwrap() {
        let path = entry.unwrap().path();
        if path
            .extension()
            .is_some_and(|extension| extension == "json")
        {
            let file_stem = path.file_stem().unwrap().to_string_lossy().into_owned();
            documents.insert(
                file_stem,
                SharedJson::parse(fs::read_to_string(path).unwrap()).unwrap(),
            );
        }
    }
    documents
}

/// Generates a value for `schema`. `variant` selects choices, union branches and optional members.
fn generate_value(schema: &Schema, variant: usize, depth: usize) -> Json {
    let spec = FieldSpec::from_schema(schema);
    if spec.is_nullable && variant == NULL_VARIANT {
        return Json::Null;
    }
    if spec.pattern.is_some()
        && let Some(example) = spec.examples.first()
    {
        return example.clone();
    }
    let minimum: Option<usize> = spec.bounds.min.as_ref().and_then(|min| min.parse().ok());
    let is_optional_allowed = depth < MAX_OPTIONAL_DEPTH;
    match &spec.field_type {
        FieldType::Text => {
            let length = minimum.unwrap_or(3).max(1);
            "007"
                .chars()
                .cycle()
                .take(length)
                .collect::<String>()
                .into()
        }
        FieldType::Number { .. } => {
            Json::from(minimum.unwrap_or(1) as u64 + u64::from(spec.bounds.is_min_exclusive))
        }
        FieldType::Choice(choices) => choices[variant % choices.len()].value.clone(),
        FieldType::Const(value) => value.clone(),
        FieldType::Union(branches) => {
            generate_value(&branches[variant % branches.len()].schema, variant, depth)
        }
        FieldType::Any { .. } => Json::from_members([("any", Json::Number("1.50".into()))]),
        FieldType::List { tuple_items, .. } => {
            let item_count = minimum
                .unwrap_or(usize::from(is_optional_allowed))
                .max(tuple_items.len());
            (0..item_count)
                .map(|index| {
                    let item_schema = spec.get_child_schema(&index.to_string());
                    generate_value(&item_schema, variant + index, depth + 1)
                })
                .collect()
        }
        FieldType::Object { properties, .. } => {
            let members = properties
                .iter()
                .filter(|property| property.is_required || (variant > 0 && is_optional_allowed))
                .map(|property| {
                    (
                        property.name.clone(),
                        generate_value(&property.schema, variant, depth + 1),
                    )
                });
            Json::Object(members.collect())
        }
    }
}

#[derive(Debug, Default)]
struct CorpusCounts {
    tools: usize,
    fields: usize,
    json_fields: usize,
    argument_sets: usize,
    valid_argument_sets: usize,
}

/// Asserts that the form opens, and that its cursor is still visible after scrolling.
fn check_form_rendering(tui: &mut TuiHarness, tool_name: &str, input_schema: Option<&SharedJson>) {
    const MAX_TITLE_LENGTH: usize = 40;

    let has_fields = !Form::new(input_schema).build_rows().is_empty();
    let expected_text = if has_fields {
        "┃ › "
    } else {
        "No arguments"
    };
    let title = &tool_name[..tool_name.floor_char_boundary(MAX_TITLE_LENGTH)];
    tui.open_tool(tool_name)
        .wait_for_text(&format!("┏ {title}"))
        .wait_for_text(expected_text)
        .send_keys("<pagedown><pagedown><pagedown>")
        .wait_for_text(expected_text);
}

/// Asserts that only a field that accepts any value is edited as JSON.
fn check_field_controls(label: &str, form: &Form, counts: &mut CorpusCounts) {
    for row in form.build_rows() {
        let field = form.get_field(&row.path);
        counts.fields += 1;
        if field.control == FieldControl::Json {
            counts.json_fields += 1;
            let schema_error = &field.spec.schema_error;
            assert!(
                matches!(field.spec.field_type, FieldType::Any { .. }) && schema_error.is_none(),
                "{label} {:?} fell back to JSON: {schema_error:?}",
                row.value_path
            );
        }
    }
}

/// Asserts that generated arguments are unchanged after loading them into the form.
fn check_round_trips(label: &str, input_schema: Option<&SharedJson>, counts: &mut CorpusCounts) {
    for variant in 0..VARIANT_COUNT {
        let arguments = generate_value(&Schema::from_arguments_schema(input_schema), variant, 0);
        let mut form = Form::new(input_schema);
        form.load_value(&[], &arguments);
        let (form_arguments, issues) = form.to_arguments();
        assert_eq!(form_arguments, arguments, "{label}");
        assert_eq!(issues, [], "{label}");

        counts.argument_sets += 1;
        if input_schema
            .is_none_or(|schema| validate_value(schema, &arguments).into_issues().is_empty())
        {
            counts.valid_argument_sets += 1;
        }
        if variant == COMPLETE_VARIANT {
            check_field_controls(label, &form, counts);
        }
    }
}

#[test]
#[ignore = "requires MCPDESK_CATALOGS"]
fn every_tool_renders_and_its_arguments_survive_form_round_trip() {
    let mut counts = CorpusCounts::default();
    for (catalog_name, document) in load_corpus_files("MCPDESK_CATALOGS") {
        let tools = document.get("tools").unwrap();
        let env = TestEnv::new();
        let definitions = serde_json::from_str(tools.as_json_ref().get_source()).unwrap();
        let server = MockServer::start_with_tools(definitions, |_, _| "{}".into());
        let mut tui = TuiHarness::open(&env, &server.get_url());
        for tool in tools.iter_items() {
            let tool_name = tool.as_json_ref().get_string("name").unwrap();
            let input_schema = tool.get("inputSchema");
            check_form_rendering(&mut tui, &tool_name, input_schema.as_ref());
            check_round_trips(
                &format!("{catalog_name} {tool_name}"),
                input_schema.as_ref(),
                &mut counts,
            );
            counts.tools += 1;
        }
    }
    println!("{counts:?}");
    assert!(counts.tools > 0);
    // The generator ignores some constraints, such as formats, so 90% of its output must be valid.
    assert!(
        counts.valid_argument_sets * 10 > counts.argument_sets * 9,
        "{counts:?}"
    );
}

#[test]
#[ignore = "requires MCPDESK_RESULTS"]
fn every_result_opens_in_expected_view() {
    for (file_stem, document) in load_corpus_files("MCPDESK_RESULTS") {
        let result = document.get("result").unwrap();
        let mut fixture = SingleToolFixture::with_result(result.as_json_ref().get_source());
        let screen = fixture.tui.get_text();

        let (_, result_name) = file_stem.split_once('.').unwrap();
        let is_table = TABLE_RESULTS.contains(&result_name);
        assert_eq!(
            screen.contains(" · column "),
            is_table,
            "{file_stem}:\n{screen}"
        );

        let error_flag = result.as_json_ref().get_path("isError");
        let is_error = error_flag.is_some_and(|flag| flag.get_source() == "true");
        assert_eq!(
            screen.contains("tool error"),
            is_error,
            "{file_stem}:\n{screen}"
        );

        // Every other view renders without a panic.
        fixture.tui.send_keys("vvvv");
    }
}
