//! From observed paths to the partial chain that the solvers read.

mod counts;
mod h1;
mod observations;
mod tables;

use std::fmt;

use maxchain_model::words::{counted, figure, rounded, write_summary};
use maxchain_model::{Labels, PartialChain, Setting};
use maxchain_numerics::Sparse;
use serde::{Deserialize, Serialize};

pub use h1::H1Test;
pub use observations::Observations;
pub use tables::Basis;

use crate::Error;
use crate::analysis::display::write_heaviest;

/// The result of [`estimate`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Estimate {
    /// Every state, in the template's order.
    pub states: Labels,
    /// The steps in all paths, seen or not.
    pub steps: usize,
    /// Each visible state's share of those steps; `None` for a hidden state.
    #[serde(default)]
    pub visits: Vec<Option<f64>>,
    /// The entrances into a hidden state that was not seen.
    #[serde(default)]
    pub unnamed_entrances: u64,
    /// The exits from one.
    #[serde(default)]
    pub unnamed_exits: u64,
    /// Every allowed move, row by row.
    pub moves: Vec<EstimatedMove>,
    /// The test of H1; `None` if the paths show no whole entrance or no exit.
    pub test: Option<H1Test>,
    /// What the user should know, one line each.
    pub warnings: Vec<String>,
}

/// One allowed move.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct EstimatedMove {
    /// The place of its row in [`Estimate::states`].
    pub from: u32,
    /// The place of its column.
    pub to: u32,
    /// How often it was seen. Moves between hidden states are not counted.
    pub count: u64,
    /// `None` is the table's `?`.
    pub probability: Option<f64>,
    /// The standard error of `probability`.
    pub standard_error: Option<f64>,
    /// Whether `probability` comes from a completion, and not from counts.
    #[serde(default)]
    pub inferred: bool,
}

/// Estimates the visible rows from `paths`, as [`observed`](crate::observed) yields them, and
/// tests H1 at `level` (0.05 is usual).
///
/// In the `template`, an entry other than 0 is an allowed move, and a state with NaN in its row is
/// hidden. The exits stay unknown unless H1 is rejected, so that sampling noise does not break H1
/// in the next step. Paths that are seen whole need no hidden state, and no template: `None`
/// allows the moves that they make.
pub fn estimate<'a>(
    labels: &Labels,
    template: impl Into<Option<&'a Sparse>>,
    paths: &[impl AsRef<[Option<u32>]>],
    level: f64,
) -> Result<Estimate, Error> {
    Observations::new(labels, template.into(), paths)?.estimate(level)
}

impl Estimate {
    /// The estimated table, in which NaN is unknown.
    pub fn table(&self) -> Sparse {
        self.matrix(|entry| entry.probability)
    }

    /// The standard error of each entry of the [`table`](Self::table).
    pub fn standard_errors(&self) -> Sparse {
        self.matrix(|entry| entry.standard_error)
    }

    /// The [`table`](Self::table) as a problem to solve.
    pub fn partial_chain(&self) -> Result<PartialChain, Error> {
        Ok(PartialChain::from_matrix(
            self.states.clone(),
            &self.table(),
        )?)
    }

    fn matrix(&self, value: fn(&EstimatedMove) -> Option<f64>) -> Sparse {
        let triplets = self
            .moves
            .iter()
            .map(|entry| (entry.from, entry.to, value(entry).unwrap_or(f64::NAN)));
        Sparse::from_triplets(self.states.len(), self.states.len(), triplets)
    }

    /// The labels of a move's ends.
    fn words(&self, entry: &EstimatedMove) -> [String; 2] {
        [entry.from, entry.to].map(|state| self.states.get(state as usize).into_owned())
    }

    /// Whether every entry of every visible row has a value.
    fn has_visible_rows(&self) -> bool {
        let is_visible = |state: u32| self.visits.get(state as usize).is_some_and(Option::is_some);
        let mut visible = self.moves.iter().filter(|entry| is_visible(entry.from));
        visible.all(|entry| entry.probability.is_some())
    }

    /// The figures that a person wants first, as (name, value).
    pub fn summary(&self) -> Vec<(&'static str, String)> {
        let mut rows = vec![("steps", self.steps.to_string())];
        if let Some(test) = &self.test {
            let (p_value, statistic) = (rounded(test.p_value, 3), figure(test.statistic));
            let freedom = counted(test.degrees_of_freedom, "degree");
            rows.push((
                "test of H1",
                format!("p = {p_value} (χ² = {statistic} on {freedom} of freedom)"),
            ));
            let verdict = if test.rejected {
                "rejected"
            } else {
                "not rejected"
            };
            rows.push(("H1", format!("{verdict} at level {}", test.level)));
        }
        if self.unnamed_entrances + self.unnamed_exits > 0 {
            let entrances = counted(self.unnamed_entrances as usize, "entrance");
            let exits = counted(self.unnamed_exits as usize, "exit");
            rows.push((
                "hidden state not seen",
                format!("at {entrances} and {exits}"),
            ));
        }
        if self.moves.iter().any(|entry| entry.probability.is_none()) {
            let is_rejected = self.test.as_ref().is_some_and(|test| test.rejected);
            let complete = Setting::Complete;
            rows.push(("next", match is_rejected || !self.has_visible_rows() {
                true => format!("{complete} fills in each ?, and keeps the observed shares of the visits, which the table alone does not hold"),
                false => format!("solve the table; or {complete} does so, with standard errors"),
            }));
        }
        let errors = self.moves.iter().filter_map(|entry| entry.standard_error);
        rows.push((
            "standard errors",
            format!("at most {}", rounded(errors.fold(0.0, f64::max), 2)),
        ));
        rows
    }
}

/// The summary and the most frequent moves. The [warnings](Estimate::warnings) are not included.
impl fmt::Display for Estimate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_summary(f, self.summary())?;
        self.write_moves(f)
    }
}

impl Estimate {
    /// A table of the moves that have a value, or of the most frequent if there are many.
    pub fn write_moves(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for inferred in [false, true] {
            let moves = self.moves.iter().filter(|entry| entry.inferred == inferred);
            let found: Vec<_> = moves
                .filter_map(|entry| Some((entry, entry.probability?)))
                .collect();
            let rank = |&(entry, chance): &(&EstimatedMove, f64)| match inferred {
                true => chance,
                false => entry.count as f64,
            };
            let ranks: Vec<f64> = found.iter().map(rank).collect();
            let kind = if inferred { "inferred" } else { "probability" };
            let heading = ["from", "to", "count", kind, "standard error"].map(String::from);
            let row = |index: usize| {
                let (entry, probability) = found[index];
                let error = entry
                    .standard_error
                    .map_or("?".into(), |error| rounded(error, 2));
                let figures = [entry.count.to_string(), figure(probability), error];
                self.words(entry).into_iter().chain(figures).collect()
            };
            if !found.is_empty() {
                write_heaviest(f, heading.into(), &ranks, row)?;
            }
        }
        Ok(())
    }
}
