//! A mock of Moderne's remote MCP server: its test handle and the routing of its tools.

mod code;
mod layout;
mod organizations;
mod read_file;
mod recipes;
mod search;
mod sql;

use serde_json::{Value, json};

pub(crate) use self::layout::Layout;
use self::{organizations::Organizations, recipes::Recipes, search::CodeSearch, sql::Queries};
use super::{
    http_server::{HttpRequest, HttpResponse},
    service::{MockService, ServiceBehavior, reject_request},
    tool::{self, JsonFields, MockToolResult},
};

pub(crate) type Moderne = MockService<ModerneService>;

impl Moderne {
    pub(crate) const TOKEN: &str = "mat-mock-5f2c9a71d4e8";

    pub(crate) fn start() -> Self {
        Self::from_behavior(ModerneService::default())
    }

    pub(crate) fn set_layout(&self, layout: Layout) {
        self.with_service(|service| service.layout = layout);
    }

    pub(crate) fn get_started_run_count(&self) -> usize {
        self.with_service(|service| service.recipes.get_started_run_count())
    }
}

#[derive(Default)]
pub(crate) struct ModerneService {
    layout: Layout,
    organizations: Organizations,
    recipes: Recipes,
    search: CodeSearch,
    queries: Queries,
}

impl ServiceBehavior for ModerneService {
    const NAME: &str = "moderne-mock";
    const TOOLS: &str = include_str!("tools.json");
    const REPLIES_AS_EVENTS: bool = true;

    fn intercept_request(
        &mut self,
        request: &HttpRequest,
        violations: &mut Vec<String>,
    ) -> Option<HttpResponse> {
        match (
            request.get_bearer_token(),
            request.get_header("x-moderne-platform-version"),
        ) {
            (Some(Moderne::TOKEN), Some("v2")) => None,
            (Some(Moderne::TOKEN), _) => Some(reject_request(
                violations,
                400,
                "Send X-Moderne-Platform-Version: v2.",
            )),
            // Not a violation: a client cannot know that its token is wrong.
            (Some(_), _) => Some(HttpResponse::from_text(
                401,
                "text/plain",
                "The access token is not valid.",
            )),
            (None, _) => Some(reject_request(
                violations,
                401,
                "Send an access token as a bearer token.",
            )),
        }
    }

    fn list_resources(&self) -> Vec<Value> {
        vec![json!({
            "uri": "moderne://code-search/query-guide",
            "name": "query-guide",
            "description": "The table functions that codeSearchSql can read.",
            "mimeType": "text/markdown",
            "text": include_str!("query-guide.md"),
        })]
    }

    fn call_tool(&mut self, tool: &str, arguments: &Value) -> MockToolResult {
        let find_organization = || {
            self.organizations
                .find_organization(arguments.get_string("organizationId"))
        };
        match tool {
            "searchForRecipe" => find_organization().map(|_| recipes::search_recipes(arguments)),
            "describeRecipeOptions" => {
                find_organization().and_then(|_| recipes::describe_recipe(arguments, "options"))
            }
            "describeRecipeDataTables" => {
                find_organization().and_then(|_| recipes::describe_recipe(arguments, "dataTables"))
            }
            "runRecipe" => self.recipes.run_recipe(&find_organization()?, arguments),
            "processDataTableSql" => self.recipes.query_table(arguments),
            "codeSearch" | "findMethods" | "findTypes" | "findImplementations" => self
                .search
                .get_page(tool, &find_organization()?, arguments, self.layout),
            "codeSearchSql" if arguments.has_field("queryId") => {
                self.queries.resume_query(arguments, self.layout)
            }
            "codeSearchSql" => {
                self.queries
                    .start_query(&self.organizations, arguments, self.layout)
            }
            "usageExamples" => Ok(search::build_usage_examples(
                &find_organization()?,
                arguments,
                self.layout,
            )),
            "readFile" => read_file::read_file_range(&find_organization()?, arguments, self.layout),
            "listOrganizations" => Ok(self.organizations.list_organizations(arguments)),
            "createUserOrganization" => self.organizations.create_organization(arguments),
            "updateUserOrganization" => self.organizations.update_organization(arguments),
            "deleteUserOrganization" => Ok(self.organizations.delete_organization(arguments)),
            _ => unreachable!("{tool} is defined but not routed"),
        }
    }
}
