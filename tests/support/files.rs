//! Recursive listing and searching of directories.

use std::{
    fs,
    path::{Path, PathBuf},
};

/// Returns every file under `directory`, sorted by path. A missing directory has no files.
pub(crate) fn list_files(directory: &Path) -> Vec<PathBuf> {
    let Ok(entries) = fs::read_dir(directory) else {
        return Vec::new();
    };
    let mut files = Vec::new();
    for entry in entries.flatten() {
        let path = entry.path();
        if path.is_dir() {
            files.extend(list_files(&path));
        } else {
            files.push(path);
        }
    }
    files.sort();
    files
}

/// Returns the files under `directory` that contain `text`, as paths relative to `directory`.
pub(crate) fn find_files_containing(directory: &Path, text: &str) -> Vec<String> {
    let mut relative_paths = Vec::new();
    for path in list_files(directory) {
        // SQLite may delete its journal between the listing and the read.
        let content = fs::read(&path).unwrap_or_default();
        if String::from_utf8_lossy(&content).contains(text) {
            relative_paths.push(path.strip_prefix(directory).unwrap().display().to_string());
        }
    }
    relative_paths
}
