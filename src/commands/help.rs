//! Both programs' help follows the same rules: commands are grouped by who uses them, each has an example that parses,
//! and a flag means the same thing in every command. The tests enforce these rules.

use clap::{Command, CommandFactory};
use sealgrade_verifier::shell::manual;

use super::Arguments;

/// Each heading, with the first command under it. The order is that of [`super::Command`].
const GROUPS: [(&str, &str); 7] = [
    ("Try it, with no workspace", "demo"),
    ("Write listings", "draft"),
    ("Operators: run a catalog", "init"),
    ("Operators: inspect it", "status"),
    ("Operators: maintain it", "key"),
    ("Auditors (see also sealgrade-verify)", "audit"),
    ("Vendors", "propose"),
];

/// Commands that use no workspace. They still accept `-C` and `--accept-clock`, because a script may pass those flags
/// to every command.
const NO_WORKSPACE: [&str; 17] = [
    "demo",
    "check",
    "mend",
    "draft",
    "import",
    "lint",
    "audit",
    "mirror",
    "compare",
    "render",
    "propose",
    "report",
    "claim",
    "reassess",
    "attest",
    "vendor-run",
    "submit",
];

pub(super) fn definition() -> Command {
    let program = Arguments::command();
    let template = format!("{{about}}\n\n{{usage-heading}} {{usage}}\n{}{{options}}{{after-help}}", lists(&program));
    let unused: Vec<_> = program.get_arguments().map(|flag| flag.clone().hide(true)).collect();
    let program = program.mut_subcommands(|command| match NO_WORKSPACE.contains(&command.get_name()) {
        true => command.args(&unused),
        false => command,
    });
    manual::with_manual(program).help_template(template)
}

/// Lists the commands under their headings, and ends with the heading for the options. Written here because clap
/// supports only one heading for all commands.
fn lists(program: &Command) -> String {
    let (header, literal) = (program.get_styles().get_header(), program.get_styles().get_literal());
    let width = program.get_subcommands().map(|command| command.get_name().len()).max().unwrap_or(0);
    let mut text = String::new();
    for command in program.get_subcommands() {
        let (name, about) = (command.get_name(), command.get_about().cloned().unwrap_or_default());
        if let Some((heading, _)) = GROUPS.iter().find(|(_, first)| *first == name) {
            text += &format!("\n{header}{heading}:{header:#}\n");
        }
        text += &format!("  {literal}{name:width$}{literal:#}  {about}\n");
    }
    text + &format!("\n{header}Options:{header:#}\n")
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use clap::Arg;

    use super::*;

    fn programs() -> [Command; 2] {
        [definition(), sealgrade_verifier::shell::definition()]
    }

    /// Every command of both programs, with its full name, such as `sealgrade policy pin`.
    fn commands() -> Vec<(String, Command)> {
        let (mut waiting, mut all) = (Vec::from(programs().map(|program| (String::new(), program))), Vec::new());
        while let Some((above, command)) = waiting.pop() {
            let path = format!("{above} {}", command.get_name()).trim().to_owned();
            waiting.extend(command.get_subcommands().map(|below| (path.clone(), below.clone())));
            all.push((path, command));
        }
        all
    }

    fn help(argument: &Arg) -> String {
        argument.get_help().map(ToString::to_string).unwrap_or_default()
    }

    /// The example command lines in a command's help, each split into its arguments.
    fn examples(command: &Command) -> Vec<Vec<String>> {
        let text = command.get_after_help().map(ToString::to_string).unwrap_or_default().replace("\\\n", "");
        let lines = text.lines().skip_while(|line| !["Example:", "Examples:"].contains(line)).skip(1);
        let calls = lines.take_while(|line| !line.is_empty()).flat_map(|line| line.split(" && "));
        calls.map(|call| shlex::split(call.split(" > ").next().unwrap()).expect(call)).collect()
    }

    #[test]
    fn clap_finds_no_fault_in_either_program() {
        programs().into_iter().for_each(Command::debug_assert);
    }

    #[test]
    fn every_command_and_argument_has_one_line_of_help() {
        for (path, command) in commands() {
            let about = command.get_about().map(ToString::to_string).unwrap_or_default();
            let named = command.get_arguments().map(|argument| (argument.get_id().as_str(), help(argument)));
            for (name, text) in named.chain([("itself", about)]) {
                assert!(text.starts_with(char::is_uppercase) && !text.ends_with('.'), "{path}, {name}: {text:?}");
            }
            assert!(command.get_long_about().is_none(), "{path}: more than a line goes in after_help");
        }
    }

    #[test]
    fn every_command_has_an_example_of_itself_and_every_example_parses() {
        for (path, command) in commands() {
            let called = examples(&command).into_iter().map(|words| {
                let program = programs().into_iter().find(|program| program.get_name() == words[0]).expect(&words[0]);
                let matches = program.try_get_matches_from(&words).unwrap_or_else(|error| panic!("{words:?}: {error}"));
                let below = std::iter::successors(matches.subcommand(), |(_, matches)| matches.subcommand());
                below.fold(format!("{} ", words[0]), |path, (name, _)| format!("{path}{name} "))
            });
            assert_ne!(called.filter(|called| called.starts_with(&format!("{path} "))).count(), 0, "{path}");
        }
    }

    #[test]
    fn flags_of_one_name_have_one_value_name_and_open_with_the_same_clause() {
        // The meaning of these flags depends on the command, so only the opening words of their help must match.
        let general: &[(&str, &str, &[&str])] = &[
            ("all", "Include ", &[""]),
            ("json", "Print ", &[""]),
            ("min", "Exit 1 unless ", &["LETTER", "[NAME=]SCORE"]),
            ("out", "Write ", &["FILE", "DIR", "FILE|DIR"]),
        ];
        let mut first_met = BTreeMap::new();
        for (path, command) in commands() {
            for (name, flag) in command.get_arguments().filter_map(|flag| Some((flag.get_long()?, flag))) {
                let value = flag.get_value_names().filter(|_| flag.get_action().takes_values());
                let (value, text) = (value.map(|names| names[0].to_string()).unwrap_or_default(), help(flag));
                let clause = text.split([';', ',', '[']).next().unwrap().trim().to_owned();
                if let Some((_, opening, values)) = general.iter().find(|(general, ..)| *general == name) {
                    assert!(text.starts_with(opening) && values.contains(&&*value), "{path} --{name} {value}: {text}");
                    continue;
                }
                // A card's proof and the proof of a claim are unrelated, and no program takes both.
                let key = if name == "proof" { format!("{path} --{name}") } else { name.to_owned() };
                let (other, meaning) = first_met.entry(key).or_insert((path.clone(), (value.clone(), clause.clone())));
                assert_eq!(*meaning, (value, clause), "--{name} of {other} and of {path}");
            }
        }
    }

    #[test]
    fn the_list_of_commands_is_grouped_and_fits_80_columns() {
        let text = definition().term_width(80).render_help().to_string();
        let lines: Vec<_> = text.lines().collect();
        for (heading, first) in GROUPS {
            assert!(text.contains(&format!("\n\n{heading}:\n  {first} ")), "{heading}");
        }
        for command in definition().get_subcommands() {
            assert!(text.contains(&format!("\n  {} ", command.get_name())), "{text}");
        }
        assert_eq!(lines.iter().find(|line| line.chars().count() > 80), None);
    }

    #[test]
    fn only_a_command_that_uses_a_workspace_offers_its_flags() {
        let mut program = definition();
        program.build();
        let offering = program.get_subcommands_mut().filter(|command| command.get_name() != "help");
        let silent = offering.filter_map(|command| {
            (!command.render_help().to_string().contains("-C <DIR>")).then(|| command.get_name().to_owned())
        });
        assert_eq!(silent.collect::<Vec<_>>(), NO_WORKSPACE);
    }
}
