//! The code that runs in a mock process.

use std::{
    env, fs,
    io::{self, Write},
    net::TcpStream,
    process::{self, Command, Stdio},
    thread,
};

use rustix::process::{Signal, getpid, kill_process};
use tokio::signal::unix::{SignalKind, signal};

use super::protocol::{
    CHILD_MARKER_VARIABLE, MOCK_PROGRAM_FLAG, OutputStream, ProcessCommand, ProcessEvent,
    ProcessInfo, read_messages, send_message,
};

/// A flood is written in blocks of about this size, to save system calls.
const FLOOD_BLOCK_BYTES: usize = 64 << 10;

/// Runs before `main`, because libtest rejects unknown flags and prints a banner to stdout.
/// A separate example target would not do: `cargo test --test main` does not build examples.
#[used]
#[cfg_attr(
    target_vendor = "apple",
    unsafe(link_section = "__DATA,__mod_init_func")
)]
#[cfg_attr(not(target_vendor = "apple"), unsafe(link_section = ".init_array"))]
static CONSTRUCTOR: extern "C" fn() = run_if_mock_process;

extern "C" fn run_if_mock_process() {
    let args: Vec<String> = env::args().collect();
    if let [_, flag, address_file, args @ ..] = args.as_slice()
        && flag == MOCK_PROGRAM_FLAG
    {
        // The connection ends when the test does, so no mock process outlives its test.
        if let Err(error) = execute_commands(address_file, args) {
            eprintln!("mock process with address file {address_file} failed: {error}");
        }
        process::exit(1);
    }
}

fn execute_commands(address_file: &str, args: &[String]) -> io::Result<()> {
    let socket = TcpStream::connect(fs::read_to_string(address_file)?)?;
    socket.set_nodelay(true)?;
    let variables = env::vars_os()
        .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)))
        .collect();
    let info = ProcessInfo {
        args: args.to_vec(),
        variables,
        cwd: env::current_dir()?,
    };
    send_message(&socket, &ProcessEvent::Started(info));

    for command in read_messages(&socket) {
        match command {
            ProcessCommand::Write {
                stream,
                bytes,
                repeat_count,
            } => {
                write_output(stream, &bytes.repeat(repeat_count))?;
            }
            ProcessCommand::Flood { stream, bytes } => {
                let block = bytes.repeat(FLOOD_BLOCK_BYTES.div_ceil(bytes.len()));
                thread::spawn(move || while write_output(stream, &block).is_ok() {});
            }
            ProcessCommand::ReadLine => {
                let socket = socket.try_clone()?;
                thread::spawn(move || {
                    let line = io::stdin().lines().next().and_then(Result::ok);
                    send_message(&socket, &ProcessEvent::LineRead(line));
                });
            }
            ProcessCommand::IgnoreSigterm => {
                ignore_sigterm()?;
                send_message(&socket, &ProcessEvent::SigtermIgnored);
            }
            ProcessCommand::SpawnChild => {
                Command::new(env::current_exe()?)
                    .args([MOCK_PROGRAM_FLAG, address_file])
                    .env(CHILD_MARKER_VARIABLE, "1")
                    .stdin(Stdio::null())
                    .spawn()?;
            }
            ProcessCommand::Exit(exit_code) => process::exit(exit_code),
            ProcessCommand::Kill => kill_process(getpid(), Signal::KILL)?,
        }
    }
    Ok(())
}

fn write_output(stream: OutputStream, bytes: &[u8]) -> io::Result<()> {
    match stream {
        OutputStream::Stdout => {
            io::stdout().write_all(bytes)?;
            io::stdout().flush()
        }
        OutputStream::Stderr => io::stderr().write_all(bytes),
    }
}

/// Tokio never removes a signal handler, so the handler outlives this runtime.
fn ignore_sigterm() -> io::Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_io()
        .build()?;
    let _guard = runtime.enter();
    signal(SignalKind::terminate()).map(drop)
}
