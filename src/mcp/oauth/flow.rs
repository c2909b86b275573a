//! The authorization code flow, which signs the user in through the browser.

use std::{sync::Arc, time::Duration};

use rmcp::transport::auth::{AuthorizationRequest, AuthorizationSession, CredentialStore as _};

use super::{
    authorizer::Authorizer,
    discovery::AuthorizationServer,
    error::OAuthError,
    grant::OAuthGrant,
    redirect::{RedirectListener, get_query_parameter, validate_redirect},
};
use crate::mcp::error::AuthorizationKind;

const CLIENT_NAME: &str = "mcpdesk";
/// Ends the wait of a script whose browser never opened.
const REDIRECT_TIMEOUT: Duration = Duration::from_mins(15);

/// A sign-in that is ready to start.
pub struct AuthorizationFlow {
    pub scopes: Vec<String>,
    /// Whether the user may change `scopes`: they are neither configured nor required by a step-up.
    pub can_select_scopes: bool,
    authorizer: Arc<Authorizer>,
    server: AuthorizationServer,
    challenge: String,
}

impl Authorizer {
    /// Finds the authorization server and the scopes to request. A step-up keeps the granted ones.
    pub async fn prepare_authorization(
        self: &Arc<Self>,
        challenge: &str,
        kind: AuthorizationKind,
    ) -> Result<AuthorizationFlow, OAuthError> {
        let server = self
            .resource
            .discover_authorization_server(challenge)
            .await?;
        self.check_client_issuer(&server).await?;
        let configured_scopes = &self.resource.settings.scopes;
        let scopes = match (kind, configured_scopes) {
            (AuthorizationKind::Initial, Some(scopes)) => scopes.clone(),
            (AuthorizationKind::Initial, None) => server.manager.select_initial_scopes(&[]).await,
            (AuthorizationKind::StepUp, _) => {
                let mut scopes = self.get_granted_scopes().await;
                let mut required_scopes = server.manager.select_initial_scopes(&[]).await;
                required_scopes.retain(|scope| !scopes.contains(scope));
                scopes.extend(required_scopes);
                scopes
            }
        };
        Ok(AuthorizationFlow {
            scopes,
            can_select_scopes: kind == AuthorizationKind::Initial && configured_scopes.is_none(),
            authorizer: self.clone(),
            server,
            challenge: challenge.to_owned(),
        })
    }

    /// Fails if the configured client secret belongs to an authorization server other than
    /// `server`.
    async fn check_client_issuer(&self, server: &AuthorizationServer) -> Result<(), OAuthError> {
        let settings = &self.resource.settings;
        let Some(client_secret) = &settings.client_secret else {
            return Ok(());
        };
        let expected = match &settings.issuer {
            Some(issuer) => Some(issuer.clone()),
            None => self.grant_store.read_issuer(client_secret).await?,
        };
        let actual = server.get_issuer().to_owned();
        if let Some(expected) = expected
            && !server.has_issuer(&expected)
        {
            return Err(OAuthError::IssuerMismatch { expected, actual });
        }
        Ok(self.grant_store.save_issuer(client_secret, actual).await?)
    }
}

impl AuthorizationFlow {
    /// Runs the sign-in, and saves the tokens.
    ///
    /// `open_url` presents the authorization URL to the user. Its future gives the redirect URL if
    /// the user pastes it, or `None` if the user cancels. It is dropped if the browser's redirect
    /// arrives first.
    pub async fn run<PastedUrl: Future<Output = Option<String>>>(
        mut self,
        open_url: impl FnOnce(String) -> PastedUrl,
    ) -> Result<(), OAuthError> {
        let port = self.authorizer.resource.settings.callback_port;
        let listener = RedirectListener::bind(port)
            .await
            .map_err(OAuthError::Listen)?;
        let request = self.build_request(&listener.redirect_uri).await?;
        let resource = &self.authorizer.resource;
        let client_secret = request.client_secret.clone();
        if let Some(secret) = &client_secret {
            resource.wire_log.redactor.add_credential(secret);
        }
        let session = AuthorizationSession::new(self.server.manager, request)
            .await
            .map_err(|(_, error)| error)?;

        let authorization_url = session.get_authorization_url().to_owned();
        let state = get_query_parameter(&authorization_url, "state");
        resource.log_step("waiting for the browser", &authorization_url);
        let redirect_url = tokio::select! {
            url = listener.wait_for_redirect(state.as_deref()) => url,
            pasted_url = open_url(authorization_url) => {
                pasted_url.ok_or(OAuthError::Cancelled)?.trim().to_owned()
            }
            () = tokio::time::sleep(REDIRECT_TIMEOUT) => {
                return Err(OAuthError::RedirectTimeout(REDIRECT_TIMEOUT));
            }
        };
        validate_redirect(&redirect_url, state.as_deref())?;
        session.handle_callback_url(&redirect_url).await?;

        let grant = OAuthGrant {
            credentials: self
                .server
                .token_store
                .load()
                .await?
                .ok_or(OAuthError::MissingToken)?,
            client_secret,
            challenge: self.challenge,
        };
        self.authorizer.set_grant(grant).await
    }

    /// Identifies the client by its configured id or metadata URL, or else registers it.
    async fn build_request(
        &mut self,
        redirect_uri: &str,
    ) -> Result<AuthorizationRequest, OAuthError> {
        let settings = &self.authorizer.resource.settings;
        let metadata = &self.server.metadata;
        let mut request = AuthorizationRequest::new(redirect_uri)
            .with_scopes(&self.scopes)
            .with_initial_scope_selection();
        request.client_id.clone_from(&settings.client_id);
        request.client_secret.clone_from(&settings.client_secret);
        let supports_metadata_url = metadata
            .additional_fields
            .get("client_id_metadata_document_supported")
            .is_some_and(|value| *value == true);
        if supports_metadata_url {
            request
                .client_metadata_url
                .clone_from(&settings.client_metadata_url);
        }
        if request.client_id.is_some() || request.client_metadata_url.is_some() {
            return Ok(request);
        }

        if metadata.registration_endpoint.is_none() {
            return Err(OAuthError::RegistrationUnsupported);
        }
        let scopes: Vec<&str> = self.scopes.iter().map(String::as_str).collect();
        let manager = &mut self.server.manager;
        let client = manager
            .register_client(CLIENT_NAME, redirect_uri, &scopes)
            .await?;
        request.client_id = Some(client.client_id);
        request.client_secret = client.client_secret;
        Ok(request)
    }
}
