//! Claims by DNS, against dnsmasq on loopback. It has no upstream, and knows only the records that a test gives it.

use std::net::{SocketAddr, TcpListener, TcpStream};
use std::path::Path;
use std::process::{Child, Command};
use std::time::Duration;

use crate::support::{ORIGIN, Server, Workspace, http_listing};

const NAME: &str = "_sealgrade-claim.acme.localhost";

pub struct Dnsmasq(Child);

impl Dnsmasq {
    /// Starts one on a free port, and has the workspace ask it.
    pub fn start(workspace: &Workspace, records: &[String]) -> Self {
        let address: SocketAddr = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
        // Debian keeps it off an ordinary user's PATH.
        let program = Some("/usr/sbin/dnsmasq").filter(|path| Path::new(path).exists()).unwrap_or("dnsmasq");
        let mut command = Command::new(program);
        command.args(["--no-daemon", "--conf-file=/dev/null", "--no-resolv", "--no-hosts", "--local=/localhost/"]);
        command.args(["--bind-interfaces", "--listen-address=127.0.0.1", &format!("--port={}", address.port())]);
        let mut server = Self(command.args(records).spawn().expect("dnsmasq is installed"));
        while TcpStream::connect(address).is_err() {
            assert!(server.0.try_wait().unwrap().is_none(), "dnsmasq ended");
            std::thread::sleep(Duration::from_millis(20));
        }
        workspace.set("dns_server", address.to_string());
        server
    }
}

impl Drop for Dnsmasq {
    fn drop(&mut self) {
        let _ = (self.0.kill(), self.0.wait());
    }
}

#[test]
#[ignore = "needs dnsmasq, which .ci/run installs"]
fn a_txt_record_proves_a_claim_until_the_server_says_that_it_is_gone() {
    let (vendor, workspace) = (Server::start(), Workspace::new());
    workspace.admit("acme", &http_listing("acme", "POST", &vendor.url("acme.localhost/v1/send")));
    let claim = ["claim", "acme.localhost", "--key-file", "vendor.key", "--origin", ORIGIN, "--proof", "dns"];
    let claim = |flags: &[&str]| workspace.run_outside(&[&claim, flags].concat()).succeeds();
    let token = claim(&["--token"]).stdout.trim().to_owned();
    let txt = |name: &str, text: &str| format!("--txt-record={name},{text}");
    // Too much for one datagram, so it has to come over TCP.
    let padding = || (0..8).map(|number| txt(NAME, &number.to_string().repeat(200)));
    let cases = [
        (vec![], 1),
        (vec![txt("acme.localhost", &token)], 1),
        (vec![txt(NAME, "sealgrade-claim=00")], 1),
        (vec![txt(NAME, &token)], 0),
        (vec![txt(NAME, &format!("{},{}", &token[..30], &token[30..]))], 0),
        (vec![format!("--cname={NAME},proofs.localhost"), txt("proofs.localhost", &token)], 0),
        (padding().chain([txt(NAME, &token)]).chain(padding()).collect(), 0),
    ];
    for (records, code) in cases {
        let _server = Dnsmasq::start(&workspace, &records);
        claim(&["--out", "claim.json"]);
        let words = if code == 0 { "Sealed" } else { "has no TXT record" };
        workspace.run(&["inbox", "add", "claim.json"]).exits(code).says(words);
    }
    workspace.probe().says("could not be checked, and stays valid");
    let _server = Dnsmasq::start(&workspace, &[]);
    workspace.probe().says("will lapse if");
    workspace.age_missed_proofs(24);
    workspace.probe().says("has lapsed");
    assert_eq!(workspace.publish_verified().records_of("reply").len(), 5);
}
