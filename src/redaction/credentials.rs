//! The operator's credentials for an outside service or the judge. They go only to the origin that they are for.

use sealgrade_model::exchange::Request;
use sealgrade_model::headers::REDACTED;
use sealgrade_model::reading::scan::service::TENANT_HEADER;
use url::{Origin, Url};

#[derive(Clone)]
pub struct Credentials {
    pub origin: Origin,
    pub token: String,
    /// Whose view of the service the token reads, where the service asks for that.
    pub tenant: Option<String>,
}

impl Credentials {
    /// Puts the real values into the headers. A request to any other origin loses those headers.
    pub(super) fn fill(&self, request: &mut Request) {
        if !Url::parse(&request.url).is_ok_and(|url| url.origin() == self.origin) {
            request.headers.retain(|_, value| !value.contains(REDACTED));
            return;
        }
        for (name, value) in &mut request.headers {
            let real = if name == TENANT_HEADER { self.tenant.as_deref().unwrap_or_default() } else { &self.token };
            *value = value.replace(REDACTED, real).into();
        }
    }
}
