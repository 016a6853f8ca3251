//! Files as people save them give the clean file's result, or a message that names the cause.

mod chains;
mod exports;
mod facts;
mod graphs;
mod nonsense;
mod output;
mod paths;
mod pictures;
mod tables;

use std::fmt::Debug;
use std::path::PathBuf;

use maxchain_formats::Error;
use maxchain_model::Setting;

fn as_option(setting: Setting) -> String {
    match setting {
        Setting::Header(true) => "--header yes".into(),
        Setting::Header(false) => "--header no".into(),
        _ => format!("--{setting:?}").to_lowercase(),
    }
}

/// A scratch folder.
struct Folder(tempfile::TempDir);

impl Folder {
    fn new() -> Self {
        Setting::spell_with(as_option);
        Self(tempfile::tempdir().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn file(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        std::fs::write(self.path(name), content).unwrap();
        self.path(name)
    }
}

#[track_caller]
fn assert_refused(result: Result<impl Debug, Error>, words: &str) {
    let error = result.expect_err(words);
    assert!(
        !error.is_io() && error.to_string().contains(words),
        "{error} lacks {words:?}"
    );
}
