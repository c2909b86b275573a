//! Every call into the operating system, and all platform-specific code.

mod clipboard;
mod credential_store;
mod directories;
mod environment;
mod files;
mod launch;
mod marker_files;
mod process;
mod signals;
mod terminal;

pub use self::{
    clipboard::{Clipboard, ClipboardBackend, CopyOutcome},
    credential_store::{CredentialBackend, CredentialStore, CredentialStoreError},
    directories::{BaseDirectory, get_current_directory, get_home_directory},
    environment::{has_display, read_environment_variables},
    files::{
        FileAccess, IfExists, compute_digest, create_private_directory, lock_directory,
        open_private_file, read_file_if_exists, write_atomically,
    },
    launch::{LaunchError, edit_text, open_browser},
    marker_files::MarkerFiles,
    process::{ChildStreams, ExitStatusReceiver, ProcessGroup, ProcessSpec, SpawnError},
    signals::{create_shutdown_token, suspend_process},
    terminal::{
        EchoGuard, StandardStream, draw_if_full_screen, enter_full_screen, open_unbuffered_stdout,
        restore_terminal, restore_terminal_on_panic,
    },
};
