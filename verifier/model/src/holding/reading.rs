//! The sealed form of a reading. Every member that can hold a vendor's text is named here, with how it is kept.

use sealgrade_log::Digest;
use url::Url;

use super::{Holder, is_plain, looks_random};
use crate::challenge;
use crate::headers::REDACTED;
use crate::reading::Reading;
use crate::reading::mcp::{Next, Reply};
use crate::reading::oauth::{Authorization, ResourceMetadata, ServerMetadata};
use crate::reading::parts::{Part, Reference};
use crate::reading::scan::Content;
use crate::reading::scan::page::Page;

/// Whether a reading has a member that may hold a vendor's text. Most have none.
pub fn names_anything(reading: &Reading) -> bool {
    // With no `..`, a new member cannot be forgotten. A client's id is public: the next probe sends it.
    let Reading {
        authorization,
        client: _,
        document,
        failure: _,
        format: _,
        mcp,
        offer: _,
        opaque: _,
        openapi,
        parts,
        redirect_refused: _,
        resource,
        scan,
        server,
        shape: _,
        wall: _,
    } = reading;
    matches!(authorization, Some(Authorization::Pushed(_)))
        || document.as_ref().is_some_and(|document| !document.links.is_empty())
        || openapi.as_ref().is_some_and(|openapi| !openapi.nearest.is_empty() || !openapi.splits.is_empty())
        || !parts.is_empty()
        || mcp.is_some()
        || resource.is_some()
        || scan.is_some()
        || server.is_some()
}

impl Holder<'_> {
    pub fn reading(&mut self, reading: &mut Reading) {
        if let Some(Authorization::Pushed(request_uri)) = &mut reading.authorization {
            *request_uri = self.hold(request_uri);
        }
        self.urls(reading.document.iter_mut().flat_map(|document| &mut document.links).map(|link| &mut link.url));
        if let Some(openapi) = &mut reading.openapi {
            openapi.nearest.iter_mut().for_each(|(_, operation)| *operation = operation_in_brief(operation));
            self.references(openapi.splits.iter_mut().flat_map(|split| &mut split.references));
        }
        for part in &mut reading.parts {
            if let Part::Read { references, .. } = part {
                self.references(references.iter_mut());
            }
        }
        reading.mcp.iter_mut().for_each(|reply| self.mcp(reply));
        reading.resource.iter_mut().for_each(|metadata| self.resource(metadata));
        reading.scan.iter_mut().for_each(|content| self.scan(content));
        reading.server.iter_mut().for_each(|metadata| self.server(metadata));
    }

    fn urls<'t>(&mut self, urls: impl IntoIterator<Item = &'t mut String>) {
        urls.into_iter().for_each(|url| *url = self.written_url(url));
    }

    fn references<'r>(&mut self, references: impl Iterator<Item = &'r mut Reference>) {
        self.urls(references.map(|reference| &mut reference.file));
    }

    fn mcp(&mut self, reply: &mut Reply) {
        for value in &mut reply.challenges {
            *value = self.challenges(&challenge::read(value));
        }
        if let Some(endpoint) = reply.endpoint.as_deref().and_then(|endpoint| Url::parse(endpoint).ok()) {
            reply.endpoint = Some(format!("{}/{REDACTED}", self.origin(&endpoint)));
        }
        if let Some(Next::Cursor(cursor)) = reply.tools.as_mut().map(|page| &mut page.next)
            && !cursor.is_empty()
        {
            *cursor = self.hold(cursor);
        }
        reply.versions.iter_mut().for_each(|version| *version = self.name(version));
    }

    fn resource(&mut self, ResourceMetadata { issuer, other_issuers, resources, scope }: &mut ResourceMetadata) {
        self.urls(issuer.iter_mut().chain(other_issuers));
        for resource in resources {
            // It is only a name, and is sent as it is written.
            let is_web = Url::parse(resource).is_ok_and(|url| matches!(url.scheme(), "http" | "https"));
            if is_web {
                *resource = self.written_url(resource);
            } else if !resource.split([':', '/']).all(is_plain) {
                *resource = self.hold(resource);
            }
        }
        scope.iter_mut().for_each(|scope| *scope = self.scopes(scope));
    }

    fn server(&mut self, metadata: &mut ServerMetadata) {
        let endpoints = |metadata: &ServerMetadata| {
            [&metadata.authorization, &metadata.registration].map(|url| url.as_deref().unwrap_or_default()).join(" ")
        };
        let real = endpoints(metadata);
        let ServerMetadata { authorization, forbidden, issuer, pkce_instead, push_to, registration, scope, .. } =
            metadata;
        // A link is compared with these up to the end of its path.
        forbidden.iter_mut().for_each(|url| url.truncate(url.find(['?', '#']).unwrap_or(url.len())));
        self.urls([authorization, issuer, push_to, registration].into_iter().flatten().chain(forbidden));
        [pkce_instead, scope].into_iter().flatten().for_each(|names| *names = self.scopes(names));
        let is_held = metadata.registration.is_some() && endpoints(metadata).contains(REDACTED);
        metadata.held_endpoints = is_held.then(|| Digest::of(real.as_bytes()));
    }

    fn scan(&mut self, Content { file, flow, page, robots, service }: &mut Content) {
        self.urls(file.iter_mut().flat_map(|file| &mut file.manifest).flat_map(|manifest| &mut manifest.server_card));
        if let Some(flow) = flow {
            self.urls(flow.urls_mut());
            flow.text = prose(&flow.text);
        }
        page.iter_mut().for_each(|page| self.page(page));
        self.urls(robots.iter_mut().flat_map(|robots| &mut robots.sitemaps));
        for next in service.iter_mut().flat_map(|found| &mut found.next) {
            let pairs = next.split('&').map(|pair| match pair.split_once('=') {
                Some((name, value)) if is_plain(name) && is_plain(value) => pair.to_owned(),
                Some((name, value)) if is_plain(name) => format!("{name}={}", self.hold(value)),
                _ => self.hold(pair),
            });
            *next = pairs.collect::<Vec<_>>().join("&");
        }
    }

    fn page(&mut self, page: &mut Page) {
        let Page { canonical, feeds, json_ld, markdown, moves_to, openapi, shop, sitemaps, .. } = page;
        let single = [canonical, markdown, moves_to, &mut shop.listing, &mut shop.product_link];
        self.urls(single.into_iter().flatten().chain(feeds).chain(openapi).chain(sitemaps));
        let price = shop.product.iter_mut().flat_map(|product| &mut product.price).chain(&mut shop.other_price);
        let count = |text: &str, test: fn(&u8) -> bool| text.bytes().filter(test).count();
        let odd_price =
            price.filter(|price| count(price, u8::is_ascii_alphabetic) > 4 || count(price, u8::is_ascii_digit) > 11);
        json_ld
            .types
            .iter_mut()
            .filter(|kind| !is_a_type(kind))
            .chain(odd_price)
            .for_each(|text| *text = REDACTED.into());
    }
}

/// schema.org's short names have abbreviations in them, as `WebAPI` and `FAQPage` do.
fn is_a_type(name: &str) -> bool {
    is_plain(name) || (name.len() <= 12 && name.bytes().all(|byte| byte.is_ascii_alphabetic()))
}

/// `METHOD /path`, with only the path's plain segments and placeholders.
fn operation_in_brief(operation: &str) -> String {
    let is_kept = |segment: &str| segment.split([' ', '{', '}', ':']).all(is_plain);
    operation.split('/').map(|segment| if is_kept(segment) { segment } else { REDACTED }).collect::<Vec<_>>().join("/")
}

/// A page's text, with only the words of sentences and plain URLs. An address, a parameter or a sample key is held.
fn prose(text: &str) -> String {
    let is_kept = |word: &str| {
        let word = word.trim_matches(|next: char| !next.is_alphanumeric());
        let is_mixed = |run: &str| run.len() >= 8 && run.contains(|next: char| next.is_ascii_digit()) && !is_plain(run);
        match word.split_once("://") {
            Some((_, rest)) => rest.split('/').all(is_plain),
            None => {
                !word.contains(['@', '=', '%', ':'])
                    && !word.split(|next: char| !next.is_ascii_alphanumeric()).any(is_mixed)
                    && !looks_random(word)
            }
        }
    };
    let words = text.split_inclusive(char::is_whitespace).map(|spaced| {
        let word = spaced.trim_end();
        if is_kept(word) { spaced.to_owned() } else { [REDACTED, &spaced[word.len()..]].concat() }
    });
    words.collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn prose_keeps_sentences_and_no_address_or_key() {
        let kept = "Bots may sign up (see https://acme.example/terms): 100% frei, für alle, from 2026-01-01.\n";
        let held = "a@b.example /x?token=abc admin:hunter2 redis://default:pw sk_zq7M00x9SEC";
        assert_eq!(super::prose(&format!("{kept}{held}")), format!("{kept}{}", ["(held)"; 5].join(" ")));
    }
}
