//! Chooses the softness λ by cross-validation (Stone, 1974).
//!
//! The soft values are dealt into folds. Each fold is left out in turn, and predicted from the rest.
//! The search walks from a λ that suits counts with a few percent of noise, for as long as the
//! squared error falls. Each fit starts from the one before, and needs only a few digits.

use maxchain_maxent::presolve::Subject;
use maxchain_maxent::{self as maxent, Method, Settings};
use maxchain_model::{Target, Visits};
use maxchain_numerics::{Stop, compensated_sum};
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_xoshiro::Xoshiro256PlusPlus;
use rayon::prelude::*;

use crate::prepared::Prepared;
use crate::{Answer, Error, Validation};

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
const TOLERANCE: f64 = 1e-4;

/// Some soft values, and the latest fit to all the others.
struct Fold {
    /// The (state of the constraints, value), ascending.
    held_out: Vec<(u32, f64)>,
    start: Option<Vec<f64>>,
}

pub(crate) fn solve(mut open: Prepared, settings: Settings) -> Result<Answer, Error> {
    let targets = (0..).zip(&open.constraints().targets);
    let values: Vec<(u32, f64)> = targets
        .filter_map(|(state, target)| match target {
            Target::Soft(value, _) => Some((state, value.to_f64())),
            _ => None,
        })
        .collect();
    let mut folds = deal(&open, &values);
    let loose = Settings {
        method: Method::Auto,
        tolerance: Some(TOLERANCE),
        control: settings.control.clone().with_iteration_limit(None),
        warm_start: None,
    };
    let mut fits = 0;
    let mut error_at = |place: usize| -> Result<f64, Stop> {
        fits += folds.len();
        if folds.is_empty() || fits > MOST_FITS {
            return Ok(f64::INFINITY);
        }
        let fit = |fold: &mut Fold| fold.fit(&open, STRENGTHS[place], &loose);
        let errors: Vec<f64> =
            match maxchain_numerics::parallel::is_large(50 * open.constraints().moves.len()) {
                true => folds.par_iter_mut().map(fit).collect(),
                false => folds.iter_mut().map(fit).collect(),
            };
        log::debug!(
            "softness {}: held-out squared errors {errors:?}",
            STRENGTHS[place]
        );
        loose.control.check().map(|()| errors.iter().sum())
    };
    let (mut best, mut least) = (FIRST, error_at(FIRST)?);
    for step in [-1, 1] {
        while let Some(next) = best
            .checked_add_signed(step)
            .filter(|&next| next < STRENGTHS.len())
        {
            match error_at(next)? {
                error if error < least * (1.0 - LEAST_GAIN) => (best, least) = (next, error),
                _ => break,
            }
        }
        if best != FIRST {
            break;
        }
    }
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
    let mut answer = open.solve(settings)?;
    answer.report.soft = Some(STRENGTHS[best]);
    answer.report.validation = (error + error_of_mean).is_finite().then_some(Validation {
        held_out,
        error,
        error_of_mean,
    });
    Ok(answer)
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
            start: None,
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
    /// The squared error of the values that are held out; infinite if there is no fit.
    fn fit(&mut self, open: &Prepared, strength: f64, settings: &Settings) -> f64 {
        let states: Vec<u32> = self.held_out.iter().map(|value| value.0).collect();
        let Some(constraints) = open.presolved.without(&states, strength) else {
            return f64::INFINITY;
        };
        let warm_start = self.start.clone();
        let solved = maxent::solve(
            &constraints,
            &Settings {
                warm_start,
                ..settings.clone()
            },
        );
        let maxent::Outcome::Optimal(found) = solved.outcome else {
            return f64::INFINITY;
        };
        let misses = self
            .held_out
            .iter()
            .map(|&(state, value)| found.law[state as usize] - value);
        let squares = misses.map(|miss| miss * miss).sum();
        let multipliers = found
            .mean_multipliers
            .iter()
            .map(|theta| theta.unwrap_or(0.0));
        self.start = Some([found.log_beta, found.law, multipliers.collect()].concat());
        squares
    }
}
