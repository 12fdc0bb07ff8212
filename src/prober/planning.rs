//! Prepares a scan's inputs: the checks in force, the outside services that it may ask, and the secrets that are sent
//! but never sealed.

use std::net::SocketAddr;

use anyhow::{Result, anyhow};
use sealgrade_method::asking::inputs::Plan;
use sealgrade_method::scorecard::Rubrics;
use sealgrade_model::guard::Network;
use sealgrade_model::listing::{Declared, Scorecard};
use sealgrade_model::site_name::SiteName;

use crate::net::dns;
use crate::prober::signup;
use crate::redaction::ProbeSecrets;
use crate::workspace::outside::Outside;

#[derive(Clone)]
pub struct Planner {
    pub network: Network,
    pub rubrics: Rubrics,
    pub outside: Outside,
    pub scanner: signup::Scanner,
}

/// Everything that one scan starts with. A probe of a job uses the default.
#[derive(Default)]
pub(super) struct Prepared {
    pub plan: Option<Plan>,
    pub secrets: ProbeSecrets,
    pub dns_servers: Vec<SocketAddr>,
    pub booking: Option<signup::Booking>,
}

impl Planner {
    pub(super) fn prepare(&self, listing: &Declared) -> Result<Prepared> {
        let checks = self.rubrics.checks(listing.scorecards());
        let checks = checks.map_err(|scorecard| anyhow!("no policy is pinned for the scorecard {scorecard}"))?;
        // With no DNS server, the checks that need one are reported as unmeasured.
        let dns_servers = dns::servers(self.network, self.outside.dns_server).unwrap_or_default();
        let resolved = listing.resolve()?;
        let domain = SiteName::by_suffix_list(&resolved).map(|site| site.domain.to_owned());
        let mut secrets = ProbeSecrets::default();
        let services = self.outside.lookups.addresses(self.network, &mut secrets);
        let signs_up = checks.contains_key(&Scorecard::Signup);
        let signup = if signs_up {
            Some(signup::terms(&self.scanner, self.network, self.outside.judge.as_ref(), &resolved, &mut secrets)?)
        } else {
            None
        };
        let (signup, booking) = signup.unzip();
        let plan = Some(Plan { checks, dns: !dns_servers.is_empty(), domain, services, signup });
        Ok(Prepared { plan, secrets, dns_servers, booking: booking.flatten() })
    }
}
