//! A scan's check of SPF, DMARC and DKIM, against dnsmasq on loopback.

use crate::interop::dnsmasq::Dnsmasq;
use crate::support::{Reply, Server, Workspace};

#[test]
#[ignore = "needs dnsmasq, which .ci/run installs"]
fn email_is_authenticated_by_the_records_that_a_real_server_gives() {
    let (site, workspace) = (Server::start(), Workspace::new());
    site.route("GET /", Reply::html(200, "<h1>Acme</h1>"));
    let url = site.url("docs.acme.localhost");
    let result = || {
        let scan = workspace.run(&["scan", &url, "--loopback", "--scorecard", "discoverability", "--json"]).json();
        let checks = scan["scorecards"]["discoverability"]["checks"].as_array().unwrap();
        checks.iter().find(|check| check["id"] == "identity.email_auth").unwrap()["result"].clone()
    };
    let txt = |labels: &str, text: &str| format!("--txt-record={labels}acme.localhost,{text}");
    let (spf, dmarc) = (txt("", "v=spf1 -all"), txt("_dmarc.", "v=DMARC1; p=reject"));
    // A key of 2048 bits does not fit one string.
    let key = format!("v=DKIM1; k=rsa; p={},{}", "A".repeat(200), "B".repeat(192));
    let with = |more: Vec<String>| [vec![spf.clone(), dmarc.clone()], more].concat();
    let alias = "--cname=s1._domainkey.acme.localhost,keys.acme.localhost".to_owned();
    // Too much for one datagram, and more records than are sealed.
    let tokens = (0..40).map(|number| txt("", &format!("a-verification={number:060}")));
    let cases = [
        (vec![], "fail"),
        (vec![txt("docs.", "v=spf1 -all")], "partial"),
        (with(vec![txt("selector1._domainkey.", &key)]), "pass"),
        (with(vec![alias, txt("keys.", &key)]), "pass"),
        (with(tokens.chain([txt("google._domainkey.", &key)]).collect()), "pass"),
        (with(vec![txt("default._domainkey.", "v=DKIM1; p=")]), "unmeasured"),
        (with(vec![txt("other._domainkey.", &key)]), "unmeasured"),
        (with(vec![txt("s1._domainkey.", &key), txt("", "v=spf1 mx")]), "partial"),
        // dnsmasq has no upstream, so it refuses a query that it is told to forward.
        (vec!["--server=/_dmarc.acme.localhost/#".to_owned(), spf.clone()], "unmeasured"),
    ];
    for (records, wanted) in cases {
        let _server = Dnsmasq::start(&workspace, &records);
        assert_eq!(result(), wanted, "{records:?}");
    }
    assert_eq!(result(), "unmeasured", "the server has gone");
}
