//! The errors of the store.

use std::{io, path::PathBuf, sync::Arc};

use crate::model::RecordId;

#[derive(Debug, Clone, thiserror::Error)]
pub enum StoreError {
    /// The source is shared, since a failure to open the database is returned for every query.
    #[error("{}: {source}", path.display())]
    Database {
        path: PathBuf,
        source: Arc<DatabaseError>,
    },
    #[error("the history thread has stopped")]
    WorkerStopped,
}

/// The failure of one operation. The worker adds the database's path to it.
#[derive(Debug, thiserror::Error)]
pub enum DatabaseError {
    #[error(transparent)]
    Sqlite(#[from] rusqlite::Error),
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("the database has format {version}, from a newer mcpdesk, and is left untouched")]
    NewerFormat { version: u32 },
    #[error("the stored result of call {record_id} is damaged")]
    DamagedResult { record_id: RecordId },
    #[error(
        "another process is reading the database, so the deleted calls are not erased yet; run `mcpdesk history prune`"
    )]
    CheckpointBlocked,
}

pub(super) type Result<T> = std::result::Result<T, DatabaseError>;
