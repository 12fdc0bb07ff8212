//! Tasks for the server, the firewall and robots.txt.

use super::Effect::{Mends, Uncovers, UncoversWith};
use super::Place::{Answer, Head, Other, Robots};
use super::Task;

/// The checks of `discoverability` that ask the site itself.
const ON_THE_SITE: &[&str] = &[
    "well_known.",
    "protocols.a2a",
    "api.",
    "docs.",
    "onboarding.",
    "crawl.",
    "root_level.",
    "html_meta.",
    "anti_bot.",
];

pub(super) const TASKS: &[Task] = &[
    Task {
        name: "https",
        title: "Serve the site over HTTPS",
        text: "Use a current certificate for the site's name, with its whole chain. Redirect every `http://` request \
               to `https://`, and send `Strict-Transport-Security` with a `max-age` of a year.",
        effects: &[
            Mends("https"),
            Mends("identity.tls"),
            Mends("access.https"),
            // A bad certificate leaves the home page unanswered, and all else with it. Lacking HSTS hides nothing.
            UncoversWith("anti_bot.cloudflare_interstitial", ON_THE_SITE),
        ],
        samples: &[
            sample!(Answer("a request over plain HTTP, with the same path"), "https-redirect.http"),
            sample!(Other("A header of every answer over HTTPS"), "hsts.http"),
        ],
    },
    Task {
        name: "admit-bots",
        title: "Let bots read public pages",
        text: "Answer a bot's request for the home page with the page itself. Exempt public pages from your CDN's or \
               firewall's challenge, and keep that for sign-in and checkout.",
        effects: &[
            Mends("access.home_page"),
            Mends("anti_bot.cloudflare_interstitial"),
            Uncovers(ON_THE_SITE),
            Uncovers(&["identity.tls", "access.", "readability.", "discovery.", "facts.", "action."]),
        ],
        samples: &[sample!(Other("The first rule of your CDN or firewall"), "firewall.txt")],
    },
    Task {
        name: "same-page",
        title: "Serve every client the same page",
        text: "Serve the same home page whatever the `User-Agent`, even to `curl`. Take out any rule of your server or \
               firewall that tells clients apart by it.",
        effects: &[Mends("anti_bot.user_agent_sniffing")],
        samples: &[sample!(Other("A test, in a shell"), "same-page.sh")],
    },
    Task {
        name: "robots-agents",
        title: "Allow agents in robots.txt",
        text: "In `/robots.txt`, give `Allow: /` to the agents that fetch a page for a person, and to the crawlers of \
               AI search. Crawlers that gather text for training can stay blocked.",
        effects: &[Mends("access.user_agents"), Mends("access.search_crawlers")],
        samples: &[sample!(Robots, "robots-agents.txt")],
    },
    Task {
        name: "robots-crawlers",
        title: "Allow AI crawlers in robots.txt",
        text: "In `/robots.txt`, give `Allow: /` to the major AI crawlers. That lets them gather your pages for \
               training as well as for search.",
        effects: &[Mends("crawl.robots_txt")],
        samples: &[sample!(Robots, "robots-crawlers.txt")],
    },
    Task {
        name: "indexable",
        title: "Let the home page be indexed",
        text: "Take `noindex`, `none`, `nosnippet` and `max-snippet:0` out of the home page's robots `meta` element \
               and its `X-Robots-Tag` header.",
        effects: &[Mends("access.indexable")],
        samples: &[sample!(Head, "indexable.html")],
    },
    Task {
        name: "not-found",
        title: "Send real 404s",
        text: "Answer a path that does not exist with status 404, not with the home page, a redirect or an app shell. \
               Where the request has `Accept: application/json`, send the error as JSON.",
        // While every path gives one app shell, nobody can tell whether there are docs.
        effects: &[Mends("access.real_404"), Mends("api.json_error_body"), Uncovers(&["docs.platform"])],
        samples: &[
            sample!(Answer("a missing path"), "not-found.http"),
            sample!(Answer("a missing path that is asked for as JSON"), "not-found-json.http"),
        ],
    },
    Task {
        name: "introspection",
        title: "Allow GraphQL introspection",
        text: "Let your public GraphQL endpoint answer introspection queries that come with no credentials.",
        effects: &[Mends("api.graphql_introspection")],
        samples: &[sample!(Answer("the query `{__schema{queryType{name}}}`"), "introspection.http")],
    },
];
