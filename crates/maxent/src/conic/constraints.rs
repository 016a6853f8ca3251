//! The program for any constraints. With G a row's gain less its own log β, and less h if it takes
//! time, it minimises h times the total, plus for each state
//!
//! | Target | Cost |
//! | --- | --- |
//! | A weight w | w·G |
//! | A value c of strength λ | λ·c·exp(G/λ) |
//! | None | 0, but G may not be positive. The multiplier of that bound is the state's weight. |

use maxchain_model::Target;
use maxchain_numerics::{Stop, Wide};

use super::dual::{Dual, Gain, Move};
use super::program::Point;
use crate::bellman::Iterate;
use crate::conditions::{self, Data, LinearSolver};
use crate::precision::{Attempt, Task};
use crate::rivals;
use crate::start::damped::{first_guess, settle};
use crate::trace::Trace;

/// What an interior point leaves of a variable whose optimum is 0.
const DUST: f64 = 1e-11;

/// Clarabel's own answer to feasible constraints with no forced zero, as the checker sees it.
pub(crate) fn solve(task: &Task, trace: &mut Trace) -> Result<Attempt<f64>, Stop> {
    let (data, control) = (&Data::<f64>::new(task.live), trace.control());
    let (live, guess) = (data.live, first_guess(data).law);
    let guess: Vec<f64> = guess
        .iter()
        .map(|weight| weight.to_f64().max(1e-300))
        .collect();
    let scale = live.count() as f64 / guess.iter().sum::<f64>();
    let mut dual = Dual::new(guess.iter().map(|weight| scale * weight).collect());
    // The hard targets' part of the total cancels, and the rest is the unit.
    let level = data.has_rest.then(|| dual.program.variable(scale));
    let prices: Vec<usize> = data
        .means
        .iter()
        .map(|_| dual.program.variable(0.0))
        .collect();
    for (_, &price) in data
        .means
        .iter()
        .zip(&prices)
        .filter(|(mean, _)| !mean.is_equality)
    {
        dual.program.at_most([(price, -1.0)], 0.0);
    }
    let mut lines = vec![None; live.count()];
    for (state, line) in lines.iter_mut().enumerate() {
        let weight = scale * guess[state];
        let moves = live
            .moves
            .range(state)
            .map(|entry| describe(data, entry, &prices));
        let Gain {
            mut terms,
            constant,
        } = dual.gain(weight, moves, data.left[state]);
        terms.push((state, -1.0));
        if live.takes_time(state) {
            terms.extend(
                prices
                    .iter()
                    .zip(&data.means)
                    .map(|(&price, mean)| (price, mean.value)),
            );
            terms.extend(
                level
                    .filter(|_| !data.is_hard(state))
                    .map(|level| (level, -1.0)),
            );
        }
        let (limit, program) = (dual.origin(state) - constant, &mut dual.program);
        match *live.target(state) {
            Target::Hard(_) => program.add_cost(weight, terms),
            Target::Free => *line = Some(program.at_most(terms, limit)),
            Target::Soft(_, strength) => {
                let (gain, penalty) = (program.variable(0.0), program.variable(strength * weight));
                program.exp_at_most([(gain, strength.recip())], 0.0, penalty);
                *line = Some(program.at_most(terms.into_iter().chain([(gain, -1.0)]), limit));
            }
        }
    }
    let log_beta = dual.reader();
    let read = |found: &Point| {
        let mut point = first_guess(data);
        point.values = log_beta(found);
        for (weight, line) in point.law.iter_mut().zip(&lines) {
            let multiplier = |line: usize| (found.multipliers[line] / scale).max(1e-300).into();
            *weight = line.map_or(*weight, multiplier);
        }
        point.multipliers = prices.iter().map(|&price| found.values[price]).collect();
        let paid = data
            .means
            .iter()
            .zip(&point.multipliers)
            .map(|(mean, theta)| theta * mean.value);
        point.gain = level.map_or(0.0, |level| found.values[level]) - paid.sum::<f64>();
        let (now, solver) = (with_rivals(data, point), &mut LinearSolver::default());
        let judged = task.judge(data, now, solver, &Trace::new(control));
        let assessment = &judged.solution.assessment;
        let of_flaw = if assessment.flaw.is_some() { 10.0 } else { 0.0 };
        (
            of_flaw + assessment.residual / (0.1 * task.tolerance),
            judged,
        )
    };
    match dual.program.solve(&live.moves, trace, read) {
        (Some(attempt), ended) => Ok(Attempt {
            stop: ended.err().or(attempt.stop),
            ..attempt
        }),
        (None, ended) => Err(ended.err().unwrap_or_else(super::diverged)),
    }
}

/// Gives each part with no target its mass and gain. An interior point leaves dust even on those
/// that lose, which are emptied.
fn with_rivals(data: &Data<f64>, mut point: conditions::Point<f64>) -> Iterate<f64> {
    let live = data.live;
    for (part, rival) in live.parts.iter().zip(&mut point.rivals) {
        let Some(rival) = rival else { continue };
        let timed = part.states.clone().filter(|&state| live.takes_time(state));
        let mass: Wide = timed.map(|state| point.law[state]).sum();
        point.law[part.states.clone()]
            .iter_mut()
            .for_each(|weight| *weight = *weight / mass);
        rival.mass = mass.to_f64();
    }
    let (law, gain) = (point.law.clone(), point.gain);
    let settled = Iterate::settled(data, point, false, |point, gains| {
        settle(data, point, gains)
    });
    let mut point = conditions::Point {
        law,
        gain,
        ..settled.point
    };
    // A cap has slack if its price is dust too.
    for (mean, theta) in data.means.iter().zip(&mut point.multipliers) {
        *theta = if !mean.is_equality && *theta < DUST {
            0.0
        } else {
            *theta
        };
    }
    if data.leaves_free_parts_empty(&point) {
        point.rivals.fill(None);
    }
    rivals::retire(data, Iterate::new(data, point))
}

/// One live move, where `prices` are the variables of the means' multipliers.
fn describe(data: &Data<f64>, entry: usize, prices: &[usize]) -> Move {
    let bounds = data.limit(entry).map(|limit| [limit.least, limit.greatest]);
    let [least, greatest] = bounds.map_or([0.0, 1.0], |bounds| bounds.map(|bound| bound.to_f64()));
    let costs = (!prices.is_empty()).then(|| data.costs(entry));
    Move {
        to: data.live.moves.indices()[entry] as usize,
        log_kernel: data.kernel(entry).ln(),
        charge: costs
            .into_iter()
            .flatten()
            .map(|(mean, cost)| (prices[mean], cost))
            .collect(),
        least,
        greatest,
    }
}
