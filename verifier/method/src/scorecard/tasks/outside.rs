//! Tasks that are done away from the site: in DNS, in registries, and where other people write.

use super::Effect::{Helps, Mends};
use super::Place::{Other, Robots};
use super::Task;

pub(super) const TASKS: &[Task] = &[
    Task {
        name: "email-auth",
        title: "Authenticate your email",
        text: "Publish one `v=spf1` TXT record at the domain, one `v=DMARC1` record at `_dmarc`, and a DKIM key at the \
               selector `default`, `google`, `s1` or `selector1`.",
        effects: &[Mends("identity.email_auth")],
        samples: &[sample!(Other("In your domain's DNS zone"), "email.zone")],
    },
    Task {
        name: "mcp-directory",
        title: "List your MCP server",
        text: "Publish your MCP server to the official MCP Registry, and list it on Smithery, PulseMCP or Glama, with \
               your domain as its website.",
        effects: &[Mends("protocols.mcp_registry_presence")],
        samples: &[sample!(Other("In `server.json`, for `mcp-publisher publish`"), "server.json")],
    },
    Task {
        name: "repository",
        title: "Publish a repository",
        text: "Publish an SDK or examples on GitHub, in a repository whose name holds your domain's first label, with \
               your domain as its website.",
        effects: &[Mends("registries.github_repo")],
        samples: &[sample!(Other("In a shell"), "repository.sh")],
    },
    Task {
        name: "npm-package",
        title: "Publish a package on npm",
        text: "Publish your SDK or MCP server on npm, in a scope named after your domain's first label, with your \
               domain as its `homepage`.",
        effects: &[Mends("registries.npm_package")],
        samples: &[sample!(Other("In `package.json`"), "npm-package.json")],
    },
    Task {
        name: "pypi-package",
        title: "Publish a package on PyPI",
        text: "Publish your Python SDK on PyPI as `NAME` or `NAME-sdk`, where `NAME` is your domain's first label, \
               with your domain among its URLs.",
        effects: &[Mends("registries.pypi_package")],
        samples: &[sample!(Other("In `pyproject.toml`"), "pypi-project.toml")],
    },
    Task {
        name: "common-crawl",
        title: "Let Common Crawl in",
        text: "Allow Common Crawl's `CCBot`, in `/robots.txt` and at the firewall. It crawls about monthly and picks \
               its own pages, so no points are promised.",
        effects: &[Helps("llm_training.common_crawl")],
        samples: &[sample!(Robots, "robots-ccbot.txt")],
    },
    Task {
        name: "hacker-news",
        title: "Show your work on Hacker News",
        text: "Post a Show HN, or write something on your domain that programmers want to discuss. Other people \
               decide what they mention, so no points are promised.",
        effects: &[Helps("llm_training.hn_mentions")],
        samples: &[sample!(Other("A submission"), "show-hn.txt")],
    },
    Task {
        name: "wikipedia",
        title: "Ask for a link on Wikipedia",
        text: "If Wikipedia has an article on you, ask on its talk page for your website to be linked. A new article \
               needs independent coverage, and is not yours to write. Its editors decide, so no points are promised.",
        effects: &[Helps("llm_training.wikipedia")],
        samples: &[sample!(Other("On the article's talk page"), "wikipedia.txt")],
    },
];
