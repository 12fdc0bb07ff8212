//! Lints URLs and domains: the network mode must allow each one, and none may contain a credential.

use sealgrade_model::guard::Network;
use sealgrade_model::holding::looks_random;
use sealgrade_model::http::Method;
use sealgrade_model::listing::address::{self, Parts, UrlFault};
use url::{Host, Url, form_urlencoded};

use super::tree::{Node, Value};
use super::{Linter, credentials};
use crate::input::diagnostic::Diagnostic;

/// Query parameters that frameworks take as the request's real method, in lower case and without punctuation.
const METHOD_PARAMETERS: [&str; 5] =
    ["httpmethod", "methodoverride", "xhttpmethod", "xhttpmethodoverride", "xmethodoverride"];

impl Linter {
    pub(super) fn domain(&mut self, node: &Node) -> Option<String> {
        let text = self.text(node)?.to_lowercase();
        let Some(host) = address::domain(&text) else {
            self.hide_user_info(node);
            let mend = "write it like \"acme.example\", with no scheme, port, path or `*`; subdomains are included";
            return self.refuse(node, "invalid-domain", "this is not a host name", mend);
        };
        self.domains.push(host.to_string());
        if self.network == Network::Public {
            let root = Url::parse(&format!("https://{host}")).ok();
            if !root.is_none_or(|root| self.is_allowed(node, &root)) {
                return None;
            }
            if !matches!(host, Host::Domain(_)) {
                let message = "an IP address is allowed as a domain only on loopback";
                return self.refuse(node, "invalid-domain", message, "give the vendor's host name");
            }
        }
        Some(text.strip_suffix('.').unwrap_or(&text).to_owned())
    }

    /// Reads a URL that is fetched as written, and so may not contain placeholders.
    pub(super) fn url(&mut self, node: &Node) -> Option<String> {
        let url = self.job_url(node)?;
        if url.contains('{') {
            let message = "only an interface's `url` may hold a placeholder";
            return self.refuse(node, "invalid-placeholder", message, "give a URL that anyone can open");
        }
        Some(url)
    }

    /// A URL that may hold placeholders.
    pub(super) fn job_url(&mut self, node: &Node) -> Option<String> {
        let text = self.string(node)?;
        let parts = Parts::of(text).map_err(|fault| self.report_url(node, fault)).ok()?;
        if !parts.user_info.is_empty() {
            self.hide(node, parts.user_info.trim_end_matches('@'));
            self.report_url(node, UrlFault::UserInfo);
        }
        self.check_parameters(node, parts.rest);
        let tidy = parts.tidy();
        let (url, _) = address::job_url(&tidy).map_err(|fault| self.report_url(node, fault)).ok()?;
        if self.is_allowed(node, &url) {
            self.review_host(node, &url);
        }
        Some(tidy)
    }

    /// Masks everything before the last `@`. In a malformed URL, any of it may be a password.
    fn hide_user_info(&mut self, node: &Node) {
        if let Value::Text(text) = &node.value
            && let Some((user_info, _)) = text.rsplit_once('@')
        {
            self.hide(node, user_info);
        }
    }

    fn report_url(&mut self, node: &Node, fault: UrlFault) {
        if matches!(fault, UrlFault::Scheme | UrlFault::Syntax(_)) {
            self.hide_user_info(node);
        }
        let (id, mend) = match fault {
            UrlFault::Scheme | UrlFault::Syntax(_) => ("invalid-url", "write it like \"https://api.acme.example/v1\""),
            UrlFault::TooLong => ("limit", "shorten it"),
            UrlFault::UserInfo => {
                ("credential", "remove everything before the `@`: a listing is public, and a probe has no key")
            }
            UrlFault::PlaceholderInHost => {
                ("invalid-placeholder", "if each customer has a host of their own, list an interface of kind `spec`")
            }
            UrlFault::Placeholder => ("invalid-placeholder", "write any other brace as `%7B` or `%7D`"),
        };
        self.refuse::<()>(node, id, fault.to_string(), mend);
    }

    /// Checks `rest`, the part of a URL after its host, for credentials and method overrides.
    pub(super) fn check_parameters(&mut self, node: &Node, rest: &str) {
        let mut has_credential = false;
        let mut has_override = false;
        for pair in rest.split(['?', '&', ';', '#']).skip(1) {
            let Some((name, value)) = form_urlencoded::parse(pair.as_bytes()).next() else { continue };
            let is_bare_placeholder = value.starts_with('{') && value.ends_with('}') && !value.contains('=');
            if !has_credential && credentials::is_parameter_name(&name) && !value.is_empty() && !is_bare_placeholder {
                // Mask the rest of the URL too: it may be more of this secret, or another one.
                let from_here = rest.find(pair).map_or(rest, |at| &rest[at..]);
                self.hide(node, from_here.split_once('=').map_or(from_here, |(_, secret)| secret));
                has_credential = true;
            }
            let squashed = credentials::squash(&name);
            let sent = value.trim_end_matches('}').rsplit('=').next().unwrap_or_default();
            has_override |= METHOD_PARAMETERS.contains(&squashed.as_str())
                || squashed == "method" && (name.len() > squashed.len() || Method::parse(sent) == Some(Method::Delete));
        }
        if has_credential || credentials::holds_key(rest) {
            let mend = "remove it, and revoke it if it is real: a listing is public, and a probe has no key";
            self.refuse::<()>(node, "credential", "the URL holds a credential", mend);
        } else {
            self.check_for_tokens(node, rest);
        }
        if has_override {
            let mend = "remove the parameter, and state the job's real method in `method`";
            self.refuse::<()>(node, "method-override", "a query parameter would change the request's method", mend);
        }
    }

    /// Many servers put a key in the path, where no name gives it away.
    fn check_for_tokens(&mut self, node: &Node, rest: &str) {
        let is_public = |piece: &&str| {
            let ids = self.public_ids.iter().filter(|id| looks_random(id));
            !looks_random(&ids.fold((*piece).to_owned(), |rest, id| rest.replace(id, "/")))
        };
        let tokens: Vec<_> = random_parts(rest).filter(|piece| !is_public(piece)).collect();
        tokens.iter().for_each(|token| self.hide(node, token));
        if !tokens.is_empty() {
            let mend = "if it is a secret, remove it: a listing is public permanently. If anyone may know it, copy it \
                        into `public_ids = [\"...\"]` at the top of the listing";
            self.refuse::<()>(node, "random-segment", "part of the URL looks like a token", mend);
        }
    }

    fn is_allowed(&mut self, node: &Node, url: &Url) -> bool {
        let Err(refusal) = self.network.check_url(url) else { return true };
        let mend = match self.network {
            Network::Public => "use the vendor's public https address; for a server on this machine, use --loopback",
            Network::Loopback => "use 127.0.0.1, [::1] or a name under .localhost; for a real vendor, drop --loopback",
        };
        let error = Diagnostic::error("forbidden-url", "the network mode forbids this address");
        self.report(error.at(node.span.clone()).label(refusal.to_string()).help(mend));
        false
    }

    fn review_host(&mut self, node: &Node, url: &Url) {
        let host = address::host(url).unwrap_or_default();
        // With no domain to compare, an error has been reported already.
        if !self.domains.is_empty() && !self.domains.iter().any(|domain| address::is_within(host, domain)) {
            let warning = Diagnostic::warning("off-domain", "this URL is not on the vendor's domains");
            self.report(warning.at(node.span.clone()).help("check that it is the vendor's official URL"));
        }
    }
}

/// The segments and values that look like tokens, in what follows a URL's host.
pub fn random_parts(rest: &str) -> impl Iterator<Item = &str> {
    rest.split(['/', '?', '&', ';', '#', '=', '{', '}']).filter(|piece| looks_random(piece))
}
