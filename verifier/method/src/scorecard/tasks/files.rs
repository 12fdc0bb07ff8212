//! Tasks that publish a file.

use super::Effect::{AlsoMends, AlsoStarts, Mends, MendsPart, Starts};
use super::Place::{Answer, File, Head, Robots};
use super::Task;

const JSON: &str = "application/json";
const TEXT: &str = "text/plain";

pub(super) const TASKS: &[Task] = &[
    Task {
        name: "openapi",
        title: "Describe your API in OpenAPI",
        text: "Serve an OpenAPI 3 document at `/openapi.json`, and redirect `/.well-known/openapi.json` to it. Give it \
               a contact and a security scheme, and each operation a description, schemas for its input and output, \
               and a 429 response.",
        effects: &[
            Mends("openapi"),
            Mends("capabilities"),
            Mends("schemas"),
            Mends("contact_auth_limits"),
            Mends("api.openapi_discovery"),
            Mends("well_known.openapi"),
            Mends("discovery.api"),
            MendsPart("docs", 1),
        ],
        samples: &[
            sample!(File("/openapi.json", JSON), "openapi.json"),
            sample!(Answer("`GET /.well-known/openapi.json`"), "openapi-redirect.http"),
        ],
    },
    Task {
        name: "llms-txt",
        title: "Publish llms.txt",
        text: "Serve `/llms.txt` with a `# Name` heading, a `> summary` of what the site does, and links to the pages \
               that matter most.",
        effects: &[Mends("llms_txt"), Mends("root_level.llms_txt"), Mends("discovery.llms_txt"), MendsPart("docs", 0)],
        samples: &[sample!(File("/llms.txt", TEXT), "llms.txt")],
    },
    Task {
        name: "agent-manifest",
        title: "Publish an agent manifest",
        text: "Serve a JSON object at `/.well-known/ai-agent.json`, with a `name` and a list of `capabilities` that \
               each have a `description`.",
        effects: &[Mends("agent_manifest"), AlsoMends("capabilities")],
        samples: &[sample!(File("/.well-known/ai-agent.json", JSON), "ai-agent.json")],
    },
    Task {
        name: "agent-card",
        title: "Publish an A2A agent card",
        text: "Serve your agent's card at `/.well-known/agent-card.json`, with a `name`, a `description` and a \
               `version`. Give each of its `skills` a `name` and a `description`, and each of its \
               `supportedInterfaces` a `url` and a `protocolBinding`.",
        effects: &[
            Mends("agent_card"),
            AlsoMends("capabilities"),
            Mends("well_known.agent_json"),
            Mends("protocols.a2a_agent_card"),
            AlsoStarts("protocols.a2a_agent_card"),
        ],
        samples: &[sample!(File("/.well-known/agent-card.json", JSON), "agent-card.json")],
    },
    Task {
        name: "mcp-card",
        title: "Publish an MCP server card",
        text: "Serve a card for your MCP server at `/mcp/server-card`, with a `name` and `remotes` that each have a \
               `type` and a `url`. List the card in `/.well-known/ai-catalog.json`.",
        effects: &[Mends("mcp"), Mends("well_known.mcp_json"), AlsoMends("discovery.api")],
        samples: &[
            sample!(File("/mcp/server-card", "application/mcp-server-card+json"), "server-card.json"),
            sample!(File("/.well-known/ai-catalog.json", JSON), "ai-catalog.json"),
        ],
    },
    Task {
        name: "pricing",
        title: "Publish your prices as data",
        text: "Serve `/pricing.json` with a `currency`, and each plan's `price`.",
        effects: &[Mends("pricing")],
        samples: &[sample!(File("/pricing.json", JSON), "pricing.json")],
    },
    Task {
        name: "plugin-manifest",
        title: "Publish a plugin manifest",
        text: "Serve `/.well-known/ai-plugin.json` with `name_for_human`, `name_for_model`, `description_for_model`, \
               and an `api` whose `url` is that of your OpenAPI document.",
        effects: &[Mends("well_known.ai_plugin_json")],
        samples: &[sample!(File("/.well-known/ai-plugin.json", JSON), "ai-plugin.json")],
    },
    Task {
        name: "llms-full-txt",
        title: "Publish your docs as one file",
        text: "Serve all your docs as markdown at `/llms-full.txt`: 1 KB or more, typed `text/plain` or \
               `text/markdown`.",
        effects: &[Mends("root_level.llms_full_txt")],
        samples: &[sample!(File("/llms-full.txt", TEXT), "llms-full.txt")],
    },
    Task {
        name: "sitemap",
        title: "Publish a sitemap",
        text: "List your pages in `/sitemap.xml`, and name that in a `Sitemap:` line of `/robots.txt`.",
        effects: &[Mends("discovery.sitemap"), Mends("crawl.sitemap"), Starts("crawl.sitemap")],
        samples: &[
            sample!(File("/sitemap.xml", "application/xml"), "sitemap.xml"),
            sample!(Robots, "robots-sitemap.txt"),
        ],
    },
    Task {
        name: "feed",
        title: "Publish a feed",
        text: "Serve an Atom or RSS feed of your changelog or blog, and name it in a `<link rel=\"alternate\">` on the \
               home page.",
        effects: &[Mends("crawl.feed"), Starts("crawl.feed")],
        samples: &[sample!(File("/feed.xml", "application/atom+xml"), "feed.xml"), sample!(Head, "feed-link.html")],
    },
    Task {
        name: "ai-txt",
        title: "Publish ai.txt",
        text: "Serve `/ai.txt`, saying which of the site's content AI systems may use.",
        effects: &[Mends("root_level.ai_txt"), Starts("root_level.ai_txt")],
        samples: &[sample!(File("/ai.txt", TEXT), "ai.txt")],
    },
    Task {
        name: "markdown",
        title: "Offer the home page as markdown",
        text: "Serve a markdown copy of the home page, and name it in a `<link rel=\"alternate\">`. Answering `Accept: \
               text/markdown` with the copy also works.",
        effects: &[Mends("readability.markdown")],
        samples: &[sample!(File("/index.md", "text/markdown"), "index.md"), sample!(Head, "markdown-link.html")],
    },
];
