//! A completed scan: its report, and the files of its release. A report is made from the release each time, after the
//! verifier has passed that, so it can show nothing that the download does not prove.

use std::sync::Arc;

use anyhow::Result;
use axum::Extension;
use axum::extract::{Path, State};
use axum::http::header::{CACHE_CONTROL, CONTENT_DISPOSITION, CONTENT_TYPE};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{Html, IntoResponse, Redirect, Response};
use maud::{Markup, html};
use sealgrade_log::note::VerifierKey;
use sealgrade_log::text::count;
use sealgrade_model::listing::Scorecard;
use sealgrade_verifier::release::layout;
use sealgrade_verifier::shell::Folder;
use sealgrade_verifier::verify::{self, Options, Verified};

use super::{ARCHIVE, Desk, cards_of, host, ours};
use crate::public_scans::{self, Host, Scan, Sealed};
use crate::publish::site::parts::{self, code_block, date, letter, outside_link, quoted, text};
use crate::publish::site::{guides, one_scan, scan_field};
use crate::serve::files::{self, SHARED};
use crate::serve::pool::Client;
use crate::serve::source::Absent;
use crate::serve::{Problem, Source, blocking, caller, pages};

/// From `/scan/ID` and from `/report/HOST` to the site's root.
const ROOT: &str = "../";
const MAX_EARLIER: usize = 30;

/// Why a report is being shown.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Place {
    ItsOwn,
    InsteadOfANewScan,
    /// As its host's latest.
    OfItsHost,
}

pub(super) async fn of_host(
    State(desk): State<Desk>,
    Extension(client): Extension<Arc<Client>>,
    Path(typed): Path<String>,
    headers: HeaderMap,
) -> Result<Response, Problem> {
    let work = move |desk: &Desk| {
        let host = host(&typed)?;
        if let Some(latest) = desk.scans.kept.completed(&host).map_err(ours)?.first() {
            return page(desk, latest, Place::OfItsHost, &headers);
        }
        let main = html! {
            p.lede { "Nobody has had it scanned lately." }
            (scan_field::form(ROOT, &host.to_string()))
            (cards(desk, &host))
        };
        Ok((StatusCode::NOT_FOUND, pages::page(&desk.source.frame(), ROOT, &format!("No report on {host} yet"), main))
            .into_response())
    };
    desk.make(&client, work).await
}

pub(super) async fn without_the_slash(Path(id): Path<String>) -> Result<Redirect, Problem> {
    Ok(Redirect::permanent(&format!("../{}", public_scans::Id::parse(&id).ok_or(Absent::File)?)))
}

/// The release as one file, one of its own files, or a page about one of its scorecards.
pub(super) async fn file(
    State(desk): State<Desk>,
    Extension(client): Extension<Arc<Client>>,
    Path((id, path)): Path<(String, String)>,
    headers: HeaderMap,
) -> Result<Response, Problem> {
    let scans = desk.scans.clone();
    let scan = blocking(move || scans.find(&id)).await??;
    let (sealed, folder) = (scan.sealed().ok_or(Absent::File)?.clone(), desk.scans.kept.release_of(&scan.id));
    if path == ARCHIVE {
        let work = move |_: &Desk| {
            let archive = public_scans::archive(&folder, &folder_name(&scan)).map_err(|error| ours(error.into()))?;
            let name = format!("attachment; filename=\"{}.tar.gz\"", folder_name(&scan));
            Ok((SHARED, [(CONTENT_TYPE, "application/gzip"), (CONTENT_DISPOSITION, &name)], archive).into_response())
        };
        desk.make(&client, work).await
    } else if path.ends_with(".html") {
        let work = move |desk: &Desk| {
            let frame = desk.source.frame().below("../../");
            let page = with_release(&folder, &sealed, |verified, _| one_scan::scorecard_page(verified, &frame, &path))?;
            Ok(Html(page.ok_or(Absent::File)?).into_response())
        };
        desk.make(&client, work).await
    } else {
        Ok((SHARED, files::at(Arc::new(Source::Release(folder)), path, &headers).await?).into_response())
    }
}

pub(super) fn page(desk: &Desk, scan: &Scan, place: Place, headers: &HeaderMap) -> Result<Response, Problem> {
    let (sealed, host) = (scan.sealed().ok_or(Absent::File)?, scan.host());
    let (own, frame) = (format!("{ROOT}scan/{}", scan.id), desk.source.frame());
    let files = format!("{own}/");
    let report = with_release(&desk.scans.kept.release_of(&scan.id), sealed, |verified, folder| {
        one_scan::report(verified, folder, &files)
    })?;
    let (all, keep_days) = (desk.scans.kept.completed(&host).map_err(ours)?, desk.scans.kept.keep_days());
    let address = format!("{}scan/{}", caller::site_url(headers, desk.scans.settings.base_url.as_ref())?, scan.id);
    let verify = format!(
        "curl -fsSL {} | tar -xz\nsealgrade-verify {} --key {}{}",
        quoted(&format!("{address}/{ARCHIVE}")),
        folder_name(scan),
        quoted(&sealed.release.key),
        report.policy_flags
    );
    let main = html! {
        div.intro {
            p.eyebrow { @if place == Place::OfItsHost { "The latest scan of this host" } @else { "A scan on request" } }
            h1 { (host) }
            p.lede {
                "How well this site presents itself to agents, as scanned on " (date(sealed.scanned_at)) ". Anyone can ask for "
                "such a scan, so it may not be the site's owner who did. It gives no letter, and no place on the board."
            }
        }
        @if place == Place::InsteadOfANewScan {
            p.banner { strong { "No new scan was started." } " This host has reached its daily limit of scans, so here is its latest report." }
        }
        @if all.first().is_some_and(|latest| latest.id != scan.id) {
            p.banner { strong { "The site has been scanned again since." } " " a href={ (ROOT) "report/" (host) } { "See the latest report" } "." }
        }
        (report.tiles)
        div.columns {
            div {
                @if place == Place::OfItsHost { (earlier(all.get(1..).unwrap_or_default())) }
                (report.scorecards)
                section aria-labelledby="verify" {
                    h2 #verify { "Verify this scan" }
                    p.lede { "It is sealed (recorded) in a small signed log of its own. This command downloads that log, replays it offline, and derives each score again." }
                    (code_block(&verify))
                    p.aside {
                        "The key was made for this scan alone, so it proves only that your copy is the one that this page names. "
                        a href={ (ROOT) (guides::AUDITORS) "#get" } { "Get the verifier" } "."
                    }
                    (report.scan_it_yourself)
                }
            }
            aside aria-label="About this scan" {
                section.panel { h2 { "Share it" } (code_block(&address)) p.aside { "It is kept for up to " (count(keep_days.into(), "day")) "." } }
                section.panel {
                    h2 { "This scan" }
                    dl.facts {
                        dt { "Site" } dd { (outside_link(scan.site.as_str())) }
                        dt { "Scanned" } dd { (moment(sealed)) }
                        dt { "Network" } dd { (parts::network(desk.scans.settings.probing.network)) }
                    }
                    p.links {
                        @if place != Place::OfItsHost { a href={ (ROOT) "report/" (host) } { "This host's latest and earlier scores" } }
                        a href={ (files) (layout::scan(&sealed.slug)) } { "JSON twin" }
                        a href={ (files) (ARCHIVE) } { "Download the sealed scan" }
                        a href={ (ROOT) (scan_field::ROUTE) "?url=" (scan.site) } rel="nofollow" { "Scan it again" }
                    }
                }
                (cards(desk, &host))
            }
        }
    };
    let scores =
        sealed.scores.iter().filter_map(|(name, score)| Some(format!("{name} {}", (*score)?))).collect::<Vec<_>>();
    let (title, summary) = (format!("{host}: scan report"), format!("Scores out of 100: {}.", scores.join(", ")));
    let head = html! {
        meta property="og:title" content=(title);
        @if !scores.is_empty() { meta name="description" content=(summary); meta property="og:description" content=(summary); }
    };
    Ok(([(CACHE_CONTROL, "no-store")], Html(frame.aside_from_the_site(ROOT, &title, head, main))).into_response())
}

fn with_release<T>(
    folder: &std::path::Path,
    sealed: &Sealed,
    make: impl FnOnce(&Verified, &Folder) -> Result<T>,
) -> Result<T, Problem> {
    let made = || {
        let (folder, key) = (Folder::at(folder)?, sealed.release.key.parse::<VerifierKey>()?);
        make(&verify::verify(&folder, Options::for_reading(Some(&key)))?, &folder)
    };
    made().map_err(ours)
}

fn folder_name(scan: &Scan) -> String {
    format!("scan-{}", scan.id)
}

/// The date and the time, since a host may have several scans in a day.
fn moment(Sealed { scanned_at, .. }: &Sealed) -> Markup {
    let whole = scanned_at.to_string();
    html! { time datetime=(whole) { (whole.get(..16).unwrap_or_default().replace('T', " ")) " UTC" } }
}

fn earlier(scans: &[Scan]) -> Markup {
    let scans: Vec<_> = scans.iter().take(MAX_EARLIER).filter_map(|scan| Some((&scan.id, scan.sealed()?))).collect();
    let is_scored = |name: &Scorecard| scans.iter().any(|(_, sealed)| sealed.scores.contains_key(name));
    html! {
        section aria-labelledby="earlier" {
            h2 #earlier { "Earlier scores" }
            @if scans.is_empty() { p.lede { "This is the host's only scan so far." } } @else {
                ul.rows {
                    @for (id, sealed) in &scans {
                        li.changed.earlier {
                            a href={ (ROOT) "scan/" (id) } { (moment(sealed)) }
                            @for name in Scorecard::ALL.iter().filter(|name| is_scored(name)) {
                                span { small { (name) } " " b { @match sealed.scores.get(name).copied().flatten() { Some(score) => (score), None => "none" } } }
                            }
                        }
                    }
                }
            }
        }
    }
}

/// The catalog's cards for the host, or the way to get one.
fn cards(desk: &Desk, host: &Host) -> Markup {
    let index = desk.cards.index().ok();
    let rows = cards_of(index.as_deref(), host);
    html! {
        section.panel.narrow {
            h2 { "Cards for this host" }
            ul.history {
                @for row in &rows {
                    li {
                        (letter(row.brief.letter))
                        div {
                            a href={ (ROOT) "cards/" (row.brief.slug) ".html" } { bdi { (text(row.words.product.as_ref().unwrap_or(&row.words.vendor))) } }
                            small { bdi { (text(&row.words.job)) } @if row.brief.stale { ", stale" } }
                        }
                    }
                }
            }
            @if rows.is_empty() {
                p { "None. A card grades one job at an API, from A+ to F. " a href={ (ROOT) (guides::VENDORS) "#get-listed" } { "Get listed" } "." }
            }
        }
    }
}
