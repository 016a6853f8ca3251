//! Problems, from arrays or files. Each method that adds a fact returns a new problem.

use std::collections::BTreeMap;
use std::path::PathBuf;

use maxchain::formats::facts::{self, Moves};
use maxchain::formats::{self, GraphOptions};
use maxchain::model::{Source, limits};
use maxchain::{Error, Graph, Labels, Number, PartialChain, Relation, Sparse, Weights};
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;

use crate::arrays::{MatrixIn, NumberIn, NumbersIn, Vector, labels_or_count, names};
use crate::frames::picked;
use crate::messages::{exception, refusal};
use crate::values::{ByMoveIn, ByStateIn, Given};
use crate::work::{UNKNOWN_SIZE, run};

#[pyclass(frozen, module = "maxchain._core")]
pub struct Problem(pub maxchain::Problem);

impl Problem {
    /// The number of states, on the longer side if the graph is rectangular.
    pub fn states(&self) -> usize {
        self.0.labels().len().max(self.0.destinations().len())
    }

    fn partial(table: PartialChain, assume: &str) -> PyResult<Self> {
        let problem = maxchain::Problem::from(table).assuming(assume.parse().map_err(refusal)?);
        problem.map(Self).map_err(exception)
    }

    /// This problem as `add` leaves it, which is given what the readers of facts need.
    fn with(
        &self,
        py: Python,
        reads_file: bool,
        add: impl FnOnce(maxchain::Problem, &Moves) -> Result<maxchain::Problem, Error> + Send,
    ) -> PyResult<Self> {
        let size = if reads_file {
            UNKNOWN_SIZE
        } else {
            self.states()
        };
        run(py, size, |_| {
            let moves = Moves {
                from: self.0.labels(),
                to: self.0.destinations(),
                is_allowed: &|from, to| self.0.allows(from, to),
            };
            add(self.0.clone(), &moves).map(Self)
        })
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
    fn read_table(
        py: Python,
        path: PathBuf,
        known_weights: Option<PathBuf>,
        assume: &str,
    ) -> PyResult<Self> {
        let file = run(py, UNKNOWN_SIZE, |_| {
            Ok(formats::read_partial_chain(
                &path,
                known_weights.as_deref(),
            )?)
        });
        Self::partial(file?.chain, assume)
    }

    /// `destinations` is `None` for a square graph, and otherwise its columns' labels, if any.
    #[staticmethod]
    fn graph(
        matrix: MatrixIn,
        labels: Option<Vec<String>>,
        destinations: Option<(Option<Vec<String>>,)>,
        prior: bool,
    ) -> PyResult<Self> {
        let (labels, matrix) = matrix.labelled(labels)?;
        if matrix.values().iter().any(|value| value.is_nan()) {
            return Err(refusal(
                "a graph holds NaN; a table with unknown entries goes to complete()",
            ));
        }
        let columns: Option<Labels> = destinations
            .map(|(names,)| labels_or_count(names, matrix.cols()))
            .transpose()?;
        let moves = |matrix: Sparse| matrix.without_zeros().into_parts().0;
        let graph = match (columns, prior) {
            (None, true) => Graph::with_prior(labels, matrix),
            (None, false) => Graph::new(labels, moves(matrix)),
            (Some(columns), true) => Graph::rectangular_with_prior(labels, columns, matrix),
            (Some(columns), false) => Graph::rectangular(labels, columns, moves(matrix)),
        };
        Ok(Self(graph.map_err(exception)?.into()))
    }

    #[staticmethod]
    #[pyo3(signature = (path, weights, *, is_rectangular, prior, adjacency, header, columns, undirected, stay))]
    #[allow(clippy::too_many_arguments, reason = "they are the Python function's")]
    fn read_graph(
        py: Python,
        path: PathBuf,
        weights: Option<PathBuf>,
        is_rectangular: bool,
        prior: bool,
        adjacency: bool,
        header: Option<bool>,
        columns: Option<Vec<String>>,
        undirected: bool,
        stay: bool,
    ) -> PyResult<Self> {
        let options = GraphOptions {
            adjacency,
            header,
            columns: picked(columns)?,
            prior,
            undirected,
            stay,
        };
        run(py, UNKNOWN_SIZE, |_| {
            Ok(Self(match weights {
                Some(weights) => formats::read_labyrinth(&path, Some(&weights), &options)?.into(),
                None if is_rectangular => {
                    facts::read_rectangle(&path, &options)?.into_graph()?.into()
                }
                None => formats::read_graph(&path, &options)?.into(),
            }))
        })
    }

    /// The graph of a problem that has no facts yet, with the reverses of its moves or self-loops.
    fn widened(&self, py: Python, undirected: bool, stay: bool) -> PyResult<Self> {
        let mut graph = (self.0.graph().cloned()).ok_or_else(|| refusal("this is no graph"))?;
        run(py, self.states(), |_| {
            if undirected {
                graph = graph.undirected()?;
            }
            if stay {
                graph = graph.with_stays()?;
            }
            Ok(Self(graph.into()))
        })
    }

    fn labels(&self) -> Vec<String> {
        names(self.0.labels())
    }

    /// The labels of the columns, if they are not those of the rows.
    fn destinations(&self) -> Option<Vec<String>> {
        let columns = self.0.destinations();
        (columns != self.0.labels()).then(|| names(columns))
    }

    /// The two ends of each move of a graph, or of each unknown entry of a table.
    fn open_moves<'py>(&self, py: Python<'py>) -> PyResult<(Vector<'py, u32>, Vector<'py, u32>)> {
        let (starts, ends): (Vec<u32>, Vec<u32>) = match self.0.source() {
            Source::Graph(graph) => graph.moves().pairs().unzip(),
            Source::Table(table, _) => {
                let entries = table.hidden().len().saturating_mul(table.states());
                limits::check("matrix entries", entries, limits::DENSE_ENTRIES)
                    .map_err(exception)?;
                let row = |&from: &u32| (0..table.states() as u32).map(move |to| (from, to));
                let entries = table.hidden().iter().flat_map(row);
                entries
                    .filter(|&(from, to)| table.is_unknown(from as usize, to as usize))
                    .unzip()
            }
        };
        Ok((starts.into_pyarray(py), ends.into_pyarray(py)))
    }

    fn allows<'py>(
        &self,
        py: Python<'py>,
        starts: PyReadonlyArray1<u32>,
        ends: PyReadonlyArray1<u32>,
    ) -> Vector<'py, bool> {
        let moves = starts.as_array().into_iter().zip(ends.as_array());
        PyArray1::from_iter(py, moves.map(|(&from, &to)| self.0.allows(from, to)))
    }

    /// With no `weights` they are equal.
    fn stationary(&self, py: Python, weights: Option<Given<NumbersIn>>) -> PyResult<Self> {
        let weights = weights
            .map(|given| given.map(|all| all.exact()))
            .transpose()?;
        let reads_file = weights.as_ref().is_some_and(Given::is_file);
        self.with(py, reads_file, |problem, moves| {
            let weights = match weights {
                None => Weights::uniform(moves.from.len()),
                Some(given) => Weights::from_numbers(
                    &given.or_read(|path| facts::read_margin(path, moves.from))?,
                ),
            };
            Ok(problem.stationary(weights?)?)
        })
    }

    fn known_weights(&self, py: Python, weights: Given<ByStateIn>) -> PyResult<Self> {
        let weights = weights.map(ByStateIn::exact)?;
        self.with(py, weights.is_file(), |problem, moves| {
            let weights = weights.or_read(|path| facts::read_state_values(path, moves.from))?;
            Ok(problem.known_weights(weights)?)
        })
    }

    fn counts(&self, py: Python, counts: Given<ByStateIn>) -> PyResult<Self> {
        let counts = counts.map(ByStateIn::exact)?;
        self.with(py, counts.is_file(), |problem, moves| {
            let counts = counts.or_read(|path| facts::read_state_values(path, moves.from))?;
            Ok(problem.counts(counts)?)
        })
    }

    fn link_counts(&self, py: Python, counts: Given<ByMoveIn>) -> PyResult<Self> {
        let counts = counts.map(ByMoveIn::exact)?;
        self.with(py, counts.is_file(), |problem, moves| {
            let counts = counts.or_read(|path| facts::read_link_counts(path, moves))?;
            Ok(problem.link_counts(counts)?)
        })
    }

    fn margins(
        &self,
        py: Python,
        departures: Given<NumbersIn>,
        arrivals: Given<NumbersIn>,
    ) -> PyResult<Self> {
        let departures = departures.map(|all| all.exact())?;
        let arrivals = arrivals.map(|all| all.exact())?;
        let reads_file = departures.is_file() || arrivals.is_file();
        self.with(py, reads_file, |problem, moves| {
            let departures = departures.or_read(|path| facts::read_margin(path, moves.from))?;
            let arrivals = arrivals.or_read(|path| facts::read_margin(path, moves.to))?;
            Ok(problem.margins(departures, arrivals)?)
        })
    }

    fn prior(&self, py: Python, prior: Given<ByMoveIn>) -> PyResult<Self> {
        let (rows, columns) = (self.0.labels().len(), self.0.destinations().len());
        let prior = prior.map(|given| {
            let values = given.exact()?;
            let entries = values
                .iter()
                .map(|(from, to, value)| (*from, *to, value.to_f64()));
            Ok(Sparse::from_triplets(rows, columns, entries))
        })?;
        self.with(py, prior.is_file(), |problem, moves| {
            Ok(problem.prior(prior.or_read(|path| facts::read_prior(path, moves.from))?)?)
        })
    }

    /// `bounds` holds the least values, and then the greatest.
    fn bounds(&self, py: Python, bounds: Given<(ByMoveIn, ByMoveIn)>) -> PyResult<Self> {
        let bounds = bounds.map(|(least, greatest)| {
            let mut both = BTreeMap::new();
            for (side, given) in [least, greatest].into_iter().enumerate() {
                for (from, to, limit) in given.exact()? {
                    let none = || [0, 1].map(Number::from);
                    both.entry((from, to)).or_insert_with(none)[side] = limit;
                }
            }
            let flat =
                |((from, to), [least, greatest]): (_, [Number; 2])| (from, to, least, greatest);
            Ok(Vec::from_iter(both.into_iter().map(flat)))
        })?;
        self.with(py, bounds.is_file(), |problem, moves| {
            let bounds = bounds.or_read(|path| {
                let bounds = facts::read_bounds(path, moves)?;
                Ok(bounds.into_iter().map(facts::Bound::limits).collect())
            })?;
            Ok(problem.bounds(bounds)?)
        })
    }

    fn floor(&self, least: NumberIn) -> PyResult<Self> {
        let problem = self.0.clone().floor(least.exact()?);
        problem.map(Self).map_err(exception)
    }

    fn state_costs(&self, py: Python, name: &str, costs: ByStateIn) -> PyResult<Self> {
        let costs = costs.exact()?;
        self.with(
            py,
            false,
            |problem, _| Ok(problem.state_costs(name, costs)?),
        )
    }

    fn move_costs(&self, py: Python, name: &str, costs: ByMoveIn) -> PyResult<Self> {
        let costs = costs.exact()?;
        self.with(py, false, |problem, _| Ok(problem.move_costs(name, costs)?))
    }

    fn read_costs(&self, py: Python, path: PathBuf) -> PyResult<Self> {
        self.with(py, true, |problem, moves| {
            Ok(facts::read_costs(&path, moves)?.add_to(problem)?)
        })
    }

    /// Limits the mean of the cost `name`, whichever name the `limit` has.
    fn mean(&self, name: &str, limit: &str) -> PyResult<Self> {
        let (_, relation, value) = parsed_mean(limit)?;
        let problem = self.0.clone().mean(name, relation, value);
        problem.map(Self).map_err(exception)
    }

    /// With no `strength` it is chosen by cross-validation.
    fn soft(&self, strength: Option<f64>) -> PyResult<Self> {
        let problem = self.0.clone();
        match strength {
            Some(strength) => problem.soft(strength).map(Self).map_err(exception),
            None => Ok(Self(problem.soft_auto())),
        }
    }

    fn reversible(&self) -> Self {
        Self(self.0.clone().reversible())
    }
}

fn parsed_mean(limit: &str) -> PyResult<(String, Relation, Number)> {
    facts::parse_mean(limit)
        .ok_or_else(|| refusal(format!("{limit:?} is not NAME<=V, NAME=V or NAME>=V")))
}

/// The name of the cost in a limit such as `minutes<=2`.
#[pyfunction]
pub fn cost_name(limit: &str) -> PyResult<String> {
    Ok(parsed_mean(limit)?.0)
}
