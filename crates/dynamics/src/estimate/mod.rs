//! From observed paths to the partial chain that the solvers read.

mod counts;
mod h1;

use std::fmt;

use maxchain_model::words::{counted, figure, rounded, write_summary};
use maxchain_model::{Graph, Labels, PartialChain};
use maxchain_numerics::Sparse;
use serde::{Deserialize, Serialize};

use counts::Counts;
pub use h1::H1Test;

use crate::Error;
use crate::analysis::display::write_heaviest;

/// The result of [`estimate`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Estimate {
    /// Every state, in the template's order.
    pub states: Labels,
    /// The steps in all paths, seen or not.
    pub steps: usize,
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
}

/// Estimates the visible rows from `paths`, as [`observed`](crate::observed) yields them, and
/// tests H1 at `level` (0.05 is usual).
///
/// In the `template`, an entry other than 0 is an allowed move, and a state with NaN in its row is
/// hidden. The exits stay unknown unless H1 is rejected, so that sampling noise does not break H1
/// in the next step.
pub fn estimate(
    labels: &Labels,
    template: &Sparse,
    paths: &[impl AsRef<[Option<u32>]>],
    level: f64,
) -> Result<Estimate, Error> {
    if !(level > 0.0 && level < 1.0) {
        return Err(Error::BadLevel(level));
    }
    let template = template.clone().without_zeros();
    Graph::new(labels.clone(), template.pattern().clone())?;
    let counts = Counts::of(labels, &template, paths)?;
    let mut silent = counts.region(false);
    silent.retain(|&state| counts.total(state as usize) == 0.0);
    if !silent.is_empty() {
        return Err(Error::NeverLeft(labels.list(&silent)));
    }
    let test = h1::test(&counts, level);
    let keeps_exits = test.as_ref().is_some_and(|test| test.rejected);
    let moves = (0..labels.len())
        .flat_map(|from| row(&counts, from, keeps_exits))
        .collect();
    let mut estimate = Estimate {
        states: labels.clone(),
        steps: counts.steps,
        moves,
        test,
        warnings: Vec::new(),
    };
    estimate.warnings = estimate.find_warnings(&counts);
    Ok(estimate)
}

/// A frequency, and the variance of it.
fn frequency(count: f64, total: f64) -> Option<(f64, f64)> {
    let share = count / total;
    (total > 0.0).then(|| (share, share * (1.0 - share) / total))
}

fn row(counts: &Counts, from: usize, keeps_exits: bool) -> impl Iterator<Item = EstimatedMove> {
    let total = counts.total(from);
    let [stayed, left] = counts.after_entry[from];
    let can_stay = counts
        .moves
        .row(from)
        .any(|entry| counts.is_hidden[entry.0]);
    // A hidden row's counts are of exits alone, so they are scaled by the chance of leaving. An
    // estimate of 0 for it would forbid exits that were seen.
    let scale = match counts.is_hidden[from] {
        true if !keeps_exits => None,
        true if can_stay => frequency(left, stayed + left).filter(|_| left > 0.0),
        _ => Some((1.0, 0.0)),
    };
    counts.moves.row(from).map(move |(to, count)| {
        let is_inner = counts.is_hidden[from] && counts.is_hidden[to];
        let factors = frequency(count, total).zip(scale).filter(|_| !is_inner);
        EstimatedMove {
            from: from as u32,
            to: to as u32,
            count: count as u64,
            probability: factors.map(|(share, scale)| share.0 * scale.0),
            standard_error: factors.map(|(share, scale)| {
                (share.1 * scale.0.powi(2) + scale.1 * share.0.powi(2)).sqrt()
            }),
        }
    })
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

    fn words(&self, entry: &EstimatedMove) -> [String; 2] {
        [entry.from, entry.to].map(|state| self.states.get(state as usize).into_owned())
    }

    fn find_warnings(&self, counts: &Counts) -> Vec<String> {
        let (visible, hidden) = (counts.region(false), counts.region(true));
        let mut warnings = Vec::new();
        match &self.test {
            None => warnings.push("H1 was not tested: the paths show too few entrances and exits".into()),
            Some(test) if !test.reliable => warnings.push("the counts are too small for the test of H1 (an expected count is below 5), so its p-value is only a rough guide".into()),
            Some(_) => {}
        }
        if visible.len() > h1::MOST_VISIBLE {
            warnings.push(format!(
                "with more than {} visible states the test asks only whether the hidden states share one exit row, not whether it is the visible weights",
                h1::MOST_VISIBLE
            ));
        }
        if counts.moves.select(&hidden, &visible).values().len() < hidden.len() * visible.len() {
            warnings.push("the template forbids some exits, which rules out H1 whatever the test says; solve the table with --assume none".into());
        }
        if counts.gaps > 0 {
            warnings.push(format!(
                "{} between a visible state and ? had to be left out, which biases the estimates; the states on both sides of an entrance or an exit should be seen",
                counted(counts.gaps, "move")
            ));
        }
        let mut unseen = self
            .moves
            .iter()
            .filter(|entry| entry.probability == Some(0.0));
        if let Some([from, to]) = unseen.next().map(|entry| self.words(entry)) {
            let moves = counted(1 + unseen.count(), "allowed move");
            warnings.push(format!(
                "the table has 0 for {moves} never seen, such as {from:?} → {to:?}"
            ));
        }
        warnings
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
            rows.push(("H1", match test.rejected {
                true => format!("rejected at level {}; the exits are estimated, so solve with --assume none", test.level),
                false => format!("not rejected at level {}; the exits are left as ?", test.level),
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
        let found = self
            .moves
            .iter()
            .filter_map(|entry| Some((entry, entry.probability?, entry.standard_error?)));
        let found: Vec<_> = found.collect();
        let counts: Vec<f64> = found.iter().map(|found| found.0.count as f64).collect();
        let heading = ["from", "to", "count", "probability", "standard error"].map(String::from);
        write_heaviest(f, heading.into(), &counts, |index| {
            let (entry, probability, error) = found[index];
            let figures = [
                entry.count.to_string(),
                figure(probability),
                rounded(error, 2),
            ];
            self.words(entry).into_iter().chain(figures).collect()
        })
    }
}
