//! Tasks for the way from a sign-up to a key.

use super::Effect::{AlsoStarts, Mends, MendsPart, Needs};
use super::Place::{Answer, Body};
use super::Task;

pub(super) const TASKS: &[Task] = &[
    Task {
        name: "signup-form",
        title: "Offer a plain sign-up form",
        text: "Link a sign-up page from the home page. Put a form in its HTML with an email, a password and a labelled \
               checkbox for the terms, and no CAPTCHA.",
        effects: &[Mends("form"), Mends("terms_in_flow"), AlsoStarts("terms_in_flow"), AlsoStarts("no_captcha")],
        samples: &[sample!(Body("/"), "key-link.html"), sample!(Body("/signup"), "signup-form.html")],
    },
    Task {
        name: "no-captcha",
        title: "Take the CAPTCHA off the sign-up",
        text: "Show no CAPTCHA on the sign-up form, nor after it is sent. Against abuse, use rate limits, or restrict \
               what a new account may do.",
        effects: &[Mends("no_captcha")],
        samples: &[sample!(Body("/signup"), "signup-form.html")],
    },
    Task {
        name: "sign-in-at-once",
        title: "Sign a new user in at once",
        text: "Answer a plain post of the sign-up form by signing the new user in. Ask for the email to be verified \
               later, when it matters.",
        effects: &[Mends("completes")],
        samples: &[sample!(Answer("`POST /signup`"), "signed-in.http"), sample!(Body("/account"), "sign-out.html")],
    },
    Task {
        name: "create-key",
        title: "Let a new user create a key",
        text: "Show a new user a key, or a button such as `Create API key` that needs no card and no 2FA. It earns \
               points only once a sign-up completes.",
        effects: &[Mends("key_minting"), Needs("completes")],
        samples: &[sample!(Body("/account"), "create-key.html")],
    },
    Task {
        name: "agent-terms",
        title: "Allow agents in your terms",
        text: "Say in your terms that a program or an agent may open an account for its user, and take out any rule \
               against that.",
        effects: &[Mends("terms_allow_agents")],
        samples: &[sample!(Body("/terms"), "agent-terms.html")],
    },
    Task {
        name: "credential-docs",
        title: "Say how to get and send a key",
        text: "Link your docs from the home page, and say on their first page where a key comes from and which header \
               carries it.",
        effects: &[MendsPart("docs", 2)],
        samples: &[sample!(Body("/"), "docs-link.html"), sample!(Body("/docs"), "credentials.html")],
    },
];
