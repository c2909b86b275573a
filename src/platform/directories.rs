//! The standard directories of a user.

use std::path::{Path, PathBuf};

/// Returns an empty path if the home directory is unknown.
pub fn get_home_directory() -> PathBuf {
    std::env::home_dir().unwrap_or_default()
}

/// Returns an empty path if the working directory is inaccessible.
pub fn get_current_directory() -> PathBuf {
    std::env::current_dir().unwrap_or_default()
}

/// A directory in which each application has a subdirectory.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum BaseDirectory {
    /// The XDG config directory, on macOS too.
    Config,
    /// The XDG data directory, on macOS too.
    Data,
    /// The directory in which desktop applications store their settings.
    NativeConfig,
}

impl BaseDirectory {
    /// Returns the path of this directory. The caller supplies `home` and `get_variable`, so that
    /// the result does not depend on the environment of the process.
    pub fn resolve<'a>(
        self,
        home: &Path,
        get_variable: impl Fn(&str) -> Option<&'a str>,
    ) -> PathBuf {
        let (variable, default_path) = match self {
            Self::NativeConfig if cfg!(target_os = "macos") => {
                return home.join("Library/Application Support");
            }
            Self::Config | Self::NativeConfig => ("XDG_CONFIG_HOME", ".config"),
            Self::Data => ("XDG_DATA_HOME", ".local/share"),
        };
        // The XDG specification requires a relative path to be ignored.
        get_variable(variable)
            .map(PathBuf::from)
            .filter(|path| path.is_absolute())
            .unwrap_or_else(|| home.join(default_path))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_absolute_xdg_variable_overrides_the_default() {
        let resolve = |value| BaseDirectory::Data.resolve(Path::new("/home/a"), |_| value);
        assert_eq!(resolve(Some("/data")), Path::new("/data"));
        assert_eq!(resolve(Some("data")), Path::new("/home/a/.local/share"));
        assert_eq!(resolve(None), Path::new("/home/a/.local/share"));
    }
}
