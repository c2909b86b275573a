//! Moderne's recipes: the catalog, runs that advance with each call, and their data tables.

use std::collections::HashMap;
use std::sync::LazyLock;

use serde_json::{Value, json};

use super::organizations::Organization;
use super::tool::{
    JsonFields, MockToolResult, build_failure, build_structured_result, build_text_result,
    build_violation, require_rule,
};

const IN_PROGRESS_STATUSES: [&str; 2] = ["QUEUED", "RUNNING"];

static CATALOG: LazyLock<Vec<Value>> = LazyLock::new(|| {
    serde_json::from_str(include_str!("recipes.json")).expect("the recipe catalog is JSON")
});

/// Returns the recipes that mention a word of the query, or all of them when none does.
pub(super) fn search_recipes(arguments: &Value) -> Value {
    let query = arguments.get_string("query").to_lowercase();
    let mentions_query = |recipe: &Value| {
        query
            .split_whitespace()
            .any(|word| recipe.get_string("name").to_lowercase().contains(word))
    };
    let has_match = CATALOG.iter().any(mentions_query);
    let matching = CATALOG
        .iter()
        .filter(|recipe| !has_match || mentions_query(recipe));
    let recipes: Value = matching
        .map(|recipe| recipe.select_fields(&["id", "name", "description"]))
        .collect();
    build_text_result(format!("{:#}", json!({ "recipes": recipes })))
}

/// Describes one `part` of a recipe: its `options` or its `dataTables`.
pub(super) fn describe_recipe(arguments: &Value, part: &str) -> MockToolResult {
    let recipe = find_recipe(arguments).map_err(build_failure)?;
    let entries: Value = recipe
        .get_list(part)
        .iter()
        .map(|entry| entry.omit_fields(&["rows"]))
        .collect();
    Ok(build_text_result(format!(
        "{:#}",
        json!({ "recipeId": recipe["id"], part: entries })
    )))
}

struct RecipeRun {
    recipe: &'static Value,
    tables: Vec<&'static Value>,
    organization: String,
    call_count: usize,
}

impl RecipeRun {
    fn is_terminal(&self) -> bool {
        self.call_count > IN_PROGRESS_STATUSES.len()
    }

    fn get_status(&self) -> &str {
        if self.is_terminal() {
            self.recipe.get_string("endsAs")
        } else {
            IN_PROGRESS_STATUSES[self.call_count - 1]
        }
    }

    fn advance_status(&mut self, id: &str) -> Value {
        self.call_count += 1;
        let mut state = json!({ "recipeRunId": id, "status": self.get_status(), "terminal": self.is_terminal() });
        let mut text = format!("Run {id} is {}.", self.get_status());
        if !self.is_terminal() {
            text += " Call again with its recipeRunId.";
        } else if let Some(reason) = self.recipe["errorMessage"].as_str() {
            state["errorMessage"] = json!(reason);
            text = format!("{text} {reason}");
        } else if let Some(table) = self.tables.first() {
            text = format!(
                "{text} A preview of {} follows.\n{}",
                table.get_string("name"),
                format_csv(table)
            );
        }
        build_structured_result(text, state)
    }
}

#[derive(Default)]
pub(super) struct Recipes {
    runs: HashMap<String, RecipeRun>,
}

impl Recipes {
    pub(super) fn get_started_run_count(&self) -> usize {
        self.runs.len()
    }

    pub(super) fn run_recipe(
        &mut self,
        organization: &Organization,
        arguments: &Value,
    ) -> MockToolResult {
        require_rule(
            !arguments.has_field("email"),
            "`email` is for the gateway to set, never the client.",
        )?;
        require_rule(
            organization.can_run_recipes(),
            &format!("Recipes cannot run on {}.", organization.id),
        )?;
        if let Some(id) = arguments["recipeRunId"].as_str() {
            let run = self
                .runs
                .get_mut(id)
                .ok_or_else(|| build_violation(format!("The server never issued run {id}.")))?;
            let is_same_run =
                run.recipe["id"] == arguments["recipeId"] && run.organization == organization.id;
            require_rule(
                is_same_run,
                "That recipeRunId belongs to another recipe or organization.",
            )?;
            return Ok(run.advance_status(id));
        }
        match prepare_run(organization, arguments) {
            Ok(run) => {
                let id = format!("20260115-run{:02}", self.runs.len() + 1);
                Ok(self
                    .runs
                    .entry(id.clone())
                    .or_insert(run)
                    .advance_status(&id))
            }
            // No isError: the missing structuredContent is the only documented indicator of this failure.
            Err(reason) => Ok(build_text_result(format!(
                "The run was not queued. {reason}"
            ))),
        }
    }

    pub(super) fn query_table(&self, arguments: &Value) -> MockToolResult {
        require_rule(
            arguments.get_string("sqlQuery").contains("{CSV_PATH}"),
            "The query must read from {CSV_PATH}.",
        )?;
        let run = self
            .runs
            .get(arguments.get_string("recipeRunId"))
            .filter(|run| run.get_status() == "FINISHED");
        let run = run.ok_or_else(|| build_failure("No finished run has that ID."))?;
        Ok(build_text_result(format_csv(
            find_data_table(run.recipe, arguments.get_string("dataTableName"))
                .map_err(build_failure)?,
        )))
    }
}

fn prepare_run(organization: &Organization, arguments: &Value) -> Result<RecipeRun, String> {
    let recipe = find_recipe(arguments)?;
    let is_missing = |option: &&Value| {
        option.is_flag_set("required") && !arguments["options"].has_field(option.get_string("name"))
    };
    if let Some(option) = recipe.get_list("options").iter().find(is_missing) {
        return Err(format!(
            "The option {} needs a value.",
            option.get_string("name")
        ));
    }
    let tables = arguments
        .get_strings("dataTableNames")
        .into_iter()
        .map(|name| find_data_table(recipe, name));
    Ok(RecipeRun {
        recipe,
        tables: tables.collect::<Result<_, _>>()?,
        organization: organization.id.clone(),
        call_count: 0,
    })
}

fn find_recipe(arguments: &Value) -> Result<&'static Value, String> {
    let id = arguments.get_string("recipeId");
    CATALOG
        .iter()
        .find(|recipe| recipe["id"] == id)
        .ok_or_else(|| format!("No recipe has the ID {id}."))
}

fn find_data_table(recipe: &'static Value, name: &str) -> Result<&'static Value, String> {
    let matching = recipe
        .get_list("dataTables")
        .iter()
        .find(|table| table["name"] == name);
    matching.ok_or_else(|| format!("The recipe has no data table {name}."))
}

fn format_csv(table: &Value) -> String {
    let header: Vec<&str> = table
        .get_list("columns")
        .iter()
        .map(|column| column.get_string("name"))
        .collect();
    format!(
        "{}\n{}",
        header.join(","),
        table.get_strings("rows").join("\n")
    )
}
