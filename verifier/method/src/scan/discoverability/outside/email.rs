//! Whether the site's mail can be authenticated: SPF (RFC 7208), DMARC (RFC 7489) and DKIM (RFC 6376), from TXT records.

use sealgrade_model::edition::Change;

use super::edition1;
use super::search::owner;
use crate::scan::visit::{Checking, Visit, first_of};
use crate::scan::{Check, Verdict};

/// Tests whether a name's TXT records include a valid one for the standard.
type Holds = fn(&[String]) -> bool;

const DKIM: &str = "DKIM";
const STANDARDS: [(&str, &[&str], Holds); 3] = [
    ("SPF", &[""], has_spf),
    ("DMARC", &["_dmarc."], has_dmarc),
    (DKIM, &["default._domainkey.", "google._domainkey.", "s1._domainkey.", "selector1._domainkey."], has_dkim),
];

pub(super) const AUTHENTICATION: Check = Check {
    id: "identity.email_auth",
    title: "Authenticated email",
    passes: "The domain has SPF, DMARC, and a DKIM key at the selector `default`, `google`, `s1` or `selector1`. Some \
             of the three earn half.",
    own_choice: Some(
        "Records may be at the registrable domain or the site's host. Duplicate SPF or DMARC records and revoked keys \
         count as missing. If only DKIM is missing, it is unmeasured, since DNS cannot list selectors.",
    ),
    run: authentication,
};

fn authentication(visit: &mut Visit) -> Checking<Verdict> {
    let owner = owner(visit)?;
    let domains = if owner.host == owner.domain { &[owner.domain][..] } else { &[owner.domain, owner.host] };
    let found = STANDARDS.map(|(standard, labels, holds)| {
        let names = domains.iter().flat_map(|domain| labels.iter().map(move |labels| format!("{labels}{domain}")));
        first_of(names.map(|name| Ok(holds(visit.texts(&name)?).then_some(()))))
            .map(|found| (standard, found.is_some()))
    });
    let (mut present, mut absent) = (Vec::new(), Vec::new());
    for standard in found {
        let (standard, is_there) = standard?;
        if is_there { &mut present } else { &mut absent }.push(standard);
    }
    Ok(match absent.is_empty() {
        true => Verdict::pass(format!("{} has SPF, DMARC and DKIM", owner.domain)),
        false if visit.edition().has(Change::OutsideServices) => shortfall(owner.domain, &present, &absent),
        false => edition1::email(owner.domain, &present, &absent),
    })
}

/// SPF and DMARC have one place each, so they can be shown absent. A DKIM key may be at any selector.
fn shortfall(domain: &str, present: &[&str], not_found: &[&str]) -> Verdict {
    let absent: Vec<_> = not_found.iter().copied().filter(|standard| *standard != DKIM).collect();
    let (has, lacks) = (present.join(" and "), absent.join(" or "));
    let dkim = match not_found.contains(&DKIM) {
        true => "; no DKIM key is at the four usual selectors, and DNS cannot list the others",
        false => "",
    };
    match (present.is_empty(), absent.is_empty()) {
        (_, true) => Verdict::unmeasured(format!("{domain} has {has}{dkim}")),
        (true, _) => Verdict::fail(format!("{domain} has no valid {lacks} record{dkim}")),
        _ => Verdict::half(format!("{domain} has {has}, but no valid {lacks} record{dkim}")),
    }
}

fn has_spf(records: &[String]) -> bool {
    let is_spf = |record: &&String| record.split(' ').next().is_some_and(|first| first.eq_ignore_ascii_case("v=spf1"));
    records.iter().filter(is_spf).count() == 1
}

fn has_dmarc(records: &[String]) -> bool {
    let is_version = |(name, value): (&str, &str)| name.eq_ignore_ascii_case("v") && value == "DMARC1";
    records.iter().filter(|record| tags(record).next().is_some_and(is_version)).count() == 1
}

/// A DKIM record may omit `v=`. But if it has another version, it is some other record, as a DNS wildcard may return.
fn has_dkim(records: &[String]) -> bool {
    records.iter().any(|record| {
        tags(record).all(|(name, value)| name != "v" || value == "DKIM1")
            && tags(record).any(|(name, key)| name == "p" && !key.is_empty())
    })
}

fn tags(record: &str) -> impl Iterator<Item = (&str, &str)> {
    record.split(';').filter_map(|tag| tag.split_once('=')).map(|(name, value)| (name.trim(), value.trim()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scan::CheckResult;

    #[test]
    fn only_spf_and_dmarc_are_ever_said_to_be_absent() {
        let cases: &[(&[&str], &[&str], CheckResult, &str)] = &[
            (&["SPF", "DMARC"], &[DKIM], CheckResult::Unmeasured, "a.example has SPF and DMARC; no DKIM key is at"),
            (&["SPF"], &["DMARC", DKIM], CheckResult::Partial, "a.example has SPF, but no valid DMARC record; no"),
            (&[DKIM], &["SPF", "DMARC"], CheckResult::Partial, "a.example has DKIM, but no valid SPF or DMARC record"),
            (&[], &["SPF", "DMARC", DKIM], CheckResult::Fail, "a.example has no valid SPF or DMARC record; no"),
        ];
        for (present, not_found, result, says) in cases {
            let verdict = shortfall("a.example", present, not_found);
            assert!(verdict.result == *result && verdict.says.starts_with(says), "{verdict:?}");
        }
    }

    #[test]
    fn a_record_counts_as_a_receiver_would_take_it() {
        let cases: &[(Holds, &[&str], bool)] = &[
            (has_spf, &["site-verification=1", "V=SPF1 -all"], true),
            (has_spf, &["v=spf1"], true),
            (has_spf, &["v=spf10 -all", "see v=spf1"], false),
            (has_spf, &["v=spf1 -all", "v=spf1 mx"], false),
            (has_dmarc, &["v = DMARC1 ; p=none", "v=spf1 -all"], true),
            (has_dmarc, &["p=none; v=DMARC1"], false),
            (has_dmarc, &["v=DMARC1; p=none", "v=DMARC1; p=reject"], false),
            (has_dkim, &["v=DKIM1; k=rsa; p=MIGf=="], true),
            (has_dkim, &["k=rsa; t=s; p=MIGf"], true),
            (has_dkim, &["v=DKIM1; p= "], false),
            (has_dkim, &["v=DMARC1; p=reject", "v=spf1 -all"], false),
        ];
        for (holds, records, valid) in cases {
            assert_eq!(holds(&records.iter().map(ToString::to_string).collect::<Vec<_>>()), *valid, "{records:?}");
        }
    }
}
