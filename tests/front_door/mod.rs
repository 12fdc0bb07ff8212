//! What a stranger can do at a served workspace: have a site scanned, ask to be listed, and lose their way.

mod asking;
mod limits;
mod reports;
mod wandering;

use serde_json::{Value, json};

use crate::support::keyed::{keyed_vendor, listing};
use crate::support::stall::eventually;
use crate::support::{Fetched, Server, Serving, Workspace};

const BROWSER: &str = "accept: text/html,application/xhtml+xml,*/*;q=0.8";
const FORM: &str = "content-type: application/x-www-form-urlencoded";
const HTML: &str = "text/html; charset=utf-8";

/// A served workspace with one card, `acme`, and with intake and public scans on.
struct Operator {
    server: Serving,
    workspace: Workspace,
    vendor: Server,
}

impl Operator {
    fn start() -> Self {
        Self::with(|_| ())
    }

    fn with(set_up: impl FnOnce(&Workspace)) -> Self {
        let (vendor, workspace) = (keyed_vendor(), Workspace::new());
        workspace.admit("acme", &listing("acme", &vendor));
        workspace.probe();
        ["intake", "public_scans"].into_iter().for_each(|setting| workspace.set(setting, true));
        workspace.set("trusted_proxy", "127.0.0.1");
        set_up(&workspace);
        workspace.publish("site");
        Self { server: Serving::start(workspace.sealgrade(&["serve"])), workspace, vendor }
    }

    /// Kills the server, does `meanwhile`, and starts another.
    fn restart(self, meanwhile: impl FnOnce(&Workspace)) -> Self {
        let Self { server, workspace, vendor } = self;
        drop(server);
        meanwhile(&workspace);
        Self { server: Serving::start(workspace.sealgrade(&["serve"])), workspace, vendor }
    }

    /// Asks for a scan as the client with this number.
    fn ask(&self, client: u8, request: Value) -> Fetched {
        let from = format!("x-forwarded-for: 192.0.2.{client}");
        self.server.send("POST /api/v1/scans", &[&from], request.to_string().as_bytes())
    }

    /// Asks for a scan, which must be taken, and returns its id.
    #[track_caller]
    fn queue(&self, url: &str) -> String {
        let taken = self.ask(1, json!({"url": url}));
        assert_eq!(taken.status, 202, "{}", taken.json());
        taken.json()["id"].as_str().unwrap().to_owned()
    }

    fn status(&self, id: &str) -> Value {
        self.server.get(&format!("/api/v1/scans/{id}")).json()
    }

    #[track_caller]
    fn ended(&self, id: &str) -> Value {
        eventually(|| !matches!(self.status(id)["status"].as_str(), Some("queued" | "running")));
        self.status(id)
    }

    /// The id of a scan that has been completed.
    #[track_caller]
    fn scanned(&self, url: &str) -> String {
        let id = self.queue(url);
        assert_eq!(self.ended(&id)["status"], "completed", "{}", self.status(&id));
        id
    }

    fn browse(&self, path: &str) -> Fetched {
        self.server.send(&format!("GET {path}"), &[BROWSER], b"")
    }

    fn post_form(&self, path: &str, fields: &[(&str, &str)]) -> Fetched {
        let body = url::form_urlencoded::Serializer::new(String::new()).extend_pairs(fields).finish();
        self.server.send(&format!("POST {path}"), &[BROWSER, FORM], body.as_bytes())
    }
}

fn limit(workspace: &Workspace, limits: &str) {
    workspace.set("scan_limits", limits.parse::<toml::Table>().unwrap());
}
