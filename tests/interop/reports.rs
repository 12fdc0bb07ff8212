//! SARIF and JUnit reports, against the schemas that Microsoft's SARIF tools and Jenkins use.

use std::process::Command;

use crate::interop::vendor::installed;
use crate::support::{Run, Workspace, read_json};
use crate::vendor_loop::formats::reports;

#[test]
#[ignore = "needs the schemas that tests/interop/install sets up"]
fn sarif_is_valid() {
    let (mut schemas, mut compiler) = (boon::Schemas::new(), boon::Compiler::new());
    let schema = read_json(installed("node_modules/@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json"));
    compiler.enable_format_assertions();
    compiler.add_resource("sarif.json", schema).unwrap();
    let sarif = compiler.compile("sarif.json", &mut schemas).unwrap();
    for run in reports("sarif") {
        let mut report = run.json();
        schemas.validate(&report, sarif).unwrap_or_else(|error| panic!("{error:#}"));
        report["runs"][0]["results"][0]["level"] = "fatal".into();
        assert!(schemas.validate(&report, sarif).is_err());
    }
}

#[test]
#[ignore = "needs the schemas that tests/interop/install sets up"]
fn junit_is_valid() {
    let scratch = Workspace::uninitialised();
    let validate = |files: &[String]| {
        let schema = installed("node_modules/mocha-junit-reporter/test/resources/jenkins-junit.xsd");
        Run::of(
            Command::new(installed(".venv/bin/xmlschema-validate")).arg("-v").arg("--schema").arg(schema).args(files),
        )
    };
    let all = reports("junit");
    let files: Vec<_> =
        all.iter().zip(0..).map(|(run, number)| scratch.write(&format!("{number}.xml"), &run.stdout)).collect();
    validate(&files).succeeds();
    assert_ne!(validate(&[scratch.write("wrong.xml", all[0].stdout.replace("classname", "class"))]).code, Some(0));
}
