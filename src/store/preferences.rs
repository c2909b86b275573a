//! Per-server preferences, stored as JSON in the `notes` table.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize, de::DeserializeOwned};

use super::{database::Database, error::Result};
use crate::model::{Json, json::as_text};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum PreferenceKind {
    Pin,
    Draft,
    UseCount,
    SkipConfirmation,
}

impl PreferenceKind {
    /// Returns the value of the `kind` column, which is part of the stored format.
    fn as_str(self) -> &'static str {
        match self {
            Self::Pin => "pin",
            Self::Draft => "draft",
            Self::UseCount => "use",
            Self::SkipConfirmation => "unasked",
        }
    }
}

/// A value that fills every argument with a given name.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Pin {
    #[serde(rename = "value", with = "as_text")]
    pub value: Json,
    #[serde(rename = "label")]
    pub label: Option<String>,
}

impl From<Json> for Pin {
    fn from(value: Json) -> Self {
        Self { value, label: None }
    }
}

impl Database {
    /// Returns the preferences of one kind by key. A value that does not parse is skipped.
    pub fn load_preferences<T: DeserializeOwned>(
        &self,
        server_name: &str,
        kind: PreferenceKind,
    ) -> Result<BTreeMap<String, T>> {
        let mut statement = self
            .connection
            .prepare_cached("SELECT name, value FROM notes WHERE server = ? AND kind = ?")?;
        let mut rows = statement.query((server_name, kind.as_str()))?;
        let mut preferences = BTreeMap::new();
        while let Some(row) = rows.next()? {
            let json: String = row.get("value")?;
            if let Ok(value) = serde_json::from_str(&json) {
                preferences.insert(row.get("name")?, value);
            }
        }
        Ok(preferences)
    }

    /// Stores a preference, or removes it if `value` is `None`.
    pub fn set_preference(
        &mut self,
        server_name: &str,
        kind: PreferenceKind,
        key: &str,
        value: Option<impl Serialize>,
    ) -> Result<()> {
        let kind = kind.as_str();
        if let Some(json) = value.and_then(|value| serde_json::to_string(&value).ok()) {
            self.connection.execute(
                "REPLACE INTO notes VALUES (?, ?, ?, ?)",
                (server_name, kind, key, json),
            )?;
        } else {
            self.connection.execute(
                "DELETE FROM notes WHERE (server, kind, name) = (?, ?, ?)",
                (server_name, kind, key),
            )?;
        }
        Ok(())
    }
}
