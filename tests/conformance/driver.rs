//! The client that the conformance suite runs: a front end to `engine` that simulates the user.
//!
//! The suite passes the server's URL as the last argument, and the scenario's parameters as JSON in
//! `MCP_CONFORMANCE_CONTEXT`.

use std::{env, process::ExitCode, sync::Arc};

use mcpdesk::{
    config::{Environment, OAuthSettings, ServerEntry, ServerOverrides, ServerSettings},
    engine::{
        CallEvent, CallOptions, CallStore, ConnectError, Connection, Engine, EngineEvent,
        EngineOptions, EventReceiver, Interaction, InteractionKind, InteractionReply, PreparedCall,
        SystemClock,
    },
    model::{CallStatus, Catalog, Json, Request, RequestKind, SharedJson},
};
use serde::Deserialize;
use serde_json::Value;
use tokio::sync::mpsc;

/// The client id that the suite expects if client metadata documents are supported. Never fetched.
const CLIENT_METADATA_URL: &str = "https://conformance-test.local/client-metadata.json";

#[derive(Default, Deserialize)]
struct ScenarioContext {
    client_id: Option<String>,
    client_secret: Option<String>,
    #[serde(rename = "toolCalls")]
    tool_calls: Option<Vec<ToolCall>>,
}

#[derive(Deserialize)]
struct ToolCall {
    name: String,
    #[serde(default)]
    arguments: Value,
}

#[derive(Debug, thiserror::Error)]
enum ScenarioError {
    #[error(transparent)]
    Connect(#[from] ConnectError),
    #[error("the call to {name} ended with status {status:?}: {reasons}")]
    CallFailed {
        name: String,
        status: CallStatus,
        reasons: String,
    },
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    let context = match env::var("MCP_CONFORMANCE_CONTEXT") {
        Ok(text) => serde_json::from_str(&text).expect("MCP_CONFORMANCE_CONTEXT is a JSON object"),
        Err(_) => ScenarioContext::default(),
    };
    let home_directory = tempfile::tempdir().expect("a temporary directory can be created");
    let (engine, events) = Engine::new(EngineOptions {
        environment: Environment::new_isolated(home_directory.path()),
        is_history_enabled: false,
        is_interactive: true,
        can_sign_in: true,
        clock: SystemClock::new_shared(),
    });
    let connection =
        engine.open_connection(build_server_entry(&context), ServerOverrides::default());
    let (call_event_sender, call_events) = mpsc::unbounded_channel();
    tokio::spawn(process_events(events, call_event_sender));

    let result = run_scenario(&engine, &connection, context, call_events).await;
    engine.close().await;
    let Err(error) = result else {
        return ExitCode::SUCCESS;
    };
    for entry in connection.wire_log.get_entries() {
        eprintln!("{} {}", entry.kind.get_label(), entry.summary);
    }
    eprintln!("{error}");
    ExitCode::FAILURE
}

fn build_server_entry(context: &ScenarioContext) -> ServerEntry {
    let oauth = OAuthSettings {
        client_id: context.client_id.clone(),
        client_secret: context.client_secret.clone(),
        client_metadata_url: Some(CLIENT_METADATA_URL.into()),
        ..OAuthSettings::default()
    };
    ServerEntry::from_command_line(ServerSettings {
        url: env::args().next_back(),
        roots: vec![".".into()],
        oauth: Some(oauth),
        ..ServerSettings::default()
    })
}

/// Makes the calls that the scenario lists or, if it lists none, one call to each catalog entry.
async fn run_scenario(
    engine: &Engine,
    connection: &Arc<Connection>,
    context: ScenarioContext,
    mut call_events: mpsc::UnboundedReceiver<CallEvent>,
) -> Result<(), ScenarioError> {
    connection.connect().await?;
    connection.load_catalog(RequestKind::Resource).await?;
    connection.load_catalog(RequestKind::Prompt).await?;
    let requests = match context.tool_calls {
        Some(tool_calls) => tool_calls
            .into_iter()
            .map(|call| Request::for_tool(&call.name, call.arguments.into()))
            .collect(),
        None => build_catalog_requests(&connection.get_metadata().catalog),
    };

    let mut calls = CallStore::default();
    for request in requests {
        // The suite checks the protocol, so its arguments are sent as they are.
        let prepared_call = PreparedCall::new_unchecked(request);
        let call_id =
            calls.insert_call(engine.start_call(connection, prepared_call, CallOptions::default()));
        while calls.has_active_calls() {
            calls.apply_event(call_events.recv().await.expect("the engine is running"));
        }
        let state = calls.get_state(call_id).expect("the call was inserted");
        if !state.status.is_success() {
            return Err(ScenarioError::CallFailed {
                name: state.request.name.clone(),
                status: state.status,
                reasons: state.describe_reasons().unwrap_or_default(),
            });
        }
    }
    Ok(())
}

fn build_catalog_requests(catalog: &Catalog) -> Vec<Request> {
    let mut requests = Vec::new();
    for kind in RequestKind::ALL {
        for entry in catalog.get_entries(kind).iter() {
            let arguments = generate_arguments(entry.input_schema.as_ref());
            requests.push(Request {
                kind,
                name: entry.name.clone(),
                arguments,
            });
        }
    }
    requests
}

/// Uses each property's default or, for a required property without one, a value of its type.
fn generate_arguments(schema: Option<&SharedJson>) -> Json {
    let schema = schema.map_or_default(|schema| Json::from(schema.as_json_ref()));
    let required_names = schema.get("required").map_or_default(Json::get_items);
    let mut arguments = Json::default();
    for (name, property) in schema.get("properties").map_or_default(Json::get_members) {
        if let Some(default) = property.get("default") {
            arguments.set(name, default.clone());
        } else if required_names.contains(&name.as_str().into()) {
            arguments.set(name, generate_value(property));
        }
    }
    arguments
}

fn generate_value(schema: &Json) -> Json {
    match schema.get("type").and_then(Json::as_str) {
        Some("number" | "integer") => Json::Number("2".into()),
        Some("boolean") => Json::Bool(true),
        _ => "text".into(),
    }
}

/// Replies to interactions, which also occur while connecting, and forwards the events of calls.
async fn process_events(
    mut events: EventReceiver,
    call_event_sender: mpsc::UnboundedSender<CallEvent>,
) {
    while let Some(event) = events.recv().await {
        match event {
            EngineEvent::Interaction(interaction) => handle_interaction(interaction).await,
            EngineEvent::Call(call_event) => {
                let _ = call_event_sender.send(call_event);
            }
            EngineEvent::Warning(message) => eprintln!("warning: {message}"),
            _ => {}
        }
    }
}

async fn handle_interaction(mut interaction: Interaction) {
    let reply = match &interaction.kind {
        InteractionKind::Scopes(scopes) => InteractionReply::Text(scopes.join(" ")),
        InteractionKind::Form { schema, .. } => {
            InteractionReply::Values(generate_arguments(schema.as_ref()))
        }
        InteractionKind::SignIn(authorization_url) => {
            // Dropping the interaction cancels the sign-in, so it is kept until the engine ends it.
            if authorize_in_browser(authorization_url)
                .await
                .is_ok_and(|response| response.status().is_success())
            {
                interaction.wait_for_cancellation().await;
            }
            return;
        }
        _ => InteractionReply::No,
    };
    interaction.send_reply(reply);
}

/// Requests `authorization_url`, and follows its redirect to the engine's callback.
async fn authorize_in_browser(authorization_url: &str) -> reqwest::Result<reqwest::Response> {
    let client = reqwest::Client::builder()
        .no_proxy()
        .tls_certs_only([])
        .build()?;
    client.get(authorization_url).send().await
}
