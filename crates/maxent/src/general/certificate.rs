//! The Farkas vector of the general constraints, and its exact check.

use dashu_ratio::RBig;
use maxchain_model::{Labels, Number};

use super::rules::Rules;

/// The proof must survive an error of one part in this many in each known entry and weight.
const MARGIN_PARTS: i64 = 10_000_000_000_000;

/// A checked proof that no chain meets the constraints.
///
/// In a stationary chain a function of the state neither rises nor falls on average. This one falls,
/// however the unknown entries are filled in and wherever the unknown weight is put.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Certificate {
    /// The function: the Farkas multiplier of each state's balance. It is all that must be saved.
    pub potential: Vec<f64>,
    /// The least that it falls in one step, on average.
    pub fall: f64,
    /// The states whose known weights would have to be lower, ascending.
    pub too_heavy: Vec<u32>,
    /// The states whose known weights would have to be higher, ascending.
    pub too_light: Vec<u32>,
}

impl Certificate {
    /// What is wrong, for people.
    pub fn explain(&self, labels: &Labels) -> String {
        let changes: Vec<_> = [("less", &self.too_heavy), ("more", &self.too_light)]
            .into_iter()
            .filter(|(_, states)| !states.is_empty())
            .map(|(way, states)| format!("{way} weight on {}", labels.list(states)))
            .collect();
        if changes.is_empty() {
            return "the states that may carry weight form no cycle that a chain could stay on"
                .into();
        }
        format!(
            "no chain with these entries has these stationary weights; it would take {}",
            changes.join(", or ")
        )
    }
}

/// Confirms in exact arithmetic that `potential` falls. The states are those of the `rules`.
pub(super) fn check(rules: &Rules, potential: &[f64]) -> Option<Certificate> {
    let exact = |&value| Some(Number::from_f64(value)?.to_ratio());
    let heights: Vec<RBig> = potential.iter().map(exact).collect::<Option<_>>()?;
    let rises: Vec<Option<RBig>> = (0..rules.states())
        .map(|state| greatest_rise(rules, &heights, state))
        .collect();
    let unweighted = rises.iter().zip(&rules.weights);
    let unweighted =
        unweighted.filter_map(|(rise, weight)| rise.as_ref().filter(|_| weight.is_none()));
    // With nowhere to put the unknown weight, any rise will do for it.
    let nowhere = if rules.rest.is_zero() {
        RBig::ZERO
    } else {
        RBig::NEG_ONE
    };
    let elsewhere = unweighted.max().cloned().unwrap_or(nowhere);
    let mut average = &rules.rest * &elsewhere;
    let mut pulls = Vec::new();
    for (state, (rise, weight)) in (0..).zip(rises.iter().zip(&rules.weights)) {
        if let (Some(rise), Some(weight)) = (rise, weight) {
            let (weight, pull) = (weight.to_ratio(), rise - &elsewhere);
            average += &weight * (rise + magnitude(&pull) / RBig::from(MARGIN_PARTS));
            pulls.push((state, pull.to_f64().value(), weight.is_zero()));
        }
    }
    let strongest = pulls.iter().map(|pull| pull.1.abs()).fold(0.0, f64::max);
    let pulling = |sign: f64| {
        let matters = |&&(_, pull, is_zero): &&(u32, f64, bool)| {
            sign * pull > 1e-6 * strongest && !(is_zero && pull < 0.0)
        };
        pulls.iter().filter(matters).map(|pull| pull.0).collect()
    };
    (average < RBig::ZERO).then(|| Certificate {
        potential: potential.to_vec(),
        fall: -average.to_f64().value(),
        too_heavy: pulling(-1.0),
        too_light: pulling(1.0),
    })
}

/// The most that the potential can be expected to rise from one state; `None` if it has no move.
fn greatest_rise(rules: &Rules, heights: &[RBig], from: usize) -> Option<RBig> {
    let term = |(to, probability): (usize, RBig)| {
        let term = probability * (&heights[to] - &heights[from]);
        magnitude(&term) / RBig::from(MARGIN_PARTS) + term
    };
    let row = rules.steepest_row(from, heights);
    row.into_iter().map(term).reduce(|a, b| a + b)
}

fn magnitude(value: &RBig) -> RBig {
    value.clone().max(-value)
}
