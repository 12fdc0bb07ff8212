//! Reads a listing file, and reports all its problems in one run. docs/listings.md has an entry for each lint id.
//!
//! Harmless untidiness, such as stray spaces or letter case, is normalised away. No diagnostic quotes a credential,
//! even when it is about something else.

mod credentials;
mod fields;
mod interface;
#[cfg(test)]
mod tests;
mod tree;
mod urls;

use std::collections::BTreeSet;

use sealgrade_model::guard::Network;
use sealgrade_model::listing::{
    Declared, DeclaredNoCard, DeclaredPage, MAX_BYTES, MAX_DOCUMENTS, MAX_FILE_BYTES, MAX_INTERFACES, MAX_PAGES,
    NoCardReason, Role, Scorecard, Slug,
};

use self::fields::Table;
use self::tree::{Node, Span, Value};
pub use self::urls::random_parts;
use crate::input;
use crate::input::diagnostic::{Diagnostic, Source};
use crate::input::text::TextError;

const LISTING_FIELDS: [&str; 13] = [
    "slug",
    "vendor",
    "product",
    "domains",
    "job",
    "job_key",
    "site",
    "documents",
    "scorecards",
    "no_card",
    "interfaces",
    "pages",
    "public_ids",
];
/// `import` writes this in a `Review:` comment. No probe sends the listing's requests until a person deletes the comment.
pub const MAY_CREATE: &str = "may create something with no key";
const UNREVIEWED_WRITE: &str = "unreviewed-write";
const MAX_PUBLIC_IDS: usize = 64;
/// A file with more faults than this is not a listing at all.
const MAX_DIAGNOSTICS: usize = 200;

#[derive(Clone, Debug)]
pub struct Linted {
    /// `Some` if, and only if, no diagnostic is an error.
    pub declared: Option<Declared>,
    /// In the order of the file.
    pub diagnostics: Vec<Diagnostic>,
}

impl Linted {
    pub fn has_unreviewed_write(&self) -> bool {
        self.diagnostics.iter().any(|diagnostic| diagnostic.id() == UNREVIEWED_WRITE)
    }
}

/// Reads a listing in TOML or JSON. `file_name` is used only in diagnostics.
pub fn lint(file_name: &str, bytes: &[u8], network: Network) -> Linted {
    let text = match (bytes.len() <= MAX_FILE_BYTES).then(|| input::text::decode_file(bytes)) {
        Some(Ok(text)) if text.len() <= MAX_BYTES => text,
        Some(Err(error)) => return Linted { declared: None, diagnostics: vec![undecodable(file_name, bytes, &error)] },
        _ => return Linted { declared: None, diagnostics: vec![too_large(file_name)] },
    };
    let (root, found) = tree::parse(&text);
    let mut linter = Linter {
        network,
        hidden: credentials::spans(&text),
        text: text.into_owned(),
        found,
        domains: Vec::new(),
        public_ids: Vec::new(),
        ids: BTreeSet::new(),
        has_unread_id: false,
        has_way_to_pay: false,
    };
    let declared = root.and_then(|root| linter.listing(&root));
    linter.review_comments();
    linter.finish(file_name, declared)
}

struct Linter {
    network: Network,
    text: String,
    found: Vec<Diagnostic>,
    /// The spans to mask in the source snippets of diagnostics.
    hidden: Vec<Span>,
    domains: Vec<String>,
    public_ids: Vec<String>,
    ids: BTreeSet<String>,
    /// Some interface's id could not be read. A page that names an unknown id may mean that one, so it is not reported.
    has_unread_id: bool,
    has_way_to_pay: bool,
}

impl Linter {
    fn listing(&mut self, root: &Node) -> Option<Declared> {
        if let Value::List(_) = root.value {
            return self.refuse(
                root,
                "wrong-type",
                "a file holds one listing, not a list",
                "save each in its own file",
            );
        }
        let table = self.table(root, "a listing", &LISTING_FIELDS)?;
        // URLs are compared with the domains and the public ids, and pages with the interfaces, so those are read first.
        let public_ids = table.get("public_ids").and_then(|node| self.list(node, MAX_PUBLIC_IDS, Self::text));
        self.public_ids = public_ids.clone().unwrap_or_default();
        let domains = self.required(&table, "domains");
        let domains = domains.and_then(|node| self.filled_list(node, "name the vendor's host", Self::domain));
        let interfaces = table.get("interfaces").and_then(|node| {
            let interfaces = self.list(node, MAX_INTERFACES, Self::interface);
            self.has_unread_id |= interfaces.is_none();
            interfaces
        });
        let has_no_card = table.get("no_card").is_some();
        let pages = table.get("pages");
        let pages = pages.and_then(|node| self.list(node, MAX_PAGES, |linter, node| linter.page(node, has_no_card)));

        let slug = self.required(&table, "slug").and_then(|node| self.slug(node));
        let vendor = self.required(&table, "vendor").and_then(|node| self.text(node));
        let job = self.required(&table, "job").and_then(|node| self.text(node));
        let product = table.get("product").and_then(|node| self.text(node));
        let job_key = table.get("job_key").and_then(|node| self.id(node));
        let site = table.get("site").and_then(|node| self.url(node));
        let documents = table.get("documents").and_then(|node| self.list(node, MAX_DOCUMENTS, Self::url));
        let scorecard = |linter: &mut Self, node: &Node| linter.choice(node, "scorecard", &Scorecard::ALL);
        let scorecards = table.get("scorecards").and_then(|node| self.list(node, Scorecard::ALL.len(), scorecard));
        let no_card = table.get("no_card").and_then(|node| self.no_card(node));
        self.review_payment(&table);

        let (slug, vendor, domains, job) = (slug?, vendor?, domains?, job?);
        Some(Declared {
            documents,
            domains,
            interfaces,
            job,
            job_key,
            no_card,
            pages,
            product,
            public_ids,
            scorecards,
            site,
            slug,
            vendor,
        })
    }

    fn slug(&mut self, node: &Node) -> Option<Slug> {
        let text = self.string(node)?;
        match text.parse::<Slug>() {
            Ok(slug) => Some(slug),
            Err(error) => {
                self.refuse(node, "invalid-slug", error.to_string(), format!("try `{}`", Slug::from_text(text)))
            }
        }
    }

    fn no_card(&mut self, node: &Node) -> Option<DeclaredNoCard> {
        let table = self.table(node, "`no_card`", &["reason", "source"])?;
        let reason = self.required(&table, "reason").and_then(|node| self.choice(node, "reason", &NoCardReason::ALL));
        let source = self.required(&table, "source").and_then(|node| self.url(node));
        Some(DeclaredNoCard { reason: reason?, source: source? })
    }

    fn page(&mut self, node: &Node, has_no_card: bool) -> Option<DeclaredPage> {
        let table = self.table(node, "a page", &["role", "url", "interfaces"])?;
        let role = self.required(&table, "role").and_then(|node| self.role(node, has_no_card));
        let url = self.required(&table, "url").and_then(|node| self.url(node));
        let mend = "name an interface's id, or leave the field out to mean all";
        let interfaces = table.get("interfaces").and_then(|node| self.filled_list(node, mend, Self::interface_id));
        Some(DeclaredPage { interfaces, role: role?, url: url? })
    }

    fn role(&mut self, node: &Node, has_no_card: bool) -> Option<Role> {
        let role = self.choice(node, "role", &Role::ALL)?;
        self.has_way_to_pay |= role.takes_payment();
        if role.takes_payment() && has_no_card {
            let message = format!("`no_card` cannot be combined with a `{role}` page");
            let mend = "if the job can be done without paying here, remove this page; otherwise remove `no_card`";
            return self.refuse(node, "no-card-conflict", message, mend);
        }
        Some(role)
    }

    fn interface_id(&mut self, node: &Node) -> Option<String> {
        let id = self.string(node)?;
        if self.ids.contains(id) || self.has_unread_id {
            return Some(id.to_owned());
        }
        let mend = match self.ids.iter().take(MAX_INTERFACES).collect::<Vec<_>>().as_slice() {
            [] => "remove the field: this listing has no interface".to_owned(),
            ids => format!("use {}", fields::one_of(ids)),
        };
        self.refuse(node, "unknown-interface", "no interface has this id", mend)
    }

    fn review_payment(&mut self, table: &Table<'_>) {
        if let Some(job) = table.get("job").filter(|_| !self.has_way_to_pay && table.get("no_card").is_none()) {
            let warning = Diagnostic::warning("no-way-to-pay", "the listing names neither a way to pay nor `no_card`");
            let warning = warning.at(job.span.clone()).label("how is this job paid for?");
            self.report(warning.help("add a `checkout` or `top_up` page, `operations.top_up`, or `no_card`"));
        }
    }

    fn review_comments(&mut self) {
        let comment = self.text.lines().find(|line| line.starts_with("# Review:") && line.contains(MAY_CREATE));
        if let Some(span) = comment.and_then(|line| self.text.find(line).map(|at| at..at + line.len())) {
            let warning = Diagnostic::warning(UNREVIEWED_WRITE, "nobody has checked that this request is harmless");
            let help =
                "make the interface a `spec`, remove it, or confirm that it creates nothing; then delete the comment";
            self.report(warning.at(span).help(help));
        }
    }

    fn report(&mut self, diagnostic: Diagnostic) {
        self.found.push(diagnostic);
    }

    /// Keeps `secret`, a part of the string at `node`, out of every snippet.
    fn hide(&mut self, node: &Node, secret: &str) {
        let written = self.text.get(node.span.clone()).unwrap_or_default();
        // A secret written with escapes cannot be located in the file's text, so mask the whole value.
        if secret.is_empty() || written.contains('\\') || !written.contains(secret) {
            self.hidden.push(node.span.clone());
            return;
        }
        let starts = written.match_indices(secret).map(|(at, _)| node.span.start + at);
        self.hidden.extend(starts.map(|start| start..start + secret.len()));
    }

    fn finish(mut self, file_name: &str, declared: Option<Declared>) -> Linted {
        let declared = declared.filter(|_| !self.found.iter().any(Diagnostic::is_error));
        if self.found.len() > MAX_DIAGNOSTICS {
            self.found.sort_by_key(|diagnostic| (!diagnostic.is_error(), diagnostic.offset()));
            let message = format!("{} more problems are not shown", self.found.len() - MAX_DIAGNOSTICS);
            self.found.truncate(MAX_DIAGNOSTICS);
            self.report(Diagnostic::error("limit", message).help("check that this file is a listing"));
        }
        self.found.sort_by_key(Diagnostic::offset);
        let source = Source::hiding(file_name, &self.text, self.hidden);
        Linted { declared, diagnostics: self.found.into_iter().map(|found| found.in_file(&source)).collect() }
    }
}

fn too_large(file_name: &str) -> Diagnostic {
    Diagnostic::error("limit", format!("a listing has at most {} KiB", MAX_BYTES / 1024))
        .in_file(&Source::new(file_name, ""))
        .help("check that this file is a listing; it names documents by URL, and holds none")
}

fn undecodable(file_name: &str, bytes: &[u8], error: &TextError) -> Diagnostic {
    let text = encoding_rs::UTF_8.decode(bytes).0;
    let line_start: usize = text.split_inclusive('\n').take(error.line.saturating_sub(1)).map(str::len).sum();
    let at = text[line_start..].find(['\0', char::REPLACEMENT_CHARACTER]).map_or(text.len(), |at| line_start + at);
    Diagnostic::error("encoding", format!("this is not valid {}", error.encoding))
        .in_file(&Source::hiding(file_name, &text, credentials::spans(&text)))
        .at(at..at + 1)
        .help("save the file as UTF-8")
}
