//! Signs in and out with OAuth.

use std::{
    sync::{Arc, atomic::Ordering},
    time::Duration,
};

use super::{
    error::{ConnectError, SignInError},
    state::Connection,
};
use crate::{
    config::{ResolvedServer, TransportSettings},
    engine::interaction::InteractionKind,
    mcp::{
        AuthorizationFlow, AuthorizationKind, Authorizer, OAuthError, RequestError, SignOutOutcome,
    },
    model::{RequestKind, lock_mutex, redaction::is_credential},
    platform::CredentialStoreError,
};

/// The limit on sign-ins for one request, so that a server that rejects every token cannot loop.
pub(super) const MAX_SIGN_INS: usize = 2;

/// Makes a connection ignore its stored inputs and tokens until the guard is dropped.
struct ForceLoginGuard<'a>(&'a Connection);

impl<'a> ForceLoginGuard<'a> {
    fn new(connection: &'a Connection) -> Self {
        connection.auth.force_login.store(true, Ordering::Relaxed);
        Self(connection)
    }
}

impl Drop for ForceLoginGuard<'_> {
    fn drop(&mut self) {
        self.0.auth.force_login.store(false, Ordering::Relaxed);
        if let Some(authorizer) = self.0.get_authorizer() {
            authorizer.use_stored_grant();
        }
    }
}

impl Connection {
    /// Connects with new inputs and tokens. The stored ones remain until they are replaced.
    pub async fn force_sign_in(self: &Arc<Self>) -> Result<(), ConnectError> {
        self.disconnect().await;
        let guard = ForceLoginGuard::new(self);
        self.connect().await?;
        // Some servers list their tools without authorization, and challenge only a call.
        if !self.has_static_credential()
            && let Some(authorizer) = self.get_authorizer()
            && !authorizer.is_signed_in().await
            && let Ok(flow) =
                Box::pin(authorizer.prepare_authorization("", AuthorizationKind::Initial)).await
        {
            // Boxed, to keep the caller's future small.
            Box::pin(self.run_authorization_flow(flow))
                .await
                .map_err(SignInError::OAuth)?;
            drop(guard);
            self.restart().await?;
        }
        Ok(())
    }

    /// Disconnects, revokes the server's tokens, and deletes them and its stored inputs.
    pub async fn sign_out(&self) -> Result<SignOutOutcome, CredentialStoreError> {
        self.disconnect().await;
        let context = &self.engine_context;
        let inputs = self.load_available_inputs().await?;
        let mut outcome = SignOutOutcome::NothingStored;
        if let Ok(server) =
            self.entry
                .resolve_server(&context.options.environment, &inputs, &context.redactor)
            && let Some(authorizer) = self.build_authorizer(&server)
        {
            outcome = authorizer.sign_out().await?;
        }
        let had_inputs = self.remove_stored_inputs().await?;
        if had_inputs && matches!(outcome, SignOutOutcome::NothingStored) {
            outcome = SignOutOutcome::SignedOut;
        }
        Ok(outcome)
    }

    /// Enables OAuth for an HTTP server, unless its settings have an `Authorization` header.
    pub(super) fn install_authorizer(&self, server: &ResolvedServer) {
        if let TransportSettings::Http { headers, .. } = &server.transport
            && !headers
                .keys()
                .any(|name| name.eq_ignore_ascii_case("authorization"))
            && let Some(authorizer) = self.build_authorizer(server)
        {
            if self.auth.force_login.load(Ordering::Relaxed) {
                authorizer.ignore_stored_grant();
            }
            *lock_mutex(&self.auth.authorizer) = Some(Arc::new(authorizer));
        }
    }

    /// Returns `None` unless `server` is an HTTP server.
    fn build_authorizer(&self, server: &ResolvedServer) -> Option<Authorizer> {
        let TransportSettings::Http { url, .. } = &server.transport else {
            return None;
        };
        Some(Authorizer::new(
            url.clone(),
            server,
            self.engine_context.credential_store.clone(),
            self.wire_log.clone(),
        ))
    }

    /// Returns whether the settings authenticate with a header or an input.
    fn has_static_credential(&self) -> bool {
        let mut headers = self
            .entry
            .settings
            .iter()
            .flat_map(|settings| &settings.headers);
        headers.any(|(name, value)| is_credential(name, value))
            || !self.get_required_inputs().is_empty()
    }

    /// Signs in, unless another request has done so since `previous_sign_in_count` was read.
    pub(super) async fn sign_in_once(
        self: &Arc<Self>,
        error: RequestError,
        previous_sign_in_count: usize,
    ) -> Result<(), SignInError> {
        let _guard = self.auth.sign_in_lock.lock().await;
        if self.auth.sign_in_count.load(Ordering::Relaxed) != previous_sign_in_count {
            return Ok(());
        }
        // Boxed, to keep the future of every request small.
        let scopes = Box::pin(self.sign_in(error)).await?;
        self.auth.sign_in_count.fetch_add(1, Ordering::Relaxed);
        Arc::make_mut(&mut lock_mutex(&self.server_info)).scopes = scopes;
        // The tools that a server lists may depend on the scopes.
        if self.engine_context.options.is_interactive {
            self.schedule_catalog_refresh(RequestKind::Tool, Duration::ZERO);
        }
        Ok(())
    }

    /// Signs in with the challenge in `error`, and returns the granted scopes.
    pub(super) async fn sign_in(&self, error: RequestError) -> Result<Vec<String>, SignInError> {
        let (
            RequestError::AuthRequired {
                challenge, kind, ..
            },
            Some(authorizer),
        ) = (&error, self.get_authorizer())
        else {
            return Err(SignInError::OAuthUnavailable(error));
        };
        if !self.engine_context.options.can_sign_in {
            // `mcpdesk login` receives no step-up challenge, so it needs the scopes as flags.
            let scopes = match kind {
                AuthorizationKind::StepUp => authorizer.merge_challenge_scopes(challenge).await,
                AuthorizationKind::Initial => Vec::new(),
            };
            return Err(SignInError::NotInteractive {
                source: error,
                login_command: self.format_login_command(&scopes),
            });
        }
        let flow = authorizer.prepare_authorization(challenge, *kind).await?;
        self.run_authorization_flow(flow).await?;
        Ok(authorizer.get_granted_scopes().await)
    }

    async fn run_authorization_flow(&self, mut flow: AuthorizationFlow) -> Result<(), OAuthError> {
        let selectable_scope_count = flow
            .scopes
            .iter()
            .filter(|scope| *scope != "offline_access")
            .count();
        if flow.can_select_scopes && selectable_scope_count > 1 {
            let reply = self
                .request_text(InteractionKind::Scopes(flow.scopes.clone()))
                .await;
            let reply = reply.ok_or(OAuthError::Cancelled)?;
            flow.scopes = reply
                .split([' ', ','])
                .filter(|scope| !scope.is_empty())
                .map(String::from)
                .collect();
        }
        flow.run(|url| self.present_authorization_url(url)).await
    }

    /// Opens `url` if there is a local browser, and returns the redirect URL if the user pastes it.
    async fn present_authorization_url(&self, url: String) -> Option<String> {
        let environment = &self.engine_context.options.environment;
        if environment.get_variable("BROWSER").is_some() || environment.has_local_display() {
            self.engine_context.open_browser(&url);
        }
        self.request_text(InteractionKind::SignIn(url)).await
    }

    /// Formats the `mcpdesk login` command for this server, in backticks.
    pub(super) fn format_login_command(&self, scopes: &[String]) -> String {
        let mut args = vec!["mcpdesk", "login", &self.entry.name];
        for scope in scopes {
            args.extend(["--scope", scope]);
        }
        format!("`{}`", shell_words::join(args))
    }
}
