//! The changes after which a person no longer acts on a page. A probe sees only that a named page is there, so the listing
//! is what shows them.

use sealgrade_model::facts::Fact;
use sealgrade_model::http::Method;
use sealgrade_model::listing::{DeclaredNoCard, DeclaredPage, NoCardReason, Role};

use super::Guide;
use crate::report::advice::samples::filled;

impl Guide<'_> {
    /// Takes the pages of this role away from the interface, and adds to `how` if there were any.
    pub(super) fn drop_page(&mut self, role: Role, how: &str) -> String {
        match self.take_pages(role).is_empty() {
            true => how.to_owned(),
            false => format!("{how} Then remove the `{role}` page from the listing."),
        }
    }

    pub(super) fn drop_manual_top_up(&mut self) -> String {
        let how = "Let the balance be refilled from a card that is entered once.";
        if self.facts().holds(Fact::CheckoutPage) {
            return self.drop_page(Role::TopUp, how);
        }
        let taken = self.take_pages(Role::TopUp);
        let billing = taken.into_iter().find(|page| page.url.parse().is_ok_and(|url| self.probed.is_there(&url)));
        self.revised
            .pages
            .get_or_insert_default()
            .extend(billing.map(|page| DeclaredPage { role: Role::Checkout, ..page }));
        format!("{how} Then name the page where it is entered as `checkout`, instead of the `top_up` page.")
    }

    pub(super) fn drop_card(&mut self) -> String {
        // A listing may not have `no_card` beside any page that takes payment, whichever interface it counts for.
        self.retain_pages(|page| !page.role.takes_payment());
        let source = self.at_site("/pricing");
        self.revised.no_card = Some(DeclaredNoCard { reason: NoCardReason::Free, source: source.to_string() });
        self.respond(Method::Get, source, filled!("pricing.http"));
        let has_others = self.probed.listing.interfaces.len() > 1;
        format!(
            "Offer this job{} on a plan that needs no payment card and no top-up, and say so on a page. Then name that \
             page as `no_card`, instead of the pages that take payment.",
            if has_others { ", through every interface," } else { "" }
        )
    }

    /// Returns each page as it would be for this interface alone. One that names other interfaces stays for those.
    fn take_pages(&mut self, role: Role) -> Vec<DeclaredPage> {
        let (id, mut taken) = (self.interface.id.clone(), Vec::new());
        self.retain_pages(|page| {
            if page.role != role || page.interfaces.as_ref().is_some_and(|ids| !ids.contains(&id)) {
                return true;
            }
            taken.push(DeclaredPage { interfaces: page.interfaces.as_ref().map(|_| vec![id.clone()]), ..page.clone() });
            page.interfaces.as_mut().is_some_and(|ids| {
                ids.retain(|other| *other != id);
                !ids.is_empty()
            })
        });
        taken
    }

    fn retain_pages(&mut self, stays: impl FnMut(&mut DeclaredPage) -> bool) {
        let Some(pages) = self.revised.pages.as_mut().filter(|pages| !pages.is_empty()) else { return };
        pages.retain_mut(stays);
        self.revised.pages.take_if(|pages| pages.is_empty());
    }
}
