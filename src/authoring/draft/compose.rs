//! Writes the draft. A guess could change the letter, so each is commented out, and passes the lints once its `#` is
//! removed.

use anyhow::{Result, ensure};
use sealgrade_log::text::{clip, printable};
use sealgrade_model::guard::Network;
use sealgrade_model::http::Method;
use sealgrade_model::listing::{
    Declared, DeclaredInterface, DeclaredNoCard, DeclaredOperations, DeclaredPage, Kind, NoCardReason, Role, Scorecard,
    Slug,
};
use url::Url;

use super::links::LinkKind;
use super::operations::Offered;
use super::survey::{Survey, home, is_on};
use super::{Choice, comment, lints};
use crate::input::lint;
use crate::input::listing_file::{self, ToToml};

const ALLOW: &str = "if sending it does no harm, draft it again with --allow-write";
const KEYS: [&str; 7] = ["keys", "apikeys", "apikey", "tokens", "apitokens", "accesstokens", "accesskeys"];
const SIGN_UP: [&str; 6] = ["signup", "signups", "register", "registration", "agentsignup", "botsignup"];
const TOP_UP: [&str; 5] = ["topup", "topups", "credits", "accountcredit", "recharge"];

/// Returns the listing's text, and warnings for the user. Unless `allows_write` is set, a probe of the listing never
/// sends a request that the vendor's documents show to be a write that needs no key.
pub fn compose(
    survey: &Survey,
    choice: &Choice,
    network: Network,
    allows_write: bool,
) -> Result<(String, Vec<String>)> {
    let mut warnings = Vec::new();
    let (interface, title, vendors_url) = match choice {
        Choice::Tool { server, tool, is_listed } => {
            warnings
                .extend((!is_listed).then(|| "the server did not list its tools, so check the tool's name".to_owned()));
            if *is_listed && !tool.requires_arguments && tool.writes != Some(false) {
                let risk =
                    "the server lists this tool with no key, it needs no arguments, and each probe really calls it";
                ensure!(
                    tool.writes.is_none() || allows_write,
                    "{risk}, though the server says that it writes: {ALLOW}"
                );
                warnings.push(format!("{risk}: check that it creates nothing"));
            }
            let (url, tool) = (Some(server.to_string()), Some(tool.name.clone()));
            (
                DeclaredInterface { url, tool, ..DeclaredInterface::new(Kind::Mcp, survey.start.to_string()) },
                None,
                server,
            )
        }
        Choice::Operation { document, title, offered } => {
            let server = offered.server.as_ref().filter(|server| network.check_url(server).is_ok());
            (
                interface_of(document, offered, network, allows_write, &mut warnings),
                title.clone(),
                server.unwrap_or(document),
            )
        }
    };
    let (domain, site) = home(if survey.is_site { &survey.start } else { vendors_url });
    let site = if survey.is_site { survey.start.origin() } else { site.origin() };
    let made = Declared {
        documents: None,
        domains: vec![domain.clone()],
        interfaces: Some(vec![interface]),
        job: choice.summary().unwrap_or_else(|| printable(clip(&choice.name(), 100)).into_owned()),
        job_key: None,
        public_ids: None,
        scorecards: None,
        no_card: None,
        pages: None,
        product: None,
        site: Some(site.ascii_serialization()),
        slug: Slug::from_text(&domain),
        vendor: title.unwrap_or(domain),
    };
    let made = listing_file::with_public_ids(made);
    let linted = lint::lint("the draft", made.to_toml().as_bytes(), network);
    if let Some(error) = linted.diagnostics.into_iter().find(|one| one.is_error()) {
        return Err(error.into());
    }
    let listing = linted.declared.unwrap_or(made);

    let plain = listing.to_toml();
    let (head, interface) = plain.split_once("\n[[interfaces]]\n").unwrap_or((&plain, ""));
    let suggest = |why: &str, change: &dyn Fn(&mut Declared)| suggestion(&listing, network, why, change);
    let link = |wanted: LinkKind| {
        let found = survey.links.iter().find(|(lead, url)| *lead == wanted && is_on(&listing.domains, url));
        found.map(|(_, url)| url.to_string())
    };

    let mut text =
        comment("A draft from the vendor's documents. Check each value, above all `slug`, `vendor` and `job`.");
    text += &comment("A commented field is a guess: open its page, and uncomment it if it is true.");
    // What the vendor's documents show is public. What was typed may be the user's own key.
    if listing.public_ids.iter().flatten().any(|id| survey.start.as_str().contains(id)) {
        warnings.push("part of the URL looks like a token: if it is not a secret, uncomment `public_ids`".into());
        text += &head.replace("\npublic_ids =", "\n# public_ids =");
    } else {
        text += head;
    }
    text += &suggest(
        "To compare it with other vendors, give it the key that their listings use for this job:",
        &|listing| {
            listing.job_key = Some(Slug::from_text(&listing.job).to_string());
        },
    );
    text += &suggest("To rate the whole site too:", &|listing| {
        listing.scorecards = Some(vec![Scorecard::Discoverability, Scorecard::Site]);
    });
    if let Some(source) = link(LinkKind::Pricing) {
        text +=
            &suggest("If this page shows that the job needs no payment card (`free`, or `per_call`):", &|listing| {
                listing.no_card = Some(DeclaredNoCard { reason: NoCardReason::Free, source: source.clone() });
            });
    }
    text += "\n";
    text += &comment("`source` should be the vendor's page that states this interface.");
    text.extend(warnings.iter().map(|warning| comment(&format!("Review: {warning}."))));
    text += "[[interfaces]]\n";
    text += interface;
    if let Some(operations) = account_operations(survey, choice) {
        text += &suggest(
            "By their paths, these open or fund an account, or manage keys. They are never sent.",
            &|listing| {
                listing.interfaces.iter_mut().flatten().for_each(|one| one.operations = Some(operations.clone()));
            },
        );
    }
    let pages = [
        (Role::Signup, link(LinkKind::Signup), "If a person opens an account here:"),
        (
            Role::Checkout,
            link(LinkKind::Billing).or_else(|| link(LinkKind::Pricing)),
            "Instead of `no_card`, if a person enters a payment card here:",
        ),
    ];
    for (role, url, why) in pages {
        text += "\n";
        text += &match url {
            Some(url) => suggest(why, &|listing| {
                listing.pages = Some(vec![DeclaredPage { interfaces: None, role, url: url.clone() }]);
            }),
            None => comment(&format!("No `{role}` page was found. If there is one, add it under [[pages]].")),
        };
    }
    Ok((text, warnings))
}

/// Makes an `http` interface if a probe may send the request, and otherwise a `spec` interface.
fn interface_of(
    document: &Url,
    offered: &Offered,
    network: Network,
    allows_write: bool,
    warnings: &mut Vec<String>,
) -> DeclaredInterface {
    let spec = DeclaredInterface {
        method: Some(offered.method),
        openapi: Some(document.to_string()),
        path: Some(offered.path.clone()),
        ..DeclaredInterface::new(Kind::Spec, document.to_string())
    };
    let http = offered.server.as_ref().map(|server| DeclaredInterface {
        kind: Kind::Http,
        path: None,
        url: Some(format!("{}{}", server.as_str().trim_end_matches('/'), offered.path)),
        content_type: offered
            .media_type
            .clone()
            .filter(|name| offered.method != Method::Get && name != "application/json"),
        ..spec.clone()
    });
    let can_be_sent = |http: &DeclaredInterface| {
        let around = listing_file::for_url(&document.origin().ascii_serialization(), None, None);
        lints(&listing_file::with_public_ids(Declared { interfaces: Some(vec![http.clone()]), ..around }), network)
    };
    let Some(http) = http.filter(can_be_sent) else {
        let why =
            if offered.method == Method::Delete { "sends no DELETE" } else { "has no single address to send it to" };
        warnings.push(format!("a probe {why}, so this is a `spec`, which is only looked up"));
        return spec;
    };
    if offered.method != Method::Get && !offered.is_guarded {
        if !allows_write {
            let why = format!("the document asks for no key for this {}", offered.method);
            warnings.push(format!("{why}, so this is a `spec`, which is only looked up: {ALLOW}"));
            return spec;
        }
        let risk = "the document asks for no key here, and a probe really sends this request";
        warnings.push(format!("{risk}: if it would create something, make it a `spec`"));
    }
    http
}

fn account_operations(survey: &Survey, chosen: &Choice) -> Option<DeclaredOperations> {
    let Choice::Operation { document: own, .. } = chosen else { return None };
    let find = |method: Method, names: &[&str]| {
        let is_named = |path: &str| {
            let last = path.rsplit('/').find(|segment| !segment.is_empty() && !segment.starts_with('{'));
            last.is_some_and(|last| {
                names.contains(&&*last.trim_end_matches(".json").replace(['-', '_'], "").to_lowercase())
            })
        };
        let found = survey.choices.iter().filter(|choice| {
            matches!(choice, Choice::Operation { document, offered, .. }
                if document == own && offered.method == method && is_named(&offered.path))
        });
        found.map(Choice::name).min_by_key(String::len)
    };
    let operations = DeclaredOperations {
        create_key: find(Method::Post, &KEYS),
        revoke_key: find(Method::Delete, &KEYS),
        signup: find(Method::Post, &SIGN_UP),
        top_up: find(Method::Post, &TOP_UP),
    };
    Some(operations).filter(|operations| *operations != DeclaredOperations::default())
}

/// The lines that a change would add, as comments; nothing if it would not lint, as when a link holds a credential.
fn suggestion(listing: &Declared, network: Network, why: &str, change: &dyn Fn(&mut Declared)) -> String {
    let mut changed = listing.clone();
    change(&mut changed);
    if !lints(&changed, network) {
        return String::new();
    }
    let (before, after) = (listing.to_toml(), changed.to_toml());
    let mut kept = before.lines().peekable();
    let added = after.lines().filter(|line| kept.next_if_eq(line).is_none() && !line.is_empty());
    std::iter::once(why).chain(added).map(comment).collect()
}
