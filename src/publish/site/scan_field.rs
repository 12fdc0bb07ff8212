//! The one field with which anyone has a site scanned. It is a plain form, and needs no script.

use maud::{Markup, html};

use super::Site;

/// Where the form posts, from the site's root.
pub const ROUTE: &str = "scan";

/// `root` leads from the page to the site's root. `typed` is what the field holds at first.
pub fn form(root: &str, typed: &str) -> Markup {
    html! {
        form.controls.scan method="post" action={ (root) (ROUTE) } aria-label="Scan a site" {
            label.search {
                span { "Scan any site, and get a report to share" }
                input type="text" name="url" value=(typed) inputmode="url" placeholder="acme.example" required
                    autocapitalize="none" spellcheck="false";
            }
            button.primary { "Scan" }
        }
    }
}

/// The form, on a page at the site's root, if the operator offers scans.
pub(super) fn if_offered(site: &Site) -> Markup {
    html! { @if site.statement.public_scans { (form("", "")) } }
}
