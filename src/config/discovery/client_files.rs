//! The supported MCP clients, and the locations of their config files.

use std::path::PathBuf;

use crate::{
    config::{environment::Environment, server::ServerSource},
    platform::BaseDirectory,
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum PlaceholderSyntax {
    None,
    /// `${VAR}` and `${VAR:-default}`, as in `config.toml`.
    Braced,
    /// `${env:VAR}`, `${userHome}`, `${workspaceFolder}` and `${input:id}`.
    Editor,
    /// `$VAR` as well as `${VAR}`.
    Shell,
}

/// The directory that the path of a client's per-user file is relative to.
#[derive(Clone, Copy)]
enum UserDirectory {
    Home,
    Base(BaseDirectory),
    /// The value of `variable`, or else `default_path` in the home directory.
    Configurable {
        variable: &'static str,
        default_path: &'static str,
    },
}

pub(super) struct ClientDefinition {
    pub name: &'static str,
    /// The key of the object that maps server names to entries.
    pub servers_key: &'static str,
    pub placeholder_syntax: PlaceholderSyntax,
    user_directory: UserDirectory,
    user_file: &'static str,
    /// Relative to the working directory.
    project_file: Option<&'static str>,
}

static CLIENTS: [ClientDefinition; 8] = [
    ClientDefinition {
        name: "Claude Desktop",
        servers_key: "mcpServers",
        placeholder_syntax: PlaceholderSyntax::None,
        user_directory: UserDirectory::Base(BaseDirectory::NativeConfig),
        user_file: "Claude/claude_desktop_config.json",
        project_file: None,
    },
    ClientDefinition {
        name: "Claude Code",
        servers_key: "mcpServers",
        placeholder_syntax: PlaceholderSyntax::Braced,
        user_directory: UserDirectory::Home,
        user_file: ".claude.json",
        project_file: Some(".mcp.json"),
    },
    ClientDefinition {
        name: "Cursor",
        servers_key: "mcpServers",
        placeholder_syntax: PlaceholderSyntax::Editor,
        user_directory: UserDirectory::Home,
        user_file: ".cursor/mcp.json",
        project_file: Some(".cursor/mcp.json"),
    },
    ClientDefinition {
        name: "VS Code",
        servers_key: "servers",
        placeholder_syntax: PlaceholderSyntax::Editor,
        user_directory: UserDirectory::Base(BaseDirectory::NativeConfig),
        user_file: "Code/User/mcp.json",
        project_file: Some(".vscode/mcp.json"),
    },
    ClientDefinition {
        name: "Codex",
        servers_key: "mcp_servers",
        placeholder_syntax: PlaceholderSyntax::None,
        user_directory: UserDirectory::Configurable {
            variable: "CODEX_HOME",
            default_path: ".codex",
        },
        user_file: "config.toml",
        project_file: None,
    },
    ClientDefinition {
        name: "Gemini CLI",
        servers_key: "mcpServers",
        placeholder_syntax: PlaceholderSyntax::Shell,
        user_directory: UserDirectory::Home,
        user_file: ".gemini/settings.json",
        project_file: Some(".gemini/settings.json"),
    },
    ClientDefinition {
        name: "Windsurf",
        servers_key: "mcpServers",
        placeholder_syntax: PlaceholderSyntax::Editor,
        user_directory: UserDirectory::Home,
        user_file: ".codeium/windsurf/mcp_config.json",
        project_file: None,
    },
    ClientDefinition {
        name: "Zed",
        servers_key: "context_servers",
        placeholder_syntax: PlaceholderSyntax::None,
        user_directory: UserDirectory::Base(BaseDirectory::Config),
        user_file: "zed/settings.json",
        project_file: None,
    },
];

impl UserDirectory {
    fn resolve(self, environment: &Environment) -> PathBuf {
        match self {
            Self::Home => environment.home.clone(),
            Self::Base(directory) => environment.get_base_directory(directory),
            Self::Configurable {
                variable,
                default_path,
            } => environment
                .get_variable(variable)
                .map_or_else(|| environment.home.join(default_path), PathBuf::from),
        }
    }
}

pub(super) struct ClientConfigFile {
    pub client: &'static ClientDefinition,
    pub path: PathBuf,
    is_in_project: bool,
}

impl ClientConfigFile {
    pub(super) fn to_source(&self) -> ServerSource {
        let client = self.client.name;
        let file = self.path.clone();
        if self.is_in_project {
            ServerSource::Project { client, file }
        } else {
            ServerSource::Client { client, file }
        }
    }
}

/// Returns the per-user files and then the project files, whether or not they exist.
pub(super) fn list_client_files(environment: &Environment) -> Vec<ClientConfigFile> {
    let mut files: Vec<ClientConfigFile> = CLIENTS
        .iter()
        .map(|client| ClientConfigFile {
            client,
            path: client
                .user_directory
                .resolve(environment)
                .join(client.user_file),
            is_in_project: false,
        })
        .collect();
    for client in &CLIENTS {
        let Some(project_file) = client.project_file else {
            continue;
        };
        // If the working directory is the home directory, both paths may name the per-user file.
        let path = environment.cwd.join(project_file);
        if files.iter().all(|file| file.path != path) {
            files.push(ClientConfigFile {
                client,
                path,
                is_in_project: true,
            });
        }
    }
    files
}
