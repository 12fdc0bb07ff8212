//! Takes the FastAPI service of docs/guides/from-c-to-a-plus.md to an A+: once by the printed advice alone, and once by the guide.

use serde_json::{Value, json};

use crate::interop::vendor::Vendor;
use crate::support::following::edit_listing;
use crate::support::{Run, Workspace, transcript};

const GUIDE: &str = include_str!("../../docs/guides/from-c-to-a-plus.md");

/// A service that restarts with each addition to its source.
struct Service {
    workspace: Workspace,
    source: String,
    running: Vendor,
}

impl Service {
    fn start(source: &str) -> Self {
        let workspace = Workspace::uninitialised();
        let running = Vendor::python("fastapi_service.py", &[&workspace.write("service.py", source)]);
        Self { workspace, source: source.into(), running }
    }

    fn add(&mut self, source: &str) {
        self.source += &format!("\n{source}");
        self.workspace.write("service.py", &self.source);
        self.running.restart();
    }

    /// Runs a command of the guide, at the port that the service was given.
    fn run(&self, line: &str) -> Run {
        let (command, saved_as) = line.split_once(" > ").map_or((line, None), |(command, file)| (command, Some(file)));
        let command = command.replace("localhost:8000", &self.running.url(""));
        let run = self.workspace.run_outside(&command.split(' ').skip(1).collect::<Vec<_>>());
        saved_as.map(|file| self.workspace.write(file, &run.stdout));
        run
    }
}

fn block(language: &str) -> impl Iterator<Item = &'static str> {
    transcript::blocks(GUIDE).filter(move |(own, _)| *own == language).map(|(_, code)| code)
}

/// Each sample and edit of the first way that is printed: where it goes, and its text.
fn printed_steps(printed: &str) -> Vec<(&str, String)> {
    let way = printed.split("\n  To reach ").nth(1).unwrap();
    let mut steps: Vec<(&str, String)> = Vec::new();
    for line in way.lines() {
        match (line.strip_prefix("           ").or(line.is_empty().then_some("")), line.strip_prefix("       ")) {
            (Some(code), _) => steps.last_mut().into_iter().for_each(|(_, text)| *text += &format!("{code}\n")),
            (None, Some(place)) => steps.push((place, String::new())),
            (None, None) => {}
        }
    }
    steps
}

/// Python that makes FastAPI serve a sample.
fn python_for(place: &str, text: &str) -> String {
    if place.starts_with("In the OpenAPI document") {
        let fragment: Value = serde_json::from_str(text).unwrap();
        let items = fragment["paths"].as_object().unwrap().iter();
        let operations = items
            .flat_map(|(path, item)| item.as_object().unwrap().iter().map(move |(method, one)| (path, method, one)));
        let route = |(path, method, one)| {
            format!("app.add_api_route({path:?}, lambda: {{}}, methods=[{method:?}], openapi_extra={one})\n")
        };
        return operations.map(route).collect();
    }
    let (head, body) = text.trim_end().split_once("\n\n").expect(place);
    let (status, media_type) = (head.split(' ').nth(1).unwrap(), head.split("Content-Type: ").nth(1).unwrap());
    let response = format!("Response({}, {status}, media_type={media_type:?})", json!(body));
    match place.strip_prefix("The answer to `GET https://acme.example") {
        Some(path) => {
            format!("app.add_api_route({:?}, lambda: {response}, include_in_schema=False)", path.trim_end_matches("`:"))
        }
        None if place.contains("refusal") => format!("app.add_exception_handler({status}, lambda *_: {response})"),
        None => panic!("this test cannot serve {place}"),
    }
}

#[test]
#[ignore = "needs the servers that tests/interop/install sets up"]
fn the_printed_advice_alone_earns_an_a_plus_and_one_untyped_error_fails_the_baseline() {
    const CHECK: &str = "sealgrade check acme.toml --loopback --resolve acme.example=localhost:8000";
    let (mut service, mut listing) =
        (Service::start(block("python").next().unwrap()), block("toml").next().unwrap().to_owned());
    service.workspace.write("acme.toml", &listing);
    let first = service.run(&format!("{CHECK} --min A+")).exits(1).says("C is under the minimum");
    for (place, text) in printed_steps(&first.stdout) {
        if !place.contains("listing") {
            service.add(&python_for(place, &text));
            continue;
        }
        let [remove, add] = ["- ", "+ "]
            .map(|sign| text.lines().filter_map(|line| line.strip_prefix(sign)).collect::<Vec<_>>().join("\n"));
        listing = edit_listing(&listing, place.split('`').nth(1), &remove, &add);
    }
    service.workspace.write("acme.toml", &listing);
    assert_eq!(service.run(&format!("{CHECK} --min A+ --json > card.json")).succeeds().json()["letter"], "A+");
    service.run(&format!("{CHECK} --baseline card.json")).succeeds();

    service.add("app.add_exception_handler(401, lambda *_: Response('Unauthorized', 401))");
    service
        .run(&format!("{CHECK} --baseline card.json"))
        .exits(1)
        .says("The letter was A+, and is C.")
        .says("Confirm (by http) was machine");
}

#[test]
#[ignore = "needs the servers that tests/interop/install sets up"]
fn the_guides_commands_print_what_it_shows() {
    let (mut service, mut commands) = (Service::start(block("python").next().unwrap()), 0);
    for (language, code) in transcript::blocks(GUIDE).skip(1) {
        match language {
            "python" => service.add(code),
            "toml" => drop(service.workspace.write("acme.toml", code)),
            "console" => {
                for (command, shown) in transcript::commands(code) {
                    let run = service.run(command).exits(shown.contains("The gate failed.").into());
                    assert_eq!(transcript::first_missing(&run, shown), None, "{run}");
                    commands += 1;
                }
            }
            _ => {}
        }
    }
    assert_eq!(commands, 3);
}
