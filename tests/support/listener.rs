//! A TCP listener on the loopback interface that serves each connection on its own thread.

use std::{
    collections::HashMap,
    net::{Shutdown, SocketAddr, TcpListener, TcpStream},
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, Ordering},
    },
    thread::{self, JoinHandle},
};

/// Dropping it stops accepting, and closes every open connection.
pub(crate) struct LoopbackListener {
    address: SocketAddr,
    state: Arc<ListenerState>,
    accept_thread: Option<JoinHandle<()>>,
}

struct ListenerState {
    handler: Box<dyn Fn(&TcpStream) + Send + Sync>,
    open_sockets: Mutex<HashMap<usize, Arc<TcpStream>>>,
    is_stopping: AtomicBool,
}

impl LoopbackListener {
    /// Listens on a free port. A connection is closed when `handler` returns or panics.
    pub(crate) fn start(handler: impl Fn(&TcpStream) + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap();
        let state = Arc::new(ListenerState {
            handler: Box::new(handler),
            open_sockets: Mutex::default(),
            is_stopping: AtomicBool::new(false),
        });
        let accept_thread = thread::spawn({
            let state = state.clone();
            move || accept_connections(&listener, &state)
        });
        Self {
            address,
            state,
            accept_thread: Some(accept_thread),
        }
    }

    pub(crate) fn get_address(&self) -> SocketAddr {
        self.address
    }
}

impl Drop for LoopbackListener {
    fn drop(&mut self) {
        self.state.is_stopping.store(true, Ordering::SeqCst);
        // Only a connection wakes a blocked `accept`.
        if TcpStream::connect(self.address).is_ok()
            && let Some(accept_thread) = self.accept_thread.take()
        {
            let _ = accept_thread.join();
        }
        for socket in self.state.open_sockets.lock().unwrap().values() {
            let _ = socket.shutdown(Shutdown::Both);
        }
    }
}

fn accept_connections(listener: &TcpListener, state: &Arc<ListenerState>) {
    for (socket_id, socket) in listener.incoming().flatten().enumerate() {
        if state.is_stopping.load(Ordering::SeqCst) {
            return;
        }
        let _ = socket.set_nodelay(true);
        let socket = Arc::new(socket);
        state
            .open_sockets
            .lock()
            .unwrap()
            .insert(socket_id, socket.clone());
        let state = state.clone();
        thread::spawn(move || {
            let _guard = std::mem::DropGuard::new(&state, |state| {
                state.open_sockets.lock().unwrap().remove(&socket_id);
            });
            (state.handler)(&socket);
        });
    }
}
