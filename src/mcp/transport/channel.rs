//! An rmcp transport over two channels, and its line-delimited framing for stdio and the demo.

use std::{io, sync::Arc, time::Duration};

use rmcp::{
    RoleClient,
    model::{ClientJsonRpcMessage, ServerJsonRpcMessage},
    transport::Transport,
};
use tokio::{
    io::{AsyncRead, AsyncWrite, AsyncWriteExt, BufReader},
    sync::{
        Notify,
        mpsc::{UnboundedReceiver, UnboundedSender, WeakUnboundedSender, unbounded_channel},
    },
    time::{sleep, timeout},
};

use super::framing;
use crate::mcp::{
    error::SendError,
    interceptor::{FrameInterceptor, get_request_id},
};

const READ_BUFFER_BYTES: usize = 256 << 10;
/// Time without a response to the probe after which a ping is sent.
const PING_DELAY: Duration = Duration::from_millis(300);
/// Time without a response to that ping after which the probe is abandoned.
const PROBE_TIMEOUT: Duration = Duration::from_secs(4);
/// Additional time for the response to the probe, which may follow that to the ping.
const PROBE_GRACE_PERIOD: Duration = Duration::from_millis(150);
/// The id of the ping, as JSON.
const PING_ID: &str = "\"mcpdesk-alive\"";
/// Only frames shorter than this are searched for [`PING_ID`].
const MAX_PING_RESPONSE_BYTES: usize = 500;

pub(super) struct OutgoingFrame {
    /// `None` if the frame is not a request that the interceptor tracks.
    pub request_id: Option<String>,
    pub text: String,
}

pub(crate) struct ChannelTransport {
    interceptor: Arc<FrameInterceptor>,
    /// `None` after `close`.
    outgoing: Option<UnboundedSender<OutgoingFrame>>,
    incoming: UnboundedReceiver<ServerJsonRpcMessage>,
}

/// The server's ends of the channels of a [`ChannelTransport`].
pub(super) struct ServerChannels {
    pub outgoing: UnboundedReceiver<OutgoingFrame>,
    pub incoming: UnboundedSender<ServerJsonRpcMessage>,
}

impl ChannelTransport {
    pub(super) fn new(interceptor: Arc<FrameInterceptor>) -> (Self, ServerChannels) {
        let (outgoing_sender, outgoing_receiver) = unbounded_channel();
        let (incoming_sender, incoming_receiver) = unbounded_channel();
        let transport = Self {
            interceptor,
            outgoing: Some(outgoing_sender),
            incoming: incoming_receiver,
        };
        let channels = ServerChannels {
            outgoing: outgoing_receiver,
            incoming: incoming_sender,
        };
        (transport, channels)
    }

    /// Creates a transport with one message per line. The caller runs the returned reader.
    pub(crate) fn from_line_streams<Reader: AsyncRead + Unpin>(
        interceptor: Arc<FrameInterceptor>,
        reader: Reader,
        writer: impl AsyncWrite + Unpin + Send + 'static,
    ) -> (Self, LineReader<Reader>) {
        let (transport, channels) = Self::new(interceptor.clone());
        let ping_response = Arc::new(Notify::new());
        let outgoing = transport
            .outgoing
            .as_ref()
            .expect("a new transport is open");
        let monitor = ProbeMonitor {
            interceptor: interceptor.clone(),
            outgoing: outgoing.downgrade(),
            incoming: channels.incoming.downgrade(),
            ping_response: ping_response.clone(),
        };
        tokio::spawn(write_lines(channels.outgoing, writer));
        tokio::spawn(monitor.run());
        let line_reader = LineReader {
            reader: BufReader::with_capacity(READ_BUFFER_BYTES, reader),
            interceptor,
            incoming: channels.incoming,
            ping_response,
        };
        (transport, line_reader)
    }
}

impl Transport<RoleClient> for ChannelTransport {
    type Error = io::Error;

    fn send(
        &mut self,
        message: ClientJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        let frame = OutgoingFrame {
            request_id: get_request_id(&message),
            text: self.interceptor.encode_outgoing(&message),
        };
        // A send error is ignored: the reader reports a closed connection, and knows the reason.
        if let Some(outgoing) = &self.outgoing {
            let _ = outgoing.send(frame);
        }
        std::future::ready(Ok(()))
    }

    async fn receive(&mut self) -> Option<ServerJsonRpcMessage> {
        self.incoming.recv().await
    }

    fn close(&mut self) -> impl Future<Output = io::Result<()>> + Send {
        self.outgoing = None;
        std::future::ready(Ok(()))
    }
}

async fn write_lines(
    mut frames: UnboundedReceiver<OutgoingFrame>,
    mut writer: impl AsyncWrite + Unpin,
) {
    while let Some(frame) = frames.recv().await {
        let line = frame.text + "\n";
        if writer.write_all(line.as_bytes()).await.is_err() {
            return;
        }
    }
}

/// Reads a server's output. rmcp sees the end of the transport only when this is dropped, so the
/// owner can record the close reason first.
pub(crate) struct LineReader<Reader> {
    reader: BufReader<Reader>,
    interceptor: Arc<FrameInterceptor>,
    incoming: UnboundedSender<ServerJsonRpcMessage>,
    ping_response: Arc<Notify>,
}

impl<Reader: AsyncRead + Unpin> LineReader<Reader> {
    pub(crate) async fn read_to_end(&mut self) -> io::Result<()> {
        while let Some(frame) = framing::read_message(&mut self.reader).await? {
            if frame.len() < MAX_PING_RESPONSE_BYTES && frame.contains(PING_ID) {
                self.ping_response.notify_one();
                continue;
            }
            for message in self.interceptor.handle_incoming(frame) {
                let _ = self.incoming.send(message);
            }
        }
        Ok(())
    }
}

/// Abandons the probe if the server ignores it, as some legacy servers do with an unknown method.
///
/// A response to a later ping distinguishes such a server from one that is slow to start. The
/// senders are weak, so that the monitor does not keep the transport open.
struct ProbeMonitor {
    interceptor: Arc<FrameInterceptor>,
    outgoing: WeakUnboundedSender<OutgoingFrame>,
    incoming: WeakUnboundedSender<ServerJsonRpcMessage>,
    ping_response: Arc<Notify>,
}

impl ProbeMonitor {
    async fn run(self) {
        sleep(PING_DELAY).await;
        let Some(probe_id) = self.interceptor.find_pending_probe() else {
            return;
        };
        if !self.send_ping() {
            return;
        }
        self.interceptor
            .log_note("no response to the probe yet; sent a ping", "");
        let _ = timeout(PROBE_TIMEOUT, self.ping_response.notified()).await;
        sleep(PROBE_GRACE_PERIOD).await;

        let error = SendError::ProbeIgnored.into();
        let Some(response) = self.interceptor.fail_request(&probe_id, error) else {
            return;
        };
        self.interceptor.lock_state().is_probe_ignored = true;
        if let Some(incoming) = self.incoming.upgrade() {
            let _ = incoming.send(response);
        }
    }

    /// Returns `false` if the transport is closed.
    fn send_ping(&self) -> bool {
        let ping = OutgoingFrame {
            request_id: None,
            text: format!(r#"{{"jsonrpc":"2.0","id":{PING_ID},"method":"ping"}}"#),
        };
        self.outgoing
            .upgrade()
            .is_some_and(|outgoing| outgoing.send(ping).is_ok())
    }
}
