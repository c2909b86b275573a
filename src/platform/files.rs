//! File permissions, locks and atomic writes.

use std::{
    fmt::Write as _,
    fs::{self, DirBuilder, File, Permissions},
    io::{self, BufWriter, ErrorKind, IntoInnerError, Write},
    os::unix::fs::{DirBuilderExt, OpenOptionsExt, PermissionsExt},
    path::Path,
};

use sha2::{Digest, Sha256};

const PRIVATE_DIRECTORY_MODE: u32 = 0o700;

/// Who may access a new file.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FileAccess {
    OwnerOnly,
    /// Everyone whom the umask of the process allows.
    Umask,
}

impl FileAccess {
    fn get_mode(self) -> u32 {
        match self {
            Self::OwnerOnly => 0o600,
            Self::Umask => 0o666,
        }
    }
}

/// What [`write_atomically`] does if the file exists.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum IfExists {
    Replace,
    /// Fails with [`ErrorKind::AlreadyExists`].
    Fail,
}

/// Creates `path` and its missing ancestors, accessible only to their owner.
pub fn create_private_directory(path: &Path) -> io::Result<()> {
    DirBuilder::new()
        .recursive(true)
        .mode(PRIVATE_DIRECTORY_MODE)
        .create(path)
}

/// Opens `path` for writing without truncating it. A missing file or directory is created,
/// accessible only to its owner.
pub fn open_private_file(path: &Path) -> io::Result<File> {
    create_private_directory(path.parent().unwrap_or(path))?;
    File::options()
        .create(true)
        .truncate(false)
        .write(true)
        .mode(FileAccess::OwnerOnly.get_mode())
        .open(path)
}

/// Reads a UTF-8 file. Returns `None` if it does not exist.
pub fn read_file_if_exists(path: &Path) -> io::Result<Option<String>> {
    match fs::read_to_string(path) {
        Ok(text) => Ok(Some(text)),
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Ok(None)
        }
        Err(error) => Err(error),
    }
}

/// Creates the directory `path` if it is missing, and takes an inter-process lock on it, which
/// lasts until the returned file is dropped.
pub fn lock_directory(path: &Path) -> io::Result<File> {
    fs::create_dir_all(path)?;
    let directory = File::open(path)?;
    directory.lock()?;
    Ok(directory)
}

/// Writes a temporary file next to `path` and renames it, so that a failure leaves neither a
/// partial file nor a damaged one. If `path` is a symbolic link, its target is replaced.
pub fn write_atomically(
    path: &Path,
    access: FileAccess,
    if_exists: IfExists,
    write_content: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    // The rename checks this again, but only after all of the content has been written.
    if if_exists == IfExists::Fail && path.exists() {
        return Err(ErrorKind::AlreadyExists.into());
    }
    let file = tempfile::Builder::new()
        .permissions(Permissions::from_mode(access.get_mode()))
        .tempfile_in(path.parent().unwrap_or(&path))?;
    let mut writer = BufWriter::new(file.as_file());
    write_content(&mut writer)?;
    writer.into_inner().map_err(IntoInnerError::into_error)?;
    match if_exists {
        IfExists::Replace => file.persist(path)?,
        IfExists::Fail => file.persist_noclobber(path)?,
    };
    Ok(())
}

/// Returns the SHA-256 of `text` in hexadecimal: a valid file name that does not reveal `text`.
pub fn compute_digest(text: &str) -> String {
    let mut digest = String::new();
    for byte in Sha256::digest(text) {
        write!(digest, "{byte:02x}").expect("writing to a string cannot fail");
    }
    digest
}

#[cfg(test)]
mod tests {
    use super::*;

    fn write_text(path: &Path, if_exists: IfExists, text: &str) -> io::Result<()> {
        write_atomically(path, FileAccess::OwnerOnly, if_exists, |writer| {
            writer.write_all(text.as_bytes())
        })
    }

    #[test]
    fn failed_write_keeps_the_existing_file_and_leaves_no_other() {
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join("file");
        write_text(&path, IfExists::Fail, "old").unwrap();

        let error = write_text(&path, IfExists::Fail, "new").unwrap_err();
        assert_eq!(error.kind(), ErrorKind::AlreadyExists);
        let result = write_atomically(&path, FileAccess::Umask, IfExists::Replace, |writer| {
            writer.write_all(b"partial")?;
            Err(ErrorKind::StorageFull.into())
        });
        assert_eq!(result.unwrap_err().kind(), ErrorKind::StorageFull);

        assert_eq!(fs::read_to_string(&path).unwrap(), "old");
        assert_eq!(fs::read_dir(directory.path()).unwrap().count(), 1);
    }

    #[test]
    fn write_through_a_symbolic_link_replaces_its_target() {
        let directory = tempfile::tempdir().unwrap();
        let target = directory.path().join("target");
        let link = directory.path().join("link");
        fs::write(&target, "old").unwrap();
        std::os::unix::fs::symlink(&target, &link).unwrap();

        write_text(&link, IfExists::Replace, "new").unwrap();

        assert!(link.is_symlink());
        assert_eq!(fs::read_to_string(&target).unwrap(), "new");
        assert_eq!(
            target.metadata().unwrap().permissions().mode() & 0o777,
            0o600
        );
    }
}
