//! A minimal HTTP/1.1 server on the loopback interface that records its requests.

use std::{
    io::{self, BufRead, BufReader, Read, Write},
    net::TcpStream,
    sync::{Arc, Mutex},
};

use serde_json::Value;
use url::form_urlencoded;

use crate::support::listener::LoopbackListener;

/// Dropping it stops the server and closes its connections.
pub(crate) struct HttpServer {
    listener: LoopbackListener,
    requests: Arc<Mutex<Vec<HttpRequest>>>,
}

impl HttpServer {
    pub(crate) fn start(
        handler: impl Fn(&HttpRequest) -> HttpResponse + Send + Sync + 'static,
    ) -> Self {
        let requests = Arc::<Mutex<Vec<HttpRequest>>>::default();
        let listener = LoopbackListener::start({
            let requests = requests.clone();
            move |socket| {
                // An I/O error means that the client has disconnected.
                let _ = serve_connection(socket, |request| {
                    requests.lock().unwrap().push(request.clone());
                    handler(request)
                });
            }
        });
        Self { listener, requests }
    }

    pub(crate) fn get_origin(&self) -> String {
        format!("http://{}", self.listener.get_address())
    }

    pub(crate) fn get_requests(&self) -> Vec<HttpRequest> {
        self.requests.lock().unwrap().clone()
    }

    pub(crate) fn get_request_count(&self) -> usize {
        self.requests.lock().unwrap().len()
    }
}

fn serve_connection(
    socket: &TcpStream,
    handler: impl Fn(&HttpRequest) -> HttpResponse,
) -> io::Result<()> {
    let mut reader = BufReader::new(socket);
    loop {
        let request = HttpRequest::read_from(&mut reader)?;
        let response = handler(&request);
        let is_last_request = !matches!(response.body, ResponseBody::Complete(_))
            || request
                .get_header("connection")
                .is_some_and(|value| value.eq_ignore_ascii_case("close"));
        response.write_to(socket)?;
        if is_last_request {
            return Ok(());
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct HttpRequest {
    pub method: String,
    pub path: String,
    pub query: String,
    /// The names are lowercase.
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
}

impl HttpRequest {
    pub(crate) fn get_header(&self, name: &str) -> Option<&str> {
        let (_, value) = self
            .headers
            .iter()
            .find(|(key, _)| key.eq_ignore_ascii_case(name))?;
        Some(value)
    }

    pub(crate) fn get_bearer_token(&self) -> Option<&str> {
        self.get_header("authorization")?.strip_prefix("Bearer ")
    }

    /// Returns a parameter of the query string or, failing that, of a form-encoded body.
    pub(crate) fn get_param(&self, name: &str) -> Option<String> {
        form_urlencoded::parse(self.query.as_bytes())
            .chain(form_urlencoded::parse(&self.body))
            .find(|(key, _)| key == name)
            .map(|(_, value)| value.into_owned())
    }

    /// Returns null if the body is not JSON.
    pub(crate) fn parse_json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap_or_default()
    }

    fn read_from(reader: &mut impl BufRead) -> io::Result<Self> {
        let request_line = read_line(reader)?;
        let mut parts = request_line.split(' ');
        let method = parts.next().ok_or(io::ErrorKind::InvalidData)?;
        let target = parts.next().ok_or(io::ErrorKind::InvalidData)?;
        let (path, query) = target.split_once('?').unwrap_or((target, ""));
        let mut headers = Vec::new();
        while let Some((name, value)) = read_line(reader)?.split_once(':') {
            headers.push((name.to_ascii_lowercase(), value.trim().to_owned()));
        }
        let mut request = Self {
            method: method.into(),
            path: path.into(),
            query: query.into(),
            headers,
            body: Vec::new(),
        };
        if request.get_header("transfer-encoding") == Some("chunked") {
            request.body = read_chunked_body(reader)?;
        } else if let Some(length) = request.get_header("content-length") {
            request.body = vec![0; length.parse().map_err(io::Error::other)?];
            reader.read_exact(&mut request.body)?;
        }
        Ok(request)
    }
}

fn read_line(reader: &mut impl BufRead) -> io::Result<String> {
    reader.lines().next().ok_or(io::ErrorKind::UnexpectedEof)?
}

fn read_chunked_body(reader: &mut impl BufRead) -> io::Result<Vec<u8>> {
    let mut body = Vec::new();
    loop {
        let chunk_length =
            u64::from_str_radix(&read_line(reader)?, 16).map_err(io::Error::other)?;
        reader.take(chunk_length).read_to_end(&mut body)?;
        read_line(reader)?;
        if chunk_length == 0 {
            return Ok(body);
        }
    }
}

type BodyWriter = Box<dyn FnOnce(&mut dyn Write) + Send>;

enum ResponseBody {
    Complete(Vec<u8>),
    Stream(BodyWriter),
    Disconnect,
}

pub(crate) struct HttpResponse {
    status: u16,
    headers: Vec<(String, String)>,
    body: ResponseBody,
}

impl HttpResponse {
    pub(crate) fn from_json(status: u16, body: &Value) -> Self {
        Self::from_text(status, "application/json", body.to_string())
    }

    pub(crate) fn from_text(status: u16, content_type: &str, body: impl Into<Vec<u8>>) -> Self {
        Self::new(status, ResponseBody::Complete(body.into()))
            .with_header("Content-Type", content_type)
    }

    pub(crate) fn from_status(status: u16) -> Self {
        Self::new(status, ResponseBody::Complete(Vec::new()))
    }

    /// Creates an event stream. Its connection is closed when `write_body` returns.
    pub(crate) fn from_stream(write_body: impl FnOnce(&mut dyn Write) + Send + 'static) -> Self {
        Self::new(200, ResponseBody::Stream(Box::new(write_body)))
            .with_header("Content-Type", "text/event-stream")
    }

    /// Creates an event stream that is closed after `text`.
    pub(crate) fn from_stream_text(text: impl Into<String>) -> Self {
        let text = text.into();
        Self::from_stream(move |stream| {
            let _ = stream.write_all(text.as_bytes());
        })
    }

    /// Closes the connection without a response.
    pub(crate) fn disconnect() -> Self {
        Self::new(0, ResponseBody::Disconnect)
    }

    pub(crate) fn with_header(mut self, name: &str, value: impl AsRef<str>) -> Self {
        self.headers
            .push((name.to_owned(), value.as_ref().to_owned()));
        self
    }

    fn new(status: u16, body: ResponseBody) -> Self {
        Self {
            status,
            headers: Vec::new(),
            body,
        }
    }

    fn write_to(self, mut socket: &TcpStream) -> io::Result<()> {
        let mut output = Vec::new();
        write!(output, "HTTP/1.1 {} \r\n", self.status)?;
        for (name, value) in &self.headers {
            write!(output, "{name}: {value}\r\n")?;
        }
        match self.body {
            ResponseBody::Complete(body) => {
                write!(output, "Content-Length: {}\r\n\r\n", body.len())?;
                output.extend_from_slice(&body);
                socket.write_all(&output)?;
            }
            ResponseBody::Stream(write_body) => {
                output.extend_from_slice(b"Connection: close\r\n\r\n");
                socket.write_all(&output)?;
                write_body(&mut socket);
            }
            ResponseBody::Disconnect => {}
        }
        Ok(())
    }
}
