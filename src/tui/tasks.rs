//! Background work, and the output that it returns to the app.

use std::future;

use tokio::task::JoinSet;

use crate::{
    model::CallId,
    tui::{effect::Effect, message::Message, panes::result::JobOutput},
};

pub(super) enum TaskOutput {
    Effect(Effect),
    /// A job of the result view of this call, or with `None` of an overlay.
    ViewJob(Option<CallId>, JobOutput),
}

impl From<Effect> for TaskOutput {
    fn from(effect: Effect) -> Self {
        Self::Effect(effect)
    }
}

impl From<Message> for TaskOutput {
    fn from(message: Message) -> Self {
        Self::Effect(Effect::Emit(message))
    }
}

/// The running tasks.
///
/// Input is queued while a *modal* task runs, because the next key may be meant for its output. A
/// *blocking* task does CPU-bound work or synchronous I/O on a worker thread.
#[derive(Default)]
pub(super) struct Tasks {
    background: JoinSet<TaskOutput>,
    modal: JoinSet<TaskOutput>,
}

impl Tasks {
    pub(super) fn spawn(&mut self, task: impl Future<Output = Message> + Send + 'static) {
        self.background.spawn(async { task.await.into() });
    }

    pub(super) fn spawn_modal(&mut self, task: impl Future<Output = Message> + Send + 'static) {
        self.modal.spawn(async { task.await.into() });
    }

    pub(super) fn spawn_blocking<T: Into<TaskOutput>>(
        &mut self,
        task: impl FnOnce() -> T + Send + 'static,
    ) {
        self.background.spawn_blocking(|| task().into());
    }

    pub(super) fn spawn_modal_blocking<T: Into<TaskOutput>>(
        &mut self,
        task: impl FnOnce() -> T + Send + 'static,
    ) {
        self.modal.spawn_blocking(|| task().into());
    }

    pub(super) fn has_modal_task(&self) -> bool {
        !self.modal.is_empty()
    }

    /// Waits until a task finishes, and forever if none is running. This is cancel safe.
    pub(super) async fn wait_for_output(&mut self) -> TaskOutput {
        let result = tokio::select! {
            Some(result) = self.modal.join_next() => result,
            Some(result) = self.background.join_next() => result,
            else => future::pending().await,
        };
        result.unwrap_or_else(|error| Message::ShowWarning(error.to_string()).into())
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[tokio::test]
    async fn modal_task_is_pending_until_its_output_is_received() {
        let mut tasks = Tasks::default();
        tasks.spawn(future::pending());
        assert!(!tasks.has_modal_task());

        tasks.spawn_modal(async { Message::Quit });
        tokio::task::yield_now().await;
        assert!(tasks.has_modal_task());

        let output = tasks.wait_for_output().await;
        assert!(matches!(
            output,
            TaskOutput::Effect(Effect::Emit(Message::Quit))
        ));
        assert!(!tasks.has_modal_task());
    }

    #[tokio::test(start_paused = true)]
    async fn wait_for_output_stays_pending_without_tasks() {
        let mut tasks = Tasks::default();
        let result = tokio::time::timeout(Duration::from_secs(1), tasks.wait_for_output()).await;
        assert!(result.is_err());
    }
}
