//! From observed paths to the completed chain, with a standard error for every entry.

use std::fmt;
use std::path::Path;

use maxchain_dynamics::{Basis, Observations};
use maxchain_model::words::write_summary;
use maxchain_numerics::parallel::Blocks;
use serde::{Deserialize, Serialize};

use crate::{
    Answer, Batch, Chain, Control, Error, Estimate, Format, Labels, Options, Outcome, Problem,
    Sparse, Stop, formats, solve,
};

/// The extra weight of one stretch of the paths. It is small enough for the response to be linear,
/// and large enough for the solver's error not to show in it.
const TILT: f64 = 0.05;
/// The solves whose results are held at once.
const BATCH: usize = 8;
/// About how many entries of a sweep one entry of a solve costs.
const WORK_PER_MOVE: usize = 200;

/// The result of [`estimate_complete`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Completion {
    /// The estimate with every move filled in. Its [table](Estimate::table) is the chain.
    #[serde(flatten)]
    pub estimate: Estimate,
    /// What the inferred entries rest on.
    pub basis: Basis,
    /// The completed chain's stationary law; `None` if no state is hidden.
    pub stationary: Option<Vec<f64>>,
    /// The standard error of each of its weights.
    pub stationary_errors: Option<Vec<f64>>,
}

/// As [`estimate`](crate::estimate), and then completes the table.
///
/// It rests on H1 and H2 if the paths allow that, and otherwise on the exits and the shares of
/// visits that were observed. Both tend to the same chain if the hypotheses hold, so a chance
/// rejection of H1 costs only some precision.
///
/// The standard error of an inferred entry comes from its sensitivity to each of up to 200
/// stretches of the paths: the infinitesimal jackknife of Jaeckel (1972), on blocks.
pub fn estimate_complete<'a>(
    labels: &Labels,
    template: impl Into<Option<&'a Sparse>>,
    paths: &[impl AsRef<[Option<u32>]>],
    level: f64,
    options: &Options,
) -> Result<Completion, Error> {
    let observations = Observations::new(labels, template.into(), paths)?;
    let estimate = observations.estimate(level)?;
    options.run(labels.len(), |control| {
        let options = Options {
            control: control.clone(),
            time_limit: None,
            threads: None,
            ..options.clone()
        };
        let mut completion = Completion {
            basis: Basis::Frequencies,
            stationary: None,
            stationary_errors: None,
            estimate,
        };
        let mut refusals = Vec::new();
        for basis in observations.bases(&completion.estimate) {
            completion.basis = basis;
            if basis == Basis::Frequencies {
                return Ok(completion);
            }
            match attempt(observations.problem(basis, control), &options)? {
                Ok(answer) => {
                    completion.estimate.warnings.extend(refusals);
                    completion.fill(&answer, &observations, options)?;
                    return Ok(completion);
                }
                Err(why) => refusals.push(format!("no chain fits {}: {why}", basis.describe())),
            }
        }
        Err(Error::Inapplicable(refusals.pop().unwrap_or_default()))
    })
}

/// An optimal answer, or why there can be none.
fn attempt(
    problem: Result<Problem, maxchain_dynamics::Error>,
    options: &Options,
) -> Result<Result<Answer, String>, Error> {
    let answer = problem.map_err(Error::from);
    let answer = match answer.and_then(|problem| solve(&problem, options)) {
        Err(Error::Problem(violation)) => return Ok(Err(violation.to_string())),
        answer => answer?,
    };
    match answer.outcome() {
        Outcome::Optimal { .. } => Ok(Ok(answer)),
        Outcome::Infeasible(refutation) => Ok(Err(refutation.explanation.clone())),
        Outcome::Stopped { why, .. } => Err(why.clone().into()),
        _ => Err(Stop::Stalled("the solver gave no chain".into()).into()),
    }
}

impl Completion {
    /// The completed chain, with its hidden states marked.
    pub fn chain(&self) -> Result<Chain, Error> {
        let estimate = &self.estimate;
        let states = (0..).zip(&estimate.visits);
        let hidden = states
            .filter(|state| state.1.is_none())
            .map(|state| state.0);
        let chain = Chain::from_parts(estimate.states.clone(), estimate.table(), None)?;
        let chain = chain.with_hidden(hidden.collect())?;
        Ok(match &self.stationary {
            Some(law) => chain.with_stationary(law.clone())?,
            None => chain,
        })
    }

    /// The figures that a person wants first, as (name, value).
    pub fn summary(&self) -> Vec<(&'static str, String)> {
        let mut rows = self.estimate.summary();
        rows.push(("completed from", self.basis.describe().into()));
        rows
    }

    /// Every allowed entry of an optimal answer's chain, and then its weights.
    fn figures(&self, answer: &Answer) -> Vec<f64> {
        let chain = answer.chain().expect("the answer is optimal");
        let moves = self.estimate.moves.iter();
        let entries = moves.map(|entry| chain.get(entry.from as usize, entry.to as usize));
        let weights = chain.stationary().unwrap_or_default().iter().copied();
        entries.chain(weights).collect()
    }

    fn fill(
        &mut self,
        answer: &Answer,
        observations: &Observations,
        mut options: Options,
    ) -> Result<(), Error> {
        options.warm_start = answer.warm_start();
        let figures = self.figures(answer);
        let errors = self.standard_errors(&figures, observations, &options)?;
        let (moves, estimate) = (self.estimate.moves.len(), &mut self.estimate);
        for (place, entry) in estimate.moves.iter_mut().enumerate() {
            let is_visible = estimate.visits[entry.from as usize].is_some();
            if !(is_visible && entry.probability.is_some()) {
                entry.probability = Some(figures[place]);
                entry.standard_error = errors.as_ref().map(|errors| errors[place]);
                entry.inferred = true;
            }
        }
        if errors.is_none() {
            estimate.warnings.push("the inferred entries have no standard errors, since the slightest change in the counts leaves no chain".into());
        }
        self.stationary = Some(figures[moves..].to_vec());
        self.stationary_errors = errors.map(|errors| errors[moves..].to_vec());
        Ok(())
    }

    /// The paths' stretches are all but uncorrelated, since the chain forgets all but its state.
    /// So a figure's variance is the sum of its squared slopes along their weights.
    fn standard_errors(
        &self,
        figures: &[f64],
        observations: &Observations,
        options: &Options,
    ) -> Result<Option<Vec<f64>>, Error> {
        let control: &Control = &options.control;
        let slopes = |stretch: usize| -> Result<Option<Vec<f64>>, Error> {
            // At the edge of what is feasible, only one side may have a chain.
            for tilt in [TILT, -TILT] {
                let problem = observations.tilted(self.basis, (stretch, tilt), control);
                if let Ok(answer) = attempt(problem, options)? {
                    let pairs = self.figures(&answer).into_iter().zip(figures);
                    return Ok(Some(pairs.map(|(moved, at)| (moved - at) / tilt).collect()));
                }
            }
            Ok(None)
        };
        let (stretches, mut sums) = (observations.stretches(), vec![0.0; figures.len()]);
        for first in (0..stretches).step_by(BATCH) {
            control.step("standard errors", first, None)?;
            let count = BATCH.min(stretches - first);
            let blocks = Blocks::even(count, count * figures.len() * WORK_PER_MOVE);
            let found = blocks.map(|places| Vec::from_iter(places.map(|at| slopes(first + at))));
            for slopes in found.into_iter().flatten() {
                let Some(slopes) = slopes? else {
                    return Ok(None);
                };
                std::iter::zip(&mut sums, slopes).for_each(|(sum, slope)| *sum += slope * slope);
            }
        }
        // The slopes sum to 0, which takes one degree of freedom.
        let factor = stretches as f64 / (stretches.max(2) - 1) as f64;
        Ok(Some(sums.iter().map(|sum| (sum * factor).sqrt()).collect()))
    }
}

/// The summary and the main moves. The [warnings](Estimate::warnings) are not included.
impl fmt::Display for Completion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_summary(f, self.summary())?;
        self.estimate.write_moves(f)
    }
}

impl Batch {
    /// Adds `completion` as `.json`, or its chain as `.csv`, `.tsv` or `.mtx`.
    pub fn add_completion(&mut self, path: &Path, completion: &Completion) -> Result<(), Error> {
        match Format::of(path) {
            Some(Format::Json) => self.add_json(path, completion),
            Some(Format::MatrixMarket) => {
                let chain = completion.chain()?;
                self.add(path, |out| formats::write_matrix_market(out, &chain))
            }
            _ => self.add_estimate(path, &completion.estimate),
        }
    }
}
