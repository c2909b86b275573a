//! The Moderne profile's recipe and organization rules, against the mock server.

use serde_json::json;

use super::fixture::{
    assert_all_tools_called, build_data_response, build_text_response, get_column_values,
    get_row_count, start_moderne,
};
use crate::support::mock_servers::{InjectedFault, Layout, Moderne};

const RUN_RECIPE_ARGS: &str = "runRecipe organizationId=Default recipeId=com.example.recipes";
const CLEANUP_RECIPE_ARGS: &str =
    "RemoveUnusedImports dataTableNames=com.example.table.ChangedFiles";
const BILLING_REPOSITORY: &str =
    r#"{"origin":"git.example.com","path":"quillfern/billing","branch":"main"}"#;
const USER_ORGANIZATION_ID: &str = "Users/dev@example.com/mine";

#[test]
fn every_tool_can_be_called_in_every_layout() {
    for layout in Layout::ALL {
        let fixture = start_moderne();
        let recipe = "recipeId=com.example.recipes.FindTypes";
        fixture.server.set_layout(layout);
        let table = "dataTableName=com.example.table.ChangedFiles";
        for command in [
            format!("createUserOrganization name=old 'repositories:=[{BILLING_REPOSITORY}]'"),
            "updateUserOrganization id=Users/dev@example.com/old name=mine -y".into(),
            "listOrganizations query=Users/".into(),
            format!("searchForRecipe organizationId={USER_ORGANIZATION_ID} query=types"),
            format!("describeRecipeOptions organizationId={USER_ORGANIZATION_ID} {recipe}"),
            format!("describeRecipeDataTables organizationId={USER_ORGANIZATION_ID} {recipe}"),
            format!(
                "runRecipe organizationId={USER_ORGANIZATION_ID} recipeId=com.example.recipes.{CLEANUP_RECIPE_ARGS}"
            ),
            format!(
                "processDataTableSql recipeRunId=20260115-run01 {table} 'sqlQuery=FROM {{CSV_PATH}}'"
            ),
            format!("codeSearch organizationId={USER_ORGANIZATION_ID} query=add"),
            format!("codeSearchSql organizationId={USER_ORGANIZATION_ID} 'sql=SELECT count(*)'"),
            format!(
                "findMethods organizationId={USER_ORGANIZATION_ID} method=List.add language=java"
            ),
            format!("findTypes organizationId={USER_ORGANIZATION_ID} type=List"),
            format!("findImplementations organizationId={USER_ORGANIZATION_ID} type=List"),
            format!("usageExamples organizationId={USER_ORGANIZATION_ID} symbol=List.add"),
            format!(
                "readFile organizationId={USER_ORGANIZATION_ID} 'repository:={BILLING_REPOSITORY}' path=src/main/java/com/example/Service02.java"
            ),
            format!("deleteUserOrganization id={USER_ORGANIZATION_ID} -y"),
        ] {
            let output = fixture.call_tool(&command).assert_exit_code(0);
            assert!(
                !output.stdout.is_empty() && !output.stderr.contains("warning"),
                "{layout:?} {command}: {output:#?}"
            );
        }
        assert_all_tools_called(&fixture, fixture.server.get_calls());
    }
}

#[test]
fn recipe_workflow_leads_from_search_to_a_table_query() {
    let fixture = start_moderne();
    let recipes = fixture
        .call_tool("searchForRecipe organizationId=Default query=types -f json")
        .assert_exit_code(0)
        .parse_json();
    let recipe = format!("organizationId=Default recipeId={}", recipes[0]["id"]);
    let options = get_column_values(
        &fixture
            .call_tool(&format!("describeRecipeOptions {recipe} -f json"))
            .parse_json(),
        "name",
    );
    let tables = get_column_values(
        &fixture
            .call_tool(&format!("describeRecipeDataTables {recipe} -f json"))
            .parse_json(),
        "name",
    );
    let options = format!(
        "options.{}=java.util.List options.{}=true",
        options[0], options[1]
    );
    let output = fixture
        .call_tool(&format!(
            "runRecipe {recipe} 'dataTableNames:={tables}' {options} -f json"
        ))
        .assert_exit_code(0);
    assert_eq!(
        output.parse_json()[1]["code"],
        "Map<String, List<String>> index"
    );

    let calls = fixture.server.get_calls_to("runRecipe");
    assert_eq!(calls[0]["options"]["checkAssignability"], "true");
    assert_eq!(
        get_column_values(&json!(calls), "recipeRunId"),
        json!([null, "20260115-run01", "20260115-run01"])
    );
    assert_eq!(
        fixture.get_sleep_durations(),
        [0; 0],
        "a long poll is repeated without a delay"
    );

    let query_output = fixture
        .run_suggested_command(&output, "query the table", "-f json")
        .assert_exit_code(0);
    assert_eq!(get_row_count(&query_output.parse_json()), 2);
    assert_eq!(
        fixture.server.get_calls_to("processDataTableSql")[0]["sqlQuery"],
        "SELECT * FROM {CSV_PATH} LIMIT 100"
    );
}

#[test]
fn failed_or_cancelled_run_reports_its_reason() {
    let fixture = start_moderne();
    let failed_output = fixture
        .call_tool(&format!("{RUN_RECIPE_ARGS}.EndsInError dataTableNames:=[]"))
        .assert_exit_code(1)
        .assert_stderr_contains("ran out of memory");
    assert!(!failed_output.stderr.contains("query the table"));
    fixture
        .call_tool(&format!(
            "{RUN_RECIPE_ARGS}.EndsCanceled dataTableNames:=[]"
        ))
        .assert_exit_code(1)
        .assert_stderr_contains("cancelled: An administrator");

    let final_state = json!({"recipeRunId": "r", "status": "CANCELED", "terminal": true, "errorMessage": "By hand."});
    fixture.server.inject_fault(
        "runRecipe",
        InjectedFault::FixedResult(json!({"isError": true, "structuredContent": final_state})),
    );
    fixture
        .call_tool(&format!("{RUN_RECIPE_ARGS}.{CLEANUP_RECIPE_ARGS}"))
        .assert_exit_code(1)
        .assert_stderr_contains("the run was cancelled: By hand.");
    fixture.server.inject_fault(
        "runRecipe",
        build_data_response(json!({"recipeRunId": "r", "status": "PARKED", "terminal": true})),
    );
    fixture
        .call_tool(&format!("{RUN_RECIPE_ARGS}.{CLEANUP_RECIPE_ARGS}"))
        .assert_exit_code(0)
        .assert_stderr_contains("\"PARKED\"");
}

#[test]
fn response_without_structured_content_is_a_failed_start() {
    let fixture = start_moderne();
    fixture
        .call_tool(&format!("{RUN_RECIPE_ARGS}.FindTypes dataTableNames:=[]"))
        .assert_exit_code(1)
        .assert_stderr_contains("did not start")
        .assert_stderr_contains("needs a value");
    assert_eq!(fixture.server.get_calls().len(), 1);
}

#[test]
fn run_is_never_repeated_without_its_id() {
    let fixture = start_moderne();
    fixture.server.inject_faults(
        "runRecipe",
        [
            InjectedFault::PassThrough,
            InjectedFault::DisconnectBefore,
            InjectedFault::Http(504),
        ],
    );
    fixture
        .call_tool(&format!("{RUN_RECIPE_ARGS}.{CLEANUP_RECIPE_ARGS}"))
        .assert_exit_code(0);
    assert_eq!(fixture.server.get_started_run_count(), 1);
    fixture
        .server
        .inject_fault("runRecipe", InjectedFault::DisconnectAfter);
    fixture
        .call_tool(&format!("{RUN_RECIPE_ARGS}.{CLEANUP_RECIPE_ARGS}"))
        .assert_exit_code(3)
        .assert_stderr_contains("not sent again");
    assert_eq!(fixture.server.get_started_run_count(), 2);
}

#[test]
fn run_without_a_cancel_tool_stays_watchable() {
    let fixture = start_moderne();
    fixture
        .call_tool(&format!(
            "{RUN_RECIPE_ARGS}.{CLEANUP_RECIPE_ARGS} --no-wait"
        ))
        .assert_exit_code(0)
        .assert_stderr_contains("cannot be cancelled");
    fixture
        .run_command("watch 1 --cancel")
        .assert_exit_code(1)
        .assert_stderr_contains("the run is still running");
    let output = fixture.run_command("watch 1 -f json").assert_exit_code(0);
    assert_eq!(get_row_count(&output.parse_json()), 3);
    assert_eq!(fixture.server.get_started_run_count(), 1);
}

#[test]
fn forbidden_arguments_are_rejected_before_sending() {
    let fixture = start_moderne();
    let run = "runRecipe recipeId=r dataTableNames=t";
    for (command, expected_message) in [
        (format!("{run} organizationId=ALL"), "root organization"),
        (format!("{run} organizationId=Users"), "not runnable"),
        (
            format!("{run} organizationId=ALL/Users/dev@example.com"),
            "not runnable",
        ),
        (
            format!("{run} organizationId=Default email=a@example.com"),
            "reserved",
        ),
        (
            format!("{run} organizationId=Default options.depth:=2"),
            "options",
        ),
        (
            "processDataTableSql recipeRunId=r dataTableName=t 'sqlQuery=FROM t'".into(),
            "{CSV_PATH}",
        ),
        (
            "createUserOrganization name=n repositories:=[]".into(),
            "repositories",
        ),
        (
            format!("updateUserOrganization id={USER_ORGANIZATION_ID}"),
            "at least one",
        ),
        (
            format!(
                r#"updateUserOrganization id={USER_ORGANIZATION_ID} 'repositories:=[{{"path":"a/b"}}]'"#
            ),
            "origin",
        ),
    ] {
        fixture
            .call_tool(&format!("{command} -y"))
            .assert_exit_code(2)
            .assert_stderr_contains(expected_message);
    }
    assert_eq!(fixture.server.get_calls(), []);
    assert!(
        !fixture
            .run_command("tools s runRecipe")
            .assert_exit_code(0)
            .stdout
            .contains("email")
    );
}

#[test]
fn organization_listed_as_not_runnable_is_rejected_by_name() {
    let fixture = start_moderne();
    fixture.call_tool("listOrganizations").assert_exit_code(0);
    fixture
        .call_tool("runRecipe recipeId=r dataTableNames=t organizationId=dev@example.com")
        .assert_exit_code(2)
        .assert_stderr_contains("not runnable");
}

#[test]
fn truncated_organization_list_is_partial() {
    let fixture = start_moderne();
    let output = fixture
        .call_tool("listOrganizations limit=2 -f json")
        .assert_exit_code(4)
        .assert_stderr_contains("cut off at 2");
    assert_eq!(get_row_count(&output.parse_json()), 2);
}

#[test]
fn organization_changes_need_confirmation_and_empty_delete_fails() {
    let fixture = start_moderne();
    let update = format!(
        "updateUserOrganization id={USER_ORGANIZATION_ID} 'repositories:=[{BILLING_REPOSITORY}]'"
    );
    fixture
        .call_tool(&update)
        .assert_exit_code(2)
        .assert_stderr_contains("replaces the whole list");
    fixture
        .call_tool(&format!("deleteUserOrganization id={USER_ORGANIZATION_ID}"))
        .assert_exit_code(2)
        .assert_stderr_contains("repositories stay");
    fixture
        .call_tool(&format!(
            "deleteUserOrganization id={USER_ORGANIZATION_ID} -y"
        ))
        .assert_exit_code(1)
        .assert_stderr_contains("nothing was deleted");
    fixture.server.inject_fault(
        "deleteUserOrganization",
        build_text_response("deleted: false"),
    );
    fixture
        .call_tool(&format!(
            "deleteUserOrganization id={USER_ORGANIZATION_ID} -y"
        ))
        .assert_exit_code(1)
        .assert_stderr_contains("nothing was deleted");
    let unknown_repository = BILLING_REPOSITORY.replace("billing", "unseen");
    fixture
        .call_tool(&format!(
            "createUserOrganization name=n 'repositories:=[{unknown_repository}]'"
        ))
        .assert_exit_code(1)
        .assert_stderr_contains("quillfern/unseen");
}

#[test]
fn pinned_organization_follows_a_rename_and_a_delete() {
    let fixture = start_moderne();
    let get_pinned_id = || {
        let pins = fixture
            .env
            .run_with_engine(async |engine, _| engine.load_preferences("s").await.pins);
        pins.get("organizationId")
            .map(|pin| pin.value.to_text().into_owned())
    };
    fixture
        .call_tool(&format!(
            "createUserOrganization name=mine 'repositories:=[{BILLING_REPOSITORY}]'"
        ))
        .assert_exit_code(0);
    let pin = mcpdesk::engine::Pin {
        value: USER_ORGANIZATION_ID.into(),
        label: None,
    };
    fixture.env.run_with_engine(async |engine, _| {
        engine.set_pin("s", "organizationId", Some(pin));
    });
    fixture
        .call_tool(&format!(
            "updateUserOrganization id={USER_ORGANIZATION_ID} name=mine2 -y"
        ))
        .assert_exit_code(0);
    assert_eq!(get_pinned_id(), Some(format!("{USER_ORGANIZATION_ID}2")));
    fixture
        .call_tool(&format!(
            "deleteUserOrganization id={USER_ORGANIZATION_ID}2 -y"
        ))
        .assert_exit_code(0);
    assert_eq!(get_pinned_id(), None);
}

#[test]
fn query_guide_is_a_resource_and_invalid_token_fails_authentication() {
    let fixture = start_moderne();
    assert!(
        fixture
            .run_command("resources s moderne://code-search/query-guide")
            .assert_exit_code(0)
            .stdout
            .contains("search_lines")
    );
    let output = fixture
        .run_command("tools s -H 'Authorization: Bearer mat-wrong-0123456789'")
        .assert_exit_code(3);
    assert!(
        !output.stderr.contains("mat-wrong") && !output.stderr.contains(Moderne::TOKEN),
        "{output:#?}"
    );
}

#[test]
fn preview_with_fewer_rows_than_its_table_is_partial() {
    let fixture = start_moderne();
    for (summary, exit_code) in [("first 2 of 48210 rows", 4), ("first 2 of 2 rows", 0)] {
        let result = json!({
            "content": [{"type": "text", "text": format!("Preview ({summary}):\nfile,count\na,1\nb,2")}],
            "structuredContent": {"recipeRunId": "r", "status": "FINISHED", "terminal": true},
        });
        fixture
            .server
            .inject_fault("runRecipe", InjectedFault::FixedResult(result));
        let output = fixture
            .call_tool(&format!("{RUN_RECIPE_ARGS}.{CLEANUP_RECIPE_ARGS} -f csv"))
            .assert_exit_code(exit_code)
            .assert_stderr_contains("processDataTableSql");
        assert_eq!(output.stdout, "file,count\na,1\nb,2\n");
    }
}

#[test]
fn organization_list_that_reaches_its_limit_is_partial() {
    let fixture = start_moderne();
    fixture.call_tool("listOrganizations").assert_exit_code(0);
    assert_eq!(
        fixture.server.get_calls_to("listOrganizations"),
        [json!({"limit": 100})]
    );
    fixture
        .call_tool("listOrganizations limit=5")
        .assert_exit_code(4)
        .assert_stderr_contains("limit=5");
}
