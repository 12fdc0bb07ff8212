//! Reads a published release as plain JSON, the way a consumer without our types would.

use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};

use flate2::read::GzDecoder;
use serde_json::Value;

pub struct Release {
    pub folder: PathBuf,
}

impl Release {
    #[track_caller]
    pub fn index(&self) -> Value {
        read_json(self.folder.join("index.json"))
    }

    #[track_caller]
    pub fn twin(&self, slug: &str) -> Value {
        read_json(self.folder.join(format!("cards/{slug}.json")))
    }

    /// The card's [`summary`]; for a listing without one, `pending: REASON` or `delisted: REASON`.
    #[track_caller]
    pub fn card(&self, slug: &str) -> String {
        let index = self.index();
        for list in ["pending", "delisted"] {
            if let Some(row) = items(&index[list]).iter().find(|row| row["slug"] == slug) {
                return format!("{list}: {}", text(&row["reason"]));
            }
        }
        summary(&self.twin(slug))
    }

    /// The whole log, in order.
    pub fn records(&self) -> Vec<Value> {
        let mut lines = String::new();
        for segment in files_under(self.folder.join("log")) {
            let mut file = fs::File::open(&segment).expect("the segment opens");
            let compressed = segment.extension().is_some_and(|extension| extension == "gz");
            if compressed { GzDecoder::new(file).read_to_string(&mut lines) } else { file.read_to_string(&mut lines) }
                .expect("the segment is text");
        }
        lines.lines().map(|line| serde_json::from_str(line).expect("a record is JSON")).collect()
    }

    /// The records of one kind, in order.
    pub fn records_of(&self, kind: &str) -> Vec<Value> {
        self.records().into_iter().filter(|record| record["kind"] == kind).collect()
    }

    /// The bodies of one listing's exchanges, from all its probes, in order. There must be some.
    #[track_caller]
    pub fn exchanges(&self, slug: &str) -> Vec<Value> {
        let (mut found, mut is_its_probe) = (Vec::new(), false);
        for mut record in self.records() {
            if record["kind"] == "probe" {
                is_its_probe = record["body"]["slug"] == slug;
            } else if record["kind"] == "exchange" && is_its_probe {
                found.push(record["body"].take());
            }
        }
        assert!(!found.is_empty(), "the log has no exchange for {slug}");
        found
    }
}

impl AsRef<Path> for Release {
    fn as_ref(&self) -> &Path {
        &self.folder
    }
}

/// A twin's letter and six steps, such as `A m consent m - m m`.
///
/// A step is `m` (machine), `-` (not applicable), `?` (not assessed), or the person's acts joined by `+`.
#[track_caller]
pub fn summary(twin: &Value) -> String {
    let steps = items(&twin["steps"]).iter().map(|step| match (text(&step["outcome"]), items(&step["acts"])) {
        ("machine", []) => "m".to_owned(),
        ("not_applicable", []) => "-".to_owned(),
        ("not_assessed", []) => "?".to_owned(),
        ("approval" | "workaround" | "gated", acts @ [_, ..]) => acts.iter().map(text).collect::<Vec<_>>().join("+"),
        _ => panic!("the outcome and the acts disagree: {step}"),
    });
    format!("{} {}", text(&twin["letter"]), steps.collect::<Vec<_>>().join(" "))
}

#[track_caller]
pub fn read_json(path: impl AsRef<Path>) -> Value {
    let path = path.as_ref();
    let bytes = fs::read(path).unwrap_or_else(|error| panic!("{}: {error}", path.display()));
    serde_json::from_slice(&bytes).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
}

/// Every file below a folder, in name order.
pub fn files_under(folder: impl AsRef<Path>) -> Vec<PathBuf> {
    let folder = folder.as_ref();
    let mut files = Vec::new();
    for entry in fs::read_dir(folder).unwrap_or_else(|error| panic!("{}: {error}", folder.display())) {
        let path = entry.expect("the folder is readable").path();
        if path.is_dir() { files.extend(files_under(path)) } else { files.push(path) }
    }
    files.sort();
    files
}

/// The files below a folder that hold the text, as it is or inside a zstd frame, since the store compresses.
pub fn files_holding(folder: impl AsRef<Path>, text: &str) -> Vec<PathBuf> {
    let holds = |path: &PathBuf| {
        let bytes = fs::read(path).expect("the file is readable");
        let mut unpacked = Vec::new();
        for (start, _) in bytes.windows(4).enumerate().filter(|(_, magic)| magic == b"\x28\xb5\x2f\xfd") {
            // Decoding fails partway through a frame that spans SQLite pages. The part before that is still searched.
            let _ = zstd::stream::copy_decode(&bytes[start..], &mut unpacked);
        }
        [bytes, unpacked].iter().any(|bytes| String::from_utf8_lossy(bytes).contains(text))
    };
    files_under(folder).into_iter().filter(holds).collect()
}

#[track_caller]
fn items(value: &Value) -> &[Value] {
    value.as_array().unwrap_or_else(|| panic!("not an array: {value}"))
}

#[track_caller]
fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("not a string: {value}"))
}
