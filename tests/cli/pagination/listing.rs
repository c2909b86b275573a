//! A mock server with one paged tool, and assertions on a call that loads all its pages.

use serde_json::{Value, json};

use crate::{
    cli::fixture::{CliFixture, build_read_tool, get_column_values, start_scripted_server},
    support::{
        mock_servers::{MockServer, build_structured_result, build_text_result},
        test_env::CommandOutput,
    },
};

pub(super) const EXIT_PARTIAL: i32 = 4;

/// Returns a row with the ID `r1`, `r2` and so on for each number.
pub(super) fn build_rows(numbers: impl IntoIterator<Item = u32>) -> Value {
    let build_row = |number| json!({"id": format!("r{number}"), "title": format!("Row {number}")});
    numbers.into_iter().map(build_row).collect()
}

/// Returns `fields` with the rows under `items`.
pub(super) fn build_page(numbers: impl IntoIterator<Item = u32>, mut fields: Value) -> Value {
    fields["items"] = build_rows(numbers);
    fields
}

/// Formats the rows as a markdown table between two texts.
pub(super) fn format_page(
    header: &str,
    numbers: impl IntoIterator<Item = u32>,
    footer: &str,
) -> Value {
    let format_row = |number| format!("| r{number} | Row {number} |\n");
    let rows: Vec<String> = numbers.into_iter().map(format_row).collect();
    json!(format!(
        "{header}\n\n| id | title |\n| --- | --- |\n{}\n{footer}",
        rows.concat()
    ))
}

pub(super) struct Listing {
    pub fixture: CliFixture<MockServer>,
    tool_name: String,
    expected_requests: Vec<Value>,
}

impl Listing {
    /// Starts a server with the read-only tool `list_things`. See [`Self::start_with_tool`].
    pub(super) fn start(argument_schemas: &Value, exchanges: &Value) -> Self {
        Self::start_with_tool(
            &build_read_tool("list_things", argument_schemas.clone()),
            exchanges,
        )
    }

    /// `exchanges` has an `[arguments, response]` pair for each expected request, in order. A
    /// string response is text, one with `isError` is the result itself, and any other is JSON text.
    pub(super) fn start_with_tool(tool: &Value, exchanges: &Value) -> Self {
        let exchanges = exchanges.as_array().unwrap().clone();
        let expected_requests = exchanges
            .iter()
            .map(|exchange| exchange[0].clone())
            .collect();
        let fixture = start_scripted_server(json!([tool]), move |_, arguments| {
            let exchange = exchanges.iter().find(|exchange| exchange[0] == *arguments);
            match exchange.map(|exchange| &exchange[1]) {
                None => build_structured_result(json!({"unexpected_arguments": arguments})),
                Some(Value::String(text)) => build_text_result(text).to_string(),
                Some(result) if result.get("isError").is_some() => result.to_string(),
                Some(data) => build_text_result(data.to_string()).to_string(),
            }
        });
        Self {
            fixture,
            tool_name: tool["name"].as_str().unwrap().to_owned(),
            expected_requests,
        }
    }

    /// Calls the tool with the first expected arguments and `flags`.
    pub(super) fn call_tool(&self, flags: &str) -> CommandOutput {
        let arguments = &self.expected_requests[0];
        self.fixture
            .call_tool(&format!("{} --args '{arguments}' {flags}", self.tool_name))
    }

    pub(super) fn get_requests(&self) -> Vec<Value> {
        let calls = self.fixture.server.get_calls();
        calls
            .iter()
            .map(|(_, arguments)| arguments.parse().unwrap())
            .collect()
    }

    /// Asserts that `--all --yes` sends exactly the expected requests, and outputs these rows.
    #[track_caller]
    pub(super) fn assert_rows(
        &self,
        numbers: impl IntoIterator<Item = u32>,
        exit_code: i32,
    ) -> CommandOutput {
        let output = self.call_tool("--all --yes -f json");
        assert_eq!(self.get_requests(), self.expected_requests, "{output:#?}");
        assert_eq!(
            get_column_values(&output.parse_json(), "id"),
            get_column_values(&build_rows(numbers), "id"),
            "{output:#?}"
        );
        output.assert_exit_code(exit_code)
    }

    /// Returns whether history records the first call as complete.
    pub(super) fn is_complete(&self) -> bool {
        self.fixture.env.run_with_engine(async |engine, _| {
            let call = engine.load_call(mcpdesk::model::RecordId(1)).await.unwrap();
            call.state.detail.is_complete
        })
    }
}

/// Asserts that rows 1 to 3 with `first_fields` lead to `next_arguments`, and that rows 4 and 5
/// with `last_fields` complete the listing.
#[track_caller]
fn assert_two_pages(case: &Value) {
    let [argument_schemas, first_fields, next_arguments, last_fields] =
        &case.as_array().unwrap()[..]
    else {
        panic!("a case has four parts: {case}");
    };
    println!("{case}");
    let listing = Listing::start(
        argument_schemas,
        &json!([
            [{}, build_page(1..=3, first_fields.clone())],
            [next_arguments, build_page(4..=5, last_fields.clone())],
        ]),
    );
    listing
        .assert_rows(1..=5, 0)
        .assert_stderr_contains("pages inferred");
    assert!(listing.is_complete());
}

/// Applies [`assert_two_pages`] to each case.
#[track_caller]
pub(super) fn assert_two_pages_for_each(cases: &Value) {
    for case in cases.as_array().unwrap() {
        assert_two_pages(case);
    }
}
