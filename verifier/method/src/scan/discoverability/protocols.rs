//! Checks on the well-known files that describe a site to agents, and on the site's TLS.

use sealgrade_model::edition::Change;
use sealgrade_model::headers::Headers;
use sealgrade_model::reading::scan::file::{Manifest, Trait};

use super::of_members;
use crate::scan::check::{Check, CheckResult, Verdict};
use crate::scan::https::{self, Plain, Served};
use crate::scan::locate::{self, AGENT_CARD, MCP_JSON, Uncertainty};
use crate::scan::visit::{Checking, Visit};

const AGENT_JSON: &str = "/.well-known/agent.json";
const CARD_MEMBERS: [(&str, Trait); 4] = [
    ("name", Trait::Name),
    ("description", Trait::Description),
    ("skills", Trait::Skills),
    ("endpoints", Trait::Endpoints),
];
const PLUGIN_MEMBERS: [(&str, Trait); 4] = [
    ("name_for_human", Trait::NameForHuman),
    ("name_for_model", Trait::NameForModel),
    ("description_for_model", Trait::DescriptionForModel),
    ("api", Trait::Api),
];
/// 180 days, in seconds.
const LEAST_MAX_AGE: u64 = 15_552_000;

pub(super) const CHECKS: &[Check] = &[AGENT, PLUGIN, MCP, A2A_CARD, TLS];

const AGENT: Check = Check {
    id: "well_known.agent_json",
    title: "An agent card is published",
    passes: "The card at `/.well-known/agent-card.json` has `name`, `description`, `skills` and `supportedInterfaces`. Some \
             of them earn half.",
    own_choice: Some(
        "The rubric's older `/.well-known/agent.json` and `endpoints` also count, as does `url`. An empty member \
         counts as missing.",
    ),
    run: |visit| {
        if !visit.edition().has(Change::StandardPlaces) {
            return members_at(visit, AGENT_JSON, &CARD_MEMBERS);
        }
        best_of_the_cards(visit, absent(AGENT_CARD), |path, card| {
            let mut members = CARD_MEMBERS.map(|(name, one)| (name, card.has(one)));
            members[3] = ("supportedInterfaces", card.has_any(&[Trait::Interfaces, Trait::Endpoints]));
            Some(of_members(path, &members))
        })
    },
};

const PLUGIN: Check = Check {
    id: "well_known.ai_plugin_json",
    title: "ai-plugin.json",
    passes: "`/.well-known/ai-plugin.json` has `name_for_human`, `name_for_model`, `description_for_model` and `api`. \
             Some of them earn half.",
    own_choice: None,
    run: |visit| members_at(visit, "/.well-known/ai-plugin.json", &PLUGIN_MEMBERS),
};

const MCP: Check = Check {
    id: "well_known.mcp_json",
    title: "An MCP server card is published",
    passes: "There is an MCP server card, or `/.well-known/mcp.json` has `server`, `capabilities` or `tools`.",
    own_choice: Some("The rubric names only the older file. A card counts at the same paths as in `manifest`."),
    run: |visit| {
        let mut uncertainty = Uncertainty::default();
        let file = uncertainty.tolerate(locate::object(visit, MCP_JSON))?;
        if file.is_some_and(|file| file.has_any(&[Trait::Server, Trait::Capabilities, Trait::Tools, Trait::ServerCard]))
        {
            return Ok(Verdict::pass("mcp.json describes a server"));
        }
        uncertainty.qualify(match (locate::server_card(visit)?, file) {
            (Some(card), _) => Verdict::pass(format!("{} describes a server", card.url.path())),
            (None, Some(_)) => Verdict::fail("mcp.json has none of server, capabilities and tools"),
            (None, None) if visit.edition().has(Change::StandardPlaces) => Verdict::fail("there is no MCP server card"),
            (None, None) => absent(MCP_JSON),
        })
    },
};

const A2A_CARD: Check = Check {
    id: "protocols.a2a_agent_card",
    title: "The agent card is complete",
    passes: "The agent card has a `version`, a `name` and `description` for each skill, and a `url` and \
             `protocolBinding` for each of `supportedInterfaces`. Not applicable without a card.",
    own_choice: Some(
        "The rubric's `endpoints`, each with a `url` and `type`, also count, as does the card's own `url`.",
    ),
    run: |visit| {
        let interfaces = match visit.edition().has(Change::StandardPlaces) {
            true => "supportedInterfaces that each have a url and a protocolBinding",
            false => "endpoints that each have a url and a type",
        };
        best_of_the_cards(visit, Verdict::not_applicable("there is no agent card"), |_, card| {
            let wanted = [
                ("a version", card.has(Trait::Version)),
                ("skills that each have a name and a description", card.has(Trait::WholeSkills)),
                (interfaces, card.has_any(&[Trait::WholeInterfaces, Trait::WholeEndpoints])),
            ];
            let lacking: Vec<_> = wanted.iter().filter(|(_, has)| !has).map(|(name, _)| *name).collect();
            let verdict = Verdict::either(
                lacking.is_empty(),
                "the card is whole",
                format!("the card lacks {}", lacking.join("; ")),
            );
            card.has_any(&CARD_MEMBERS.map(|(_, member)| member)).then_some(verdict)
        })
    },
};

const TLS: Check = Check {
    id: "identity.tls",
    title: "TLS and HSTS",
    passes: "The certificate is valid, HSTS has a `max-age` of 15552000 or more, and HTTP redirects to HTTPS. A valid \
             certificate alone earns half.",
    own_choice: Some("Plain HTTP fails. A closed HTTP port counts as no redirect."),
    run: |visit| {
        let home = match https::served(visit)? {
            Served::Securely(home) => home,
            Served::Not(why) => return Ok(Verdict::fail(why)),
        };
        // RFC 6797, section 8.1: only the first such header counts.
        Ok(match max_age(&home.response.headers) {
            None => Verdict::half("the certificate is valid, and there is no HSTS"),
            Some(age) if age < LEAST_MAX_AGE => Verdict::half(format!("the HSTS max-age is only {age}")),
            Some(_) => match https::plain(visit)? {
                Plain::Redirects => Verdict::pass("a valid certificate and HSTS, and HTTP redirects to HTTPS"),
                other => Verdict::half(other.says()),
            },
        })
    },
};

/// The better verdict on the cards at A2A's current path and at its older one, which is all that edition 1 knew.
fn best_of_the_cards(
    visit: &mut Visit,
    if_none: Verdict,
    judge: impl Fn(&str, &Manifest) -> Option<Verdict>,
) -> Checking<Verdict> {
    let paths = if visit.edition().has(Change::StandardPlaces) { &[AGENT_CARD, AGENT_JSON][..] } else { &[AGENT_JSON] };
    let (mut uncertainty, mut best) = (Uncertainty::default(), None::<Verdict>);
    for path in paths {
        match uncertainty.tolerate(locate::object(visit, path))?.and_then(|card| judge(path, card)) {
            Some(verdict) if verdict.result == CheckResult::Pass => return Ok(verdict),
            Some(verdict) if best.as_ref().is_none_or(|best| verdict.credit.earned > best.credit.earned) => {
                best = Some(verdict)
            }
            _ => {}
        }
    }
    uncertainty.qualify(best.unwrap_or(if_none))
}

fn members_at(visit: &mut Visit, path: &str, members: &[(&str, Trait); 4]) -> Checking<Verdict> {
    let file = locate::object(visit, path)?;
    Ok(file.map_or_else(|| absent(path), |file| of_members(path, &members.map(|(name, one)| (name, file.has(one))))))
}

fn absent(path: &str) -> Verdict {
    Verdict::fail(format!("there is no JSON object at {path}"))
}

fn max_age(headers: &Headers) -> Option<u64> {
    headers.hsts_max_age().map(|digits| digits.parse().unwrap_or(u64::MAX))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn max_age_is_read_in_any_case_place_and_quoting() {
        let cases = [
            ("max-age=15552000", Some(15_552_000)),
            ("includeSubDomains; Max-Age = \"60\" ; preload", Some(60)),
            ("max-age=99999999999999999999999", Some(u64::MAX)),
            ("max-age=-1", None),
            ("max-age=", None),
            ("s-max-age=5", None),
        ];
        for (policy, age) in cases {
            let headers = Headers::allowed_in(&[("strict-transport-security".into(), policy.into())], true);
            assert_eq!(max_age(&headers), age, "{policy}");
        }
    }
}
