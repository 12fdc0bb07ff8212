//! The changes to OAuth metadata, auth.md's among them.

use sealgrade_model::facts::{Fact, WayIn};
use sealgrade_model::http::Method;
use sealgrade_model::listing::Role;
use sealgrade_model::reading::oauth::redirect_uri;
use sealgrade_model::sources::with_path;
use url::{Position, Url};

use super::job::no_key;
use super::{Guide, code, origin};
use crate::report::advice::samples::{Kind, filled, json_response, object};

impl Guide<'_> {
    pub(super) fn add_oauth(&mut self) -> String {
        let (server, mut members) = self.lead_to_a_server();
        members.push(filled!("oauth.members", origin = origin(&server)));
        self.add_to_server(&members);
        let client = filled!("client.json", redirect = redirect_uri(false));
        self.respond(Method::Post, with_path(&server, "/oauth/register"), json_response(201, "", &client));
        self.respond(Method::Get, with_path(&server, "/oauth/authorize"), filled!("consent.http"));
        let refusals =
            self.finding.iter().flat_map(|finding| &finding.evidence).filter(|(fact, _)| *fact == Fact::WayIn);
        let pushed =
            refusals.filter_map(|(_, at)| self.probed.settled.cited(*at)).find(|cited| cited.place.starts_with("push"));
        if let Some(url) = pushed.and_then(|cited| cited.url.parse().ok()) {
            self.respond(Method::Post, url, json_response(201, "", &filled!("pushed.json")));
        }
        "Have your authorization server register any public client with a loopback redirect, and answer its \
         authorization request (pushed, if you require PAR) with a sign-in or consent page. Keep any of these \
         endpoints that you have."
            .into()
    }

    pub(super) fn add_renewal(&mut self) -> String {
        self.add_to_server(&[r#""grant_types_supported": ["authorization_code", "refresh_token"]"#.into()]);
        "Issue refresh tokens, and list that grant beside any others.".into()
    }

    pub(super) fn add_revocation(&mut self) -> String {
        let endpoint = with_path(self.server.as_ref().unwrap_or(self.url()), "/oauth/revoke");
        self.add_to_server(&[format!(r#""revocation_endpoint": {}"#, serde_json::json!(endpoint))]);
        "Add an RFC 7009 endpoint, and state it.".into()
    }

    pub(super) fn add_auth_md(&mut self) -> String {
        let (server, mut members) = self.lead_to_a_server();
        let site = origin(&self.probed.listing.site);
        members.push(filled!("auth-md.members", origin = origin(&server), site = site));
        self.add_to_server(&members);
        "Let an agent register with your authorization server anonymously, by auth.md.".into()
    }

    pub(super) fn drop_claim(&mut self) -> String {
        let is_the_servers = |(fact, at): &(Fact, u8)| {
            *fact == Fact::ClaimNeeded && self.probed.settled.cited(*at) == self.shown(Fact::Renewal)
        };
        let lacks_anonymous = self.finding.is_some_and(|finding| finding.evidence.iter().any(is_the_servers));
        let mut how = "Let an account that an agent opened do the job before a person claims it.".to_owned();
        if self.now.way_in() == WayIn::AuthMd && lacks_anonymous {
            self.add_to_server(&[r#""agent_auth": {"identity_types_supported": ["anonymous"]}"#.into()]);
            how += " Under auth.md, list `anonymous` beside any other types.";
        }
        self.drop_page(Role::Claim, &how)
    }

    /// Where the server's metadata is and, if the server is new, the members that it starts with. The job's refusal is then
    /// made to lead to it.
    fn lead_to_a_server(&mut self) -> (Url, Vec<String>) {
        if let Some(server) = &self.server {
            return (server.clone(), Vec::new());
        }
        let url = self.url().clone();
        let path = format!("/.well-known/oauth-protected-resource{}", url.path().trim_end_matches('/'));
        let (metadata, issuer) = (with_path(&url, &path), origin(&url));
        let challenge = format!("WWW-Authenticate: Bearer resource_metadata=\"{metadata}\"\n");
        self.answer_job("with no key", json_response(401, &challenge, &no_key()));
        let resource = filled!("resource.json", resource = &url[..Position::AfterPath], issuer = issuer);
        let place = format!("In the protected-resource metadata at {}", code(metadata.as_str()));
        self.serve(Kind::Json, (Method::Get, metadata), place, resource);
        let server = self.server.insert(with_path(&url, "/.well-known/oauth-authorization-server"));
        (server.clone(), vec![format!(r#""issuer": {}"#, serde_json::json!(issuer))])
    }

    fn add_to_server(&mut self, members: &[String]) {
        let Some(server) = self.server.clone() else { return };
        let place = format!("In the authorization server's metadata at {}", code(server.as_str()));
        self.serve(Kind::Json, (Method::Get, server), place, object(members));
    }
}
