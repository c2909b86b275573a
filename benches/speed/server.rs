//! An MCP server that returns canned results from memory, on stdio or over loopback HTTP.
//!
//! The tests' mock server records and copies every message, which would distort the measurements.

use std::{
    borrow::Cow,
    fs,
    io::{self, BufRead, BufReader, BufWriter, Read, Write},
    net::{TcpListener, TcpStream},
    path::{Path, PathBuf},
    process::{Command, Stdio},
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
    thread,
    time::{Duration, Instant, SystemTime},
};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{datasets, home::TempHome};

pub(crate) const DEFAULT_TOOL_COUNT: usize = 16;

/// A symlink to this executable. Every client can start it in the same way, without arguments.
const PROGRAM_FILE: &str = "server";
const TOOLS_FILE: &str = "tools.json";
const RESULT_FILE: &str = "result.json";
const LAST_CALL_FILE: &str = "last-call.json";

/// What the server records when it receives a call for its canned result.
#[derive(Serialize, Deserialize)]
struct LastCall {
    received_at: SystemTime,
    call_count: usize,
}

/// The directory from which a server is started.
pub(crate) struct ServerFiles(TempHome);

impl ServerFiles {
    pub(crate) fn new(tool_count: usize, result: &str) -> Self {
        let home = TempHome::new();
        let directory = home.get_path();
        fs::write(
            directory.join(TOOLS_FILE),
            datasets::build_catalog(tool_count),
        )
        .unwrap();
        fs::write(directory.join(RESULT_FILE), result).unwrap();
        let executable = std::env::current_exe().unwrap();
        std::os::unix::fs::symlink(executable, directory.join(PROGRAM_FILE)).unwrap();
        Self(home)
    }

    pub(crate) fn get_command(&self) -> String {
        self.0.get_path().join(PROGRAM_FILE).display().to_string()
    }

    pub(crate) fn get_time_since_call(&self) -> Duration {
        self.read_last_call()
            .unwrap()
            .received_at
            .elapsed()
            .unwrap()
    }

    /// Returns 0 while the server is rewriting the count.
    pub(crate) fn get_call_count(&self) -> usize {
        self.read_last_call()
            .map_or(0, |last_call| last_call.call_count)
    }

    /// Returns the server's own time from its spawn to the end of its `tools/list` response.
    pub(crate) fn measure_startup_time(&self) -> Duration {
        let started_at = Instant::now();
        let mut server = Command::new(self.get_command())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        writeln!(
            server.stdin.take().unwrap(),
            r#"{{"id":1,"method":"tools/list"}}"#
        )
        .unwrap();
        BufReader::with_capacity(1 << 20, server.stdout.take().unwrap())
            .skip_until(b'\n')
            .unwrap();
        let duration = started_at.elapsed();
        server.wait().unwrap();
        duration
    }

    /// Serves from this process, and returns the URL.
    pub(crate) fn start_http_server(&self) -> String {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}/mcp", listener.local_addr().unwrap());
        let responses = Arc::new(CannedResponses::load(self.0.get_path()));
        thread::spawn(move || {
            for socket in listener.incoming().flatten() {
                let responses = responses.clone();
                thread::spawn(move || responses.serve_connection(&socket));
            }
        });
        url
    }

    fn read_last_call(&self) -> Option<LastCall> {
        serde_json::from_slice(&fs::read(self.0.get_path().join(LAST_CALL_FILE)).ok()?).ok()
    }
}

/// Returns the directory of the server's files if this process was started as a server.
pub(crate) fn get_server_directory() -> Option<PathBuf> {
    let program = PathBuf::from(std::env::args_os().next()?);
    let directory = program.parent()?;
    program
        .ends_with(PROGRAM_FILE)
        .then(|| directory.to_owned())
}

pub(crate) fn serve_stdio(directory: &Path) {
    let responses = CannedResponses::load(directory);
    let mut stdout = io::stdout().lock();
    for line in io::stdin().lines().map_while(Result::ok) {
        let request = serde_json::from_str(&line).unwrap();
        if let Some(response) = responses.build_response(&request)
            && response.write_to(&mut stdout).is_err()
        {
            return;
        }
    }
}

/// A JSON-RPC response in parts, so that a large result is never copied.
struct Response<'a> {
    prefix: String,
    payload: Cow<'a, str>,
}

impl Response<'_> {
    const SUFFIX: &'static str = "}\n";

    fn get_byte_count(&self) -> usize {
        self.prefix.len() + self.payload.len() + Self::SUFFIX.len()
    }

    fn write_to(&self, output: &mut impl Write) -> io::Result<()> {
        output.write_all(self.prefix.as_bytes())?;
        output.write_all(self.payload.as_bytes())?;
        output.write_all(Self::SUFFIX.as_bytes())
    }
}

struct CannedResponses {
    tools: String,
    result: String,
    last_call_path: PathBuf,
    call_count: AtomicUsize,
}

impl CannedResponses {
    fn load(directory: &Path) -> Self {
        Self {
            tools: fs::read_to_string(directory.join(TOOLS_FILE)).unwrap(),
            result: fs::read_to_string(directory.join(RESULT_FILE)).unwrap(),
            last_call_path: directory.join(LAST_CALL_FILE),
            call_count: AtomicUsize::new(0),
        }
    }

    /// Returns `None` for a message that is not a request.
    fn build_response(&self, request: &Value) -> Option<Response<'_>> {
        let id = request.get("id")?;
        let (member, payload) =
            match self.get_result(request["method"].as_str()?, &request["params"]) {
                Some(result) => ("result", result),
                None => (
                    "error",
                    r#"{"code":-32601,"message":"not supported"}"#.into(),
                ),
            };
        Some(Response {
            prefix: format!(r#"{{"jsonrpc":"2.0","id":{id},"{member}":"#),
            payload,
        })
    }

    fn get_result(&self, method: &str, params: &Value) -> Option<Cow<'_, str>> {
        match method {
            "initialize" => {
                let result = json!({
                    "protocolVersion": params["protocolVersion"],
                    "capabilities": {"tools": {}},
                    "serverInfo": {"name": "bench", "version": "1"},
                });
                Some(result.to_string().into())
            }
            "tools/list" => Some(self.tools.as_str().into()),
            "tools/call" if params["name"] == datasets::PAGED_TOOL => {
                let cursor = params["arguments"]["cursor"].as_str().unwrap_or("0");
                Some(datasets::build_page(cursor.parse().unwrap()).into())
            }
            "tools/call" => {
                self.record_call();
                Some(self.result.as_str().into())
            }
            _ => None,
        }
    }

    fn record_call(&self) {
        let last_call = LastCall {
            received_at: SystemTime::now(),
            call_count: self.call_count.fetch_add(1, Ordering::Relaxed) + 1,
        };
        fs::write(
            &self.last_call_path,
            serde_json::to_vec(&last_call).unwrap(),
        )
        .unwrap();
    }

    /// Serves HTTP requests until the client disconnects.
    fn serve_connection(&self, socket: &TcpStream) -> io::Result<()> {
        socket.set_nodelay(true)?;
        let mut input = BufReader::new(socket);
        let mut output = BufWriter::new(socket);
        loop {
            let (request_line, body) = read_http_request(&mut input)?;
            let response = self.build_response(&serde_json::from_slice(&body).unwrap_or_default());
            let status = match response {
                _ if !request_line.starts_with("POST") => 405,
                None => 202,
                Some(_) => 200,
            };
            let content_length = response.as_ref().map_or(0, Response::get_byte_count);
            write!(
                output,
                "HTTP/1.1 {status} -\r\ncontent-type: application/json\r\n"
            )?;
            write!(output, "content-length: {content_length}\r\n\r\n")?;
            if let Some(response) = response {
                response.write_to(&mut output)?;
            }
            output.flush()?;
        }
    }
}

/// Returns the request line and the body.
fn read_http_request(input: &mut impl BufRead) -> io::Result<(String, Vec<u8>)> {
    let mut lines = input.lines();
    let request_line = lines.next().ok_or(io::ErrorKind::UnexpectedEof)??;
    let mut content_length = 0;
    for line in lines
        .map_while(Result::ok)
        .take_while(|line| !line.is_empty())
    {
        if let Some(value) = line.to_lowercase().strip_prefix("content-length: ") {
            content_length = value.parse().map_err(io::Error::other)?;
        }
    }
    let mut body = Vec::new();
    input.take(content_length).read_to_end(&mut body)?;
    Ok((request_line, body))
}
