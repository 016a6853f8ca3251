//! Vetting the files that a command is to write.

use std::path::{Path, PathBuf};

use maxchain::{Error, formats};

/// Refuses an output whose name does not end in one of `extensions`.
pub fn check_names<'a>(
    outputs: impl IntoIterator<Item = &'a PathBuf>,
    extensions: &[&str],
) -> Result<(), Error> {
    let is_known = |path: &Path| extensions.contains(&&*format!(".{}", formats::extension(path)));
    match outputs.into_iter().find(|path| !is_known(path)) {
        None => Ok(()),
        Some(path) => Err(Error::Usage(format!(
            "{}: the name of this output must end in one of: {}",
            path.display(),
            extensions.join(" ")
        ))),
    }
}

/// Refuses, before any work is done, an output that is an input or whose folder is missing.
pub fn check_places<'a>(
    outputs: impl IntoIterator<Item = &'a PathBuf>,
    inputs: &[PathBuf],
) -> Result<(), Error> {
    let inputs: Vec<_> = inputs.iter().filter_map(|path| identity(path)).collect();
    for path in outputs {
        if identity(path).is_some_and(|file| inputs.contains(&file)) {
            return Err(Error::Usage(format!(
                "{} is an input, so it cannot also be an output",
                path.display()
            )));
        }
        let folder = path.parent().unwrap_or(path).join(".");
        folder.metadata().map_err(|cause| formats::Error::Io {
            path: path.clone(),
            cause,
        })?;
    }
    Ok(())
}

/// What two names of one file have in common. A terminal or a pipe may be both read and written.
fn identity(path: &Path) -> Option<impl PartialEq + use<>> {
    let metadata = path.metadata().ok().filter(|metadata| metadata.is_file())?;
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;
        Some((metadata.dev(), metadata.ino()))
    }
    #[cfg(not(unix))]
    Some((metadata.len(), path.canonicalize().ok()?))
}
