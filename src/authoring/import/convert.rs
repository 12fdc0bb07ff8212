//! Maps one of Sourcey's declarations onto one listing.
//!
//! | From | To |
//! |---|---|
//! | the entity, its site and the declaration's scope | `slug`, `vendor`, `domains`, `site`, `product`, `job`, `job_key` |
//! | job operations, with their key and account operations | `interfaces` and their `operations` |
//! | endpoints with one of [`PAGE_ROLES`], and `checkout` resources | `pages` |
//! | an exclusion of `checkout` | `no_card`, whose reason is guessed from the prose |
//! | the vendor's other `.md` and `llms.txt` sources | `documents` |

use std::collections::{BTreeMap, BTreeSet};

use sealgrade_model::guard::Network;
use sealgrade_model::http::Method;
use sealgrade_model::listing::{
    Declared, DeclaredInterface, DeclaredNoCard, DeclaredOperations, DeclaredPage, Kind, NoCardReason, Role, Slug,
};
use serde_json::Value;
use url::Url;

use super::format::{Declaration, File, JobOperation, KeyOperation, Place, Rest, Text, string};
use super::prose::{FREE, PER_CALL, states_any};
use super::{Refusal, warnings};
use crate::authoring::draft::lints;
use crate::input::lint;
use crate::input::listing_file::{self, ToToml};

const PAGE_ROLES: [(&str, Role); 7] = [
    ("registration", Role::Signup),
    ("access_request", Role::Sales),
    ("access_setting", Role::Enable),
    ("claim", Role::Claim),
    ("checkout", Role::Checkout),
    ("top_up", Role::TopUp),
    ("key_renewal", Role::KeyRenewal),
];

pub struct Converted {
    pub listing: Declared,
    /// What could not be carried over.
    pub lost: Vec<String>,
    /// What the operator should review before admitting the listing.
    pub warnings: Vec<String>,
    /// Whether this is the first declaration of its file, which gets the vendor's own slug.
    pub(super) is_first: bool,
}

pub(super) fn file(file: &File) -> Vec<Result<Converted, Refusal>> {
    let convert = |(position, declaration): (usize, &Declaration)| {
        let converter = Converter { file, declaration, lost: Vec::new(), warnings: Vec::new() };
        converter.listing(position == 0).map_err(|fault| {
            Refusal::Declaration(format!("declaration {} ({}): {fault}", position + 1, declaration.scope.product.key.0))
        })
    };
    file.declarations.iter().enumerate().map(convert).collect()
}

struct Converter<'f> {
    file: &'f File,
    declaration: &'f Declaration,
    lost: Vec<String>,
    warnings: Vec<String>,
}

/// An interface, and the operation that it was made from.
type Made<'f> = (&'f JobOperation, DeclaredInterface);

impl<'f> Converter<'f> {
    fn listing(mut self, is_first: bool) -> Result<Converted, String> {
        let (entity, scope) = (&self.file.entity, &self.declaration.scope);
        let operations = self.declaration.job_operations.as_ref().ok_or_else(|| Refusal::Older.to_string())?;
        let job = scope.job.as_ref().ok_or("it has no `scope.job`")?;
        let made = operations.iter().map(|operation| {
            let interface = self.interface(operation);
            Ok((operation, interface.map_err(|fault| format!("job operation {}: {fault}", operation.operation_id.0))?))
        });
        let mut made = made.collect::<Result<Vec<_>, String>>()?;
        name_interfaces(&mut made);
        self.add_account_operations(&mut made);
        let pages = self.pages(&made);
        let mut listing = Declared {
            documents: None,
            public_ids: None,
            scorecards: None,
            domains: entity.domains.iter().map(|domain| domain.value.0.to_lowercase()).collect(),
            job: job.name.0.clone(),
            job_key: Some(job.key.0.clone()),
            no_card: self.no_card(&pages),
            pages: Some(pages),
            interfaces: Some(made.into_iter().map(|(_, interface)| interface).collect()),
            product: Some(scope.product.name.0.clone()),
            site: self.file.company.as_ref().and_then(|company| string(&company.site_url)),
            slug: Slug::from_text(if is_first { &entity.slug.0 } else { &scope.product.key.0 }),
            vendor: entity.name.0.clone(),
        };
        check(&listing)?;
        self.add_documents(&mut listing);
        let (listing, lint_warnings) = check(&listing)?;
        self.report_unused(&listing, operations);
        self.warnings.extend(warnings::of(&listing).into_iter().chain(lint_warnings));
        Ok(Converted { listing, lost: self.lost, warnings: self.warnings, is_first })
    }

    fn interface(&mut self, operation: &JobOperation) -> Result<DeclaredInterface, String> {
        let kind = [Kind::Http, Kind::Mcp, Kind::Spec].into_iter().find(|kind| operation.kind.is(kind.as_str()));
        let kind = kind.ok_or_else(|| format!("its kind is {}, not http, mcp or spec", operation.kind.0))?;
        let (id, spec) = (&operation.operation_id.0, operation.spec.as_ref());
        let endpoint = self.declaration.endpoints.iter().find(|one| Some(&one.id) == operation.endpoint_id.as_ref());
        let openapi = string(&operation.spec_url).or_else(|| string(&spec?.url));
        let source = self.bound("job_operation", &operation.operation_id).find(|url| Some(url) != openapi.as_ref());
        let source = source.or_else(|| openapi.clone()).or_else(|| self.first_resource(operation));
        let mut interface = DeclaredInterface::new(kind, source.ok_or("no source is bound to it")?);
        interface.openapi = openapi;
        if kind != Kind::Mcp {
            let method = operation.method.as_ref().and_then(|method| Method::parse(&method.0));
            interface.method = Some(method.ok_or("its method is not GET, POST, PUT, PATCH or DELETE")?);
        }
        match kind {
            Kind::Http => {
                interface.url = string(&operation.url);
                interface.headers = Some(self.headers(operation)).filter(|headers| !headers.is_empty());
                let media_type = operation.body.as_ref().map_or(Some("none".into()), |body| string(&body.media_type));
                interface.content_type = media_type.filter(|name| {
                    interface.method != Some(Method::Get) && !name.eq_ignore_ascii_case("application/json")
                });
            }
            Kind::Mcp => {
                interface.url = Some(endpoint.ok_or("its `endpoint_id` names no endpoint")?.uri.0.clone());
                interface.tool = string(&operation.tool);
            }
            Kind::Spec => interface.path = string(&operation.path),
        }
        if let Some(keys) = operation.key_operations.as_ref().or_else(|| spec?.key_operations.as_ref()) {
            let spell = |key: &KeyOperation| format!("{} {}", key.method.0, key.path.0);
            let (create_key, revoke_key) = (keys.create.as_ref().map(spell), keys.revoke.as_ref().map(spell));
            let operations = DeclaredOperations { create_key, revoke_key, ..Default::default() };
            interface.operations = Some(operations).filter(|operations| *operations != Default::default());
        }
        if operation.body.as_ref().is_some_and(|body| stated(&body.rest).any(|name| name == "credential_field")) {
            self.warnings.push(format!("job operation {id} takes its key in the body, which a probe leaves empty"));
        }
        if let Some(transport) = endpoint.and_then(|one| one.transport.as_ref()).filter(|name| !name.is("http")) {
            self.lost.push(format!("the transport {} of job operation {id}: a probe sends plain HTTP", transport.0));
        }
        Ok(interface)
    }

    fn headers(&mut self, operation: &JobOperation) -> BTreeMap<String, String> {
        let mut trial = listing_file::for_url("https://vendor.example/", None, None);
        let mut kept = BTreeMap::new();
        for header in &operation.headers {
            let mut with_it = kept.clone();
            let is_new = with_it.insert(header.name.0.clone(), header.value.0.clone()).is_none();
            trial.interfaces.iter_mut().flatten().for_each(|interface| interface.headers = Some(with_it.clone()));
            if is_new && lints(&trial, Network::Public) {
                kept = with_it;
            } else {
                let (name, id) = (&header.name.0, &operation.operation_id.0);
                self.lost.push(format!("the header {name} of job operation {id}, which a listing may not hold"));
            }
        }
        kept
    }

    fn add_account_operations(&mut self, made: &mut [Made]) {
        for account in &self.declaration.account_operations {
            let (id, document) = (&account.operation_id.0, string(&account.spec_url));
            let named = made.iter().position(|(job, _)| Some(&job.interface_id) == account.interface_id.as_ref());
            let at = named.or_else(|| made.iter().position(|(_, one)| document.is_some() && one.openapi == document));
            let spelled = string(&account.method).zip(account.url.as_ref().and_then(|url| path_of(&url.0)));
            let (Some((_, interface)), Some((method, path))) = (at.and_then(|at| made.get_mut(at)), spelled) else {
                self.lost.push(format!("account operation {id}, which is not a request on an interface of the job"));
                continue;
            };
            let mut operations = interface.operations.clone().unwrap_or_default();
            match account.role.0.to_ascii_lowercase().as_str() {
                "registration" if operations.signup.is_none() => operations.signup = Some(format!("{method} {path}")),
                "top_up" if operations.top_up.is_none() => operations.top_up = Some(format!("{method} {path}")),
                role => {
                    self.lost.push(format!("account operation {id}: there is no place for another of role {role}"));
                    continue;
                }
            }
            interface.operations = Some(operations);
            if document.is_some() && interface.openapi != document {
                self.lost.push(format!("the `spec_url` of account operation {id}, which is not its interface's"));
            }
        }
    }

    fn pages(&self, made: &[Made]) -> Vec<DeclaredPage> {
        let mut pages = Vec::new();
        for endpoint in &self.declaration.endpoints {
            let holds = |(job, _): &&Made| {
                let mut groups = self.declaration.interfaces.iter();
                groups.any(|group| group.interface_id == job.interface_id && group.endpoint_ids.contains(&endpoint.id))
            };
            let id = |(_, one): &Made| one.id.clone().unwrap_or_else(|| one.kind.to_string());
            let ids: Vec<_> = made.iter().filter(holds).map(id).collect();
            for role in endpoint.roles.iter().filter_map(page_role) {
                let is_for_some = role != Role::Signup && (1..made.len()).contains(&ids.len());
                pages.push(DeclaredPage {
                    interfaces: is_for_some.then(|| ids.clone()),
                    role,
                    url: endpoint.uri.0.clone(),
                });
            }
        }
        let checkouts = self.declaration.resources.iter().filter(|resource| resource.has_role("checkout"));
        pages.extend(checkouts.map(|one| DeclaredPage {
            interfaces: None,
            role: Role::Checkout,
            url: one.uri.0.clone(),
        }));
        let mut seen = BTreeSet::new();
        pages.retain(|page| seen.insert((page.role, page.url.clone(), page.interfaces.clone())));
        pages
    }

    fn no_card(&mut self, pages: &[DeclaredPage]) -> Option<DeclaredNoCard> {
        let exclusion = self.declaration.surface_exclusions.iter().find(|one| one.role.is("checkout"))?;
        let takes_payment = pages.iter().any(|page| matches!(page.role, Role::Checkout | Role::TopUp));
        let Some(source) = self.bound("surface_exclusion", &exclusion.exclusion_id).next().filter(|_| !takes_payment)
        else {
            let why = if takes_payment { "a page takes payment" } else { "no source is bound to it" };
            self.lost.push(format!("the exclusion of checkout, as {why}"));
            return None;
        };
        let prose = string(&exclusion.rationale).unwrap_or_default();
        let is_per_call = states_any(&prose, &PER_CALL);
        if is_per_call == states_any(&prose, &FREE) {
            self.warnings.push("the source does not make clear whether `no_card` is `free` or `per_call`".to_owned());
        }
        Some(DeclaredNoCard { reason: if is_per_call { NoCardReason::PerCall } else { NoCardReason::Free }, source })
    }

    fn add_documents(&mut self, listing: &mut Declared) {
        for source in &self.file.sources {
            let url = &source.url.0;
            let host = Url::parse(url).ok().and_then(|url| Some(format!(".{}", url.host_str()?))).unwrap_or_default();
            let is_wanted = (url.ends_with(".md") || url.ends_with("llms.txt"))
                && listing.domains.iter().any(|domain| host.ends_with(&format!(".{domain}")))
                && !listing.interfaces.iter().flatten().any(|interface| interface.source == *url)
                && !listing.documents.iter().flatten().any(|known| known == url);
            if is_wanted {
                let mut trial = listing.clone();
                trial.documents.get_or_insert_default().push(url.clone());
                if lints(&trial, Network::Public) {
                    *listing = trial;
                } else {
                    self.lost
                        .push(format!("the document {}, which is one too many or does not lint", source.source_id.0));
                }
            }
        }
    }

    fn report_unused(&mut self, listing: &Declared, operations: &[JobOperation]) {
        let (file, declaration) = (self.file, self.declaration);
        let written = listing.to_toml();
        let is_left = |url: &Text| !written.contains(&format!("\"{}\"", url.0));
        let places =
            |all: &'f [Place]| all.iter().filter(|one| is_left(&one.uri)).map(|one| one.id.0.as_str()).collect();
        let is_used = |place: &&Place| operations.iter().any(|job| job.endpoint_id.as_ref() == Some(&place.id));
        let endpoints = declaration.endpoints.iter().filter(|one| !is_used(one) && is_left(&one.uri));
        let rests = [&file.rest, &file.entity.rest, &declaration.rest]
            .into_iter()
            .chain(file.company.iter().map(|company| &company.rest))
            .chain(declaration.endpoints.iter().chain(&declaration.resources).map(|place| &place.rest))
            .chain(declaration.interfaces.iter().map(|group| &group.rest))
            .chain(operations.iter().map(|job| &job.rest))
            .chain(operations.iter().filter_map(|job| Some(&job.body.as_ref()?.rest)));
        let roles = declaration.endpoints.iter().flat_map(|one| &one.roles).filter(|role| page_role(role).is_none());
        let resource_roles =
            declaration.resources.iter().flat_map(|one| &one.roles).filter(|role| !role.is("checkout"));
        let groups = declaration.interfaces.iter().map(|group| &group.interface_id);
        let exclusions = declaration.surface_exclusions.iter().map(|one| &one.role).filter(|role| !role.is("checkout"));
        let left: [(&str, BTreeSet<&str>); 7] = [
            ("fields", rests.flat_map(stated).filter(|name| *name != "schema_version").collect()),
            (
                "interfaces",
                groups.filter(|id| operations.iter().all(|job| job.interface_id != **id)).map(|id| &*id.0).collect(),
            ),
            ("endpoints", endpoints.map(|one| &*one.id.0).collect()),
            ("resources", places(&declaration.resources)),
            ("roles", roles.chain(resource_roles).map(|role| &*role.0).collect()),
            ("exclusions", exclusions.map(|role| &*role.0).collect()),
            ("sources", file.sources.iter().filter(|one| is_left(&one.url)).map(|one| &*one.source_id.0).collect()),
        ];
        for (what, names) in left.into_iter().filter(|(_, names)| !names.is_empty()) {
            self.lost.push(format!("{what} {}", Vec::from_iter(names).join(", ")));
        }
    }

    /// The URLs of the sources that back a node, in the order of their bindings.
    fn bound(&self, kind: &str, id: &Text) -> impl Iterator<Item = String> {
        let bindings = self.declaration.source_bindings.iter();
        let own = bindings.filter(move |one| one.target.node_kind.is(kind) && one.target.node_id == *id);
        own.filter_map(|one| {
            Some(self.file.sources.iter().find(|source| source.source_id == one.source_id)?.url.0.clone())
        })
    }

    fn first_resource(&self, operation: &JobOperation) -> Option<String> {
        let group = self.declaration.interfaces.iter().find(|group| group.interface_id == operation.interface_id)?;
        Some(self.declaration.resources.iter().find(|one| group.resource_ids.contains(&one.id))?.uri.0.clone())
    }
}

/// If any two interfaces are of the same kind, gives every interface its id from Sourcey's file.
fn name_interfaces(made: &mut [Made]) {
    let kinds: BTreeSet<_> = made.iter().map(|(_, interface)| interface.kind).collect();
    if kinds.len() < made.len() {
        let mut seen = BTreeSet::new();
        for (job, interface) in made {
            let id = if seen.insert(job.interface_id.0.clone()) { &job.interface_id } else { &job.operation_id };
            interface.id = Some(id.0.clone());
        }
    }
}

/// Lints the listing. Returns it as the linter parsed it, with its warnings, or else its errors, each with its field.
fn check(listing: &Declared) -> Result<(Declared, Vec<String>), String> {
    // A declaration is public, and so is every URL in it.
    let text = listing_file::with_public_ids(listing.clone()).to_toml();
    let linted = lint::lint("", text.as_bytes(), Network::Public);
    let mut found = Vec::new();
    for one in linted.diagnostics.iter().filter(|one| one.is_error() || linted.declared.is_some()) {
        let line = text.lines().nth(one.line().saturating_sub(1)).unwrap_or_default();
        // A line with an error may hold a credential, so show only the field's name.
        let shown = if one.is_error() { line.split(' ').next().unwrap_or_default() } else { line };
        found.push(format!("{} ({}, at `{shown}`)", one.message(), one.id()));
    }
    match linted.declared {
        Some(declared) => Ok((declared, found)),
        None => Err(format!("its listing would not lint: {}", found.join("; "))),
    }
}

fn page_role(name: &Text) -> Option<Role> {
    PAGE_ROLES.into_iter().find(|(theirs, _)| name.is(theirs)).map(|(_, role)| role)
}

/// The URL's path, exactly as written. A URL parser would percent-encode its placeholders.
fn path_of(url: &str) -> Option<&str> {
    let (_, rest) = url.split(['?', '#']).next()?.split_once("://")?;
    Some(rest.find('/').map_or("/", |slash| &rest[slash..]))
}

/// The names of the members whose value is neither null nor an empty array.
fn stated(rest: &Rest) -> impl Iterator<Item = &str> {
    let holds = |value: &Value| !value.is_null() && value.as_array().is_none_or(|items| !items.is_empty());
    rest.iter().filter(move |(_, value)| holds(value)).map(|(name, _)| name.as_str())
}
