//! A release, or a folder of evidence, in memory.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, Read, Write};
use std::path::Path;

use flate2::Compression;
use flate2::write::GzEncoder;
use sealgrade_log::check::files::{Files, Names, PathKind};
use serde_json::Value;
use tempfile::TempDir;

use crate::support::files_under;

#[derive(Clone, Default)]
pub struct Memory(pub BTreeMap<String, Vec<u8>>);

impl Memory {
    pub fn load(folder: impl AsRef<Path>) -> Self {
        let name = |path: &Path| path.strip_prefix(&folder).unwrap().to_str().unwrap().replace('\\', "/");
        Self(files_under(&folder).iter().map(|path| (name(path), fs::read(path).unwrap())).collect())
    }

    pub fn save(&self) -> TempDir {
        let folder = tempfile::tempdir().unwrap();
        for (name, bytes) in &self.0 {
            let path = folder.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, bytes).unwrap();
        }
        folder
    }

    pub fn with(&self, path: &str, bytes: impl Into<Vec<u8>>) -> Self {
        let mut copy = self.clone();
        copy.0.insert(path.into(), bytes.into());
        copy
    }

    pub fn without(&self, path: &str) -> Self {
        let mut copy = self.clone();
        copy.0.remove(path).expect("the file is there");
        copy
    }

    pub fn text(&self, path: &str) -> &str {
        str::from_utf8(&self.0[path]).unwrap()
    }

    pub fn json(&self, path: &str) -> Value {
        serde_json::from_slice(&self.0[path]).unwrap()
    }

    /// How many records its checkpoint claims.
    pub fn size(&self) -> u64 {
        self.text("checkpoint").lines().nth(1).unwrap().parse().unwrap()
    }
}

impl Files for Memory {
    fn open(&self, path: &str) -> io::Result<PathKind<Box<dyn Read + Send + '_>>> {
        Ok(self.0.get(path).map_or(PathKind::Nothing, |bytes| PathKind::File(Box::new(&bytes[..]) as _)))
    }

    fn list(&self, folder: &str) -> io::Result<Names<'_>> {
        let prefix = if folder.is_empty() { String::new() } else { format!("{folder}/") };
        let names: BTreeMap<_, _> = (self.0.keys().filter_map(|path| path.strip_prefix(&prefix)))
            .map(|rest| rest.split_once('/').map_or((rest, PathKind::File(())), |(name, _)| (name, PathKind::Folder)))
            .collect();
        Ok(Box::new(names.into_iter().map(|(name, found)| Ok((name.to_owned(), found)))))
    }
}

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut packer = GzEncoder::new(Vec::new(), Compression::fast());
    packer.write_all(bytes).unwrap();
    packer.finish().unwrap()
}
