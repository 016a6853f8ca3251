//! The iteration of Theorem 3.3, as printed. It is the readable reference, not the fast method.

use maxchain_model::Transport;
use maxchain_numerics::Stop;

use crate::trace::{Trace, worst_residual};

const MOST_SWEEPS: usize = 500_000;
/// The iteration has stalled if this many sweeps do not lower the residual by a tenth.
const PATIENCE: usize = 5_000;

/// Repeats (9) and (8) on `beta` until (7) holds to `target`.
pub(crate) fn iterate(
    transport: &Transport,
    beta: &mut Vec<f64>,
    target: f64,
    trace: &mut Trace,
) -> Result<(), Stop> {
    let moves = transport.moves();
    let (supply, demand) = (transport.supply().shares(), transport.demand().shares());
    let successors = |d: usize| {
        let prior = move |entry: usize| transport.kernel().map_or(1.0, |kernel| kernel[entry]);
        moves
            .range(d)
            .map(move |entry| (moves.indices()[entry] as usize, prior(entry)))
    };
    let (mut milestone, mut reached_at) = (f64::INFINITY, trace.iterations);
    loop {
        let mut pull = vec![0.0; beta.len()];
        for (d, weight) in supply.iter().enumerate() {
            let alpha = 1.0 / successors(d).map(|(e, prior)| prior * beta[e]).sum::<f64>(); // (9)
            successors(d).for_each(|(e, prior)| pull[e] += weight * (alpha * prior));
        }
        let residual = worst_residual(
            pull.iter().zip(&*beta).map(|(pull, beta)| pull * beta),
            demand,
        ); // (11)
        trace.step("alpha-beta", residual)?;
        if residual <= target {
            return Ok(());
        }
        if residual < 0.9 * milestone {
            (milestone, reached_at) = (residual, trace.iterations);
        }
        if trace.iterations >= MOST_SWEEPS.min(reached_at + PATIENCE) {
            return Err(Stop::Stalled(format!(
                "the α/β iteration is at residual {residual:.1e} after {} sweeps, and too slow to finish",
                trace.iterations
            )));
        }
        pull.iter_mut()
            .zip(demand)
            .for_each(|(pull, weight)| *pull = weight / *pull); // (8)
        if !pull.iter().all(|beta| beta.is_normal()) {
            return Err(Stop::Stalled(
                "β has left the range of f64, which the α/β iteration cannot follow".into(),
            ));
        }
        *beta = pull;
    }
}
