//! A stand-in for GitHub's token service and its issuer's keys.

use std::time::{SystemTime, UNIX_EPOCH};

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use rustls::SignatureScheme;
use rustls::pki_types::PrivateKeyDer;
use serde_json::{Value, json};

use crate::support::{Reply, Server};

/// The repository, in the form that a vendor's claim uses.
pub const REPOSITORY: &str = "acme/api:11:22";
const JOB_SECRET: &str = "the-jobs-own-secret";

pub struct Issuer {
    pub server: Server,
}

impl Issuer {
    pub fn start() -> Self {
        let server = Server::start();
        let url = server.url("");
        let configuration = json!({"issuer": url, "jwks_uri": server.url("/.well-known/jwks")});
        server.route("GET /.well-known/openid-configuration", Reply::json(200, configuration));
        let key = json!({"alg": "RS256", "e": "AQAB", "kid": "one", "kty": "RSA", "n": key_part("n"), "use": "sig"});
        server.route("GET /.well-known/jwks", Reply::json(200, json!({"keys": [key]})));
        server.route_with("GET /token", move |request| {
            let is_the_job = request.header("authorization") == Some(&format!("Bearer {JOB_SECRET}"));
            match request.parameter("audience").filter(|_| is_the_job && request.parameter("api-version").is_some()) {
                Some(audience) => Reply::json(200, json!({"value": token("RS256", &claims(&url, &audience))})),
                None => Reply::empty(401),
            }
        });
        Self { server }
    }

    pub fn url(&self) -> String {
        self.server.url("")
    }

    /// The environment variables that a runner gives a job that may ask for tokens.
    pub fn environment(&self) -> [(&'static str, String); 2] {
        [
            ("ACTIONS_ID_TOKEN_REQUEST_URL", self.server.url("/token?api-version=2.0")),
            ("ACTIONS_ID_TOKEN_REQUEST_TOKEN", JOB_SECRET.to_owned()),
        ]
    }
}

/// The JWT claims of a valid token from [`REPOSITORY`].
pub fn claims(issuer: &str, audience: &str) -> Value {
    let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_secs();
    json!({
        "aud": audience, "exp": now + 600, "iat": now, "iss": issuer, "nbf": now - 5,
        "repository": "acme/api", "repository_id": "11", "repository_owner_id": "22",
    })
}

/// A JWT whose header names `algorithm`. It is always signed with RS256, unless `algorithm` is `none`.
pub fn token(algorithm: &str, claims: &Value) -> String {
    let header = json!({"alg": algorithm, "kid": "one", "typ": "JWT"});
    let signed = [&header, claims].map(|part| URL_SAFE_NO_PAD.encode(part.to_string())).join(".");
    let der = PrivateKeyDer::Pkcs8(URL_SAFE_NO_PAD.decode(key_part("pkcs8")).unwrap().into());
    let key = rustls::crypto::ring::sign::any_supported_type(&der).unwrap();
    let signature = key.choose_scheme(&[SignatureScheme::RSA_PKCS1_SHA256]).unwrap().sign(signed.as_bytes()).unwrap();
    format!("{signed}.{}", if algorithm == "none" { String::new() } else { URL_SAFE_NO_PAD.encode(signature) })
}

fn key_part(name: &str) -> String {
    serde_json::from_str::<Value>(include_str!("issuer-key.json")).unwrap()[name].as_str().unwrap().to_owned()
}
