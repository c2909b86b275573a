//! The command line of a mock program, and the processes started from it.

use std::{
    mem::DropGuard,
    net::TcpStream,
    path::PathBuf,
    sync::{Arc, Mutex, mpsc},
    thread,
};

use serde_json::json;

use super::{
    process::MockProcess,
    protocol::{CHILD_MARKER_VARIABLE, MOCK_PROGRAM_FLAG, ProcessEvent, read_messages},
};
use crate::support::{listener::LoopbackListener, test_env::TestEnv, wait::wait_for_value};

/// The exit code of a process whose script panicked.
const PANIC_EXIT_CODE: i32 = 101;

/// A program that mcpdesk can start any number of times. Dropping it terminates its processes.
pub(crate) struct MockProgram {
    /// A process reads the listener's address from this file.
    address_file: PathBuf,
    state: Arc<ProgramState>,
    _listener: LoopbackListener,
}

struct ProgramState {
    script: Box<dyn Fn(&MockProcess) + Send + Sync>,
    processes: Mutex<Vec<MockProcess>>,
    child_sender: mpsc::Sender<MockProcess>,
    child_receiver: Arc<Mutex<mpsc::Receiver<MockProcess>>>,
}

impl MockProgram {
    /// Each process runs `script` on a thread of the test, and exits with code 0 when it returns.
    pub(crate) fn new(
        env: &TestEnv,
        script: impl Fn(&MockProcess) + Send + Sync + 'static,
    ) -> Self {
        let (child_sender, child_receiver) = mpsc::channel();
        let state = Arc::new(ProgramState {
            script: Box::new(script),
            processes: Mutex::default(),
            child_sender,
            child_receiver: Arc::new(Mutex::new(child_receiver)),
        });
        let listener = LoopbackListener::start({
            let state = state.clone();
            move |socket| serve_process(&state, socket)
        });
        let address = listener.get_address();
        let address_file =
            env.write_file(&format!("mock-{}", address.port()), &address.to_string());
        Self {
            address_file,
            state,
            _listener: listener,
        }
    }

    /// Returns the executable, followed by its arguments. The last one is the address file.
    pub(crate) fn get_command(&self) -> [String; 3] {
        [
            std::env::current_exe().unwrap().display().to_string(),
            MOCK_PROGRAM_FLAG.to_owned(),
            self.address_file.display().to_string(),
        ]
    }

    /// Returns the command as one shell-quoted string: a server target, `$BROWSER` or `$EDITOR`.
    pub(crate) fn get_command_line(&self) -> String {
        shell_words::join(self.get_command())
    }

    /// Returns the `command` and `args` lines of a server entry in `config.toml`.
    pub(crate) fn format_config_entry(&self) -> String {
        let [executable, args @ ..] = self.get_command();
        format!("command = {}\nargs = {}", json!(executable), json!(args))
    }

    pub(crate) fn get_start_count(&self) -> usize {
        self.state.processes.lock().unwrap().len()
    }

    /// Waits for the process with this index, in order of their starts.
    #[track_caller]
    pub(crate) fn wait_for_process(&self, process_index: usize) -> MockProcess {
        wait_for_value("the mock process to start", || {
            self.state
                .processes
                .lock()
                .unwrap()
                .get(process_index)
                .cloned()
        })
    }
}

/// Starts the script for a new process, and forwards the process's events until it exits.
fn serve_process(state: &Arc<ProgramState>, socket: &TcpStream) {
    let mut events = read_messages(socket);
    let Some(ProcessEvent::Started(info)) = events.next() else {
        return;
    };
    let is_child = info.variables.contains_key(CHILD_MARKER_VARIABLE);
    let (event_sender, event_receiver) = mpsc::channel();
    let socket = socket.try_clone().unwrap();
    let process = MockProcess::new(info, socket, event_receiver, state.child_receiver.clone());
    if is_child {
        let _ = state.child_sender.send(process.clone());
    } else {
        state.processes.lock().unwrap().push(process.clone());
        spawn_script(state.clone(), process.clone());
    }
    for event in events {
        let _ = event_sender.send(event);
    }
    process.mark_exited();
}

fn spawn_script(state: Arc<ProgramState>, process: MockProcess) {
    thread::spawn(move || {
        let process = DropGuard::new(process, |process| {
            process.exit(if thread::panicking() {
                PANIC_EXIT_CODE
            } else {
                0
            });
        });
        (state.script)(&process);
    });
}
