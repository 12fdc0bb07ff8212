//! Edition 1's verdicts, where a later edition asks more before it fails a site. They are kept so that stored scans
//! replay as they were sealed. Do not change them.

use sealgrade_model::reading::scan::service::{Entry, Service};

use super::{directories, registries};
use crate::scan::Verdict;
use crate::scan::visit::{Checking, Visit};

pub(super) fn presence(visit: &mut Visit) -> Checking<Verdict> {
    let listed = directories::listed(visit, &[Service::Smithery, Service::Pulsemcp, Service::Glama])?;
    let unlisted = "Smithery, PulseMCP and Glama list no server of the site's; mcp.so has no public API to ask";
    Ok(listed.map_or(Verdict::fail(unlisted), Verdict::pass))
}

pub(super) fn no_repository(namesake: Option<Entry>) -> Verdict {
    match namesake {
        Some(namesake) => Verdict::fail(registries::described(Service::Github, &namesake)),
        None => Verdict::fail("GitHub has no public repository with the site's name, or that topic"),
    }
}

pub(super) fn email(domain: &str, present: &[&str], absent: &[&str]) -> Verdict {
    match present {
        [] => Verdict::fail(format!("no valid SPF, DMARC or DKIM record was found for {domain}")),
        _ => {
            Verdict::half(format!("{domain} has {}; no valid {} was found", present.join(" and "), absent.join(" or ")))
        }
    }
}
