//! Signs up to a real Gitea, with its image CAPTCHA and without.

use std::fs;

use crate::interop::assert_kept_nowhere;
use crate::interop::vendor::Vendor;
use crate::support::signup::{points, token};
use crate::support::{Workspace, http_listing};

#[test]
#[ignore = "needs the servers that tests/interop/install sets up"]
fn gitea_is_signed_up_to_once_and_never_past_its_captcha() {
    let cases: [(&[&str], &str, &[&str]); 2] =
        [(&[], "20 15 20 0 ? 20 0", &["POST /user/sign_up"]), (&["captcha"], "20 0 ? 0 ? ? 0", &[])];
    for (args, earned, posts) in cases {
        let (gitea, workspace) = (Vendor::node("gitea.js", args), Workspace::new());
        // Gitea serves this folder at `/.well-known`.
        let folder = gitea.file("custom/public/.well-known");
        let token = token(&workspace, &gitea.url("/"));
        fs::create_dir_all(&folder).and_then(|()| fs::write(folder.join("sealgrade-signup"), token)).unwrap();

        let listing = http_listing("gitea", "GET", &gitea.url("/api/v1/version"));
        workspace.admit("gitea", &format!("scorecards = [\"signup\"]\n{listing}"));
        workspace.probe();
        let twin = workspace.publish_verified().twin("gitea");
        assert_eq!(points(&twin), earned, "{:#}", twin["scorecards"]);
        let requests = gitea.journal("requests");
        assert_eq!(requests.iter().filter(|line| !line.starts_with("GET ")).collect::<Vec<_>>(), posts);
        assert_kept_nowhere(&workspace, &gitea.journal("cookies"));
    }
}
