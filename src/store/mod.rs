//! History in a SQLite database, which any number of processes share. All access runs on one
//! worker thread, in the order that it was queued.

mod calls;
mod database;
mod error;
mod handle;
mod pages;
mod preferences;
mod record;
mod search;
mod word_index;
mod worker;

pub use self::{
    database::Database,
    error::{DatabaseError, StoreError},
    handle::Store,
    pages::{NewPage, PageWriteOutcome, StoredResults},
    preferences::{Pin, PreferenceKind},
    record::{CallRecord, HistoryQuery},
};
