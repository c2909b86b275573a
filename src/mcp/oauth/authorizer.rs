//! Provides, renews and removes the tokens of one server.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use rmcp::transport::auth::{
    AuthError, CredentialStore as _, OAuthClientConfig, WWWAuthenticateParams,
};
use tokio::sync::Mutex;
use url::Url;

use super::{
    discovery::ProtectedResource,
    error::OAuthError,
    grant::{GrantStore, OAuthGrant, TokenType},
    revocation::{SignOutOutcome, revoke_grant},
};
use crate::{
    config::ResolvedServer,
    mcp::{
        error::{RequestError, SendError},
        transport::http_client::HttpClientFactory,
    },
    model::{
        WireLog,
        redaction::{CredentialRule, is_credential},
    },
    platform::{CredentialStore, CredentialStoreError},
};

const REFRESH_WAIT_TIMEOUT: Duration = Duration::from_secs(5);
/// rmcp requires a redirect URI in a client's configuration, although a refresh does not use it.
const UNUSED_REDIRECT_URI: &str = "http://127.0.0.1/";

/// The grant in memory. Its lock is held during a renewal.
#[derive(Default)]
struct GrantCache {
    is_loaded: bool,
    grant: Option<OAuthGrant>,
}

impl GrantCache {
    fn new(grant: Option<OAuthGrant>) -> Self {
        Self {
            is_loaded: true,
            grant,
        }
    }
}

/// The OAuth state of one server.
pub struct Authorizer {
    pub(super) resource: ProtectedResource,
    pub(super) grant_store: GrantStore,
    cache: Mutex<GrantCache>,
    ignores_stored_grant: AtomicBool,
}

impl Authorizer {
    pub fn new(
        url: Url,
        server: &ResolvedServer,
        credential_store: CredentialStore,
        wire_log: WireLog,
    ) -> Self {
        Self {
            grant_store: GrantStore::new(&url, credential_store, wire_log.redactor.clone()),
            resource: ProtectedResource {
                url: remove_credentials(url),
                settings: server.oauth.clone(),
                client_factory: HttpClientFactory::from_server(server),
                wire_log,
            },
            cache: Mutex::default(),
            ignores_stored_grant: AtomicBool::new(false),
        }
    }

    /// Behaves as if signed out until the next sign-in. The stored grant remains, so that it is not
    /// lost if that sign-in fails.
    pub fn ignore_stored_grant(&self) {
        self.ignores_stored_grant.store(true, Ordering::Relaxed);
    }

    /// Reverts [`Self::ignore_stored_grant`].
    pub fn use_stored_grant(&self) {
        self.ignores_stored_grant.store(false, Ordering::Relaxed);
    }

    pub async fn is_signed_in(&self) -> bool {
        matches!(self.get_grant().await, Ok(Some(_)))
    }

    pub async fn get_granted_scopes(&self) -> Vec<String> {
        match self.get_grant().await {
            Ok(Some(grant)) => grant.credentials.granted_scopes,
            Ok(None) | Err(_) => Vec::new(),
        }
    }

    /// Returns the granted scopes, followed by the additional ones that `challenge` requires.
    pub async fn merge_challenge_scopes(&self, challenge: &str) -> Vec<String> {
        let mut scopes = self.get_granted_scopes().await;
        let required = WWWAuthenticateParams::parse(challenge, &self.resource.url).scope;
        for scope in required.unwrap_or_default().split_whitespace() {
            if !scopes.iter().any(|existing| existing == scope) {
                scopes.push(scope.to_owned());
            }
        }
        scopes
    }

    pub(crate) async fn get_access_token(&self) -> Result<Option<String>, CredentialStoreError> {
        let grant = self.get_grant().await?;
        Ok(grant.and_then(|grant| grant.get_token(TokenType::Access)))
    }

    /// Returns a replacement for `rejected_token`, or `None` if the user has to sign in.
    pub(crate) async fn renew_access_token(
        self: &Arc<Self>,
        rejected_token: Option<String>,
    ) -> Result<Option<String>, RequestError> {
        // A separate task, so that a cancelled call cannot drop a rotated refresh token unsaved.
        let authorizer = self.clone();
        let task = tokio::spawn(async move { authorizer.renew_under_lock(rejected_token).await });
        let result = task.await.expect("the renewal does not panic");
        result.map_err(|error| {
            let reason = self
                .resource
                .wire_log
                .redactor
                .redact(error.to_string())
                .into_owned();
            SendError::TokenRenewal { reason }.into()
        })
    }

    /// Waits for a renewal in progress. An exit before it is saved would lose a rotated token.
    pub async fn wait_for_refresh(&self) {
        let _ = tokio::time::timeout(REFRESH_WAIT_TIMEOUT, self.cache.lock()).await;
    }

    /// Deletes the stored tokens, and revokes them.
    pub async fn sign_out(&self) -> Result<SignOutOutcome, CredentialStoreError> {
        *self.cache.lock().await = GrantCache::default();
        let _lock = self.grant_store.lock_grant().await?;
        let grant = self.grant_store.read_grant().await?;
        let was_stored = self.grant_store.remove_grant().await?;
        if let Some(grant) = grant
            && let Err(error) = revoke_grant(&self.resource, &grant).await
        {
            return Ok(SignOutOutcome::NotRevoked(error));
        }
        Ok(if was_stored {
            SignOutOutcome::SignedOut
        } else {
            SignOutOutcome::NothingStored
        })
    }

    /// Saves the grant of a completed sign-in, and starts to use it.
    pub(super) async fn set_grant(&self, grant: OAuthGrant) -> Result<(), OAuthError> {
        self.grant_store
            .save_grant(&grant)
            .await
            .map_err(OAuthError::SaveToken)?;
        *self.cache.lock().await = GrantCache::new(Some(grant));
        self.use_stored_grant();
        Ok(())
    }

    async fn get_grant(&self) -> Result<Option<OAuthGrant>, CredentialStoreError> {
        let mut cache = self.cache.lock().await;
        if !cache.is_loaded {
            *cache = GrantCache::new(self.load_grant().await?);
        }
        Ok(cache.grant.clone())
    }

    async fn load_grant(&self) -> Result<Option<OAuthGrant>, CredentialStoreError> {
        if self.ignores_stored_grant.load(Ordering::Relaxed) {
            return Ok(None);
        }
        self.grant_store.read_grant().await
    }

    /// A refresh token may be valid only once. Processes therefore renew under a file lock, and
    /// each first checks whether another one has already replaced `rejected_token`.
    async fn renew_under_lock(
        &self,
        rejected_token: Option<String>,
    ) -> Result<Option<String>, OAuthError> {
        let mut cache = self.cache.lock().await;
        let _lock = self.grant_store.lock_grant().await?;
        let grant = match self.load_grant().await? {
            Some(grant) if grant.get_token(TokenType::Access) == rejected_token => {
                self.refresh_grant(grant).await?
            }
            stored_grant => stored_grant,
        };
        let token = grant
            .as_ref()
            .and_then(|grant| grant.get_token(TokenType::Access));
        *cache = GrantCache::new(grant);
        Ok(token)
    }

    /// Returns `None` if `grant` has no refresh token, or the authorization server rejects it.
    async fn refresh_grant(&self, mut grant: OAuthGrant) -> Result<Option<OAuthGrant>, OAuthError> {
        if grant.get_token(TokenType::Refresh).is_none() {
            return Ok(None);
        }
        self.resource
            .log_step("the token was rejected; renewing it", "");
        let mut server = self
            .resource
            .discover_authorization_server(&grant.challenge)
            .await?;
        let mut client = OAuthClientConfig::new(&grant.credentials.client_id, UNUSED_REDIRECT_URI);
        client.client_secret.clone_from(&grant.client_secret);
        server.manager.configure_client(client)?;
        server.token_store.save(grant.credentials.clone()).await?;
        match server.manager.refresh_token().await {
            Ok(_) => {}
            Err(error) if is_refresh_rejected(&error) => return Ok(None),
            Err(error) => return Err(error.into()),
        }
        grant.credentials = server
            .token_store
            .load()
            .await?
            .ok_or(OAuthError::MissingToken)?;
        self.grant_store
            .save_grant(&grant)
            .await
            .map_err(OAuthError::SaveToken)?;
        Ok(Some(grant))
    }
}

fn is_refresh_rejected(error: &AuthError) -> bool {
    // rmcp reports the OAuth error code of an expired client registration only in its message.
    matches!(
        error,
        AuthError::AuthorizationRequired | AuthError::TokenRefreshRejected(_)
    ) || error.to_string().contains("invalid_client")
}

/// Removes the user information, and the query parameters that contain a credential.
fn remove_credentials(mut url: Url) -> Url {
    let is_public = |parameter: &&str| {
        let (name, value) = parameter.split_once('=').unwrap_or((parameter, ""));
        // A stored grant is bound to the resource URL that the storage key rule gives.
        !CredentialRule::StorageKey.matches(name, value) && !is_credential(name, value)
    };
    let parameters = url.query().unwrap_or_default().split('&');
    let query = parameters.filter(is_public).collect::<Vec<_>>().join("&");
    url.set_query((!query.is_empty()).then_some(&query));
    // These fail only for a URL without a host, which has no user information.
    let _ = url.set_username("");
    let _ = url.set_password(None);
    url
}
