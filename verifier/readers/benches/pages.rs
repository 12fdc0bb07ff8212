//! Times the reading of pages of 4 MiB, most of them built to be slow, against html5ever parsing an ordinary page of that
//! size into a plain tree. docs/performance.md has the method.

use std::borrow::Cow;
use std::cell::{Ref, RefCell};
use std::hint::black_box;
use std::time::{Duration, Instant};

use html5ever::tendril::{StrTendril, TendrilSink};
use html5ever::tree_builder::{ElementFlags, NodeOrText, QuirksMode, TreeSink};
use html5ever::{Attribute, QualName, local_name, ns};
use sealgrade_model::edition::Edition;
use sealgrade_model::headers::Headers;
use sealgrade_model::listing::{Declared, Listing};
use sealgrade_model::reading::scan::ScanReader;
use sealgrade_model::reading::scan::flow::Step;
use sealgrade_model::reading::{MAX_BODY, Reader};
use sealgrade_readers::Received;

const ROUNDS: usize = 5;
const READERS: [ScanReader; 5] = [
    ScanReader::Site,
    ScanReader::Flow(Step::Page),
    ScanReader::Flow(Step::Account),
    ScanReader::Flow(Step::Docs),
    ScanReader::Flow(Step::Proof),
];
/// With this, every part of the page reader runs.
const SHOP: &str = r#"<!doctype html><html lang=en><title>Kettle</title><h1>Kettle</h1><a href=/cart>Cart</a>
    <script type=application/ld+json>{"@type": "Product", "name": "Kettle", "offers": {"price": 49}}</script>"#;
const ORDINARY: &str = "<section class='card wide' id=s#><h2>Feature #</h2><p>Messages reach their readers in the order that \
    they were sent in, and <em>none</em> is lost on the way. It costs $#.00 a month.</p><a href=/features/#>More</a>\
    <img src=/images/#.png alt='A chart'></section>\n";

/// Each page's name, what it starts with, and the piece that fills it. `#` is the piece's number.
const PAGES: &[(&str, &str, &str)] = &[
    ("ordinary", "", ORDINARY),
    ("nested blocks", "", "<div>"),
    ("nested formatting", "", "<b id=#>"),
    ("formatting opened again", "", "<p><b id=#>x"),
    ("misnested formatting", "", "<a><b><div>x</a></b>"),
    ("stray end tags, deep", "DEEP", "</q>"),
    ("stray end tags", "", "</q>x"),
    ("text, deep", "DEEP<b>", "<i>x</i>"),
    ("text in a table", "<table>", "x<br>"),
    ("tiny elements", "", "<br>"),
    ("names of elements", "", "<element-#></element-#>"),
    ("one tag's attributes", "<p ", "a# "),
    ("many attributes", "", "<p a b c d e f g h i j k l m n o p q r s t u v w x y z>"),
    ("body tags", "", "<body a#>"),
    ("character references", "", "&notin&amp"),
    ("words", "<p>", "a é "),
    ("lines", "<pre>", "npm i\n"),
    ("numbers", "<p>", "1 1,1 kr "),
    ("prices", "", "<p class=price>$# sold out"),
    ("links", "", "<a href=/products/a/b/c/#><img>Terms of #</a>"),
    ("long links", "", "<a href=/products/LONG class=LONG>LONG</a>"),
    ("cards", "<ul>", "<li><a href=/p/#><img></a>$#<button>Add to cart</button>"),
    ("fields", "<form action=/signupLONG class=LONG method=post>", "<input name=product#><button>Create key</button>"),
    ("forms", "", "<form><input type=email><input type=password></form>"),
    ("a stylesheet", "<p class=a><style>", ".a#{display:none}"),
    ("classes", "<style>.x{display:none}</style>", "<p class='a b c d e f g h i j k l m n o p q r s t u v w'>"),
    ("inline styles", "", "<p style=;;;;;;;;;;;;;;;;;;;;;;;;;;;;;;;;;;;;;;;;;;;;;;;;>"),
    ("streamed parts", "", "<!--$?--><template id=B:#></template>x<!--/$--><div hidden id=S:#>y</div>"),
    ("microdata", "", "<p itemscope itemtype=Product itemref=p#><b id=p# itemprop='price name'>#</b></p>"),
    ("nested microdata", "", "<span itemscope itemtype=Product>#"),
    (
        "blocks of JSON-LD",
        "",
        r#"<script type=application/ld+json>{"@type":"Product","name":"Kettle","offers":[{},{}],}</script>"#,
    ),
];

fn main() -> Result<(), Box<dyn std::error::Error>> {
    // `cargo test --all-targets` runs this too, unoptimised and without the flag.
    if !std::env::args().any(|argument| argument == "--bench") {
        return Ok(());
    }
    let declared = r#"{"slug": "a", "vendor": "A", "domains": ["a.example"], "job": "A job", "interfaces":
        [{"kind": "http", "method": "GET", "url": "https://a.example/v1", "source": "https://a.example/docs"}]}"#;
    let listing = serde_json::from_str::<Declared>(declared)?.resolve()?;
    let ordinary = page("", ORDINARY);
    let plain = best(|| assert!(html5ever::parse_document(PlainTree::new(), Default::default()).one(&*ordinary) > 1));
    println!(
        "A plain parse of the ordinary page takes {} ms. Best of {ROUNDS}; the target is at most 20.",
        plain.as_millis()
    );
    println!("{:<26}{:>8}{:>9}{:>9}{:>8}{:>8}", "", "checks", "sign-up", "account", "docs", "proof");
    let mut worst = 0.0_f64;
    for (name, start, piece) in PAGES {
        let page = page(start, piece);
        let [a, b, c, d, e] = READERS.map(|reader| best(|| read(reader, &listing, &page)).div_duration_f64(plain));
        println!("{name:<26}{a:>8.1}{b:>9.1}{c:>9.1}{d:>8.1}{e:>8.1}");
        worst = [a, b, c, d, e].into_iter().fold(worst, f64::max);
    }
    println!("The slowest takes {worst:.1} times the plain parse.");
    Ok(())
}

fn page(start: &str, piece: &str) -> String {
    let expanded = |text: &str| text.replace("DEEP", &"<span>".repeat(4000)).replace("LONG", &"a-1/".repeat(120));
    let (mut page, piece) = (SHOP.to_owned() + &expanded(start), expanded(piece));
    for next in (0..).map(|number: u32| piece.replace('#', &number.to_string())) {
        if page.len() + next.len() > MAX_BODY {
            break;
        }
        page += &next;
    }
    page
}

fn read(reader: ScanReader, listing: &Listing, page: &str) {
    let (url, headers, body) = (&listing.site, &Headers::default(), page.as_bytes());
    let received = Received { edition: Edition::CURRENT, url, status: 200, headers, body, cut: false };
    assert!(black_box(sealgrade_readers::read(Reader::Scan(reader), listing, &received)).scan.is_some());
}

fn best(mut work: impl FnMut()) -> Duration {
    let timed = |_| {
        let start = Instant::now();
        work();
        start.elapsed()
    };
    (0..ROUNDS).map(timed).min().unwrap_or_default()
}

/// The least that a tree keeps: each node's name, attributes and children. An ordinary page moves no node.
struct PlainTree(RefCell<Vec<PlainNode>>);

type PlainNode = (QualName, Vec<Attribute>, Vec<NodeOrText<usize>>);

impl PlainTree {
    fn new() -> Self {
        let tree = Self(RefCell::default());
        tree.create_comment(StrTendril::new());
        tree
    }
}

impl TreeSink for PlainTree {
    type Handle = usize;
    type Output = usize;
    type ElemName<'a> = Ref<'a, QualName>;

    fn finish(self) -> usize {
        self.0.borrow().len()
    }

    fn create_element(&self, name: QualName, attributes: Vec<Attribute>, _: ElementFlags) -> usize {
        self.0.borrow_mut().push((name, attributes, Vec::new()));
        self.0.borrow().len() - 1
    }

    fn create_comment(&self, _: StrTendril) -> usize {
        self.create_element(QualName::new(None, ns!(), local_name!("")), Vec::new(), ElementFlags::default())
    }

    fn create_pi(&self, target: StrTendril, _: StrTendril) -> usize {
        self.create_comment(target)
    }

    fn elem_name<'a>(&'a self, node: &'a usize) -> Ref<'a, QualName> {
        Ref::map(self.0.borrow(), |nodes| &nodes[*node].0)
    }

    fn append(&self, parent: &usize, child: NodeOrText<usize>) {
        self.0.borrow_mut()[*parent].2.push(child);
    }

    fn get_document(&self) -> usize {
        0
    }

    fn get_template_contents(&self, template: &usize) -> usize {
        *template
    }

    fn same_node(&self, one: &usize, other: &usize) -> bool {
        one == other
    }

    fn append_based_on_parent_node(&self, _: &usize, _: &usize, _: NodeOrText<usize>) {}
    fn append_before_sibling(&self, _: &usize, _: NodeOrText<usize>) {}
    fn append_doctype_to_document(&self, _: StrTendril, _: StrTendril, _: StrTendril) {}
    fn add_attrs_if_missing(&self, _: &usize, _: Vec<Attribute>) {}
    fn remove_from_parent(&self, _: &usize) {}
    fn reparent_children(&self, _: &usize, _: &usize) {}
    fn set_quirks_mode(&self, _: QuirksMode) {}
    fn parse_error(&self, _: Cow<'static, str>) {}
}
