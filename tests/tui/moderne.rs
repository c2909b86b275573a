//! Moderne's documented workflows, on its mock server.

use mcpdesk::config::ServerOverrides;
use serde_json::{Value, json};

use super::harness::TuiHarness;
use crate::{
    cli::fixture::{CliFixture, get_row_count, start_moderne},
    support::mock_servers::Moderne,
};

/// Opens the server by its URL, with the headers as command-line overrides.
fn open_tui(fixture: &CliFixture<Moderne>) -> TuiHarness {
    let overrides = ServerOverrides {
        headers: vec![
            ("Authorization".into(), format!("Bearer {}", Moderne::TOKEN)),
            ("X-Moderne-Platform-Version".into(), "v2".into()),
        ],
        ..ServerOverrides::default()
    };
    let url = fixture.server.get_url();
    let mut tui = TuiHarness::launch(&fixture.env, Some(&url), overrides).with_wide_screen();
    tui.wait_for_catalog();
    tui
}

/// Opens the server, and pins `ALL/Default` to `organizationId` from call #1.
fn open_with_pinned_organization(fixture: &CliFixture<Moderne>) -> TuiHarness {
    let mut tui = open_tui(fixture);
    tui.open_tool("listOrganizations")
        .send_keys("<ctrl-r>")
        .wait_for_text("ALL/Default")
        .send_keys("jp<enter>")
        .wait_for_text("organizationId=Default");
    tui
}

fn build_run_arguments(recipe_name: &str, organization_id: &str) -> Value {
    json!({
        "recipeId": format!("com.example.recipes.{recipe_name}"),
        "organizationId": organization_id,
        "dataTableNames": [],
    })
}

#[test]
fn recipe_is_searched_described_run_and_its_data_table_is_queried() {
    let fixture = start_moderne();
    let moderne = &fixture.server;
    let mut tui = open_with_pinned_organization(&fixture);
    tui.open_tool("searchForRecipe")
        .wait_for_text("← pinned")
        .send_keys("types<ctrl-r>")
        .wait_for_text("FindTypes")
        .send_keys("udescribeRecipeOptions › r<enter><ctrl-r>")
        .wait_for_text("fullyQualifiedTypeName")
        .send_keys("u<enter>")
        .wait_for_text("runRecipe · writes")
        .assert_text_absent("email")
        .send_keys("java.util.List");
    tui.open_tool("describeRecipeDataTables")
        .send_keys("<ctrl-o>FindTypes<enter><ctrl-r>")
        .wait_for_text("TypeUses")
        .send_keys("u<enter><ctrl-r>")
        .wait_for_text("#5 runRecipe ✓")
        .wait_for_text("QUEUED")
        .wait_for_text("FINISHED");

    // The first call starts the run, and the other two poll it.
    let run_calls = moderne.get_calls_to("runRecipe");
    let expected_arguments = json!({
        "recipeId": "com.example.recipes.FindTypes",
        "organizationId": "ALL/Default",
        "dataTableNames": ["com.example.table.TypeUses"],
        "options": {"fullyQualifiedTypeName": "java.util.List"},
    });
    assert_eq!(run_calls[0], expected_arguments);
    assert_eq!(run_calls.len(), 3);
    assert_eq!(moderne.get_started_run_count(), 1);

    tui.send_keys("f<ctrl-r>")
        .wait_for_text("processDataTableSql ✓");
    assert_eq!(
        moderne.get_calls_to("processDataTableSql")[0]["sqlQuery"],
        "SELECT * FROM {CSV_PATH} LIMIT 100"
    );
}

#[test]
fn rejected_failed_or_cancelled_run_shows_its_reason() {
    let fixture = start_moderne();
    let mut tui = open_with_pinned_organization(&fixture);
    for (organization_id, expected_reason) in [
        ("ALL", "root organization"),
        ("Users/dev@example.com", "not runnable"),
    ] {
        tui.call_tool(
            "runRecipe",
            build_run_arguments("EndsInError", organization_id),
        )
        .wait_for_text(expected_reason);
    }
    assert_eq!(fixture.server.get_calls_to("runRecipe").len(), 0);

    for (recipe_name, expected_reason) in [
        ("Missing", "the run did not start"),
        ("EndsInError", "the run failed: "),
        ("EndsCanceled", "the run was cancelled: "),
    ] {
        tui.call_tool("runRecipe", build_run_arguments(recipe_name, "ALL/Default"))
            .wait_for_text(expected_reason);
    }
}

#[test]
fn search_match_fills_read_file_arguments_and_both_tools_paginate() {
    let fixture = start_moderne();
    let mut tui = open_with_pinned_organization(&fixture);
    tui.open_tool("codeSearch")
        .send_keys("<down>add<ctrl-r>")
        .wait_for_text("60 rows, more to load")
        .send_keys("A")
        .wait_for_text("135 rows, complete");
    tui.send_keys("v")
        .wait_for_text("repository")
        .send_keys("vvu<enter><ctrl-r>")
        .wait_for_text("#3 readFile ✓")
        .send_keys("A")
        .wait_for_text("· done")
        .send_keys("G")
        .wait_for_text("4500");

    let read_calls = fixture.server.get_calls_to("readFile");
    assert_eq!(
        read_calls[0]["path"],
        "src/main/java/com/example/Service01.java"
    );
    assert_eq!(
        read_calls[0]["repository"],
        json!({"origin": "git.example.com", "path": "quillfern/billing", "branch": "main"})
    );
    assert!(read_calls[0]["commit"].is_string());
    assert_eq!(read_calls[2]["from"], 4001);
}

#[test]
fn pin_of_created_organization_is_updated_on_rename_and_removed_on_delete() {
    let fixture = start_moderne();
    let mut tui = open_with_pinned_organization(&fixture);
    tui.open_tool("findMethods")
        .send_keys("<down>List.add<ctrl-r>A")
        .wait_for_text("135 rows, complete")
        .send_keys("aucreateUser<enter>selected<ctrl-r>")
        .wait_for_text("Users/dev@example.com/selected")
        .send_keys("porganizationId<enter>")
        .wait_for_text("organizationId=Users/dev@example.com/selected");
    // The 135 matches are in three repositories.
    let create_arguments = &fixture.server.get_calls_to("createUserOrganization")[0];
    assert_eq!(get_row_count(&create_arguments["repositories"]), 3);

    tui.send_keys("uupdateUserOrganization › id<enter><down>renamed<down><ctrl-n>")
        .wait_for_text("origin *")
        .send_keys("<ctrl-d><ctrl-r>")
        .wait_for_text("replaces the whole list")
        .send_keys("y")
        .wait_for_text("organizationId=Users/dev@example.com/renamed")
        .wait_for_text("#4 updateUserOrganization ✓");

    tui.send_keys("udeleteUser<enter><ctrl-r>y")
        .wait_for_text("Unpinned organizationId")
        .assert_text_absent("organizationId=");
    tui.send_keys("<ctrl-r>y")
        .wait_for_text("nothing was deleted")
        .wait_for_text("#6 deleteUserOrganization ✗");
}

#[test]
fn sql_query_is_polled_and_searches_show_their_coverage() {
    let fixture = start_moderne();
    let mut tui = open_with_pinned_organization(&fixture);
    tui.open_tool("codeSearchSql")
        .send_keys("<down>select count(*) from search('slow')<ctrl-r>")
        .wait_for_text("#2 codeSearchSql ✓")
        .wait_for_text("· 3 rows")
        .wait_for_text("covered 3 of 3");
    assert_eq!(
        fixture.server.get_calls_to("codeSearchSql")[1],
        json!({"queryId": "query-0001"})
    );

    tui.send_keys("<backtab> uncovered<ctrl-r>")
        .wait_for_text("partial")
        .wait_for_text("2 of 3");
    tui.open_tool("findTypes")
        .send_keys("<down>capped<ctrl-r>")
        .wait_for_text("match cap")
        .wait_for_text("partial");
    tui.open_tool("findImplementations")
        .send_keys("<down>List<ctrl-r>")
        .wait_for_text("60 rows, more to load");
    tui.open_tool("usageExamples")
        .send_keys("<down>java.util.List.add<ctrl-r>")
        .wait_for_text("usageExamples △")
        .wait_for_text("first 500");
}

#[test]
fn pin_is_loaded_by_second_instance_and_value_source_is_listed_on_request() {
    let fixture = start_moderne();
    let _first_tui = open_with_pinned_organization(&fixture);
    open_tui(&fixture)
        .wait_for_text("organizationId=Default")
        .send_keys("<ctrl-p>unpin<enter>")
        .assert_text_absent("organizationId=")
        .open_tool("codeSearch")
        .send_keys("<ctrl-o>estate")
        .wait_for_text("ALL/Open Source/Sample Estate")
        .send_keys("<enter>")
        .wait_for_text("› organizationId *  ALL/Open Source/Sample Estate");
}
