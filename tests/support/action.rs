//! Runs the steps of `action.yml` as a runner would. Only `cargo` and `rustup` are stubs: the `cargo` stub installs the
//! program under test.

use std::collections::BTreeMap;
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use serde::Deserialize;

use super::{Run, Workspace};

const CARGO: &str = r#"#!/bin/sh
set -eu
[ "$2 $4 $6" = "install --path --root" ] && [ -f "$5/Cargo.lock" ] && [ -z "${SEALGRADE_VENDOR_KEY:-}" ] || exit 1
mkdir -p "$7/bin"
ln -s "$BUILT" "$7/bin/sealgrade"
"#;

#[derive(Deserialize)]
struct Action {
    inputs: BTreeMap<String, Input>,
    runs: Runs,
}

#[derive(Deserialize)]
struct Input {
    #[serde(default)]
    default: String,
}

#[derive(Deserialize)]
struct Runs {
    steps: Vec<Step>,
}

#[derive(Deserialize)]
struct Step {
    run: String,
    #[serde(rename = "if")]
    condition: Option<String>,
    #[serde(default)]
    env: BTreeMap<String, String>,
}

/// Runs the action in the scratch folder, where it leaves `output` and `summary`. Returns the step that failed, or else
/// the last step.
pub fn run(workspace: &Workspace, given: &[(&str, &str)], environment: &[(String, String)]) -> Run {
    for (name, script) in [("bin/cargo", CARGO), ("bin/rustup", "#!/bin/sh\n")] {
        fs::set_permissions(workspace.write(name, script), Permissions::from_mode(0o755)).unwrap();
    }
    let action: Action = serde_saphyr::from_str(include_str!("../../action.yml")).unwrap();
    let given = BTreeMap::from_iter(given.iter().copied());
    let input = |name: &str| given.get(name).copied().unwrap_or(&action.inputs[name].default);
    let holds = |condition: &str| match condition.split(' ').collect::<Vec<_>>()[..] {
        ["inputs.mode", sign @ ("==" | "!="), mode] => (input("mode") == mode.trim_matches('\'')) == (sign == "=="),
        _ => panic!("this runner cannot read the condition {condition}"),
    };
    let mut last = None;
    for step in action.runs.steps.iter().filter(|step| step.condition.as_deref().is_none_or(holds)) {
        assert!(!step.run.contains("${{"), "an input reaches a script only through `env`");
        let mut bash = Command::new("bash");
        bash.args(["--noprofile", "--norc", "-eo", "pipefail", "-c", &step.run]).current_dir(workspace.path(""));
        bash.env_clear().envs(environment.iter().cloned()).env("BUILT", env!("CARGO_BIN_EXE_sealgrade"));
        bash.env("PATH", format!("{}:{}", workspace.path("bin").display(), std::env::var("PATH").unwrap()));
        bash.env("GITHUB_ACTION_PATH", env!("CARGO_MANIFEST_DIR")).env("GITHUB_OUTPUT", workspace.path("output"));
        bash.env("GITHUB_STEP_SUMMARY", workspace.path("summary"));
        bash.env("RUNNER_TEMP", workspace.path("runner temp")).env("HOME", workspace.path(""));
        for (variable, expression) in &step.env {
            bash.env(variable, input(expression.strip_prefix("${{ inputs.").unwrap().strip_suffix(" }}").unwrap()));
        }
        if last.insert(Run::of(&mut bash)).code != Some(0) {
            break;
        }
    }
    last.expect("the action has a step")
}
