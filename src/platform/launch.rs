//! Starts the user's browser and editor.

use std::{
    fs, io,
    process::{Command, ExitStatus, Stdio},
};

/// Replaced with the URL or path in a configured command line.
const ARGUMENT_PLACEHOLDER: &str = "%s";

#[derive(Debug, thiserror::Error)]
pub enum LaunchError {
    #[error("cannot parse the command line: {0}")]
    InvalidCommandLine(#[from] shell_words::ParseError),
    #[error("the command line is empty")]
    EmptyCommandLine,
    #[error("only http and https URLs are opened")]
    UnsupportedScheme,
    #[error(transparent)]
    Spawn(io::Error),
    #[error("the editor failed with {0}")]
    EditorFailed(ExitStatus),
    #[error("cannot access the temporary file: {0}")]
    TemporaryFile(#[source] io::Error),
}

/// Builds a command from the value of `$EDITOR` or `$BROWSER`. `argument` replaces each `%s` in
/// `command_line`, or is appended if there is none.
fn build_command(command_line: &str, argument: &str) -> Result<Command, LaunchError> {
    let args = shell_words::split(command_line)?;
    let (program, args) = args.split_first().ok_or(LaunchError::EmptyCommandLine)?;
    let mut command = Command::new(program);
    command.args(
        args.iter()
            .map(|arg| arg.replace(ARGUMENT_PLACEHOLDER, argument)),
    );
    if !command_line.contains(ARGUMENT_PLACEHOLDER) {
        command.arg(argument);
    }
    Ok(command)
}

/// Opens `url` with the command line `browser`, or else with the system's default browser. Does not
/// wait for the browser.
pub fn open_browser(browser: Option<&str>, url: &str) -> Result<(), LaunchError> {
    // A server supplies `url`, and the system's launcher would also run files and other schemes.
    if !url.starts_with("https://") && !url.starts_with("http://") {
        return Err(LaunchError::UnsupportedScheme);
    }
    let candidates = match browser {
        Some(command_line) => vec![build_command(command_line, url)?],
        None => open::commands(url),
    };
    let mut last_error = io::ErrorKind::NotFound.into();
    for command in candidates {
        match spawn_in_background(command) {
            Ok(()) => return Ok(()),
            Err(error) => last_error = error,
        }
    }
    Err(LaunchError::Spawn(last_error))
}

fn spawn_in_background(mut command: Command) -> io::Result<()> {
    let mut child = command
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()?;
    std::thread::spawn(move || child.wait());
    Ok(())
}

/// Runs the command line `editor` on a private temporary copy of `text`, and returns the saved
/// text.
pub fn edit_text(editor: &str, text: &str, extension: &str) -> Result<String, LaunchError> {
    let file = tempfile::Builder::new()
        .prefix("mcpdesk-")
        .suffix(&format!(".{extension}"))
        .tempfile()
        .map_err(LaunchError::TemporaryFile)?;
    fs::write(file.path(), text).map_err(LaunchError::TemporaryFile)?;
    let status = build_command(editor, &file.path().to_string_lossy())?
        .status()
        .map_err(LaunchError::Spawn)?;
    if !status.success() {
        return Err(LaunchError::EditorFailed(status));
    }
    let content = fs::read_to_string(file.path()).map_err(LaunchError::TemporaryFile)?;
    let mut edited = content.trim_start_matches('\u{feff}');
    // Editors append a final line break, which the user did not type.
    if !text.ends_with('\n')
        && let Some(stripped) = edited.strip_suffix('\n')
    {
        edited = stripped.trim_suffix('\r');
    }
    Ok(edited.to_owned())
}

#[cfg(test)]
mod tests {
    use std::assert_matches;

    use super::*;

    #[test]
    fn argument_replaces_the_placeholder_or_is_appended() {
        let get_args = |command_line| -> Vec<_> {
            let command = build_command(command_line, "a b").unwrap();
            command.get_args().map(ToOwned::to_owned).collect()
        };
        assert_eq!(get_args("editor --wait"), ["--wait", "a b"]);
        assert_eq!(get_args("browser --url=%s --new"), ["--url=a b", "--new"]);
        assert_matches!(build_command(" ", "a"), Err(LaunchError::EmptyCommandLine));
    }

    #[test]
    fn browser_is_not_started_for_a_file_url() {
        assert_matches!(
            open_browser(Some("true"), "file:///a"),
            Err(LaunchError::UnsupportedScheme)
        );
    }
}
