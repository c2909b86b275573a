//! The OAuth authorization server of the Modem mock.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use url::Url;

use super::Modem;
use super::http_server::{HttpRequest, HttpResponse};
use super::service::MCP_PATH;
use super::tool::JsonFields;

pub(super) const READ_SCOPE: &str = "data:read";
pub(super) const AGENT_SCOPE: &str = "agent:invoke";
const OFFLINE_SCOPE: &str = "offline_access";
const SCOPES: [&str; 3] = [READ_SCOPE, AGENT_SCOPE, OFFLINE_SCOPE];
const RESOURCE_METADATA_PATH: &str = "/.well-known/oauth-protected-resource";
/// The path of the resource metadata with `has_custom_paths`.
const CUSTOM_METADATA_PATH: &str = "/about/resource.json";
const CUSTOM_ISSUER_PATH: &str = "/tenants/7";

/// Variations that other authorization servers have.
#[expect(clippy::struct_excessive_bools, reason = "the options are independent")]
#[derive(Default)]
pub(crate) struct OAuthOptions {
    /// A call that the token does not cover gets a challenge for the missing scope.
    pub requires_step_up: bool,
    /// Only a call needs a token.
    pub allows_anonymous_listing: bool,
    /// There is no registration endpoint, and one client, `by-hand`, is known.
    pub disables_registration: bool,
    /// The resource's metadata is not at the well-known path, and the issuer has a path and only
    /// OIDC metadata.
    pub has_custom_paths: bool,
    pub disables_pkce: bool,
    pub refresh_delay: Duration,
    /// The user denies the request on the consent page.
    pub denies_consent: bool,
}

impl Modem {
    pub(crate) fn set_oauth_options(&self, update: impl FnOnce(&mut OAuthOptions)) {
        self.with_authorization_server(|server| update(&mut server.options));
    }

    /// Revokes every grant, including its refresh tokens.
    pub(crate) fn revoke_grants(&self) {
        self.with_authorization_server(|server| {
            for grant in &mut server.grants {
                grant.is_revoked = true;
            }
        });
    }
}

/// An OAuth error code and its description.
struct OAuthError(&'static str, &'static str);

fn ensure_condition(
    condition: bool,
    code: &'static str,
    description: &'static str,
) -> Result<(), OAuthError> {
    if condition {
        Ok(())
    } else {
        Err(OAuthError(code, description))
    }
}

/// One authorization, with the values that a token request must match.
struct MockGrant {
    client_id: String,
    redirect_uri: String,
    code_challenge: String,
    scope: String,
    is_revoked: bool,
}

impl MockGrant {
    fn has_scope(&self, scope: &str) -> bool {
        self.scope.split(' ').any(|granted| granted == scope)
    }
}

/// Codes and tokens map to indexes in `grants`.
#[derive(Default)]
pub(super) struct AuthorizationServer {
    pub sign_in_count: usize,
    pub refresh_count: usize,
    pub issued_tokens: Vec<String>,
    options: OAuthOptions,
    redirects_by_client: HashMap<String, Vec<Url>>,
    grants: Vec<MockGrant>,
    codes: HashMap<String, usize>,
    access_tokens: HashMap<String, usize>,
    refresh_tokens: HashMap<String, usize>,
    used_refresh_tokens: HashSet<String>,
}

impl AuthorizationServer {
    pub(super) fn expire_access_tokens(&mut self) {
        self.access_tokens.clear();
    }

    pub(super) fn is_scope_granted(&self, request: &HttpRequest, scope: &str) -> bool {
        self.find_active_grant(request)
            .is_some_and(|grant| grant.has_scope(scope))
    }

    pub(super) fn intercept_request(
        &mut self,
        request: &HttpRequest,
        violations: &mut Vec<String>,
    ) -> Option<HttpResponse> {
        let has_custom_paths = self.options.has_custom_paths;
        let response = match (request.method.as_str(), request.path.as_str()) {
            (_, MCP_PATH) => return self.build_challenge(request),
            ("GET", CUSTOM_METADATA_PATH) if has_custom_paths => {
                Ok(self.build_resource_metadata(request))
            }
            ("GET", path)
                if has_custom_paths
                    && path.strip_prefix(CUSTOM_ISSUER_PATH)
                        == Some("/.well-known/openid-configuration") =>
            {
                Ok(self.build_server_metadata(request))
            }
            ("GET", path)
                if !has_custom_paths
                    && matches!(
                        path.strip_prefix(RESOURCE_METADATA_PATH),
                        Some("" | MCP_PATH)
                    ) =>
            {
                Ok(self.build_resource_metadata(request))
            }
            ("GET", "/.well-known/oauth-authorization-server") if !has_custom_paths => {
                Ok(self.build_server_metadata(request))
            }
            ("POST", "/register") => self.register_client(request.parse_json()),
            ("GET", "/authorize") => self.handle_authorize(request),
            ("POST", "/token") => match get_param(request, "grant_type").as_str() {
                "authorization_code" => self.redeem_code(request),
                "refresh_token" => self.refresh_token(request),
                _ => Err(OAuthError(
                    "unsupported_grant_type",
                    "Only codes and refresh tokens are exchanged.",
                )),
            },
            _ => return None,
        };
        Some(response.unwrap_or_else(|OAuthError(code, description)| {
            violations.push(format!("{}: {description}", request.path));
            build_oauth_error(code, description)
        }))
    }

    fn find_active_grant(&self, request: &HttpRequest) -> Option<&MockGrant> {
        Some(&self.grants[*self.access_tokens.get(request.get_bearer_token()?)?])
            .filter(|grant| !grant.is_revoked)
    }

    fn register_client(&mut self, mut client: Value) -> Result<HttpResponse, OAuthError> {
        let redirects: Option<Vec<Url>> = client
            .get_strings("redirect_uris")
            .into_iter()
            .map(strip_loopback_port)
            .collect();
        let redirects = redirects.filter(|redirects| !redirects.is_empty());
        let redirects = redirects.ok_or(OAuthError(
            "invalid_redirect_uri",
            "Register loopback redirect_uris only.",
        ))?;
        let id = format!("client-{}", self.redirects_by_client.len() + 1);
        client["client_id"] = json!(id);
        self.redirects_by_client.insert(id, redirects);
        Ok(HttpResponse::from_json(201, &client))
    }

    fn handle_authorize(&mut self, request: &HttpRequest) -> Result<HttpResponse, OAuthError> {
        let [client, redirect, challenge] =
            ["client_id", "redirect_uri", "code_challenge"].map(|name| get_param(request, name));
        if self.options.disables_registration {
            self.redirects_by_client.insert(
                "by-hand".into(),
                vec![Url::parse("http://127.0.0.1/callback").unwrap()],
            );
        }
        let registered_redirects = self
            .redirects_by_client
            .get(&client)
            .ok_or(OAuthError("invalid_client", "Register first."))?;
        let is_registered =
            strip_loopback_port(&redirect).is_some_and(|url| registered_redirects.contains(&url));
        ensure_condition(
            is_registered,
            "invalid_request",
            "The redirect_uri must be a registered one.",
        )?;
        ensure_condition(
            get_param(request, "response_type") == "code",
            "unsupported_response_type",
            "Ask for a code.",
        )?;
        let has_pkce =
            !challenge.is_empty() && get_param(request, "code_challenge_method") == "S256";
        ensure_condition(has_pkce, "invalid_request", "PKCE with S256 is required.")?;
        check_resource(request)?;
        let scope = request
            .get_param("scope")
            .unwrap_or_else(|| format!("{READ_SCOPE} {AGENT_SCOPE}"));
        ensure_condition(
            scope.split(' ').all(|name| SCOPES.contains(&name)),
            "invalid_scope",
            "Ask for known scopes only.",
        )?;

        let code = format!("code-{}", self.grants.len() + 1);
        let mut location = Url::parse(&redirect).expect("checked against the registration");
        location
            .query_pairs_mut()
            .extend_pairs([if self.options.denies_consent {
                ("error", "access_denied")
            } else {
                ("code", &*code)
            }])
            .extend_pairs(request.get_param("state").map(|state| ("state", state)))
            .append_pair("iss", &self.get_issuer(request));
        self.codes.insert(code, self.grants.len());
        self.grants.push(MockGrant {
            client_id: client,
            redirect_uri: redirect,
            code_challenge: challenge,
            scope,
            is_revoked: false,
        });
        Ok(HttpResponse::from_status(302).with_header("Location", location))
    }

    fn redeem_code(&mut self, request: &HttpRequest) -> Result<HttpResponse, OAuthError> {
        let grant_index = self.codes.remove(&get_param(request, "code"));
        let grant_index =
            grant_index.ok_or(OAuthError("invalid_grant", "The code is unknown or used."))?;
        let grant = &self.grants[grant_index];
        check_client(request, grant)?;
        ensure_condition(
            get_param(request, "redirect_uri") == grant.redirect_uri,
            "invalid_grant",
            "The redirect_uri has changed.",
        )?;
        ensure_condition(
            compute_digest(&get_param(request, "code_verifier")) == grant.code_challenge,
            "invalid_grant",
            "Wrong code_verifier.",
        )?;
        check_resource(request)?;
        self.sign_in_count += 1;
        Ok(self.issue_tokens(request, grant_index))
    }

    fn refresh_token(&mut self, request: &HttpRequest) -> Result<HttpResponse, OAuthError> {
        std::thread::sleep(self.options.refresh_delay);
        let token = get_param(request, "refresh_token");
        // Not a violation: a client cannot know that its token has expired.
        let Some(&grant_index) = self
            .refresh_tokens
            .get(&token)
            .filter(|grant_index| !self.grants[**grant_index].is_revoked)
        else {
            return Ok(build_oauth_error(
                "invalid_grant",
                "The refresh token is unknown or revoked.",
            ));
        };
        let grant = &mut self.grants[grant_index];
        check_client(request, grant)?;
        if request.get_param("resource").is_some() {
            check_resource(request)?;
        }
        let is_within_grant = get_param(request, "scope")
            .split_whitespace()
            .all(|scope| grant.has_scope(scope));
        ensure_condition(
            is_within_grant,
            "invalid_scope",
            "A refresh cannot add scopes.",
        )?;
        grant.is_revoked = !self.used_refresh_tokens.insert(token);
        ensure_condition(
            !grant.is_revoked,
            "invalid_grant",
            "A refresh token was reused, so the grant is revoked.",
        )?;
        self.refresh_count += 1;
        Ok(self.issue_tokens(request, grant_index))
    }

    fn issue_tokens(&mut self, request: &HttpRequest, grant_index: usize) -> HttpResponse {
        let mut create_token = |kind: &str, tokens: &mut HashMap<String, usize>| {
            // Seeded with the origin, so that one mock's tokens are invalid at another.
            let token = format!(
                "{kind}-{}",
                compute_digest(&format!(
                    "{} {}",
                    get_origin(request),
                    self.issued_tokens.len()
                ))
            );
            tokens.insert(token.clone(), grant_index);
            self.issued_tokens.push(token.clone());
            token
        };
        let grant = &self.grants[grant_index];
        let access_token = create_token("access", &mut self.access_tokens);
        let mut body = json!({ "access_token": access_token, "token_type": "Bearer", "expires_in": 3600, "scope": grant.scope });
        if grant.has_scope(OFFLINE_SCOPE) {
            body["refresh_token"] = json!(create_token("refresh", &mut self.refresh_tokens));
        }
        HttpResponse::from_json(200, &body).with_header("Cache-Control", "no-store")
    }

    fn get_issuer(&self, request: &HttpRequest) -> String {
        get_origin(request)
            + if self.options.has_custom_paths {
                CUSTOM_ISSUER_PATH
            } else {
                ""
            }
    }

    fn build_challenge(&self, request: &HttpRequest) -> Option<HttpResponse> {
        let message = request.parse_json();
        let is_call = message["method"] == "tools/call";
        let needs_agent = is_call
            && message["params"]
                .get_string("name")
                .starts_with("modem_agent");
        let (status, error) = match self.find_active_grant(request) {
            Some(grant)
                if self.options.requires_step_up
                    && needs_agent
                    && !grant.has_scope(AGENT_SCOPE) =>
            {
                (
                    403,
                    format!(r#"error="insufficient_scope", scope="{AGENT_SCOPE}", "#),
                )
            }
            Some(_) => return None,
            None if self.options.allows_anonymous_listing && !is_call => return None,
            None if request.get_bearer_token().is_some() => {
                (401, r#"error="invalid_token", "#.into())
            }
            None => (401, String::new()),
        };
        let path = if self.options.has_custom_paths {
            CUSTOM_METADATA_PATH.into()
        } else {
            [RESOURCE_METADATA_PATH, MCP_PATH].concat()
        };
        let value = format!(
            r#"Bearer {error}resource_metadata="{}{path}""#,
            get_origin(request)
        );
        Some(HttpResponse::from_status(status).with_header("WWW-Authenticate", value))
    }

    fn build_resource_metadata(&self, request: &HttpRequest) -> HttpResponse {
        let metadata = json!({
            "resource": get_resource_url(request),
            "authorization_servers": [self.get_issuer(request)],
            "scopes_supported": [READ_SCOPE, AGENT_SCOPE],
            "bearer_methods_supported": ["header"],
        });
        HttpResponse::from_json(200, &metadata)
    }

    fn build_server_metadata(&self, request: &HttpRequest) -> HttpResponse {
        let origin = get_origin(request);
        let mut metadata = json!({
            "issuer": self.get_issuer(request),
            "authorization_endpoint": format!("{origin}/authorize"),
            "token_endpoint": format!("{origin}/token"),
            "scopes_supported": SCOPES,
            "response_types_supported": ["code"],
            "grant_types_supported": ["authorization_code", "refresh_token"],
            "token_endpoint_auth_methods_supported": ["none"],
            "authorization_response_iss_parameter_supported": true,
        });
        if !self.options.disables_registration {
            metadata["registration_endpoint"] = json!(format!("{origin}/register"));
        }
        if !self.options.disables_pkce {
            metadata["code_challenge_methods_supported"] = json!(["S256"]);
        }
        HttpResponse::from_json(200, &metadata)
    }
}

fn build_oauth_error(code: &str, description: &str) -> HttpResponse {
    HttpResponse::from_json(
        400,
        &json!({ "error": code, "error_description": description }),
    )
}

fn check_client(request: &HttpRequest, grant: &MockGrant) -> Result<(), OAuthError> {
    ensure_condition(
        get_param(request, "client_id") == grant.client_id,
        "invalid_grant",
        "The grant belongs to another client.",
    )
}

fn check_resource(request: &HttpRequest) -> Result<(), OAuthError> {
    ensure_condition(
        get_param(request, "resource") == get_resource_url(request),
        "invalid_target",
        "The resource must be the MCP URL.",
    )
}

/// Drops the port, which a native client chooses for each authorization (RFC 8252).
fn strip_loopback_port(uri: &str) -> Option<Url> {
    let mut url = Url::parse(uri).ok()?;
    url.set_port(None).ok()?;
    (url.scheme() == "http" && matches!(url.host_str()?, "127.0.0.1" | "[::1]" | "localhost"))
        .then_some(url)
}

fn get_param(request: &HttpRequest, name: &str) -> String {
    request.get_param(name).unwrap_or_default()
}

fn get_origin(request: &HttpRequest) -> String {
    format!("http://{}", request.get_header("host").unwrap_or_default())
}

fn get_resource_url(request: &HttpRequest) -> String {
    get_origin(request) + MCP_PATH
}

fn compute_digest(text: &str) -> String {
    BASE64_URL_SAFE_NO_PAD.encode(Sha256::digest(text))
}
