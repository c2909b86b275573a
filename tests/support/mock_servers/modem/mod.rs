//! A mock of Modem's MCP server: its test handle and the routing of its tools.

mod agent;
mod data;
mod guides;
mod oauth;
mod rate_limit;
mod search;
mod write;

use std::time::Duration;

use serde_json::Value;

use self::{
    agent::Agent,
    data::ModemData,
    oauth::{AGENT_SCOPE, AuthorizationServer, READ_SCOPE},
    rate_limit::RateLimit,
    search::ModemSearch,
};
use super::{
    http_server::{self, HttpRequest, HttpResponse},
    service::{self, MockService, ServiceBehavior},
    tool::{self, JsonFields, MockToolResult},
};

pub(crate) type Modem = MockService<ModemService>;

impl Modem {
    /// Lists every tool and requires no authorization.
    pub(crate) fn start() -> Self {
        Self::from_behavior(ModemService::default())
    }

    pub(crate) fn start_with_oauth() -> Self {
        Self::from_behavior(ModemService {
            authorization_server: Some(AuthorizationServer::default()),
            ..ModemService::default()
        })
    }

    /// Returns the ID of the topic whose title has `number`, from 1 to 250.
    pub(crate) fn format_topic_id(number: usize) -> String {
        data::format_topic_id(number)
    }

    /// Returns every stored field of a topic, company or person, or `None` once a merge has removed it.
    pub(crate) fn find_record(&self, id: &str) -> Option<Value> {
        self.with_service(|service| service.data.find_record(id))
    }

    pub(crate) fn get_started_run_count(&self) -> usize {
        self.with_service(|service| service.agent.get_started_run_count())
    }

    /// Replaces the clock of the rate limit. Set it before the first call.
    pub(crate) fn set_clock(&self, clock: impl Fn() -> Duration + Send + Sync + 'static) {
        self.with_service(|service| service.rate_limit = RateLimit::new(clock));
    }

    pub(crate) fn expire_access_tokens(&self) {
        self.with_authorization_server(AuthorizationServer::expire_access_tokens);
    }

    pub(crate) fn get_refresh_count(&self) -> usize {
        self.with_authorization_server(|server| server.refresh_count)
    }

    pub(crate) fn get_sign_in_count(&self) -> usize {
        self.with_authorization_server(|server| server.sign_in_count)
    }

    /// Returns every access and refresh token issued so far.
    pub(crate) fn get_issued_tokens(&self) -> Vec<String> {
        self.with_authorization_server(|server| server.issued_tokens.clone())
    }

    fn with_authorization_server<T>(
        &self,
        callback: impl FnOnce(&mut AuthorizationServer) -> T,
    ) -> T {
        self.with_service(|service| service.authorization_server.as_mut().map(callback))
            .expect("the mock was started with start_with_oauth")
    }
}

#[derive(Default)]
pub(crate) struct ModemService {
    authorization_server: Option<AuthorizationServer>,
    rate_limit: RateLimit,
    data: ModemData,
    search: ModemSearch,
    agent: Agent,
}

impl ServiceBehavior for ModemService {
    const NAME: &str = "modem-mock";
    const TOOLS: &str = include_str!("tools.json");
    const REPLIES_AS_EVENTS: bool = false;

    fn intercept_request(
        &mut self,
        request: &HttpRequest,
        violations: &mut Vec<String>,
    ) -> Option<HttpResponse> {
        self.authorization_server
            .as_mut()?
            .intercept_request(request, violations)
    }

    fn is_tool_available(&self, tool: &str, request: &HttpRequest) -> bool {
        let sufficient_scopes: &[&str] = match tool {
            "modem_skills" | "modem_docs" => &[READ_SCOPE, AGENT_SCOPE],
            "search_modem" => &[READ_SCOPE],
            _ => &[AGENT_SCOPE],
        };
        self.authorization_server.as_ref().is_none_or(|server| {
            sufficient_scopes
                .iter()
                .any(|scope| server.is_scope_granted(request, scope))
        })
    }

    fn call_tool(&mut self, tool: &str, arguments: &Value) -> MockToolResult {
        self.rate_limit.try_acquire(tool)?;
        let ModemData {
            topics,
            companies,
            people,
            created_company_count,
        } = &mut self.data;
        match tool {
            "modem_skills" => Ok(guides::get_skills(arguments)),
            "modem_docs" => guides::get_docs(arguments),
            "search_modem" => self.search.handle_search(&self.data, arguments),
            "modem_agent_invoke" | "modem_agent_send_message" => self.agent.start_turn(arguments),
            "modem_agent_get_run" => self.agent.poll_run(arguments),
            "modem_agent_cancel_run" => self.agent.cancel_run(arguments),
            "update_topic" => write::update_topic(topics, arguments),
            "bulk_update_topics" => write::bulk_update_topics(topics, arguments),
            "merge_topics" => write::merge_topics(topics, arguments),
            "create_companies" => Ok(write::create_companies(
                companies,
                created_company_count,
                arguments,
            )),
            "update_companies" => Ok(write::update_records(
                companies,
                arguments.get_list("companies"),
                "companyId",
            )),
            "merge_companies" => write::merge_companies(companies, people, arguments),
            "add_people_to_company" => write::add_people_to_company(companies, people, arguments),
            "update_people" => Ok(write::update_records(
                people,
                arguments.get_list("people"),
                "personId",
            )),
            "merge_people" => write::merge_people(people, arguments),
            _ => unreachable!("{tool} is defined but not routed"),
        }
    }
}
