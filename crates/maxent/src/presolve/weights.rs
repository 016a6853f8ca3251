//! Weights, counts at states and departures, as targets.

use dashu_int::UBig;
use dashu_ratio::RBig;
use maxchain_model::{Constraints, Number, Target, Visits, Weights};
use maxchain_numerics::compensated_sum;
use maxchain_numerics::exact::{IBig, Integers, Whole, bit_length};

/// Sets the target of each of the frame's states, and the total. With a `strength` they are soft.
pub(super) fn add(constraints: &mut Constraints, visits: &Visits, strength: Option<f64>) {
    let (mut targets, mut total) = (vec![Target::Free; constraints.moves.rows()], None);
    let mut set = |values: &[(u32, Number)]| {
        for (state, value) in values {
            targets[*state as usize] = target(value.clone(), strength);
        }
    };
    match visits {
        Visits::Free => total = Some(1.into()),
        Visits::Counts { states, .. } => set(states),
        Visits::Known(known) => {
            set(known);
            let rest = rest_of(known, constraints.timed).filter(|_| strength.is_none());
            if rest.is_some_and(|rest| rest.sign().is_eq()) {
                let others = targets[..constraints.timed]
                    .iter_mut()
                    .filter(|target| target.value().is_none());
                others.for_each(|target| *target = Target::Hard(0.into()));
            } else {
                total = Some(1.into());
            }
        }
        Visits::Every(weights) => {
            targets = numbers(weights)
                .map(|weight| target(weight, strength))
                .collect();
            total = strength.map(|_| in_unit(weights.total().clone(), weights));
        }
        Visits::Margins { departures, .. } => {
            targets = numbers(departures).map(Target::Hard).collect()
        }
    }
    (constraints.targets, constraints.total) = (targets, total);
}

pub(super) fn target(value: Number, strength: Option<f64>) -> Target {
    match strength {
        Some(strength) if value.sign().is_gt() => Target::Soft(value, strength),
        _ => Target::Hard(value),
    }
}

/// The weight of each other state, if the `known` ones leave no choice: there is at most one other,
/// or nothing is left.
pub(super) fn rest_of(known: &[(u32, Number)], states: usize) -> Option<Number> {
    let weights = known.iter().map(|weight| &weight.1);
    let is_last = known.len() + 1 >= states;
    let may_fill = compensated_sum(weights.clone().map(Number::to_f64)) > 1.0 - 1e-9;
    let rest = (is_last || may_fill).then(|| RBig::ONE - Number::sum(weights))?;
    (is_last || rest.is_zero()).then(|| rest.into())
}

/// The weights exactly, in a unit that brings their total between 1/2 and 1.
pub(super) fn numbers(weights: &Weights) -> impl Iterator<Item = Number> {
    let bits = bit_length(weights.total()) as i32;
    (0..weights.len()).map(move |state| match weights.exact() {
        Integers::Small(values)
            if values[state] >> values[state].trailing_zeros().min(127) < 1 << 53 =>
        {
            binary(values[state].to_scaled(-bits))
        }
        exact => in_unit(exact.get(state), weights),
    })
}

fn in_unit(value: IBig, weights: &Weights) -> Number {
    RBig::from_parts(value, UBig::ONE << bit_length(weights.total())).into()
}

pub(super) fn binary(value: f64) -> Number {
    Number::from_f64(value.clamp(f64::MIN, f64::MAX)).unwrap_or(0.into())
}
