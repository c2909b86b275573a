//! The state of a running command, and how it connects to a server.

use std::{
    io::{self, Write},
    sync::Arc,
};

use tokio_util::sync::CancellationToken;

use super::{
    common_args::ConnectionArgs,
    console::Console,
    error::{CliError, CliResult, UsageError},
};
use crate::{
    config::ServerEntry,
    engine::{CallStore, ConnectError, Connection, Engine, EngineEvent, EventReceiver},
    model::SharedError,
};

pub(super) struct CommandContext {
    pub(super) engine: Engine,
    pub(super) events: EventReceiver,
    pub(super) calls: CallStore,
    pub(super) console: Console,
    pub(super) interrupt: CancellationToken,
}

impl CommandContext {
    /// Connects to a server name, a URL or a command line.
    pub(super) async fn connect_to_server(
        &mut self,
        target: &str,
        args: &ConnectionArgs,
    ) -> CliResult<Arc<Connection>> {
        let entry = self.engine.find_server_entry(target)?;
        self.connect_to_entry(entry, args).await
    }

    /// Connects to `entry`. Fails if a profile that may guard the server's writes is invalid.
    pub(super) async fn connect_to_entry(
        &mut self,
        entry: ServerEntry,
        args: &ConnectionArgs,
    ) -> CliResult<Arc<Connection>> {
        let connection = self.engine.open_connection(entry, args.to_overrides()?);
        self.wait_for_server(&connection, connection.connect())
            .await?;
        if let Some(error) = &connection.get_metadata().profile_error {
            return Err(UsageError::InvalidProfile(SharedError::new(error.clone())).into());
        }
        Ok(connection)
    }

    /// Waits for `operation` on `connection`, and handles the interactions that it causes.
    pub(super) async fn wait_for_server(
        &mut self,
        connection: &Connection,
        operation: impl Future<Output = Result<(), ConnectError>>,
    ) -> CliResult<()> {
        let wait_for_interrupt = async { while self.receive_event().await.is_some() {} };
        tokio::select! {
            () = wait_for_interrupt => Err(CliError::Interrupted),
            outcome = operation => outcome.map_err(|error| CliError::Connect {
                server_name: connection.entry.name.clone(),
                source: Box::new(error),
            }),
        }
    }

    /// Handles warnings and interactions, and returns the next other event. Returns `None` when the
    /// command is interrupted.
    pub(super) async fn receive_event(&mut self) -> Option<EngineEvent> {
        let receive = async {
            loop {
                match self.events.recv().await? {
                    EngineEvent::Warning(message) => self.console.print_warning(&message),
                    EngineEvent::Interaction(interaction) => {
                        self.console.handle_interaction(interaction).await;
                    }
                    event => return Some(event),
                }
            }
        };
        self.interrupt.run_until_cancelled(receive).await?
    }

    /// Closes the engine, and handles the call events and warnings that remain.
    pub(super) async fn close_engine(&mut self) {
        self.engine.close().await;
        while let Ok(event) = self.events.try_recv() {
            match event {
                EngineEvent::Warning(message) => self.console.print_warning(&message),
                EngineEvent::Call(event) => {
                    self.calls.apply_event(event);
                }
                _ => {}
            }
        }
    }

    /// Asks a yes-or-no question. Without a terminal, the answer is no.
    pub(super) async fn ask_confirmation(&mut self, question: &str) -> CliResult<bool> {
        let reply = self
            .interrupt
            .run_until_cancelled(self.console.ask_confirmation(question))
            .await;
        reply.ok_or(CliError::Interrupted)
    }

    pub(super) fn write_output(
        &mut self,
        write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> CliResult<()> {
        self.console.write_output(write).map_err(CliError::Output)
    }
}
