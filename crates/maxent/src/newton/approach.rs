//! Primal-dual steps, for a start from which Newton's step on the dual is wild.
//!
//! A dual step of size 1000 makes flows underflow, the Hessian forgets them, and the next step is
//! worse. Here the flows are variables of their own, tied to the potentials by the equation
//! log J = log K + a(d) + b(e). The potentials take each Newton step in full, while a flow grows
//! only as its linear model says and shrinks by a bounded factor, as junctions are limited in
//! circuit simulation. On a one-way ring that takes twenty steps where damped Newton takes hundreds.

use maxchain_model::Transport;
use maxchain_numerics::laplacian::BipartiteLaplacian;
use maxchain_numerics::{RowFlow, Stop};

use crate::beta::Beta;
use crate::factors::Layout;
use crate::sweeps;
use crate::trace::{Trace, worst_miss};

/// The most that a flow's logarithm falls in one step.
const SHRINKING: f64 = 1.5;
/// Steps that may pass without a new least residual. Far from the answer it says little, since the
/// potentials run ahead of the flows.
const PATIENCE: usize = 100;
const NEAR_PATIENCE: usize = 4;
/// The residual from which the dual method is sure enough to finish.
const HANDOVER: f64 = 1e-7;
/// The residual below which a lack of progress is rounding, or a light cut.
const NEAR: f64 = 1e-3;

/// A β near the answer, if these steps find one. `shares` is scratch.
pub(super) fn approach(
    transport: &Transport,
    laplacian: &mut BipartiteLaplacian,
    shares: &mut [f64],
    trace: &mut Trace,
) -> Result<Option<Beta>, Stop> {
    // The dual method's own β may have lost flows to underflow by now, and these steps need them all.
    let layout = Layout::new(transport);
    let (swept, _) = sweeps::alternate(&layout, &sweeps::first_guess(transport), None, trace)?;
    let mut current = layout.leave(&swept);
    drop(layout);
    current.fill_rows(transport, shares);
    let moves = &**transport.moves();
    let (supply, demand) = (transport.supply().shares(), transport.demand().shares());
    let ends = || moves.pairs().map(|(row, col)| (row as usize, col as usize));
    let mut flows: Vec<f64> = ends()
        .zip(&*shares)
        .map(|((row, _), share)| (supply[row] * share).max(f64::MIN_POSITIVE))
        .collect();
    // log K + a + b − log J, on each move.
    let mut mismatch = vec![0.0; flows.len()];
    let (mut near, mut best, mut best_at) = (None, f64::INFINITY, 0);
    for count in 0.. {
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
                asked.max(-SHRINKING).exp()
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
        if residual < 0.9 * best {
            (best, best_at) = (residual, count);
            near = (best < NEAR).then(|| current.clone());
        }
        let patience = if best < NEAR { NEAR_PATIENCE } else { PATIENCE };
        if best <= HANDOVER || count > best_at + patience {
            break;
        }
    }
    Ok(near)
}
