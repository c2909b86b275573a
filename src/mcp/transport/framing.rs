//! Splits a byte stream into lines and server-sent events, within the size limit.

use std::io;

use serde::de::IgnoredAny;
use sse_stream::Sse;
use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncReadExt};

use crate::mcp::protocol::MAX_MESSAGE_BYTES;

/// Builds an error of the kind [`io::ErrorKind::FileTooLarge`].
pub(super) fn build_size_limit_error(max_bytes: usize) -> io::Error {
    let limit = indicatif::BinaryBytes(max_bytes as u64);
    io::Error::new(
        io::ErrorKind::FileTooLarge,
        format!("a message is over the limit of {limit}"),
    )
}

/// Decodes `bytes` lossily. They are copied only if they are not valid UTF-8.
pub(crate) fn decode_utf8(bytes: Vec<u8>) -> String {
    String::from_utf8(bytes)
        .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned())
}

/// Reads a line without its line break, or the next `max_bytes` of a longer line. Returns `None` at
/// the end of the stream.
pub(crate) async fn read_line(
    reader: &mut (impl AsyncBufRead + Unpin),
    max_bytes: usize,
) -> io::Result<Option<Vec<u8>>> {
    // A buffered line is always ready, so continuous output would otherwise starve other tasks.
    tokio::task::coop::consume_budget().await;
    let mut line = Vec::new();
    let byte_count = reader
        .take(max_bytes as u64)
        .read_until(b'\n', &mut line)
        .await?;
    line.pop_if(|byte| *byte == b'\n');
    line.pop_if(|byte| *byte == b'\r');
    Ok((byte_count > 0).then_some(line))
}

/// Reads a line as text. A line longer than [`MAX_MESSAGE_BYTES`] is an error.
pub(super) async fn read_message(
    reader: &mut (impl AsyncBufRead + Unpin),
) -> io::Result<Option<String>> {
    match read_line(reader, MAX_MESSAGE_BYTES + 1).await? {
        Some(line) if line.len() > MAX_MESSAGE_BYTES => {
            Err(build_size_limit_error(MAX_MESSAGE_BYTES))
        }
        line => Ok(line.map(decode_utf8)),
    }
}

/// Reads a server-sent event. Returns `None` at the end of the stream.
pub(super) async fn read_event(
    reader: &mut (impl AsyncBufRead + Unpin),
) -> io::Result<Option<Sse>> {
    let mut event = Sse::default();
    while let Some(line) = read_message(reader).await? {
        if line.is_empty() && event != Sse::default() {
            return Ok(Some(event));
        }
        apply_field(&mut event, line)?;
    }
    // Some servers omit the final blank line. A truncated event is dropped together with its id, so
    // that a resumed stream sends it again.
    let is_complete = event
        .data
        .as_ref()
        .is_some_and(|data| serde_json::from_str::<IgnoredAny>(data).is_ok());
    Ok(is_complete.then_some(event))
}

/// Adds a `name: value` line to `event`. The value reuses the allocation of `line`, which may be
/// large.
fn apply_field(event: &mut Sse, mut line: String) -> io::Result<()> {
    let name_length = line.find(':').unwrap_or(line.len());
    let separator_length = if line[name_length..].starts_with(": ") {
        2
    } else {
        1
    };
    let value_offset = (name_length + separator_length).min(line.len());
    let prefix: String = line.drain(..value_offset).collect();
    let value = line;
    match prefix[..name_length].trim_start_matches('\u{feff}') {
        "data" => match &mut event.data {
            Some(data) if data.len() + value.len() > MAX_MESSAGE_BYTES => {
                return Err(build_size_limit_error(MAX_MESSAGE_BYTES));
            }
            Some(data) => data.extend(["\n", &value]),
            None => event.data = Some(value),
        },
        "event" => event.event = Some(value),
        "id" => event.id = Some(value),
        "retry" => event.retry = value.parse().ok(),
        _ => {}
    }
    Ok(())
}
