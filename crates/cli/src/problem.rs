//! Reading the problem that a command names.

use std::path::{Path, PathBuf};

use maxchain::formats::facts::{self, Moves};
use maxchain::formats::{self, GraphOptions};
use maxchain::model::Softness;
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
        let mut problem = self.read_moves(files)?.assuming(self.assume)?;
        let graph = problem.clone();
        let moves = &Moves {
            from: graph.labels(),
            to: graph.destinations(),
            is_allowed: &|from, to| graph.allows(from, to),
        };
        if let Some(path) = self.known_weights.as_ref().filter(|_| self.table.is_none()) {
            let weights = facts::read_state_values(path, moves.from)?;
            problem = problem.known_weights(weights).map_err(blame(path))?;
        }
        if let Some(path) = &self.counts {
            problem = problem.counts(facts::read_state_values(path, moves.from)?)?;
        }
        if let Some(path) = &self.link_counts {
            problem = problem.link_counts(facts::read_link_counts(path, moves)?)?;
        }
        if let (Some(out), Some(into)) = (&self.departures, &self.arrivals) {
            let departures = facts::read_margin(out, moves.from)?;
            problem = problem.margins(departures, facts::read_margin(into, moves.to)?)?;
        }
        if let Some(path) = &self.prior_from {
            problem = problem
                .prior(facts::read_prior(path, moves.from)?)
                .map_err(blame(path))?;
        }
        if let Some(path) = &self.bounds {
            let bounds = facts::read_bounds(path, moves)?;
            problem = problem.bounds(bounds.into_iter().map(facts::Bound::limits))?;
        }
        if let Some(floor) = &self.floor {
            problem = problem.floor(floor)?;
        }
        if let Some(path) = &self.costs {
            problem = self
                .with_means(problem, facts::read_costs(path, moves)?)
                .map_err(blame(path))?;
        }
        problem = match self.soft {
            Some(Softness::Strength(strength)) => problem.soft(strength)?,
            Some(Softness::Auto) => problem.soft_auto(),
            _ => problem,
        };
        Ok(if self.reversible {
            problem.reversible()
        } else {
            problem
        })
    }

    /// The table or the graph, with the weights that decide the order of its states.
    fn read_moves(&self, files: &mut Vec<PathBuf>) -> Result<Problem, Error> {
        let Some(path) = self.graph.as_ref().or(self.adjacency.as_ref()) else {
            let table = self.table.as_ref().expect("clap requires a source");
            let read = formats::read_partial_chain(table, self.known_weights.as_deref())?;
            files.extend(read.files);
            return Ok(read.chain.into());
        };
        let (options, some) = (
            self.graph_options(),
            [&self.known_weights, &self.counts, &self.link_counts],
        );
        if self.stationary.is_some() {
            Ok(formats::read_labyrinth(path, self.weights_file(), &options)?.into())
        } else if self.departures.is_some() {
            let graph = facts::read_rectangle(path, &options)?.into_graph();
            Ok(graph.map_err(blame(path))?.into())
        } else if self.parry || some.iter().any(|path| path.is_some()) {
            Ok(formats::read_graph(path, &options)?.into())
        } else {
            Err(Error::Usage(
                "say what is known of the visits: --stationary FILE (or uniform) for every weight, --known-weights for some, \
                 --counts or --link-counts, --departures with --arrivals, or --parry for nothing"
                    .into(),
            ))
        }
    }

    fn with_means(
        &self,
        problem: Problem,
        costs: facts::Costs,
    ) -> Result<Problem, maxchain::model::Error> {
        let problem = costs.add_to(problem)?;
        let mut means = self.mean.iter();
        means.try_fold(problem, |problem, (name, relation, value)| {
            problem.mean(name, *relation, value)
        })
    }

    fn weights_file(&self) -> Option<&Path> {
        let given = self.stationary.as_deref();
        given.filter(|path| path.as_os_str() != "uniform")
    }

    /// The files that the problem is read from.
    pub fn paths(&self) -> Vec<PathBuf> {
        let named = [
            &self.table,
            &self.graph,
            &self.adjacency,
            &self.known_weights,
            &self.counts,
            &self.link_counts,
            &self.departures,
            &self.arrivals,
            &self.prior_from,
            &self.bounds,
            &self.costs,
        ];
        let named = named.into_iter().filter_map(Option::as_deref);
        named
            .chain(self.weights_file())
            .map(PathBuf::from)
            .collect()
    }
}

/// Names the file whose content the problem refused.
fn blame(path: &Path) -> impl Fn(maxchain::model::Error) -> Error {
    move |error| Error::Usage(format!("{}: {error}", path.display()))
}
