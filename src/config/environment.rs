//! The environment variables and directories, read once so that tests can substitute them.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
};

use crate::platform::{self, BaseDirectory, ClipboardBackend, CredentialBackend};

const APPLICATION_DIRECTORY: &str = "mcpdesk";
const DEFAULT_EDITOR: &str = "vi";

/// The values of the proxy variables. It is not `Debug`, since a proxy URL may contain a password.
#[derive(Clone, Default)]
pub struct ProxySettings {
    pub http: Option<String>,
    pub https: Option<String>,
    /// The comma-separated hosts that bypass the proxy.
    pub no_proxy: String,
}

#[derive(Debug, Clone)]
pub struct Environment {
    pub variables: HashMap<String, String>,
    pub home: PathBuf,
    pub cwd: PathBuf,
}

impl Environment {
    pub fn from_process() -> Self {
        Self {
            variables: platform::read_environment_variables(),
            home: platform::get_home_directory(),
            cwd: platform::get_current_directory(),
        }
    }

    /// Creates an environment that uses nothing outside `directory`: no keyring and no browser.
    pub fn new_isolated(directory: &Path) -> Self {
        Self {
            variables: HashMap::from([
                ("MCPDESK_CREDENTIALS".into(), "file".into()),
                ("BROWSER".into(), "true".into()),
            ]),
            home: directory.into(),
            cwd: directory.join("project"),
        }
    }

    /// Returns `None` if the variable is unset or empty.
    pub fn get_variable(&self, name: &str) -> Option<&str> {
        self.variables
            .get(name)
            .map(String::as_str)
            .filter(|value| !value.is_empty())
    }

    pub(super) fn get_base_directory(&self, directory: BaseDirectory) -> PathBuf {
        directory.resolve(&self.home, |name| self.get_variable(name))
    }

    pub fn get_config_directory(&self) -> PathBuf {
        self.get_base_directory(BaseDirectory::Config)
            .join(APPLICATION_DIRECTORY)
    }

    pub fn get_config_file(&self) -> PathBuf {
        self.get_config_directory().join("config.toml")
    }

    pub fn get_data_directory(&self) -> PathBuf {
        self.get_base_directory(BaseDirectory::Data)
            .join(APPLICATION_DIRECTORY)
    }

    /// Expands a leading `~/`, and resolves a relative `path` against the working directory.
    pub fn resolve_path(&self, path: &str) -> PathBuf {
        match path.strip_prefix("~/") {
            Some(relative_path) => self.home.join(relative_path),
            None => self.cwd.join(path),
        }
    }

    /// Formats `path` for display, abbreviating the home directory to `~`.
    pub fn format_path(&self, path: &Path) -> String {
        match path.strip_prefix(&self.home) {
            Ok(relative_path) => format!("~/{}", relative_path.display()),
            Err(_) => path.display().to_string(),
        }
    }

    pub fn get_proxies(&self) -> ProxySettings {
        let get_in_either_case = |name: &str| {
            self.get_variable(name)
                .or_else(|| self.get_variable(&name.to_uppercase()))
                .map(String::from)
        };
        let default_proxy = get_in_either_case("all_proxy");
        ProxySettings {
            http: get_in_either_case("http_proxy").or_else(|| default_proxy.clone()),
            https: get_in_either_case("https_proxy").or(default_proxy),
            no_proxy: get_in_either_case("no_proxy").unwrap_or_default(),
        }
    }

    /// Returns the command line of the user's editor.
    pub fn get_editor(&self) -> &str {
        self.get_variable("VISUAL")
            .or_else(|| self.get_variable("EDITOR"))
            .unwrap_or(DEFAULT_EDITOR)
    }

    /// Returns whether this machine has a graphical display, and the user is not connected by SSH.
    pub fn has_local_display(&self) -> bool {
        let is_set = |name: &str| self.get_variable(name).is_some();
        platform::has_display(is_set) && !is_set("SSH_CONNECTION") && !is_set("SSH_TTY")
    }

    pub fn get_clipboard_backend(&self) -> ClipboardBackend {
        if self.has_local_display() {
            ClipboardBackend::System
        } else {
            ClipboardBackend::Terminal
        }
    }

    pub fn get_credential_backend(&self) -> CredentialBackend {
        match self.get_variable("MCPDESK_CREDENTIALS") {
            Some("file") => CredentialBackend::File,
            _ => CredentialBackend::Keyring,
        }
    }
}
