//! The calls that take a problem, and their answers.

use std::path::PathBuf;

use maxchain::nalgebra_sparse::CsrMatrix;
use maxchain::{Batch, Error, Multipliers, Outcome, Sparse};
use numpy::ToPyArray;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::arrays::{MatrixOut, Vector, compressed, json, names};
use crate::messages::{exception, refusal};
use crate::problem::Problem;
use crate::work::{Options, UNKNOWN_SIZE, run};

#[pyclass(frozen, module = "maxchain._core")]
pub struct Answer {
    pub answer: maxchain::Answer,
    scene: Scene,
}

/// What a picture needs beyond the answer.
enum Scene {
    Problem(maxchain::Problem),
    /// A problem cannot be pickled, so a pickle keeps this much of it.
    Kept(Kept),
}

#[derive(Clone, Default, serde::Serialize, serde::Deserialize)]
struct Kept {
    given: Option<Sparse>,
    obstruction: Option<String>,
}

impl Answer {
    pub fn new(answer: maxchain::Answer, Problem(problem): &Problem) -> Self {
        Self {
            answer,
            scene: Scene::Problem(problem.clone()),
        }
    }

    fn run<T: Send>(
        &self,
        py: Python,
        job: impl FnOnce(&maxchain::Answer) -> Result<T, Error> + Send,
    ) -> PyResult<T> {
        run(py, self.answer.labels().len(), |_| job(&self.answer))
    }
}

#[pymethods]
impl Answer {
    /// The inverse of `__getnewargs__`.
    #[new]
    fn restore(py: Python, saved: &str, kept: &str) -> PyResult<Self> {
        Ok(Self {
            answer: py
                .detach(|| maxchain::Answer::from_json(saved))
                .map_err(exception)?,
            scene: Scene::Kept(serde_json::from_str(kept).map_err(refusal)?),
        })
    }

    fn __getnewargs__(&self, py: Python) -> PyResult<(String, String)> {
        self.run(py, |answer| {
            let mut kept = Kept::default();
            match &self.scene {
                Scene::Kept(before) => kept = before.clone(),
                Scene::Problem(problem) if answer.chain().is_none() => {
                    kept.obstruction = answer.plot(problem)?
                }
                Scene::Problem(problem) => {
                    kept.given = problem.table().map(|table| table.known().clone())
                }
            }
            Ok((answer.to_json(), json(&kept)))
        })
    }

    #[staticmethod]
    fn load(py: Python, path: PathBuf) -> PyResult<Self> {
        let answer = run(py, UNKNOWN_SIZE, |_| maxchain::Answer::load(path))?;
        Ok(Self {
            answer,
            scene: Scene::Kept(Kept::default()),
        })
    }

    fn save(&self, py: Python, path: PathBuf) -> PyResult<()> {
        run(py, UNKNOWN_SIZE, |control| {
            let mut batch = Batch::new(control);
            batch.add_answer(&path, &self.answer)?;
            batch.commit()
        })
    }

    fn verify(&self, py: Python, problem: &Problem, options: &Options) -> PyResult<()> {
        options.run(py, problem.states(), |options| {
            maxchain::verify(&problem.0, &self.answer, options).map(drop)
        })
    }

    fn plot(&self, py: Python) -> PyResult<Option<String>> {
        self.run(py, |answer| match &self.scene {
            Scene::Problem(problem) => answer.plot(problem),
            Scene::Kept(kept) => Ok(answer
                .heat_map(kept.given.as_ref())
                .or_else(|| kept.obstruction.clone())),
        })
    }

    fn status(&self) -> String {
        self.answer.status().to_string()
    }

    fn labels(&self) -> Vec<String> {
        names(self.answer.labels())
    }

    fn report(&self, py: Python) -> PyResult<String> {
        self.run(py, |answer| Ok(json(answer.report())))
    }

    fn summary(&self) -> Vec<(&'static str, String)> {
        self.answer.report().summary()
    }

    fn __str__(&self) -> String {
        self.answer.to_string()
    }

    fn notes(&self) -> Vec<String> {
        self.answer.notes()
    }

    fn explanation(&self, py: Python) -> PyResult<Option<String>> {
        self.run(py, |answer| Ok(answer.explanation()))
    }

    fn history(&self) -> Vec<(f64, f64)> {
        let samples = self.answer.history().iter();
        samples
            .map(|sample| (sample.seconds, sample.residual))
            .collect()
    }

    fn forced_moves(&self, py: Python) -> PyResult<Vec<(u32, u32)>> {
        self.run(py, |answer| Ok(answer.forced_zeros()))
    }

    /// The labels of the columns, if they are not those of the rows.
    fn destinations(&self) -> Option<Vec<String>> {
        let columns = self.answer.destinations();
        (columns != self.answer.labels()).then(|| names(columns))
    }

    fn visits<'py>(&self, py: Python<'py>) -> Option<Vector<'py, f64>> {
        self.answer.visits().map(|visits| visits.to_pyarray(py))
    }

    fn flows<'py>(&self, py: Python<'py>) -> PyResult<Option<MatrixOut<'py>>> {
        let flows = self.run(py, |answer| answer.flows().transpose())?;
        Ok(flows.map(|flows| compressed(py, &flows.without_zeros())))
    }

    fn save_flows(&self, py: Python, path: PathBuf) -> PyResult<()> {
        run(py, UNKNOWN_SIZE, |control| {
            let mut batch = Batch::new(control);
            batch.add_flows(&path, &self.answer)?;
            batch.commit()
        })
    }

    fn scaling_vectors<'py>(&self, py: Python<'py>) -> Option<[Vector<'py, f64>; 2]> {
        let vectors = self.answer.scaling_vectors()?;
        Some(vectors.map(|vector| vector.to_pyarray(py)))
    }

    fn warm_start<'py>(&self, py: Python<'py>) -> Option<Vector<'py, f64>> {
        self.answer.warm_start().map(|start| start.to_pyarray(py))
    }

    /// The vectors of the evidence, by name.
    fn evidence<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let vectors = self.run(py, |answer| {
            Ok(match answer.outcome() {
                Outcome::Optimal {
                    multipliers:
                        Multipliers::Scaling {
                            log_alpha,
                            log_beta,
                            ..
                        },
                    ..
                } => {
                    vec![
                        ("log_alpha", log_alpha.clone()),
                        ("log_beta", log_beta.clone()),
                    ]
                }
                Outcome::Infeasible(proof) => {
                    let farkas = proof
                        .farkas
                        .iter()
                        .flat_map(|y| [("u", &y.u), ("v", &y.v), ("w", &y.w)]);
                    let vectors =
                        farkas.chain(proof.potential.iter().map(|values| ("potential", values)));
                    vectors
                        .map(|(name, values)| (name, values.clone()))
                        .collect()
                }
                _ => Vec::new(),
            })
        })?;
        let evidence = PyDict::new(py);
        for (name, values) in vectors {
            evidence.set_item(name, values.to_pyarray(py))?;
        }
        Ok(evidence)
    }
}

/// The answer, once its notes are in the log.
fn noted(answer: maxchain::Answer, problem: &Problem) -> Answer {
    if log::log_enabled!(log::Level::Warn) {
        answer.notes().iter().for_each(|note| log::warn!("{note}"));
    }
    Answer::new(answer, problem)
}

#[pyfunction]
pub fn solve(py: Python, problem: &Problem, options: &Options) -> PyResult<Answer> {
    options.run(py, problem.states(), |options| {
        Ok(noted(maxchain::solve(&problem.0, options)?, problem))
    })
}

/// The answer to each problem, or the exception that it raised.
#[pyfunction]
pub fn solve_many(
    py: Python,
    problems: Vec<PyRef<Problem>>,
    options: &Options,
) -> PyResult<Vec<Py<PyAny>>> {
    let stated = Vec::from_iter(problems.iter().map(|problem| problem.0.clone()));
    let answers = options.run(py, UNKNOWN_SIZE, |options| {
        maxchain::solve_many(&stated, options)
    })?;
    let answers = answers.into_iter().zip(&problems);
    answers
        .map(|(answer, problem)| match answer {
            Ok(answer) => Ok(Py::new(py, Answer::new(answer, problem))?.into_any()),
            Err(error) => Ok(exception(error).into_value(py).into_any()),
        })
        .collect()
}

#[pyfunction]
pub fn feasibility(py: Python, problem: &Problem, options: &Options) -> PyResult<Answer> {
    options.run(py, problem.states(), |options| {
        Ok(noted(maxchain::feasibility(&problem.0, options)?, problem))
    })
}

#[pyfunction]
pub fn compare<'py>(
    py: Python<'py>,
    problem: &Problem,
    options: &Options,
) -> PyResult<Bound<'py, PyDict>> {
    // Some of the methods are slow at any size.
    let found = options.run(py, UNKNOWN_SIZE, |options| {
        maxchain::compare(&problem.0, options)
    })?;
    let (fields, runs, skipped) = (PyDict::new(py), PyDict::new(py), PyDict::new(py));
    fields.set_item("status", found.status.to_string())?;
    fields.set_item("reason", &found.reason)?;
    fields.set_item("greatest_difference", found.greatest_difference)?;
    fields.set_item("_text", found.to_string())?;
    fields.set_item("_table", found.table())?;
    fields.set_item("_svg", found.plot())?;
    for (method, answer) in found.runs {
        runs.set_item(method.name(), Answer::new(answer, problem))?;
    }
    for (method, why) in found.skipped {
        skipped.set_item(method.name(), why)?;
    }
    fields.set_item("runs", runs)?;
    fields.set_item("skipped", skipped)?;
    Ok(fields)
}

/// A, B, C and D, then b.
#[pyfunction]
pub fn system<'py>(
    py: Python<'py>,
    problem: &Problem,
    options: &Options,
) -> PyResult<([MatrixOut<'py>; 4], Vector<'py, f64>)> {
    let system = options.run(py, problem.states(), |options| {
        maxchain::system(&problem.0, options)
    })?;
    let block = |matrix: &CsrMatrix<f64>| compressed(py, &matrix.into());
    let blocks = [&system.a, &system.b, &system.c, &system.d].map(block);
    Ok((blocks, system.rhs.as_slice().to_pyarray(py)))
}

/// Writes a picture atomically.
#[pyfunction]
pub fn write_text(path: PathBuf, text: &str) -> PyResult<()> {
    let mut batch = Batch::default();
    let added = batch.add(&path, |out| out.write_all(text.as_bytes()));
    added.and_then(|()| batch.commit()).map_err(exception)
}
