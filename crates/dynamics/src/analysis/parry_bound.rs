//! The topological entropy of the moves that a chain makes.

use maxchain_model::Chain;
use maxchain_numerics::components::strong;
use maxchain_numerics::{Control, Sparse, Stop, perron};

use super::ACCURACY;

/// How close the bounds on a Perron root are, at worst.
const ROOT_ERROR: f64 = 1e-12;

/// How far an entropy `rate` is below the `bound`. A difference within the bound's error is none.
pub(super) fn distance(bound: f64, rate: f64) -> f64 {
    let distance = bound - rate;
    if distance > ROOT_ERROR { distance } else { 0.0 }
}

/// log λ, for the 0/1 matrix of the chain's positive entries. The chain must have a cycle.
///
/// The rank-one term goes through a hub, which adds a step and so divides by λ. Weighting the
/// hub's moves by t undoes that just when the root is t, and the secant method finds this t.
pub(super) fn find(chain: &Chain, control: &Control) -> Result<f64, Stop> {
    let (hub, moves) = (chain.states(), chain.through_hub());
    let moves = moves.pattern();
    let is_shared =
        |from, to| from < hub && moves.find(from, hub).is_some() && moves.find(hub, to).is_some();
    let moves = match moves.rows() > hub {
        true => moves.filter(|from, to, _| !is_shared(from, to)).0.into(),
        false => moves.clone(),
    };
    let classes = strong(&moves);
    let class = |node: usize| classes.of[node];
    let within = |from| {
        let row = moves.row(from).iter();
        row.filter(move |&&to| class(to as usize) == class(from))
    };
    // Where every class is one cycle, the root is 1 exactly.
    if (0..moves.rows()).all(|from| within(from).count() <= 1) {
        return Ok(0.0);
    }
    let log_root = |log_weight: f64| -> Result<f64, Stop> {
        let mut values = vec![1.0; moves.len()];
        values[moves.starts()[hub] as usize..].fill(log_weight.exp());
        let dominant = perron::dominant(&Sparse::new(moves.clone(), values), control)?;
        let perron = &dominant.leaders[0].perron;
        let log = perron.root().ln();
        let is_settled = (perron.upper / perron.lower).ln() <= ACCURACY * log.abs();
        match is_settled || moves.rows() > hub {
            true => Ok(log),
            false => Err(Stop::Stalled(
                "it is too near 0 to bound to six digits".into(),
            )),
        }
    };
    let (mut guess, mut miss) = (0.0, log_root(0.0)?);
    if moves.rows() == hub {
        return Ok(miss);
    }
    // A cycle through the hub has at least two steps, so the slope of the miss is in [−1, −1/2].
    let mut slope = -1.0;
    for _ in 0..60 {
        if miss.abs() <= ROOT_ERROR {
            return Ok(guess - miss / slope);
        }
        let next = guess - miss / slope;
        let next_miss = log_root(next)? - next;
        slope = ((next_miss - miss) / (next - guess)).clamp(-1.0, -0.5);
        (guess, miss) = (next, next_miss);
    }
    Err(Stop::Stalled("its root was not found".into()))
}
