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
use crate::sweeps;
use crate::trace::{Trace, worst_miss};

/// The most that a flow's logarithm falls in one step. A failed attempt starts again with the next.
const SHRINKING: [f64; 3] = [1.5, 0.6, 0.25];
/// An attempt ends when flows could have shrunk by this logarithm since its last best residual.
const PATIENCE: f64 = 40.0;
/// The residual from which the dual method is sure enough to finish.
const HANDOVER: f64 = 1e-7;
/// The residual below which a lack of progress is rounding, or a light cut.
const NEAR: f64 = 1e-3;

/// Replaces `beta` by the first attempt that comes near the answer, if one does. `shares` is scratch.
pub(super) fn approach(
    transport: &Transport,
    laplacian: &mut BipartiteLaplacian,
    beta: &mut Beta,
    shares: &mut [f64],
    trace: &mut Trace,
) -> Result<(), Stop> {
    // The dual method's own β may have lost flows to underflow by now, and these steps need them all.
    let (start, _) = sweeps::while_fast(transport, None, None, trace)?;
    for shrinking in SHRINKING {
        if let Some(near) = attempt(
            transport,
            laplacian,
            start.clone(),
            shrinking,
            shares,
            trace,
        )? {
            *beta = near;
            break;
        }
    }
    Ok(())
}

fn attempt(
    transport: &Transport,
    laplacian: &mut BipartiteLaplacian,
    mut current: Beta,
    shrinking: f64,
    shares: &mut [f64],
    trace: &mut Trace,
) -> Result<Option<Beta>, Stop> {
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
                asked.max(-shrinking).exp()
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
        let patience = if best < NEAR {
            0.2 * PATIENCE
        } else {
            PATIENCE
        };
        if best <= HANDOVER || f64::from(count - best_at) * shrinking > patience {
            break;
        }
    }
    Ok(near)
}
