//! What can go wrong with a file.

use std::io;
use std::path::{Path, PathBuf};

/// A file that could not be used.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The system could not read or write the file.
    #[error("{}: {cause}", path.display())]
    Io {
        /// The file.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// The file's content is wrong or ambiguous.
    #[error("{}: {cause}", place(path, *line))]
    Input {
        /// The file.
        path: PathBuf,
        /// The line at fault, counted from 1, if it is one line.
        line: Option<usize>,
        /// What is wrong, and what would mend it.
        cause: String,
    },
}

impl Error {
    /// Whether the system failed, as opposed to the input being bad.
    pub fn is_io(&self) -> bool {
        matches!(self, Self::Io { .. })
    }

    pub(crate) fn io(path: &Path, cause: io::Error) -> Self {
        let path = path.into();
        Self::Io { path, cause }
    }

    pub(crate) fn input(path: &Path, line: impl Into<Option<usize>>, cause: impl ToString) -> Self {
        Self::Input {
            path: path.into(),
            line: line.into(),
            cause: cause.to_string(),
        }
    }
}

pub(crate) fn place(path: &Path, line: Option<usize>) -> String {
    match line {
        Some(line) => format!("{}, line {line}", path.display()),
        None => path.display().to_string(),
    }
}

/// Text from a file as a message shows it: quoted, escaped and short.
pub(crate) fn shown(text: &str) -> String {
    match text.char_indices().nth(60) {
        Some((end, _)) => format!("{:?}…", &text[..end]),
        None => format!("{text:?}"),
    }
}
