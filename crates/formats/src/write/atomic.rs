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
    /// `None` for a pipe or a device, which is written directly.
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
        // A symbolic link stays, and the file behind it is replaced.
        let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
        let old = fs::metadata(&path).ok();
        if old.as_ref().is_some_and(|old| !old.is_file()) {
            fill(&File::create(&path)?)?;
            return Ok(Self { path, file: None });
        }
        let file = tempfile::Builder::new()
            .prefix(".maxchain-")
            .make_in(path.parent().unwrap_or(&path), |name| {
                File::create_new(name)
            })?;
        if let Some(old) = old {
            file.as_file().set_permissions(old.permissions())?;
        }
        fill(file.as_file())?;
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
