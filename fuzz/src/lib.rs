//! The fuzz targets' bodies (docs/testing.md). An input's first byte picks a parser, and a broken property panics.
//! Nothing here opens a socket: a vendor is a script in memory.

pub mod files;
mod log;
mod memory;
pub mod openapi;
pub mod page;
mod prober;
pub mod proof;
pub mod readers;
pub mod redacted;
pub mod release;
mod script;
pub mod sealing;
pub mod submission;
pub mod vendor;

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

pub struct Target {
    name: &'static str,
    check: fn(u8, &[u8]),
    seeds: fn() -> Vec<Seed>,
    /// The source files and folders whose string literals make the dictionary.
    sources: &'static [&'static str],
}

/// An input's first byte, which picks the parser, and the rest of the input.
type Seed = (usize, Vec<u8>);

impl Target {
    pub fn run(&self, input: &[u8]) {
        if let Some((choice, rest)) = input.split_first() {
            (self.check)(*choice, rest);
        }
    }

    /// Writes the seeds to `corpus/NAME/` and the dictionary to `corpus/NAME.dict`, before libFuzzer reads them.
    pub fn lay_out(&self) {
        let corpus = in_repository("fuzz/corpus").join(self.name);
        fs::create_dir_all(&corpus).unwrap();
        for (number, input) in self.inputs().enumerate() {
            fs::write(corpus.join(format!("seed-{number}")), input).unwrap();
        }
        fs::write(corpus.with_extension("dict"), self.dictionary()).unwrap();
    }

    fn inputs(&self) -> impl Iterator<Item = Vec<u8>> {
        (self.seeds)().into_iter().map(|(choice, rest)| [vec![u8::try_from(choice).unwrap()], rest].concat())
    }

    fn dictionary(&self) -> String {
        let sources = self.sources.iter().flat_map(|source| files_at(source));
        let code = sources.map(|source| String::from_utf8(source).unwrap()).collect::<String>();
        let literals = code.lines().flat_map(|line| line.split('"').skip(1).step_by(2));
        let words = literals.flat_map(|literal| literal.split(' ').chain([literal]));
        let words: BTreeSet<_> = words.filter(|word| (2..32).contains(&word.len()) && !word.contains('\\')).collect();
        let escaped = |word: &str| word.bytes().map(|byte| format!("\\x{byte:02x}")).collect::<String>();
        words.into_iter().map(|word| format!("\"{}\"\n", escaped(word))).collect()
    }
}

fn pick<T>(choices: &[T], choice: u8) -> &T {
    &choices[usize::from(choice) % choices.len()]
}

fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path)
}

/// The contents of one file in the repository, or of every file under a folder, in name order.
fn files_at(path: &str) -> Vec<Vec<u8>> {
    let place = in_repository(path);
    let Ok(entries) = fs::read_dir(&place) else { return vec![fs::read(place).expect(path)] };
    let names: BTreeSet<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.iter().flat_map(|name| files_at(&format!("{path}/{name}"))).collect()
}

/// A message may quote any input, and must not contain characters that could control a terminal.
#[track_caller]
fn assert_printable(message: impl ToString) {
    for line in message.to_string().split('\n') {
        assert_eq!(sealgrade_log::text::printable(line), line);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// How many seeds of each target the test runs: enough to notice a broken target, and still quick.
    const SEEDS_RUN: usize = 24;

    #[test]
    fn each_target_passes_its_seeds_whole_and_cut() {
        let all = [
            files::TARGET,
            openapi::TARGET,
            page::TARGET,
            proof::TARGET,
            readers::TARGET,
            redacted::TARGET,
            release::TARGET,
            sealing::TARGET,
            submission::TARGET,
            vendor::TARGET,
        ];
        for target in all {
            let inputs: Vec<_> = target.inputs().collect();
            for input in inputs.iter().step_by(inputs.len().div_ceil(SEEDS_RUN)) {
                target.run(input);
                target.run(&input[..input.len() / 2]);
            }
            assert!(target.dictionary().lines().count() > 20, "{}", target.name);
        }
    }
}
