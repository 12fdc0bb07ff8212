//! Reading and writing single files, with the path in every error.

use std::fs::{self, File};
use std::io::{self, Read, Write};

use sealgrade_log::layout::CHECKPOINT;
#[cfg(unix)]
use std::os::unix::fs::PermissionsExt;
use std::path::{Component, Path, PathBuf};

use sealgrade_log::checkpoint::SignedCheckpoint;
use sealgrade_verifier::release::layout;

/// The Unix permission bits for a file's group, and for all other users.
pub const GROUP: u32 = 0o070;
pub const OTHERS: u32 = 0o007;

#[derive(Debug, thiserror::Error)]
#[error("cannot {verb} {}", path.display())]
pub struct FileError {
    verb: &'static str,
    path: PathBuf,
    pub source: io::Error,
}

/// For `map_err`: `failed("read", path)`.
pub fn failed<'p>(verb: &'static str, path: &'p Path) -> impl FnOnce(io::Error) -> FileError + 'p {
    move |source| FileError { verb, path: path.to_owned(), source }
}

/// Reads at most `limit + 1` bytes. The extra byte lets the caller detect a file that is too long, and the limit stops
/// an endless file, such as a device, from filling the memory.
pub fn read(path: &Path, limit: usize) -> Result<Vec<u8>, FileError> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(limit as u64 + 1).read_to_end(&mut bytes))
        .map_err(failed("read", path))?;
    Ok(bytes)
}

/// The checkpoint in a release's folder, and its bytes. `None` if it is missing or unreadable.
pub fn checkpoint_in(release: &Path) -> Option<(SignedCheckpoint, Vec<u8>)> {
    let file = read(&release.join(CHECKPOINT), layout::MAX_CHECKPOINT as usize).ok()?;
    Some((SignedCheckpoint::parse(&file).ok()?, file))
}

/// Writes a file atomically and durably. If `private`, only its owner may read it.
#[cfg_attr(not(unix), expect(unused_mut, unused_variables, reason = "there a file takes its folder's permissions"))]
pub fn replace(path: &Path, bytes: &[u8], private: bool) -> Result<(), FileError> {
    let write = || {
        let folder = folder_of(path);
        fs::create_dir_all(folder)?;
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(fs::Permissions::from_mode(if private { 0o600 } else { 0o666 }));
        let mut file = builder.tempfile_in(folder)?;
        file.write_all(bytes)?;
        file.as_file().sync_all()?;
        file.persist(path)?;
        sync_folder(folder)
    };
    write().map_err(failed("write", path))
}

/// Fails if [`replace`] could not create a file beside `path`. It makes the folder, and leaves no file.
pub fn check_writable(path: &Path) -> Result<(), FileError> {
    let folder = folder_of(path);
    fs::create_dir_all(folder).and_then(|()| tempfile::tempfile_in(folder)).map(drop).map_err(failed("write", path))
}

/// Writes a file, creating its parent folders if necessary.
pub fn write(path: &Path, bytes: &[u8]) -> Result<(), FileError> {
    with_folder(path, || fs::write(path, bytes)).map_err(failed("write", path))
}

/// Writes a file that, if it is new, only its owner may read.
pub fn write_private(path: &Path, bytes: &[u8]) -> Result<(), FileError> {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let file = options.write(true).create(true).truncate(true).open(path);
    file.and_then(|mut file| file.write_all(bytes)).map_err(failed("write", path))
}

/// Runs `create`, and if the path's folder is missing, makes it and tries again. The folder usually exists, so making
/// it first would waste a system call for each file.
pub fn with_folder<T>(path: &Path, create: impl Fn() -> io::Result<T>) -> io::Result<T> {
    create().or_else(|error| match error.kind() {
        io::ErrorKind::NotFound => fs::create_dir_all(folder_of(path)).and_then(|()| create()),
        _ => Err(error),
    })
}

/// Makes a folder that only its owner may enter.
pub fn private_folder(path: &Path) -> Result<(), FileError> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    fs::create_dir_all(folder_of(path))
        .and_then(|()| builder.recursive(true).create(path))
        .map_err(failed("create", path))
}

/// Whether the path's mode has any of the permission bits in `who`. Always false on systems without Unix modes.
#[cfg_attr(not(unix), expect(unused_variables))]
pub fn is_open_to(path: &Path, who: u32) -> Result<bool, FileError> {
    #[cfg(unix)]
    return Ok(fs::metadata(path).map_err(failed("read", path))?.permissions().mode() & who != 0);
    #[cfg(not(unix))]
    Ok(false)
}

/// Clears the permission bits in `who` from the path's mode.
pub fn close_to(path: &Path, who: u32) -> Result<(), FileError> {
    if is_open_to(path, who)? {
        #[cfg(unix)]
        fs::metadata(path)
            .and_then(|found| fs::set_permissions(path, fs::Permissions::from_mode(found.permissions().mode() & !who)))
            .map_err(failed("make private", path))?;
    }
    Ok(())
}

/// Fails if `path` is inside a release. Call it before writing anything private there. The path is checked both as
/// written and with its symbolic links resolved.
pub fn refuse_inside_a_release(path: &Path, what: &str) -> anyhow::Result<()> {
    let (spelled, mut real) = (std::path::absolute(path).map_err(failed("find", path))?, PathBuf::new());
    for part in spelled.components() {
        real.push(part);
        match fs::canonicalize(&real) {
            Ok(found) => real = found,
            // The folder before this `..` does not exist yet, so resolve the `..` lexically.
            Err(_) if part == Component::ParentDir => drop(real.pop() && real.pop()),
            Err(_) => {}
        }
    }
    let below_last_parent = spelled.ancestors().take_while(|folder| !folder.ends_with(".."));
    let is_release = |folder: &&Path| [layout::MANIFEST, CHECKPOINT].iter().all(|name| folder.join(name).exists());
    match real.ancestors().chain(below_last_parent).find(is_release) {
        Some(release) => anyhow::bail!(
            "{} holds a release, and {what} would be published with it: name a place outside it",
            release.display()
        ),
        None => Ok(()),
    }
}

pub fn sync_folder(folder: &Path) -> io::Result<()> {
    if cfg!(unix) { File::open(folder)?.sync_all() } else { Ok(()) }
}

pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// The space that is left on a folder's disk, where the system tells.
pub fn free_bytes(#[cfg_attr(not(unix), expect(unused_variables))] folder: &Path) -> Option<u64> {
    #[cfg(unix)]
    return rustix::fs::statvfs(folder).ok().map(|disk| disk.f_bavail.saturating_mul(disk.f_frsize));
    #[cfg(not(unix))]
    None
}
