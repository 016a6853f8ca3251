//! Errors as exceptions, the log as `logging`, and options under their Python names.

use std::fmt::Display;

use log::{Level, LevelFilter, Log, Metadata, Record};
use maxchain::{Error, Setting, formats};
use pyo3::exceptions::{PyOSError, PyValueError};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::{import_exception, intern};

import_exception!(maxchain._errors, Stopped);
import_exception!(maxchain._errors, NotVerified);

/// The library's facts and options, as messages spell them here.
fn keyword(setting: Setting) -> String {
    match setting {
        Setting::Graph => "solve()",
        Setting::Adjacency => "adjacency=True",
        Setting::Chain => "analyze()",
        Setting::Header(true) => "header=True",
        Setting::Header(false) => "header=False",
        Setting::Columns => "columns",
        Setting::Undirected => "undirected=True",
        Setting::Stay => "stay=True",
        Setting::Prior => "prior=True",
        Setting::Assume(assume) => return format!("assume={:?}", assume.name()),
        Setting::Stationary => "stationary",
        Setting::KnownWeights => "known_weights",
        Setting::Parry => "parry=True",
        Setting::Counts => "counts",
        Setting::LinkCounts => "link_counts",
        Setting::Departures => "departures",
        Setting::Arrivals => "arrivals",
        Setting::Soft => "soft",
        Setting::SoftAuto => "soft=\"auto\"",
        Setting::Bounds => "bounds",
        Setting::Floor => "floor",
        Setting::Costs => "costs",
        Setting::Mean => "mean",
        Setting::Reversible => "reversible=True",
        Setting::Method(name) | Setting::Test(name) => return format!("method={name:?}"),
        Setting::Backend => "backend",
        Setting::Tolerance => "tolerance",
        Setting::TimeLimit => "time_limit",
        Setting::MaxIterations => "max_iterations",
        Setting::Threads => "threads",
        Setting::Complete => "complete=True",
    }
    .into()
}

/// Bad input.
pub fn refusal(cause: impl Display) -> PyErr {
    PyValueError::new_err(cause.to_string())
}

pub fn exception(error: impl Into<Error>) -> PyErr {
    match error.into() {
        Error::File(formats::Error::Io { path, cause }) => {
            let text = cause.to_string();
            let text = text.split(" (os error").next().unwrap_or_default();
            // Python picks the subclass, such as FileNotFoundError, from the number.
            PyOSError::new_err((cause.raw_os_error(), text.to_owned(), path.into_os_string()))
        }
        Error::Stopped(why) => Stopped::new_err(why.to_string()),
        Error::NotVerified(flaw) => NotVerified::new_err(flaw),
        error => refusal(error),
    }
}

static LOGGER: PyOnceLock<Py<PyAny>> = PyOnceLock::new();

fn python_level(level: Level) -> u8 {
    match level {
        Level::Error => 40,
        Level::Warn => 30,
        Level::Info => 20,
        Level::Debug => 10,
        Level::Trace => 5,
    }
}

struct Forwarder;

impl Log for Forwarder {
    fn enabled(&self, metadata: &Metadata) -> bool {
        metadata.target().starts_with("maxchain") || metadata.target().starts_with("_core")
    }

    /// Takes the GIL, so no thread may hold it while it waits for one that logs.
    fn log(&self, record: &Record) {
        if self.enabled(record.metadata()) {
            let arguments = (python_level(record.level()), record.args().to_string());
            Python::try_attach(|py| {
                if let Err(error) = LOGGER.get(py)?.call_method1(py, "log", arguments) {
                    error.write_unraisable(py, None);
                }
                Some(())
            });
        }
    }

    fn flush(&self) {}
}

pub fn start_logging(py: Python) -> PyResult<()> {
    Setting::spell_with(keyword);
    let logger = py
        .import("logging")?
        .call_method1("getLogger", ("maxchain",))?;
    if LOGGER.set(py, logger.unbind()).is_ok() {
        log::set_logger(&Forwarder).map_err(refusal)?;
    }
    follow_level(py)
}

/// Copies the Python logger's level, so that a record that nobody wants never takes the GIL.
pub fn follow_level(py: Python) -> PyResult<()> {
    if let Some(logger) = LOGGER.get(py) {
        let least: i64 = logger
            .call_method0(py, intern!(py, "getEffectiveLevel"))?
            .extract(py)?;
        let wanted = Level::iter().filter(|&level| i64::from(python_level(level)) >= least);
        log::set_max_level(
            wanted
                .last()
                .map_or(LevelFilter::Off, |level| level.to_level_filter()),
        );
    }
    Ok(())
}
