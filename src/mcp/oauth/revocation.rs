//! Token revocation (RFC 7009).

use rmcp::transport::auth::AuthorizationMetadata;
use url::{Host, Url};

use super::{
    discovery::ProtectedResource,
    error::OAuthError,
    grant::{OAuthGrant, TokenType},
};
use crate::model::text;

#[derive(Debug, thiserror::Error)]
pub enum RevocationError {
    #[error(transparent)]
    Discovery(#[from] OAuthError),
    #[error(
        "the server now names the authorization server {actual}, but {expected} issued the tokens"
    )]
    IssuerChanged { expected: String, actual: String },
    #[error("the authorization server has no revocation endpoint")]
    NoEndpoint,
    #[error("the revocation endpoint {0} is not an https URL")]
    InsecureEndpoint(String),
    #[error("the revocation endpoint returned HTTP {0}")]
    Status(reqwest::StatusCode),
    #[error("{}", text::format_error_chain(.0))]
    Request(#[source] reqwest::Error),
}

#[derive(Debug)]
pub enum SignOutOutcome {
    NothingStored,
    /// The stored values are deleted, and the tokens, if there were any, are revoked.
    SignedOut,
    /// The tokens are deleted, but remain valid.
    NotRevoked(RevocationError),
}

impl SignOutOutcome {
    pub fn format_message(&self) -> String {
        match self {
            Self::NothingStored => "Nothing was stored for this server.".into(),
            Self::SignedOut => "Signed out.".into(),
            Self::NotRevoked(error) => format!(
                "Signed out locally. The tokens could not be revoked, and stay valid until they \
                 expire: {error}"
            ),
        }
    }
}

/// Revokes both tokens of `grant`, even if one request fails. Returns the first error.
pub(super) async fn revoke_grant(
    resource: &ProtectedResource,
    grant: &OAuthGrant,
) -> Result<(), RevocationError> {
    let server = resource
        .discover_authorization_server(&grant.challenge)
        .await?;
    if let Some(issuer) = &grant.credentials.issuer
        && !server.has_issuer(issuer)
    {
        return Err(RevocationError::IssuerChanged {
            expected: issuer.clone(),
            actual: server.get_issuer().to_owned(),
        });
    }
    let revoker = Revoker {
        http_client: resource
            .client_factory
            .build_oauth_client()
            .map_err(OAuthError::from)?,
        metadata: &server.metadata,
        client_id: &grant.credentials.client_id,
        client_secret: grant.client_secret.as_deref(),
    };
    let endpoint = revoker.get_endpoint()?;
    let mut result = Ok(());
    for token_type in [TokenType::Refresh, TokenType::Access] {
        if let Some(token) = grant.get_token(token_type) {
            resource.log_step(&format!("POST {endpoint}: revoking the {token_type}"), "");
            result = result.and(revoker.revoke_token(&endpoint, token_type, &token).await);
        }
    }
    result
}

/// Returns whether a token can be sent to `url`: over TLS, or to the loopback interface.
fn is_secure_url(url: &Url) -> bool {
    let is_loopback = match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        Some(Host::Domain(name)) => name == "localhost",
        None => false,
    };
    url.scheme() == "https" || is_loopback
}

struct Revoker<'a> {
    http_client: reqwest::Client,
    metadata: &'a AuthorizationMetadata,
    client_id: &'a str,
    client_secret: Option<&'a str>,
}

impl Revoker<'_> {
    fn get_endpoint(&self) -> Result<Url, RevocationError> {
        let endpoint = self
            .metadata
            .additional_fields
            .get("revocation_endpoint")
            .and_then(|value| value.as_str())
            .ok_or(RevocationError::NoEndpoint)?;
        Url::parse(endpoint)
            .ok()
            .filter(is_secure_url)
            .ok_or_else(|| RevocationError::InsecureEndpoint(endpoint.into()))
    }

    /// HTTP Basic is the default method of RFC 8414.
    fn can_use_basic_authentication(&self) -> bool {
        let methods = [
            "revocation_endpoint_auth_methods_supported",
            "token_endpoint_auth_methods_supported",
        ]
        .iter()
        .find_map(|field| self.metadata.additional_fields.get(*field)?.as_array());
        methods.is_none_or(|methods| methods.iter().any(|method| method == "client_secret_basic"))
    }

    async fn revoke_token(
        &self,
        endpoint: &Url,
        token_type: TokenType,
        token: &str,
    ) -> Result<(), RevocationError> {
        let encode =
            |text: &str| url::form_urlencoded::byte_serialize(text.as_bytes()).collect::<String>();
        let mut request = self.http_client.post(endpoint.clone());
        let mut form = vec![
            ("token", token),
            ("token_type_hint", token_type.into()),
            ("client_id", self.client_id),
        ];
        match self.client_secret {
            Some(secret) if self.can_use_basic_authentication() => {
                request = request.basic_auth(encode(self.client_id), Some(encode(secret)));
            }
            Some(secret) => form.push(("client_secret", secret)),
            None => {}
        }
        let response = request
            .form(&form)
            .send()
            .await
            .map_err(RevocationError::Request)?;
        if response.status().is_success() {
            Ok(())
        } else {
            Err(RevocationError::Status(response.status()))
        }
    }
}
