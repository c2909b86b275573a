//! Finds the object in a result that describes a run. Its envelope may have another status.

use std::time::Duration;

use crate::{
    model::{Json, JsonKind, JsonRef, SharedJson, identifier},
    profile::{run_handle::RunHandle, run_status::RunPhase, text_fields::get_non_empty},
    result::Page,
};

const MAX_DEPTH: usize = 3;
const MAX_MEMBER_COUNT: usize = 64;

/// An object with a `status`, `state` or `phase`.
pub(super) struct StatusObject<'a> {
    object: JsonRef<'a>,
    pub status: String,
}

/// Returns the first member of `object` whose normalized name is one of `member_names`.
fn find_member<'a>(object: JsonRef<'a>, member_names: &[&str]) -> Option<JsonRef<'a>> {
    member_names.iter().find_map(|expected| {
        let mut members = object.iter_members().take(MAX_MEMBER_COUNT);
        members
            .find(|(name, _)| identifier::normalize_name(name) == *expected)
            .map(|(_, value)| value)
    })
}

impl<'a> StatusObject<'a> {
    /// Returns the status objects in `data`, outermost first. Those in lists are records, not runs.
    pub(super) fn find_all(data: JsonRef<'a>) -> Vec<Self> {
        let mut status_objects = Vec::new();
        let mut objects = vec![data];
        for _ in 0..=MAX_DEPTH {
            status_objects.extend(objects.iter().copied().filter_map(Self::from_object));
            objects = objects
                .iter()
                .flat_map(|object| object.iter_members().take(MAX_MEMBER_COUNT))
                .map(|(_, value)| value)
                .filter(|value| value.get_kind() == JsonKind::Object)
                .take(MAX_MEMBER_COUNT)
                .collect();
        }
        status_objects
    }

    fn from_object(object: JsonRef<'a>) -> Option<Self> {
        let status = ["status", "state", "phase"]
            .iter()
            .find_map(|name| find_member(object, &[name])?.as_str())?;
        Some(Self {
            object,
            status: status.into(),
        })
    }

    /// Returns the status object in `data` that describes `run`.
    pub(super) fn find_for_run(data: JsonRef<'a>, run: &RunHandle) -> Option<Self> {
        let mut objects = Self::find_all(data);
        let is_envelope = |object: &Self| {
            matches!(
                identifier::normalize_name(&object.status).as_str(),
                "ok" | "success"
            )
        };
        let index = objects
            .iter()
            .position(|object| object.has_id_of(run))
            .or_else(|| objects.iter().position(|object| !is_envelope(object)))
            .unwrap_or(0);
        (index < objects.len()).then(|| objects.swap_remove(index))
    }

    fn has_id_of(&self, run: &RunHandle) -> bool {
        let RunHandle::Tool { poll_request, .. } = run else {
            return false;
        };
        let run_ids = poll_request.arguments.get_members();
        self.iter_ids().any(|id| {
            run_ids
                .iter()
                .any(|(_, run_id)| run_id.to_text() == id.to_text())
        })
    }

    pub(super) fn iter_ids(&self) -> impl Iterator<Item = JsonRef<'a>> + use<'a> {
        let members = self.object.iter_members().take(MAX_MEMBER_COUNT);
        members
            .filter(|(name, value)| identifier::is_identifier(name) && value.is_scalar())
            .map(|(_, value)| value)
    }

    pub(super) fn find_member(&self, member_names: &[&str]) -> Option<JsonRef<'a>> {
        find_member(self.object, member_names)
    }

    /// A run may be `completed` with the conclusion `failure`.
    pub(super) fn get_phase(&self) -> Option<RunPhase> {
        let phase = RunPhase::parse(&self.status);
        if !matches!(phase, Some(RunPhase::Done) | None) {
            return phase;
        }
        let conclusion = self
            .find_member(&["conclusion", "outcome"])
            .and_then(JsonRef::as_str);
        let is_unsuccessful =
            self.find_member(&["success"]).and_then(JsonRef::as_bool) == Some(false);
        let has_error = phase.is_none()
            && get_non_empty(self.find_member(&["errormessage", "error"])).is_some();
        match conclusion.and_then(|conclusion| RunPhase::parse(&conclusion)) {
            Some(concluded @ (RunPhase::Failed | RunPhase::Cancelled)) => Some(concluded),
            _ if is_unsuccessful || has_error => Some(RunPhase::Failed),
            _ => phase,
        }
    }

    /// Returns the error message or conclusion, if the object has one.
    pub(super) fn get_reason(&self) -> Option<String> {
        let member_names = [
            "errormessage",
            "error",
            "message",
            "reason",
            "conclusion",
            "outcome",
        ];
        member_names
            .iter()
            .find_map(|name| get_non_empty(self.find_member(&[name])))
            .as_ref()
            .map(Json::to_text)
            .map(Into::into)
    }
}

/// Returns the delay that the server asks for before the next poll.
pub(super) fn find_poll_interval(page: &Page) -> Option<Duration> {
    let find_number = |names: &[&str]| page.find_field(names).and_then(|(_, value)| value.as_f64());
    let seconds = find_number(&["pollintervalms", "retryafterms", "pollafterms"])
        .map(|milliseconds| milliseconds / 1000.0)
        .or_else(|| find_number(&["pollintervalseconds", "retryafterseconds", "retryafter"]))?;
    Duration::try_from_secs_f64(seconds).ok()
}

/// Whether an error result reports that `run` itself has failed or was cancelled.
pub(in crate::profile) fn has_failed_status(run: &RunHandle, page: &Page) -> bool {
    let Some(data) = page
        .data
        .clone()
        .or_else(|| SharedJson::parse(page.to_text()).ok())
    else {
        return false;
    };
    // Without the run's ID, `"status": "error"` may describe only the poll.
    StatusObject::find_for_run(data.as_json_ref(), run).is_some_and(|object| {
        matches!(
            object.get_phase(),
            Some(RunPhase::Failed | RunPhase::Cancelled)
        ) && (object.has_id_of(run) || object.status != "error")
    })
}
