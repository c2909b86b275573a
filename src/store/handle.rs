//! The handle that queues operations for the worker thread.

use std::{path::PathBuf, sync::mpsc};

use tokio::sync::oneshot;

use super::{
    database::Database,
    error::{DatabaseError, StoreError},
    pages::{NewPage, PageWriteOutcome},
    worker::{PendingPage, StoreCommand, StoreWorker},
};

/// Its methods queue their operation when they are called, not when their future is awaited.
#[derive(Clone)]
pub struct Store {
    command_sender: mpsc::Sender<StoreCommand>,
}

impl Store {
    /// Starts the worker, which opens the database in `directory` on first use.
    pub fn new(directory: PathBuf) -> Self {
        let (command_sender, command_receiver) = mpsc::channel();
        std::thread::spawn(move || StoreWorker::new(directory).process_commands(&command_receiver));
        Self { command_sender }
    }

    pub fn run_query<T, Query>(
        &self,
        query: Query,
    ) -> impl Future<Output = Result<T, StoreError>> + use<T, Query>
    where
        T: Send + 'static,
        Query: FnOnce(&mut Database) -> Result<T, DatabaseError> + Send + 'static,
    {
        let (reply_sender, reply_receiver) = oneshot::channel();
        self.send_command(StoreCommand::RunTask(Box::new(|worker| {
            let _ = reply_sender.send(worker.run_query(query));
        })));
        receive_reply(reply_receiver)
    }

    /// The future completes when the page is committed, which may be together with later pages.
    pub fn write_page(
        &self,
        page: NewPage,
    ) -> impl Future<Output = Result<PageWriteOutcome, StoreError>> + use<> {
        let (reply_sender, reply_receiver) = oneshot::channel();
        self.send_command(StoreCommand::WritePage(Box::new(PendingPage {
            page,
            reply_sender,
        })));
        receive_reply(reply_receiver)
    }

    /// Waits for the queued operations, then closes the database and ends the session.
    pub async fn close(&self) {
        let (reply_sender, reply_receiver) = oneshot::channel();
        self.send_command(StoreCommand::RunTask(Box::new(|worker| {
            worker.close_database();
            let _ = reply_sender.send(());
        })));
        let _ = reply_receiver.await;
    }

    fn send_command(&self, command: StoreCommand) {
        // If the worker has stopped, dropping the command's reply sender reports that.
        let _ = self.command_sender.send(command);
    }
}

async fn receive_reply<T>(
    reply_receiver: oneshot::Receiver<Result<T, StoreError>>,
) -> Result<T, StoreError> {
    reply_receiver
        .await
        .unwrap_or(Err(StoreError::WorkerStopped))
}
