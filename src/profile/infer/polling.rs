//! Infers that a result has started a run, and finds the tools that poll and cancel it.

use super::status::{StatusObject, find_poll_interval};
use crate::{
    model::{CatalogEntry, Json, JsonRef, Request, SideEffect, identifier},
    profile::{
        exchange::{Exchange, NextStep, ResultAnalysis},
        run_handle::RunHandle,
        run_status::RunPhase,
        server_metadata::ServerMetadata,
        text_fields::{find_value, get_non_empty},
    },
};

/// Words that distinguish a run from a record that merely has a status.
const POLL_WORDS: &[&str] = &[
    "status",
    "job",
    "run",
    "result",
    "operation",
    "execution",
    "query",
    "progress",
    "poll",
    "check",
    "wait",
];
const START_WORDS: &[&str] = &[
    "start", "run", "submit", "trigger", "launch", "begin", "execute", "export", "crawl",
    "generate", "queue", "enqueue", "async",
];
const LOOKUP_WORDS: &[&str] = &[
    "get", "list", "search", "find", "read", "describe", "fetch", "show", "check",
];
/// A tool with one of these words in its name reports on an existing entity.
const GETTER_WORDS: &[&str] = &[
    "get", "list", "read", "describe", "show", "check", "inspect", "current", "status",
];
const CANCEL_WORDS: &[&str] = &["cancel", "abort", "stop"];
/// Entities that terminate by themselves.
const FINITE_NOUNS: &[&str] = &[
    "job",
    "run",
    "operation",
    "execution",
    "query",
    "task",
    "build",
    "export",
    "crawl",
    "report",
    "scan",
    "pipeline",
];
/// Entities that keep running until they are stopped.
const LONG_LIVED_NOUNS: &[&str] = &[
    "container",
    "instance",
    "server",
    "vm",
    "machine",
    "service",
    "timer",
    "session",
    "sandbox",
    "cluster",
    "pod",
    "app",
    "daemon",
    "stream",
    "database",
    "workspace",
    "tunnel",
    "recording",
];

/// Sets the run status and the next step in `analysis`, if the result starts or polls a run.
pub(in crate::profile) fn infer_run(
    metadata: &ServerMetadata,
    exchange: Exchange<'_>,
    analysis: &mut ResultAnalysis,
) {
    let page = exchange.page;
    let data = page.data.as_ref().map(|data| data.as_json_ref());
    let (run, status_object) = if let Some(run) = exchange.run {
        let status_object = data.and_then(|data| StatusObject::find_for_run(data, run));
        (run.clone(), status_object)
    } else if let Some(data) = data
        && let Some((run, status_object)) = RunFinder::new(metadata, exchange).find_run(data)
    {
        analysis.inference_note = describe_run(&run);
        (run, Some(status_object))
    } else {
        return;
    };

    analysis.run_status = match &status_object {
        Some(object) => Some(object.status.clone()),
        None => find_value(page, "status").map(|status| status.to_text().into_owned()),
    };
    let status = analysis.run_status.as_deref().unwrap_or_default();
    let phase = match &status_object {
        Some(object) => object.get_phase(),
        None => RunPhase::parse(status),
    };
    if phase != Some(RunPhase::InProgress) {
        analysis.end_run(phase, status_object.and_then(|object| object.get_reason()));
    } else if is_steady_state(status, &run) {
        analysis.end_run(Some(RunPhase::Done), None);
    } else {
        let interval = find_poll_interval(page);
        analysis.next_step = NextStep::Poll { run, interval };
    }
}

fn describe_run(run: &RunHandle) -> Option<String> {
    let RunHandle::Tool {
        poll_request,
        cancel_request,
        ..
    } = run
    else {
        return None;
    };
    let poll_tool = &poll_request.name;
    let suffix = cancel_request
        .as_ref()
        .map_or_default(|request| format!(", cancelled by {}", request.name));
    Some(format!("run inferred: followed by {poll_tool}{suffix}"))
}

fn has_any_word(words: &[String], expected_words: &[&str]) -> bool {
    words
        .iter()
        .any(|word| expected_words.contains(&word.as_str()))
}

fn is_cancel_tool(tool: &CatalogEntry) -> bool {
    has_any_word(&identifier::split_singular_words(&tool.name), CANCEL_WORDS)
}

/// For a container or a timer, `running` is the final state.
fn is_steady_state(status: &str, run: &RunHandle) -> bool {
    let nouns = run.get_nouns();
    matches!(
        identifier::normalize_name(status).as_str(),
        "running" | "started" | "recording" | "streaming"
    ) && has_any_word(&nouns, LONG_LIVED_NOUNS)
        && !has_any_word(&nouns, FINITE_NOUNS)
}

/// A tool whose required arguments are all IDs that the result has.
struct ToolCandidate {
    request: Request,
    /// The words of its name and of its required arguments.
    words: Vec<String>,
    /// How closely `words` match the result and the tool that returned it.
    score: usize,
}

/// Searches the first response of a call for a run.
struct RunFinder<'a> {
    metadata: &'a ServerMetadata,
    exchange: Exchange<'a>,
    /// The words of the called tool's name.
    tool_words: Vec<String>,
    /// Whether the called tool is named like one that starts a run.
    is_start_tool: bool,
}

impl<'a> RunFinder<'a> {
    fn new(metadata: &'a ServerMetadata, exchange: Exchange<'a>) -> Self {
        let tool_words = identifier::split_singular_words(&exchange.initial_request.name);
        Self {
            metadata,
            exchange,
            is_start_tool: has_any_word(&tool_words, START_WORDS)
                && !has_any_word(&tool_words, LOOKUP_WORDS),
            tool_words,
        }
    }

    /// Returns the run that the call has started, and the object in `data` that has its status.
    fn find_run(&self, data: JsonRef<'a>) -> Option<(RunHandle, StatusObject<'a>)> {
        let mut objects = StatusObject::find_all(data);
        if self.is_getter() || !objects.iter().any(|object| self.can_start_run(object)) {
            return None;
        }
        let (object_index, poll_tool) = self.find_poll_tool(&objects)?;
        let object = objects.swap_remove(object_index);
        let run = RunHandle::Tool {
            cancel_request: self.find_cancel_request(&object, &poll_tool),
            poll_request: poll_tool.request,
            is_long_poll: false,
        };
        // A status that the user has just set belongs to a record.
        let is_run = self.can_start_run(&object)
            && !self.is_argument_value(&object.status)
            && !is_steady_state(&object.status, &run);
        is_run.then_some((run, object))
    }

    fn is_getter(&self) -> bool {
        let request = self.exchange.initial_request;
        self.metadata.get_request_side_effect(request) == SideEffect::ReadOnly
            && has_any_word(&self.tool_words, GETTER_WORDS)
    }

    fn can_start_run(&self, object: &StatusObject<'_>) -> bool {
        match object.get_phase() {
            Some(RunPhase::InProgress) => true,
            Some(RunPhase::Failed) => self.is_start_tool,
            _ => false,
        }
    }

    fn is_argument_value(&self, text: &str) -> bool {
        let arguments = self.exchange.initial_request.arguments.get_members();
        arguments.iter().any(|(_, value)| value.to_text() == text)
    }

    fn iter_other_tools(&self) -> impl Iterator<Item = &CatalogEntry> {
        let tools = self.metadata.catalog.get_tools().iter();
        tools.filter(|tool| tool.name != self.exchange.initial_request.name)
    }

    /// Returns the best poll tool, and the index of the object that it polls. The first wins a tie.
    fn find_poll_tool(&self, objects: &[StatusObject<'a>]) -> Option<(usize, ToolCandidate)> {
        let mut candidates = Vec::new();
        for (object_index, object) in objects.iter().enumerate() {
            for tool in self.iter_other_tools() {
                if self.metadata.get_side_effect(tool) == SideEffect::ReadOnly
                    && !is_cancel_tool(tool)
                    && let Some(candidate) = self.build_candidate(tool, object)
                    && self.is_poll_tool(&candidate)
                {
                    candidates.push((object_index, candidate));
                }
            }
        }
        candidates.into_iter().rev().max_by_key(|(_, candidate)| {
            (candidate.score, has_any_word(&candidate.words, &["status"]))
        })
    }

    fn is_poll_tool(&self, candidate: &ToolCandidate) -> bool {
        let ids = candidate.request.arguments.get_members();
        // A tool that echoes its ID argument has changed a record, unless it starts a job under it.
        if ids
            .iter()
            .all(|(_, id)| self.is_argument_value(&id.to_text()))
        {
            self.is_start_tool && has_any_word(&candidate.words, FINITE_NOUNS)
        } else {
            self.is_start_tool || has_any_word(&candidate.words, POLL_WORDS)
        }
    }

    fn find_cancel_request(
        &self,
        object: &StatusObject<'a>,
        poll_tool: &ToolCandidate,
    ) -> Option<Request> {
        let is_shared_noun =
            |word: &String| word != "id" && word != "status" && poll_tool.words.contains(word);
        self.iter_other_tools()
            .filter(|tool| is_cancel_tool(tool))
            .filter_map(|tool| self.build_candidate(tool, object))
            .filter(|candidate| candidate.words.iter().any(is_shared_noun))
            .max_by_key(|candidate| candidate.score)
            .map(|candidate| candidate.request)
    }

    /// Returns `None` if `tool` needs more than the result's IDs, or is unrelated to the call.
    fn build_candidate(
        &self,
        tool: &CatalogEntry,
        object: &StatusObject<'a>,
    ) -> Option<ToolCandidate> {
        const EXACT_NAME_SCORE: usize = 2;
        let id_names = tool.get_required_arguments();
        if id_names.is_empty() || !id_names.iter().all(|name| identifier::is_identifier(name)) {
            return None;
        }
        let mut request = Request::for_tool(&tool.name, Json::default());
        let mut words = identifier::split_singular_words(&tool.name);
        let mut score = 0;
        let mut are_ids_in_object = true;
        for name in &id_names {
            let exact_id = self.find_field(object, &identifier::normalize_name(name));
            let id = match exact_id {
                Some(id) => id,
                None if id_names.len() == 1 => self.find_equivalent_id(object, name)?,
                None => return None,
            };
            if exact_id.is_some() && name != "id" {
                score += EXACT_NAME_SCORE;
            }
            are_ids_in_object &= object
                .iter_ids()
                .any(|sibling| sibling.get_span() == id.get_span());
            let value = get_non_empty(Some(id))?;
            request = self.metadata.with_argument(&request, name, value);
            words.extend(identifier::split_singular_words(name));
        }
        let shared_words = self.tool_words.iter().filter(|word| words.contains(word));
        score += shared_words.count();
        (score > 0).then(|| ToolCandidate {
            request,
            words,
            score: score + usize::from(are_ids_in_object),
        })
    }

    fn find_field(&self, object: &StatusObject<'a>, normalized_name: &str) -> Option<JsonRef<'a>> {
        object
            .find_member(&[normalized_name])
            .or_else(|| Some(self.exchange.page.find_field(&[normalized_name])?.1))
    }

    /// A plain `id` in either the result or the schema may correspond to the other's `job_id`.
    fn find_equivalent_id(&self, object: &StatusObject<'a>, argument: &str) -> Option<JsonRef<'a>> {
        if argument != "id" {
            return self.find_field(object, "id");
        }
        object.iter_ids().next().or_else(|| {
            let mut fields = self.exchange.page.fields.iter();
            let (_, id) = fields.find(|(name, _)| identifier::is_identifier(name))?;
            Some(id.as_json_ref())
        })
    }
}
