//! An open handle to a folder, so that all reads through it come from the same release. Symbolic links inside the
//! folder are not followed.

pub(super) use self::system::Folder;

#[cfg(unix)]
mod system {
    use std::fs::{self, File};
    use std::io::{self, ErrorKind};
    use std::os::unix::fs::MetadataExt;
    use std::path::Path;

    use rustix::fs::{Mode, OFlags};
    use rustix::io::Errno;

    /// Without `NONBLOCK`, opening a named pipe would wait for ever.
    const READ: OFlags = OFlags::RDONLY.union(OFlags::CLOEXEC).union(OFlags::NONBLOCK);

    pub struct Folder(File);

    impl Folder {
        pub fn open(path: &Path) -> io::Result<Self> {
            Ok(Self(rustix::fs::open(path, READ | OFlags::DIRECTORY, Mode::empty())?.into()))
        }

        /// Opens a file in the folder. Anything but a regular file counts as missing. The path must not contain `..`.
        pub fn file(&self, path: &str) -> io::Result<File> {
            let mut at = None;
            for name in path.split('/') {
                let parent: &File = at.as_ref().unwrap_or(&self.0);
                at = match rustix::fs::openat(parent, name, READ | OFlags::NOFOLLOW, Mode::empty()) {
                    Ok(next) => Some(next.into()),
                    Err(Errno::LOOP | Errno::MLINK | Errno::NOTDIR | Errno::NAMETOOLONG | Errno::NXIO) => {
                        return Err(ErrorKind::NotFound.into());
                    }
                    Err(error) => return Err(error.into()),
                };
            }
            at.filter(|file| file.metadata().is_ok_and(|file| file.is_file())).ok_or(ErrorKind::NotFound.into())
        }

        /// Whether the path still leads to this folder.
        pub fn is_at(&self, path: &Path) -> bool {
            let identity = |folder: io::Result<fs::Metadata>| folder.ok().map(|folder| (folder.dev(), folder.ino()));
            identity(self.0.metadata()) == identity(fs::metadata(path))
        }
    }
}

#[cfg(not(unix))]
mod system {
    use std::fs::{self, File};
    use std::io::{self, ErrorKind};
    use std::path::{Path, PathBuf};

    pub struct Folder(PathBuf);

    impl Folder {
        pub fn open(path: &Path) -> io::Result<Self> {
            fs::canonicalize(path).map(Self)
        }

        pub fn file(&self, path: &str) -> io::Result<File> {
            let path = path.split('/').fold(self.0.clone(), |path, name| path.join(name));
            if fs::canonicalize(&path)? == path && path.is_file() {
                File::open(path)
            } else {
                Err(ErrorKind::NotFound.into())
            }
        }

        pub fn is_at(&self, path: &Path) -> bool {
            fs::canonicalize(path).is_ok_and(|path| path == self.0)
        }
    }
}
