//! Runs each guide word for word, in an empty folder that has the examples. A `sh` block starts servers, and a `console`
//! block is typed into one shell. Only the ports differ from the page, since the system chooses them.

use std::env;
use std::fs;
use std::path::Path;
use std::process::Command;
use std::thread::sleep;
use std::time::Duration;

use crate::support::{Run, Serving, Workspace, checkout, files_under, program, transcript};

const VENDOR_PORT: &str = "8000";
const OPERATOR_PORT: &str = "8080";

struct Reader {
    /// Declared first, so that they stop before their folder is deleted.
    servers: Vec<Serving>,
    workspace: Workspace,
    /// Each port on the page, and the one in use.
    ports: Vec<(String, String)>,
}

impl Reader {
    fn new() -> Self {
        let workspace = Workspace::uninitialised();
        for file in files_under(checkout("examples")).into_iter().chain(files_under(checkout("target/js"))) {
            fs::copy(&file, workspace.path(file.file_name().unwrap().to_str().unwrap())).unwrap();
        }
        workspace.write(".variables", "");
        Self { servers: Vec::new(), workspace, ports: Vec::new() }
    }

    /// A shell that has both programs on its path, and the same scratch home as they would.
    fn shell(&self, script: &str) -> Command {
        let sealgrade = self.workspace.command("sealgrade");
        let programs = Path::new(program("sealgrade").get_program()).parent().unwrap().to_owned();
        let mut shell = Command::new("bash");
        shell.args(["-o", "pipefail", "-c", script]).current_dir(self.workspace.path(""));
        shell.envs(sealgrade.get_envs().filter_map(|(name, value)| Some((name, value?))));
        shell.env("PATH", format!("{}:{}", programs.display(), env::var("PATH").unwrap()));
        shell.env("npm_config_offline", "true").env("npm_config_audit", "false");
        shell
    }

    fn start(&mut self, line: &str) {
        let (port, line) = match line.strip_suffix(VENDOR_PORT) {
            Some(vendor) => (VENDOR_PORT, format!("exec {vendor} 0")),
            None => (OPERATOR_PORT, format!("exec {} --listen 0", line.trim_end_matches("--listen 8080"))),
        };
        let server = Serving::on_its_own_port(self.shell(&line));
        let chosen = server.url.trim_end_matches('/').rsplit_once(':').unwrap().1;
        self.ports.push((format!(":{port}"), format!(":{chosen}")));
        self.servers.push(server);
        let listing = fs::read_to_string(self.workspace.path("acme.toml")).unwrap();
        self.workspace.write("acme.toml", self.with_ports(&listing));
    }

    fn with_ports(&self, text: &str) -> String {
        self.ports.iter().fold(text.to_owned(), |text, (shown, chosen)| text.replace(shown, chosen))
    }

    fn type_in(&self, command: &str, shown: &str) {
        let (command, shown) = (self.with_ports(command), self.with_ports(shown));
        let script = format!("set -a; source .variables; {command}; code=$?; export -p >.variables; exit $code");
        let code = shown.starts_with("Refused:").into();
        let is_as_shown = |run: &Run| run.code == Some(code) && transcript::first_missing(run, &shown).is_none();
        let mut run = Run::of(&mut self.shell(&script));
        // A person types more slowly than the site is published, so a download may be tried again.
        for _ in (0..300).take_while(|_| command.starts_with("curl")) {
            if is_as_shown(&run) {
                break;
            }
            sleep(Duration::from_millis(200));
            run = Run::of(&mut self.shell(&script));
        }
        assert_eq!(transcript::first_missing(&run, &shown), None, "{run}");
        run.exits(code);
    }
}

/// Returns how many commands were typed.
fn follow(guide: &str) -> usize {
    let (mut reader, mut typed) = (Reader::new(), 0);
    for (language, block) in transcript::blocks(guide) {
        match language {
            "sh" => block.lines().for_each(|line| reader.start(line)),
            "console" => {
                for (command, shown) in transcript::commands(block) {
                    reader.type_in(command, shown);
                    typed += 1;
                }
            }
            _ => {}
        }
    }
    typed
}

#[test]
#[ignore = "needs verifier/js/build to have run, and Python, Node and curl"]
fn each_guides_commands_print_what_it_shows() {
    for guide in [
        include_str!("../../docs/guides/operators.md"),
        include_str!("../../docs/guides/vendors.md"),
        include_str!("../../docs/guides/auditors.md"),
        include_str!("../../docs/guides/other-sites.md"),
    ] {
        assert_eq!(follow(guide), guide.matches("\n$ ").count());
    }
}
