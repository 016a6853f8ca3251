//! Estimation from observed paths.

use std::path::PathBuf;

use maxchain::{Error, Labels, formats};
use numpy::{IntoPyArray, PyReadonlyArray1};
use pyo3::prelude::*;

use crate::arrays::{MatrixIn, MatrixOut, Vector, compressed, names};
use crate::chain::{Described, UNSEEN, described};
use crate::frames::picked;
use crate::messages::{exception, refusal};
use crate::work::{Options, UNKNOWN_SIZE, run};

/// The estimate, its table and its standard errors.
#[pyfunction]
pub fn estimate<'py>(
    py: Python<'py>,
    template: Option<MatrixIn>,
    labels: Option<Vec<String>>,
    paths: Vec<PyReadonlyArray1<i64>>,
    level: f64,
    complete: bool,
    options: &Options,
) -> PyResult<(Described, MatrixOut<'py>, MatrixOut<'py>)> {
    let (labels, template) = match template {
        Some(template) => template
            .labelled(labels)
            .map(|(labels, table)| (labels, Some(table)))?,
        None => (
            Labels::named(labels.unwrap_or_default()).map_err(exception)?,
            None,
        ),
    };
    let step = |&state: &i64| match u32::try_from(state) {
        Ok(state) if (state as usize) < labels.len() => Ok(Some(state)),
        _ if state == UNSEEN => Ok(None),
        _ => Err(refusal(format!("there is no state {state}"))),
    };
    let paths = paths
        .iter()
        .map(|path| path.as_array().iter().map(step).collect());
    let paths: Vec<Vec<_>> = paths.collect::<PyResult<_>>()?;
    let size = if complete { UNKNOWN_SIZE } else { labels.len() };
    let (description, estimate) = options.run(py, size, |options| {
        let template = template.as_ref();
        let (description, estimate) = if complete {
            let found = maxchain::estimate_complete(&labels, template, &paths, level, options)?;
            (described(&found, found.summary()), found.estimate)
        } else {
            let found = maxchain::estimate(&labels, template, &paths, level)?;
            (described(&found, found.summary()), found)
        };
        for warning in &estimate.warnings {
            log::warn!("{warning}");
        }
        Ok((description, estimate))
    })?;
    let [table, errors] =
        [estimate.table(), estimate.standard_errors()].map(|matrix| compressed(py, &matrix));
    Ok((description, table, errors))
}

#[pyfunction]
pub fn read_template(py: Python<'_>, path: PathBuf) -> PyResult<(Vec<String>, MatrixOut<'_>)> {
    let (labels, template) = run(py, UNKNOWN_SIZE, |_| Ok(formats::read_template(&path)?))?;
    Ok((names(&labels), compressed(py, &template)))
}

/// The paths in a file, or in the CSV `text` of a frame, which messages then call `path`.
#[pyfunction]
pub fn read_paths(
    py: Python<'_>,
    path: PathBuf,
    text: Option<String>,
    labels: Vec<String>,
    columns: Option<Vec<String>>,
) -> PyResult<Vec<Vector<'_, i64>>> {
    let columns = picked(columns)?;
    let paths = run(py, UNKNOWN_SIZE, |_| {
        let (labels, columns) = (Labels::named(labels)?, columns.as_ref());
        Ok::<_, Error>(match text {
            Some(text) => formats::parse_paths(&path.to_string_lossy(), &text, &labels, columns)?,
            None => formats::read_paths(&path, &labels, columns)?,
        })
    })?;
    let number = |step: &Option<u32>| step.map_or(UNSEEN, i64::from);
    let numbered = paths
        .iter()
        .map(|path| Vec::from_iter(path.iter().map(number)));
    Ok(numbered.map(|path| path.into_pyarray(py)).collect())
}

/// The labels that some paths use. Each is a file, or the name and the CSV text of a frame.
#[pyfunction]
pub fn path_states(
    py: Python<'_>,
    sources: Vec<(PathBuf, Option<String>)>,
    columns: Option<Vec<String>>,
) -> PyResult<Vec<String>> {
    let columns = picked(columns)?;
    run(py, UNKNOWN_SIZE, |_| {
        let (mut states, columns) = (formats::PathStates::default(), columns.as_ref());
        for (path, text) in &sources {
            match text {
                Some(text) => states.parse(&path.to_string_lossy(), text, columns)?,
                None => states.read(path, columns)?,
            }
        }
        Ok(names(&states.into_labels()))
    })
}
