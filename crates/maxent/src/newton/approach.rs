//! Primal-dual steps, for a start from which Newton's step on the dual is wild.
//!
//! A dual step of size 1000 makes flows underflow, the Hessian forgets them, and the next step is
//! worse. Here the flows are variables of their own, tied to the potentials by the equation
//! log J = log K + a(d) + b(e). The potentials take each Newton step in full, while a flow grows
//! only as its linear model says and shrinks by a bounded factor, as junctions are limited in
//! circuit simulation. On a one-way ring that takes ten steps where damped Newton takes hundreds.

use maxchain_model::Transport;
use maxchain_numerics::laplacian::BipartiteLaplacian;
use maxchain_numerics::{RowFlow, Stop};

use crate::beta::Beta;
use crate::trace::{Trace, worst_miss};

/// The most that a flow's logarithm falls in one step.
const MOST_SHRINKING: f64 = 3.0;
const MOST_STEPS: usize = 150;
/// Steps without a new best residual after which the dual method takes over again.
const PATIENCE: usize = 25;
/// The residual from which the dual method is sure enough to finish.
const HANDOVER: f64 = 1e-7;

/// Replaces `beta`, whose rows are `shares`, by the best that these steps reach.
pub(super) fn approach(
    transport: &Transport,
    laplacian: &mut BipartiteLaplacian,
    beta: &mut Beta,
    shares: &mut [f64],
    trace: &mut Trace,
) -> Result<(), Stop> {
    let moves = &**transport.moves();
    let (supply, demand) = (transport.supply().shares(), transport.demand().shares());
    let ends = || moves.pairs().map(|(row, col)| (row as usize, col as usize));
    let mut flows: Vec<f64> = ends()
        .zip(&*shares)
        .map(|((row, _), share)| (supply[row] * share).max(f64::MIN_POSITIVE))
        .collect();
    // log K + a + b − log J, on each move.
    let mut mismatch = vec![0.0; flows.len()];
    let (mut current, mut best, mut best_at) = (beta.clone(), f64::INFINITY, 0);
    for count in 0..MOST_STEPS {
        let (mut row_wants, mut col_wants) = (supply.to_vec(), demand.to_vec());
        for ((row, col), (flow, mismatch)) in ends().zip(flows.iter().zip(&mismatch)) {
            let predicted = flow * (1.0 + mismatch);
            row_wants[row] -= predicted;
            col_wants[col] -= predicted;
        }
        let accuracy = best.clamp(1e-3, 0.03);
        let (x, y) = laplacian.solve(&flows, &row_wants, &col_wants, accuracy, trace.control())?;
        if !x.iter().chain(&y).all(|change| change.is_finite()) {
            break;
        }
        for ((row, col), (flow, mismatch)) in ends().zip(flows.iter_mut().zip(&mut mismatch)) {
            let asked = *mismatch + x[row] + y[col];
            let factor = if asked > 0.0 {
                1.0 + asked
            } else {
                asked.max(-MOST_SHRINKING).exp()
            };
            let limited = (*flow * factor)
                .min(supply[row].min(demand[col]))
                .max(f64::MIN_POSITIVE);
            (*flow, *mismatch) = (limited, asked - (limited / *flow).ln());
        }
        current.advance(&y, 1.0);
        current.fill_rows(transport, shares);
        let residual = worst_miss(
            RowFlow {
                pattern: moves,
                weights: supply,
                shares,
            }
            .column_sums()
            .into_iter(),
            demand,
        );
        trace.step("newton", residual)?;
        log::debug!("primal-dual step {count}: residual {residual:.1e}");
        if residual < best {
            (best, best_at) = (residual, count);
            beta.clone_from(&current);
        }
        if best <= HANDOVER || count >= best_at + if best < 1e-3 { 3 } else { PATIENCE } {
            break;
        }
    }
    Ok(())
}
