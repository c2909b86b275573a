//! The JSON-RPC loop of the demo server.

use std::{collections::HashMap, sync::Arc};

use serde_json::{Value, json};
use tokio::{
    io::{AsyncBufReadExt, AsyncRead, AsyncWrite, AsyncWriteExt, BufReader, DuplexStream},
    sync::mpsc::{UnboundedReceiver, unbounded_channel},
    task::AbortHandle,
};

use super::handler::RequestHandler;

const STREAM_BUFFER_BYTES: usize = 1 << 20;

/// Starts the server in this process, and returns the client's end of its stream.
pub(crate) fn start_server() -> DuplexStream {
    let (client_stream, server_stream) = tokio::io::duplex(STREAM_BUFFER_BYTES);
    let (reader, writer) = tokio::io::split(server_stream);
    let (sender, receiver) = unbounded_channel();
    tokio::spawn(write_messages(receiver, writer));
    tokio::spawn(read_messages(reader, Arc::new(RequestHandler::new(sender))));
    client_stream
}

async fn write_messages(
    mut messages: UnboundedReceiver<Value>,
    mut writer: impl AsyncWrite + Unpin,
) {
    while let Some(mut message) = messages.recv().await {
        message["jsonrpc"] = json!("2.0");
        let _ = writer.write_all(format!("{message}\n").as_bytes()).await;
    }
}

/// Handles each request in its own task, which a cancellation aborts.
async fn read_messages(reader: impl AsyncRead + Unpin, handler: Arc<RequestHandler>) {
    let mut tasks_by_id: HashMap<String, AbortHandle> = HashMap::new();
    let mut lines = BufReader::new(reader).lines();
    while let Ok(Some(line)) = lines.next_line().await {
        let message: Value = serde_json::from_str(&line).unwrap_or_default();
        tasks_by_id.retain(|_, task| !task.is_finished());
        if message["method"] == "notifications/cancelled" {
            if let Some(task) = tasks_by_id.remove(&message["params"]["requestId"].to_string()) {
                task.abort();
            }
        } else if let Some(id) = message.get("id").map(Value::to_string) {
            let handler = handler.clone();
            let task = tokio::spawn(async move { handler.handle_request(&message).await });
            tasks_by_id.insert(id, task.abort_handle());
        }
    }
}
