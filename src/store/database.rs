//! Opens and migrates the database, and tracks which sessions are alive.

use std::{
    fs::File,
    path::{Path, PathBuf},
    time::Duration,
};

use rusqlite::{Connection, Row, TransactionBehavior};

use super::error::{DatabaseError, Result};
use crate::platform::open_private_file;

pub(super) const DATABASE_FILE_NAME: &str = "history.db";
/// How long a statement waits for another process's transaction.
const BUSY_TIMEOUT: Duration = Duration::from_secs(20);
/// One script for each format version. A released script never changes.
const MIGRATIONS: &[&str] = &[include_str!("v1.sql")];

pub struct Database {
    pub(super) connection: Connection,
    directory: PathBuf,
    /// `None` until this process records something.
    session: Option<Session>,
}

struct Session {
    id: i64,
    /// Locked while the session is alive. The OS releases it however the process ends.
    _lock_file: File,
}

impl Database {
    pub(super) fn open(directory: &Path) -> Result<Self> {
        // A change of journal mode ignores the busy timeout, so processes open one at a time.
        let open_lock = open_private_file(&directory.join("history.lock"))?;
        open_lock.lock()?;
        let path = directory.join(DATABASE_FILE_NAME);
        if !path.exists() {
            open_private_file(&path)?;
        }
        let mut connection = Connection::open(&path)?;
        connection.busy_timeout(BUSY_TIMEOUT)?;
        migrate_database(&mut connection)?;
        connection.set_transaction_behavior(TransactionBehavior::Immediate);
        Ok(Self {
            connection,
            directory: directory.to_owned(),
            session: None,
        })
    }

    fn get_lock_path(&self, session_id: i64) -> PathBuf {
        self.directory.join("sessions").join(session_id.to_string())
    }

    /// Returns the id of this process's session.
    pub fn get_or_create_session(&mut self) -> Result<i64> {
        if let Some(session) = &self.session {
            return Ok(session.id);
        }
        self.connection
            .execute("INSERT INTO sessions DEFAULT VALUES", [])?;
        let id = self.connection.last_insert_rowid();
        let lock_file = open_private_file(&self.get_lock_path(id))?;
        lock_file.lock()?;
        self.session = Some(Session {
            id,
            _lock_file: lock_file,
        });
        Ok(id)
    }

    pub(super) fn is_session_alive(&self, session_id: i64) -> bool {
        File::open(self.get_lock_path(session_id))
            .is_ok_and(|lock_file| lock_file.try_lock_shared().is_err())
    }

    /// Names a session, or this process's if `session_id` is `None`. An empty `name` removes it.
    pub fn set_session_name(&mut self, session_id: Option<i64>, name: &str) -> Result<()> {
        let session_id = match session_id {
            Some(session_id) => session_id,
            None => self.get_or_create_session()?,
        };
        self.connection.execute(
            "UPDATE sessions SET name = nullif(?, '') WHERE id = ?",
            (name, session_id),
        )?;
        Ok(())
    }

    /// Returns the size of the database.
    pub fn get_byte_count(&self) -> Result<usize> {
        let sql = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size";
        Ok(self.connection.query_row(sql, [], parse_size_row)?)
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        if let Some(session) = &self.session {
            // A file that is left behind is unlocked, so its session counts as ended.
            let _ = std::fs::remove_file(self.get_lock_path(session.id));
        }
    }
}

/// Parses a row whose only column is a size.
pub(super) fn parse_size_row(row: &Row<'_>) -> rusqlite::Result<usize> {
    let size: i64 = row.get(0)?;
    usize::try_from(size).map_err(|_| rusqlite::Error::IntegralValueOutOfRange(0, size))
}

/// Sets the pragmas and runs the missing migrations. A newer format is not modified.
fn migrate_database(connection: &mut Connection) -> Result<()> {
    let version: u32 = connection.pragma_query_value(None, "user_version", |row| row.get(0))?;
    if version as usize > MIGRATIONS.len() {
        return Err(DatabaseError::NewerFormat { version });
    }
    if version == 0 {
        connection.execute_batch("PRAGMA page_size = 16384; PRAGMA auto_vacuum = INCREMENTAL")?;
    }
    connection.execute_batch(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON",
    )?;
    for (migration, new_version) in MIGRATIONS[version as usize..].iter().zip(version + 1..) {
        let transaction = connection.transaction()?;
        transaction.execute_batch(migration)?;
        transaction.pragma_update(None, "user_version", new_version)?;
        transaction.commit()?;
    }
    Ok(())
}
