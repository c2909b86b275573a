//! A persistent set of strings.

use std::{fs, io, path::PathBuf};

use super::files::{compute_digest, open_private_file};

/// Stores each key as an empty file named by its digest, so processes can share it without locks.
#[derive(Debug, Clone)]
pub struct MarkerFiles {
    directory: PathBuf,
}

impl MarkerFiles {
    pub fn new(directory: PathBuf) -> Self {
        Self { directory }
    }

    pub fn has_marker(&self, key: &str) -> bool {
        self.get_path(key).exists()
    }

    pub fn add_marker(&self, key: &str) -> io::Result<()> {
        open_private_file(&self.get_path(key))?;
        Ok(())
    }

    pub fn remove_marker(&self, key: &str) -> io::Result<()> {
        fs::remove_file(self.get_path(key))
    }

    fn get_path(&self, key: &str) -> PathBuf {
        self.directory.join(compute_digest(key))
    }
}
