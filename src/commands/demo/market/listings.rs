//! The sample vendors' listings. `SITE` stands for the vendor's own origin.

const SEND: &str =
    "[[interfaces]]\nkind = \"http\"\nmethod = \"POST\"\nurl = \"SITE/v1/emails\"\nsource = \"SITE/docs\"\n";
const MCP: &str = "[[interfaces]]\nkind = \"mcp\"\nurl = \"SITE/mcp\"\ntool = \"send_email\"\nsource = \"SITE/docs\"\n";
const FREE: &str = "no_card = { reason = \"free\", source = \"SITE/pricing\" }\n";
const PER_CALL: &str = "no_card = { reason = \"per_call\", source = \"SITE/pricing\" }\n";

/// The slug, the name, the listing's parts, and the roles of its pages.
const VENDORS: [(&str, &str, &[&str], &[&str]); 7] = [
    ("pennypost", "Pennypost", &[PER_CALL, SEND], &[]),
    ("nodmail", "Nodmail", &[FREE, SEND, MCP], &["signup"]),
    ("keyring", "Keyring Mail", &[FREE, SEND], &["signup"]),
    ("cardstock", "Cardstock", &[SEND], &["signup", "checkout"]),
    ("refill", "Refill Relay", &[SEND], &["signup", "top_up"]),
    ("velvet-rope", "Velvet Rope", &[SEND], &["sales", "checkout"]),
    ("inkwell", "Inkwell", &[FREE], &["signup"]),
];

pub(super) fn all(port: u16) -> impl Iterator<Item = (&'static str, String)> {
    VENDORS.into_iter().map(move |(slug, vendor, parts, roles)| {
        let head = format!(
            "slug = \"{slug}\"\nvendor = \"{vendor}\"\ndomains = [\"{slug}.localhost\"]\nsite = \"SITE\"\n\
             job = \"Send an email\"\njob_key = \"email-send\"\n"
        );
        let pages = roles.iter().map(|role| format!("[[pages]]\nrole = \"{role}\"\nurl = \"SITE/{role}\"\n"));
        let all: Vec<_> = std::iter::once(head).chain(parts.iter().map(ToString::to_string)).chain(pages).collect();
        (slug, all.join("\n").replace("SITE", &format!("http://{slug}.localhost:{port}")))
    })
}
