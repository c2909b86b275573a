//! The store's thread. It runs commands in order, and commits consecutive pages together.

use std::{
    path::PathBuf,
    sync::{Arc, mpsc::Receiver},
    time::{Duration, Instant},
};

use tokio::sync::oneshot;

use super::{
    database::{DATABASE_FILE_NAME, Database},
    error::{DatabaseError, StoreError},
    pages::{NewPage, PageWriteOutcome},
};

/// How long a page waits for more pages, since a commit costs more than a small page.
const COMMIT_DELAY: Duration = Duration::from_millis(50);
/// Limits the size of a commit, during which other processes cannot write.
const MAX_PENDING_BYTES: usize = 2 << 20;

type StoreTask = Box<dyn FnOnce(&mut StoreWorker) + Send>;

pub(super) struct PendingPage {
    pub(super) page: NewPage,
    pub(super) reply_sender: oneshot::Sender<Result<PageWriteOutcome, StoreError>>,
}

pub(super) enum StoreCommand {
    WritePage(Box<PendingPage>),
    RunTask(StoreTask),
}

pub(super) struct StoreWorker {
    directory: PathBuf,
    /// `None` until the first query. A failure to open is kept, and not retried.
    database: Option<Result<Database, Arc<DatabaseError>>>,
}

impl StoreWorker {
    pub(super) fn new(directory: PathBuf) -> Self {
        Self {
            directory,
            database: None,
        }
    }

    /// Runs commands until every sender is dropped.
    pub(super) fn process_commands(mut self, commands: &Receiver<StoreCommand>) {
        while let Ok(command) = commands.recv() {
            let (pending_pages, task) = receive_batch(command, commands);
            self.commit_pages(pending_pages);
            if let Some(task) = task {
                task(&mut self);
            }
        }
    }

    /// Commits the pages together. If that fails, as on a full disk, each is tried separately.
    fn commit_pages(&mut self, pending_pages: Vec<PendingPage>) {
        let pages: Vec<&NewPage> = pending_pages.iter().map(|pending| &pending.page).collect();
        if pages.len() > 1
            && let Ok(outcomes) = self.run_query(|database| database.write_pages(&pages))
        {
            for (pending, outcome) in pending_pages.into_iter().zip(outcomes) {
                let _ = pending.reply_sender.send(Ok(outcome));
            }
            return;
        }
        for PendingPage { page, reply_sender } in pending_pages {
            let _ = reply_sender.send(self.run_query(|database| database.write_page(&page)));
        }
    }

    pub(super) fn run_query<T>(
        &mut self,
        query: impl FnOnce(&mut Database) -> Result<T, DatabaseError>,
    ) -> Result<T, StoreError> {
        let database = self
            .database
            .get_or_insert_with(|| Database::open(&self.directory).map_err(Arc::new));
        let outcome = match database {
            Ok(database) => query(database).map_err(Arc::new),
            Err(error) => Err(error.clone()),
        };
        outcome.map_err(|source| StoreError::Database {
            path: self.directory.join(DATABASE_FILE_NAME),
            source,
        })
    }

    pub(super) fn close_database(&mut self) {
        self.database = None;
    }
}

/// Receives the pages that can share a commit, starting with `command`, and the task that ended
/// the batch if one did.
fn receive_batch(
    mut command: StoreCommand,
    commands: &Receiver<StoreCommand>,
) -> (Vec<PendingPage>, Option<StoreTask>) {
    let deadline = Instant::now() + COMMIT_DELAY;
    let mut pending_pages = Vec::new();
    let mut byte_count = 0;
    loop {
        let pending = match command {
            StoreCommand::WritePage(pending) => *pending,
            StoreCommand::RunTask(task) => return (pending_pages, Some(task)),
        };
        byte_count += pending.page.result.as_json_ref().get_source().len();
        // A first page may have the only ID of a run, so its commit is never delayed.
        let can_wait = pending.page.page_index > 0 && byte_count < MAX_PENDING_BYTES;
        pending_pages.push(pending);
        if can_wait
            && let Some(timeout) = deadline.checked_duration_since(Instant::now())
            && let Ok(next_command) = commands.recv_timeout(timeout)
        {
            command = next_command;
        } else {
            return (pending_pages, None);
        }
    }
}
