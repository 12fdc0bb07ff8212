//! Reads and writes the `--state` file. It is replaced atomically, and only after a release has verified.

use std::fs::{self, File};
use std::io::{self, BufReader, ErrorKind};
use std::path::{Path, PathBuf};

use crate::verify::{State, StateError, Verified};

/// `None` if the file is missing or empty, as it is before the first run.
pub fn read(path: &Path) -> Result<Option<State>, StateError> {
    match File::open(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Err(error) => Err(error.into()),
        Ok(file) if file.metadata()?.len() == 0 => Ok(None),
        Ok(file) => State::read(BufReader::with_capacity(1 << 20, file)).map(Some),
    }
}

pub fn write(path: &Path, verified: &Verified) -> io::Result<()> {
    let mut new = PathBuf::from(path);
    new.as_mut_os_string().push(format!(".{}.new", std::process::id()));
    let replace = || {
        path.parent().into_iter().try_for_each(fs::create_dir_all)?;
        let file = File::create(&new)?;
        verified.write_state(&file)?;
        file.sync_all()?;
        fs::rename(&new, path)
    };
    replace().inspect_err(|_| fs::remove_file(&new).unwrap_or(()))
}
