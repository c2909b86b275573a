//! The messages of each workflow. A noun with a past participle is the output of a task, and an
//! imperative is a choice of the user.

use std::sync::Arc;

use crate::{
    config::{ConfigError, ServerEntry, ServerOverrides, ServerSettings},
    engine::{
        Call, CallRecord, HistoryError, HistoryQuery, InteractionReply, Pin, PreparedCall,
        ServerEntryError, ServerPreferences, SignOutOutcome,
    },
    model::{CallId, Json, RecordId, Request, ServerId, ValueOrigin},
    result::{CallResult, Page, TextFormat},
    suggest::ArgumentTarget,
    table::ValueFrequency,
    tui::action::Action,
};

/// The steps of adding a server, in order.
pub(crate) enum AddServerMessage {
    PromptForTarget,
    /// The user entered a URL or a command line.
    SubmitTarget(String),
    SubmitHeader {
        settings: ServerSettings,
        header: String,
    },
    SubmitName {
        settings: ServerSettings,
        overrides: ServerOverrides,
        name: String,
    },
    SaveFailed {
        settings: ServerSettings,
        overrides: ServerOverrides,
        error: ServerEntryError,
    },
}

#[expect(clippy::large_enum_variant, reason = "`Message` boxes the whole enum")]
pub(crate) enum ServerMessage {
    Open(ServerEntry, ServerOverrides),
    SetLogLevel(ServerId, &'static str),
    /// The servers for the palette, and the errors of the files that could not be read.
    EntriesListed(Vec<ServerEntry>, Vec<ConfigError>),
    PreferencesLoaded(ServerId, ServerPreferences),
    RecentCallsLoaded(ServerId, Vec<Call>),
    SignedOut(ServerId, SignOutOutcome),
}

pub(crate) enum SendMessage {
    /// Send the call once the user has confirmed it, if it requires confirmation.
    RequestConfirmation(ServerId, PreparedCall),
    Send(ServerId, PreparedCall),
    /// Send the call, and stop confirming its tool.
    SendAndDisableConfirmation(ServerId, PreparedCall),
    /// Confirm the tool with this name again.
    EnableConfirmation(ServerId, String),
}

/// A call's result, parsed as another format than the detected one.
pub(crate) struct ReparsedResult {
    pub result: CallResult,
    pub text_format: TextFormat,
    /// Identifies the version of the stored result that was parsed.
    pub last_source_page: Option<Arc<Page>>,
}

pub(crate) enum CallMessage {
    /// The user moved the cursor of the call list.
    SelectionChanged,
    /// The user agreed to load this many pages from a tool that may write.
    LoadConfirmedPages(CallId, usize),
    CancelRun(CallId),
    /// Parse the result as this format, or with `None` as the detected one.
    SetTextFormat(CallId, Option<TextFormat>),
    ResultReparsed(CallId, ReparsedResult),
    /// An evicted result was read from history.
    ResultReloaded(CallId, Result<CallResult, HistoryError>),
}

/// A variant without an id applies to the form below the overlay that submits it. The active server
/// cannot change in between: only input changes it, and tasks that change it are modal.
pub(crate) enum FormMessage {
    /// Open the form of the catalog entry that the request names.
    OpenEntry(Request),
    /// Select the choice at this index for the focused field.
    SelectChoice(usize),
    AddMapKey(String),
    RenameMapKey(String),
    SetFieldValue(Json, Option<ValueOrigin>),
    CompletionsLoaded {
        server_id: ServerId,
        argument: String,
        values: Vec<String>,
    },
}

/// Arguments for a form, which wait until its server has listed the form's catalog entry.
pub(crate) enum FormPrefill {
    /// The arguments of an earlier call, to edit.
    Edit(Request, Vec<ValueOrigin>),
    /// The arguments of an earlier call, to send again.
    Repeat(Request, Vec<ValueOrigin>),
    /// The follow-up request of a call.
    FollowUp(Request, CallId),
}

impl FormPrefill {
    pub(crate) fn get_request(&self) -> &Request {
        match self {
            Self::Edit(request, _) | Self::Repeat(request, _) | Self::FollowUp(request, _) => {
                request
            }
        }
    }
}

/// Values from a result, and the argument that they are used for.
pub(crate) struct ValueUse {
    pub server_id: ServerId,
    pub target: ArgumentTarget,
    pub column_name: String,
    /// The call that returned the values.
    pub record_id: Option<RecordId>,
    pub origins: Arc<[ValueOrigin]>,
}

pub(crate) enum ValueMessage {
    Use(ValueUse),
    /// Pin a value to `argument`, or with `None` remove its pin.
    SetPin {
        server_id: ServerId,
        argument: String,
        pin: Option<Pin>,
    },
}

pub(crate) enum FrequencyMessage {
    Counted {
        column_key: String,
        row_count: usize,
        /// The most frequent value first.
        frequencies: Vec<ValueFrequency>,
    },
    FilterByValue {
        column_key: String,
        value: Option<String>,
    },
}

/// The output of a history query.
pub(crate) struct HistoryListing {
    pub records: Vec<CallRecord>,
    /// The size of the store on disk.
    pub byte_count: usize,
}

#[expect(clippy::large_enum_variant, reason = "`Message` boxes the whole enum")]
pub(crate) enum HistoryMessage {
    Reload,
    LoadNextPage,
    Queried(HistoryQuery, Result<HistoryListing, HistoryError>),
    /// A call was loaded so that this action can run on it.
    CallLoaded(Call, Action),
    SetStar(RecordId, String),
    /// Name this session, or with `None` the current one.
    SetSessionName(Option<i64>, String),
    Delete(Vec<RecordId>),
    Deleted,
    Compared {
        before_id: RecordId,
        after_id: RecordId,
        differences: CallResult,
    },
}

pub(crate) enum InteractionMessage {
    Reply(InteractionReply),
    /// Prompt for OAuth scopes, starting from this list.
    PromptForScopes(String),
}
