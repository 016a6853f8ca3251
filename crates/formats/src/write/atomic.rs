//! Files that are replaced whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use flate2::Compression;
use flate2::write::GzEncoder;
use tempfile::NamedTempFile;

use crate::{Error, Result};

/// A finished file beside its destination. Dropping it leaves the destination as it was.
///
/// Stage every output before committing any, and a failed run changes none of them.
#[derive(Debug)]
#[must_use = "the file is not in place until it is committed"]
pub struct Staged {
    path: PathBuf,
    /// `None` for a stream, which is written directly.
    file: Option<NamedTempFile>,
}

impl Staged {
    /// Has `write` produce the content of `path`, packed if the name ends in `.gz`.
    pub fn new(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<Self> {
        let is_packed = path
            .extension()
            .is_some_and(|end| end.eq_ignore_ascii_case("gz"));
        let fill = |file: &File| {
            let mut out = BufWriter::new(file);
            if is_packed {
                let mut packer = GzEncoder::new(&mut out, Compression::fast());
                write(&mut packer)?;
                packer.finish()?;
            } else {
                write(&mut out)?;
            }
            out.flush()
        };
        Self::stage(path, fill).map_err(|cause| match cause.kind() {
            io::ErrorKind::InvalidData => Error::input(path, None, cause),
            _ => Error::io(path, cause),
        })
    }

    fn stage(path: &Path, fill: impl FnOnce(&File) -> io::Result<()>) -> io::Result<Self> {
        let path = match destination(path)? {
            Destination::File(path) => path,
            Destination::Stream(stream) => {
                fill(&stream)?;
                let path = path.into();
                return Ok(Self { path, file: None });
            }
        };
        let old = fs::metadata(&path).ok();
        let file = tempfile::Builder::new()
            .prefix(".maxchain-")
            .make_in(path.parent().unwrap_or(&path), |name| {
                File::create_new(name)
            })?;
        if let Some(old) = &old {
            #[cfg(unix)]
            {
                use std::os::unix::fs::{MetadataExt, fchown};
                // Only the superuser may give a file away, but its group may still be kept.
                let _ = fchown(&file, Some(old.uid()), Some(old.gid()))
                    .or_else(|_| fchown(&file, None, Some(old.gid())));
            }
            file.as_file().set_permissions(old.permissions())?;
        }
        fill(file.as_file())?;
        if old.is_some() {
            // Otherwise a crash after the rename could leave neither the old content nor the new.
            file.as_file().sync_all()?;
        }
        Ok(Self {
            path,
            file: Some(file),
        })
    }

    /// Puts the file in place.
    pub fn commit(self) -> Result<()> {
        let persisted = self.file.map(|file| file.persist(&self.path)).transpose();
        persisted
            .map(drop)
            .map_err(|failure| Error::io(&self.path, failure.error))
    }
}

enum Destination {
    /// A file that is there or is to be made, behind any symbolic links, which stay.
    File(PathBuf),
    /// A pipe, a device, or a file that the process was given open.
    Stream(File),
}

fn destination(given: &Path) -> io::Result<Destination> {
    /// As many links as Linux follows.
    const MOST_LINKS: usize = 40;
    let append = || {
        File::options()
            .append(true)
            .open(given)
            .map(Destination::Stream)
    };
    let mut path = std::path::absolute(given)?;
    for _ in 0..MOST_LINKS {
        let folder = fs::canonicalize(path.parent().unwrap_or(&path))?;
        if folder == Path::new("/dev/fd") || (folder.starts_with("/proc") && folder.ends_with("fd"))
        {
            // Opening it again would start a second position in a file that is also printed to.
            #[cfg(unix)]
            if fs::canonicalize("/dev/fd").is_ok_and(|own| own == folder) {
                use std::os::fd::{AsFd, BorrowedFd};
                let share =
                    |fd: BorrowedFd| Ok(Destination::Stream(fd.try_clone_to_owned()?.into()));
                if path.ends_with("1") {
                    return share(io::stdout().as_fd());
                } else if path.ends_with("2") {
                    return share(io::stderr().as_fd());
                }
            }
            return append();
        }
        match fs::read_link(&path) {
            Ok(target) => path = folder.join(target),
            Err(_) if path.metadata().is_ok_and(|old| !old.is_file()) => break,
            Err(_) => return Ok(Destination::File(path)),
        }
    }
    append()
}
