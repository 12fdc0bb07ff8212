//! A release, or a folder of evidence, in memory.

use std::collections::BTreeMap;
use std::io::{self, Read};

use sealgrade_log::check::files::{Files, Names, PathKind};

#[derive(Clone, Default)]
pub struct Memory(pub BTreeMap<String, Vec<u8>>);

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
