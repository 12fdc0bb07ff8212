//! Checks a request to be listed. It comes from anyone, so none of its URLs is requested.

use sealgrade_log::text::printable;

use super::{Rejection, lint_proposal};
use crate::input::typed_site;
use crate::store::Application;
use crate::vendors::submission::{MAX_LINE, MAX_TEXT, Proposal, tidy};
use crate::workspace::Workspace;

/// Returns the application and its message.
pub(super) fn check(workspace: &Workspace, sent: &Proposal) -> Result<(Application, String), Rejection> {
    let incomplete = |why: &str| Rejection::Incomplete(why.to_owned());
    let line = |what, text: &str| Ok::<_, Rejection>(printable(&tidy(what, text, MAX_LINE)?).into_owned());
    let (reply_to, message) = (line("reply address", &sent.reply_to)?, tidy("message", &sent.message, MAX_TEXT)?);
    let (site, job) = match &sent.listing {
        Some(_) if !(sent.site.is_empty() && sent.job.is_empty()) => {
            return Err(incomplete("send a listing, or a site and a job, but not both"));
        }
        Some(listing) => {
            lint_proposal(workspace, listing)?;
            (listing.resolve().map_err(|error| Rejection::Proposal(error.to_string()))?.site, listing.job.clone())
        }
        None => {
            let site = typed_site::root(&sent.site, workspace.settings.probing.network);
            let (site, job) = (site.map_err(|why| incomplete(&why.to_string()))?, line("job", &sent.job)?);
            if job.is_empty() {
                return Err(incomplete("name the job that an agent would do, such as “Send an email”"));
            }
            if reply_to.is_empty() {
                return Err(incomplete("give a reply address, such as an email address"));
            }
            (site, job)
        }
    };
    let host = site.host_str().unwrap_or_default().to_owned();
    // The operator is shown the address as it was typed, since its path may lead to the docs.
    let site = if sent.listing.is_some() {
        site.into()
    } else {
        typed_site::with_scheme(&sent.site, workspace.settings.probing.network)
    };
    Ok((Application { host, site, job, reply_to }, message))
}
