//! Problems, from arrays or files.

use std::path::PathBuf;

use maxchain::formats::{GraphOptions, read_graph, read_labyrinth, read_partial_chain};
use maxchain::{Labyrinth, PartialChain, Weights};
use pyo3::prelude::*;

use crate::arrays::{MatrixIn, NumbersIn, names};
use crate::frames::picked;
use crate::messages::{exception, refusal};
use crate::work::{UNKNOWN_SIZE, run};

/// Allowed moves, and any weights that were read with them.
#[pyclass(frozen, module = "maxchain._core")]
pub struct Graph(maxchain::Graph, Option<Weights>);

#[pymethods]
impl Graph {
    #[new]
    fn new(matrix: MatrixIn, labels: Option<Vec<String>>, prior: bool) -> PyResult<Self> {
        let (labels, matrix) = matrix.labelled(labels)?;
        let graph = if prior {
            maxchain::Graph::with_prior(labels, matrix)
        } else if matrix.values().iter().any(|value| value.is_nan()) {
            return Err(refusal(
                "a graph holds NaN; a table with unknown entries goes to complete()",
            ));
        } else {
            maxchain::Graph::new(labels, matrix.without_zeros().into_parts().0)
        };
        Ok(Self(graph.map_err(exception)?, None))
    }

    #[staticmethod]
    fn read(
        py: Python,
        path: PathBuf,
        weights: Option<PathBuf>,
        prior: bool,
        adjacency: bool,
        header: Option<bool>,
        columns: Option<Vec<String>>,
    ) -> PyResult<Self> {
        let options = GraphOptions {
            adjacency,
            header,
            columns: picked(columns)?,
            prior,
            ..Default::default()
        };
        run(py, UNKNOWN_SIZE, |_| {
            Ok(match weights {
                None => Self(read_graph(&path, &options)?, None),
                Some(weights) => {
                    let labyrinth = read_labyrinth(&path, Some(&weights), &options)?;
                    Self(labyrinth.graph().clone(), Some(labyrinth.weights().clone()))
                }
            })
        })
    }

    fn labels(&self) -> Vec<String> {
        names(self.0.labels())
    }

    /// With no `weights`, given or read, they are free if `parry` is set, and else equal.
    fn problem(
        &self,
        py: Python,
        weights: Option<NumbersIn>,
        parry: bool,
        soft: Option<f64>,
        undirected: bool,
        stay: bool,
    ) -> PyResult<Problem> {
        let numbers = weights.map(|weights| weights.exact()).transpose()?;
        run(py, self.0.states(), |_| {
            let mut graph = self.0.clone();
            if undirected {
                graph = graph.undirected()?;
            }
            if stay {
                graph = graph.with_stays()?;
            }
            let problem = if parry {
                maxchain::Problem::from(graph)
            } else {
                let weights = match (numbers, &self.1) {
                    (Some(numbers), _) => Weights::from_numbers(&numbers)?,
                    (None, Some(weights)) => weights.clone(),
                    (None, None) => Weights::uniform(graph.states())?,
                };
                Labyrinth::new(graph, weights)?.into()
            };
            Ok(Problem(match soft {
                Some(strength) => problem.soft(strength)?,
                None => problem,
            }))
        })
    }
}

#[pyclass(frozen, module = "maxchain._core")]
pub struct Problem(pub maxchain::Problem);

impl Problem {
    pub fn states(&self) -> usize {
        self.0.labels().len()
    }

    fn partial(table: PartialChain, assume: &str) -> PyResult<Self> {
        let problem = maxchain::Problem::from(table).assuming(assume.parse().map_err(refusal)?);
        problem.map(Self).map_err(exception)
    }
}

#[pymethods]
impl Problem {
    #[staticmethod]
    fn table(
        py: Python,
        matrix: MatrixIn,
        labels: Option<Vec<String>>,
        assume: &str,
    ) -> PyResult<Self> {
        let (labels, matrix) = matrix.labelled(labels)?;
        let table = run(py, labels.len(), |_| {
            Ok(PartialChain::from_matrix(labels, &matrix)?)
        });
        Self::partial(table?, assume)
    }

    #[staticmethod]
    fn read(
        py: Python,
        path: PathBuf,
        known_weights: Option<PathBuf>,
        assume: &str,
    ) -> PyResult<Self> {
        let file = run(py, UNKNOWN_SIZE, |_| {
            Ok(read_partial_chain(&path, known_weights.as_deref())?)
        });
        Self::partial(file?.chain, assume)
    }

    fn with_known_weights(&self, states: Vec<u32>, weights: NumbersIn) -> PyResult<Self> {
        let weights = states.into_iter().zip(weights.exact()?);
        let problem = self.0.clone().known_weights(weights);
        problem.map(Self).map_err(exception)
    }

    fn labels(&self) -> Vec<String> {
        names(self.0.labels())
    }
}
