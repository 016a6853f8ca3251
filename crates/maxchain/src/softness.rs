//! Chooses the softness λ by cross-validation (Stone, 1974).
//!
//! The soft values are dealt into folds. Each fold is left out in turn, and predicted from the rest.
//! The search walks from a λ that suits counts with a few percent of noise, for as long as the
//! squared error falls. Each fit starts from the one before, and needs only a few digits.

use maxchain_maxent::presolve::{Presolved, Subject};
use maxchain_maxent::{self as maxent, Method, Settings};
use maxchain_model::{Constraints, Target, Visits};
use maxchain_numerics::{Stop, compensated_sum, parallel};
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_xoshiro::Xoshiro256PlusPlus;
use rayon::prelude::*;

use crate::prepared::Prepared;
use crate::{Answer, Error, Model, Problem, Validation};

/// The strengths that may be chosen.
const STRENGTHS: [f64; 9] = [0.1, 0.3, 1.0, 3.0, 10.0, 30.0, 100.0, 300.0, 1000.0];
/// Where the search starts.
const FIRST: usize = 4;
const FOLDS: usize = 5;
/// No more folds are fitted once this many values are held out.
const ENOUGH: usize = 2000;
/// The most fits in one search.
const MOST_FITS: usize = 25;
/// A step must cut the squared error by this much of it. Less is noise.
const LEAST_GAIN: f64 = 0.002;
/// A flat kernel must bring the squared error down to this much of the uniform walk's,
const CLEARLY_LESS: f64 = 0.8;
/// with at most so many times its traffic.
const MOST_TRAFFIC: f64 = 5.0;
/// With fewer values held out, either kernel could win by chance.
const FEWEST_TO_COMPARE: usize = 50;
/// The tolerance of a fit, and the most steps that it may take.
const TOLERANCE: f64 = 1e-4;
const MOST_STEPS: usize = 100;

/// Some soft values, and the latest fit to all the others.
#[derive(Clone, Default)]
struct Fold {
    /// The (state of the constraints, value), ascending.
    held_out: Vec<(u32, f64)>,
    start: Option<Vec<f64>>,
    /// Their squared error; infinite if there is no fit.
    squares: f64,
    /// The sum of the visits.
    total: f64,
}

/// What the fits share.
struct Search<'a> {
    folds: Vec<Fold>,
    settings: Settings,
    fits: usize,
    open: Prepared<'a>,
}

pub(crate) fn solve(open: Prepared, settings: Settings) -> Result<Answer, Error> {
    let soft = |(state, target): (u32, &Target)| match target {
        Target::Soft(value, _) => Some((state, value.to_f64())),
        _ => None,
    };
    let values: Vec<_> = (0..)
        .zip(&open.constraints().targets)
        .filter_map(soft)
        .collect();
    let mut search = Search {
        folds: deal(&open, &values),
        settings: Settings {
            method: Method::Auto,
            tolerance: Some(TOLERANCE),
            control: settings
                .control
                .clone()
                .with_iteration_limit(Some(MOST_STEPS)),
            warm_start: None,
        },
        fits: 0,
        open,
    };
    let (mut best, mut least) = (FIRST, search.error_at(FIRST)?);
    let kernel = search.try_flat_kernel(&mut least)?;
    for step in [1, -1] {
        while let Some(next) = best
            .checked_add_signed(step)
            .filter(|&next| next < STRENGTHS.len())
        {
            match search.error_at(next)? {
                error if error < least * (1.0 - LEAST_GAIN) => (best, least) = (next, error),
                _ => break,
            }
        }
        if best != FIRST {
            break;
        }
    }
    let Search {
        mut open, folds, ..
    } = search;
    let total = compensated_sum(values.iter().map(|value| value.1));
    let error_of_mean = |fold: &Fold| {
        let own = fold.held_out.iter().map(|value| value.1);
        let mean = (total - own.clone().sum::<f64>()) / (values.len() - own.len()) as f64;
        own.map(|value| (value - mean).powi(2)).sum::<f64>()
    };
    let unit = match open.problem.facts().visits {
        Visits::Every(_) => 1.0 / total,
        Visits::Margins {
            total: departures, ..
        } => departures / total,
        _ => 1.0,
    };
    let held_out = folds.iter().map(|fold| fold.held_out.len()).sum();
    let [error, error_of_mean] = [least, folds.iter().map(error_of_mean).sum()]
        .map(|squares| unit * (squares / held_out as f64).sqrt());
    open.presolved.strengthen(STRENGTHS[best]);
    let mut answer = open.solve(settings)?.chosen(STRENGTHS[best], kernel);
    let validation = Validation {
        held_out,
        error,
        error_of_mean,
    };
    answer.report.validation = (error + error_of_mean).is_finite().then_some(validation);
    Ok(answer)
}

impl Answer {
    /// Records the `strength` that was chosen, and the flat `kernel` if there was one.
    pub(crate) fn chosen(mut self, strength: f64, kernel: Option<f64>) -> Self {
        (self.report.soft, self.report.flat_kernel) = (Some(strength), kernel);
        if let Some((kernel, entropy)) = kernel.zip(self.report.entropy_rate) {
            self.report.objective = Some(-kernel.ln() - entropy);
        }
        self
    }
}

impl Search<'_> {
    /// The squared error of all that is held out, at one of the strengths.
    fn error_at(&mut self, place: usize) -> Result<f64, Stop> {
        self.fits += self.folds.len();
        if self.folds.is_empty() || self.fits > MOST_FITS {
            return Ok(f64::INFINITY);
        }
        let (presolved, settings) = (&self.open.presolved, &self.settings);
        let fit = |fold: &mut Fold| fold.fit(presolved, STRENGTHS[place], settings);
        // A fit passes over each move some fifty times.
        match parallel::is_large(50 * self.open.constraints().moves.len()) {
            true => self.folds.par_iter_mut().for_each(fit),
            false => self.folds.iter_mut().for_each(fit),
        }
        let squares: f64 = self.folds.iter().map(|fold| fold.squares).sum();
        log::debug!(
            "softness {}: held-out squared error {squares:.3e}",
            STRENGTHS[place]
        );
        settings.control.check().map(|()| squares)
    }

    /// Where traffic goes to hubs, counts are better spread by the same K on every move than by the
    /// uniform walk. K is 1 over the graph's Perron root, the most at which free traffic stays finite.
    /// It is adopted if it is clearly better, and does not pile traffic into an uncounted corner.
    fn try_flat_kernel(&mut self, least: &mut f64) -> Result<Option<f64>, Stop> {
        let (problem, uniform) = (self.open.problem, self.folds.clone());
        let held_out: usize = uniform.iter().map(|fold| fold.held_out.len()).sum();
        let Some(graph) = problem.graph().filter(|_| {
            takes_flat_kernel(problem) && least.is_finite() && held_out >= FEWEST_TO_COMPARE
        }) else {
            return Ok(None);
        };
        let parry = maxent::solve(&Constraints::free(graph.moves().clone()), &self.settings);
        let maxent::Outcome::Optimal(found) = parry.outcome else {
            return self.settings.control.check().map(|()| None);
        };
        let Some(kernel) = found
            .assessment
            .gain
            .map(|[_, upper]| (-upper - TOLERANCE).exp())
        else {
            return Ok(None);
        };
        let mut flat = self.open.presolved.clone();
        flat.flatten(kernel);
        let (mut trials, mut squares) = (Vec::new(), [0.0; 2]);
        for fold in &uniform {
            let mut trial = Fold {
                start: None,
                ..fold.clone()
            };
            trial.fit(&flat, STRENGTHS[FIRST], &self.settings);
            squares = [squares[0] + fold.squares, squares[1] + trial.squares];
            if squares[1] > squares[0] || trial.total > MOST_TRAFFIC * fold.total {
                return self.settings.control.check().map(|()| None);
            }
            trials.push(trial);
        }
        if squares[1] > CLEARLY_LESS * squares[0] {
            return Ok(None);
        }
        (self.open.presolved, self.folds, *least) = (flat, trials, squares[1]);
        Ok(Some(kernel))
    }
}

/// Whether the problem's kernel is the uniform walk only for want of a better.
pub(crate) fn takes_flat_kernel(problem: &Problem) -> bool {
    problem.model() == Model::Counts && !problem.has_prior()
}

/// The folds to fit. Under detailed balance a move and its reverse are one value.
fn deal(open: &Prepared, values: &[(u32, f64)]) -> Vec<Fold> {
    let key = |&(state, _): &(u32, f64)| match open.presolved.subject(state) {
        Some(Subject::Move(from, to)) if open.problem.facts().reversible => {
            (from.min(to), from.max(to))
        }
        _ => (u32::MAX, state),
    };
    let mut sorted = values.to_vec();
    sorted.sort_by_key(key);
    let mut groups: Vec<_> = sorted.chunk_by(|a, b| key(a) == key(b)).collect();
    groups.shuffle(&mut Xoshiro256PlusPlus::seed_from_u64(0));
    let count = FOLDS.min(groups.len());
    let fold = |first: usize| {
        let dealt = groups[first..].iter().step_by(count);
        let mut held_out: Vec<_> = dealt.flat_map(|group| group.iter().copied()).collect();
        held_out.sort_by_key(|value| value.0);
        Fold {
            held_out,
            ..Fold::default()
        }
    };
    let wanted = if count < 2 {
        0
    } else {
        (ENOUGH * count).div_ceil(values.len()).min(count)
    };
    (0..wanted).map(fold).collect()
}

impl Fold {
    fn fit(&mut self, presolved: &Presolved, strength: f64, settings: &Settings) {
        self.squares = f64::INFINITY;
        let states: Vec<u32> = self.held_out.iter().map(|value| value.0).collect();
        let Some(constraints) = presolved.without(&states, strength) else {
            return;
        };
        let warm_start = self.start.clone();
        let solved = maxent::solve(
            &constraints,
            &Settings {
                warm_start,
                ..settings.clone()
            },
        );
        if let maxent::Outcome::Optimal(found) = solved.outcome {
            let misses = self
                .held_out
                .iter()
                .map(|&(state, value)| found.law[state as usize] - value);
            self.squares = misses.map(|miss| miss * miss).sum();
            self.total = found.law[..constraints.timed].iter().sum();
            let multipliers = found
                .mean_multipliers
                .iter()
                .map(|theta| theta.unwrap_or(0.0));
            self.start = Some([found.log_beta, found.law, multipliers.collect()].concat());
        }
    }
}
