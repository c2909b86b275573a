//! The messages of the export workflow, and the description of what is exported.

use std::{io, sync::Arc};

use crate::{
    model::RecordId,
    result::{CallResult, MediaContent},
    table::{OutputFormat, Table, TableSelection},
};

pub(crate) enum ExportSource {
    Rows {
        table: Table,
        selection: Arc<TableSelection>,
        format: OutputFormat,
    },
    Result {
        result: CallResult,
        format: OutputFormat,
    },
    Attachment(MediaContent),
    Text(String),
    /// The report of a session, which is read from history when it is written.
    Session {
        session_id: i64,
        format: OutputFormat,
    },
    /// A flow of these calls.
    CallsAsFlow(Vec<RecordId>),
    /// A flow of a session's calls to one server.
    SessionAsFlow {
        session_id: i64,
        server_name: String,
    },
}

#[derive(Clone)]
pub(crate) struct Export {
    /// Completes "Save … as:" and "Copied …".
    pub description: String,
    /// The suggested path, and after the prompt the path as the user entered it.
    pub file_name: String,
    source: Arc<ExportSource>,
}

impl Export {
    pub(crate) fn new(
        description: impl Into<String>,
        file_name: impl Into<String>,
        source: ExportSource,
    ) -> Self {
        Self {
            description: description.into(),
            file_name: file_name.into(),
            source: Arc::new(source),
        }
    }

    pub(crate) fn get_source(&self) -> &ExportSource {
        &self.source
    }
}

pub(crate) enum ExportMessage {
    CopyToClipboard(Export),
    PromptForPath(Export),
    /// Write the file unless it exists.
    CreateFile(Export),
    ReplaceFile(Export),
    FileWritten(Export, io::Result<()>),
}
