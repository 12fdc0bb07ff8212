use boon::{Compiler, SchemaIndex, Schemas};
use serde_json::{Value, json};

use crate::site::{CARDS, files, listing, market, stop_waiting_for_silence, vendor};
use crate::support::{Release, Reply, read_json};

/// A schema as a release ships it.
pub struct Schema(Schemas, SchemaIndex);

impl Schema {
    pub fn of(release: &Release, name: &str) -> Self {
        let (mut schemas, mut compiler, id) = (Schemas::new(), Compiler::new(), "urn:sealgrade:schema");
        compiler.enable_format_assertions();
        compiler.add_resource(id, read_json(release.folder.join(format!("schemas/{name}.json")))).unwrap();
        let index = compiler.compile(id, &mut schemas).unwrap_or_else(|error| panic!("{name}: {error:#}"));
        Self(schemas, index)
    }

    #[track_caller]
    pub fn accepts(&self, value: &Value) {
        if let Err(error) = self.0.validate(value, self.1) {
            panic!("{error:#}\n{value}");
        }
    }
}

fn from_toml(text: &str) -> Value {
    toml::from_str(text).unwrap()
}

#[test]
fn twins_of_every_shape_and_the_index_and_listings_are_valid() {
    let vendor = vendor();
    let workspace = market(&vendor);
    let release = workspace.publish("site");
    let [twins, index, listings] = ["twin", "index", "listing"].map(|name| Schema::of(&release, name));
    index.accepts(&release.index());
    for (slug, letter) in CARDS {
        assert_eq!(release.twin(slug)["letter"], letter);
        twins.accepts(&release.twin(slug));
    }
    files(&release, &["toml"]).iter().for_each(|(_, listing)| listings.accepts(&from_toml(listing)));
    for example in include_str!("../../docs/listings.md").split("```toml\n").filter(|text| text.starts_with("slug")) {
        listings.accepts(&from_toml(example.split("```").next().unwrap()));
    }
    twins.accepts(&workspace.run_outside(&["check", "submitted/keyed.toml", "--loopback", "--json"]).succeeds().json());

    stop_waiting_for_silence(&workspace);
    let second = format!("[[interfaces]]\nkind = 'mcp'\ntool = 't'\nurl = '{0}'\nsource = '{0}'\n", vendor.url("/mcp"));
    vendor.route("GET /mute.md", Reply::empty(503));
    vendor.route("GET /llms.txt", Reply::html(200, "Not here"));
    vendor.route("POST /v1/terse", Reply::empty(503));
    let rich = format!("documents = ['{}']\n{}{second}", vendor.url("/mute.md"), listing("rich", &vendor, "/v1/send"));
    workspace.admit("rich", &rich);
    workspace.probe();
    workspace.admit("keyed", &listing("keyed", &vendor, "/v1/open"));
    let release = workspace.publish("site");
    index.accepts(&release.index());
    for (slug, shape) in [("rich", "/silent/0"), ("rich", "/paths/0"), ("rich", "/notes/0"), ("terse", "/unsettled/at")]
    {
        assert!(release.twin(slug).pointer(shape).is_some(), "{slug} lacks {shape}");
        twins.accepts(&release.twin(slug));
    }
    assert_eq!(release.twin("keyed")["superseded"], true);
    twins.accepts(&release.twin("keyed"));
}

#[test]
fn a_wrong_value_is_refused_and_only_a_listing_refuses_an_added_member() {
    let workspace = market(&vendor());
    let release = workspace.publish("site");
    let (twin, index, changes) =
        (release.twin("keyed"), release.index(), read_json(release.folder.join("changes.json")));
    let listing = from_toml(include_str!("../../examples/example.toml"));
    // The schema, a valid document, a place in it, what is put there (`None` removes it), and whether that is valid.
    let cases = [
        ("twin", &twin, "/letter", Some(json!("E")), false),
        ("twin", &twin, "/format", Some(json!("sealgrade.card/2")), false),
        ("twin", &twin, "/slug", Some(json!("../a")), false),
        ("twin", &twin, "/fresh_until", Some(json!("2027-01-01T00:00:00Z")), false),
        ("twin", &twin, "/digests/revision", Some(json!("sha256:ABC")), false),
        ("twin", &twin, "/steps", Some(json!([twin["steps"][0]])), false),
        ("twin", &twin, "/steps/0/outcome", Some(json!("fine")), false),
        ("twin", &twin, "/product", None, false),
        ("twin", &twin, "/later", Some(json!(1)), true),
        ("twin", &twin, "/steps/0/later", Some(json!(1)), true),
        ("index", &index, "/cards/0/outcomes/pay", None, false),
        ("index", &index, "/pending/0/reason", Some(json!(503)), false),
        ("index", &index, "/later", Some(json!(1)), true),
        ("index", &index, "/cards/0/later", Some(json!(1)), true),
        ("changes", &changes, "/changes", Some(json!([{"cause": "luck"}])), false),
        ("listing", &listing, "/product", None, true),
        ("listing", &listing, "/job", None, false),
        ("listing", &listing, "/domains", Some(json!([])), false),
        ("listing", &listing, "/interfaces/0/kind", Some(json!("grpc")), false),
        ("listing", &listing, "/letter", Some(json!("A+")), false),
    ];
    for (name, document, place, value, is_valid) in cases {
        let (schema, mut document) = (Schema::of(&release, name), document.clone());
        schema.accepts(&document);
        let (parent, member) = place.rsplit_once('/').unwrap();
        let members = document.pointer_mut(parent).unwrap().as_object_mut().unwrap();
        members.remove(member);
        members.extend(value.map(|value| (member.to_owned(), value)));
        assert_eq!(schema.0.validate(&document, schema.1).is_ok(), is_valid, "{name} {place}");
    }
}

#[test]
fn the_docs_show_the_very_consumer_that_is_run() {
    let consumer = include_str!("../../examples/letters.py");
    assert!(include_str!("../../docs/guides/other-sites.md").contains(&format!("```python\n{consumer}```")));
}
