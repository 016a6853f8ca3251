//! Judges a chain for any constraints. It is optimal when
//! 1. its rows are the best for its multipliers: the [form](super::form);
//! 2. it meets the [conditions](crate::conditions) so nearly that the [error](super::error) of each
//!    entry and weight is within what the tolerance allows;
//! 3. each part that it leaves empty gains less than the rest, by more than the error of that;
//! 4. as it is written out, it meets the [facts](super::facts) to the tolerance.

use maxchain_model::Constraints;
use maxchain_numerics::{Control, NONE, Real, Sparse, Stop, compensated_sum};

use super::error::errors;
use super::facts::residual;
use super::form::Form;
use crate::Assessment;
use crate::conditions::{Data, LinearSolver, Misses, Point, Rows, greatest, tie_breaker, wide};
use crate::settings::ERROR_FACTOR;

/// Beyond this error a first-order bound means nothing.
const MOST_ERROR: f64 = 0.1;
/// An entry this near a bound is said to be at it.
const BINDING: f64 = 1e-9;

/// A chain with its multipliers, and the same as it is written out for the `stated` constraints.
pub(crate) struct Candidate<'a, R: Real> {
    pub point: &'a Point<R>,
    pub rows: &'a Rows<R>,
    pub stated: &'a Constraints,
    pub matrix: &'a Sparse,
    pub law: &'a [f64],
}

pub(crate) fn assess<R: Real>(
    data: &Data<R>,
    candidate: &Candidate<R>,
    tolerance: f64,
    solver: &mut LinearSolver,
    control: &Control,
) -> Result<Assessment, Stop> {
    let &Candidate {
        point,
        rows,
        stated,
        matrix,
        law,
    } = candidate;
    if R::BITS > f64::MANTISSA_DIGITS {
        control.check()?;
    }
    let (live, form) = (data.live, Form::of(data, point, rows));
    let misses = Misses::of(data, point, rows, &form.gains, false);
    let mut found = figures(data, candidate, &form, &misses);
    found.residual = residual(stated, matrix, law).max(misses.worst(data, point).to_f64());
    if found.residual > tolerance {
        let flaw = format!(
            "the residual is {:.1e}, above the tolerance of {tolerance:.0e}",
            found.residual
        );
        return Ok(Assessment {
            error: f64::INFINITY,
            flaw: Some(flaw),
            ..found
        });
    }
    let allowed = (ERROR_FACTOR * tolerance).min(MOST_ERROR);
    let errors = errors(data, (point, rows, &form), misses, allowed, solver, control)?;
    found.error = errors.chain + f64::EPSILON;
    let tie = f64::root(tie_breaker::<R>()) * 1e3.into();
    let may_gain_more = |part: usize| {
        let noise = greatest(form.noise[live.parts[part].states.clone()].iter().copied());
        let shortfall = point.gain_to_beat(data) - live.gain_bounds(part, &form.gains)[1];
        point.standing(live, part).is_none()
            && wide(shortfall) + tie <= errors.gain + noise * 4.0.into()
    };
    found.flaw = if !found.error.is_finite() {
        Some(
            "its error cannot be bounded, because some states are all but separate from the rest"
                .into(),
        )
    } else if found.error > allowed {
        Some(format!(
            "an entry or weight may be wrong by {:.0e} of itself, because of a near tie or a light bridge",
            found.error
        ))
    } else if !data.leaves_free_parts_empty(point) && (0..live.parts.len()).any(may_gain_more) {
        Some("a separate part that it leaves empty may do as well or better".into())
    } else {
        None
    };
    Ok(found)
}

/// Everything but the residual and the error.
fn figures<R: Real>(
    data: &Data<R>,
    candidate: &Candidate<R>,
    form: &Form<R>,
    misses: &Misses<R>,
) -> Assessment {
    let &Candidate {
        point,
        rows,
        stated,
        matrix,
        law,
    } = candidate;
    let live = data.live;
    let mut is_visited = vec![false; stated.states()];
    for (state, &origin) in live.states.iter().enumerate() {
        is_visited[origin as usize] = point.standing(live, live.part_of[state] as usize).is_some();
    }
    let time = compensated_sum(law[..stated.timed].iter().copied()).max(f64::MIN_POSITIVE);

    // Each state's part of the entropy, of the mean of log K, and of the two sums that make the gap.
    let terms = live.tabulate(|state| {
        let (mut entropy, mut log_kernel) = (0.0, 0.0);
        for entry in live.moves.range(state) {
            let probability = wide(rows.probabilities[entry]);
            entropy -= probability.to_f64() * probability.ln();
            log_kernel += probability.to_f64() * wide(data.kernel(entry)).ln();
        }
        let drift = (misses.balance[state] * point.values[state]).rounded();
        let weight = law[live.states[state] as usize] / time;
        [
            entropy,
            log_kernel,
            drift,
            misses.gain[state].rounded().abs(),
        ]
        .map(|term| weight * term)
    });
    let [entropy, log_kernel, drift, unevenness] =
        std::array::from_fn(|at| compensated_sum(terms.iter().map(|terms| terms[at])));
    let unusable = stated
        .moves
        .pairs()
        .zip(&live.support.is_usable)
        .filter(|&((from, _), &is)| is_visited[from as usize] && !is);
    let binding =
        (0..stated.states()).filter(|&state| is_visited[state] && !stated.bounds.is_empty());
    let binding = binding
        .flat_map(|state| stated.bounds_of(state))
        .filter(|bound| {
            let (found, least, greatest) = (
                matrix.values()[bound.entry as usize],
                bound.least.to_f64(),
                bound.greatest.to_f64(),
            );
            least < greatest
                && (found < least * (1.0 + BINDING)
                    || greatest < 1.0 && found > greatest * (1.0 - BINDING))
        });
    let of_rivals = point
        .each_rival()
        .map(|(part, _)| live.gain_bounds(part, &form.gains).map(R::rounded));
    let rounding = |bound: f64| 8.0 * f64::EPSILON * (1.0 + bound.abs());
    let gain = of_rivals.reduce(|a, b| [a[0].max(b[0]), a[1].max(b[1])]);
    let rivals = point.each_rival().count();
    Assessment {
        gap: drift.abs() + unevenness,
        entropy: entropy.max(0.0),
        objective: -entropy - log_kernel,
        forced_zeros: unusable.count(),
        unvisited: (0..stated.states() as u32)
            .filter(|&state| !is_visited[state as usize])
            .collect(),
        binding: binding.map(|bound| bound.entry).collect(),
        ties: if rivals > 1
            && point
                .multipliers
                .iter()
                .all(|theta| theta.rounded().abs() < 1e-30)
        {
            rivals
        } else {
            0
        },
        gain: gain.map(|[lower, upper]| [lower - rounding(lower), upper + rounding(upper)]),
        is_connected: live.parts.len() == 1 && !live.support.part_of.contains(&NONE),
        rounded: live.support.rounded,
        ..Assessment::default()
    }
}
