//! Keeps the compiled schema validators of a catalog.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, PoisonError},
};

use crate::{
    model::{CatalogEntry, RequestKind, SharedJson},
    schema::SchemaValidator,
};

/// Which of an entry's schemas a validator checks.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum SchemaRole {
    Input,
    Output,
}

type CacheKey = (RequestKind, String, SchemaRole);

/// One validator per catalog entry and schema, created on first use.
#[derive(Debug, Default)]
pub struct ValidatorCache(Mutex<HashMap<CacheKey, Option<Arc<SchemaValidator>>>>);

/// A clone is empty, because metadata is cloned in order to change its catalog or profile.
impl Clone for ValidatorCache {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl ValidatorCache {
    /// Returns `None` if the entry has no such schema. Calls `get_schema` at most once per key.
    pub(super) fn get_validator(
        &self,
        entry: &CatalogEntry,
        role: SchemaRole,
        get_schema: impl FnOnce() -> Option<SharedJson>,
    ) -> Option<Arc<SchemaValidator>> {
        let mut validators = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        validators
            .entry((entry.kind, entry.name.clone(), role))
            .or_insert_with(|| get_schema().map(SchemaValidator::new).map(Arc::new))
            .clone()
    }
}
