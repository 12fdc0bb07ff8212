//! Checks on the well-known files that describe a site to agents, and on the site's TLS.

use sealgrade_model::headers::Headers;
use sealgrade_model::reading::scan::file::Trait;

use super::of_members;
use crate::scan::check::{Check, Verdict};
use crate::scan::https::{self, Plain, Served};
use crate::scan::locate::{self, MCP_JSON};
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
    title: "agent.json",
    passes: "`/.well-known/agent.json` has `name`, `description`, `skills` and `endpoints`. Some of them earn half.",
    own_choice: Some("An empty member counts as missing."),
    run: |visit| members_at(visit, AGENT_JSON, &CARD_MEMBERS),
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
    title: "mcp.json",
    passes: "`/.well-known/mcp.json` has `server`, `capabilities` or `tools`.",
    own_choice: None,
    run: |visit| {
        let Some(file) = locate::object(visit, MCP_JSON)? else { return Ok(absent(MCP_JSON)) };
        Ok(Verdict::either(
            file.has_any(&[Trait::Server, Trait::Capabilities, Trait::Tools]),
            "mcp.json describes a server",
            "mcp.json has none of server, capabilities and tools",
        ))
    },
};

const A2A_CARD: Check = Check {
    id: "protocols.a2a_agent_card",
    title: "A2A agent card",
    passes: "The card at `/.well-known/agent.json` has a `version`, skills that each have a `name` and a \
             `description`, and endpoints that each have a `url` and a `type`. With no card it does not apply.",
    own_choice: None,
    run: |visit| {
        let card = locate::object(visit, AGENT_JSON)?;
        let Some(card) = card.filter(|card| card.has_any(&CARD_MEMBERS.map(|(_, member)| member))) else {
            return Ok(Verdict::not_applicable("there is no agent card"));
        };
        let wanted = [
            ("a version", Trait::Version),
            ("skills that each have a name and a description", Trait::WholeSkills),
            ("endpoints that each have a url and a type", Trait::WholeEndpoints),
        ];
        let lacking: Vec<_> = wanted.iter().filter(|(_, one)| !card.has(*one)).map(|(name, _)| *name).collect();
        Ok(Verdict::either(lacking.is_empty(), "the card is whole", format!("the card lacks {}", lacking.join("; "))))
    },
};

const TLS: Check = Check {
    id: "identity.tls",
    title: "TLS and HSTS",
    passes: "The certificate is valid, HSTS has a `max-age` of 15552000 or more, and HTTP redirects to HTTPS. A valid \
             certificate without the rest earns half.",
    own_choice: Some("A site on plain HTTP fails. A closed HTTP port does not redirect."),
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
