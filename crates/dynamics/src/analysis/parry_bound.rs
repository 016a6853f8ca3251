//! The topological entropy of the moves that a chain makes.

use maxchain_model::Chain;
use maxchain_numerics::{Control, Sparse, Stop, perron};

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
    let log_root = |log_weight: f64| -> Result<f64, Stop> {
        let mut values = vec![1.0; moves.len()];
        values[moves.starts()[hub] as usize..].fill(log_weight.exp());
        let dominant = perron::dominant(&Sparse::new(moves.clone(), values), control)?;
        Ok(dominant.leaders[0].perron.root().ln())
    };
    let (mut guess, mut miss) = (0.0, log_root(0.0)?);
    if moves.rows() == hub {
        return Ok(miss);
    }
    // A cycle through the hub has at least two steps, so the slope of the miss is in [−1, −1/2].
    let mut slope = -1.0;
    for _ in 0..60 {
        if miss.abs() <= 1e-12 {
            return Ok(guess - miss / slope);
        }
        let next = guess - miss / slope;
        let next_miss = log_root(next)? - next;
        slope = ((next_miss - miss) / (next - guess)).clamp(-1.0, -0.5);
        (guess, miss) = (next, next_miss);
    }
    Err(Stop::Stalled("its root was not found".into()))
}
