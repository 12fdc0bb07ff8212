use proptest::prelude::*;
use sealgrade_log::canonical;
use sealgrade_model::edition::Edition;
use sealgrade_model::headers::{Header, Headers};
use sealgrade_model::reading::Reader;
use sealgrade_model::reading::scan::ScanReader;
use sealgrade_model::reading::scan::page::*;
use sealgrade_model::wall::Wall;

use super::*;

fn wall(edition: Edition, status: u16, server: &str, html: &str) -> Option<Wall> {
    let (url, headers) = ("https://acme.example/".parse().unwrap(), Headers([(Header::Server, server.into())].into()));
    let received = Received { edition, url: &url, status, headers: &headers, body: html.as_bytes(), cut: false };
    let reading = crate::read(Reader::Scan(ScanReader::Site), &crate::sample_listing(), &received);
    reading.wall.or_else(|| reading.scan?.page?.wall).or(sealgrade_model::wall::in_headers(edition, status, &headers))
}

pub(super) fn page(html: &str) -> Page {
    let (url, headers) = ("https://acme.example/en/home".parse().unwrap(), Headers::default());
    read(
        html,
        &Received {
            edition: Edition::CURRENT,
            url: &url,
            status: 200,
            headers: &headers,
            body: html.as_bytes(),
            cut: false,
        },
    )
}

pub(super) fn json_ld(json: &str) -> String {
    format!("<script type='application/ld+json'>{json}</script>")
}

#[test]
fn a_wall_is_a_challenge_and_not_a_page_that_loads_or_names_its_maker() {
    let article = format!("<script>window._cf_chl_opt={{}}</script><p>{}", "On bot walls. ".repeat(200));
    let cases = [
        (403, "", "<title>Just a moment...</title><script>window._cf_chl_opt={}</script>", Some(Wall::Cloudflare)),
        (200, "cloudflare", "<title>Just a moment...</title>", Some(Wall::Cloudflare)),
        (
            403,
            "",
            "<title>Attention Required! | Cloudflare</title>Sorry, you have been blocked",
            Some(Wall::Cloudflare),
        ),
        (
            403,
            "",
            "<title>Access to this page has been denied</title><div id=px-captcha></div>",
            Some(Wall::Perimeterx),
        ),
        (200, "", "<div id=px-captcha></div>Press &amp; Hold. HUMAN Security", Some(Wall::Human)),
        (403, "AkamaiGHost", "<TITLE>Access Denied</TITLE><H1>Access Denied</H1>", Some(Wall::Akamai)),
        (403, "", "<TITLE>Access Denied</TITLE>https&#58;&#47;&#47;errors&#46;edgesuite&#46;net", Some(Wall::Akamai)),
        (200, "", "<div id=sec-if-cpt-container></div>", Some(Wall::Akamai)),
        (200, "cloudflare", "<h1>Acme</h1><script src=/cdn-cgi/challenge-platform/scripts/jsd/main.js></script>", None),
        (200, "cloudflare", "<form><script src=https://challenges.cloudflare.com/turnstile/v0/api.js></script>", None),
        (200, "", "<div id=root></div><div id=px-captcha></div><script>window._pxAppId='PX1'</script>", None),
        (200, "", "<p>Cloudflare says Just a moment... and sets <code>_cf_chl_opt</code>", None),
        (522, "cloudflare", "<title>acme.example | 522: Connection timed out</title>Cloudflare Ray ID", None),
        (404, "AkamaiGHost", "<title>Not Found</title>", None),
        (200, "", "<title>Acme</title><script src=/_Incapsula_Resource?SWJIYLWA=1></script><div id=app></div>", None),
        (403, "nginx", "<title>Access denied</title>", None),
        (200, "", &article, None),
    ];
    for (status, server, html, want) in cases {
        assert_eq!(wall(Edition::One, status, server, html), want, "{html}");
        let renamed = want.map(|wall| if wall == Wall::Perimeterx { Wall::Human } else { wall });
        assert_eq!(wall(Edition::Two, status, server, html), renamed, "{html}");
    }
}

#[test]
fn a_shell_has_scripts_and_nothing_to_read() {
    let cases = [
        ("<noscript>You need to enable JavaScript to run this app.</noscript><div id=root></div>", true),
        ("<div id=__next><p>Loading…</p></div><footer>© Acme Incorporated. All rights reserved.</footer>", true),
        ("<title>Acme sends email for programs</title><style>a{}</style><app-root></app-root>", true),
        ("<template><p>Text that only a script would show</p></template>", true),
        ("<div id=__next><h1>Acme</h1><p>Email for programs.</p></div>", false),
        ("<main><template id=B:0></template></main><div hidden id=S:0>TEXT</div>", false),
        ("<div id=root></div><div hidden>TEXT</div>", true),
        ("<nav><a href=/a>Pricing and plans</a></nav><div></div><footer>© Acme Incorporated</footer>", true),
        ("<acme-root></acme-root><p>You are using an outdated browser.", true),
        ("<div id=app><h1>{{ title }}</h1></div>", true),
        ("<header><h1>Acme</h1><p>TEXT</header><div id=root></div>", false),
        (
            "<h1>Acme</h1><p>Acme sends email for programs, and for the people who have to keep those programs running at night.<div id=app></div>",
            false,
        ),
        ("<div id=app></div><noscript><p>TEXT</p></noscript>", false),
        ("<svg><title/><style/></svg><p>Email for programs.", false),
    ];
    for (html, want) in cases {
        let html = html.replace("TEXT", &"Email for programs. ".repeat(20)) + "<script src=/app.js></script>";
        assert_eq!(page(&html).is_shell, want, "{html}");
    }
}

#[test]
fn urls_start_from_the_base_and_lengths_are_in_characters() {
    let found = page(
        "<BASE HREF='/docs/'><META NAME=Description CONTENT=' Café &amp;\n 茶 '><meta property=og:title content=A>\
         <meta property=og:type content=''><link rel='Canonical' href='.#top'>\
         <link rel=alternate type=application/atom+xml href=feed.xml><link rel=alternate hreflang=de href=/de>\
         <link rel=service-desc href=//api.acme.example/spec><a href='v1/openapi.yaml?x'>Spec</a>\
         <a href=/blog/why-openapi>Why</a><redoc spec-url=../r.json></redoc>\
         <script>SwaggerUIBundle({ \"url\": '/s.json' })</script><meta http-equiv=refresh content='0; URL=next'>",
    );
    assert_eq!((found.description_length, found.canonical.as_deref()), (8, Some("https://acme.example/docs/")));
    assert_eq!(found.open_graph, OpenGraph { title: true, ..OpenGraph::default() });
    assert_eq!(found.feeds, ["https://acme.example/docs/feed.xml"]);
    assert_eq!(found.moves_to.unwrap(), "https://acme.example/docs/next");
    let hosted = found.openapi.iter().map(|url| url.trim_start_matches("https://acme.example"));
    assert!(hosted.eq(["https://api.acme.example/spec", "/r.json", "/s.json", "/docs/v1/openapi.yaml?x"]));
}

#[test]
fn json_ld_types_are_found_at_any_depth() {
    let blocks = [
        r#"{"@graph": [{"@type": ["Organization", "schema:Brand"], "owns": {"@type": "https://schema.org/WebAPI"}}]}"#,
        r#"<![CDATA[ [{"@type": "FAQPage"}] ]]>"#,
        r#"{"@type": "Article",}"#,
        " ",
    ];
    let JsonLd { malformed, parsed, types, .. } = page(&blocks.map(json_ld).concat()).json_ld;
    assert_eq!((malformed, parsed, types.join(" ").as_str()), (1, 2, "FAQPage Article Organization Brand WebAPI"));
}

#[test]
fn signs_come_from_short_labels_paths_and_markup() {
    let cases: &[(&str, &[Sign])] = &[
        ("<a href=/x>Sign&nbsp;Up</a>", &[Sign::Onboarding]),
        ("<a href=https://app.acme.example/settings/api-keys><img></a>", &[Sign::Onboarding]),
        ("<a href=/agb>AGB</a><a href=/x>Datenschutzerklärung</a>", &[Sign::Privacy, Sign::Terms]),
        ("<a href=/blog/what-we-learned-about-privacy>What we learned about privacy in ten years</a>", &[]),
        ("<a href=https://policies.google.com/terms>Terms</a><a href=#>Privacy</a>", &[]),
        ("Write to hi@acme.example.", &[Sign::Contact]),
        ("npm i acme@1.20", &[]),
        ("<meta name=ROBOTS content='NOINDEX nofollow, max-snippet: 0'>", &[Sign::NoIndex, Sign::NoSnippet]),
        ("<meta name=robots content='max-image-preview: none'><meta name=bingbot content=noindex>", &[]),
        ("<form action=/find><input name=q></form>", &[Sign::SearchUrl]),
        ("<form method=POST><input name=q></form><input type=search name=s>", &[Sign::SearchBox]),
        ("<html lang=en><meta charset=utf-8><h1>Page not found", &[Sign::Charset, Sign::Language, Sign::SaysNotFound]),
    ];
    for (html, want) in cases {
        assert_eq!(Vec::from_iter(page(html).signs), *want, "{html}");
    }
}

#[test]
fn only_what_a_person_meets_is_counted() {
    let found = page(
        "<header><a href=/a>A</a><a href=#>B</a><a href=# aria-haspopup=true>C</a><b onclick='location=1'>D</b></header>\
         <h1>A</h1><h3>B</h3><h2>C</h2><div hidden><h1>D</h1><input></div><a>E</a>\
         <img alt=''><img alt=A><img><img width=1 height=1><img style='display: none'>\
         <input id=a><label for=a>A</label><label><select></select></label><textarea aria-label=A></textarea>\
         <input placeholder=A><input type=hidden><input type=submit><input tabindex=-1>",
    );
    assert_eq!(found.headings, Headings { all: 3, h1: 1, skips: 1 });
    let tallies = [found.navigation, found.images, found.fields].map(|Tally { all, good }| (good, all));
    assert_eq!(tallies, [(1, 3), (2, 3), (3, 4)]);
}

#[test]
fn a_docs_platform_is_told_by_what_it_generates() {
    let cases = [
        ("<meta name=generator content=Mintlify>", Some(DocsPlatform::Mintlify)),
        (
            "<meta name=generator content='Docusaurus v3.5'><script src=/swagger-ui.js></script>",
            Some(DocsPlatform::Docusaurus),
        ),
        ("<link rel=stylesheet href=https://static.gitbook.com/a.css>", Some(DocsPlatform::Gitbook)),
        ("<script src=/_/static/javascript/readthedocs-addons.js></script>", Some(DocsPlatform::ReadTheDocs)),
        ("<redoc spec-url=a.json></redoc>", Some(DocsPlatform::Redoc)),
        ("<elements-api apiDescriptionUrl=a.json>", Some(DocsPlatform::Stoplight)),
        ("<div id=swagger-ui></div>", Some(DocsPlatform::SwaggerUi)),
        ("<h2 id=redoc>We left <a href=https://www.gitbook.com/>GitBook</a> for Mintlify</h2>", None),
    ];
    for (html, want) in cases {
        assert_eq!(page(html).docs_platform, want, "{html}");
    }
}

#[test]
fn an_install_command_names_a_package() {
    let cases = [
        ("<span>$</span><span>npm</span> <span>i</span> --save @acme/sdk", "npm"),
        ("pnpm add acme\npython -m pip install -U 'acme[all]'", "npm pip"),
        ("go get github.com/acme/go<br>gem 'acme'<br>composer require acme/sdk", "composer gem go"),
        ("npm install\nnpm start\npip install -r requirements.txt\npip install -e .", ""),
        ("Now go get started, or run npm install to begin.<script>'pip install x'</script>", ""),
    ];
    for (html, want) in cases {
        let found: Vec<_> = page(&format!("<pre>{html}</pre>")).installs.iter().map(ToString::to_string).collect();
        assert_eq!(found.join(" "), want, "{html}");
    }
}

#[test]
fn text_that_only_a_script_would_show_is_veiled() {
    let cases = [
        ("<div id=app><div style='visibility: hidden'>TEXT</div></div>", true),
        ("<main>Wait</main><div hidden id=part>TEXT</div><script>show('part')</script>", true),
        ("<div id=app></div><div hidden id=cookies>TEXT</div><script src=/app.js></script>", false),
        ("<p>TEXT<div hidden><h1>Menu</h1>TEXT TEXT</div>", false),
        ("<div id=page style=display:none>TEXT</div><script></script>", true),
        ("<div id=app></div><div class=cookie-bar>TEXT</div><script></script>", true),
    ];
    for (html, is_veiled) in cases {
        assert_eq!(page(&html.replace("TEXT", &"Email for programs. ".repeat(20))).is_veiled, is_veiled, "{html}");
    }
}

#[test]
fn a_block_of_json_ld_is_unwrapped_or_mended_and_its_fault_has_a_place() {
    let cases = [
        ("/* <![CDATA[ */ {FIRM} /* ]]> */", None, true),
        ("<!--\n//<![CDATA[\n{FIRM}\n//]]>\n-->", None, true),
        ("{FIRM,\n}", Some(2), true),
        ("{FIRM, \"slogan\": \"two\nlines \\'\"};", Some(1), true),
        ("{} // ours\n{FIRM}", Some(1), true),
        ("{FIRM, \"slogan\": \"a \"b\" c\"}", Some(1), false),
    ];
    for (block, place, is_read) in cases {
        let found = page(&json_ld(&block.replace("FIRM", r#""@type": "Bakery", "name": "Acme""#)));
        assert_eq!(found.json_ld.fault.map(|place| place.line), place, "{block}");
        assert_eq!([found.has(Sign::Organisation), found.json_ld.has_type("Organization")], [is_read; 2], "{block}");
        assert_eq!(
            (found.json_ld.parsed, found.json_ld.unread),
            (place.is_none().into(), (!is_read).into()),
            "{block}"
        );
    }
}

#[test]
fn a_sign_that_rests_on_words_is_undecided_in_a_language_that_its_list_lacks() {
    let english = "<p>We make sturdy kettles by hand, and we mend them for as long as they are used.";
    let greek = "<p>Φτιάχνουμε ανθεκτικούς βραστήρες στο χέρι και τους επισκευάζουμε για όσο καιρό χρησιμοποιούνται.";
    let cases = [
        (english, "<a href=/x>More</a>", Some(false)),
        (english, "<a href=/x>Kullanım Koşulları</a>", Some(true)),
        (english, "<div hidden><a href=/x><img alt='Terms of use'></a></div>", Some(true)),
        (greek, "<a href=/x>Όροι χρήσης</a>", None),
        (greek, "<a rel=terms-of-service href=/x>Όροι χρήσης</a>", Some(true)),
        (greek, "", Some(false)),
        ("<div id=root></div>", "<script src=/app.js></script>", None),
    ];
    for (text, links, has_terms) in cases {
        let found = page(&format!("<html lang=en>{text}{links}"));
        assert_eq!(
            (!found.undecided.contains(&Sign::Terms)).then(|| found.has(Sign::Terms)),
            has_terms,
            "{text}{links}"
        );
    }
}

#[test]
fn a_search_form_is_told_by_its_role_before_its_words() {
    let cases = [
        ("<html lang=el><search><form action=/x><input name=t></form></search>", Some(true)),
        ("<form action=/x><input name=t placeholder='Szukaj w sklepie'></form>", Some(true)),
        ("<form action=/x><input name=t><button>Rechercher</button></form>", Some(true)),
        ("<html lang=el><form action=/x><input name=t></form>", None),
        ("<a href=/search>Search</a>", None),
        ("<html lang=el><form action=/x><input name=user_email></form>", Some(false)),
        ("<h1>Stores</h1><form action=/near><input name=zip></form>", Some(false)),
    ];
    for (html, has_a_url) in cases {
        let found = page(html);
        assert_eq!(
            (!found.undecided.contains(&Sign::SearchUrl)).then(|| found.has(Sign::SearchUrl)),
            has_a_url,
            "{html}"
        );
    }
}

#[test]
fn a_consent_page_has_no_other_subject_and_a_contact_may_be_a_number() {
    let cases = [
        ("<h1>Bevor Sie fortfahren</h1><button>Alle akzeptieren</button>", Sign::ConsentPage, true),
        ("<h1>Acme</h1><div><h1>We use cookies</h1><button>Accept</button></div>", Sign::ConsentPage, false),
        ("<h1>Why this site uses cookies</h1><p>Because.", Sign::ConsentPage, false),
        ("<h1>Analytics that respect your privacy</h1><a href=/in>Continue with Google</a>", Sign::ConsentPage, false),
        ("<h1>Opening soon</h1><form method=post><input type=password></form>", Sign::OnlyAForm, true),
        ("<form id=f action=/x></form><input form=f type=search name=t>", Sign::SearchUrl, true),
        ("<a href=/services>Legal services</a><a href=/weather>Weather conditions</a>", Sign::Terms, false),
        ("<p>+44 (0)20 7946 0000", Sign::Contact, true),
        ("<p>Tel. 020 7946 0000", Sign::Contact, true),
        ("<p>Company number 12345678, 2020-2026", Sign::Contact, false),
    ];
    for (html, sign, is_given) in cases {
        assert_eq!(page(html).has(sign), is_given, "{html}");
    }
}

#[test]
fn a_copy_of_the_headline_and_a_link_that_opens_a_menu_are_no_faults() {
    let found = page(
        "<nav><a href=#>More</a><ul><li><a href=/a>A</a></ul></nav>\
         <h1>Acme</h1><h1>Acme</h1><div class=modal><h1>Sign in</h1></div><div role=heading aria-level=2>B</div><h3>C</h3>",
    );
    assert_eq!((found.headings, found.navigation), (Headings { all: 3, h1: 1, skips: 0 }, Tally { all: 1, good: 1 }));
}

#[test]
fn a_reading_stays_small_whatever_the_page_holds() {
    let long = "\\".repeat(470);
    let block = |n| {
        let types =
            json_ld(&format!(r#"{{"@type": ["Product", "{}{n}"], "price": "1{}"}}"#, "T".repeat(40), "0".repeat(99)));
        let relations = ["canonical", "service-desc", "alternate type=atom", "alternate type=markdown"];
        let links = relations.map(|relation| format!("<link href=?{n}{long} rel={relation}>")).concat();
        format!("{types}{links}<a href=/shop/product/{n}?{long}><div><meta http-equiv=refresh content=0;?{long}>$1 1 1")
    };
    let found = page(&(0..200).map(block).collect::<String>());
    assert!(canonical::to_vec(&found).unwrap().len() < 15 << 10);
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn any_markup_gives_a_reading_that_survives_sealing(
        html in "(</?(a|p|svg|form|script|title|template|button|h1)( (href|id|class)=[/a-c#é]{0,3})?/?>|<a href=/cart>|[0-9.,€’ é\n]{1,6}|\\PC){0,40}"
    ) {
        let found = page(&html);
        prop_assert_eq!(canonical::parse::<Page>(&canonical::to_vec(&found).unwrap()).unwrap(), found);
    }
}
