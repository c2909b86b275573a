//! Ranking of argument targets and of suggested values.

use serde_json::{Value, json};

use crate::{
    model::{Json, Request},
    profile::{
        ServerMetadata,
        tests::{build_metadata, parse_page},
    },
    result::CallResult,
    schema::FieldSpec,
    suggest::{ArgumentTarget, SelectedValues, find_label},
};

const PROFILE: &str = r#"
    value_names.priority = { "0" = "default", "50" = "high" }
    choices.space = { tool = "list_spaces", column = "id" }
    tools.ask.key = "once"
    tools.ask.hide = ["email"]
    tools.regroup.borrow.repositories = "group"

    [[uses]]
    tool = "readFile"
    label = "path"
    arguments.path = "{row.file}"
    arguments.repository = { origin = "{row.origin}", path = "{row.path}" }
    arguments."commit?" = "{row.commit}"
    arguments.space = "{arguments.space}"

    [[uses]]
    from = ["list_options"]
    tool = "ask"
    label = "options"
    arguments = { options = { "{row.name}" = "" }, prompt = "FROM {CSV_PATH} {result.table}" }
"#;

fn build_ticket_metadata() -> ServerMetadata {
    let build_id_list = |max_items: u32| json!({"type": "array", "items": {"type": "string"}, "maxItems": max_items});
    let build_object = |properties: Value, required: Value| json!({"type": "object", "properties": properties, "required": required});
    let string = json!({"type": "string"});
    let repository = build_object(
        json!({"origin": string, "path": string}),
        json!(["origin", "path"]),
    );
    let company = build_object(
        json!({"companyId": string, "isVip": {"type": "boolean"}}),
        json!(["companyId"]),
    );
    let tools = json!({
        "ask": {"prompt!": "string", "once!": "string", "email": "string", "password": "string", "options": "object"},
        "search": {"question!": "string", "limit": "integer"},
        "update_topic": {"topicId!": "string", "priority": {"enum": ["default", "high"]}, "keywords": build_id_list(20)},
        "update_topics": {"topicIds!": build_id_list(100)},
        "merge_topics": {"sourceTopicIds!": build_id_list(2), "targetTopicId!": "string"},
        "add_people": {"companyId!": "string", "personIds!": build_id_list(9)},
        "update_companies": {"companies!": {"type": "array", "items": company}},
        "readFile": {"space!": "string", "repository!": repository, "path!": "string", "commit": "string"},
        "group": {"name!": "string", "repositories!": {"type": "array", "items": repository}},
        "regroup": {"id!": "string", "repositories": "array"},
    });
    build_metadata(PROFILE, tools)
}

fn rank_targets_with_use_counts(
    tool: &str,
    column: &str,
    rows: &str,
    get_use_count: impl Fn(&str, &str) -> u32,
) -> Vec<ArgumentTarget> {
    let metadata = build_ticket_metadata();
    let request = Request::for_tool(tool, json!({"question": "q", "space": "s1"}).into());
    let page = parse_page(&metadata, &request, json!({"table": "t", "rows": []}));
    let rows = rows.parse::<Json>().unwrap().get_items().to_vec();
    let values = rows
        .iter()
        .map(|row| row.get(column).unwrap().clone())
        .collect();
    metadata.rank_targets(
        &SelectedValues {
            request: &request,
            page: Some(&page),
            table_name: "rows",
            column_name: column,
            values,
            rows,
        },
        get_use_count,
    )
}

fn rank_targets(column: &str, rows: &str) -> Vec<ArgumentTarget> {
    rank_targets_with_use_counts("search", column, rows, |_, _| 0)
}

fn get_labels(targets: &[ArgumentTarget]) -> Vec<&str> {
    targets.iter().map(|target| target.label.as_str()).collect()
}

fn get_target_arguments(targets: &[ArgumentTarget], label: &str) -> String {
    targets
        .iter()
        .find(|target| target.label == label)
        .unwrap()
        .request
        .arguments
        .to_string()
}

#[test]
fn single_id_ranks_scalar_arguments_above_arrays() {
    let targets = rank_targets("topic_id", r#"[{"topic_id":"t1"}]"#);
    let best = [
        "update_topic › topicId",
        "update_topics › topicIds",
        "merge_topics › targetTopicId",
        "merge_topics › sourceTopicIds",
    ];
    assert_eq!(get_labels(&targets)[..4], best);
    assert_eq!(
        get_target_arguments(&targets, best[1]),
        r#"{"topicIds":["t1"]}"#
    );
    assert!(!get_labels(&targets).iter().any(|label| {
        ["once", "email", "password", "limit"]
            .iter()
            .any(|suffix| label.ends_with(suffix))
    }));
}

#[test]
fn multiple_ids_target_only_arrays_and_warn_above_max_items() {
    let targets = rank_targets(
        "topic_id",
        r#"[{"topic_id":"a"},{"topic_id":"b"},{"topic_id":"a"},{"topic_id":"c"}]"#,
    );
    assert_eq!(
        get_labels(&targets)[..2],
        ["update_topics › topicIds", "merge_topics › sourceTopicIds"]
    );
    assert!(targets.iter().all(|target| matches!(
        target.request.arguments.get(&target.argument),
        Some(Json::Array(_))
    )));
    assert_eq!(
        targets[1].request.arguments.to_string(),
        r#"{"sourceTopicIds":["a","b","c"]}"#
    );
    assert_eq!(
        (&targets[0].warning, targets[1].warning.as_deref()),
        (&None, Some("takes at most 2, not 3"))
    );
}

#[test]
fn bare_id_column_takes_its_topic_from_the_source_tool() {
    assert_eq!(
        rank_targets_with_use_counts("list_people", "id", r#"[{"id":1},{"id":2}]"#, |_, _| 0)[0]
            .label,
        "add_people › personIds"
    );
}

#[test]
fn numeric_id_is_coerced_to_a_string_without_losing_digits() {
    let targets = rank_targets(
        "company_id",
        r#"[{"company_id":12345678901234567890123,"is_vip":true}]"#,
    );
    assert_eq!(
        targets[0].request.arguments.to_string(),
        r#"{"companyId":"12345678901234567890123"}"#
    );
    let row = r#"{"companies":[{"companyId":"12345678901234567890123","isVip":true}]}"#;
    assert_eq!(
        (
            &*targets[1].label,
            &*targets[1].request.arguments.to_string()
        ),
        ("update_companies › companies", row)
    );
}

#[test]
fn coded_value_is_sent_by_name_and_the_row_fills_other_arguments() {
    let targets = rank_targets("priority", r#"[{"topic_id":"t1","priority":50}]"#);
    assert_eq!(
        targets[0].request.arguments.to_string(),
        r#"{"priority":"high","topicId":"t1"}"#
    );
    assert_eq!(
        (
            &targets[0].other_arguments[..],
            &*get_target_arguments(&targets, "search › limit")
        ),
        (&["topicId".to_owned()][..], r#"{"limit":50}"#)
    );
}

#[test]
fn name_and_id_columns_target_arguments_of_the_row_type() {
    let tools = json!({
        "create_repository": {"name!": "string"}, "make_label": {"name!": "string"}, "get_user": {"user_id!": "string"}, "get_page": {"page_id!": "string"},
        "get_repo_stars": {"repo!": "string"}, "get_repo": {"repo!": "string", "namespace": "string", "title": "string"},
    });
    let best = |tool: &str, column: &str, row: Value| {
        let request = Request::for_tool(tool, Json::default());
        let row = Json::from(row);
        let values = vec![row.get(column).unwrap().clone()];
        let selection = SelectedValues {
            request: &request,
            page: None,
            table_name: "",
            column_name: column,
            values,
            rows: vec![row],
        };
        build_metadata("", tools.clone())
            .rank_targets(&selection, |_, _| 0)
            .remove(0)
            .request
    };
    let repository = best(
        "list_repositories",
        "name",
        json!({"name": "a", "namespace": "n", "title": "t"}),
    );
    assert_eq!(
        repository,
        Request::for_tool("get_repo", json!({"repo": "a", "namespace": "n"}).into())
    );
    assert_eq!(
        best("search", "id", json!({"id": "1", "type": "page"})).name,
        "get_page"
    );
}

#[test]
fn use_count_raises_the_rank_of_a_target() {
    let get_use_count = |_: &str, argument: &str| u32::from(argument == "sourceTopicIds") * 3;
    assert_eq!(
        rank_targets_with_use_counts("search", "topic_id", r#"[{"topic_id":"t"}]"#, get_use_count)
            [0]
        .argument,
        "sourceTopicIds"
    );
}

#[test]
fn one_row_uses_the_mapping_and_multiple_rows_use_object_arrays() {
    let targets = rank_targets(
        "file",
        r#"[{"origin":"h","path":"a/b","file":"A.java","commit":null}]"#,
    );
    let expected =
        json!({"path": "A.java", "repository": {"origin": "h", "path": "a/b"}, "space": "s1"});
    assert_eq!(
        (
            &*targets[0].label,
            targets[0].request.arguments.to_serde_value()
        ),
        ("readFile › path", expected)
    );

    let row = |path: &str, file: &str| json!({"origin": "h", "path": path, "file": file});
    let targets = rank_targets(
        "file",
        &json!([row("a/b", "A"), row("a/b", "B"), row("c/d", "A")]).to_string(),
    );
    assert_eq!(
        get_labels(&targets)[..2],
        ["group › repositories", "regroup › repositories"]
    );
    let expected = r#"{"repositories":[{"origin":"h","path":"a/b"},{"origin":"h","path":"c/d"}]}"#;
    assert_eq!(
        [0, 1].map(|index| targets[index].request.arguments.to_string()),
        [expected; 2]
    );
}

#[test]
fn mapping_repeats_keys_per_row_and_preserves_other_braces() {
    let targets = rank_targets_with_use_counts(
        "list_options",
        "name",
        r#"[{"name":"a"},{"name":"b"}]"#,
        |_, _| 0,
    );
    assert_eq!(
        targets[0].request.arguments.to_serde_value(),
        json!({"options": {"a": "", "b": ""}, "prompt": "FROM {CSV_PATH} t"})
    );
}

#[test]
fn suggestions_start_with_the_best_column_and_have_labels_and_paths() {
    let metadata = build_ticket_metadata();
    let build_call = |tool: &str, result: Value| {
        let request = Request::for_tool(tool, Json::default());
        let result: CallResult = [parse_page(&metadata, &request, result).into()]
            .into_iter()
            .collect();
        (request, result)
    };
    let calls = [
        build_call(
            "search",
            json!({"rows": [{"topic_id": "t1", "title": "Slow"}], "trace": "x"}),
        ),
        build_call(
            "search",
            json!({"rows": [{"company_id": 7, "name": "Oxbow"}, {"company_id": 7}, {"company_id": null}]}),
        ),
        build_call("list_spaces", json!([{"id": "s1", "name": "Main"}])),
    ];
    let results: Vec<_> = calls
        .iter()
        .map(|(request, result)| (request, result))
        .collect();
    let suggest = |tool: &str, argument: &str| {
        let spec = FieldSpec::from_schema(
            &FieldSpec::from_schema(
                &metadata.get_arguments_schema(&Request::for_tool(tool, Json::default())),
            )
            .get_child_schema(argument),
        );
        metadata.suggest_values(tool, argument, &spec, &results)
    };
    let companies = suggest("add_people", "companyId");
    let first = (
        &companies[0].value,
        &*companies[0].label,
        companies[0].result_index,
        companies[0].path.as_deref(),
    );
    assert_eq!(first, (&"7".into(), "Oxbow", 1, Some("rows.0.company_id")));
    assert_eq!(
        companies
            .iter()
            .filter(|suggestion| suggestion.source_name == "company_id")
            .count(),
        1
    );
    assert_eq!(suggest("readFile", "space")[0].value, "s1".into());
    assert_eq!(
        find_label("t1", &[&calls[1].1.tables[0], &calls[0].1.tables[0]]).as_deref(),
        Some("Slow")
    );
}
