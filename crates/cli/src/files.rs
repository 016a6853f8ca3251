//! The files that a command names: reading its problem, and vetting its outputs.

use std::path::{Path, PathBuf};

use maxchain::formats::{self, GraphOptions};
use maxchain::{Error, Problem};

use crate::args::Input;

impl Input {
    /// How to read the graph.
    pub fn graph_options(&self) -> GraphOptions {
        GraphOptions {
            adjacency: self.adjacency.is_some(),
            header: self.header,
            columns: self.columns.clone(),
            prior: self.prior,
            undirected: self.undirected,
            stay: self.stay,
        }
    }

    /// Reads the problem, and adds to `files` those that a JSON problem names.
    pub fn read(&self, files: &mut Vec<PathBuf>) -> Result<Problem, Error> {
        let options = self.graph_options();
        let problem: Problem = match (&self.table, self.graph.as_ref().or(self.adjacency.as_ref()))
        {
            (Some(table), _) => {
                let read = formats::read_partial_chain(table, self.known_weights.as_deref())?;
                files.extend(read.files);
                read.chain.into()
            }
            (_, Some(graph)) if self.parry => formats::read_graph(graph, &options)?.into(),
            (_, Some(graph)) if self.stationary.is_some() => {
                formats::read_labyrinth(graph, self.weights_file(), &options)?.into()
            }
            _ => {
                return Err(Error::Usage(
                    "a graph needs its weights, as --stationary FILE or --stationary uniform, or --parry to leave them free".into(),
                ));
            }
        };
        let problem = problem.assuming(self.assume)?;
        match self.soft {
            Some(strength) => Ok(problem.soft(strength)?),
            None => Ok(problem),
        }
    }

    fn weights_file(&self) -> Option<&Path> {
        let given = self.stationary.as_deref();
        given.filter(|path| path.as_os_str() != "uniform")
    }

    /// The files that the problem is read from.
    pub fn paths(&self) -> Vec<PathBuf> {
        let named = [
            &self.table,
            &self.known_weights,
            &self.graph,
            &self.adjacency,
        ];
        let named = named.into_iter().filter_map(Option::as_deref);
        named
            .chain(self.weights_file())
            .map(PathBuf::from)
            .collect()
    }
}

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
