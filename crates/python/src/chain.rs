//! Finished chains: their matrices, analysis and paths.

use std::path::PathBuf;

use maxchain::model::Cost;
use maxchain::{AnalysisOptions, Figure, SimulationOptions, formats};
use numpy::{IntoPyArray, PyArray2, PyArrayMethods, ToPyArray};
use pyo3::exceptions::PyMemoryError;
use pyo3::prelude::*;

use crate::answer::Answer;
use crate::arrays::{MatrixIn, MatrixOut, Vector, compressed, json, names};
use crate::frames::picked;
use crate::messages::{exception, refusal};
use crate::values::{ByMoveIn, ByStateIn};
use crate::work::{Options, UNKNOWN_SIZE, run};

/// A step that was not seen, among state numbers.
pub const UNSEEN: i64 = -1;
/// The steps drawn between two looks at the time limit and Ctrl-C.
const STRIDE: usize = 1 << 16;

#[pyclass(frozen, module = "maxchain._core")]
pub struct Chain(Owner);

enum Owner {
    Own(Box<maxchain::Chain>),
    Answer(Py<Answer>),
}

/// A value as JSON, as text for people, and as the rows of a summary.
pub type Described = (String, String, Vec<(&'static str, String)>);

pub fn described(
    value: &(impl serde::Serialize + std::fmt::Display),
    summary: Vec<(&'static str, String)>,
) -> Described {
    (json(value), value.to_string(), summary)
}

#[derive(FromPyObject)]
enum CostIn<'py> {
    ByState(ByStateIn<'py>),
    ByMove(ByMoveIn<'py>),
}

fn cost(given: CostIn) -> PyResult<Cost> {
    Ok(match given {
        CostIn::ByState(costs) => Cost::ByState(costs.exact()?.into()),
        CostIn::ByMove(costs) => {
            let costs = costs.exact()?.into_iter();
            Cost::ByMove(costs.map(|(from, to, cost)| ((from, to), cost)).collect())
        }
    })
}

impl Chain {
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

    /// The chain of an answer, if it is optimal.
    #[staticmethod]
    fn of(answer: Py<Answer>) -> Option<Self> {
        let has_chain = answer.get().answer.chain().is_some();
        has_chain.then_some(Self(Owner::Answer(answer)))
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
        let shape = [self.get().states(), self.get().destinations().len()];
        let by_rows = self.get().to_dense().map_err(exception)?.transpose();
        Vec::from(by_rows.data).into_pyarray(py).reshape(shape)
    }

    fn sparse<'py>(&self, py: Python<'py>) -> PyResult<MatrixOut<'py>> {
        Ok(compressed(
            py,
            &self.get().to_sparse().map_err(exception)?.without_zeros(),
        ))
    }

    #[allow(clippy::too_many_arguments, reason = "they are the Python function's")]
    fn analyze(
        &self,
        py: Python,
        targets: Vec<String>,
        ends: Vec<Vec<String>>,
        costs: Vec<(String, CostIn)>,
        only: Vec<String>,
        time_scales: usize,
        dense_limit: Option<usize>,
        options: &Options,
    ) -> PyResult<Described> {
        let only = only.iter().map(|name| name.parse().map_err(refusal));
        let only: Vec<Figure> = only.collect::<PyResult<_>>()?;
        let costs = costs
            .into_iter()
            .map(|(name, given)| Ok((name, cost(given)?)));
        let costs = costs.collect::<PyResult<_>>()?;
        options.run(py, self.get().states(), |options| {
            let usual = AnalysisOptions::default();
            let options = AnalysisOptions {
                targets,
                ends,
                costs,
                time_scales,
                dense_limit: dense_limit.unwrap_or(usual.dense_limit),
                control: options.start_clock(),
            };
            let analysis = maxchain::analyze_only(self.get(), &only, &options)?;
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
