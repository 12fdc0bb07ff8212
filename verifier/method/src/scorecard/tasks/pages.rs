//! Tasks that change a page's HTML.

use super::Effect::{AlsoMends, AlsoStarts, Mends, Starts, Uncovers};
use super::Place::{Body, Head, ProductPage, Start};
use super::Task;

pub(super) const TASKS: &[Task] = &[
    Task {
        name: "main-text",
        title: "Put the text in the HTML",
        text: "Render the home page on the server, or when you build, so that its text is there without JavaScript. \
               Give it a title and a meta description, its images an `alt` and its fields a label, since those are \
               then checked too.",
        effects: &[
            Mends("readability.main_text"),
            AlsoMends("readability.title"),
            Uncovers(&["readability.", "discovery.canonical", "discovery.navigation", "discovery.api", "facts."]),
            Uncovers(&["action.labels", "action.search", "action.terms", "action.add_to_cart"]),
        ],
        samples: &[sample!(Body("/"), "main-text.html"), sample!(Head, "description.html")],
    },
    Task {
        name: "description",
        title: "Give the home page a title and a description",
        text: "Say what the site offers in the home page's `<title>`, and in a `<meta name=\"description\">` of 50 to \
               300 characters.",
        effects: &[Mends("readability.title"), Mends("html_meta.description"), Starts("html_meta.description")],
        samples: &[sample!(Head, "description.html")],
    },
    Task {
        name: "organisation",
        title: "State who runs the site",
        text: "Put `Organization` JSON-LD in the home page, with a `name` and a `contactPoint`. Repair or remove any \
               block of JSON-LD there that does not parse.",
        effects: &[Mends("facts.json_ld"), Mends("facts.organisation")],
        samples: &[sample!(Head, "organisation.html")],
    },
    Task {
        name: "software",
        title: "Describe your product in JSON-LD",
        text: "Put JSON-LD in the home page that describes your product as a `WebAPI` or a `SoftwareApplication`.",
        effects: &[Mends("html_meta.json_ld")],
        samples: &[sample!(Head, "software.html")],
    },
    Task {
        name: "open-graph",
        title: "Add Open Graph tags",
        text: "Give the home page `<meta property>` tags for `og:title`, `og:description` and `og:type`.",
        effects: &[Mends("html_meta.open_graph")],
        samples: &[sample!(Head, "open-graph.html")],
    },
    Task {
        name: "canonical",
        title: "Name the canonical URL",
        text: "Give the home page a `<link rel=\"canonical\">` with its preferred URL.",
        effects: &[Mends("discovery.canonical")],
        samples: &[sample!(Head, "canonical.html")],
    },
    Task {
        name: "language",
        title: "Declare the language and the charset",
        text: "Give the home page's `<html>` element a `lang`, and its head a `<meta charset>`.",
        // Checks that rest on words conclude only in a language that they know.
        effects: &[Mends("readability.language"), Uncovers(&["action.terms", "action.search", "facts.organisation"])],
        samples: &[sample!(Start, "language.html")],
    },
    Task {
        name: "headings",
        title: "Put the headings in order",
        text: "Give the home page exactly one `<h1>`, and go down one level at a time: `h2`, then `h3`.",
        effects: &[Mends("readability.headings")],
        samples: &[sample!(Body("/"), "headings.html")],
    },
    Task {
        name: "navigation",
        title: "Use real links in the menu",
        text: "Give the home page a `<nav>` in which each item is an `<a href>` with a real URL, not a click handler, \
               `#` or a `#/` route. Do the same in its `<header>`.",
        effects: &[Mends("discovery.navigation")],
        samples: &[sample!(Body("/"), "navigation.html")],
    },
    Task {
        name: "alt-text",
        title: "Give images alt text",
        text: "Give every `<img>` of the home page an `alt` that says what it shows, or `alt=\"\"` if it is decorative.",
        effects: &[Mends("readability.alt_text")],
        samples: &[sample!(Body("/"), "alt-text.html")],
    },
    Task {
        name: "labels",
        title: "Label the form fields",
        text: "Give every form field of the home page a `<label>` or an `aria-label`. A placeholder does not count.",
        effects: &[Mends("action.labels")],
        samples: &[sample!(Body("/"), "labels.html")],
    },
    Task {
        name: "search",
        title: "Offer search by URL",
        text: "Put a search form in the home page that uses GET and has a named, labelled field, so that \
               `/search?q=...` gives results.",
        effects: &[Mends("action.search"), AlsoStarts("action.labels")],
        samples: &[sample!(Body("/"), "search.html")],
    },
    Task {
        name: "terms-links",
        title: "Make your terms easy to find",
        text: "Link to your terms and your privacy policy from the home page. Mark the links \
               `rel=\"terms-of-service\"` and `rel=\"privacy-policy\"`, which are understood in any language.",
        effects: &[Mends("action.terms")],
        samples: &[sample!(Body("/"), "terms-links.html")],
    },
    Task {
        name: "key-link",
        title: "Link to where to get an API key",
        text: "Link from the home page to where a developer signs up and gets a key, with a real `<a href>`.",
        effects: &[Mends("onboarding.api_key_path")],
        samples: &[sample!(Body("/"), "key-link.html")],
    },
    Task {
        name: "docs-platform",
        title: "Use a known docs platform",
        text: "Serve your docs at `/docs`, or redirect from there, on Mintlify, GitBook, Docusaurus, Read the Docs, \
               Redoc, Stoplight or Swagger UI. Keep any install commands and sign-up link in that page's HTML.",
        effects: &[Mends("docs.platform")],
        samples: &[sample!(Body("/docs"), "docs-platform.html")],
    },
    Task {
        name: "sdks",
        title: "Offer SDKs in two languages",
        text: "Publish SDKs in two languages, and show their install commands in the HTML of your docs' first page.",
        effects: &[Mends("docs.sdk_availability")],
        samples: &[sample!(Body("/docs"), "sdks.html")],
    },
    Task {
        name: "product-data",
        title: "State each product's offer as data",
        text: "Give each product's page `Product` JSON-LD with a `name`, and an `Offer` with `price`, `priceCurrency` \
               and `availability`. Show the same price and stock in the page's HTML.",
        effects: &[Mends("facts.product"), Mends("facts.price"), Mends("facts.stock")],
        samples: &[sample!(ProductPage, "product.html")],
    },
    Task {
        name: "add-to-cart",
        title: "Make add-to-cart a form",
        text: "On each product's page, make add-to-cart a `<form>` with an `action` and a submit button. A script can \
               still take it over.",
        effects: &[Mends("action.add_to_cart")],
        samples: &[sample!(ProductPage, "add-to-cart.html")],
    },
    Task {
        name: "guest-checkout",
        title: "Offer guest checkout",
        text: "Let a buyer check out without making an account.",
        effects: &[Mends("action.guest_checkout")],
        samples: &[sample!(Body("/cart"), "guest-checkout.html")],
    },
];
