//! The `manifest` scorecard: what a site declares about itself in files. A check's parts share its points evenly.

use sealgrade_model::edition::Change;
use sealgrade_model::reading::openapi::{Extent, Summary};
use sealgrade_model::reading::scan::file::{Manifest, Pricing, Trait};

use super::check::{Check, CheckResult, Part, Verdict};
use super::https::{self, Plain, Served};
use super::locate::{self, AGENT_CARD as CARD, Uncertainty};
use super::visit::{Checking, Visit};

const MANIFEST: &str = "/.well-known/ai-agent.json";

pub(super) const CHECKS: &[&[Check]] = &[&[
    HTTPS,
    LLMS_TXT,
    AGENT_MANIFEST,
    AGENT_CARD,
    MCP,
    OPENAPI,
    CAPABILITIES,
    SCHEMAS,
    PRICING,
    CONTACT_AUTH_LIMITS,
]];

const HTTPS: Check = Check {
    id: "https",
    title: "HTTPS",
    passes: "Two parts: the site is served over HTTPS with a valid certificate; `http://` redirects to it.",
    own_choice: Some(
        "A bad certificate fails both parts. A closed HTTP port, or a first hop to HTTP, fails the second.",
    ),
    run: |visit| {
        let (is_secure, redirects, says) = match https::served(visit)? {
            Served::Not(why) => (false, false, why),
            Served::Securely(_) => {
                https::plain(visit).map(|plain| (true, plain == Plain::Redirects, plain.says().into()))?
            }
        };
        let parts = vec![Part::even("served over HTTPS", is_secure), Part::even("HTTP redirects to it", redirects)];
        Ok(Verdict::of_parts(parts, says))
    },
};

const LLMS_TXT: Check = Check {
    id: "llms_txt",
    title: "llms.txt",
    passes: "Three parts: `/llms.txt` is a text file; it describes the site; it holds links.",
    own_choice: Some("A quoted summary or a line of prose is a description. Bare URLs and relative links count."),
    run: |visit| {
        let found =
            visit.first_file(["/llms.txt"], |seen| Some((seen.content.file.as_ref()?.text?, Uncertainty::of(seen))))?;
        let exists = found.is_some();
        let (text, uncertainty) = found.unwrap_or_default();
        uncertainty.qualify(of_file(
            "/llms.txt",
            exists,
            &[("a description", text.describes), ("links", text.has_links)],
        ))
    },
};

const AGENT_MANIFEST: Check = Check {
    id: "agent_manifest",
    title: "Agent manifest",
    passes: "Three parts: `/.well-known/ai-agent.json` is a JSON object; it has a `name`; it has `capabilities`.",
    own_choice: Some("An empty member counts as missing."),
    run: |visit| {
        let manifest = locate::object(visit, MANIFEST)?;
        let parts =
            [("a name", has(manifest, &[Trait::Name])), ("capabilities", has(manifest, &[Trait::Capabilities]))];
        Ok(of_file(MANIFEST, manifest.is_some(), &parts))
    },
};

const AGENT_CARD: Check = Check {
    id: "agent_card",
    title: "Agent card",
    passes: "Three parts: `/.well-known/agent-card.json` has a `name`; a URL; `skills` or `capabilities`.",
    own_choice: Some("The URL may be in `url`, `supportedInterfaces` or `endpoints`."),
    run: |visit| {
        let card = locate::object(visit, CARD)?;
        let verdict = of_parts(
            CARD,
            &[
                ("a name", has(card, &[Trait::Name])),
                ("a URL", has(card, &[Trait::Address])),
                ("skills or capabilities", has(card, &[Trait::Skills, Trait::Capabilities])),
            ],
        );
        Ok(or_absent(verdict, card.is_some(), CARD))
    },
};

const MCP: Check = Check {
    id: "mcp",
    title: "MCP server",
    passes: "Two parts: an MCP server card, or resource metadata for an MCP server, exists; it points at a server.",
    own_choice: Some(
        "A card counts at `/.well-known/mcp.json`, `/.well-known/mcp/server-card.json` or `/mcp/server-card`, or \
         through `/.well-known/ai-catalog.json`. Resource metadata counts at `/.well-known/oauth-protected-resource` \
         if it mentions MCP, or with `/mcp` appended. The server is not called.",
    ),
    run: |visit| {
        let found = locate::mcp(visit)?;
        let sought = match visit.edition().has(Change::StandardPlaces) {
            true => "MCP server card, nor resource metadata for MCP",
            false => "mcp.json, nor resource metadata for MCP",
        };
        let name = found.as_ref().map_or(sought, |found| found.url.path());
        let points = found.as_ref().is_some_and(|found| found.holds);
        Ok(of_file(name, found.is_some(), &[("a server's address", points)]))
    },
};

const OPENAPI: Check = Check {
    id: "openapi",
    title: "OpenAPI",
    passes: "Two parts: a document is at `/openapi.json` or `/swagger.json`, or linked from the home page; it is valid \
             and has operations.",
    own_choice: Some(
        "Valid means that it parses, states OpenAPI 3 or Swagger 2, and has `info`. It also counts at `/openapi.yaml`, and \
         as JSON or YAML under `/.well-known`.",
    ),
    run: |visit| {
        let found = locate::openapi(visit)?;
        let name = found.as_ref().map_or("OpenAPI document at a usual path or a link", |found| found.url.path());
        let mut uncertainty = Uncertainty::default();
        let api = as_far_as_read(found.as_ref().map(|found| found.holds), &mut uncertainty);
        uncertainty.qualify(of_file(
            name,
            found.is_some(),
            &[("a valid form with operations", api.info && api.operations > 0)],
        ))
    },
};

const CAPABILITIES: Check = Check {
    id: "capabilities",
    title: "Capabilities",
    passes: "Two parts: the manifest, the card or OpenAPI names capabilities; they have descriptions.",
    own_choice: Some("Describing more than half of one list is enough."),
    run: |visit| {
        let Sources { manifest, card, api, uncertainty } = Sources::read(visit, true)?;
        let are_named = has(manifest, &Trait::OFFERS) || has(card, &Trait::OFFERS) || api.operations > 0;
        let are_described =
            has(manifest, &[Trait::Described]) || has(card, &[Trait::Described]) || api.described > api.operations / 2;
        uncertainty.qualify(of_parts(
            "the site",
            &[("named capabilities", are_named), ("descriptions of them", are_described)],
        ))
    },
};

const SCHEMAS: Check = Check {
    id: "schemas",
    title: "Schemas",
    passes: "Two parts: OpenAPI or a skill has input schemas; one of them has output schemas.",
    own_choice: Some("One operation or skill is enough. An empty schema does not count."),
    run: |visit| {
        let Sources { manifest, card, api, uncertainty } = Sources::read(visit, true)?;
        let a_skill_has = |schema| has(manifest, &[schema]) || has(card, &[schema]);
        uncertainty.qualify(of_parts(
            "the site",
            &[
                ("input schemas", api.input_schemas || a_skill_has(Trait::InputSchema)),
                ("output schemas", api.output_schemas || a_skill_has(Trait::OutputSchema)),
            ],
        ))
    },
};

const PRICING: Check = Check {
    id: "pricing",
    title: "Pricing",
    passes: "Two parts: there is a `pricing` object in the manifest, or one at `/pricing.json`; it has a currency and \
             amounts.",
    own_choice: Some("Any structure counts, and `$5` states both."),
    run: |visit| {
        let is_whole = |prices: Option<Pricing>| prices.is_some_and(|prices| prices.currency && prices.amounts);
        let mut uncertainty = Uncertainty::default();
        let mut prices = uncertainty.tolerate(locate::object(visit, MANIFEST))?.and_then(|manifest| manifest.pricing);
        if !is_whole(prices) {
            let own = uncertainty.tolerate(locate::first(visit, ["/pricing.json"], |file| file.prices))?;
            prices = own.map(|found| found.holds).or(prices);
        }
        let parts = [("a pricing object", prices.is_some()), ("a currency and amounts", is_whole(prices))];
        uncertainty.qualify(of_parts("the site", &parts))
    },
};

const CONTACT_AUTH_LIMITS: Check = Check {
    id: "contact_auth_limits",
    title: "Contact, authentication and limits",
    passes: "Three parts: the manifest or OpenAPI declares a contact; authentication; rate limits.",
    own_choice: Some(
        "Stating that no authentication is needed counts. In OpenAPI, a rate-limit extension or header, or a 429 \
         response, counts as limits.",
    ),
    run: |visit| {
        let Sources { manifest, api, uncertainty, .. } = Sources::read(visit, false)?;
        uncertainty.qualify(of_parts(
            "the site",
            &[
                ("a declared contact", api.contact || has(manifest, &[Trait::Contact])),
                ("declared authentication", api.authentication || has(manifest, &[Trait::Authentication])),
                ("declared rate limits", api.rate_limits || has(manifest, &[Trait::RateLimits])),
            ],
        ))
    },
};

/// The files that may each declare the same thing.
struct Sources<'a> {
    manifest: Option<&'a Manifest>,
    card: Option<&'a Manifest>,
    api: Summary,
    uncertainty: Uncertainty,
}

impl<'a> Sources<'a> {
    fn read(visit: &mut Visit<'_, 'a>, with_card: bool) -> Checking<Self> {
        let card = if with_card { locate::object(visit, CARD) } else { Ok(None) };
        let (manifest, api) = (locate::object(visit, MANIFEST), locate::openapi(visit));
        let mut uncertainty = Uncertainty::default();
        let api = as_far_as_read(uncertainty.tolerate(api)?.map(|found| found.holds), &mut uncertainty);
        Ok(Self { manifest: uncertainty.tolerate(manifest)?, card: uncertainty.tolerate(card)?, api, uncertainty })
    }
}

fn as_far_as_read(api: Option<Summary>, uncertainty: &mut Uncertainty) -> Summary {
    let api = api.unwrap_or_default();
    if api.extent == Extent::Part {
        uncertainty.note_reason("some of the OpenAPI document lies past a scan's limits, or in other files");
    }
    api
}

fn has(manifest: Option<&Manifest>, any: &[Trait]) -> bool {
    manifest.is_some_and(|manifest| manifest.has_any(any))
}

/// A verdict on a file. The first part is that the file exists, and `parts` follow.
fn of_file(name: &str, exists: bool, parts: &[(&'static str, bool)]) -> Verdict {
    let mut verdict = of_parts(name, parts);
    verdict.parts.insert(0, Part::even("the file", exists));
    or_absent(Verdict::of_parts(verdict.parts, verdict.says), exists, name)
}

fn or_absent(verdict: Verdict, exists: bool, name: &str) -> Verdict {
    if exists { verdict } else { Verdict::of_parts(verdict.parts, format!("there is no {name}")) }
}

fn of_parts(subject: &str, parts: &[(&'static str, bool)]) -> Verdict {
    let parts: Vec<_> = parts.iter().map(|(name, holds)| Part::even(name, *holds)).collect();
    let named = |result| parts.iter().filter(|part| part.result == result).map(|part| &*part.name).collect::<Vec<_>>();
    let says = match named(CheckResult::Fail) {
        lacking if lacking.is_empty() => format!("{subject} has {}", named(CheckResult::Pass).join("; ")),
        lacking => format!("{subject} lacks {}", lacking.join("; ")),
    };
    Verdict::of_parts(parts, says)
}
