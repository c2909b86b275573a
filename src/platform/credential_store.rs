//! Stores credentials in the system keyring, or in owner-only files on a system that has none.

use std::{
    fs::{self, File},
    io,
    path::PathBuf,
};

use super::files::{
    FileAccess, IfExists, compute_digest, create_private_directory, open_private_file,
    read_file_if_exists, write_atomically,
};

const KEYRING_SERVICE: &str = "mcpdesk";

#[derive(Debug, thiserror::Error)]
pub enum CredentialStoreError {
    #[error(
        "cannot use the system keyring: {0}. Unlock it, or set MCPDESK_CREDENTIALS=file to store \
         credentials in unencrypted files"
    )]
    Keyring(#[from] keyring::Error),
    #[error("cannot access the credential file: {0}")]
    File(#[from] io::Error),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CredentialBackend {
    /// The system keyring, or files on a system that has none.
    Keyring,
    File,
}

/// Opens the keyring entry of an account.
type OpenEntry = fn(&str) -> keyring::Result<keyring::Entry>;

#[derive(Debug, Clone)]
pub struct CredentialStore {
    directory: PathBuf,
    /// `None` if only files are used.
    open_entry: Option<OpenEntry>,
}

impl CredentialStore {
    pub fn new(directory: PathBuf, backend: CredentialBackend) -> Self {
        let open_entry: Option<OpenEntry> = match backend {
            CredentialBackend::Keyring => {
                Some(|account| keyring::Entry::new(KEYRING_SERVICE, account))
            }
            CredentialBackend::File => None,
        };
        Self {
            directory,
            open_entry,
        }
    }

    /// Runs `task` on the blocking thread pool, since the keyring may block.
    pub async fn run_blocking<T: Send + 'static>(
        &self,
        task: impl FnOnce(&Self) -> T + Send + 'static,
    ) -> T {
        let store = self.clone();
        tokio::task::spawn_blocking(move || task(&store))
            .await
            .expect("the credential store does not panic")
    }

    fn get_path(&self, key: &str) -> PathBuf {
        self.directory.join(compute_digest(key))
    }

    fn open_keyring_entry(&self, key: &str) -> keyring::Result<Option<keyring::Entry>> {
        self.open_entry
            .map(|open_entry| open_entry(&compute_digest(key)))
            .transpose()
    }

    /// Every credential has a file, which is empty if the keyring holds the value. A server without
    /// credentials therefore never triggers the keyring's unlock prompt.
    fn read_file(&self, key: &str) -> io::Result<Option<String>> {
        read_file_if_exists(&self.get_path(key))
    }

    pub fn get_credential(&self, key: &str) -> Result<Option<String>, CredentialStoreError> {
        let content = self.read_file(key)?;
        if content.as_deref() != Some("") {
            return Ok(content);
        }
        let Some(entry) = self.open_keyring_entry(key)? else {
            return Ok(None);
        };
        match entry.get_password() {
            Ok(password) => Ok(Some(password)),
            Err(keyring::Error::NoEntry) => Ok(None),
            Err(error) => Err(error.into()),
        }
    }

    pub fn set_credential(&self, key: &str, value: &str) -> Result<(), CredentialStoreError> {
        let file_content = match self.open_keyring_entry(key) {
            Ok(Some(entry)) => {
                entry.set_password(value)?;
                ""
            }
            Ok(None) => value,
            // An empty file shows that the system does have a keyring, which is unreachable now.
            Err(keyring::Error::NoDefaultStore) if self.read_file(key)?.as_deref() != Some("") => {
                value
            }
            Err(error) => return Err(error.into()),
        };
        create_private_directory(&self.directory)?;
        write_atomically(
            &self.get_path(key),
            FileAccess::OwnerOnly,
            IfExists::Replace,
            |writer| writer.write_all(file_content.as_bytes()),
        )?;
        Ok(())
    }

    /// Returns whether the credential existed.
    pub fn remove_credential(&self, key: &str) -> Result<bool, CredentialStoreError> {
        let Some(content) = self.read_file(key)? else {
            return Ok(false);
        };
        if content.is_empty()
            && let Some(entry) = self.open_keyring_entry(key)?
            && let Err(error) = entry.delete_credential()
            && !matches!(error, keyring::Error::NoEntry)
        {
            return Err(error.into());
        }
        fs::remove_file(self.get_path(key))?;
        Ok(true)
    }

    /// Takes an inter-process lock on the credential, which lasts until the returned file is
    /// dropped.
    pub fn lock_credential(&self, key: &str) -> io::Result<File> {
        let file = open_private_file(&self.get_path(key).with_extension("lock"))?;
        file.lock()?;
        Ok(file)
    }
}

#[cfg(test)]
mod tests {
    use std::assert_matches;

    use keyring_core::{api::CredentialStoreApi, mock};

    use super::*;

    /// Returns an entry whose next operation fails as that of a locked keyring does.
    fn open_locked_entry(account: &str) -> keyring::Result<keyring::Entry> {
        let inner = mock::Store::new()?.build("test", account, None)?;
        let credential: &mock::Cred = inner.as_any().downcast_ref().unwrap();
        credential.set_error(keyring::Error::NoStorageAccess("locked".into()));
        Ok(keyring::Entry { inner })
    }

    #[test]
    fn locked_keyring_is_an_error_and_no_file_is_written() {
        let directory = tempfile::tempdir().unwrap();
        let store = CredentialStore {
            directory: directory.path().into(),
            open_entry: Some(open_locked_entry),
        };
        assert_matches!(
            store.set_credential("key", "value"),
            Err(CredentialStoreError::Keyring(_))
        );
        assert_matches!(store.get_credential("key"), Ok(None));

        fs::write(store.get_path("key"), "").unwrap();
        let message = store.get_credential("key").unwrap_err().to_string();
        assert!(
            message.contains("keyring") && message.contains("MCPDESK_CREDENTIALS=file"),
            "{message}"
        );
        assert_matches!(
            store.remove_credential("key"),
            Err(CredentialStoreError::Keyring(_))
        );
    }

    #[test]
    fn missing_keyring_falls_back_to_a_file_unless_it_has_the_credential() {
        let directory = tempfile::tempdir().unwrap();
        let open_entry: OpenEntry = |_| Err(keyring::Error::NoDefaultStore);
        let store = CredentialStore {
            directory: directory.path().into(),
            open_entry: Some(open_entry),
        };
        store.set_credential("key", "value").unwrap();
        assert_eq!(
            store.get_credential("key").unwrap().as_deref(),
            Some("value")
        );

        fs::write(store.get_path("key"), "").unwrap();
        assert_matches!(
            store.get_credential("key"),
            Err(CredentialStoreError::Keyring(_))
        );
        assert_matches!(
            store.set_credential("key", "value"),
            Err(CredentialStoreError::Keyring(_))
        );
    }
}
