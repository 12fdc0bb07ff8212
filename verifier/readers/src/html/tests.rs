use proptest::prelude::*;

use super::*;

fn by_id<'d>(document: &'d Document, id: &str) -> Element<'d> {
    document.elements().find(|element| element.is("id", id)).unwrap()
}

#[test]
fn the_text_is_what_a_reader_sees_with_its_pieces_apart() {
    let cases = [
        ("<title>T</title><style>a{}</style><script>'<p>x'</script><p>One\n  two<p>Three", "One two\nThree"),
        (
            "<span>635,000</span><span>2010</span> <b>Sale</b><b>Sold</b> <b>H</b>ello 19<i>.99</i>",
            "635,000 2010 Sale Sold Hello 19.99",
        ),
        ("<a href=a>Terms</a><a href=b>Privacy</a>. So&shy;ft&nbsp;hyphen", "Terms Privacy. Soft hyphen"),
        ("<pre>npm install\nnpm start</pre>", "npm install\nnpm start"),
        (
            "A<p hidden>B</p><p style='color:red; DISPLAY : none !important'>C</p><dialog>D</dialog><template>E</template>",
            "A",
        ),
        ("<p style='display:none; display:block'>A<template shadowrootmode=open>B</template>", "AB"),
        ("<body style=display:none><noscript>Turn on JavaScript</noscript><noscript>A</noscript>", "A"),
        ("<table>B<tr><td>C</table>", "B\nC"),
        ("<textarea><p>A</textarea><svg><title>B</title><style/></svg>C", "C"),
    ];
    for (html, text) in cases {
        assert_eq!(Document::parse(html).text, text, "{html}");
    }
}

#[test]
fn an_element_is_hidden_surely_probably_or_only_from_the_eye() {
    let styles = "<style>.a, #b { display: none } .c { display: none } .c.open { display: block }\
                  @media print { .d { display: none } } .e p { display: none }</style>";
    let cases = [
        ("hidden", [true, true, true]),
        ("style='visibility: hidden'", [true, true, true]),
        ("class='x d-none'", [false, true, true]),
        ("class=a", [false, true, true]),
        ("id=b", [false, true, true]),
        ("aria-hidden=true", [false, true, true]),
        ("class=sr-only", [false, false, true]),
        ("style='position: absolute; left: -5000px'", [false, false, true]),
        ("style='height: 0; overflow: hidden'", [false, false, true]),
        ("style='opacity: 0; margin-left: -8px'", [false; 3]),
        ("class='hidden md:flex'", [false; 3]),
        ("class='c d e'", [false; 3]),
    ];
    for (attributes, wanted) in cases {
        let document = Document::parse(&format!("{styles}<div {attributes}><p><input id=field>"));
        let within = by_id(&document, "field").within();
        assert_eq!([within.unseen, within.hidden, within.hidden_by.is_some()], wanted, "{attributes}");
    }
}

#[test]
fn a_streamed_part_takes_the_place_of_its_fallback() {
    let shell =
        "<main><!--$?--><template id=B:0></template><!--$--><h1>Wait</h1><!--/$-->Loading<!--/$--></main><p>Foot</p>";
    let parts = "<div hidden id=S:0><h1>Acme</h1><template id=P:1></template></div><div hidden id=S:1>Kettles</div>";
    let document = Document::parse(&format!("{shell}{parts}<div hidden id=S:2>Stray</div>"));
    assert_eq!((&*document.text, &*document.unseen_text), ("Acme\nKettles\nFoot", "Stray"));
    let own_place = "A<div hidden id=S:0><p><template id=B:0></template></p></div><p>B";
    assert_eq!(Document::parse(own_place).text, "A\nB");
}

#[test]
fn a_field_belongs_to_the_form_that_a_browser_gives_it() {
    let document = Document::parse("<table><form id=f><tr><td><input id=a></td></tr></form></table><input id=b>");
    assert_eq!(["a", "b"].map(|id| by_id(&document, id).form().map(|form| form.value("id"))), [Some("f"), None]);
}

#[test]
fn a_deep_or_untidy_page_is_read_whole() {
    let reopened = "<p><font color=red><b>Line".repeat(5000);
    for start in ["<div>".repeat(2000), "<span>".repeat(8000), reopened] {
        let document = Document::parse(&format!("{start}<div hidden><input id=trap></div><p>End"));
        assert!(!document.is_partial && document.text.ends_with("End") && by_id(&document, "trap").within().unseen);
    }
}

#[test]
fn past_a_limit_the_page_is_partial_and_keeps_its_start() {
    let numbered = |piece: &str| (0..20_000).map(|number| piece.replace('#', &number.to_string())).collect::<String>();
    let copied = format!("<p><b class={}>", "a".repeat(100_000)) + &"<p>a".repeat(100);
    let searched = "<span>".repeat(8000) + &"</q>".repeat(8000);
    let cases = [
        "<div>".repeat(9000),
        "<br>".repeat(250_001),
        format!("<p {}>", numbered("a# ")),
        numbered("<b id=#>"),
        copied,
        searched,
    ];
    for middle in cases {
        let document = Document::parse(&format!("<p>Start{middle}<p>End"));
        assert!(document.is_partial && document.text.starts_with("Start") && !document.text.contains("End"));
    }
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn any_markup_gives_elements_that_nest(pieces in prop::collection::vec(
        "</?(a|b|p|div|table|tr|td|select|option|form|input|svg|math|mi|title|script|textarea|template|frameset|html|body|\
         head|noscript|plaintext|xmp)( hidden| id=[BS]:[01]| lang=é)?/?>|<!--/?\\$\\??-->|<!doctype html>|<!\\[CDATA\\[|\\x00|\\PC{1,3}",
        0..60,
    )) {
        for document in [Document::parse(&pieces.concat()), Document::parse_head(&pieces.concat())] {
            for element in document.elements() {
                let Some(parent) = element.parent() else { continue };
                prop_assert!(parent.position() < element.position() && element.positions().end <= parent.positions().end);
                prop_assert!(element.span().is_none() || parent.span().is_none() || parent.content().contains(element.content()));
            }
        }
    }
}
