//! The tokens of a sign-in, and their storage.

use std::fs::File;

use rmcp::transport::auth::StoredCredentials;
use serde::{Deserialize, Serialize};
use url::Url;

use crate::{
    model::redaction::Redactor,
    platform::{CredentialStore, CredentialStoreError, compute_digest},
};

/// The result of a sign-in. Its JSON is a stored format.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct OAuthGrant {
    #[serde(rename = "credentials")]
    pub credentials: StoredCredentials,
    #[serde(rename = "client_secret")]
    pub client_secret: Option<String>,
    /// The challenge that led to the authorization server, so that a renewal finds the same one.
    #[serde(rename = "challenge")]
    pub challenge: String,
}

#[derive(Clone, Copy, strum::Display, strum::IntoStaticStr)]
pub(super) enum TokenType {
    #[strum(serialize = "access_token")]
    Access,
    #[strum(serialize = "refresh_token")]
    Refresh,
}

impl OAuthGrant {
    pub(super) fn get_token(&self, token_type: TokenType) -> Option<String> {
        let response = serde_json::to_value(&self.credentials.token_response).ok()?;
        let key: &str = token_type.into();
        response[key].as_str().map(String::from)
    }
}

/// Stores the grant of one server, and adds the secrets of each grant to the redactor.
pub(super) struct GrantStore {
    credential_store: CredentialStore,
    key: String,
    redactor: Redactor,
}

impl GrantStore {
    pub(super) fn new(url: &Url, credential_store: CredentialStore, redactor: Redactor) -> Self {
        Self {
            credential_store,
            key: format!("oauth {url}"),
            redactor,
        }
    }

    /// A stored value that cannot be parsed counts as absent.
    pub(super) async fn read_grant(&self) -> Result<Option<OAuthGrant>, CredentialStoreError> {
        let text = self.run_with_key(CredentialStore::get_credential).await?;
        let grant = text.and_then(|text| serde_json::from_str(&text).ok());
        if let Some(grant) = &grant {
            self.register_secrets(grant);
        }
        Ok(grant)
    }

    pub(super) async fn save_grant(&self, grant: &OAuthGrant) -> Result<(), CredentialStoreError> {
        self.register_secrets(grant);
        let text = serde_json::to_string(grant).expect("a grant can be serialized");
        self.run_with_key(move |store, key| store.set_credential(key, &text))
            .await
    }

    /// Returns whether a grant was stored.
    pub(super) async fn remove_grant(&self) -> Result<bool, CredentialStoreError> {
        self.run_with_key(CredentialStore::remove_credential).await
    }

    /// Takes an inter-process lock on the grant, which lasts until the returned file is dropped.
    pub(super) async fn lock_grant(&self) -> Result<File, CredentialStoreError> {
        Ok(self.run_with_key(CredentialStore::lock_credential).await?)
    }

    /// Returns the authorization server that `client_secret` was first used with.
    pub(super) async fn read_issuer(
        &self,
        client_secret: &str,
    ) -> Result<Option<String>, CredentialStoreError> {
        let key = build_issuer_key(client_secret);
        let read = move |store: &CredentialStore| store.get_credential(&key);
        if let Some(issuer) = self.credential_store.run_blocking(read).await? {
            return Ok(Some(issuer));
        }
        let grant = self.read_grant().await?;
        Ok(grant
            .filter(|grant| grant.client_secret.as_deref() == Some(client_secret))
            .and_then(|grant| grant.credentials.issuer))
    }

    /// Binds `client_secret` to `issuer`. Like the secret, the binding remains after a sign-out.
    pub(super) async fn save_issuer(
        &self,
        client_secret: &str,
        issuer: String,
    ) -> Result<(), CredentialStoreError> {
        let key = build_issuer_key(client_secret);
        self.credential_store
            .run_blocking(move |store| store.set_credential(&key, &issuer))
            .await
    }

    async fn run_with_key<T: Send + 'static>(
        &self,
        task: impl FnOnce(&CredentialStore, &str) -> T + Send + 'static,
    ) -> T {
        let key = self.key.clone();
        self.credential_store
            .run_blocking(move |store| task(store, &key))
            .await
    }

    fn register_secrets(&self, grant: &OAuthGrant) {
        let secrets = [
            grant.get_token(TokenType::Access),
            grant.get_token(TokenType::Refresh),
            grant.client_secret.clone(),
        ];
        for secret in secrets.iter().flatten() {
            self.redactor.add_credential(secret);
        }
    }
}

fn build_issuer_key(client_secret: &str) -> String {
    format!("issuer {}", compute_digest(client_secret))
}
