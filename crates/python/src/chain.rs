//! Finished chains: their matrices, analysis and paths, and estimation from paths.

use std::path::PathBuf;

use maxchain::{AnalysisOptions, Error, Labels, SimulationOptions, formats};
use numpy::{IntoPyArray, PyArray2, PyArrayMethods, PyReadonlyArray1, ToPyArray};
use pyo3::exceptions::PyMemoryError;
use pyo3::prelude::*;

use crate::answer::Answer;
use crate::arrays::{MatrixIn, MatrixOut, Vector, compressed, json, names};
use crate::frames::picked;
use crate::messages::{exception, refusal, respelled};
use crate::work::{Options, UNKNOWN_SIZE, run};

/// A step that was not seen, among state numbers.
const UNSEEN: i64 = -1;
/// The steps drawn between two looks at the time limit and Ctrl-C.
const STRIDE: usize = 1 << 16;

#[pyclass(frozen, module = "maxchain._core")]
pub struct Chain(Owner);

enum Owner {
    Own(Box<maxchain::Chain>),
    Answer(Py<Answer>),
}

/// A value as JSON, as text for people, and as the rows of a summary.
type Described = (String, String, Vec<(&'static str, String)>);

fn described(
    value: &(impl serde::Serialize + std::fmt::Display),
    summary: Vec<(&'static str, String)>,
) -> Described {
    let summary = summary
        .into_iter()
        .map(|(name, text)| (name, respelled(text)));
    (json(value), respelled(value), summary.collect())
}

impl Chain {
    pub fn of_answer(optimal: Py<Answer>) -> Self {
        Self(Owner::Answer(optimal))
    }

    fn get(&self) -> &maxchain::Chain {
        match &self.0 {
            Owner::Own(chain) => chain,
            Owner::Answer(optimal) => optimal.get().answer.chain().expect("the answer is optimal"),
        }
    }
}

#[pymethods]
impl Chain {
    #[new]
    fn new(py: Python, matrix: MatrixIn, labels: Option<Vec<String>>) -> PyResult<Self> {
        let (labels, matrix) = matrix.labelled(labels)?;
        let chain = run(py, labels.len(), |_| {
            Ok(formats::finished_chain(labels, matrix))
        })?;
        let chain = chain.map_err(refusal)?;
        Ok(Self(Owner::Own(chain.into())))
    }

    #[staticmethod]
    fn read(
        py: Python,
        path: PathBuf,
        header: Option<bool>,
        columns: Option<Vec<String>>,
    ) -> PyResult<Self> {
        let options = formats::GraphOptions {
            header,
            columns: picked(columns)?,
            ..Default::default()
        };
        let chain = run(py, UNKNOWN_SIZE, |_| {
            Ok(formats::read_chain_with(&path, &options)?)
        })?;
        Ok(Self(Owner::Own(chain.into())))
    }

    fn labels(&self) -> Vec<String> {
        names(self.get().labels())
    }

    fn hidden(&self) -> &[u32] {
        self.get().hidden()
    }

    fn stationary<'py>(&self, py: Python<'py>) -> Option<Vector<'py, f64>> {
        self.get().stationary().map(|law| law.to_pyarray(py))
    }

    fn dense<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyArray2<f64>>> {
        let states = self.get().states();
        let by_rows = self.get().to_dense().map_err(exception)?.transpose();
        Vec::from(by_rows.data)
            .into_pyarray(py)
            .reshape([states, states])
    }

    fn sparse<'py>(&self, py: Python<'py>) -> PyResult<MatrixOut<'py>> {
        Ok(compressed(
            py,
            &self.get().to_sparse().map_err(exception)?.without_zeros(),
        ))
    }

    fn analyze(
        &self,
        py: Python,
        targets: Vec<String>,
        dense_limit: Option<usize>,
        options: &Options,
    ) -> PyResult<Described> {
        options.run(py, self.get().states(), |options| {
            let usual = AnalysisOptions::default();
            let options = AnalysisOptions {
                targets,
                dense_limit: dense_limit.unwrap_or(usual.dense_limit),
                control: options.start_clock(),
            };
            let analysis = maxchain::analyze(self.get(), &options)?;
            Ok(described(&analysis, analysis.summary()))
        })
    }

    #[allow(clippy::too_many_arguments, reason = "they are the Python function's")]
    fn simulate<'py>(
        &self,
        py: Python<'py>,
        steps: usize,
        seed: u64,
        construction: &str,
        start: Option<String>,
        observed: bool,
        options: &Options,
    ) -> PyResult<Vector<'py, i64>> {
        let (chain, construction) = (self.get(), construction.parse().map_err(refusal)?);
        let mut drawn = Vec::new();
        drawn
            .try_reserve_exact(steps)
            .map_err(|cause| PyMemoryError::new_err(cause.to_string()))?;
        let size = if steps > STRIDE {
            UNKNOWN_SIZE
        } else {
            chain.states()
        };
        options.run(py, size, |options| {
            let control = options.start_clock();
            let options = SimulationOptions {
                seed,
                construction,
                start,
                control: control.clone(),
            };
            let path = maxchain::simulate(chain, &options)?.take(steps);
            let mut keep = |step: Option<usize>| {
                drawn.push(step.map_or(UNSEEN, |state| state as i64));
                if drawn.len() % STRIDE == 0 {
                    control.check()
                } else {
                    Ok(())
                }
            };
            Ok(match observed {
                true => maxchain::observed(chain, path).try_for_each(&mut keep),
                false => path.map(Some).try_for_each(&mut keep),
            }?)
        })?;
        Ok(drawn.into_pyarray(py))
    }
}

/// The estimate, its table and its standard errors.
#[pyfunction]
pub fn estimate<'py>(
    py: Python<'py>,
    template: MatrixIn,
    labels: Option<Vec<String>>,
    paths: Vec<PyReadonlyArray1<i64>>,
    level: f64,
) -> PyResult<(Described, MatrixOut<'py>, MatrixOut<'py>)> {
    let (labels, template) = template.labelled(labels)?;
    let step = |&state: &i64| match u32::try_from(state) {
        Ok(state) if (state as usize) < labels.len() => Ok(Some(state)),
        _ if state == UNSEEN => Ok(None),
        _ => Err(refusal(format!("there is no state {state}"))),
    };
    let paths = paths
        .iter()
        .map(|path| path.as_array().iter().map(step).collect());
    let paths: Vec<Vec<_>> = paths.collect::<PyResult<_>>()?;
    let estimate = run(py, labels.len(), |_| {
        let estimate = maxchain::estimate(&labels, &template, &paths, level)?;
        estimate
            .warnings
            .iter()
            .for_each(|warning| log::warn!("{warning}"));
        Ok(estimate)
    })?;
    let [table, errors] =
        [estimate.table(), estimate.standard_errors()].map(|matrix| compressed(py, &matrix));
    Ok((described(&estimate, estimate.summary()), table, errors))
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
